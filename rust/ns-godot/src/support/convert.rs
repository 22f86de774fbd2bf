//! Converts between Godot's value types and those that the engine-free crates use.

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};
use godot::classes::physics_server_3d::BodyAxis;
use godot::prelude::*;

/// The axis locks that stop a body's motion along the world's X, Y and Z.
pub const LINEAR_AXES: [BodyAxis; 3] = [BodyAxis::LINEAR_X, BodyAxis::LINEAR_Y, BodyAxis::LINEAR_Z];
/// The axis locks that stop a body's turning about the world's X, Y and Z.
pub const ANGULAR_AXES: [BodyAxis; 3] =
    [BodyAxis::ANGULAR_X, BodyAxis::ANGULAR_Y, BodyAxis::ANGULAR_Z];

/// A Godot value that has a counterpart in the core crates.
pub trait ToCore {
    type Core;

    fn to_core(self) -> Self::Core;
}

/// A value of the core crates that has a counterpart in Godot.
pub trait ToEngine {
    type Engine;

    fn to_engine(self) -> Self::Engine;
}

/// Each row has the Godot type, the core type, and the conversions to the core type and to Godot's.
macro_rules! counterparts {
    ($($engine:ty, $core:ty, |$value:ident| $to_core:expr, $to_engine:expr;)*) => {$(
        impl ToCore for $engine {
            type Core = $core;

            #[inline]
            fn to_core(self) -> $core {
                let $value = self;
                $to_core
            }
        }

        impl ToEngine for $core {
            type Engine = $engine;

            #[inline]
            fn to_engine(self) -> $engine {
                let $value = self;
                $to_engine
            }
        }
    )*};
}

counterparts! {
    bool, bool, |flag| flag, flag;
    i64, i64, |number| number, number;
    f32, f32, |number| number, number;
    GString, String, |text| text.to_string(), GString::from(&text);
    PackedFloat32Array, Vec<f32>, |list| list.to_vec(), list.into();
    PackedStringArray, Vec<String>, |list|
        list.as_slice().iter().map(GString::to_string).collect(),
        list.iter().map(GString::from).collect();
    Vector2, Vec2, |v| Vec2::new(v.x, v.y), Vector2::new(v.x, v.y);
    Vector3, Vec3, |v| Vec3::new(v.x, v.y, v.z), Vector3::new(v.x, v.y, v.z);
    Quaternion, Quat, |q| Quat::from_xyzw(q.x, q.y, q.z, q.w), Quaternion::new(q.x, q.y, q.z, q.w);
    Basis, Mat3, |m|
        Mat3::from_cols(m.col_a().to_core(), m.col_b().to_core(), m.col_c().to_core()),
        Basis::from_cols(m.x_axis.to_engine(), m.y_axis.to_engine(), m.z_axis.to_engine());
    Transform3D, Affine3A, |t|
        Affine3A::from_mat3_translation(t.basis.to_core(), t.origin.to_core()),
        Transform3D::new(Mat3::from(t.matrix3).to_engine(), Vec3::from(t.translation).to_engine());
}
