//! Shares the torque of the brake pedal and of the handbrake among the wheels.

use ns_core::{range, unlimited};

use crate::readings::CRAWL_SPEED;
use crate::wheel::Wheel;
use crate::{Vehicle, or_automatic};

/// Brakes that are sized automatically have this many times the torque that locks the wheels.
const BRAKE_RESERVE: f32 = 1.3;
/// A handbrake that is sized automatically has this many times the torque that locks its wheel.
const HANDBRAKE_RESERVE: f32 = 2.5;
/// The fraction of the peak slip that anti-lock allows a front wheel.
const FRONT_ANTI_LOCK_SLIP: f32 = 0.9;
/// The fraction that it allows a rear wheel. The rear keeps more grip, so the vehicle stays straight.
const REAR_ANTI_LOCK_SLIP: f32 = 0.5;

ns_core::table! {
    /// The brakes.
    pub struct BrakesSettings as brakes_table {
        /// Off, the vehicle has neither brakes nor a handbrake.
        enabled: bool = true, unlimited();
        /// The torque of all the wheels together at full pedal. 0 sizes it from the mass, with enough to lock them.
        max_torque: f32 = 0.0, range(0.0, 1e8, "N·m").slider(20000.0);
        /// The front wheels' share of the torque. With too little, the rear locks first and the vehicle spins.
        front_bias: f32 = 0.66, range(0.0, 1.0, "");
        /// Eases a brake before its wheel locks, so that the vehicle stops sooner and still steers.
        abs_enabled: bool = true, unlimited();
        ["Handbrake"]
        /// The torque of all the handbrake's wheels together. 0 sizes it from the mass, with enough to lock them.
        handbrake_torque: f32 = 0.0, range(0.0, 1e8, "N·m").slider(20000.0);
        /// The share of their sideways grip that the handbrake's wheels keep while it is pulled on the move. Lower swings the tail out sooner.
        handbrake_grip: f32 = 1.0, range(0.05, 1.0, "");
    }
}

impl Wheel {
    /// The brake torque that would just use up the tyre's grip under its resting load.
    pub(crate) fn locking_torque(&self) -> f32 {
        let tire = &self.setup.tire;
        let grip = (tire.friction * tire.longitudinal_grip).max(1.0);
        self.role.design_load * grip * self.radius()
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    if vehicle.has_brakes() {
        apply_pedal(vehicle);
        apply_handbrake(vehicle);
    }
}

fn apply_pedal(vehicle: &mut Vehicle) {
    let settings = &vehicle.settings.brakes;
    let locking_torque: f32 = vehicle.wheels.iter().map(Wheel::locking_torque).sum();
    let max_torque = or_automatic(settings.max_torque, BRAKE_RESERVE * locking_torque);
    let torque = vehicle.state.applied.brake * max_torque;
    let front_count = vehicle.wheels.iter().filter(|wheel| wheel.role.is_front).count() as f32;
    let rear_count = vehicle.wheels.len() as f32 - front_count;
    let front_bias = if front_count > 0.0 { settings.front_bias } else { 0.0 };
    for wheel in &mut vehicle.wheels {
        let (share, slip) = if wheel.role.is_front {
            (front_bias / front_count, FRONT_ANTI_LOCK_SLIP)
        } else {
            ((1.0 - front_bias) / rear_count, REAR_ANTI_LOCK_SLIP)
        };
        wheel.demand.brake_torque = torque * share;
        wheel.demand.anti_lock_slip = (settings.abs_enabled && torque > 0.0).then_some(slip);
    }
}

fn apply_handbrake(vehicle: &mut Vehicle) {
    let settings = &vehicle.settings.brakes;
    let lever = vehicle.state.applied.handbrake;
    let count = vehicle.wheels.iter().filter(|wheel| wheel.role.has_handbrake).count() as f32;
    let is_moving = vehicle.state.readings.local_velocity.length() > CRAWL_SPEED;
    for wheel in vehicle.wheels.iter_mut().filter(|wheel| wheel.role.has_handbrake) {
        let automatic = HANDBRAKE_RESERVE * wheel.locking_torque();
        wheel.demand.handbrake_torque =
            lever * or_automatic(settings.handbrake_torque / count, automatic);
        if is_moving {
            wheel.demand.grip_loss = lever * (1.0 - settings.handbrake_grip);
        }
    }
}

impl Vehicle {
    /// The brake input that this vehicle gives to its trailers, from 0 to 1.
    pub fn trailer_brake(&self) -> f32 {
        let pedal = if self.has_brakes() { self.state.applied.brake } else { 0.0 };
        if self.state.idle.is_locked { 1.0 } else { pedal }
    }

    fn has_brakes(&self) -> bool {
        self.settings.brakes.enabled && self.state.switches.brakes_enabled
    }
}
