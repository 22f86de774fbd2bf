//! The controller's input as a frame.
//!
//! The client quantises its input into a frame, and then moves by that frame just as the server will.
//! So both use exactly the same numbers.
//!
//! The frame's words hold the values that change smoothly, since those are sent as differences: first
//! ten fixed words, and then the numbers of any named inputs. Its bytes hold [`DiscreteInputs`].

use glam::{Quat, Vec2};
use ns_core::Variable;
use ns_net::quantize::Scale;
use ns_net::{Frame, Layout};
use serde::{Deserialize, Serialize};

use crate::orientation::wrap_angle;
use crate::{CharacterCore, CharacterInput, CharacterRequests, FacingMode, LookAngles};

const DIRECTION: Scale = Scale(511.0);
const ANGLE: Scale = Layout::STEERING_ANGLE;
/// The scale of a speed, and of the numbers in named inputs.
const NUMBER: Scale = Scale(1024.0);
/// How many words come before those of the named inputs.
const FIXED_WORDS: usize = 10;
/// A named input with a longer text than this is dropped, in bytes.
const MAX_TEXT_LENGTH: usize = 256;

/// The first three bytes of the hash of an input's name.
type NameHash = [u8; 3];

/// The bytes of an input frame. The frame has no bytes at all while nothing is pressed.
#[derive(Default, Serialize, Deserialize)]
struct DiscreteInputs {
    /// One bit for the jump, and then one for each of the [`CharacterRequests`].
    presses: u8,
    /// The declared inputs that are not at their defaults.
    named: Vec<(NameHash, PackedInput)>,
}

/// The value of a named input. A variant with no data has its numbers in the frame's words.
#[derive(Serialize, Deserialize)]
enum PackedInput {
    Bool(bool),
    Int(i64),
    String(String),
    Float,
    Vector2,
    Vector3,
    Quaternion,
}

impl CharacterCore {
    /// Quantises the input and the look into a frame.
    pub fn pack_input(&self) -> Frame {
        let input = &self.state.input;
        let orientation = &self.state.orientation;
        let [x, y, z] = DIRECTION.pack_vector(input.direction);
        let is_facing_an_input = self.settings.facing_mode == FacingMode::Manual;
        // The first four words are those of `Layout::Steering`.
        let mut words = vec![
            ANGLE.pack(orientation.look.yaw),
            ANGLE.pack(orientation.look.pitch),
            x,
            z,
            y,
            if is_facing_an_input { ANGLE.pack(orientation.facing) } else { 0 },
            // Zero stands for no speed.
            input.speed.map_or(0, |speed| NUMBER.pack(speed).saturating_add(1)),
            self.packed_carrier_yaw().unwrap_or_default(),
            self.state.carrier.is_some().into(),
            self.state.event_counts.forced_turns.into(),
        ];

        let CharacterRequests { leave_seat, drop, throw } = input.requests;
        let bits = [input.jump, leave_seat, drop, throw].into_iter().enumerate();
        let presses = bits.map(|(bit, is_pressed)| u8::from(is_pressed) << bit).sum();
        let mut discrete = DiscreteInputs { presses, named: Vec::new() };
        for (name, value) in &input.named {
            if self.input_defaults(name).any(|default| default != value) {
                discrete.named.push((hash_name(name), pack_value(value, &mut words)));
            }
        }
        let mut bytes = Vec::new();
        if discrete.presses != 0 || !discrete.named.is_empty() {
            bytes = postcard::to_stdvec(&discrete).unwrap_or_default();
        }
        Frame { words, bytes, layout: Layout::Steering }
    }

