//! The paths of the checkout, of cargo's target folder and of the user's cache.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

/// The addon's folder, in the checkout and in any project that uses it.
pub const ADDON: &str = "addons/ns_gameplay";
pub const DEMO: &str = "godot-project";
pub const TESTS: &str = "tests";
/// A project such as a new user would write. Its `main.tscn` quits by itself, and prints nothing.
pub const FIRST_PROJECT: &str = "tests/first_project";

/// The real time allowed for a cargo command: enough for a cold build on a slow machine.
pub const BUILD_LIMIT: Duration = Duration::from_secs(60 * 60);

/// The absolute form of a path that is relative to the top of the checkout.
pub fn path(relative: &str) -> PathBuf {
    // Cargo's value at run time stays right when a built checkout is moved.
    let mut path = env::var_os("CARGO_MANIFEST_DIR")
        .map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    path.pop();
    path.pop();
    path.extend(Path::new(relative).components());
    path
}

/// Cargo's target folder, wherever it is configured to be: this program was built into it.
pub fn target() -> Result<PathBuf> {
    let program = env::current_exe()?;
    let target = program.ancestors().nth(2);
    Ok(target.context("run this with `cargo xtask`")?.to_owned())
}

/// The user's cache folder for the tools that are fetched.
pub fn cache() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let base = match env::consts::OS {
        "windows" => variable("LOCALAPPDATA").map(PathBuf::from),
        "macos" => env::home_dir().map(|home| home.join("Library/Caches")),
        _ => variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| env::home_dir().map(|home| home.join(".cache"))),
    };
    Ok(base.context("no cache folder")?.join("ns_gameplay"))
}

/// A cargo command that runs at the top of the checkout.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.args(arguments).current_dir(path(""));
    command
}
