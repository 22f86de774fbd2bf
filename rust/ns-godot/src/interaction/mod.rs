//! The interaction system's classes, and the scene tree as its rules see it.
//!
//! Each node keeps its state in a *link*, which the rules share through the [`registry`]. So no
//! node is bound while a script runs, and a script may call or free any of them at any time.

mod classes;
mod events;
mod game;
mod levels;
mod links;
mod network;
mod registry;
mod removals;
mod requests;
mod saving;
mod scene;
mod scripts;
mod seats;
mod set_up;

pub use self::network::publish;
