//! Finds a wall, or an edge above the wheel's centre, that stands in a wheel's way.

use glam::Vec3;
use ns_collision::{BodyId, Nearby};

use super::Wheel;
use super::ground::{GroundSearch, MIN_EDGE_COSINE, SEARCH_MARGIN, surface_motion};
use crate::sweep::is_wall;

/// A face that a wheel cannot roll onto, in world space.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// The body that the face belongs to.
    pub body: BodyId,
    /// The point of the face that the tread is heading for.
    pub point: Vec3,
    /// The direction out of the face, at right angles to the suspension.
    pub normal: Vec3,
    /// The distance from the tread to the face, or 0 where they overlap.
    pub gap: f32,
    /// The face's own speed along the normal.
    pub speed: f32,
    /// The impulse along the normal with which the face has held the wheel back in the last step.
    pub impulse: f32,
}

impl Wheel {
    /// The impulse with which a barrier has held the wheel back in the last step.
    pub fn barrier_impulse(&self) -> Vec3 {
        self.barrier.map_or(Vec3::ZERO, |barrier| barrier.normal * barrier.impulse)
    }

    /// The nearest barrier that the tread can reach in this tick, when the wheel's centre is `height`
    /// above its rest position. Rays go forwards, backwards, and to the side that the wheel moves to.
    pub(super) fn find_barrier(
        &self,
        nearby: &Nearby,
        search: &GroundSearch,
        height: f32,
    ) -> Option<Barrier> {
        let axes = &search.axes;
        // A wheel that hangs in a hole looks from its rest position, so that it can climb out again.
        let height = height.clamp(0.0, self.setup.suspension.travel);
        let center = search.rest_position + axes.up * height;
        let forward = axes.up.cross(axes.axle);
        // The axle of a leaning wheel points at the ground, so the ray to the side is kept level.
        let right = axes.axle.reject_from_normalized(axes.world_up).normalize_or(axes.axle);
        let side = right * search.motion.dot(right).signum();
        [forward, -forward, side]
            .into_iter()
            .filter_map(|direction| self.barrier_towards(direction, center, nearby, search))
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// The barrier that a ray from the wheel's `center` finds in `direction`.
    fn barrier_towards(
        &self,
        direction: Vec3,
        center: Vec3,
        nearby: &Nearby,
        search: &GroundSearch,
    ) -> Option<Barrier> {
        let axes = &search.axes;
        let forward = axes.up.cross(axes.axle);
        let half_width = self.setup.suspension.wheel_width / 2.0;
        let extent_along = |direction: Vec3| {
            self.radius() * direction.dot(forward).abs()
                + half_width * direction.dot(axes.axle).abs()
        };

        let reach = extent_along(direction) + search.motion.dot(direction).max(0.0) + SEARCH_MARGIN;
        let hit = nearby.ray(center, direction * reach)?;
        let is_steep = hit.normal.dot(axes.up) < MIN_EDGE_COSINE && !axes.rolls_on(hit.normal);
        if !(is_steep && is_wall(hit.kind)) {
            return None;
        }
        let normal = hit.normal.reject_from_normalized(axes.up).try_normalize()?;
        let gap = (normal.dot(center - hit.point) - extent_along(normal)).max(0.0);
        let surface = surface_motion(nearby.body(hit.shape.body)?, hit.point);
        let speed = surface.velocity_at(hit.point).dot(normal);
        Some(Barrier { body: hit.shape.body, point: hit.point, normal, gap, speed, impulse: 0.0 })
    }
}
