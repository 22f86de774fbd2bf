//! A rigid body that pins the character against something else.
//!
//! An impulse assumes that the character can move away. Against a wall it cannot, and the body
//! would run on into the capsule. So after each impulse:
//!
//! 1. Work out how far the character must give way to the body in the coming step.
//! 2. Slide the capsule that way, to see how much room there is.
//! 3. If there is too little, slow the body down so that it uses only that room. A rigid body behind
//!    the character gets the same impulse, and gives way by its own mass.
//! 4. If that impulse is hard enough, the character is crushed.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, CastHit, Contact, NearBody};

use super::{ContactBody, ImpulseTiming, MAX_SIDEWAYS_SINE, correction_speed};
use crate::MoveContext;
use crate::motion::MAX_RIGID_WEDGE_RATIO;

/// A squeeze crushes if its force divided by the character's mass exceeds this, in m/s². It is about
/// ten times the character's weight.
const CRUSHING_ACCELERATION: f32 = 100.0;
/// The shortest slide that looks for room behind the character, in metres.
const MIN_ROOM_SLIDE: f32 = 0.02;
/// An obstacle that is lower than this many radii, such as a kerb, does not pin the character.
const MIN_PIN_HEIGHT_IN_RADII: f32 = 1.0;

/// What keeps the character from giving way.
struct PinningObstacle {
    hit: CastHit,
    /// How far the capsule can go before it is stopped.
    room: f32,
}

impl MoveContext<'_> {
    /// Slows `body` so that it goes no farther in this step than the character can give way. `body`
    /// must have its mean velocity over the step.
    pub(super) fn stop_body_if_pinned(&mut self, body: &mut ContactBody, contact: Contact) {
        let Contact { point, normal, gap, .. } = contact;
        let delta = self.data().delta;

        // 1. The room that is needed.
        let reference_velocity = self.reference_velocity();
        let body_speed = (body.velocity_at(point) - reference_velocity).dot(normal);
        let needed_room = (body_speed + correction_speed(gap, delta)) * delta - gap.max(0.0);
        if needed_room <= 0.0 {
            return;
        }

        // 2. The room that there is.
        let Some(obstacle) = self.find_pinning_obstacle(body.id, normal, needed_room) else {
            return;
        };

        // 3. The impulse that takes away the body's excess speed.
        let mut excess_speed = (needed_room - obstacle.room) / delta;
        let mut inverse_mass = body.inverse_mass_along(point, normal);
        let body_behind = self.rigid_body(obstacle.hit.shape.body);
        if let Some(behind) = &body_behind {
            let velocity = behind.velocity_at(obstacle.hit.point) - reference_velocity;
            excess_speed -= velocity.dot(normal);
            inverse_mass += behind.inverse_mass_along(obstacle.hit.point, normal);
        }
        let impulse = normal * excess_speed.max(0.0) / inverse_mass;
        if let Some(behind) = &body_behind {
            let passed_on = behind.impulse_at(obstacle.hit.point, impulse);
            self.push_body(behind.id, passed_on, ImpulseTiming::BeforeStep);
        }
        let reaction = body.impulse_at(point, -impulse);
        self.push_body(body.id, reaction, ImpulseTiming::BeforeStep);
        body.apply(reaction);

        // 4. A crush begins with a hard squeeze, and lasts until the body lets go.
        let acceleration = impulse.length() / self.core.settings.mass / delta;
        let is_still_held = self.core.scratch.was_crushed && acceleration > 0.0;
        self.data_mut().is_crushed |= is_still_held || acceleration > CRUSHING_ACCELERATION;
    }

    /// The obstacle that keeps the capsule from going `needed_room` along `direction`, if any does.
    fn find_pinning_obstacle(
        &mut self,
        pusher: BodyId,
        direction: Vec3,
        needed_room: f32,
    ) -> Option<PinningObstacle> {
        let feet = self.feet();
        let up = self.up();
        let world = self.world;
        let own_mass = self.core.settings.mass;
        // Other characters and light bodies are no obstacles: they are shoved along.
        let is_obstacle = |body: &NearBody| {
            body.id != pusher
                && body.kind != BodyKind::Character
                && world.mass(body.id).is_none_or(|mass| mass >= own_mass)
        };
        // The slide is longer than the room, because the capsule may escape along a slanting wall.
        let motion = direction * (needed_room * MAX_RIGID_WEDGE_RATIO).max(MIN_ROOM_SLIDE);
        let mut probe = self.probe();
        let slide = probe.slide_against(feet, motion, None, is_obstacle);
        let mut room = (slide.end - feet).dot(direction);

        let is_sideways = direction.dot(up).abs() < MAX_SIDEWAYS_SINE;
        if room < needed_room && is_sideways {
            // Try again higher up, in case the obstacle is low enough to be pushed over.
            let raised =
                probe.move_until_blocked(feet, up * probe.radius * MIN_PIN_HEIGHT_IN_RADII);
            let raised_slide = probe.slide_against(raised, motion, None, is_obstacle);
            room = room.max((raised_slide.end - raised).dot(direction));
        }
        let hit = slide.hits.last()?.stop.hit;
        (room < needed_room).then_some(PinningObstacle { hit, room: room.max(0.0) })
    }
}
