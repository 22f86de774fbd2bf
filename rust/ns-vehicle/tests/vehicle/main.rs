//! The vehicle's step, on a free rigid body among test levels.
#![cfg(test)]
#![allow(clippy::disallowed_methods, reason = "no test here compares bits between platforms")]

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
