//! Stand-ins for a character's Godot node, physics world and scripts.
//!
//! Each processor and each zone is a node of the test's tree, so that peers can name it by its
//! path. A script is a closure. The characters have no bodies, so they pass through each other.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query,
};
use ns_core::{ObjectId, SERVER, SeatChange};
use ns_kcc::stock::NativeProcessor;
use ns_kcc::{
    Character, CharacterBodySettings, CharacterEvent, CharacterHost, CharacterWorld, Closeness,
    Declarations, Hook, Hooks, IdList, Identity, IdentityResolver, ImpulseTiming,
    ProcessorScriptInfo, SourceChange, StateReference,
};
use ns_net::{Controller, NetworkHandle, SceneTree};
use ns_world::character::{
    CapsuleSize, CharacterBody, CharacterNode, CharacterProblem, IdentityPurpose, NodePose,
    SeatSurroundings, SeatVehicle, SimulatedCharacter,
};

use crate::harness::{CollisionScene, Peer, Tree};

/// A stand-in for a processor's script.
pub struct TestScript {
    pub declarations: Declarations,
    /// The only hook in which the script runs.
    pub hook: Hook,
    pub run: Box<dyn Fn(&Character)>,
}

struct TestProcessor {
    id: ObjectId,
    native: Box<dyn NativeProcessor>,
    script: Option<TestScript>,
}

/// A stand-in for a `KCC` node. It records what the game would be told, for a test to check.
pub struct TestNode {
    pub id: ObjectId,
    pub tree: Rc<Tree>,
    collision: Rc<CollisionScene>,
    processors: RefCell<Vec<Rc<TestProcessor>>>,
    /// The character's own list of processors.
    pub own_processors: RefCell<Vec<ObjectId>>,
    /// The node of each zone, and the processor that it gives.
    pub zones: RefCell<Vec<(ObjectId, ObjectId)>>,
    /// A test turns this off to imitate physics on its own thread, where the world cannot be
    /// queried outside the physics process.
    pub can_search_world: Cell<bool>,
    /// Every event that the character has emitted.
    pub events: RefCell<Vec<CharacterEvent>>,
    pub problems: RefCell<Vec<String>>,
    pub seat_changes: RefCell<Vec<SeatChange>>,
    pub controller_changes: Cell<u32>,
    has_entered_tree: Cell<bool>,
}

impl TestNode {
    pub fn new(peer: &Peer, name: &str) -> Self {
        Self {
            id: peer.tree.add(Tree::ROOT, name),
            tree: peer.tree.clone(),
            collision: peer.collision.clone(),
            processors: RefCell::default(),
            own_processors: RefCell::default(),
            zones: RefCell::default(),
            can_search_world: Cell::new(true),
            events: RefCell::default(),
            problems: RefCell::default(),
            seat_changes: RefCell::default(),
            controller_changes: Cell::default(),
            has_entered_tree: Cell::new(true),
        }
    }

    /// Makes a processor without adding it to the character. Every peer must make the same
    /// processors in the same order, so that their paths match.
    pub fn new_processor(
        &self,
        native: impl NativeProcessor + 'static,
        script: Option<TestScript>,
    ) -> ObjectId {
        let mut processors = self.processors.borrow_mut();
        let id = self.tree.add(self.id, &format!("Processor{}", processors.len()));
        processors.push(Rc::new(TestProcessor { id, native: Box::new(native), script }));
        id
    }

    /// Makes a processor, and adds it to the character's own list.
    pub fn add_processor(
        &self,
        native: impl NativeProcessor + 'static,
        script: Option<TestScript>,
    ) -> ObjectId {
        let id = self.new_processor(native, script);
        self.own_processors.borrow_mut().push(id);
        id
    }

    /// How many of the emitted events `is_wanted` accepts.
    pub fn count_events(&self, is_wanted: impl Fn(&CharacterEvent) -> bool) -> usize {
        self.events.borrow().iter().filter(|event| is_wanted(event)).count()
    }

