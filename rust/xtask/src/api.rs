//! `cargo xtask api`: runs a script in Godot that rewrites `docs/api.txt`, the listing of the
//! public API.

use anyhow::Result;

use crate::godot::Godot;
use crate::workspace::TESTS;
use crate::{library, log, project};

pub fn run() -> Result<()> {
    let godot = Godot::find()?;
    library::install()?;
    let mut command = godot.headless(&project::prepare(&godot, TESTS)?);
    command.args(["--script", "res://runner/write_api.gd"]);
    log::run_clean(command)?;
    println!("Wrote docs/api.txt. A line that has gone or changed breaks somebody's game.");
    Ok(())
}
