//! A collision between the character and a rigid body that it does not stand on.
//!
//! The contact is speculative: it is solved before the engine's step in which the two would meet. So
//! neither enters the other, however fast they are.
//!
//! 1. Find where the two touch. Also cast the capsule along their relative motion, to find where
//!    they are about to touch.
//! 2. For each contact, measure how fast the two close, and when in the step they meet.
//! 3. Work out the impulse that stops them closing, from their masses and the body's bounce. If the
//!    body is much the heavier, tilt the impulse so that it throws the character aside.
//! 4. Give the impulse to both. They meet part of the way through the step, so each must cover only
//!    the rest of the step at its new velocity. The body therefore gets a part of its impulse before
//!    the step, and the rest after it.
//! 5. If the character has no room to give way, stop the body against it ([`super::pinning`]).

use glam::Vec3;
use ns_collision::{BodyId, CastHit, Contact, Impulse};
use smallvec::SmallVec;

use super::{
    CharacterImpact, Closeness, ContactBody, ImpulseTiming, MAX_SIDEWAYS_SINE, correction_speed,
};
use crate::motion::{TOUCH_DISTANCE, horizontal};
use crate::{CharacterEvent, MoveContext};

/// If a body comes at the character more slowly than this, the character has walked into it. In m/s.
const MIN_APPROACH_SPEED: f32 = 0.5;
/// A slower collision is only a touch: nothing bounces, and no hit is reported. In m/s.
const MIN_HIT_SPEED: f32 = 1.0;
/// A walkable surface that comes at the character more slowly than this is ground, in m/s.
const MIN_SCOOP_SPEED: f32 = 2.0;
/// The legs absorb an upward jolt of less than this, so the character stays on the ground. In m/s.
const MIN_LIFT_SPEED: f32 = 1.0;
/// A light body that is this deep in the capsule is being driven by a joint or a script, or was put
/// there. The engine then pushes it out, since only the engine knows what holds it. In metres.
const MAX_LIGHT_BODY_OVERLAP: f32 = 0.05;

/// The sideways and upward parts of a throw, as fractions of the impulse along the contact normal.
/// Together they add 7% to the character's speed, and use a small part of the energy that the
/// collision loses.
const THROW_ASIDE: f32 = 0.35;
const THROW_UP: f32 = 0.15;
/// A body begins to throw the character at this many times the character's mass.
const MIN_THROW_MASS_RATIO: f32 = 1.25;
/// A body throws the character with full strength from this many times the character's mass.
const FULL_THROW_MASS_RATIO: f32 = 2.25;

/// How the character and a body move towards each other at one contact.
struct ContactApproach {
    /// The body's velocity at the contact, relative to the character's surroundings.
    body_velocity: Vec3,
    /// The speed of the character's own walk along the normal, as far as the collision counts it.
    walk_speed: f32,
    /// How fast the gap closes.
    closing_speed: f32,
    /// The fraction of the step that passes before the two meet. From 1 on, they do not meet in it.
    time_of_impact: f32,
}

/// What solving one contact did.
#[derive(Default)]
struct ContactResult {
    /// The impulse that the character got.
    impulse: Vec3,
    /// The part of the opposite impulse that the body is to get after the engine's step.
    late_reaction: Impulse,
    /// Whether the body ran into the character hard enough to report it.
    is_hit: bool,
}

