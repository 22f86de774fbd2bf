//! What the sessions need from the engine and the game.
//!
//! Godot implements these traits in a game, and plain Rust does in tests. A method that says "Scripts
//! may run" can call back into the session, so no borrow is held while it runs.

use std::any::Any;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use ns_core::{ObjectId, PeerId, Tick};

use super::{Correction, Session};
use crate::NetworkSettings;
use crate::level::LevelEditor;

/// The tree of nodes that all sessions in this process share.
///
/// Any id may be that of a freed node. A question about one gets the empty answer.
pub trait SceneTree {
    /// The physics tick that this machine is in.
    fn tick(&self) -> Tick;
    /// How many physics ticks there are in a second.
    fn tick_rate(&self) -> u32;
    /// The real time from one tick to the next, in seconds.
    fn tick_duration(&self) -> f32 {
        (self.tick_rate() as f32).recip()
    }

    /// Whether the node has not been freed.
    fn exists(&self, node: ObjectId) -> bool;
    /// Whether the node is in the tree.
    fn is_in_tree(&self, node: ObjectId) -> bool;
    /// Whether the node is in the tree, and is neither paused nor disabled.
    fn is_running(&self, node: ObjectId) -> bool;
    /// The node's parent.
    fn parent(&self, node: ObjectId) -> Option<ObjectId>;
    /// The global transform of a 3D node that is in the tree.
    fn pose(&self, node: ObjectId) -> Option<Affine3A>;
    /// The path that leads from one node to another. Both are in the tree.
    fn path(&self, from: ObjectId, to: ObjectId) -> String;
    /// The node that `path` leads to.
    fn find(&self, from: ObjectId, path: &str) -> Option<ObjectId>;

    /// Whether a 3D node's own `visible` is on. It is `None` for any other node.
    fn is_visible(&self, node: ObjectId) -> Option<bool>;
    /// Shows or hides a 3D node. Scripts may run.
    fn set_visible(&self, node: ObjectId, is_visible: bool);
    /// Takes a node out of the tree, and returns where it was. Scripts may run.
    fn detach(&self, node: ObjectId) -> Option<PlaceInTree>;
    /// Undoes [`Self::detach`], unless another node has taken the name. Scripts may run.
    fn reattach(&self, node: ObjectId, place: PlaceInTree);
    /// Adds an instance of the scene in the file `scene` to `parent`, with the global transform `pose`.
    /// It refuses a scene that no predicted script could have spawned. Scripts may run.
    fn instantiate(
        &self,
        _scene: &str,
        _parent: ObjectId,
        _name: &str,
        _pose: Affine3A,
    ) -> Option<ObjectId> {
        None
    }
    /// What checkpoints and recordings need besides. A tree that has none cannot be saved.
    fn editor(&self) -> Option<Rc<dyn LevelEditor>> {
        None
    }
    /// Frees a node at once. Scripts may run.
    fn free(&self, node: ObjectId);
    /// Whether the node is a viewport, which a server may never make a client remove.
    fn is_viewport(&self, node: ObjectId) -> bool;

    /// The peer that is the node's multiplayer authority.
    fn authority(&self, node: ObjectId) -> PeerId;
    /// This machine's id in the node's multiplayer API. With no connection it is the server's.
    fn local_peer(&self, node: ObjectId) -> PeerId;
    /// The id of the multiplayer API that the node belongs to.
    fn multiplayer_of(&self, node: ObjectId) -> Option<ObjectId>;
    /// The node at which the paths of that API start.
    fn multiplayer_root(&self, node: ObjectId) -> ObjectId;
    /// Makes the engine's side of a new session, for the multiplayer API with the id `api`.
    fn open_multiplayer(&self, api: ObjectId, session: Weak<Session>) -> Box<dyn Multiplayer>;
}

impl dyn SceneTree {
    /// Lists `node`, then its parent, and so on up to the root.
    pub fn ancestry(&self, node: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(node), |node| self.parent(*node))
    }
}

/// Where a node is among the children of its parent.
#[derive(Clone, Copy, Debug)]
pub struct PlaceInTree {
    /// The parent.
    pub parent: ObjectId,
    /// The node's index among that parent's children.
    pub index: i32,
}

/// The engine's side of one session: its connections, and the game's settings and signals.
pub trait Multiplayer: Any {
    /// Whether the multiplayer API still exists. The session ends with it.
    fn exists(&self) -> bool;
    /// The game's settings for this session.
    fn settings(&self) -> NetworkSettings;
    /// Lets the engine prepare for a tick. Scripts may run.
    fn begin_tick(&self, _session: &Session) {}
    /// Tells the game of an event. Scripts may run.
    fn notify(&self, event: SessionEvent);

    /// The connection that the API has now, or `None` while it is offline.
    fn connection(&self) -> Option<ConnectionId>;
    /// The peers at the other ends of that connection.
    fn peers(&self) -> Vec<PeerId>;
    /// Whether a packet of `size` bytes can be sent to `peer` now.
    fn has_room(&self, peer: PeerId, channel: Channel, size: usize) -> bool;
    /// Sends a packet that there is room for. Scripts may run.
    fn send(&self, peer: PeerId, channel: Channel, packet: &[u8]);
    /// Closes the connection to a peer. Scripts may run.
    fn disconnect(&self, peer: PeerId);

    /// On the server: whether the next two methods may keep any node from any client.
    fn limits_visibility(&self) -> bool;
    /// On the server: whether the engine hides the node, or one above it, from `peer`. Scripts may run.
    fn is_hidden_by_engine(&self, node: ObjectId, peer: PeerId) -> bool;
    /// On the server: whether the game's visibility filter lets `peer` see the node. Scripts may run.
    fn passes_filter(&self, node: ObjectId, peer: PeerId) -> bool;
}

/// Identifies one connection, from its start to its end. A session starts afresh when this changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionId {
    /// The engine's object that carries the packets.
    pub transport: ObjectId,
    /// This machine's id in the connection.
    pub local_peer: PeerId,
}

/// Says what a packet holds, and how it must travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Inputs or a snapshot, which may be lost.
    Stream,
    /// Inputs or a snapshot that must travel reliably, such as one that is too large for a datagram.
    LargeStream,
    /// Reliable messages.
    Messages,
}

/// Something that has happened in a session, which the engine or the game may act on.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants' comments explain their fields")]
pub enum SessionEvent {
    /// A connection has begun.
    Connected,
    /// There is a new peer at the other end.
    PeerJoined(PeerId),
    /// The session is over, because its multiplayer API has been freed.
    Ended,
    /// On a client: the server has disagreed with a prediction.
    Corrected(Correction),
    /// On a client: a moving body has been hidden because it is not relevant, or has come back.
    RelevanceChanged { node: Option<ObjectId>, is_relevant: bool },
    /// The start or the end of a connection has changed whether this machine controls the node.
    ControlChanged(ObjectId),
    /// The peer has another protocol or another tick rate, so the two exchange nothing.
    Mismatch { peer: PeerId, reason: String },
    /// On the server: something from the peer was dropped.
    PacketRefused { peer: PeerId, reason: String },
    /// The peer is about to be disconnected, because it does not take its reliable messages.
    Stalled { peer: PeerId, reason: String },
    /// A second handle was given a node that is replicated already, and so does nothing.
    ReplicatedTwice(ObjectId),
}
