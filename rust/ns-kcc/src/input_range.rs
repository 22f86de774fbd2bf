//! The limits that a processor sets on a named input. They hold whatever a client sends.

use ns_core::Variable;

/// The values that a named input can have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputRange {
    /// For an int or a float: the least and the greatest value.
    Between(f64, f64),
    /// For a vector: the greatest length.
    MaxLength(f32),
}

/// Why a range does not fit its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum InputRangeError {
    #[error("_get_input_defaults does not declare that input")]
    Undeclared,
    #[error(
        "an int or a float takes [least, greatest], a vector takes its greatest length, and no other type has a range"
    )]
    WrongKind,
    #[error("the input's default must lie within it")]
    ExcludesDefault,
}

impl InputRange {
    /// Returns the range if it suits an input with this default. `None` stands for an input that is not
    /// declared.
    pub fn checked(self, default: Option<&Variable>) -> Result<Self, InputRangeError> {
        let holds_default = match (self, default.ok_or(InputRangeError::Undeclared)?) {
            (Self::Between(min, max), Variable::Int(value)) => {
                (min..=max).contains(&(*value as f64))
            }
            (Self::Between(min, max), Variable::Float(value)) => (min..=max).contains(value),
            (Self::MaxLength(max), Variable::Vector2(value)) => value.length() <= max,
            (Self::MaxLength(max), Variable::Vector3(value)) => value.length() <= max,
            _ => return Err(InputRangeError::WrongKind),
        };
        if holds_default { Ok(self) } else { Err(InputRangeError::ExcludesDefault) }
    }

    /// The value in the range that is nearest to `value`.
    pub fn clamp(self, value: Variable) -> Variable {
        match (self, value) {
            (Self::Between(min, max), Variable::Int(value)) => {
                Variable::Int(value.max(min.ceil() as i64).min(max.floor() as i64))
            }
            (Self::Between(min, max), Variable::Float(value)) => {
                Variable::Float(value.max(min).min(max))
            }
            (Self::MaxLength(max), Variable::Vector2(value)) => {
                Variable::Vector2(value.clamp_length_max(max))
            }
            (Self::MaxLength(max), Variable::Vector3(value)) => {
                Variable::Vector3(value.clamp_length_max(max))
            }
            (_, value) => value,
        }
    }
}
