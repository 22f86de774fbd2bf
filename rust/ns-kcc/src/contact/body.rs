//! A rigid body as the contact solver sees it, and how an impulse changes its velocity.

use glam::{Mat3, Vec3};
use ns_collision::{BodyId, Impulse, MassProperties, Motion};

/// When an impulse is applied to a rigid body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImpulseTiming {
    /// At once, so the body feels it through the engine's coming step.
    BeforeStep,
    /// After the engine's coming step.
    AfterStep,
}

/// A copy of a rigid body at one moment, in world space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ContactBody {
    pub(crate) id: BodyId,
    pub(crate) properties: MassProperties,
    /// The centre of mass.
    pub(crate) center: Vec3,
    inverse_inertia: Mat3,
    linear_velocity: Vec3,
    angular_velocity: Vec3,
}

impl ContactBody {
    pub(crate) fn new(id: BodyId, properties: MassProperties, motion: &Motion) -> Self {
        let rotation = Mat3::from_quat(motion.rotation());
        let center = Vec3::from(motion.pose.translation) + rotation * properties.center;
        Self {
            id,
            properties,
            center,
            inverse_inertia: rotation * properties.inverse_inertia * rotation.transpose(),
            linear_velocity: motion.velocity_at(center),
            angular_velocity: motion.angular,
        }
    }

    pub(crate) fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear_velocity + self.angular_velocity.cross(point - self.center)
    }

    /// The linear and angular impulse that the body gets when `linear` acts at `point`.
    pub(crate) fn impulse_at(&self, point: Vec3, linear: Vec3) -> Impulse {
        Impulse { linear, angular: (point - self.center).cross(linear) }
    }

    /// Changes this copy's velocity as `impulse` changes the real body's.
    pub(crate) fn apply(&mut self, impulse: Impulse) {
        self.linear_velocity += impulse.linear / self.properties.mass;
        self.angular_velocity += self.inverse_inertia * impulse.angular;
    }

    /// The inverse mass matrix at `point`. Multiplying an impulse there by it gives the change in that
    /// point's velocity.
    pub(crate) fn inverse_mass_at(&self, point: Vec3) -> Mat3 {
        let arm = point - self.center;
        let response = |axis: Vec3| {
            axis / self.properties.mass + (self.inverse_inertia * arm.cross(axis)).cross(arm)
        };
        Mat3::from_cols(response(Vec3::X), response(Vec3::Y), response(Vec3::Z))
    }

    /// The inverse of the body's effective mass at `point`, for an impulse along the unit `direction`.
    pub(crate) fn inverse_mass_along(&self, point: Vec3, direction: Vec3) -> f32 {
        direction.dot(self.inverse_mass_at(point) * direction)
    }
}
