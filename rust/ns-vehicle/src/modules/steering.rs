//! Turns the steered wheels.
//!
//! 1. The steering follows the input at a limited rate.
//! 2. It is scaled by the angle that is available at the present speed, and counter-steer is added.
//! 3. Ackermann geometry turns the inner wheel further than the outer one.
//! 4. While the tail slides, a torque on the body lets the driver aim the drift.
//!
//! On a tracked vehicle, [`super::tracks`] replaces steps 2 to 4.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use ns_core::{angle, range, unlimited};

use crate::layout::mean;
use crate::readings::CRAWL_SPEED;
use crate::{Vehicle, ramp};

/// The tail's slip angle from which it counts as sliding, in radians: most of its grip is used.
const SLIDE_ANGLE: f32 = 0.07;
/// Below this speed in m/s there is no slide to catch.
const MIN_SLIDE_SPEED: f32 = 3.0;
/// What the built-in speed limit adds to the angle of the tightest turn, in radians.
const SPARE_ANGLE: f32 = 0.015;
/// The fraction of the grip that the built-in speed limit uses in reverse, where a vehicle that
/// understeers would spin.
const REVERSE_GRIP: f32 = 0.4;

ns_core::choice! {
    /// What turns a vehicle.
    pub enum SteeringMode {
        /// Some of its wheels turn.
        Wheels,
        /// The wheels on its two sides run at different speeds.
        Tracks,
    }
}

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
        /// Whether the vehicle steers with wheels or with tracks: see the MODE constants.
        mode: SteeringMode = SteeringMode::Wheels, unlimited();
        /// How fast a tracked vehicle turns on the spot at full steering. At speed it turns more slowly.
        track_turn_rate: f32 = 1.2, range(0.01, 20.0, "rad/s").slider(3.0);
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
    pub fn available_steer_angle(&self) -> f32 {
        let settings = &self.settings.steering;
        let max_angle = self.layout.max_steer_angle;
        let speed = self.state.readings.local_velocity.with_y(0.0).length();
        let limited = |amount: f32| max_angle * (1.0 + (settings.limited_lock - 1.0) * amount);
        match settings.speed_limit_mode {
            SpeedLimitMode::None => max_angle,
            SpeedLimitMode::Constant => limited(f32::from(speed >= settings.limit_speed)),
            SpeedLimitMode::Linear => limited((speed / settings.limit_speed).min(1.0)),
            SpeedLimitMode::Curve => match self.settings.speed_limit_curve.sample(speed) {
                Some(fraction) => max_angle * fraction.clamp(0.0, 1.0),
                None => self.grip_limited_angle(speed).min(max_angle),
            },
        }
    }

    /// The curvature of the tightest turn at a low speed, in 1/m.
    pub(crate) fn max_curvature(&self) -> f32 {
        const ON_TRACKS: f32 = 0.5;
        let on_wheels = libm::tanf(self.layout.max_steer_angle) / self.layout.wheelbase;
        if self.has_tracks() { ON_TRACKS } else { on_wheels.max(f32::EPSILON) }
    }

    /// The steering input that gives a turn of this curvature, positive to the right.
    pub(crate) fn steer_for(&self, curvature: f32) -> f32 {
        let steer = if self.has_tracks() {
            let speed = self.state.readings.speed().abs().max(MIN_SLIDE_SPEED);
            curvature * speed / self.available_turn_rate()
        } else {
            let angle = libm::atanf(curvature * self.layout.wheelbase);
            angle / self.available_steer_angle().max(f32::EPSILON)
        };
        steer.clamp(-1.0, 1.0)
    }

    /// The steering angle of the tightest turn that the tyres can hold at `speed`.
    fn grip_limited_angle(&self, speed: f32) -> f32 {
        let friction = mean(self.wheels.iter().map(|wheel| wheel.setup.tire.friction));
        let is_reversing = self.state.readings.speed() < 0.0;
        let grip = friction.unwrap_or_default() * if is_reversing { REVERSE_GRIP } else { 1.0 };
        let cornering_compliance = |is_front: bool| {
            let axle = self.wheels.iter().filter(|wheel| wheel.role.is_front == is_front);
            mean(axle.map(|wheel| wheel.setup.tire.cornering_stiffness.recip())).unwrap_or_default()
        };
        // Near their limit the tyres slip about twice as far as their stiffness says.
        let understeer =
            2.0 * grip * (cornering_compliance(true) - cornering_compliance(false)).max(0.0);

        let load_per_mass =
            self.effective_gravity().length() + self.downforce() / self.chassis.mass;
        let kinematic_angle = if speed > CRAWL_SPEED {
            libm::atan2f(self.layout.wheelbase * grip * load_per_mass.max(0.0), speed * speed)
        } else {
            // At a standstill any turn holds, even with no weight on the tyres.
            FRAC_PI_2
        };
        kinematic_angle + understeer + SPARE_ANGLE
    }

    /// How far the wheels turn into a slide by themselves, positive to the right.
    pub(crate) fn counter_steer_angle(&self) -> f32 {
        let settings = &self.settings.steering;
        if settings.enabled { settings.counter_steer * self.slide_angle() } else { 0.0 }
    }

    /// How far the tail's slip angle is beyond [`SLIDE_ANGLE`], positive to the right.
    fn slide_angle(&self) -> f32 {
        let readings = &self.state.readings;
        let tail_distance = self.layout.pivot_z - self.chassis.center_of_mass.z;
        let sideways_speed = readings.local_velocity.x + readings.yaw_rate * tail_distance;
        let slip = libm::atan2f(sideways_speed, readings.speed());
        let can_slide = readings.speed() > MIN_SLIDE_SPEED && !readings.is_airborne;
        if can_slide { slip - slip.clamp(-SLIDE_ANGLE, SLIDE_ANGLE) } else { 0.0 }
    }
}

