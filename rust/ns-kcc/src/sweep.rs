//! The sweep: moving the capsule by the velocity that the processors have chosen.
//!
//! 1. [`MoveContext::begin_sweep`] gets the capsule out of whatever has moved into it. It then turns
//!    the velocity into a motion, and cuts that into substeps no longer than the capsule's radius.
//! 2. [`MoveContext::sweep_substep`] slides the capsule along one substep, and finds the ground.
//! 3. The stage `after_move_step` runs, in which processors climb steps and snap to the ground.
//! 4. [`MoveContext::finish_substep`] records the hits, and removes the velocity that leads into them.
//!
//! Steps 2 to 4 repeat for each substep.

use glam::Vec3;
use ns_collision::{BodyKind, NearBody};

use crate::motion::{CapsuleProbe, MIN_TAKE_OFF_SPEED, Slide, TOUCH_DISTANCE, horizontal};
use crate::{CharacterGround, MoveContext};

/// How fast each of two overlapping characters moves away from the other, in m/s.
const SEPARATION_SPEED: f32 = 3.0;
/// The most substeps in one sweep. A very long sweep has longer substeps instead of more.
const MAX_SUBSTEPS: f32 = 128.0;

impl MoveContext<'_> {
    /// Prepares a character that has been spawned or teleported: frees it from solids, and finds its
    /// ground and the zones that it is in.
    pub(crate) fn settle(&mut self) {
        self.core.rider = None;
        self.depenetrate();
        let feet = self.feet();
        self.probe().ignore_merged_characters(feet);

        let ground = self.probe().ground_at(feet);
        let is_rising = self.data().dynamic_velocity.dot(self.up()) > MIN_TAKE_OFF_SPEED;
        let data = self.data_mut();
        data.ground = if is_rising { None } else { ground };
        data.base_position = feet;

        self.make_knockback_relative_to_ground();
        self.record_touches();
        self.core.query_cache.invalidate();
    }

    /// Step 1. Returns the number of substeps.
    pub(crate) fn begin_sweep(&mut self) -> u32 {
        self.data_mut().hits.clear();

        // Bodies move before the character does, so some may have run into the capsule.
        let start = self.feet();
        let is_run_over = self.stay_ahead_of_fast_bodies();
        self.depenetrate();
        self.data_mut().is_crushed |= is_run_over;
        let (push_direction, push_distance) = (self.feet() - start).normalize_and_length();
        let is_pushed_in_air = push_distance > 0.0 && self.data().ground.is_none();
        let is_overtaken = is_pushed_in_air && self.match_velocity_of_pusher(push_direction);
        self.separate_from_characters();

        // A body that has pushed the capsule the way that it was going has made that part of its
        // move. A faster body has made all of it: moving on would leave a gap behind the capsule.
        let delta = self.data().delta;
        let velocity = self.core.sum_velocities();
        let max_covered = if is_overtaken { f32::MAX } else { push_distance };
        let covered = (velocity.dot(push_direction) * delta).clamp(0.0, max_covered);
        let motion = velocity * delta - push_direction * covered;

        let substeps = substep_count(motion, self.core.settings.radius);
        self.data_mut().desired_position = self.feet() + motion;
        self.core.scratch.sweep_velocity = velocity;
        self.core.scratch.substep_motion = motion / substeps as f32;
        substeps
    }

    /// Step 2: slides the capsule along one substep, and finds the ground at its end.
    pub(crate) fn sweep_substep(&mut self) {
        let start = self.feet();
        let up = self.up();
        let motion = self.core.scratch.substep_motion;
        let start_ground = self.data().ground.filter(|ground| ground.normal.dot(up) > 0.0);

        let mut probe = self.probe();
        let mut slide = probe.slide(start, motion, start_ground.map(|ground| ground.normal));
        if slide.surfaces.floor_normal.is_some() {
            slide.end = undo_ramp_lift(&mut probe, start, &slide);
        }
        let mut ground = probe.ground_at(slide.end);
        if start_ground.is_none()
            && let Some(touched_ground) = ground
        {
            if self.try_land(touched_ground) {
                // The ground is only within touching distance so far, so close the gap.
                slide.end = self.probe().slide(slide.end, up * -TOUCH_DISTANCE, None).end;
            } else {
                ground = None;
            }
        }

        let data = self.data_mut();
        data.target_position = slide.end;
        data.ground = ground;
        data.is_on_ledge = false;
        self.core.scratch.substep_start = start;
        self.core.scratch.substep_ground = start_ground;
        self.core.last_slide = slide;
    }

    /// Step 4. Returns whether the next substep has any motion left.
    pub(crate) fn finish_substep(&mut self) -> bool {
        self.record_substep_hits();
        self.measure_stair_offset();
        self.clip_velocities();
        self.core.scratch.substep_motion != Vec3::ZERO
    }

    /// Moves the capsule by `motion` outside the sweep, as a platform does. It slides along the
    /// bodies that `is_solid` accepts, records no hit, and keeps its velocity.
    pub(crate) fn displace(&mut self, motion: Vec3, is_solid: impl Fn(&NearBody) -> bool) {
        let substeps = substep_count(motion, self.core.settings.radius);
        for _ in 0..substeps {
            let feet = self.feet();
            let slide = self.probe().slide_against(feet, motion / substeps as f32, None, &is_solid);
            self.data_mut().target_position = slide.end;
        }
    }

    fn depenetrate(&mut self) {
        let feet = self.feet();
        let result = self.probe().depenetrate(feet);
        // A crush lasts until the character is quite free, even if the overlap gets shallow at times.
        let is_still_held = self.data().is_crushed && !self.probe().fits(result.feet);
        let data = self.data_mut();
        data.target_position = result.feet;
        data.is_crushed = result.is_crushed || is_still_held;
    }

    fn separate_from_characters(&mut self) {
        let feet = self.feet();
        let move_count = self.core.state.move_count;
        let max_length = SEPARATION_SPEED * self.data().delta;
        let shift = self.probe().separation_from_characters(feet, max_length, move_count);
        if shift != Vec3::ZERO {
            self.probe().ignore_merged_characters(feet);
            self.displace(shift, |body| body.kind != BodyKind::Character);
        }
    }

    /// A character that leaves a vehicle has that vehicle's velocity in the world. If it is put on
    /// moving ground, such as a ferry's deck, it must slide only by the difference.
    fn make_knockback_relative_to_ground(&mut self) {
        if let Some(ground) = self.data().ground
            && self.core.state.is_knocked_back
            && self.data().dynamic_velocity != Vec3::ZERO
        {
            let ground_velocity =
                horizontal(self.velocity_of(ground.body, ground.point), self.up());
            self.data_mut().dynamic_velocity -= ground_velocity;
        }
    }

    /// Decides whether a character in the air lands on the ground that it touches. It does not if it
    /// is moving up and away from that ground.
    fn try_land(&mut self, ground: CharacterGround) -> bool {
        // In the move in which a character takes off, its velocity is still relative to the ground.
        let is_relative = self.core.scratch.initial_ground.is_some();
        let ground_velocity =
            if is_relative { Vec3::ZERO } else { self.velocity_of(ground.body, ground.point) };
        let velocity = self.core.scratch.sweep_velocity - ground_velocity;
        let speed_into_ground = -velocity.dot(ground.normal);
        let is_landing = speed_into_ground >= -MIN_TAKE_OFF_SPEED || velocity.dot(self.up()) <= 0.0;
        if is_landing {
            self.core.scratch.landing_speed = speed_into_ground.max(0.0);
        }
        is_landing
    }

    /// Adds up how far stairs have taken the feet off the slope of the ground in this substep.
    fn measure_stair_offset(&mut self) {
        let data = self.data();
        let (Some(before), Some(after)) = (self.core.scratch.substep_ground, data.ground) else {
            return;
        };
        let is_on_stairs =
            before.is_edge || after.is_edge || data.has_stepped_up || data.has_snapped;
        if !is_on_stairs {
            return;
        }
        let motion = self.feet() - self.core.scratch.substep_start;
        let height_above =
            |ground: CharacterGround| motion.dot(ground.normal) / self.up().dot(ground.normal);
        let above_before = height_above(before);
        let above_after = height_above(after);
        // Where the slope changes, as at a crest, any height between the two slopes is no offset.
        let offset = 0_f32.clamp(above_before.min(above_after), above_before.max(above_after));
        self.core.scratch.stair_offset += offset;
    }

    /// Removes what leads into the latest substep's obstacles from the motion of the next substeps,
    /// from the dynamic velocity and from the kinematic velocity. Each of the three heeds fewer
    /// obstacles than the one before.
    fn clip_velocities(&mut self) {
        let up = self.up();
        let ground = self.data().ground;
        // In the air and at a landing, only the velocity relative to a moving wall is clipped.
        let is_flying = ground.is_none() || !self.data().was_grounded;
        let wall_velocity = if is_flying { self.velocity_of_moving_obstacle() } else { Vec3::ZERO };
        let mut surfaces = std::mem::take(&mut self.core.last_slide.surfaces);
        surfaces.floor_normal = ground.map(|ground| ground.normal);

        let mut motion = self.core.scratch.substep_motion;
        let mut dynamic = self.data().dynamic_velocity;
        let mut kinematic = self.data().kinematic_velocity;
        let is_knocked_back = self.core.state.is_knocked_back;
        let probe = self.probe();

        motion = surfaces.clip(motion, &probe);

        surfaces.obstacles.retain(|obstacle| match obstacle.kind {
            // A rigid body takes its share of the dynamic velocity later, in the contact solver.
            BodyKind::Rigid => ground.is_some_and(|ground| ground.body == obstacle.shape.body),
            // A character in the way of a knock-back is most often being thrown by the same vehicle.
            BodyKind::Character => !is_knocked_back,
            _ => true,
        });
        dynamic = surfaces.clip(dynamic - wall_velocity, &probe) + wall_velocity;
        if ground.is_some() {
            dynamic = horizontal(dynamic, up);
        }

        // The character keeps walking against whatever can give way.
        let can_give_way = |kind| matches!(kind, BodyKind::Rigid | BodyKind::Character);
        surfaces.obstacles.retain(|obstacle| !can_give_way(obstacle.kind));
        if !surfaces.obstacles.is_empty() {
            kinematic = surfaces.clip(kinematic, &probe);
        }

        self.core.scratch.substep_motion = motion;
        self.data_mut().dynamic_velocity = dynamic;
        self.data_mut().kinematic_velocity = kinematic;
    }

    /// The velocity of the first moving obstacle that the latest substep hit, or zero.
    fn velocity_of_moving_obstacle(&mut self) -> Vec3 {
        for index in 0..self.core.last_slide.hits.len() {
            let hit = self.core.last_slide.hits[index].stop.hit;
            let velocity = self.velocity_of_obstacle(hit.shape.body, hit.kind, hit.point);
            if velocity != Vec3::ZERO {
                return velocity;
            }
        }
        Vec3::ZERO
    }
}

/// Where the feet end once they are put back on the floor after a slide from `start`.
///
/// A ramp or an edge that has lifted the capsule may have ended within the slide, which leaves the
/// capsule in the air. So it is lowered by up to the height that it has gained.
fn undo_ramp_lift(probe: &mut CapsuleProbe, start: Vec3, slide: &Slide) -> Vec3 {
    let positions = slide.hits.iter().map(|hit| hit.stop.position).chain([start]);
    let lift = positions.map(|position| (slide.end - position).dot(probe.up)).fold(0.0, f32::max);
    probe.cast_down(slide.end, lift + TOUCH_DISTANCE).map_or(slide.end, |stop| stop.position)
}

/// Substeps no longer than the radius keep each search of the world small, and miss no stair.
fn substep_count(motion: Vec3, radius: f32) -> u32 {
    (motion.length() / radius).ceil().clamp(1.0, MAX_SUBSTEPS) as u32
}
