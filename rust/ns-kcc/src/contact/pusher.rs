//! A heavy body that pushes a light one into the character, as a car pushes a crate.
//!
//! The light body alone would bounce off the character, but the heavy one drives it on into the
//! capsule. So the light body counts as the heavy one's bumper: its contacts are solved with the
//! heavy body's mass and velocity.

use glam::Vec3;
use ns_collision::{BodyKind, Capsule, Contact, Nearby, Query};

use super::ContactBody;
use crate::MoveContext;

/// The pusher is looked for this far round the light body's centre of mass, as a multiple of the
/// distance from there to the character. That reaches the corners of a box which has turned.
const SEARCH_RADIUS_FACTOR: f32 = 1.5;
/// The pusher must be behind the light body. This is the least cosine between the two contacts' normals.
const MIN_BEHIND_COSINE: f32 = 0.5;
/// A slower body pushes nothing, in m/s.
const MIN_PUSH_SPEED: f32 = 0.05;

impl MoveContext<'_> {
    /// The heavy body that pushes `light` against the character at `contact`, if there is one.
    pub(super) fn find_pusher(&self, light: &ContactBody, contact: Contact) -> Option<ContactBody> {
        let reference_velocity = self.reference_velocity();
        let is_coming = |body: &ContactBody| {
            let velocity = body.velocity_at(contact.point) - reference_velocity;
            velocity.dot(contact.normal) > MIN_PUSH_SPEED
        };
        if !is_coming(light) {
            return None;
        }

        let distance = (contact.point - light.center).dot(contact.normal).max(0.0);
        let radius = distance * SEARCH_RADIUS_FACTOR;
        let center = Capsule::sphere(light.center, 0.0);
        let query = Query {
            body: self.core.body.id,
            mask: light.properties.mask,
            tick: self.core.replayed_tick,
            ..Query::along(center, Vec3::ZERO, radius)
        };
        let mut nearby = Nearby::default();
        self.world.gather(&query, &mut nearby);

        let ground = self.data().ground.map(|ground| ground.body);
        nearby
            .contacts(center, radius)
            .filter(|behind| behind.kind == BodyKind::Rigid && Some(behind.shape.body) != ground)
            .filter(|behind| behind.normal.dot(contact.normal) > MIN_BEHIND_COSINE)
            .filter_map(|behind| self.rigid_body(behind.shape.body))
            .find(|body| body.properties.mass >= self.core.settings.mass && is_coming(body))
    }
}
