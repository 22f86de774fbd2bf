//! The vehicle's step, on a free rigid body among test levels.
#![cfg(test)]

mod ai;
mod allocations;
mod bench;
mod gearbox;
mod ground;
mod handling;
mod network;
mod presets;
mod published;
mod settings;
mod standing;
mod state;
