//! Building the extension's library, and naming it as the `.gdextension` does.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::workspace::{self, ADDON};
use crate::{files, process};

pub const MANIFEST: &str = "ns_gameplay.gdextension";

/// Which of Godot's builds loads a library.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The editor, and a game that it runs. This library carries the help.
    Editor,
    /// Exported games, debug and release alike. They would warn of a library with the help.
    Export,
}

impl Slot {
    /// This platform's library, from the addon's folder.
    pub fn file(self) -> Result<String> {
        let slot = match self {
            Self::Editor => "editor",
            Self::Export => "template_release",
        };
        let key = format!("{OS}.{slot}.{}", architecture());
        let manifest = fs::read_to_string(workspace::path(ADDON).join(MANIFEST))?;
        let (_, file) = manifest
            .lines()
            .filter_map(|line| line.split_once('='))
            .find(|(name, _)| name.trim() == key)
            .with_context(|| format!("{MANIFEST} lists no library for {key}"))?;
        Ok(file.trim().trim_matches('"').to_owned())
    }
}

/// This machine's architecture, as Godot names it.
pub fn architecture() -> &'static str {
    if ARCH == "aarch64" { "arm64" } else { ARCH }
}

/// Builds the development library and puts it in the addon. Returns where.
pub fn install() -> Result<PathBuf> {
    let installed = workspace::path(ADDON).join(Slot::Editor.file()?);
    files::copy(&build("debug", &[])?, &installed)?;
    Ok(installed)
}

/// Builds the optimised library for a slot. The next build overwrites it.
pub fn build_optimised(slot: Slot) -> Result<PathBuf> {
    match slot {
        Slot::Editor => build("release", &["--release"]),
        Slot::Export => build("release", &["--release", "--no-default-features"]),
    }
}

fn build(folder: &str, arguments: &[&str]) -> Result<PathBuf> {
    process::run(workspace::cargo(&["build", "-p", "ns-godot"]).args(arguments))?;
    let name = format!("{DLL_PREFIX}ns_gameplay{DLL_SUFFIX}");
    Ok(workspace::target()?.join(folder).join(name))
}
