//! Works out a vehicle's collisions from the change of its momentum.
//!
//! The engine's own contact reports will not do. They belong to the game, they slow a body down, and
//! they lack the impulses of the vehicle's sweep, of its wheels and of characters. But the vehicle
//! knows what its tyres, its springs and gravity do to it in a tick. So, after each tick:
//!
//! 1. The momentum that those do not explain is the *unplanned impulse*. Its steady part, such as
//!    the weight of a load, is taken off. In free driving nothing is left, and that is all.
//! 2. The bodies near the vehicle are searched for contacts that were closing, and that the tick has
//!    slowed. Each such body has made an [`Impact`]. A resting or sliding contact makes none.
//! 3. The impacts share the unplanned impulse.
//! 4. A crash can take several ticks, so a body's impacts are added up until it no longer closes.
//! 5. The sum is a collision, unless it is too soft or only goes on with an earlier collision.

use glam::Vec3;
use ns_collision::{BodyId, Motion, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use smallvec::SmallVec;

use super::Collision;
use super::impact::{Impact, Suspect};
use crate::wheel::{PhysicsSpace, Wheel};
use crate::{BodyState, ChassisShape, DynamicBody};

/// A contact that closes more slowly than this is only a touch, in m/s.
const MIN_HIT_SPEED: f32 = 1.0;
/// A contact that closes more slowly than this has been stopped, in m/s.
pub(super) const STOPPED_SPEED: f32 = 0.1;
/// An unplanned change of velocity below this is rounding, in m/s. A football that hits a car at
/// [`MIN_HIT_SPEED`] makes twice as much.
const MIN_VELOCITY_CHANGE: f32 = 2e-4;
/// An unplanned acceleration above this is a blow, and never a steady load, in m/s².
const MAX_STEADY_ACCELERATION: f32 = 20.0;
/// How far round the chassis bodies are looked for, in metres. One may have bounced off already.
pub(super) const SEARCH_DISTANCE: f32 = 1.0;
/// A collision's impacts are added up for no longer than this after the first, in seconds.
const MAX_CRASH_TIME: f32 = 0.045;
/// Hits on one body that follow each other within this time are one collision, in seconds.
const SAME_COLLISION_TIME: f32 = 0.3;
/// A hit that is this many times harder than the last collision is a new one, however soon it comes.
const HARDER_HIT_FACTOR: f32 = 2.0;

/// What the detector needs to know of the world after a tick.
pub trait CollisionSurroundings {
    /// The vehicle's physics space.
    fn space(&self) -> &dyn PhysicsSpace;
    /// Reads the chassis's shapes, which is slow.
    fn read_shape(&self) -> ChassisShape;
    /// How a body moved at the start of the tick. A body that has only just been found has its
    /// present pose there.
    fn motion_before(&self, body: BodyId) -> Option<Motion>;
    /// A character's mass, in kilograms.
    fn character_mass(&self, body: BodyId) -> Option<f32>;
    /// Whether the vehicle tows `body`, so that their contacts are no collisions.
    fn is_towed(&self, body: BodyId) -> bool;
}

/// What a tick has done to a vehicle.
pub struct TickOutcome<'a> {
    /// The chassis at the end of the tick.
    pub chassis: DynamicBody,
    /// The state that the chassis would have if it had touched nothing.
    pub planned: BodyState,
    /// The momentum that the vehicle and its trailers have gained beyond their plans.
    pub unplanned_impulse: Vec3,
    /// The wheels, as the tick's step has left them.
    pub wheels: &'a [Wheel],
    /// The length of the tick, in seconds.
    pub delta: f32,
}

/// What one vehicle keeps from tick to tick, to find its collisions.
#[derive(Default)]
pub struct CollisionDetector {
    /// The unplanned impulse of the last tick that had no impact.
    steady_impulse: Vec3,
    crashes: Vec<Crash>,
    recent: Vec<RecentCollision>,
    /// The chassis's shapes, as they were last read.
    shape: Option<ChassisShape>,
    nearby: Nearby,
}

/// A collision whose impacts are still being added up.
struct Crash {
    collision: Collision<BodyId>,
    stopped_speed: f32,
    /// Seconds since its first impact.
    age: f32,
    goes_on: bool,
}

struct RecentCollision {
    body: BodyId,
    /// The size of the impulse that was reported.
    strength: f32,
    /// Seconds since the last hit on the body.
    age: f32,
}