    fn processor(&self, id: ObjectId) -> Option<Rc<TestProcessor>> {
        self.processors.borrow().iter().find(|processor| processor.id == id).cloned()
    }
}

impl CharacterNode for TestNode {
    type Host<'a> = TestHost<'a>;

    fn host(simulation: &SimulatedCharacter<Self>, _: IdentityPurpose) -> TestHost<'_> {
        TestHost { node: &simulation.node, simulation }
    }

    fn report(&self, problem: CharacterProblem) {
        self.problems.borrow_mut().push(format!("{problem:?}"));
    }

    fn is_controlled_here(&self, controller: Controller, _: &NetworkHandle) -> bool {
        controller.resolve(|| SERVER) == Some(self.tree.local_peer(self.id))
    }

    fn controller_changed(&self) {
        self.controller_changes.update(|count| count + 1);
    }

    fn prepare_step(_: &SimulatedCharacter<Self>) -> bool {
        true
    }

    fn object_of(&self, body: BodyId) -> Option<ObjectId> {
        self.collision.node_of(body)
    }

    fn may_be_tweened(&self, _: BodyId) -> bool {
        false
    }

    fn has_visual(&self) -> bool {
        false
    }

    fn draw(_: &TestHost) {}

    fn after_move(_: &TestHost, _: Affine3A) {}

    fn emit_events(host: &TestHost) {
        host.node.events.borrow_mut().extend(host.simulation.character.take_events());
    }
}

/// The node has no parent that moves, no head, and no body in the collision scene.
impl CharacterBody for TestNode {
    fn take_has_entered_tree(&self) -> bool {
        self.has_entered_tree.take()
    }

    fn pose(&self) -> Option<NodePose> {
        self.tree.pose(self.id).map(|pose| NodePose { global: pose, local: pose })
    }

    fn read_settings(&self, settings: &mut CharacterBodySettings) {
        settings.layer = 0;
    }

    fn follows_state(&self) -> bool {
        true
    }

    fn has_invertible_parent(&self) -> bool {
        true
    }

    fn is_related_to_parent(&self, _: BodyId) -> bool {
        false
    }

    fn write_pose(&self, pose: Affine3A) {
        self.tree.set_pose(self.id, pose);
    }

    fn reset_unsupported_settings(&self) {}
    fn write_capsule(&self, _: CapsuleSize) {}
    fn write_look(&self, _: &Character) {}
    fn teleport_body(&self, _: Affine3A) {}
    fn invalidate_body(&self) {}
}

/// No seat is part of a vehicle.
impl SeatSurroundings for TestNode {
    fn seat_changed(&self, change: SeatChange) {
        self.seat_changes.borrow_mut().push(change);
    }

    fn can_search_world(&self) -> bool {
        self.can_search_world.get()
    }

    fn refresh_world(&self) -> bool {
        true
    }

    fn vehicle_of(&self, _: ObjectId) -> Option<ObjectId> {
        None
    }

    fn read_vehicle(&self, _: ObjectId) -> Option<SeatVehicle> {
        None
    }
}

pub struct TestHost<'a> {
    simulation: &'a SimulatedCharacter<TestNode>,
    node: &'a TestNode,
}

/// No body here has a mass, so the character solves no contacts.
impl CharacterWorld for TestHost<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.node.collision.get().gather(query, nearby);
    }

    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.node.collision.get().motion(body, tick).copied()
    }

    fn kind(&self, body: BodyId) -> Option<BodyKind> {
        self.node.collision.get().body(body).map(|body| body.kind)
    }

    fn is_replicated(&self, body: BodyId) -> bool {
        self.simulation.entity.network.is_replicated_body(|| self.node.collision.node_of(body))
    }

    fn tick(&self) -> u64 {
        self.node.collision.get().tick()
    }

    fn gravity(&self) -> f32 {
        9.8
    }

    fn area_gravity(&self, _: Capsule, _: u32, _: Option<u64>) -> AreaGravity {
        AreaGravity::default()
    }

    fn pose(&self, id: ObjectId) -> Option<Affine3A> {
        self.node.tree.pose(id)
    }

    fn mass(&self, _: BodyId) -> Option<f32> {
        None
    }

    fn rigid_body(&self, _: BodyId) -> Option<(MassProperties, Motion)> {
        None
    }

    fn apply_impulse(&self, _: BodyId, _: Impulse, _: ImpulseTiming) {}

    fn take_over_contact(&self, _: BodyId, _: Closeness) {}
}

