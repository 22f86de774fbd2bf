//! Settings tables: [`table!`](crate::table) declares each setting once, as one row.
//!
//! From the rows, the macro makes:
//!
//! 1. A struct with a field for each row, with its defaults and its serde form.
//! 2. An implementation of [`Row`] for each row, which holds the row's name and limits.
//! 3. An implementation of [`Table`], which checks every row.
//! 4. A *listing macro*, which passes the rows' names and help to another macro. `ns-godot` uses it
//!    to make a property for each row.

use crate::{Limits, Value};

/// A struct of settings, made by [`table!`](crate::table).
pub trait Table: Clone + Default + PartialEq + 'static {
    /// Checks every value, as is needed after reading the table from a file or a peer.
    fn check(&self) -> Result<(), SettingError>;
}

/// One setting of a [`Table`], picked by the [`key`] of its name.
pub trait Row<const KEY: u64>: Table {
    /// The setting's type.
    type Value: Value;
    /// The setting's name. It is the name of the field, of the Godot property and of the key in a preset.
    const NAME: &'static str;
    /// The values that the setting allows.
    const LIMITS: Limits;

    /// The setting's value.
    fn field(&self) -> &Self::Value;

    /// The setting's value, to write to.
    fn field_mut(&mut self) -> &mut Self::Value;

    /// The value that `plain` stands for, if this setting allows it.
    fn accept(plain: &<Self::Value as Value>::Plain) -> Result<Self::Value, SettingError> {
        Self::Value::from_plain(plain, &Self::LIMITS).ok_or_else(|| SettingError {
            name: Self::NAME,
            value: format!("{plain:?}"),
            allowed: match Self::Value::CHOICES {
                [] => Self::LIMITS.to_string(),
                names => format!("from 0 to {} ({})", names.len() - 1, names.join(", ")),
            },
        })
    }
}

/// The 64-bit FNV-1a hash of a setting's name. It picks a [`Row`], because a string cannot be a
/// generic argument. If two rows of one table had the same key, the table would not compile.
pub const fn key(name: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        rest = tail;
    }
    hash
}

/// A value that a setting does not allow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} cannot be {value}: it must be {allowed}")]
pub struct SettingError {
    /// The setting's name.
    pub name: &'static str,
    /// The refused value.
    pub value: String,
    /// The values that the setting allows.
    pub allowed: String,
}

/// Declares a struct of settings.
///
/// ```
/// use ns_core::{Table, angle, range, unlimited};
///
/// ns_core::table! {
///     /// How a door moves.
///     pub struct DoorSettings as door_table {
///         /// How long the door takes to open.
///         open_time: f32 = 0.4, range(0.0, 60.0, "s").slider(2.0);
///         ["Hinge"]
///         /// How far it swings.
///         swing: f32 = 90_f32.to_radians(), angle(0.0, 180.0);
///         /// Whether it opens both ways.
///         two_way: bool = false, unlimited();
///     }
/// }
///
/// # fn main() {
/// assert!(DoorSettings::default().check().is_ok());
/// assert!(DoorSettings { open_time: -1.0, ..Default::default() }.check().is_err());
/// # }
/// ```
///
/// A row is `name: type = default, limits;`, and `["Title"]` starts an inspector group. The name
/// after `as` becomes a macro at the crate's root, which hands the rows and their help to the
/// Godot class that exports them.
#[macro_export]
macro_rules! table {
    // A macro cannot write a `$` for the macro that it defines, so the last rule passes one in.
    (@expand ($dollar:tt) $(#[$meta:meta])* pub struct $table:ident as $listing:ident {
        $(
            $([$group:tt])?
            $(#[doc = $help:tt])+
            $name:ident: $kind:ty = $default:expr, $limits:expr;
        )+
    }) => {
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize, ::serde::Deserialize)]
        $(#[$meta])*
        #[serde(default, deny_unknown_fields)]
        pub struct $table {
            $($(#[doc = $help])+ pub $name: $kind,)+
        }

        impl Default for $table {
            fn default() -> Self {
                Self { $($name: $default,)+ }
            }
        }

        impl $crate::Table for $table {
            fn check(&self) -> Result<(), $crate::SettingError> {
                $(<Self as $crate::Row<{ $crate::key(stringify!($name)) }>>::accept(
                    &$crate::Value::to_plain(&self.$name),
                )?;)+
                Ok(())
            }
        }

        $(impl $crate::Row<{ $crate::key(stringify!($name)) }> for $table {
            type Value = $kind;
            const NAME: &'static str = stringify!($name);
            const LIMITS: $crate::Limits = $limits;

            fn field(&self) -> &$kind {
                &self.$name
            }

            fn field_mut(&mut self) -> &mut $kind {
                &mut self.$name
            }
        })+

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $listing {
            ($dollar callback:ident! { $dollar($dollar arguments:tt)* }) => {
                $dollar callback! {
                    $dollar($dollar arguments)*
                    { $($([$group])? $(#[doc = $help])+ $name)+ }
                }
            };
        }
    };
    (#$($rest:tt)*) => {
        $crate::table!(@expand ($) #$($rest)*);
    };
}
