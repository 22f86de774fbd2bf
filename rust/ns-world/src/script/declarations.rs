//! The properties that a predicted script has declared as its state and as its inputs.

use ns_core::Variable;
use ns_kcc::InputRange;

use super::NumberKind;

/// One of `state_properties`.
#[derive(Clone, Debug)]
pub struct StateProperty {
    /// The property's path, as the game's author wrote it.
    pub name: String,
    /// Whether clients that do not predict the script are sent it.
    pub is_public: bool,
    /// How those clients interpolate it.
    pub number_kind: NumberKind,
    /// Whether it moves or turns a node. Those clients carry such a property on when snapshots are lost.
    pub is_motion: bool,
}

/// One of `input_properties`.
#[derive(Clone, Debug)]
pub struct InputProperty {
    /// The property's path, as the game's author wrote it.
    pub name: String,
    /// The value while nobody gives input. It also says which type the input has.
    pub(super) neutral: Variable,
    /// The limits of a number or a vector.
    pub(super) range: Option<InputRange>,
    /// Whether those are the limits that an input gets if its author names none.
    pub(super) has_default_range: bool,
}

/// Says that a range does not suit its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "an int or a float takes [least, greatest], a vector takes its greatest length, and no other \
     type has a range"
)]
pub struct UnsuitableRange;

impl InputProperty {
    /// An input of the same type as `example`. With no `range`, a number goes from -1 to 1, and a
    /// vector has a length of at most 1. So no input is without limits.
    pub fn new(
        name: &str,
        example: &Variable,
        range: Option<InputRange>,
    ) -> Result<Self, UnsuitableRange> {
        let (zero, default_range) = match example {
            Variable::Bool(_) => (Variable::Bool(false), None),
            Variable::Int(_) => (Variable::Int(0), Some(InputRange::Between(-1.0, 1.0))),
            Variable::Float(_) => (Variable::Float(0.0), Some(InputRange::Between(-1.0, 1.0))),
            Variable::Vector2(_) => {
                (Variable::Vector2(glam::Vec2::ZERO), Some(InputRange::MaxLength(1.0)))
            }
            Variable::Vector3(_) => {
                (Variable::Vector3(glam::Vec3::ZERO), Some(InputRange::MaxLength(1.0)))
            }
            Variable::Quaternion(_) => (Variable::Quaternion(glam::Quat::IDENTITY), None),
            Variable::String(_) => (Variable::String(String::new()), None),
        };
        let mut input = Self {
            name: name.to_owned(),
            neutral: zero.clone(),
            range: range.or(default_range),
            has_default_range: range.is_none(),
        };
        if let Some(range) = input.range {
            input.neutral = range.clamp(zero);
            range.checked(Some(&input.neutral)).map_err(|_| UnsuitableRange)?;
        }
        Ok(input)
    }
}

/// All that a script has declared. Every peer must have the same.
#[derive(Clone, Debug, Default)]
pub struct ScriptDeclarations {
    /// The state properties, in the order in which they are restored.
    pub state: Vec<StateProperty>,
    /// The input properties.
    pub inputs: Vec<InputProperty>,
}

impl ScriptDeclarations {
    /// A number that differs between peers whose lists differ.
    pub(super) fn checksum(&self) -> u16 {
        let state = self.state.iter().map(|property| (&property.name, property.is_public));
        let inputs = self.inputs.iter().map(|input| (&input.name, false));
        let mix = |hash: u64, (name, is_public): (&String, bool)| {
            hash.rotate_left(7) ^ ns_core::key(name) ^ u64::from(is_public)
        };
        state.chain(inputs).fold(0, mix) as u16
    }

    /// The public state properties, each with its index among all of them.
    pub(super) fn public_state(&self) -> impl Iterator<Item = (usize, &StateProperty)> {
        self.state.iter().enumerate().filter(|(_, property)| property.is_public)
    }
}
