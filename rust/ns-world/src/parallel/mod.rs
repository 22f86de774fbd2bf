//! Stepping many members of one phase on several threads.
//!
//! Only the main thread may call the engine or a script. So a step is cut into parts, and the part that
//! is plain computation becomes a [`Job`]:
//!
//! 1. *Prepare.* Each member reads the engine, readies the collision scene, and names its neighbours: the
//!    members that it may meet. One that needs the engine or a script in mid-step declines.
//! 2. *Join.* Members that may meet form an *island* ([`islands`]). If one of them has declined, the
//!    whole island stays on the main thread, because its members must take their turns in order.
//! 3. *Run.* The other islands' jobs run on all threads, against the scene as it is now ([`threads`]).
//!    If a job finds that it needs the engine after all, its whole island is undone.
//! 4. *Show.* The results are written to the nodes and the scene.
//! 5. *Finish.* In the order of the schedule, each of those members emits its signals, and each of the
//!    others takes its ordinary step.
//!
//! Nothing here depends on which thread runs an island, or when. So the results have the same bits with
//! any number of threads.

mod islands;
mod threads;

use std::any::Any;
use std::rc::Rc;

use ns_collision::{BodyId, SceneOverlay};
use ns_core::Tick;

use self::islands::Islands;
use self::threads::{QueuedJob, run_jobs};
pub use self::threads::{ThreadTask, Threads};
use crate::WorldSpace;
use crate::schedule::ScheduleEntry;

/// With fewer members than this, waking other threads would take longer than their steps do.
pub(crate) const MIN_PARALLEL_MEMBERS: usize = 24;
/// A member whose job came to nothing keeps to the main thread until the tick is a multiple of this. All
/// try again on the same tick, since each would otherwise keep its island there for the others.
const RETRY_PERIOD: Tick = 16;

/// The part of one member's step that can run on any thread.
pub trait Job: Any + Send {
    /// Runs it. Returns false if it needed something that only the main thread can find out.
    ///
    /// `has_later_neighbors` says whether other jobs are going to search `scene` after this one.
    fn run(&mut self, scene: &mut SceneOverlay, has_later_neighbors: bool) -> bool;
}

/// How far a member's step has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepProgress {
    /// The member must take its ordinary step, on the main thread.
    NeedsMainThread,
    /// Its job can run.
    HasJob,
    /// It has moved, and has signals to emit.
    HasSignals,
    /// Nothing is left to do in this tick.
    Finished,
}

/// A member whose step can be a [`Job`]. The methods are called in this order, all on the main thread.
///
/// Until a job's result is shown, the member may be told to take its ordinary step instead. That must
/// then give the same result as if none of these had been called.
pub trait ParallelStep {
    /// The member's physics space, and its body there.
    fn body_in_space(&self) -> Option<(Rc<dyn WorldSpace>, BodyId)>;

    /// Step 1. It adds to `neighbors` the bodies that must not move at the same time as this one, or in
    /// another order than the schedule's. Scripts may run.
    fn prepare_job(&self, delta: f32, neighbors: &mut Vec<BodyId>) -> StepProgress;

    /// Hands over the job, unless a script has spoilt it since. No script runs until it is back.
    fn take_job(&self) -> Option<Box<dyn Job>>;

    /// Takes the job back. Unless its result `is_kept`, this undoes whatever the job has done.
    fn return_job(&self, job: Box<dyn Job>, is_kept: bool);

    /// Step 4. Scripts may run. If one has moved the node meanwhile, this undoes the job.
    fn show_result(&self, delta: f32) -> StepProgress;

    /// Step 5. Scripts may run.
    fn emit_signals(&self, delta: f32);
}

/// One member, for the length of a phase.
struct PhaseMember {
    /// Its index among the phase's entries.
    entry: usize,
    /// It is `None` for a member that can only take an ordinary step.
    parts: Option<Rc<dyn ParallelStep>>,
    progress: StepProgress,
    /// The index of its space in [`ParallelPhase::spaces`].
    space: usize,
}

/// Runs the steps at the top of this file. Its lists keep their memory from tick to tick.
#[derive(Default)]
pub(crate) struct ParallelPhase {
    members: Vec<PhaseMember>,
    spaces: Vec<Rc<dyn WorldSpace>>,
    islands: Islands,
    neighbors: Vec<BodyId>,
}

