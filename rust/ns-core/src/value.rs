//! The types that a setting can have.

use std::fmt::Debug;

use glam::Vec3;

use crate::Limits;

/// A type that a setting can have.
pub trait Value: Sized + PartialEq {
    /// The type in which a script reads and writes the value. Every integer and every choice is an `i64`.
    type Plain: Debug;

    /// The names of a [`choice!`](crate::choice)'s variants, in order. Other types have none.
    const CHOICES: &'static [&'static str] = &[];

    /// The value as a script sees it.
    fn to_plain(&self) -> Self::Plain;

    /// Converts a script's value. Returns `None` if it is outside `limits`, or is not one of the choices.
    fn from_plain(plain: &Self::Plain, limits: &Limits) -> Option<Self>;
}

/// Implements [`Value`] for types that a script uses as they are. Each comes with its test of the limits.
macro_rules! plain_values {
    ($($kind:ty => $is_allowed:expr;)*) => {$(
        impl Value for $kind {
            type Plain = Self;

            fn to_plain(&self) -> Self {
                self.clone()
            }

            fn from_plain(plain: &Self, limits: &Limits) -> Option<Self> {
                let is_allowed: fn(&Self, &Limits) -> bool = $is_allowed;
                is_allowed(plain, limits).then(|| plain.clone())
            }
        }
    )*};
}

plain_values! {
    bool => |_, _| true;
    String => |_, _| true;
    Vec<String> => |_, _| true;
    f32 => |number, limits| limits.allows(*number);
    Vec3 => |vector, limits| vector.to_array().iter().all(|number| limits.allows(*number));
    Vec<f32> => |list, limits| list.iter().all(|number| limits.allows(*number));
}

/// A string that cannot be changed, and so is cloned with no allocation.
pub type Text = smol_str::SmolStr;

impl Value for Text {
    type Plain = String;

    fn to_plain(&self) -> String {
        self.to_string()
    }

    fn from_plain(plain: &String, _: &Limits) -> Option<Self> {
        Some(plain.into())
    }
}

impl Value for Vec<Text> {
    type Plain = Vec<String>;

    fn to_plain(&self) -> Vec<String> {
        self.iter().map(Text::to_string).collect()
    }

    fn from_plain(plain: &Vec<String>, _: &Limits) -> Option<Self> {
        Some(plain.iter().map(Text::from).collect())
    }
}

/// Implements [`Value`] for integer types, which a script uses as `i64`.
macro_rules! integer_values {
    ($($kind:ty),*) => {$(
        impl Value for $kind {
            type Plain = i64;

            fn to_plain(&self) -> i64 {
                i64::from(*self)
            }

            fn from_plain(plain: &i64, limits: &Limits) -> Option<Self> {
                if limits.allows(*plain as f32) { Self::try_from(*plain).ok() } else { None }
            }
        }
    )*};
}

integer_values!(i32, u32);

/// Declares an enum that a setting can hold. A script sees each variant as its position, so new
/// variants go at the end.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, ::serde::Serialize, ::serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $crate::Value for $name {
            type Plain = i64;

            const CHOICES: &'static [&'static str] = &[$(stringify!($variant)),+];

            fn to_plain(&self) -> i64 {
                *self as i64
            }

            fn from_plain(plain: &i64, _: &$crate::Limits) -> Option<Self> {
                [$(Self::$variant),+].get(usize::try_from(*plain).ok()?).copied()
            }
        }
    };
}
