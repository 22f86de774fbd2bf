//! Has the engine run a `MultiplayerSynchronizer`'s visibility filters, which it has no getter for.
//!
//! The engine sends a broadcast RPC only to the peers that its node is visible to. So:
//!
//! 1. A private multiplayer API is given a link simulator as its peer. That is never polled, so each
//!    packet stays in it.
//! 2. That API is told that the synchronizer belongs to the addon's own transport node.
//! 3. It broadcasts an RPC of that node. The peers that the packets are for can see the synchronizer.
//!
//! The game's own API and its nodes take no part.

use godot::classes::{MultiplayerSynchronizer, OfflineMultiplayerPeer, SceneMultiplayer};
use godot::prelude::*;
use ns_net::Channel;

use super::simulator::NsLinkSimulator;
use super::transport::method_of;

pub(super) struct VisibilityProbe {
    api: Gd<SceneMultiplayer>,
    peer: Gd<NsLinkSimulator>,
}

impl Default for VisibilityProbe {
    fn default() -> Self {
        let mut api = SceneMultiplayer::new_gd();
        let mut peer = NsLinkSimulator::new_gd();
        // The offline peer counts as a connected server.
        peer.bind_mut().peer = Some(OfflineMultiplayerPeer::new_gd().upcast());
        api.set_root_path("/root");
        api.set_server_relay_enabled(false);
        api.set_multiplayer_peer(&peer);
        Self { api, peer }
    }
}

impl VisibilityProbe {
    /// Those of `clients` that `synchronizer` is visible to. Scripts may run.
    pub fn peers_that_see(
        &mut self,
        synchronizer: &Gd<MultiplayerSynchronizer>,
        transport: &Gd<Node>,
        clients: &[i32],
    ) -> Vec<i32> {
        self.connect_only(clients);
        let configuration = synchronizer.to_variant();
        self.api.object_configuration_add(transport, &configuration);
        self.api.rpc(0, transport, method_of(Channel::Stream));
        self.api.object_configuration_remove(transport, &configuration);
        self.peer.bind_mut().take_targets()
    }

    fn connect_only(&mut self, peers: &[i32]) {
        let known = self.api.get_peers();
        for gone in known.as_slice().iter().filter(|peer| !peers.contains(peer)) {
            self.peer.emit_signal("peer_disconnected", &[gone.to_variant()]);
        }
        for new in peers.iter().filter(|peer| !known.contains(**peer)) {
            self.peer.emit_signal("peer_connected", &[new.to_variant()]);
        }
    }
}
