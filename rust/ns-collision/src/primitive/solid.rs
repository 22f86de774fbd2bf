//! Boxes and cylinders: solids whose nearest point to any point is one formula.

use glam::{DAffine3, DMat3, DVec3, Vec3Swizzles};

use super::{SAME_SCALE, Segment, Separation};

/// The search along a segment ends when the way out is square to it within this, in square metres.
const SQUARE: f64 = 1e-13;
/// Every other step halves the interval, so this many reach the precision of an `f64`.
const MAX_SEARCH_STEPS: usize = 100;

/// A position and three unit axes at right angles.
pub(crate) struct Frame {
    pub axes: DMat3,
    pub origin: DVec3,
}

impl Frame {
    /// The frame of `pose` and its scale along each axis, unless it shears.
    pub fn split(pose: &DAffine3) -> Option<(Self, DVec3)> {
        let DMat3 { x_axis, y_axis, z_axis } = pose.matrix3;
        let scale = DVec3::new(x_axis.length(), y_axis.length(), z_axis.length());
        let (x, y, z) = (x_axis / scale.x, y_axis / scale.y, z_axis / scale.z);
        if DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs().max_element() > SAME_SCALE {
            return None;
        }
        // Square the axes up exactly. Both solids are symmetric, so a mirror may be dropped.
        let z = x.cross(y).normalize();
        Some((Self { axes: DMat3::from_cols(y.cross(z), y, z), origin: pose.translation }, scale))
    }

    pub fn bounds(&self, half_extents: DVec3) -> (DVec3, DVec3) {
        let reach = self.axes.abs() * half_extents;
        (self.origin - reach, self.origin + reach)
    }

    /// The separation from a convex solid in this frame, which is centred on the origin.
    ///
    /// `project` gives the solid's nearest point to a point. `exits` lists directions in which a
    /// segment that reaches into the solid might leave it, and `extent` is the solid's along one.
    fn separation<const EXITS: usize>(
        &self,
        segment: &Segment,
        project: impl Fn(DVec3) -> DVec3,
        exits: impl Fn(&Segment) -> [DVec3; EXITS],
        extent: impl Fn(DVec3) -> f64,
    ) -> Separation {
        let to_local = |point: DVec3| self.axes.transpose() * (point - self.origin);
        let segment = Segment { a: to_local(segment.a), b: to_local(segment.b) };
        let on_segment = nearest_to_solid(&segment, &project);
        let local = Separation::between(project(on_segment), on_segment).unwrap_or_else(|| {
            let leave =
                |normal: DVec3| Separation::from_plane(normal * extent(normal), normal, &segment);
            exits(&segment)
                .into_iter()
                .filter_map(DVec3::try_normalize)
                .flat_map(|exit| [leave(exit), leave(-exit)])
                .chain([leave(DVec3::NEG_Y)])
                .fold(
                    leave(DVec3::Y),
                    |best, it| if it.distance > best.distance { it } else { best },
                )
        });
        let (point, normal) = (self.origin + self.axes * local.point, self.axes * local.normal);
        Separation { point, normal, ..local }
    }
}

/// The point of `segment` that is nearest to a convex solid.
///
/// The distance is convex along the segment, so its slope only rises. Most often it keeps one sign,
/// and an end is the answer. Otherwise find its zero, by secants (exact for a box) and by halving.
fn nearest_to_solid(segment: &Segment, project: impl Fn(DVec3) -> DVec3) -> DVec3 {
    let slope_at = |fraction: f64| {
        let point = segment.at(fraction);
        (fraction, (point - project(point)).dot(segment.span()))
    };
    let mut low = slope_at(0.0);
    if low.1 >= -SQUARE {
        return segment.a;
    }
    let mut high = slope_at(1.0);
    if high.1 <= SQUARE {
        return segment.b;
    }
    let mut probe = low;
    for step in 0..MAX_SEARCH_STEPS {
        let part = if step % 2 == 0 { low.1 / (low.1 - high.1) } else { 0.5 };
        probe = slope_at(low.0 + (high.0 - low.0) * part);
        if probe.1.abs() <= SQUARE {
            break;
        }
        *(if probe.1 < 0.0 { &mut low } else { &mut high }) = probe;
    }
    segment.at(probe.0)
}

pub(crate) struct Cuboid {
    pub frame: Frame,
    pub half_extents: DVec3,
}

impl Cuboid {
    pub fn separation(&self, segment: &Segment) -> Separation {
        let half_extents = self.half_extents;
        self.frame.separation(
            segment,
            |point| point.max(-half_extents).min(half_extents),
            |segment| {
                let [x, y, z] = DVec3::AXES.map(|axis| axis.cross(segment.span()));
                [DVec3::X, DVec3::Z, x, y, z]
            },
            |direction| direction.abs().dot(half_extents),
        )
    }
}

pub(crate) struct Cylinder {
    pub frame: Frame,
    pub radius: f64,
    pub half_height: f64,
}

impl Cylinder {
    /// Exact while the segment is outside. From inside it gives a short way out, which across the
    /// rim may not be the shortest.
    pub fn separation(&self, segment: &Segment) -> Separation {
        let Self { radius, half_height, .. } = *self;
        self.frame.separation(
            segment,
            |point| {
                let across = point.with_y(0.0).clamp_length_max(radius);
                across.with_y(point.y.max(-half_height).min(half_height))
            },
            |segment| {
                let outwards = [segment.a, segment.b].map(|end| end.with_y(0.0));
                [outwards[0], outwards[1], DVec3::Y.cross(segment.span()), DVec3::X]
            },
            |direction| direction.xz().length() * radius + direction.y.abs() * half_height,
        )
    }
}
