//! A character in a scene, with the stock processors and closures for scripts.

use std::cell::{Cell, Ref};
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

use glam::{Affine3A, Vec3};
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query, Scene,
    Shape,
};
use ns_core::ObjectId;
use ns_kcc::stock::{
    Environment, GroundSnap, NativeProcessor, Platform, Push, Scripted, Sprint, StepUp,
};
use ns_kcc::{
    Character, CharacterEvent, CharacterHost, CharacterWorld, Closeness, Declarations, Hook, Hooks,
    IdList, Identity, IdentityResolver, ImpulseTiming, MoveData, ProcessorScriptInfo, SourceChange,
    StateReference,
};
use ns_test_levels::{Block, Build, add_block, add_shape, move_body, next_tick};

pub const TICK_RATES: [f32; 3] = [30.0, 60.0, 120.0];
pub const RADIUS: f32 = 0.35;
pub const GRAVITY: f32 = 20.0;
/// The deepest that a character may be in a solid.
const MAX_PENETRATION: f32 = 2e-3;
/// Providers are numbered from here, and processors from 1.
const FIRST_PROVIDER: u64 = 1000;

type Script = Box<dyn Fn(&Character)>;

struct Processor {
    stock: Box<dyn NativeProcessor>,
    script: Option<(Hook, Declarations, Script)>,
}

/// A character together with its world and its processors. It is also that character's host.
pub struct Rig {
    pub scene: Arc<RwLock<Scene>>,
    pub character: Character,
    pub delta: f32,
    pub events: Vec<CharacterEvent>,
    /// Whether each move checks that the character is outside every solid.
    pub checks_overlap: bool,
    /// The tick rate and the kind of level, for a failure's message.
    pub case: String,
    processors: Vec<Processor>,
    /// The character's own list of processors.
    pub own_processors: Vec<ObjectId>,
    /// The body of each provider, and the processor that it gives.
    providers: Vec<(BodyId, ObjectId)>,
    /// The revision of the processors' settings. Raising it also keeps the character from resting.
    pub settings_revision: u64,
    /// How often a stock processor has been looked at.
    pub native_call_count: Cell<usize>,
    /// Where every seat and provider is.
    pub pose: Option<Affine3A>,
    reach: Cell<Option<Query>>,
    /// How many searches have been outside the reach of their move.
    pub unprepared_searches: Cell<usize>,
}

/// A rig at `feet` for each tick rate and each way to build `blocks`.
pub fn rigs(blocks: &[Block], feet: impl Into<Vec3> + Copy) -> impl Iterator<Item = Rig> {
    let cases = TICK_RATES.into_iter().flat_map(|rate| Build::ALL.map(|build| (rate, build)));
    cases.map(move |(rate, build)| {
        let mut rig = Rig::new(Arc::new(build.scene(blocks).into()), rate, feet.into());
        rig.case = format!("{rate} Hz, {build:?}");
        rig
    })
}

/// The unit direction that is `degrees` to the right of -Z.
pub fn heading(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().sin(), 0.0, -degrees.to_radians().cos())
}

impl Rig {
    pub fn new(scene: Arc<RwLock<Scene>>, rate: f32, feet: Vec3) -> Self {
        let mut rig = Self {
            scene,
            character: Character::default(),
            delta: 1.0 / rate,
            events: Vec::new(),
            checks_overlap: true,
            case: format!("{rate} Hz"),
            processors: Vec::new(),
            own_processors: Vec::new(),
            providers: Vec::new(),
            settings_revision: 0,
            native_call_count: Cell::default(),
            pose: None,
            reach: Cell::default(),
            unprepared_searches: Cell::default(),
        };
        rig.own_processors = vec![
            rig.new_processor(Environment { gravity: GRAVITY, ..Default::default() }),
            rig.new_processor(StepUp::default()),
            rig.new_processor(GroundSnap::default()),
            rig.new_processor(Platform::default()),
            rig.new_processor(Push::default()),
            rig.new_processor(Sprint::default()),
        ];
        rig.character.core_mut().place(feet).expect("a position");
        rig
    }

