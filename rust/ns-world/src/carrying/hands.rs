//! Where a character holds a body.

use glam::{Quat, Vec3};
use ns_collision::{ConvexBody, Nearby};
use ns_core::range;
use ns_kcc::{CharacterCore, FacingMode};

/// The hands follow the look up and down by at most this angle, in radians.
const MAX_PITCH: f32 = 0.6;
/// The hands try this many heights above the usual one.
const RAISE_STEPS: u8 = 4;
/// A body that gets this near to a place has reached it, in metres.
const REACHED_DISTANCE: f32 = 0.02;

ns_core::table! {
    /// How a character carries things.
    pub struct CarrierSettings as carrier_table {
        /// The heaviest body that the character lifts. A heavier one is dragged, unless a second carrier joins in and the two can lift it.
        max_mass: f32 = 35.0, range(0.0, 1e6, "kg").slider(100.0);
        /// The heaviest body that the character drags.
        max_drag_mass: f32 = 100.0, range(0.0, 1e6, "kg").slider(300.0);
        /// The gap between the capsule and the body's near side.
        hold_distance: f32 = 0.6, range(0.0, 10.0, "m").slider(2.0);
        /// The height of the body's middle, as a share of the capsule's present height.
        hold_height: f32 = 0.6, range(0.0, 2.0, "").slider(1.0);
        /// The speed that a throw adds to the carrier's own. A body of over 10 kg gets less.
        throw_speed: f32 = 5.0, range(0.0, 100.0, "m/s").slider(20.0);
        /// The share of its speed that the character loses under a body of [member max_mass]. A lighter one costs less, and dragging costs twice as much.
        slowdown: f32 = 0.3, range(0.0, 1.0, "");
        /// The hardest that the carried body presses against anything in its way.
        max_force: f32 = 300.0, range(0.0, 1e6, "N").slider(1000.0);
    }
}

/// One carrier's hands, on one tick or in one frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hands {
    /// The point on the capsule's axis at the height of the hands.
    pub chest: Vec3,
    /// The rotation of the character's body.
    pub heading: Quat,
    /// The unit direction from the chest to the carried body.
    pub direction: Vec3,
    /// The distance from the chest to that body's near side.
    pub reach: f32,
    /// How far the hands can be raised above the chest, which is up to the top of the head.
    pub max_raise: f32,
}

impl Hands {
    /// The hands of a character whose feet, body and look are as given.
    pub fn new(
        core: &CharacterCore,
        settings: &CarrierSettings,
        feet: Vec3,
        heading: Quat,
        look: Quat,
    ) -> Self {
        let up = heading * Vec3::Y;
        let follows_look = core.settings.facing_mode == FacingMode::Look;
        let look_pitch = libm::asinf((look * Vec3::NEG_Z).dot(up).clamp(-1.0, 1.0));
        let pitch = if follows_look { look_pitch.clamp(-MAX_PITCH, MAX_PITCH) } else { 0.0 };
        Self {
            chest: feet + up * core.height() * settings.hold_height,
            heading,
            direction: heading * Quat::from_rotation_x(pitch) * Vec3::NEG_Z,
            reach: core.settings.radius + settings.hold_distance,
            max_raise: core.height() * (1.0 - settings.hold_height).max(0.0),
        }
    }

    /// These hands, held higher by `height`.
    pub fn raised(&self, height: f32) -> Self {
        Self { chest: self.chest + self.heading * Vec3::Y * height, ..*self }
    }

    /// The least that the hands must be raised for `body` to get to arm's length, as over the side of a van. It is 0
    /// if raising them does not help. The body's middle is at `middle`.
    pub fn raise_to_clear(
        &self,
        body: &ConvexBody,
        middle: Vec3,
        half_depth: f32,
        nearby: &Nearby,
    ) -> f32 {
        let up = self.heading * Vec3::Y;
        let is_reachable = |height: &f32| {
            let chest = self.raised(*height).chest;
            if nearby.ray(chest, self.direction * (self.reach + 2.0 * half_depth)).is_some() {
                return false;
            }
            // The body goes up or down first, and then across.
            let way = chest + self.direction * (self.reach + half_depth) - middle;
            let across = way.reject_from_normalized(up);
            let reached = body.slid(way - across, nearby).slid(across, nearby);
            reached.position.distance(body.position + way) < REACHED_DISTANCE
        };
        let mut heights =
            (0..=RAISE_STEPS).map(|step| self.max_raise * step as f32 / RAISE_STEPS as f32);
        heights.find(is_reachable).unwrap_or_default()
    }

    /// The distance from the chest to the middle of a body that is `half_depth` from there to its near side. In
    /// front of a wall, the character holds it closer.
    pub fn distance_to_middle(&self, half_depth: f32, nearby: &Nearby) -> f32 {
        let far_side = self.reach + 2.0 * half_depth;
        let hit = nearby.ray(self.chest, self.direction * far_side);
        (hit.map_or(1.0, |hit| hit.fraction) * far_side - half_depth).max(0.0)
    }
}
