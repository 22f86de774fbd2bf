//! Converts between real numbers and the words of a [`Frame`](crate::Frame).
//!
//! Every word unpacks to a finite number, so a peer cannot send NaN or infinity this way.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, Vec4};

/// The precision of a quantised number, as the number of steps in each unit.
#[derive(Clone, Copy, Debug)]
pub struct Scale(pub f32);

impl Scale {
    /// The scale for an angle in radians, with `2^bits` steps in a turn.
    pub const fn angle(bits: u32) -> Self {
        Self((1 << bits) as f32 / TAU)
    }

    /// The step that is nearest to `value`. NaN gives zero, and a value past the range its end.
    pub fn pack(self, value: f32) -> i32 {
        (value * self.0).round() as i32
    }

    /// The value that a step stands for.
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

    /// Packs a quaternion so that the identity is all zeros, which is the cheapest to send.
    pub fn pack_rotation(self, rotation: Quat) -> [i32; 4] {
        // A quaternion and its negative are the same rotation.
        let short = if rotation.w < 0.0 { -rotation } else { rotation };
        [short.x, short.y, short.z, short.w - 1.0].map(|value| self.pack(value))
    }

    /// The reverse of [`Self::pack_rotation`]. The result always has unit length.
    pub fn unpack_rotation(self, words: [i32; 4]) -> Quat {
        let parts = Vec4::from(words.map(|word| self.unpack(word))) + Vec4::W;
        parts.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
    }
}
