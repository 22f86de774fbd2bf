//! Encodes the driver's input for the network. The client and the server both drive by the decoded
//! input, so its rounding cannot make them disagree.

use ns_net::Frame;
use ns_net::quantize::Scale;

use crate::{CUSTOM_INPUTS, Controls, VehicleInput};

pub(super) const AXIS: Scale = Scale(1000.0);

impl VehicleInput {
    /// The number of axes: four controls, three air inputs, and the custom inputs.
    pub(super) const WORDS: usize = 7 + CUSTOM_INPUTS;

    /// Encodes the axes as words, and a gear change as a byte.
    pub fn pack(mut self) -> Frame {
        let gear = self.gear.map(|gear| gear.clamp(-1, i8::MAX.into()) as u8);
        let words = self.axes().map(|(value, _)| AXIS.pack(*value));
        Frame { words: words.collect(), bytes: Vec::from_iter(gear), ..Frame::default() }
    }

    /// Decodes a frame that may hold anything. Each axis is brought into its range.
    pub fn unpack(frame: &Frame) -> Self {
        let gear = frame.bytes.first().map(|gear| gear.cast_signed().into());
        let mut input = Self { gear, ..Self::default() };
        for ((value, min), word) in input.axes().zip(&frame.words) {
            *value = AXIS.unpack(*word).clamp(min, 1.0);
        }
        input
    }

    /// The same input for a further tick, in which its gear change does not count again.
    #[must_use]
    pub fn repeated(self) -> Self {
        Self { gear: None, ..self }
    }

    /// Copies each value that differs between `before` and `after` from `after`.
    pub fn copy_changes(&mut self, mut before: Self, mut after: Self) {
        if after.gear != before.gear {
            self.gear = after.gear;
        }
        let changes = before.axes().zip(after.axes());
        for ((own, _), ((before, _), (after, _))) in self.axes().zip(changes) {
            if before != after {
                *own = *after;
            }
        }
    }

    /// Each axis, with its least value.
    pub(super) fn axes(&mut self) -> impl Iterator<Item = (&mut f32, f32)> {
        let Controls { throttle, brake, handbrake, steer } = &mut self.controls;
        let others = self.air.as_mut().iter_mut().chain(&mut self.custom);
        [(steer, -1.0), (throttle, 0.0), (brake, 0.0), (handbrake, 0.0)]
            .into_iter()
            .chain(others.map(|value| (value, -1.0)))
    }
}
