//! Where the character is drawn. Nothing here affects a move.
//!
//! The drawn feet differ from the real ones in three ways:
//!
//! - They are interpolated between the last two ticks, or extrapolated from them.
//! - They follow the sudden rise or drop of a stair smoothly.
//! - They follow a correction from the server smoothly.

use glam::{Affine3A, Quat, Vec3};
use ns_core::{Ease, remaining_fraction};

use crate::orientation::wrap_angle;
use crate::{Character, CharacterCore, CharacterWorld, FacingMode, Orientation, RenderMode};

/// On stairs, the drawn feet are never farther than this from the real ones, in metres.
const MAX_STAIR_LAG: f32 = 0.6;
/// A correction that is longer than this is shown at once, in metres.
const MAX_EASED_CORRECTION: f32 = 4.0;
/// A stair lag that has faded to this length is dropped, in metres.
const MIN_STAIR_LAG: f32 = 1e-5;

/// What is needed to draw the character between two ticks.
#[derive(Clone, Default)]
pub(crate) struct RenderState {
    /// The drawn feet at the tick before last, and at the last tick.
    positions: [Vec3; 2],
    /// The orientation at those two ticks. It is `None` until the first move after a teleport.
    orientations: Option<[Orientation; 2]>,
    /// How far the drawn feet are above the real ones because of stairs.
    stair_lag: f32,
    /// How far the drawn feet are from the real ones because of corrections.
    correction: Ease,
    /// How far the node is from the real feet, because the character's carrier is drawn apart from its
    /// body. The drawn feet are as far.
    pub carrier_offset: Vec3,
}

impl RenderState {
    /// Draws the feet at `position` from now on, with no smoothing.
    pub fn snap_to(&mut self, position: Vec3) {
        *self = Self { positions: [position; 2], ..Self::default() };
    }

    /// Hides that a correction has moved the feet from one place to another, unless that is too far.
    pub fn ease(&mut self, from: Vec3, to: Vec3, time: f32) {
        self.correction.position = self.correction.position + from - to;
        self.correction.time = time;
        if self.correction.position.length() > MAX_EASED_CORRECTION {
            self.snap_to(to);
        }
    }

    /// Whether the drawn pose has caught up with a character that stands still.
    pub fn is_settled(&self) -> bool {
        self.stair_lag == 0.0
            && self.correction.position == Vec3::ZERO
            && self.positions[0] == self.positions[1]
            && self.orientations.is_some_and(|[before, last]| before == last)
    }
}

impl CharacterCore {
    /// Where the character's node belongs.
    pub fn node_position(&self) -> Vec3 {
        let position = self.state.data.target_position;
        if self.drawn_offset() == Vec3::ZERO { position } else { position + self.drawn_offset() }
    }

    /// The global transform that the character's node should have.
    pub fn node_pose(&self) -> Affine3A {
        Affine3A::from_rotation_translation(
            self.state.orientation.body_rotation(),
            self.node_position(),
        )
    }

    /// How far the node is from the real feet.
    pub fn drawn_offset(&self) -> Vec3 {
        self.render.carrier_offset
    }

    /// Puts the node back at the real feet. Call it before a move.
    pub fn clear_drawn_offset(&mut self) {
        self.render.carrier_offset = Vec3::ZERO;
    }

    /// After a move: draws the character `offset` away from its real feet. The part of that change which
    /// would show as a `jump` is eased over `ease_time`.
    pub fn set_drawn_offset(&mut self, offset: Vec3, jump: Vec3, ease_time: f32) {
        self.render.carrier_offset = offset;
        self.render.positions[1] += offset + jump;
        if jump != Vec3::ZERO {
            self.render.ease(
                self.state.data.target_position + jump,
                self.state.data.target_position,
                ease_time,
            );
        }
    }

    /// Records the pose to draw for the move that has just ended.
    pub(crate) fn record_render_pose(&mut self) {
        let orientation = self.state.orientation;
        let data = &self.state.data;
        let render = &mut self.render;

        // The height of this move's stairs is added to the lag, which then fades.
        let lag = render.stair_lag - self.scratch.stair_offset;
        render.stair_lag = 0.0;
        if lag.abs() > MIN_STAIR_LAG {
            let faded = lag * remaining_fraction(self.settings.smoothing_time, data.delta);
            render.stair_lag = faded.clamp(-MAX_STAIR_LAG, MAX_STAIR_LAG);
        }

        // A correction turns with the character's platform while it fades.
        if render.correction.position != Vec3::ZERO {
            let turn = Quat::from_axis_angle(orientation.up, self.scratch.ground_yaw);
            render.correction.position = turn * render.correction.position;
            render.correction = render.correction.faded(data.delta, 0.0).unwrap_or_default();
        }

        let position =
            data.target_position + orientation.up * render.stair_lag + render.correction.position;
        render.positions = [render.positions[1], position];
        let last_orientation = render.orientations.map_or(orientation, |[_, last]| last);
        render.orientations = Some([last_orientation, orientation]);
    }

    /// Carries the last move on for `fraction` of a tick, sliding along whatever is in the way.
    fn extrapolated_position(&mut self, fraction: f32, world: &dyn CharacterWorld) -> Vec3 {
        let [before, last] = self.render.positions;
        let feet = self.state.data.target_position;
        let platform_motion = self.state.data.platform_velocity * self.state.data.delta;
        let own_motion = (last - before - platform_motion) * fraction;
        let slid_motion = self.probe(world).slide(feet, own_motion, None).end - feet;
        self.query_cache.invalidate();
        // A platform is drawn between its last two ticks, so its part of the motion must be too.
        last + slid_motion - platform_motion * (1.0 - fraction)
    }

    /// The present orientation, with the turns of the last move taken back by `1 - fraction`.
    fn interpolated_orientation(&self, fraction: f32) -> Orientation {
        let mut orientation = self.state.orientation;
        let Some([before, last]) = self.render.orientations else { return orientation };
        let ground_yaw = self.scratch.ground_yaw;
        orientation.turn(-ground_yaw * (1.0 - fraction));
        if self.settings.facing_mode == FacingMode::Movement {
            let own_turn = wrap_angle(last.facing - before.facing - ground_yaw);
            orientation.facing -= own_turn * (1.0 - fraction);
        }
        // When the character is upright again, the frame's twist moves into the yaws. The old frame
        // cannot be blended with the new one then.
        if last.frame != Quat::IDENTITY {
            let turn_back = before.frame.slerp(last.frame, fraction) * last.frame.inverse();
            orientation.frame = (turn_back * orientation.frame).normalize();
        }
        orientation
    }
}

impl Character {
    /// The position of the feet and the orientation to draw, `fraction` of a tick after the last move.
    ///
    /// A turn of the look since that move shows in full. A character that is not solid is always
    /// interpolated.
    pub fn render_pose(
        &self,
        fraction: f32,
        mode: RenderMode,
        world: &dyn CharacterWorld,
    ) -> (Vec3, Orientation) {
        let core = &mut *self.core_mut_without_waking();
        let position = if mode == RenderMode::Predict && core.state.is_solid() {
            core.extrapolated_position(fraction, world)
        } else {
            let [before, last] = core.render.positions;
            before.lerp(last, fraction)
        };
        (position, core.interpolated_orientation(fraction))
    }
}
