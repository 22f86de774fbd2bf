//! How the body rolls and pitches, beyond what the springs do.
//!
//! - Anti-roll bars stiffen each axle against roll.
//! - Extra pitch and lean steer are torques for effect.
//! - Rollover protection cancels the part of the tyres' moment that would tip the vehicle over.
//! - A two-wheeler is balanced by a motor, which leans it as far as its turn needs.

use glam::{Vec2, Vec3};
use ns_core::{angle, range, unlimited};

use crate::layout::mean;
use crate::readings::CRAWL_SPEED;
use crate::{STANDARD_GRAVITY, Vehicle, square};

/// The tyres may use this fraction of the moment that would tip the vehicle. The rest is left for
/// the body's swing.
const SAFE_TIPPING_FRACTION: f32 = 0.7;
/// The sine of the greatest lean that rollover protection makes up for. More is a crash, not a turn.
const MAX_PROTECTED_LEAN: f32 = 0.25;
/// The speed in m/s at which lean steer has its whole effect.
const FULL_LEAN_STEER_SPEED: f32 = 10.0;
/// A two-wheeler leans for a turn of at most this many times the one that it steers. A leaning
/// wheel turns more tightly than its angle says.
const STEERING_RESERVE: f32 = 2.0;
/// A two-wheeler that leans further than this has fallen, in radians.
const FALLEN_LEAN: f32 = 75_f32.to_radians();
/// A two-wheeler that moves sideways faster than this, and faster than it rolls, has been knocked
/// off balance, in m/s.
const KNOCKED_SPEED: f32 = 2.0;
/// A rider's greatest balancing torque, divided by the weight and the centre of mass's height.
const RIDER_STRENGTH: f32 = 4.0;
/// The strength of a parked two-wheeler's stand, in the rider's units. It holds a lean of 30 degrees.
const STAND_STRENGTH: f32 = 0.5;

ns_core::table! {
    /// Roll, pitch and balance.
    pub struct BodyDynamicsSettings as body_dynamics_table {
        /// Off, only the springs hold the body, and a two-wheeler falls over.
        enabled: bool = true, unlimited();
        /// The front anti-roll bar's stiffness, as a share of what the springs alone set against roll.
        front_anti_roll: f32 = 0.5, range(0.0, 10.0, "").slider(3.0);
        /// The same at the rear.
        rear_anti_roll: f32 = 0.3, range(0.0, 10.0, "").slider(3.0);
        /// Keeps cornering, braking and power from tipping a tall vehicle. It does nothing until some wheels have lost most of their load; kerbs and crashes can still roll it.
        rollover_protection: bool = true, unlimited();
        /// Adds to the dive under braking and the squat under power. 1 doubles them, and -1 keeps the body level.
        extra_pitch: f32 = 0.0, range(-1.0, 5.0, "");
        /// Rolls the body into the turn with the steering, at speed. A negative value rolls it outwards.
        lean_steer: f32 = 0.0, range(-100.0, 100.0, "rad/s²");
        ["Two Wheels"]
        /// Keeps a vehicle whose wheels stand in one line upright, and leans it into turns. A hard blow from the side still knocks it over, and it then lies until [method NsVehicle.try_recover].
        balance: bool = true, unlimited();
        /// The furthest that it leans.
        max_lean_angle: f32 = 50_f32.to_radians(), angle(0.0, 65.0);
        /// How long it takes to reach most of a new lean.
        lean_time: f32 = 0.2, range(0.05, 5.0, "s").slider(1.0);
    }
}

/// The motor that keeps a two-wheeler upright. The solver applies its torque.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RollMotor {
    /// The rate of roll that it aims for, in rad/s.
    pub rate: f32,
    /// In N·m.
    pub max_torque: f32,
}

pub(crate) fn step(vehicle: &mut Vehicle, _delta: f32) {
    let settings = &vehicle.settings.body_dynamics;
    if !settings.enabled {
        return;
    }
    for wheel in &mut vehicle.wheels {
        wheel.demand.anti_roll =
            if wheel.role.is_front { settings.front_anti_roll } else { settings.rear_anti_roll };
    }

    // The tyres push at the height of the ground, so they roll and pitch the body.
    let tire_moment = (Vec3::NEG_Y * vehicle.layout.center_height).cross(local_tire_force(vehicle));
    let mut torque = Vec3::X * tire_moment.x * settings.extra_pitch;
    if settings.rollover_protection {
        torque -= tipping_excess(vehicle, tire_moment + torque);
    }
    vehicle.state.torque += vehicle.chassis.state.rotation * torque;

    if vehicle.layout.is_single_track && settings.balance {
        vehicle.roll_motor = roll_motor(vehicle);
    }

    let readings = vehicle.state.readings;
    let speed_factor = (readings.speed().abs() / FULL_LEAN_STEER_SPEED).min(1.0);
    let lean = vehicle.state.applied.steer * speed_factor;
    if lean * settings.lean_steer != 0.0 && !readings.is_airborne {
        vehicle.state.torque +=
            vehicle.chassis.torque_for(Vec3::NEG_Z * lean * settings.lean_steer);
    }
}

