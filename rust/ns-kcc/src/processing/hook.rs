//! The points at which a processor can run.

use std::rc::Rc;

use crate::CharacterError;

/// Names whose methods mean something else, to a processor or to any object of the engine.
const RESERVED: &[&str] = &[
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

/// A round in which the processors that take part run by priority.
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
    /// One that the game has named.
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
        let is_taken = RESERVED.contains(&name) || Hook::built_in().any(|hook| hook.name() == name);
        (is_identifier && !is_taken)
            .then(|| Self::Named(name.into()))
            .ok_or_else(|| CharacterError::StageName(name.to_owned()))
    }

    /// Its name; a script's method has an underscore before it.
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
    /// It is about to cease.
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

    /// Its name; a script's method has an underscore before it.
    pub fn name(&self) -> &str {
        match self {
            Self::Enter => "on_enter",
            Self::Exit => "on_exit",
            Self::Stay => "on_stay",
            Self::Interpolate => "on_interpolate",
            Self::Stage(stage) => stage.name(),
        }
    }

    /// Its place among the built-in hooks.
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

/// A set of built-in hooks.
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

    /// This set and one hook more.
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
