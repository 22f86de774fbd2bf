//! Finding `gdformat` and `gdlint`. Their version is fixed, because each formats a little differently.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, workspace};

const VERSION: &str = "4.5";

/// The tool on `PATH` if it is the right version, else the one in a private virtual environment.
pub fn tool(name: &str) -> Result<Command> {
    if is_right_version(Path::new(name)) {
        return Ok(Command::new(name));
    }
    let environment = workspace::cache()?.join(format!("gdtoolkit-{VERSION}"));
    let private = program(&environment, name);
    if !is_right_version(&private) {
        install(&environment).context("installing gdtoolkit, which needs Python 3 with venv")?;
    }
    Ok(Command::new(private))
}

fn is_right_version(tool: &Path) -> bool {
    process::output(Command::new(tool).arg("--version"))
        .is_ok_and(|version| version.contains(&format!(" {VERSION}.")))
}

fn program(environment: &Path, name: &str) -> PathBuf {
    let folder = if cfg!(windows) { "Scripts" } else { "bin" };
    environment.join(folder).join(name)
}

fn install(environment: &Path) -> Result<()> {
    eprintln!("Installing gdtoolkit into {}", environment.display());
    let python = ["python3", "python", "py"]
        .into_iter()
        .find(|name| process::output(Command::new(name).arg("--version")).is_ok())
        .context("no Python on PATH")?;
    process::run(Command::new(python).args(["-m", "venv", "--clear"]).arg(environment))?;
    let mut pip = Command::new(program(environment, "python"));
    pip.args(["-m", "pip", "install", "--quiet"]);
    process::run(pip.arg(format!("gdtoolkit=={VERSION}.*")))
}
