//! What a system tells the hub, and what the hub tells it.

use godot::prelude::*;
use ns_net::Frame;

use crate::support::controller::Controller;

/// What one copy of a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It decides: offline, on the server, or as a client's node that the server does not have.
    #[default]
    Authority,
    /// A client's copy that has no state from the server yet, or no longer.
    Waiting,
    /// A client's copy that is not relevant to that client. The hub hides a mover.
    Hidden,
    /// A client's copy that follows the server.
    Observer,
    /// The copy of the client that controls it, which predicts.
    Owner,
}

impl Role {
    /// Whether what a script on this machine does to the node's state is to be dropped.
    pub fn is_following(self) -> bool {
        matches!(self, Self::Hidden | Self::Observer | Self::Owner)
    }
}

/// How a node's state travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Traffic {
    /// Only by its own mail, so that it costs nothing on a tick. A bound copy is an observer.
    #[default]
    Mail,
    /// In snapshots too.
    Snapshots,
    /// The same, and it is a body that moves: rewound rays apply to it.
    Mover,
}

/// Whom a state is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The client that controls the node.
    Owner,
    /// Any other.
    Public,
}

/// A client's input for this tick. It may hold anything, so check each value.
#[derive(Clone, Debug, Default)]
pub struct RemoteInput {
    /// It is empty, which is neutral, once inputs have stopped.
    pub frame: Frame,
    /// It has run before, so a press in it must not count again.
    pub is_repeat: bool,
}

/// The networked side of a node.
pub trait Replica {
    /// Whose input drives it, if anyone's can. The hub replicates this in snapshots, and emits the
    /// node's `controller_changed` when a change of connection brings control here or takes it away.
    fn controller(&self) -> Option<Controller> {
        None
    }

    /// For a node that a player uses without sending it input: that player's peer.
    fn requesting_peer(&self) -> Option<i32> {
        None
    }

    /// The object that the node stands for in the game's visibility filter, if it is not the node.
    fn object(&self) -> Option<Gd<Node>> {
        None
    }

    /// On the server: the nodes that its player must know of, however far or hidden they are.
    fn dependencies(&self) -> Vec<InstanceId> {
        Vec::new()
    }

    /// On the server, for a mover: the other bodies whose state is in its frames.
    fn towed_bodies(&self) -> Vec<InstanceId> {
        Vec::new()
    }

    /// On a client: the server has named another controller.
    fn adopt_controller(&self, _controller: Controller) {}

    /// The role has changed from `before`.
    fn role_changed(&self, _before: Role) {}

    /// On the server, for a mover: a tick has ended, and its snapshot may be about to be taken.
    fn begin_tick(&self) {}

    /// On an owner: this tick's snapshots have been read, and no script has run yet.
    fn begin_own_tick(&self) {}

    /// On the server: the state for a snapshot. With no state for the owner, that client gets the
    /// public one and is an observer that sends input. With no public one, nothing is sent.
    fn capture(&self, _audience: Audience) -> Option<Frame> {
        None
    }

    /// On an observer: the newest public state, for what needs no interpolation.
    fn state_arrived(&self, _frame: &Frame) {}

    /// On the client that controls it: this tick's input, quantised.
    fn input(&self) -> Frame {
        Frame::default()
    }

    /// On the server: a client now has a copy, or the node has become relevant to it. It needs
    /// whatever does not travel in snapshots.
    fn subscribed(&self, _peer: i32) {}

    /// On the server: that copy is gone, or the client is.
    fn unsubscribed(&self, _peer: i32) {}

    /// On the server: a client has left the game, whether or not it had a copy of this node.
    fn peer_disconnected(&self, _peer: i32) {}

    /// Mail from the counterpart on `sender`. Returns false if it is malformed or not that peer's to send.
    fn receive(&self, _sender: i32, _mail: &[u8]) -> bool {
        false
    }

    /// On a client: the server's node has been buried, and the copy must go too, with its nearest
    /// `height` ancestors.
    fn buried(&self, _height: u8) {}
}
