//! The points at which a processor can run, which are called *hooks*.
//!
//! A hook is a stage or a callback. In a stage, a processor can suppress those that come after it. A
//! callback always reaches every processor that has it.

use std::rc::Rc;

use crate::CharacterError;

/// A game's stage cannot have one of these names, because the method with that name already means
/// something to a processor, or to every object of the engine.
const RESERVED_NAMES: &[&str] = &[
    "on_enter",
    "on_exit",
    "on_stay",
    "on_interpolate",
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

/// A part of a move in which each processor that takes part runs once, by priority.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the manual describes each stage")]
pub enum Stage {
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
    Named(Rc<str>),
}

impl Stage {
    /// The stages that the environment nests in `prepare_data`, in order.
    pub const ENVIRONMENT: [Self; 6] = [
        Self::SetGravity,
        Self::SetDynamicVelocity,
        Self::SetKinematicDirection,
        Self::SetKinematicTangent,
        Self::SetKinematicSpeed,
        Self::SetKinematicVelocity,
    ];

    /// The stage that a game may execute under `name`: one of the environment's, or its own.
    pub fn executable(name: &str) -> Result<Self, CharacterError> {
        if let Some(stage) = Self::ENVIRONMENT.into_iter().find(|stage| stage.name() == name) {
            return Ok(stage);
        }
        let is_identifier =
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_taken =
            RESERVED_NAMES.contains(&name) || Hook::built_in().any(|hook| hook.name() == name);
        if is_identifier && !is_taken {
            Ok(Self::Named(name.into()))
        } else {
            Err(CharacterError::StageName(name.to_owned()))
        }
    }

    /// The name, which is also that of a script's method after its leading underscore.
    pub fn name(&self) -> &str {
        match self {
            Self::BeginMove => "begin_move",
            Self::PrepareData => "prepare_data",
            Self::AfterMoveStep => "after_move_step",
            Self::EndMove => "end_move",
            Self::SetGravity => "set_gravity",
            Self::SetDynamicVelocity => "set_dynamic_velocity",
            Self::SetKinematicDirection => "set_kinematic_direction",
            Self::SetKinematicTangent => "set_kinematic_tangent",
            Self::SetKinematicSpeed => "set_kinematic_speed",
            Self::SetKinematicVelocity => "set_kinematic_velocity",
            Self::Named(name) => name,
        }
    }
}

/// A callback or a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hook {
    /// The processor has begun to act on the character.
    Enter,
    /// The processor is about to stop acting on the character.
    Exit,
    /// A move has ended.
    Stay,
    /// A frame is being drawn.
    Interpolate,
    /// A stage is running.
    Stage(Stage),
}

impl Hook {
    /// Every hook but the named stages, in the order of [`Self::index`].
    pub fn built_in() -> impl Iterator<Item = Self> {
        let moves = [Stage::BeginMove, Stage::PrepareData, Stage::AfterMoveStep, Stage::EndMove];
        let stages = moves.into_iter().chain(Stage::ENVIRONMENT).map(Self::Stage);
        [Self::Enter, Self::Exit, Self::Stay, Self::Interpolate].into_iter().chain(stages)
    }

    /// The name, which is also that of a script's method after its leading underscore.
    pub fn name(&self) -> &str {
        match self {
            Self::Enter => "on_enter",
            Self::Exit => "on_exit",
            Self::Stay => "on_stay",
            Self::Interpolate => "on_interpolate",
            Self::Stage(stage) => stage.name(),
        }
    }

    /// The hook's index among the built-in hooks. A stage that the game has named has none.
    pub fn index(&self) -> Option<usize> {
        Some(match self {
            Self::Enter => 0,
            Self::Exit => 1,
            Self::Stay => 2,
            Self::Interpolate => 3,
            Self::Stage(Stage::BeginMove) => 4,
            Self::Stage(Stage::PrepareData) => 5,
            Self::Stage(Stage::AfterMoveStep) => 6,
            Self::Stage(Stage::EndMove) => 7,
            Self::Stage(Stage::SetGravity) => 8,
            Self::Stage(Stage::SetDynamicVelocity) => 9,
            Self::Stage(Stage::SetKinematicDirection) => 10,
            Self::Stage(Stage::SetKinematicTangent) => 11,
            Self::Stage(Stage::SetKinematicSpeed) => 12,
            Self::Stage(Stage::SetKinematicVelocity) => 13,
            Self::Stage(Stage::Named(_)) => return None,
        })
    }
}

/// A set of built-in hooks, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hooks(u16);

impl Hooks {
    /// The set of some stages.
    pub fn stages(stages: impl IntoIterator<Item = Stage>) -> Self {
        stages.into_iter().map(Hook::Stage).collect()
    }

    /// The set of one hook. It is empty for a named stage.
    #[inline]
    pub fn of(hook: &Hook) -> Self {
        Self(hook.index().map_or(0, |index| 1 << index))
    }

    /// This set with `hook` added.
    #[must_use]
    pub fn and(self, hook: Hook) -> Self {
        Self(self.0 | Self::of(&hook).0)
    }

    /// Whether the two sets share a hook.
    pub fn has_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl FromIterator<Hook> for Hooks {
    fn from_iter<I: IntoIterator<Item = Hook>>(hooks: I) -> Self {
        hooks.into_iter().fold(Self::default(), Self::and)
    }
}
