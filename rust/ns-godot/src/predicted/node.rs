//! The engine's side of one predicted script, which `ns_world::script` drives through [`ScriptNode`].

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::node::ProcessMode;
use godot::prelude::*;
use ns_collision::Nearby;
use ns_core::{Ease, ObjectId, Tick, Variable};
use ns_world::Entity;
use ns_world::script::{PropertyValue, ScriptDeclarations, ScriptNode, ScriptProblem};

use super::bodies::MovedBodies;
use super::class::NsPredicted;
use super::drawing::PredictedDrawing;
use super::set_up::{PropertyLists, SetUp, is_replicated_otherwise, predicted_child};
use super::undeclared::UndeclaredVariables;
use super::{ScriptSimulation, TICK_METHOD, values};
use crate::network;
use crate::runtime;
use crate::stepper::{self, Space};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::report::{Once, describe_value};
use crate::support::tree::{is_running, self_and_ancestors};
use crate::support::variables;

pub const HAS_SIBLING: &str = "its parent has an NsPredicted already, so this one does nothing. List all properties in the first";

/// The engine's objects that belong to one predicted script.
#[derive(Default)]
pub struct PredictedNode {
    /// The `NsPredicted`, and its parent. Both are set when it enters the tree.
    own_id: Cell<ObjectId>,
    host_id: Cell<ObjectId>,
    /// Whether the host's transform is this script's to move. That of a `KCC`, for one, is not.
    pub moves_host: Cell<bool>,
    space: RefCell<Option<Rc<Space>>>,

    pub lists: RefCell<PropertyLists>,
    /// Whether `set_up` was made from the present lists and the present host.
    pub is_set_up: Cell<bool>,
    set_up: RefCell<Rc<SetUp>>,
    pub spawn_parent: Cell<ObjectId>,

    pub bodies: MovedBodies,
    pub drawing: PredictedDrawing,
    /// The geometry round the last cast. It is kept for its memory.
    pub nearby: RefCell<Nearby>,
    /// While the host is inactive: the visibility and the process mode that it had.
    before_inactive: Cell<Option<(bool, ProcessMode)>>,
    once: Once,
}

/// Call when the `NsPredicted` enters the tree of a running game.
pub fn enter_world(simulation: &Rc<ScriptSimulation>, this: &Gd<Node>) {
    let (Some(world), Some(host)) = (runtime::world(), this.get_parent()) else { return };
    let node = &simulation.node;
    node.own_id.set(object_id(this));
    if predicted_child(&host).as_ref() != Some(this) {
        return node.report_error(HAS_SIBLING, HAS_SIBLING);
    }
    node.host_id.set(object_id(&host));
    node.is_set_up.set(false);
    node.moves_host.set(!is_replicated_otherwise(&host));
    let spatial = self_and_ancestors(Some(host.clone())).find_map(|it| it.try_cast().ok());
    node.space.replace(spatial.as_ref().and_then(Space::of));
    stepper::ensure_running();

    // The session knows each node only once, so a host that it knows already cannot stand for the script.
    let replicated = if node.moves_host.get() { &host } else { this };
    let weak = Rc::downgrade(simulation);
    let is_running = move || weak.upgrade().is_some_and(|it| it.node.is_running());
    Entity::enter(simulation, &world, object_id(replicated), Box::new(is_running));
}

/// Call when the `NsPredicted` leaves the tree.
pub fn exit_world(simulation: &ScriptSimulation) {
    simulation.node.space.take();
    simulation.entity.exit();
}

impl PredictedNode {
    /// The parent of the `NsPredicted`, while that is in the tree.
    pub fn host(&self) -> Option<Gd<Node>> {
        find_object::<Node>(self.host_id.get()).filter(|host| host.is_inside_tree())
    }

    pub fn space(&self) -> Option<Rc<Space>> {
        self.space.borrow().clone()
    }

    /// Logs an error, unless one of this `kind` has been logged: a game would repeat it on every tick.
    pub fn report_error(&self, kind: &str, message: impl Display) {
        if let Some(this) = self.own_node() {
            self.once.error(kind, &this, message);
        }
    }

    pub fn once(&self) -> &Once {
        &self.once
    }

    fn own_node(&self) -> Option<Gd<Node>> {
        find_object(self.own_id.get())
    }

