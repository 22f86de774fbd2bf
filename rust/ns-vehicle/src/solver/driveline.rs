//! The path of the engine's torque: flywheel, clutch, gearbox, differential, wheels.
//!
//! The gearbox turns the differential's carrier, whose spin is the mean of the driven wheels' spins,
//! weighted by their shares of the drive. Each iteration of the solver has three steps:
//!
//! 1. The clutch brings the flywheel and the geared carrier to one speed, as far as it can.
//! 2. The engine's governor keeps the flywheel between idle and the rev limit.
//! 3. The differential brings each wheel to the carrier's speed, as far as it locks.
//!
//! An arcade engine has no flywheel and no clutch: its torque goes straight to the carrier. With
//! [`ForcePoint::CenterOfMass`], the drive pushes the body in place of turning the carrier.

use glam::Vec3;

use super::body::{ConstraintAxis, SolverBody};
use super::wheel::WheelConstraint;
use super::{at_least, at_most, clamp_magnitude};
use crate::Vehicle;
use crate::layout::mean;
use crate::modules::drivetrain::ForcePoint;
use crate::modules::engine::{EngineMode, RPM_PER_RADIAN};

/// A closed clutch can carry this many times the engine's peak torque.
pub const CLUTCH_RESERVE: f32 = 2.0;

/// The driveline during one sub-step.
#[derive(Default)]
pub struct Driveline {
    /// `Some` while the drive pushes the body instead of turning the wheels.
    thrust: Option<Thrust>,
    /// `None` for an arcade engine.
    flywheel: Option<Flywheel>,
    /// The engine's turns for each turn of the wheels.
    ratio: f32,
    efficiency: f32,
    /// The clutch's angular impulse so far, on the engine's side of the gearbox.
    clutch_impulse: f32,
    max_clutch_impulse: f32,
}

/// A push at the centre of mass, scaled so that the gearbox can treat it as a wheel that never slips.
struct Thrust {
    axis: ConstraintAxis,
    /// The ground's own speed along that axis.
    ground_speed: f32,
}

/// The engine's rotating mass. Spins are in rad/s.
struct Flywheel {
    spin: f32,
    inertia: f32,
    inverse_inertia: f32,
    /// The engine's angular impulse so far.
    impulse: f32,
    /// The impulse that the throttle asks for.
    requested_impulse: f32,
    /// The bounds within which the governor may change the request.
    min_impulse: f32,
    max_impulse: f32,
    idle_spin: f32,
    max_spin: f32,
}

impl Driveline {
    /// Sets up the driveline, and applies the torques that it carried in the last sub-step.
    pub fn warm_start(
        vehicle: &Vehicle,
        wheels: &mut [WheelConstraint],
        body: &mut SolverBody,
        delta: f32,
    ) -> Self {
        let powertrain = &vehicle.state.powertrain;
        let mut driveline = Self { thrust: Thrust::new(vehicle, wheels, body), ..Self::default() };
        for index in 0..wheels.len() {
            move_from_carrier(wheels, index, wheels[index].tire.differential_impulse);
        }
        let thrust_limit = if driveline.thrust.is_some() { thrust_limit(wheels) } else { None };

        if vehicle.settings.engine.mode == EngineMode::Arcade {
            let max_torque = thrust_limit.map_or(f32::MAX, |limit| limit * vehicle.peak_torque());
            let torque = clamp_magnitude(powertrain.engine_torque, max_torque);
            let direction = powertrain.gear.signum() as f32;
            driveline.apply_output(wheels, body, torque * direction * delta);
            return driveline;
        }

        driveline.ratio = vehicle.overall_ratio(powertrain.gear);
        driveline.efficiency = vehicle.settings.transmission.efficiency;
        if driveline.ratio != 0.0 && wheels.iter().any(is_driven) {
            let capacity = clutch_capacity(vehicle, thrust_limit, delta);
            driveline.max_clutch_impulse = capacity;
            driveline.clutch_impulse = clamp_magnitude(powertrain.clutch_torque * delta, capacity);
        }
        let mut flywheel = Flywheel::new(vehicle, delta);
        flywheel.spin -= driveline.clutch_impulse * flywheel.inverse_inertia;
        flywheel.govern();
        driveline.flywheel = Some(flywheel);
        let output = driveline.clutch_impulse * driveline.ratio * driveline.efficiency;
        driveline.apply_output(wheels, body, output);
        driveline
    }

