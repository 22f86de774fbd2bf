//! A copy of the part of a physics space that characters and wheels are near.
//!
//! 1. Once a tick, every known body is compared with the engine's ([`known`]). A character that is
//!    alone is left until it moves, or another mover comes near.
//! 2. Before each search, one small query asks the engine for bodies that are not yet known
//!    ([`queries`]). Their shapes are read once and shared ([`shapes`]). A character's query looks
//!    as far as a fast body goes in one tick, so that such a body is known before it arrives.
//! 3. The search itself runs on the copy, in `ns-collision`.
//!
//! What the engine gives no sign of, such as an edit through the server, is caught by rereading it
//! five times a second. No script runs while the cache is borrowed.

mod boundary;
mod class;
mod gravity;
mod known;
mod mass;
mod owner;
mod poses;
mod queries;
mod read;
mod resources;
mod server;
mod shapes;
mod slots;

use glam::Affine3A;
use godot::classes::physics_server_3d::AreaParameter;
use godot::classes::{Engine, PhysicsServer3D, ProjectSettings, World3D};
use godot::prelude::*;
use ns_collision::{
    Aabb, AreaGravity, BodyId, BodyKind, Capsule, MAX_BODY_SPEED, Motion, Nearby, Query, Scene,
};
use ns_kcc::MassProperties;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::gravity::AreaNodes;
use self::known::{Known, Pass};
pub use self::owner::is_shape_owner_disabled;
use self::queries::Queries;
pub use self::read::{SharedBuffer, mesh_shape};
pub use self::server::ServerHandle;
use self::shapes::Shapes;

/// How often the unannounced is reread, in seconds. Two rounds fit in the promised half second.
const AUDIT_PERIOD: f64 = 0.2;
/// A body that nothing has come near for this many ticks is forgotten. It must outlast a replay.
const IDLE_TICKS: u64 = 600;
/// How often the bodies that a character only watches count as near it, in ticks.
const WATCH_PERIOD: u64 = IDLE_TICKS / 10;

/// How much of a body is read again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefreshDepth {
    /// What the engine shows cheaply.
    Quick,
    /// Also the shapes that have not been read lately.
    Audit,
    /// Everything.
    Thorough,
}

/// The id under which the core crates know an engine body or area.
pub fn body_id(rid: Rid) -> BodyId {
    BodyId(rid.to_u64())
}

/// The engine's name for a body.
pub fn body_rid(id: BodyId) -> Rid {
    Rid::new(id.0)
}

/// The bodies of one physics space that something has come near.
pub struct SpaceMirror {
    queries: Queries,
    scene: Scene,
    shapes: Shapes,
    /// `None` until a character asks for the gravity of areas.
    area_nodes: Option<AreaNodes>,
    known: FxHashMap<BodyId, Known>,
    gravity_scratch: Nearby,
    /// Simulated seconds since the cache was made.
    time: f64,
    delta: f32,
    gravity: f32,
    /// In the steps of a tick, which cannot begin another.
    pub is_stepping: bool,
    /// Whether physics runs on a thread of its own.
    is_threaded: bool,
    /// The deepest pass that was asked for while the engine could not answer.
    due: RefreshDepth,
}

impl SpaceMirror {
    pub fn new(world: &Gd<World3D>) -> Self {
        let (scene, shapes, known) = Default::default();
        let is_threaded = ProjectSettings::singleton()
            .get_setting_with_override("physics/3d/run_on_separate_thread")
            .booleanize();
        Self {
            queries: Queries::new(world),
            scene,
            shapes,
            area_nodes: None,
            known,
            gravity_scratch: Nearby::default(),
            time: 0.0,
            delta: 0.0,
            gravity: 0.0,
            is_stepping: false,
            is_threaded,
            due: RefreshDepth::Quick,
        }
    }

    /// Whether the engine answers now. While it does not, a search finds known bodies only.
    pub fn can_query_engine(&self) -> bool {
        !self.is_threaded || Engine::singleton().is_in_physics_frame()
    }

    /// The engine's present physics tick.
    pub fn tick(&mut self) -> u64 {
        self.catch_up();
        self.scene.tick()
    }

