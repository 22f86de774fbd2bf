//! Contacts between a character and rigid bodies, in which both have mass.
//!
//! To a physics engine a kinematic character is an immovable post. So the character takes its
//! contacts with rigid bodies over from the engine, and solves them itself at the end of each move:
//!
//! 1. It lists the rigid bodies that may touch it during the engine's coming step, and has the
//!    engine pass them through its capsule.
//! 2. With each that is about to hit it, it exchanges an impulse ([`impact`]).
//! 3. It presses on the body that it stands on with its weight and its inertia ([`rider`]).
//!
//! The force of its own walk against a body is not part of this. That is the push processor's.

mod body;
mod impact;
mod record;
mod rider;

use glam::Vec3;
use ns_collision::{BodyId, BodyKind};
use smallvec::SmallVec;

use self::body::ContactBody;
pub use self::body::{BodyImpulse, ImpulseTiming, MassProperties};
pub use self::record::{CharacterImpact, ImpactLog};
pub(crate) use self::rider::RiderMass;
use crate::{CharacterCore, CharacterWorld, MoveContext};

/// How close a rigid body is to a character that has taken over their contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closeness {
    /// It may come to touch the character.
    Near,
    /// It touches the character, or hits it in the coming step.
    Touching,
}

impl MoveContext<'_> {
    /// Exchanges momentum with the rigid bodies round the character.
    pub(crate) fn solve_contacts(&mut self) {
        let ground = self.data().ground.map(|ground| ground.body);
        let travel = self.velocity() * self.data().delta;
        for body in self.core.rigid_bodies_in_reach(travel, self.world) {
            if Some(body) == ground {
                self.take_over_contact(body, Closeness::Touching);
            } else {
                self.collide_with(body);
            }
        }
        if !self.core.is_replaying() {
            self.press_on_ground();
        }
    }

    fn take_over_contact(&self, body: BodyId, closeness: Closeness) {
        if !self.core.is_replaying() {
            self.world.take_over_contact(body, closeness);
        }
    }

    /// Applies an impulse to a rigid body, unless this is a replay: the body has had it then.
    pub(crate) fn push_body(&self, body: BodyId, impulse: BodyImpulse, timing: ImpulseTiming) {
        let is_sound = impulse.linear.is_finite() && impulse.angular.is_finite();
        if is_sound && impulse != BodyImpulse::default() && !self.core.is_replaying() {
            self.world.apply_impulse(body, impulse, timing);
        }
    }

    /// The character's velocity in the world at the end of the move.
    fn velocity(&self) -> Vec3 {
        let data = &self.core.state.data;
        self.ground_velocity() + data.dynamic_velocity + data.kinematic_velocity
    }

    /// The velocity that the character's own is measured against: that of its ground, if any.
    fn ground_velocity(&self) -> Vec3 {
        let data = &self.core.state.data;
        match data.ground {
            Some(_) if data.was_grounded => data.platform_velocity,
            Some(ground) => self.velocity_of(ground.body, ground.point),
            None => Vec3::ZERO,
        }
    }

    /// A rigid body as it is now, or in a replay as it was on the tick that is replayed.
    pub(crate) fn rigid_body(&self, id: BodyId) -> Option<ContactBody> {
        let (properties, present) = self.world.rigid_body(id)?;
        let motion = match self.core.replayed_tick {
            Some(tick) => self.world.motion(id, Some(tick))?,
            None => present,
        };
        Some(ContactBody::new(id, properties, &motion))
    }
}

impl CharacterCore {
    /// Has the engine pass heavy bodies through a character that was put in its place with no move,
    /// such as the copy of a remote player. Light ones still bounce off it.
    pub fn let_heavy_bodies_pass(&mut self, world: &dyn CharacterWorld) {
        if !self.state.is_solid() {
            return;
        }
        for body in self.rigid_bodies_in_reach(Vec3::ZERO, world) {
            if world.mass(body).is_some_and(|mass| mass >= self.settings.mass) {
                world.take_over_contact(body, Closeness::Near);
            }
        }
        self.query_cache.forget();
    }

    /// The rigid bodies that may touch the capsule before the next move, in which it will `travel`.
    fn rigid_bodies_in_reach(
        &mut self,
        travel: Vec3,
        world: &dyn CharacterWorld,
    ) -> SmallVec<[BodyId; 8]> {
        let (start, feet) = (self.state.data.base_position, self.state.data.target_position);
        let mut probe = self.probe(world);
        // The engine's copy of the capsule has yet to make the move that has just ended.
        let nearby = probe.surroundings_along(feet, [start - feet, travel]);
        let rigid = nearby.bodies().filter(|body| body.kind == BodyKind::Rigid);
        rigid.map(|body| body.id).collect()
    }
}
