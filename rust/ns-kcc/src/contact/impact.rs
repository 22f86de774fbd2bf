//! A collision between the character and a rigid body that it does not stand on.
//!
//! The contact is speculative: it is solved before the engine's step in which the two would meet,
//! so neither enters the other, however fast they are.
//!
//! 1. Find where they touch, or sweep the capsule along their relative motion to find where they will.
//! 2. Work out the impulse that stops them closing, from their masses and the body's bounce.
//! 3. Tilt that impulse sideways if the body is much the heavier, which throws the character aside.
//! 4. Give it to both. They meet part of the way through the step, so each takes only the rest of
//!    the step at its new velocity.
//! 5. If the character has no room to give way, it is pinned: stop the body against it.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Contact, NearBody};
use smallvec::SmallVec;

use super::{BodyImpulse, CharacterImpact, Closeness, ContactBody, ImpulseTiming};
use crate::motion::{RIGID_LEVERAGE, SKIN, TOUCH, level};
use crate::{CharacterEvent, MoveContext};

/// A body that comes at the character more slowly than this is taken to be walked into, in m/s.
const MIN_APPROACH_SPEED: f32 = 0.5;
/// A slower collision is a touch: nothing bounces, and no hit is reported. In m/s.
const MIN_HIT_SPEED: f32 = 1.0;
/// A walkable surface that comes at the character more slowly than this is ground, in m/s.
const MIN_SCOOP_SPEED: f32 = 2.0;
/// The legs absorb an upward jolt of less than this, so the character keeps its footing. In m/s.
const MIN_LIFT_SPEED: f32 = 1.0;

/// An overlap of this depth is allowed to stay, so that a resting contact does not jitter. In metres.
const ALLOWED_OVERLAP: f32 = 2.0 * SKIN;
/// The part of a deeper overlap that is undone in each tick.
const OVERLAP_CORRECTION: f32 = 0.3;
/// The highest speed at which an overlap is undone, in m/s.
const MAX_SEPARATION_SPEED: f32 = 1.0;
/// A light body that has come this far into the capsule is being driven by a joint or a script, or
/// was put there. The engine then pushes it out, since only the engine knows what holds it. In metres.
const MAX_LIGHT_BODY_OVERLAP: f32 = 0.05;

/// The sideways and upward parts of a throw, as fractions of the part along the contact normal.
/// Together they add 7% to the character's speed, and use a small part of the energy that the
/// collision loses.
const THROW_ASIDE: f32 = 0.35;
const THROW_UP: f32 = 0.15;
/// The throw begins at the first of these ratios of the body's mass to the character's, and is
/// whole at the second.
const THROW_MASS_RATIOS: (f32, f32) = (1.25, 2.25);

/// A squeeze crushes if its force over the character's mass exceeds this, in m/s²: ten times its weight.
const CRUSHING_ACCELERATION: f32 = 100.0;
/// The shortest sweep that looks for room behind the character, in metres.
const MIN_ROOM_SWEEP: f32 = 0.02;
/// An obstacle that is lower than this many radii, such as a kerb, does not pin the character.
const TRIP_HEIGHT: f32 = 1.0;
/// A normal that leans less than 30° from the level pushes sideways, as a sine.
const MAX_SIDEWAYS_SINE: f32 = 0.5;

/// A place where the capsule and the body touch, or will within the step.
#[derive(Clone, Copy)]
struct ContactPoint {
    point: Vec3,
    /// From the body to the capsule.
    normal: Vec3,
    /// The distance along the normal, which is negative in an overlap.
    gap: f32,
}

/// What solving one contact did to the character.
#[derive(Default)]
struct ContactResult {
    impulse: Vec3,
    is_hit: bool,
}

