//! The server's log of a vehicle's latest collisions.
//!
//! The log goes at the end of every state that the server sends, to the driver and to the other
//! players alike. So a collision reaches each client even if some of its snapshots are lost.

use ns_core::{ObjectId, Tick};
use ns_net::Frame;
use serde::{Deserialize, Serialize};

use super::Collision;

/// For how long a collision is kept, so that every client hears of it, in seconds.
const KEEP_TIME: f32 = 1.0;
/// The most collisions that are kept. A vehicle that hits a stack of crates has several at once.
const MAX_KEPT: usize = 8;

/// A collision, and when it happened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedCollision<Body> {
    /// The server's tick, whose resulting poses show the collision.
    pub tick: Tick,
    /// The collision.
    pub collision: Collision<Body>,
}

/// The latest collisions, oldest first.
#[derive(Default)]
pub struct CollisionLog(Vec<TimedCollision<Option<ObjectId>>>);

impl CollisionLog {
    /// Logs a collision. If the log is full, the oldest one is dropped.
    pub fn add(&mut self, entry: TimedCollision<Option<ObjectId>>) {
        if self.0.len() == MAX_KEPT {
            self.0.remove(0);
        }
        self.0.push(entry);
    }

    /// Drops the collisions that are old on the tick `now`. A tick lasts `tick_duration` seconds.
    pub fn drop_old(&mut self, now: Tick, tick_duration: f32) {
        self.0.retain(|entry| now.wrapping_sub(entry.tick) as f32 * tick_duration < KEEP_TIME);
    }

    /// Appends the log to a state's bytes, and then its length. The state's own decoder stops before
    /// them. `name_of` gives the name by which the receiver may know a node.
    pub fn append_to(&self, state: &mut Frame, name_of: impl Fn(ObjectId) -> Option<String>) {
        let with_name = |TimedCollision { tick, collision }: &TimedCollision<Option<ObjectId>>| {
            let name = collision.body.and_then(&name_of);
            TimedCollision { tick: *tick, collision: collision.with_body(name) }
        };
        let mut log = Vec::new();
        for entry in self.0.iter().map(with_name) {
            // Writing plain data to a growing list cannot fail.
            log = postcard::to_extend(&entry, log).unwrap_or_default();
        }
        let length = u16::try_from(log.len()).unwrap_or_default();
        state.bytes.extend(&log[..length.into()]);
        state.bytes.extend(length.to_le_bytes());
    }

    /// The collisions that [`Self::append_to`] has put into a state, as far as they are valid.
    pub fn read_from(state: &Frame) -> Vec<TimedCollision<Option<String>>> {
        let mut log = log_bytes(&state.bytes).unwrap_or_default();
        let mut entries = Vec::new();
        while entries.len() < MAX_KEPT
            && let Ok((entry, rest)) = postcard::take_from_bytes::<TimedCollision<_>>(log)
            && entry.collision.point.is_finite()
            && entry.collision.impulse.is_finite()
        {
            entries.push(entry);
            log = rest;
        }
        entries
    }
}

/// The log's part of a state's bytes.
fn log_bytes(bytes: &[u8]) -> Option<&[u8]> {
    let (before, length) = bytes.split_last_chunk()?;
    before.get(before.len().checked_sub(u16::from_le_bytes(*length).into())?..)
}
