//! Finds a Godot editor, and builds the commands that run it.
//!
//! The search tries `GODOT4_BIN`, then `PATH`, then the user's cache. If the cache has no Godot,
//! one is downloaded into it.

mod debian;
mod official;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};

const MINIMUM_VERSION: (u32, u32) = (4, 6);
/// The program that runs arm64 Linux programs.
pub const QEMU: &str = "qemu-aarch64-static";

/// A Godot editor that is new enough.
pub struct Godot {
    path: PathBuf,
    /// For a Godot that qemu runs, the folder of its system libraries.
    arm64_system: Option<PathBuf>,
}

impl Godot {
    pub fn find() -> Result<Self> {
        if let Some(path) = env::var_os("GODOT4_BIN").filter(|path| !path.is_empty()) {
            return Self::at(path.into()).context("GODOT4_BIN does not name a usable Godot");
        }
        let on_path =
            ["godot4", "godot", "Godot"].iter().find_map(|name| Self::at(name.into()).ok());
        match on_path {
            Some(godot) => Ok(godot),
            None => fetch().context("cannot fetch Godot: install it, and set GODOT4_BIN"),
        }
    }

    /// Debian's arm64 editor, under qemu.
    pub fn emulated_arm64() -> Result<Self> {
        let system = arm64_system()?;
        Ok(Self { path: system.join("bin/godot"), arm64_system: Some(system) })
    }

    /// The editor at `path`, or an error if it does not run or is too old.
    fn at(path: PathBuf) -> Result<Self> {
        let version = process::output(Command::new(&path).arg("--version"))?;
        let (major, minor) = MINIMUM_VERSION;
        ensure!(
            version.lines().any(is_supported),
            "{} is version {version}, and {major}.{minor} or later is needed",
            path.display()
        );
        Ok(Self { path, arm64_system: None })
    }

    /// The Linux release template: `GODOT4_TEMPLATE`, or the one that Debian puts beside the editor.
    pub fn release_template(&self) -> Option<PathBuf> {
        if !cfg!(target_os = "linux") {
            return None;
        }
        if let Some(path) = env::var_os("GODOT4_TEMPLATE").filter(|path| !path.is_empty()) {
            return Some(path.into());
        }
        let beside_editor = self.path.with_file_name("godot-template-release");
        beside_editor.exists().then_some(beside_editor)
    }

    /// The debug template that is beside `release_template`, under Debian's or Godot's name for it.
    pub fn debug_template(release_template: &Path) -> Option<PathBuf> {
        let name = release_template.file_name()?.to_str()?;
        let path = release_template.with_file_name(name.replace("release", "debug"));
        (path != release_template && path.exists()).then_some(path)
    }

    /// A command that runs this editor on `project`.
    pub fn command(&self, project: &Path) -> Command {
        let mut command = Command::new(&self.path);
        if let Some(system) = &self.arm64_system {
            let audio = system.join("lib/aarch64-linux-gnu/pulseaudio");
            command = Command::new(QEMU);
            command.arg("-L").arg(system).env("LD_LIBRARY_PATH", audio).arg(&self.path);
        }
        // `--no-header` silences godot-rust's banner as well as the engine's.
        command.arg("--no-header").arg("--path").arg(project);
        command
    }

    /// A command that runs `project` with no window, as fast as it can, with 60 frames to a
    /// simulated second.
    pub fn headless(&self, project: &Path) -> Command {
        let mut command = self.command(project);
        command.args(["--headless", "--fixed-fps", "60"]);
        command
    }
}

/// Returns a folder in which qemu finds an arm64 system's libraries: those of Debian's Godot.
pub fn arm64_system() -> Result<PathBuf> {
    process::output(Command::new(QEMU).arg("--version")).context(
        "this needs qemu. On Debian and Ubuntu, run `sudo apt-get install qemu-user-static`",
    )?;
    let prefix = workspace::cache()?.join("godot-debian-arm64");
    debian::unpack_once(&prefix, Some("arm64"))?;
    Ok(prefix.join("usr"))
}

/// Returns a Godot from the user's cache, downloading one if needed. On Linux it tries Debian's
/// build first, unless the official release is already there.
fn fetch() -> Result<Godot> {
    let cache = workspace::cache()?;
    let official = cache.join(format!("godot-{}", official::VERSION));
    if !official.exists() && cfg!(target_os = "linux") {
        match debian::fetch(&cache.join("godot-debian")).and_then(Godot::at) {
            Ok(godot) => return Ok(godot),
            Err(error) => eprintln!("Not using Debian's Godot: {error:#}"),
        }
    }
    Godot::at(official::fetch(official::RELEASES, &official)?)
}

fn is_supported(version: &str) -> bool {
    let mut numbers = version.split('.').map_while(|part| part.parse().ok());
    let Some(major) = numbers.next() else { return false };
    let Some(minor) = numbers.next() else { return false };
    (major, minor) >= MINIMUM_VERSION
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for version in ["4.6.stable.official.89cea1439", "4.6.3.stable", "4.10.dev"] {
            assert!(is_supported(version), "{version}");
        }
        for version in ["3.6.stable", "4.5.1.stable", "4", "", "not found"] {
            assert!(!is_supported(version), "{version}");
        }
    }
}
