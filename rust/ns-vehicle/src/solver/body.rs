//! The private copy of the rigid body.

use glam::{Mat3, Quat, Vec3};

use crate::{Chassis, Impulse, Vehicle};

/// Positions are measured from the centre of mass at the start of the tick, which keeps them
/// precise far from the world's origin.
pub struct Body {
    pub center: Vec3,
    pub rotation: Quat,
    pub linear: Vec3,
    pub angular: Vec3,
    /// The time since the start of the tick.
    pub time: f32,
    /// The sum of the impulses so far.
    pub received: Impulse,
    /// Along each of the world's axes. It is zero along a locked one.
    inverse_mass: Vec3,
    inverse_inertia: Mat3,
}

/// One direction in which the body can be pushed or turned.
#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub direction: Vec3,
    moment: Vec3,
    turn: Vec3,
    /// The speed along the axis that a unit impulse adds.
    pub mobility: f32,
}

impl Body {
    /// The body at the start of a tick of `tick` seconds, with that tick's damping taken off.
    pub fn new(chassis: &Chassis, tick: f32) -> Self {
        let damped = chassis.damped(tick);
        Self {
            center: Vec3::ZERO,
            rotation: chassis.body.rotation,
            linear: damped.linear,
            angular: damped.angular,
            time: 0.0,
            received: Impulse::default(),
            inverse_mass: chassis.free_linear(Vec3::splat(chassis.mass.recip())),
            inverse_inertia: chassis.world_inverse_inertia(),
        }
    }

    /// The axis on which a unit impulse pushes by `direction` and turns by `moment`.
    pub fn axis(&self, direction: Vec3, moment: Vec3) -> Axis {
        let turn = self.inverse_inertia * moment;
        let mobility = direction.dot(direction * self.inverse_mass) + moment.dot(turn);
        Axis { direction, moment, turn, mobility }
    }

    pub fn speed_along(&self, axis: &Axis) -> f32 {
        self.linear.dot(axis.direction) + self.angular.dot(axis.moment)
    }

    pub fn push_along(&mut self, axis: &Axis, impulse: f32) {
        self.linear += axis.direction * (impulse * self.inverse_mass);
        self.angular += axis.turn * impulse;
        self.received.linear += axis.direction * impulse;
        self.received.angular += axis.moment * impulse;
    }

    pub fn push(&mut self, impulse: Impulse) {
        self.push_along(&self.axis(impulse.linear, impulse.angular), 1.0);
    }

    /// Applies gravity and the forces that hold for the whole tick.
    pub fn accelerate(&mut self, vehicle: &Vehicle, delta: f32) {
        self.linear += vehicle.chassis.free_linear(vehicle.chassis.gravity) * delta;
        let state = &vehicle.state;
        self.push(Impulse { linear: state.force * delta, angular: state.torque * delta });
    }

    pub fn integrate(&mut self, delta: f32) {
        self.center += self.linear * delta;
        self.rotation = (Quat::from_scaled_axis(self.angular * delta) * self.rotation).normalize();
        self.time += delta;
    }
}
