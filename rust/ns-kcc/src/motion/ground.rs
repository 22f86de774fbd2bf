//! What the capsule touches, and whether it can stand on it.

use glam::Vec3;
use ns_collision::{BodyId, Contact, Motion};

use super::planes::clip;
use super::probe::Contacts;
use super::{Probe, SAME_NORMAL, SLOP, TOUCH, level};
use crate::Ground;

/// How far behind a contact the surface is sampled, in metres.
const INSET: f32 = 0.01;
/// The cosine of 2°: a contact whose normal is farther from the surface's is on an edge.
const ON_THE_FACE: f32 = 0.9994;

impl Probe<'_> {
    /// The surfaces that the capsule touches.
    ///
    /// The edges of the next triangle or box on a flat surface are within reach too, with normals
    /// that lean. They lie in the plane of a nearer contact, which no real obstacle can.
    pub fn touches(&mut self, feet: Vec3) -> Contacts {
        let mut touches = Contacts::new();
        for contact in self.contacts(feet, TOUCH) {
            let hides = |nearer: &Contact| {
                let is_flush = nearer.shape.body != contact.shape.body
                    && nearer.normal.abs_diff_eq(contact.normal, SAME_NORMAL);
                !is_flush
                    && nearer.gap >= -TOUCH
                    && (contact.point - nearer.point).dot(nearer.normal) <= SLOP
            };
            if !touches.iter().any(hides) {
                touches.push(contact);
            }
        }
        touches
    }

    /// The ground among `touches`: the most level one, or a crease of steep slopes that holds the
    /// capsule as a walkable floor would.
    pub fn ground_among(&mut self, feet: Vec3, touches: &[Contact]) -> Option<Ground> {
        let up = self.up;
        // Of two that are flush, a conveyor or a platform wins over the floor that it is set in.
        let rank = |contact: &&Contact| {
            let body = self.body(contact.shape.body);
            let moves = body.is_some_and(|body| body.motion != Motion::at(body.motion.pose));
            ((contact.normal.dot(up) / SLOP).round() as i32, moves)
        };
        let best = touches.iter().rev().max_by_key(rank)?;
        if self.is_walkable(best.normal) {
            let (normal, is_edge) = self.surface_at(feet, best);
            return Some(Ground { is_edge, ..self.ground(best.shape.body, best.point, normal) });
        }
        let slip = clip(-up, touches.iter().map(|contact| contact.normal));
        let support = (slip + up).normalize_or_zero();
        (slip.length() < 1.0 - SAME_NORMAL && self.is_walkable(support))
            .then(|| self.ground(best.shape.body, best.point, support))
    }

    pub fn ground_at(&mut self, feet: Vec3) -> Option<Ground> {
        let touches = self.touches(feet);
        self.ground_among(feet, &touches)
    }

    /// Walkable ground on the line from `from` down by `depth`.
    pub fn ground_below(&mut self, feet: Vec3, from: Vec3, depth: f32) -> Option<Ground> {
        let hit = self.ray(feet, from, self.up * -depth)?;
        self.is_walkable(hit.normal).then(|| self.ground(hit.shape.body, hit.point, hit.normal))
    }

    fn ground(&self, body: BodyId, point: Vec3, normal: Vec3) -> Ground {
        let body_pose = self.body(body).map(|body| body.motion.pose).unwrap_or_default();
        Ground { normal, point, is_edge: false, body, body_pose }
    }

    /// The normal of the surface behind a contact, and whether the contact is on its edge.
    fn surface_at(&mut self, feet: Vec3, contact: &Contact) -> (Vec3, bool) {
        let outwards = level(contact.normal, self.up);
        if outwards.length() < SAME_NORMAL {
            return (contact.normal, false);
        }
        let from = contact.point - outwards.normalize() * INSET + self.up * 3.0 * INSET;
        match self.ground_below(feet, from, 6.0 * INSET) {
            Some(surface) if surface.normal.dot(contact.normal) >= ON_THE_FACE => {
                (contact.normal, false)
            }
            Some(surface) => (surface.normal, true),
            None => (contact.normal, true),
        }
    }
}
