//! Turns the steered wheels.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use ns_core::{angle, range, unlimited};

use crate::layout::mean;
use crate::readings::CRAWL;
use crate::{Vehicle, ramp};

/// The tail's slip angle from which it counts as sliding, in radians: most of its grip is used.
const SLIDE_ANGLE: f32 = 0.07;
/// Below this speed in m/s there is no slide to catch.
const SLIDE_SPEED: f32 = 3.0;
/// What the built-in speed limit adds to the angle of the tightest turn, in radians.
const SPARE_ANGLE: f32 = 0.015;
/// The share of the grip that it uses in reverse, where a vehicle that understeers would spin.
const REVERSE_GRIP: f32 = 0.4;

ns_core::choice! {
    /// How the lock shrinks with speed.
    pub enum SpeedLimitMode {
        /// It does not.
        None,
        /// To a fixed share, above a speed.
        Constant,
        /// Evenly, up to a speed.
        Linear,
        /// Along a curve.
        Curve,
    }
}

ns_core::table! {
    /// The steering.
    pub struct SteeringSettings as steering_table {
        /// Off, the wheels keep the angles that a script gives them.
        enabled: bool = true, unlimited();
        /// The front wheels' angle at full lock, while no wheel has a [member NsVehicleSuspension.max_steer_angle] of its own.
        default_steer_angle: f32 = 35_f32.to_radians(), angle(0.0, 80.0);
        /// How long the steering takes from straight ahead to full lock.
        response_time: f32 = 0.3, range(0.0, 10.0, "s").slider(1.0);
        /// How long it takes back.
        return_time: f32 = 0.15, range(0.0, 10.0, "s").slider(1.0);
        /// At 1 the inner wheel turns further, so that no tyre scrubs in a slow turn. At 0 the wheels stay parallel.
        ackermann: f32 = 1.0, range(0.0, 1.0, "");
        ["Speed Limit"]
        /// How the lock shrinks with speed: see the SPEED_LIMIT constants.
        speed_limit_mode: SpeedLimitMode = SpeedLimitMode::Curve, unlimited();
        /// The speed from which only [member limited_lock] is left, in the constant and linear modes.
        limit_speed: f32 = 25.0, range(0.0, 500.0, "m/s").slider(100.0);
        /// The share of the lock that is left at [member limit_speed].
        limited_lock: f32 = 0.2, range(0.0, 1.0, "");
        ["Slides"]
        /// How far the wheels turn into a slide by themselves. At 1 they follow the whole of it.
        counter_steer: f32 = 0.7, range(0.0, 1.0, "");
        /// Turns the body with the steering while the tail slides, so that a drift can be aimed.
        drift_torque: f32 = 0.0, range(0.0, 100.0, "rad/s²").slider(10.0);
    }
}

impl Vehicle {
    /// The steering angle that full input gives at the present speed.
    pub fn available_lock(&self) -> f32 {
        let (settings, lock) = (&self.settings.steering, self.layout.lock);
        let speed = self.state.readings.local_velocity.with_y(0.0).length();
        let limited = |progress: f32| lock * (1.0 + (settings.limited_lock - 1.0) * progress);
        match settings.speed_limit_mode {
            SpeedLimitMode::None => lock,
            SpeedLimitMode::Constant => limited(f32::from(speed >= settings.limit_speed)),
            SpeedLimitMode::Linear => limited((speed / settings.limit_speed).min(1.0)),
            SpeedLimitMode::Curve => match self.settings.speed_limit_curve.sample(speed) {
                Some(share) => lock * share.clamp(0.0, 1.0),
                None => self.gripping_lock(speed).min(lock),
            },
        }
    }

    fn gripping_lock(&self, speed: f32) -> f32 {
        let friction = mean(self.wheels.iter().map(|wheel| wheel.setup.tire.friction));
        let is_reversing = self.state.readings.speed() < 0.0;
        let grip = friction.unwrap_or_default() * if is_reversing { REVERSE_GRIP } else { 1.0 };
        let softness = |is_front: bool| {
            let at_end = self.wheels.iter().filter(|wheel| wheel.role.is_front == is_front);
            mean(at_end.map(|wheel| wheel.setup.tire.cornering_stiffness.recip()))
                .unwrap_or_default()
        };
        // Near their limit the tyres slip about twice as far as their stiffness says.
        let understeer = 2.0 * grip * (softness(true) - softness(false)).max(0.0);
        let pressing = self.felt_gravity().length() + self.downforce() / self.chassis.mass;
        let turn = libm::atan2f(self.layout.wheelbase * grip * pressing.max(0.0), speed * speed);
        // At a standstill, and with no weight, any turn holds.
        let turn = if speed > CRAWL { turn } else { FRAC_PI_2 };
        turn + understeer + SPARE_ANGLE
    }

    /// How far the wheels turn into a slide by themselves, positive to the right.
    pub(crate) fn counter_steer_angle(&self) -> f32 {
        let settings = &self.settings.steering;
        if settings.enabled { settings.counter_steer * self.slide() } else { 0.0 }
    }

    /// How far the tail's slip angle is beyond a slide's, positive to the right.
    fn slide(&self) -> f32 {
        let readings = &self.state.readings;
        let behind = self.layout.pivot - self.chassis.center_of_mass.z;
        let sideways = readings.local_velocity.x + readings.yaw_rate * behind;
        let slip = libm::atan2f(sideways, readings.speed());
        let can_slide = readings.speed() > SLIDE_SPEED && !readings.is_airborne;
        if can_slide { slip - slip.clamp(-SLIDE_ANGLE, SLIDE_ANGLE) } else { 0.0 }
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let (settings, layout) = (&vehicle.settings.steering, vehicle.layout);
    if !settings.enabled || layout.lock <= 0.0 {
        return;
    }
    let (steer, wanted) = (vehicle.state.applied.steer, vehicle.state.live_input().controls.steer);
    let is_returning = (wanted - steer) * steer < 0.0;
    let time = if is_returning { settings.return_time } else { settings.response_time };
    let steer = ramp(steer, wanted, time, delta);
    vehicle.state.applied.steer = steer;

    let slide = vehicle.slide();
    let angle = steer * vehicle.available_lock() + vehicle.counter_steer_angle();
    let share = (angle / layout.lock).clamp(-1.0, 1.0);
    for wheel in vehicle.wheels.iter_mut().filter(|wheel| wheel.role.lock != 0.0) {
        let place = wheel.mount.position;
        let tangent = libm::tanf(share * wheel.role.lock);
        let ahead = layout.pivot - place.z;
        let curvature = if ahead.abs() > f32::EPSILON { tangent / ahead } else { 0.0 };
        let inward = settings.ackermann * place.x * curvature;
        wheel.state.steer_angle = libm::atan2f(tangent, (1.0 - inward).max(0.0));
    }

    let turn = -steer * settings.drift_torque * (slide.abs() / SLIDE_ANGLE).min(1.0);
    if turn != 0.0 {
        vehicle.state.torque += vehicle.chassis.torque_for(Vec3::Y * turn);
    }
}