    /// Compares every known body with the engine's.
    pub fn refresh(&mut self, depth: RefreshDepth) {
        self.due = self.due.max(depth);
        if !self.can_query_engine() {
            return;
        }
        let depth = std::mem::replace(&mut self.due, RefreshDepth::Quick);
        let engine = Engine::singleton();
        let tick = engine.get_physics_frames();
        if tick != self.scene.tick() {
            let rate = f64::from(engine.get_physics_ticks_per_second());
            self.delta = (engine.get_time_scale() / rate) as f32;
            self.time += f64::from(self.delta);
            self.scene.begin_tick(tick, (1.0 / rate) as f32);
        }
        // A space's own id stands for its default area.
        let server = PhysicsServer3D::singleton();
        let gravity = server.area_get_param(self.queries.space(), AreaParameter::GRAVITY);
        self.gravity = gravity.try_to().unwrap_or_default();
        self.shapes.begin_pass(self.time, depth == RefreshDepth::Thorough);
        let count = self.known.len();
        let (known, mut pass) = self.pass(depth);
        known.retain(|id, body| {
            let is_wanted = body.is_character
                || pass.scene.gravity_of(*id).is_some()
                || pass.scene.last_near(*id).is_some_and(|near| near + IDLE_TICKS >= tick);
            let is_kept = is_wanted && body.refresh(&mut pass);
            if !is_kept {
                pass.scene.remove(*id);
            }
            is_kept
        });
        if self.known.len() != count {
            self.queries.forget_exclusions();
        }
        self.add_gravity_areas();
    }

    /// Tells the cache where a character has just gone, which the engine learns a tick later.
    pub fn publish_character_pose(&mut self, id: BodyId, pose: Affine3A) {
        let tick = self.tick();
        if let Some(known) = self.meet_mover(id) {
            known.stepped_on = Some(tick);
        }
        let before = self.scene.motion(id, tick.checked_sub(1));
        if let Some(motion) = before.map(|before| before.moved_to(pose, self.delta)) {
            self.scene.set_motion(id, motion);
        }
    }

    /// Says that a character no longer tells of its moves, so that the engine must.
    pub fn note_character_stopped(&mut self, id: BodyId) {
        if let Some(known) = self.known.get_mut(&id) {
            known.stepped_on = None;
        }
    }

    /// Wakes the sleeping movers that are near any body of `object`.
    pub fn wake_movers_near(&mut self, object: InstanceId) {
        for (id, body) in &self.known {
            if body.object == Some(object) {
                self.scene.mark_changed(*id);
            }
        }
    }

    /// The strength of the space's own gravity in this tick.
    pub fn gravity(&mut self) -> f32 {
        self.catch_up();
        self.gravity
    }

    /// As [`Scene::area_gravity`].
    pub fn area_gravity(&mut self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        if self.area_nodes.is_none() && self.can_query_engine() {
            self.area_nodes = Some(AreaNodes::new(self.queries.space()));
            self.add_gravity_areas();
        }
        self.scene.area_gravity(capsule, layer, tick, &mut self.gravity_scratch)
    }

    /// A known rigid body's mass properties, and its motion with the impulses of this tick so far.
    pub fn rigid_body(&mut self, id: BodyId) -> Option<(MassProperties, Motion)> {
        if self.kind(id)? != BodyKind::Rigid || !self.can_query_engine() {
            return None;
        }
        let motion = self.motion(id, None)?;
        self.known.get_mut(&id)?.read_rigid_body(motion)
    }

