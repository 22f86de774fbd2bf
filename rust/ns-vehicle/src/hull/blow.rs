//! What a moving hull does to the rigid bodies in its way.
//!
//! - A body that the hull could pass through is met as a wall is, but the two share the cut in speed
//!   by their masses. So is a low body at ordinary speeds: once that is deep in the hull, the
//!   engine's shortest way out is downwards, which presses it through the ground.
//! - Litter is kicked ahead and aside, as by a rounded bumper. Pushed straight ahead, it would
//!   tumble under the hull and lever the vehicle into the air.

use glam::Vec3;
use ns_collision::{BodyId, Convex, Nearby};
use rapier3d::prelude::Pose;

use super::{Hull, Impact, Obstacle, SKIN, first_impact};
use crate::{BodyState, Chassis};

/// The most blows in one tick.
const MAX_BLOWS: usize = 8;
/// A piece that is less tall than this can get wedged under a hull, in metres.
const LOW_PIECE: f32 = 0.5;
/// Litter is smaller than this in every direction, in metres.
const LITTER_SIZE: f32 = 0.9;
/// It also has less than this share of the vehicle's mass.
const LITTER_MASS_SHARE: f32 = 0.5;
/// How far a kick goes aside for each metre ahead.
const KICK_SLANT: f32 = 0.4;
/// A kick's coefficient of restitution. It lets the litter outrun the hull until it is clear.
const KICK_BOUNCE: f32 = 0.3;
/// A hull kicks only with its sides: the least sine between a contact's normal and its up.
const MIN_KICK_STEEPNESS: f32 = 0.3;

/// An impulse that a hull gives to a rigid body. The hull's own body takes the opposite.
#[derive(Clone, Copy, Debug)]
pub struct Blow {
    /// The body that is hit.
    pub body: BodyId,
    /// Through its centre of mass, in N·s.
    pub impulse: Vec3,
}

/// The body that an [`Obstacle`] is a piece of.
struct Target<'a> {
    body: &'a Chassis,
    is_litter: bool,
}

impl Hull {
    /// Whether two bodies close on each other by more than a hull's skin in a tick.
    pub fn may_hit(own: &BodyState, other: &BodyState, delta: f32) -> bool {
        own.linear.distance(other.linear) * delta > SKIN
    }

    /// The blows that keep the hull from getting deep into any of `others` in this tick. `moving`
    /// has the velocity of the coming tick, and `nearby` holds the shapes of `others`.
    pub fn hit_bodies(
        &self,
        moving: &Chassis,
        others: &[Chassis],
        nearby: &Nearby,
        delta: f32,
    ) -> Vec<Blow> {
        let (targets, mut obstacles): (Vec<_>, Vec<_>) = (nearby.convexes(moving.center()))
            .filter_map(|(body, piece)| {
                let other = others.iter().find(|other| other.id == body.id)?;
                self.target(moving, other, piece, delta)
            })
            .unzip();
        if obstacles.is_empty() {
            return Vec::new();
        }

        let cores = self.cores(moving);
        let mut velocity = moving.body.linear;
        let mut blows = Vec::new();
        while blows.len() < MAX_BLOWS
            && let Some(impact) = first_impact(&cores, velocity, &obstacles, delta)
        {
            let Target { body: other, is_litter } = targets[impact.obstacle];
            let closing = velocity - obstacles[impact.obstacle].velocity;
            let kick = is_litter.then(|| kick(moving, other, &impact, closing)).flatten();
            let (direction, speed_change) =
                kick.unwrap_or((-impact.normal, impact.excess_speed(delta)));

            let own_response = moving.free_linear(direction) / moving.mass;
            let other_response = other.free_linear(direction) / other.mass;
            let strength = speed_change / direction.dot(own_response + other_response);
            if !strength.is_finite() {
                break;
            }
            velocity -= own_response * strength;
            for (target, obstacle) in targets.iter().zip(&mut obstacles) {
                if target.body.id == other.id {
                    obstacle.velocity += other_response * strength;
                }
            }
            blows.push(Blow { body: other.id, impulse: direction * strength });
        }
        blows
    }

    /// A `piece` of `other` as the sweep meets it, or `None` if the engine can be left to meet it.
    fn target<'a>(
        &self,
        moving: &Chassis,
        other: &'a Chassis,
        (mut place, shape): Convex,
        delta: f32,
    ) -> Option<(Target<'a>, Obstacle)> {
        let closing = BodyState { linear: moving.body.linear - other.body.linear, ..moving.body };
        let to_own_axes = Pose::from_rotation(moving.body.rotation.inverse());
        let size = shape.compute_aabb(&(to_own_axes * place)).extents();
        let is_litter =
            size.max_element() < LITTER_SIZE && other.mass < LITTER_MASS_SHARE * moving.mass;
        if is_litter {
            // The sweep lets a piece in by two skins, and under the hull by one. Litter must be
            // kicked before it touches, so it is taken to be that much nearer and higher.
            let heading = closing.linear.reject_from_normalized(moving.body.up());
            place.translation += (moving.body.up() - 2.0 * heading.normalize_or_zero()) * SKIN;
        }
        let is_swept = is_litter || size.y < LOW_PIECE || self.needs_sweep(&closing, delta);
        let obstacle = Obstacle { piece: (place, shape), velocity: other.body.linear };
        is_swept.then_some((Target { body: other, is_litter }, obstacle))
    }
}

/// The direction in which `moving` kicks `litter`, and the change of their `closing` velocity along
/// that. The kick is level, since the ground would take up any downward part.
fn kick(moving: &Chassis, litter: &Chassis, impact: &Impact, closing: Vec3) -> Option<(Vec3, f32)> {
    let up = moving.body.up();
    let ahead = -impact.normal.reject_from_normalized(up);
    if ahead.length() < MIN_KICK_STEEPNESS {
        return None;
    }
    let across = up.cross(closing).normalize_or_zero();
    let outwards = across * across.dot(litter.center() - moving.center()).signum();
    let direction = (ahead.normalize() + outwards * KICK_SLANT).normalize();
    let speed = closing.dot(direction);
    (speed > 0.0).then_some((direction, speed * (1.0 + KICK_BOUNCE)))
}
