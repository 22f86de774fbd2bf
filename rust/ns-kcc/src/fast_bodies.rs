//! Continuous collision for fast bodies that run into the character.
//!
//! Bodies move before the character does. A slow body then overlaps the capsule, and depenetration
//! pushes the capsule out. A fast body may be past the capsule's middle, or right through it, and
//! the capsule would come out on the wrong side. So for each fast body:
//!
//! 1. Find where the capsule would be if it had been fixed to the body through the last tick.
//! 2. Cast the capsule from there to where it really is. That is its path as seen from the body.
//! 3. If the body is in that path, push the capsule to the side on which the two met.

use glam::Vec3;
use ns_collision::{BodyKind, MAX_BODY_SPEED, NearBody};
use smallvec::SmallVec;

use crate::MoveContext;
use crate::motion::CRUSH_DEPTH;

/// A body that moves by less than this fraction of the radius in a tick cannot reach the capsule's
/// middle, so it is not fast.
const MIN_TRAVEL_IN_RADII: f32 = 0.5;
/// A body has been teleported if its velocity explains less than this fraction of its travel.
const MIN_SHARE_FROM_VELOCITY: f32 = 0.5;

impl MoveContext<'_> {
    /// Puts the capsule back in front of the fast bodies that have run into it since its last move.
    /// Returns whether one of them has crushed it against something else.
    pub(crate) fn stay_ahead_of_fast_bodies(&mut self) -> bool {
        if self.core.scratch.is_newly_placed {
            return false;
        }
        let mut is_crushed = false;
        for body in self.moving_bodies_nearby() {
            let Some(push) = self.push_from(&body) else { continue };
            let start = self.feet();
            self.displace(push, |other| other.id != body.id && other.kind != BodyKind::Character);
            let pushed_distance = (self.feet() - start).dot(push.normalize_or_zero());
            let is_blocked = push.length() - pushed_distance > CRUSH_DEPTH;
            // The contact solver stops a rigid body, and decides whether that crushes.
            is_crushed |= is_blocked && body.kind != BodyKind::Rigid;
        }
        is_crushed
    }

    /// The solid bodies near the capsule that move, apart from its ground and other characters.
    fn moving_bodies_nearby(&mut self) -> SmallVec<[NearBody; 4]> {
        let feet = self.feet();
        let ground = self.data().ground.map(|ground| ground.body);
        let can_run_into_capsule = |body: &&NearBody| {
            let is_moving = body.motion.linear != Vec3::ZERO || body.motion.angular != Vec3::ZERO;
            is_moving
                && !matches!(body.kind, BodyKind::Character | BodyKind::Trigger)
                && Some(body.id) != ground
        };
        self.probe().nearby(feet).bodies().filter(can_run_into_capsule).copied().collect()
    }

    /// The shift that puts the capsule in front of `body`, if that body has run into it.
    fn push_from(&mut self, body: &NearBody) -> Option<Vec3> {
        let feet = self.feet();
        let start = self.data().base_position + self.fast_travel_of(body)?;
        let stop = self.probe().cast_against(start, feet - start, |other| other.id == body.id)?;
        let normal = stop.hit.normal;
        let mut distance = (stop.position - feet).dot(normal);
        let own_mass = self.core.settings.mass;
        if self.probe().is_lighter(body.id, own_mass) {
            // A light body cannot shove a character. It only follows one that it has knocked back.
            let data = self.data();
            distance = distance.min(data.dynamic_velocity.dot(normal) * data.delta);
        }
        (distance > 0.0).then_some(normal * distance)
    }

    /// How far the last tick has moved the point of `body` that is at the capsule's middle. Returns
    /// `None` if the body is slow, or has been teleported.
    fn fast_travel_of(&self, body: &NearBody) -> Option<Vec3> {
        let data = self.data();
        let middle = data.base_position + self.up() * self.core.height() / 2.0;
        let last_tick = self.core.state.tick.checked_sub(1)?;
        let before = self.world.motion(body.id, Some(last_tick))?;
        let pose_change = body.motion.pose.as_daffine3() * before.pose.as_daffine3().inverse();
        let travel = (pose_change.transform_point3(middle.into()) - middle.as_dvec3()).as_vec3();

        let distance = travel.length();
        let is_fast = distance > self.core.settings.radius * MIN_TRAVEL_IN_RADII;
        let is_possible = distance <= MAX_BODY_SPEED * data.delta;
        if !(is_fast && is_possible) {
            return None;
        }
        // To the engine, every change of a kinematic body's pose is a motion.
        if body.kind == BodyKind::Kinematic {
            return Some(travel);
        }
        let expected_distance = self.velocity_of(body.id, middle).length() * data.delta;
        (expected_distance > distance * MIN_SHARE_FROM_VELOCITY).then_some(travel)
    }
}
