//! The tests of the engine-free crates.

use std::time::Duration;

use anyhow::Result;

use super::tally::Tally;
use crate::process::Watched;
use crate::workspace;

/// Long enough for a cold build of the tests on a slow machine.
const LIMIT: Duration = Duration::from_secs(60 * 60);

pub fn run(filter: &str) -> Result<Tally> {
    let mut command = workspace::cargo(&["test", "--workspace", "--exclude", "ns-godot"]);
    command.args(["--no-fail-fast", "--", filter]);
    let mut cargo = Watched::start(command, LIMIT)?;
    let mut tally = Tally::default();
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
    if !succeeded && tally.failed.is_empty() {
        tally.failed.push("[rust] cargo test".to_owned());
    }
    Ok(tally)
}
