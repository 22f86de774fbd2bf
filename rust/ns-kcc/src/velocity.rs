//! From the parts of the velocity to the one that the capsule is swept with.

use glam::Vec3;

use crate::CharacterCore;
use crate::data::GREATEST_SPEED;
use crate::motion::{LEAVING_SPEED, level};

/// Root motion that rises slower than this is the bobbing of a walk, and keeps the ground, in m/s.
const BOBBING_SPEED: f32 = 0.5;

impl CharacterCore {
    /// Takes in the pending effects, lets go of the ground if the result leaves it, and returns the
    /// mean velocity of this move.
    pub(crate) fn sum_velocities(&mut self) -> Vec3 {
        let (data, pending) = (&mut self.state.data, &mut self.state.pending);
        let (up, delta) = (self.state.orientation.up, data.delta);
        let (set, mean) = self.scratch.kinematic_mean;
        let mut kinematic =
            if set == data.kinematic_velocity { mean } else { data.kinematic_velocity };
        for (axis, written) in std::mem::take(&mut pending.written_velocity).into_iter().enumerate()
        {
            if let Some(written) = written {
                (kinematic[axis], data.kinematic_velocity[axis]) = (0.0, 0.0);
                data.dynamic_velocity[axis] = written - data.platform_velocity[axis];
            }
        }

        if data.ground.is_some() && pending.velocity.dot(up) > 0.0 {
            // A flight begins with this move, so its mean velocity has had half a move of gravity.
            data.dynamic_velocity -= data.gravity * delta / 2.0;
        }
        data.is_forced = level(pending.acceleration, up) != Vec3::ZERO;
        let gain = std::mem::take(&mut pending.velocity)
            + std::mem::take(&mut pending.acceleration) * delta;
        data.dynamic_velocity = (data.dynamic_velocity + gain).clamp_length_max(GREATEST_SPEED);
        let root_motion = std::mem::take(&mut pending.delta) / delta;

        if let Some(ground) = data.ground {
            let rise = |velocity: Vec3| velocity.dot(up).min(velocity.dot(ground.normal));
            if data.dynamic_velocity.dot(up).max(rise(kinematic)) > LEAVING_SPEED
                || rise(root_motion) > BOBBING_SPEED
            {
                data.ground = None;
            } else {
                data.dynamic_velocity = level(data.dynamic_velocity, up);
            }
        }
        let is_at_rest = data.ground.is_some() && data.dynamic_velocity.length() < LEAVING_SPEED;
        self.state.is_knocked_back &= !is_at_rest;
        self.scratch.effort = (kinematic + root_motion).clamp_length_max(GREATEST_SPEED);
        let before_hit = std::mem::take(&mut self.state.shift_before_hit) / delta;
        self.scratch.effort + data.dynamic_velocity + before_hit
    }
}
