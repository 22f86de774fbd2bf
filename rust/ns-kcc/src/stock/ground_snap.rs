//! Staying on the ground down stairs and over crests, and letting go at ledges.

use glam::Vec3;
use ns_core::range;

use super::{FollowUp, NativeProcessor};
use crate::motion::{CapsuleProbe, SKIN, level};
use crate::{CharacterGround, Hook, Hooks, MoveContext, Stage};

/// How far beyond and above an edge the ray for the next tread starts, in metres.
const OVERHANG: f32 = 0.02;

processor_table! {
    /// How a character keeps to the ground.
    pub struct GroundSnap as ground_snap_table, priority 100.0 {
        /// The deepest drop that the character walks down without falling. Keep it at least as great as [member KCCStepUpProcessor.step_height], or the character hops down stairs that it can climb.
        snap_distance: f32 = 0.4, range(0.0, 50.0, "m").slider(1.0);
    }
}

impl NativeProcessor for GroundSnap {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::AfterMoveStep])
    }

    fn run(&self, _: &Hook, character: &mut MoveContext) -> FollowUp {
        let (feet, up, scratch) = (character.feet(), character.up(), &character.core.scratch);
        let (has_walked, speed) = (scratch.footing.is_some(), level(scratch.velocity, up).length());
        let data = character.data();
        let (ground, gravity) = (data.ground, -data.gravity.dot(up));
        let mut probe = character.probe();
        match ground {
            Some(ground) if ground.is_edge => {
                let is_on_ledge = self.ground_beyond(&mut probe, feet, ground.point).is_none();
                character.data().is_on_ledge = is_on_ledge && !character.data().has_stepped_up;
            }
            None if has_walked => {
                if let Some((position, ground, is_on_ledge)) =
                    self.snap(&mut probe, feet, speed, gravity)
                {
                    let data = character.data();
                    data.has_snapped |= position.distance(feet) > SKIN;
                    (data.target_position, data.ground, data.is_on_ledge) =
                        (position, Some(ground), is_on_ledge);
                }
            }
            _ => {}
        }
        FollowUp::Nothing
    }
}

impl GroundSnap {
    /// Where the feet go, the ground there, and whether that is a ledge.
    fn snap(
        &self,
        probe: &mut CapsuleProbe,
        feet: Vec3,
        speed: f32,
        gravity: f32,
    ) -> Option<(Vec3, CharacterGround, bool)> {
        let stop = probe.drop(feet, self.snap_distance)?;
        let ground = probe.ground_at(stop.position);
        if let Some(ground) = ground.filter(|ground| !ground.is_edge) {
            return Some((stop.position, ground, false));
        }
        if let Some(below) = self.ground_beyond(probe, feet, stop.hit.point) {
            return Some((
                stop.position,
                ground.unwrap_or(CharacterGround { is_edge: true, ..below }),
                false,
            ));
        }
        // At a ledge the capsule rounds the edge only while gravity could hold it there.
        let is_held = speed * speed <= gravity * probe.radius * stop.hit.normal.dot(probe.up);
        ground.filter(|_| is_held).map(|ground| (stop.position, ground, true))
    }

    /// Ground within the snap distance: just beyond `edge`, or under the feet.
    fn ground_beyond(
        &self,
        probe: &mut CapsuleProbe,
        feet: Vec3,
        edge: Vec3,
    ) -> Option<CharacterGround> {
        let (up, depth) = (probe.up, OVERHANG + self.snap_distance + SKIN);
        let beyond = edge + level(feet - edge, up).normalize_or_zero() * OVERHANG;
        [beyond, feet]
            .into_iter()
            .find_map(|from| probe.ground_below(feet, from + up * OVERHANG, depth))
    }
}
