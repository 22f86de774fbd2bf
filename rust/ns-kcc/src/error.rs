//! Refusals, worded for the game's author.

use glam::Vec3;
use ns_core::VariableError;

/// The greatest size of a velocity, a force or the like. Sums of such values stay far from overflow.
const GREATEST_VALUE: f32 = 1e6;
/// How far from the origin a character can be put, in metres.
const FARTHEST: f32 = 1e7;

/// Why a call changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CharacterError {
    #[error("{name} cannot be {value}: it must be {allowed}")]
    Value { name: &'static str, value: String, allowed: &'static str },
    #[error("{0} works only inside a stage")]
    NoStage(&'static str),
    #[error("{0} needs a processor: call it from one, or pass one that acts on the character")]
    NoProcessor(&'static str),
    #[error("{0} cannot be called during a move, a stage or a processor's callback")]
    Busy(&'static str),
    #[error("\"{0}\" cannot be executed as a stage: the name is not an identifier, or is reserved")]
    StageName(String),
    #[error("the stage \"{stage}\" is nested {depth} deep, so it is endless and was stopped")]
    EndlessNesting { stage: String, depth: usize },
    #[error("one stage has enqueued {0} post-processes, so the chain is endless and was stopped")]
    EndlessPostProcess(usize),
    #[error("the input \"{name}\" was dropped: a character holds at most {most} named inputs")]
    TooManyInputs { name: String, most: usize },
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error("the state was not saved: {0}")]
    Unsavable(String),
    #[error("the state was not loaded: it is damaged, or does not come from save_state")]
    Damaged,
    #[error(
        "the state was not loaded: it has format {found}, and this version reads up to {known}"
    )]
    NewerFormat { found: u8, known: u8 },
    #[error("the state was not loaded: {0}")]
    Unresolved(String),
}

impl CharacterError {
    pub(crate) fn value(name: &'static str, value: impl ToString, allowed: &'static str) -> Self {
        Self::Value { name, value: value.to_string(), allowed }
    }
}

/// `vector`, if it can be a velocity, a force or the like.
pub fn check_vector(name: &'static str, vector: Vec3) -> Result<Vec3, CharacterError> {
    let is_allowed = vector.abs().cmple(Vec3::splat(GREATEST_VALUE)).all();
    is_allowed
        .then_some(vector)
        .ok_or_else(|| CharacterError::value(name, vector, "finite, and at most a million"))
}

/// `number`, if it can be a speed, an angle or the like.
pub fn check_number(name: &'static str, number: f32) -> Result<f32, CharacterError> {
    let is_allowed = number.abs() <= GREATEST_VALUE;
    is_allowed
        .then_some(number)
        .ok_or_else(|| CharacterError::value(name, number, "finite, and at most a million"))
}

/// `position`, if a character can be there.
pub fn check_position(name: &'static str, position: Vec3) -> Result<Vec3, CharacterError> {
    is_position(position).then_some(position).ok_or_else(|| {
        CharacterError::value(name, position, "finite, and within 10,000 km of the origin")
    })
}

pub(crate) fn is_position(position: Vec3) -> bool {
    position.abs().cmple(Vec3::splat(FARTHEST)).all()
}
