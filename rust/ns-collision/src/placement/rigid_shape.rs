//! The collision shape of a rigid body, and its measurements.

use glam::{Quat, Vec3};
use rapier3d::math::Pose;

use crate::{BodyId, Convex};

/// A rigid body's convex shapes, and where the body is.
#[derive(Clone)]
pub struct RigidShape {
    /// The body.
    pub body: BodyId,
    /// The position of its origin.
    pub position: Vec3,
    /// Its rotation.
    pub rotation: Quat,
    /// Its shapes, in its own space.
    pub pieces: Vec<Convex>,
}

impl RigidShape {
    /// Converts a point from the body's own space to world space.
    pub(super) fn to_world(&self, point: Vec3) -> Vec3 {
        self.position + self.rotation * point
    }

    /// Of the centres of the body's shapes, the one that is nearest to `point`. It is inside the
    /// body, and so inside no other solid. That makes it a safe start for a path.
    pub(super) fn center_near(&self, point: Vec3) -> Vec3 {
        let centers = self.pieces.iter().map(|(pose, shape)| shape.compute_aabb(pose).center());
        let centers = centers.map(|center| self.to_world(center));
        let nearest = centers.min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        nearest.unwrap_or(self.position)
    }

    /// How far the shapes reach from the body's origin in a unit `direction` of the world.
    pub(super) fn extent(&self, direction: Vec3) -> f32 {
        // Turn the body so that `direction` is up, and take the top of its bounds.
        let turn = Quat::from_rotation_arc(direction, Vec3::Y) * self.rotation;
        let turn = Pose::from_parts(Vec3::ZERO, turn);
        let tops =
            self.pieces.iter().map(|(pose, shape)| shape.compute_aabb(&(turn * *pose)).maxs.y);
        tops.reduce(f32::max).unwrap_or(0.0)
    }

    /// The radius of a ball round the body's origin that holds the shapes.
    pub(super) fn radius(&self) -> f32 {
        let bounds = self.pieces.iter().map(|(pose, shape)| shape.compute_aabb(pose));
        bounds.map(|bounds| bounds.mins.abs().max(bounds.maxs.abs()).length()).fold(0.0, f32::max)
    }
}
