//! Convex pieces in world space.
//!
//! Each piece answers one question: how far is a segment from it, and in which direction? A contact
//! is that answer less the capsule's radius. A cast follows from it too: the distance between two
//! convex things is a convex function of time, so Newton's method reaches the first touch from
//! before it, never beyond. It takes one step for a face and a few for a curve.

mod general;
mod rigid;
mod segment;
mod simplex;
mod solid;
mod triangle;

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use self::general::General;
pub use self::rigid::Convex;
pub(crate) use self::segment::Segment;
use self::solid::{Cuboid, Cylinder, Frame};
pub(crate) use self::triangle::Triangle;
use crate::shape::{ENDLESS, transformed_bounds};
use crate::{Aabb, Shape};

/// A gap this small counts as touching, in metres. It is below the rounding of an `f32` position.
const TOUCHING: f64 = 1e-7;
/// How far from a curved surface its normal is measured, in metres.
const STANDOFF: f64 = 1e-2;
/// Only a cast that just grazes a curve needs this many steps; it then stops a hair early.
const MAX_CAST_STEPS: usize = 32;
/// Scales that differ by less than this part are one scale: nested transforms round that much.
const SAME_SCALE: f64 = 1e-4;

/// The nearest approach of a segment to a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Separation {
    /// Negative where the segment reaches into the piece: how far it must go to get out.
    pub distance: f64,
    /// The point on the piece.
    pub point: DVec3,
    /// The unit direction from the piece to the segment.
    pub normal: DVec3,
}

impl Separation {
    /// From a point on the piece to one on the segment, unless the two coincide.
    fn between(point: DVec3, on_segment: DVec3) -> Option<Self> {
        let offset = on_segment - point;
        let distance = offset.length();
        (distance > TOUCHING).then(|| Self { distance, point, normal: offset / distance })
    }

    /// From a plane to the end of `segment` that is lowest along the plane's normal.
    fn from_plane(on_plane: DVec3, normal: DVec3, segment: &Segment) -> Self {
        let end = segment.lowest_along(normal);
        let distance = (end - on_plane).dot(normal);
        Self { distance, point: end - normal * distance, normal }
    }
}

pub(crate) enum Primitive {
    Triangle(Triangle),
    Cuboid(Cuboid),
    Cylinder(Cylinder),
    /// A capsule, a sphere or a line.
    Round {
        core: Segment,
        radius: f64,
    },
    HalfSpace {
        point: DVec3,
        normal: DVec3,
    },
    General(General),
}

impl Primitive {
    /// Hands over the pieces of `shape` at `pose`: at least all that reach into `region`.
    pub fn each_of(
        shape: &Arc<Shape>,
        pose: &DAffine3,
        region: &Aabb,
        scratch: &mut Vec<u32>,
        mut add: impl FnMut(Self),
    ) {
        let determinant = pose.matrix3.determinant();
        if !determinant.is_normal() {
            return;
        }
        let local_region = || transformed_bounds(region, &pose.inverse().as_affine3a());
        let mut add_triangle = |corners: [Vec3; 3], is_two_sided| {
            let [a, b, c] = corners.map(|corner| pose.transform_point3(corner.into()));
            // A mirror reverses the winding, and must not move the solid side.
            let corners = if determinant < 0.0 { [a, b, c] } else { [a, c, b] };
            if let Some(triangle) = Triangle::new(corners, is_two_sided) {
                add(Self::Triangle(triangle));
            }
        };
        match &**shape {
            Shape::Mesh(mesh) => {
                mesh.find_triangles(&local_region(), scratch);
                for number in scratch {
                    add_triangle(mesh.triangle(*number as usize), mesh.is_two_sided);
                }
            }
            Shape::Heightmap(map) => {
                map.triangles_under(&local_region()).for_each(|it| add_triangle(it, true));
            }
            Shape::Unsupported => {}
            _ => add(Self::closed_form(shape, pose)
                .unwrap_or_else(|| Self::General(General::new(shape.clone(), *pose)))),
        }
    }

    /// A convex shape as a piece with a closed form, where its scale leaves it one.
    fn closed_form(shape: &Shape, pose: &DAffine3) -> Option<Self> {
        let is_same = |a: f64, b: f64| (a - b).abs() <= SAME_SCALE * a;
        let round = |half_length: f32, radius: f32| {
            let (_, scale) = Frame::split(pose)?;
            let end = |y: f32| pose.transform_point3(DVec3::Y * f64::from(y));
            let core = Segment { a: end(-half_length), b: end(half_length) };
            (is_same(scale.x, scale.y) && is_same(scale.x, scale.z))
                .then_some(Self::Round { core, radius: f64::from(radius) * scale.x })
        };
        match *shape {
            Shape::Sphere { radius } => round(0.0, radius),
            Shape::Capsule { radius, half_length } => round(half_length, radius),
            Shape::Line { length } => {
                let tip = pose.transform_point3(DVec3::Z * f64::from(length));
                Some(Self::Round { core: Segment { a: pose.translation, b: tip }, radius: 0.0 })
            }
            Shape::Cuboid { half_extents } => {
                let (frame, scale) = Frame::split(pose)?;
                Some(Self::Cuboid(Cuboid {
                    frame,
                    half_extents: DVec3::from(half_extents) * scale,
                }))
            }
            Shape::Cylinder { radius, half_height } => {
                let (frame, scale) = Frame::split(pose).filter(|(_, it)| is_same(it.x, it.z))?;
                let (radius, half_height) =
                    (f64::from(radius) * scale.x, f64::from(half_height) * scale.y);
                Some(Self::Cylinder(Cylinder { frame, radius, half_height }))
            }
            Shape::HalfSpace { normal, distance } => Some(Self::HalfSpace {
                point: pose.transform_point3(DVec3::from(normal) * f64::from(distance)),
                normal: (pose.matrix3.inverse().transpose() * DVec3::from(normal)).normalize(),
            }),
            Shape::Hull(_) | Shape::Mesh(_) | Shape::Heightmap(_) | Shape::Unsupported => None,
        }
    }

