//! Crouching: the capsule is low while a button is held, and then until there is room to stand.

use ns_core::{Variable, Variables, range};

use super::NativeProcessor;
use crate::settings::MAX_HEIGHT;
use crate::{Hook, MoveContext};

const INPUT_NAME: &str = "crouch";

processor_table! {
    /// How a character crouches.
    pub struct Crouch as crouch_table, priority -100.0 {
        /// The capsule's height while the input [code]crouch[/code] is true. The feet stay where they are.
        height: f32 = 1.1, range(0.02, MAX_HEIGHT as f64, "m").slider(2.0);
        /// Multiplies the speed while the character crouches.
        speed_multiplier: f32 = 0.5, range(0.0, 100.0, "").slider(1.0);
    }
    hooks [BeginMove, SetKinematicSpeed, Exit]
}

impl NativeProcessor for Crouch {
    fn run(&self, hook: &Hook, context: &mut MoveContext) {
        let is_crouching = context.data().is_crouching;
        match hook {
            Hook::BeginMove => self.update_height(context),
            Hook::SetKinematicSpeed if is_crouching => {
                context.data_mut().scale_speed(self.speed_multiplier);
            }
            Hook::Exit if is_crouching => {
                context.data_mut().is_crouching = false;
                context.core.state.pending.wants_full_height = true;
            }
            _ => {}
        }
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(INPUT_NAME, Variable::Bool(false));
    }
}

impl Crouch {
    fn update_height(&self, context: &mut MoveContext) {
        let core = &mut *context.core;
        let standing_height = core.settings.height;
        if core.is_pressed(INPUT_NAME) {
            core.try_set_height(self.height.min(standing_height), context.world).ok();
            core.state.data.is_crouching = true;
        } else if core.state.data.is_crouching {
            let has_stood_up = core.try_set_height(standing_height, context.world) == Ok(true);
            core.state.data.is_crouching = !has_stood_up;
        }
    }
}
