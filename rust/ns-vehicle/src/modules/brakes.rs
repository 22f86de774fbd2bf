//! The pedal's brakes and the handbrake.

use ns_core::{range, unlimited};

use crate::readings::CRAWL;
use crate::wheel::Wheel;
use crate::{Vehicle, or_sized};

/// Brakes sized from the mass could stop it at this many times the tyres' grip.
const RESERVE: f32 = 1.3;
/// A handbrake sized from the mass holds this many times its wheel's resting grip.
const HANDBRAKE_RESERVE: f32 = 2.5;
/// The shares of the peak slip that anti-lock allows. The rear keeps more grip in hand, so that
/// the vehicle stays straight.
const FRONT_SLIP: f32 = 0.9;
const REAR_SLIP: f32 = 0.5;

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
    /// The torque that would just use up the wheel's grip at rest.
    pub(crate) fn locking_torque(&self) -> f32 {
        let tire = &self.setup.tire;
        let grip = (tire.friction * tire.longitudinal_grip).max(1.0);
        self.role.weight * grip * self.radius()
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let (settings, state) = (&vehicle.settings.brakes, &vehicle.state);
    if !(settings.enabled && state.switches.brakes_enabled) {
        return;
    }
    let wheels = || vehicle.wheels.iter();
    let sized = RESERVE * wheels().map(Wheel::locking_torque).sum::<f32>();
    let torque = state.applied.brake * or_sized(settings.max_torque, sized);
    let front = wheels().filter(|wheel| wheel.role.is_front).count() as f32;
    let rear = wheels().count() as f32 - front;
    let front_bias = if front > 0.0 { settings.front_bias } else { 0.0 };
    let handbraked = wheels().filter(|wheel| wheel.role.has_handbrake).count() as f32;
    let is_moving = state.readings.local_velocity.length() > CRAWL;

    for wheel in &mut vehicle.wheels {
        let (share, slip) = if wheel.role.is_front {
            (front_bias / front, FRONT_SLIP)
        } else {
            ((1.0 - front_bias) / rear, REAR_SLIP)
        };
        wheel.demand.brake = torque * share;
        wheel.demand.brake_limit = (settings.abs_enabled && torque > 0.0).then_some(slip);
        if wheel.role.has_handbrake {
            let (pull, sized) =
                (state.applied.handbrake, HANDBRAKE_RESERVE * wheel.locking_torque());
            wheel.demand.handbrake = pull * or_sized(settings.handbrake_torque / handbraked, sized);
            if is_moving {
                wheel.demand.grip_loss = pull * (1.0 - settings.handbrake_grip);
            }
        }
    }
}

impl Vehicle {
    /// The pedal that a trailer's brakes should get.
    pub fn trailer_brake(&self) -> f32 {
        let has_brakes = self.settings.brakes.enabled && self.state.switches.brakes_enabled;
        let pedal = if has_brakes { self.state.applied.brake } else { 0.0 };
        if self.state.idling.is_locked { 1.0 } else { pedal }
    }
}
