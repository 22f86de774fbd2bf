//! The stored form of a recording: a header, and then blocks.
//!
//! Each of those *chunks* is its length, as four bytes in little-endian order, and then an [`Envelope`]
//! round a struct in the `postcard` format. A block is complete in itself, and is written at once. So a
//! file that is cut off anywhere holds all that came before its last block.
//!
//! The states and the messages inside are those of the network protocol. So a change to any of those, as
//! to these structs, needs a new [`VERSION`] and a migration.

use std::collections::BTreeMap;

use ns_core::{Envelope, EnvelopeError, Tick};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ReplicaId;
use crate::level::{NodeNumber, NodeRecord, Outline, ThingKind};

pub(super) const VERSION: u8 = 1;
pub(super) const HEADER: Envelope = Envelope::Tagged(b"NSRC");
pub(super) const BLOCK: Envelope = Envelope::Tagged(b"NSRB");
/// The bytes of a chunk's length.
pub(super) const LENGTH_SIZE: usize = size_of::<u32>();
/// The bytes from the start of a chunk to its payload: the length, the tag and the version.
pub(super) const PAYLOAD_OFFSET: usize = LENGTH_SIZE + 5;
/// The most bytes in a chunk.
pub(super) const MAX_CHUNK_SIZE: u32 = 64_000_000;
/// The most ticks in a second, and so in a block.
pub(super) const MAX_TICK_RATE: u32 = 10_000;

/// Why a recording cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum RecordingError {
    #[error("it is damaged, or is not a recording")]
    Damaged,
    #[error("it has format version {0}, and this version of the addon reads only up to {VERSION}")]
    Newer(u8),
    #[error("it ends before its first second")]
    Empty,
}

/// The first chunk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    /// The game's physics ticks in a second.
    pub tick_rate: u32,
    /// The path from the root of the multiplayer API to that of the level. States name nodes by such paths.
    pub root_path: String,
    /// The tick at which the playback begins. The first block may begin earlier, at its key frame.
    pub first_tick: u32,
}

/// Says which ticks a block holds. Ticks are counted from the start of the recording, without its pauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct BlockInfo {
    pub first_tick: u32,
    pub tick_count: u32,
    /// The engine's own number for the first tick, which some states refer to.
    pub engine_tick: Tick,
    pub has_key_frame: bool,
}

impl BlockInfo {
    /// The most bytes that one takes.
    pub const MAX_SIZE: usize = 16;

    /// The tick after the last.
    pub fn end_tick(&self) -> u32 {
        self.first_tick.saturating_add(self.tick_count)
    }
}

/// Up to a second of the recording.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Block {
    pub info: BlockInfo,
    /// The level before the first tick.
    pub key_frame: Option<KeyFrame>,
    /// Each event with its tick, counted from the block's first.
    pub events: Vec<(u32, Event)>,
    /// A stream of bits. For each tick it lists the tracks whose states have changed, in the order of their
    /// ids: the step from the last id, and the state as its change from the one before. The first tick
    /// after a key frame lists all states, whole.
    pub states: Vec<u8>,
}

/// The whole level, apart from the states.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct KeyFrame {
    pub outline: Outline,
    pub tracks: BTreeMap<ReplicaId, TrackStart>,
}

/// All that is needed to begin to play one track.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TrackStart {
    pub node: NodeNumber,
    pub kind: ThingKind,
    /// What the node would send a client that has just joined.
    pub messages: Vec<Vec<u8>>,
}

/// A change other than of a state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Event {
    /// A node is referred to for the first time.
    NodeAdded(NodeNumber, NodeRecord),
    /// A branch has left the tree. It `is_lost` if a fresh copy of the level has it.
    BranchRemoved {
        top: NodeNumber,
        is_lost: bool,
    },
    TrackStarted(ReplicaId, TrackStart),
    TrackEnded(ReplicaId),
    /// A node has sent its copies a reliable message.
    Message(ReplicaId, Vec<u8>),
}

/// The bytes to store for `value`.
pub(super) fn write_chunk(envelope: Envelope, value: &impl Serialize) -> Vec<u8> {
    // Writing plain data to a growing list cannot fail.
    let wrapped = envelope.wrap(VERSION, &postcard::to_stdvec(value).unwrap_or_default());
    [&(wrapped.len() as u32).to_le_bytes()[..], &wrapped].concat()
}

/// Checks and decodes a chunk, without its length.
pub(super) fn read_chunk<T: DeserializeOwned>(
    envelope: Envelope,
    bytes: &[u8],
) -> Result<T, RecordingError> {
    match envelope.open(bytes, 1..=VERSION) {
        Ok((_, payload)) => postcard::from_bytes(payload).map_err(|_| RecordingError::Damaged),
        Err(EnvelopeError::UnknownVersion { version, is_intact: true }) if version > VERSION => {
            Err(RecordingError::Newer(version))
        }
        Err(_) => Err(RecordingError::Damaged),
    }
}