    pub fn bounds(&self) -> Aabb {
        let (low, high) = match self {
            Self::Triangle(Triangle { corners: [a, b, c], .. }) => {
                (a.min(*b).min(*c), a.max(*b).max(*c))
            }
            Self::Cuboid(cuboid) => cuboid.frame.bounds(cuboid.half_extents),
            Self::Cylinder(it) => it.frame.bounds(DVec3::new(it.radius, it.half_height, it.radius)),
            Self::Round { core: Segment { a, b }, radius } => {
                (a.min(*b) - radius, a.max(*b) + radius)
            }
            Self::HalfSpace { .. } => {
                return Aabb::from_half_extents(Vec3::ZERO, Vec3::splat(ENDLESS));
            }
            Self::General(general) => return general.bounds(),
        };
        Aabb::new(low.as_vec3(), high.as_vec3())
    }

    /// Whether the piece is solid to a mover centred on `point`.
    pub fn faces(&self, point: DVec3) -> bool {
        match self {
            Self::Triangle(triangle) => triangle.faces(point),
            _ => true,
        }
    }

    /// A quick test that may tell that a moving segment never comes within `reach`.
    pub fn is_clear_of(&self, segment: &Segment, reach: f64, motion: DVec3) -> bool {
        matches!(self, Self::Triangle(triangle) if triangle.is_clear_of(segment, reach, motion))
    }

    pub fn separation(&self, segment: &Segment) -> Separation {
        match self {
            Self::Triangle(triangle) => triangle.separation(segment),
            Self::Cuboid(cuboid) => cuboid.separation(segment),
            Self::Cylinder(cylinder) => cylinder.separation(segment),
            Self::Round { core, radius } => {
                let Separation { distance, point, normal } = core.separation(segment);
                Separation { distance: distance - radius, point: point + normal * *radius, normal }
            }
            Self::HalfSpace { point, normal } => Separation::from_plane(*point, *normal, segment),
            Self::General(general) => general.separation(segment),
        }
    }

    /// The first fraction of `motion`, up to `within`, at which a capsule touches the piece.
    pub fn cast(
        &self,
        segment: &Segment,
        radius: f64,
        motion: DVec3,
        within: f64,
    ) -> Option<(f64, Separation)> {
        let mut fraction = match self {
            Self::Triangle(triangle) if radius > TOUCHING => {
                triangle.reaches_plane_at(segment, radius, motion)?
            }
            _ => 0.0,
        };
        if fraction > within {
            return None;
        }
        let mut nearest = self.separation(&segment.moved(motion * fraction));
        for _ in 0..MAX_CAST_STEPS {
            let closing_speed = -nearest.normal.dot(motion);
            let gap = nearest.distance - radius;
            if closing_speed <= 0.0 {
                return None;
            }
            if gap <= TOUCHING {
                // The edge of the next triangle can be this near too, and must not tie with the face.
                if fraction > 0.0 && gap > 0.0 {
                    fraction = (fraction + gap / closing_speed).min(within);
                }
                break;
            }
            fraction += gap / closing_speed;
            if fraction > within {
                return None;
            }
            let next = self.separation(&segment.moved(motion * fraction));
            if next.distance <= TOUCHING {
                // A ray has arrived. On the surface itself there is no direction to measure, but the
                // plane that led here touches the piece at this point, so its normal holds.
                nearest =
                    Separation { distance: 0.0, point: segment.a + motion * fraction, ..nearest };
                break;
            }
            nearest = next;
        }
        self.faces(segment.center() + motion * fraction).then_some((fraction, nearest))
    }

    /// The first fraction of `motion`, up to `within`, at which a line enters the piece.
    pub fn ray(&self, from: DVec3, motion: DVec3, within: f64) -> Option<(f64, Separation)> {
        if let Self::Triangle(triangle) = self {
            return triangle.ray(from, motion).filter(|(fraction, _)| *fraction <= within);
        }
        let (fraction, mut hit) = self.cast(&Segment { a: from, b: from }, 0.0, motion, within)?;
        if let Self::General(general) = self {
            // On the very surface of a curve, the search has too short an offset to aim by.
            let outside = hit.point + hit.normal * STANDOFF;
            hit.normal = general.separation(&Segment { a: outside, b: outside }).normal;
        }
        (fraction > 0.0 || hit.distance >= -TOUCHING).then_some((fraction, hit))
    }
}
