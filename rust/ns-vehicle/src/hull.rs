//! A body's collision shapes, and the sweep that keeps them from passing through walls.
//!
//! A physics engine finds contacts only where a tick leaves a body. A fast body may by then be past
//! the middle of a thin wall, and is pushed out on the far side. So, for a fast body:
//!
//! 1. Each shape is shrunk by a thin skin, and swept along the tick's motion.
//! 2. The speed towards the first solid that it meets is cut, so that the tick ends there.
//! 3. The real shape then overlaps that solid by the skin, and the engine solves the crash.
//!
//! Rigid bodies are met in the same way, but the two bodies share the cut by their masses. A low one
//! is swept against at ordinary speeds too: once it is deep in the hull, the engine's shortest way
//! out is downwards, which throws the vehicle up or presses the body through the ground.

use glam::Vec3;
use ns_collision::{Aabb, BodyId, BodyKind, Capsule, Convex, NearBody, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d::prelude::{Pose, SharedShape};

use crate::wheel::surface_motion;
use crate::{BodyState, Chassis, Impulse};

/// Shapes that are this near may be touching, in metres.
pub(crate) const MARGIN: f32 = 0.05;
/// A body that moves less than this share of its own length in a tick needs no sweep.
const SAFE_MOTION: f32 = 0.15;
/// How far a shape is shrunk for the sweep, in metres. One that scrapes along the ground is less
/// deep in it than this, so the ground's seams do not stop it.
const SKIN: f32 = 0.05;
/// A thin shape is shrunk to no less than this share of its size.
const MIN_CORE: f32 = 0.5;
/// The number of sides with which a round shape is rebuilt when it is shrunk unevenly.
const ROUND_SIDES: u32 = 8;
/// The most solids that one tick's motion is cut for. Three make a corner.
const MAX_CUTS: usize = 3;
/// The most blows against rigid bodies in one tick.
const MAX_BLOWS: usize = 8;
/// A piece of a rigid body that is less tall than this can get wedged under a hull, in metres.
const LOW_PIECE: f32 = 0.5;

/// The shapes of one body, in its own space.
pub struct Hull {
    pub(crate) pieces: Vec<Convex>,
    pub(crate) bounds: Aabb,
    pub(crate) friction: f32,
    pub(crate) bounce: f32,
}

/// A convex solid that the body may run into, and its velocity.
struct Obstacle {
    body: BodyId,
    piece: Convex,
    velocity: Vec3,
}

/// Where a sweep first meets an obstacle.
struct Impact {
    /// The obstacle's body.
    body: BodyId,
    /// The time until then, in seconds.
    time: f32,
    /// Out of the obstacle.
    normal: Vec3,
    /// The speed at which the two approach along the normal.
    speed: f32,
}

/// An impulse that a hull gives to a rigid body. The hull's own body takes the opposite.
#[derive(Clone, Copy, Debug)]
pub struct Blow {
    /// The body that is hit.
    pub body: BodyId,
    /// Through its centre of mass, in N·s.
    pub impulse: Vec3,
}

impl Impact {
    /// The part of the speed that would take the hull into the obstacle within the tick.
    fn excess_speed(&self, delta: f32) -> f32 {
        self.speed * (1.0 - self.time / delta)
    }
}

impl Hull {
    /// From a body's pieces and its surface.
    pub fn new(pieces: Vec<Convex>, friction: f32, bounce: f32) -> Self {
        let bounds = pieces.iter().map(|(pose, shape)| shape.compute_aabb(pose));
        let bounds = bounds.reduce(|all, one| all.merged(&one));
        let bounds = bounds.unwrap_or(Aabb::new(Vec3::ZERO, Vec3::ZERO));
        Self { pieces, bounds, friction, bounce }
    }

    /// Holds all that it can touch in a tick that starts at `body`.
    pub fn reach(&self, body: &BodyState, delta: f32) -> Aabb {
        let bounds = self.bounds.transform_by(&Pose::from_parts(body.position, body.rotation));
        bounds.merged(&bounds.translated(body.linear * delta)).loosened(MARGIN)
    }

    /// Whether `body` moves so far in a tick that it could pass through a thin wall.
    pub fn needs_sweep(&self, body: &BodyState, delta: f32) -> bool {
        let motion = body.rotation.inverse() * body.linear * delta;
        !self.pieces.is_empty() && motion.abs().cmpgt(self.bounds.extents() * SAFE_MOTION).any()
    }

    /// Whether the hull's bounds may get more than a skin deep into a wall in this tick. Unlike the
    /// sweep itself, this test takes no memory.
    pub fn may_meet_wall(&self, body: &BodyState, nearby: &Nearby, delta: f32) -> bool {
        let center = body.position + body.rotation * self.bounds.center();
        let around = Capsule::sphere(center, 0.0);
        let distance = self.bounds.half_extents().length() + body.linear.length() * delta;
        nearby.contacts(around, distance).any(|contact| {
            let approach = (-contact.normal.dot(body.linear) * delta).max(0.0);
            // The hull's bounds reach this far towards the contact.
            let extent =
                (body.rotation.inverse() * contact.normal).abs().dot(self.bounds.half_extents());
            is_wall(contact.kind) && contact.gap < extent + approach - SKIN
        })
    }

    /// `impulse`, with what it takes to end the tick at the first wall in the body's way.
    pub fn stop_at_walls(
        &self,
        chassis: &Chassis,
        impulse: Impulse,
        nearby: &Nearby,
        delta: f32,
    ) -> Impulse {
        let center = chassis.center();
        let obstacles: Vec<_> = (nearby.convexes(center))
            .filter(|(body, _)| is_wall(body.kind))
            .map(|(body, piece)| Obstacle {
                body: body.id,
                piece,
                velocity: surface_motion(body, center).velocity_at(center),
            })
            .collect();
        if obstacles.is_empty() {
            return impulse;
        }
        let cores = self.cores(chassis);
        let unhindered = chassis.advanced(impulse, delta).linear;
        let mut velocity = unhindered;
        for _ in 0..MAX_CUTS {
            let Some(impact) = first_impact(&cores, velocity, &obstacles, delta) else { break };
            velocity += chassis.free_linear(impact.normal) * impact.excess_speed(delta);
        }
        Impulse { linear: impulse.linear + (velocity - unhindered) * chassis.mass, ..impulse }
    }

    /// The blows that end the tick with the hull at the surface of each of `others` in its way.
    /// `moving` has the velocity of the coming tick, and `nearby` holds the shapes of `others`.
    pub fn hit_bodies(
        &self,
        moving: &Chassis,
        others: &[Chassis],
        nearby: &Nearby,
        delta: f32,
    ) -> Vec<Blow> {
        let other = |id: BodyId| others.iter().find(|other| other.id == id);
        let to_own_axes = Pose::from_rotation(moving.body.rotation.inverse());
        let obstacle = |(body, piece): (&NearBody, Convex)| {
            let velocity = other(body.id)?.body.linear;
            let closing = BodyState { linear: moving.body.linear - velocity, ..moving.body };
            let height = piece.1.compute_aabb(&(to_own_axes * piece.0)).extents().y;
            let is_swept = height < LOW_PIECE || self.needs_sweep(&closing, delta);
            is_swept.then_some(Obstacle { body: body.id, piece, velocity })
        };
        let mut obstacles: Vec<_> = nearby.convexes(moving.center()).filter_map(obstacle).collect();
        if obstacles.is_empty() {
            return Vec::new();
        }

        let cores = self.cores(moving);
        let mut velocity = moving.body.linear;
        let mut blows = Vec::new();
        while blows.len() < MAX_BLOWS
            && let Some(impact) = first_impact(&cores, velocity, &obstacles, delta)
            && let Some(other) = other(impact.body)
        {
            let own_response = moving.free_linear(impact.normal) / moving.mass;
            let other_response = other.free_linear(impact.normal) / other.mass;
            let mobility = impact.normal.dot(own_response + other_response);
            let strength = impact.excess_speed(delta) / mobility;
            if !strength.is_finite() {
                break;
            }
            velocity += own_response * strength;
            for obstacle in obstacles.iter_mut().filter(|it| it.body == impact.body) {
                obstacle.velocity -= other_response * strength;
            }
            blows.push(Blow { body: impact.body, impulse: -impact.normal * strength });
        }
        blows
    }

    /// Whether the hull closes on `other` by more than its skin in a tick.
    pub fn may_hit(own: &BodyState, other: &BodyState, delta: f32) -> bool {
        own.linear.distance(other.linear) * delta > SKIN
    }

    /// The pieces without their skin, measured from the centre of mass along the world's axes.
    fn cores(&self, chassis: &Chassis) -> Vec<Convex> {
        let pose =
            Pose::from_parts(chassis.body.position - chassis.center(), chassis.body.rotation);
        let cores = self.pieces.iter().filter_map(shrunk);
        cores.map(|(place, shape)| (pose * place, shape)).collect()
    }
}

/// Rigid bodies and characters give way, so they are no walls.
pub(crate) fn is_wall(kind: BodyKind) -> bool {
    matches!(kind, BodyKind::Static | BodyKind::Kinematic)
}

/// `piece` without its skin.
fn shrunk((pose, shape): &Convex) -> Option<Convex> {
    let bounds = shape.compute_local_aabb();
    let scale = (Vec3::ONE - SKIN / bounds.half_extents()).max(Vec3::splat(MIN_CORE));
    let core = SharedShape(shape.scale_dyn(scale, ROUND_SIDES)?.into());
    Some((*pose * Pose::from_translation(bounds.center() * (Vec3::ONE - scale)), core))
}

/// The first impact that would take one of `cores` more than a skin deep into an obstacle.
fn first_impact(
    cores: &[Convex],
    velocity: Vec3,
    obstacles: &[Obstacle],
    delta: f32,
) -> Option<Impact> {
    let options = ShapeCastOptions::with_max_time_of_impact(delta);
    let sweep = |(pose, shape): &Convex, obstacle: &Obstacle| {
        let (place, solid) = &obstacle.piece;
        let hit =
            cast_shapes(place, obstacle.velocity, &**solid, pose, velocity, &**shape, options);
        let hit = hit.ok()??;
        let normal = place.rotation * hit.normal1;
        let speed = normal.dot(obstacle.velocity - velocity);
        let time = hit.time_of_impact;
        (speed * (delta - time) > SKIN).then_some(Impact {
            body: obstacle.body,
            time,
            normal,
            speed,
        })
    };
    let pairs = cores.iter().flat_map(|core| obstacles.iter().map(move |it| (core, it)));
    pairs.filter_map(|(core, it)| sweep(core, it)).min_by(|a, b| a.time.total_cmp(&b.time))
}
