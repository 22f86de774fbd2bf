//! Says whose input drives a character, a vehicle or an interaction component.

use ns_core::{PeerId, SERVER};

/// A checked value of a `controller_peer` property: a peer's id, or one of three constants.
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
    /// The node's multiplayer authority controls it.
    pub const AUTHORITY: Self = Self(0);
    /// Nobody controls the node, so its inputs are neutral.
    pub const NOBODY: Self = Self(-1);
    /// Scripts on the server control the node.
    pub const AI: Self = Self(-2);

    /// Checks a value that a script or a peer has given.
    pub fn new(value: i64) -> Result<Self, ControllerError> {
        match i32::try_from(value) {
            Ok(peer) if peer >= Self::AI.0 => Ok(Self(peer)),
            _ => Err(ControllerError(value)),
        }
    }

    /// The property's value.
    pub const fn peer(self) -> i32 {
        self.0
    }

    /// Whether nobody controls the node.
    pub fn is_nobody(self) -> bool {
        self == Self::NOBODY
    }

    /// Whether the input comes from the player at some peer.
    pub fn is_player(self) -> bool {
        self.0 >= Self::AUTHORITY.0
    }

    /// The peer whose input drives a node. `authority` returns the node's multiplayer authority.
    pub fn resolve(self, authority: impl FnOnce() -> PeerId) -> Option<PeerId> {
        match self {
            Self::NOBODY => None,
            Self::AI => Some(SERVER),
            Self::AUTHORITY => Some(authority()),
            Self(peer) => Some(peer),
        }
    }
}
