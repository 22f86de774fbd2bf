//! The engine's flywheel, the clutch and the differential.

use glam::Vec3;

use super::body::{Axis, Body};
use super::corner::Corner;
use crate::Vehicle;
use crate::layout::mean;
use crate::modules::drivetrain::ForcePoint;
use crate::modules::engine::{EngineMode, RPM_PER_RADIAN};

/// What a closed clutch carries, over the engine's peak torque.
pub const CLUTCH_RESERVE: f32 = 2.0;

#[derive(Default)]
pub struct Driveline {
    /// Where the drive pushes the body instead of turning the wheels; it turns as a wheel would.
    thrust: Option<(Axis, f32)>,
    flywheel: Option<Flywheel>,
    /// The engine's turns for each turn of the wheels.
    ratio: f32,
    efficiency: f32,
    /// The clutch's impulse on the engine's side, and the most that it may be.
    clutch: f32,
    most_clutch: f32,
}

struct Flywheel {
    spin: f32,
    inertia: f32,
    /// The engine's impulse so far.
    fired: f32,
    /// What the throttle asks for, and the bounds within which the governors may change that.
    asked: f32,
    least: f32,
    most: f32,
    idle: f32,
    limit: f32,
}

impl Driveline {
    pub fn start(vehicle: &Vehicle, corners: &mut [Corner], body: &mut Body, delta: f32) -> Self {
        let (settings, power) = (&vehicle.settings, &vehicle.state.powertrain);
        let pulls = |corner: &Corner| corner.is_touching() && corner.tread.drive_share > 0.0;
        let pushes_body = settings.drivetrain.force_point == ForcePoint::CenterOfMass
            && corners.iter().any(pulls);
        let thrust = pushes_body.then(|| {
            let (forward, radius) = (body.rotation * Vec3::NEG_Z, vehicle.layout.drive_radius);
            let axis = body.axis(forward / radius, Vec3::ZERO);
            let ground = vehicle.chassis.body.linear.dot(forward) - vehicle.state.readings.speed();
            (axis, ground / radius)
        });
        let mut driveline = Self { thrust, ..Self::default() };
        for index in 0..corners.len() {
            couple(corners, index, corners[index].tread.coupling);
        }
        let usable = if pushes_body { usable_share(corners) } else { None };
        if settings.engine.mode == EngineMode::Arcade {
            let direction = power.gear.signum() as f32;
            let max_torque = usable.map_or(f32::MAX, |share| share * vehicle.peak_torque());
            let torque = power.engine_torque.min(max_torque).max(-max_torque);
            driveline.drive(corners, body, torque * direction * delta);
            return driveline;
        }

        let (peak, asked) = (vehicle.peak_torque(), power.engine_torque * delta);
        let is_running = vehicle.is_engine_running();
        let mut flywheel = Flywheel {
            spin: power.rpm / RPM_PER_RADIAN,
            inertia: vehicle.engine_inertia(),
            fired: 0.0,
            asked,
            least: asked.min(0.0),
            most: if is_running { asked.max(peak * delta) } else { asked.max(0.0) },
            idle: if is_running { vehicle.idle_rpm() / RPM_PER_RADIAN } else { 0.0 },
            limit: settings.engine.max_rpm / RPM_PER_RADIAN,
        };
        driveline.ratio = vehicle.overall_ratio(power.gear);
        driveline.efficiency = settings.transmission.efficiency;
        if driveline.ratio != 0.0 && corners.iter().any(|corner| corner.tread.drive_share > 0.0) {
            let most = power.clutch.max(0.0) * CLUTCH_RESERVE * asked.max(peak * delta);
            let most = usable.map_or(most, |share| most.min(share * peak * delta));
            driveline.most_clutch = most;
            driveline.clutch = (power.clutch_torque * delta).min(most).max(-most);
        }
        flywheel.spin -= driveline.clutch / flywheel.inertia;
        flywheel.fire();
        driveline.drive(corners, body, driveline.clutch * driveline.ratio * driveline.efficiency);
        Self { flywheel: Some(flywheel), ..driveline }
    }

