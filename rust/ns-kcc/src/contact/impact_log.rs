//! The log of the hits that a character has taken from rigid bodies.
//!
//! The log is part of the state, so it reaches every peer. A peer reports a hit when the log's count
//! rises, and finds its body and impulse among the recent entries.

use glam::Vec3;
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

/// Impulses from one body that follow each other within this time are one collision, in seconds.
const SAME_COLLISION_TIME: f32 = 0.3;
/// For how long a hit is kept, so that every peer hears of it, in seconds.
const KEEP_TIME: f32 = 1.0;
/// The most hits that are kept.
const MAX_KEPT: usize = 4;

/// One hit by a rigid body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CharacterImpact {
    /// The body that hit the character.
    pub body: BodyId,
    /// The first impulse of the collision on the character, in newton seconds.
    pub impulse: Vec3,
}

/// The hits that a character has taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImpactLog {
    /// How many hits there have been. The count wraps.
    pub count: u8,
    /// The latest hits, oldest first.
    pub(crate) recent: Vec<CharacterImpact>,
    /// Seconds since the last impulse. It is zero while no hit is kept.
    pub(crate) age: f32,
}

impl ImpactLog {
    /// The last `count` hits, oldest first, as far as they are still kept.
    pub fn latest(&self, count: u8) -> &[CharacterImpact] {
        &self.recent[self.recent.len().saturating_sub(count.into())..]
    }

    /// Logs an impulse. Returns whether it begins a new collision, and does not continue the last.
    pub(crate) fn add(&mut self, impact: CharacterImpact) -> bool {
        let is_same_body = self.recent.last().is_some_and(|last| last.body == impact.body);
        let is_new = !is_same_body || self.age >= SAME_COLLISION_TIME;
        self.age = 0.0;
        if is_new {
            let excess = self.recent.len().saturating_sub(MAX_KEPT - 1);
            self.recent.drain(..excess);
            self.recent.push(impact);
            self.count = self.count.wrapping_add(1);
        }
        is_new
    }

    /// Lets `delta` seconds pass, and drops the hits once they are old.
    pub(crate) fn advance(&mut self, delta: f32) {
        self.age += delta;
        if self.recent.is_empty() || self.age > KEEP_TIME {
            self.forget();
        }
    }

    /// Drops the hits that are kept, so that no peer reports them.
    pub fn forget(&mut self) {
        self.recent.clear();
        self.age = 0.0;
    }
}
