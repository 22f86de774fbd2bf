//! Swimming: floating at the surface, diving, and climbing out at an edge.
//!
//! The surface is at the height of the provider. Water draws the character's velocity towards the one that it
//! wants, by an exponential decay. That is integrated exactly, so the result does not depend on the tick rate.

use glam::Vec3;
use ns_core::{Variable, Variables, range};

use super::NativeProcessor;
use super::mantle::MIN_INPUT;
use crate::context::WalkVelocity;
use crate::motion::horizontal;
use crate::traversal::LedgeSearch;
use crate::{Hook, MoveContext, MovementMode};

const DIVE_INPUT: &str = "crouch";
/// A character swims once its feet are this near to their floating depth, in metres.
const ENTRY_MARGIN: f32 = 0.15;
/// It wades again once they are this far above that.
const EXIT_MARGIN: f32 = 0.3;
/// The speed at which a character rises or sinks, for each metre from its floating depth. In 1/s.
const BUOYANCY: f32 = 1.5;
/// At the surface, a character dives along a look that is over 40° down. This is the sine of that angle.
const MIN_DIVE_SINE: f32 = 0.64;
/// A character that swims ahead under water still drifts up, at this share of its rise speed.
const SWIMMER_RISE_SHARE: f32 = 0.7;
/// How far in front of the capsule the edge of the water may be, in metres.
const EDGE_REACH: f32 = 0.15;

processor_table! {
    /// How a character swims.
    pub struct Swim as swim_table, priority -310.0 {
        /// The speed at full input.
        speed: f32 = 3.0, range(0.1, 1000.0, "m/s").slider(10.0);
        /// How far below the surface the feet of a floating character are. In shallower water it wades.
        float_depth: f32 = 1.3, range(0.0, 200.0, "m").slider(2.0);
        /// How fast a character that does not dive comes up to the surface.
        rise_speed: f32 = 1.0, range(0.0, 1000.0, "m/s").slider(5.0);
        /// How quickly the water changes the character's velocity, as a rate.
        drag: f32 = 4.0, range(0.1, 1000.0, "/s").slider(10.0);
        /// The highest edge above the surface that the character climbs out on.
        climb_height: f32 = 0.7, range(0.0, 10.0, "m").slider(2.0);
    }
    hooks [PrepareData]
}

impl NativeProcessor for Swim {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        if context.source.is_none() || context.core.scratch.is_mode_claimed {
            return;
        }
        let surface = Vec3::from(context.provider_pose().translation);
        let depth = (surface - context.feet()).dot(context.up());
        let is_swimming = context.mode() == MovementMode::Swimming;
        if depth < self.float_depth - if is_swimming { EXIT_MARGIN } else { ENTRY_MARGIN } {
            return;
        }
        context.core.get_up(context.world);
        if context.mode().is_free() && !self.try_climb_out(context, depth) {
            context.claim_mode(MovementMode::Swimming);
            let wanted = self.wanted_velocity(context, depth);
            let excess = context.core.scratch.start_velocity - wanted;
            let decay = self.drag * context.data().delta;
            let lost = -libm::expm1f(-decay);
            let end = wanted + excess * (1.0 - lost);
            context.hold(WalkVelocity { end, mean: wanted + excess * (lost / decay) });
        }
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(DIVE_INPUT, Variable::Bool(false));
    }
}

impl Swim {
    fn wanted_velocity(&self, context: &MoveContext, depth: f32) -> Vec3 {
        let up = context.up();
        let input = horizontal(context.data().input_direction, up);
        let to_surface = (depth - self.float_depth) * BUOYANCY;
        if context.core.is_pressed(DIVE_INPUT) {
            return (input - up).clamp_length_max(1.0) * self.speed;
        }

        // Swimming ahead follows the look, but never out of the water.
        let look = context.core.state.orientation.look_rotation() * Vec3::NEG_Z;
        let heading = horizontal(look, up).normalize_or_zero();
        let ahead = input.dot(heading);
        let is_under_water = depth > self.float_depth + EXIT_MARGIN;
        if ahead >= MIN_INPUT && (is_under_water || look.dot(up) < -MIN_DIVE_SINE) {
            let velocity = (input + (look - heading) * ahead) * self.speed;
            let rise = velocity.dot(up) + self.rise_speed * SWIMMER_RISE_SHARE;
            return horizontal(velocity, up) + up * rise.min(to_surface);
        }
        input * self.speed + up * to_surface.min(self.rise_speed)
    }

    fn try_climb_out(&self, context: &mut MoveContext, depth: f32) -> bool {
        let input = horizontal(context.data().input_direction, context.up());
        let is_at_surface = depth < self.float_depth + EXIT_MARGIN;
        if input.length() < MIN_INPUT || !is_at_surface || context.core.is_pressed(DIVE_INPUT) {
            return false;
        }
        let search = LedgeSearch {
            direction: input.normalize(),
            reach: EDGE_REACH,
            min_height: 0.0,
            max_height: depth + self.climb_height,
            vault_depth: 0.0,
        };
        let feet = context.feet();
        let way = context.probe().find_ledge(feet, &search);
        way.inspect(|way| context.begin_mantle(way, self.speed)).is_some()
    }
}
