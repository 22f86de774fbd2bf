//! Works round the habits of ENet and WebSocket connections, which would otherwise drop packets.

use godot::classes::enet_packet_peer::{PeerState, PeerStatistic};
use godot::classes::web_socket_peer::State as SocketState;
use godot::classes::{
    ENetMultiplayerPeer, ENetPacketPeer, MultiplayerPeer, WebSocketMultiplayerPeer, WebSocketPeer,
};
use godot::prelude::*;
use ns_core::SERVER;
use ns_net::Channel;

use super::simulator::NsLinkSimulator;

/// ENet's default time over which it measures the round trip, in milliseconds.
const THROTTLE_INTERVAL: i32 = 5000;
/// ENet's default for how many steps its throttle closes with each slow packet.
const DEFAULT_DECELERATION: f64 = 2.0;
/// The steps of a throttle that is fully open.
const OPEN_THROTTLE: i32 = 32;

/// The engine's connection to one other peer.
pub(super) enum Socket {
    ENet(Gd<ENetPacketPeer>),
    Web(Gd<WebSocketPeer>),
    /// Any other kind of connection, which needs no special treatment.
    Other,
}

impl Socket {
    /// The connection from `own` to the connected peer `id`, below any link simulators.
    pub fn to(mut own: Gd<MultiplayerPeer>, id: i32) -> Self {
        while let Ok(simulator) = own.clone().try_cast::<NsLinkSimulator>() {
            let Some(wrapped) = simulator.bind().peer.clone() else { return Self::Other };
            own = wrapped;
        }
        // A client reaches other clients through the server, and a broadcast has no one connection.
        let is_direct = if own.get_unique_id() == SERVER { id > SERVER } else { id == SERVER };
        if !is_direct {
            return Self::Other;
        }
        let socket = match_class! { own,
            enet @ ENetMultiplayerPeer => enet.get_peer(id).map(Self::ENet),
            web @ WebSocketMultiplayerPeer => web.get_peer(id).map(Self::Web),
            _ => None,
        };
        socket.unwrap_or(Self::Other)
    }

    /// Whether the peer is being disconnected. The engine lists such a peer until the answer has come, and
    /// logs an error for each packet meanwhile.
    pub fn is_closing(&self) -> bool {
        match self {
            Self::ENet(peer) => peer.get_state() != PeerState::CONNECTED,
            Self::Web(peer) => peer.get_ready_state() != SocketState::OPEN,
            Self::Other => false,
        }
    }

    /// Whether `size` more bytes may be sent now.
    ///
    /// A WebSocket drops what does not fit its buffer. The addon leaves half of that to the game's
    /// own RPCs. Snapshots and inputs get a quarter, so that they cannot crowd out the messages.
    pub fn has_room(&self, channel: Channel, size: usize) -> bool {
        let Self::Web(peer) = self else { return true };
        let capacity = peer.get_outbound_buffer_size().max(0) as usize;
        let used = peer.get_current_outbound_buffered_amount().max(0) as usize;
        let share = if channel == Channel::Messages { capacity / 2 } else { capacity / 4 };
        capacity == 0 || used == 0 || used + size <= share
    }

    /// Stops ENet from dropping unreliable packets whenever the round trip rises. A throttle that
    /// the game has configured is left as it is.
    pub fn keep_throttle_open(self) {
        if let Self::ENet(mut peer) = self
            && peer.get_statistic(PeerStatistic::PACKET_THROTTLE_DECELERATION)
                == DEFAULT_DECELERATION
        {
            peer.throttle_configure(THROTTLE_INTERVAL, OPEN_THROTTLE, 0);
        }
    }

    /// Whether ENet is dropping unreliable packets all the same, to keep a bandwidth limit.
    ///
    /// Godot 4.6 passes the `max_channels` of `create_server()` to ENet as a limit of a few bytes a
    /// second, which a new client obeys for a second or two. The server cannot lift that limit
    /// without also lifting one that the game has set.
    pub fn is_throttled(&self) -> bool {
        let Self::ENet(peer) = self else { return false };
        peer.get_statistic(PeerStatistic::PACKET_THROTTLE) < f64::from(OPEN_THROTTLE)
    }
}
