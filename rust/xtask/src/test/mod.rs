//! `cargo xtask test`.

mod backend;
mod engine;
mod rust;
mod tally;

use std::thread;

use anyhow::Result;

pub use self::backend::Backend;
use self::tally::Tally;
use crate::godot::Godot;
use crate::workspace::TESTS;
use crate::{library, log, project};

pub struct Options {
    /// Only tests with this in their names run.
    pub filter: String,
    pub engine_only: bool,
    pub backends: Vec<Backend>,
}

/// Returns whether the run passed.
pub fn run(options: &Options) -> Result<bool> {
    let godot = Godot::find()?;
    let mut tally = Tally::default();
    if !options.engine_only {
        tally.merge(rust::run(&options.filter)?);
    }
    library::install()?;
    let project = project::prepare(&godot, TESTS)?;
    thread::scope(|scope| {
        let start = |&backend: &Backend| {
            let run = engine::Run {
                godot: &godot,
                project: &project,
                backend,
                cases: "res://cases",
                filter: &options.filter,
                hang_limit: log::HANG_LIMIT,
            };
            scope.spawn(move || {
                let mut tally = Tally::default();
                run.execute(|outcome| tally.report(backend.name(), outcome))?;
                anyhow::Ok(tally)
            })
        };
        let threads: Vec<_> = options.backends.iter().map(start).collect();
        for thread in threads {
            tally.merge(thread.join().expect("a backend's thread panicked")?);
        }
        anyhow::Ok(())
    })?;
    Ok(tally.conclude())
}
