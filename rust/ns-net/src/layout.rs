//! Predicts each word of a frame from its base, so that only the error has to be sent.
//!
//! A wrong prediction costs bits, and never changes the result. But both peers must predict the same,
//! so the maths here must give the same bits on every platform.

use glam::Vec2;

use crate::frame::Base;
use crate::quantize::Scale;

/// Says what the first words of a frame mean. Any other word is predicted to be as in the base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Nothing is known of the words.
    #[default]
    Plain,
    /// The velocity, and then the position, as in a [`KinematicState`](crate::KinematicState).
    Body,
    /// The yaw and the pitch, the velocity's x and z, the position's x and z, the velocity's y, and the
    /// position's y.
    Walker,
    /// The yaw and the pitch, and then the x and z of a direction.
    Steering,
}

impl Layout {
    /// Each layout, in the order of their numbers on the wire.
    pub const ALL: [Self; 4] = [Self::Plain, Self::Body, Self::Walker, Self::Steering];

    /// A body's position is sent to a quarter of a millimetre, because a rider takes its velocity from
    /// the changes of its platform's pose.
    pub const BODY_POSITION: Scale = Scale(4096.0);
    /// The scale of a body's velocity.
    pub const BODY_VELOCITY: Scale = Scale(512.0);
    /// The scale of a walker's position.
    pub const WALKER_POSITION: Scale = Scale(512.0);
    /// The scale of a walker's velocity.
    pub const WALKER_VELOCITY: Scale = Scale(16.0);
    /// The scale of a walker's yaw.
    pub const WALKER_ANGLE: Scale = Scale::angle(12);
    /// The scale of the yaw in [`Self::Steering`].
    pub const STEERING_ANGLE: Scale = Scale::angle(16);

    /// Predicts the word that follows `earlier`.
    pub(crate) fn predict(self, earlier: &[i32], base: Base) -> i32 {
        let Base { frame: base, seconds, previous } = base;
        let index = earlier.len();

        // A position moves on at the mean of the base's velocity and the new one.
        let moved = |velocity_index: usize, velocity: Scale, position: Scale| {
            let before = velocity.unpack(base.word(velocity_index));
            let mean = (before + velocity.unpack(earlier[velocity_index])) / 2.0;
            base.word(index).wrapping_add(position.pack(mean * seconds))
        };
        // While a player holds the same keys, its direction turns with its yaw.
        let turned = |angle: Scale| {
            let turn = Vec2::from_angle(-angle.unpack(earlier[0].wrapping_sub(base.word(0))));
            let direction = Vec2::from(base.words_at(2).map(|word| word as f32));
            turn.rotate(direction)[index - 2].round() as i32
        };
        // A look goes on turning as it did in the tick before.
        let continued = || {
            let before = previous.unwrap_or(base).word(index);
            base.word(index).wrapping_add(base.word(index).wrapping_sub(before))
        };

        match (self, index) {
            (Self::Body, 3..=5) => moved(index - 3, Self::BODY_VELOCITY, Self::BODY_POSITION),
            (Self::Walker, 2 | 3) => turned(Self::WALKER_ANGLE),
            (Self::Walker, 4 | 5) => moved(index - 2, Self::WALKER_VELOCITY, Self::WALKER_POSITION),
            (Self::Walker, 7) => moved(6, Self::WALKER_VELOCITY, Self::WALKER_POSITION),
            (Self::Steering, 0 | 1) => continued(),
            (Self::Steering, 2 | 3) => turned(Self::STEERING_ANGLE),
            _ => base.word(index),
        }
    }
}
