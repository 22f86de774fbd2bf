//! Joins the sessions of `ns-net` to Godot's scene tree and multiplayer API.
//!
//! - [`tree`] and [`multiplayer`] implement the two traits that a session needs.
//! - [`handle`] adds what a node's `NetworkHandle` needs of Godot.
//! - The classes are `NsNetwork`, `NsNetworkBody` and `NsLinkSimulator`.

mod body;
mod class;
mod handle;
mod monitors;
mod multiplayer;
mod rewind;
mod server_only;
mod simulator;
mod socket;
mod synchronizers;
mod transport;
mod tree;
mod visibility_probe;

use std::rc::Rc;

use godot::prelude::*;
use ns_core::{PeerId, Tick};
use ns_net::{SceneTree as _, Session};

pub use self::body::{TakeOver, has_network_body, is_frozen_to_follow, is_hidden_body};
pub use self::handle::NodeHandle;
pub use self::rewind::intersect_ray_in_past;
pub use self::server_only::{as_on_every_peer, warn_even_in_step, warn_of_server_call};
pub use self::tree::GodotTree;
use crate::runtime;
use crate::support::ids::object_id;

/// This machine's physics tick.
pub fn now() -> Tick {
    GodotTree.tick()
}

/// The real time from one tick to the next, in seconds.
pub fn delta() -> f32 {
    (GodotTree.tick_rate() as f32).recip()
}

/// The session of a node that is in the tree of a running game. Scripts may run.
pub fn session_of(node: &Gd<Node>) -> Option<Rc<Session>> {
    runtime::world()?.network().session_of(object_id(node))
}

/// Whether a request that the game has carried from `peer` to `node` is within that peer's limit of
/// rate. Scripts may run.
pub fn admit_request(node: &Gd<Node>, peer: PeerId) -> bool {
    session_of(node).is_none_or(|session| session.admit_request(peer))
}

/// Counts such a request as refused. Scripts may run.
pub fn refuse_request(node: &Gd<Node>, peer: PeerId, reason: &str) {
    if let Some(session) = session_of(node) {
        session.refuse(peer, reason);
    }
}

/// Lets go of every engine object while the engine still runs.
pub fn shut_down() {
    monitors::remove();
    if let Some(world) = runtime::world() {
        world.network().shut_down();
    }
}
