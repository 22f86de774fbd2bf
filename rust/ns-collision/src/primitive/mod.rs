//! Convex pieces in world space, and their exact distance from a capsule.
//!
//! Each kind of piece answers one question, its [`Separation`] from a line segment: how far apart are
//! they, and in which direction? A capsule is a segment with a radius, so a contact is that distance
//! less the radius. Casts and rays, in [`cast`], are built on the same question.
//!
//! | Piece | Its separation is found |
//! |---|---|
//! | Triangle | From its plane and its edges, in [`triangle`] |
//! | Box, cylinder | By a search along the segment, in [`solid`] |
//! | Sphere, capsule, line | Between two segments, in [`segment`] |
//! | Hull, or any stretched or sheared shape | By GJK, in [`general`] and [`gjk`] |

mod cast;
mod general;
mod gjk;
mod segment;
mod solid;
mod to_rapier;
mod triangle;

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

pub(crate) use self::cast::PrimitiveHit;
use self::general::GeneralConvex;
pub(crate) use self::segment::LineSegment;
use self::solid::{LocalFrame, Solid, SolidForm};
pub use self::to_rapier::Convex;
pub(crate) use self::triangle::Triangle;
use crate::shape::{UNBOUNDED_HALF_SIZE, transformed_bounds};
use crate::{Aabb, Shape};

/// A gap this small counts as touching, in metres. It is below the rounding of an `f32` position.
const TOUCHING: f64 = 1e-7;
/// Two scales that differ by less than this fraction count as equal. Nested transforms round that much.
const SCALE_TOLERANCE: f64 = 1e-4;

/// The nearest approach of a segment to a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Separation {
    /// The distance between the two. If the segment reaches into the piece, this is negative, and
    /// says how far the segment must move along `normal` to get out.
    pub distance: f64,
    /// The nearest point on the piece.
    pub point: DVec3,
    /// The unit direction from the piece to the segment.
    pub normal: DVec3,
}

impl Separation {
    /// The separation of two points. `None` if they coincide, since there is no direction then.
    fn between(on_piece: DVec3, on_segment: DVec3) -> Option<Self> {
        let offset = on_segment - on_piece;
        let distance = offset.length();
        (distance > TOUCHING).then(|| Self { distance, point: on_piece, normal: offset / distance })
    }

    /// The separation of a plane from the end of `segment` that is lowest along the plane's normal.
    fn from_plane(on_plane: DVec3, normal: DVec3, segment: &LineSegment) -> Self {
        let end = segment.lowest_along(normal);
        let distance = (end - on_plane).dot(normal);
        Self { distance, point: end - normal * distance, normal }
    }
}

/// The geometry of one convex piece.
pub(crate) enum Primitive {
    Triangle(Triangle),
    Solid(Solid),
    /// All points within `radius` of `core`: a capsule, a sphere or a line.
    Round {
        core: LineSegment,
        radius: f64,
    },
    HalfSpace {
        point: DVec3,
        normal: DVec3,
    },
    General(GeneralConvex),
}

