//! Riding moving platforms and conveyors.
//!
//! At the start of each move, before the character walks:
//!
//! 1. Compare the ground's pose with its pose in the last move. A conveyor adds its belt's motion.
//! 2. Move the capsule as that change of pose moves it. Going by the ground's velocity instead would
//!    drift off a turning platform, and slip on one that speeds up.
//! 3. Record that motion as the platform velocity.
//! 4. Turn the character with the ground.
//!
//! At the end of the move, a character that has left the ground takes the platform's velocity with it.
//! One that has landed gives that velocity up again.

use glam::{DVec3, Quat, Vec3};
use ns_collision::{BodyKind, Motion, NearBody};
use ns_core::{range, unlimited};

use super::{NativeProcessor, ProcessorFamily};
use crate::motion::horizontal;
use crate::orientation::{twist_angle, wrap_angle};
use crate::{CharacterEvent, CharacterGround, Hook, MoveContext};

/// A platform has been teleported if its change of pose and its velocity disagree by more than this,
/// in m/s, and by more than half of its speed.
const MAX_VELOCITY_MISMATCH: f32 = 1.0;
/// A rigid body that loses at least this much speed in one tick has crashed, in m/s.
const MIN_CRASH_SPEED_LOSS: f32 = 2.0;

processor_table! {
    /// How a character rides moving bodies.
    pub struct Platform as platform_table, priority 500.0 {
        /// Whether the character and its look turn with the platform.
        follow_yaw: bool = true, unlimited();
        /// Whether the character keeps the platform's velocity when it jumps or falls off.
        keep_momentum: bool = true, unlimited();
        /// A rigid body that is lighter than this does not carry the character, so that a ball underfoot cannot throw it.
        min_mass: f32 = 10.0, range(0.0, 1e6, "kg").slider(100.0);
        /// A body that moves faster than this counts as teleported, and leaves the character behind.
        max_speed: f32 = 150.0, range(0.0, 10_000.0, "m/s").slider(300.0);
    }
    hooks [BeginMove, EndMove, Exit]
}

impl NativeProcessor for Platform {
    fn run(&self, hook: &Hook, context: &mut MoveContext) {
        match hook {
            Hook::BeginMove => {
                let last_velocity = std::mem::take(&mut context.data_mut().platform_velocity);
                if let Some(ground) = context.data().ground {
                    self.ride(context, ground);
                    slip_in_a_crash(context, &ground, last_velocity);
                }
            }
            Hook::EndMove if self.keep_momentum => self.transfer_momentum(context),
            Hook::Exit => context.data_mut().platform_velocity = Vec3::ZERO,
            _ => {}
        }
    }

    fn family(&self) -> Option<ProcessorFamily> {
        Some(ProcessorFamily::Platform)
    }
}

impl Platform {
    /// Moves and turns the character as its ground has moved since the last move.
    fn ride(&self, context: &mut MoveContext, ground: CharacterGround) {
        let Some(motion) = context.world.motion(ground.body, context.core.replayed_tick) else {
            return;
        };
        warn_of_stutter(context, &ground, &motion);

        // 1. How the ground has moved.
        let has_moved = motion.pose != ground.body_pose;
        if !(has_moved || is_conveyor(&motion)) || !self.can_carry(context, &ground) {
            return;
        }
        let start = context.feet();
        let up = context.up();
        let delta = context.data().delta;
        // The centre of the capsule's lower end keeps its distance from a platform that tilts.
        let anchor = start + up * context.core.settings.radius;
        let displacement = displacement_of(anchor, &ground, &motion, delta);
        if !displacement.is_finite() || displacement.length() > self.max_speed * delta {
            return;
        }

        // 2. Move the capsule. Only still bodies can block it: whatever moves is at its new pose
        // already, and may well be travelling with the platform.
        context.displace(displacement, |body: &NearBody| {
            let is_still = body.motion.linear == Vec3::ZERO && body.motion.angular == Vec3::ZERO;
            let is_moved_ground = has_moved && body.id == ground.body;
            is_still && body.kind != BodyKind::Character && !is_moved_ground
        });

        // 3. Record the platform velocity.
        let body_velocity = context.velocity_of(ground.body, context.feet());
        let data = context.data_mut();
        data.platform_velocity = (data.target_position - start) / delta;
        let mismatch = (displacement / delta).distance(body_velocity);
        if mismatch > MAX_VELOCITY_MISMATCH.max(body_velocity.length() / 2.0) {
            // The platform was teleported, or it moved while the character was paused or saved. The
            // character goes along, but the extra distance must not count as velocity.
            data.base_position += (data.platform_velocity - body_velocity) * delta;
            data.platform_velocity = body_velocity;
        }

        // 4. Turn the ground's normal and the character.
        let turn = motion.rotation() * Motion::at(ground.body_pose).rotation().inverse();
        let moved_ground = CharacterGround {
            normal: (turn * ground.normal).normalize(),
            point: ground.point + displacement_of(ground.point, &ground, &motion, delta),
            body_pose: motion.pose,
            ..ground
        };
        let is_walkable = context.probe().is_walkable(moved_ground.normal);
        context.data_mut().ground = is_walkable.then_some(moved_ground);
        if self.follow_yaw {
            let belt_turn = Quat::from_scaled_axis(motion.belt_angular * delta);
            let yaw = wrap_angle(twist_angle(belt_turn * turn, up));
            context.core.scratch.ground_yaw = yaw;
            context.core.state.orientation.turn(yaw);
        }
    }

