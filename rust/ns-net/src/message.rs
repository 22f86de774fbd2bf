//! What travels reliably and in order.

use serde::{Deserialize, Serialize};

use crate::{Malformed, Segment, Slot};

/// The version of all that goes over the wire, the systems' own frames and messages included.
pub const PROTOCOL: u32 = 2;
/// A packet is closed once it has this many bytes.
const FULL_PACKET: usize = 16_000;

/// What two peers must agree on. It keeps its place and its form in every version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    /// [`PROTOCOL`].
    pub protocol: u32,
    /// Physics ticks in a second.
    pub tick_rate: u32,
}

impl Greeting {
    /// Why this peer cannot play with the one that sent `other`.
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

/// One message. A key stands for a node's path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    /// The client's first word, and the server's answer.
    Hello(Greeting),
    /// The client has the node with this key, and wants its state.
    Ask(Slot, u64),
    /// The client no longer has the node.
    Leave(Slot),
    /// The server has the node, and knows it by this serial number.
    Bound(Slot, u64),
    /// The server has no such node. It binds the slot if one comes.
    Unknown(Slot),
    /// The server's node has gone, and the slot is closed.
    Gone(Slot),
    /// The node has been used up, and its copy must go too, with this many of its ancestors. The
    /// slot is closed.
    Buried(Slot, u8),
    /// From a node to its counterpart.
    Mail(Slot, Vec<u8>),
    /// Part of a packet of other messages. All but `Hello` and `Received` travel in these.
    Segment(Segment),
    /// This many segments have arrived.
    Received(u64),
    /// The node is not relevant to the client, which hears no more of it until its next `Mail`.
    Hidden(Slot),
    /// As `Buried`, but the copy is to be kept out of the tree, for the node may come back.
    SetAside(Slot, u8),
    /// The node that was set aside with this slot has come back.
    PutBack(Slot),
}

impl Message {
    /// A packet that holds only this message.
    pub fn to_packet(&self) -> Vec<u8> {
        // Writing plain data to a growing list cannot fail.
        postcard::to_stdvec(self).unwrap_or_default()
    }

    /// The packets that hold `messages`.
    pub fn pack(messages: impl IntoIterator<Item = Self>) -> Vec<Vec<u8>> {
        let mut packets: Vec<Vec<u8>> = Vec::new();
        for message in messages {
            let open = packets.pop_if(|packet| packet.len() < FULL_PACKET).unwrap_or_default();
            // Writing plain data to a growing list cannot fail.
            packets.extend(postcard::to_extend(&message, open));
        }
        packets
    }

    /// The messages in a packet.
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
