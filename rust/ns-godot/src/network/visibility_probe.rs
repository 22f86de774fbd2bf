//! Has the engine run a `MultiplayerSynchronizer`'s visibility filters, which it has no getter for.
//!
//! The engine sends a broadcast RPC only to the peers that its node is visible to. So:
//!
//! 1. A private multiplayer API is given a peer that sends nothing, and notes whom it is to send to.
//! 2. That API is told that the synchronizer belongs to the addon's own transport node.
//! 3. It broadcasts an RPC of that node.
//!
//! The game's own API and its nodes take no part.

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{IMultiplayerPeerExtension, MultiplayerSynchronizer, SceneMultiplayer};
use godot::global::Error;
use godot::prelude::*;
use ns_core::SERVER;
use ns_net::Channel;

use super::transport::method_of;

pub(super) struct VisibilityProbe {
    api: Gd<SceneMultiplayer>,
    peer: Gd<NsProbePeer>,
}

impl Default for VisibilityProbe {
    fn default() -> Self {
        let mut api = SceneMultiplayer::new_gd();
        let peer = NsProbePeer::new_gd();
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
        std::mem::take(&mut self.peer.bind_mut().targets)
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

/// A peer that notes whom it is to send to. The addon makes it by itself.
#[derive(GodotClass)]
#[class(init, tool, internal, base = MultiplayerPeerExtension)]
struct NsProbePeer {
    targets: Vec<i32>,
}

#[godot_api]
impl IMultiplayerPeerExtension for NsProbePeer {
    fn set_target_peer(&mut self, peer: i32) {
        self.targets.push(peer);
    }

    fn put_packet_script(&mut self, _: PackedByteArray) -> Error {
        Error::OK
    }

    fn get_connection_status(&self) -> ConnectionStatus {
        ConnectionStatus::CONNECTED
    }

    fn get_unique_id(&self) -> i32 {
        SERVER
    }

    fn is_server(&self) -> bool {
        true
    }

    // The engine requires the rest, which mean nothing for a peer that carries no packets.

    fn get_available_packet_count(&self) -> i32 {
        0
    }

    fn get_max_packet_size(&self) -> i32 {
        i32::MAX
    }

    fn get_packet_peer(&self) -> i32 {
        0
    }

    fn get_packet_channel(&self) -> i32 {
        0
    }

    fn get_packet_mode(&self) -> TransferMode {
        TransferMode::RELIABLE
    }

    fn get_transfer_channel(&self) -> i32 {
        0
    }

    fn get_transfer_mode(&self) -> TransferMode {
        TransferMode::RELIABLE
    }

    fn set_transfer_channel(&mut self, _: i32) {}

    fn set_transfer_mode(&mut self, _: TransferMode) {}

    fn poll(&mut self) {}

    fn close(&mut self) {}

    fn disconnect_peer(&mut self, _: i32, _: bool) {}
}
