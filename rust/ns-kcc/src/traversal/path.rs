//! Following a path that is known in advance, as in a mantle or a roll.
//!
//! In each move the character heads for the point that the path has at the end of that move, and is swept there
//! as in any other move. So it collides with whatever is in the way, and catches up afterwards. The result does
//! not depend on the tick rate.

use glam::{Affine3A, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

use super::MovementMode;
use crate::context::WalkVelocity;
use crate::motion::horizontal;
use crate::{CharacterCore, CharacterError, MoveContext, check_position, check_vector};

/// The most keys in a path. The whole path is part of the state.
pub const MAX_MOTION_KEYS: usize = 33;
/// The longest motion, in seconds.
const MAX_DURATION: f32 = 600.0;
/// A character that has been held up goes this much faster than its path, in m/s.
const CATCH_UP_SPEED: f32 = 2.0;
/// A mantle is given up once the character is this far from its path, in metres.
const MAX_MANTLE_ERROR: f32 = 0.4;
/// A motion that rises and falls by less than this follows the ground, under gravity. In metres.
const MAX_BOBBING_HEIGHT: f32 = 0.1;
/// A path is over this long before its end, so that rounding does not add a move. In seconds.
const TIME_TOLERANCE: f32 = 1e-4;

/// Where the feet are at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MotionKey {
    /// The seconds since the start.
    pub time: f32,
    /// The position of the feet.
    pub position: Vec3,
}

/// A path that a character is following.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MotionPath {
    /// In the anchor's space. There is at least one.
    keys: Vec<MotionKey>,
    /// The seconds since the start.
    pub time: f32,
    /// Whether only the horizontal part counts.
    follows_ground: bool,
    /// The mode that comes after the path.
    pub next_mode: MovementMode,
    /// Whether the character goes on at the path's last velocity.
    pub keeps_velocity: bool,
}

impl MotionPath {
    /// A path through `points` at a steady `speed`.
    pub fn through(points: &[Vec3], speed: f32) -> Self {
        let mut keys = Vec::<MotionKey>::new();
        for &position in points {
            let time_after =
                |last: &MotionKey| last.time + last.position.distance(position) / speed;
            keys.push(MotionKey { time: keys.last().map_or(0.0, time_after), position });
        }
        Self::new(keys)
    }

    fn new(keys: Vec<MotionKey>) -> Self {
        let next_mode = MovementMode::Walking;
        Self { keys, time: 0.0, follows_ground: false, next_mode, keeps_velocity: false }
    }

    pub fn is_valid(&self, limit: f32) -> bool {
        let is_valid_key = |key: &MotionKey| key.position.extend(key.time).length() <= limit;
        (1..=MAX_MOTION_KEYS).contains(&self.keys.len())
            && self.keys.iter().all(is_valid_key)
            && self.time.abs() <= limit
    }

    pub fn end(&self) -> Vec3 {
        self.keys[self.keys.len() - 1].position
    }

    fn duration(&self) -> f32 {
        self.keys[self.keys.len() - 1].time
    }

    fn position_at(&self, time: f32) -> Vec3 {
        let is_around = |pair: &&[MotionKey]| (pair[0].time..pair[1].time).contains(&time);
        self.keys.windows(2).find(is_around).map_or(self.end(), |pair| {
            let fraction = (time - pair[0].time) / (pair[1].time - pair[0].time);
            pair[0].position.lerp(pair[1].position, fraction)
        })
    }
}

/// Bends a path so that it ends at `target`.
///
/// The vertical part of the change is spread over the path's vertical motion, and the horizontal part over its
/// horizontal motion. So a climb on to a higher ledge still rises first, and moves forward then.
fn warp(keys: &mut [MotionKey], target: Vec3, up: Vec3) {
    let original = keys.to_vec();
    let Some(end) = original.last() else { return };
    let error = target - end.position;
    let parts: [&dyn Fn(Vec3) -> Vec3; 2] =
        [&|vector| horizontal(vector, up), &|vector| up * vector.dot(up)];
    for part_of in parts {
        let length_of = |pair: &[MotionKey]| part_of(pair[1].position - pair[0].position).length();
        let total: f32 = original.windows(2).map(length_of).sum();
        let mut covered = 0.0;
        for (key, pair) in keys[1..].iter_mut().zip(original.windows(2)) {
            covered += length_of(pair);
            let share =
                if total > MAX_BOBBING_HEIGHT { covered / total } else { key.time / end.time };
            key.position += part_of(error) * share;
        }
    }
}

