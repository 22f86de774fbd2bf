//! The line along which a player looks, and how far things lie from it.

use glam::Vec3;
use ns_collision::{Aabb, PlacedShape};

/// A point may lie this far before the line's start or beyond its end, in metres, to allow for
/// rounding.
const END_TOLERANCE: f32 = 1e-3;

/// The bounds of a cone are worked out for at most this angle, in radians: 80°. They grow without
/// limit towards a right angle.
const MAX_CONE_ANGLE: f32 = 1.4;

/// A ray from a viewer, and the segment of it in which targets count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewLine {
    /// The viewer's position.
    pub origin: Vec3,
    /// The direction of the view, as a unit vector.
    pub direction: Vec3,
    /// The distance from the viewer at which the segment starts.
    pub near: f32,
    /// The distance from the viewer at which the segment ends.
    pub far: f32,
}

/// How far a point lies from a line of view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewOffset {
    /// The point.
    pub point: Vec3,
    /// The angle between the point and the line, as the viewer sees it, in radians.
    pub angle: f32,
    /// The point's distance from the line, in metres.
    pub distance: f32,
}

/// How far from a line a point may be: within an angle in radians, or else within a distance.
#[derive(Clone, Copy)]
pub(crate) struct AimTolerance {
    pub angle: f32,
    pub distance: f32,
}

impl AimTolerance {
    pub fn accepts(&self, offset: &ViewOffset) -> bool {
        offset.distance <= self.distance || offset.angle <= self.angle
    }
}

impl ViewLine {
    /// The line of a view that looks ahead. Its segment starts where it passes the user, so that
    /// nothing between a chase camera and the user's back counts.
    pub fn ahead(origin: Vec3, direction: Vec3, user: Vec3, up: Vec3, length: f32) -> Self {
        let to_user = user - origin;
        // The line passes the user where it is nearest, or where it does so as seen from above,
        // whichever comes first. So a view from above the user's feet starts at once, at any tilt.
        let horizontal = direction.reject_from_normalized(up);
        let from_above = to_user.dot(horizontal) / horizontal.length_squared().max(f32::EPSILON);
        let near = from_above.min(to_user.dot(direction)).max(0.0);
        Self { origin, direction, near, far: near + length }
    }

    /// The line under a cursor. All that is on the screen counts, up to `length` past the user.
    pub fn under_cursor(origin: Vec3, direction: Vec3, user: Vec3, length: f32) -> Self {
        Self { origin, direction, near: 0.0, far: origin.distance(user) + length }
    }

    /// The point at `distance` from the viewer.
    pub fn point_at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The point at which the segment starts.
    pub fn start(&self) -> Vec3 {
        self.point_at(self.near)
    }

    /// The point at which the segment ends.
    pub fn end(&self) -> Vec3 {
        self.point_at(self.far)
    }

    /// The offset of a shape's nearest point. `None` if that lies before or beyond the segment.
    pub fn offset_of_shape(&self, shape: &PlacedShape) -> Option<ViewOffset> {
        self.offset_of_point(shape.nearest_to_segment(self.start(), self.end())?.point)
    }

    /// The offset of a point. `None` if the point lies before or beyond the segment.
    pub(crate) fn offset_of_point(&self, point: Vec3) -> Option<ViewOffset> {
        let depth = (point - self.origin).dot(self.direction);
        let distance = point.distance(self.point_at(depth));
        let offset = ViewOffset { point, angle: libm::atan2f(distance, depth), distance };
        (self.near - END_TOLERANCE..=self.far + END_TOLERANCE).contains(&depth).then_some(offset)
    }

    /// A quick test on the sphere round `bounds`. It is false only if nothing in `bounds` is within
    /// the tolerance of the line.
    pub(crate) fn may_pass_near(&self, bounds: &Aabb, tolerance: AimTolerance) -> bool {
        let radius = bounds.half_extents().length();
        let depth = (bounds.center() - self.origin).dot(self.direction);
        let least_distance = bounds.center().distance(self.point_at(depth)) - radius;
        least_distance <= tolerance.distance
            || libm::atan2f(least_distance, depth + radius) <= tolerance.angle
    }

    /// A box that holds all that is within the tolerance of the segment.
    pub(crate) fn region(&self, tolerance: AimTolerance) -> Aabb {
        let cone_radius = self.far * libm::tanf(tolerance.angle.min(MAX_CONE_ANGLE));
        let margin = cone_radius.max(tolerance.distance);
        Aabb::new(self.start().min(self.end()) - margin, self.start().max(self.end()) + margin)
    }
}
