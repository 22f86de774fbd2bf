//! The symbol that Godot loads.
#![allow(unsafe_code, reason = "godot-rust's entry trait is unsafe")]

use godot::prelude::*;

struct NsGameplay;

#[gdextension]
unsafe impl ExtensionLibrary for NsGameplay {}
