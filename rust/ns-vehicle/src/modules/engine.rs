//! Works out the engine's torque. The solver's driveline then spins the flywheel with it.

use ns_core::{range, unlimited};

use crate::{Vehicle, or_automatic};

/// The rpm of a shaft that turns at 1 rad/s.
pub(crate) const RPM_PER_RADIAN: f32 = 60.0 / std::f32::consts::TAU;
/// The peak torque of a lively car, divided by its mass and its wheels' radius, in m/s².
const TORQUE_RATIO: f32 = 0.6;
/// A typical flywheel's inertia divided by the peak torque, in s².
const INERTIA_RATIO: f32 = 5e-4;
/// The built-in torque curve is a parabola whose top is at this fraction of the greatest rpm.
const PEAK_TORQUE_REVS: f32 = 0.65;
/// The friction that stops an engine which is switched off, as a fraction of its peak torque.
const STOPPING_FRICTION: f32 = 0.1;
/// An arcade engine's pull fades over this last fraction of its top speed.
const ARCADE_FADE: f32 = 0.1;
/// An arcade vehicle's top speed in reverse, as a fraction of its top speed forwards.
const ARCADE_REVERSE_SPEED: f32 = 0.35;
/// The rev limiter cuts the fuel from this fraction of the greatest rpm.
const LIMITER_THRESHOLD: f32 = 0.999;

ns_core::choice! {
    /// How the drive is made.
    pub enum EngineMode {
        /// A torque curve, a clutch and a gearbox.
        Standard,
        /// An even pull up to a top speed, with no gears.
        Arcade,
    }
}

ns_core::table! {
    /// The engine.
    pub struct EngineSettings as engine_table {
        /// Off, the vehicle has no engine: it rolls, steers and brakes.
        enabled: bool = true, unlimited();
        /// Standard drives through a torque curve, a clutch and a gearbox. Arcade pulls evenly up to a top speed, with no gears.
        mode: EngineMode = EngineMode::Standard, unlimited();
        /// The height of the built-in torque curve, which serves while [member torque_curve] is unset. 0 sizes it from the mass.
        peak_torque: f32 = 0.0, range(0.0, 1e7, "N·m").slider(1000.0);
        /// The engine never runs slower than this, so it cannot stall.
        idle_rpm: f32 = 900.0, range(0.0, 3e4, "rpm").slider(3000.0);
        /// The limiter holds the engine to this.
        max_rpm: f32 = 6500.0, range(100.0, 1e5, "rpm").slider(12000.0);
        /// How long the limiter cuts the fuel each time, which makes the revs bounce. At 0 it holds them steady.
        limiter_cut_time: f32 = 0.0, range(0.0, 1.0, "s");
        /// How slowly the engine gains and loses revs. 0 sizes it from the peak torque.
        inertia: f32 = 0.0, range(0.0, 1e4, "kg·m²").slider(1.0);
        /// How hard the engine holds back with the throttle closed at [member max_rpm], as a share of its peak torque.
        engine_braking: f32 = 0.2, range(0.0, 1.0, "");
        ["Arcade"]
        /// The pull at full throttle in arcade mode, if the tyres can take it.
        arcade_acceleration: f32 = 7.0, range(0.0, 200.0, "m/s²").slider(20.0);
        /// The speed at which the pull ends in arcade mode. Reverse reaches about a third of it.
        arcade_top_speed: f32 = 40.0, range(0.1, 500.0, "m/s").slider(100.0);
    }
}

impl Vehicle {
    /// Whether there is an engine, and it is on.
    pub fn is_engine_running(&self) -> bool {
        self.settings.engine.enabled && self.state.switches.engine_running
    }

    /// The engine's greatest torque: at the crankshaft, or in arcade mode at the wheels.
    pub fn peak_torque(&self) -> f32 {
        let settings = &self.settings.engine;
        // The torque at the wheels that accelerates the vehicle by 1 m/s².
        let unit_torque = self.chassis.mass * self.layout.drive_radius;
        match (settings.mode, self.settings.torque_curve.peak()) {
            (EngineMode::Arcade, _) => settings.arcade_acceleration * unit_torque,
            (EngineMode::Standard, Some(peak)) => peak.max(0.0),
            (EngineMode::Standard, None) => {
                or_automatic(settings.peak_torque, TORQUE_RATIO * unit_torque)
            }
        }
    }

