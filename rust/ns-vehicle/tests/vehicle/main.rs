//! The vehicle's step, on a free rigid body among test levels.
#![cfg(test)]
#![allow(clippy::disallowed_methods, reason = "expected values need not be exact to the bit")]

mod ai;
mod allocations;
mod bench;
mod collisions;
mod gearbox;
mod ground;
mod handling;
mod network;
mod presets;
mod published;
mod seeded_runs;
mod settings;
mod standing;
mod state;
mod threads;
