//! Casts rays ahead of a wheel, to tell a hill or a ramp, which it must follow, from a step.

use glam::Vec3;
use ns_collision::{Capsule, CastHit, Nearby, Query};

use super::ground::{MIN_DISTANCE, SEARCH_MARGIN, WheelAxes};

/// The least cosine between a wheel's up and the normal of a face that can be a ramp.
const MIN_RAMP_COSINE: f32 = 0.8;
/// A face is a ramp if it is at least this many times the wheel's radius long.
const MIN_RAMP_LENGTH: u8 = 4;
/// Ground belongs to a face if it is within this fraction of the wheel's radius of the face's plane.
const RAMP_ROUGHNESS: f32 = 0.05;

/// A wheel's view along its path, in world space. Slopes are measured against the wheel's up.
pub(super) struct LookAhead<'a> {
    /// The wheel's centre.
    pub center: Vec3,
    pub radius: f32,
    pub axes: &'a WheelAxes,
    /// The direction in which the wheel looks, at right angles to its up.
    pub direction: Vec3,
    /// How far it looks, in metres.
    pub reach: f32,
    /// The lowest slope that it looks for.
    pub min_slope: f32,
    /// The slope of its line of sight.
    pub sight_slope: f32,
}

impl LookAhead<'_> {
    /// The query for all the geometry that the rays can hit.
    pub fn query(&self) -> Query {
        let wheel = Capsule::sphere(self.center, self.radius);
        let mut query = Query::along(wheel, self.ray_at(self.sight_slope), SEARCH_MARGIN);
        query.region.take_point(self.lowest_point_ahead());
        let ramp_reach = Vec3::splat(self.radius * f32::from(MIN_RAMP_LENGTH + 1));
        query.region.take_point(self.center - ramp_reach);
        query.region.take_point(self.center + ramp_reach);
        query
    }

    /// The slope from the tread to the ground that blocks the line of sight, or else to the ground
    /// under that line's end. The line starts at the top of the wheel, so it passes over any step.
    pub fn slope_ahead(&self, nearby: &Nearby) -> Option<f32> {
        let up = self.axes.up;
        let sight = self.ray_at(self.sight_slope);
        let start = self.center + up * self.radius;
        let end = start + sight;
        let hit = nearby
            .ray(start, sight)
            .or_else(|| nearby.ray(end, self.lowest_point_ahead() - end))?;
        let from_tread = hit.point - self.bottom();
        let run = from_tread.reject_from_normalized(up).length().max(MIN_DISTANCE);
        self.axes.rolls_on(hit.normal).then(|| from_tread.dot(up) / run)
    }

    /// Whether the face at `hit` is long enough to be a ramp. Near the top of a ramp,
    /// [`Self::slope_ahead`] sees only the drop behind it, but a jump needs the whole ramp.
    pub fn is_ramp(&self, nearby: &Nearby, hit: &CastHit) -> bool {
        if hit.normal.dot(self.axes.up) < MIN_RAMP_COSINE {
            return false;
        }
        let along_face = self.direction.reject_from_normalized(hit.normal).normalize_or_zero();
        let stride = along_face * self.radius;
        let roughness = hit.normal * (RAMP_ROUGHNESS * self.radius);
        // Walks along the face, and counts the strides after which a short ray still finds it.
        let count_strides = |stride: Vec3| {
            let is_on_face = |count: &u8| {
                let point = hit.point + stride * f32::from(*count);
                nearby.ray(point + roughness, -2.0 * roughness).is_some()
            };
            (1..=MIN_RAMP_LENGTH).take_while(is_on_face).count()
        };
        count_strides(stride) + count_strides(-stride) >= MIN_RAMP_LENGTH.into()
    }

    /// The lowest point of the wheel.
    fn bottom(&self) -> Vec3 {
        self.center - self.axes.up * self.radius
    }

    /// The vector that covers the whole reach while it rises at `slope`.
    fn ray_at(&self, slope: f32) -> Vec3 {
        (self.direction + self.axes.up * slope) * self.reach
    }

    /// The lowest point at the end of the reach at which the wheel looks for ground.
    fn lowest_point_ahead(&self) -> Vec3 {
        self.bottom() + self.ray_at(self.min_slope)
    }
}
