//! The calls that a session makes to the simulation behind a replicated node.

use std::rc::Rc;

use ns_core::{ObjectId, PeerId};

use super::Controller;
use crate::Frame;
use crate::level::Saveable;

/// The part that this machine's copy of a node plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The copy decides: it is offline, on the server, or a client's node that the server lacks.
    #[default]
    Authority,
    /// A client's copy that has no state from the server yet, or has none any longer.
    Waiting,
    /// A client's copy that is not relevant to that client. The session hides it if it is a body.
    Hidden,
    /// A client's copy that follows the server.
    Observer,
    /// The copy on the client that controls the node. It predicts.
    Owner,
}

impl Role {
    /// Whether the server decides the copy's state, so that changes by scripts here are dropped.
    pub fn is_following(self) -> bool {
        matches!(self, Self::Hidden | Self::Observer | Self::Owner)
    }
}

/// How a node's state travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SyncMode {
    /// Only in reliable messages, so that it costs nothing while it does not change.
    #[default]
    Messages,
    /// In snapshots too.
    Snapshots,
    /// In snapshots, as a body that moves. Lag compensation rewinds it, and it can be hidden.
    Body,
}

/// How a moving body differs from a character in whom it is shared with. By default it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    /// Each client that the body is relevant to gets its whole state, and predicts it.
    pub is_predicted_by_all: bool,
    /// If there is another moving body above it, it is relevant exactly when that one is.
    pub is_part_of_body_above: bool,
    /// Its controller predicts it, but sends no input for it, and does not see the world from it.
    pub is_passive: bool,
}

/// Whom a state is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A client that predicts the node. As a rule that is the one which controls it.
    Owner,
    /// Any other client.
    Public,
    /// A recording. It is given a public state on every tick, even of a node that clients simulate by
    /// themselves.
    Recording,
}

/// A client's input for this tick, on the server. It may hold anything, so check each value.
#[derive(Clone, Debug, Default)]
pub struct RemoteInput {
    /// The input. It is empty, which is neutral, once the client's inputs have stopped.
    pub frame: Frame,
    /// Whether this input has run before, so that a press in it must not count again.
    pub is_repeat: bool,
}

/// The simulation behind a replicated node. Any of its methods may run scripts.
pub trait Replicated {
    /// Whose input drives the node, if anyone's can. The session replicates this in snapshots.
    fn controller(&self) -> Option<Controller> {
        None
    }

    /// On a client: a snapshot has named the controller, which may be the same as before.
    fn set_controller(&self, _controller: Controller) {}

    /// For a node that a player uses by requests and not by inputs: that player's peer.
    fn requesting_peer(&self) -> Option<PeerId> {
        None
    }

    /// The node that the game's visibility filter is asked about, if that is another than this one.
    fn filtered_node(&self) -> Option<ObjectId> {
        None
    }

    /// On the server: the nodes that this one's player must know of, however far or hidden they are.
    fn dependencies(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// On the server, for a body: the nodes that it stands on or sits in.
    fn carriers(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// On the server: the other bodies whose state travels in this body's frames.
    fn towed_bodies(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// On a client, for a body: its pose in the newest state from the server.
    fn server_pose(&self) -> Option<glam::Affine3A> {
        None
    }

    /// The copy's role has changed, and was `before`.
    fn role_changed(&self, _before: Role) {}

    /// On the server, for a body: a tick has ended, and its snapshot may be about to be taken.
    fn before_snapshot(&self) {}

    /// On the server: returns the state for a snapshot.
    ///
    /// If there is none for the owner, that client gets the public state, and is an observer that
    /// sends input. If there is no public state, nothing is sent.
    fn encode_state(&self, _audience: Audience) -> Option<Frame> {
        None
    }

    /// On an observer: the newest public state has arrived. Use this for what is not interpolated.
    fn state_arrived(&self, _frame: &Frame) {}

    /// On the client that controls a body: returns this tick's input, which is then sent.
    fn encode_input(&self) -> Frame {
        Frame::default()
    }

    /// On the server: a client now has a copy, or the node has become relevant to that client. Send
    /// it whatever does not travel in snapshots.
    fn subscribed(&self, _peer: PeerId) {}

    /// On the server: a client's copy is gone, or the client is.
    fn unsubscribed(&self, _peer: PeerId) {}

    /// On the server: a client has left the game, whether or not it had a copy of this node.
    fn peer_disconnected(&self, _peer: PeerId) {}

    /// Reads a reliable message from the node's copy on `sender`. Returns false if the message is
    /// malformed, or is not that peer's to send.
    fn receive(&self, _sender: PeerId, _message: &[u8]) -> bool {
        false
    }

    /// In a playback: takes on the outcome of `messages`, with no signal for what happened in between. The
    /// first ones hold the whole state. Each comes with its age, in seconds.
    fn catch_up(&self, _messages: &[(f32, &[u8])]) {}

    /// The node's part in checkpoints. A node that has none is not recorded either.
    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        None
    }

    /// On a client: the server has removed the node for good. The copy must go too, with its nearest
    /// `ancestors` ancestors.
    fn removed(&self, _ancestors: u8) {}
}