    /// The host, if this script moves it.
    fn moved_host(&self) -> Option<Gd<Node3D>> {
        self.host().filter(|_| self.moves_host.get())?.try_cast().ok()
    }

    fn set_up(&self) -> Rc<SetUp> {
        self.set_up.borrow().clone()
    }

    /// An inactive host is disabled, but its script must still be stepped, so that it can come back or go.
    fn is_running(&self) -> bool {
        let node = match self.before_inactive.get() {
            Some(_) => self.host().and_then(|host| host.get_parent()),
            None => self.own_node(),
        };
        node.is_some_and(|node| is_running(&node))
    }

    /// The node that spawned nodes are added to. By default they go beside the host or, if that is carried
    /// by characters or vehicles, beside the outermost of those.
    fn parent_of_spawns(&self) -> Option<Gd<Node>> {
        if let Some(parent) = find_object::<Node>(self.spawn_parent.get()) {
            return Some(parent).filter(|parent| parent.is_inside_tree());
        }
        let host = self.host()?;
        let above = self_and_ancestors(Some(host.clone()));
        let is_mover = |node: &Gd<Node>| {
            node.is_class("Node3D")
                && (is_replicated_otherwise(node) || predicted_child(node).is_some())
        };
        above.filter(is_mover).last().unwrap_or(host).get_parent()
    }
}

impl ScriptNode for PredictedNode {
    type Scene = Gd<PackedScene>;

    fn take_new_declarations(&self) -> Option<ScriptDeclarations> {
        if self.is_set_up.get() {
            return None;
        }
        let host = self.host()?;
        self.is_set_up.set(true);
        let lists = self.lists.borrow().clone();
        let set_up = Rc::new(SetUp::read(&host, &lists));
        self.set_up.replace(set_up.clone());
        self.bodies.invalidate();
        if host.is_instance_valid() {
            self.bodies.update(&host, &set_up.state);
        }
        for fault in &set_up.faults {
            self.report_error(fault, fault);
        }
        Some(set_up.declarations.clone())
    }

    fn read_state(&self, index: usize) -> Option<PropertyValue> {
        let set_up = self.set_up();
        let property = set_up.state.get(index)?;
        let value = property.get()?;
        let converted = values::from_variant(&value);
        if converted.is_none() {
            let entry = &property.entry;
            let value = describe_value(&value);
            let allowed = values::ALLOWED_VALUES;
            let message = format_args!("\"{entry}\" cannot hold {value}: state must be {allowed}");
            self.report_error(entry, message);
        }
        converted
    }

    fn write_state(&self, index: usize, value: &PropertyValue) {
        if let Some(property) = self.set_up().state.get(index) {
            property.set(&values::to_variant(value));
        }
    }

    fn read_input(&self, index: usize) -> Option<Variable> {
        let set_up = self.set_up();
        let property = set_up.inputs.get(index)?;
        let value = variables::from_variant(&property.entry, &property.get()?);
        value.map_err(|error| self.report_error(&property.entry, error)).ok()
    }

    fn write_input(&self, index: usize, value: &Variable) {
        if let Some(property) = self.set_up().inputs.get(index) {
            property.set(&variables::to_variant(value));
        }
    }

    fn run_tick(&self, delta: f32, checks_variables: bool) {
        let Some(mut host) = self.host().filter(|host| host.has_method(TICK_METHOD)) else {
            return;
        };
        let set_up = self.set_up();
        let listed = set_up.state.iter().chain(&set_up.inputs);
        let undeclared = checks_variables.then(|| UndeclaredVariables::read(&host, listed));
        if host.is_instance_valid() && host.try_call(TICK_METHOD, &[delta.to_variant()]).is_err() {
            self.report_error(TICK_METHOD, format_args!("{TICK_METHOD} must take a delta"));
        }
        for name in undeclared.into_iter().flat_map(|variables| variables.changed(&host)) {
            let Some(this) = self.own_node() else { return };
            let message = format_args!(
                "{TICK_METHOD} changes \"{name}\", which is not in state_properties, so a rollback \
                 does not restore it. List it there, or change it only if not is_resimulating()"
            );
            self.once.warning(&format!("undeclared {name}"), &this, message);
        }
    }

