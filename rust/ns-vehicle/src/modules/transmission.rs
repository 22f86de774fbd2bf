//! Changes gear and works the clutch. [`super::gear_choice`] picks an automatic gearbox's gear.

use ns_core::{range, unlimited};

use super::engine::{EngineMode, RPM_PER_RADIAN};
use super::gear_choice::best_gear;
use crate::Vehicle;
use crate::solver::CLUTCH_RESERVE;

/// How fast the gearbox forgets a pressed throttle, in 1/s. Tapping a key then changes no gear.
const EFFORT_DECAY: f32 = 0.25;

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

    /// Starts the change to `gear`, or to the nearest that there is.
    pub fn shift_to(&mut self, gear: i32) {
        let gear = gear.clamp(-1, self.top_gear());
        let is_standard = self.settings.engine.mode == EngineMode::Standard;
        let power = &mut self.state.powertrain;
        if gear != power.gear {
            power.gear = gear;
            power.shift_time =
                if is_standard { self.settings.transmission.shift_time } else { 0.0 };
            self.state.pedals_swapped = false;
        }
    }

    /// The engine's turns for each turn of the wheels in `gear`; negative in reverse.
    pub fn overall_ratio(&self, gear: i32) -> f32 {
        let (settings, switches) = (&self.settings.transmission, &self.state.switches);
        let ratio = match usize::try_from(gear) {
            Ok(0) => return 0.0,
            Ok(gear) => settings.gear_ratios.get(gear - 1).copied().unwrap_or_default(),
            Err(_) => settings.reverse_ratio,
        };
        let differential = self.settings.drivetrain.differential_ratio;
        crate::or_sized(switches.gear_ratio_override, ratio)
            * crate::or_sized(switches.differential_ratio_override, differential)
            * gear.signum() as f32
    }

    pub(crate) fn shifts_itself(&self) -> bool {
        self.settings.engine.mode == EngineMode::Arcade
            || self.settings.transmission.mode != ShiftMode::Manual
    }

    /// The revs at which the clutch would not slip.
    fn geared_rpm(&self) -> f32 {
        self.carrier_spin() * self.overall_ratio(self.state.powertrain.gear) * RPM_PER_RADIAN
    }
}

/// Carries out the driver's gear change, and leaves a gear that no longer exists.
pub(crate) fn take_request(vehicle: &mut Vehicle) {
    let gear = vehicle.state.live_input().gear.unwrap_or(vehicle.state.powertrain.gear);
    vehicle.state.input.gear = None;
    vehicle.shift_to(gear);
}

/// Gives a vehicle that starts on the move the gear and the revs of its speed.
pub(crate) fn match_speed(vehicle: &mut Vehicle) {
    if vehicle.shifts_itself() && vehicle.state.powertrain.gear > 0 {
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
    let power = &mut vehicle.state.powertrain;
    power.effort = (power.effort - EFFORT_DECAY * delta).max(vehicle.state.applied.throttle);
    if power.gear > 0 && power.shift_time <= 0.0 && !vehicle.state.readings.is_airborne {
        vehicle.shift_to(best_gear(vehicle));
    }

    let time_left = vehicle.state.powertrain.shift_time;
    if time_left > 0.0 {
        let matched = vehicle.geared_rpm().min(vehicle.settings.engine.max_rpm);
        let matched = matched.max(vehicle.resting_rpm());
        let is_in_gear = vehicle.is_engine_running() && vehicle.state.powertrain.gear != 0;
        let power = &mut vehicle.state.powertrain;
        if is_in_gear {
            power.rpm += (matched - power.rpm) * (delta / time_left).min(1.0);
        }
        // The change ends on the nearest sub-step.
        power.shift_time = if time_left > 1.5 * delta { time_left - delta } else { 0.0 };
        power.clutch = 0.0;
    } else {
        vehicle.state.powertrain.clutch = clutch(vehicle);
    }
}

/// Closes with the revs, like a centrifugal clutch: open at idle, and carrying the engine's whole
/// torque at the launch rpm.
fn clutch(vehicle: &Vehicle) -> f32 {
    // The launch stays within these shares of the way from idle to the limit.
    const LAUNCH_SPAN: (f32, f32) = (0.05, 0.8);
    // Revs that differ by less than this share are in step.
    const IN_STEP: f32 = 0.02;
    // Once in step, the clutch stays closed down to this share of the way from idle to the launch.
    const STAYS_CLOSED: f32 = 0.25;
    let (rpm, geared, idle) =
        (vehicle.state.powertrain.rpm, vehicle.geared_rpm(), vehicle.idle_rpm());
    let span = vehicle.settings.engine.max_rpm - idle;
    let launch = (vehicle.settings.transmission.launch_rpm - idle)
        .clamp(span * LAUNCH_SPAN.0, span * LAUNCH_SPAN.1);
    let bite = ((rpm.max(geared) - idle) / launch).max(0.0);
    if !vehicle.is_engine_running() {
        0.0
    } else if bite > STAYS_CLOSED && (rpm - geared).abs() < IN_STEP * rpm {
        1.0
    } else {
        let capacity = (CLUTCH_RESERVE * vehicle.peak_torque()).max(f32::EPSILON);
        (bite * vehicle.full_torque(idle + launch) / capacity).min(1.0)
    }
}
