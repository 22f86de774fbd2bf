//! Staying on the ground down stairs and over crests, and letting go at ledges.
//!
//! This runs after each substep. If a walk has left the capsule in the air:
//!
//! 1. Cast the capsule down by the snap distance. If it hits nothing, the character falls.
//! 2. If it lands on a walkable face, it snaps there.
//! 3. If it lands on an edge with more ground below, that is a stair, and it snaps too.
//! 4. Any other edge is a ledge. The capsule follows it only for as long as gravity could hold it.

use glam::Vec3;
use ns_core::range;

use super::NativeProcessor;
use crate::motion::{CapsuleProbe, SKIN_WIDTH, horizontal};
use crate::{CharacterGround, Hook, MoveContext};

/// How far beyond and above an edge the ray for the next tread starts, in metres.
const RAY_OFFSET: f32 = 0.02;

processor_table! {
    /// How a character keeps to the ground.
    pub struct GroundSnap as ground_snap_table, priority 100.0 {
        /// The deepest drop that the character walks down without falling. Keep it at least as great as [member KCCStepUpProcessor.step_height], or the character hops down stairs that it can climb.
        snap_distance: f32 = 0.4, range(0.0, 50.0, "m").slider(1.0);
    }
    hooks [AfterMoveStep]
}

impl NativeProcessor for GroundSnap {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let feet = context.feet();
        let was_walking = context.core.scratch.substep_ground.is_some();
        match context.data().ground {
            Some(ground) if ground.is_edge => {
                let next_tread = self.ground_beyond(&mut context.probe(), feet, ground.point);
                let data = context.data_mut();
                data.is_on_ledge = next_tread.is_none() && !data.has_stepped_up;
            }
            None if was_walking => self.snap_down(context),
            _ => {}
        }
    }
}

impl GroundSnap {
    fn snap_down(&self, context: &mut MoveContext) {
        let feet = context.feet();
        let up = context.up();
        let speed = horizontal(context.core.scratch.sweep_velocity, up).length();
        let gravity = -context.data().gravity.dot(up);
        let mut probe = context.probe();

        // 1. Cast down.
        let Some(stop) = probe.cast_down(feet, self.snap_distance) else { return };
        let mut ground = probe.ground_at(stop.position);
        let mut is_ledge = false;

        if ground.is_some_and(|ground| !ground.is_edge) {
            // 2. A walkable face.
        } else if let Some(next_tread) = self.ground_beyond(&mut probe, feet, stop.hit.point) {
            // 3. The edge of a stair.
            ground = ground.or(Some(CharacterGround { is_edge: true, ..next_tread }));
        } else {
            // 4. A ledge. Rounding it takes a centripetal acceleration of speed² / radius.
            let is_held = speed * speed <= gravity * probe.radius * stop.hit.normal.dot(up);
            if !is_held || ground.is_none() {
                return;
            }
            is_ledge = true;
        }

        let data = context.data_mut();
        data.has_snapped |= stop.position.distance(feet) > SKIN_WIDTH;
        data.target_position = stop.position;
        data.ground = ground;
        data.is_on_ledge = is_ledge;
    }

    /// Walkable ground within the snap distance, either just beyond `edge` or under the feet.
    fn ground_beyond(
        &self,
        probe: &mut CapsuleProbe,
        feet: Vec3,
        edge: Vec3,
    ) -> Option<CharacterGround> {
        let up = probe.up;
        let depth = RAY_OFFSET + self.snap_distance + SKIN_WIDTH;
        let beyond_edge = edge + horizontal(feet - edge, up).normalize_or_zero() * RAY_OFFSET;
        probe
            .ground_below(feet, beyond_edge + up * RAY_OFFSET, depth)
            .or_else(|| probe.ground_below(feet, feet + up * RAY_OFFSET, depth))
    }
}
