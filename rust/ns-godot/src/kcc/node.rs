//! The engine's side of one character, which `ns_world::character` drives through [`CharacterNode`].

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, RigidBody3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::placement::RigidShape;
use ns_collision::{BodyId, BodyKind, Query};
use ns_core::{ObjectId, SeatChange, Variable};
use ns_kcc::stock::StockProcessor;
use ns_kcc::{CharacterError, CharacterHost, CharacterWorld, Hook, MovementMode};
use ns_net::{Controller, NetworkHandle};
use ns_world::WorldSpace;
use ns_world::character::{
    BodyList, CharacterNode, CharacterProblem, IdentityPurpose, SeatSurroundings, SeatVehicle,
    SimulatedCharacter,
};

use super::body::KccCapsule;
use super::data::KCCData;
use super::drawing::KccDrawing;
use super::handle::ProcessorHandles;
use super::host::KccHost;
use super::own_processors::OwnProcessors;
use super::presence::KccRegistry;
use super::ragdoll::Ragdoll;
use super::root_motion::RootMotionSource;
use super::stock_modifiers::StockModifiers;
use super::{presence, processors};
use crate::mirror::{RefreshDepth, body_id};
use crate::network;
use crate::runtime;
use crate::stepper::{Membership, Space};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::report::Once;
use crate::support::tree::self_and_ancestors;
use crate::support::variables;

/// One `KCC`'s character: its state, its rules and its node.
pub type CharacterSimulation = SimulatedCharacter<KccNode>;

/// A function that is called with a character's node after its seat has changed. It may run scripts.
pub type SeatListener = fn(&Gd<Node>, SeatChange);
/// A function that is called with a character's node when its player asks to leave its seat. It may run scripts.
pub type LeaveListener = fn(&Gd<Node>);

/// The engine's objects that belong to one character.
pub struct KccNode {
    node: Gd<StaticBody3D>,
    /// The node's body on the physics server.
    pub rid: Rid,
    pub capsule: KccCapsule,
    pub drawing: KccDrawing,
    /// The object that scripts get as `data`.
    pub data: Gd<KCCData>,
    pub processors: OwnProcessors,
    pub handles: ProcessorHandles,
    pub stock_modifiers: StockModifiers,
    /// The character's place in a physics space. It is `None` outside the tree and in the editor.
    pub membership: RefCell<Option<Membership>>,
    /// Whether the node has entered the tree since it was last read.
    pub has_entered_tree: Cell<bool>,
    pub seat_listener: Cell<Option<SeatListener>>,
    pub leave_listener: Cell<Option<LeaveListener>>,
    pub root_motion: RootMotionSource,
    pub ragdoll: Ragdoll,
    /// It runs those two in each tick, once either has been set.
    pub animation_listener: RefCell<Option<Rc<dyn Fn()>>>,
    once: Once,
    registry: OnceCell<Rc<KccRegistry>>,
}

/// Makes the simulation of a new `KCC`, with the default processors. Any thread may call it.
pub fn new_simulation(node: Gd<StaticBody3D>) -> Rc<CharacterSimulation> {
    presence::connect_tree_signals(&mut node.clone().upcast());
    let simulation = Rc::new_cyclic(|simulation: &Weak<CharacterSimulation>| {
        SimulatedCharacter::new(KccNode {
            rid: node.get_rid(),
            capsule: KccCapsule::add_to(node.clone()),
            node,
            drawing: KccDrawing::default(),
            data: KCCData::of(simulation.clone()),
            processors: OwnProcessors::default(),
            handles: ProcessorHandles::default(),
            stock_modifiers: StockModifiers::default(),
            membership: RefCell::default(),
            has_entered_tree: Cell::new(true),
            seat_listener: Cell::default(),
            leave_listener: Cell::default(),
            root_motion: RootMotionSource::default(),
            ragdoll: Ragdoll::default(),
            animation_listener: RefCell::default(),
            once: Once::default(),
            registry: OnceCell::new(),
        })
    });
    let defaults = StockProcessor::defaults().into_iter().map(processors::new_resource);
    simulation.node.processors.replace(&defaults.map(|resource| resource.to_variant()).collect());
    simulation.write_capsule();
    simulation
}

