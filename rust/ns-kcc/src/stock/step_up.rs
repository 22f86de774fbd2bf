//! Climbing steps.
//!
//! This runs after each substep in which a walk was stopped by an obstacle. It tries the rest of that
//! walk again by way of the step:
//!
//! 1. Find the tread: rays look for walkable ground behind the obstacle, low enough and deep enough.
//! 2. Rise: lift the capsule to the tread's height, from where the walk was stopped.
//! 3. Move forward: slide along what was left of the walk.
//! 4. Drop: lower the capsule onto whatever is under it.
//! 5. Keep the result if it got farther than the walk did.
//!
//! If step 3 was stopped too, the steps repeat for the next stair. The capsule ends on the edge of a
//! step if it has not got past it. So it rolls over that edge at full speed, however little it moves
//! in one tick, and whatever the shape of the riser.

use glam::Vec3;
use ns_core::range;

use super::NativeProcessor;
use crate::motion::{
    CapsuleProbe, CastStop, LINEAR_SLOP, SKIN_WIDTH, Slide, SlideHit, TOUCH_DISTANCE, horizontal,
    project_onto_floor,
};
use crate::{CharacterGround, Hook, MoveContext};

/// The most stairs that the capsule can climb in one substep.
const MAX_STAIRS: usize = 4;
/// How many places behind an obstacle are tried for a tread, over a distance of one step height.
const TREAD_SAMPLES: u8 = 5;
/// How far a ray keeps from a surface that it runs along, in metres.
const RAY_CLEARANCE: f32 = 0.02;

processor_table! {
    /// How a character climbs steps.
    pub struct StepUp as step_up_table, priority 200.0 {
        /// The highest step that the character walks up. If it is too high, the character walks over furniture. Whatever it is, the capsule's round foot rolls over an edge as gentle as a walkable slope: 0.29 of the radius at 45°.
        step_height: f32 = 0.4, range(0.0, 50.0, "m").slider(1.0);
        /// The least depth of a tread. If it is too small, the character climbs the ledges of a wall.
        step_depth: f32 = 0.1, range(0.0, 50.0, "m").slider(1.0);
        /// A rigid body that is lighter than this is no step: the character kicks it along.
        min_mass: f32 = 10.0, range(0.0, 1e6, "kg").slider(100.0);
    }
    hooks [AfterMoveStep]
}

/// A walk that has gone up one or more steps.
struct ClimbedWalk {
    slide: Slide,
    /// The ground at the end of the slide.
    ground: Option<CharacterGround>,
}

impl NativeProcessor for StepUp {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let was_blocked = !context.core.last_slide.surfaces.obstacles.is_empty();
        if was_blocked && let Some(start_ground) = context.core.scratch.substep_ground {
            let walk = context.core.last_slide.clone();
            let motion = context.core.scratch.substep_motion;
            if let Some(climbed) =
                self.climb(&mut context.probe(), walk, motion, start_ground.point)
            {
                let data = context.data_mut();
                data.target_position = climbed.slide.end;
                data.ground = climbed.ground;
                data.has_stepped_up = true;
                context.core.last_slide = climbed.slide;
            }
        }
    }
}

