//! Where the character is drawn. Nothing here feeds back into a move.

use glam::{Quat, Vec3};

use crate::moving::Trail;
use crate::orientation::wrap;
use crate::{Core, Data, FacingMode, Orientation, RenderMode, Settings, Surroundings};

/// The drawn feet are never farther than this from the real ones on stairs, in metres.
const LONGEST_LAG: f32 = 0.6;

/// A longer correction is not eased, and a shorter one than the second is over, in metres.
const LONGEST_EASE: f32 = 4.0;
const GONE: f32 = 1e-5;

/// The drawn pose at the last two ticks.
#[derive(Clone, Default)]
pub(crate) struct View {
    positions: [Vec3; 2],
    /// `None` until a move has been made where the character is.
    orientations: Option<[Orientation; 2]>,
    /// How far the drawn feet are above the real ones.
    lag: f32,
    /// What is left of corrections, and how fast that fades, in seconds.
    offset: Vec3,
    ease_time: f32,
}

impl View {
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

    /// Notes a finished move.
    pub fn record(
        &mut self,
        data: &Data,
        orientation: Orientation,
        trail: &Trail,
        settings: &Settings,
    ) {
        let kept = (-data.delta / settings.smoothing_time).exp();
        self.lag = ((self.lag - trail.bump) * kept).clamp(-LONGEST_LAG, LONGEST_LAG);
        if self.offset != Vec3::ZERO {
            let turned = Quat::from_axis_angle(orientation.up, trail.ground_turn) * self.offset;
            self.offset =
                turned * (-data.delta / self.ease_time).exp() * f32::from(turned.length() > GONE);
        }
        self.positions =
            [self.positions[1], data.target_position + orientation.up * self.lag + self.offset];
        self.orientations =
            Some([self.orientations.map_or(orientation, |[_, last]| last), orientation]);
    }
}

impl Core {
    /// The feet and the orientation to draw, `fraction` of a tick after the last move.
    ///
    /// A turn of the look since that move shows in full. Only a character that `may_predict` follows
    /// [`RenderMode::Predict`].
    pub fn drawn(
        &mut self,
        fraction: f32,
        may_predict: bool,
        world: &dyn Surroundings,
    ) -> (Vec3, Orientation) {
        let [before, last] = self.view.positions;
        let mut position = before.lerp(last, fraction);
        if may_predict && self.settings.render_mode == RenderMode::Predict && self.state.is_solid()
        {
            // A platform is drawn between its ticks, so its part of the motion must be too.
            let data = &self.state.data;
            let (feet, carried) = (data.target_position, data.platform_velocity * data.delta);
            let ahead = (last - before - carried) * fraction;
            let slid = self.probe(world).slide(feet, ahead, None).end - feet;
            self.gathered.forget();
            position = last + slid - carried * (1.0 - fraction);
        }
        let mut orientation = self.state.orientation;
        if let Some([before, last]) = self.view.orientations {
            let behind = |from: Quat, to: Quat| from.slerp(to, fraction) * to.inverse();
            let ground_turn = self.trail.ground_turn;
            orientation.turn(-ground_turn * (1.0 - fraction));
            if self.settings.facing_mode == FacingMode::Movement {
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
