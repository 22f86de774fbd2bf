//! Parting characters that overlap, as they do when several are spawned on one point.
//!
//! Each moves away from those that it overlaps, through any other characters that are in its way.
//! These then overlap it and move in turn, so a crowd of any size spreads until all have room.

use glam::{Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Contact};
use smallvec::SmallVec;

use super::{CapsuleProbe, SKIN, level};

/// Characters that overlap by less than this are only touching, in metres.
const MIN_OVERLAP: f32 = 2.0 * SKIN;
/// Characters that overlap by more than this part of the radius are merged. They walk through each
/// other, since there is no telling which way is out.
const MERGED_OVERLAP: f32 = 0.5;
/// How much of its own direction a merged character adds to the way away from each other one. It
/// keeps a crowd from spreading along one line only.
const SCATTER: f32 = 0.3;
/// A character keeps its own direction for this many moves, and then tries another.
const MOVES_PER_DIRECTION: u64 = 16;
/// The golden angle, in radians. No two of its multiples point the same way.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// How many multiples of the golden angle are used.
const DIRECTIONS: u64 = 1021;

impl CapsuleProbe<'_> {
    /// A level shift of at most `longest` away from the characters that the capsule overlaps.
    /// `moves` is the number of moves that the character has made.
    pub fn parting(&mut self, feet: Vec3, longest: f32, moves: u64) -> Vec3 {
        let mut shift = Vec3::ZERO;
        for contact in self.overlapped_characters(feet, MIN_OVERLAP) {
            let mut away = self.direction_from(&contact, feet);
            if -contact.gap > self.radius * MERGED_OVERLAP {
                away += self.own_direction(moves) * SCATTER;
            }
            shift +=
                away.try_normalize().unwrap_or_else(|| self.own_direction(moves)) * -contact.gap;
        }
        shift.clamp_length_max(longest)
    }

    /// Leaves the characters that the capsule is merged with out of every question in this move.
    pub fn ignore_merged_characters(&mut self, feet: Vec3) {
        for contact in self.overlapped_characters(feet, self.radius * MERGED_OVERLAP) {
            self.ignore(contact.shape.body);
        }
    }

    fn overlapped_characters(&mut self, feet: Vec3, depth: f32) -> SmallVec<[Contact; 8]> {
        let overlaps = self.overlaps(feet, depth).iter();
        overlaps.filter(|contact| contact.kind == BodyKind::Character).copied().collect()
    }

    /// The level direction away from another character, or zero if both are on the same spot.
    fn direction_from(&self, contact: &Contact, feet: Vec3) -> Vec3 {
        let other = self.body(contact.shape.body).map(|body| body.motion.pose.translation.into());
        let is_same_spot = other.is_some_and(|it: Vec3| level(feet - it, self.up).length() < SKIN);
        if is_same_spot { Vec3::ZERO } else { level(contact.normal, self.up).normalize_or_zero() }
    }

    /// A level direction that differs from one character to the next.
    fn own_direction(&self, moves: u64) -> Vec3 {
        let BodyId(id) = self.own_body();
        let turns = id.wrapping_add(moves / MOVES_PER_DIRECTION) % DIRECTIONS;
        Quat::from_axis_angle(self.up, turns as f32 * GOLDEN_ANGLE)
            * self.up.any_orthonormal_vector()
    }
}
