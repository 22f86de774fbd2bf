//! The data of one move, which processors read and write. Scripts know it as `KCCData`.

use glam::{Affine3A, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

use crate::CharacterHit;

/// Velocities are clamped to this, in m/s, so that no sum of pushes can overflow.
pub(crate) const MAX_SPEED: f32 = 1e4;

/// What the character stands on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CharacterGround {
    /// The normal of the surface. On the edge of a step it is the normal of the step's top.
    pub normal: Vec3,
    /// A point of that surface, under the character.
    pub point: Vec3,
    /// Whether the capsule rests on an edge of the surface, and not on its face.
    pub is_edge: bool,
    /// The body that the surface belongs to.
    pub body: BodyId,
    /// Where that body was when the ground was found.
    pub body_pose: Affine3A,
}

/// The move that is being made, or the last one.
///
/// The character's velocity has a *kinematic* part, from its own effort, and a *dynamic* part, from
/// gravity, jumps and forces. On the ground both are relative to that ground.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MoveData {
    /// The duration of the move, in seconds.
    pub delta: f32,
    /// Where the controller wants to go. Its length, up to 1, scales the speed.
    pub input_direction: Vec3,
    /// The speed that the controller has asked for, as a navigation agent does.
    pub input_speed: Option<f32>,
    /// Whether the controller has asked for a jump since the last move.
    pub jump_requested: bool,

    /// The acceleration of a fall.
    pub gravity: Vec3,
    /// Where the character tries to go. Its length, up to 1, scales the speed.
    pub kinematic_direction: Vec3,
    /// The unit direction of `kinematic_direction` along the ground.
    pub kinematic_tangent: Vec3,
    /// The speed at full input.
    pub kinematic_speed: f32,
    /// The velocity from the character's own effort, at the end of the move.
    pub kinematic_velocity: Vec3,
    /// The velocity from gravity, jumps and forces, as a mean over the move.
    pub dynamic_velocity: Vec3,
    /// The velocity with which the ground carried the character.
    pub platform_velocity: Vec3,
    /// How far the character really went, divided by the duration of the move.
    pub real_velocity: Vec3,

    /// Where the feet were when the move began.
    pub base_position: Vec3,
    /// Where the feet would end with nothing in the way.
    pub desired_position: Vec3,
    /// Where the feet are now.
    pub target_position: Vec3,

    /// What the character stands on. It is `None` in the air.
    pub ground: Option<CharacterGround>,
    /// Whether the character stood on something when the move began.
    pub was_grounded: bool,
    /// What the character touched. Until the capsule is swept, these are the last move's hits.
    pub hits: Vec<CharacterHit>,
    /// Seconds since the character left the ground.
    pub air_time: f32,
    /// Seconds since a jump was asked for that could not be made yet.
    pub buffered_jump_age: Option<f32>,
    /// Whether the character has jumped or been teleported since it last stood. If so, it gets no
    /// coyote time.
    pub is_jump_spent: bool,

    /// Whether a horizontal force or acceleration from outside acted in the last sweep.
    pub is_forced: bool,

    /// Whether the character jumped in this move.
    pub has_jumped: bool,
    /// Whether the character climbed a step in this move.
    pub has_stepped_up: bool,
    /// Whether the character was pulled down to the ground in this move.
    pub has_snapped: bool,
    /// Whether the character was teleported in this move, or just before it.
    pub has_teleported: bool,
    /// Whether the character stands on the edge of a drop.
    pub is_on_ledge: bool,
    /// Whether the character is held in a space that is too small for it.
    pub is_crushed: bool,
    /// Whether the crouch processor keeps the capsule low.
    pub is_crouching: bool,
}

impl MoveData {
    /// Multiplies the kinematic speed. The result is clamped, so that no stack of boosts can overflow.
    pub(crate) fn scale_speed(&mut self, factor: f32) {
        self.kinematic_speed = (self.kinematic_speed * factor).clamp(-MAX_SPEED, MAX_SPEED);
    }
}
