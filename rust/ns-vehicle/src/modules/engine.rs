//! The torque that the engine makes. The solver spins its flywheel.

use ns_core::{range, unlimited};

use crate::{Vehicle, or_sized};

pub(crate) const RPM_PER_RADIAN: f32 = 60.0 / std::f32::consts::TAU;
/// The peak torque of a lively car, over its mass and its wheels' radius, in m/s².
const TORQUE_RATIO: f32 = 0.6;
/// A typical flywheel's inertia over the peak torque, in s².
const INERTIA_RATIO: f32 = 5e-4;
/// The share of its top speed over which an arcade engine's pull fades.
const ARCADE_FADE: f32 = 0.1;
/// An arcade vehicle's top speed in reverse, as a share of that forwards.
const ARCADE_REVERSE: f32 = 0.35;
/// The share of the most rpm from which the limiter cuts.
const LIMITER_BAND: f32 = 0.999;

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

    /// The most torque: at the crank, or in arcade mode at the wheels.
    pub fn peak_torque(&self) -> f32 {
        let settings = &self.settings.engine;
        let size = self.chassis.mass * self.layout.drive_radius;
        match (settings.mode, self.settings.torque_curve.peak()) {
            (EngineMode::Arcade, _) => settings.arcade_acceleration * size,
            (EngineMode::Standard, Some(peak)) => peak.max(0.0),
            (EngineMode::Standard, None) => or_sized(settings.peak_torque, TORQUE_RATIO * size),
        }
    }

    /// The torque at full throttle.
    pub(crate) fn full_torque(&self, rpm: f32) -> f32 {
        // The built-in curve is a parabola, with its top at this share of the most rpm.
        const PEAK_AT: f32 = 0.65;
        let built_in = || {
            let from_peak = rpm / self.settings.engine.max_rpm - PEAK_AT;
            self.peak_torque() * (1.0 - from_peak * from_peak)
        };
        self.settings.torque_curve.sample(rpm).unwrap_or_else(built_in).max(0.0)
    }

    /// The torque at any throttle. It is negative where the engine brakes.
    pub(crate) fn torque_at(&self, rpm: f32, throttle: f32) -> f32 {
        let settings = &self.settings.engine;
        let drag = settings.engine_braking * self.peak_torque() * (rpm / settings.max_rpm);
        self.full_torque(rpm) * throttle - drag * (1.0 - throttle)
    }

    pub(crate) fn engine_inertia(&self) -> f32 {
        or_sized(self.settings.engine.inertia, INERTIA_RATIO * self.peak_torque()).max(f32::EPSILON)
    }

    /// The idle, kept to the lower half of the revs so that there is room to drive.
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
    // What stops an engine that is switched off, as a share of its peak torque.
    const COMPRESSION: f32 = 0.1;
    if !vehicle.is_engine_running() {
        return -COMPRESSION * vehicle.peak_torque();
    }
    let (settings, power) = (&vehicle.settings.engine, &mut vehicle.state.powertrain);
    let revs = power.rpm / settings.max_rpm;
    power.cut_time = if revs >= LIMITER_BAND {
        settings.limiter_cut_time
    } else {
        (power.cut_time - delta).max(0.0)
    };
    let is_cut = power.cut_time > 0.0 || power.shift_time > 0.0;
    let (rpm, throttle) = (power.rpm, if is_cut { 0.0 } else { vehicle.state.applied.throttle });
    vehicle.torque_at(rpm, throttle)
}

fn arcade_torque(vehicle: &mut Vehicle) -> f32 {
    if !vehicle.is_engine_running() {
        vehicle.state.powertrain.rpm = 0.0;
        return 0.0;
    }
    let (settings, gear) = (&vehicle.settings.engine, vehicle.state.powertrain.gear);
    let top_speed = settings.arcade_top_speed * if gear < 0 { ARCADE_REVERSE } else { 1.0 };
    // The wheels' own speed, so that they do not run away in the air.
    let speed = (vehicle.carrier_spin() * vehicle.layout.drive_radius) * gear.signum() as f32;
    let (revs, idle) = ((speed / top_speed).clamp(-1.0, 1.0), vehicle.idle_rpm());
    let throttle = vehicle.state.applied.throttle;
    let pull = throttle * ((1.0 - revs) / ARCADE_FADE).min(1.0);
    vehicle.state.powertrain.rpm = idle + (settings.max_rpm - idle) * revs.abs();
    vehicle.peak_torque() * (pull - settings.engine_braking * revs * (1.0 - throttle))
}
