//! The rules, on a game with no engine.

mod allocations;
mod focus;
mod geometry;
mod online;
mod random_play;
mod runner;
mod saved;
mod sight;
mod stage;
