//! The capsule, which is the shape of every mover.

use glam::Vec3;

use crate::Aabb;

/// All points within `radius` of the segment from `a` to `b`, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    /// One end of the segment.
    pub a: Vec3,
    /// The other end.
    pub b: Vec3,
    /// The distance from the segment to the surface.
    pub radius: f32,
}

impl Capsule {
    /// A sphere, which is a capsule whose segment has no length.
    pub fn sphere(center: Vec3, radius: f32) -> Self {
        Self { a: center, b: center, radius }
    }

    /// A capsule that stands on `feet`. It is never shorter than it is wide.
    pub fn standing(feet: Vec3, up: Vec3, radius: f32, height: f32) -> Self {
        Self { a: feet + up * radius, b: feet + up * (height - radius).max(radius), radius }
    }

    /// The middle of the segment.
    pub fn center(&self) -> Vec3 {
        self.a.midpoint(self.b)
    }

    /// The same capsule, moved by `offset`.
    #[must_use]
    pub fn moved(&self, offset: Vec3) -> Self {
        Self { a: self.a + offset, b: self.b + offset, ..*self }
    }

    /// The same segment with a radius greater by `margin`, which may be negative.
    #[must_use]
    pub fn grown(&self, margin: f32) -> Self {
        Self { radius: self.radius + margin, ..*self }
    }

    /// The box that holds the capsule all along `motion`.
    pub fn swept_bounds(&self, motion: Vec3) -> Aabb {
        Aabb::new(
            self.a.min(self.b) + motion.min(Vec3::ZERO) - self.radius,
            self.a.max(self.b) + motion.max(Vec3::ZERO) + self.radius,
        )
    }
}