impl KccNode {
    /// The node, unless a script has freed it. It is lent because cloning it takes a lock.
    pub fn body(&self) -> Option<&Gd<StaticBody3D>> {
        self.node.is_instance_valid().then_some(&self.node)
    }

    /// A warning for the game's author, if the node has collision shapes of its own.
    pub fn shape_warning(&self) -> Option<String> {
        let count = self.body()?.get_shape_owners().len().saturating_sub(1);
        (count > 0).then(|| format!(
            "it moves as a capsule of its own radius and height, and ignores the {count} collision shape(s) under it"
        ))
    }

    pub fn is_in_world(&self) -> bool {
        self.membership.borrow().is_some()
    }

    /// The physics space that the character is in.
    pub fn space(&self) -> Option<Rc<Space>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }

    /// The main thread's registry. Only a character in the tree may ask for it.
    pub fn registry(&self) -> &KccRegistry {
        self.registry.get_or_init(runtime::registry)
    }

    /// Logs an error, unless one of this `kind` has been logged: a game would repeat it on every tick.
    pub fn report_error(&self, kind: &str, message: impl Display) {
        if let Some(node) = self.body() {
            self.once.error(kind, node, message);
        }
    }

    /// Like [`Self::report_error`], for a warning.
    pub fn report_warning(&self, kind: &str, message: impl Display) {
        if let Some(node) = self.body() {
            self.once.warning(kind, node, message);
        }
    }

    /// Whether `method`, which needs the physics space, can run now. If not, it logs an error.
    pub fn can_use_space(&self, method: &str) -> bool {
        let can_use = !self.is_in_world() || self.can_search_world();
        if !can_use {
            let message = format_args!(
                "with physics on its own thread, {method} works only in the physics process"
            );
            self.report_error(method, message);
        }
        can_use
    }

    /// Converts a script's value for the variable or input `name`. If that fails, it logs an error.
    pub fn to_variable(&self, name: &str, value: &Variant) -> Option<Variable> {
        variables::from_variant(name, value).map_err(|error| self.report_error(name, error)).ok()
    }

    /// The node of a body, if it is a `T`.
    pub fn node_of<T: Inherits<Object>>(&self, body: BodyId) -> Option<Gd<T>> {
        self.space()?.collision().object(body)?.try_cast().ok()
    }
}

impl CharacterNode for KccNode {
    type Host<'a> = KccHost<'a>;

