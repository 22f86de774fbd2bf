//! Sends states from the server to one client, each as its changes from a base.
//!
//! 1. A snapshot is one or more numbered packets. Each has a header, and then one record for each node
//!    that has changed, in the order of their ids.
//! 2. A record's base is the node's last state that the client has acknowledged. The record names the
//!    packet that held it. With no base, the state is sent whole.
//! 3. The client acknowledges a packet only if it could decode every record in it.
//!
//! A header counts its ticks from those of the connection's first snapshot, so its size does not depend
//! on how long either machine had run before. That origin is sent until the client acknowledges a packet.
//!
//! A node that does not change is left out. Its next record says until when it was unchanged, so that
//! the client does not interpolate across the whole pause.
//!
//! If the changed nodes do not fit in the client's budget, some wait. In each snapshot, each of them adds
//! its [`Priority`] to its urgency, and the most urgent go. So a node is sent about as often as its
//! priority says, and every node's turn comes. This is known as a priority accumulator.

mod acks;
mod receiver;
mod sender;

use std::rc::Rc;

pub use self::acks::Acks;
pub use self::receiver::{SnapshotReceiver, SnapshotRecord};
pub use self::sender::{Priority, SnapshotSender};
use crate::{Frame, Tick};

/// The most bytes in a packet, unless one record alone is larger. With any transport's headers it
/// still fits in 1280 bytes, which is the least that a link may carry.
pub const MTU: usize = 1150;

/// After this many records with no acknowledgement, a node's state is sent whole.
pub(crate) const MAX_IN_FLIGHT: usize = 48;

/// A header holds the bits in which the tick rate differs from this one.
const USUAL_TICK_RATE: u32 = 60;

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
    /// The server's ticks in a second. Predictions go by this, so that both ends use the same.
    pub tick_rate: u32,
}

impl SnapshotHeader {
    /// For how long a node has been changing since its base, which is from `base_tick`.
    fn seconds_of_change(self, base_tick: Tick, ticks_since_unchanged: u32) -> f32 {
        let ticks = match ticks_since_unchanged {
            0 => self.tick.wrapping_sub(base_tick),
            ticks => ticks,
        };
        ticks as f32 / self.tick_rate.max(1) as f32
    }
}

/// The ticks of a connection's first snapshot: the server's, and that of the client's last input.
#[derive(Clone, Copy)]
struct TickOrigin {
    server: Tick,
    client: Tick,
}

/// A node's state in one packet.
#[derive(Clone)]
struct PacketState {
    sequence: Sequence,
    tick: Tick,
    frame: Rc<Frame>,
}
