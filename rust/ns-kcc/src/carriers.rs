//! Moving bodies near the character: which one carries it, and how fast they go.

use glam::{Affine3A, Vec3};
use ns_collision::{BodyId, BodyKind, Contact, Motion};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::orientation::{twist_angle, wrap_angle};
use crate::{CharacterCore, CharacterWorld, MoveContext};

/// A body whose velocity rises by more than this in one tick has been teleported, in m/s.
const MAX_VELOCITY_CHANGE: f32 = 10.0;
/// A character in the air keeps its carrier for this long, in seconds.
const MAX_HOP_TIME: f32 = 1.5;
/// A rigid body that is lighter than this tumbles too much to be a carrier, in kg.
const MIN_CARRIER_MASS: f32 = 50.0;

/// The movable body that the character stands on, or has just jumped from.
///
/// Peers show a moving platform at different times, so they cannot agree on a rider's position in
/// the world. They agree on its position relative to the carrier instead. The carrier does not move
/// the character: the platform processor does that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterCarrier {
    /// The body.
    pub body: BodyId,
    /// Where the body was at the end of the character's last move.
    pub pose: Affine3A,
}

impl CharacterCarrier {
    /// How far the body is turned about `up`, in radians.
    pub(crate) fn yaw(&self, up: Vec3) -> f32 {
        wrap_angle(twist_angle(Motion::at(self.pose).rotation(), up))
    }
}

impl CharacterCore {
    /// The character's carrier at the end of a move.
    pub(crate) fn find_carrier(&self, world: &dyn CharacterWorld) -> Option<CharacterCarrier> {
        let last_carrier = self.state.carrier.map(|carrier| carrier.body);
        let body = match (self.state.data.ground, self.state.traversal.anchor) {
            (Some(ground), _) => ground.body,
            (None, Some(anchor)) => anchor,
            (None, None) if self.state.data.air_time < MAX_HOP_TIME => last_carrier?,
            (None, None) => return None,
        };
        self.as_carrier(body, world)
    }

    /// `body` with its pose in this move, if it can move and so can be a carrier.
    pub(crate) fn as_carrier(
        &self,
        body: BodyId,
        world: &dyn CharacterWorld,
    ) -> Option<CharacterCarrier> {
        let last_carrier = self.state.carrier.map(|carrier| carrier.body);
        let motion = world.motion(body, self.replayed_tick)?;
        let can_move = match world.kind(body)? {
            BodyKind::Kinematic => true,
            BodyKind::Rigid => world.mass(body).is_some_and(|mass| mass >= MIN_CARRIER_MASS),
            // A game may move a static body too.
            BodyKind::Static => {
                last_carrier == Some(body)
                    || world.is_replicated(body)
                    || motion.linear != Vec3::ZERO
                    || motion.angular != Vec3::ZERO
            }
            BodyKind::Character | BodyKind::Trigger => false,
        };
        let is_usable = can_move && motion.pose.inverse().is_finite();
        is_usable.then_some(CharacterCarrier { body, pose: motion.pose })
    }
}

impl MoveContext<'_> {
    /// The velocity of `body` at `point`. A teleport would show as a huge velocity for one tick, so
    /// a body that has been teleported keeps its velocity from the tick before.
    pub(crate) fn velocity_of(&self, body: BodyId, point: Vec3) -> Vec3 {
        let velocity_on = |tick| {
            self.world.motion(body, tick).map_or(Vec3::ZERO, |motion| motion.velocity_at(point))
        };
        let now = velocity_on(self.core.replayed_tick);
        if now.length() <= MAX_VELOCITY_CHANGE {
            return now;
        }
        let before = velocity_on(self.core.state.tick.checked_sub(1));
        let is_teleport =
            now.distance(before) > MAX_VELOCITY_CHANGE && before.length() < now.length();
        if is_teleport { before } else { now }
    }

    /// The velocity of an obstacle, relative to the character's platform. An obstacle that would give
    /// way to the character counts as still.
    pub(crate) fn velocity_of_obstacle(
        &mut self,
        body: BodyId,
        kind: BodyKind,
        point: Vec3,
    ) -> Vec3 {
        let own_mass = self.core.settings.mass;
        if kind == BodyKind::Character || self.probe().is_lighter(body, own_mass) {
            return Vec3::ZERO;
        }
        self.velocity_of(body, point) - self.data().platform_velocity
    }

    /// Speeds an airborne character up to the walls and ceilings that have just pushed it along
    /// `direction`. Returns whether any of them was faster than the character.
    ///
    /// Rigid bodies are left out, because the contact solver gives the character an impulse for those.
    pub(crate) fn match_velocity_of_pusher(&mut self, direction: Vec3) -> bool {
        let feet = self.feet();
        let velocity_before = self.data().dynamic_velocity;
        let touches = SmallVec::<[Contact; 16]>::from_slice(self.probe().touches(feet));
        for &Contact { shape, kind, point, normal, .. } in &touches {
            let is_pusher = kind != BodyKind::Rigid && normal.dot(direction) > 0.0;
            if !is_pusher || self.probe().is_walkable(normal) {
                continue;
            }
            let pusher_velocity = self.velocity_of_obstacle(shape.body, kind, point);
            let closing_speed = (pusher_velocity - self.data().dynamic_velocity).dot(normal);
            if pusher_velocity != Vec3::ZERO && closing_speed > 0.0 {
                self.data_mut().dynamic_velocity += normal * closing_speed;
            }
        }
        self.data().dynamic_velocity != velocity_before
    }
}
