//! Joins the sessions of `ns-net` to Godot's scene tree and multiplayer API.
//!
//! - [`tree`] and [`multiplayer`] implement the two traits that a session needs.
//! - [`level_editor`] implements the one that checkpoints and recordings need besides.
//! - The classes are `NsNetwork`, `NsNetworkBody` and `NsLinkSimulator`.

mod allowed_files;
mod authored_branches;
mod body;
mod class;
mod level_editor;
mod monitors;
mod multiplayer;
mod paused_replication;
mod rewind;
mod server_only;
mod simulator;
mod socket;
mod spawning;
mod synchronizers;
mod transport;
mod tree;
mod visibility_probe;

use std::rc::Rc;

use godot::prelude::*;
use ns_core::Tick;
use ns_net::{Controller, NetworkHandle, SceneTree as _, Session};

pub use self::allowed_files::{allow_files, is_allowed_file};
pub use self::body::{
    Follower, TakeOver, follower_of, has_network_body, is_frozen_to_follow, is_hidden_body,
    set_rigid_body_source,
};
pub use self::paused_replication::PausedReplication;
pub use self::rewind::intersect_ray_in_past;
pub use self::server_only::{as_on_every_peer, warn_even_in_step, warn_of_server_call};
pub use self::spawning::{is_spawnable_file, spawn_scene};
pub use self::tree::GodotTree;
use crate::runtime;
use crate::support::ids::object_id;
use crate::support::threads;

/// This machine's physics tick.
pub fn now() -> Tick {
    GodotTree.tick()
}

/// The session of a node that is in the tree of a running game. Scripts may run.
pub fn session_of(node: &Gd<Node>) -> Option<Rc<Session>> {
    runtime::world()?.network().session_of(object_id(node))
}

/// Whether input that is given to `node` on this machine counts.
pub fn is_controlled_here(network: &NetworkHandle, controller: Controller, node: &Node) -> bool {
    // The engine lets only the main thread ask for the multiplayer API.
    let ask_engine = || threads::is_main_thread().then(|| tree::local_peer(node));
    let peer = controller.resolve(|| node.get_multiplayer_authority());
    peer.is_some_and(|peer| peer == network.local_peer(ask_engine))
}

/// Lets go of every engine object while the engine still runs.
pub fn shut_down() {
    monitors::remove();
    if let Some(world) = runtime::world() {
        world.network().shut_down();
    }
}
