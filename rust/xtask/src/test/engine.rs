//! Runs the GDScript test runner in Godot, and turns its log into outcomes.
//!
//! The runner prints these lines:
//!
//! - `[test] <name>` when a test starts.
//! - `[fault] <reason>` for each failure.
//! - `[end] <count>` when a test ends, with the number of errors and warnings that the runner saw.
//! - `[done]` after the last test.
//!
//! This module detects what the runner cannot: panics, errors outside a test, leaks at exit,
//! crashes and hangs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::tally::Outcome;
use crate::backend::{Backend, FEATURE_TAGS_VARIABLE};
use crate::godot::Godot;
use crate::log::{self, HANG_LIMIT};
use crate::process::RunningProcess;

/// The name under which faults outside any test are reported.
pub const OUTSIDE_ANY_TEST: &str = "(outside any test)";

/// The settings of one Godot process that runs tests.
#[derive(Clone, Copy)]
pub struct TestRun<'a> {
    pub godot: &'a Godot,
    pub project: &'a Path,
    pub backend: Backend,
    /// The `res://` folder to search for tests.
    pub cases: &'a str,
    /// If it is not empty, only this folder of `cases` is searched.
    pub folder: &'a str,
    /// Only tests with this in their names run.
    pub filter: &'a str,
    /// A feature tag for which `tests/project.godot` overrides a setting.
    pub extra_feature: Option<&'a str>,
    /// The real time that one test may take.
    pub hang_limit: Duration,
    /// Added to Godot's command line.
    pub arguments: &'a [&'a str],
}

impl TestRun<'_> {
    /// Runs the tests, and reports each as it ends.
    pub fn execute(&self, report: impl FnMut(Outcome)) -> Result<()> {
        let home = tempfile::tempdir()?;
        let scene = "res://runner/runner.tscn";
        let command = self.backend.command(self.godot, self.project, scene, home.path());
        self.execute_command(command, report)
    }

    /// Like [`Self::execute`], with a command that starts the runner in some other way.
    pub fn execute_command(
        &self,
        mut command: Command,
        mut report: impl FnMut(Outcome),
    ) -> Result<()> {
        command.args(self.arguments).env("NS_CASES", self.cases).env("NS_FILTER", self.filter);
        command.env("NS_FOLDER", self.folder);
        if let Some(feature) = self.extra_feature {
            command.env(FEATURE_TAGS_VARIABLE, format!("{},{feature}", self.backend.feature()));
        }
        let mut godot = RunningProcess::start(command, HANG_LIMIT)?;

        let mut outside = Outcome::new(OUTSIDE_ANY_TEST);
        let mut running = None;
        let mut has_found_test = false;
        let mut is_done = false;
        while let Some(line) = godot.next_line() {
            if let Some(name) = line.strip_prefix("[test] ") {
                has_found_test = true;
                running = Some(Outcome::new(name));
                godot.reset_deadline(self.hang_limit);
            } else if let Some(errors_seen_by_runner) = line.strip_prefix("[end] ")
                && let Some(outcome) = running.take()
            {
                report(check_output(outcome, errors_seen_by_runner.parse()?));
                godot.reset_deadline(HANG_LIMIT);
            } else if line == "[done]" {
                is_done = true;
            } else if !line.is_empty() && !log::is_progress(&line) {
                let outcome = running.as_mut().unwrap_or(&mut outside);
                match line.strip_prefix("[fault] ") {
                    Some(fault) => outcome.faults.push(fault.to_owned()),
                    None => outcome.output.push(line),
                }
            }
        }

        let last = running.as_mut().unwrap_or(&mut outside);
        last.faults.extend(log::exit_fault(godot.finish()?));
        if !is_done {
            last.faults.push("the run ended early: any later tests did not run".to_owned());
        } else if !has_found_test && self.filter.is_empty() {
            // Without this fault, the Rust tests alone would make the whole run pass.
            last.faults.push(format!("{} holds no test", self.cases));
        }
        // A test that never ended has not been reported yet.
        if let Some(outcome) = running
            && !outcome.faults.is_empty()
        {
            report(outcome);
        }
        let outside = check_output(outside, 0);
        if !outside.faults.is_empty() {
            report(outside);
        }
        Ok(())
    }
}

/// Adds the faults that only the log shows: a panic, or more errors than the runner saw. If the
/// test passed, its expected errors are removed from its output.
fn check_output(mut outcome: Outcome, errors_seen_by_runner: usize) -> Outcome {
    let output = &mut outcome.output;
    if output.iter().any(|line| log::is_panic(line)) {
        outcome.faults.push("Rust panicked".to_owned());
    }
    let mut errors = output.iter().filter(|line| log::is_error(line));
    if let Some(line) = errors.nth(errors_seen_by_runner) {
        outcome.faults.push(format!("no test expected this: {line}"));
    }
    if outcome.faults.is_empty() {
        let mut in_error = false;
        output.retain(|line| {
            in_error = log::is_error(line) || (in_error && line.starts_with([' ', '\t']));
            !in_error
        });
    }
    outcome
}
