//! Riding what moves.
//!
//! The character goes where the change in its ground's pose takes it. Going by velocity would drift
//! off a turning platform, and slip on one that speeds up.

use glam::{DVec3, Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Motion, NearBody};
use ns_core::{range, unlimited};

use super::{FollowUp, NativeProcessor, ProcessorFamily};
use crate::motion::level;
use crate::orientation::twist;
use crate::{CharacterEvent, CharacterGround, Hook, Hooks, MoveContext, Stage};

/// A carry that differs by more than this from the platform's velocity is no motion, in m/s.
const MISMATCH: f32 = 1.0;
/// A rigid body that loses more speed than this in one tick has crashed, in m/s.
const CRASH: f32 = 2.0;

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
}

impl NativeProcessor for Platform {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::BeginMove, Stage::EndMove]).and(Hook::Exit)
    }

    fn run(&self, hook: &Hook, character: &mut MoveContext) -> FollowUp {
        match hook {
            Hook::Stage(Stage::EndMove) => self.change_frames(character),
            _ => {
                let before = std::mem::take(&mut character.data().platform_velocity);
                if let (Hook::Stage(_), Some(ground)) = (hook, character.data().ground) {
                    self.ride(character, ground);
                    slip_in_a_crash(character, &ground, before);
                }
            }
        }
        FollowUp::Nothing
    }

    fn family(&self) -> Option<ProcessorFamily> {
        Some(ProcessorFamily::Platform)
    }
}

impl Platform {
    fn ride(&self, character: &mut MoveContext, ground: CharacterGround) {
        let Some(motion) = character.world.motion(ground.body, character.core.replayed_tick) else {
            return;
        };
        let has_moved = motion.pose != ground.body_pose;
        let is_belt = motion.belt_linear != Vec3::ZERO || motion.belt_angular != Vec3::ZERO;
        let speed = motion.velocity_at(ground.point).length();
        let is_uneven = character.core.stutter_detector.note(ground.body, speed);
        if is_uneven && character.world.mass(ground.body).is_none() {
            character.core.emit(CharacterEvent::PlatformStutters(ground.body));
        }
        if !(has_moved || is_belt) || !self.is_carrier(character, &ground) {
            return;
        }
        let (feet, up, delta) = (character.feet(), character.up(), character.data().delta);
        let belt_turn = Quat::from_scaled_axis(motion.belt_angular * delta);
        let carry = |point: Vec3| {
            let (now, before) = (motion.pose.as_daffine3(), ground.body_pose.as_daffine3());
            let arm = now.transform_vector3(before.inverse().transform_point3(point.into()));
            let turned = if is_belt { belt_turn.as_dquat().normalize() * arm } else { arm };
            (now.translation + turned - DVec3::from(point)).as_vec3() + motion.belt_linear * delta
        };
        // The centre of the capsule's lower end keeps its distance from a platform that tilts.
        let displacement = carry(feet + up * character.core.settings.radius);
        if !displacement.is_finite() || displacement.length() > self.max_speed * delta {
            return;
        }
        // What moves is at its new pose already, and may well be travelling along.
        character.carry(displacement, |body: &NearBody| {
            let is_still = body.motion.linear == Vec3::ZERO && body.motion.angular == Vec3::ZERO;
            is_still && body.kind != BodyKind::Character && !(has_moved && body.id == ground.body)
        });
        let turn = motion.rotation() * Motion::at(ground.body_pose).rotation().inverse();
        let (normal, point) =
            ((turn * ground.normal).normalize(), ground.point + carry(ground.point));
        let is_walkable = character.probe().is_walkable(normal);
        let body_velocity = character.velocity_of(ground.body, character.feet());
        let data = character.data();
        data.platform_velocity = (data.target_position - feet) / delta;
        if (displacement / delta).distance(body_velocity)
            > MISMATCH.max(body_velocity.length() / 2.0)
        {
            // The platform was put somewhere, or moved while the character stood paused or saved.
            data.base_position += (data.platform_velocity - body_velocity) * delta;
            data.platform_velocity = body_velocity;
        }
        data.ground = is_walkable.then_some(CharacterGround {
            normal,
            point,
            body_pose: motion.pose,
            ..ground
        });
        if self.follow_yaw {
            character.core.turn_with_ground(twist(belt_turn * turn, up));
        }
    }

    /// On the ground the velocities are relative to it, and in the air to the world.
    fn change_frames(&self, character: &mut MoveContext) {
        let up = character.up();
        match (character.data().was_grounded, character.data().ground) {
            (true, None) if self.keep_momentum => {
                let data = character.data();
                data.dynamic_velocity += data.platform_velocity;
            }
            (false, Some(ground)) if self.keep_momentum => {
                let velocity = character.velocity_of(ground.body, character.feet());
                if velocity != Vec3::ZERO
                    && velocity.length() <= self.max_speed
                    && self.is_carrier(character, &ground)
                {
                    let data = character.data();
                    data.dynamic_velocity -= level(velocity, up);
                }
            }
            _ => {}
        }
    }

    fn is_carrier(&self, character: &mut MoveContext, ground: &CharacterGround) -> bool {
        character.world.kind(ground.body) != Some(BodyKind::Character)
            && !character.probe().is_lighter(ground.body, self.min_mass)
    }
}

/// Lets the character carry on when the heavy rigid body under it is stopped too suddenly for any
/// grip. `before` is the velocity with which the ground carried it in the last move.
fn slip_in_a_crash(character: &mut MoveContext, ground: &CharacterGround, before: Vec3) {
    let (up, now) = (character.up(), character.data().platform_velocity);
    let lost = level(before - now, up);
    if lost.dot(before.normalize_or_zero()) < CRASH {
        return;
    }
    let own_mass = character.core.settings.mass;
    if character.rigid_body(ground.body).is_some_and(|body| body.properties.mass >= own_mass) {
        character.data().dynamic_velocity += lost;
        character.core.state.is_knocked_back = true;
        character.core.rider = None;
    }
}

/// Watches a platform's speed for the zigzag of one that is moved on each frame, not on each tick.
#[derive(Default)]
pub(crate) struct StutterDetector {
    body: BodyId,
    speed: f32,
    change: f32,
    score: f32,
}

impl StutterDetector {
    /// Frames come two or three to a tick at 144 Hz, which changes the speed by a third.
    const LEAST_CHANGE: f32 = 0.2;
    /// A zigzag counts for about a second, and this many are no accident.
    const FADING: f32 = 0.98;
    const ENOUGH: f32 = 5.0;
    /// A smaller change of speed is the rounding of a pose, in m/s.
    const NOISE: f32 = 0.05;

    /// Returns whether the platform `body` has stuttered for a while.
    fn note(&mut self, body: BodyId, speed: f32) -> bool {
        if body != self.body {
            *self = Self { body, speed, ..Self::default() };
        }
        let change = speed - self.speed;
        let is_sudden =
            change.abs() > (Self::LEAST_CHANGE * speed.max(self.speed)).max(Self::NOISE);
        let change = if is_sudden { change } else { 0.0 };
        let score = self.score * Self::FADING + f32::from(change * self.change < 0.0);
        *self = Self { body, speed, change, score };
        score > Self::ENOUGH
    }
}
