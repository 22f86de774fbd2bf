//! The demo's scripted tour, which prints `ok <step>` or `FAILED <step>: why` for each step.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::log;

const SCENE: &str = "tour/tour.tscn";

/// Plays the tour headless, and returns what it printed.
pub fn run(
    godot: &Godot,
    demo: &Path,
    backend: Backend,
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<Vec<String>> {
    ensure!(demo.join(SCENE).exists(), "the demo has no {SCENE}");
    let home = tempfile::tempdir()?;
    let mut command = backend.command(godot, demo, &format!("res://{SCENE}"), home.path());
    command.args(arguments);
    let lines = log::run_clean(command)?;
    let printed = |word| lines.iter().any(|line| line.starts_with(word));
    ensure!(
        printed("ok ") && !printed("FAILED "),
        "the tour failed a step, or took none:\n{}",
        lines.join("\n")
    );
    Ok(lines)
}
