//! Changes gear and works the clutch. [`super::gear_choice`] picks an automatic gearbox's gear.

use ns_core::{range, unlimited};

use super::engine::{EngineMode, RPM_PER_RADIAN};
use super::gear_choice::best_gear;
use crate::solver::CLUTCH_RESERVE;
use crate::{Vehicle, or_automatic};

/// How fast the gearbox forgets a pressed throttle, in 1/s. Tapping a key then changes no gear.
const THROTTLE_MEMORY_DECAY: f32 = 0.25;
/// The launch rpm is at least this fraction of the way from idle to the rev limit.
const MIN_LAUNCH_REVS: f32 = 0.05;
/// The launch rpm is at most this fraction of the way from idle to the rev limit.
const MAX_LAUNCH_REVS: f32 = 0.8;
/// The two sides of the clutch are in step if their speeds differ by less than this fraction.
const IN_STEP_TOLERANCE: f32 = 0.02;
/// A clutch that is in step stays closed down to this fraction of the way from idle to the launch rpm.
const MIN_CLOSED_ENGAGEMENT: f32 = 0.25;

ns_core::choice! {
    /// Who changes gear.
    pub enum ShiftMode {
        /// The gearbox, by the engine's speed.
        AutomaticByRpm,
        /// The gearbox, by the vehicle's speed.
        AutomaticBySpeed,
        /// The driver.
        Manual,
    }
}

ns_core::table! {
    /// The gearbox and the clutch.
    pub struct TransmissionSettings as transmission_table {
        /// Who changes gear: the gearbox, by the revs or by the speed, or the driver. The clutch is always automatic.
        mode: ShiftMode = ShiftMode::AutomaticByRpm, unlimited();
        /// The forward gears, from first to top. A higher ratio pulls harder and runs out sooner.
        gear_ratios: Vec<f32> = vec![3.4, 2.1, 1.45, 1.1, 0.88, 0.72], range(0.01, 1000.0, "").slider(10.0);
        /// The ratio of the reverse gear.
        reverse_ratio: f32 = 3.4, range(0.01, 1000.0, "").slider(10.0);
        /// The share of the engine's torque that reaches the wheels.
        efficiency: f32 = 0.88, range(0.01, 1.0, "");
        /// How long a gear change interrupts the drive.
        shift_time: f32 = 0.2, range(0.0, 10.0, "s").slider(1.0);
        /// The revs that the slipping clutch holds when pulling away at full throttle.
        launch_rpm: f32 = 2500.0, range(0.0, 1e5, "rpm").slider(8000.0);
        ["Automatic"]
        /// The share of the engine's most rpm at which it changes up at full throttle. A lighter foot changes sooner.
        shift_up_point: f32 = 0.95, range(0.1, 0.99, "");
        /// The share of the engine's most rpm below which it changes down at full throttle.
        shift_down_point: f32 = 0.55, range(0.0, 0.99, "");
        /// When shifting by speed: the speed at which each gear hands over to the next. It changes back at 85% of that.
        shift_speeds: Vec<f32> = vec![9.0, 17.0, 26.0, 35.0, 44.0], range(0.0, 500.0, "m/s").slider(100.0);
    }
}

impl Vehicle {
    /// The highest gear.
    pub fn top_gear(&self) -> i32 {
        match self.settings.engine.mode {
            EngineMode::Standard => self.settings.transmission.gear_ratios.len() as i32,
            EngineMode::Arcade => 1,
        }
    }

    /// Starts the change to `gear`, or to the nearest gear that exists.
    pub fn shift_to(&mut self, gear: i32) {
        let gear = gear.clamp(-1, self.top_gear());
        if gear == self.state.powertrain.gear {
            return;
        }
        self.state.powertrain.gear = gear;
        self.state.powertrain.shift_time = match self.settings.engine.mode {
            EngineMode::Standard => self.settings.transmission.shift_time,
            EngineMode::Arcade => 0.0,
        };
        self.state.pedals_swapped = false;
    }

    /// The engine's turns for each turn of the wheels in `gear`; negative in reverse.
    pub fn overall_ratio(&self, gear: i32) -> f32 {
        let settings = &self.settings.transmission;
        let switches = &self.state.switches;
        let gear_ratio = match gear {
            ..0 => settings.reverse_ratio,
            0 => return 0.0,
            1.. => settings.gear_ratios.get(gear as usize - 1).copied().unwrap_or_default(),
        };
        let differential_ratio = self.settings.drivetrain.differential_ratio;
        or_automatic(switches.gear_ratio_override, gear_ratio)
            * or_automatic(switches.differential_ratio_override, differential_ratio)
            * gear.signum() as f32
    }

