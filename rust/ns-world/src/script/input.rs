//! A predicted script's inputs as a frame.
//!
//! Every peer runs the script with the values that [`unpack`] returns, offline too. So the client and the
//! server use exactly the same numbers, and none is outside its range whatever a client sends.
//!
//! Floats, vectors and rotations go in the frame's words. Flags, ints and texts go in its bytes, so that
//! the server never skips a change of one.

use glam::Vec2;
use ns_core::Variable;
use ns_net::Frame;
use ns_net::quantize::Scale;

use super::InputProperty;

/// The steps of a number. An aim that is rounded to these is off by 3 mm at 100 m.
const NUMBER: Scale = Scale(16384.0);
/// A longer text than this counts as empty, in bytes.
const MAX_TEXT_LENGTH: usize = 256;
/// A value may be this far outside its range before it counts as a mistake. A normalised vector is.
const RANGE_ROUNDING: f32 = 1e-3;

/// Packs one value for each input.
pub(super) fn pack(values: &[Variable]) -> Frame {
    let mut frame = Frame::default();
    let mut discrete = Vec::new();
    for value in values {
        let words = &mut frame.words;
        match value {
            Variable::Float(number) => words.push(NUMBER.pack(*number as f32)),
            Variable::Vector2(vector) => words.extend(vector.to_array().map(|it| NUMBER.pack(it))),
            Variable::Vector3(vector) => words.extend(NUMBER.pack_vector(*vector)),
            Variable::Quaternion(rotation) => words.extend(NUMBER.pack_rotation(*rotation)),
            Variable::Bool(_) | Variable::Int(_) | Variable::String(_) => discrete.push(value),
        }
    }
    if !discrete.is_empty() {
        frame.bytes = super::state::encode(&discrete);
    }
    frame
}

/// Unpacks one value for each input. Whatever is missing or of the wrong type is neutral.
pub(super) fn unpack(inputs: &[InputProperty], frame: &Frame) -> Vec<Variable> {
    let discrete: Vec<Variable> = postcard::from_bytes(&frame.bytes).unwrap_or_default();
    let mut discrete = discrete.into_iter();
    let mut next_word = 0;
    let unpack_next = |input: &InputProperty| {
        let [x, y, z, w] = frame.words_at(next_word);
        let (word_count, value) = match input.neutral {
            Variable::Float(_) => (1, Some(Variable::Float(NUMBER.unpack(x).into()))),
            Variable::Vector2(_) => {
                (2, Some(Variable::Vector2(Vec2::new(NUMBER.unpack(x), NUMBER.unpack(y)))))
            }
            Variable::Vector3(_) => (3, Some(Variable::Vector3(NUMBER.unpack_vector([x, y, z])))),
            Variable::Quaternion(_) => {
                (4, Some(Variable::Quaternion(NUMBER.unpack_rotation([x, y, z, w]))))
            }
            Variable::Bool(_) | Variable::Int(_) | Variable::String(_) => (0, discrete.next()),
        };
        next_word += word_count;
        input.limited(value)
    };
    inputs.iter().map(unpack_next).collect()
}

impl InputProperty {
    /// The allowed value that is nearest to `value`, or else the neutral one.
    pub(super) fn limited(&self, value: Option<Variable>) -> Variable {
        let value = match (value, &self.neutral) {
            // An int may stand for a float, as in GDScript.
            (Some(Variable::Int(number)), Variable::Float(_)) => Variable::Float(number as f64),
            (Some(Variable::String(text)), _) if text.len() > MAX_TEXT_LENGTH => {
                return self.neutral.clone();
            }
            (Some(value), _) if self.has_type_of(&value) && value.is_finite() => value,
            _ => return self.neutral.clone(),
        };
        match self.range {
            Some(range) => range.clamp(value),
            None => value,
        }
    }

    /// Whether the input cannot carry `value`, although its author has set no range that says so.
    pub(super) fn is_cut_by_default(&self, value: &Variable) -> bool {
        let limited = self.limited(Some(value.clone()));
        let value = match (value, &limited) {
            (Variable::Int(number), Variable::Float(_)) => &Variable::Float(*number as f64),
            _ => value,
        };
        let is_meant = !self.has_default_range && self.has_type_of(value) && value.is_finite();
        !is_meant && (!value.is_finite() || limited.distance(value) > RANGE_ROUNDING)
    }

    fn has_type_of(&self, value: &Variable) -> bool {
        value.type_name() == self.neutral.type_name()
    }
}
