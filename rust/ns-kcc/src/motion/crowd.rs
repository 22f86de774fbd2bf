//! Separating characters that overlap, as they do when several are spawned on one point.
//!
//! Each character moves away from the characters that it overlaps, and passes through any others
//! that are in its way. Those then overlap it and move in turn. So a crowd of any size spreads out
//! until all have room.

use glam::{Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Contact};
use smallvec::SmallVec;

use super::{CapsuleProbe, SKIN_WIDTH, horizontal};

/// Characters that overlap by less than this are only touching, in metres.
const MIN_OVERLAP: f32 = 2.0 * SKIN_WIDTH;
/// Characters that overlap by more than this fraction of the radius are *merged*. They walk through
/// each other, because their contact normal does not tell which way is out.
const MERGED_OVERLAP: f32 = 0.5;
/// How much of its scatter direction a merged character adds to the direction away from each other
/// character. This keeps a crowd from spreading along one line only.
const SCATTER_WEIGHT: f32 = 0.3;
/// A character keeps one scatter direction for this many moves, and then tries another.
const MOVES_PER_DIRECTION: u64 = 16;
/// The golden angle, in radians. No two of its multiples point the same way.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// How many multiples of the golden angle are used as scatter directions.
const DIRECTION_COUNT: u64 = 1021;

impl CapsuleProbe<'_> {
    /// A horizontal shift of at most `max_length` away from the characters that the capsule overlaps.
    pub fn separation_from_characters(
        &mut self,
        feet: Vec3,
        max_length: f32,
        move_count: u64,
    ) -> Vec3 {
        let mut shift = Vec3::ZERO;
        for contact in self.overlapped_characters(feet, MIN_OVERLAP) {
            let depth = -contact.gap;
            let mut away = self.direction_away_from(&contact, feet);
            if depth > self.radius * MERGED_OVERLAP {
                away += self.scatter_direction(move_count) * SCATTER_WEIGHT;
            }
            let away = away.try_normalize().unwrap_or_else(|| self.scatter_direction(move_count));
            shift += away * depth;
        }
        shift.clamp_length_max(max_length)
    }

    /// Leaves the characters that the capsule is merged with out of every query in this move.
    pub fn ignore_merged_characters(&mut self, feet: Vec3) {
        for contact in self.overlapped_characters(feet, self.radius * MERGED_OVERLAP) {
            self.ignore(contact.shape.body);
        }
    }

    fn overlapped_characters(&mut self, feet: Vec3, min_depth: f32) -> SmallVec<[Contact; 8]> {
        let overlaps = self.overlaps(feet, min_depth);
        overlaps.iter().filter(|contact| contact.kind == BodyKind::Character).copied().collect()
    }

    /// The horizontal direction away from another character, or zero if both are on the same spot.
    fn direction_away_from(&self, contact: &Contact, feet: Vec3) -> Vec3 {
        if let Some(other) = self.body(contact.shape.body) {
            let offset = feet - Vec3::from(other.motion.pose.translation);
            if horizontal(offset, self.up).length() < SKIN_WIDTH {
                return Vec3::ZERO;
            }
        }
        horizontal(contact.normal, self.up).normalize_or_zero()
    }

    /// A horizontal direction that differs from one character to the next.
    fn scatter_direction(&self, move_count: u64) -> Vec3 {
        let BodyId(id) = self.own_body;
        let index = id.wrapping_add(move_count / MOVES_PER_DIRECTION) % DIRECTION_COUNT;
        let rotation = Quat::from_axis_angle(self.up, index as f32 * GOLDEN_ANGLE);
        rotation * self.up.any_orthonormal_vector()
    }
}
