//! Turns the driver's input into the pedals that the other modules see.

use ns_core::{range, unlimited};

use crate::readings::CRAWL;
use crate::{Controls, Vehicle, ramp};

/// A pedal counts as pressed beyond this, so that a worn trigger changes no gear.
const PRESSED: f32 = 0.05;
/// The share of the reverse speed over which the throttle closes.
const REVERSE_FADE: f32 = 0.2;

ns_core::table! {
    /// How input reaches the pedals.
    pub struct ControlsSettings as controls_table {
        /// Off, the pedals follow the input at once, and the brake never reverses.
        enabled: bool = true, unlimited();
        /// How long the throttle takes to open fully, or to close. It softens a key press.
        throttle_time: f32 = 0.15, range(0.0, 10.0, "s").slider(1.0);
        /// How long the brake takes to come on fully, or to let go.
        brake_time: f32 = 0.1, range(0.0, 10.0, "s").slider(1.0);
        /// With an automatic gearbox, holding the brake at a stop drives backwards, and the throttle then brakes. The handbrake prevents the change.
        brake_reverses: bool = true, unlimited();
        /// How long the brake must be held at a stop before it reverses.
        reverse_delay: f32 = 0.2, range(0.0, 10.0, "s").slider(1.0);
        /// The speed in reverse at which the brake input stops pulling.
        reverse_speed: f32 = 10.0, range(0.1, 500.0, "m/s").slider(30.0);
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let mut wanted = vehicle.state.live_input().controls;
    choose_direction(vehicle, wanted, delta);
    if vehicle.state.pedals_swapped {
        std::mem::swap(&mut wanted.throttle, &mut wanted.brake);
        let spare = 1.0 + vehicle.state.readings.speed() / vehicle.settings.controls.reverse_speed;
        wanted.throttle *= (spare / REVERSE_FADE).clamp(0.0, 1.0);
    }
    let (settings, applied) = (&vehicle.settings.controls, &mut vehicle.state.applied);
    if settings.enabled {
        wanted.throttle = ramp(applied.throttle, wanted.throttle, settings.throttle_time, delta);
        wanted.brake = ramp(applied.brake, wanted.brake, settings.brake_time, delta);
    }
    // The steering module moves the steering.
    *applied = Controls { steer: applied.steer, ..wanted };
}

fn choose_direction(vehicle: &mut Vehicle, input: Controls, delta: f32) {
    let settings = &vehicle.settings.controls;
    let reverses = settings.enabled && settings.brake_reverses && vehicle.shifts_itself();
    let state = &mut vehicle.state;
    let (speed, is_swapped) = (state.readings.speed(), state.pedals_swapped);
    let wants_change = if is_swapped {
        !reverses || (input.throttle > PRESSED && speed > -CRAWL)
    } else {
        let only_brakes = input.brake > PRESSED && input.throttle.max(input.handbrake) <= PRESSED;
        reverses && only_brakes && speed.abs() < CRAWL && state.powertrain.gear > 0
    };
    state.reverse_time = if wants_change { state.reverse_time + delta } else { 0.0 };
    if wants_change && (is_swapped || state.reverse_time >= settings.reverse_delay) {
        state.reverse_time = 0.0;
        vehicle.shift_to(if is_swapped { 1 } else { -1 });
        vehicle.state.pedals_swapped = !is_swapped;
    }
}
