//! Tests of the runner itself: each kind of fault must fail a run, and for its own reason.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::engine::{OUTSIDE_ANY_TEST, TestRun};
use super::tally::{Outcome, Tally};

/// The name of a file in `tests/runner/fixtures` without its `test_`, and the outcomes that the
/// file must give, in order.
pub type Fixture = (&'static str, &'static [ExpectedOutcome]);

/// The end of a test's name, and either a part of the reason why it fails or [`PASSES`].
type ExpectedOutcome = (&'static str, &'static str);

const PASSES: &str = "";

pub const ALL: &[Fixture] = &[
    (
        "in_a_test",
        &[
            ("failed_check", "test_in_a_test.gd:6: on purpose"),
            ("unequal_values", "expected 2, got 1"),
            ("unequal_types", "expected the int 1, got the String 1"),
            ("distant_vector", "within 1.0, got (0.0, 0.0, 0.0)"),
            ("nan_is_not_near", "got (nan"),
            ("nan_is_not_between", "got nan"),
            ("no_check", "made no check"),
            ("script_error_midway", "a script error ended the test"),
            ("engine_error", "unexpected error or warning: Index"),
            ("warning", "unexpected error or warning: on purpose"),
            ("error_that_never_comes", "1 time(s), got it 0"),
            ("error_that_comes_too_often", "1 time(s), got it 2"),
            ("panic_even_if_expected", "Rust panicked"),
            ("orphan_node", "leaked the node"),
            ("simulated_time_out", "timed out after 0.5"),
            ("sound_after_all_that", PASSES),
        ],
    ),
    ("parse_error", &[("parse_error", "does not compile"), (OUTSIDE_ANY_TEST, "Parse Error")]),
    ("no_function", &[("no_function", "has no test_ function")]),
    ("leaked_object", &[("it", PASSES), (OUTSIDE_ANY_TEST, "ObjectDB")]),
    ("leaked_rid", &[("it", PASSES), (OUTSIDE_ANY_TEST, "RID")]),
    ("hang", &[("it", "hung")]),
    // On Windows, a process that Godot kills has the exit code of success.
    ("crash", &[("it", if cfg!(windows) { "ended early" } else { "crashed" })]),
    ("early_quit", &[("it", "ended early")]),
    // These two have no file: they test a filter that matches nothing, and a folder with no tests.
    ("nothing_matches", &[]),
    ("zero_tests", &[(OUTSIDE_ANY_TEST, "holds no test")]),
];

/// Runs one fixture. Fails unless it gives the expected outcomes, and the run as a whole fails.
pub fn check(run: TestRun, &(name, expected): &Fixture) -> Result<()> {
    let filter = format!("test_{name}/");
    let mut run = TestRun { cases: "res://runner/fixtures", filter: &filter, ..run };
    match name {
        "hang" => run.hang_limit = Duration::from_millis(300),
        "zero_tests" => run = TestRun { cases: "res://support", filter: "", ..run },
        _ => {}
    }
    let mut outcomes = Vec::new();
    run.execute(|outcome| outcomes.push(outcome))?;

    for (outcome, &(name, reason)) in outcomes.iter().zip(expected) {
        let as_expected = outcome.name.ends_with(name) && has_reason(outcome, reason);
        ensure!(as_expected, "expected {name} to give {reason:?}, got {outcome:#?}");
    }
    let count = expected.len();
    ensure!(outcomes.len() == count, "expected {count} outcomes, got {outcomes:#?}");
    let mut tally = Tally::default();
    for outcome in &outcomes {
        tally.count("fixture", outcome);
    }
    ensure!(!tally.is_success(), "the run counted as a success");
    Ok(())
}

fn has_reason(outcome: &Outcome, reason: &str) -> bool {
    if reason == PASSES {
        return outcome.faults.is_empty();
    }
    outcome.faults.iter().any(|fault| fault.contains(reason))
}
