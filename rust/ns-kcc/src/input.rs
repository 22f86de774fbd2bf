//! What the controller asks the character to do. Each input holds until it is changed.

use glam::Vec3;
use ns_core::{ObjectId, Variable, VariableError};
use serde::{Deserialize, Serialize};

use crate::{
    ActiveProcessor, Character, CharacterCore, CharacterError, MovementMode, check_vector,
};

/// The most named inputs that a character holds. It stops a script that makes up a name on every tick.
const MAX_NAMED_INPUTS: usize = 64;

/// The controller's input, apart from the look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CharacterInput {
    /// Where to go. Its length is at most 1.
    pub direction: Vec3,
    /// The speed to go at, if the controller has asked for a velocity.
    pub speed: Option<f32>,
    /// Whether to jump. The next move clears it.
    pub jump: bool,
    /// The inputs that processors read, by name. One is held even while no processor declares it.
    pub named: Vec<(String, Variable)>,
    /// What the controller has asked for once. It is taken before the next move, and is not saved.
    #[serde(skip)]
    pub requests: CharacterRequests,
}

/// Presses that concern more than the character. They travel with the input, so that the server acts on each in
/// the tick in which its client did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CharacterRequests {
    /// To get out of the seat.
    pub leave_seat: bool,
    /// To let go of what the character carries.
    pub drop: bool,
    /// To throw it.
    pub throw: bool,
}

impl CharacterInput {
    fn find(&self, name: &str) -> Option<&Variable> {
        self.named.iter().find(|(held_name, _)| held_name == name).map(|(_, value)| value)
    }
}

// A game sets its inputs on every tick. These methods wake the character only if the input changes.
impl Character {
    /// Asks to go in a direction. Its length, up to 1, scales the speed.
    pub fn set_input_direction(&self, direction: Vec3) -> Result<(), CharacterError> {
        let direction = check_vector("the input direction", direction)?;
        self.set_movement_input(direction.clamp_length_max(1.0), None);
        Ok(())
    }

    /// Asks for a velocity, which the character reaches if it is fast enough.
    pub fn set_input_velocity(&self, velocity: Vec3) -> Result<(), CharacterError> {
        let velocity = check_vector("the input velocity", velocity)?;
        self.set_movement_input(velocity.normalize_or_zero(), Some(velocity.length()));
        Ok(())
    }

    /// Holds a named input, as [`CharacterCore::set_input`] does.
    pub fn set_input(&self, name: &str, value: Variable) -> Result<(), CharacterError> {
        let is_unchanged = self.core().state.input.find(name) == Some(&value);
        if is_unchanged { Ok(()) } else { self.core_mut().set_input(name, value) }
    }

    fn set_movement_input(&self, direction: Vec3, speed: Option<f32>) {
        let is_unchanged = {
            let input = &self.core().state.input;
            input.direction == direction && input.speed == speed
        };
        if !is_unchanged {
            let input = &mut self.core_mut().state.input;
            input.direction = direction;
            input.speed = speed;
        }
    }
}

impl CharacterCore {
    /// Holds a named input. If a processor declares that input, the value must be of its type.
    pub fn set_input(&mut self, name: &str, value: Variable) -> Result<(), CharacterError> {
        if !value.is_finite() {
            let value = format!("{value:?}");
            return Err(VariableError::NotFinite { name: name.to_owned(), value }.into());
        }
        for default in self.input_defaults(name) {
            if convert_to_type_of(default, &value).is_none() {
                let declared = default.type_name();
                let given = value.type_name();
                return Err(VariableError::WrongType { name: name.into(), declared, given }.into());
            }
        }
        let named = &mut self.state.input.named;
        match named.iter().position(|(held_name, _)| held_name == name) {
            Some(index) => named[index].1 = value,
            None if named.len() < MAX_NAMED_INPUTS => named.push((name.to_owned(), value)),
            None => {
                let name = name.to_owned();
                return Err(CharacterError::TooManyInputs { name, max: MAX_NAMED_INPUTS });
            }
        }
        Ok(())
    }

    /// Reads a named input for the processor `reader`.
    ///
    /// The input has its default until it is set, and while input is off. Otherwise it is clamped to
    /// every range that any processor declares for it.
    pub fn input(&self, name: &str, reader: Option<ObjectId>) -> Result<Variable, CharacterError> {
        let declarer =
            self.declarer_of(name, reader).ok_or(CharacterError::NoProcessor("get_input"))?;
        let default = declarer.declared.inputs.get(name)?;
        let held = self.held_input(name);
        let Some(mut value) = held.and_then(|held| convert_to_type_of(default, held)) else {
            return Ok(default.clone());
        };
        for processor in &self.state.processors {
            for (limited_name, range) in &processor.declared.input_ranges {
                if limited_name == name {
                    value = range.clamp(value);
                }
            }
        }
        Ok(value)
    }

    /// Whether the controller's input counts.
    pub fn takes_input(&self) -> bool {
        let is_down = self.state.traversal.mode == MovementMode::KnockedDown;
        self.state.is_input_enabled && !self.has_no_controller && !is_down
    }

    /// The names of the inputs that the character's processors declare.
    pub fn declared_input_names(&self) -> impl Iterator<Item = &str> {
        let declared =
            self.state.processors.iter().flat_map(|processor| processor.declared.inputs.iter());
        declared.map(|(name, _)| name)
    }

    /// Whether a named input is held at `true`, and counts.
    pub(crate) fn is_pressed(&self, name: &str) -> bool {
        self.held_input(name) == Some(&Variable::Bool(true))
    }

    /// The value that a named input has been set to, if input counts.
    pub(crate) fn held_input(&self, name: &str) -> Option<&Variable> {
        if self.takes_input() { self.state.input.find(name) } else { None }
    }

    /// The default of a named input, from each processor that declares it.
    pub(crate) fn input_defaults(&self, name: &str) -> impl Iterator<Item = &Variable> {
        let processors = self.state.processors.iter();
        processors.filter_map(move |processor| processor.declared.inputs.find(name))
    }

    /// The processor whose declaration of an input applies: the reader's own, or else the first. If no
    /// processor declares the input, it is the reader, so that the error lists the reader's inputs.
    fn declarer_of(&self, name: &str, reader: Option<ObjectId>) -> Option<&ActiveProcessor> {
        let reader = reader.and_then(|id| self.state.processor(id));
        let mut candidates = reader.into_iter().chain(&self.state.processors);
        candidates.find(|processor| processor.declared.inputs.find(name).is_some()).or(reader)
    }
}

/// `value` as the type of `default`, if it can be that. An int may stand for a float, as in GDScript.
fn convert_to_type_of(default: &Variable, value: &Variable) -> Option<Variable> {
    match (default, value) {
        (Variable::Float(_), Variable::Int(number)) => Some(Variable::Float(*number as f64)),
        _ => (default.type_name() == value.type_name()).then(|| value.clone()),
    }
}