impl MoveContext<'_> {
    /// Solves the contacts with one body, and reports a hit.
    pub(super) fn collide_with(&mut self, id: BodyId) {
        let Some(mut body) = self.rigid_body(id) else { return };
        let feet = self.feet();
        let mut touches = SmallVec::<[Contact; 16]>::from_slice(self.probe().touches(feet));
        touches.retain(|contact| contact.shape.body == id);
        let is_light = body.properties.mass < self.core.settings.mass;
        let deepest = touches.iter().min_by(|a, b| a.gap.total_cmp(&b.gap)).filter(|_| is_light);
        if let Some(pusher) = deepest.and_then(|contact| self.find_pusher(&body, *contact)) {
            body = pusher;
        } else if deepest.is_some_and(|contact| contact.gap < -MAX_LIGHT_BODY_OVERLAP) {
            return;
        }

        let mut results = SmallVec::<[ContactResult; 4]>::new();
        for contact in &touches {
            results.push(self.solve_contact(&mut body, *contact));
        }
        // The impulses so far have changed both velocities, so the prediction comes after them.
        if let Some(contact) = self.predicted_contact(&body) {
            results.push(self.solve_contact(&mut body, contact));
        }

        let impulse: Vec3 = results.iter().map(|result| result.impulse).sum();
        let is_touching = !touches.is_empty() || impulse != Vec3::ZERO;
        self.take_over_contact(id, if is_touching { Closeness::Touching } else { Closeness::Near });
        if results.iter().any(|result| result.is_hit) {
            let impact = CharacterImpact { body: id, impulse };
            let is_new_collision = self.core.state.impacts.add(impact);
            if is_new_collision {
                self.core.emit(CharacterEvent::HitBy(impact));
            }
        }
    }

    /// Step 1: where a body will meet the capsule in the coming step, if both keep their velocities.
    fn predicted_contact(&mut self, body: &ContactBody) -> Option<Contact> {
        let feet = self.feet();
        let middle = feet + self.up() * self.core.height() / 2.0;
        let motion = (self.world_velocity() - body.velocity_at(middle)) * self.data().delta;
        let stop = self.probe().cast_against(feet, motion, |other| other.id == body.id)?;
        let CastHit { fraction, point, normal, shape, kind } = stop.hit;
        let gap = -motion.dot(normal) * fraction;
        // A nearer contact is among those that touch, which have been solved already.
        (gap > TOUCH_DISTANCE).then_some(Contact { gap, point, normal, shape, kind })
    }

    /// Steps 2 to 5 for one contact. `body` is a copy, whose velocity follows the impulses.
    fn solve_contact(&mut self, body: &mut ContactBody, contact: Contact) -> ContactResult {
        let Some(approach) = self.measure_approach(body, contact) else {
            return ContactResult::default();
        };
        let result = self.exchange_impulse(body, contact, &approach);
        // The body now has its mean velocity over the step, which tells how far it will go.
        self.stop_body_if_pinned(body, contact);
        self.push_body(body.id, result.late_reaction, ImpulseTiming::AfterStep);
        body.apply(result.late_reaction);
        result
    }

    /// Step 2. Returns `None` for a surface that the character is about to step or land on, since that
    /// is no collision.
    fn measure_approach(
        &mut self,
        body: &ContactBody,
        contact: Contact,
    ) -> Option<ContactApproach> {
        let Contact { point, normal, gap, .. } = contact;
        let body_velocity = body.velocity_at(point) - self.reference_velocity();
        let body_speed = body_velocity.dot(normal);
        let is_carrier = self.core.state.carrier.is_some_and(|carrier| carrier.body == body.id);
        if self.probe().is_walkable(normal) && (is_carrier || body_speed < MIN_SCOOP_SPEED) {
            return None;
        }

        let walk_speed = self.walk_speed_in_collision(body.id, normal, body_speed);
        let own_velocity = self.ground_velocity() + self.data().dynamic_velocity;
        let closing_speed = (body.velocity_at(point) - own_velocity).dot(normal) - walk_speed;
        let closing_distance = (closing_speed * self.data().delta).max(0.0);
        let time_of_impact = if gap > 0.0 { gap / closing_distance } else { 0.0 };
        Some(ContactApproach { body_velocity, walk_speed, closing_speed, time_of_impact })
    }

    /// The speed of the character's own walk along `normal`, as far as a collision counts it.
    ///
    /// A walk against a body on the ground is a push, whose force the push processor limits. So the
    /// walk counts only in the first moment of a collision with a body that comes the other way.
    fn walk_speed_in_collision(&self, body: BodyId, normal: Vec3, body_speed: f32) -> f32 {
        let data = self.data();
        let speed = data.kinematic_velocity.dot(normal);
        let is_pressing = data.hits.iter().any(|hit| hit.body == body);
        let is_push = data.ground.is_some() && (is_pressing || body_speed < MIN_APPROACH_SPEED);
        if is_push { speed.max(0.0) } else { speed }
    }

    /// Steps 3 and 4, apart from the part of the body's impulse that comes after the engine's step.
    fn exchange_impulse(
        &mut self,
        body: &mut ContactBody,
        contact: Contact,
        approach: &ContactApproach,
    ) -> ContactResult {
        let Contact { point, normal, gap, .. } = contact;
        let ContactApproach { body_velocity, closing_speed, time_of_impact, .. } = *approach;
        let is_hard = closing_speed >= MIN_HIT_SPEED;
        let bounce = if is_hard { body.properties.bounce } else { 0.0 };
        let separating_speed =
            (closing_speed * bounce).max(correction_speed(gap, self.data().delta));
        let speed_change = closing_speed + separating_speed;
        let needs_impulse = time_of_impact < 1.0 && speed_change > 0.0;
        if !needs_impulse {
            return ContactResult::default();
        }

        let inverse_mass = self.core.settings.mass.recip() + body.inverse_mass_along(point, normal);
        let normal_impulse = speed_change / inverse_mass;
        let throw = self.throw_direction(body, normal, body_velocity) * (1.0 - bounce);
        let impulse = (normal + throw) * normal_impulse;

        // The throw acts on the body at its centre of mass, so that it does not make a car swerve.
        let angular = body.impulse_at(point, -normal * normal_impulse).angular;
        let reaction = Impulse { linear: -impulse, angular };
        let early_reaction = reaction.scaled(1.0 - time_of_impact);
        self.push_body(body.id, early_reaction, ImpulseTiming::BeforeStep);
        body.apply(early_reaction);
        self.knock_back(impulse, normal, approach);

        let is_run_into = body_velocity.dot(normal) >= MIN_APPROACH_SPEED;
        ContactResult {
            impulse,
            late_reaction: reaction.scaled(time_of_impact),
            is_hit: impulse != Vec3::ZERO && is_hard && is_run_into,
        }
    }

    /// What is added to the contact normal to throw the character out of a heavy body's path.
    fn throw_direction(&self, body: &ContactBody, normal: Vec3, body_velocity: Vec3) -> Vec3 {
        let up = self.up();
        let is_slow = body_velocity.dot(normal) < MIN_APPROACH_SPEED;
        let is_from_above_or_below = normal.dot(up).abs() > MAX_SIDEWAYS_SINE;
        if is_slow || is_from_above_or_below {
            return Vec3::ZERO;
        }
        let mass_ratio = body.properties.mass / self.core.settings.mass;
        let ratio_range = FULL_THROW_MASS_RATIO - MIN_THROW_MASS_RATIO;
        let strength = ((mass_ratio - MIN_THROW_MASS_RATIO) / ratio_range).clamp(0.0, 1.0);

        let across = up.cross(body_velocity).normalize_or_zero();
        let to_nearer_side = across * (self.feet() - body.center).dot(across).signum();
        let throw = to_nearer_side * THROW_ASIDE + up * THROW_UP;
        throw.reject_from_normalized(normal) * strength
    }

    /// Gives the character an impulse. That first stops its walk into the body, and the rest throws it back.
    fn knock_back(&mut self, impulse: Vec3, normal: Vec3, approach: &ContactApproach) {
        let up = self.up();
        let state = &mut self.core.state;
        let mut velocity_change = impulse / self.core.settings.mass;
        if state.data.ground.is_some() && velocity_change.dot(up) < MIN_LIFT_SPEED {
            velocity_change = horizontal(velocity_change, up);
        }
        let stopped_speed = (-approach.walk_speed).min(velocity_change.dot(normal)).max(0.0);
        let walk_change = horizontal(normal, up) * stopped_speed;
        state.data.kinematic_velocity += walk_change;
        state.data.dynamic_velocity += velocity_change - walk_change;
        state.is_knocked_back |= velocity_change != walk_change;
        state.shift_before_hit -= velocity_change * approach.time_of_impact * state.data.delta;
    }
}
