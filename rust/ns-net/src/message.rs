//! The messages that travel reliably and in order, and the greeting that starts a connection.
//!
//! The messages of one tick are joined into *batches*. `reliable.rs` cuts each batch into segments,
//! and sends every segment in a packet of its own.

use serde::{Deserialize, Serialize};

use crate::{Malformed, NetId, PathHash, ReplicaId, RestoreNotice, Segment, SpawnNotice};

/// The version of all that goes over the wire, the systems' own frames and messages included.
///
/// Recordings hold public states and the nodes' messages too. A change of those needs a migration there.
pub const PROTOCOL: u32 = 2;
/// A batch is closed once it has this many bytes.
const FULL_BATCH: usize = 16_000;

/// What two peers must agree on. Its encoding must stay the same in every version of the protocol,
/// so that any two versions can tell that they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    /// The sender's [`PROTOCOL`].
    pub protocol: u32,
    /// The sender's physics ticks in a second.
    pub tick_rate: u32,
}

impl Greeting {
    /// The reason why this peer cannot play with the one that sent `other`, if there is one.
    pub fn mismatch(self, other: Self) -> Option<String> {
        if self.protocol != other.protocol {
            let (own, other) = (self.protocol, other.protocol);
            return Some(format!(
                "it speaks version {other} of the protocol, and this peer version {own}"
            ));
        }
        let (own, other) = (self.tick_rate, other.tick_rate);
        (own != other)
            .then(|| format!("it runs {other} physics ticks a second, and this peer {own}"))
    }
}

/// One message between a client and the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// The client's first message, and the server's answer to it. It must stay the first variant,
    /// for the same reason that a [`Greeting`] must not change.
    Hello(Greeting),
    /// From a client: it has a node at this path, and wants that node's state.
    Subscribe(NetId, PathHash),
    /// From a client: it no longer has the node.
    Unsubscribe(NetId),
    /// From the server: it has the node. The first id is the one that this client chose, and the
    /// second is the server's, by which other nodes' states name this one to every client.
    Subscribed(NetId, ReplicaId),
    /// From the server: it has no such node. The subscription waits until one comes.
    NotFound(NetId),
    /// From the server: its node has left the tree, and the subscription has ended.
    Despawned(NetId),
    /// From the server: the node has been removed for good, and the subscription has ended. The
    /// client's copy must go too, and the number says how many of its ancestors go with it.
    Removed(NetId, u8),
    /// From a node to its copy on the other peer. Only that node can read the bytes.
    ToNode(NetId, Vec<u8>),
    /// Part of a batch of other messages. All messages but `Hello` and `Received` travel in these.
    Segment(Segment),
    /// Acknowledges that this many segments have arrived.
    Received(u64),
    /// From the server: the node is not relevant to the client. It is so again with its next snapshot
    /// or, if it does not travel in snapshots, with its next `ToNode`.
    Hidden(NetId),
    /// As `Removed`, but the client must keep its copy outside the tree, as the node may come back.
    SetAside(NetId, u8),
    /// From the server: the node that was set aside under this id has come back.
    Restored(NetId),
    /// From the server: a script has spawned a node that the client has not subscribed to.
    Spawned(SpawnNotice),
    /// From the server: a checkpoint has made a branch of the tree again, which the client lacks.
    BranchRestored(RestoreNotice),
}

impl Message {
    /// A packet that holds only this message.
    pub fn to_packet(&self) -> Vec<u8> {
        // Writing plain data to a growing list cannot fail.
        postcard::to_stdvec(self).unwrap_or_default()
    }

    /// The batches that hold `messages`.
    pub fn pack(messages: impl IntoIterator<Item = Self>) -> Vec<Vec<u8>> {
        let mut batches: Vec<Vec<u8>> = Vec::new();
        for message in messages {
            let open = batches.pop_if(|batch| batch.len() < FULL_BATCH).unwrap_or_default();
            // Writing plain data to a growing list cannot fail.
            batches.extend(postcard::to_extend(&message, open));
        }
        batches
    }

    /// The messages in a batch or a packet.
    pub fn unpack(mut bytes: &[u8]) -> Result<Vec<Self>, Malformed> {
        let mut messages = Vec::new();
        while !bytes.is_empty() {
            let (message, rest) = postcard::take_from_bytes(bytes).map_err(|_| Malformed)?;
            messages.push(message);
            bytes = rest;
        }
        Ok(messages)
    }
}
