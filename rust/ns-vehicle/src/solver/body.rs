//! The solver's private copy of the vehicle's rigid body.

use glam::{Mat3, Quat, Vec3};
use ns_collision::Impulse;

use crate::{DynamicBody, Vehicle};

/// A rigid body that the sub-steps push and move.
pub struct SolverBody {
    /// The centre of mass, measured from where it was at the start of the tick. Small numbers keep
    /// the solver precise far from the world's origin.
    pub center: Vec3,
    pub rotation: Quat,
    pub linear_velocity: Vec3,
    pub angular_velocity: Vec3,
    /// The time since the start of the tick, in seconds.
    pub elapsed: f32,
    /// The sum of all the impulses on the body in this tick, without gravity.
    pub total_impulse: Impulse,
    /// Along each of the world's axes. It is zero along a locked axis.
    inverse_mass: Vec3,
    /// In world space.
    inverse_inertia: Mat3,
}

/// One direction in which a constraint pushes and turns the body: a row of the Jacobian.
#[derive(Clone, Copy, Default)]
pub struct ConstraintAxis {
    /// The linear impulse that a unit impulse on this axis gives the body.
    pub linear: Vec3,
    /// The angular impulse that it gives.
    angular: Vec3,
    /// The angular velocity that this angular impulse adds.
    angular_response: Vec3,
    /// The inverse of the effective mass: the speed along the axis that a unit impulse adds.
    pub inverse_mass: f32,
}

impl SolverBody {
    /// The body at the start of a tick of `tick_delta` seconds, with that tick's damping applied.
    pub fn new(chassis: &DynamicBody, tick_delta: f32) -> Self {
        let damped = chassis.damped(tick_delta);
        Self {
            center: Vec3::ZERO,
            rotation: chassis.state.rotation,
            linear_velocity: damped.linear,
            angular_velocity: damped.angular,
            elapsed: 0.0,
            total_impulse: Impulse::default(),
            inverse_mass: chassis.free_linear(Vec3::splat(chassis.mass.recip())),
            inverse_inertia: chassis.world_inverse_inertia(),
        }
    }

    /// The axis on which a unit impulse gives the body the impulses `linear` and `angular`.
    pub fn axis(&self, linear: Vec3, angular: Vec3) -> ConstraintAxis {
        let angular_response = self.inverse_inertia * angular;
        let inverse_mass = linear.dot(linear * self.inverse_mass) + angular.dot(angular_response);
        ConstraintAxis { linear, angular, angular_response, inverse_mass }
    }

    /// The axis that pushes along `direction` at `point`, which is measured as [`Self::center`] is.
    pub fn axis_at(&self, point: Vec3, direction: Vec3) -> ConstraintAxis {
        self.axis(direction, (point - self.center).cross(direction))
    }

    pub fn speed_along(&self, axis: &ConstraintAxis) -> f32 {
        self.linear_velocity.dot(axis.linear) + self.angular_velocity.dot(axis.angular)
    }

    /// Applies an impulse of the given size along `axis`.
    pub fn apply_along(&mut self, axis: &ConstraintAxis, impulse: f32) {
        self.linear_velocity += axis.linear * (impulse * self.inverse_mass);
        self.angular_velocity += axis.angular_response * impulse;
        self.total_impulse.linear += axis.linear * impulse;
        self.total_impulse.angular += axis.angular * impulse;
    }

    pub fn apply_impulse(&mut self, impulse: Impulse) {
        self.apply_along(&self.axis(impulse.linear, impulse.angular), 1.0);
    }

    /// Applies one sub-step of gravity, and of the force and the torque that last the whole tick.
    pub fn apply_external_forces(&mut self, vehicle: &Vehicle, delta: f32) {
        self.linear_velocity += vehicle.chassis.free_linear(vehicle.chassis.gravity) * delta;
        let state = &vehicle.state;
        self.apply_impulse(Impulse { linear: state.force * delta, angular: state.torque * delta });
    }

    /// Moves the body by its velocities.
    pub fn integrate(&mut self, delta: f32) {
        self.center += self.linear_velocity * delta;
        let turn = Quat::from_scaled_axis(self.angular_velocity * delta);
        self.rotation = (turn * self.rotation).normalize();
        self.elapsed += delta;
    }
}
