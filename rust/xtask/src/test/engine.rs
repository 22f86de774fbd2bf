//! One run of the GDScript runner, and the reading of its log.
//!
//! The runner prints `[test] name`, a `[fault] why` for each failure, `[end] n` with the number of
//! errors and warnings that it has judged, and `[done]` after the last test. What it cannot see or
//! survive is judged here: panics, errors outside a test, leaks at exit, crashes and hangs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::tally::Outcome;
use crate::backend::{Backend, FEATURES};
use crate::godot::Godot;
use crate::log::{self, HANG_LIMIT};
use crate::process::Watched;

/// The name under which faults outside any test are reported.
pub const OUTSIDE: &str = "(outside any test)";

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
        self.watch(self.backend.command(self.godot, self.project, scene, home.path()), report)
    }

    /// The same, with a command that starts the runner in some other way.
    pub fn watch(&self, mut command: Command, mut report: impl FnMut(Outcome)) -> Result<()> {
        command.args(self.arguments).env("NS_CASES", self.cases).env("NS_FILTER", self.filter);
        command.env("NS_FOLDER", self.folder);
        if let Some(feature) = self.extra_feature {
            command.env(FEATURES, format!("{},{feature}", self.backend.feature()));
        }
        let mut godot = Watched::start(command, HANG_LIMIT)?;

        let mut outside = Outcome::new(OUTSIDE);
        let mut running = None;
        let (mut found, mut done) = (false, false);
        while let Some(line) = godot.next_line() {
            if let Some(name) = line.strip_prefix("[test] ") {
                found = true;
                running = Some(Outcome::new(name));
                godot.allow(self.hang_limit);
            } else if let Some(judged) = line.strip_prefix("[end] ")
                && let Some(outcome) = running.take()
            {
                report(scan(outcome, judged.parse()?));
                godot.allow(HANG_LIMIT);
            } else if line == "[done]" {
                done = true;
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
        if !done {
            last.faults.push("the run ended early: any later tests did not run".to_owned());
        } else if !found && self.filter.is_empty() {
            // Otherwise the Rust tests' passes would hide this.
            last.faults.push(format!("{} holds no test", self.cases));
        }
        let rest = running.into_iter().chain([scan(outside, 0)]);
        rest.filter(|outcome| !outcome.faults.is_empty()).for_each(report);
        Ok(())
    }
}

/// Adds the faults that only the log shows, and hides the errors that a passing test expected.
fn scan(mut outcome: Outcome, judged: usize) -> Outcome {
    let output = &mut outcome.output;
    if output.iter().any(|line| log::is_panic(line)) {
        outcome.faults.push("Rust panicked".to_owned());
    }
    let mut errors = output.iter().filter(|line| log::is_error(line));
    if let Some(line) = errors.nth(judged) {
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
