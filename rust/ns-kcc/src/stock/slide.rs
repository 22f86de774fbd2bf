//! Sliding: a sprinting character that crouches glides on, and is slowed by friction or sped up by a slope.

use glam::Vec3;
use ns_core::{Variable, Variables, range};

use super::NativeProcessor;
use crate::context::WalkVelocity;
use crate::motion::{horizontal, project_onto_floor};
use crate::{Hook, MoveContext, MovementMode};

const INPUT_NAME: &str = "crouch";

processor_table! {
    /// How a character slides.
    pub struct Slide as slide_table, priority -320.0 {
        /// A character that crouches at this speed or more slides. Keep it between the walk and the sprint.
        start_speed: f32 = 6.5, range(0.0, 1000.0, "m/s").slider(20.0);
        /// The slide ends at this speed.
        end_speed: f32 = 2.5, range(0.0, 1000.0, "m/s").slider(10.0);
        /// No slope makes a slide faster than this.
        max_speed: f32 = 16.0, range(0.0, 1000.0, "m/s").slider(40.0);
        /// How quickly level ground slows a slide.
        deceleration: f32 = 5.0, range(0.0, 1000.0, "m/s²").slider(20.0);
        /// How strongly the input bends a slide.
        steering: f32 = 4.0, range(0.0, 1000.0, "m/s²").slider(20.0);
    }
    hooks [PrepareData]
}

impl NativeProcessor for Slide {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let up = context.up();
        let data = context.data();
        let last_walk = context.core.scratch.start_walk_velocity;
        let speed = last_walk.length();
        let can_slide = match context.mode() {
            MovementMode::Sliding => speed > self.end_speed,
            MovementMode::Walking => speed >= self.start_speed && speed > self.end_speed,
            _ => false,
        };
        let Some(ground) = data.ground.filter(|it| it.normal.dot(up) > 0.0) else { return };
        if !can_slide || data.has_jumped || !context.core.is_pressed(INPUT_NAME) {
            return;
        }

        let direction = project_onto_floor(last_walk, ground.normal, up).normalize_or_zero();
        let sideways = direction.cross(ground.normal);
        let downhill = horizontal(data.gravity, ground.normal);
        let steering = sideways * data.input_direction.dot(sideways) * self.steering;
        let start = direction * speed;
        let change = (downhill + steering - direction * self.deceleration) * data.delta;
        let end = (start + change).clamp_length_max(self.max_speed.max(speed));

        // The last move of a slide slows down only until it has the end speed.
        let speed_lost = speed - end.dot(direction);
        let share = if speed_lost > speed - self.end_speed {
            (speed - self.end_speed) / speed_lost
        } else {
            1.0
        };
        let end = start.lerp(end, share);
        let mean = Vec3::lerp(end, start, share / 2.0);
        context.data_mut().kinematic_velocity = end;
        context.data_mut().kinematic_direction = horizontal(direction, up).normalize_or_zero();
        context.core.scratch.walk = WalkVelocity { end, mean };
        if share == 1.0 {
            context.claim_mode(MovementMode::Sliding);
        }
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(INPUT_NAME, Variable::Bool(false));
    }
}
