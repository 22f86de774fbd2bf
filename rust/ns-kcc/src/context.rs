//! What the native parts of a move and the stock processors work on.

use glam::Vec3;
use ns_core::ObjectId;

use crate::motion::CapsuleProbe;
use crate::{CharacterCore, CharacterGround, CharacterWorld, MoveData};

/// A character together with its world, borrowed for one native call. No script runs meanwhile.
pub struct MoveContext<'a> {
    pub(crate) core: &'a mut CharacterCore,
    pub(crate) world: &'a dyn CharacterWorld,
    /// The provider or modifier that brought the running processor, if any did.
    pub(crate) source: Option<ObjectId>,
}

impl MoveContext<'_> {
    pub(crate) fn data(&self) -> &MoveData {
        &self.core.state.data
    }

    pub(crate) fn data_mut(&mut self) -> &mut MoveData {
        &mut self.core.state.data
    }

    pub(crate) fn probe(&mut self) -> CapsuleProbe<'_> {
        self.core.probe(self.world)
    }

    /// Where the feet are at this point of the move.
    pub(crate) fn feet(&self) -> Vec3 {
        self.core.state.data.target_position
    }

    pub(crate) fn up(&self) -> Vec3 {
        self.core.state.orientation.up
    }
}

/// Values that the stages of one move pass to each other. Each move starts with new ones, so they
/// are not part of the saved state.
#[derive(Default)]
pub(crate) struct MoveScratch {
    /// Whether the character has been spawned or teleported since the move before.
    pub is_newly_placed: bool,
    /// Whether the character was crushed when the move began.
    pub was_crushed: bool,
    /// The ground that the move began on.
    pub initial_ground: Option<CharacterGround>,
    /// How far the ground has turned the character about its up direction, in radians.
    pub ground_yaw: f32,

    /// The character's own velocity when the move began, and the kinematic part of that.
    pub start_velocity: Vec3,
    pub start_walk_velocity: Vec3,
    /// Whether a processor has claimed the movement mode for this move.
    pub is_mode_claimed: bool,
    /// Whether something holds the character up against gravity in this move.
    pub is_held: bool,

    /// The kinematic velocity that the environment processor worked out.
    pub walk: WalkVelocity,
    /// The velocity that the sweep began with.
    pub sweep_velocity: Vec3,
    /// The part of `sweep_velocity` that is the character's own effort: its walk and root motion.
    pub effort_velocity: Vec3,

    /// The motion of each substep of the sweep that is still to come.
    pub substep_motion: Vec3,
    /// Where the feet were when the latest substep began.
    pub substep_start: Vec3,
    /// The ground that the latest substep began on. It is `None` for a substep through the air.
    pub substep_ground: Option<CharacterGround>,

    /// The speed into the ground, if the character has landed.
    pub landing_speed: f32,
    /// How far stairs have lifted the feet above the slope of the ground. Drawing smooths this out.
    pub stair_offset: f32,
}

/// The velocity of a walk that may speed up or slow down during the move.
#[derive(Clone, Copy, Default)]
pub(crate) struct WalkVelocity {
    /// The velocity at the end of the move.
    pub end: Vec3,
    /// The mean velocity over the move. The capsule is swept with it, so that the distance covered
    /// does not depend on the tick rate.
    pub mean: Vec3,
}

impl WalkVelocity {
    /// A velocity that stays the same throughout the move.
    pub fn steady(velocity: Vec3) -> Self {
        Self { end: velocity, mean: velocity }
    }
}
