//! The geometry of looking at things.

use glam::Vec3;

use crate::{Bounds, TraceShape, ViewSettings};

/// Each step keeps two thirds of the line, so 24 find the nearest point to 0.006% of its length.
const SEARCH_STEPS: usize = 24;

/// Room for the search's error when a point lies on the edge of the traced stretch, in metres.
const EDGE: f32 = 1e-3;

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

/// Where a box comes nearest to a line of view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// That point of the box.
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

    /// Where `bounds` comes nearest to the line, unless that is before or beyond the stretch.
    pub fn sight(&self, bounds: &Bounds) -> Option<Sighting> {
        // The distance from a box is convex along a line, so a ternary search finds its least.
        let (mut low, mut high) = (self.near, self.far);
        for _ in 0..SEARCH_STEPS {
            let third = (high - low) / 3.0;
            if bounds.distance(self.at(low + third)) <= bounds.distance(self.at(high - third)) {
                high -= third;
            } else {
                low += third;
            }
        }
        let point = bounds.nearest_point(self.at((low + high) / 2.0));
        let depth = (point - self.origin).dot(self.direction);
        let offset = point.distance(self.at(depth));
        let sighting = Sighting { point, angle: offset.atan2(depth), offset };
        (self.near - EDGE..=self.far + EDGE).contains(&depth).then_some(sighting)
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

    /// Whether a check of a player's aim should accept this sighting.
    pub fn accepts(&self, sighting: &Sighting, extra_angle: f32) -> bool {
        sighting.offset <= self.sweep_width()
            || sighting.angle <= self.assist_angle + self.assist_stick + extra_angle
    }
}
