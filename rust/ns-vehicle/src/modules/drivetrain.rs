//! Shares the gearbox's torque among the driven wheels.

use ns_core::{range, unlimited};

use super::engine::EngineMode;
use crate::Vehicle;
use crate::layout::mean;
use crate::wheel::Wheel;

ns_core::choice! {
    /// How freely the driven wheels turn against each other.
    pub enum Differential {
        /// Each gets its share of the torque, however it turns.
        Open,
        /// Part of the torque moves to the slower wheels.
        LimitedSlip,
        /// All turn together.
        Locked,
    }
}

ns_core::choice! {
    /// Where the drive acts.
    pub enum ForcePoint {
        /// Through the tyres, as far as they grip.
        Tires,
        /// Straight on the body.
        CenterOfMass,
    }
}

ns_core::table! {
    /// From the gearbox to the wheels.
    pub struct DrivetrainSettings as drivetrain_table {
        /// Off, the engine revs freely and drives nothing.
        enabled: bool = true, unlimited();
        /// The final drive, which multiplies every gear. Higher pulls harder and lowers the speed of each gear.
        differential_ratio: f32 = 3.9, range(0.01, 1000.0, "").slider(10.0);
        /// How freely the driven wheels turn against each other: see the DIFFERENTIAL constants.
        differential: Differential = Differential::Open, unlimited();
        /// The share of the torque that a limited-slip differential can move.
        limited_slip_lock: f32 = 0.4, range(0.0, 1.0, "");
        /// The front wheels' share of the torque, where both ends are driven.
        front_share: f32 = 0.5, range(0.0, 1.0, "");
        /// Keeps the driven wheels from spinning. Turn it off for burnouts and power slides.
        traction_control: bool = true, unlimited();
        /// The slip that traction control allows, as a share of that at which the tyre grips best. Above 1 the tail can step out.
        traction_slip: f32 = 0.7, range(0.1, 5.0, "");
        /// Where the drive acts: see the FORCE_POINT constants.
        force_point: ForcePoint = ForcePoint::Tires, unlimited();
    }
}

impl Vehicle {
    /// The mean spin of the driven wheels.
    pub(crate) fn carrier_spin(&self) -> f32 {
        let driven = self.attached_wheels().filter(|wheel| wheel.role.is_driven);
        mean(driven.map(|wheel| wheel.state.spin)).unwrap_or_default()
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let (settings, power) = (&vehicle.settings.drivetrain, &vehicle.state.powertrain);
    if !settings.enabled {
        return;
    }
    let is_handbraking = vehicle.state.applied.handbrake > 0.0;
    // Driving a held wheel would drag the others down with it, so the drive goes round it.
    let is_driven = |wheel: &Wheel| wheel.role.is_driven && !wheel.state.detached;
    let is_free = |wheel: &Wheel| !(is_handbraking && wheel.role.has_handbrake);
    let any_free = vehicle.wheels.iter().any(|wheel| is_driven(wheel) && is_free(wheel));
    let takes_drive = |wheel: &Wheel| is_driven(wheel) && (is_free(wheel) || !any_free);
    let count = |is_front: bool| {
        let at_end = |wheel: &&Wheel| takes_drive(wheel) && wheel.role.is_front == is_front;
        vehicle.wheels.iter().filter(at_end).count() as f32
    };
    let (front, rear) = (count(true), count(false));
    let front_share = if front * rear > 0.0 { settings.front_share } else { front.min(1.0) };

    let ratio = match vehicle.settings.engine.mode {
        EngineMode::Standard => vehicle.overall_ratio(power.gear),
        EngineMode::Arcade => 1.0,
    };
    let torque = (power.engine_torque * ratio).abs();
    let limits_slip = settings.traction_control && power.gear != 0;
    for wheel in &mut vehicle.wheels {
        let share = match (takes_drive(wheel), wheel.role.is_front) {
            (false, _) => 0.0,
            (true, true) => front_share / front,
            (true, false) => (1.0 - front_share) / rear,
        };
        wheel.demand.drive_share = share;
        wheel.demand.coupling = match settings.differential {
            Differential::Locked if share > 0.0 => f32::MAX,
            Differential::LimitedSlip => settings.limited_slip_lock * torque * share,
            _ => 0.0,
        };
        let is_pulling = share > 0.0 && vehicle.state.applied.throttle > 0.0;
        wheel.demand.traction_limit = (limits_slip && is_pulling).then_some(settings.traction_slip);
    }
}
