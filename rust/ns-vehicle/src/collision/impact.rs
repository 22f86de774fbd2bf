//! Decides whether one body has hit the vehicle in a tick, and where.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Motion, NearBody, Nearby};

use super::contacts::{ContactPoint, chassis_contacts, wheel_contacts};
use super::detector::{CollisionSurroundings, SEARCH_DISTANCE, STOPPED_SPEED, TickOutcome};
use crate::sweep::{CONTACT_MARGIN, is_wall};
use crate::wheel::surface_motion;
use crate::{BodyState, ChassisShape, DynamicBody};

/// A wall cannot give way, so a hit on one changes the velocity by at least this much, in m/s.
const MIN_VELOCITY_CHANGE_AT_WALL: f32 = 0.05;
/// The sweep kicks litter up to this far before the chassis would touch it, in metres.
const KICK_DISTANCE: f32 = 0.15;
/// The points that are at most this much less deep than the deepest make up a contact, in metres.
const CONTACT_THICKNESS: f32 = 0.03;

/// How one body has slowed its approach to the vehicle in one tick.
pub(super) struct Impact {
    pub body: BodyId,
    /// The middle of the contact, in world space.
    pub point: Vec3,
    /// The direction from the body to the vehicle.
    pub normal: Vec3,
    /// By how much the tick has slowed the approach, in m/s.
    pub stopped_speed: f32,
    /// The impulse that two free bodies would need for that, in newton seconds.
    pub estimated_impulse: f32,
    pub is_still_closing: bool,
}

/// A body near the vehicle, which may have hit it.
pub(super) struct Suspect {
    body: NearBody,
    /// How it moved at the start of the tick.
    before: Motion,
    reaction: Reaction,
    /// A contact counts only if it closed at least this fast, in m/s.
    min_speed: f32,
}

/// How a body takes a blow, and what is known of that.
enum Reaction {
    /// A wall, or any other body that a blow does not move.
    None,
    /// A body that the game moves, and that has not been seen to move. If it has only just been
    /// found, it may be as fast as it has made the vehicle.
    Unseen,
    /// A rigid body whose velocity is known from before and after the tick.
    Measured(DynamicBody),
    /// A rigid body that has only just been found. Its earlier velocity follows from the impulse.
    Inferred(DynamicBody),
    /// A character of this mass. It is thrown back only in its next move.
    Pending(f32),
}

/// How fast the gap closed at one point of a contact, in m/s.
struct Approach {
    contact: ContactPoint,
    /// The speed if the two bodies had not met.
    speed_before: f32,
    /// The speed at the end of the tick. It is negative after a bounce.
    speed_after: f32,
    /// How much of the difference is the other body's.
    other_speed_change: f32,
}

impl Suspect {
    pub fn new(
        body: &NearBody,
        min_speed: f32,
        surroundings: &impl CollisionSurroundings,
    ) -> Option<Self> {
        let before = surroundings.motion_before(body.id)?;
        let is_in_same_place = before.pose == body.motion.pose;
        let reaction = match body.kind {
            BodyKind::Rigid => {
                let rigid_body = surroundings.space().rigid_body(body.id)?;
                let is_new = is_in_same_place && body.motion.linear != Vec3::ZERO;
                if is_new { Reaction::Inferred(rigid_body) } else { Reaction::Measured(rigid_body) }
            }
            BodyKind::Character => Reaction::Pending(surroundings.character_mass(body.id)?),
            BodyKind::Kinematic if is_in_same_place => Reaction::Unseen,
            _ => Reaction::None,
        };
        Some(Self { body: *body, before, reaction, min_speed })
    }

    /// A quick test, which rules out the road and whatever rides on the vehicle.
    pub fn may_have_hit(&self, tick: &TickOutcome, impulse: Vec3, shape: &ChassisShape) -> bool {
        if is_wall(self.body.kind) {
            return impulse.length() > MIN_VELOCITY_CHANGE_AT_WALL * tick.chassis.mass;
        }
        let center = tick.chassis.center();
        let radius = shape.bounds.extents().length();
        let speed = self.before.velocity_at(center).distance(tick.planned.linear);
        let spin = self.before.angular.distance(tick.planned.angular);
        matches!(self.reaction, Reaction::Inferred(_)) || speed + spin * radius >= self.min_speed
    }

