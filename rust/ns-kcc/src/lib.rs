//! A kinematic character whose movement is a stack of processors.
//!
//! A [`Character`] holds [`Settings`] and a [`State`]. [`Character::step`] makes one move, in which
//! processors decide the velocity, stage by stage, and `motion` sweeps the capsule through the
//! world. All that lies outside the character comes through a [`Host`]: geometry, the processors
//! and their scripts.
//!
//! Scripts run in the middle of a move and call back into it. So every method takes `&self`, and
//! the state is borrowed for one native call at a time, never across a call of a script.

mod carriers;
mod character;
mod contact;
mod data;
mod effects;
mod error;
mod host;
mod input;
mod input_range;
mod motion;
mod moving;
mod network;
mod orientation;
mod overtaking;
mod poses;
mod preset;
mod processing;
mod rest;
mod save;
mod seat_exit;
mod settings;
mod state;
mod step;
pub mod stock;
mod velocity;
mod view;

pub use carriers::Carrier;
pub use character::{Character, Core, Event};
pub use contact::{Closeness, Impact, Impacts, Impulse, MassProperties, Timing};
pub use data::{Data, Ground, Hit, HitKind};
pub use effects::{Effect, Momentum};
pub use error::{Error, check_number, check_position, check_vector};
pub use host::{Change, Declarations, Host, Id, Moment, Surroundings};
pub use input::Input;
pub use input_range::{InputRange, InputRangeError};
pub use moving::Move;
pub use network::Rewind;
pub use orientation::{Look, Orientation, Turning};
pub use preset::{ExistingProcessor, LoadedProcessor, Preset};
pub use processing::{Hook, Hooks, Stage, TraceEntry};
pub use save::{Identity, Named, Names};
pub use seat_exit::SeatExit;
pub use settings::{BodySettings, FacingMode, RenderMode, Settings};
pub use state::{Interaction, Member, State, Tally};
pub use step::{LONGEST_MOVE, SHORTEST_MOVE};