impl CollisionDetector {
    /// Returns the collisions that have ended in a tick. The numbers are those of the steps at the top
    /// of this file.
    pub fn update(
        &mut self,
        tick: &TickOutcome,
        surroundings: &impl CollisionSurroundings,
    ) -> Vec<Collision<BodyId>> {
        self.advance(tick.delta);

        // 1.
        let mass = tick.chassis.mass;
        let impulse = tick.unplanned_impulse - self.steady_impulse;
        let has_been_pushed = impulse.length() > MIN_VELOCITY_CHANGE * mass;

        // 2.
        let impacts = if has_been_pushed {
            self.find_impacts(tick, impulse, surroundings)
        } else {
            Vec::new()
        };
        if impacts.is_empty() {
            let max_steady_impulse = MAX_STEADY_ACCELERATION * tick.delta * mass;
            let is_steady = tick.unplanned_impulse.length() < max_steady_impulse;
            self.steady_impulse = if is_steady { tick.unplanned_impulse } else { Vec3::ZERO };
        }

        // 3. Each impact gets its estimate, and a share of what the estimates do not account for.
        let estimate_of = |impact: &Impact| impact.normal * impact.estimated_impulse;
        let remainder = impulse - impacts.iter().map(estimate_of).sum::<Vec3>();
        let total_estimate: f32 = impacts.iter().map(|impact| impact.estimated_impulse).sum();
        for impact in &impacts {
            let share = impact.estimated_impulse / total_estimate;
            // 4.
            self.add_to_crash(impact, estimate_of(impact) + remainder * share, &tick.chassis);
        }

        // 5.
        let mut collisions = Vec::new();
        while let Some(index) = self.crashes.iter().position(|crash| !crash.goes_on) {
            let crash = self.crashes.remove(index);
            if crash.stopped_speed >= MIN_HIT_SPEED && self.note_hit(&crash.collision) {
                collisions.push(crash.collision);
            }
        }
        collisions
    }

    /// Forgets the ticks so far. Call it when the vehicle has been moved by hand.
    pub fn reset(&mut self) {
        self.steady_impulse = Vec3::ZERO;
        self.crashes.clear();
        self.recent.clear();
    }

    fn advance(&mut self, delta: f32) {
        for crash in &mut self.crashes {
            crash.age += delta;
            crash.goes_on = false;
        }
        self.recent.retain_mut(|recent| {
            recent.age += delta;
            recent.age < SAME_COLLISION_TIME
        });
    }

    fn find_impacts(
        &mut self,
        tick: &TickOutcome,
        impulse: Vec3,
        surroundings: &impl CollisionSurroundings,
    ) -> Vec<Impact> {
        let chassis = &tick.chassis;
        let shape = self.shape.get_or_insert_with(|| surroundings.read_shape());
        let region = shape.swept_bounds(&chassis.state, 0.0).loosened(SEARCH_DISTANCE);
        let query = chassis.query_region(chassis.center(), region);
        surroundings.space().gather(&query, &mut self.nearby);

        // Reading shapes and finding their contacts is slow, so most bodies are ruled out first.
        let mut suspects = SmallVec::<[Suspect; 4]>::new();
        for body in self.nearby.bodies().filter(|body| !surroundings.is_towed(body.id)) {
            let is_in_crash = self.crashes.iter().any(|crash| crash.collision.body == body.id);
            let min_speed = if is_in_crash { STOPPED_SPEED } else { MIN_HIT_SPEED };
            let suspect = Suspect::new(body, min_speed, surroundings);
            suspects.extend(suspect.filter(|suspect| suspect.may_have_hit(tick, impulse, shape)));
        }
        if suspects.is_empty() {
            return Vec::new();
        }
        *shape = surroundings.read_shape();
        suspects.iter().filter_map(|it| it.impact(tick, impulse, shape, &self.nearby)).collect()
    }

    fn add_to_crash(&mut self, impact: &Impact, impulse: Vec3, chassis: &DynamicBody) {
        let is_its_crash = |crash: &Crash| crash.collision.body == impact.body;
        let index = self.crashes.iter().position(is_its_crash).unwrap_or_else(|| {
            let point = chassis.state.rotation.inverse() * (impact.point - chassis.state.position);
            let collision = Collision { body: impact.body, point, impulse: Vec3::ZERO };
            self.crashes.push(Crash { collision, stopped_speed: 0.0, age: 0.0, goes_on: false });
            self.crashes.len() - 1
        });
        let crash = &mut self.crashes[index];
        crash.collision.impulse += impulse;
        crash.stopped_speed += impact.stopped_speed;
        crash.goes_on = impact.is_still_closing && crash.age < MAX_CRASH_TIME;
    }

    /// Remembers a hit. Returns whether it begins a new collision, and does not go on with the last.
    fn note_hit(&mut self, hit: &Collision<BodyId>) -> bool {
        let strength = hit.impulse.length();
        if let Some(recent) = self.recent.iter_mut().find(|recent| recent.body == hit.body)
            && strength < HARDER_HIT_FACTOR * recent.strength
        {
            recent.age = 0.0;
            return false;
        }
        self.recent.retain(|recent| recent.body != hit.body);
        self.recent.push(RecentCollision { body: hit.body, strength, age: 0.0 });
        true
    }
}
