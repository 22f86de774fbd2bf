//! Running while a button is held.

use ns_core::{Variable, Variables, range};

use super::{FollowUp, NativeProcessor};
use crate::{Hook, Hooks, MoveContext, Stage};

const INPUT: &str = "sprint";

processor_table! {
    /// How fast a character sprints.
    pub struct Sprint as sprint_table, priority -100.0 {
        /// Multiplies the speed while the input [code]sprint[/code] is true.
        speed_multiplier: f32 = 1.6, range(0.0, 100.0, "").slider(4.0);
    }
}

impl NativeProcessor for Sprint {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::SetKinematicSpeed])
    }

    fn run(&self, _: &Hook, character: &mut MoveContext) -> FollowUp {
        if character.core.is_pressed(INPUT) && !character.data().is_crouching {
            character.data().scale_speed(self.speed_multiplier);
        }
        FollowUp::Nothing
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(INPUT, Variable::Bool(false));
    }
}
