//! Shares the gearbox's torque among the driven wheels.

use ns_core::{range, unlimited};

use super::engine::EngineMode;
use super::tracks::COUPLING_RESERVE;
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
    /// The spin of the differential's carrier, which is the mean spin of the driven wheels.
    pub(crate) fn carrier_spin(&self) -> f32 {
        let driven = self.attached_wheels().filter(|wheel| wheel.role.is_driven);
        mean(driven.map(|wheel| wheel.state.spin)).unwrap_or_default()
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let settings = &vehicle.settings.drivetrain;
    if !settings.enabled {
        return;
    }
    share_drive(&mut vehicle.wheels, settings.front_share, vehicle.state.applied.handbrake > 0.0);

    let powertrain = &vehicle.state.powertrain;
    let ratio = match vehicle.settings.engine.mode {
        EngineMode::Standard => vehicle.overall_ratio(powertrain.gear),
        EngineMode::Arcade => 1.0,
    };
    let torque = (powertrain.engine_torque * ratio).abs();
    let is_pulling = powertrain.gear != 0 && vehicle.state.applied.throttle > 0.0;
    let has_tracks = vehicle.has_tracks();
    let is_steering_tracks = vehicle.is_steering_tracks();
    for wheel in &mut vehicle.wheels {
        let drive_share = wheel.demand.drive_share;
        let is_driven = drive_share > 0.0;
        wheel.demand.max_coupling_torque = match settings.differential {
            _ if is_driven && has_tracks => COUPLING_RESERVE * wheel.locking_torque(),
            Differential::Locked if is_driven => f32::MAX,
            Differential::LimitedSlip => settings.limited_slip_lock * torque * drive_share,
            _ => 0.0,
        };
        let limits_slip =
            settings.traction_control && is_pulling && is_driven && !is_steering_tracks;
        wheel.demand.traction_control_slip = limits_slip.then_some(settings.traction_slip);
    }
}

/// Sets each wheel's share of the drive. `front_share` counts only if both ends are driven.
fn share_drive(wheels: &mut [Wheel], front_share: f32, is_handbraking: bool) {
    let is_driven = |wheel: &Wheel| wheel.role.is_driven && !wheel.state.detached;
    let is_held = |wheel: &Wheel| is_handbraking && wheel.role.has_handbrake;
    // Driving a wheel that the handbrake holds would slow the others too, so the drive avoids it.
    let all_are_held = wheels.iter().filter(|wheel| is_driven(wheel)).all(is_held);
    let takes_drive = |wheel: &Wheel| is_driven(wheel) && (all_are_held || !is_held(wheel));

    let driven = || wheels.iter().filter(|wheel| takes_drive(wheel));
    let front_count = driven().filter(|wheel| wheel.role.is_front).count() as f32;
    let rear_count = driven().count() as f32 - front_count;
    let front_share =
        if front_count * rear_count > 0.0 { front_share } else { front_count.min(1.0) };
    for wheel in wheels {
        wheel.demand.drive_share = match (takes_drive(wheel), wheel.role.is_front) {
            (false, _) => 0.0,
            (true, true) => front_share / front_count,
            (true, false) => (1.0 - front_share) / rear_count,
        };
    }
}