/// The sum of the tyres' forces in the last tick, in the body's space.
fn local_tire_force(vehicle: &Vehicle) -> Vec3 {
    let mut total = Vec3::ZERO;
    for wheel in &vehicle.wheels {
        let force = wheel.state.contact.unwrap_or_default().force;
        let (sin, cos) = libm::sincosf(wheel.state.steer_angle);
        total += Vec3::new(sin, 0.0, -cos) * force.x;
        total += Vec3::new(cos, 0.0, sin) * force.y;
    }
    total
}

/// The part of `moment` that is beyond what the wheels can safely hold, in the body's space.
fn tipping_excess(vehicle: &Vehicle, moment: Vec3) -> Vec3 {
    let mut support = Vec3::ZERO;
    for contact in vehicle.wheels.iter().filter_map(|wheel| wheel.state.contact) {
        support += contact.normal * contact.load;
    }
    let load = support.length();

    // The ground's support is not along the up of a body that leans, so it tips the body further.
    let sideways_support = (vehicle.chassis.state.rotation.inverse() * support).with_y(0.0);
    let sideways_support = sideways_support.clamp_length_max(MAX_PROTECTED_LEAN * load);
    let moment = moment + (Vec3::NEG_Y * vehicle.layout.center_height).cross(sideways_support);

    // To balance the moment, the centre of pressure must move this far from the centre of mass,
    // multiplied by the load. It can go only part of the way to each tipping line.
    let needed = Vec2::new(-moment.z, moment.x);
    let mut safe = needed;
    for line in vehicle.tipping_lines() {
        let limit = SAFE_TIPPING_FRACTION * load * line.distance;
        safe -= line.outwards * (safe.dot(line.outwards) - limit).max(0.0);
    }
    let excess = needed - safe;
    Vec3::new(excess.y, 0.0, -excess.x)
}

/// The motor that balances a two-wheeler, unless it has fallen or has been knocked sideways.
fn roll_motor(vehicle: &Vehicle) -> Option<RollMotor> {
    let body = &vehicle.chassis.state;
    let readings = &vehicle.state.readings;
    let gravity = vehicle.effective_gravity();
    let up = (-gravity).normalize_or(body.up());
    let lean = libm::atan2f(-body.right().dot(up), body.up().dot(up));
    let speed = readings.speed().abs();
    let sideways_speed = (body.rotation * readings.local_velocity).dot(body.forward().cross(up));
    let is_knocked = !readings.is_airborne && sideways_speed.abs() > KNOCKED_SPEED.max(speed);
    if is_knocked || lean.abs() > FALLEN_LEAN {
        return None;
    }
    let is_on_stand = vehicle.state.switches.parked && speed < CRAWL_SPEED;
    let strength = if is_on_stand { STAND_STRENGTH } else { RIDER_STRENGTH };
    let weight = vehicle.chassis.mass * gravity.length().max(STANDARD_GRAVITY);
    // A centre of mass may have been put on the ground, or under it, to steady the vehicle.
    let height = vehicle.layout.center_height.max(vehicle.layout.drive_radius);
    Some(RollMotor { rate: roll_rate(vehicle, up, lean), max_torque: strength * weight * height })
}

/// The rate of roll that brings a two-wheeler to the lean at which its weight and its turn balance.
fn roll_rate(vehicle: &Vehicle, up: Vec3, lean: f32) -> f32 {
    let settings = &vehicle.settings.body_dynamics;
    let body = &vehicle.chassis.state;
    let readings = &vehicle.state.readings;
    let cornering =
        if readings.is_airborne { 0.0 } else { -body.angular.dot(up) * readings.speed() };
    // A kerb makes the vehicle yaw too. Leaning into that would tighten the turn until it spins.
    let cornering = clamp_from_zero_to(cornering, steered_cornering(vehicle) * STEERING_RESERVE);
    let target_lean = libm::atan2f(cornering, vehicle.effective_gravity().length())
        .clamp(-settings.max_lean_angle, settings.max_lean_angle);
    // A vehicle that points straight up or down has no lean, so the motor fades out towards there.
    let pitch_cosine = up.cross(body.forward()).length();
    (target_lean - lean) * pitch_cosine / settings.lean_time
}

/// The acceleration to the right that the wheels' angles would give on tyres that do not slip, by the
/// bicycle model. Counter-steer can lessen it, but makes no turn of its own.
fn steered_cornering(vehicle: &Vehicle) -> f32 {
    // The tangent of the steering angle and the Z of the front or the rear wheels.
    let axle = |is_front: bool| {
        let wheels = || vehicle.wheels.iter().filter(move |wheel| wheel.role.is_front == is_front);
        let tangent = mean(wheels().map(|wheel| libm::tanf(wheel.state.steer_angle)));
        tangent.zip(mean(wheels().map(|wheel| wheel.mount.position.z)))
    };
    let Some((front_tangent, front_z)) = axle(true) else { return 0.0 };
    let Some((rear_tangent, rear_z)) = axle(false) else { return 0.0 };
    let tangent = front_tangent - rear_tangent;
    let counter_steer = clamp_from_zero_to(libm::tanf(vehicle.counter_steer_angle()), tangent);
    square(vehicle.state.readings.speed()) * (tangent - counter_steer) / (rear_z - front_z)
}

/// `value`, kept between zero and `bound`, which may be negative.
fn clamp_from_zero_to(value: f32, bound: f32) -> f32 {
    value.min(bound.max(0.0)).max(bound.min(0.0))
}
