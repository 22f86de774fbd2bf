//! The engine's side of one character, which `ns_world::character` drives through [`CharacterNode`].

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, Engine, RigidBody3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::placement::RigidShape;
use ns_collision::{BodyId, BodyKind};
use ns_core::{ObjectId, SeatChange, Variable};
use ns_kcc::stock::StockProcessor;
use ns_kcc::{Character, CharacterError, Hook};
use ns_net::{Controller, NetworkHandle};
use ns_world::character::{
    CapsuleSize, CharacterNode, CharacterProblem, IdentityPurpose, NodePose, NodeReading,
    SeatVehicle, SimulatedCharacter,
};

use super::body::KccBody;
use super::data::KCCData;
use super::drawing::KccDrawing;
use super::handle::ProcessorHandles;
use super::host::KccHost;
use super::own_processors::OwnProcessors;
use super::registry::KccRegistry;
use super::stock_modifiers::StockModifiers;
use super::{inherited, presence, processors};
use crate::mirror::{RefreshDepth, body_id};
use crate::network::{self, NodeHandle};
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

/// The engine's objects that belong to one character.
pub struct KccNode {
    pub body: KccBody,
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
    pub script_call_count: Cell<u64>,
    pub seat_listener: Cell<Option<SeatListener>>,
    pub once: Once,
    registry: OnceCell<Rc<KccRegistry>>,
}

