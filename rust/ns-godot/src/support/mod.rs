//! What every system needs to talk to Godot.
#![allow(dead_code, unused_imports, unused_macros)]

pub mod controller;
pub mod convert;
pub mod optional;
pub mod preset;
pub mod report;
pub mod settings;
pub mod variables;
