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
    /// The nearest barrier that the tread can reach in this tick, with the wheel's centre `height`
    /// above its rest. The wheel looks ahead, behind, and to the side towards which it moves.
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
        let forward = axes.up.cross(axes.axle);
        let half_width = self.setup.suspension.wheel_width / 2.0;
        let extent = |direction: Vec3| {
            self.radius() * direction.dot(forward).abs()
                + half_width * direction.dot(axes.axle).abs()
        };
        let towards = |direction: Vec3| {
            let reach = extent(direction) + search.motion.dot(direction).max(0.0) + LOOK_BEYOND;
            let hit = nearby.ray(hub, direction * reach)?;
            let is_steep = hit.normal.dot(axes.up) < STEEPEST_EDGE && !axes.rolls_on(hit.normal);
            if !(is_steep && is_wall(hit.kind)) {
                return None;
            }
            let normal = hit.normal.reject_from_normalized(axes.up).try_normalize()?;
            let gap = (normal.dot(hub - hit.point) - extent(normal)).max(0.0);
            let surface = surface_motion(nearby.body(hit.shape.body)?, hit.point);
            Some(Barrier { normal, gap, speed: surface.velocity_at(hit.point).dot(normal) })
        };
        // The axle of a leaning wheel points at the ground, so the look to the side is kept level.
        let side = axes.axle.reject_from_normalized(axes.skyward).normalize_or(axes.axle);
        let side = side * search.motion.dot(side).signum();
        let barriers = [forward, -forward, side].into_iter().filter_map(towards);
        barriers.min_by(|a, b| a.gap.total_cmp(&b.gap))
    }
}