    fn emit_event(&self, name: &str, arguments: &[PropertyValue]) {
        if let Some(mut this) = self.own_node() {
            let arguments: VarArray = arguments.iter().map(values::to_variant).collect();
            this.emit_signal(
                "event",
                &[StringName::from(name).to_variant(), arguments.to_variant()],
            );
        }
    }

    fn controller_changed(&self) {
        if let Some(mut this) = self.own_node() {
            this.emit_signal("controller_changed", &[]);
        }
    }

    fn report(&self, problem: ScriptProblem) {
        let Some(this) = self.own_node() else { return };
        let message = problem.to_string();
        match problem {
            ScriptProblem::NotPredicted(call) => {
                let advice = "call it in _predicted_tick, in a KCCProcessor, in _vehicle_step(), or \
                              on the server";
                network::warn_of_server_call(&self.once, &this, call, advice);
            }
            ScriptProblem::InputCut(_) => self.once.warning(&message, &this, &message),
            _ => self.once.error(&message, &this, &message),
        }
    }

    /// The engine's global generator starts at random, unless the game has given it a `seed()`.
    fn new_seed(&self) -> u64 {
        (godot::global::randi() << u32::BITS | godot::global::randi()).cast_unsigned()
    }

    fn pose(&self) -> Option<Affine3A> {
        Some(self.moved_host()?.get_global_transform().to_core())
    }

    fn set_pose(&self, pose: Affine3A) {
        if let Some(mut host) = self.moved_host() {
            host.set_global_transform(pose.to_engine());
        }
    }

    fn draw_with_gap(&self, gap: Option<Ease>) {
        if let Some(host) = self.moved_host() {
            self.drawing.draw_with_gap(&host, gap, &self.set_up().state);
        }
    }

    fn publish_bodies(&self, replayed_tick: Option<Tick>) {
        if let (Some(host), Some(space)) = (self.host(), self.space()) {
            self.bodies.update(&host, &self.set_up().state);
            self.bodies.publish(&space, replayed_tick);
        }
    }

    fn set_active(&self, is_active: bool) {
        let Some(mut host) = self.host().filter(|_| self.moves_host.get()) else { return };
        let (is_visible, process_mode) = if is_active {
            let Some(before) = self.before_inactive.take() else { return };
            before
        } else {
            let before = (host.get("visible").booleanize(), host.get_process_mode());
            self.before_inactive.set(Some(before));
            (false, ProcessMode::DISABLED)
        };
        host.set_process_mode(process_mode);
        if host.is_instance_valid() {
            host.reset_physics_interpolation();
            host.set("visible", &is_visible.to_variant());
        }
    }

    fn holder(&self) -> Option<ObjectId> {
        Some(object_id(&self.host()?.get_parent()?))
    }

    fn free(&self) {
        if let Some(mut host) = find_object::<Node>(self.host_id.get()) {
            host.queue_free();
        }
    }

    fn own_file(&self) -> Option<String> {
        Some(self.host()?.get_scene_file_path().to_string())
            .filter(|it| network::is_spawnable_file(it))
    }

    fn file_of(&self, scene: &Gd<PackedScene>) -> Option<String> {
        let file = scene.get_path().to_string();
        if !network::is_spawnable_file(&file) {
            let message = format_args!(
                "spawn() cannot use the scene \"{file}\": it must be a file of its own under res://, \
                 from which other peers can load it"
            );
            self.report_error(&format!("scene {file}"), message);
            return None;
        }
        Some(file)
    }

    fn instantiate(
        &self,
        scene: &Gd<PackedScene>,
        suffix: &str,
        pose: Affine3A,
    ) -> Option<Rc<ScriptSimulation>> {
        let Some(parent) = self.parent_of_spawns() else {
            self.report_error(
                "spawn_parent",
                "spawn() needs the node and its spawn_parent to be in the tree",
            );
            return None;
        };
        let name_of = |root: &Gd<Node3D>| format!("{}{suffix}", root.get_name());
        match network::spawn_scene(scene, parent, name_of, pose) {
            Ok(root) => {
                let predicted = predicted_child(&root.upcast())?.cast::<NsPredicted>();
                Some(predicted.bind().simulation())
            }
            Err(fault) => {
                let message =
                    format!("spawn() cannot use the scene \"{}\": {fault}", scene.get_path());
                self.report_error(&message, &message);
                None
            }
        }
    }
}
