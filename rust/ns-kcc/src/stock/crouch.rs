//! Keeping low while a button is held, and for as long as there is no room to stand.

use ns_core::{Variable, Variables, range};

use super::{FollowUp, NativeProcessor};
use crate::settings::GREATEST_HEIGHT;
use crate::{Hook, Hooks, MoveContext, Stage};

const INPUT: &str = "crouch";

processor_table! {
    /// How a character crouches.
    pub struct Crouch as crouch_table, priority -100.0 {
        /// The capsule's height while the input [code]crouch[/code] is true. The feet stay where they are.
        height: f32 = 1.1, range(0.02, GREATEST_HEIGHT as f64, "m").slider(2.0);
        /// Multiplies the speed while the character crouches.
        speed_multiplier: f32 = 0.5, range(0.0, 100.0, "").slider(1.0);
    }
}

impl NativeProcessor for Crouch {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::BeginMove, Stage::SetKinematicSpeed]).and(Hook::Exit)
    }

    fn run(&self, hook: &Hook, character: &mut MoveContext) -> FollowUp {
        let MoveContext { core, world, .. } = character;
        let (is_crouching, standing) = (core.state.data.is_crouching, core.settings.height);
        match hook {
            Hook::Stage(Stage::BeginMove) if core.is_pressed(INPUT) => {
                core.try_set_height(self.height.min(standing), *world).ok();
                core.state.data.is_crouching = true;
            }
            _ if !is_crouching => {}
            Hook::Stage(Stage::BeginMove) => {
                core.state.data.is_crouching = core.try_set_height(standing, *world) != Ok(true);
            }
            Hook::Exit => {
                (core.state.data.is_crouching, core.state.pending.wants_full_height) = (false, true)
            }
            _ => core.state.data.scale_speed(self.speed_multiplier),
        }
        FollowUp::Nothing
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(INPUT, Variable::Bool(false));
    }
}
