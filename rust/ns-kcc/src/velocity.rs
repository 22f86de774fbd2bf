//! Adding up the parts of the character's velocity, just before the sweep.
//!
//! 1. Axes of the velocity that the game has written replace what the processors chose.
//! 2. Pushes from outside are added to the dynamic velocity.
//! 3. The character leaves the ground if the result leads away from it.
//! 4. The kinematic velocity, root motion and the dynamic velocity are summed.

use std::mem::take;

use glam::Vec3;

use crate::CharacterCore;
use crate::data::MAX_SPEED;
use crate::motion::{MIN_TAKE_OFF_SPEED, horizontal};

/// Root motion that rises more slowly than this is the bobbing of a walk, and does not take the
/// character off the ground. In m/s.
const MAX_BOBBING_SPEED: f32 = 0.5;

impl CharacterCore {
    /// Uses up the pending effects, and returns the mean velocity of this move.
    pub(crate) fn sum_velocities(&mut self) -> Vec3 {
        let delta = self.state.data.delta;
        let mut kinematic = self.mean_kinematic_velocity();
        self.apply_written_velocity(&mut kinematic);
        self.apply_external_pushes();
        let root_motion = take(&mut self.state.pending.displacement) / delta;
        self.leave_ground_if_rising(kinematic, root_motion);

        let data = &self.state.data;
        if data.ground.is_some() && data.dynamic_velocity.length() < MIN_TAKE_OFF_SPEED {
            self.state.is_knocked_back = false;
        }
        let effort = (kinematic + root_motion).clamp_length_max(MAX_SPEED);
        self.scratch.effort_velocity = effort;
        effort + data.dynamic_velocity + take(&mut self.state.shift_before_hit) / delta
    }

    /// The environment's mean walking velocity, unless another processor has changed its result.
    fn mean_kinematic_velocity(&self) -> Vec3 {
        let walk = self.scratch.walk;
        let velocity = self.state.data.kinematic_velocity;
        if velocity == walk.end { walk.mean } else { velocity }
    }

    /// Step 1: on each axis that the game has written, the whole velocity becomes dynamic velocity.
    fn apply_written_velocity(&mut self, mean_kinematic: &mut Vec3) {
        let data = &mut self.state.data;
        for (axis, written) in
            take(&mut self.state.pending.written_velocity).into_iter().enumerate()
        {
            if let Some(written) = written {
                mean_kinematic[axis] = 0.0;
                data.kinematic_velocity[axis] = 0.0;
                data.dynamic_velocity[axis] = written - data.platform_velocity[axis];
            }
        }
    }

    /// Step 2: adds the external velocities, impulses, accelerations and forces.
    fn apply_external_pushes(&mut self) {
        let up = self.state.orientation.up;
        let data = &mut self.state.data;
        let velocity = take(&mut self.state.pending.velocity);
        let acceleration = take(&mut self.state.pending.acceleration);
        if data.ground.is_some() && velocity.dot(up) > 0.0 {
            // A flight begins with this move, so its mean velocity has had only half a move of gravity.
            data.dynamic_velocity -= data.gravity * data.delta / 2.0;
        }
        data.is_forced = horizontal(acceleration, up) != Vec3::ZERO;
        let gain = velocity + acceleration * data.delta;
        data.dynamic_velocity = (data.dynamic_velocity + gain).clamp_length_max(MAX_SPEED);
    }

    /// Step 3. If the character stays on the ground, the ground takes its vertical dynamic velocity.
    fn leave_ground_if_rising(&mut self, kinematic: Vec3, root_motion: Vec3) {
        let up = self.state.orientation.up;
        let data = &mut self.state.data;
        let Some(ground) = data.ground else { return };
        // A walk up a ramp rises without leaving the ground, so both directions must agree.
        let take_off_speed = |velocity: Vec3| velocity.dot(up).min(velocity.dot(ground.normal));
        let is_rising = data.dynamic_velocity.dot(up) > MIN_TAKE_OFF_SPEED
            || take_off_speed(kinematic) > MIN_TAKE_OFF_SPEED
            || take_off_speed(root_motion) > MAX_BOBBING_SPEED;
        if is_rising {
            data.ground = None;
        } else {
            data.dynamic_velocity = horizontal(data.dynamic_velocity, up);
        }
    }
}