impl StepUp {
    /// Looks for a way up steps that gets farther along `motion` than the blocked `walk` did.
    /// `floor_point` is a point of the ground that the walk began on.
    fn climb(
        &self,
        probe: &mut CapsuleProbe,
        mut walk: Slide,
        motion: Vec3,
        mut floor_point: Vec3,
    ) -> Option<ClimbedWalk> {
        let up = probe.up;
        let heading = horizontal(motion, up).try_normalize()?;
        let blocked_end = walk.end;
        let mut best: Option<ClimbedWalk> = None;
        for _ in 0..MAX_STAIRS {
            // 1. Find the tread, behind the first obstacle that has one.
            let with_tread =
                |hit: &SlideHit| Some((*hit, self.find_tread(probe, &hit.stop, floor_point)?));
            let Some((hit, tread)) = walk.hits.iter().find_map(with_tread) else { break };
            let highest_step = floor_point + up * (self.step_height + SKIN_WIDTH);

            // 2. Rise.
            let raised = rise(probe, hit.stop.position, tread.point, highest_step);

            // 3. Move forward, as if on a flat floor.
            walk = probe.slide(raised, hit.remaining_motion, Some(up));

            // 4. Drop, but no lower than where the blocked walk ended.
            let height_gained = (walk.end - blocked_end).dot(up).max(0.0);
            let landing = probe.cast_down(walk.end, height_gained + TOUCH_DISTANCE);
            let end = landing.map_or(walk.end - up * height_gained, |stop| stop.position);

            // 5. Keep the result if it got farther.
            let is_too_high = landing.is_some_and(|CastStop { hit, .. }| {
                (hit.point - highest_step).dot(up) > 0.0 && !probe.is_walkable(hit.normal)
            });
            let best_end = best.as_ref().map_or(blocked_end, |best| best.slide.end);
            if !is_too_high && (end - best_end).dot(heading) > LINEAR_SLOP {
                let mut ground = probe.ground_at(end);
                if ground.is_none() && landing.is_some() {
                    // The capsule is on the step's edge, where the contact normal is too steep.
                    ground = Some(CharacterGround { is_edge: true, ..tread });
                }
                best = Some(ClimbedWalk { slide: Slide { end, ..walk.clone() }, ground });
            }
            floor_point = tread.point;
        }
        best
    }

    /// Walkable ground behind the obstacle at `stop`, no more than a step above `floor_point`.
    fn find_tread(
        &self,
        probe: &mut CapsuleProbe,
        stop: &CastStop,
        floor_point: Vec3,
    ) -> Option<CharacterGround> {
        let up = probe.up;
        let feet = stop.position;
        let max_height = (floor_point - feet).dot(up) + self.step_height + SKIN_WIDTH;
        if probe.is_walkable(stop.hit.normal)
            || probe.is_lighter(stop.hit.shape.body, self.min_mass)
            || (stop.hit.point - feet).dot(up) > max_height
        {
            return None;
        }

        // At the height of the highest step, go a little farther over the obstacle each time, and
        // look down. A slanted riser puts the tread some way behind the hit.
        let inwards = -horizontal(stop.hit.normal, up).try_normalize()?;
        let origin = feet + up * max_height;
        let to_obstacle = horizontal(stop.hit.point - feet, up);
        for sample in 0..TREAD_SAMPLES {
            let depth = self.step_height * f32::from(sample) / f32::from(TREAD_SAMPLES - 1);
            let offset = to_obstacle + inwards * (TOUCH_DISTANCE + depth);
            let is_wall = probe.ray(feet, origin, offset).is_some();
            if is_wall {
                return None;
            }
            let ray_length = self.step_height + RAY_CLEARANCE;
            if let Some(tread) = probe.ground_below(feet, origin + offset, ray_length) {
                return self.is_deep_enough(probe, feet, &tread, inwards).then_some(tread);
            }
        }
        None
    }

    /// Whether a tread goes on for the step depth before the next riser.
    fn is_deep_enough(
        &self,
        probe: &mut CapsuleProbe,
        feet: Vec3,
        tread: &CharacterGround,
        inwards: Vec3,
    ) -> bool {
        let up = probe.up;
        let depth_left = (self.step_depth - TOUCH_DISTANCE - SKIN_WIDTH).max(0.0);
        let along_tread = project_onto_floor(inwards, tread.normal, up) * depth_left;
        let next_riser = probe.ray(feet, tread.point + up * RAY_CLEARANCE, along_tread);
        next_riser.is_none_or(|hit| probe.is_walkable(hit.normal))
    }
}

/// Lifts the feet to the height of a tread, or as far as a ceiling allows.
///
/// Behind an obstacle with no flat top, such as a pipe, the tread that was found is the floor on its
/// other side. The feet then rise to the highest step, to get over the obstacle.
fn rise(probe: &mut CapsuleProbe, feet: Vec3, tread_point: Vec3, highest_step: Vec3) -> Vec3 {
    let up = probe.up;
    let is_floor_beyond = (tread_point - feet).dot(up) < TOUCH_DISTANCE;
    let target = if is_floor_beyond { highest_step } else { tread_point };
    let height = (target - feet).dot(up).max(0.0);
    probe.move_until_blocked(feet, up * height)
}
