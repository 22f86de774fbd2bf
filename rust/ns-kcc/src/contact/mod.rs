//! The contact solver: collisions between a character and rigid bodies, in which both have mass.
//!
//! To a physics engine, a kinematic character is an immovable post. So the character takes its
//! contacts with rigid bodies over from the engine, and solves them itself at the end of each move:
//!
//! 1. It lists the rigid bodies that may touch it during the engine's coming step, and tells the
//!    engine to let them pass through its capsule.
//! 2. It exchanges an impulse with each body that is about to hit it ([`impact`]). It stops a body
//!    that pins it against something else ([`pinning`]). A light body passes on the blow of a heavy
//!    one behind it ([`pusher`]).
//! 3. It presses on the body that it stands on, with its weight and its inertia ([`rider`]).
//!
//! The force of the character's own walk against a body is not solved here. The push processor
//! applies that.

mod body;
mod impact;
mod impact_log;
mod pinning;
mod pusher;
mod rider;

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Impulse};
use smallvec::SmallVec;

use self::body::ContactBody;
pub use self::body::ImpulseTiming;
pub use self::impact_log::{CharacterImpact, ImpactLog};
pub(crate) use self::rider::RiderMass;
use crate::motion::SKIN_WIDTH;
use crate::{CharacterCore, CharacterWorld, MoveContext};

/// An overlap of this depth may stay, so that a resting contact does not jitter. In metres.
const ALLOWED_OVERLAP: f32 = 2.0 * SKIN_WIDTH;
/// The fraction of a deeper overlap that is corrected in each tick: the Baumgarte factor.
const OVERLAP_CORRECTION: f32 = 0.3;
/// The highest speed at which an overlap is corrected, in m/s.
const MAX_CORRECTION_SPEED: f32 = 1.0;
/// A contact normal within 30° of the horizontal pushes sideways. This is the sine of that angle.
const MAX_SIDEWAYS_SINE: f32 = 0.5;

/// How close a rigid body is to a character that has taken over their contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closeness {
    /// The body may come to touch the character.
    Near,
    /// The body touches the character, or hits it in the coming step.
    Touching,
}

/// The speed at which a contact with this gap should open, to correct an overlap gently.
fn correction_speed(gap: f32, delta: f32) -> f32 {
    let overlap = -gap - ALLOWED_OVERLAP;
    (overlap * OVERLAP_CORRECTION / delta).clamp(0.0, MAX_CORRECTION_SPEED)
}

impl MoveContext<'_> {
    /// Exchanges momentum with the rigid bodies round the character.
    pub(crate) fn solve_contacts(&mut self) {
        let ground = self.data().ground.map(|ground| ground.body);
        let next_motion = self.world_velocity() * self.data().delta;
        for body in self.core.rigid_bodies_in_reach(next_motion, self.world) {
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

    /// Applies an impulse to a rigid body. A replay pushes only a body that is replayed with it, because
    /// the original move has pushed any other.
    pub(crate) fn push_body(&self, body: BodyId, impulse: Impulse, timing: ImpulseTiming) {
        let is_finite = impulse.linear.is_finite() && impulse.angular.is_finite();
        if !is_finite || impulse == Impulse::default() {
            return;
        }
        if self.core.is_replaying() {
            self.world.apply_replayed_impulse(body, impulse, timing);
        } else {
            self.world.apply_impulse(body, impulse, timing);
        }
    }

    /// A copy of a rigid body as it is now, or in a replay as it was on the replayed tick.
    pub(crate) fn rigid_body(&self, id: BodyId) -> Option<ContactBody> {
        let (properties, present_motion) = self.world.rigid_body(id)?;
        let motion = match self.core.replayed_tick {
            Some(tick) => self.world.motion(id, Some(tick))?,
            None => present_motion,
        };
        Some(ContactBody::new(id, properties, &motion))
    }

    fn take_over_contact(&self, body: BodyId, closeness: Closeness) {
        if !self.core.is_replaying() {
            self.world.take_over_contact(body, closeness);
        }
    }

    /// The character's velocity in the world at the end of the move.
    fn world_velocity(&self) -> Vec3 {
        self.ground_velocity() + self.data().dynamic_velocity + self.data().kinematic_velocity
    }

    /// The velocity of the character's ground, to which its own is relative. It is zero in the air.
    fn ground_velocity(&self) -> Vec3 {
        let data = self.data();
        match data.ground {
            Some(_) if data.was_grounded => data.platform_velocity,
            Some(ground) => self.velocity_of(ground.body, ground.point),
            None => Vec3::ZERO,
        }
    }

    /// The velocity at which a body counts as standing still: that of the ground, or during a hop that
    /// of the ground just left. So a van's wall does not run into a passenger who jumps.
    fn reference_velocity(&self) -> Vec3 {
        match self.core.state.carrier {
            Some(carrier) if self.data().ground.is_none() => {
                self.velocity_of(carrier.body, self.feet())
            }
            _ => self.ground_velocity(),
        }
    }
}

impl CharacterCore {
    /// Tells the engine to let heavy bodies pass through the capsule. Light ones still bounce off it.
    ///
    /// This is for a character that is positioned without a move, such as the copy of a remote player.
    /// It solves no contacts, and would otherwise stop a car dead.
    pub fn let_heavy_bodies_pass(&mut self, world: &dyn CharacterWorld) {
        if !self.state.is_solid() {
            return;
        }
        for body in self.rigid_bodies_in_reach(Vec3::ZERO, world) {
            let is_heavy = world.mass(body).is_some_and(|mass| mass >= self.settings.mass);
            // What the character does to a replicated body is the server's business.
            if is_heavy || world.is_replicated(body) {
                world.take_over_contact(body, Closeness::Near);
            }
        }
        self.query_cache.invalidate();
    }

    /// The rigid bodies that may touch the capsule before the end of its next move.
    fn rigid_bodies_in_reach(
        &mut self,
        next_motion: Vec3,
        world: &dyn CharacterWorld,
    ) -> SmallVec<[BodyId; 8]> {
        let feet = self.state.data.target_position;
        // The engine's copy of the capsule is still where the move that has just ended began.
        let back_to_start = self.state.data.base_position - feet;
        let mut probe = self.probe(world);
        let bodies = probe.nearby_along(feet, [back_to_start, next_motion]).bodies();
        bodies.filter(|body| body.kind == BodyKind::Rigid).map(|body| body.id).collect()
    }
}
