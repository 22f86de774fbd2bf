//! The character controller's classes.
//!
//! [`KCC`] is a thin face on a [`simulation::CharacterSimulation`], which the stepper drives without binding
//! the node. For each call into the core, a [`host::KccHost`] stands for the engine and the scripts.

mod body;
mod class;
mod data;
mod drawing;
mod filter;
mod handle;
mod hit;
mod host;
mod inherited;
mod input_ranges;
mod names;
mod network;
mod own;
mod presence;
mod processors;
mod provider;
mod seating;
mod shared;
mod simulation;
mod stock_modifiers;
mod surroundings;
mod written;

pub use self::class::KCC;
pub use self::presence::simulation_of;
pub use self::simulation::CharacterSimulation;
