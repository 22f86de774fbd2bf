//! Reading Godot's log. Its exit code says nothing of errors, panics or leaks.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::process::Watched;

/// Real time for one test, import or step of a tour. Only a hang should reach it, even on a busy
/// machine.
pub const HANG_LIMIT: Duration = Duration::from_secs(180);
/// The same for the benchmarks and for the soak run.
pub const LONG_RUN_LIMIT: Duration = Duration::from_secs(2 * 3600);

/// How a tour's line for a step that went right begins.
pub const STEP_PASSED: &str = "ok ";
/// What the demo's server prints before its port.
pub const LISTENING: &str = "Listening on 127.0.0.1:";

/// Jolt warns of this when a busy machine keeps its worker waiting, and then carries on.
const BUSY_MACHINE: &str = "job system exceeded the maximum number of jobs";

/// Whether the line opens an error or a warning that says something of the addon.
pub fn is_error(line: &str) -> bool {
    let labels = ["ERROR:", "WARNING:", "SCRIPT ERROR:", "SHADER ERROR:"];
    labels.iter().any(|label| line.starts_with(label)) && !line.contains(BUSY_MACHINE)
}

/// Whether the line is one of the editor's progress bars, which alone are coloured in a pipe.
pub fn is_progress(line: &str) -> bool {
    line.contains("\x1b[1m") || line == "\x1b[0m"
}

/// godot-rust's report of a panic, or Rust's own.
pub fn is_panic(line: &str) -> bool {
    line.contains("[panic ") || line.contains(" panicked at ")
}

/// What is wrong with the way that Godot ended, if anything.
pub fn exit_fault(status: Option<ExitStatus>) -> Option<String> {
    match status {
        None => Some("Godot hung, and was stopped".to_owned()),
        Some(status) if status.success() => None,
        Some(status) => Some(format!("Godot failed or crashed ({status})")),
    }
}

/// Runs Godot to its end and returns what it printed. Fails, with the log, on a hang,
/// an exit code, an error, a warning or a panic.
pub fn run_clean(command: Command) -> Result<Vec<String>> {
    finish_clean(Watched::start(command, HANG_LIMIT)?)
}

/// As [`run_clean`], for the rest of a run that has begun.
pub fn finish_clean(mut godot: Watched) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    godot.allow(HANG_LIMIT);
    while let Some(line) = godot.next_line() {
        if line.starts_with(STEP_PASSED) {
            godot.allow(HANG_LIMIT);
        }
        lines.extend(Some(line).filter(|line| !line.is_empty()));
    }
    let fault = exit_fault(godot.finish()?).or_else(|| {
        let logged = lines.iter().any(|line| is_error(line) || is_panic(line));
        logged.then(|| "Godot logged an error or a warning".to_owned())
    });
    if let Some(fault) = fault {
        bail!("{fault}:\n{}", lines.join("\n"));
    }
    Ok(lines)
}
