//! Walking, falling and jumping.
//!
//! In `prepare_data` this processor sets the base speed, and six nested stages then run. It does the
//! basic work of each, and processors of a lower priority then change the result:
//!
//! 1. `set_gravity`: the world's gravity, or that of the areas round the character.
//! 2. `set_dynamic_velocity`: falling, braking a slide on the ground, and jumping.
//! 3. `set_kinematic_direction`: the horizontal direction of the input.
//! 4. `set_kinematic_tangent`: that direction along the ground.
//! 5. `set_kinematic_speed`: only other processors act here, such as sprint.
//! 6. `set_kinematic_velocity`: accelerating towards the wanted velocity.

use glam::Vec3;
use ns_collision::AreaGravity;
use ns_core::{Variable, Variables, range, unlimited};

use super::{NativeProcessor, ProcessorFamily};
use crate::context::WalkVelocity;
use crate::motion::{horizontal, project_onto_floor};
use crate::{CharacterState, Hook, MoveContext, MoveData, MovementMode};

const JUMP_HELD_INPUT: &str = "jump_held";

/// If less than this fraction of the input is horizontal, the input points straight up or down. Its
/// heading is then a rounding error.
const MIN_HORIZONTAL_FRACTION: f32 = 1e-3;
/// A character whose full speed is below this cannot walk, in m/s.
const MIN_WALK_SPEED: f32 = 1e-3;
/// The speed that the stop time refers to for a character that cannot walk, in m/s.
const FALLBACK_SPEED: f32 = 5.0;
/// This is added to a time limit, in seconds, so that a limit of a whole number of ticks includes the
/// last of them.
const TIME_TOLERANCE: f32 = 1e-4;

processor_table! {
    /// How a character walks, falls and jumps.
    pub struct Environment as environment_table, priority 1000.0 {
        /// The walking speed at full input.
        speed: f32 = 5.0, range(0.0, 10_000.0, "m/s").slider(20.0);
        /// The time from standing to full speed. Zero is instant; a second feels like ice.
        acceleration_time: f32 = 0.15, range(0.0, 600.0, "s").slider(2.0);
        /// The time from full speed to standing. A lasting force drives the character at its acceleration times this.
        stop_time: f32 = 0.1, range(0.0, 600.0, "s").slider(2.0);
        /// How quickly the ground slows a character that was hit by a body, or pushed by [method KCC.add_external_velocity] or [method KCC.add_external_impulse]. At 12, a knock-back of 8 m/s carries it 2.7 m. Ground with a long [member stop_time], such as ice, slows it less.
        knockback_deceleration: f32 = 12.0, range(0.0, 10_000.0, "m/s²").slider(50.0);
        ["Air"]
        /// The acceleration of a fall, against the up direction. Zero takes the world's default gravity. Most games feel better with about 20.
        gravity: f32 = 0.0, range(0.0, 10_000.0, "m/s²").slider(50.0);
        /// Whether the gravity of an [Area3D] replaces or adds to [member gravity], as it does for a rigid body. The area's mask must hold one of the character's layers. Point gravity that replaces the default also turns the character upright, so that it can walk round a planet. A [KCCGravityProcessor] goes before any area.
        use_area_gravity: bool = true, unlimited();
        /// How quickly the character can change its velocity in the air, as a part of that on the ground.
        air_control: f32 = 0.3, range(0.0, 1.0, "");
        /// The part of its dynamic velocity that the character loses each second, as a rate. Water has about 3.
        drag: f32 = 0.0, range(0.0, 1000.0, "/s").slider(10.0);
        /// Gravity does not make a fall faster than this.
        max_fall_speed: f32 = 55.0, range(0.0, 10_000.0, "m/s").slider(100.0);
        ["Jump"]
        /// How high the feet rise in a jump. Zero forbids jumping.
        jump_height: f32 = 1.0, range(0.0, 1000.0, "m").slider(5.0);
        /// How high the feet rise if the input [code]jump_held[/code] is false from the start of a jump. The longer it stays true, the higher the jump. With zero, every jump has the full height.
        short_jump_height: f32 = 0.0, range(0.0, 1000.0, "m").slider(2.0);
        /// How many more jumps the character can make before it lands. One is a double jump.
        air_jumps: u32 = 0, range(0.0, 1000.0, "").slider(5.0);
        /// For how long after walking off an edge a jump still works.
        coyote_time: f32 = 0.1, range(0.0, 10.0, "s").slider(0.5);
        /// For how long before landing a jump is remembered.
        jump_buffer_time: f32 = 0.1, range(0.0, 10.0, "s").slider(0.5);
    }
    hooks [
        PrepareData, SetGravity, SetDynamicVelocity, SetKinematicDirection, SetKinematicTangent,
        SetKinematicVelocity
    ]
}

