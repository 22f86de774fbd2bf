//! The outcome of one test, and the totals of a run.

use std::fmt::Write;

use anyhow::Result;

/// How one test went.
#[derive(Debug)]
pub struct Outcome {
    pub name: String,
    /// The reasons why the test failed. Empty if it passed.
    pub faults: Vec<String>,
    /// The lines that the test printed.
    pub output: Vec<String>,
}

impl Outcome {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), faults: Vec::new(), output: Vec::new() }
    }

    /// The outcome of a test that fails by returning an error.
    pub fn from_result(name: &str, result: Result<()>) -> Self {
        let mut outcome = Self::new(name);
        if let Err(error) = result {
            outcome.faults = format!("{error:#}").split('\n').map(str::to_owned).collect();
        }
        outcome
    }
}

/// The number of tests that passed, and the names of those that failed.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: Vec<String>,
}

impl Tally {
    /// Counts an outcome and prints it. The text is printed in one piece, because jobs run in
    /// parallel.
    pub fn report(&mut self, group: &str, outcome: &Outcome) {
        /// The limit on printed lines. Without it, an error on every tick would hide the other
        /// results.
        const MAX_LINES: usize = 60;

        let verdict = if outcome.faults.is_empty() { "ok" } else { "FAILED" };
        let mut text = format!("{verdict:6} [{group}] {}", outcome.name);
        for (lines, margin) in [(&outcome.faults, ""), (&outcome.output, "| ")] {
            for line in lines.iter().take(MAX_LINES) {
                let _ = write!(text, "\n         {margin}{line}");
            }
            if lines.len() > MAX_LINES {
                let left = lines.len() - MAX_LINES;
                let _ = write!(text, "\n         {margin}... and {left} more lines");
            }
        }
        println!("{text}");
        self.count(group, outcome);
    }

    pub fn count(&mut self, group: &str, outcome: &Outcome) {
        if outcome.faults.is_empty() {
            self.passed += 1;
        } else {
            self.failed.push(format!("[{group}] {}", outcome.name));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed.extend(other.failed);
    }

    /// Prints the summary, and returns whether the run passed.
    pub fn print_summary(&self) -> bool {
        println!();
        for name in &self.failed {
            println!("FAILED {name}");
        }
        if self.passed == 0 && self.failed.is_empty() {
            println!("FAILED: no test matched");
        }
        println!("{} passed, {} failed", self.passed, self.failed.len());
        self.is_success()
    }

    pub fn is_success(&self) -> bool {
        self.passed > 0 && self.failed.is_empty()
    }
}
