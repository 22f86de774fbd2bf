//! Boxes and cylinders. For both, one formula projects any point on to the solid.
//!
//! 1. Move the segment into the solid's own frame.
//! 2. Search along the segment for the point that is nearest to its own projection.
//! 3. If that point is inside the solid, try a few directions, and take the shortest way out.

use glam::{DAffine3, DMat3, DVec3, Vec3Swizzles};

use super::{LineSegment, SCALE_TOLERANCE, Separation};

/// The search along a segment ends when the slope of the distance is this near to zero, in m².
const SLOPE_TOLERANCE: f64 = 1e-13;
/// Every other step halves the interval, so this many steps reach the precision of an `f64`.
const MAX_SEARCH_STEPS: usize = 100;

/// A position, and three unit axes at right angles.
pub(crate) struct LocalFrame {
    pub axes: DMat3,
    pub origin: DVec3,
}

impl LocalFrame {
    /// Splits `pose` into a frame and a scale along each axis. `None` if the pose shears.
    pub fn split(pose: &DAffine3) -> Option<(Self, DVec3)> {
        let DMat3 { x_axis, y_axis, z_axis } = pose.matrix3;
        let scale = DVec3::new(x_axis.length(), y_axis.length(), z_axis.length());
        let x = x_axis / scale.x;
        let y = y_axis / scale.y;
        let z = z_axis / scale.z;
        let shear = DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs().max_element();
        if shear > SCALE_TOLERANCE {
            return None;
        }
        // Make the right angles exact. This drops any mirroring, which a symmetric solid does not show.
        let z = x.cross(y).normalize();
        Some((Self { axes: DMat3::from_cols(y.cross(z), y, z), origin: pose.translation }, scale))
    }

    /// The lowest and the highest corner of the world-space bounds of a box in this frame.
    pub fn bounds(&self, half_extents: DVec3) -> (DVec3, DVec3) {
        let reach = self.axes.abs() * half_extents;
        (self.origin - reach, self.origin + reach)
    }

    /// The separation of `segment` from `solid`, which is centred on this frame's origin.
    pub(super) fn separation(&self, solid: &impl Solid, segment: &LineSegment) -> Separation {
        let to_local = |point: DVec3| self.axes.transpose() * (point - self.origin);
        let segment = LineSegment { a: to_local(segment.a), b: to_local(segment.b) };
        let on_segment = nearest_point_to_solid(&segment, solid);
        let local = Separation::between(solid.project(on_segment), on_segment)
            .unwrap_or_else(|| shortest_way_out(&segment, solid));
        Separation {
            distance: local.distance,
            point: self.origin + self.axes * local.point,
            normal: self.axes * local.normal,
        }
    }
}

/// A symmetric convex solid, in its own frame.
pub(super) trait Solid {
    /// The point of the solid that is nearest to `point`. A point inside the solid is its own.
    fn project(&self, point: DVec3) -> DVec3;

    /// The axes, other than Y, along which a segment that reaches into the solid might best leave it.
    fn exit_axes(&self, segment: &LineSegment) -> impl IntoIterator<Item = DVec3>;

    /// How far the solid reaches from its centre along a unit `direction`.
    fn extent(&self, direction: DVec3) -> f64;
}

/// The point of `segment` that is nearest to `solid`.
///
/// The distance is a convex function along the segment, so its slope only rises. Most often the slope
/// keeps one sign, and an end is the answer. Otherwise this finds the slope's zero. It alternates
/// between a secant step, which is exact for a box, and halving the interval.
fn nearest_point_to_solid(segment: &LineSegment, solid: &impl Solid) -> DVec3 {
    #[derive(Clone, Copy)]
    struct SlopeSample {
        fraction: f64,
        slope: f64,
    }
    let sample_at = |fraction: f64| {
        let point = segment.at(fraction);
        SlopeSample { fraction, slope: (point - solid.project(point)).dot(segment.span()) }
    };
    let mut low = sample_at(0.0);
    if low.slope >= -SLOPE_TOLERANCE {
        return segment.a;
    }
    let mut high = sample_at(1.0);
    if high.slope <= SLOPE_TOLERANCE {
        return segment.b;
    }
    let mut middle = low;
    for step in 0..MAX_SEARCH_STEPS {
        let weight = if step % 2 == 0 { low.slope / (low.slope - high.slope) } else { 0.5 };
        middle = sample_at(low.fraction + (high.fraction - low.fraction) * weight);
        if middle.slope.abs() <= SLOPE_TOLERANCE {
            break;
        }
        if middle.slope < 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    segment.at(middle.fraction)
}

/// The separation of a segment that reaches into `solid`. Of equally short ways out, up wins.
fn shortest_way_out(segment: &LineSegment, solid: &impl Solid) -> Separation {
    let way_out =
        |normal: DVec3| Separation::from_plane(normal * solid.extent(normal), normal, segment);
    let axes = solid.exit_axes(segment).into_iter().filter_map(DVec3::try_normalize);
    let mut shortest = way_out(DVec3::Y);
    for direction in axes.flat_map(|axis| [axis, -axis]).chain([DVec3::NEG_Y]) {
        let candidate = way_out(direction);
        // The distances are negative, so the greatest is the shortest.
        if candidate.distance > shortest.distance {
            shortest = candidate;
        }
    }
    shortest
}

pub(crate) struct Cuboid {
    pub frame: LocalFrame,
    pub half_extents: DVec3,
}

impl Solid for Cuboid {
    fn project(&self, point: DVec3) -> DVec3 {
        point.max(-self.half_extents).min(self.half_extents)
    }

    fn exit_axes(&self, segment: &LineSegment) -> impl IntoIterator<Item = DVec3> {
        let [across_x, across_y, across_z] = DVec3::AXES.map(|axis| axis.cross(segment.span()));
        [DVec3::X, DVec3::Z, across_x, across_y, across_z]
    }

    fn extent(&self, direction: DVec3) -> f64 {
        direction.abs().dot(self.half_extents)
    }
}

/// Its separation is exact while the segment is outside it. From inside, the way out is short, but
/// near the rim it may not be the shortest.
pub(crate) struct Cylinder {
    pub frame: LocalFrame,
    pub radius: f64,
    pub half_height: f64,
}

impl Solid for Cylinder {
    fn project(&self, point: DVec3) -> DVec3 {
        let radial = point.with_y(0.0).clamp_length_max(self.radius);
        radial.with_y(point.y.max(-self.half_height).min(self.half_height))
    }

    fn exit_axes(&self, segment: &LineSegment) -> impl IntoIterator<Item = DVec3> {
        [segment.a.with_y(0.0), segment.b.with_y(0.0), DVec3::Y.cross(segment.span()), DVec3::X]
    }

    fn extent(&self, direction: DVec3) -> f64 {
        direction.xz().length() * self.radius + direction.y.abs() * self.half_height
    }
}
