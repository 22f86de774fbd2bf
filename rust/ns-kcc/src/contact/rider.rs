//! What a character does to the rigid body that it stands on.
//!
//! The capsule simply follows its ground. To the ground, the character is a point mass at the feet,
//! which has a velocity of its own. On each tick:
//!
//! 1. Gravity adds to the point mass's velocity.
//! 2. So do the reactions to the character's own walk, and to the braking of a slide.
//! 3. An impulse brings the point mass and the ground under it to one velocity.
//!
//! The two get equal and opposite impulses, so a rider adds exactly its own mass. The impulse is
//! worked out as if the ground were a free body. Where something holds the ground, the point mass
//! keeps some velocity, which grows over a few ticks until each impulse equals its weight. So a light
//! plank is never flung, and yet a bridge of such planks carries the whole load.

use glam::{Mat3, Vec3};

use super::{ContactBody, ImpulseTiming};
use crate::motion::horizontal;
use crate::{CharacterGround, MoveContext};

/// The ground feels a walk start and stop with at most this acceleration, in m/s², as it would a real
/// person's. A game's character is ten times as quick, and would kick a crate out from under itself.
const MAX_WALK_ACCELERATION: f32 = 3.0;
/// The most that the character accelerates a body under it once it has landed, in m/s². This keeps
/// its whole weight from squeezing a pebble through the floor.
const MAX_GROUND_ACCELERATION: f32 = 300.0;

/// The point mass that stands for a character on a rigid body. No move depends on it, so it is not
/// saved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RiderMass {
    /// The point mass's velocity in the world, without the character's own motion over the ground.
    velocity: Vec3,
    /// The part of the character's walking velocity that the ground has felt so far.
    felt_walk: Vec3,
    /// The velocity with which the character was sliding over the ground on the last tick.
    last_slide: Vec3,
}

impl MoveContext<'_> {
    /// Lets the rigid body under the character feel its weight, its inertia and its jumps.
    pub(super) fn press_on_ground(&mut self) {
        let last_rider = self.core.rider.take();
        if let Some(ground) = self.data().ground
            && let Some(body) = self.body_that_feels(&ground)
        {
            let mut rider = last_rider.unwrap_or_else(|| self.new_rider());
            rider.velocity += self.weight_acceleration() * self.data().delta;
            self.add_reactions(&mut rider);
            self.couple_to_ground(&mut rider, ground.point, &body);
            self.core.rider = Some(rider);
        } else if self.data().has_jumped
            && let Some(ground) = self.core.scratch.initial_ground
            && let Some(body) = self.body_that_feels(&ground)
        {
            self.apply_jump_recoil(ground.point, &body);
        }
    }

    /// The ground's rigid body, if it feels the character. As with the engine's own bodies, it does
    /// not if its mask leaves out the character's layers.
    fn body_that_feels(&self, ground: &CharacterGround) -> Option<ContactBody> {
        let body = self.rigid_body(ground.body)?;
        (body.properties.mask & self.core.body.layer != 0).then_some(body)
    }

    /// The point mass of a character that has just landed or stepped on a rigid body.
    fn new_rider(&self) -> RiderMass {
        let data = self.data();
        let walk = horizontal(data.kinematic_velocity, self.up());
        let slide = data.dynamic_velocity;
        let velocity = if data.was_grounded {
            data.platform_velocity
        } else {
            self.core.scratch.sweep_velocity - walk - slide
        };
        RiderMass { velocity, felt_walk: walk, last_slide: slide }
    }

    /// Step 1: the gravity that gives the character its weight.
    ///
    /// Games make a character fall faster than their rigid bodies do, for the feel of its jumps. That
    /// must not make it heavier, so this is never more than the gravity on rigid bodies.
    fn weight_acceleration(&self) -> Vec3 {
        let default_gravity = -self.up() * self.world.gravity();
        let body_gravity = self.core.area_gravity(self.world).total(default_gravity);
        self.data().gravity.clamp_length_max(body_gravity.length())
    }

    /// Step 2: adds the reactions to the character's motion over the ground.
    fn add_reactions(&self, rider: &mut RiderMass) {
        let data = self.data();
        let slide = data.dynamic_velocity;

        // The feet push the ground one way to walk the other way.
        let walk = horizontal(data.real_velocity - self.ground_velocity() - slide, self.up());
        let max_change = MAX_WALK_ACCELERATION * data.delta;
        let walk_change = (walk - rider.felt_walk).clamp_length_max(max_change);
        rider.felt_walk += walk_change;
        rider.velocity -= walk_change;

        // A slide drags the ground along as it slows. A slide that speeds up was pushed from outside.
        if slide.length() < rider.last_slide.length() {
            rider.velocity -= slide - rider.last_slide;
        }
        rider.last_slide = slide;
    }

    /// Step 3: exchanges the impulse that gives the point mass and `body` one velocity at `point`.
    fn couple_to_ground(&self, rider: &mut RiderMass, point: Vec3, body: &ContactBody) {
        let data = self.data();
        let mass = self.core.settings.mass;
        let ground_velocity = body.velocity_at(point);
        // The limit does not apply to a landing, which the ground feels in full.
        if data.was_grounded {
            let difference = rider.velocity - ground_velocity;
            let max_difference = MAX_GROUND_ACCELERATION * data.delta;
            rider.velocity = ground_velocity + difference.clamp_length_max(max_difference);
        }
        let inverse_mass = Mat3::IDENTITY / mass + body.inverse_mass_at(point);
        let impulse = inverse_mass.inverse() * (ground_velocity - rider.velocity);
        // The ground can push the character up, but cannot pull it down.
        if impulse.is_finite() && impulse.dot(self.up()) >= 0.0 {
            self.push_body(body.id, body.impulse_at(point, -impulse), ImpulseTiming::BeforeStep);
            rider.velocity += impulse / mass;
        }
    }

    /// Pushes down the body that the character has jumped from.
    fn apply_jump_recoil(&self, point: Vec3, body: &ContactBody) {
        let up = self.up();
        let data = self.data();
        let jump_speed = (data.real_velocity - data.platform_velocity).dot(up).max(0.0);
        let inverse_mass = self.core.settings.mass.recip() + body.inverse_mass_along(point, up);
        let recoil = body.impulse_at(point, -up * jump_speed / inverse_mass);
        self.push_body(body.id, recoil, ImpulseTiming::BeforeStep);
    }
}
