//! Sprinting: the character is faster while a button is held, unless it crouches.

use ns_core::{Variable, Variables, range};

use super::NativeProcessor;
use crate::{Hook, MoveContext};

const INPUT_NAME: &str = "sprint";

processor_table! {
    /// How fast a character sprints.
    pub struct Sprint as sprint_table, priority -100.0 {
        /// Multiplies the speed while the input [code]sprint[/code] is true.
        speed_multiplier: f32 = 1.6, range(0.0, 100.0, "").slider(4.0);
    }
    hooks [SetKinematicSpeed]
}

impl NativeProcessor for Sprint {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        if context.core.is_pressed(INPUT_NAME) && !context.data().is_crouching {
            context.data_mut().scale_speed(self.speed_multiplier);
        }
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(INPUT_NAME, Variable::Bool(false));
    }
}
