//! Spins and steers the wheels of a vehicle that the game moves.

use glam::Vec3;
use ns_core::{range, unlimited};

use crate::{Vehicle, easing};

/// The cosine of 60°. A wheel that is steered further spins no faster for it.
const WIDEST_STEER: f32 = 0.5;
/// A step shorter than this in metres gives no direction to steer by.
const SHORTEST_STEP: f32 = 1e-3;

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

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let (settings, body) = (&vehicle.settings.wheel_animation, vehicle.chassis.body);
    let previous = vehicle.state.previous.unwrap_or(body);
    let to_local = previous.rotation.slerp(body.rotation, 0.5).inverse();
    let moved = to_local * (body.position - previous.position);
    let heading = previous.rotation.inverse() * body.forward();
    let turned = libm::atan2f(-heading.x, -heading.z);

    let ease = easing(settings.smoothing_time, delta);
    let readings = &mut vehicle.state.readings;
    readings.local_velocity = readings.local_velocity.lerp(moved / delta, ease);
    readings.yaw_rate += (turned / delta - readings.yaw_rate) * ease;
    (readings.acceleration, readings.yaw_acceleration) = (Vec3::ZERO, 0.0);
    readings.is_airborne = false;

    for wheel in &mut vehicle.wheels {
        (wheel.ground, wheel.state.contact, wheel.state.compression) = (None, None, 0.0);
        if !settings.enabled {
            wheel.state.spin = 0.0;
            continue;
        }
        let (place, lock) = (wheel.mount.position, wheel.role.lock);
        let forward = turned * place.x - moved.z;
        if settings.steers && lock != 0.0 && forward.abs() > SHORTEST_STEP {
            let aside = -turned * (vehicle.layout.pivot - place.z);
            let angle = libm::atanf(aside / forward).clamp(-lock.abs(), lock.abs());
            wheel.state.steer_angle += (angle - wheel.state.steer_angle) * ease;
            vehicle.state.applied.steer = (wheel.state.steer_angle / lock).clamp(-1.0, 1.0);
        }
        let rolled =
            forward / libm::cosf(wheel.state.steer_angle).max(WIDEST_STEER) / wheel.radius();
        wheel.state.spin += (rolled / delta - wheel.state.spin) * ease;
        wheel.state.turn(rolled);
    }
}