    /// One iteration, by the steps at the top of this file.
    pub fn solve(&mut self, wheels: &mut [WheelConstraint], body: &mut SolverBody) {
        if self.max_clutch_impulse > 0.0 {
            self.solve_clutch(wheels, body);
        }
        for index in 0..wheels.len() {
            solve_differential(wheels, index);
        }
    }

    fn solve_clutch(&mut self, wheels: &mut [WheelConstraint], body: &mut SolverBody) {
        let Some(flywheel) = &mut self.flywheel else { return };
        let output = match &self.thrust {
            Some(thrust) => Shaft {
                spin: body.speed_along(&thrust.axis) - thrust.ground_speed,
                inverse_inertia: thrust.axis.inverse_mass,
            },
            None => carrier(wheels),
        };
        let torque_gain = self.ratio * self.efficiency;
        let inverse_inertia =
            flywheel.inverse_inertia + self.ratio * torque_gain * output.inverse_inertia;
        let clutch_slip = flywheel.spin - self.ratio * output.spin;
        let to_stop_slip = self.clutch_impulse + clutch_slip / inverse_inertia;
        let change = clamp_magnitude(to_stop_slip, self.max_clutch_impulse) - self.clutch_impulse;

        self.clutch_impulse += change;
        flywheel.spin -= change * flywheel.inverse_inertia;
        flywheel.govern();
        self.apply_output(wheels, body, change * torque_gain);
    }

    /// Writes the clutch's torque and the engine's speed into the vehicle's state.
    pub fn store(&self, vehicle: &mut Vehicle, delta: f32) {
        let powertrain = &mut vehicle.state.powertrain;
        powertrain.clutch_torque = self.clutch_impulse / delta;
        if let Some(flywheel) = &self.flywheel {
            powertrain.rpm = flywheel.spin.max(0.0) * RPM_PER_RADIAN;
        }
    }

    /// Passes an angular impulse from the gearbox on to the wheels, or to the body.
    fn apply_output(&self, wheels: &mut [WheelConstraint], body: &mut SolverBody, impulse: f32) {
        match &self.thrust {
            Some(thrust) => body.apply_along(&thrust.axis, impulse),
            None => turn_carrier(wheels, impulse),
        }
    }
}

impl Thrust {
    /// `None` unless the drivetrain pushes the body, and a driven wheel is on the ground.
    fn new(vehicle: &Vehicle, wheels: &[WheelConstraint], body: &SolverBody) -> Option<Self> {
        let pushes_body = vehicle.settings.drivetrain.force_point == ForcePoint::CenterOfMass;
        if !pushes_body || !wheels.iter().any(|wheel| wheel.is_touching && is_driven(wheel)) {
            return None;
        }
        let forward = body.rotation * Vec3::NEG_Z;
        let radius = vehicle.layout.drive_radius;
        let speed_in_world = vehicle.chassis.state.linear.dot(forward);
        let ground_speed = (speed_in_world - vehicle.state.readings.speed()) / radius;
        Some(Self { axis: body.axis(forward / radius, Vec3::ZERO), ground_speed })
    }
}

impl Flywheel {
    fn new(vehicle: &Vehicle, delta: f32) -> Self {
        let requested_impulse = vehicle.state.powertrain.engine_torque * delta;
        let available_impulse =
            if vehicle.is_engine_running() { vehicle.peak_torque() * delta } else { 0.0 };
        let inertia = vehicle.engine_inertia();
        Self {
            spin: vehicle.state.powertrain.rpm / RPM_PER_RADIAN,
            inertia,
            inverse_inertia: inertia.recip(),
            impulse: 0.0,
            requested_impulse,
            min_impulse: requested_impulse.min(0.0),
            max_impulse: requested_impulse.max(available_impulse),
            idle_spin: vehicle.resting_rpm() / RPM_PER_RADIAN,
            max_spin: vehicle.settings.engine.max_rpm / RPM_PER_RADIAN,
        }
    }