impl ParallelPhase {
    /// Steps those of `entries` that are running. `step` makes the ordinary step of one.
    pub fn step(
        &mut self,
        entries: &[Rc<ScheduleEntry>],
        threads: &dyn Threads,
        (now, delta): (Tick, f32),
        step: &mut dyn FnMut(&ScheduleEntry),
    ) {
        self.prepare(entries, now, delta);
        self.run(entries, threads, now);

        // 4.
        for member in &mut self.members {
            if let (StepProgress::HasJob, Some(parts)) = (member.progress, &member.parts) {
                member.progress = parts.show_result(delta);
            }
        }

        // 5.
        for member in self.members.drain(..) {
            match (member.progress, member.parts) {
                (StepProgress::NeedsMainThread, _) => step(&entries[member.entry]),
                (StepProgress::HasSignals, Some(parts)) => parts.emit_signals(delta),
                _ => {}
            }
        }
        self.spaces.clear();
    }

    /// Step 1.
    fn prepare(&mut self, entries: &[Rc<ScheduleEntry>], now: Tick, delta: f32) {
        self.islands.clear();
        for (index, entry) in entries.iter().enumerate() {
            let Some(stepped) = entry.running_member() else { continue };
            let parts = stepped.as_parallel_step();
            self.neighbors.clear();
            let progress = match &parts {
                Some(parts) if now >= entry.next_job_tick.get() => {
                    parts.prepare_job(delta, &mut self.neighbors)
                }
                _ => StepProgress::NeedsMainThread,
            };
            if progress == StepProgress::Finished {
                continue;
            }
            // A member that has named neighbours, and then declined, has prepared for nothing.
            if progress == StepProgress::NeedsMainThread && !self.neighbors.is_empty() {
                entry.next_job_tick.set(next_retry(now));
                self.neighbors.clear();
            }
            let place = parts.as_ref().and_then(|parts| parts.body_in_space());
            let place = place.map(|(space, body)| (self.index_of(space), body));
            self.islands.add_member(place, &self.neighbors);
            self.members.push(PhaseMember {
                entry: index,
                parts,
                progress: if place.is_some() { progress } else { StepProgress::NeedsMainThread },
                space: place.map_or(0, |(space, _)| space),
            });
        }
    }

    /// Steps 2 and 3.
    fn run(&mut self, entries: &[Rc<ScheduleEntry>], threads: &dyn Threads, now: Tick) {
        self.islands.join();
        for (index, member) in self.members.iter().enumerate() {
            if member.progress == StepProgress::NeedsMainThread {
                self.islands.keep_on_main_thread(index);
            }
        }

        for (space_index, space) in self.spaces.iter().enumerate() {
            let mut jobs = Vec::new();
            for (index, member) in self.members.iter_mut().enumerate() {
                if member.progress != StepProgress::HasJob || member.space != space_index {
                    continue;
                }
                let parts = member.parts.as_ref();
                let parts = parts.filter(|_| !self.islands.is_on_main_thread(index));
                if let Some(job) = parts.and_then(|parts| parts.take_job()) {
                    let island = self.islands.island_of(index);
                    jobs.push(QueuedJob { member: index, island, job, has_failed: false });
                } else {
                    self.islands.keep_on_main_thread(index);
                    member.progress = StepProgress::NeedsMainThread;
                    entries[member.entry].next_job_tick.set(next_retry(now));
                }
            }

            let jobs = run_jobs(jobs, &**space, threads);
            for failed in jobs.iter().filter(|job| job.has_failed) {
                self.islands.keep_on_main_thread(failed.member);
            }
            for QueuedJob { member: index, job, .. } in jobs {
                let member = &mut self.members[index];
                let is_kept = !self.islands.is_on_main_thread(index);
                member
                    .parts
                    .iter()
                    .zip([job])
                    .for_each(|(parts, job)| parts.return_job(job, is_kept));
                if !is_kept {
                    member.progress = StepProgress::NeedsMainThread;
                    entries[member.entry].next_job_tick.set(next_retry(now));
                }
            }
        }
    }

    fn index_of(&mut self, space: Rc<dyn WorldSpace>) -> usize {
        self.spaces.iter().position(|known| Rc::ptr_eq(known, &space)).unwrap_or_else(|| {
            self.spaces.push(space);
            self.spaces.len() - 1
        })
    }
}

fn next_retry(now: Tick) -> Tick {
    (now + 1).next_multiple_of(RETRY_PERIOD)
}
