//! Casts a capsule or a ray against one piece, by conservative advancement.
//!
//! 1. Measure the gap between the capsule and the piece, and the speed at which the motion closes it.
//! 2. If the gap is not closing, the capsule misses. If there is no gap, it has hit.
//! 3. Otherwise advance by the gap divided by that speed, and go back to step 1.
//!
//! This is Newton's method. The distance between two convex shapes is a convex function of time, so
//! no step goes past the first touch. A flat face takes one step, and a curved one takes a few.

use glam::DVec3;

use super::{LineSegment, Primitive, Separation, TOUCHING};

/// Only a cast that just grazes a curve needs this many steps. It then stops very slightly early.
const MAX_CAST_STEPS: usize = 32;
/// A ray measures the normal of a curved surface from this far outside it, in metres.
const NORMAL_PROBE_DISTANCE: f64 = 1e-2;

/// Where a cast or a ray touches a piece.
#[derive(Clone, Copy)]
pub(crate) struct PrimitiveHit {
    /// The part of the motion that is free.
    pub fraction: f64,
    /// The point and the normal of the touch.
    pub separation: Separation,
}

impl Primitive {
    /// The first touch of the capsule round `segment`, within `max_fraction` of `motion`.
    pub fn cast(
        &self,
        segment: &LineSegment,
        radius: f64,
        motion: DVec3,
        max_fraction: f64,
    ) -> Option<PrimitiveHit> {
        // A triangle's plane gives a cheap first step.
        let mut fraction = match self {
            Self::Triangle(triangle) if radius > TOUCHING => {
                triangle.reaches_plane_at(segment, radius, motion)?
            }
            _ => 0.0,
        };
        if fraction > max_fraction {
            return None;
        }
        let mut separation = self.separation(&segment.moved(motion * fraction));
        for _ in 0..MAX_CAST_STEPS {
            let closing_speed = -separation.normal.dot(motion);
            let gap = separation.distance - radius;
            if closing_speed <= 0.0 {
                return None;
            }
            if gap <= TOUCHING {
                // Close the last of the gap. The edge of a neighbouring triangle can be this near
                // too, and its fraction must not tie with that of the face which is really hit.
                if fraction > 0.0 && gap > 0.0 {
                    fraction = (fraction + gap / closing_speed).min(max_fraction);
                }
                break;
            }
            fraction += gap / closing_speed;
            if fraction > max_fraction {
                return None;
            }
            let next = self.separation(&segment.moved(motion * fraction));
            if next.distance <= TOUCHING {
                // A ray has arrived on the surface, where no direction can be measured. But the plane
                // of the last step touches the piece at this point, so that plane's normal holds.
                separation.distance = 0.0;
                separation.point = segment.a + motion * fraction;
                break;
            }
            separation = next;
        }
        let is_solid = self.faces(segment.center() + motion * fraction);
        is_solid.then_some(PrimitiveHit { fraction, separation })
    }

    /// Where the line from `from` enters the piece, within `max_fraction` of `motion`.
    pub fn ray(&self, from: DVec3, motion: DVec3, max_fraction: f64) -> Option<PrimitiveHit> {
        if let Self::Triangle(triangle) = self {
            return triangle.ray(from, motion).filter(|hit| hit.fraction <= max_fraction);
        }
        let mut hit = self.cast(&LineSegment::point(from), 0.0, motion, max_fraction)?;
        if let Self::General(general) = self {
            // Right at the surface, GJK's offset is too short to give a precise direction.
            let outside = hit.separation.point + hit.separation.normal * NORMAL_PROBE_DISTANCE;
            hit.separation.normal = general.separation(&LineSegment::point(outside)).normal;
        }
        let starts_outside = hit.fraction > 0.0 || hit.separation.distance >= -TOUCHING;
        starts_outside.then_some(hit)
    }
}
