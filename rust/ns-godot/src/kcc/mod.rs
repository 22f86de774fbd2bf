//! The character controller's Godot classes.
//!
//! The character's rules are in `ns-kcc` and in `ns_world::character`. This folder only translates:
//!
//! - [`class`], [`data`], [`hit`], [`provider`] and [`processors`] are the classes that scripts see.
//! - [`node`] is the engine's side of one character: its [`body`], its [`drawing`] and its [`signals`].
//! - [`host`] gives a move the processors' scripts, and [`world`] gives it the physics space.
//! - [`root_motion`], [`motion_keys`] and [`ragdoll`] tie it to animations and skeletons.
//! - [`identities`] names nodes and resources in saved states and snapshots.
//!
//! A [`KCC`] shares its [`CharacterSimulation`] with the tick, so that the tick never has to bind the
//! node. Each bind costs a system call.

mod body;
mod class;
mod data;
mod declarations;
mod drawing;
mod filter;
mod handle;
mod hit;
mod host;
mod identities;
mod motion_keys;
mod node;
mod own_processors;
mod presence;
mod processors;
mod provider;
mod provider_sync;
mod ragdoll;
mod root_motion;
mod signals;
mod stock_modifiers;
mod world;

pub use self::class::KCC;
pub use self::node::{CharacterSimulation, KccNode};
pub use self::presence::simulation_of;
