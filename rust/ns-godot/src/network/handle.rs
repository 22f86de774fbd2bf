//! What a node's [`NetworkHandle`] needs of Godot.

use std::rc::Weak;

use godot::prelude::*;
use ns_core::PeerId;
use ns_net::{Controller, NetworkHandle, Replicated, SyncMode};
use ns_world::Past;

use super::tree::local_peer;
use crate::runtime;
use crate::support::ids::object_id;
use crate::support::threads;

/// The methods of a [`NetworkHandle`] that take or return Godot's nodes.
pub trait NodeHandle {
    /// Call when `node` enters the tree. In the editor it does nothing.
    fn enter_tree(&self, node: &Gd<Node>, simulation: Weak<dyn Replicated>, sync_mode: SyncMode);

    /// This machine's id, in the multiplayer API of `node`.
    fn local_peer_of(&self, node: &Node) -> PeerId;

    /// Whether input that is given to `node` on this machine counts.
    fn is_controlled_here(&self, controller: Controller, node: &Node) -> bool {
        let peer = controller.resolve(|| node.get_multiplayer_authority());
        peer.is_some_and(|peer| peer == self.local_peer_of(node))
    }

    /// On the server: the moving bodies as they were on `tick`.
    fn past(&self, tick: f64) -> Option<Past>;
}

impl NodeHandle for NetworkHandle {
    fn enter_tree(&self, node: &Gd<Node>, simulation: Weak<dyn Replicated>, sync_mode: SyncMode) {
        if let Some(world) = runtime::world() {
            self.enter(world.network(), object_id(node), simulation, sync_mode);
        }
    }

    fn local_peer_of(&self, node: &Node) -> PeerId {
        // The engine lets only the main thread ask for the multiplayer API.
        self.local_peer(|| threads::is_main_thread().then(|| local_peer(node)))
    }

    fn past(&self, tick: f64) -> Option<Past> {
        let session = self.session().filter(|session| session.is_server())?;
        Some(runtime::world()?.past(session, tick))
    }
}
