//! Turns the driver's input into the pedals that the other modules see: it smooths them, and lets
//! the brake input drive backwards.

use ns_core::{range, unlimited};

use crate::readings::CRAWL_SPEED;
use crate::{Controls, Vehicle, ramp};

/// A pedal counts as pressed beyond this, so that a worn trigger changes no gear.
const PRESSED: f32 = 0.05;
/// The throttle closes over this last fraction of the top speed in reverse.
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
    let mut target = vehicle.state.effective_input().controls;
    choose_direction(vehicle, target, delta);
    let settings = &vehicle.settings.controls;
    if vehicle.state.pedals_swapped {
        std::mem::swap(&mut target.throttle, &mut target.brake);
        // The speed is negative in reverse, so this falls from 1 at rest to 0 at the top speed.
        let headroom = 1.0 + vehicle.state.readings.speed() / settings.reverse_speed;
        target.throttle *= (headroom / REVERSE_FADE).clamp(0.0, 1.0);
    }
    let applied = &mut vehicle.state.applied;
    if settings.enabled {
        target.throttle = ramp(applied.throttle, target.throttle, settings.throttle_time, delta);
        target.brake = ramp(applied.brake, target.brake, settings.brake_time, delta);
    }
    // The steering module sets the applied steering.
    *applied = Controls { steer: applied.steer, ..target };
}

/// Changes to reverse when the brake is held at a stop, and back when the throttle is pressed at one.
fn choose_direction(vehicle: &mut Vehicle, input: Controls, delta: f32) {
    let settings = &vehicle.settings.controls;
    let brake_reverses = settings.enabled && settings.brake_reverses && vehicle.is_automatic();
    let state = &mut vehicle.state;
    let speed = state.readings.speed();
    let is_reversing = state.pedals_swapped;
    let wants_change = if is_reversing {
        !brake_reverses || (input.throttle > PRESSED && speed > -CRAWL_SPEED)
    } else {
        let only_brakes = input.brake > PRESSED && input.throttle.max(input.handbrake) <= PRESSED;
        brake_reverses && only_brakes && speed.abs() < CRAWL_SPEED && state.powertrain.gear > 0
    };
    state.reverse_time = if wants_change { state.reverse_time + delta } else { 0.0 };
    if wants_change && (is_reversing || state.reverse_time >= settings.reverse_delay) {
        state.reverse_time = 0.0;
        vehicle.shift_to(if is_reversing { 1 } else { -1 });
        vehicle.state.pedals_swapped = !is_reversing;
    }
}
