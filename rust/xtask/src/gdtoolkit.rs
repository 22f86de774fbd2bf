//! Finds or installs `gdformat` and `gdlint`. Their version is pinned, because each version formats
//! a little differently.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, python, workspace};

const VERSION: &str = "4.5";

/// A command that runs the tool `name`. It uses the one on `PATH` if that has the right version,
/// and otherwise installs one into a Python virtual environment in the user's cache.
pub fn tool(name: &str) -> Result<Command> {
    if is_right_version(Path::new(name)) {
        return Ok(Command::new(name));
    }
    let environment = workspace::cache()?.join(format!("gdtoolkit-{VERSION}"));
    let private = python::programs(&environment).join(name);
    if !is_right_version(&private) {
        python::install(&environment, &[&format!("gdtoolkit=={VERSION}.*")])
            .context("installing gdtoolkit, which needs Python 3 with venv")?;
    }
    Ok(Command::new(private))
}

fn is_right_version(tool: &Path) -> bool {
    process::output(Command::new(tool).arg("--version"))
        .is_ok_and(|version| version.contains(&format!(" {VERSION}.")))
}