    /// The body's impact, if it has made one. `impulse` is all that the vehicle has got in the tick.
    pub fn impact(
        &self,
        tick: &TickOutcome,
        impulse: Vec3,
        shape: &ChassisShape,
        nearby: &Nearby,
    ) -> Option<Impact> {
        // Find the points at which the tick has slowed an approach.
        let id = self.body.id;
        let mut contacts = chassis_contacts(shape, &tick.chassis, id, nearby, SEARCH_DISTANCE);
        contacts.extend(wheel_contacts(tick.wheels, id));
        let approaches: Vec<_> = contacts
            .into_iter()
            .filter(|contact| contact.normal.dot(impulse) > 0.0)
            .map(|contact| self.approach_at(contact, tick, impulse))
            .filter(|approach| approach.speed_before >= self.min_speed)
            .filter(|approach| self.has_touched(approach, tick))
            .collect();
        let hardest = approaches
            .iter()
            .filter(|approach| approach.stopped_speed() > 0.0)
            .max_by(|a, b| a.stopped_speed().total_cmp(&b.stopped_speed()))?;

        // Where two faces meet, the blow acts in the middle of their shared area. The blow may have
        // turned the bodies since, so the gaps are taken back to the start of the tick.
        let first_gap = |it: &Approach| it.contact.gap + it.speed_after * tick.delta;
        let deepest = approaches.iter().map(first_gap).fold(f32::MAX, f32::min);
        let touching = approaches.iter().filter(|it| first_gap(it) <= deepest + CONTACT_THICKNESS);
        let sum: Vec3 = touching.clone().map(|approach| approach.contact.point).sum();
        let point = sum / touching.count() as f32;

        let normal = hardest.contact.normal;
        let inverse_mass =
            inverse_mass_at(&tick.chassis, point, normal) + self.inverse_mass_at(point, normal);
        let is_character = matches!(self.reaction, Reaction::Pending(_));
        let is_closing = approaches.iter().any(|approach| approach.speed_after > STOPPED_SPEED);
        Some(Impact {
            body: id,
            point,
            normal,
            stopped_speed: hardest.stopped_speed(),
            estimated_impulse: hardest.stopped_speed() / inverse_mass,
            is_still_closing: is_closing && !is_character,
        })
    }

    fn approach_at(&self, contact: ContactPoint, tick: &TickOutcome, impulse: Vec3) -> Approach {
        let ContactPoint { point, normal, .. } = contact;
        let arm = point - tick.chassis.center();
        let own_speed = |state: &BodyState| normal.dot(state.linear + state.angular.cross(arm));
        let speed_of = |motion: Motion| {
            let body = NearBody { motion, ..self.body };
            // A wall that the game has teleported counts as standing still.
            let motion = if is_wall(body.kind) { surface_motion(&body, point) } else { motion };
            normal.dot(motion.velocity_at(point))
        };

        let present_speed = speed_of(self.body.motion);
        let lost_speed = normal.dot(impulse) * self.inverse_mass_at(point, normal);
        let (other_before, other_after) = match self.reaction {
            Reaction::None => (present_speed, present_speed),
            Reaction::Unseen => {
                let speed = own_speed(&tick.chassis.state).max(present_speed);
                (speed, speed)
            }
            Reaction::Measured(_) => (speed_of(self.before), present_speed),
            Reaction::Inferred(_) => (present_speed + lost_speed, present_speed),
            Reaction::Pending(_) => (present_speed, present_speed - lost_speed),
        };
        Approach {
            contact,
            speed_before: other_before - own_speed(&tick.planned),
            speed_after: other_after - own_speed(&tick.chassis.state),
            other_speed_change: other_before - other_after,
        }
    }

    /// Whether the two bodies have met at this point. They may have parted again.
    fn has_touched(&self, approach: &Approach, tick: &TickOutcome) -> bool {
        let gap = approach.contact.gap;
        let bounce_distance = (-approach.speed_after).max(0.0) * tick.delta;
        // The sweep kicks litter away at the start of the tick in which the chassis would reach it.
        let is_kicked = matches!(self.reaction, Reaction::Measured(_))
            && approach.other_speed_change > approach.stopped_speed() / 2.0
            && gap <= KICK_DISTANCE + approach.stopped_speed() * tick.delta;
        is_kicked || gap <= CONTACT_MARGIN + bounce_distance
    }

    fn inverse_mass_at(&self, point: Vec3, normal: Vec3) -> f32 {
        match &self.reaction {
            Reaction::None | Reaction::Unseen => 0.0,
            Reaction::Measured(body) | Reaction::Inferred(body) => {
                inverse_mass_at(body, point, normal)
            }
            Reaction::Pending(mass) => mass.recip(),
        }
    }
}

impl Approach {
    fn stopped_speed(&self) -> f32 {
        self.speed_before - self.speed_after
    }
}

/// By how much an impulse of 1 N·s along `normal` changes the speed of `body` at `point`.
fn inverse_mass_at(body: &DynamicBody, point: Vec3, normal: Vec3) -> f32 {
    let lever = (point - body.center()).cross(normal);
    body.mass.recip() + lever.dot(body.world_inverse_inertia() * lever)
}
