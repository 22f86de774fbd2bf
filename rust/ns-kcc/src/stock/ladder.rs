//! Climbing a ladder.
//!
//! The ladder is at its provider's origin, and rises along the provider's +Y. The wall is towards -Z, and the
//! climber on the side of +Z. Everything here is worked out in that space. A character takes hold:
//!
//! - at the bottom, by walking towards the ladder;
//! - at the top, by walking out over it;
//! - in the air, after a jump or a step from the side, by steering anywhere but away from it.
//!
//! Input towards the wall then climbs, and input away from it descends.

use glam::{Affine3A, Vec3};
use ns_collision::Motion;
use ns_core::range;

use super::NativeProcessor;
use super::mantle::MIN_INPUT;
use crate::context::WalkVelocity;
use crate::traversal::MotionPath;
use crate::{Hook, MoveContext, MovementMode};

/// The gap between the capsule and the rungs, in metres.
const RUNG_GAP: f32 = 0.05;
/// A character takes hold from up to this much farther away, in metres.
const REACH: f32 = 0.25;
/// The ledge is at most this far above the ladder's top, in metres.
const MAX_LEDGE_HEIGHT: f32 = 0.6;
/// A character that steps on from the top goes down this far before its input counts, in metres.
const TOP_ENTRY_DEPTH: f32 = 0.5;
/// Input within 30° of the sideways direction moves sideways. This is the sine of that angle.
const MAX_SIDEWAYS_SINE: f32 = 0.5;
/// After letting go, a character cannot take hold again for this long, in seconds.
const REGRAB_TIME: f32 = 0.4;

processor_table! {
    /// The size of a ladder, and how fast it is climbed.
    pub struct Ladder as ladder_table, priority -300.0 {
        /// From the provider's origin up to the floor that the ladder leads to.
        height: f32 = 3.0, range(0.1, 1000.0, "m").slider(20.0);
        /// From one rail to the other.
        width: f32 = 0.6, range(0.0, 1000.0, "m").slider(3.0);
        /// How fast the character climbs.
        speed: f32 = 2.5, range(0.1, 100.0, "m/s").slider(10.0);
        /// How fast a jump pushes the character away from the ladder, and upwards.
        jump_speed: f32 = 3.5, range(0.0, 100.0, "m/s").slider(10.0);
    }
    hooks [PrepareData]
}

impl NativeProcessor for Ladder {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        if context.source.is_none() || context.core.scratch.is_mode_claimed {
            return;
        }
        if context.mode().is_free() {
            self.try_take_hold(context);
        }
        if context.mode() == MovementMode::Climbing {
            self.climb(context);
        }
    }
}

impl Ladder {
    fn try_take_hold(&self, context: &mut MoveContext) {
        let scaled_pose = context.provider_pose();
        let rotation = Motion::at(scaled_pose).rotation();
        let pose = Affine3A::from_rotation_translation(rotation, scaled_pose.translation.into());
        let feet = pose.inverse().transform_point3(context.feet());
        let input = rotation.inverse() * context.data().input_direction;
        let radius = context.core.settings.radius;
        let is_grounded = context.data().ground.is_some();
        let is_between_rails = feet.x.abs() <= (self.width + radius) / 2.0;
        if !is_between_rails || context.core.state.traversal.regrab_wait > 0.0 {
            return;
        }

        let is_at_top = is_grounded
            && (feet.y - self.height).abs() <= MAX_LEDGE_HEIGHT
            && (-radius..=radius).contains(&feet.z);
        let is_in_front = (0.0..=radius + RUNG_GAP + REACH).contains(&feet.z)
            && (-context.core.height() / 2.0..self.height).contains(&feet.y);
        let is_steering = input.length() >= MIN_INPUT && input.z < MIN_INPUT;
        if is_at_top && input.z >= MIN_INPUT {
            self.step_on_from_top(context, pose, feet);
        } else if is_in_front && if is_grounded { input.z <= -MIN_INPUT } else { is_steering } {
            let start = context.feet();
            let wall = context.probe().cast(start, rotation * Vec3::NEG_Z * (feet.z + REACH));
            let carrier = context.core.state.carrier.map(|carrier| carrier.body);
            let anchor = wall.map_or(carrier, |stop| context.as_anchor(stop.hit.shape.body));
            context.core.state.traversal.begin(MovementMode::Climbing, anchor);
            remember_pose(context, pose);
        }
    }

