//! Between measures and the words of a [`Frame`](crate::Frame). Every word gives a finite measure.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, Vec4};

/// A number of steps in each unit.
#[derive(Clone, Copy, Debug)]
pub struct Scale(pub f32);

impl Scale {
    /// For an angle in radians, with `2^bits` steps in a turn.
    pub const fn angle(bits: u32) -> Self {
        Self((1 << bits) as f32 / TAU)
    }

    /// The nearest step. NaN gives zero, and what is too large the last step.
    pub fn pack(self, value: f32) -> i32 {
        (value * self.0).round() as i32
    }

    /// The measure of a step.
    pub fn unpack(self, word: i32) -> f32 {
        word as f32 / self.0
    }

    /// As [`Self::pack`], for each axis.
    pub fn pack_vector(self, vector: Vec3) -> [i32; 3] {
        vector.to_array().map(|value| self.pack(value))
    }

    /// As [`Self::unpack`], for each axis.
    pub fn unpack_vector(self, words: [i32; 3]) -> Vec3 {
        words.map(|word| self.unpack(word)).into()
    }

    /// A rotation. No rotation is all zeros.
    pub fn pack_rotation(self, rotation: Quat) -> [i32; 4] {
        let short = if rotation.w < 0.0 { -rotation } else { rotation };
        [short.x, short.y, short.z, short.w - 1.0].map(|value| self.pack(value))
    }

    /// The unit quaternion of [`Self::pack_rotation`].
    pub fn unpack_rotation(self, words: [i32; 4]) -> Quat {
        let parts = Vec4::from(words.map(|word| self.unpack(word))) + Vec4::W;
        parts.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
    }
}
