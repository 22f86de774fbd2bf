//! The speeds and accelerations that each step measures, for the modules and for the game.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::layout::mean;
use crate::{BodyState, Vehicle, VehicleEvent};

/// Below this speed in m/s, a vehicle has no direction of travel to speak of.
pub(crate) const CRAWL_SPEED: f32 = 0.5;

/// What the last step measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// The velocity of the centre of mass over the ground, in the body's space.
    pub local_velocity: Vec3,
    /// The acceleration of the centre of mass, in the body's space.
    pub acceleration: Vec3,
    /// The angular velocity about the body's up, positive to the left.
    pub yaw_rate: f32,
    /// The rate of change of the yaw rate.
    pub yaw_acceleration: f32,
    /// Whether enough wheels are off the ground for the vehicle to count as flying.
    pub is_airborne: bool,
}

impl Readings {
    /// The speed over the ground along the nose; negative in reverse.
    pub fn speed(&self) -> f32 {
        -self.local_velocity.z
    }

    /// The angle from the body's length to its path, positive when it slides to its right.
    pub fn side_slip_angle(&self) -> f32 {
        libm::atan2f(self.local_velocity.x, self.speed().abs().max(CRAWL_SPEED))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.local_velocity.is_finite()
            && self.acceleration.is_finite()
            && (self.yaw_rate + self.yaw_acceleration).is_finite()
    }
}

impl Vehicle {
    /// The mean slip ratio of the driven wheels.
    pub fn drive_slip(&self) -> f32 {
        let driven = self.wheels.iter().filter(|wheel| wheel.role.is_driven);
        mean(driven.filter_map(|wheel| Some(wheel.state.contact?.slip_ratio))).unwrap_or_default()
    }

    /// Measures the velocities of `body` against the ground under the wheels, which may be moving.
    pub(crate) fn measure_velocity(&mut self, body: &BodyState) {
        let center = self.chassis.center();
        let grounds = self.grounded_wheels().filter_map(|wheel| wheel.ground.as_ref());
        let ground_velocity =
            mean(grounds.map(|ground| ground.motion.velocity_at(center))).unwrap_or_default();
        let readings = &mut self.state.readings;
        readings.local_velocity = body.rotation.inverse() * (body.linear - ground_velocity);
        readings.yaw_rate = body.angular.dot(body.up());
    }

    /// Measures the accelerations by comparing `body` with that of the last step, so that collisions
    /// show in them too. It then keeps `body` for the next step.
    pub(crate) fn measure_acceleration(&mut self, body: BodyState, delta: f32) {
        let previous = self.state.previous_body.replace(body).unwrap_or(body);
        let readings = &mut self.state.readings;
        readings.acceleration = body.rotation.inverse() * (body.linear - previous.linear) / delta;
        readings.yaw_acceleration = (body.angular - previous.angular).dot(body.up()) / delta;
    }

    /// Counts the wheels that are off the ground, and adds an event for a take-off or a landing.
    pub(crate) fn measure_flight(&mut self) {
        let attached = self.attached_wheels().count();
        let in_the_air = attached - self.grounded_wheels().count();
        let needed = match self.settings.air_control.airborne_wheel_count as usize {
            0 => attached,
            count => count.min(attached),
        };
        let is_airborne = in_the_air >= needed;
        let is_first_step = self.state.previous_body.is_none();
        if is_airborne != self.state.readings.is_airborne && !is_first_step {
            self.events.push(VehicleEvent::for_flight(is_airborne));
        }
        self.state.readings.is_airborne = is_airborne;
    }
}

impl VehicleEvent {
    /// The event for a vehicle whose [`Readings::is_airborne`] has just changed.
    pub fn for_flight(is_airborne: bool) -> Self {
        if is_airborne { Self::TookOff } else { Self::Landed }
    }
}
