//! Gravity zones and planets: a gravity that replaces the environment's, and may turn the character.

use glam::Vec3;
use ns_core::{range, unlimited};

use super::{NativeProcessor, ProcessorFamily};
use crate::{Hook, MoveContext};

ns_core::choice! {
    /// Where a zone's gravity points.
    pub enum GravityMode {
        /// Gravity points the same way everywhere.
        Direction,
        /// Gravity points to one place.
        Point,
    }
}

processor_table! {
    /// Gravity that replaces the environment's.
    pub struct Gravity as gravity_table, priority 0.0 {
        /// Whether gravity has one direction, or pulls to a point as on a planet.
        mode: GravityMode = GravityMode::Direction, unlimited();
        /// The acceleration of a fall.
        strength: f32 = 9.8, range(0.0, 10_000.0, "m/s²").slider(50.0);
        /// Which way things fall, in the provider's space. With no provider it is in the world's.
        direction: Vec3 = Vec3::NEG_Y, range(-1.0, 1.0, "");
        /// The point that things fall to, in the provider's space. With no provider it is in the world's.
        center: Vec3 = Vec3::ZERO, range(-1e7, 1e7, "m");
        /// Whether the character stands up against this gravity. It returns to its own up direction afterwards.
        align_up: bool = true, unlimited();
    }
    hooks [SetGravity, Exit]
}

impl NativeProcessor for Gravity {
    fn run(&self, hook: &Hook, context: &mut MoveContext) {
        if *hook == Hook::Exit {
            // The character stands up again in its next move, unless another zone turns it then.
            context.core.state.pending.wants_home_up |= self.align_up;
            return;
        }
        let pose = context.provider_pose();
        let down = match self.mode {
            GravityMode::Direction => pose.transform_vector3(self.direction),
            GravityMode::Point => pose.transform_point3(self.center) - context.feet(),
        };
        let down = down.normalize_or_zero();
        context.data_mut().gravity = down * self.strength;
        if self.align_up && context.core.set_up(-down).is_ok() {
            context.core.state.pending.wants_home_up = false;
        }
    }

    fn family(&self) -> Option<ProcessorFamily> {
        Some(ProcessorFamily::Gravity)
    }
}
