//! The ground probe: what the capsule stands on.
//!
//! 1. Of the surfaces that the capsule touches, take the flattest.
//! 2. If that surface is walkable, it is the ground. The capsule may touch only its edge, where the
//!    contact normal leans. So a short ray finds the normal of the surface itself.
//! 3. If it is too steep, several steep surfaces together may still hold the capsule, as the sides of
//!    a V-shaped ditch do. They count as ground if they hold it as well as a walkable floor would.

use glam::Vec3;
use ns_collision::{BodyId, Contact, Motion};

use super::half_space::clip;
use super::{CapsuleProbe, LINEAR_SLOP, NORMAL_TOLERANCE, horizontal};
use crate::CharacterGround;

/// How far inside a contact point the ray for the surface normal is cast, in metres.
const RAY_INSET: f32 = 0.01;
/// How far above and below the contact point that ray reaches. It is enough for a slope of 70°.
const RAY_REACH: f32 = 3.0 * RAY_INSET;
/// A contact is on an edge if its normal differs from the surface's by more than 2°. This is the
/// cosine of that angle.
const MIN_FACE_COSINE: f32 = 0.9994;

impl CapsuleProbe<'_> {
    /// The ground that the capsule stands on with its feet at `feet`, if there is any.
    pub fn ground_at(&mut self, feet: Vec3) -> Option<CharacterGround> {
        let contact = self.flattest_touch(feet)?;
        if self.is_walkable(contact.normal) {
            return Some(self.ground_on_surface(feet, &contact));
        }
        let normal = self.combined_support(feet)?;
        Some(self.new_ground(contact.shape.body, contact.point, normal))
    }

    /// Casts a ray from `origin` down by `depth`, and returns what it hits if that is walkable.
    pub fn ground_below(
        &mut self,
        feet: Vec3,
        origin: Vec3,
        depth: f32,
    ) -> Option<CharacterGround> {
        let hit = self.ray(feet, origin, self.up * -depth)?;
        self.is_walkable(hit.normal).then(|| self.new_ground(hit.shape.body, hit.point, hit.normal))
    }

    /// Step 1: the touched surface whose normal is closest to the up direction.
    ///
    /// Of two equally flat surfaces, one that moves wins. So a conveyor or a platform carries the
    /// character even where it is flush with the floor.
    fn flattest_touch(&mut self, feet: Vec3) -> Option<Contact> {
        let up = self.up;
        let (touches, nearby) = self.touches_and_bodies(feet);
        if let [only] = touches {
            return Some(*only);
        }
        let rank = |contact: &&Contact| {
            let flatness = (contact.normal.dot(up) / LINEAR_SLOP).round() as i32;
            let body = nearby.body(contact.shape.body);
            let is_moving = body.is_some_and(|body| body.motion != Motion::at(body.motion.pose));
            (flatness, is_moving)
        };
        // `max_by_key` takes the last of equals, so in reverse it takes the nearest.
        touches.iter().rev().max_by_key(rank).copied()
    }

    /// Step 2: the ground at a walkable contact. On an edge, it has the normal of the surface behind.
    fn ground_on_surface(&mut self, feet: Vec3, contact: &Contact) -> CharacterGround {
        let mut normal = contact.normal;
        let mut is_edge = false;
        let outwards = horizontal(contact.normal, self.up);
        if outwards.length() >= NORMAL_TOLERANCE {
            let origin = contact.point - outwards.normalize() * RAY_INSET + self.up * RAY_REACH;
            match self.ground_below(feet, origin, 2.0 * RAY_REACH) {
                Some(surface) if surface.normal.dot(contact.normal) >= MIN_FACE_COSINE => {}
                Some(surface) => {
                    normal = surface.normal;
                    is_edge = true;
                }
                None => is_edge = true,
            }
        }
        CharacterGround { is_edge, ..self.new_ground(contact.shape.body, contact.point, normal) }
    }

    /// Step 3: the direction in which all touched surfaces together hold the capsule, if a floor
    /// with that normal would be walkable.
    fn combined_support(&mut self, feet: Vec3) -> Option<Vec3> {
        let up = self.up;
        let normals = self.touches(feet).iter().map(|contact| contact.normal);
        // What the surfaces leave of a unit fall is the slip. What they take away is the support.
        let slip = clip(-up, normals);
        let support = (slip + up).normalize_or_zero();
        let is_supported = slip.length() < 1.0 - NORMAL_TOLERANCE;
        (is_supported && self.is_walkable(support)).then_some(support)
    }

    fn new_ground(&self, body: BodyId, point: Vec3, normal: Vec3) -> CharacterGround {
        let body_pose = self.body(body).map(|body| body.motion.pose).unwrap_or_default();
        CharacterGround { normal, point, is_edge: false, body, body_pose }
    }
}