impl MoveContext<'_> {
    /// Solves the contacts with one body, and reports a hit.
    pub(super) fn collide_with(&mut self, id: BodyId) {
        let Some(mut body) = self.rigid_body(id) else { return };
        let feet = self.feet();
        let mut probe = self.probe();
        let touches = probe.touches(feet).iter().filter(|contact| contact.shape.body == id);
        let touches: SmallVec<[Contact; 4]> = touches.copied().collect();

        let is_light = body.properties.mass < self.core.settings.mass;
        if is_light && touches.iter().any(|contact| contact.gap < -MAX_LIGHT_BODY_OVERLAP) {
            return;
        }
        let mut outcomes = SmallVec::<[ContactResult; 4]>::new();
        for &Contact { point, normal, gap, .. } in &touches {
            outcomes.push(self.solve(&mut body, ContactPoint { point, normal, gap }));
        }
        if let Some(contact) = self.predict_contact(&body) {
            outcomes.push(self.solve(&mut body, contact));
        }

        let impulse: Vec3 = outcomes.iter().map(|outcome| outcome.impulse).sum();
        let is_touching = !touches.is_empty() || impulse != Vec3::ZERO;
        self.take_over_contact(id, if is_touching { Closeness::Touching } else { Closeness::Near });
        let impact = CharacterImpact { body: id, impulse };
        if outcomes.iter().any(|outcome| outcome.is_hit) && self.core.state.impacts.add(impact) {
            self.core.emit(CharacterEvent::HitBy(impact));
        }
    }

    /// Where the body will meet the capsule within the coming step, if both keep their velocities.
    fn predict_contact(&mut self, body: &ContactBody) -> Option<ContactPoint> {
        let feet = self.feet();
        let middle = feet + self.up() * self.core.height() / 2.0;
        let travel = (self.velocity() - body.velocity_at(middle)) * self.data().delta;
        let hit = self.probe().cast_where(feet, travel, |other| other.id == body.id)?.hit;
        let gap = -travel.dot(hit.normal) * hit.fraction;
        // A contact with no gap is among those that touch, which have been solved.
        (gap > TOUCH).then_some(ContactPoint { point: hit.point, normal: hit.normal, gap })
    }

    fn solve(&mut self, body: &mut ContactBody, contact: ContactPoint) -> ContactResult {
        let ContactPoint { point, normal, gap } = contact;
        let delta = self.data().delta;
        let body_velocity = body.velocity_at(point) - self.surroundings_velocity();
        let approach_speed = body_velocity.dot(normal);
        if self.is_ground_to_be(body.id, normal, approach_speed) {
            return ContactResult::default();
        }

        let walk_speed = self.walk_speed_in_collision(body.id, normal, approach_speed);
        let own_velocity = self.ground_velocity() + self.data().dynamic_velocity;
        let closing_speed = (body.velocity_at(point) - own_velocity).dot(normal) - walk_speed;
        // The part of the step that passes before the two meet.
        let time_of_impact = if gap > 0.0 { gap / (closing_speed * delta).max(0.0) } else { 0.0 };
        let is_hard = closing_speed >= MIN_HIT_SPEED;
        let bounce = if is_hard { body.properties.bounce } else { 0.0 };
        let separation_speed = (closing_speed * bounce).max(separation_speed(gap, delta));
        let speed_change = closing_speed + separation_speed;

        let mut impulse = Vec3::ZERO;
        let mut late_reaction = BodyImpulse::default();
        if time_of_impact < 1.0 && speed_change > 0.0 {
            let inverse_mass =
                self.core.settings.mass.recip() + body.inverse_mass_along(point, normal);
            let strength = speed_change / inverse_mass;
            let throw = self.throw_direction(body, normal, body_velocity) * (1.0 - bounce);
            impulse = (normal + throw) * strength;

            // The throw acts at the body's centre, so that it does not make a car swerve.
            let reaction =
                BodyImpulse { linear: -impulse, ..body.impulse_at(point, -normal * strength) };
            let early_reaction = reaction.scaled(1.0 - time_of_impact);
            self.push_body(body.id, early_reaction, ImpulseTiming::BeforeStep);
            body.apply(early_reaction);
            late_reaction = reaction.scaled(time_of_impact);
            self.take_impulse(impulse, normal, walk_speed, time_of_impact);
        }
        let squeeze = self.stop_body_if_pinned(body, contact);
        self.note_squeeze(squeeze);
        self.push_body(body.id, late_reaction, ImpulseTiming::AfterStep);
        body.apply(late_reaction);

        let is_hit = impulse != Vec3::ZERO && is_hard && approach_speed >= MIN_APPROACH_SPEED;
        ContactResult { impulse, is_hit }
    }

    /// The velocity at which things count as still: that of the ground, or in a hop that of the
    /// ground just left. So a van's wall does not run into a passenger who jumps.
    fn surroundings_velocity(&self) -> Vec3 {
        let state = &self.core.state;
        match state.carrier {
            Some(carrier) if state.data.ground.is_none() => {
                self.velocity_of(carrier.body, self.feet())
            }
            _ => self.ground_velocity(),
        }
    }

    /// Whether the character is about to step or land on a surface, which is no collision.
    fn is_ground_to_be(&mut self, body: BodyId, normal: Vec3, approach_speed: f32) -> bool {
        let is_carrier = self.core.state.carrier.is_some_and(|carrier| carrier.body == body);
        self.probe().is_walkable(normal) && (is_carrier || approach_speed < MIN_SCOOP_SPEED)
    }

    /// The speed of the character's own walk along `normal`, as far as a collision counts it.
    ///
    /// A walk against a body on the ground is a push, whose force the push processor limits. It
    /// counts only in the first moment of a collision with a body that comes the other way.
    fn walk_speed_in_collision(&mut self, body: BodyId, normal: Vec3, approach_speed: f32) -> f32 {
        let data = self.data();
        let speed = data.kinematic_velocity.dot(normal);
        let is_pressing = data.hits.iter().any(|hit| hit.body == body);
        let is_push = data.ground.is_some() && (is_pressing || approach_speed < MIN_APPROACH_SPEED);
        if is_push { speed.max(0.0) } else { speed }
    }

    /// What is added to the contact's normal to throw the character out of a heavy body's path.
    fn throw_direction(&self, body: &ContactBody, normal: Vec3, body_velocity: Vec3) -> Vec3 {
        let up = self.up();
        if body_velocity.dot(normal) < MIN_APPROACH_SPEED
            || normal.dot(up).abs() > MAX_SIDEWAYS_SINE
        {
            return Vec3::ZERO;
        }
        let (least, whole) = THROW_MASS_RATIOS;
        let mass_ratio = body.properties.mass / self.core.settings.mass;
        let share = ((mass_ratio - least) / (whole - least)).clamp(0.0, 1.0);

        let across = up.cross(body_velocity).normalize_or_zero();
        let to_nearer_side = across * (self.feet() - body.center).dot(across).signum();
        let throw = to_nearer_side * THROW_ASIDE + up * THROW_UP;
        throw.reject_from_normalized(normal) * share
    }

    /// Changes the character's velocity by an impulse. `time_of_impact` is the part of the next
    /// move that passes before the impulse comes.
    fn take_impulse(&mut self, impulse: Vec3, normal: Vec3, walk_speed: f32, time_of_impact: f32) {
        let up = self.up();
        let mut change = impulse / self.core.settings.mass;
        let state = &mut self.core.state;
        if state.data.ground.is_some() && change.dot(up) < MIN_LIFT_SPEED {
            change = level(change, up);
        }
        // The impulse first stops a walk into the body. What is left of it is a knock-back.
        let stopped_speed = (-walk_speed).min(change.dot(normal)).max(0.0);
        let stopped_walk = level(normal, up) * stopped_speed;
        state.data.kinematic_velocity += stopped_walk;
        state.data.dynamic_velocity += change - stopped_walk;
        state.is_knocked_back |= change != stopped_walk;
        state.shift_before_hit -= change * time_of_impact * state.data.delta;
    }

    /// Slows the body so that it goes no farther in this step than the character can give way.
    /// `body` must have its mean velocity over the step. Returns the impulse that this puts on the
    /// character, which hands it on to what is behind it.
    fn stop_body_if_pinned(&mut self, body: &mut ContactBody, contact: ContactPoint) -> Vec3 {
        let ContactPoint { point, normal, gap } = contact;
        let delta = self.data().delta;
        let surroundings_velocity = self.surroundings_velocity();
        let speed = (body.velocity_at(point) - surroundings_velocity).dot(normal);
        let needed_room = (speed + separation_speed(gap, delta)) * delta - gap.max(0.0);
        if needed_room <= 0.0 {
            return Vec3::ZERO;
        }
        let Some((room, obstacle)) = self.room_to_give_way(body.id, normal, needed_room) else {
            return Vec3::ZERO;
        };

        // A rigid body behind the character gives way too, by its own mass.
        let mut excess_speed = (needed_room - room) / delta;
        let mut inverse_mass = body.inverse_mass_along(point, normal);
        let behind = self.rigid_body(obstacle.shape.body);
        if let Some(behind) = &behind {
            excess_speed -=
                (behind.velocity_at(obstacle.point) - surroundings_velocity).dot(normal);
            inverse_mass += behind.inverse_mass_along(obstacle.point, normal);
        }
        let impulse = normal * excess_speed.max(0.0) / inverse_mass;
        if let Some(behind) = &behind {
            let handed_on = behind.impulse_at(obstacle.point, impulse);
            self.push_body(behind.id, handed_on, ImpulseTiming::BeforeStep);
        }
        let reaction = body.impulse_at(point, -impulse);
        self.push_body(body.id, reaction, ImpulseTiming::BeforeStep);
        body.apply(reaction);
        impulse
    }

    /// Counts the character as crushed from a hard squeeze on, until the body lets go.
    fn note_squeeze(&mut self, impulse: Vec3) {
        let acceleration = impulse.length() / self.core.settings.mass / self.data().delta;
        let is_held = self.core.scratch.was_crushed && acceleration > 0.0;
        self.data().is_crushed |= is_held || acceleration > CRUSHING_ACCELERATION;
    }

    /// How far the capsule can go along `direction`, and what stops it, if that is less than `needed`.
    fn room_to_give_way(
        &mut self,
        pusher: BodyId,
        direction: Vec3,
        needed: f32,
    ) -> Option<(f32, ns_collision::CastHit)> {
        let (feet, up, world) = (self.feet(), self.up(), self.world);
        let own_mass = self.core.settings.mass;
        // Other characters and light bodies are shoved along.
        let is_obstacle = |body: &NearBody| {
            body.id != pusher
                && body.kind != BodyKind::Character
                && world.mass(body.id).is_none_or(|mass| mass >= own_mass)
        };
        let wish = direction * (needed * RIGID_LEVERAGE).max(MIN_ROOM_SWEEP);
        let mut probe = self.probe();
        let slide = probe.slide_where(feet, wish, None, is_obstacle);
        let mut room = (slide.end - feet).dot(direction);
        if room < needed && direction.dot(up).abs() < MAX_SIDEWAYS_SINE {
            let raised = probe.advance(feet, up * probe.radius * TRIP_HEIGHT);
            let over = probe.slide_where(raised, wish, None, is_obstacle);
            room = room.max((over.end - raised).dot(direction));
        }
        let (stop, _) = slide.stops.last().filter(|_| room < needed)?;
        Some((room.max(0.0), stop.hit))
    }
}

/// The speed at which a contact with this gap should open, to undo an overlap gently.
fn separation_speed(gap: f32, delta: f32) -> f32 {
    let overlap = -gap - ALLOWED_OVERLAP;
    (overlap * OVERLAP_CORRECTION / delta).clamp(0.0, MAX_SEPARATION_SPEED)
}
