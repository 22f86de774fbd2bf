//! Root motion: an animation moves the character.
//!
//! An animation cannot be rolled back. So its velocity is an input, which the server and every replay get as it
//! was given. A client can send any input, so the settings limit what it can do with this one.
//!
//! 1. On the ground, the horizontal part replaces the walk, and the vertical part is only added up.
//! 2. Once that sum is more than the bobbing of a walk, the animation lifts the character, and gravity is off.
//! 3. Gravity returns when the character lands, or when the animation no longer holds it up.

use glam::Vec3;
use ns_core::{Variable, Variables, range};

use super::NativeProcessor;
use crate::context::WalkVelocity;
use crate::motion::horizontal;
use crate::{Hook, MoveContext, MovementMode};

/// The name of the input. It is a velocity in the space of the character's body.
pub const ROOT_MOTION_INPUT: &str = "root_motion";
/// A root that has risen by less than this only bobs, in metres.
const MAX_BOBBING_HEIGHT: f32 = 0.06;
/// A lifted character falls once its root has not moved up or down for this long, in seconds.
const MAX_LEVEL_TIME: f32 = 0.6;
/// The same for a root that does not move at all, as after the end of its animation.
const MAX_STILL_TIME: f32 = 0.15;

processor_table! {
    /// The limits of root motion.
    pub struct RootMotion as root_motion_table, priority -330.0 {
        /// Root motion is never faster than this.
        max_speed: f32 = 10.0, range(0.0, 1000.0, "m/s").slider(20.0);
        /// Root motion lifts the character at most this far before it must stand again. With zero, only horizontal motion counts.
        max_rise: f32 = 3.0, range(0.0, 1000.0, "m").slider(10.0);
        /// Root motion holds the character up for at most this long.
        max_air_time: f32 = 3.0, range(0.0, 600.0, "s").slider(10.0);
    }
    hooks [PrepareData]
}

impl NativeProcessor for RootMotion {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let is_lifted = context.mode() == MovementMode::FollowingMotion;
        if context.core.is_following_path() || !is_lifted && context.mode() != MovementMode::Walking
        {
            return;
        }
        let input = match context.core.held_input(ROOT_MOTION_INPUT) {
            Some(Variable::Vector3(velocity)) => velocity.clamp_length_max(self.max_speed),
            _ => Vec3::ZERO,
        };
        let up = context.up();
        let motion = context.core.state.orientation.body_rotation() * input * context.data().delta;
        let rise = input.y * context.data().delta;
        let lift = if is_lifted { self.go_on_lifting(context, input) } else { None };
        let lift = lift.or_else(|| self.try_take_off(context, input, rise));
        if lift.is_some() {
            context.claim_mode(MovementMode::FollowingMotion);
            context.ride_anchor();
            context.hold(WalkVelocity::default());
        } else if input != Vec3::ZERO {
            context.data_mut().kinematic_velocity = Vec3::ZERO;
            context.core.scratch.walk = WalkVelocity::default();
        }
        context.core.state.pending.displacement +=
            horizontal(motion, up) + up * lift.unwrap_or(0.0);
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(ROOT_MOTION_INPUT, Variable::Vector3(Vec3::ZERO));
    }
}

impl RootMotion {
    /// Steps 1 and 2. Returns how far the character rises in this move, if it takes off.
    fn try_take_off(&self, context: &mut MoveContext, input: Vec3, rise: f32) -> Option<f32> {
        let state = &mut context.core.state;
        let is_counted = state.data.ground.is_some() && input != Vec3::ZERO;
        let sum = if is_counted { (state.traversal.root_motion_rise + rise).max(0.0) } else { 0.0 };
        let sum = sum.min(self.max_rise);
        let takes_off = sum > MAX_BOBBING_HEIGHT;
        if takes_off {
            let anchor = state.carrier.map(|carrier| carrier.body);
            state.traversal.begin(MovementMode::FollowingMotion, anchor);
        }
        state.traversal.root_motion_rise = sum;
        takes_off.then_some(sum)
    }

    /// Step 3. Returns how far the character rises in this move, if it stays lifted.
    fn go_on_lifting(&self, context: &mut MoveContext, input: Vec3) -> Option<f32> {
        let data = &context.core.state.data;
        let traversal = &mut context.core.state.traversal;
        let max_time = if input == Vec3::ZERO { MAX_STILL_TIME } else { MAX_LEVEL_TIME };
        traversal.timer = if input.y == 0.0 { traversal.timer + data.delta } else { 0.0 };
        let has_landed = data.ground.is_some() && input.y <= 0.0;
        if has_landed || traversal.timer > max_time || data.air_time > self.max_air_time {
            traversal.root_motion_rise = 0.0;
            return None;
        }
        let rise = (input.y * data.delta).min(self.max_rise - traversal.root_motion_rise);
        traversal.root_motion_rise += rise;
        Some(rise)
    }
}
