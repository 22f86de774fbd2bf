//! The rules, on a game with no engine.

#![allow(clippy::disallowed_methods, reason = "expected values need not be exact to the bit")]

mod aim_assist;
mod allocations;
mod focus;
mod geometry;
mod online;
mod random_play;
mod runner;
mod saved;
mod sight;
mod test_game;
