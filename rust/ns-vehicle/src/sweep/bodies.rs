//! Sweeps the chassis against the rigid bodies in its way.
//!
//! - A body that the chassis could pass through is hit as a wall is, but the two share the cut in
//!   speed by their masses. A low body is swept even at ordinary speeds: once it is deep in the
//!   chassis, the engine's shortest way out is downwards, which presses it through the ground.
//! - Litter is kicked ahead and aside, as by a rounded bumper. Pushed straight ahead, it would
//!   tumble under the chassis and lever the vehicle into the air.

use glam::Vec3;
use ns_collision::{Convex, Nearby};
use rapier3d::prelude::Pose;

use super::{ChassisShape, SKIN, SweepHit, SweptObstacle, first_hit};
use crate::{BodyState, DynamicBody};

/// The most impulses that one chassis gives in one tick.
const MAX_IMPULSES: usize = 8;
/// A body is swept at a closing speed this many times lower than a wall is. Each physics engine parts
/// deep overlaps in a way of its own, which a client's replay of the crash could not match.
const CRASH_SWEEP_FACTOR: f32 = 2.0;
/// A piece that is less tall than this can get wedged under a chassis, in metres.
const LOW_PIECE_HEIGHT: f32 = 0.5;
/// Litter is smaller than this in every direction, in metres.
const MAX_LITTER_SIZE: f32 = 0.9;
/// Litter also has less than this fraction of the vehicle's mass.
const MAX_LITTER_MASS: f32 = 0.5;
/// How far a kick goes aside for each metre ahead.
const KICK_SLANT: f32 = 0.4;
/// A kick's coefficient of restitution. It lets the litter outrun the chassis until it is clear.
const KICK_RESTITUTION: f32 = 0.3;
/// A chassis kicks only with its sides. This is the least sine between a hit's normal and its up.
const MIN_KICK_SINE: f32 = 0.3;

/// The rigid body that a [`SweptObstacle`] is a piece of.
struct ObstacleOwner<'a> {
    body: &'a DynamicBody,
    is_litter: bool,
}

impl ChassisShape {
    /// Whether two bodies may close on each other by more than the sweep's skin in a tick.
    pub fn may_hit(own: &BodyState, other: &BodyState, delta: f32) -> bool {
        own.linear.distance(other.linear) * delta > SKIN
    }

    /// Finds the impulses that keep the chassis from getting deep into any of `others` in this tick.
    /// `exchange` gets each body that is hit, and the impulse on it. The chassis is due the opposite.
    /// `chassis` must have the velocity of the coming tick, and `nearby` the shapes of `others`.
    pub fn hit_bodies(
        &self,
        chassis: &DynamicBody,
        others: &[DynamicBody],
        nearby: &Nearby,
        delta: f32,
        exchange: impl Fn(&DynamicBody, Vec3),
    ) {
        let mut owners = Vec::new();
        let mut obstacles = Vec::new();
        for (body, piece) in nearby.convex_shapes(chassis.center()) {
            if let Some(other) = others.iter().find(|other| other.id == body.id)
                && let Some((owner, obstacle)) = self.obstacle_of(chassis, other, piece, delta)
            {
                owners.push(owner);
                obstacles.push(obstacle);
            }
        }
        if obstacles.is_empty() {
            return;
        }

        let pieces = self.shrunk_pieces(chassis);
        let mut velocity = chassis.state.linear;
        for _ in 0..MAX_IMPULSES {
            let Some(hit) = first_hit(&pieces, velocity, &obstacles, delta) else { break };

            // Choose the direction of the push, and by how much it must slow the approach.
            let ObstacleOwner { body: other, is_litter } = owners[hit.obstacle];
            let closing_velocity = velocity - obstacles[hit.obstacle].velocity;
            let kick = if is_litter { kick(chassis, other, &hit, closing_velocity) } else { None };
            let (direction, speed_change) = kick.unwrap_or((-hit.normal, hit.excess_speed));

            // Share that change between the two bodies, by their masses.
            let own_response = chassis.free_linear(direction) / chassis.mass;
            let other_response = other.free_linear(direction) / other.mass;
            let strength = speed_change / direction.dot(own_response + other_response);
            if !strength.is_finite() {
                break;
            }
            velocity -= own_response * strength;
            for (owner, obstacle) in owners.iter().zip(&mut obstacles) {
                if owner.body.id == other.id {
                    obstacle.velocity += other_response * strength;
                }
            }
            exchange(other, direction * strength);
        }
    }

    /// Makes an obstacle of one piece of `other`. Returns `None` if the physics engine can be left to
    /// solve the collision with that piece.
    fn obstacle_of<'a>(
        &self,
        chassis: &DynamicBody,
        other: &'a DynamicBody,
        (mut pose, shape): Convex,
        delta: f32,
    ) -> Option<(ObstacleOwner<'a>, SweptObstacle)> {
        let up = chassis.state.up();
        let relative =
            BodyState { linear: chassis.state.linear - other.state.linear, ..chassis.state };
        let to_chassis_axes = Pose::from_rotation(chassis.state.rotation.inverse());
        let size = shape.compute_aabb(&(to_chassis_axes * pose)).extents();
        let is_litter =
            size.max_element() < MAX_LITTER_SIZE && other.mass < MAX_LITTER_MASS * chassis.mass;
        if is_litter {
            // The sweep lets a piece in by two skins, and under the chassis by one. Litter must be
            // kicked before it touches, so it is taken to be that much nearer and higher.
            let heading = relative.linear.reject_from_normalized(up).normalize_or_zero();
            pose.translation += (up - 2.0 * heading) * SKIN;
        }
        let is_fast = self.needs_sweep(&relative, CRASH_SWEEP_FACTOR * delta);
        let is_swept = is_litter || size.y < LOW_PIECE_HEIGHT || is_fast;
        let obstacle = SweptObstacle { piece: (pose, shape), velocity: other.state.linear };
        is_swept.then_some((ObstacleOwner { body: other, is_litter }, obstacle))
    }
}

/// The direction in which `chassis` kicks `litter`, and the change of their closing speed along that
/// direction. The kick is level, since the ground would take up any downward part.
fn kick(
    chassis: &DynamicBody,
    litter: &DynamicBody,
    hit: &SweepHit,
    closing_velocity: Vec3,
) -> Option<(Vec3, f32)> {
    let up = chassis.state.up();
    let ahead = -hit.normal.reject_from_normalized(up);
    if ahead.length() < MIN_KICK_SINE {
        return None;
    }
    let across = up.cross(closing_velocity).normalize_or_zero();
    let outwards = across * across.dot(litter.center() - chassis.center()).signum();
    let direction = (ahead.normalize() + outwards * KICK_SLANT).normalize();
    let speed = closing_velocity.dot(direction);
    (speed > 0.0).then_some((direction, speed * (1.0 + KICK_RESTITUTION)))
}
