//! A body's collision shapes, and the sweep that keeps them from passing through walls.
//!
//! A physics engine finds contacts only where a tick leaves a body. A fast body may by then be past
//! the middle of a thin wall, and is pushed out on the far side. So, for a fast body:
//!
//! 1. Each shape is shrunk by a thin skin, and swept along the tick's motion.
//! 2. The speed towards the first solid that it meets is cut, so that the tick ends there.
//! 3. The real shape then overlaps that solid by the skin, and the engine solves the crash.
//!
//! Rigid bodies are met by the same sweep, in [`blow`].

mod blow;

use glam::Vec3;
use ns_collision::{Aabb, BodyKind, Capsule, Convex, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d::prelude::{Pose, SharedShape};

pub use self::blow::Blow;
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

/// The shapes of one body, in its own space.
pub struct Hull {
    pub(crate) pieces: Vec<Convex>,
    pub(crate) bounds: Aabb,
    pub(crate) friction: f32,
    pub(crate) bounce: f32,
}

/// A convex solid that the body may run into, and its velocity.
struct Obstacle {
    piece: Convex,
    velocity: Vec3,
}

/// Where a sweep first meets an obstacle.
struct Impact {
    /// Which of the obstacles it is.
    obstacle: usize,
    /// The time until then, in seconds.
    time: f32,
    /// Out of the obstacle.
    normal: Vec3,
    /// The speed at which the two approach along the normal.
    speed: f32,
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
    let sweep = |(pose, shape): &Convex, index: usize| {
        let obstacle = &obstacles[index];
        let (place, solid) = &obstacle.piece;
        let hit =
            cast_shapes(place, obstacle.velocity, &**solid, pose, velocity, &**shape, options);
        let hit = hit.ok()??;
        let normal = place.rotation * hit.normal1;
        let speed = normal.dot(obstacle.velocity - velocity);
        let time = hit.time_of_impact;
        (speed * (delta - time) > SKIN).then_some(Impact { obstacle: index, time, normal, speed })
    };
    let pairs = cores.iter().flat_map(|core| (0..obstacles.len()).map(move |index| (core, index)));
    pairs.filter_map(|(core, index)| sweep(core, index)).min_by(|a, b| a.time.total_cmp(&b.time))
}
