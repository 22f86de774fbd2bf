//! Picks the gear of an automatic gearbox.
//!
//! The revs or the speed say when a change is due. On a hill, or with a heavy load, a change up that
//! is due may slow the vehicle until it has to change down again, and so on for ever. So the gearbox
//! measures what holds the vehicle back, and changes up only to a gear that it can stay in.

use super::drivetrain::ForcePoint;
use super::engine::RPM_PER_RADIAN;
use super::transmission::ShiftMode;
use crate::readings::CRAWL;
use crate::{STANDARD_GRAVITY, Vehicle, easing};

/// With no throttle, the shift points fall to this share of their settings.
const GENTLE_SHIFT: f32 = 0.55;
/// A change down must land below this share of the point for changing up, or the gearbox hunts.
const HYSTERESIS: f32 = 0.85;
/// Wheels that turn faster than this times the ground's speed are spinning, which earns no gear.
const WHEELSPIN: f32 = 1.15;
/// The time over which the road load is averaged, in seconds.
const ROAD_LOAD_TIME: f32 = 0.25;
/// A greater road load than this is a collision, and counts as this much, in m/s².
const MAX_ROAD_LOAD: f32 = STANDARD_GRAVITY;
/// A higher gear must pull this many times the road load, since that is only an estimate.
const PULL_RESERVE: f32 = 1.05;
/// A gear change is taken to cost this many times the speed that the road load takes in its time,
/// since the drive needs a moment more to build up again.
const SHIFT_LOSS_RESERVE: f32 = 1.25;

impl Vehicle {
    /// Updates [`VehicleState::road_load`](crate::VehicleState::road_load): the part of the last
    /// tick's drive that did not become acceleration.
    pub(crate) fn measure_road_load(&mut self, delta: f32) {
        if self.state.readings.speed() < CRAWL {
            self.state.road_load = 0.0;
            return;
        }
        let mut drive = 0.0;
        for wheel in &self.wheels {
            let Some(contact) = wheel.state.contact else { continue };
            // The tyre's force is what its rolling resistance has left of the drive.
            drive += contact.force.x + contact.load * wheel.setup.tire.rolling_resistance;
        }
        if self.settings.drivetrain.force_point == ForcePoint::CenterOfMass {
            let power = &self.state.powertrain;
            drive += self.drive_force(power.clutch_torque, power.gear);
        }
        let acceleration = -self.state.readings.acceleration.z;
        let measured =
            (drive / self.chassis.mass - acceleration).clamp(-MAX_ROAD_LOAD, MAX_ROAD_LOAD);
        self.state.road_load += (measured - self.state.road_load) * easing(ROAD_LOAD_TIME, delta);
    }

    /// The force at the tyres from `torque` at the engine, in `gear`.
    fn drive_force(&self, torque: f32, gear: i32) -> f32 {
        let at_wheels = torque * self.overall_ratio(gear) * self.settings.transmission.efficiency;
        at_wheels / self.layout.drive_radius.max(f32::EPSILON)
    }
}

/// The forward gear that an automatic gearbox should be in. A manual one keeps its gear.
pub(super) fn best_gear(vehicle: &Vehicle) -> i32 {
    let mut gear = vehicle.state.powertrain.gear;
    let is_manual = vehicle.settings.transmission.mode == ShiftMode::Manual;
    if is_manual || vehicle.state.switches.gear_ratio_override > 0.0 {
        return gear;
    }
    let now = Pace::of(vehicle);
    while gear < vehicle.top_gear() && now.progress(gear) >= 1.0 && can_stay_in(vehicle, gear + 1) {
        gear += 1;
    }
    while now.is_too_slow_for(gear) {
        gear -= 1;
    }
    gear
}

/// Whether the vehicle would keep `gear` after changing up to it.
fn can_stay_in(vehicle: &Vehicle, gear: i32) -> bool {
    let now = Pace::of(vehicle);
    let road_load = vehicle.state.road_load;
    let speed_lost = road_load.max(0.0) * vehicle.settings.transmission.shift_time;
    let after = Pace::rolling(vehicle, now.speed - speed_lost * SHIFT_LOSS_RESERVE);
    let pull = after.pull(gear);
    let holds_its_speed = pull >= road_load * PULL_RESERVE + braking(vehicle);
    // With little throttle the engine brakes, and does so less in the higher gear.
    let is_no_worse = pull >= now.pull(gear - 1);
    (holds_its_speed || is_no_worse) && !after.is_too_slow_for(gear)
}

/// What the brakes take from the drive, in m/s².
fn braking(vehicle: &Vehicle) -> f32 {
    let forces = vehicle.grounded_wheels().map(|wheel| {
        (wheel.demand.brake + wheel.demand.handbrake + wheel.state.brake_torque) / wheel.radius()
    });
    forces.sum::<f32>() / vehicle.chassis.mass
}

/// The vehicle at one speed.
struct Pace<'a> {
    vehicle: &'a Vehicle,
    /// Over the ground, in m/s.
    speed: f32,
    /// Of the driven wheels, in rad/s.
    spin: f32,
}

impl<'a> Pace<'a> {
    /// At `speed`, on wheels that do not slip.
    fn rolling(vehicle: &'a Vehicle, speed: f32) -> Self {
        let speed = speed.max(0.0);
        Self { vehicle, speed, spin: speed / vehicle.layout.drive_radius.max(f32::EPSILON) }
    }

    /// At the present speed.
    fn of(vehicle: &'a Vehicle) -> Self {
        let rolling = Self::rolling(vehicle, vehicle.state.readings.speed());
        let spin = vehicle.carrier_spin().min(rolling.spin * WHEELSPIN).max(rolling.spin);
        Self { spin, ..rolling }
    }

    fn rpm(&self, gear: i32) -> f32 {
        self.spin * self.vehicle.overall_ratio(gear) * RPM_PER_RADIAN
    }

    /// The revs in `gear`, on the scale of the settings' shift points.
    fn revs(&self, gear: i32) -> f32 {
        let eagerness = GENTLE_SHIFT + (1.0 - GENTLE_SHIFT) * self.vehicle.state.powertrain.effort;
        self.rpm(gear) / (self.vehicle.settings.engine.max_rpm * eagerness)
    }

    /// How far the vehicle is through `gear`: at 1 the change up is due.
    fn progress(&self, gear: i32) -> f32 {
        let settings = &self.vehicle.settings.transmission;
        if settings.mode == ShiftMode::AutomaticBySpeed {
            settings.shift_speeds.get(gear as usize - 1).map_or(0.0, |limit| self.speed / limit)
        } else {
            self.revs(gear) / settings.shift_up_point
        }
    }

    /// Whether the change down from `gear` is due.
    fn is_too_slow_for(&self, gear: i32) -> bool {
        let settings = &self.vehicle.settings.transmission;
        let is_labouring = settings.mode == ShiftMode::AutomaticBySpeed
            || self.revs(gear) < settings.shift_down_point;
        gear > 1 && is_labouring && self.progress(gear - 1) < HYSTERESIS
    }

    /// The acceleration that the engine gives in `gear` at the recent throttle, in m/s².
    fn pull(&self, gear: i32) -> f32 {
        let vehicle = self.vehicle;
        let power = &vehicle.state.powertrain;
        // A script that replaces the engine may make more than the torque curve says.
        let surplus = (power.engine_torque - vehicle.torque_at(power.rpm, power.effort)).max(0.0);
        let rpm = self.rpm(gear).min(vehicle.settings.engine.max_rpm);
        let torque = vehicle.torque_at(rpm, power.effort) + surplus;
        vehicle.drive_force(torque, gear) / vehicle.chassis.mass
    }
}
