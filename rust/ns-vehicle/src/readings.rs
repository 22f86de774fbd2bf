//! What a game can read off a vehicle.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::layout::mean;
use crate::{BodyState, Event, Vehicle};

/// Below this speed in m/s a direction of travel means nothing.
pub(crate) const CRAWL: f32 = 0.5;

/// What the last step measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// Of the centre of mass over the ground, in the body's space.
    pub local_velocity: Vec3,
    /// Of the centre of mass, in the body's space.
    pub acceleration: Vec3,
    /// About the body's up, positive to the left.
    pub yaw_rate: f32,
    /// The rate of change of the yaw rate.
    pub yaw_acceleration: f32,
    /// Enough wheels are off the ground to count as flying.
    pub is_airborne: bool,
}

impl Readings {
    /// The speed over the ground along the nose; negative in reverse.
    pub fn speed(&self) -> f32 {
        -self.local_velocity.z
    }

    /// The angle from the body's length to its path, positive when it slides to its right.
    pub fn side_slip_angle(&self) -> f32 {
        libm::atan2f(self.local_velocity.x, self.speed().abs().max(CRAWL))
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

    /// Reads the velocities off `body`.
    pub(crate) fn measure_velocity(&mut self, body: &BodyState) {
        let center = self.chassis.center();
        let grounds = self.grounded_wheels().filter_map(|wheel| wheel.ground.as_ref());
        let ground = mean(grounds.map(|ground| ground.motion.velocity_at(center)));
        let readings = &mut self.state.readings;
        readings.local_velocity =
            body.rotation.inverse() * (body.linear - ground.unwrap_or_default());
        readings.yaw_rate = body.angular.dot(body.up());
    }

    /// Compares `body` with that of the last step, so that collisions show too.
    pub(crate) fn measure_acceleration(&mut self, body: BodyState, delta: f32) {
        let previous = self.state.previous.replace(body).unwrap_or(body);
        let readings = &mut self.state.readings;
        readings.acceleration = body.rotation.inverse() * (body.linear - previous.linear) / delta;
        readings.yaw_acceleration = (body.angular - previous.angular).dot(body.up()) / delta;
    }

    /// Counts the wheels off the ground, and notes a take-off or a landing.
    pub(crate) fn measure_flight(&mut self) {
        let attached = self.attached_wheels().count();
        let needed = match self.settings.air_control.airborne_wheel_count as usize {
            0 => attached,
            count => count.min(attached),
        };
        let is_airborne = attached - self.grounded_wheels().count() >= needed;
        let was_airborne = std::mem::replace(&mut self.state.readings.is_airborne, is_airborne);
        if was_airborne != is_airborne && self.state.previous.is_some() {
            self.events.push(if is_airborne { Event::TookOff } else { Event::Landed });
        }
    }
}
