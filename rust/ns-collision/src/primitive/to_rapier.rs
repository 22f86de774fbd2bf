//! Converts pieces to rapier's own shapes, for its rigid-body solver.

use glam::{DVec3, Quat, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::shape::SharedShape;

use super::{Primitive, Solid, SolidForm};

/// One of rapier's convex shapes, with its pose.
pub type Convex = (Pose, SharedShape);

impl Primitive {
    /// The piece as one of rapier's shapes. Rapier works in `f32`, so the position is measured from
    /// a nearby `origin`, to keep it precise. `None` for a flat hull.
    pub fn to_convex(&self, origin: Vec3) -> Option<Convex> {
        let relative = |point: DVec3| (point - DVec3::from(origin)).as_vec3();
        Some(match self {
            Self::Triangle(triangle) => {
                let [a, b, c] = triangle.corners.map(relative);
                (Pose::IDENTITY, SharedShape::triangle(a, b, c))
            }
            Self::Solid(Solid { form, frame, half_extents }) => {
                let [x, y, z] = half_extents.as_vec3().to_array();
                let shape = match form {
                    SolidForm::Cuboid => SharedShape::cuboid(x, y, z),
                    SolidForm::Cylinder => SharedShape::cylinder(y, x),
                };
                let rotation = Quat::from_mat3(&frame.axes.as_mat3()).normalize();
                (Pose::from_parts(relative(frame.origin), rotation), shape)
            }
            Self::Round { core, radius } => (
                Pose::IDENTITY,
                SharedShape::capsule(relative(core.a), relative(core.b), *radius as f32),
            ),
            Self::HalfSpace { point, normal } => {
                (Pose::from_translation(relative(*point)), SharedShape::halfspace(normal.as_vec3()))
            }
            Self::General(general) => {
                let corners: Vec<Vec3> = general.corners().into_iter().map(relative).collect();
                if corners.len() <= 3 {
                    return None;
                }
                (Pose::IDENTITY, SharedShape::convex_hull(&corners)?)
            }
        })
    }
}
