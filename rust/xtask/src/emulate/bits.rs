//! Checks that the same inputs give the same bits on every platform.
//!
//! The tests named `print_seeded_runs` print a line for each tick of each run, such as
//! `state of character 3, tick 17: <hash of the saved state>`. They are run here, under qemu and
//! under Wine, and the lines are compared.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{ENGINE_FREE_CRATES, Wine};
use crate::cross::{CrossTarget, Toolchain};
use crate::{godot, workspace};

const LINE_START: &str = "state of ";

/// Returns whether every platform computed the same bits as this machine.
pub fn compare() -> Result<bool> {
    let toolchain = Toolchain::find()?;
    let mut arm64 = toolchain.cargo(CrossTarget::LinuxArm64, "test")?;
    arm64.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", godot::QEMU);
    arm64.env("QEMU_LD_PREFIX", godot::arm64_system()?);
    let mut windows = toolchain.cargo(CrossTarget::WindowsX86_64, "test")?;
    Wine::find()?.set_as_runner(&mut windows);

    let expected = tick_states(workspace::cargo(&["test"]))?;
    let mut is_same = true;
    for (platform, cargo) in [("Windows under Wine", windows), ("Linux arm64 under qemu", arm64)] {
        let actual = tick_states(cargo).with_context(|| format!("running on {platform}"))?;
        let differences = first_differences(&expected, &actual);
        if differences.is_empty() {
            println!("{platform} has this machine's bits on all {} ticks.", expected.len());
        }
        for tick in differences {
            println!("{platform} first differs in {tick}.");
            is_same = false;
        }
    }
    Ok(is_same)
}

/// Runs the `print_seeded_runs` tests with a `cargo test` command, and returns each tick's line.
fn tick_states(mut cargo: Command) -> Result<Vec<String>> {
    cargo.args(ENGINE_FREE_CRATES).args(["--test", "movement", "--test", "vehicle"]);
    cargo.args(["--", "--ignored", "--nocapture", "print_seeded_runs"]);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the seeded runs failed");
    let text = String::from_utf8_lossy(&output.stdout);
    // With one test thread, the test's name is printed in front of its first line of output.
    let lines = text.lines().filter_map(|line| line.split_once(LINE_START));
    let tick_states: Vec<_> = lines.map(|(_, state)| state.to_owned()).collect();
    ensure!(!tick_states.is_empty(), "the seeded runs printed no states");
    Ok(tick_states)
}

/// Names the first tick that differs, or is missing, in each run that has one.
fn first_differences<'a>(expected: &'a [String], actual: &[String]) -> Vec<&'a str> {
    let mut differences = Vec::new();
    let mut last_named_run = None;
    for (index, line) in expected.iter().enumerate() {
        let run = line.split(',').next();
        if actual.get(index) != Some(line) && run != last_named_run {
            let (run_and_tick, _) = line.split_once(':').unwrap_or((line, ""));
            differences.push(run_and_tick);
            last_named_run = run;
        }
    }
    differences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_is_named_with_its_first_tick_that_differs_or_is_missing() {
        let lines = |text: &str| text.split('|').map(str::to_owned).collect::<Vec<_>>();
        let expected = lines("car, tick 0: a|car, tick 1: b|car, tick 2: c|kart, tick 0: d");
        let actual = lines("car, tick 0: a|car, tick 1: x|car, tick 2: y");
        assert_eq!(first_differences(&expected, &actual), ["car, tick 1", "kart, tick 0"]);
        assert!(first_differences(&expected, &expected).is_empty());
    }
}
