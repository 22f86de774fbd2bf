//! The core of a capsule.

use glam::DVec3;

use super::Separation;
use crate::Capsule;

/// Two directions are parallel where the square of the sine between them is below this.
const PARALLEL: f64 = 1e-14;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub a: DVec3,
    pub b: DVec3,
}

impl Segment {
    pub fn of(capsule: &Capsule) -> Self {
        Self { a: capsule.a.into(), b: capsule.b.into() }
    }

    pub fn center(&self) -> DVec3 {
        self.a.midpoint(self.b)
    }

    pub fn span(&self) -> DVec3 {
        self.b - self.a
    }

    pub fn at(&self, fraction: f64) -> DVec3 {
        self.a + self.span() * fraction
    }

    pub fn moved(&self, offset: DVec3) -> Self {
        Self { a: self.a + offset, b: self.b + offset }
    }

    pub fn lowest_along(&self, direction: DVec3) -> DVec3 {
        if self.span().dot(direction) >= 0.0 { self.a } else { self.b }
    }

    pub fn nearest_to(&self, point: DVec3) -> DVec3 {
        let length_squared = self.span().length_squared();
        if length_squared == 0.0 {
            return self.a;
        }
        self.at(((point - self.a).dot(self.span()) / length_squared).clamp(0.0, 1.0))
    }

    /// The point of `self` and the point of `other` that are nearest to each other.
    ///
    /// Start where the two endless lines are nearest, then project to and fro, which mends any
    /// clamping at the ends.
    pub fn nearest_pair(&self, other: &Self) -> (DVec3, DVec3) {
        let across = self.span().cross(other.span());
        let sizes = self.span().length_squared() * other.span().length_squared();
        let fraction = if across.length_squared() > PARALLEL * sizes {
            (other.a - self.a).cross(other.span()).dot(across) / across.length_squared()
        } else {
            0.0
        };
        let on_other = other.nearest_to(self.at(fraction.clamp(0.0, 1.0)));
        (self.nearest_to(on_other), on_other)
    }

    pub fn separation(&self, other: &Self) -> Separation {
        let (point, on_other) = self.nearest_pair(other);
        Separation::between(point, on_other).unwrap_or_else(|| {
            // They cross or coincide: any direction square to both leads out.
            let along =
                (if self.a == self.b { other.span() } else { self.span() }).normalize_or(DVec3::X);
            let normal = along.cross(other.span()).normalize_or(along.any_orthonormal_vector());
            Separation { distance: 0.0, point, normal }
        })
    }
}
