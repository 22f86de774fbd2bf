//! Sends states from the server to one client, each as its changes from a base.
//!
//! 1. A snapshot is one or more numbered packets. Each has a header, and then one record for each node
//!    that has changed, in the order of their ids.
//! 2. A record's base is the node's last state that the client has acknowledged. The record names the
//!    packet that held it. With no base, the state is sent whole.
//! 3. The client acknowledges a packet only if it could decode every record in it.
//!
//! A node that does not change is left out. Its next record says until when it was unchanged, so that
//! the client does not interpolate across the whole pause.

mod acks;
mod receiver;
mod sender;

pub use self::acks::Acks;
pub use self::receiver::{SnapshotReceiver, SnapshotRecord};
pub use self::sender::SnapshotSender;
use crate::Tick;

/// The most bytes in a packet, unless one record alone is larger. With any transport's headers it
/// still fits in 1280 bytes, which is the least that a link may carry.
pub const MTU: usize = 1150;

/// After this many records with no acknowledgement, a node's state is sent whole.
const MAX_IN_FLIGHT: usize = 48;

/// A packet's number. The first is 1.
type Sequence = u32;

/// Says when a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SnapshotHeader {
    /// The server's tick, at whose end the states were taken.
    pub tick: Tick,
    /// The number of the client's last input that had run by then.
    pub last_input_run: Tick,
    /// The number of its newest input that had arrived.
    pub last_input_received: Tick,
}
