//! Where the character is drawn. Nothing here feeds back into a move.

use glam::{Quat, Vec3};

use crate::moving::MoveScratch;
use crate::orientation::wrap;
use crate::{
    Character, CharacterSettings, CharacterWorld, FacingMode, MoveData, Orientation, RenderMode,
};

/// The drawn feet are never farther than this from the real ones on stairs, in metres.
const LONGEST_LAG: f32 = 0.6;

/// A longer correction is not eased, in metres.
const LONGEST_EASE: f32 = 4.0;
/// A lag or a correction that has faded to this is over, in metres.
const GONE: f32 = 1e-5;

/// The drawn pose at the last two ticks.
#[derive(Clone, Default)]
pub(crate) struct RenderState {
    positions: [Vec3; 2],
    /// `None` until a move has been made where the character is.
    orientations: Option<[Orientation; 2]>,
    /// How far the drawn feet are above the real ones.
    lag: f32,
    /// What is left of corrections, and how fast that fades, in seconds.
    offset: Vec3,
    ease_time: f32,
}

impl RenderState {
    pub fn jump_to(&mut self, position: Vec3) {
        *self = Self { positions: [position; 2], ..Self::default() };
    }

    /// Hides that the feet have been put from one place to another, unless that is too far.
    pub fn ease(&mut self, from: Vec3, to: Vec3, time: f32) {
        (self.offset, self.ease_time) = (self.offset + from - to, time);
        if self.offset.length() > LONGEST_EASE {
            self.jump_to(to);
        }
    }

    /// Whether a move that changes nothing would leave it as it is.
    pub fn is_settled(&self) -> bool {
        (self.lag, self.offset) == (0.0, Vec3::ZERO)
            && self.positions[0] == self.positions[1]
            && self.orientations.is_some_and(|[before, last]| before == last)
    }

    /// Notes a finished move.
    pub fn record(
        &mut self,
        data: &MoveData,
        orientation: Orientation,
        scratch: &MoveScratch,
        settings: &CharacterSettings,
    ) {
        self.lag -= scratch.bump;
        self.lag = if self.lag.abs() > GONE {
            (self.lag * libm::expf(-data.delta / settings.smoothing_time))
                .clamp(-LONGEST_LAG, LONGEST_LAG)
        } else {
            0.0
        };
        if self.offset != Vec3::ZERO {
            let turned = Quat::from_axis_angle(orientation.up, scratch.ground_turn) * self.offset;
            self.offset = turned
                * libm::expf(-data.delta / self.ease_time)
                * f32::from(turned.length() > GONE);
        }
        self.positions =
            [self.positions[1], data.target_position + orientation.up * self.lag + self.offset];
        self.orientations =
            Some([self.orientations.map_or(orientation, |[_, last]| last), orientation]);
    }
}

impl Character {
    /// The feet and the orientation to draw, `fraction` of a tick after the last move.
    ///
    /// A turn of the look since that move shows in full. Only a character that `may_predict` follows
    /// [`RenderMode::Predict`].
    pub fn drawn(
        &self,
        fraction: f32,
        may_predict: bool,
        world: &dyn CharacterWorld,
    ) -> (Vec3, Orientation) {
        let core = &mut *self.core_unwoken();
        let [before, last] = core.view.positions;
        let mut position = before.lerp(last, fraction);
        if may_predict && core.settings.render_mode == RenderMode::Predict && core.state.is_solid()
        {
            // A platform is drawn between its ticks, so its part of the motion must be too.
            let data = &core.state.data;
            let (feet, carried) = (data.target_position, data.platform_velocity * data.delta);
            let ahead = (last - before - carried) * fraction;
            let slid = core.probe(world).slide(feet, ahead, None).end - feet;
            core.query_cache.forget();
            position = last + slid - carried * (1.0 - fraction);
        }
        let mut orientation = core.state.orientation;
        if let Some([before, last]) = core.view.orientations {
            let behind = |from: Quat, to: Quat| from.slerp(to, fraction) * to.inverse();
            let ground_turn = core.scratch.ground_turn;
            orientation.turn(-ground_turn * (1.0 - fraction));
            if core.settings.facing_mode == FacingMode::Movement {
                let own_turn = wrap(last.facing - before.facing - ground_turn);
                orientation.facing -= own_turn * (1.0 - fraction);
            }
            // Back upright, the frame's twist has moved into the yaw, so the two cannot be mixed.
            if last.frame != Quat::IDENTITY {
                orientation.frame =
                    (behind(before.frame, last.frame) * orientation.frame).normalize();
            }
        }
        (position, orientation)
    }
}
