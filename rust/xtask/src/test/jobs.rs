//! Runs pieces of the test suite in parallel, one on each core.

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;

use super::engine::OUTSIDE_ANY_TEST;
use super::tally::{Outcome, Tally};

/// A piece of the suite that can run beside any other. It adds its results to the tally.
pub type Job<'a> = Box<dyn FnOnce(&mut Tally) + Send + 'a>;

/// All the jobs of one run.
#[derive(Default)]
pub struct Jobs<'a> {
    /// The jobs that keep a core busy. They start in this order, so put the long ones first.
    pub busy: Vec<Job<'a>>,
    /// The jobs that play in real time, and mostly wait for the clock. They run one after the
    /// other, on a thread of their own.
    pub real_time: Vec<Job<'a>>,
}

impl Jobs<'_> {
    /// Runs every job, and returns their combined results.
    pub fn run(self) -> Tally {
        let busy = Mutex::new(self.busy.into_iter());
        let real_time = Mutex::new(self.real_time.into_iter());
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let mut workers = vec![scope.spawn(|| work_through(&real_time))];
            for _ in 0..cores {
                workers.push(scope.spawn(|| work_through(&busy)));
            }
            let mut total = Tally::default();
            for worker in workers {
                total.merge(worker.join().expect("a job panicked"));
            }
            total
        })
    }
}

/// Runs jobs from `queue`, which other threads may share, until it is empty.
fn work_through<'a>(queue: &Mutex<impl Iterator<Item = Job<'a>>>) -> Tally {
    let take_next = || queue.lock().expect("nothing panics with the lock").next();
    let mut tally = Tally::default();
    while let Some(job) = take_next() {
        job(&mut tally);
    }
    tally
}

/// A job that reports the outcomes of its tests one by one. `group` labels them in the output.
pub fn many_tests<'a>(
    group: &str,
    run: impl FnOnce(&mut dyn FnMut(Outcome)) -> Result<()> + Send + 'a,
) -> Job<'a> {
    let group = group.to_owned();
    Box::new(move |tally| {
        let result = run(&mut |outcome| tally.report(&group, &outcome));
        if result.is_err() {
            tally.report(&group, &Outcome::from_result(OUTSIDE_ANY_TEST, result));
        }
    })
}

/// A job that is one test, which passes unless it returns an error.
pub fn one_test<'a>(
    group: &'a str,
    name: &str,
    test: impl FnOnce() -> Result<()> + Send + 'a,
) -> Job<'a> {
    let name = name.to_owned();
    Box::new(move |tally| tally.report(group, &Outcome::from_result(&name, test())))
}
