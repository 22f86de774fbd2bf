//! The rider of a two-wheeler, as a motor of limited torque that sets its rate of roll.

use glam::Vec3;

use super::body::{Axis, Body};
use crate::Vehicle;

#[derive(Default)]
pub struct Balance {
    /// The roll axis and the rate that is wanted about it.
    motor: Option<(Axis, f32)>,
    impulse: f32,
    max_impulse: f32,
}

impl Balance {
    pub fn start(vehicle: &Vehicle, body: &mut Body, delta: f32) -> Self {
        let Some(motor) = vehicle.roll_motor else { return Self::default() };
        let axis = body.axis(Vec3::ZERO, body.rotation * Vec3::NEG_Z);
        let max_impulse = motor.max_torque * delta;
        let impulse = (vehicle.state.balance_torque * delta).min(max_impulse).max(-max_impulse);
        body.push_along(&axis, impulse);
        Self { motor: (axis.mobility > 0.0).then_some((axis, motor.rate)), impulse, max_impulse }
    }

    pub fn solve(&mut self, body: &mut Body) {
        if let Some((axis, rate)) = &self.motor {
            let wanted = self.impulse + (rate - body.speed_along(axis)) / axis.mobility;
            let impulse = wanted.min(self.max_impulse).max(-self.max_impulse);
            body.push_along(axis, impulse - self.impulse);
            self.impulse = impulse;
        }
    }

    pub fn store(&self, vehicle: &mut Vehicle, delta: f32) {
        vehicle.state.balance_torque = self.impulse / delta;
    }
}
