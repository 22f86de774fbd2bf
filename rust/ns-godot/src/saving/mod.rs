//! The classes `NsWorld`, `NsRecorder` and `NsPlayback`. The rules of checkpoints are in
//! `ns_world::checkpoint`, and those of recordings in `ns-net`.

mod ghost;
mod playback;
mod recorder;
mod world;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::level::Level;

use crate::runtime;
use crate::support::ids::{find_object, object_id};

/// The level under `root`. The error says why there is none. Scripts may run.
fn level_under(root: Option<Gd<Node>>) -> Result<Level, &'static str> {
    let world = runtime::world().ok_or("nothing is simulated in the editor")?;
    // A node's children enter the tree after it, and leave before it.
    let has_absent_nodes = |root: &Gd<Node>| {
        let below = root.find_children_ex("*").owned(false).done();
        root.is_inside_tree() && below.iter_shared().any(|node| !node.is_inside_tree())
    };
    if root.as_ref().is_some_and(has_absent_nodes) {
        return Err("the level is entering or leaving the tree, and only a part of it is there");
    }
    let level = root.and_then(|root| Level::under(world.network(), object_id(&root)));
    level.ok_or("the root must be a node in the tree")
}

/// The node in the property `root` of `node`, or else its parent. It is `None` if the chosen one has been freed.
fn root_or_parent(node: &Gd<Node>, root: Option<ObjectId>) -> Option<Gd<Node>> {
    root.map_or_else(|| node.get_parent(), find_object)
}
