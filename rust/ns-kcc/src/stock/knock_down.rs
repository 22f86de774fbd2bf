//! Knocks a character down after a hard hit, and has it get up again.

use ns_core::{range, unlimited};

use super::NativeProcessor;
use crate::{Hook, MoveContext, MovementMode};

/// A character that is slower than this on the ground lies still, in m/s.
const MAX_RESTING_SPEED: f32 = 0.5;

processor_table! {
    /// When a character is knocked down, and when it gets up.
    pub struct KnockDown as knock_down_table, priority 900.0 {
        /// A hit by a rigid body or a vehicle that changes the character's speed by this much knocks it down.
        min_speed_change: f32 = 6.0, range(0.0, 10_000.0, "m/s").slider(20.0);
        /// Whether the character gets up by itself. If not, call [method KCC.get_up].
        gets_up: bool = true, unlimited();
        /// For how long the character lies still before it gets up.
        lying_time: f32 = 1.5, range(0.0, 3600.0, "s").slider(10.0);
    }
    hooks [BeginMove]
}

impl NativeProcessor for KnockDown {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let core = &mut *context.core;
        let state = &mut core.state;
        if state.traversal.mode != MovementMode::KnockedDown {
            // A hit comes at the very end of a move, so it is one move old by now.
            let last_hit =
                state.impacts.recent.last().filter(|_| state.impacts.age <= state.data.delta);
            if last_hit
                .is_some_and(|it| it.impulse.length() >= self.min_speed_change * core.settings.mass)
            {
                core.knock_down();
            }
        } else if self.gets_up {
            let is_resting = state.data.ground.is_some()
                && state.data.dynamic_velocity.length() < MAX_RESTING_SPEED;
            state.traversal.timer += if is_resting { state.data.delta } else { 0.0 };
            if is_resting && state.traversal.timer >= self.lying_time {
                core.get_up(context.world);
            }
        }
    }
}
