//! The character's errors, worded for the game's author, and the checks of values from scripts.

use glam::Vec3;
use ns_core::VariableError;

/// The greatest size of a velocity, a force or the like. Sums of such values stay far from overflow.
const MAX_VALUE: f32 = 1e6;
/// How far from the origin a character can be put along each axis, in metres.
const MAX_COORDINATE: f32 = 1e7;

/// Why a call on a character was refused. A refused call changes nothing.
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
    #[error("the input \"{name}\" was dropped: a character holds at most {max} named inputs")]
    TooManyInputs { name: String, max: usize },
    #[error("it cannot move while a parent is scaled to nothing or is not finite")]
    ParentNotInvertible,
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
    /// The error for a value that is out of range. `allowed` completes "it must be".
    pub(crate) fn value(name: &'static str, value: impl ToString, allowed: &'static str) -> Self {
        Self::Value { name, value: value.to_string(), allowed }
    }
}

/// Returns `vector` if it is finite and small enough to be a velocity, a force or the like.
pub fn check_vector(name: &'static str, vector: Vec3) -> Result<Vec3, CharacterError> {
    if vector.abs().cmple(Vec3::splat(MAX_VALUE)).all() {
        Ok(vector)
    } else {
        Err(CharacterError::value(name, vector, "finite, and at most a million"))
    }
}

/// Returns `number` if it is finite and small enough to be a speed, an angle or the like.
pub fn check_number(name: &'static str, number: f32) -> Result<f32, CharacterError> {
    if number.abs() <= MAX_VALUE {
        Ok(number)
    } else {
        Err(CharacterError::value(name, number, "finite, and at most a million"))
    }
}

/// Returns `position` if a character can be there.
pub fn check_position(name: &'static str, position: Vec3) -> Result<Vec3, CharacterError> {
    if is_valid_position(position) {
        Ok(position)
    } else {
        Err(CharacterError::value(name, position, "finite, and within 10,000 km of the origin"))
    }
}

pub(crate) fn is_valid_position(position: Vec3) -> bool {
    position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()
}
