//! Questions about the scene tree, and about a node's place in it.

use godot::classes::Engine;
use godot::prelude::*;

/// The game's scene tree, unless it runs another kind of main loop.
pub fn scene_tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

/// The time that one physics tick simulates, in seconds.
pub fn simulated_tick_duration() -> f32 {
    let engine = Engine::singleton();
    (engine.get_time_scale() / f64::from(engine.get_physics_ticks_per_second())) as f32
}

/// `node` and then its ancestors, from its parent up to the root.
pub fn self_and_ancestors(node: Option<Gd<Node>>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(node, |node| node.get_parent())
}

/// Whether `node` exists, is in the tree, and is neither paused nor disabled.
pub fn is_running<T: Inherits<Node>>(node: &Gd<T>) -> bool {
    node.is_instance_valid() && {
        let node = node.upcast_ref::<Node>();
        node.is_inside_tree() && node.can_process()
    }
}

/// The joints that hold `body`. The engine has no getter for these, but a joint that is set up listens
/// for its bodies to leave the tree.
pub fn joints_on(body: &Node) -> Vec<Gd<godot::classes::Joint3D>> {
    let joint = |connection: VarDictionary| {
        let listener = connection.get("callable")?.try_to::<Callable>().ok()?.object()?;
        listener.try_cast::<godot::classes::Joint3D>().ok().filter(|joint| joint.is_inside_tree())
    };
    body.get_signal_connection_list("tree_exiting").iter_shared().filter_map(joint).collect()
}
