//! Servers and clients in one process, with no engine.

mod allocations;
mod character;
mod follower;
mod harness;
mod interaction;
mod lag_compensation;
mod prediction;
mod script;
mod sessions;
mod slider;
mod stored_files;
mod together;
mod vehicle;
