//! What processors read and write during a move.

use glam::{Affine3A, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

/// Velocities are held to this, in metres a second, so that no sum of pushes can overflow.
pub(crate) const GREATEST_SPEED: f32 = 1e4;

/// What the character stands on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterGround {
    /// The normal of the surface. On the edge of a step it is the tread's.
    pub normal: Vec3,
    /// A point of that surface, under the character.
    pub point: Vec3,
    /// Whether the capsule rests on an edge, not on the surface itself.
    pub is_edge: bool,
    /// The body.
    pub body: BodyId,
    /// Where the body was when the character stood on it.
    pub body_pose: Affine3A,
}

/// What a hit is to the character. Saved states name each by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HitKind {
    /// Level enough to stand on.
    Ground,
    /// It faces up, and is too steep to stand on.
    Slope,
    /// Upright or overhanging.
    Wall,
    /// It would be ground, were the character upside down.
    Ceiling,
    /// An area.
    Trigger,
}

/// Something that the character touched in a move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterHit {
    /// What it is to the character.
    pub kind: HitKind,
    /// The body or area.
    pub body: BodyId,
    /// The index of the shape on it.
    pub shape: u32,
    /// The point on a solid; for a trigger, where the feet were.
    pub point: Vec3,
    /// From a solid to the character; zero for a trigger.
    pub normal: Vec3,
    /// Whether the touch was over by the end of the move.
    pub is_past: bool,
}

/// The move that is being made, or the last one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MoveData {
    /// The length of the move, in seconds.
    pub delta: f32,
    /// Where the controller wants to go; its length, up to 1, scales the speed.
    pub input_direction: Vec3,
    /// The speed that a navigation agent has asked for.
    pub input_speed: Option<f32>,
    /// Whether the controller has asked for a jump since the last move.
    pub jump_requested: bool,

    /// The acceleration of a fall.
    pub gravity: Vec3,
    /// Where the character tries to go; its length, up to 1, scales the speed.
    pub kinematic_direction: Vec3,
    /// The unit direction of that along the ground.
    pub kinematic_tangent: Vec3,
    /// The speed at full input.
    pub kinematic_speed: f32,
    /// The velocity from its own effort, at the end of the move.
    pub kinematic_velocity: Vec3,
    /// The velocity from gravity, jumps and forces, as a mean over the move.
    pub dynamic_velocity: Vec3,
    /// The velocity with which the ground carried it.
    pub platform_velocity: Vec3,
    /// How far it went, over the length of the move.
    pub real_velocity: Vec3,

    /// Where the feet were when the move began.
    pub base_position: Vec3,
    /// Where they would end with nothing in the way.
    pub desired_position: Vec3,
    /// Where they are.
    pub target_position: Vec3,

    /// What it stands on.
    pub ground: Option<CharacterGround>,
    /// Whether it stood on something when the move began.
    pub was_grounded: bool,
    /// What it touched. Until the capsule is swept, these are the last move's.
    pub hits: Vec<CharacterHit>,
    /// Seconds since it left the ground.
    pub air_time: f32,
    /// Seconds since a jump was asked for that has not been made.
    pub jump_wait: Option<f32>,
    /// Whether it has jumped since it last stood.
    pub is_jump_spent: bool,

    /// Whether a force or an acceleration from outside acted in its last sweep.
    pub is_forced: bool,

    /// Whether it jumped in this move.
    pub has_jumped: bool,
    /// Whether it climbed a step in this move.
    pub has_stepped_up: bool,
    /// Whether it was pulled down to the ground in this move.
    pub has_snapped: bool,
    /// Whether it was teleported in this move, or just before it.
    pub has_teleported: bool,
    /// Whether it stands on the edge of a drop.
    pub is_on_ledge: bool,
    /// Whether it is held in a space that is too small for it.
    pub is_crushed: bool,
    /// Whether the crouch processor holds it low.
    pub is_crouching: bool,
}

impl MoveData {
    /// The first hit of one of these kinds that lasted to the end of the move, or else any.
    pub fn hit_of(&self, kinds: &[HitKind]) -> Option<&CharacterHit> {
        self.hits.iter().filter(|hit| kinds.contains(&hit.kind)).min_by_key(|hit| hit.is_past)
    }

    /// Multiplies the kinematic speed, up to a bound that no stack of boosts can overflow.
    pub(crate) fn scale_speed(&mut self, factor: f32) {
        self.kinematic_speed =
            (self.kinematic_speed * factor).clamp(-GREATEST_SPEED, GREATEST_SPEED);
    }

    /// Notes a hit, in place of an earlier one on the same face.
    pub(crate) fn add_hit(&mut self, hit: CharacterHit) {
        let is_same = |it: &&mut CharacterHit| {
            (it.body, it.shape, it.kind) == (hit.body, hit.shape, hit.kind)
                && it.normal.abs_diff_eq(hit.normal, crate::motion::SAME_NORMAL)
        };
        match self.hits.iter_mut().find(is_same) {
            Some(earlier) => *earlier = hit,
            None => self.hits.push(hit),
        }
    }
}
