//! What a character does to the rigid body that it stands on.
//!
//! The capsule simply follows its ground. To the ground, the character is a point mass that is
//! pinned to it at the feet, and has a velocity of its own:
//!
//! 1. Gravity adds to that velocity, and so does the reaction to the character's own walk.
//! 2. An impulse brings the point mass and the ground under it to one velocity.
//!
//! The two exchange equal and opposite impulses, so a rider adds exactly its own mass. The impulse
//! is worked out as if the ground were a free body. Where something holds the ground, the point mass
//! keeps some velocity, which grows over a few ticks until each impulse equals its weight. So a light
//! plank is never flung, and yet a bridge of such planks carries the whole load.

use glam::{Mat3, Vec3};

use super::{ContactBody, ImpulseTiming};
use crate::motion::level;
use crate::{CharacterGround, MoveContext};

/// The ground feels a walk start and stop at no more than this, as it would a real person's, in
/// m/s². A game's character is ten times as quick, which would kick a crate out from under it.
const MAX_WALK_ACCELERATION: f32 = 3.0;
/// The most that the character accelerates a body under it once it has landed, in m/s². It keeps
/// the whole weight from squeezing a pebble through the floor.
const MAX_GROUND_ACCELERATION: f32 = 300.0;

/// The point mass that stands for a character on a rigid body. No move depends on it, so it is
/// not saved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RiderMass {
    /// Its velocity in the world, without the character's own motion over the ground.
    velocity: Vec3,
    /// The part of the character's walking velocity that the ground has felt so far.
    walk: Vec3,
    /// The velocity with which the character was sliding over the ground on the last tick.
    slide: Vec3,
}

impl MoveContext<'_> {
    /// Lets the rigid body under the character feel its weight, its inertia and its jumps.
    pub(super) fn press_on_ground(&mut self) {
        let rider = self.core.rider.take();
        if let Some((ground, body)) = self.loaded_body(self.core.state.data.ground) {
            let rider = rider.unwrap_or_else(|| self.new_rider());
            self.core.rider = Some(self.ride_body(rider, &ground, &body));
        } else if self.data().has_jumped
            && let Some((ground, body)) = self.loaded_body(self.core.scratch.first_ground)
        {
            self.push_off(&ground, &body);
        }
    }

    /// The rigid body of some ground, if it feels the character. As with the engine's own bodies,
    /// one whose mask leaves out the character's layers does not.
    fn loaded_body(
        &self,
        ground: Option<CharacterGround>,
    ) -> Option<(CharacterGround, ContactBody)> {
        let ground = ground?;
        let body = self.rigid_body(ground.body)?;
        (body.properties.mask & self.core.body.layer != 0).then_some((ground, body))
    }

    /// The point mass of a character that has just landed or stepped on a rigid body.
    fn new_rider(&self) -> RiderMass {
        let data = &self.core.state.data;
        let (walk, slide) = (level(data.kinematic_velocity, self.up()), data.dynamic_velocity);
        let velocity = if data.was_grounded {
            data.platform_velocity
        } else {
            self.core.scratch.velocity - walk - slide
        };
        RiderMass { velocity, walk, slide }
    }

    fn ride_body(
        &self,
        mut rider: RiderMass,
        ground: &CharacterGround,
        body: &ContactBody,
    ) -> RiderMass {
        let data = &self.core.state.data;
        let (up, mass) = (self.up(), self.core.settings.mass);
        let is_first_tick = !data.was_grounded;
        rider.velocity += self.weight_acceleration() * data.delta;

        // The feet push the ground one way to walk the other.
        let walk = level(data.real_velocity - self.ground_velocity() - data.dynamic_velocity, up);
        let walk_change = (walk - rider.walk).clamp_length_max(MAX_WALK_ACCELERATION * data.delta);
        rider.walk += walk_change;
        rider.velocity -= walk_change;

        // A slide drags the ground along as it slows. One that speeds up was pushed from outside.
        if data.dynamic_velocity.length() < rider.slide.length() {
            rider.velocity -= data.dynamic_velocity - rider.slide;
        }
        rider.slide = data.dynamic_velocity;

        let ground_velocity = body.velocity_at(ground.point);
        if !is_first_tick {
            let lag = rider.velocity - ground_velocity;
            let longest_lag = MAX_GROUND_ACCELERATION * data.delta;
            rider.velocity = ground_velocity + lag.clamp_length_max(longest_lag);
        }
        let inverse_mass = Mat3::IDENTITY / mass + body.inverse_mass_at(ground.point);
        let impulse = inverse_mass.inverse() * (ground_velocity - rider.velocity);
        // The ground can push the character, but cannot pull it down.
        if impulse.is_finite() && impulse.dot(up) >= 0.0 {
            self.push_body(
                body.id,
                body.impulse_at(ground.point, -impulse),
                ImpulseTiming::BeforeStep,
            );
            rider.velocity += impulse / mass;
        }
        rider
    }

    /// Gives the ground the recoil of a jump.
    fn push_off(&self, ground: &CharacterGround, body: &ContactBody) {
        let (up, data) = (self.up(), &self.core.state.data);
        let speed = (data.real_velocity - data.platform_velocity).dot(up).max(0.0);
        let inverse_mass =
            self.core.settings.mass.recip() + body.inverse_mass_along(ground.point, up);
        let recoil = body.impulse_at(ground.point, -up * speed / inverse_mass);
        self.push_body(body.id, recoil, ImpulseTiming::BeforeStep);
    }

    /// The gravity that gives the character its weight. Games make a character fall faster than
    /// their rigid bodies do, for the feel of its jumps, and that must not make it heavier.
    fn weight_acceleration(&self) -> Vec3 {
        let of_bodies = self.core.area_gravity(self.world).total(-self.up() * self.world.gravity());
        self.core.state.data.gravity.clamp_length_max(of_bodies.length())
    }
}