/// Makes the simulation of a new `KCC`, with the default processors. Any thread may call it.
pub fn new_simulation(node: Gd<StaticBody3D>) -> Rc<CharacterSimulation> {
    presence::connect_tree_signals(&mut node.clone().upcast());
    let simulation = Rc::new_cyclic(|simulation: &Weak<CharacterSimulation>| {
        SimulatedCharacter::new(KccNode {
            body: KccBody::new(node),
            drawing: KccDrawing::default(),
            data: KCCData::of(simulation.clone()),
            processors: OwnProcessors::default(),
            handles: ProcessorHandles::default(),
            stock_modifiers: StockModifiers::default(),
            membership: RefCell::default(),
            has_entered_tree: Cell::new(true),
            script_call_count: Cell::default(),
            seat_listener: Cell::default(),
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
        if let Some(node) = self.body.node() {
            self.once.error(kind, node, message);
        }
    }

    /// Whether `method`, which needs the physics space, can run now. If not, it logs an error.
    pub fn can_use_space(&self, method: &str) -> bool {
        let can_use = !self.is_in_world() || self.can_search_world();
        if !can_use {
            let message = "works only in the physics process";
            self.report_error(
                method,
                format_args!("with physics on its own thread, {method} {message}"),
            );
        }
        can_use
    }

    /// Converts a script's value for the variable or input `name`. If that fails, it logs an error.
    pub fn to_variable(&self, name: &str, value: &Variant) -> Option<Variable> {
        variables::from_variant(name, value).map_err(|error| self.report_error(name, error)).ok()
    }

    /// The node of a body, if it is a `T`.
    fn node_of<T: Inherits<Object>>(&self, body: BodyId) -> Option<Gd<T>> {
        self.space()?.collision().object(body)?.try_cast().ok()
    }
}

impl CharacterNode for KccNode {
    type Host<'a> = KccHost<'a>;

    fn host(simulation: &CharacterSimulation, purpose: IdentityPurpose) -> KccHost<'_> {
        KccHost { simulation, kcc: &simulation.node, space: simulation.node.space(), purpose }
    }

    fn report(&self, problem: CharacterProblem) {
        let Some(node) = self.body.node() else { return };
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
            CharacterProblem::ParentNotInvertible => {
                let message = "it cannot move while a parent is scaled to nothing or is not finite";
                self.report_error("parent", message);
            }
        }
    }

    fn is_controlled_here(&self, controller: Controller, network: &NetworkHandle) -> bool {
        self.body.node().is_some_and(|node| network.is_controlled_here(controller, node))
    }

    fn controller_changed(&self) {
        if let Some(node) = self.body.node() {
            node.clone().emit_signal("controller_changed", &[]);
        }
    }

    fn read(&self) -> Option<NodeReading> {
        let has_entered_tree = self.has_entered_tree.replace(false);
        if has_entered_tree && let Some(warning) = self.body.shape_warning() {
            self.once.warning("shapes", self.body.node()?, warning);
        }
        let node = self.body.node()?;
        Some(NodeReading {
            pose: self.body.pose()?,
            has_entered_tree,
            body: body_id(self.body.rid),
            layer: node.get_collision_layer(),
            mask: node.get_collision_mask(),
            locked_axes: inherited::locked_axes(node),
        })
    }

    fn follows_state(&self) -> bool {
        self.body.node().is_some() && (self.is_in_world() || !Engine::singleton().is_editor_hint())
    }

    fn has_invertible_parent(&self) -> bool {
        self.body.has_invertible_parent()
    }

    fn is_related_to_parent(&self, body: BodyId) -> bool {
        let parent = self.body.node().and_then(|node| node.get_parent_node_3d());
        let (Some(parent), Some(other)) = (parent, self.node_of::<Node>(body)) else {
            return false;
        };
        let parent = parent.upcast::<Node>();
        parent == other || parent.is_ancestor_of(&other) || other.is_ancestor_of(&parent)
    }

    fn write_pose(&self, pose: Affine3A) -> Option<NodePose> {
        self.body.set_pose(pose);
        self.body.pose()
    }

    fn write_capsule(&self, capsule: CapsuleSize) {
        self.body.set_capsule(capsule);
    }

    fn write_look(&self, character: &Character) {
        if self.drawing.head.is_set() {
            let look = character.core().state.orientation.look_rotation();
            self.turn_head(look);
        }
    }

    fn teleport_body(&self, pose: Affine3A) {
        self.body.teleport(pose);
    }

    fn invalidate_body(&self) {
        if let Some(space) = self.space() {
            space.collision().note_character_stopped(body_id(self.body.rid));
        }
    }

    fn is_ready_to_step(simulation: &CharacterSimulation) -> bool {
        presence::check_space(simulation)
    }

    /// An `AnimatableBody3D` that is not synchronised to the physics moves the moment that it is told to.
    fn waits_for_tweens(&self, character: &Character) -> bool {
        let state = &character.core().state;
        let (Some(_), Some(ground)) = (state.carrier, state.data.ground) else { return false };
        let kind = self.space().and_then(|space| space.collision().kind(ground.body));
        if kind != Some(BodyKind::Kinematic) {
            return false;
        }
        let platform = self.node_of::<AnimatableBody3D>(ground.body);
        platform.is_some_and(|platform| !platform.is_sync_to_physics_enabled())
    }

    fn before_move(&self) {
        inherited::reset_unsupported_settings(self);
    }

    fn script_call_count(&self) -> u64 {
        self.script_call_count.get()
    }

    fn after_move(host: &KccHost, pose: Affine3A) {
        if let Some(space) = &host.space {
            space.collision().publish_character_pose(body_id(host.kcc.body.rid), pose);
        }
        host.place_visual(1.0);
    }

    fn emit_events(host: &KccHost) {
        host.emit_events();
    }

    fn is_drawn(&self, character: &Character) -> bool {
        self.drawing.visual.is_set()
            || !character.is_asleep() && character.core().state.has_hook(&Hook::Interpolate)
    }

    fn draw(simulation: &CharacterSimulation) {
        if simulation.read_node() {
            simulation.host().draw_frame();
        }
    }

    fn seat_changed(&self, change: SeatChange) {
        if let Some(listener) = self.seat_listener.get()
            && let Some(node) = self.body.node()
        {
            listener(&node.clone().upcast(), change);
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
