//! Geometry as it was authored, in its own space.

mod heightmap;
mod mesh;
mod triangle_bounds;
mod workers;

use glam::{Affine3A, Vec3};

pub use self::heightmap::Heightmap;
pub use self::mesh::Mesh;
pub use self::workers::Workers;
use crate::Aabb;

/// The half-size of the bounds of a shape that has no end, such as a plane, in metres.
pub(crate) const UNBOUNDED_HALF_SIZE: f32 = 1e7;

/// A collision shape. Capsules and cylinders lie along Y.
#[derive(Default)]
#[allow(missing_docs, reason = "the fields are the usual measures")]
pub enum Shape {
    Sphere {
        radius: f32,
    },
    /// `half_length` is half the length of the straight part, without the two caps.
    Capsule {
        radius: f32,
        half_length: f32,
    },
    Cuboid {
        half_extents: Vec3,
    },
    Cylinder {
        radius: f32,
        half_height: f32,
    },
    /// A line from the origin along +Z.
    Line {
        length: f32,
    },
    /// All points `p` with `p.dot(normal) <= distance`.
    HalfSpace {
        normal: Vec3,
        distance: f32,
    },
    /// The convex hull of some points, which [`Self::hull`] checks. It may be flat, a line or a point.
    Hull(Vec<Vec3>),
    Mesh(Mesh),
    Heightmap(Heightmap),
    /// A shape whose geometry only the physics engine knows. The scene's owner stands in for it with
    /// [`Nearby::add_plane`](crate::Nearby::add_plane).
    #[default]
    Unsupported,
}

impl Shape {
    /// The hull of `points`. Points that are not finite are left out. `None` if no point is left.
    pub fn hull(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let points: Vec<Vec3> = points.into_iter().filter(|point| point.is_finite()).collect();
        (!points.is_empty()).then_some(Self::Hull(points))
    }

    /// A box that holds the shape.
    pub fn bounds(&self) -> Aabb {
        let around_origin = |half_extents| Aabb::from_half_extents(Vec3::ZERO, half_extents);
        match *self {
            Self::Sphere { radius } => around_origin(Vec3::splat(radius)),
            Self::Capsule { radius, half_length } => around_origin(Vec3::Y * half_length + radius),
            Self::Cuboid { half_extents } => around_origin(half_extents),
            Self::Cylinder { radius, half_height } => {
                around_origin(Vec3::new(radius, half_height, radius))
            }
            Self::Line { length } => Aabb::from_points([Vec3::ZERO, Vec3::Z * length]),
            Self::HalfSpace { .. } | Self::Unsupported => {
                around_origin(Vec3::splat(UNBOUNDED_HALF_SIZE))
            }
            Self::Hull(ref points) => Aabb::from_points_ref(points),
            Self::Mesh(ref mesh) => mesh.bounds(),
            Self::Heightmap(ref heightmap) => heightmap.bounds(),
        }
    }

    /// A point in or on the shape, and the direction from which it can be touched there. The direction
    /// is zero for a point inside. A query at this point shows whether an engine has the shape enabled.
    pub fn sample_point(&self) -> Option<(Vec3, Vec3)> {
        let on_triangle = |[a, b, c]: [Vec3; 3]| {
            let front = (c - a).cross(b - a).try_normalize()?;
            Some(((a + b + c) / 3.0, front))
        };
        match self {
            Self::HalfSpace { normal, distance } => Some((normal * *distance, Vec3::ZERO)),
            Self::Hull(points) => {
                Some((points.iter().sum::<Vec3>() / points.len() as f32, Vec3::ZERO))
            }
            Self::Mesh(mesh) => mesh.triangles().iter().copied().find_map(on_triangle),
            Self::Heightmap(heightmap) => heightmap.triangles().find_map(on_triangle),
            Self::Line { .. } | Self::Unsupported => None,
            _ => Some((self.bounds().center(), Vec3::ZERO)),
        }
    }
}

/// Whether `bounds` can go in a tree. They must not be empty, and a tree's costs are volumes, which
/// must stay finite.
pub(crate) fn is_valid_in_tree(bounds: &Aabb) -> bool {
    let size = bounds.extents().max_element();
    bounds.mins.cmple(bounds.maxs).all() && (size * size * size).is_finite()
}

/// A box that holds `bounds` after `transform`, with room for the rounding of both.
pub fn transformed_bounds(bounds: &Aabb, transform: &Affine3A) -> Aabb {
    const ROUNDING: f32 = 4.0 * f32::EPSILON;
    let center = transform.transform_point3(bounds.center());
    let half_extents = transform.matrix3.abs() * bounds.half_extents();
    let size = center.abs() + half_extents.abs() + Vec3::from(transform.translation).abs();
    Aabb::from_half_extents(center, half_extents + size.max_element() * ROUNDING)
}
