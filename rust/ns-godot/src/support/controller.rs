//! Whose input drives a character, a vehicle or an interaction component.

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::prelude::*;
use ns_core::{PeerId, SERVER};

/// The value of `controller_peer` that gives control to the node's multiplayer authority.
pub const AUTHORITY: i32 = 0;
/// The value of `controller_peer` that gives control to nobody, so that the inputs are neutral.
pub const NONE: i32 = -1;
/// The value of `controller_peer` that gives control to scripts on the server.
pub const AI: i32 = -2;

/// A checked value of a `controller_peer` property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controller(i32);

/// A value of `controller_peer` that is neither a peer's id nor one of the constants.
#[derive(Debug, thiserror::Error)]
#[error(
    "controller_peer cannot be {0}: it must be a peer's id, CONTROLLER_AUTHORITY, \
     CONTROLLER_NONE or CONTROLLER_AI"
)]
pub struct ControllerError(i64);

impl Controller {
    pub const NOBODY: Self = Self(NONE);

    pub fn new(peer: i64) -> Result<Self, ControllerError> {
        match i32::try_from(peer) {
            Ok(peer) if peer >= AI => Ok(Self(peer)),
            _ => Err(ControllerError(peer)),
        }
    }

    /// The property's value.
    pub fn peer(self) -> i32 {
        self.0
    }

    pub fn is_nobody(self) -> bool {
        self.0 == NONE
    }

    /// Whether the input comes from some peer's player.
    pub fn is_player(self) -> bool {
        self.0 >= AUTHORITY
    }

    /// The peer whose input drives `node`.
    pub fn resolve(self, node: &Node) -> Option<PeerId> {
        match self.0 {
            NONE => None,
            AI => Some(SERVER),
            AUTHORITY => Some(node.get_multiplayer_authority()),
            peer => Some(peer),
        }
    }
}

/// The peer id of this machine. A machine with no live connection is its own server.
pub fn local_peer(node: &Node) -> PeerId {
    node.get_multiplayer()
        .and_then(|multiplayer| multiplayer.get_multiplayer_peer())
        .filter(|peer| peer.get_connection_status() != ConnectionStatus::DISCONNECTED)
        .map_or(SERVER, |peer| peer.get_unique_id())
}
