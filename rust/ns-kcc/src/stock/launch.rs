//! Jump pads: a throw that the character gets once, as the processor begins to act on it.

use glam::Vec3;
use ns_collision::Motion;
use ns_core::{range, unlimited};

use super::NativeProcessor;
use crate::{ExternalEffect, Hook, MoveContext};

processor_table! {
    /// A throw that a character gets once, as the processor begins to act on it.
    pub struct Launch as launch_table, priority 0.0 {
        /// The velocity of the throw, turned with the provider. With no provider it is in world space.
        velocity: Vec3 = Vec3::new(0.0, 10.0, 0.0), range(-10_000.0, 10_000.0, "m/s");
        /// Whether the throw adds to the velocity that the character came with. If not, every throw flies the same arc.
        additive: bool = false, unlimited();
    }
    hooks [Enter]
}

impl NativeProcessor for Launch {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let velocity = Motion::at(context.provider_pose()).rotation() * self.velocity;
        if !self.additive {
            context.data_mut().kinematic_velocity = Vec3::ZERO;
            context.data_mut().dynamic_velocity = Vec3::ZERO;
        }
        context.core.add_effect(ExternalEffect::Velocity, velocity).ok();
        // A jump pad is no knock-back: the character lands on its feet, and stops as after a jump.
        context.core.state.is_knocked_back = false;
    }
}
