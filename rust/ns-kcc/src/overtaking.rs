//! Being caught up by a fast body.
//!
//! Bodies move before the character does. A slow one then overlaps the capsule, which is pushed out
//! of it. A fast one may be past the capsule's middle, or right through it. So for each fast body:
//!
//! 1. Find where the capsule would be, had it been fixed to the body through the tick.
//! 2. Sweep it from there to where it really is. That is its path as the body saw it.
//! 3. If the body is in that path, push the capsule to the side on which the two met.

use glam::Vec3;
use ns_collision::{BodyKind, MAX_BODY_SPEED, NearBody};
use smallvec::SmallVec;

use crate::MoveContext;
use crate::motion::CRUSH;

/// A body that moves by less than this part of the radius in a tick cannot reach the capsule's middle.
const MIN_TRAVEL_IN_RADII: f32 = 0.5;
/// A body has been teleported if its velocity explains less than this part of its change of place.
const MIN_SHARE_FROM_VELOCITY: f32 = 0.5;

impl MoveContext<'_> {
    /// Puts the capsule back in front of the fast bodies that have run into it since its last move.
    /// Returns whether one has crushed it against something else.
    pub(crate) fn stay_ahead_of_fast_bodies(&mut self) -> bool {
        if self.core.scratch.is_newly_placed {
            return false;
        }
        let feet = self.feet();
        let ground = self.data().ground.map(|ground| ground.body);
        let is_mover = |body: &&NearBody| {
            (body.motion.linear != Vec3::ZERO || body.motion.angular != Vec3::ZERO)
                && !matches!(body.kind, BodyKind::Character | BodyKind::Trigger)
                && Some(body.id) != ground
        };
        let movers: SmallVec<[NearBody; 4]> =
            self.probe().surroundings(feet).bodies().filter(is_mover).copied().collect();

        let mut is_crushed = false;
        for body in movers {
            let Some(push) = self.push_from(&body) else { continue };
            let start = self.feet();
            self.carry(push, |other| other.id != body.id && other.kind != BodyKind::Character);
            let shortfall = push.length() - (self.feet() - start).dot(push.normalize_or_zero());
            is_crushed |= shortfall > CRUSH && body.kind != BodyKind::Rigid;
        }
        is_crushed
    }

    /// The shift that puts the capsule in front of `body`, if that has run into it.
    fn push_from(&mut self, body: &NearBody) -> Option<Vec3> {
        let feet = self.feet();
        let start = self.data().base_position + self.travel_of(body)?;
        let stop = self.probe().cast_where(start, feet - start, |other| other.id == body.id)?;
        let normal = stop.hit.normal;
        let mut distance = (stop.position - feet).dot(normal);
        let own_mass = self.core.settings.mass;
        if self.probe().is_lighter(body.id, own_mass) {
            // A light body shoves nobody. It only follows a character that it has knocked back.
            let data = self.data();
            distance = distance.min(data.dynamic_velocity.dot(normal) * data.delta);
        }
        (distance > 0.0).then_some(normal * distance)
    }

    /// How far `body` has moved in the last tick where the character stood, if it is fast and has
    /// not been teleported.
    fn travel_of(&self, body: &NearBody) -> Option<Vec3> {
        let data = &self.core.state.data;
        let middle = data.base_position + self.up() * self.core.height() / 2.0;
        let before = self.world.motion(body.id, Some(self.core.state.tick.checked_sub(1)?))?;
        let change = body.motion.pose.as_daffine3() * before.pose.as_daffine3().inverse();
        let travel = (change.transform_point3(middle.into()) - middle.as_dvec3()).as_vec3();

        let distance = travel.length();
        let is_fast = distance > self.core.settings.radius * MIN_TRAVEL_IN_RADII;
        // To the engine, every change of a kinematic body's place is a motion.
        let is_motion = || {
            body.kind == BodyKind::Kinematic
                || self.velocity_of(body.id, middle).length() * data.delta
                    > distance * MIN_SHARE_FROM_VELOCITY
        };
        (is_fast && distance <= MAX_BODY_SPEED * data.delta && is_motion()).then_some(travel)
    }
}
