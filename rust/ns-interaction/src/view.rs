//! The geometry of looking at things.

use glam::Vec3;
use ns_collision::{Aabb, PlacedShape};

use crate::{TraceShape, ViewSettings};

/// Room for rounding when a point lies on the edge of the traced stretch, in metres.
const EDGE: f32 = 1e-3;

/// A cone that is wider than this has no useful bounds, in radians: 80°.
const WIDEST_ANGLE: f32 = 1.4;

/// The stretch of a line of view in which targets count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewLine {
    /// The viewer.
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
    /// The distance at which the stretch starts.
    pub near: f32,
    /// The distance at which it ends.
    pub far: f32,
}

/// How a point lies to a line of view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// The point.
    pub point: Vec3,
    /// The angle at the viewer between it and the line.
    pub angle: f32,
    /// Its distance from the line.
    pub offset: f32,
}

impl ViewLine {
    /// The line of a view that looks ahead. It starts where it passes the user, so that nothing
    /// between a chase camera and the user's back counts.
    pub fn ahead(origin: Vec3, direction: Vec3, user: Vec3, up: Vec3, length: f32) -> Self {
        let level = direction.reject_from_normalized(up);
        // A view from straight above the user's feet must start at once, however far it tilts.
        let abreast = (user - origin).dot(level) / level.length_squared().max(f32::EPSILON);
        let near = abreast.min((user - origin).dot(direction)).max(0.0);
        Self { origin, direction, near, far: near + length }
    }

    /// The line under a cursor. All that is on the screen counts, up to `length` past the user.
    pub fn under_cursor(origin: Vec3, direction: Vec3, user: Vec3, length: f32) -> Self {
        Self { origin, direction, near: 0.0, far: origin.distance(user) + length }
    }

    /// The point at `distance` from the viewer.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Where a shape comes nearest to the line, unless that is before or beyond the stretch.
    pub fn sight(&self, shape: &PlacedShape) -> Option<Sighting> {
        self.sight_point(shape.nearest_to_segment(self.at(self.near), self.at(self.far))?.point)
    }

    /// How a point lies to the line, unless it is before or beyond the stretch.
    pub fn sight_point(&self, point: Vec3) -> Option<Sighting> {
        let depth = (point - self.origin).dot(self.direction);
        let offset = point.distance(self.at(depth));
        let sighting = Sighting { point, angle: libm::atan2f(offset, depth), offset };
        (self.near - EDGE..=self.far + EDGE).contains(&depth).then_some(sighting)
    }

    /// A quick test: false only if nothing in `bounds` is within `angle` or `width` of the line.
    pub fn may_pass_near(&self, bounds: &Aabb, angle: f32, width: f32) -> bool {
        let radius = bounds.half_extents().length();
        let depth = (bounds.center() - self.origin).dot(self.direction);
        let offset = bounds.center().distance(self.at(depth));
        let least_offset = offset - radius;
        least_offset <= width || libm::atan2f(least_offset, depth + radius) <= angle
    }

    /// A box that holds all that is within `angle` or `width` of the stretch, for angles that aim
    /// assists have.
    pub fn region(&self, angle: f32, width: f32) -> Aabb {
        let margin = (self.far * libm::tanf(angle.min(WIDEST_ANGLE))).max(width);
        let (start, end) = (self.at(self.near), self.at(self.far));
        Aabb::new(start.min(end) - margin, start.max(end) + margin)
    }
}

impl ViewSettings {
    /// How far from the line the swept shape reaches, at its widest.
    pub fn sweep_width(&self) -> f32 {
        match self.trace_shape {
            TraceShape::Ray => 0.0,
            TraceShape::Sphere => self.trace_radius,
            TraceShape::Box => self.trace_radius * std::f32::consts::SQRT_2,
        }
    }

    /// The angle by which parts are ranked. The one that was found last sticks.
    pub fn rank(&self, sighting: &Sighting, was_found_last: bool) -> f32 {
        sighting.angle - if was_found_last { self.assist_stick } else { 0.0 }
    }
}
