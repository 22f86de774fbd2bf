//! The driver's input as a frame. Client and server both drive by the frame, so they agree.

use ns_net::Frame;
use ns_net::quantize::Scale;

use crate::{CUSTOM_INPUTS, Controls, Input};

pub(super) const AXIS: Scale = Scale(1000.0);

impl Input {
    /// How many axes it has.
    pub(super) const WORDS: usize = 7 + CUSTOM_INPUTS;

    /// The axes as words, and a gear change as a byte.
    pub fn pack(mut self) -> Frame {
        let bytes = self.gear.map(|gear| gear.clamp(-1, i8::MAX.into()) as u8);
        let words = self.axes().map(|(value, _)| AXIS.pack(*value));
        Frame { words: words.collect(), bytes: bytes.into_iter().collect() }
    }

    /// From a frame that may hold anything: each axis is brought into its range.
    pub fn unpack(frame: &Frame) -> Self {
        let gear = frame.bytes.first();
        let mut input =
            Self { gear: gear.map(|gear| gear.cast_signed().into()), ..Self::default() };
        for ((value, least), word) in input.axes().zip(&frame.words) {
            *value = AXIS.unpack(*word).clamp(least, 1.0);
        }
        input
    }

    /// The same input for a further tick, in which its gear change does not count again.
    #[must_use]
    pub fn repeated(self) -> Self {
        Self { gear: None, ..self }
    }

    /// Takes over whatever has changed from `before` to `after`.
    pub fn adopt_changes(&mut self, mut before: Self, mut after: Self) {
        if after.gear != before.gear {
            self.gear = after.gear;
        }
        for ((own, _), ((before, _), (after, _))) in
            self.axes().zip(before.axes().zip(after.axes()))
        {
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
