//! Picks the gear of an automatic gearbox.
//!
//! The revs or the speed say when a change is due. On a hill, or with a heavy load, a change up that
//! is due may slow the vehicle until it has to change down again, and so on for ever. So the gearbox
//! measures what holds the vehicle back, and changes up only to a gear that it can stay in.

use ns_core::smoothing_factor;

use super::drivetrain::ForcePoint;
use super::engine::RPM_PER_RADIAN;
use super::transmission::ShiftMode;
use crate::readings::CRAWL_SPEED;
use crate::wheel::Wheel;
use crate::{STANDARD_GRAVITY, Vehicle};

/// With no throttle, the shift points fall to this fraction of their settings.
const COASTING_SHIFT_SCALE: f32 = 0.55;
/// A change down must land below this fraction of the point for changing up, or the gearbox hunts.
const HYSTERESIS: f32 = 0.85;
/// Wheels that turn faster than this times the ground's speed are spinning, which earns no gear.
const MAX_WHEELSPIN: f32 = 1.15;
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
        if self.state.readings.speed() < CRAWL_SPEED {
            self.state.road_load = 0.0;
            return;
        }
        let mut drive = 0.0;
        for wheel in &self.wheels {
            let Some(contact) = wheel.state.contact else { continue };
            // The tyre's force is what its rolling resistance has left of the drive.
            drive += contact.force.x + contact.load * wheel.rolling_resistance();
        }
        if self.settings.drivetrain.force_point == ForcePoint::CenterOfMass {
            let powertrain = &self.state.powertrain;
            drive += self.drive_force(powertrain.clutch_torque, powertrain.gear);
        }
        let acceleration = -self.state.readings.acceleration.z;
        let measured =
            (drive / self.chassis.mass - acceleration).clamp(-MAX_ROAD_LOAD, MAX_ROAD_LOAD);
        self.state.road_load +=
            (measured - self.state.road_load) * smoothing_factor(ROAD_LOAD_TIME, delta);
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
    let now = OperatingPoint::present(vehicle);
    while gear < vehicle.top_gear()
        && now.shift_progress(gear) >= 1.0
        && can_stay_in(vehicle, gear + 1)
    {
        gear += 1;
    }
    while now.is_too_slow_for(gear) {
        gear -= 1;
    }
    gear
}

/// Whether the vehicle would keep `gear` after changing up to it.
fn can_stay_in(vehicle: &Vehicle, gear: i32) -> bool {
    let now = OperatingPoint::present(vehicle);
    let road_load = vehicle.state.road_load;
    let speed_lost = road_load.max(0.0) * vehicle.settings.transmission.shift_time;
    let after = OperatingPoint::rolling(vehicle, now.speed - speed_lost * SHIFT_LOSS_RESERVE);
    let pull = after.acceleration_in(gear);
    let holds_its_speed = pull >= road_load * PULL_RESERVE + brake_deceleration(vehicle);
    // With little throttle the engine brakes, and does so less in the higher gear.
    let is_no_worse = pull >= now.acceleration_in(gear - 1);
    (holds_its_speed || is_no_worse) && !after.is_too_slow_for(gear)
}

/// The deceleration that the brakes give, in m/s².
fn brake_deceleration(vehicle: &Vehicle) -> f32 {
    let forces = vehicle.grounded_wheels().map(|wheel| {
        let Wheel { demand, state, .. } = wheel;
        (demand.brake_torque + demand.handbrake_torque + state.brake_torque) / wheel.radius()
    });
    forces.sum::<f32>() / vehicle.chassis.mass
}

/// The vehicle at one speed, for asking how each gear would do there.
struct OperatingPoint<'a> {
    vehicle: &'a Vehicle,
    /// The speed over the ground, in m/s.
    speed: f32,
    /// The spin of the driven wheels, in rad/s.
    spin: f32,
}

impl<'a> OperatingPoint<'a> {
    /// The vehicle at `speed`, on wheels that do not slip.
    fn rolling(vehicle: &'a Vehicle, speed: f32) -> Self {
        let speed = speed.max(0.0);
        Self { vehicle, speed, spin: speed / vehicle.layout.drive_radius.max(f32::EPSILON) }
    }

    /// The vehicle at its present speed.
    fn present(vehicle: &'a Vehicle) -> Self {
        let rolling = Self::rolling(vehicle, vehicle.state.readings.speed());
        let spin = vehicle.carrier_spin().min(rolling.spin * MAX_WHEELSPIN).max(rolling.spin);
        Self { spin, ..rolling }
    }

    fn rpm(&self, gear: i32) -> f32 {
        self.spin * self.vehicle.overall_ratio(gear) * RPM_PER_RADIAN
    }

    /// The revs in `gear`, on the scale of the settings' shift points.
    fn scaled_revs(&self, gear: i32) -> f32 {
        let shift_point_scale = COASTING_SHIFT_SCALE
            + (1.0 - COASTING_SHIFT_SCALE) * self.vehicle.state.powertrain.recent_throttle;
        self.rpm(gear) / (self.vehicle.settings.engine.max_rpm * shift_point_scale)
    }

    /// How far the vehicle is through `gear`: at 1 the change up is due.
    fn shift_progress(&self, gear: i32) -> f32 {
        let settings = &self.vehicle.settings.transmission;
        if settings.mode == ShiftMode::AutomaticBySpeed {
            settings.shift_speeds.get(gear as usize - 1).map_or(0.0, |limit| self.speed / limit)
        } else {
            self.scaled_revs(gear) / settings.shift_up_point
        }
    }

    /// Whether the change down from `gear` is due.
    fn is_too_slow_for(&self, gear: i32) -> bool {
        let settings = &self.vehicle.settings.transmission;
        let is_labouring = settings.mode == ShiftMode::AutomaticBySpeed
            || self.scaled_revs(gear) < settings.shift_down_point;
        gear > 1 && is_labouring && self.shift_progress(gear - 1) < HYSTERESIS
    }

    /// The acceleration that the engine gives in `gear` at the recent throttle, in m/s².
    fn acceleration_in(&self, gear: i32) -> f32 {
        let vehicle = self.vehicle;
        let powertrain = &vehicle.state.powertrain;
        let throttle = powertrain.recent_throttle;
        // A script that replaces the engine may make more than the torque curve says.
        let surplus =
            (powertrain.engine_torque - vehicle.torque_at(powertrain.rpm, throttle)).max(0.0);
        let rpm = self.rpm(gear).min(vehicle.settings.engine.max_rpm);
        let torque = vehicle.torque_at(rpm, throttle) + surplus;
        vehicle.drive_force(torque, gear) / vehicle.chassis.mass
    }
}
