//! Brakes the wheels of a slow vehicle that is not being driven, so that it stays put on a slope.

use glam::Vec3;
use ns_core::{range, unlimited};

use super::engine::EngineMode;
use crate::Vehicle;

/// The idle lock has this many times the torque that locks a wheel.
const LOCK_RESERVE: f32 = 3.0;
/// How far the brake pedal is pressed to stop a vehicle whose driver has left.
const PARKING_BRAKE: f32 = 0.5;
/// A slope that pulls the vehicle back less than this counts as level, in m/s².
const LEVEL_GROUND_PULL: f32 = 0.2;

ns_core::table! {
    /// Standing still.
    pub struct IdleLockSettings as idle_lock_table {
        /// Brakes every wheel of a slow vehicle until its drive can pull away, so that it stays put on a slope. Off, it rolls away.
        enabled: bool = true, unlimited();
        /// The lock takes hold below this speed.
        speed_threshold: f32 = 0.5, range(0.0, 100.0, "m/s").slider(3.0);
        /// Brakes to a stop while [member NsVehicle.controller_peer] is [constant NsVehicle.CONTROLLER_NONE]. Off, an abandoned vehicle coasts.
        brakes_when_parked: bool = true, unlimited();
        /// How long the vehicle stands still before its body sleeps, if [member RigidBody3D.can_sleep] allows. Input, a push or a change in the ground wakes it.
        sleep_delay: f32 = 1.0, range(0.3, 3600.0, "s").slider(10.0);
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let settings = &vehicle.settings.idle_lock;
    let state = &vehicle.state;
    let is_locked = settings.enabled
        && !is_driven(vehicle)
        && !state.readings.is_airborne
        && state.readings.speed().abs() < settings.speed_threshold;
    if settings.enabled && settings.brakes_when_parked && state.switches.parked {
        vehicle.state.applied.brake = PARKING_BRAKE;
    }
    vehicle.state.idle.is_locked = is_locked;
    if is_locked {
        for wheel in &mut vehicle.wheels {
            wheel.demand.idle_lock_torque = LOCK_RESERVE * wheel.locking_torque();
        }
    }
}

/// Whether the engine, a wheel's drive torque or a script's force is about to move the vehicle.
pub(super) fn is_driven(vehicle: &Vehicle) -> bool {
    let state = &vehicle.state;
    let has_drive = vehicle.is_engine_running() && state.powertrain.gear != 0;
    (has_drive && state.applied.throttle > 0.0 && can_climb(vehicle))
        || vehicle.wheels.iter().any(|wheel| wheel.state.drive_torque != 0.0)
        || vehicle.is_steering_tracks()
        || state.force != Vec3::ZERO
}

/// Whether the drive has built up enough torque to hold the vehicle on its slope.
fn can_climb(vehicle: &Vehicle) -> bool {
    let powertrain = &vehicle.state.powertrain;
    let heading = vehicle.chassis.state.forward() * powertrain.gear.signum() as f32;
    let pull_back = -vehicle.effective_gravity().dot(heading) - LEVEL_GROUND_PULL;
    let torque = match vehicle.settings.engine.mode {
        EngineMode::Standard => {
            powertrain.clutch_torque * vehicle.overall_ratio(powertrain.gear).abs()
        }
        EngineMode::Arcade => powertrain.engine_torque,
    };
    pull_back <= 0.0 || torque >= pull_back * vehicle.chassis.mass * vehicle.layout.drive_radius
}
