//! Server-authoritative multiplayer, for anything whose state can be written as a [`Frame`].
//!
//! 1. On each tick a client numbers its inputs with its own tick, and sends the last few
//!    ([`InputSender`]). The server runs one of them on each tick ([`InputBuffer`]).
//! 2. Several times a second the server sends each client a snapshot: what has changed since the last
//!    state that the client acknowledged, and which input ran last ([`SnapshotSender`],
//!    [`SnapshotReceiver`]).
//! 3. The client shows what it does not control a little in the past, between two snapshots
//!    ([`ServerClock`], [`History`](ns_core::History)). What it does control is predicted, by the crate `ns-world`.
//! 4. All that must not be lost travels in reliable [`Message`]s ([`ReliableChannel`]).
//!
//! A [`Session`] joins these parts, and decides which client gets which node. A [`Recorder`] stores what a
//! spectator would get, and a [`Playback`] shows that in a copy of the [`level`].
//!
//! In a steady tick the parts allocate nothing. Messages do, but they are rare.

mod arrivals;
mod bits;
mod byte_changes;
mod clock;
mod difference;
mod event_counter;
mod frame;
mod input_buffer;
mod inputs;
mod kinematic_state;
mod layout;
pub mod level;
mod lossy_link;
mod message;
pub mod quantize;
mod rates;
mod reliable;
mod session;
mod settings;
mod snapshots;
mod time_keys;

pub use bits::Malformed;
pub use clock::{RoundTrip, ServerClock};
pub use difference::Difference;
pub use event_counter::EventCounter;
pub use frame::Frame;
pub use input_buffer::InputBuffer;
pub use inputs::{InputReceiver, InputSender, Inputs};
pub use kinematic_state::KinematicState;
pub use layout::Layout;
pub use lossy_link::{Delivery, LinkSettings, LossyLink};
pub use message::{Greeting, Message, PROTOCOL};
pub use ns_core::Tick;
pub use rates::RateMeter;
pub use reliable::{MAX_BACKLOG, ReliableChannel, Segment, Stall};
pub use session::{
    Audience, Caller, Channel, ConnectionId, Controller, ControllerError, Correction, Multiplayer,
    Network, NetworkHandle, Past, PlaceInTree, Playback, PlaybackScope, Recorder, RecordingError,
    RecordingReader, RemoteInput, Replicated, RestoreNotice, Role, SceneTree, Session,
    SessionEvent, Sharing, SpawnNotice, Statistics, SyncMode, Thing,
};
pub use settings::{BodyTiming, NetworkBodySettings, NetworkSettings};
pub use snapshots::{
    Acks, MTU, Priority, SnapshotHeader, SnapshotReceiver, SnapshotRecord, SnapshotSender,
};

/// A client's number for one of its nodes. It starts at 1, and is never used twice in a connection.
pub type NetId = u32;

/// A session's number for one of its nodes. Peers name nodes to each other by the server's numbers.
pub type ReplicaId = u64;

/// The hash of a node's path from the root of its multiplayer API.
pub type PathHash = u64;