    /// On the ground the character's velocity is relative to that ground, and in the air it is
    /// relative to the world. This converts it when the character takes off or lands.
    fn transfer_momentum(&self, context: &mut MoveContext) {
        let data = context.data_mut();
        match data.ground {
            None if data.was_grounded => data.dynamic_velocity += data.platform_velocity,
            Some(ground) if !data.was_grounded => {
                let velocity = context.velocity_of(ground.body, context.feet());
                if velocity != Vec3::ZERO
                    && velocity.length() <= self.max_speed
                    && self.can_carry(context, &ground)
                {
                    let along_ground = horizontal(velocity, context.up());
                    context.data_mut().dynamic_velocity -= along_ground;
                }
            }
            _ => {}
        }
    }

    /// Other characters and light rigid bodies carry nobody.
    fn can_carry(&self, context: &mut MoveContext, ground: &CharacterGround) -> bool {
        context.world.kind(ground.body) != Some(BodyKind::Character)
            && !context.probe().is_lighter(ground.body, self.min_mass)
    }
}

/// How far a point that is fixed to the ground's surface has moved since the last move. It is worked out
/// in `f64`, so that a rider does not drift on a large platform.
fn displacement_of(point: Vec3, ground: &CharacterGround, motion: &Motion, delta: f32) -> Vec3 {
    let pose = motion.pose.as_daffine3();
    let local_point = ground.body_pose.as_daffine3().inverse().transform_point3(point.into());
    let mut arm = pose.transform_vector3(local_point);
    if is_conveyor(motion) {
        arm = Quat::from_scaled_axis(motion.belt_angular * delta).as_dquat().normalize() * arm;
    }
    let by_pose = (pose.translation + arm - DVec3::from(point)).as_vec3();
    by_pose + motion.belt_linear * delta
}

fn is_conveyor(motion: &Motion) -> bool {
    motion.belt_linear != Vec3::ZERO || motion.belt_angular != Vec3::ZERO
}

/// Lets the character fly on when the heavy rigid body under it stops too suddenly for any grip.
/// `last_velocity` is the velocity with which the ground carried it in the last move.
fn slip_in_a_crash(context: &mut MoveContext, ground: &CharacterGround, last_velocity: Vec3) {
    let lost_velocity = horizontal(last_velocity - context.data().platform_velocity, context.up());
    if lost_velocity.dot(last_velocity.normalize_or_zero()) < MIN_CRASH_SPEED_LOSS {
        return;
    }
    let own_mass = context.core.settings.mass;
    if context.rigid_body(ground.body).is_some_and(|body| body.properties.mass >= own_mass) {
        context.data_mut().dynamic_velocity += lost_velocity;
        context.core.state.is_knocked_back = true;
        context.core.rider = None;
    }
}

/// Reports a platform that moves in jerks. A rigid body may do that by right, so it is not reported.
fn warn_of_stutter(context: &mut MoveContext, ground: &CharacterGround, motion: &Motion) {
    let speed = motion.velocity_at(ground.point).length();
    let stutters = context.core.stutter_detector.update(ground.body, speed);
    if stutters && context.world.mass(ground.body).is_none() {
        context.core.emit(CharacterEvent::PlatformStutters(ground.body));
    }
}
