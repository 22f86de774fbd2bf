//! `cargo xtask bench`: runs `tests/bench` with the release library, once on each physics backend.

use anyhow::{Result, bail, ensure};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::process::RunningProcess;
use crate::{files, log, project};

/// Project settings that give Godot one worker thread, which is its minimum. The benchmarks count
/// that thread's time too.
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
        let mut running = RunningProcess::start(command, log::LONG_RUN_LIMIT)?;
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