    /// Whether the gearbox changes gear without the driver.
    pub(crate) fn is_automatic(&self) -> bool {
        self.settings.engine.mode == EngineMode::Arcade
            || self.settings.transmission.mode != ShiftMode::Manual
    }

    /// The engine's rpm at which the clutch would not slip.
    fn geared_rpm(&self) -> f32 {
        self.carrier_spin() * self.overall_ratio(self.state.powertrain.gear) * RPM_PER_RADIAN
    }
}

/// Gives a vehicle that starts on the move the gear and the revs of its speed.
pub(crate) fn match_speed(vehicle: &mut Vehicle) {
    if vehicle.is_automatic() && vehicle.state.powertrain.gear > 0 {
        vehicle.state.powertrain.gear = 1;
        vehicle.state.powertrain.gear = best_gear(vehicle);
    }
    let rpm = vehicle.geared_rpm().min(vehicle.settings.engine.max_rpm).max(vehicle.idle_rpm());
    vehicle.state.powertrain.rpm = if vehicle.is_engine_running() { rpm } else { 0.0 };
    vehicle.state.powertrain.shift_time = 0.0;
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    if vehicle.settings.engine.mode == EngineMode::Arcade {
        return;
    }
    let powertrain = &mut vehicle.state.powertrain;
    let remembered = powertrain.recent_throttle - THROTTLE_MEMORY_DECAY * delta;
    powertrain.recent_throttle = remembered.max(vehicle.state.applied.throttle);
    if powertrain.gear > 0 && powertrain.shift_time <= 0.0 && !vehicle.state.readings.is_airborne {
        vehicle.shift_to(best_gear(vehicle));
    }
    if vehicle.state.powertrain.shift_time > 0.0 {
        continue_shift(vehicle, delta);
    } else {
        vehicle.state.powertrain.clutch = clutch_closure(vehicle);
    }
}

/// Keeps the clutch open during a gear change, and brings the engine to the new gear's speed.
fn continue_shift(vehicle: &mut Vehicle, delta: f32) {
    let target_rpm =
        vehicle.geared_rpm().min(vehicle.settings.engine.max_rpm).max(vehicle.resting_rpm());
    let is_in_gear = vehicle.is_engine_running() && vehicle.state.powertrain.gear != 0;
    let powertrain = &mut vehicle.state.powertrain;
    let time_left = powertrain.shift_time;
    if is_in_gear {
        powertrain.rpm += (target_rpm - powertrain.rpm) * (delta / time_left).min(1.0);
    }
    // The change ends on the nearest sub-step.
    powertrain.shift_time = if time_left > 1.5 * delta { time_left - delta } else { 0.0 };
    powertrain.clutch = 0.0;
}

/// How far the clutch is closed, from 0 to 1. It closes with the revs, like a centrifugal clutch: it
/// is open at idle, and carries the engine's whole torque at the launch rpm.
fn clutch_closure(vehicle: &Vehicle) -> f32 {
    if !vehicle.is_engine_running() {
        return 0.0;
    }
    let rpm = vehicle.state.powertrain.rpm;
    let geared_rpm = vehicle.geared_rpm();
    let idle_rpm = vehicle.idle_rpm();
    let rev_range = vehicle.settings.engine.max_rpm - idle_rpm;
    let launch_above_idle = (vehicle.settings.transmission.launch_rpm - idle_rpm)
        .clamp(rev_range * MIN_LAUNCH_REVS, rev_range * MAX_LAUNCH_REVS);
    let engagement = ((rpm.max(geared_rpm) - idle_rpm) / launch_above_idle).max(0.0);

    let is_in_step = (rpm - geared_rpm).abs() < IN_STEP_TOLERANCE * rpm;
    if is_in_step && engagement > MIN_CLOSED_ENGAGEMENT {
        return 1.0;
    }
    let launch_torque = vehicle.full_throttle_torque(idle_rpm + launch_above_idle);
    let capacity = (CLUTCH_RESERVE * vehicle.peak_torque()).max(f32::EPSILON);
    (engagement * launch_torque / capacity).min(1.0)
}
