//! The list of what the character has touched in a move.

use glam::Vec3;
use ns_collision::{BodyId, Contact, ShapeId};
use serde::{Deserialize, Serialize};

use crate::motion::NORMAL_TOLERANCE;
use crate::{MoveContext, MoveData};

/// What a touched surface is to the character. Saved states store each variant by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HitKind {
    /// A surface that is flat enough to stand on.
    Ground,
    /// A surface that faces up, but is too steep to stand on.
    Slope,
    /// A vertical or overhanging surface.
    Wall,
    /// A surface that would be ground if the character were upside down.
    Ceiling,
    /// An area.
    Trigger,
}

/// Something that the character touched in a move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterHit {
    /// What the surface is to the character.
    pub kind: HitKind,
    /// The body or area.
    pub body: BodyId,
    /// The index of the shape on that body.
    pub shape: u32,
    /// The point on a solid. For a trigger it is where the feet were.
    pub point: Vec3,
    /// The direction from a solid to the character. For a trigger it is zero.
    pub normal: Vec3,
    /// Whether the character touched it only on the way, and no longer does at the end of the move.
    pub is_past: bool,
}

impl MoveData {
    /// The first hit of one of these kinds. One that lasted to the end of the move is preferred.
    pub fn first_hit(&self, kinds: &[HitKind]) -> Option<&CharacterHit> {
        self.hits.iter().filter(|hit| kinds.contains(&hit.kind)).min_by_key(|hit| hit.is_past)
    }

    /// Adds a hit to the list. It replaces an earlier hit on the same face.
    fn add_hit(&mut self, hit: CharacterHit) {
        let is_on_same_face = |other: &CharacterHit| {
            (other.body, other.shape, other.kind) == (hit.body, hit.shape, hit.kind)
                && other.normal.abs_diff_eq(hit.normal, NORMAL_TOLERANCE)
        };
        match self.hits.iter().position(is_on_same_face) {
            Some(index) => self.hits[index] = hit,
            None => self.hits.push(hit),
        }
    }
}

impl MoveContext<'_> {
    /// Records the solids that the latest substep hit, and the triggers that it passed through.
    pub(crate) fn record_substep_hits(&mut self) {
        for index in 0..self.core.last_slide.hits.len() {
            let hit = self.core.last_slide.hits[index].stop.hit;
            self.record_solid(hit.shape, hit.point, hit.normal);
        }
        let start = self.core.scratch.substep_start;
        self.record_triggers(start, self.feet() - start);
        // Those that the capsule still touches at the end of the move are recorded again then.
        for hit in &mut self.data_mut().hits {
            hit.is_past = true;
        }
    }

    /// Records the solids and triggers that the capsule touches where it is now.
    pub(crate) fn record_touches(&mut self) {
        let feet = self.feet();
        for index in 0..self.probe().touches(feet).len() {
            let Contact { shape, point, normal, .. } = self.probe().touches(feet)[index];
            self.record_solid(shape, point, normal);
        }
        self.record_triggers(feet, Vec3::ZERO);
    }

    fn record_solid(&mut self, shape: ShapeId, point: Vec3, normal: Vec3) {
        let kind = self.probe().classify(normal);
        let ShapeId { body, index: shape } = shape;
        self.data_mut().add_hit(CharacterHit { kind, body, shape, point, normal, is_past: false });
    }

    fn record_triggers(&mut self, feet: Vec3, motion: Vec3) {
        for shape in self.probe().triggers(feet, motion) {
            self.data_mut().add_hit(CharacterHit {
                kind: HitKind::Trigger,
                body: shape.body,
                shape: shape.index,
                point: feet,
                normal: Vec3::ZERO,
                is_past: false,
            });
        }
    }
}