    pub fn scene(&self) -> RwLockReadGuard<'_, Scene> {
        self.scene.read().expect("no panic")
    }

    pub fn scene_mut(&self) -> RwLockWriteGuard<'_, Scene> {
        self.scene.try_write().expect("nothing is reading the scene")
    }

    /// Makes a processor, which acts on nothing yet.
    pub fn new_processor(&mut self, stock: impl NativeProcessor + 'static) -> ObjectId {
        self.processors.push(Processor { stock: Box::new(stock), script: None });
        ObjectId(self.processors.len() as u64)
    }

    /// Makes a processor, and adds it to the character's own.
    pub fn add_own_processor(&mut self, stock: impl NativeProcessor + 'static) -> ObjectId {
        let id = self.new_processor(stock);
        self.own_processors.push(id);
        id
    }

    /// Adds an own processor whose script is `run`, and which has only one hook.
    pub fn add_script(
        &mut self,
        hook: Hook,
        declared: Declarations,
        run: impl Fn(&Character) + 'static,
    ) {
        self.add_own_processor(Scripted::default());
        self.processors.last_mut().expect("just added").script =
            Some((hook, declared, Box::new(run)));
    }

    /// Adds a trigger that gives the character a processor. Returns the id of its provider.
    pub fn add_zone(&mut self, block: Block, stock: impl NativeProcessor + 'static) -> ObjectId {
        let body = self.add_body(BodyKind::Trigger, block);
        let processor = self.new_processor(stock);
        self.providers.push((body, processor));
        ObjectId(FIRST_PROVIDER + self.providers.len() as u64 - 1)
    }

    pub fn add_body(&self, kind: BodyKind, block: Block) -> BodyId {
        add_block(&mut self.scene_mut(), kind, &block)
    }

    /// Gives the character a body that others collide with.
    pub fn add_character_body(&self) {
        let shape = Shape::Capsule { radius: RADIUS, half_length: 0.9 - RADIUS };
        let id = add_shape(&mut self.scene_mut(), BodyKind::Character, shape, self.body_pose());
        self.character.core_mut().body.id = id;
    }

    pub fn set_environment(&mut self, edit: impl FnOnce(&mut Environment)) {
        let mut environment = Environment { gravity: GRAVITY, ..Default::default() };
        edit(&mut environment);
        self.processors[0].stock = Box::new(environment);
        self.settings_revision += 1;
    }

    /// Walks at `speed` from the next move on, with no time to get up to it.
    pub fn walk_at(&mut self, speed: f32, direction: Vec3) {
        self.set_environment(|it| (it.speed, it.acceleration_time) = (speed, 0.0));
        self.steer(direction);
    }

    pub fn steer(&self, direction: Vec3) {
        self.character.set_input_direction(direction).expect("a direction");
    }

    pub fn jump(&self) {
        self.character.core_mut().state.input.jump = true;
    }

    pub fn data(&self) -> Ref<'_, MoveData> {
        Ref::map(self.character.core(), |core| &core.state.data)
    }

    pub fn feet(&self) -> Vec3 {
        self.data().target_position
    }

    pub fn is_grounded(&self) -> bool {
        self.data().ground.is_some()
    }

    pub fn horizontal_speed(&self) -> f32 {
        self.data().real_velocity.with_y(0.0).length()
    }

    pub fn count(&self, event: CharacterEvent) -> usize {
        self.events.iter().filter(|it| **it == event).count()
    }

    pub fn ticks_in(&self, seconds: f32) -> usize {
        (seconds / self.delta).round() as usize
    }

    /// Fails the test unless `condition` holds. The message names the case, and where the character is.
    #[track_caller]
    pub fn check(&self, condition: bool) {
        assert!(condition, "{}, with the feet at {}", self.case, self.feet());
    }

    /// Starts the next tick, in which the test may move bodies before it calls [`Self::step`].
    pub fn begin_tick(&self) {
        next_tick(&mut self.scene_mut(), self.delta);
    }

    pub fn move_body(&self, body: BodyId, pose: Affine3A) {
        move_body(&mut self.scene_mut(), body, pose, self.delta);
    }

    /// Moves the character in the present tick.
    pub fn step(&mut self) {
        self.character.core().prepare_world(self, self.delta);
        self.character.step(self, self.delta).expect("a move");
        self.events.extend(self.character.take_events());
        let own_body = self.character.core().body.id;
        self.move_body(own_body, self.body_pose());
        assert!(self.feet().is_finite(), "{}", self.case);
        if self.checks_overlap {
            assert!(
                self.penetration() <= MAX_PENETRATION,
                "{}: {} deep at {}",
                self.case,
                self.penetration(),
                self.feet()
            );
        }
    }

    pub fn tick(&mut self) {
        self.begin_tick();
        self.step();
    }

    pub fn run(&mut self, seconds: f32) {
        self.run_each(seconds, |_| ());
    }

    pub fn run_each(&mut self, seconds: f32, mut after_each: impl FnMut(&Self)) {
        for _ in 0..self.ticks_in(seconds) {
            self.tick();
            after_each(self);
        }
    }

    pub fn capsule(&self) -> Capsule {
        let core = self.character.core();
        Capsule::standing(
            self.feet(),
            core.state.orientation.up,
            core.settings.radius,
            core.height(),
        )
    }

    pub fn nearby(&self, margin: f32) -> Nearby {
        let mut nearby = Nearby::default();
        let core = self.character.core();
        let tick = Some(core.state.tick);
        let query =
            Query { body: core.body.id, tick, ..Query::along(self.capsule(), Vec3::ZERO, margin) };
        self.scene().gather(&query, &mut nearby);
        nearby
    }

    /// How deep the capsule is in a solid, in metres.
    pub fn penetration(&self) -> f32 {
        self.nearby(0.0)
            .contacts(self.capsule(), 0.0)
            .map(|contact| -contact.gap)
            .fold(0.0, f32::max)
    }

    pub fn body_pose(&self) -> Affine3A {
        Affine3A::from_translation(self.capsule().center())
    }

    fn processor(&self, id: ObjectId) -> &Processor {
        &self.processors[id.0 as usize - 1]
    }
}

