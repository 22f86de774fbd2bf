//! The rules, on a game with no engine.

#![allow(clippy::disallowed_methods, reason = "no test here compares bits between platforms")]

mod allocations;
mod focus;
mod geometry;
mod online;
mod random_play;
mod runner;
mod saved;
mod sight;
mod stage;
