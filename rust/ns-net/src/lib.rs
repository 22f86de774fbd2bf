//! Server-authoritative play with prediction, for anything that can be written as a [`Frame`].
//!
//! 1. On each tick a client numbers its inputs with its own tick, and sends the last few
//!    ([`InputSender`]). The server runs one of them a tick ([`InputBuffer`]).
//! 2. Several times a second the server sends each client what has changed since the last state
//!    that it acknowledged, and the number of the input that ran last ([`SnapshotSender`],
//!    [`SnapshotReceiver`]).
//! 3. The client compares what it controls with what it had predicted for that input, and replays
//!    the later inputs if they differ ([`Prediction`]).
//! 4. It shows all else a little in the past, between two snapshots ([`Clock`], [`Timeline`]).
//!
//! Which node is which, and all that must not be lost, goes in reliable [`Message`]s
//! ([`ReliableChannel`]).
//!
//! A steady tick allocates nothing here. The frames that a caller hands in are the caller's to make,
//! and messages, which are rare, allocate.

mod announcer;
mod bad_link;
mod bits;
mod budget;
mod clock;
mod frame;
mod input_buffer;
mod inputs;
mod message;
mod moving;
mod prediction;
pub mod quantize;
mod reliable;
mod settings;
mod snapshots;
mod timeline;

pub use announcer::Announcer;
pub use bad_link::{BadLink, Delivery, LinkSettings};
pub use bits::Malformed;
pub use budget::{Budget, Meter};
pub use clock::{Clock, RoundTrip};
pub use frame::Frame;
pub use input_buffer::InputBuffer;
pub use inputs::{InputPacket, InputSender, Inputs};
pub use message::{Greeting, Message, PROTOCOL};
pub use moving::Moving;
pub use prediction::{Difference, Model, Outcome, Prediction};
pub use reliable::{MAX_BACKLOG, ReliableChannel, Segment, Stall};
pub use settings::{BodySettings, Settings, Timing};
pub use snapshots::{Acks, Header, MTU, Record, SnapshotReceiver, SnapshotSender};
pub use timeline::{Sample, Timeline};

/// The number of a physics tick, on the machine that made it.
pub type Tick = u32;

/// A client's number for one of its nodes. It starts at 1, and is never used twice in a connection.
pub type Slot = u32;
