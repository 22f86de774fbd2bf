//! The hidden node through which Godot calls each stage of the world's tick.

use std::cell::Cell;

use godot::classes::Engine;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use ns_world::TickStage;

use super::engine::run_tick_stage;
use crate::runtime;
use crate::support::ids::object_id;
use crate::support::tree::{scene_tree, simulated_tick_duration};

/// The node's process priority. It is later than any that a game is likely to use, and leaves room
/// for a node that must follow.
const PRIORITY: i32 = 1_000_000;

/// Whether the tree has the hidden node.
#[derive(Clone, Copy, Default)]
enum StepperStatus {
    #[default]
    Absent,
    Requested,
    Added(InstanceId),
}

/// Steps the addon's nodes. The addon adds it by itself.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
struct NsStepper {
    base: Base<Node>,
}

#[godot_api]
impl INode for NsStepper {
    #[func(gd_self)]
    fn physics_process(_this: Gd<Self>, delta: f64) {
        run_tick_stage(TickStage::AfterScripts, delta as f32);
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, delta: f64) {
        let Some(world) = runtime::world() else { return };
        let tree = this.get_tree();
        world.draw(delta as f32);
        for session in world.network().sessions().iter().filter(|session| session.is_client()) {
            let fraction = Engine::singleton().get_physics_interpolation_fraction();
            session.note_frame(fraction, tree.is_physics_interpolation_enabled());
        }
    }
}

#[godot_api]
impl NsStepper {
    #[func(gd_self)]
    fn _begin_tick(_this: Gd<Self>) {
        run_tick_stage(TickStage::BeforeScripts, simulated_tick_duration());
    }

    #[func(gd_self)]
    fn _begin_frame(_this: Gd<Self>) {
        run_tick_stage(TickStage::AfterPhysics, simulated_tick_duration());
    }

    /// Runs a call that another thread has queued.
    #[func(gd_self)]
    fn _run_queued(_this: Gd<Self>, call: Callable) {
        // The call's object may have been freed since.
        if call.is_valid() {
            call.call(&[]);
        }
    }
}

/// Sees to it that a game's tree has the hidden node from its next physics tick on.
///
/// The root refuses a child while the main scene is entering it, and a deferred call would miss the
/// first tick. The `physics_frame` signal comes between the two.
pub fn ensure_running() {
    let (Some(_), Some(mut tree)) = (runtime::world(), scene_tree()) else { return };
    let status = runtime::registry::<Cell<StepperStatus>>();
    match status.get() {
        StepperStatus::Requested => return,
        StepperStatus::Added(id) if id.lookup_validity() => return,
        StepperStatus::Absent | StepperStatus::Added(_) => status.set(StepperStatus::Requested),
    }
    let add = Callable::from_fn("add_stepper", |_| add_to_root());
    tree.connect_flags("physics_frame", &add, ConnectFlags::ONE_SHOT);
}

fn add_to_root() {
    let Some(mut root) = scene_tree().and_then(|tree| tree.get_root()) else { return };
    let mut stepper = NsStepper::new_alloc();
    stepper.set_name("NsStepper");
    // Each member's own process mode decides whether it runs in a pause.
    stepper.set_process_mode(ProcessMode::ALWAYS);
    stepper.set_process_priority(PRIORITY);
    stepper.set_physics_process_priority(PRIORITY);
    root.add_child_ex(&stepper).internal(InternalMode::BACK).done();
    runtime::registry::<Cell<StepperStatus>>().set(StepperStatus::Added(stepper.instance_id()));
    crate::support::threads::set_runner(stepper.instance_id());
    root.get_tree().connect("physics_frame", &stepper.callable("_begin_tick"));
    root.get_tree().connect("process_frame", &stepper.callable("_begin_frame"));

    // The tree's own API gets its session now, so that a server has one before it has any level.
    if let Some(world) = runtime::world() {
        world.network().session_of(object_id(&root));
    }
    // This tick's `physics_frame` is being emitted already, and will not call the new connection.
    NsStepper::_begin_tick(stepper);
}
