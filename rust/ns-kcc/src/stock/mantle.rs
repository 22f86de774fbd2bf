//! Mantling: climbing on to a ledge, or vaulting over a low wall, that the character jumps at.

use ns_core::range;

use super::NativeProcessor;
use crate::motion::horizontal;
use crate::traversal::LedgeSearch;
use crate::{Hook, MoveContext, MovementMode};

/// The stick must be pushed at least this far, from 0 to 1.
pub(super) const MIN_INPUT: f32 = 0.3;

processor_table! {
    /// Which ledges a character climbs, and how fast.
    pub struct Mantle as mantle_table, priority -400.0 {
        /// A ledge that is lower than this above the ground is left to a step or a jump.
        min_height: f32 = 0.6, range(0.0, 50.0, "m").slider(2.0);
        /// The highest ledge above the feet. A jump adds its own height to that.
        max_height: f32 = 1.4, range(0.0, 10.0, "m").slider(3.0);
        /// How far in front of the capsule the wall may be.
        reach: f32 = 0.3, range(0.01, 5.0, "m").slider(1.0);
        /// A wall up to this thick is vaulted over, if there is ground behind it. Zero turns vaulting off.
        vault_depth: f32 = 0.4, range(0.0, 5.0, "m").slider(1.0);
        /// How fast the character climbs.
        speed: f32 = 3.0, range(0.1, 100.0, "m/s").slider(10.0);
    }
    hooks [PrepareData]
}

impl NativeProcessor for Mantle {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let up = context.up();
        let feet = context.feet();
        let data = context.data();
        let input = horizontal(data.input_direction, up);
        let is_grounded = data.ground.is_some();
        let is_trying = input.length() >= MIN_INPUT && (data.jump_requested || !is_grounded);
        if !is_trying || context.mode() != MovementMode::Walking {
            return;
        }

        // A jump that clears the ledge by itself goes on.
        let rising_speed = if is_grounded { 0.0 } else { data.dynamic_velocity.dot(up).max(0.0) };
        let rise_left =
            rising_speed * rising_speed / (2.0 * data.gravity.length()).max(f32::EPSILON);
        let mut probe = context.probe();
        let direction = input.normalize();
        if probe.cast(feet, direction * self.reach).is_none() {
            return;
        }
        let ground = probe.cast_down(feet, self.min_height);
        let height_above_ground = ground.map_or(self.min_height, |it| feet.distance(it.position));
        let search = LedgeSearch {
            direction,
            reach: self.reach,
            min_height: (self.min_height - height_above_ground).max(rise_left),
            max_height: self.max_height,
            vault_depth: self.vault_depth,
        };
        if let Some(way) = probe.find_ledge(feet, &search) {
            context.begin_mantle(&way, self.speed);
        }
    }
}
