//! The controller's input as a frame. Client and server both move by the frame, so they agree.

use glam::{Quat, Vec2};
use ns_core::Variable;
use ns_net::Frame;
use ns_net::quantize::Scale;
use serde::{Deserialize, Serialize};

use crate::orientation::wrap;
use crate::{CharacterCore, CharacterInput, FacingMode, LookAngles};

const DIRECTION: Scale = Scale(511.0);
const ANGLE: Scale = Scale::angle(16);
/// For a speed, and for named floats and vectors.
const NUMBER: Scale = Scale(1024.0);
/// How many words come before those of the named inputs.
const FIXED_WORDS: usize = 10;
/// A longer text is dropped, in bytes.
const LONGEST_TEXT: usize = 256;

/// The bytes of the frame. There are none while nothing is pressed.
#[derive(Default, Serialize, Deserialize)]
struct Buttons {
    jump: bool,
    /// The declared inputs that are not at their defaults, each by the hash of its name.
    named: Vec<([u8; 3], Value)>,
}

/// Floats and vectors are in the words.
#[derive(Serialize, Deserialize)]
enum Value {
    Bool(bool),
    Int(i64),
    String(String),
    Float,
    Vector2,
    Vector3,
    Quaternion,
}

fn hash(name: &str) -> [u8; 3] {
    let [a, b, c, ..] = ns_core::key(name).to_le_bytes();
    [a, b, c]
}

impl CharacterCore {
    /// The input and the look, quantised.
    pub fn pack_input(&self) -> Frame {
        let (input, orientation) = (&self.state.input, &self.state.orientation);
        let [x, y, z] = DIRECTION.pack_vector(input.direction);
        let is_manual = self.settings.facing_mode == FacingMode::Manual;
        let mut words = vec![
            x,
            z,
            ANGLE.pack(orientation.look.yaw),
            ANGLE.pack(orientation.look.pitch),
            y,
            if is_manual { ANGLE.pack(orientation.facing) } else { 0 },
            input.speed.map_or(0, |speed| NUMBER.pack(speed).saturating_add(1)),
            self.carrier_yaw().unwrap_or_default(),
            self.state.carrier.is_some().into(),
            self.state.event_counts.turns.into(),
        ];
        let mut buttons = Buttons { jump: input.jump, named: Vec::new() };
        for (name, value) in &input.named {
            let mut defaults = self.state.processors.iter().filter_map(|it| it.inputs.find(name));
            if defaults.any(|default| default != value) {
                buttons.named.push((hash(name), pack_value(value, &mut words)));
            }
        }
        let is_pressed = buttons.jump || !buttons.named.is_empty();
        let bytes = is_pressed.then(|| postcard::to_stdvec(&buttons).ok()).flatten();
        Frame { words, bytes: bytes.unwrap_or_default() }
    }

    /// Replaces the input with that of a frame, which may hold anything: each value is brought into
    /// its range, and a named input counts only if a processor declares it with that type.
    pub fn apply_input(&mut self, frame: &Frame, is_repeat: bool) {
        self.state.input = CharacterInput::default();
        if frame.words.len() < FIXED_WORDS {
            return;
        }
        let [x, z, yaw, pitch, y, facing, speed, carrier_yaw, has_carrier, turns] =
            frame.words_at(0);
        let own_yaw = self.carrier_yaw().filter(|_| has_carrier != 0);
        let turn = own_yaw.map_or(0.0, |own| wrap(ANGLE.unpack(own.wrapping_sub(carrier_yaw))));
        let direction = Quat::from_axis_angle(self.state.orientation.up, turn)
            * DIRECTION.unpack_vector([x, y, z]);
        let buttons: Buttons = postcard::from_bytes(&frame.bytes).unwrap_or_default();
        self.state.input = CharacterInput {
            direction: direction.clamp_length_max(1.0),
            speed: (speed > 0).then(|| NUMBER.unpack(speed - 1)),
            jump: buttons.jump && !is_repeat,
            named: Vec::new(),
        };
        // The look of a client that has not yet heard that it was turned would undo the turn.
        if self.state.is_input_enabled && turns == i32::from(self.state.event_counts.turns) {
            self.set_look(LookAngles { pitch: ANGLE.unpack(pitch), yaw: ANGLE.unpack(yaw) + turn })
                .ok();
            if self.settings.facing_mode == FacingMode::Manual && self.state.seat.is_none() {
                self.state.orientation.facing = wrap(ANGLE.unpack(facing) + turn);
            }
        }
        let mut at = FIXED_WORDS;
        for (key, value) in buttons.named {
            let value = unpack_value(value, frame, &mut at);
            let declared = self.state.processors.iter().flat_map(|member| member.inputs.iter());
            let name =
                declared.map(|(name, _)| name).find(|name| hash(name) == key).map(str::to_owned);
            if let Some((name, value)) = name.zip(value) {
                self.set_input(&name, value).ok();
            }
        }
    }

    fn carrier_yaw(&self) -> Option<i32> {
        self.state.carrier.map(|carrier| ANGLE.pack(carrier.yaw(self.state.orientation.up)))
    }
}

fn pack_value(value: &Variable, words: &mut Vec<i32>) -> Value {
    let (kind, numbers): (_, &[f32]) = match value {
        Variable::Bool(flag) => return Value::Bool(*flag),
        Variable::Int(number) => return Value::Int(*number),
        Variable::String(text) => return Value::String(text.clone()),
        Variable::Float(number) => (Value::Float, &[*number as f32]),
        Variable::Vector2(vector) => (Value::Vector2, &vector.to_array()),
        Variable::Vector3(vector) => (Value::Vector3, &vector.to_array()),
        Variable::Quaternion(rotation) => {
            words.extend(NUMBER.pack_rotation(*rotation));
            return Value::Quaternion;
        }
    };
    words.extend(numbers.iter().map(|number| NUMBER.pack(*number)));
    kind
}

fn unpack_value(value: Value, frame: &Frame, at: &mut usize) -> Option<Variable> {
    let words @ [x, y, z, _] = frame.words_at(*at);
    let (count, variable) = match value {
        Value::Bool(flag) => (0, Variable::Bool(flag)),
        Value::Int(number) => (0, Variable::Int(number)),
        Value::String(text) => (0, Variable::String((text.len() <= LONGEST_TEXT).then_some(text)?)),
        Value::Float => (1, Variable::Float(NUMBER.unpack(x).into())),
        Value::Vector2 => (2, Variable::Vector2(Vec2::new(NUMBER.unpack(x), NUMBER.unpack(y)))),
        Value::Vector3 => (3, Variable::Vector3(NUMBER.unpack_vector([x, y, z]))),
        Value::Quaternion => (4, Variable::Quaternion(NUMBER.unpack_rotation(words))),
    };
    *at += count;
    Some(variable)
}
