//! Steers a tracked vehicle by the difference in speed between its two sides.
//!
//! The drivetrain locks all the wheels together, and this module tells it how much faster than the others
//! each is to turn. With no throttle the two sides then run against each other, and the vehicle turns on
//! the spot.

use super::steering::SteeringMode;
use crate::readings::CRAWL_SPEED;
use crate::{STANDARD_GRAVITY, Vehicle};

/// Tracks slip in a turn. So their difference in speed is raised by this much for each rad/s that the
/// vehicle turns too slowly.
const SLIP_GAIN: f32 = 3.0;
/// At speed, full steering gives this sideways acceleration, in m/s².
const MAX_SIDEWAYS_ACCELERATION: f32 = 0.6 * STANDARD_GRAVITY;
/// The drivetrain holds a wheel to its track with this many times the torque that would lock it.
pub(super) const COUPLING_RESERVE: f32 = 2.0;

impl Vehicle {
    /// Whether the vehicle steers with tracks.
    pub(crate) fn has_tracks(&self) -> bool {
        self.settings.steering.mode == SteeringMode::Tracks
    }

    /// Whether the engine is turning one track against the other.
    pub(crate) fn is_steering_tracks(&self) -> bool {
        self.has_tracks() && self.state.applied.steer != 0.0 && self.is_engine_running()
    }

    /// The rate at which full steering turns a tracked vehicle at its present speed, in rad/s.
    pub(crate) fn available_turn_rate(&self) -> f32 {
        let limit = MAX_SIDEWAYS_ACCELERATION / self.state.readings.speed().abs();
        self.settings.steering.track_turn_rate.min(limit)
    }
}

/// Sets each wheel's spin offset from the applied steering.
pub(super) fn steer(vehicle: &mut Vehicle) {
    if !vehicle.is_steering_tracks() {
        return;
    }
    let state = &vehicle.state;
    // In reverse, the tail goes where the driver steers, as a car's does.
    let is_reversing = state.powertrain.gear < 0
        && (state.applied.throttle > 0.0 || state.readings.speed() < -CRAWL_SPEED);
    let direction = if is_reversing { -1.0 } else { 1.0 };
    // The rates are positive to the right, and a yaw is positive to the left.
    let wanted_rate = state.applied.steer * direction * vehicle.available_turn_rate();
    let track_rate = wanted_rate + SLIP_GAIN * (wanted_rate + state.readings.yaw_rate);
    let count = vehicle.wheels.len() as f32;
    let middle = vehicle.wheels.iter().map(|wheel| wheel.mount.position.x).sum::<f32>() / count;
    for wheel in &mut vehicle.wheels {
        wheel.demand.spin_offset = track_rate * (middle - wheel.mount.position.x) / wheel.radius();
    }
}
