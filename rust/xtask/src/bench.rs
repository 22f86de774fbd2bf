//! `cargo xtask bench`.

use anyhow::{Result, bail, ensure};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::process::Watched;
use crate::{files, log, project};

/// The fewest workers that Godot runs with. Their time is counted too.
const ONE_WORKER: &str = "[threading]\nworker_pool/max_threads=1\n";

/// Prints the tables of the benchmarks with `filter` in their names, as they come.
pub fn run(filter: &str, backends: &[Backend]) -> Result<()> {
    let godot = Godot::find()?;
    let project = project::prepare_optimised(&godot, "bench")?;
    files::write(&project.join("override.cfg"), ONE_WORKER)?;
    for backend in backends {
        println!("## {}\n", backend.setting());
        let home = tempfile::tempdir()?;
        let mut command = backend.command(&godot, &project, "res://bench/bench.tscn", home.path());
        command.env("NS_FILTER", filter);
        let mut running = Watched::start(command, log::LONG_RUN_LIMIT)?;
        let mut is_clean = true;
        while let Some(line) = running.next_line() {
            println!("{line}");
            is_clean &= !log::is_error(&line) && !log::is_panic(&line);
        }
        if let Some(fault) = log::exit_fault(running.finish()?) {
            bail!(fault);
        }
        ensure!(is_clean, "Godot logged an error, so the figures do not count");
    }
    Ok(())
}
