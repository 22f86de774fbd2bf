//! A kinematic character whose movement is a stack of processors.
//!
//! A [`Character`] holds [`CharacterSettings`] and a [`CharacterState`]. [`Character::step`] makes one move, in which
//! processors decide the velocity, stage by stage, and `motion` sweeps the capsule through the
//! world. All that lies outside the character comes through a [`CharacterHost`]: geometry, the processors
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

pub use carriers::CharacterCarrier;
pub use character::{Character, CharacterCore, CharacterEvent};
pub use contact::{
    BodyImpulse, CharacterImpact, Closeness, ImpactLog, ImpulseTiming, MassProperties,
};
pub use data::{CharacterGround, CharacterHit, HitKind, MoveData};
pub use effects::{ExternalEffect, Momentum};
pub use error::{CharacterError, check_number, check_position, check_vector};
pub use host::{CharacterHost, CharacterWorld, Declarations, SourceChange, StageObjectCall};
pub use input::CharacterInput;
pub use input_range::{InputRange, InputRangeError};
pub use moving::MoveContext;
pub use network::BeforeRollback;
pub use orientation::{LookAngles, Orientation, Turning};
pub use preset::{CharacterPreset, ExistingProcessor, LoadedProcessor};
pub use processing::{Hook, Hooks, Stage, TraceEntry};
pub use save::{Identity, IdentityResolver, StateReference};
pub use seat_exit::SeatExit;
pub use settings::{CharacterBodySettings, CharacterSettings, FacingMode, RenderMode};
pub use state::{ActiveProcessor, CharacterState, EventCounts, ProcessorSource};
pub use step::{LONGEST_MOVE, SHORTEST_MOVE};
