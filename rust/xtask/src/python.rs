//! Creates Python virtual environments, for the tools that are published as Python packages.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process;

/// The folder that holds the programs of a virtual environment.
pub fn programs(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts" } else { "bin" })
}

/// Makes a new virtual environment with `packages` in it, replacing any that is there.
pub fn install(environment: &Path, packages: &[&str]) -> Result<()> {
    eprintln!("Installing {} into {}", packages.join(" and "), environment.display());
    let python = ["python3", "python", "py"]
        .into_iter()
        .find(|name| process::output(Command::new(name).arg("--version")).is_ok())
        .context("no Python on PATH")?;
    process::run(Command::new(python).args(["-m", "venv", "--clear"]).arg(environment))?;
    let mut pip = Command::new(programs(environment).join("python"));
    process::run(pip.args(["-m", "pip", "install", "--quiet"]).args(packages))
}