    /// Gives the impulse that the throttle asks for, or else the one that keeps the engine between
    /// idle and its rev limit.
    fn govern(&mut self) {
        let to_reach = |spin: f32| self.impulse + (spin - self.spin) * self.inertia;
        let below_limit = at_most(to_reach(self.max_spin), self.requested_impulse);
        let governed = at_least(to_reach(self.idle_spin), below_limit);
        let impulse = at_least(at_most(governed, self.max_impulse), self.min_impulse);
        self.spin += (impulse - self.impulse) * self.inverse_inertia;
        self.impulse = impulse;
    }
}

fn is_driven(wheel: &WheelConstraint) -> bool {
    wheel.tire.drive_share > 0.0
}

/// The greatest angular impulse that the clutch can carry in a sub-step of `delta` seconds.
fn clutch_capacity(vehicle: &Vehicle, thrust_limit: Option<f32>, delta: f32) -> f32 {
    let powertrain = &vehicle.state.powertrain;
    let peak_torque = vehicle.peak_torque();
    // A script that replaces the engine may make more than the peak torque.
    let engine_impulse = (powertrain.engine_torque * delta).max(peak_torque * delta);
    let capacity = powertrain.clutch.max(0.0) * CLUTCH_RESERVE * engine_impulse;
    thrust_limit.map_or(capacity, |limit| capacity.min(limit * peak_torque * delta))
}

/// The fraction of the engine's peak torque that a [`Thrust`] may use. No tyre limits that push, so
/// the friction of the ground under the driven wheels does. `None` means no limit.
fn thrust_limit(wheels: &[WheelConstraint]) -> Option<f32> {
    let driven = wheels.iter().filter(|wheel| is_driven(wheel));
    mean(driven.filter_map(WheelConstraint::ground_friction)).filter(|friction| *friction < 1.0)
}

/// Something that the gearbox turns.
#[derive(Default)]
struct Shaft {
    spin: f32,
    /// The spin that a unit angular impulse adds.
    inverse_inertia: f32,
}

/// The differential's carrier.
fn carrier(wheels: &[WheelConstraint]) -> Shaft {
    let mut carrier = Shaft::default();
    for WheelConstraint { tire, .. } in wheels {
        carrier.spin += tire.drive_share * tire.spin;
        carrier.inverse_inertia += tire.drive_share * tire.drive_share * tire.inverse_inertia;
    }
    carrier
}

/// Shares an angular impulse among the driven wheels.
fn turn_carrier(wheels: &mut [WheelConstraint], impulse: f32) {
    for WheelConstraint { tire, .. } in wheels {
        tire.spin += impulse * tire.drive_share * tire.inverse_inertia;
    }
}

/// Moves an angular impulse from the carrier to the wheel at `index`.
fn move_from_carrier(wheels: &mut [WheelConstraint], index: usize, impulse: f32) {
    if impulse != 0.0 {
        turn_carrier(wheels, -impulse);
        let tire = &mut wheels[index].tire;
        tire.spin += impulse * tire.inverse_inertia;
    }
}

/// Brings the wheel at `index` to the carrier's speed, as far as the differential locks.
fn solve_differential(wheels: &mut [WheelConstraint], index: usize) {
    let tire = &wheels[index].tire;
    // A wheel that takes the whole drive always turns with the carrier.
    if tire.max_differential_impulse <= 0.0 || tire.drive_share >= 1.0 {
        return;
    }
    let carrier = carrier(wheels);
    // The wheel is itself a part of the carrier, which accounts for the term with its share.
    let inverse_inertia =
        carrier.inverse_inertia + (1.0 - 2.0 * tire.drive_share) * tire.inverse_inertia;
    let error = carrier.spin + tire.spin_offset - tire.spin;
    let to_match = tire.differential_impulse + error / inverse_inertia;
    let change =
        clamp_magnitude(to_match, tire.max_differential_impulse) - tire.differential_impulse;
    wheels[index].tire.differential_impulse += change;
    move_from_carrier(wheels, index, change);
}
