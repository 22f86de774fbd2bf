//! The record of the hits that a character has taken, from which each peer reports them once.

use glam::Vec3;
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

/// Blows from one body that follow each other this closely are one collision, in seconds.
const SAME_COLLISION: f32 = 0.3;
/// For how long a hit is kept, so that every peer hears of it, in seconds.
const KEEP_TIME: f32 = 1.0;
/// The most hits that are kept.
const MAX_KEPT: usize = 4;

/// One hit by a rigid body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CharacterImpact {
    /// The body.
    pub body: BodyId,
    /// The impulse on the character, in newton seconds.
    pub impulse: Vec3,
}

/// A character's hits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImpactLog {
    /// How many there have been. The count wraps.
    pub count: u8,
    /// Those of the last moments, oldest first.
    pub(crate) recent: Vec<CharacterImpact>,
    /// Seconds since the last blow, while any hit is kept.
    pub(crate) age: f32,
}

impl ImpactLog {
    /// The last `count` hits, oldest first, as far as they are still kept.
    pub fn latest(&self, count: u8) -> &[CharacterImpact] {
        &self.recent[self.recent.len().saturating_sub(count.into())..]
    }

    /// Notes a blow. Returns whether it is a new hit, and not more of the last one.
    pub(crate) fn add(&mut self, impact: CharacterImpact) -> bool {
        let is_same_body = self.recent.last().is_some_and(|last| last.body == impact.body);
        let is_new = !is_same_body || self.age >= SAME_COLLISION;
        self.age = 0.0;
        if is_new {
            self.recent.drain(..self.recent.len().saturating_sub(MAX_KEPT - 1));
            self.recent.push(impact);
            self.count = self.count.wrapping_add(1);
        }
        is_new
    }

    /// Lets `delta` seconds pass.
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
