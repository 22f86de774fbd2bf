//! Reads Godot's log for errors, panics and leaks, none of which changes Godot's exit code.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::process::RunningProcess;

/// Real time for one test, import or step of a tour. Only a hang should reach it, even on a busy
/// machine.
pub const HANG_LIMIT: Duration = Duration::from_secs(180);
/// The real time allowed for the benchmarks, and for the soak run.
pub const LONG_RUN_LIMIT: Duration = Duration::from_secs(2 * 3600);

/// The start of the line that the demo's tour prints for each step that passes.
pub const STEP_PASSED: &str = "ok ";
/// What the demo's server prints before its port.
pub const LISTENING: &str = "Listening on 127.0.0.1:";

/// Jolt warns of this when a busy machine keeps its worker waiting, and then carries on.
const BUSY_MACHINE: &str = "job system exceeded the maximum number of jobs";

/// Whether the line starts an error or a warning. Jolt's [`BUSY_MACHINE`] warning does not count.
pub fn is_error(line: &str) -> bool {
    let labels = ["ERROR:", "WARNING:", "SCRIPT ERROR:", "SHADER ERROR:"];
    labels.iter().any(|label| line.starts_with(label)) && !line.contains(BUSY_MACHINE)
}

/// Whether the line is one of the editor's progress bars. They are the only lines that keep their
/// colour codes in a pipe.
pub fn is_progress(line: &str) -> bool {
    line.contains("\x1b[1m") || line == "\x1b[0m"
}

/// Whether the line reports a panic, in godot-rust's format or in Rust's own.
pub fn is_panic(line: &str) -> bool {
    line.contains("[panic ") || line.contains(" panicked at ")
}

/// Describes a hang, a crash or a failing exit code. A `status` of `None` means that Godot timed
/// out.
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
    finish_clean(RunningProcess::start(command, HANG_LIMIT)?)
}

/// Does the same as [`run_clean`] for a Godot that is already running.
pub fn finish_clean(mut godot: RunningProcess) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    godot.reset_deadline(HANG_LIMIT);
    while let Some(line) = godot.next_line() {
        if line.starts_with(STEP_PASSED) {
            godot.reset_deadline(HANG_LIMIT);
        }
        if !line.is_empty() {
            lines.push(line);
        }
    }
    if let Some(fault) = exit_fault(godot.finish()?) {
        bail!("{fault}:\n{}", lines.join("\n"));
    }
    if lines.iter().any(|line| is_error(line) || is_panic(line)) {
        bail!("Godot logged an error or a warning:\n{}", lines.join("\n"));
    }
    Ok(lines)
}