impl Primitive {
    /// Splits `shape` at `pose` into convex pieces, and calls `add` with at least all those that
    /// reach into `region`.
    pub fn decompose(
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
            // A shape's triangles are clockwise, and a `Triangle` is counter-clockwise. A mirroring
            // pose has reversed the order already.
            let corners = if determinant < 0.0 { [a, b, c] } else { [a, c, b] };
            if let Some(triangle) = Triangle::new(corners, is_two_sided) {
                add(Self::Triangle(triangle));
            }
        };
        match &**shape {
            Shape::Mesh(mesh) => {
                mesh.find_triangles(&local_region(), scratch);
                for number in scratch {
                    add_triangle(mesh.triangles()[*number as usize], mesh.is_two_sided);
                }
            }
            Shape::Heightmap(heightmap) => {
                let region = local_region();
                let triangles = heightmap.triangles_under(&region);
                triangles.for_each(|corners| add_triangle(corners, true));
            }
            _ => {
                if let Some(primitive) = Self::from_convex(shape, pose) {
                    add(primitive);
                }
            }
        }
    }

    /// A convex shape at `pose` as one piece. `None` for any other shape, or if `pose` flattens it.
    pub fn from_convex(shape: &Arc<Shape>, pose: &DAffine3) -> Option<Self> {
        let is_convex =
            !matches!(**shape, Shape::Mesh(_) | Shape::Heightmap(_) | Shape::Unsupported);
        if !is_convex || !pose.matrix3.determinant().is_normal() {
            return None;
        }
        Self::closed_form(shape, pose)
            .or_else(|| Some(Self::General(GeneralConvex { shape: shape.clone(), pose: *pose })))
    }

    /// A convex shape as a piece whose separation has a formula. `None` for a hull, and for a shape
    /// that `pose` stretches or shears out of its form.
    fn closed_form(shape: &Shape, pose: &DAffine3) -> Option<Self> {
        match *shape {
            Shape::Sphere { radius } => Self::round(pose, 0.0, radius),
            Shape::Capsule { radius, half_length } => Self::round(pose, half_length, radius),
            Shape::Line { length } => {
                let tip = pose.transform_point3(DVec3::Z * f64::from(length));
                Some(Self::Round { core: LineSegment { a: pose.translation, b: tip }, radius: 0.0 })
            }
            Shape::Cuboid { half_extents } => {
                let (frame, scale) = LocalFrame::split(pose)?;
                let half_extents = DVec3::from(half_extents) * scale;
                Some(Self::Solid(Solid { form: SolidForm::Cuboid, frame, half_extents }))
            }
            Shape::Cylinder { radius, half_height } => {
                let (frame, scale) = LocalFrame::split(pose)?;
                let radius = f64::from(radius) * scale.x;
                let half_extents = DVec3::new(radius, f64::from(half_height) * scale.y, radius);
                let is_round = is_same_scale(scale.x, scale.z);
                is_round.then_some(Self::Solid(Solid {
                    form: SolidForm::Cylinder,
                    frame,
                    half_extents,
                }))
            }
            Shape::HalfSpace { normal, distance } => Some(Self::HalfSpace {
                point: pose.transform_point3(DVec3::from(normal) * f64::from(distance)),
                normal: (pose.matrix3.inverse().transpose() * DVec3::from(normal)).normalize(),
            }),
            Shape::Hull(_) | Shape::Mesh(_) | Shape::Heightmap(_) | Shape::Unsupported => None,
        }
    }

    /// A capsule along Y at `pose`, if that scales every axis alike.
    fn round(pose: &DAffine3, half_length: f32, radius: f32) -> Option<Self> {
        let (_, scale) = LocalFrame::split(pose)?;
        let end_at = |y: f32| pose.transform_point3(DVec3::Y * f64::from(y));
        let core = LineSegment { a: end_at(-half_length), b: end_at(half_length) };
        let is_uniform = is_same_scale(scale.x, scale.y) && is_same_scale(scale.x, scale.z);
        is_uniform.then_some(Self::Round { core, radius: f64::from(radius) * scale.x })
    }

    pub fn bounds(&self) -> Aabb {
        let (low, high) = match self {
            Self::Triangle(Triangle { corners: [a, b, c], .. }) => {
                (a.min(*b).min(*c), a.max(*b).max(*c))
            }
            Self::Solid(solid) => solid.bounds(),
            Self::Round { core: LineSegment { a, b }, radius } => {
                (a.min(*b) - radius, a.max(*b) + radius)
            }
            Self::HalfSpace { .. } => {
                return Aabb::from_half_extents(Vec3::ZERO, Vec3::splat(UNBOUNDED_HALF_SIZE));
            }
            Self::General(general) => return general.bounds(),
        };
        Aabb::new(low.as_vec3(), high.as_vec3())
    }

    /// Whether the piece is solid to a mover that is centred on `point`. Only a one-sided triangle
    /// may not be.
    pub fn faces(&self, point: DVec3) -> bool {
        match self {
            Self::Triangle(triangle) => triangle.faces(point),
            _ => true,
        }
    }

    /// A quick test before an exact one. If it returns true, `segment` stays farther than `radius`
    /// from the piece all along `motion`. If it returns false, nothing is known.
    pub fn is_clear_of(&self, segment: &LineSegment, radius: f64, motion: DVec3) -> bool {
        matches!(self, Self::Triangle(triangle) if triangle.is_clear_of(segment, radius, motion))
    }

    pub fn separation(&self, segment: &LineSegment) -> Separation {
        match self {
            Self::Triangle(triangle) => triangle.separation(segment),
            Self::Solid(solid) => solid.separation(segment),
            Self::Round { core, radius } => {
                let Separation { distance, point, normal } = core.separation(segment);
                Separation { distance: distance - radius, point: point + normal * *radius, normal }
            }
            Self::HalfSpace { point, normal } => Separation::from_plane(*point, *normal, segment),
            Self::General(general) => general.separation(segment),
        }
    }
}

fn is_same_scale(a: f64, b: f64) -> bool {
    (a - b).abs() <= SCALE_TOLERANCE * a
}
