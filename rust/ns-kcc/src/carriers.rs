//! How the character shares the motion of the bodies that it meets.

use glam::{Affine3A, Vec3};
use ns_collision::{BodyId, BodyKind, Contact, Motion};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::orientation::{twist, wrap};
use crate::{CharacterCore, CharacterWorld, MoveContext};

/// A body whose velocity changes by more than this in one tick has been put somewhere, in m/s.
const SUDDEN_CHANGE: f32 = 10.0;

/// For how long in the air a character still goes by its carrier, in seconds.
const LONGEST_HOP: f32 = 1.5;
/// A rigid body that is lighter than this is no carrier, since it tumbles, in kg.
const LIGHTEST_CARRIER: f32 = 50.0;

/// A body in whose space peers agree on where the character is. It plays no part in a move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterCarrier {
    /// The body.
    pub body: BodyId,
    /// Where it was at the end of the last move.
    pub pose: Affine3A,
}

impl CharacterCarrier {
    /// How far it is turned about `up`.
    pub(crate) fn yaw(&self, up: Vec3) -> f32 {
        wrap(twist(Motion::at(self.pose).rotation(), up))
    }
}

impl CharacterCore {
    pub(crate) fn update_carrier(&mut self, world: &dyn CharacterWorld) {
        let (data, old) = (&self.state.data, self.state.carrier.map(|carrier| carrier.body));
        let body =
            data.ground.map(|ground| ground.body).or(old.filter(|_| data.air_time < LONGEST_HOP));
        self.state.carrier = body.and_then(|body| {
            let motion = world.motion(body, self.replayed_tick)?;
            let can_move = match world.kind(body)? {
                BodyKind::Kinematic => true,
                BodyKind::Rigid => world.mass(body).is_some_and(|it| it >= LIGHTEST_CARRIER),
                BodyKind::Static => {
                    old == Some(body)
                        || world.is_replicated(body)
                        || motion.linear != Vec3::ZERO
                        || motion.angular != Vec3::ZERO
                }
                BodyKind::Character | BodyKind::Trigger => false,
            };
            (can_move && motion.pose.inverse().is_finite())
                .then_some(CharacterCarrier { body, pose: motion.pose })
        });
    }
}

impl MoveContext<'_> {
    /// The velocity of a body at a point. A jump of its pose does not count as one.
    pub(crate) fn velocity_of(&self, body: BodyId, point: Vec3) -> Vec3 {
        let on =
            |tick| self.world.motion(body, tick).map_or(Vec3::ZERO, |it| it.velocity_at(point));
        let now = on(self.core.replayed_tick);
        if now.length() <= SUDDEN_CHANGE {
            return now;
        }
        let before = on(self.core.state.tick.checked_sub(1));
        if now.distance(before) > SUDDEN_CHANGE && before.length() < now.length() {
            before
        } else {
            now
        }
    }

    /// The velocity of an obstacle, in the frame that the character's own velocity is in. One that
    /// would give way counts as still.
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
        self.velocity_of(body, point) - self.core.state.data.platform_velocity
    }

    /// Lets a wall or a ceiling that has just pushed an airborne character along `direction` take
    /// it along. Returns whether one was the faster. A rigid body does that by an impulse instead.
    pub(crate) fn share_velocity_of_pusher(&mut self, direction: Vec3) -> bool {
        let (feet, before) = (self.feet(), self.data().dynamic_velocity);
        let touches = SmallVec::<[Contact; 16]>::from_slice(self.probe().touches(feet));
        let pushers = touches
            .iter()
            .filter(|it| it.kind != BodyKind::Rigid && it.normal.dot(direction) > 0.0);
        for contact in pushers {
            if !self.probe().is_walkable(contact.normal) {
                let velocity =
                    self.velocity_of_obstacle(contact.shape.body, contact.kind, contact.point);
                let (normal, data) = (contact.normal, self.data());
                let lack = (velocity - data.dynamic_velocity).dot(normal);
                if velocity != Vec3::ZERO && lack > 0.0 {
                    data.dynamic_velocity += normal * lack;
                }
            }
        }
        self.data().dynamic_velocity != before
    }
}
