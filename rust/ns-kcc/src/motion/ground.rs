//! Whether the capsule can stand on what it touches.

use glam::Vec3;
use ns_collision::{BodyId, Contact, Motion};

use super::planes::clip;
use super::{CapsuleProbe, SAME_NORMAL, SLOP, level};
use crate::CharacterGround;

/// How far behind a contact the surface is sampled, in metres.
const INSET: f32 = 0.01;
/// How far above and below the contact it looks there: enough for a slope of 70°.
const SAMPLE_REACH: f32 = 3.0 * INSET;
/// The cosine of 2°: a contact whose normal is farther from the surface's is on an edge.
const ON_THE_FACE: f32 = 0.9994;

impl CapsuleProbe<'_> {
    /// The most level surface that the capsule touches, or a crease of steep slopes that holds it as
    /// a walkable floor would.
    pub fn ground_at(&mut self, feet: Vec3) -> Option<CharacterGround> {
        let up = self.up;
        let (touches, nearby) = self.touches_and_bodies(feet);
        // Of two that are flush, a conveyor or a platform wins over the floor that it is set in.
        let rank = |contact: &&Contact| {
            let body = nearby.body(contact.shape.body);
            let moves = body.is_some_and(|body| body.motion != Motion::at(body.motion.pose));
            ((contact.normal.dot(up) / SLOP).round() as i32, moves)
        };
        let best = match touches {
            [only] => *only,
            _ => *touches.iter().rev().max_by_key(rank)?,
        };
        if self.is_walkable(best.normal) {
            let (normal, is_edge) = self.surface_at(feet, &best);
            return Some(CharacterGround {
                is_edge,
                ..self.ground(best.shape.body, best.point, normal)
            });
        }
        let slip = clip(-up, self.touches(feet).iter().map(|contact| contact.normal));
        let support = (slip + up).normalize_or_zero();
        (slip.length() < 1.0 - SAME_NORMAL && self.is_walkable(support))
            .then(|| self.ground(best.shape.body, best.point, support))
    }

    /// Walkable ground on the line from `from` down by `depth`.
    pub fn ground_below(&mut self, feet: Vec3, from: Vec3, depth: f32) -> Option<CharacterGround> {
        let hit = self.ray(feet, from, self.up * -depth)?;
        self.is_walkable(hit.normal).then(|| self.ground(hit.shape.body, hit.point, hit.normal))
    }

    fn ground(&self, body: BodyId, point: Vec3, normal: Vec3) -> CharacterGround {
        let body_pose = self.body(body).map(|body| body.motion.pose).unwrap_or_default();
        CharacterGround { normal, point, is_edge: false, body, body_pose }
    }

    /// The normal of the surface behind a contact, and whether the contact is on its edge.
    fn surface_at(&mut self, feet: Vec3, contact: &Contact) -> (Vec3, bool) {
        let outwards = level(contact.normal, self.up);
        if outwards.length() < SAME_NORMAL {
            return (contact.normal, false);
        }
        let from = contact.point - outwards.normalize() * INSET + self.up * SAMPLE_REACH;
        match self.ground_below(feet, from, 2.0 * SAMPLE_REACH) {
            Some(surface) if surface.normal.dot(contact.normal) >= ON_THE_FACE => {
                (contact.normal, false)
            }
            Some(surface) => (surface.normal, true),
            None => (contact.normal, true),
        }
    }
}