impl CharacterWorld for Rig {
    fn prepare(&self, query: Query, margin: f32) {
        self.reach.set(Some(query.grown(margin)));
    }

    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        if !self.reach.get().is_some_and(|reach| reach.covers(query)) {
            self.unprepared_searches.update(|count| count + 1);
        }
        self.scene().gather(query, nearby);
    }

    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.scene().motion(body, tick).copied()
    }

    fn kind(&self, body: BodyId) -> Option<BodyKind> {
        self.scene().body(body).map(|body| body.kind)
    }

    fn is_replicated(&self, _: BodyId) -> bool {
        false
    }

    fn tick(&self) -> u64 {
        self.scene().tick()
    }

    fn gravity(&self) -> f32 {
        9.8
    }

    fn pose(&self, _: ObjectId) -> Option<Affine3A> {
        self.pose
    }

    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        self.scene().area_gravity(capsule, layer, tick, &mut Nearby::default())
    }

    fn mass(&self, _: BodyId) -> Option<f32> {
        None
    }

    fn rigid_body(&self, _: BodyId) -> Option<(MassProperties, Motion)> {
        None
    }

    fn apply_impulse(&self, _: BodyId, _: Impulse, _: ImpulseTiming) {
        unreachable!("no body here has a mass");
    }

    fn take_over_contact(&self, _: BodyId, _: Closeness) {
        unreachable!("no body here has a mass");
    }
}

impl CharacterHost for Rig {
    type StageObject = ();

    fn own_processors(&self) -> IdList {
        IdList::from_slice(&self.own_processors)
    }

    fn processors_of(&self, source: ObjectId) -> IdList {
        let provider = source.0.checked_sub(FIRST_PROVIDER);
        IdList::from_slice(&[provider.map_or(source, |index| self.providers[index as usize].1)])
    }

    fn providers_on(&self, body: BodyId) -> IdList {
        let numbered = (FIRST_PROVIDER..).zip(&self.providers);
        numbered.filter(|(_, (on, _))| *on == body).map(|(number, _)| ObjectId(number)).collect()
    }

    fn exists(&self, _: ObjectId) -> bool {
        true
    }

    fn allows(&self, _: ObjectId, _: SourceChange) -> bool {
        true
    }

    fn declarations(&self, id: ObjectId) -> Declarations {
        self.processor(id)
            .script
            .as_ref()
            .map(|(_, declared, _)| declared.clone())
            .unwrap_or_default()
    }

    fn scripted_priority(&self, _: ObjectId) -> Option<f32> {
        None
    }

    fn with_native<R>(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        self.native_call_count.set(self.native_call_count.get() + 1);
        Some(visit(&*self.processor(id).stock))
    }

    fn settings_revision(&self) -> u64 {
        self.settings_revision
    }

    fn list_revision(&self) -> u64 {
        (self.own_processors.len() + self.providers.len()) as u64
    }

    fn script_info(&self, id: ObjectId) -> ProcessorScriptInfo {
        let hooks = Hooks::of(self.processor(id).script.iter().map(|(hook, ..)| hook));
        ProcessorScriptInfo { hooks, decides_priority: false }
    }

    fn defines_stage(&self, _: ObjectId, _: &str) -> bool {
        false
    }

    fn call_script_hook(&self, id: ObjectId, _: &Hook, _: Option<&()>) {
        if let Some((.., run)) = &self.processor(id).script {
            run(&self.character);
        }
    }

    fn call_stage_object(&self, (): &(), _: &str, _: Option<&()>) {}
}

impl IdentityResolver for Rig {
    fn identify(&self, named: StateReference) -> Result<Identity, String> {
        Ok(match named {
            StateReference::Body(BodyId(number)) => Identity::Body(number),
            StateReference::Object(ObjectId(number))
            | StateReference::Processor(ObjectId(number), _) => Identity::Node(number.to_string()),
        })
    }

    fn find_body(&self, identity: &Identity) -> Option<BodyId> {
        let Identity::Body(number) = identity else { return None };
        Some(BodyId(*number))
    }

    fn find_object(
        &self,
        identity: &Identity,
        _taken: &[ObjectId],
    ) -> Result<Option<ObjectId>, String> {
        match identity {
            Identity::Node(number) => Ok(number.parse().ok().map(ObjectId)),
            other => Err(format!("{other:?} is not here")),
        }
    }
}