    /// A known body's motion on a past tick, or at present.
    pub fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.scene.motion(id, tick).copied()
    }

    /// A body's convex shapes, for a rigid-body solver.
    pub fn convexes(&mut self, id: BodyId) -> Vec<ns_collision::Convex> {
        self.add_mover(id);
        self.scene.convexes(id)
    }

    /// Whether either of two known bodies passes through the other.
    pub fn are_excepted(&self, [a, b]: [BodyId; 2]) -> bool {
        let excepts =
            |own, other| self.scene.body(own).is_some_and(|it| it.exceptions.contains(other));
        excepts(a, &b) || excepts(b, &a)
    }

    /// Whether a known body has an exception for `other`, by a fresh reading.
    pub fn has_exception_now(&mut self, id: BodyId, other: BodyId) -> bool {
        self.known.get_mut(&id).is_some_and(|body| body.has_exception_now(other))
    }

    /// What moves a known body.
    pub fn kind(&self, id: BodyId) -> Option<BodyKind> {
        self.scene.body(id).map(|body| body.kind)
    }

    /// The object that a known body belongs to: most often its node.
    pub fn object(&self, id: BodyId) -> Option<Gd<Object>> {
        self.known.get(&id)?.object()
    }

    /// That object's id, even if it has just been freed.
    pub fn object_id(&self, id: BodyId) -> Option<InstanceId> {
        self.known.get(&id)?.object
    }

    /// Starts to follow a body that no search has found yet, such as one named in a saved state.
    pub fn add(&mut self, handle: ServerHandle) {
        self.catch_up();
        let id = body_id(handle.rid);
        if !self.known.contains_key(&id) && self.can_query_engine() {
            let (known, mut pass) = self.pass(RefreshDepth::Quick);
            known.insert(id, Known::load(handle, &mut pass));
            self.queries.forget_exclusions();
        }
    }

    /// How many bodies and how many shapes are held.
    pub fn size(&self) -> (usize, usize) {
        (self.known.len(), self.shapes.len())
    }

    /// A mover's own body is always known, for the sake of its exceptions.
    fn add_mover(&mut self, id: BodyId) {
        if id != BodyId::default() {
            self.add(ServerHandle { rid: body_rid(id), is_area: false });
        }
    }

    /// The same for a mover that is about to search, or has moved.
    fn meet_mover(&mut self, id: BodyId) -> Option<&mut Known> {
        if !self.known.contains_key(&id) {
            self.add_mover(id);
        }
        let can_ask = self.can_query_engine();
        let (known, mut pass) = self.pass(RefreshDepth::Quick);
        let mover = known.get_mut(&id)?;
        if can_ask {
            mover.catch_up(&mut pass);
        }
        Some(mover)
    }

    /// For a script that asks before the stepper has run in this tick.
    fn catch_up(&mut self) {
        if !self.is_stepping && Engine::singleton().get_physics_frames() != self.scene.tick() {
            self.refresh(RefreshDepth::Quick);
        }
    }

    fn pass(&mut self, depth: RefreshDepth) -> (&mut FxHashMap<BodyId, Known>, Pass<'_>) {
        let Self { queries, scene, shapes, known, time, delta, .. } = self;
        let (space, copies_meshes) = (queries.space(), queries.is_godot_physics());
        (known, Pass { space, scene, shapes, time: *time, delta: *delta, depth, copies_meshes })
    }

    /// Reads the characters that were alone until the last search. Returns whether there were any.
    fn catch_up_with_newly_met(&mut self) -> bool {
        let met = SmallVec::<[_; 8]>::from_slice(self.scene.newly_met());
        let (known, mut pass) = self.pass(RefreshDepth::Quick);
        let was_unread =
            |id: &&BodyId| known.get_mut(id).is_some_and(|it| it.catch_up_with_pose(&mut pass));
        met.iter().filter(was_unread).count() > 0
    }

    fn add_gravity_areas(&mut self) {
        let found = self.area_nodes.as_mut().map(AreaNodes::find_gravity_areas);
        for rid in found.into_iter().flatten() {
            self.add(ServerHandle { rid, is_area: true });
        }
    }

    /// The query of a character, widened to wherever a body could come from within one tick.
    fn with_lookout(&mut self, query: &Query) -> Query {
        let distance = MAX_BODY_SPEED * self.delta;
        let region = Aabb::new(query.region.mins - distance, query.region.maxs + distance);
        if self.scene.tick().wrapping_add(query.body.0).is_multiple_of(WATCH_PERIOD) {
            self.scene.keep_within(&region);
        }
        Query { region, ..*query }
    }

    fn add_newcomers(&mut self, query: &Query) {
        loop {
            let found = self.queries.newcomers(query, self.known.keys().copied().map(body_rid));
            let count = self.known.len();
            found.into_iter().for_each(|handle| self.add(handle));
            // One mesh can fill an answer and hide the rest, so ask until nothing is new.
            if self.known.len() == count {
                return;
            }
        }
    }

    pub fn gather(&mut self, query: &Query, nearby: &mut Nearby) {
        if !self.can_query_engine() {
            return self.scene.gather(query, nearby);
        }
        self.catch_up();
        let is_character = self.meet_mover(query.body).is_some_and(|mover| mover.is_character);
        self.scene.keep(query.body);
        let search = if is_character { self.with_lookout(query) } else { *query };
        self.add_newcomers(&search);
        self.scene.gather(query, nearby);
        if self.catch_up_with_newly_met() {
            self.scene.gather(query, nearby);
        }
        let solids = nearby.bodies().filter(|body| body.kind != BodyKind::Character);
        for id in solids.map(|body| body.id).collect::<SmallVec<[_; 8]>>() {
            if let Some(body) = self.known.get_mut(&id).filter(|it| !it.slots.is_all_on(self.time))
            {
                nearby.retain_shapes(id, |at| body.is_on(at, query, &mut self.queries, self.time));
            }
        }
        for shape in nearby.unsupported_shapes().collect::<Vec<_>>() {
            let Some(body) = self.known.get(&shape.body) else { continue };
            let others = self.known.keys().filter(|id| **id != shape.body).copied().map(body_rid);
            for (point, normal) in self.queries.planes(body.handle, query, others) {
                nearby.add_plane(shape, point, normal);
            }
        }
    }
}
