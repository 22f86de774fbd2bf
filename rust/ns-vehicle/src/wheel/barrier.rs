//! Finds a wall, or an edge above the wheel's centre, that stands in a wheel's way.

use glam::Vec3;
use ns_collision::Nearby;

use super::Wheel;
use super::ground::{LOOK_BEYOND, STEEPEST_EDGE, Search, surface_motion};
use crate::hull::is_wall;

/// A face that a wheel cannot roll onto, in world space.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// Out of the face, at right angles to the suspension.
    pub normal: Vec3,
    /// The distance from the tread to the face, or 0 where they overlap.
    pub gap: f32,
    /// The face's own speed along the normal.
    pub speed: f32,
}

impl Wheel {
    /// The nearest barrier that the tread can reach in this tick, ahead or behind, with the wheel's
    /// centre `height` above its rest.
    pub(super) fn find_barrier(
        &self,
        nearby: &Nearby,
        search: &Search,
        height: f32,
    ) -> Option<Barrier> {
        let axes = &search.axes;
        let travel = self.setup.suspension.travel;
        // A wheel that hangs in a hole is judged from its rest, so that it can climb out again.
        let hub = search.rest + axes.up * height.clamp(0.0, travel);
        let towards = |direction: Vec3| {
            let reach = self.radius() + search.motion.dot(direction).max(0.0) + LOOK_BEYOND;
            let hit = nearby.ray(hub, direction * reach)?;
            let is_steep = hit.normal.dot(axes.up) < STEEPEST_EDGE && !axes.rolls_on(hit.normal);
            if !(is_steep && is_wall(hit.kind)) {
                return None;
            }
            let normal = hit.normal.reject_from_normalized(axes.up).try_normalize()?;
            let to_tread = self.radius() * normal.dot(direction).abs();
            let gap = (normal.dot(hub - hit.point) - to_tread).max(0.0);
            let surface = surface_motion(nearby.body(hit.shape.body)?, hit.point);
            Some(Barrier { normal, gap, speed: surface.velocity_at(hit.point).dot(normal) })
        };
        let forward = axes.up.cross(axes.axle);
        [forward, -forward].into_iter().filter_map(towards).min_by(|a, b| a.gap.total_cmp(&b.gap))
    }
}