    /// Replaces the input with that of a frame. An empty frame is the neutral input.
    ///
    /// A client may send anything, so each value is brought into its range. If the frame `is_repeat`,
    /// it has been applied before, and its presses do not count again.
    pub fn apply_input(&mut self, frame: &Frame, is_repeat: bool) {
        self.state.input = CharacterInput::default();
        if frame.words.len() < FIXED_WORDS {
            return;
        }
        let [yaw, pitch, x, z, y, facing, speed, carrier_yaw, has_carrier, forced_turns] =
            frame.words_at(0);
        let discrete: DiscreteInputs = postcard::from_bytes(&frame.bytes).unwrap_or_default();

        // The sender may have had the character's platform at another yaw than this machine has.
        let yaw_offset = match self.packed_carrier_yaw() {
            Some(yaw_here) if has_carrier != 0 => {
                wrap_angle(ANGLE.unpack(yaw_here.wrapping_sub(carrier_yaw)))
            }
            _ => 0.0,
        };
        let turn = Quat::from_axis_angle(self.state.orientation.up, yaw_offset);
        let [jump, leave_seat, drop, throw] =
            std::array::from_fn(|bit| !is_repeat && (discrete.presses >> bit) & 1 == 1);
        self.state.input = CharacterInput {
            direction: (turn * DIRECTION.unpack_vector([x, y, z])).clamp_length_max(1.0),
            speed: (speed > 0).then(|| NUMBER.unpack(speed - 1)),
            jump,
            requests: CharacterRequests { leave_seat, drop, throw },
            named: Vec::new(),
        };

        // If the game has turned the character, a client that has not heard of that would undo it.
        let knows_of_all_turns = forced_turns == i32::from(self.state.event_counts.forced_turns);
        if self.state.is_input_enabled && knows_of_all_turns {
            let yaw = ANGLE.unpack(yaw) + yaw_offset;
            self.set_look(LookAngles { pitch: ANGLE.unpack(pitch), yaw }).ok();
            if self.settings.facing_mode == FacingMode::Manual && self.state.seat.is_none() {
                self.state.orientation.facing = wrap_angle(ANGLE.unpack(facing) + yaw_offset);
            }
        }
        self.apply_named_inputs(discrete.named, frame);
    }

    /// Sets the named inputs of a frame. One counts only if a processor declares it with that type.
    fn apply_named_inputs(&mut self, named: Vec<(NameHash, PackedInput)>, frame: &Frame) {
        let mut next_word = FIXED_WORDS;
        for (hash, packed) in named {
            let value = unpack_value(packed, frame, &mut next_word);
            let name = self.declared_input_names().find(|name| hash_name(name) == hash);
            if let (Some(name), Some(value)) = (name.map(str::to_owned), value) {
                self.set_input(&name, value).ok();
            }
        }
    }

    fn packed_carrier_yaw(&self) -> Option<i32> {
        let carrier = self.state.carrier?;
        Some(ANGLE.pack(carrier.yaw(self.state.orientation.up)))
    }
}

fn hash_name(name: &str) -> NameHash {
    let [a, b, c, ..] = ns_core::key(name).to_le_bytes();
    [a, b, c]
}

/// Packs the value of a named input, and appends its numbers to `words`.
fn pack_value(value: &Variable, words: &mut Vec<i32>) -> PackedInput {
    match value {
        Variable::Bool(flag) => PackedInput::Bool(*flag),
        Variable::Int(number) => PackedInput::Int(*number),
        Variable::String(text) => PackedInput::String(text.clone()),
        Variable::Float(number) => {
            words.push(NUMBER.pack(*number as f32));
            PackedInput::Float
        }
        Variable::Vector2(vector) => {
            words.extend([NUMBER.pack(vector.x), NUMBER.pack(vector.y)]);
            PackedInput::Vector2
        }
        Variable::Vector3(vector) => {
            words.extend(NUMBER.pack_vector(*vector));
            PackedInput::Vector3
        }
        Variable::Quaternion(rotation) => {
            words.extend(NUMBER.pack_rotation(*rotation));
            PackedInput::Quaternion
        }
    }
}

/// Unpacks the value of a named input, and moves `next_word` past its numbers.
fn unpack_value(packed: PackedInput, frame: &Frame, next_word: &mut usize) -> Option<Variable> {
    let [x, y, z, w] = frame.words_at(*next_word);
    let (word_count, value) = match packed {
        PackedInput::Bool(flag) => (0, Variable::Bool(flag)),
        PackedInput::Int(number) => (0, Variable::Int(number)),
        PackedInput::String(text) if text.len() > MAX_TEXT_LENGTH => return None,
        PackedInput::String(text) => (0, Variable::String(text)),
        PackedInput::Float => (1, Variable::Float(NUMBER.unpack(x).into())),
        PackedInput::Vector2 => {
            (2, Variable::Vector2(Vec2::new(NUMBER.unpack(x), NUMBER.unpack(y))))
        }
        PackedInput::Vector3 => (3, Variable::Vector3(NUMBER.unpack_vector([x, y, z]))),
        PackedInput::Quaternion => (4, Variable::Quaternion(NUMBER.unpack_rotation([x, y, z, w]))),
    };
    *next_word += word_count;
    Some(value)
}