impl NativeProcessor for Environment {
    fn run(&self, hook: &Hook, context: &mut MoveContext) {
        let up = context.up();
        let is_knocked_back = context.core.state.is_knocked_back;
        let load_factor = context.core.state.load.map_or(1.0, |load| load.speed_factor);
        let data = context.data_mut();
        match hook {
            Hook::PrepareData => data.kinematic_speed = self.speed * load_factor,
            Hook::SetGravity => self.set_gravity(context),
            Hook::SetDynamicVelocity => {
                self.fall(data);
                if data.ground.is_some() {
                    self.brake_slide(data, up, is_knocked_back);
                }
                self.jump_if_possible(data, up);
                self.jump_in_air(context);
                self.cut_jump(context);
            }
            Hook::SetKinematicDirection => {
                data.kinematic_direction = turn_to_horizontal(data.input_direction, up);
            }
            Hook::SetKinematicTangent => {
                data.kinematic_tangent = direction_along_ground(data.kinematic_direction, data, up);
            }
            Hook::SetKinematicVelocity => {
                let walk = self.accelerate_walk(data, up);
                data.kinematic_velocity = walk.end;
                context.core.scratch.walk = walk;
            }
            _ => {}
        }
    }

    fn declare_inputs(&self, inputs: &mut Variables) {
        inputs.declare(JUMP_HELD_INPUT, Variable::Bool(true));
    }

    fn family(&self) -> Option<ProcessorFamily> {
        Some(ProcessorFamily::Environment)
    }
}

impl Environment {
    /// Sets the gravity. In an area whose point gravity replaces the default, the character also
    /// stands up against that gravity.
    fn set_gravity(&self, context: &mut MoveContext) {
        let MoveContext { core, world, .. } = context;
        let mut families = core.state.processors.iter().map(|processor| processor.info.family);
        let has_gravity_processor = families.any(|family| family == Some(ProcessorFamily::Gravity));
        let areas = if self.use_area_gravity && !has_gravity_processor {
            core.area_gravity(*world)
        } else {
            AreaGravity::default()
        };

        let is_on_planet = areas.has_point_gravity && areas.replaces_default;
        if is_on_planet {
            // At the very centre there is no direction, and the character keeps the one that it has.
            core.set_up(-areas.acceleration).ok();
            core.state.pending.wants_home_up = false;
        } else if core.state.is_turned_by_area {
            core.set_up(core.state.home_up).ok();
        }
        core.state.is_turned_by_area = is_on_planet;

        let strength = if self.gravity > 0.0 { self.gravity } else { world.gravity() };
        core.state.data.gravity = areas.total(-core.state.orientation.up * strength);
    }

    /// Applies drag, and then gravity up to the highest speed of a fall.
    fn fall(&self, data: &mut MoveData) {
        let mut velocity = data.dynamic_velocity * libm::expf(-self.drag * data.delta);
        let down = data.gravity.normalize_or_zero();
        let max_gain = (self.max_fall_speed - velocity.dot(down)).max(0.0);
        velocity += (data.gravity * data.delta).clamp_length_max(max_gain);
        data.dynamic_velocity = velocity;
    }

    /// Slows the dynamic velocity along the ground.
    fn brake_slide(&self, data: &mut MoveData, up: Vec3, is_knocked_back: bool) {
        let slide = horizontal(data.dynamic_velocity, up);
        let stop_time = self.stop_time.max(f32::EPSILON);
        let deceleration = if data.is_forced {
            // Against a lasting force, the braking grows with the speed. Constant braking would
            // cancel a wind entirely.
            slide.length() / stop_time
        } else {
            let limit = if is_knocked_back { self.knockback_deceleration } else { f32::MAX };
            (self.reference_speed(data) / stop_time).min(limit)
        };
        data.dynamic_velocity -= slide.clamp_length_max(deceleration * data.delta);
    }

    /// Jumps if a jump was asked for within the buffer time, and the character is on the ground or
    /// has left it within the coyote time.
    fn jump_if_possible(&self, data: &mut MoveData, up: Vec3) {
        let request_age = if data.jump_requested {
            Some(0.0)
        } else {
            data.buffered_jump_age.map(|age| age + data.delta)
        };
        data.buffered_jump_age =
            request_age.filter(|age| *age <= self.jump_buffer_time + TIME_TOLERANCE);

        let is_in_coyote_time =
            !data.is_jump_spent && data.air_time <= self.coyote_time + TIME_TOLERANCE;
        let gravity = -data.gravity.dot(up);
        let can_jump =
            (data.ground.is_some() || is_in_coyote_time) && self.jump_height * gravity > 0.0;
        if data.buffered_jump_age.is_some() && can_jump {
            self.take_off(data, up);
        }
    }

