//! Whose input drives a character, a vehicle or an interaction component.

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::prelude::*;

use crate::network::SERVER;

/// `controller_peer`: the node's multiplayer authority.
pub const AUTHORITY: i32 = 0;
/// `controller_peer`: nobody, so the inputs are neutral.
pub const NONE: i32 = -1;
/// `controller_peer`: scripts on the server.
pub const AI: i32 = -2;

/// A checked value of a `controller_peer` property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controller(i32);

/// A number that is neither a peer's id nor a constant.
#[derive(Debug, thiserror::Error)]
#[error(
    "controller_peer cannot be {0}: it must be a peer's id, CONTROLLER_AUTHORITY, \
     CONTROLLER_NONE or CONTROLLER_AI"
)]
pub struct ControllerError(i64);

impl Controller {
    pub const NOBODY: Self = Self(NONE);

    pub fn new(peer: i64) -> Result<Self, ControllerError> {
        let checked = i32::try_from(peer).ok().filter(|peer| *peer >= AI);
        checked.map(Self).ok_or(ControllerError(peer))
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
    pub fn resolve(self, node: &Node) -> Option<i32> {
        match self.0 {
            NONE => None,
            AI => Some(SERVER),
            AUTHORITY => Some(node.get_multiplayer_authority()),
            peer => Some(peer),
        }
    }
}

/// This machine's id. With no live connection it is its own server.
pub fn local_peer(node: &Node) -> i32 {
    node.get_multiplayer()
        .and_then(|multiplayer| multiplayer.get_multiplayer_peer())
        .filter(|peer| peer.get_connection_status() != ConnectionStatus::DISCONNECTED)
        .map_or(SERVER, |peer| peer.get_unique_id())
}
