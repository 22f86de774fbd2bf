//! Holds an idle vehicle still, and lets it sleep.

use glam::Vec3;
use ns_collision::BodyKind;
use ns_core::{range, unlimited};
use serde::{Deserialize, Serialize};

use super::engine::EngineMode;
use crate::readings::CRAWL;
use crate::wheel::Wheel;
use crate::{Impulse, Vehicle};

/// An engine this near to its resting speed has settled, in rpm.
const SETTLED_RPM: f32 = 1.0;
/// The lock holds this many times a wheel's resting grip.
const RESERVE: f32 = 3.0;
/// The pedal that stops a vehicle whose driver has left.
const PARKING_BRAKE: f32 = 0.5;
/// Slower than this, in m/s and rad/s, a vehicle is still.
const STILL: f32 = 0.005;
/// A body that its owner has put to sleep stays so only after this long still, in seconds. It may
/// have been at the top of a bounce.
const SETTLING_TIME: f32 = 0.3;
/// Ground that moves this far under a sleeping wheel wakes the vehicle, in metres.
const DISTURBANCE: f32 = 1e-3;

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

/// How idle a vehicle is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Idling {
    /// The lock holds the wheels.
    pub is_locked: bool,
    /// How long nothing has moved.
    pub still_time: f32,
    /// The last step asked an awake body to sleep.
    pub is_dozing: bool,
    /// Something woke the body at once, as a joint to a waking body does. Each try would drop it
    /// for a tick, so there is no other until it has been driven.
    pub is_restless: bool,
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let (settings, state) = (&vehicle.settings.idle_lock, &vehicle.state);
    let is_locked = settings.enabled
        && !is_driven(vehicle)
        && !state.readings.is_airborne
        && state.readings.speed().abs() < settings.speed_threshold;
    if settings.enabled && settings.brakes_when_parked && state.switches.parked {
        vehicle.state.applied.brake = PARKING_BRAKE;
    }
    vehicle.state.idling.is_locked = is_locked;
    if is_locked {
        for wheel in &mut vehicle.wheels {
            wheel.demand.hold = RESERVE * wheel.locking_torque();
        }
    }
}

/// Whether the body should sleep through this tick.
pub(crate) fn sleeps(vehicle: &mut Vehicle, delta: f32) -> bool {
    let (is_still, chassis) = (is_still(vehicle), &vehicle.chassis);
    let is_moving = vehicle.state.readings.speed().abs() > CRAWL;
    let idling = &mut vehicle.state.idling;
    let was_woken = idling.is_dozing && !chassis.is_asleep;
    idling.is_restless = (idling.is_restless || was_woken) && !is_moving;
    idling.still_time = if is_still { idling.still_time + delta } else { 0.0 };
    idling.is_dozing = chassis.can_sleep
        && !chassis.is_asleep
        && !idling.is_restless
        && idling.still_time >= vehicle.settings.idle_lock.sleep_delay;
    idling.is_dozing || (chassis.is_asleep && idling.still_time >= SETTLING_TIME)
}

fn is_driven(vehicle: &Vehicle) -> bool {
    let state = &vehicle.state;
    let has_drive = vehicle.is_engine_running() && state.powertrain.gear != 0;
    (has_drive && state.applied.throttle > 0.0 && can_climb(vehicle))
        || vehicle.wheels.iter().any(|wheel| wheel.state.drive_torque != 0.0)
        || state.force != Vec3::ZERO
}

/// Whether the drive has built up enough to hold the vehicle on its slope.
fn can_climb(vehicle: &Vehicle) -> bool {
    // A slope that pulls less than this is level, in m/s².
    const LEVEL: f32 = 0.2;
    let (power, chassis) = (&vehicle.state.powertrain, &vehicle.chassis);
    let heading = chassis.body.forward() * power.gear.signum() as f32;
    let pull_back = -vehicle.felt_gravity().dot(heading) - LEVEL;
    let torque = match vehicle.settings.engine.mode {
        EngineMode::Standard => power.clutch_torque * vehicle.overall_ratio(power.gear).abs(),
        EngineMode::Arcade => power.engine_torque,
    };
    pull_back <= 0.0 || torque >= pull_back * chassis.mass * vehicle.layout.drive_radius
}

/// Whether nothing moves, and nothing is about to.
fn is_still(vehicle: &Vehicle) -> bool {
    let (state, chassis) = (&vehicle.state, &vehicle.chassis);
    let down = chassis.gravity.normalize_or_zero();
    let rests = |wheel: &Wheel| {
        let Some((ground, contact)) = wheel.ground.zip(wheel.state.contact) else {
            return wheel.state.detached;
        };
        let cannot_roll = state.idling.is_locked
            || ground.normal.cross(down).length() <= wheel.setup.tire.rolling_resistance;
        let has_sunk = chassis.is_asleep && wheel.sag.abs() > DISTURBANCE;
        cannot_roll
            // A rigid body must go on feeling the load.
            && ground.kind != BodyKind::Rigid
            && !has_sunk
            && contact.load > 0.0
            && wheel.state.spin.abs() < STILL
            && ground.motion.velocity_at(ground.point).length() < STILL
    };
    chassis.body.linear.length().max(chassis.body.angular.length()) < STILL
        && !is_driven(vehicle)
        && !state.readings.is_airborne
        && state.applied.throttle == 0.0
        && state.torque == Vec3::ZERO
        && state.impulse == Impulse::default()
        && (state.powertrain.rpm - vehicle.resting_rpm()).abs() < SETTLED_RPM
        && vehicle.wheels.iter().all(rests)
}
