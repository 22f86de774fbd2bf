//! `cargo xtask test`.

mod editor;
mod engine;
mod fixtures;
mod processes;
mod rust;
mod tally;

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;

use self::tally::{Outcome, Tally};
use crate::backend::Backend;
use crate::godot::Godot;
use crate::workspace::{self, DEMO, TESTS};
use crate::{library, log, package, project, tour};

pub struct Options {
    /// Only tests with this in their names run.
    pub filter: String,
    pub engine_only: bool,
    pub backends: Vec<Backend>,
}

/// These run again with physics on its own thread, which is too slow for all.
const THREADED: [&str; 5] = [
    "prefabs/test_seat_exits/test_a_seat_is_left_between_two_ticks",
    "robustness/test_conditions/test_a",
    "robustness/test_hostile/test_inside_the_tree",
    "vehicle/test_ground",
    "network/test_vehicles/test_a_crash",
];

/// Work that needs a Godot process or two, and can run beside any other.
type Job<'a> = Box<dyn FnOnce(&mut Tally) + Send + 'a>;

/// Returns whether the run passed.
pub fn run(options: &Options) -> Result<bool> {
    let mut tally = Tally::default();
    if !options.engine_only {
        tally.merge(rust::run(&options.filter)?);
    }
    match run_in_godot(options) {
        Ok(engine) => tally.merge(engine),
        Err(error) => tally.report("engine", &Outcome::of("set-up", Err(error))),
    }
    Ok(tally.conclude())
}

/// Runs the tests of `tests/soak` on the optimised library. Returns whether they passed.
pub fn soak(backend: Backend) -> Result<bool> {
    let godot = &Godot::find()?;
    let run = engine::TestRun {
        godot,
        project: &project::prepare_optimised(godot, "soak")?,
        backend,
        cases: "res://soak",
        filter: "",
        hang_limit: log::LONG_RUN_LIMIT,
        is_threaded: false,
        arguments: &["--fixed-fps", "30"],
    };
    let job = many_tests(backend.name(), move |report| run.execute(report));
    Ok(run_side_by_side(vec![job]).conclude())
}

fn run_in_godot(options: &Options) -> Result<Tally> {
    let godot = &Godot::find()?;
    let library = &library::install()?;
    let tests = &project::prepare(godot, TESTS)?;
    let demo = &workspace::path(DEMO);
    let wanted = |name: &str| name.contains(&options.filter);
    // A random play takes as long as this variable asks.
    let is_long_play = std::env::var_os("NS_PLAY_SECONDS").is_some();
    let engine_run = |backend| engine::TestRun {
        godot,
        project: tests,
        backend,
        cases: "res://cases",
        filter: &options.filter,
        is_threaded: false,
        hang_limit: if is_long_play { log::LONG_RUN_LIMIT } else { log::HANG_LIMIT },
        arguments: &[],
    };

    let mut jobs: Vec<Job> = Vec::new();
    for &backend in &options.backends {
        jobs.push(many_tests(backend.name(), move |report| engine_run(backend).execute(report)));
    }
    if wanted("processes/test_game") {
        let backend = options.backends[0];
        jobs.push(many_tests(backend.name(), move |report| {
            processes::run(engine_run(backend), report)
        }));
    }
    if editor::has_match(&options.filter)? {
        let run = engine_run(options.backends[0]);
        jobs.push(many_tests("editor", move |report| editor::run(run, library, report)));
    }
    for filter in THREADED.into_iter().filter(|name| wanted(&format!("threaded/{name}"))) {
        for &backend in &options.backends {
            let run = engine::TestRun { filter, is_threaded: true, ..engine_run(backend) };
            let group = format!("{}, threaded", backend.name());
            jobs.push(many_tests(&group, move |report| run.execute(report)));
        }
    }
    let name = "demo/tour";
    if wanted(name) {
        project::prepare(godot, DEMO)?;
        for &backend in &options.backends {
            let tour = move || tour::run(godot, demo, backend, []).map(drop);
            jobs.push(one_test(backend.name(), name, tour));
        }
    }
    let name = "demo/online";
    if wanted(name) {
        project::prepare(godot, DEMO)?;
        jobs.push(one_test("enet", name, || tour::run_online(godot, demo)));
    }
    let name = "package/first_project";
    if wanted(name) {
        jobs.push(one_test("zip", name, || package::rehearse(godot, library, &options.backends)));
    }
    let name = "package/exported_demo";
    if wanted(name) {
        match godot.release_template() {
            Some(template) => {
                let export = move || package::rehearse_export(godot, library, &template);
                jobs.push(one_test("zip", name, export));
            }
            None => println!("{}", package::NO_TEMPLATE),
        }
    }
    for fixture in fixtures::ALL {
        let name = format!("runner/fixtures/{}", fixture.0);
        if wanted(&name) {
            let backend = options.backends[0];
            let check = move || fixtures::check(engine_run(backend), fixture);
            jobs.push(one_test(backend.name(), &name, check));
        }
    }
    Ok(run_side_by_side(jobs))
}

fn many_tests<'a>(
    group: &str,
    run: impl FnOnce(&mut dyn FnMut(Outcome)) -> Result<()> + Send + 'a,
) -> Job<'a> {
    let group = group.to_owned();
    Box::new(move |tally| {
        let ran = run(&mut |outcome| tally.report(&group, &outcome));
        if ran.is_err() {
            tally.report(&group, &Outcome::of(engine::OUTSIDE, ran));
        }
    })
}

fn one_test<'a>(
    group: &'a str,
    name: &str,
    test: impl FnOnce() -> Result<()> + Send + 'a,
) -> Job<'a> {
    let name = name.to_owned();
    Box::new(move |tally| tally.report(group, &Outcome::of(&name, test())))
}

fn run_side_by_side(jobs: Vec<Job>) -> Tally {
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().expect("nothing panics with the lock").next();
    let work = || {
        let mut tally = Tally::default();
        while let Some(job) = next() {
            job(&mut tally);
        }
        tally
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let mut total = Tally::default();
        for worker in workers {
            total.merge(worker.join().expect("a job panicked"));
        }
        total
    })
}
