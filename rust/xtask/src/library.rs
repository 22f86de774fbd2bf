//! Builds the extension's library for this machine.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use anyhow::Result;

use crate::manifest::GodotPlatform;
use crate::workspace::{self, ADDON};
use crate::{files, process};

/// Builds the development library and copies it into the addon. Returns the path of the copy.
pub fn install() -> Result<PathBuf> {
    let installed = workspace::path(ADDON).join(GodotPlatform::host().file()?);
    files::copy(&build("debug", &[])?, &installed)?;
    Ok(installed)
}

/// Builds the release library, and returns where it is.
pub fn build_optimised() -> Result<PathBuf> {
    build("release", &["--release"])
}

fn build(folder: &str, arguments: &[&str]) -> Result<PathBuf> {
    process::run(workspace::cargo(&["build", "-p", "ns-godot"]).args(arguments))?;
    let name = format!("{DLL_PREFIX}ns_gameplay{DLL_SUFFIX}");
    Ok(workspace::target()?.join(folder).join(name))
}
