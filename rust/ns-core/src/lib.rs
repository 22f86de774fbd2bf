//! The building blocks that every other crate uses.
//!
//! - Settings, each declared once. A [`table!`] lists a setting's name, type, default, limits and
//!   help. From it come the struct that the simulation reads, its serde form, a check of every
//!   value, and the Godot property.
//! - [`preset`] reads files of settings, and [`atomic_file`] writes any file safely.
//! - An [`Envelope`] gives a saved state its format version and its checksum.
//! - [`Variables`] holds the values that a game's scripts keep in a simulation's state.
//! - [`History`] keeps values by tick, and [`Ease`] hides a correction from the player.
//! - [`ObjectId`], [`PeerId`] and [`Tick`] name objects, machines and moments.

pub mod atomic_file;
mod easing;
mod envelope;
mod history;
mod id;
mod limits;
pub mod preset;
mod seat;
mod table;
mod value;
mod variables;

pub use easing::{Ease, remaining_fraction, smoothing_factor};
pub use envelope::{Envelope, EnvelopeError};
pub use history::{History, Sample};
pub use id::{ObjectId, PeerId, SERVER, Tick};
pub use limits::{Limits, Range, angle, flags, layers, range, unlimited};
pub use seat::SeatChange;
pub use table::{Row, SettingError, Table, key};
pub use value::{Text, Value};
pub use variables::{Variable, VariableError, Variables};
