//! Ways of moving other than walking: ladders, swimming, slides, mantles, scripted motions and knock-downs.
//!
//! A character is in one [`MovementMode`] at a time. The processor of a mode runs after the environment, and
//! replaces the velocity that the environment has chosen. It must claim its mode again in each move. So a
//! character walks again as soon as that processor leaves it or is suppressed.
//!
//! | Module | Says |
//! |---|---|
//! | This one | What is remembered, and how a character is held up against gravity |
//! | [`path`] | How a character follows a path that is known in advance |
//! | [`ledge`] | How the way on to a ledge or over a wall is found |
//! | [`knock_down`] | How a character falls over and gets up |

mod knock_down;
mod ledge;
mod path;

use glam::{Affine3A, Vec3};
use ns_collision::{BodyId, BodyKind, NearBody};
use serde::{Deserialize, Serialize};

pub(crate) use self::ledge::LedgeSearch;
pub(crate) use self::path::MotionPath;
pub use self::path::{MAX_MOTION_KEYS, MotionKey};
use crate::context::WalkVelocity;
use crate::orientation::wrap_angle;
use crate::{CharacterCarrier, CharacterCore, MoveContext};

/// How a character moves. Saved states and packets store each variant by its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MovementMode {
    /// It walks, jumps or falls.
    #[default]
    Walking,
    /// It holds on to a ladder.
    Climbing,
    /// It swims or dives.
    Swimming,
    /// It slides along the ground.
    Sliding,
    /// It climbs on to a ledge, or vaults over a wall.
    Mantling,
    /// It follows a curve or an animation.
    FollowingMotion,
    /// It lies on the ground, or is on its way there.
    KnockedDown,
}

impl MovementMode {
    /// Every mode, in order.
    pub const ALL: [Self; 7] = [
        Self::Walking,
        Self::Climbing,
        Self::Swimming,
        Self::Sliding,
        Self::Mantling,
        Self::FollowingMotion,
        Self::KnockedDown,
    ];

    /// Whether something holds a character up in this mode, while it is off the ground.
    pub(crate) fn is_held(self) -> bool {
        matches!(self, Self::Climbing | Self::Swimming | Self::Mantling | Self::FollowingMotion)
    }

    /// Whether a ladder, water, a ledge or a slide may take the character over from this mode.
    pub(crate) fn is_free(self) -> bool {
        matches!(self, Self::Walking | Self::Swimming | Self::Sliding)
    }
}

/// What the modes and the jumps remember. While a character only walks, all of it stays at its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traversal {
    /// The present mode.
    pub mode: MovementMode,
    /// The movable body that the character holds on to. The path and the ladder's pose are in its space.
    pub(crate) anchor: Option<BodyId>,
    pub(crate) path: Option<Box<MotionPath>>,
    pub(crate) ladder_pose: Option<Affine3A>,
    /// Seconds that the present mode counts for itself.
    pub(crate) timer: f32,
    /// How far root motion has risen since the character last stood, in metres.
    pub(crate) root_motion_rise: f32,
    /// The seconds until the character can take hold of a ladder again.
    pub(crate) regrab_wait: f32,
    pub(crate) air_jumps_made: u32,
    /// Whether the character rises in a jump that letting go of the button would make lower.
    pub(crate) can_cut_jump: bool,
}

impl Traversal {
    /// Changes the mode, and forgets all that the last one kept.
    pub(crate) fn begin(&mut self, mode: MovementMode, anchor: Option<BodyId>) {
        *self = Self { mode, anchor, regrab_wait: self.regrab_wait, ..Self::default() };
    }

    /// Whether every number is within `limit` of zero, and a move can work with it.
    pub(crate) fn is_valid(&self, limit: f32) -> bool {
        let is_valid_pose = |pose: Affine3A| {
            pose.inverse().is_finite() && pose.to_cols_array().iter().all(|it| it.abs() <= limit)
        };
        [self.timer, self.root_motion_rise, self.regrab_wait].iter().all(|it| it.abs() <= limit)
            && self.ladder_pose.is_none_or(is_valid_pose)
            && self.path.as_ref().is_none_or(|path| path.is_valid(limit))
    }

    /// Whether two states would lead to the same moves.
    pub(crate) fn is_near(&self, other: &Self) -> bool {
        /// In seconds and in metres.
        const TOLERANCE: f32 = 1e-3;
        let numbers = |it: &Self| {
            let path_time = it.path.as_ref().map_or(0.0, |path| path.time);
            [it.timer, it.root_motion_rise, it.regrab_wait, path_time]
        };
        let counts = |it: &Self| (it.mode, it.anchor, it.air_jumps_made, it.can_cut_jump);
        let path_end = |it: &Self| it.path.as_ref().map_or(Vec3::ZERO, |path| path.end());
        counts(self) == counts(other)
            && numbers(self).iter().zip(numbers(other)).all(|(a, b)| (a - b).abs() < TOLERANCE)
            && path_end(self).distance(path_end(other)) < TOLERANCE
    }
}

