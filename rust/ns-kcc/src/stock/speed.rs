//! Changing the character's speed, as mud or a boost does.

use ns_core::{range, unlimited};

use super::NativeProcessor;
use crate::{Hook, MoveContext};

processor_table! {
    /// A change of a character's speed.
    pub struct Speed as speed_table, priority 0.0 {
        /// Multiplies the speed: below 1 for mud, above 1 for a boost.
        speed_multiplier: f32 = 0.5, range(0.0, 100.0, "").slider(4.0);
        /// Whether processors of a lower priority, such as sprint, are kept from changing the speed.
        suppress_others: bool = false, unlimited();
    }
    hooks [SetKinematicSpeed]
}

impl NativeProcessor for Speed {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        context.data_mut().scale_speed(self.speed_multiplier);
    }

    fn suppresses_others(&self) -> bool {
        self.suppress_others
    }
}