    fn step_on_from_top(&self, context: &mut MoveContext, pose: Affine3A, feet: Vec3) {
        let start = context.feet();
        let outside = pose.transform_point3(feet.with_z(context.core.settings.radius + RUNG_GAP));
        let mut probe = context.probe();
        if probe.cast(start, outside - start).is_some() {
            return;
        }
        let below = probe
            .move_until_blocked(outside, pose.transform_vector3(Vec3::NEG_Y) * TOP_ENTRY_DEPTH);
        let mut path = MotionPath::through(&[start, outside, below], self.speed);
        path.next_mode = MovementMode::Climbing;
        let ground = context.data().ground;
        let anchor = ground.and_then(|ground| context.core.as_carrier(ground.body, context.world));
        context.core.begin_path(MovementMode::Mantling, path, anchor.map(|it| (it.body, it.pose)));
        remember_pose(context, pose);
    }

    /// Moves the character on the ladder. It lets go if this returns without claiming the mode.
    fn climb(&self, context: &mut MoveContext) {
        let (Some(anchor_pose), Some(ladder_pose)) =
            (context.anchor_pose(), context.core.state.traversal.ladder_pose)
        else {
            return;
        };
        let pose = anchor_pose * ladder_pose;
        let to_ladder = pose.inverse();
        let input = to_ladder.transform_vector3(context.data().input_direction).with_y(0.0);
        let radius = context.core.settings.radius;
        let delta = context.data().delta;
        let is_sideways = input.z.abs() < MAX_SIDEWAYS_SINE * input.length();
        let climb = if is_sideways { 0.0 } else { input.length().copysign(-input.z) };

        // In the move in which the character takes hold, a jump is the one that has brought it here.
        if context.data().jump_requested && !context.data().was_grounded {
            let push = pose.transform_vector3(Vec3::new(0.0, 1.0, 1.0)) * self.jump_speed;
            context.data_mut().dynamic_velocity += push;
            context.data_mut().has_jumped = true;
            return let_go(context);
        }
        let feet = to_ladder.transform_point3(context.feet() + context.anchor_velocity() * delta);
        if feet.x.abs() > self.width / 2.0 + radius || feet.y < -context.core.height() {
            return let_go(context);
        }
        let world_feet = pose.transform_point3(feet);
        if climb < 0.0 && context.probe().ground_at(world_feet).is_some() {
            return;
        }

        if climb > 0.0 && feet.y >= self.height - RUNG_GAP {
            let ledge = pose.transform_point3(Vec3::new(feet.x, self.height, -radius));
            if let Some(way) = context.probe().find_way_to(world_feet, ledge, MAX_LEDGE_HEIGHT) {
                context.begin_mantle(&way, self.speed);
                return;
            }
        }

        context.ride_anchor();
        let feet = to_ladder.transform_point3(context.feet());
        let max_step = self.speed * delta;
        let free_width = (self.width / 2.0 - radius).max(0.0);
        let to_middle = (feet.x.clamp(-free_width, free_width) - feet.x).clamp(-max_step, max_step);
        let step = Vec3::new(
            if is_sideways { input.x * max_step } else { to_middle * climb.abs() },
            (climb * max_step).min((self.height - feet.y).max(0.0)),
            (radius + RUNG_GAP - feet.z).clamp(-max_step, max_step),
        );
        context.claim_mode(MovementMode::Climbing);
        context.hold(WalkVelocity::steady(pose.transform_vector3(step) / delta));
        // A character that faces its movement turns to the rungs.
        context.data_mut().kinematic_direction = pose.transform_vector3(Vec3::NEG_Z);
    }
}

fn remember_pose(context: &mut MoveContext, pose: Affine3A) {
    let in_anchor = context.anchor_pose().map(|anchor| anchor.inverse() * pose);
    context.core.state.traversal.ladder_pose = in_anchor;
}

fn let_go(context: &mut MoveContext) {
    context.core.state.traversal.regrab_wait = REGRAB_TIME;
}
