//! `cargo xtask demo`.

use std::env;
use std::ffi::OsString;

use anyhow::Result;

use crate::backend::Backend;
use crate::godot::Godot;
use crate::workspace::DEMO;
use crate::{library, process, project, tour};

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<()> {
    let godot = Godot::find()?;
    library::install()?;
    let demo = project::prepare(&godot, DEMO)?;
    if has_display() {
        return process::run(godot.command(&demo).args(arguments));
    }
    println!("There is no display, so the demo plays its tour headless.");
    for line in tour::run(&godot, &demo, Backend::Jolt, arguments)? {
        println!("{line}");
    }
    Ok(())
}

fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
