//! The Godot classes of NsGameplay. They translate; the rules are in the engine-free crates.

mod editor;
mod entry;
mod help_warning;
mod interaction;
mod kcc;
mod mirror;
mod network;
mod predicted;
mod preset_loader;
mod runtime;
mod saving;
mod stepper;
mod support;
#[cfg(debug_assertions)]
mod test_hooks;
mod vehicle;
