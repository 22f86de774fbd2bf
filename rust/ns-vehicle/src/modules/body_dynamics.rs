//! How the body rolls and pitches, beyond what the springs do.

use glam::{Vec2, Vec3};
use ns_core::{angle, range, unlimited};

use crate::layout::mean;
use crate::readings::CRAWL;
use crate::{STANDARD_GRAVITY, Vehicle, square};

/// The share of the moment that would tip the vehicle which the tyres may use. The rest is left for
/// the body's swing.
const TIPPING_SHARE: f32 = 0.7;
/// The sine of the most lean that rollover protection makes up for. More is a crash, not a turn.
const GUARDED_LEAN: f32 = 0.25;
/// The speed in m/s at which lean steer has its whole effect.
const LEAN_SPEED: f32 = 10.0;
/// A two-wheeler leans for a turn of at most this many times the one that it steers. A leaning
/// wheel turns more tightly than its angle says.
const STEERING_RESERVE: f32 = 2.0;
/// A two-wheeler that leans further than this has fallen, in radians.
const FALLEN_LEAN: f32 = 75_f32.to_radians();
/// A two-wheeler that moves sideways faster than this, and faster than it rolls, has been knocked
/// off balance, in m/s.
const KNOCKED_SPEED: f32 = 2.0;
/// The most torque that a rider balances with, over the weight times the centre of mass's height.
const RIDER_STRENGTH: f32 = 4.0;
/// The same for the stand of a parked two-wheeler. It holds a lean of up to 30 degrees.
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

/// What keeps a two-wheeler up.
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
    let (mut support, mut force) = (Vec3::ZERO, Vec3::ZERO);
    for wheel in &mut vehicle.wheels {
        let is_front = wheel.role.is_front;
        wheel.demand.anti_roll =
            if is_front { settings.front_anti_roll } else { settings.rear_anti_roll };
        let contact = wheel.state.contact.unwrap_or_default();
        let (sin, cos) = libm::sincosf(wheel.state.steer_angle);
        support += contact.normal * contact.load;
        force += Vec3::new(sin, 0.0, -cos) * contact.force.x;
        force += Vec3::new(cos, 0.0, sin) * contact.force.y;
    }

    // What the tyres' forces do to the body, from the height of the ground.
    let (layout, readings) = (vehicle.layout, vehicle.state.readings);
    let moment = (Vec3::NEG_Y * layout.height).cross(force);
    let mut torque = Vec3::X * moment.x * settings.extra_pitch;
    if settings.rollover_protection {
        torque -= excess(vehicle, moment + torque, support);
    }
    if layout.is_single_track && settings.balance {
        vehicle.roll_motor = roll_motor(vehicle);
    }
    vehicle.state.torque += vehicle.chassis.body.rotation * torque;

    let lean = vehicle.state.applied.steer * (readings.speed().abs() / LEAN_SPEED).min(1.0);
    if lean * settings.lean_steer != 0.0 && !readings.is_airborne {
        vehicle.state.torque +=
            vehicle.chassis.torque_for(Vec3::NEG_Z * lean * settings.lean_steer);
    }
}

/// How far `moment`, with that of the body's own lean, is beyond what the wheels can safely hold.
/// `support` is the ground's push, in world space.
fn excess(vehicle: &Vehicle, moment: Vec3, support: Vec3) -> Vec3 {
    let (layout, load) = (vehicle.layout, support.length());
    let lean = (vehicle.chassis.body.rotation.inverse() * support).with_y(0.0);
    let lean = lean.clamp_length_max(GUARDED_LEAN * load);
    let moment = moment + (Vec3::NEG_Y * layout.height).cross(lean);
    // Where the ground must push to answer that, from the centre of mass, times the load.
    let needed = Vec2::new(-moment.z, moment.x);
    let held = vehicle.tipping_lines().fold(needed, |push, (out, distance)| {
        push - out * (push.dot(out) - TIPPING_SHARE * load * distance).max(0.0)
    });
    let beyond = needed - held;
    Vec3::new(beyond.y, 0.0, -beyond.x)
}

/// The balance of a two-wheeler, unless it has fallen or has been knocked sideways.
fn roll_motor(vehicle: &Vehicle) -> Option<RollMotor> {
    let (body, readings) = (&vehicle.chassis.body, &vehicle.state.readings);
    let gravity = vehicle.felt_gravity();
    let up = (-gravity).normalize_or(body.up());
    let lean = libm::atan2f(-body.right().dot(up), body.up().dot(up));
    let speed = readings.speed().abs();
    let sideways_speed = (body.rotation * readings.local_velocity).dot(body.forward().cross(up));
    let is_knocked = !readings.is_airborne && sideways_speed.abs() > KNOCKED_SPEED.max(speed);
    if is_knocked || lean.abs() > FALLEN_LEAN {
        return None;
    }
    let is_on_stand = vehicle.state.switches.parked && speed < CRAWL;
    let strength = if is_on_stand { STAND_STRENGTH } else { RIDER_STRENGTH };
    let weight = vehicle.chassis.mass * gravity.length().max(STANDARD_GRAVITY);
    // A centre of mass may have been put on the ground, or under it, to steady the vehicle.
    let height = vehicle.layout.height.max(vehicle.layout.drive_radius);
    Some(RollMotor { rate: roll_rate(vehicle, up, lean), max_torque: strength * weight * height })
}

/// The roll that brings a two-wheeler to the lean at which its weight and the turn balance.
fn roll_rate(vehicle: &Vehicle, up: Vec3, lean: f32) -> f32 {
    let (settings, body) = (&vehicle.settings.body_dynamics, &vehicle.chassis.body);
    let gravity = vehicle.felt_gravity();
    let readings = &vehicle.state.readings;
    let turn = if readings.is_airborne { 0.0 } else { -body.angular.dot(up) * readings.speed() };
    // A kerb makes it yaw too. Leaning into that would tighten the turn until it spins.
    let steered = steered_turn(vehicle) * STEERING_RESERVE;
    let turn = turn.min(steered.max(0.0)).max(steered.min(0.0));
    let most = settings.max_lean_angle;
    // Pointing straight up or down, the vehicle has no lean to speak of.
    let level = up.cross(body.forward()).length();
    (libm::atan2f(turn, gravity.length()).clamp(-most, most) - lean) * level / settings.lean_time
}

/// The acceleration to the right that the wheels' angles would give on tyres that do not slip.
/// Counter-steer can lessen it, but makes no turn of its own.
fn steered_turn(vehicle: &Vehicle) -> f32 {
    let end = |is_front: bool| {
        let wheels = || vehicle.wheels.iter().filter(move |wheel| wheel.role.is_front == is_front);
        let slant = mean(wheels().map(|wheel| libm::tanf(wheel.state.steer_angle)));
        let place = mean(wheels().map(|wheel| wheel.mount.position.z));
        slant.zip(place)
    };
    let Some(((front_slant, front), (rear_slant, rear))) = end(true).zip(end(false)) else {
        return 0.0;
    };
    let slant = front_slant - rear_slant;
    let helped = libm::tanf(vehicle.counter_steer_angle());
    let slant = slant - helped.max(slant.min(0.0)).min(slant.max(0.0));
    square(vehicle.state.readings.speed()) * slant / (rear - front)
}
