//! Spins and steers the wheels of a vehicle that the game moves, from its motion in the last tick.

use glam::Vec3;
use ns_core::{range, smoothing_factor, unlimited};

use crate::Vehicle;

/// The cosine of 60°. A wheel that is steered further spins no faster for it.
const MIN_STEER_COSINE: f32 = 0.5;
/// A motion that is shorter than this gives no direction to steer by, in metres.
const MIN_DISTANCE: f32 = 1e-3;

ns_core::table! {
    /// The wheels in animation mode.
    pub struct WheelAnimationSettings as wheel_animation_table {
        /// Off, the wheels stand still in animation mode.
        enabled: bool = true, unlimited();
        /// Turns the steered wheels into the curve of the path.
        steers: bool = true, unlimited();
        /// How long the steering and the speed take to follow the motion. It hides the unevenness of an animation that runs outside the physics tick.
        smoothing_time: f32 = 0.1, range(0.0, 10.0, "s").slider(1.0);
    }
}

/// Takes the readings from how the game has moved the body. Returns that motion in the body's space, and its yaw.
pub(crate) fn take_readings(vehicle: &mut Vehicle, delta: f32) -> (Vec3, f32) {
    let settings = &vehicle.settings.wheel_animation;
    let body = vehicle.chassis.state;
    let previous = vehicle.state.previous_body.unwrap_or(body);
    let to_local = previous.rotation.slerp(body.rotation, 0.5).inverse();
    let local_motion = to_local * (body.position - previous.position);
    let heading = previous.rotation.inverse() * body.forward();
    let yaw = libm::atan2f(-heading.x, -heading.z);

    let smoothing = smoothing_factor(settings.smoothing_time, delta);
    let readings = &mut vehicle.state.readings;
    readings.local_velocity = readings.local_velocity.lerp(local_motion / delta, smoothing);
    readings.yaw_rate += (yaw / delta - readings.yaw_rate) * smoothing;
    readings.acceleration = Vec3::ZERO;
    readings.yaw_acceleration = 0.0;
    readings.is_airborne = false;
    (local_motion, yaw)
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let (local_motion, yaw) = take_readings(vehicle, delta);
    let settings = &vehicle.settings.wheel_animation;
    let smoothing = smoothing_factor(settings.smoothing_time, delta);
    for wheel in &mut vehicle.wheels {
        wheel.leave_ground();
        wheel.state.compression = 0.0;
        if !settings.enabled {
            wheel.state.spin = 0.0;
            continue;
        }
        let position = wheel.mount.position;
        let max_angle = wheel.role.max_steer_angle;
        let forward_motion = yaw * position.x - local_motion.z;
        if settings.steers && max_angle != 0.0 && forward_motion.abs() > MIN_DISTANCE {
            let sideways_motion = -yaw * (vehicle.layout.pivot_z - position.z);
            let angle = libm::atanf(sideways_motion / forward_motion);
            let angle = angle.clamp(-max_angle.abs(), max_angle.abs());
            wheel.state.steer_angle += (angle - wheel.state.steer_angle) * smoothing;
            vehicle.state.applied.steer = (wheel.state.steer_angle / max_angle).clamp(-1.0, 1.0);
        }
        let steer_cosine = libm::cosf(wheel.state.steer_angle).max(MIN_STEER_COSINE);
        let rolled_angle = forward_motion / steer_cosine / wheel.radius();
        wheel.state.spin += (rolled_angle / delta - wheel.state.spin) * smoothing;
        wheel.state.turn(rolled_angle);
    }
}
