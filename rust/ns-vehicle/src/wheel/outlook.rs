//! Looks at the ground round a wheel, to tell a slope that it must follow from a step.

use glam::Vec3;
use ns_collision::{Capsule, CastHit, Nearby, Query};

use super::ground::{Axes, FLAT, LOOK_BEYOND};

/// The least cosine between a wheel's up and a face that can be a ramp.
const STEEPEST_RAMP: f32 = 0.8;
/// A face is a ramp if it is at least this many times the wheel's radius long.
const MIN_RAMP_LENGTH: u8 = 4;
/// Ground belongs to a face if it is within this share of the wheel's radius of that face's plane.
const RAMP_ROUGHNESS: f32 = 0.05;

/// A wheel's view along its way, in world space. Slopes are measured against the wheel's up.
pub(super) struct Outlook<'a> {
    /// The wheel's centre.
    pub hub: Vec3,
    pub radius: f32,
    pub axes: &'a Axes,
    /// The way in which it looks, at right angles to its up.
    pub direction: Vec3,
    /// How far it looks, in metres.
    pub reach: f32,
    /// The lowest slope that it looks for.
    pub min_slope: f32,
    /// The slope of its line of sight.
    pub sight_slope: f32,
}

impl Outlook<'_> {
    /// Selects all that the wheel looks at.
    pub fn query(&self) -> Query {
        let around = Capsule::sphere(self.hub, self.radius);
        let mut query = Query::along(around, self.line(self.sight_slope), LOOK_BEYOND);
        query.region.take_point(self.farthest_ground());
        let ramp_reach = Vec3::splat(self.radius * f32::from(MIN_RAMP_LENGTH + 1));
        query.region.take_point(self.hub - ramp_reach);
        query.region.take_point(self.hub + ramp_reach);
        query
    }

    /// The slope from the tread to the ground that blocks the line of sight, or else to the ground
    /// under that line's end. The line starts at the top of the wheel, so it passes over any step.
    pub fn slope_ahead(&self, nearby: &Nearby) -> Option<f32> {
        let up = self.axes.up;
        let sight = self.line(self.sight_slope);
        let eye = self.hub + up * self.radius;
        let end = eye + sight;
        let hit =
            nearby.ray(eye, sight).or_else(|| nearby.ray(end, self.farthest_ground() - end))?;
        let from_tread = hit.point - self.tread();
        let run = from_tread.reject_from_normalized(up).length().max(FLAT);
        self.axes.rolls_on(hit.normal).then(|| from_tread.dot(up) / run)
    }

    /// Whether the face at `hit` is a ramp. The end of a ramp hides it from [`Self::slope_ahead`],
    /// but a jump needs all of it.
    pub fn is_ramp(&self, nearby: &Nearby, hit: &CastHit) -> bool {
        if hit.normal.dot(self.axes.up) < STEEPEST_RAMP {
            return false;
        }
        let stride =
            self.direction.reject_from_normalized(hit.normal).normalize_or_zero() * self.radius;
        let roughness = hit.normal * (RAMP_ROUGHNESS * self.radius);
        let length_along = |stride: Vec3| {
            let is_on_face = |count: &u8| {
                let point = hit.point + stride * f32::from(*count);
                nearby.ray(point + roughness, -2.0 * roughness).is_some()
            };
            (1..=MIN_RAMP_LENGTH).take_while(is_on_face).count()
        };
        length_along(stride) + length_along(-stride) >= MIN_RAMP_LENGTH.into()
    }

    fn tread(&self) -> Vec3 {
        self.hub - self.axes.up * self.radius
    }

    /// The way to the end of the wheel's reach at `slope`.
    fn line(&self, slope: f32) -> Vec3 {
        (self.direction + self.axes.up * slope) * self.reach
    }

    /// The lowest point at the end of its reach at which the wheel looks for ground.
    fn farthest_ground(&self) -> Vec3 {
        self.tread() + self.line(self.min_slope)
    }
}