/// The numbers are those of the steps at the top of this file.
pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let settings = &vehicle.settings.steering;
    let layout = vehicle.layout;
    if !settings.enabled || layout.max_steer_angle <= 0.0 && !vehicle.has_tracks() {
        return;
    }

    // 1.
    let last = vehicle.state.applied.steer;
    let target = vehicle.state.effective_input().controls.steer;
    let is_returning = (target - last) * last < 0.0;
    let time = if is_returning { settings.return_time } else { settings.response_time };
    let steer = ramp(last, target, time, delta);
    vehicle.state.applied.steer = steer;
    if vehicle.has_tracks() {
        return super::tracks::steer(vehicle);
    }

    // 2.
    let angle = steer * vehicle.available_steer_angle() + vehicle.counter_steer_angle();
    let fraction = (angle / layout.max_steer_angle).clamp(-1.0, 1.0);

    // 3.
    for wheel in vehicle.wheels.iter_mut().filter(|wheel| wheel.role.max_steer_angle != 0.0) {
        let position = wheel.mount.position;
        let tangent = libm::tanf(fraction * wheel.role.max_steer_angle);
        let wheelbase = layout.pivot_z - position.z;
        let curvature = if wheelbase.abs() > f32::EPSILON { tangent / wheelbase } else { 0.0 };
        // How far the wheel is towards the centre of the turn, as a fraction of the turn's radius.
        let inwards = settings.ackermann * position.x * curvature;
        wheel.state.steer_angle = libm::atan2f(tangent, (1.0 - inwards).max(0.0));
    }

    // 4.
    let slide = (vehicle.slide_angle().abs() / SLIDE_ANGLE).min(1.0);
    let yaw_acceleration = -steer * settings.drift_torque * slide;
    if yaw_acceleration != 0.0 {
        vehicle.state.torque += vehicle.chassis.torque_for(Vec3::Y * yaw_acceleration);
    }
}
