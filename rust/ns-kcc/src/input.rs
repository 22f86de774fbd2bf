//! What the controller asks for. Each input holds until it is changed.

use glam::Vec3;
use ns_core::{ObjectId, Variable, VariableError};
use serde::{Deserialize, Serialize};

use crate::{Character, CharacterCore, CharacterError, check_vector};

/// Far more than a game has buttons; it stops a script that makes up a name on every tick.
const MAX_NAMED: usize = 64;

/// The controller's wishes, apart from the look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CharacterInput {
    /// Where to go, no longer than 1.
    pub direction: Vec3,
    /// The speed, where a velocity was asked for.
    pub speed: Option<f32>,
    /// Whether to jump. The next move clears it.
    pub jump: bool,
    /// The inputs that processors read. They are held even while no processor declares them.
    pub named: Vec<(String, Variable)>,
}

impl CharacterInput {
    /// Asks for a direction. Its length, up to 1, scales the speed.
    pub fn set_direction(&mut self, direction: Vec3) -> Result<(), CharacterError> {
        self.direction = check_vector("the input direction", direction)?.clamp_length_max(1.0);
        self.speed = None;
        Ok(())
    }

    /// Asks for a velocity, which the character reaches if it is fast enough.
    pub fn set_velocity(&mut self, velocity: Vec3) -> Result<(), CharacterError> {
        self.direction = check_vector("the input velocity", velocity)?.normalize_or_zero();
        self.speed = Some(velocity.length());
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&Variable> {
        self.named.iter().find(|(held, _)| held == name).map(|(_, value)| value)
    }
}

impl Character {
    /// Sets the input's direction and speed. Asking for the same again does not wake the character.
    pub fn steer(
        &self,
        steer: impl FnOnce(&mut CharacterInput) -> Result<(), CharacterError>,
    ) -> Result<(), CharacterError> {
        let mut new = CharacterInput::default();
        steer(&mut new)?;
        let is_same =
            |old: &CharacterInput| (old.direction, old.speed) == (new.direction, new.speed);
        if !is_same(&self.core().state.input) {
            let input = &mut self.core_mut().state.input;
            (input.direction, input.speed) = (new.direction, new.speed);
        }
        Ok(())
    }

    /// As [`CharacterCore::set_input`]. Holding the same again does not wake the character.
    pub fn set_input(&self, name: &str, value: Variable) -> Result<(), CharacterError> {
        let is_held =
            self.core().state.input.named.iter().any(|(own, held)| own == name && *held == value);
        if is_held { Ok(()) } else { self.core_mut().set_input(name, value) }
    }
}

impl CharacterCore {
    /// Holds a named input. If a processor declares it, it must be of that type.
    pub fn set_input(&mut self, name: &str, value: Variable) -> Result<(), CharacterError> {
        if !value.is_finite() {
            let (name, value) = (name.to_owned(), format!("{value:?}"));
            return Err(VariableError::NotFinite { name, value }.into());
        }
        let mut defaults = self.state.processors.iter().filter_map(|it| it.inputs.find(name));
        if let Some(default) = defaults.find(|default| as_type_of(default, &value).is_none()) {
            let (declared, given) = (default.type_name(), value.type_name());
            return Err(VariableError::WrongType { name: name.to_owned(), declared, given }.into());
        }
        let named = &mut self.state.input.named;
        match named.iter().position(|(held, _)| held == name) {
            Some(at) => named[at].1 = value,
            None if named.len() < MAX_NAMED => named.push((name.to_owned(), value)),
            None => {
                return Err(CharacterError::TooManyInputs {
                    name: name.to_owned(),
                    most: MAX_NAMED,
                });
            }
        }
        Ok(())
    }

    /// A named input as `processor` declares it, or as any does. It has its default while input is
    /// off, and is otherwise clamped to every range that a processor declares for it.
    pub fn input(
        &self,
        name: &str,
        processor: Option<ObjectId>,
    ) -> Result<Variable, CharacterError> {
        let mut members = self.state.processors.iter();
        let asker = members.clone().find(|member| Some(member.id) == processor);
        let declarer =
            asker.into_iter().chain(&mut members).find(|it| it.inputs.find(name).is_some());
        let member = declarer.or(asker).ok_or(CharacterError::NoProcessor("get_input"))?;
        let default = member.inputs.get(name)?;
        let held = self.state.input.find(name).filter(|_| self.takes_input());
        let Some(value) = held.and_then(|held| as_type_of(default, held)) else {
            return Ok(default.clone());
        };
        let ranges = self.state.processors.iter().flat_map(|member| &member.input_ranges);
        let ranges = ranges.filter(|(limited, _)| limited == name);
        Ok(ranges.fold(value, |value, (_, range)| range.clamp(value)))
    }

    /// Whether the controller's input counts.
    pub fn takes_input(&self) -> bool {
        self.state.is_input_enabled && self.is_controlled
    }

    pub(crate) fn is_pressed(&self, name: &str) -> bool {
        self.takes_input() && self.state.input.find(name) == Some(&Variable::Bool(true))
    }
}

/// An int may stand for a float, as in GDScript.
fn as_type_of(default: &Variable, value: &Variable) -> Option<Variable> {
    match (default, value) {
        (Variable::Float(_), Variable::Int(number)) => Some(Variable::Float(*number as f64)),
        _ => (default.type_name() == value.type_name()).then(|| value.clone()),
    }
}
