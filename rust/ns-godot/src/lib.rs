//! The Godot classes of NsGameplay. They translate; the rules are in the engine-free crates.

mod carrying;
mod editor;
mod entry;
mod help_warning;
mod interaction;
mod kcc;
mod mechanism;
mod mirror;
mod network;
mod predicted;
mod preset_loader;
mod runtime;
mod saving;
mod stepper;
mod support;
mod surface;
#[cfg(debug_assertions)]
mod test_hooks;
mod vehicle;