    fn host(simulation: &CharacterSimulation, purpose: IdentityPurpose) -> KccHost<'_> {
        KccHost { simulation, kcc: &simulation.node, space: simulation.node.space(), purpose }
    }

    fn report(&self, problem: CharacterProblem) {
        let Some(node) = self.body() else { return };
        match problem {
            CharacterProblem::Refused(error @ CharacterError::Value { name, .. }) => {
                self.report_error(name, error);
            }
            CharacterProblem::Refused(error) => self.report_error(&error.to_string(), error),
            CharacterProblem::ServerOnly { call, advice } => {
                network::warn_of_server_call(&self.once, node, call, advice);
            }
            CharacterProblem::PositionSetOnClient => {
                let advice = "call teleport() on the server";
                network::warn_even_in_step(&self.once, node, "setting position", advice);
            }
            CharacterProblem::TransformNotFinite(pose) => {
                let value = pose.to_engine().to_string();
                let error =
                    CharacterError::Value { name: "the transform", value, allowed: "finite" };
                self.report(CharacterProblem::Refused(error));
            }
        }
    }

    fn is_controlled_here(&self, controller: Controller, network: &NetworkHandle) -> bool {
        self.body().is_some_and(|node| network::is_controlled_here(network, controller, node))
    }

    fn controller_changed(&self) {
        if let Some(node) = self.body() {
            node.clone().emit_signal("controller_changed", &[]);
        }
    }

    fn prepare_step(simulation: &CharacterSimulation) -> bool {
        presence::check_space(simulation)
    }

    fn world_space(&self) -> Option<Rc<dyn WorldSpace>> {
        Some(self.space()?)
    }

    fn list_plain_bodies(host: &KccHost, query: Query, margin: f32, bodies: &mut BodyList) -> bool {
        let Some(space) = &host.space else { return false };
        let are_all_in_scene = space.collision().prepare_for_job(&[query], margin, bodies);
        let has_providers = !host.kcc.registry().providers.borrow().is_empty();
        let is_plain = |body: &BodyId| match host.kind(*body) {
            Some(BodyKind::Rigid) => false,
            Some(BodyKind::Static) if host.is_replicated(*body) => false,
            _ => !has_providers || host.providers_on(*body).is_empty(),
        };
        are_all_in_scene && bodies.iter().all(is_plain)
    }

    fn object_of(&self, body: BodyId) -> Option<ObjectId> {
        Some(object_id(&self.node_of::<Node>(body)?))
    }

    /// An `AnimatableBody3D` that is not synchronised to the physics moves the moment that it is told to.
    fn may_be_tweened(&self, platform: BodyId) -> bool {
        let kind = self.space().and_then(|space| space.collision().kind(platform));
        let is_unsynced = |node: Gd<AnimatableBody3D>| !node.is_sync_to_physics_enabled();
        kind == Some(BodyKind::Kinematic) && self.node_of(platform).is_some_and(is_unsynced)
    }

    fn after_move(host: &KccHost, pose: Affine3A) {
        if let Some(space) = &host.space {
            space.collision().publish_character_pose(body_id(host.kcc.rid), pose);
        }
        host.place_visual(1.0);
    }

    /// This also lets go of the processors that no longer act on the character.
    fn emit_events(host: &KccHost) {
        let character = &host.simulation.character;
        // The handles are dropped last, because a modifier that has just left must outlive its signal.
        let released_handles = host.kcc.handles.release_unused(&character.core().state);
        if !released_handles.is_empty() {
            host.kcc.processors.invalidate();
        }
        for event in character.take_events() {
            host.emit(event);
        }
    }

    fn mode_changed(&self, mode: MovementMode) {
        if let Some(node) = self.body() {
            node.clone().emit_signal("movement_mode_changed", &[(mode as i32).to_variant()]);
        }
    }

    fn has_visual(&self) -> bool {
        self.drawing.visual.get() != ObjectId::default()
    }

    /// Places the visual for this frame, and runs the processors' `_on_interpolate`.
    fn draw(host: &KccHost) {
        let character = &host.simulation.character;
        host.place_visual(host.frame_fraction());
        if character.core().state.is_active && !character.is_asleep() {
            character.call_all(host, &Hook::Interpolate);
        }
    }
}

impl SeatSurroundings for KccNode {
    fn seat_changed(&self, change: SeatChange) {
        if let Some(listener) = self.seat_listener.get()
            && let Some(node) = self.body()
        {
            listener(&node.clone().upcast(), change);
        }
    }

    fn leave_requested(&self) {
        if let Some(listener) = self.leave_listener.get()
            && let Some(node) = self.body()
        {
            listener(&node.clone().upcast());
        }
    }

    fn can_search_world(&self) -> bool {
        self.space().is_some_and(|space| space.collision().can_query_engine())
    }

    fn refresh_world(&self) -> bool {
        let Some(space) = self.space() else { return false };
        space.collision().refresh(RefreshDepth::Quick);
        true
    }

    fn vehicle_of(&self, seat: ObjectId) -> Option<ObjectId> {
        let vehicle =
            self_and_ancestors(find_object(seat)).find(|node| node.is_class("RigidBody3D"))?;
        Some(object_id(&vehicle))
    }

    fn read_vehicle(&self, vehicle: ObjectId) -> Option<SeatVehicle> {
        let node = find_object::<RigidBody3D>(vehicle).filter(|node| node.is_inside_tree())?;
        let body = body_id(node.get_rid());
        let pose = node.get_global_transform().to_core();
        let (_, rotation, position) = pose.to_scale_rotation_translation();
        let pieces = self.space()?.collision().convex_shapes(body);
        Some(SeatVehicle {
            shape: RigidShape { body, position, rotation, pieces },
            velocity: node.get_linear_velocity().to_core(),
            is_being_removed: self_and_ancestors(Some(node.upcast()))
                .any(|node| node.is_queued_for_deletion()),
        })
    }
}
