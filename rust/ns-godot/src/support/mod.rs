//! The helpers that every system uses to talk to Godot: settings, errors, conversions, files and threads.

pub mod connection;

pub mod convert;
pub mod files;
pub mod freeze;
pub mod ids;
pub mod optional;
pub mod preset;
pub mod report;
pub mod setters;
pub mod settings;
pub mod synced_properties;
pub mod tables;
pub mod teleport;
pub mod threads;
pub mod tree;
pub mod variables;
pub mod visual;