impl CharacterCore {
    /// Makes the character walk again, whatever it was doing.
    pub(crate) fn end_traversal(&mut self) {
        if self.state.traversal.mode == MovementMode::KnockedDown {
            self.state.pending.wants_full_height = true;
        }
        self.state.traversal.begin(MovementMode::Walking, None);
    }
}

impl MoveContext<'_> {
    pub(crate) fn mode(&self) -> MovementMode {
        self.core.state.traversal.mode
    }

    /// Puts the character in `mode` for this move.
    pub(crate) fn claim_mode(&mut self, mode: MovementMode) {
        if self.mode() != mode {
            self.core.state.traversal.begin(mode, None);
        }
        self.core.scratch.is_mode_claimed = true;
    }

    /// Gives this move `velocity`, relative to the anchor, in place of walking, jumping and falling.
    pub(crate) fn hold(&mut self, velocity: WalkVelocity) {
        self.core.scratch.walk = velocity;
        self.core.scratch.is_held = true;
        self.core.state.is_knocked_back = false;
        self.core.state.traversal.air_jumps_made = 0;
        self.core.state.traversal.can_cut_jump = false;
        let data = self.data_mut();
        data.kinematic_velocity = velocity.end;
        data.dynamic_velocity = Vec3::ZERO;
        data.ground = None;
        data.has_jumped = false;
        data.buffered_jump_age = None;
        data.is_jump_spent = true;
    }

    /// `body`, if it can move, and so must be the anchor of a character that holds on to it.
    pub(crate) fn as_anchor(&self, body: BodyId) -> Option<BodyId> {
        self.core.as_carrier(body, self.world).map(|carrier| carrier.body)
    }

    /// From the anchor's space to the world. It is `None` if the anchor has been freed.
    pub(crate) fn anchor_pose(&self) -> Option<Affine3A> {
        match self.core.state.traversal.anchor {
            Some(anchor) => Some(self.core.as_carrier(anchor, self.world)?.pose),
            None => Some(Affine3A::IDENTITY),
        }
    }

    /// The velocity with which [`Self::ride_anchor`] is about to move the character.
    pub(crate) fn anchor_velocity(&self) -> Vec3 {
        let anchor = self.core.state.traversal.anchor;
        let anchor = anchor.filter(|_| self.core.scratch.initial_ground.is_none());
        anchor.map_or(Vec3::ZERO, |body| self.velocity_of(body, self.feet()))
    }

    /// Moves and turns the character as its anchor has moved since the last move. Call it once in a move.
    pub(crate) fn ride_anchor(&mut self) {
        let anchor = self.core.state.traversal.anchor;
        let Some(now) = anchor.and_then(|body| self.core.as_carrier(body, self.world)) else {
            return;
        };
        // The platform processor has carried a character that began this move on the ground.
        if self.core.scratch.initial_ground.is_some() {
            return;
        }
        let start = self.feet();
        let delta = self.data().delta;
        let before = self.core.state.carrier.filter(|carrier| carrier.body == now.body);
        let displacement = match before {
            Some(CharacterCarrier { pose, .. }) if pose == now.pose => Vec3::ZERO,
            Some(CharacterCarrier { pose, .. }) => {
                (now.pose * pose.inverse()).transform_point3(start) - start
            }
            None => self.velocity_of(now.body, start) * delta,
        };
        if displacement.length() > ns_collision::MAX_BODY_SPEED * delta {
            return;
        }
        self.displace(displacement, |body: &NearBody| {
            let is_still = body.motion.linear == Vec3::ZERO && body.motion.angular == Vec3::ZERO;
            is_still && body.kind != BodyKind::Character && body.id != now.body
        });
        self.data_mut().platform_velocity = (self.feet() - start) / delta;
        if let Some(before) = before {
            let yaw = wrap_angle(now.yaw(self.up()) - before.yaw(self.up()));
            self.core.scratch.ground_yaw = yaw;
            self.core.state.orientation.turn(yaw);
        }
    }

    /// Runs after the sweep. It ends a mode that no processor has claimed, or whose path is over.
    pub(crate) fn finish_traversal(&mut self) {
        let is_held = self.core.scratch.is_held;
        if is_held && self.core.state.traversal.anchor.is_some() && !self.data().was_grounded {
            // In the air a velocity is relative to the world, so a character that lets go keeps its anchor's.
            let anchor_velocity = self.data().platform_velocity;
            self.data_mut().dynamic_velocity += anchor_velocity;
        }
        self.finish_path();
        let is_lasting = matches!(self.mode(), MovementMode::Walking | MovementMode::KnockedDown);
        if !is_lasting && !self.core.scratch.is_mode_claimed && !self.core.is_following_path() {
            self.core.end_traversal();
        }

        let mode = self.mode();
        let is_lifted_by_root_motion =
            mode == MovementMode::FollowingMotion && !self.core.is_following_path();
        if is_held && mode.is_held() && !is_lifted_by_root_motion {
            self.data_mut().ground = None;
        }
        let state = &mut self.core.state;
        state.traversal.regrab_wait = (state.traversal.regrab_wait - state.data.delta).max(0.0);
        if state.data.ground.is_some() {
            state.traversal.air_jumps_made = 0;
            state.traversal.can_cut_jump = false;
        }
    }
}
