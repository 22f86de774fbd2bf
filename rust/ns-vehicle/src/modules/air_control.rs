//! Turns an airborne vehicle by the driver's air inputs, and damps its tumbling.

use glam::Vec3;
use ns_core::{range, smoothing_factor, unlimited};

use crate::Vehicle;

ns_core::table! {
    /// Control in the air.
    pub struct AirControlSettings as air_control_table {
        /// Off, the air inputs do nothing and a tumble goes on.
        enabled: bool = true, unlimited();
        /// How fast [member NsVehicle.air_pitch] turns the nose up or down.
        pitch_acceleration: f32 = 4.0, range(0.0, 100.0, "rad/s²").slider(20.0);
        /// How fast [member NsVehicle.air_roll] rolls the vehicle.
        roll_acceleration: f32 = 6.0, range(0.0, 100.0, "rad/s²").slider(20.0);
        /// How fast [member NsVehicle.air_yaw] turns the nose aside.
        yaw_acceleration: f32 = 3.0, range(0.0, 100.0, "rad/s²").slider(20.0);
        /// How fast any turning dies away in the air. At 1 about a third is left after a second.
        damping: f32 = 0.0, range(0.0, 100.0, "/s").slider(5.0);
        /// How many wheels must be off the ground for the vehicle to count as airborne. 0 means all. Detached wheels do not count.
        airborne_wheel_count: u32 = 0, range(0.0, 64.0, "").slider(8.0);
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let settings = &vehicle.settings.air_control;
    if !(settings.enabled && vehicle.state.readings.is_airborne) {
        return;
    }
    let strength = Vec3::new(
        settings.pitch_acceleration,
        -settings.yaw_acceleration,
        -settings.roll_acceleration,
    );
    let body = &vehicle.chassis.state;
    let local_angular_velocity = body.rotation.inverse() * body.angular;
    // Exponential decay cannot overshoot, however great the damping is.
    let damping = smoothing_factor(settings.damping.recip(), delta) / delta;
    let acceleration =
        vehicle.state.effective_input().air * strength - local_angular_velocity * damping;
    vehicle.state.torque += vehicle.chassis.torque_for(acceleration);
}
