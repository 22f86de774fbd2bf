//! Runs the Rust tests with `cargo test`, and counts the results in its output.

use anyhow::Result;

use super::tally::Tally;
use crate::process::{self, RunningProcess};
use crate::workspace;

/// Cargo's arguments for the tests. They include ns-godot, which has no Rust tests, because leaving
/// it out would change the features of the other crates and so build those again.
const CARGO_TEST: [&str; 2] = ["test", "--workspace"];

/// Builds the tests, so that running them beside the engine's does not start a compiler.
pub fn build() -> Result<()> {
    process::run(workspace::cargo(&CARGO_TEST).args(["--no-run", "--quiet"]))
}

/// Runs the tests that have `filter` in their names, and adds their results to `tally`.
pub fn run(filter: &str, tally: &mut Tally) -> Result<()> {
    let mut command = workspace::cargo(&CARGO_TEST);
    command.args(["--no-fail-fast", "--", filter]);
    let mut cargo = RunningProcess::start(command, workspace::BUILD_LIMIT)?;
    let failures_before = tally.failed.len();
    while let Some(line) = cargo.next_line() {
        let result = line.strip_prefix("test ");
        match result.and_then(|rest| rest.rsplit_once(" ... ")) {
            Some((_, "ok")) => tally.passed += 1,
            Some((name, "FAILED")) => tally.failed.push(format!("[rust] {name}")),
            _ => {}
        }
        let is_noise = ["running ", "test result: ok"].iter().any(|start| line.starts_with(start));
        if !line.is_empty() && !is_noise {
            println!("{line}");
        }
    }
    let succeeded = cargo.finish()?.is_some_and(|status| status.success());
    if !succeeded && tally.failed.len() == failures_before {
        tally.failed.push("[rust] cargo test".to_owned());
    }
    Ok(())
}
