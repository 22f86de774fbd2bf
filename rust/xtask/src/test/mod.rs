//! `cargo xtask test`.
//!
//! 1. Build the library and import the tests' project.
//! 2. List the [`jobs`] that the filter selects, the long ones first.
//! 3. Run the jobs in parallel, and print a summary.

mod cases;
mod editor;
mod engine;
mod fixtures;
mod jobs;
mod processes;
mod rust;
mod tally;

use std::path::Path;

use anyhow::{Result, ensure};

use self::engine::TestRun;
use self::jobs::{Jobs, many_tests, one_test};
use self::tally::Outcome;
use crate::backend::Backend;
use crate::godot::Godot;
use crate::workspace::{self, DEMO, TESTS};
use crate::{library, log, package, project, tour};

pub struct TestOptions {
    /// Only tests with this in their names run.
    pub filter: String,
    pub engine_only: bool,
    pub backends: Vec<Backend>,
}

impl TestOptions {
    fn selects(&self, test_name: &str) -> bool {
        test_name.contains(&self.filter)
    }
}

/// The engine tests that run a second time, with physics on its own thread. That is too slow to do
/// for every test.
const THREADED: [&str; 5] = [
    "prefabs/test_seat_exits/test_a_seat_is_left_between_two_ticks",
    "robustness/test_conditions/test_a",
    "robustness/test_hostile/test_inside_the_tree",
    "vehicle/test_ground",
    "network/test_vehicles/test_a_crash",
];

/// The folder of engine tests that keeps all of Godot's worker threads, because it tests threads. The
/// others get one worker, since the cores are busy with other tests.
const FOLDER_WITH_WORKERS: &str = "robustness";

/// Runs the tests that `options` selects, and returns whether they passed.
pub fn run(options: &TestOptions) -> Result<bool> {
    let godot = &Godot::find()?;
    let library = &library::install()?;
    let project = &project::prepare(godot, TESTS)?;
    let demo = &workspace::path(DEMO);
    // This variable sets the length of the random play tests, so they may need a longer limit.
    let is_long_play = std::env::var_os("NS_PLAY_SECONDS").is_some();
    let run = TestRun {
        godot,
        project,
        backend: options.backends[0],
        cases: "res://cases",
        folder: "",
        filter: &options.filter,
        extra_feature: None,
        hang_limit: if is_long_play { log::LONG_RUN_LIMIT } else { log::HANG_LIMIT },
        arguments: &[],
    };
    let folders = cases::folders_with_match(&project.join("cases"), &options.filter)?;
    // Without this check, the Rust tests alone would make the whole run pass.
    ensure!(!folders.is_empty() || !options.filter.is_empty(), "{} holds no test", run.cases);

    let mut jobs = Jobs::default();
    add_folders(&mut jobs, run, &folders, options);
    if !options.engine_only {
        rust::build()?;
        jobs.busy.push(Box::new(|tally| {
            if let Err(error) = rust::run(&options.filter, tally) {
                tally.report("rust", &Outcome::from_result("cargo test", Err(error)));
            }
        }));
    }
    add_whole_games(&mut jobs, run, demo, options)?;
    add_packages(&mut jobs, godot, library, options);
    let top_folders = cases::folders_with_match(project, &options.filter)?;
    if top_folders.iter().any(|folder| folder == editor::CASES) {
        jobs.busy.push(many_tests("editor", move |report| editor::run(run, library, report)));
    }
    add_threaded(&mut jobs, run, options);
    add_fixtures(&mut jobs, run, options);
    Ok(jobs.run().print_summary())
}

/// Runs the tests of `tests/soak` on the optimised library. Returns whether they passed.
pub fn soak(backend: Backend) -> Result<bool> {
    let godot = &Godot::find()?;
    let run = TestRun {
        godot,
        project: &project::prepare_optimised(godot, "soak")?,
        backend,
        cases: "res://soak",
        folder: "",
        filter: "",
        hang_limit: log::LONG_RUN_LIMIT,
        extra_feature: None,
        arguments: &["--fixed-fps", "30"],
    };
    let job = many_tests(backend.name(), move |report| run.execute(report));
    Ok(Jobs { busy: vec![job], real_time: Vec::new() }.run().print_summary())
}

/// Adds the tests of `tests/cases`, with one Godot process for each folder and backend.
fn add_folders<'a>(
    jobs: &mut Jobs<'a>,
    run: TestRun<'a>,
    folders: &'a [String],
    options: &TestOptions,
) {
    for folder in folders {
        for &backend in &options.backends {
            let extra_feature = (folder != FOLDER_WITH_WORKERS).then_some("one_worker");
            let run = TestRun { backend, folder, extra_feature, ..run };
            jobs.busy.push(many_tests(backend.name(), move |report| run.execute(report)));
        }
    }
}

/// Adds the demo's tours, and the game between processes.
fn add_whole_games<'a>(
    jobs: &mut Jobs<'a>,
    run: TestRun<'a>,
    demo: &'a Path,
    options: &TestOptions,
) -> Result<()> {
    let godot = run.godot;
    if options.selects("processes/test_game") {
        let group = run.backend.name();
        jobs.real_time.push(many_tests(group, move |report| processes::run(run, report)));
    }
    let name = "demo/online";
    if options.selects(name) {
        project::prepare(godot, DEMO)?;
        jobs.real_time.push(one_test("enet", name, || tour::run_online(godot, demo)));
    }
    let name = "demo/tour";
    if options.selects(name) {
        project::prepare(godot, DEMO)?;
        for &backend in &options.backends {
            let tour = move || tour::run(godot, demo, backend, []).map(drop);
            jobs.busy.push(one_test(backend.name(), name, tour));
        }
    }
    Ok(())
}

/// Adds the checks of a package, which is made with the development library.
fn add_packages<'a>(
    jobs: &mut Jobs<'a>,
    godot: &'a Godot,
    library: &'a Path,
    options: &'a TestOptions,
) {
    let name = "package/exported_demo";
    if options.selects(name) {
        match godot.release_template() {
            Some(template) => {
                let export = move || package::test_export(godot, library, &template);
                jobs.busy.push(one_test("zip", name, export));
            }
            None => println!("{}", package::NO_TEMPLATE),
        }
    }
    let name = "package/first_project";
    if options.selects(name) {
        let first_project = || package::test_first_project(godot, library, &options.backends);
        jobs.busy.push(one_test("zip", name, first_project));
    }
}

/// Adds the [`THREADED`] tests.
fn add_threaded<'a>(jobs: &mut Jobs<'a>, run: TestRun<'a>, options: &TestOptions) {
    for filter in THREADED {
        if !options.selects(&format!("threaded/{filter}")) {
            continue;
        }
        for &backend in &options.backends {
            let (folder, _) = filter.split_once('/').unwrap_or_default();
            let extra_feature = Some("threaded_physics");
            let run = TestRun { backend, folder, filter, extra_feature, ..run };
            let group = format!("{}, threaded", backend.name());
            jobs.busy.push(many_tests(&group, move |report| run.execute(report)));
        }
    }
}

/// Adds the tests of the runner itself.
fn add_fixtures<'a>(jobs: &mut Jobs<'a>, run: TestRun<'a>, options: &TestOptions) {
    for fixture in fixtures::ALL {
        let (file, _) = fixture;
        let name = format!("runner/fixtures/{file}");
        if options.selects(&name) {
            let check = move || fixtures::check(run, fixture);
            jobs.busy.push(one_test(run.backend.name(), &name, check));
        }
    }
}
