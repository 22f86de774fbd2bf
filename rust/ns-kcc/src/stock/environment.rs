//! Walking, falling and jumping.

use glam::Vec3;
use ns_collision::AreaGravity;
use ns_core::{range, unlimited};

use super::{FollowUp, NativeProcessor, ProcessorFamily};
use crate::motion::{along_floor, level};
use crate::{Hook, Hooks, MoveContext, MoveData, Stage};

/// Input that is level by less than this part points straight up, and its heading is rounding.
const LEAST_HEADING: f32 = 1e-3;
/// A character whose full speed is below this cannot walk, in metres a second.
const STANDSTILL: f32 = 1e-3;
/// The speed that the braking time refers to for a character that cannot walk, in metres a second.
const USUAL_SPEED: f32 = 5.0;
/// A time that is a whole number of ticks must include the last of them, in seconds.
const TIME_ROUNDING: f32 = 1e-4;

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
        /// For how long after walking off an edge a jump still works.
        coyote_time: f32 = 0.1, range(0.0, 10.0, "s").slider(0.5);
        /// For how long before landing a jump is remembered.
        jump_buffer_time: f32 = 0.1, range(0.0, 10.0, "s").slider(0.5);
    }
}

impl NativeProcessor for Environment {
    fn hooks(&self) -> Hooks {
        Hooks::stages([
            Stage::PrepareData,
            Stage::SetGravity,
            Stage::SetDynamicVelocity,
            Stage::SetKinematicDirection,
            Stage::SetKinematicTangent,
            Stage::SetKinematicVelocity,
        ])
    }

    fn run(&self, hook: &Hook, character: &mut MoveContext) -> FollowUp {
        let up = character.up();
        let is_knocked_back = character.core.state.is_knocked_back;
        let data = &mut character.core.state.data;
        match hook {
            Hook::Stage(Stage::PrepareData) => {
                data.kinematic_speed = self.speed;
                return FollowUp::NestEnvironment;
            }
            Hook::Stage(Stage::SetGravity) => self.set_gravity(character),
            Hook::Stage(Stage::SetDynamicVelocity) => {
                self.fall(data);
                if data.ground.is_some() {
                    let limit =
                        if is_knocked_back { self.knockback_deceleration } else { f32::MAX };
                    self.brake(data, up, limit);
                }
                self.jump(data, up);
            }
            Hook::Stage(Stage::SetKinematicDirection) => {
                let heading = level(data.input_direction, up);
                let has_heading = heading.length() > LEAST_HEADING * data.input_direction.length();
                let heading = if has_heading { heading.normalize_or_zero() } else { Vec3::ZERO };
                data.kinematic_direction = heading * data.input_direction.length();
            }
            Hook::Stage(Stage::SetKinematicTangent) => {
                data.kinematic_tangent =
                    along_ground(data.kinematic_direction, data, up).normalize_or_zero();
            }
            _ => character.core.scratch.kinematic_mean = self.walk(data, up),
        }
        FollowUp::Nothing
    }

    fn family(&self) -> Option<ProcessorFamily> {
        Some(ProcessorFamily::Environment)
    }
}

impl Environment {
    fn set_gravity(&self, character: &mut MoveContext) {
        let MoveContext { core, world, .. } = character;
        let has_gravity_processor = core
            .state
            .processors
            .iter()
            .any(|it| it.traits.family == Some(ProcessorFamily::Gravity));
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

    fn fall(&self, data: &mut MoveData) {
        let mut velocity = data.dynamic_velocity * libm::expf(-self.drag * data.delta);
        let down = data.gravity.normalize_or_zero();
        let spare_speed = (self.max_fall_speed - velocity.dot(down)).max(0.0);
        velocity += (data.gravity * data.delta).clamp_length_max(spare_speed);
        data.dynamic_velocity = velocity;
    }

    /// Slows a slide over the ground. `limit` is the most deceleration that a free slide may have.
    fn brake(&self, data: &mut MoveData, up: Vec3, limit: f32) {
        let sliding = level(data.dynamic_velocity, up);
        let stop_time = self.stop_time.max(f32::EPSILON);
        // Against a lasting force the ground brakes by the speed, or a wind would do nothing.
        let deceleration = if data.is_forced {
            sliding.length() / stop_time
        } else {
            (self.full_speed(data) / stop_time).min(limit)
        };
        data.dynamic_velocity -= sliding.clamp_length_max(deceleration * data.delta);
    }

    fn jump(&self, data: &mut MoveData, up: Vec3) {
        let waited =
            if data.jump_requested { Some(0.0) } else { data.jump_wait.map(|it| it + data.delta) };
        data.jump_wait = waited.filter(|waited| *waited <= self.jump_buffer_time + TIME_ROUNDING);
        let has_just_left =
            !data.is_jump_spent && data.air_time <= self.coyote_time + TIME_ROUNDING;
        let gravity = -data.gravity.dot(up);
        if data.jump_wait.is_some()
            && (data.ground.is_some() || has_just_left)
            && self.jump_height * gravity > 0.0
        {
            // The mean speed of the first move, so that every tick lies on the true parabola.
            let speed = (2.0 * gravity * self.jump_height).sqrt() - gravity * data.delta / 2.0;
            data.dynamic_velocity += up * (speed - data.dynamic_velocity.dot(up)).max(0.0);
            (data.has_jumped, data.jump_wait) = (true, None);
        }
    }

    /// Accelerates evenly towards the wanted velocity. Returns the new velocity and the mean one.
    fn walk(&self, data: &mut MoveData, up: Vec3) -> (Vec3, Vec3) {
        let speed = data.kinematic_speed * data.kinematic_direction.length().min(1.0);
        let wanted =
            data.kinematic_tangent * data.input_speed.map_or(speed, |asked| speed.min(asked));
        let start = match data.ground {
            Some(_) => {
                along_ground(data.kinematic_velocity, data, up).normalize_or_zero()
                    * data.kinematic_velocity.length()
            }
            None => level(data.kinematic_velocity, up),
        };
        let time = if wanted == Vec3::ZERO { self.stop_time } else { self.acceleration_time };
        let control = if data.ground.is_some() { 1.0 } else { self.air_control };
        let change = wanted - start;
        // The part of the move that the whole change would take.
        let needed = change.length() * time / (self.full_speed(data) * control * data.delta);
        let (end, mean) = match needed {
            _ if control == 0.0 => (start, start),
            ..=1.0 => (wanted, wanted - change * needed / 2.0),
            _ => (start + change / needed, start + change / needed / 2.0),
        };
        data.kinematic_velocity = end;
        (end, mean)
    }

    /// The speed that the acceleration and stop times refer to.
    fn full_speed(&self, data: &MoveData) -> f32 {
        Some(self.speed.max(data.kinematic_speed))
            .filter(|speed| *speed > STANDSTILL)
            .unwrap_or(USUAL_SPEED)
    }
}

fn along_ground(vector: Vec3, data: &MoveData, up: Vec3) -> Vec3 {
    let floor = data.ground.map(|ground| ground.normal).filter(|normal| normal.dot(up) > 0.0);
    floor.map_or(vector, |floor| along_floor(vector, floor, up))
}
