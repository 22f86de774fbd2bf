//! The hidden node through which the engine drives the stepper.

use std::cell::Cell;

use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::Space;

/// Later than any priority that a game is likely to use, with room left for one that must follow.
const PRIORITY: i32 = 1_000_000;

#[derive(Clone, Copy)]
enum Presence {
    Absent,
    Requested,
    Added(InstanceId),
}

thread_local! {
    static PRESENCE: Cell<Presence> = const { Cell::new(Presence::Absent) };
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
    fn physics_process(this: Gd<Self>, delta: f64) {
        super::step_all(this.get_tree(), delta as f32);
    }

    #[func(gd_self)]
    fn process(_this: Gd<Self>, delta: f64) {
        super::draw_all(delta as f32);
    }
}

#[godot_api]
impl NsStepper {
    #[func(gd_self)]
    fn _begin_tick(_this: Gd<Self>) {
        Space::after_engine_step();
        Space::report_contacts();
        crate::network::begin_tick();
    }

    #[func(gd_self)]
    fn _run_queued(_this: Gd<Self>, call: Callable) {
        // Its object may have been freed since the call was queued.
        if call.is_valid() {
            call.call(&[]);
        }
    }

    #[func(gd_self)]
    fn _begin_frame(_this: Gd<Self>) {
        Space::after_engine_step();
    }
}

/// Sees to it that the tree has a stepper from its next physics tick on.
///
/// The root refuses a child while the main scene is entering it, and a deferred call would miss the
/// first tick; the `physics_frame` signal comes between the two.
pub(super) fn ensure_running(mut tree: Gd<SceneTree>) {
    match PRESENCE.get() {
        Presence::Requested => return,
        Presence::Added(id) if id.lookup_validity() => return,
        Presence::Absent | Presence::Added(_) => PRESENCE.set(Presence::Requested),
    }
    let add = Callable::from_fn("add_stepper", {
        let tree = tree.clone();
        move |_| add_to(&tree)
    });
    tree.connect_flags("physics_frame", &add, ConnectFlags::ONE_SHOT);
}

fn add_to(tree: &SceneTree) {
    let Some(mut root) = tree.get_root() else { return };
    let mut stepper = NsStepper::new_alloc();
    stepper.set_name("NsStepper");
    // Each member's own process mode decides whether it runs in a pause.
    stepper.set_process_mode(ProcessMode::ALWAYS);
    stepper.set_process_priority(PRIORITY);
    stepper.set_physics_process_priority(PRIORITY);
    root.add_child_ex(&stepper).internal(InternalMode::BACK).done();
    PRESENCE.set(Presence::Added(stepper.instance_id()));
    crate::support::threads::set_runner(stepper.instance_id());
    root.get_tree().connect("physics_frame", &stepper.callable("_begin_tick"));
    root.get_tree().connect("process_frame", &stepper.callable("_begin_frame"));
    crate::network::start(&root.upcast());
}
