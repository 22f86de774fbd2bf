//! The solver's private copy of the vehicle's rigid body.

use glam::{Quat, Vec3};
use ns_collision::Impulse;
use wide::f32x4;

use super::lanes::{from_lanes, multiply, to_lanes};
use crate::{DynamicBody, Vehicle};

/// A rigid body that the sub-steps push and move.
pub struct SolverBody {
    /// The centre of mass, measured from where it was at the start of the tick. Small numbers keep
    /// the solver precise far from the world's origin.
    pub center: Vec3,
    pub rotation: Quat,
    pub linear_velocity: f32x4,
    pub angular_velocity: f32x4,
    /// The time since the start of the tick, in seconds.
    pub elapsed: f32,
    /// The sum of all the impulses on the body in this tick, without gravity.
    pub total_impulse: Impulse,
    /// Along each of the world's axes. It is zero along a locked axis.
    inverse_mass: f32x4,
    /// In world space.
    inverse_inertia: [f32x4; 3],
}

/// One direction in which a constraint pushes and turns the body: a row of the Jacobian.
#[derive(Clone, Copy, Default)]
pub struct ConstraintAxis {
    /// The linear impulse that a unit impulse on this axis gives the body.
    linear: Vec3,
    /// The angular impulse that it gives.
    angular: Vec3,
    /// The angular velocity that this angular impulse adds.
    angular_response: f32x4,
    /// The inverse of the effective mass: the speed along the axis that a unit impulse adds.
    pub inverse_mass: f32,
}

impl SolverBody {
    /// The body at the start of a tick of `tick_delta` seconds, with that tick's damping applied.
    pub fn new(chassis: &DynamicBody, tick_delta: f32) -> Self {
        let damped = chassis.damped(tick_delta);
        let inverse_inertia = chassis.world_inverse_inertia();
        Self {
            center: Vec3::ZERO,
            rotation: chassis.state.rotation,
            linear_velocity: to_lanes(damped.linear),
            angular_velocity: to_lanes(damped.angular),
            elapsed: 0.0,
            total_impulse: Impulse::default(),
            inverse_mass: to_lanes(chassis.free_linear(Vec3::splat(chassis.mass.recip()))),
            inverse_inertia: [0, 1, 2].map(|index| to_lanes(inverse_inertia.col(index))),
        }
    }

    /// The velocity that a linear impulse adds.
    #[inline]
    pub fn linear_response(&self, impulse: f32x4) -> f32x4 {
        impulse * self.inverse_mass
    }

    /// The angular velocity that an angular impulse adds.
    #[inline]
    pub fn angular_response(&self, impulse: f32x4) -> f32x4 {
        multiply(&self.inverse_inertia, impulse)
    }

    /// The axis on which a unit impulse gives the body the impulses `linear` and `angular`.
    pub fn axis(&self, linear: Vec3, angular: Vec3) -> ConstraintAxis {
        let angular_response = self.angular_response(to_lanes(angular));
        let inverse_mass = linear.dot(from_lanes(self.linear_response(to_lanes(linear))))
            + angular.dot(from_lanes(angular_response));
        ConstraintAxis { linear, angular, angular_response, inverse_mass }
    }

    pub fn speed_along(&self, axis: &ConstraintAxis) -> f32 {
        from_lanes(self.linear_velocity).dot(axis.linear) + self.spin_about(axis.angular)
    }

    /// The part of the angular velocity that is about `axis`.
    #[inline]
    pub fn spin_about(&self, axis: Vec3) -> f32 {
        from_lanes(self.angular_velocity).dot(axis)
    }

    /// Applies an impulse of the given size along `axis`.
    pub fn apply_along(&mut self, axis: &ConstraintAxis, impulse: f32) {
        self.linear_velocity += self.linear_response(to_lanes(axis.linear * impulse));
        self.angular_velocity += axis.angular_response * impulse;
        self.total_impulse +=
            Impulse { linear: axis.linear, angular: axis.angular }.scaled(impulse);
    }

    pub fn apply_impulse(&mut self, impulse: Impulse) {
        self.linear_velocity += self.linear_response(to_lanes(impulse.linear));
        self.angular_velocity += self.angular_response(to_lanes(impulse.angular));
        self.total_impulse += impulse;
    }

    /// Applies one sub-step of gravity, and of the force and the torque that last the whole tick.
    pub fn apply_external_forces(&mut self, vehicle: &Vehicle, delta: f32) {
        self.linear_velocity +=
            to_lanes(vehicle.chassis.free_linear(vehicle.chassis.gravity) * delta);
        let state = &vehicle.state;
        self.apply_impulse(Impulse { linear: state.force * delta, angular: state.torque * delta });
    }

    /// Moves the body by its velocities.
    pub fn integrate(&mut self, delta: f32) {
        self.center += from_lanes(self.linear_velocity * delta);
        let turn = Quat::from_scaled_axis(from_lanes(self.angular_velocity * delta));
        self.rotation = (turn * self.rotation).normalize();
        self.elapsed += delta;
    }
}
