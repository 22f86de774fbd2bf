//! Keeps a two-wheeler upright. The rider is modelled as a motor of limited torque that drives the
//! body's rate of roll to a target, which [`crate::modules::body_dynamics`] chooses.

use glam::Vec3;

use super::body::{ConstraintAxis, SolverBody};
use super::clamp_magnitude;
use crate::Vehicle;

/// The roll motor during one sub-step. The default does nothing.
#[derive(Default)]
pub struct BalanceConstraint {
    /// `None` if the vehicle is not being balanced, or cannot roll.
    roll_axis: Option<ConstraintAxis>,
    /// In rad/s.
    target_rate: f32,
    /// The motor's angular impulse so far in this sub-step.
    impulse: f32,
    max_impulse: f32,
}

impl BalanceConstraint {
    /// Sets up the motor, and applies the torque that it gave in the last sub-step.
    pub fn warm_start(vehicle: &Vehicle, body: &mut SolverBody, delta: f32) -> Self {
        let Some(motor) = vehicle.roll_motor else { return Self::default() };
        let axis = body.axis(Vec3::ZERO, body.rotation * Vec3::NEG_Z);
        let max_impulse = motor.max_torque * delta;
        let impulse = clamp_magnitude(vehicle.state.balance_torque * delta, max_impulse);
        body.apply_along(&axis, impulse);
        let roll_axis = (axis.inverse_mass > 0.0).then_some(axis);
        Self { roll_axis, target_rate: motor.rate, impulse, max_impulse }
    }

    pub fn solve(&mut self, body: &mut SolverBody) {
        let Some(axis) = &self.roll_axis else { return };
        let correction = (self.target_rate - body.speed_along(axis)) / axis.inverse_mass;
        let impulse = clamp_magnitude(self.impulse + correction, self.max_impulse);
        body.apply_along(axis, impulse - self.impulse);
        self.impulse = impulse;
    }

    /// Keeps the torque for the next sub-step's warm start.
    pub fn store(&self, vehicle: &mut Vehicle, delta: f32) {
        vehicle.state.balance_torque = self.impulse / delta;
    }
}
