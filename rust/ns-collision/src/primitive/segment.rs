//! A line segment, which is the core of a capsule and the edge of a triangle.

use glam::DVec3;

use super::Separation;
use crate::Capsule;

/// Two directions count as parallel if the square of the sine of their angle is below this.
const PARALLEL: f64 = 1e-14;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LineSegment {
    pub a: DVec3,
    pub b: DVec3,
}

impl LineSegment {
    /// A segment of no length.
    pub fn point(position: DVec3) -> Self {
        Self { a: position, b: position }
    }

    /// The core of `capsule`.
    pub fn of(capsule: &Capsule) -> Self {
        Self { a: capsule.a.into(), b: capsule.b.into() }
    }

    pub fn center(&self) -> DVec3 {
        self.a.midpoint(self.b)
    }

    /// The vector from `a` to `b`.
    pub fn span(&self) -> DVec3 {
        self.b - self.a
    }

    /// The point that is `fraction` of the way from `a` to `b`.
    pub fn at(&self, fraction: f64) -> DVec3 {
        self.a + self.span() * fraction
    }

    pub fn moved(&self, offset: DVec3) -> Self {
        Self { a: self.a + offset, b: self.b + offset }
    }

    /// The end that lies least far along `direction`.
    pub fn lowest_along(&self, direction: DVec3) -> DVec3 {
        if self.span().dot(direction) >= 0.0 { self.a } else { self.b }
    }

    /// The point of the segment that is nearest to `point`.
    pub fn nearest_to(&self, point: DVec3) -> DVec3 {
        let length_squared = self.span().length_squared();
        if length_squared == 0.0 {
            return self.a;
        }
        self.at(((point - self.a).dot(self.span()) / length_squared).clamp(0.0, 1.0))
    }

    /// The point of `self` and the point of `other` that are nearest to each other.
    ///
    /// It starts where the two infinite lines are nearest, and clamps that point to `self`. Projecting
    /// it on to `other` and back again then corrects for the clamping.
    pub fn nearest_pair(&self, other: &Self) -> (DVec3, DVec3) {
        let across = self.span().cross(other.span());
        let squared_lengths = self.span().length_squared() * other.span().length_squared();
        let fraction = if across.length_squared() > PARALLEL * squared_lengths {
            (other.a - self.a).cross(other.span()).dot(across) / across.length_squared()
        } else {
            0.0
        };
        let on_other = other.nearest_to(self.at(fraction.clamp(0.0, 1.0)));
        (self.nearest_to(on_other), on_other)
    }

    /// The separation of `other` from this segment.
    pub fn separation(&self, other: &Self) -> Separation {
        let (point, on_other) = self.nearest_pair(other);
        Separation::between(point, on_other).unwrap_or_else(|| {
            // The segments cross or coincide, so any direction at right angles to both leads out.
            let span = if self.a == self.b { other.span() } else { self.span() };
            let along = span.normalize_or(DVec3::X);
            let normal = along.cross(other.span()).normalize_or(along.any_orthonormal_vector());
            Separation { distance: 0.0, point, normal }
        })
    }
}
