//! `cargo xtask demo`: builds the library and starts the demo. With no display and no network mode,
//! it plays the demo's scripted tour instead.

use std::env;
use std::ffi::OsString;

use anyhow::Result;

use crate::backend::Backend;
use crate::godot::Godot;
use crate::workspace::DEMO;
use crate::{library, process, project, tour};

/// The demo's arguments that start a network game.
const MODES: [&str; 3] = ["--server", "--host", "--join"];
/// The demo's arguments that configure a network game.
const OPTIONS: [&str; 5] = ["--port", "--bind", "--delay", "--loss", "--until-empty"];

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<()> {
    let arguments = insert_separator(arguments);
    let has_flag = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let godot = Godot::find()?;
    library::install()?;
    let demo = project::prepare(&godot, DEMO)?;
    if has_display() || MODES.into_iter().any(has_flag) {
        let mut command = godot.command(&demo);
        if has_flag("--server") || !has_display() {
            command.arg("--headless");
        }
        return process::run(command.args(arguments));
    }
    println!("There is no display, so the demo plays its tour headless.");
    for line in tour::run(&godot, &demo, Backend::Jolt, arguments)? {
        println!("{line}");
    }
    Ok(())
}

/// Puts a `--` before the first of the demo's own arguments, so that Godot passes them on.
fn insert_separator(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.into_iter().collect();
    let is_own = |argument: &OsString| MODES.iter().chain(&OPTIONS).any(|own| argument == own);
    let first = arguments.iter().position(|argument| argument == "--" || is_own(argument));
    if let Some(index) = first
        && arguments[index] != "--"
    {
        arguments.insert(index, "--".into());
    }
    arguments
}

fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_demos_arguments_are_set_apart_from_godots() {
        let separated =
            |line: &str| insert_separator(line.split(' ').map(Into::into)).join(" ".as_ref());
        assert_eq!(separated("--verbose --join --port 1"), "--verbose -- --join --port 1");
        assert_eq!(separated("-- --host"), "-- --host");
        assert_eq!(separated("--verbose"), "--verbose");
    }
}