impl CharacterHost for TestHost<'_> {
    type StageObject = ();

    fn own_processors(&self) -> IdList {
        IdList::from_slice(&self.node.own_processors.borrow())
    }

    fn processors_of(&self, source: ObjectId) -> IdList {
        let zones = self.node.zones.borrow();
        let zone = zones.iter().find(|(zone, _)| *zone == source);
        match zone {
            Some((_, processor)) => IdList::from_slice(&[*processor]),
            None => IdList::from_slice(&[source]),
        }
    }

    fn providers_on(&self, body: BodyId) -> IdList {
        let node = self.node.collision.node_of(body);
        let zones = self.node.zones.borrow();
        zones.iter().map(|(zone, _)| *zone).filter(|zone| Some(*zone) == node).collect()
    }

    fn exists(&self, source: ObjectId) -> bool {
        self.node.tree.exists(source)
    }

    fn allows(&self, _: ObjectId, _: SourceChange) -> bool {
        true
    }

    fn declarations(&self, id: ObjectId) -> Declarations {
        if let Some(processor) = self.node.processor(id)
            && let Some(script) = &processor.script
        {
            return script.declarations.clone();
        }
        Declarations::default()
    }

    fn scripted_priority(&self, _: ObjectId) -> Option<f32> {
        None
    }

    fn with_native<R>(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        Some(visit(&*self.node.processor(id)?.native))
    }

    fn settings_revision(&self) -> u64 {
        0
    }

    fn list_revision(&self) -> u64 {
        self.node.own_processors.borrow().len() as u64
    }

    fn script_info(&self, id: ObjectId) -> ProcessorScriptInfo {
        let processor = self.node.processor(id);
        let script = processor.as_ref().and_then(|processor| processor.script.as_ref());
        let hook = script.map(|script| script.hook.clone());
        ProcessorScriptInfo { hooks: Hooks::of(&hook), decides_priority: false }
    }

    fn defines_stage(&self, _: ObjectId, _: &str) -> bool {
        false
    }

    fn call_script_hook(&self, id: ObjectId, _: &Hook, _: Option<&()>) {
        if let Some(processor) = self.node.processor(id)
            && let Some(script) = &processor.script
        {
            (script.run)(&self.simulation.character);
        }
    }

    fn call_stage_object(&self, (): &(), _: &str, _: Option<&()>) {}
}

impl IdentityResolver for TestHost<'_> {
    fn identify(&self, reference: StateReference) -> Result<Identity, String> {
        let node = match reference {
            StateReference::Body(body) => self.node.collision.node_of(body),
            StateReference::Object(id) | StateReference::Processor(id, _) => Some(id),
        };
        let tree = &self.node.tree;
        Ok(match node {
            Some(node) if tree.is_in_tree(node) => Identity::Node(tree.path(Tree::ROOT, node)),
            _ => Identity::Gone,
        })
    }

    fn find_body(&self, identity: &Identity) -> Option<BodyId> {
        let Ok(Some(node)) = self.find_object(identity, &[]) else { return None };
        self.node.collision.body_of(node)
    }

    fn find_object(&self, identity: &Identity, _: &[ObjectId]) -> Result<Option<ObjectId>, String> {
        let Identity::Node(path) = identity else { return Ok(None) };
        Ok(self.node.tree.find(Tree::ROOT, path))
    }
}
