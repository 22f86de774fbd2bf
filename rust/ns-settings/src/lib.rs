//! Settings, each declared once.
//!
//! A [`table!`] lists name, type, default, limits and help. From it come the struct that the
//! simulation reads, its serde form, a check of every value, and the Godot property.

pub mod atomic_file;
mod limits;
pub mod preset;
mod table;
mod value;
mod variables;

pub use limits::{Limits, Range, angle, flags, layers, range, unlimited};
pub use table::{Row, SettingError, Table, key};
pub use value::Value;
pub use variables::{Variable, VariableError, Variables};
