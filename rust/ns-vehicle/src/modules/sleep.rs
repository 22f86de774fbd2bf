//! Decides when a vehicle's rigid body sleeps.
//!
//! The springs are forces that a step applies, and a sleeping vehicle is not stepped. If anything
//! else woke the body, it would fall for a tick with no springs under it. So there is one rule: **a
//! body sleeps only while nothing moves it, and nothing is about to.** [`should_sleep`] applies the
//! rule to what a step can see. What only the physics engine knows comes in the chassis's `can_sleep`.

use glam::Vec3;
use ns_collision::{BodyKind, Impulse};
use serde::{Deserialize, Serialize};

use super::idle_lock::is_driven;
use crate::Vehicle;
use crate::readings::CRAWL_SPEED;
use crate::wheel::Wheel;

/// An engine that is this near to its resting speed has settled, in rpm.
const SETTLED_RPM: f32 = 1.0;
/// A body or a wheel that is slower than this is at rest, in m/s and rad/s.
const REST_SPEED: f32 = 0.005;
/// A body that the physics engine has put to sleep stays asleep only after this long at rest, in
/// seconds. It may have been at the top of a bounce.
pub(crate) const SETTLING_TIME: f32 = 0.3;
/// Ground that moves this far under a sleeping wheel wakes the vehicle, in metres.
const WAKING_GROUND_SHIFT: f32 = 1e-3;

/// The state of the idle lock and of sleep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IdleState {
    /// Whether the idle lock holds the wheels.
    pub is_locked: bool,
    /// For how many seconds the vehicle has been at rest.
    pub rest_time: f32,
    /// Whether the last step asked an awake body to sleep.
    pub has_requested_sleep: bool,
    /// Something woke the body as soon as it slept, as a joint to an awake body does. Each further try
    /// would drop the body for a tick, so there is none until the vehicle has moved.
    pub is_sleep_blocked: bool,
}

/// Updates the vehicle's [`IdleState`], and returns whether its body should sleep through this tick.
pub(crate) fn should_sleep(vehicle: &mut Vehicle, delta: f32) -> bool {
    let is_at_rest = is_at_rest(vehicle);
    let is_moving = vehicle.state.readings.speed().abs() > CRAWL_SPEED;
    let chassis = &vehicle.chassis;
    let idle = &mut vehicle.state.idle;
    let was_woken_at_once = idle.has_requested_sleep && !chassis.is_asleep;
    idle.is_sleep_blocked = (idle.is_sleep_blocked || was_woken_at_once) && !is_moving;
    idle.rest_time = if is_at_rest { idle.rest_time + delta } else { 0.0 };
    if chassis.is_asleep {
        idle.has_requested_sleep = false;
        return idle.rest_time >= SETTLING_TIME;
    }
    idle.has_requested_sleep = chassis.can_sleep
        && !idle.is_sleep_blocked
        && idle.rest_time >= vehicle.settings.idle_lock.sleep_delay;
    idle.has_requested_sleep
}

/// Whether nothing moves, and no input or force is about to move anything.
fn is_at_rest(vehicle: &Vehicle) -> bool {
    let state = &vehicle.state;
    let body = &vehicle.chassis.state;
    body.linear.length().max(body.angular.length()) < REST_SPEED
        && !is_driven(vehicle)
        && !state.readings.is_airborne
        && state.applied.throttle == 0.0
        && state.torque == Vec3::ZERO
        && state.impulse == Impulse::default()
        && (state.powertrain.rpm - vehicle.resting_rpm()).abs() < SETTLED_RPM
        && vehicle.wheels.iter().all(|wheel| is_wheel_at_rest(wheel, vehicle))
}

fn is_wheel_at_rest(wheel: &Wheel, vehicle: &Vehicle) -> bool {
    let (Some(ground), Some(contact)) = (wheel.ground, wheel.state.contact) else {
        return wheel.state.detached;
    };
    let slope = ground.normal.cross(vehicle.chassis.gravity.normalize_or_zero()).length();
    let cannot_roll = vehicle.state.idle.is_locked || slope <= wheel.rolling_resistance();
    let has_ground_shifted =
        vehicle.chassis.is_asleep && wheel.compression_change.abs() > WAKING_GROUND_SHIFT;
    cannot_roll
        // A rigid body under the wheel must go on feeling the load.
        && ground.kind != BodyKind::Rigid
        && !has_ground_shifted
        && contact.load > 0.0
        && wheel.state.spin.abs() < REST_SPEED
        && ground.motion.velocity_at(ground.point).length() < REST_SPEED
}
