//! The values of a predicted script's properties: how they are compared, and how they are interpolated.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec3};
use ns_core::Variable;
use serde::{Deserialize, Serialize};

/// The value of a state property, or an argument of an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PropertyValue {
    /// A flag, a number, a vector, a rotation or a text.
    Simple(Variable),
    /// A `Transform3D`.
    Transform(Affine3A),
    /// A `Basis`. The translation is zero.
    Basis(Affine3A),
    /// Any other plain data, such as an array, in the engine's own binary format. It is compared
    /// exactly, and is not interpolated.
    Encoded(Vec<u8>),
}

/// Says what the numbers in a property mean, as far as that matters between two of its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NumberKind {
    /// Plain numbers.
    #[default]
    Linear,
    /// Angles in radians, which go the short way round.
    Radians,
    /// Angles in degrees, which go the short way round.
    Degrees,
}

impl NumberKind {
    /// The change that leads from one number to another.
    fn change(self, from: f32, to: f32) -> f32 {
        let full_turn = match self {
            Self::Linear => return to - from,
            Self::Radians => TAU,
            Self::Degrees => 360.0,
        };
        (to - from + full_turn / 2.0).rem_euclid(full_turn) - full_turn / 2.0
    }

    fn vector_change(self, from: Vec3, to: Vec3) -> Vec3 {
        Vec3::from_array([0, 1, 2].map(|axis| self.change(from[axis], to[axis])))
    }
}

impl PropertyValue {
    /// Whether the value is free of NaN and infinity.
    pub fn is_finite(&self) -> bool {
        match self {
            Self::Simple(value) => value.is_finite(),
            Self::Transform(pose) | Self::Basis(pose) => pose.is_finite(),
            Self::Encoded(_) => true,
        }
    }

    /// How far apart two values are, in their own unit. Values that have no distance give 1 if they
    /// differ, and 0 if not.
    pub(super) fn distance(&self, other: &Self) -> f32 {
        use Variable::Quaternion;
        match (self, other) {
            // A quaternion and its negative are the same rotation.
            (Self::Simple(Quaternion(a)), Self::Simple(Quaternion(b))) => {
                (*a - *b).length().min((*a + *b).length())
            }
            (Self::Simple(a), Self::Simple(b)) => a.distance(b),
            (Self::Transform(a), Self::Transform(b)) | (Self::Basis(a), Self::Basis(b)) => {
                let turn = (a.matrix3 - b.matrix3).abs().to_cols_array();
                turn.into_iter().fold(a.translation.distance(b.translation), f32::max)
            }
            (a, b) => f32::from(a != b),
        }
    }

    /// The value that is `fraction` of the way to `next`, or beyond it for a fraction above 1. A value
    /// that cannot change smoothly, such as an int, stays as it is.
    pub(super) fn interpolated(&self, next: &Self, fraction: f32, kind: NumberKind) -> Self {
        match (self, next) {
            _ if self == next => self.clone(),
            (Self::Simple(a), Self::Simple(b)) => Self::Simple(blend_simple(a, b, fraction, kind)),
            (Self::Transform(a), Self::Transform(b)) => {
                Self::Transform(blend_poses(a, b, fraction))
            }
            (Self::Basis(a), Self::Basis(b)) => Self::Basis(blend_poses(a, b, fraction)),
            _ => self.clone(),
        }
    }
}

fn blend_simple(from: &Variable, to: &Variable, fraction: f32, kind: NumberKind) -> Variable {
    use Variable::{Float, Quaternion, Vector2, Vector3};
    match (from, to) {
        (Float(a), Float(b)) if kind == NumberKind::Linear => {
            Float(a + (b - a) * f64::from(fraction))
        }
        (Float(a), Float(b)) => Float(a + f64::from(kind.change(*a as f32, *b as f32) * fraction)),
        (Vector2(a), Vector2(b)) => Vector2(a.lerp(*b, fraction)),
        (Vector3(a), Vector3(b)) => Vector3(*a + kind.vector_change(*a, *b) * fraction),
        (Quaternion(a), Quaternion(b)) if a.is_normalized() && b.is_normalized() => {
            Quaternion(a.slerp(*b, fraction))
        }
        _ => from.clone(),
    }
}

fn blend_poses(from: &Affine3A, to: &Affine3A, fraction: f32) -> Affine3A {
    let (from_scale, from_rotation, from_position) = from.to_scale_rotation_translation();
    let (to_scale, to_rotation, to_position) = to.to_scale_rotation_translation();
    let blended = Affine3A::from_scale_rotation_translation(
        from_scale.lerp(to_scale, fraction),
        from_rotation.normalize().slerp(to_rotation.normalize(), fraction),
        from_position.lerp(to_position, fraction),
    );
    // A transform that is scaled to nothing has no rotation.
    if blended.is_finite() { blended } else { *from }
}