    pub fn solve(&mut self, corners: &mut [Corner], body: &mut Body) {
        let (output, mobility) = match &self.thrust {
            Some((axis, ground)) => (body.speed_along(axis) - ground, axis.mobility),
            None => carrier(corners),
        };
        if let Some(flywheel) = self.flywheel.as_mut().filter(|_| self.most_clutch > 0.0) {
            let gain = self.ratio * self.efficiency;
            let mobility = flywheel.inertia.recip() + self.ratio * gain * mobility;
            let wanted = self.clutch + (flywheel.spin - self.ratio * output) / mobility;
            let change = wanted.min(self.most_clutch).max(-self.most_clutch) - self.clutch;
            self.clutch += change;
            flywheel.spin -= change / flywheel.inertia;
            flywheel.fire();
            self.drive(corners, body, change * gain);
        }
        for index in 0..corners.len() {
            solve_differential(corners, index);
        }
    }

    pub fn store(&self, vehicle: &mut Vehicle, delta: f32) {
        let power = &mut vehicle.state.powertrain;
        power.clutch_torque = self.clutch / delta;
        if let Some(flywheel) = &self.flywheel {
            power.rpm = flywheel.spin.max(0.0) * RPM_PER_RADIAN;
        }
    }

    /// Hands an impulse from the gearbox to the wheels.
    fn drive(&self, corners: &mut [Corner], body: &mut Body, impulse: f32) {
        match &self.thrust {
            Some((axis, _)) => body.push_along(axis, impulse),
            None => turn_carrier(corners, impulse),
        }
    }
}

impl Flywheel {
    /// Gives what the throttle asks for, or what keeps the engine between idle and its limit.
    fn fire(&mut self) {
        let to_reach = |spin: f32| self.fired + (spin - self.spin) * self.inertia;
        let governed = self.asked.min(to_reach(self.limit)).max(to_reach(self.idle));
        let fired = governed.min(self.most).max(self.least);
        self.spin += (fired - self.fired) / self.inertia;
        self.fired = fired;
    }
}

/// The share of the engine's peak torque that may push the body directly. No tyre limits that push,
/// so the friction of the ground under the driven wheels does. `None` where that is 1 or more.
fn usable_share(corners: &[Corner]) -> Option<f32> {
    let driven = corners.iter().filter(|corner| corner.tread.drive_share > 0.0);
    mean(driven.filter_map(Corner::ground_friction)).filter(|friction| *friction < 1.0)
}

/// The spin of the differential's carrier, and what a unit impulse adds to it.
fn carrier(corners: &[Corner]) -> (f32, f32) {
    corners.iter().fold((0.0, 0.0), |(spin, mobility), Corner { tread, .. }| {
        let share = tread.drive_share;
        (spin + share * tread.spin, mobility + share * share / tread.inertia)
    })
}

fn turn_carrier(corners: &mut [Corner], impulse: f32) {
    for Corner { tread, .. } in corners {
        tread.spin += impulse * tread.drive_share / tread.inertia;
    }
}

/// Moves an impulse from the carrier to one wheel.
fn couple(corners: &mut [Corner], index: usize, impulse: f32) {
    if impulse != 0.0 {
        turn_carrier(corners, -impulse);
        let tread = &mut corners[index].tread;
        tread.spin += impulse / tread.inertia;
    }
}

/// Keeps one wheel in step with the carrier, as far as the differential can.
fn solve_differential(corners: &mut [Corner], index: usize) {
    let tread = &corners[index].tread;
    // A wheel that is the whole of the drive is the carrier.
    if tread.most_coupling <= 0.0 || tread.drive_share >= 1.0 {
        return;
    }
    let (spin, mobility) = carrier(corners);
    let mobility = mobility + (1.0 - 2.0 * tread.drive_share) / tread.inertia;
    let wanted = tread.coupling + (spin - tread.spin) / mobility;
    let change = wanted.min(tread.most_coupling).max(-tread.most_coupling) - tread.coupling;
    corners[index].tread.coupling += change;
    couple(corners, index, change);
}
