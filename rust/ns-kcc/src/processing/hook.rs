//! The points at which a processor can run, which are called *hooks*.
//!
//! A hook is a stage or a callback. A *stage* is a part of a move in which each processor that takes
//! part runs once, by priority, and can suppress those that come after it. A *callback* always reaches
//! every processor that has it.

use std::mem::discriminant;
use std::sync::Arc;

use crate::CharacterError;

/// A game's stage cannot have a built-in hook's name, or one of these. The method with such a name
/// already means something to a processor, or to every object of the engine.
const RESERVED_NAMES: &[&str] = &[
    "get_priority",
    "get_state_defaults",
    "get_input_defaults",
    "get_public_state_names",
    "can_start_interaction",
    "can_stop_interaction",
    "before_stage",
    "after_stage",
    "init",
    "static_init",
    "notification",
    "get",
    "set",
    "get_property_list",
    "validate_property",
    "property_can_revert",
    "property_get_revert",
    "to_string",
    "get_rid",
    "reset_state",
    "setup_local_to_scene",
];

/// A callback or a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the manual describes each stage")]
pub enum Hook {
    /// The callback for a processor that has begun to act on the character.
    Enter,
    /// The callback for a processor that is about to stop acting on the character.
    Exit,
    /// The callback at the end of a move.
    Stay,
    /// The callback for each frame that is drawn.
    Interpolate,
    BeginMove,
    PrepareData,
    AfterMoveStep,
    EndMove,
    SetGravity,
    SetDynamicVelocity,
    SetKinematicDirection,
    SetKinematicTangent,
    SetKinematicSpeed,
    SetKinematicVelocity,
    /// A stage that the game has made up, and runs itself.
    Named(Arc<str>),
}

impl Hook {
    /// Every hook but the game's own stages, with its name.
    pub const BUILT_IN: &[(Self, &str)] = &[
        (Self::Enter, "on_enter"),
        (Self::Exit, "on_exit"),
        (Self::Stay, "on_stay"),
        (Self::Interpolate, "on_interpolate"),
        (Self::BeginMove, "begin_move"),
        (Self::PrepareData, "prepare_data"),
        (Self::AfterMoveStep, "after_move_step"),
        (Self::EndMove, "end_move"),
        (Self::SetGravity, "set_gravity"),
        (Self::SetDynamicVelocity, "set_dynamic_velocity"),
        (Self::SetKinematicDirection, "set_kinematic_direction"),
        (Self::SetKinematicTangent, "set_kinematic_tangent"),
        (Self::SetKinematicSpeed, "set_kinematic_speed"),
        (Self::SetKinematicVelocity, "set_kinematic_velocity"),
    ];

    /// The stages that the environment nests in `prepare_data`, in order. They are the last six above.
    pub(super) const ENVIRONMENT_STAGES: &[(Self, &str)] =
        Self::BUILT_IN.split_at(Self::BUILT_IN.len() - 6).1;

    /// The stage that a game may execute under `name`: one of the environment's, or its own.
    pub(super) fn executable(name: &str) -> Result<Self, CharacterError> {
        let has_name = |(_, other): &&(Self, &str)| *other == name;
        if let Some((stage, _)) = Self::ENVIRONMENT_STAGES.iter().find(has_name) {
            return Ok(stage.clone());
        }
        let is_identifier =
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_taken =
            RESERVED_NAMES.contains(&name) || Self::BUILT_IN.iter().any(|it| has_name(&it));
        if !is_identifier || is_taken {
            return Err(CharacterError::StageName(name.to_owned()));
        }
        Ok(Self::Named(name.into()))
    }

    /// The name, which is also that of a script's method after its leading underscore.
    pub fn name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            _ => self.index().map_or("", |index| Self::BUILT_IN[index].1),
        }
    }

    /// The hook's place in [`Self::BUILT_IN`]. A stage that the game has named has none.
    #[inline]
    pub fn index(&self) -> Option<usize> {
        Self::BUILT_IN.iter().position(|(hook, _)| discriminant(hook) == discriminant(self))
    }
}

/// A set of built-in hooks, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hooks(u16);

impl Hooks {
    /// The set of these hooks. Stages that the game has named are left out.
    pub fn of<'a>(hooks: impl IntoIterator<Item = &'a Hook>) -> Self {
        Self(hooks.into_iter().filter_map(Hook::index).fold(0, |bits, index| bits | 1 << index))
    }

    /// Whether `hook` is in the set.
    #[inline]
    pub fn contains(self, hook: &Hook) -> bool {
        hook.index().is_some_and(|index| self.0 & (1 << index) != 0)
    }
}