    /// Uses one of the jumps in the air, for a request that the ground could not answer.
    fn jump_in_air(&self, context: &mut MoveContext) {
        let up = context.up();
        let CharacterState { data, traversal, .. } = &mut context.core.state;
        let is_asked = data.jump_requested && !data.has_jumped;
        let can_jump = traversal.air_jumps_made < self.air_jumps
            && traversal.mode == MovementMode::Walking
            && self.jump_height * data.gravity.dot(up) < 0.0;
        if is_asked && can_jump {
            traversal.air_jumps_made += 1;
            self.take_off(data, up);
        }
    }

    fn take_off(&self, data: &mut MoveData, up: Vec3) {
        // The move uses its mean speed, so that every tick lies on the true parabola.
        let gravity = -data.gravity.dot(up);
        let take_off_speed = (2.0 * gravity * self.jump_height).sqrt();
        let mean_speed = take_off_speed - gravity * data.delta / 2.0;
        data.dynamic_velocity += up * (mean_speed - data.dynamic_velocity.dot(up)).max(0.0);
        data.has_jumped = true;
        data.buffered_jump_age = None;
    }

    /// Slows a rising jump once, when its button is let go. What is left of the rise shrinks by the ratio of
    /// the short jump to the full one.
    fn cut_jump(&self, context: &mut MoveContext) {
        if !(self.short_jump_height > 0.0 && self.short_jump_height < self.jump_height) {
            return;
        }
        let up = context.up();
        let is_released = context.core.held_input(JUMP_HELD_INPUT) == Some(&Variable::Bool(false));
        let CharacterState { data, traversal, .. } = &mut context.core.state;
        let speed_at_start = (data.dynamic_velocity - data.gravity * data.delta / 2.0).dot(up);
        traversal.can_cut_jump =
            (traversal.can_cut_jump || data.has_jumped) && speed_at_start > 0.0;
        if traversal.can_cut_jump && is_released {
            traversal.can_cut_jump = false;
            let factor = (self.short_jump_height / self.jump_height).sqrt();
            data.dynamic_velocity -= up * speed_at_start * (1.0 - factor);
        }
    }

    /// Accelerates at a constant rate from the last move's kinematic velocity towards the wanted one.
    fn accelerate_walk(&self, data: &MoveData, up: Vec3) -> WalkVelocity {
        let max_speed = data.kinematic_speed * data.kinematic_direction.length().min(1.0);
        let speed = data.input_speed.map_or(max_speed, |asked| max_speed.min(asked));
        let wanted = data.kinematic_tangent * speed;

        let is_grounded = data.ground.is_some();
        let last = data.kinematic_velocity;
        let start = if is_grounded {
            // The walk keeps its speed where the slope of the ground changes.
            direction_along_ground(last, data, up) * last.length()
        } else {
            horizontal(last, up)
        };
        let control = if is_grounded { 1.0 } else { self.air_control };
        if control == 0.0 {
            return WalkVelocity { end: start, mean: start };
        }

        let time = if wanted == Vec3::ZERO { self.stop_time } else { self.acceleration_time };
        let change = wanted - start;
        // How many moves the whole change would take.
        let moves = change.length() * time / (self.reference_speed(data) * control * data.delta);
        if moves <= 1.0 {
            WalkVelocity { end: wanted, mean: wanted - change * moves / 2.0 }
        } else {
            WalkVelocity { end: start + change / moves, mean: start + change / moves / 2.0 }
        }
    }

    /// The full speed that the acceleration time and the stop time refer to.
    fn reference_speed(&self, data: &MoveData) -> f32 {
        let speed = self.speed.max(data.kinematic_speed);
        if speed > MIN_WALK_SPEED { speed } else { FALLBACK_SPEED }
    }
}

/// A horizontal vector with the heading and the length of `input`, or zero if that has no heading.
fn turn_to_horizontal(input: Vec3, up: Vec3) -> Vec3 {
    let heading = horizontal(input, up);
    let has_heading = heading.length() > MIN_HORIZONTAL_FRACTION * input.length();
    if has_heading { heading.normalize_or_zero() * input.length() } else { Vec3::ZERO }
}

/// The unit direction along the ground that has the heading of `vector`. In the air it is the
/// direction of `vector` itself.
fn direction_along_ground(vector: Vec3, data: &MoveData, up: Vec3) -> Vec3 {
    match data.ground {
        Some(ground) if ground.normal.dot(up) > 0.0 => {
            project_onto_floor(vector, ground.normal, up).normalize_or_zero()
        }
        _ => vector.normalize_or_zero(),
    }
}
