//! The settings of the character itself. Those of its movement are on its processors.

use glam::BVec3;
use ns_collision::BodyId;
use ns_core::{angle, range, unlimited};

/// The tallest capsule, in metres.
pub(crate) const MAX_HEIGHT: f32 = 200.0;

ns_core::choice! {
    /// What turns the body.
    pub enum FacingMode {
        /// The body faces where the character looks.
        Look,
        /// The body turns to where the character walks.
        Movement,
        /// Only the game's scripts turn the body.
        Manual,
    }
}

ns_core::choice! {
    /// Where the character is drawn between two ticks.
    pub enum RenderMode {
        /// The character is drawn between its last two positions.
        Interpolate,
        /// The character is drawn ahead of its last position.
        Predict,
    }
}

ns_core::table! {
    /// A character's own settings. Its movement is set on its processors.
    // Preset files may spell out the name that this struct had when their format was fixed.
    #[serde(rename = "Settings")]
    pub struct CharacterSettings as character_table {
        /// The capsule's radius. A doorway must be more than twice as wide.
        radius: f32 = 0.35, range(0.01, 50.0, "m").slider(2.0);
        /// The capsule's height when standing, from the feet. It counts as at least twice the radius.
        height: f32 = 1.8, range(0.02, MAX_HEIGHT as f64, "m").slider(4.0);
        /// What rigid bodies and vehicles feel when they hit the character or carry it. It also divides forces and impulses: a heavier character is thrown less far.
        mass: f32 = 80.0, range(0.001, 1e6, "kg").slider(300.0);
        /// Stops the automatic move on each tick, for a game that calls [method step] itself.
        manual_update: bool = false, unlimited();
        ["Facing"]
        /// What turns the body: the look, as in first person; the movement, as in third person; or your own script, through the node's rotation.
        facing_mode: FacingMode = FacingMode::Look, unlimited();
        /// How fast the body turns to face its movement. If it is too low, the character walks sideways.
        turn_speed: f32 = 720_f32.to_radians(), angle(0.0, 36_000.0).slider(1440.0).unit("°/s");
        /// How far down the look can go.
        min_pitch: f32 = -89_f32.to_radians(), angle(-90.0, 0.0);
        /// How far up the look can go.
        max_pitch: f32 = 89_f32.to_radians(), angle(0.0, 90.0);
        ["Rendering"]
        /// Where [member visual] is drawn between ticks. Interpolating is always smooth, and up to one tick behind. Predicting carries the last move on to the time of the frame; it applies only to a character that is controlled on this machine.
        render_mode: RenderMode = RenderMode::Interpolate, unlimited();
        /// How long [member visual] takes to catch up with most of a step. Zero follows the capsule exactly; a long time lets the feet sink into stairs.
        smoothing_time: f32 = 0.08, range(0.0, 1.0, "s");
    }
}

/// The settings that the character takes from its body in the physics engine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CharacterBodySettings {
    /// The character's own body, which it does not collide with.
    pub id: BodyId,
    /// The layers that the character is on.
    pub layer: u32,
    /// The layers that the character collides with.
    pub mask: u32,
    /// The axes of the world along which only a teleport moves the character.
    pub locked_axes: BVec3,
    /// The steepest ground that the character can stand on, in radians.
    pub floor_max_angle: f32,
}

impl Default for CharacterBodySettings {
    fn default() -> Self {
        Self {
            id: BodyId::default(),
            layer: 1,
            mask: 1,
            locked_axes: BVec3::FALSE,
            floor_max_angle: 45_f32.to_radians(),
        }
    }
}