impl CharacterCore {
    /// Begins to move along `motion`, whose positions are in the space of the character's body, and count from
    /// its first. With a `target`, the motion is bent to end there. Returns false if the character cannot move.
    pub fn follow_motion(
        &mut self,
        motion: &[MotionKey],
        target: Option<Vec3>,
    ) -> Result<bool, CharacterError> {
        let duration = motion.last().map_or(0.0, |key| key.time);
        if !(duration > 0.0 && duration <= MAX_DURATION && motion.len() <= MAX_MOTION_KEYS) {
            let allowed = "above 0 and at most 600 s";
            return Err(CharacterError::value("the motion's duration", duration, allowed));
        }
        let state = &self.state;
        let feet = state.data.target_position;
        let up = state.orientation.up;
        let mut keys = Vec::new();
        for key in motion {
            let offset = check_vector("the motion", key.position - motion[0].position)?;
            let position = feet + state.orientation.body_rotation() * offset;
            keys.push(MotionKey { position, ..*key });
        }
        if let Some(target) = target {
            warp(&mut keys, check_position("the target", target)?, up);
        }
        if !state.is_on_its_feet() {
            return Ok(false);
        }

        let is_level = |key: &MotionKey| (key.position - feet).dot(up).abs() < MAX_BOBBING_HEIGHT;
        let follows_ground = keys.iter().all(is_level);
        // The feet belong to the pose that the ground had when they were last moved with it.
        let anchor = state.carrier.map(|carrier| match state.data.ground {
            Some(ground) if ground.body == carrier.body => (carrier.body, ground.body_pose),
            _ => (carrier.body, carrier.pose),
        });
        let path = MotionPath { follows_ground, ..MotionPath::new(keys) };
        self.begin_path(MovementMode::FollowingMotion, path, anchor);
        Ok(true)
    }

    /// Ends a motion or a mantle where the character is.
    pub fn stop_motion(&mut self) {
        if self.is_following_path() {
            self.state.data.kinematic_velocity = Vec3::ZERO;
            self.end_traversal();
        }
    }

    pub(crate) fn is_following_path(&self) -> bool {
        self.state.traversal.path.is_some()
    }

    /// Begins a path that is in world space. `anchor` is the body that it moves with, and that body's pose.
    pub(crate) fn begin_path(
        &mut self,
        mode: MovementMode,
        mut path: MotionPath,
        anchor: Option<(BodyId, Affine3A)>,
    ) {
        let to_anchor = anchor.map_or(Affine3A::IDENTITY, |(_, pose)| pose.inverse());
        for key in &mut path.keys {
            key.position = to_anchor.transform_point3(key.position);
        }
        self.state.traversal.begin(mode, anchor.map(|(body, _)| body));
        self.state.traversal.path = Some(Box::new(path));
    }
}

impl MoveContext<'_> {
    /// Runs after `prepare_data`. If the character has a path, that decides the velocity of this move.
    pub(crate) fn follow_path(&mut self) {
        let Some(path) = &self.core.state.traversal.path else { return };
        let Some(to_world) = self.anchor_pose() else { return self.core.stop_motion() };
        let delta = self.data().delta;
        let from = to_world.transform_point3(path.position_at(path.time));
        let to = to_world.transform_point3(path.position_at(path.time + delta));
        let follows_ground = path.follows_ground;
        let up = self.up();
        if !follows_ground {
            self.ride_anchor();
        }
        if self.mode() == MovementMode::Mantling && self.feet().distance(from) > MAX_MANTLE_ERROR {
            return self.core.stop_motion();
        }

        let motion = to - self.feet();
        let motion = if follows_ground { horizontal(motion, up) } else { motion };
        let max_speed = from.distance(to) / delta + CATCH_UP_SPEED;
        let velocity = WalkVelocity::steady((motion / delta).clamp_length_max(max_speed));
        if follows_ground {
            self.core.scratch.walk = velocity;
            let data = self.data_mut();
            data.kinematic_velocity = velocity.end;
            data.dynamic_velocity = up * data.dynamic_velocity.dot(up);
        } else {
            self.hold(velocity);
        }
        if let Some(path) = &mut self.core.state.traversal.path {
            path.time += delta;
        }
    }

    /// Ends the path if the move that has just been swept was its last.
    pub(super) fn finish_path(&mut self) {
        let is_over = |path: &mut Box<MotionPath>| path.time >= path.duration() - TIME_TOLERANCE;
        let Some(path) = self.core.state.traversal.path.take_if(is_over) else { return };
        self.data_mut().kinematic_velocity = Vec3::ZERO;
        if let [.., before, end] = path.keys[..]
            && path.keeps_velocity
            && end.time > before.time
        {
            let velocity = (end.position - before.position) / (end.time - before.time);
            let to_world = self.anchor_pose().unwrap_or_default();
            self.data_mut().kinematic_velocity = to_world.transform_vector3(velocity);
        }
        if path.next_mode == MovementMode::Walking {
            self.core.end_traversal();
        } else {
            self.core.state.traversal.mode = path.next_mode;
            self.core.scratch.is_mode_claimed = true;
        }
    }
}
