//! Continuous collision for the chassis: a sweep that keeps a fast body from passing through walls.
//!
//! A physics engine finds contacts only where a tick leaves a body. A fast body may by then be past
//! the middle of a thin wall, and is pushed out on the far side. So, for a fast body:
//!
//! 1. Each of its shapes is shrunk by a thin skin, and swept along the tick's motion.
//! 2. The speed towards the first solid that a shape hits is cut, so that the tick ends there.
//! 3. The real shape then overlaps that solid by the skin, and the engine solves the crash.
//!
//! [`bodies`] uses the same sweep against rigid bodies.

mod bodies;

use glam::Vec3;
use ns_collision::{Aabb, BodyKind, Capsule, Convex, Impulse, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d::prelude::{Pose, SharedShape};

use crate::wheel::surface_motion;
use crate::{BodyState, DynamicBody};

/// Shapes that are this near to each other may be touching, in metres.
pub(crate) const CONTACT_MARGIN: f32 = 0.05;
/// A body that moves less than this fraction of its own length in a tick needs no sweep.
const SAFE_MOTION: f32 = 0.15;
/// How far a shape is shrunk for the sweep, in metres. A shape that scrapes along the ground is less
/// deep in it than this, so the ground's seams do not stop it.
const SKIN: f32 = 0.05;
/// A thin shape is shrunk to no less than this fraction of its size.
const MIN_SCALE: f32 = 0.5;
/// The number of sides with which a round shape is rebuilt when it is shrunk unevenly.
const ROUND_SIDES: u32 = 8;
/// The most walls for which one tick's velocity is cut. Three make a corner.
const MAX_WALLS: usize = 3;

/// The collision shapes and the material of one rigid body.
#[derive(Clone)]
pub struct ChassisShape {
    /// The convex shapes, in the body's space.
    pub(crate) pieces: Vec<Convex>,
    /// The box round all the pieces, in the body's space.
    pub(crate) bounds: Aabb,
    pub(crate) friction: f32,
    pub(crate) bounce: f32,
}

/// A convex solid that the body may run into, and its velocity.
struct SweptObstacle {
    piece: Convex,
    velocity: Vec3,
}

/// Where a sweep first hits an obstacle.
struct SweepHit {
    /// The obstacle's index.
    obstacle: usize,
    /// The time until the hit, in seconds.
    time: f32,
    /// The direction out of the obstacle.
    normal: Vec3,
    /// The part of the closing speed that would take the body into the obstacle within the tick.
    excess_speed: f32,
}

impl ChassisShape {
    /// Makes the shape of a body from its convex pieces and its material.
    pub fn new(pieces: Vec<Convex>, friction: f32, bounce: f32) -> Self {
        let bounds = pieces
            .iter()
            .map(|(pose, shape)| shape.compute_aabb(pose))
            .reduce(|all, one| all.merged(&one))
            .unwrap_or(Aabb::new(Vec3::ZERO, Vec3::ZERO));
        Self { pieces, bounds, friction, bounce }
    }

    /// The box that holds all that `body` can touch in the next `delta` seconds.
    pub fn swept_bounds(&self, body: &BodyState, delta: f32) -> Aabb {
        let bounds = self.bounds.transform_by(&Pose::from_parts(body.position, body.rotation));
        bounds.merged(&bounds.translated(body.linear * delta)).loosened(CONTACT_MARGIN)
    }

    /// Whether `body` moves so far in a tick that it could pass through a thin wall.
    pub fn needs_sweep(&self, body: &BodyState, delta: f32) -> bool {
        let motion = body.rotation.inverse() * body.linear * delta;
        !self.pieces.is_empty() && motion.abs().cmpgt(self.bounds.extents() * SAFE_MOTION).any()
    }

    /// Whether the body's bounds may get more than a skin deep into a wall in this tick. Unlike the
    /// sweep itself, this test does not allocate.
    pub fn may_hit_wall(&self, body: &BodyState, nearby: &Nearby, delta: f32) -> bool {
        let half_extents = self.bounds.half_extents();
        let center = body.position + body.rotation * self.bounds.center();
        let max_distance = half_extents.length() + body.linear.length() * delta;
        nearby.contacts(Capsule::sphere(center, 0.0), max_distance).any(|contact| {
            let approach = (-contact.normal.dot(body.linear) * delta).max(0.0);
            // The bounds reach this far from their centre towards the contact.
            let extent = (body.rotation.inverse() * contact.normal).abs().dot(half_extents);
            is_wall(contact.kind) && contact.gap < extent + approach - SKIN
        })
    }

    /// Adds to `impulse` what it takes to end the tick at the first wall in the body's way.
    pub fn stop_at_walls(
        &self,
        chassis: &DynamicBody,
        impulse: Impulse,
        nearby: &Nearby,
        delta: f32,
    ) -> Impulse {
        let center = chassis.center();
        let mut walls = Vec::new();
        for (body, piece) in nearby.convex_shapes(center) {
            if is_wall(body.kind) {
                let velocity = surface_motion(body, center).velocity_at(center);
                walls.push(SweptObstacle { piece, velocity });
            }
        }
        if walls.is_empty() {
            return impulse;
        }
        let pieces = self.shrunk_pieces(chassis);
        let free_velocity = chassis.integrated(impulse, delta).linear;
        let mut velocity = free_velocity;
        for _ in 0..MAX_WALLS {
            let Some(hit) = first_hit(&pieces, velocity, &walls, delta) else { break };
            velocity += chassis.free_linear(hit.normal) * hit.excess_speed;
        }
        Impulse { linear: impulse.linear + (velocity - free_velocity) * chassis.mass, ..impulse }
    }

    /// The pieces without their skin, measured from the centre of mass along the world's axes.
    fn shrunk_pieces(&self, chassis: &DynamicBody) -> Vec<Convex> {
        let origin = chassis.state.position - chassis.center();
        let body_pose = Pose::from_parts(origin, chassis.state.rotation);
        let pieces = self.pieces.iter().filter_map(shrunk);
        pieces.map(|(pose, shape)| (body_pose * pose, shape)).collect()
    }
}

/// Whether a body of this kind stops a vehicle dead. Rigid bodies and characters give way.
pub(crate) fn is_wall(kind: BodyKind) -> bool {
    matches!(kind, BodyKind::Static | BodyKind::Kinematic)
}

/// A convex piece without its skin.
fn shrunk((pose, shape): &Convex) -> Option<Convex> {
    let bounds = shape.compute_local_aabb();
    let scale = (Vec3::ONE - SKIN / bounds.half_extents()).max(Vec3::splat(MIN_SCALE));
    let scaled = SharedShape(shape.scale_dyn(scale, ROUND_SIDES)?.into());
    Some((*pose * Pose::from_translation(bounds.center() * (Vec3::ONE - scale)), scaled))
}

/// The earliest hit that would take one of `pieces` more than a skin deep into an obstacle.
fn first_hit(
    pieces: &[Convex],
    velocity: Vec3,
    obstacles: &[SweptObstacle],
    delta: f32,
) -> Option<SweepHit> {
    let options = ShapeCastOptions::with_max_time_of_impact(delta);
    let mut first: Option<SweepHit> = None;
    for (pose, shape) in pieces {
        for (index, obstacle) in obstacles.iter().enumerate() {
            let (at, solid) = &obstacle.piece;
            let cast =
                cast_shapes(at, obstacle.velocity, &**solid, pose, velocity, &**shape, options);
            let Ok(Some(cast)) = cast else { continue };
            let normal = at.rotation * cast.normal1;
            let speed = normal.dot(obstacle.velocity - velocity);
            let time = cast.time_of_impact;
            let is_deep = speed * (delta - time) > SKIN;
            if is_deep && first.as_ref().is_none_or(|first| time < first.time) {
                let excess_speed = speed * (1.0 - time / delta);
                first = Some(SweepHit { obstacle: index, time, normal, excess_speed });
            }
        }
    }
    first
}
