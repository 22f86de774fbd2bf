//! The pose and the velocity of a rigid body, on the wire and between two snapshots.

use glam::{Quat, Vec3};

use crate::quantize::Scale;
use crate::{Frame, Sample};

/// A quarter of a millimetre, since riders take their velocity from the changes of a platform's pose.
const POSITION: Scale = Scale(4096.0);
const ROTATION: Scale = Scale(32_768.0);
const VELOCITY: Scale = Scale(512.0);
/// A body that ends this much farther from where its velocities lead was put there, in metres.
const JUMP: f32 = 2.0;

/// Where a body is, and how its origin moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Moving {
    pub position: Vec3,
    pub rotation: Quat,
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Moving {
    /// How many words it takes.
    pub const WORDS: usize = 13;

    /// Its words.
    pub fn pack(&self) -> impl Iterator<Item = i32> + use<> {
        (POSITION.pack_vector(self.position).into_iter())
            .chain(VELOCITY.pack_vector(self.linear))
            .chain(ROTATION.pack_rotation(self.rotation))
            .chain(VELOCITY.pack_vector(self.angular))
    }

    /// From the first words of a frame.
    pub fn unpack(frame: &Frame) -> Self {
        Self {
            position: POSITION.unpack_vector(frame.words_at(0)),
            linear: VELOCITY.unpack_vector(frame.words_at(3)),
            rotation: ROTATION.unpack_rotation(frame.words_at(6)),
            angular: VELOCITY.unpack_vector(frame.words_at(10)),
        }
    }

    /// Where its velocities take it in `seconds`.
    #[must_use]
    pub fn ahead(&self, seconds: f32) -> Self {
        let rotation = (Quat::from_scaled_axis(self.angular * seconds) * self.rotation).normalize();
        Self { position: self.position + self.linear * seconds, rotation, ..*self }
    }

    /// The body at the moment of a sample, with ticks of `delta` seconds. A teleport is not smoothed.
    pub fn at<F: AsRef<Frame>>(sample: &Sample<F>, delta: f32) -> Self {
        let (from, to) = (Self::unpack(sample.from.as_ref()), Self::unpack(sample.to.as_ref()));
        let span = sample.span * delta;
        let reach = JUMP + from.linear.length().max(to.linear.length()) * span;
        if from.position.distance(to.position) > reach {
            return from.ahead(sample.fraction * span);
        }
        let between = Self {
            position: from.position.lerp(to.position, sample.fraction),
            rotation: from.rotation.slerp(to.rotation, sample.fraction),
            linear: from.linear.lerp(to.linear, sample.fraction),
            angular: from.angular.lerp(to.angular, sample.fraction),
        };
        if sample.beyond > 0.0 { between.ahead(sample.beyond * delta) } else { between }
    }
}
