//! The rider of a two-wheeler, as a motor that sets its rate of roll.

use glam::Vec3;

use super::body::{Axis, Body};
use crate::Vehicle;

#[derive(Default)]
pub struct Balance {
    /// The roll axis and the rate that is wanted about it.
    motor: Option<(Axis, f32)>,
    impulse: f32,
}

impl Balance {
    pub fn start(vehicle: &Vehicle, body: &mut Body, delta: f32) -> Self {
        let Some(rate) = vehicle.roll_rate else { return Self::default() };
        let axis = body.axis(Vec3::ZERO, body.rotation * Vec3::NEG_Z);
        let impulse = vehicle.state.balance_torque * delta;
        body.push_along(&axis, impulse);
        Self { motor: (axis.mobility > 0.0).then_some((axis, rate)), impulse }
    }

    pub fn solve(&mut self, body: &mut Body) {
        if let Some((axis, rate)) = &self.motor {
            let change = (rate - body.speed_along(axis)) / axis.mobility;
            body.push_along(axis, change);
            self.impulse += change;
        }
    }

    pub fn store(&self, vehicle: &mut Vehicle, delta: f32) {
        vehicle.state.balance_torque = self.impulse / delta;
    }
}