    /// The engine's torque at full throttle.
    pub(crate) fn full_throttle_torque(&self, rpm: f32) -> f32 {
        let built_in = || {
            let from_peak = rpm / self.settings.engine.max_rpm - PEAK_TORQUE_REVS;
            self.peak_torque() * (1.0 - from_peak * from_peak)
        };
        self.settings.torque_curve.sample(rpm).unwrap_or_else(built_in).max(0.0)
    }

    /// The engine's torque at any throttle. It is negative where the engine brakes.
    pub(crate) fn torque_at(&self, rpm: f32, throttle: f32) -> f32 {
        let settings = &self.settings.engine;
        let drag = settings.engine_braking * self.peak_torque() * (rpm / settings.max_rpm);
        self.full_throttle_torque(rpm) * throttle - drag * (1.0 - throttle)
    }

    /// The flywheel's inertia, in kg·m².
    pub(crate) fn engine_inertia(&self) -> f32 {
        let typical = INERTIA_RATIO * self.peak_torque();
        or_automatic(self.settings.engine.inertia, typical).max(f32::EPSILON)
    }

    /// The idle speed, kept in the lower half of the rev range so that there is room to drive.
    pub(crate) fn idle_rpm(&self) -> f32 {
        self.settings.engine.idle_rpm.min(self.settings.engine.max_rpm / 2.0)
    }

    /// Where the revs settle with no throttle.
    pub(crate) fn resting_rpm(&self) -> f32 {
        if self.is_engine_running() { self.idle_rpm() } else { 0.0 }
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    vehicle.state.powertrain.engine_torque = match vehicle.settings.engine.mode {
        EngineMode::Standard => standard_torque(vehicle, delta),
        EngineMode::Arcade => arcade_torque(vehicle),
    };
}

fn standard_torque(vehicle: &mut Vehicle, delta: f32) -> f32 {
    if !vehicle.is_engine_running() {
        return -STOPPING_FRICTION * vehicle.peak_torque();
    }
    let settings = &vehicle.settings.engine;
    let powertrain = &mut vehicle.state.powertrain;
    let rpm = powertrain.rpm;
    powertrain.cut_time = if rpm / settings.max_rpm >= LIMITER_THRESHOLD {
        settings.limiter_cut_time
    } else {
        (powertrain.cut_time - delta).max(0.0)
    };
    let is_fuel_cut = powertrain.cut_time > 0.0 || powertrain.shift_time > 0.0;
    let throttle = if is_fuel_cut { 0.0 } else { vehicle.state.applied.throttle };
    vehicle.torque_at(rpm, throttle)
}

/// Returns the torque at the wheels. An arcade engine has no flywheel, so this also sets the rpm,
/// for sound and dials.
fn arcade_torque(vehicle: &mut Vehicle) -> f32 {
    if !vehicle.is_engine_running() {
        vehicle.state.powertrain.rpm = 0.0;
        return 0.0;
    }
    let settings = &vehicle.settings.engine;
    let gear = vehicle.state.powertrain.gear;
    let top_speed = settings.arcade_top_speed * if gear < 0 { ARCADE_REVERSE_SPEED } else { 1.0 };
    // This is the speed of the wheels and not of the body, so that they do not run away in the air.
    let speed = (vehicle.carrier_spin() * vehicle.layout.drive_radius) * gear.signum() as f32;
    let speed_fraction = (speed / top_speed).clamp(-1.0, 1.0);
    let idle_rpm = vehicle.idle_rpm();
    vehicle.state.powertrain.rpm = idle_rpm + (settings.max_rpm - idle_rpm) * speed_fraction.abs();

    let throttle = vehicle.state.applied.throttle;
    let pull = throttle * ((1.0 - speed_fraction) / ARCADE_FADE).min(1.0);
    let drag = settings.engine_braking * speed_fraction * (1.0 - throttle);
    vehicle.peak_torque() * (pull - drag)
}
