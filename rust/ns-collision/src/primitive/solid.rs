//! Boxes and cylinders. For both, one formula projects any point on to the solid.
//!
//! 1. Move the segment into the solid's own frame.
//! 2. Search along the segment for the point that is nearest to its own projection.
//! 3. If that point is inside the solid, try a few directions, and take the shortest way out. Near a
//!    cylinder's rim, there may be a shorter one that is not tried.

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
}

#[derive(Clone, Copy)]
pub(crate) enum SolidForm {
    Cuboid,
    /// Its axis is Y.
    Cylinder,
}

/// A box or a cylinder, centred on the origin of its frame.
pub(crate) struct Solid {
    pub form: SolidForm,
    pub frame: LocalFrame,
    /// A cylinder has its radius along both X and Z.
    pub half_extents: DVec3,
}

impl Solid {
    /// The lowest and the highest corner of its bounds in world space.
    pub fn bounds(&self) -> (DVec3, DVec3) {
        let reach = self.frame.axes.abs() * self.half_extents;
        (self.frame.origin - reach, self.frame.origin + reach)
    }

    pub fn separation(&self, segment: &LineSegment) -> Separation {
        let LocalFrame { axes, origin } = self.frame;
        let to_local = |point: DVec3| axes.transpose() * (point - origin);
        let segment = LineSegment { a: to_local(segment.a), b: to_local(segment.b) };
        let on_segment = nearest_point_to_solid(&segment, self);
        let Separation { distance, point, normal } =
            Separation::between(self.project(on_segment), on_segment)
                .unwrap_or_else(|| shortest_way_out(&segment, self));
        Separation { distance, point: origin + axes * point, normal: axes * normal }
    }

    /// The point of the solid that is nearest to `point`, both in the solid's frame. A point inside
    /// the solid is its own.
    fn project(&self, point: DVec3) -> DVec3 {
        let in_box = point.max(-self.half_extents).min(self.half_extents);
        match self.form {
            SolidForm::Cuboid => in_box,
            SolidForm::Cylinder => {
                point.with_y(0.0).clamp_length_max(self.half_extents.x).with_y(in_box.y)
            }
        }
    }

    /// How far the solid reaches from its centre along a unit `direction` of its own frame.
    fn extent(&self, direction: DVec3) -> f64 {
        match self.form {
            SolidForm::Cuboid => direction.abs().dot(self.half_extents),
            SolidForm::Cylinder => {
                direction.xz().length() * self.half_extents.x
                    + direction.y.abs() * self.half_extents.y
            }
        }
    }
}

/// The point of `segment` that is nearest to `solid`.
///
/// The distance is a convex function along the segment, so its slope only rises. Most often the slope
/// keeps one sign, and an end is the answer. Otherwise this finds the slope's zero. It alternates
/// between a secant step, which is exact for a box, and halving the interval.
fn nearest_point_to_solid(segment: &LineSegment, solid: &Solid) -> DVec3 {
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
fn shortest_way_out(segment: &LineSegment, solid: &Solid) -> Separation {
    let way_out =
        |normal: DVec3| Separation::from_plane(normal * solid.extent(normal), normal, segment);
    // The axes, other than Y, along which the segment might best leave the solid.
    let [across_x, across_y, across_z] = DVec3::AXES.map(|axis| axis.cross(segment.span()));
    let axes: &[DVec3] = match solid.form {
        SolidForm::Cuboid => &[DVec3::X, DVec3::Z, across_x, across_y, across_z],
        SolidForm::Cylinder => &[segment.a.with_y(0.0), segment.b.with_y(0.0), across_y, DVec3::X],
    };
    let axes = axes.iter().copied().filter_map(DVec3::try_normalize);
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
