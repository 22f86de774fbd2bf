//! Pieces as rapier's own shapes, for its rigid-body solver.

use glam::{DVec3, Quat, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::shape::SharedShape;

use super::Primitive;

/// A convex shape and its place.
pub type Convex = (Pose, SharedShape);

impl Primitive {
    /// The piece as seen from `origin`, which keeps what is near that precise. A flat hull has none.
    pub fn to_convex(&self, origin: Vec3) -> Option<Convex> {
        let near = |point: DVec3| (point - DVec3::from(origin)).as_vec3();
        let placed = |frame: &super::Frame| {
            Pose::from_parts(near(frame.origin), Quat::from_mat3(&frame.axes.as_mat3()).normalize())
        };
        Some(match self {
            Self::Triangle(triangle) => {
                let [a, b, c] = triangle.corners.map(near);
                (Pose::IDENTITY, SharedShape::triangle(a, b, c))
            }
            Self::Cuboid(cuboid) => {
                let [x, y, z] = cuboid.half_extents.as_vec3().to_array();
                (placed(&cuboid.frame), SharedShape::cuboid(x, y, z))
            }
            Self::Cylinder(it) => {
                (placed(&it.frame), SharedShape::cylinder(it.half_height as f32, it.radius as f32))
            }
            Self::Round { core, radius } => {
                (Pose::IDENTITY, SharedShape::capsule(near(core.a), near(core.b), *radius as f32))
            }
            Self::HalfSpace { point, normal } => {
                (Pose::from_translation(near(*point)), SharedShape::halfspace(normal.as_vec3()))
            }
            Self::General(general) => {
                let corners: Vec<Vec3> = general.corners().into_iter().map(near).collect();
                (corners.len() > 3).then_some(())?;
                (Pose::IDENTITY, SharedShape::convex_hull(&corners)?)
            }
        })
    }
}
