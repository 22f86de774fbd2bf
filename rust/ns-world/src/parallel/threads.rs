//! Runs islands of jobs on the main thread and on others.
//!
//! The jobs are cut into batches, which wait in one queue. Each thread takes batches until the queue is
//! empty. The main thread works too, and then waits only for the batches that others have begun. So a
//! pool whose threads are busy with something else cannot hold up the tick.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use ns_collision::{Scene, SceneOverlay};

use super::Job;
use crate::WorldSpace;

/// A batch has at least this many jobs, so that taking it costs little beside running it.
const MIN_BATCH_LENGTH: usize = 8;

/// Work that any number of threads can share.
pub type ThreadTask = Arc<dyn Fn() + Send + Sync>;

/// The engine's pool of threads.
pub trait Threads {
    /// Calls `task` once on each of at most `max_count` other threads, and returns without waiting.
    fn start(&self, task: ThreadTask, max_count: usize);
}

/// A job, and what is needed to give it back.
pub(super) struct QueuedJob {
    pub member: usize,
    pub island: usize,
    pub job: Box<dyn Job>,
    /// Whether it needs the main thread.
    pub has_failed: bool,
}

/// Some whole islands, one after the other.
struct Batch {
    jobs: Vec<QueuedJob>,
    scene: Arc<Scene>,
}

/// Runs `jobs`, which are all in `space`. Those of one island run in the order in which they are given.
pub(super) fn run_jobs(
    mut jobs: Vec<QueuedJob>,
    space: &dyn WorldSpace,
    threads: &dyn Threads,
) -> Vec<QueuedJob> {
    if jobs.is_empty() {
        return jobs;
    }
    jobs.sort_by_key(|job| job.island);
    let scene = Arc::new(space.take_scene());
    let batches = cut_into_batches(&mut jobs, &scene);
    let batch_count = batches.len();

    let queue = Mutex::new(batches);
    let (sender, finished) = mpsc::channel();
    let task: ThreadTask = Arc::new(move || {
        let take_batch = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
        while let Some(batch) = take_batch() {
            // The main thread listens until it has every batch.
            sender.send(batch.run()).ok();
        }
    });
    if batch_count > 1 {
        threads.start(task.clone(), batch_count - 1);
    }
    task();
    jobs.extend(finished.iter().take(batch_count).flatten());

    // Each batch has let go of the scene before it was sent back.
    space.restore_scene(Arc::into_inner(scene).unwrap_or_default());
    jobs
}

/// Empties `jobs`, which are sorted by their islands.
fn cut_into_batches(jobs: &mut Vec<QueuedJob>, scene: &Arc<Scene>) -> Vec<Batch> {
    let mut batches = Vec::new();
    while !jobs.is_empty() {
        let island = jobs[jobs.len().saturating_sub(MIN_BATCH_LENGTH)].island;
        let start = jobs.partition_point(|job| job.island < island);
        batches.push(Batch { jobs: jobs.drain(start..).collect(), scene: scene.clone() });
    }
    batches
}

impl Batch {
    fn run(mut self) -> Vec<QueuedJob> {
        let mut overlay = SceneOverlay::new(&self.scene);
        for island in self.jobs.chunk_by_mut(|a, b| a.island == b.island) {
            overlay.clear();
            let last = island.len() - 1;
            for (index, queued) in island.iter_mut().enumerate() {
                // After a panic, too, the job must go back to its member.
                let run = AssertUnwindSafe(|| queued.job.run(&mut overlay, index < last));
                queued.has_failed = !catch_unwind(run).unwrap_or(false);
            }
        }
        self.jobs
    }
}
