//! Running a stage: its order, suppression, nesting and post-processes.

use std::collections::VecDeque;

use super::Ids;
use crate::stock::{Family, Sequel};
use crate::{Character, Error, Hook, Host, Id, Moment, Stage};

/// No game nests stages this deep on purpose, and a script's stack holds it.
const DEEPEST_NESTING: usize = 16;
/// Nor does it enqueue this many post-processes in one stage.
const MOST_POST_PROCESSES: usize = 256;

/// A post-process, and the processor that enqueued it.
type PostProcess = (Option<Id>, Box<dyn FnOnce()>);

pub(super) struct Running {
    pub stage: Stage,
    /// The next to run is last.
    pending: Ids,
    executed: Ids,
    post_processes: VecDeque<PostProcess>,
    enqueued: usize,
}

impl Character {
    /// Runs the stage `name` for the game, in a move or between two.
    pub fn execute_stage<H: Host>(
        &self,
        host: &H,
        name: &str,
        object: Option<&H::StageObject>,
    ) -> Result<(), Error> {
        let stage = Stage::executable(name)?;
        let depth = self.processing.borrow().stages.len();
        if self.processing.borrow().has_overflowed {
            return Ok(());
        }
        if depth >= DEEPEST_NESTING {
            self.processing.borrow_mut().has_overflowed = true;
            return Err(Error::EndlessNesting { stage: name.to_owned(), depth });
        }
        if !self.is_busy() {
            self.prepare_processors(host);
        }
        self.run_stage_with(host, &stage, object);
        Ok(())
    }

    /// Keeps the pending processors that `is_suppressed` picks from running in the innermost stage.
    pub fn suppress(&self, is_suppressed: impl Fn(Id) -> bool) -> Result<(), Error> {
        let pending =
            self.in_stage("suppressing a processor", |running| running.pending.clone())?;
        for id in pending.into_iter().rev().filter(|id| is_suppressed(*id)) {
            self.in_stage("", |running| running.pending.retain(|it| *it != id))?;
            self.processing.borrow_mut().note(id, true);
        }
        Ok(())
    }

    /// Runs `work` when the innermost stage's processors have run.
    pub fn enqueue_post_process(&self, work: impl FnOnce() + 'static) -> Result<(), Error> {
        let scope = self.current_processor();
        self.in_stage("enqueue_post_process", |running| {
            running.enqueued += 1;
            if running.enqueued > MOST_POST_PROCESSES {
                return Err(Error::EndlessPostProcess(MOST_POST_PROCESSES));
            }
            running.post_processes.push_back((scope, Box::new(work)));
            Ok(())
        })?
    }

    /// The processors that have yet to run in the innermost stage, in order.
    pub fn pending_processors(&self) -> Result<Vec<Id>, Error> {
        self.in_stage("get_pending_processors", |running| {
            running.pending.iter().rev().copied().collect()
        })
    }

    /// The processors that have finished their turns in the innermost stage, in order.
    pub fn executed_processors(&self) -> Result<Vec<Id>, Error> {
        self.in_stage("get_executed_processors", |running| running.executed.to_vec())
    }

    /// Runs a built-in stage.
    pub(crate) fn run_stage(&self, host: &impl Host, stage: &Stage) {
        self.follow_edits(host);
        if self.core().state.has_hook(&Hook::Stage(stage.clone())) {
            self.run_stage_with(host, stage, None);
        }
    }

    /// Does what a stock processor has asked for, now that it has let go of the state.
    pub(super) fn follow_up(&self, host: &impl Host, family: Option<Family>, sequel: Sequel) {
        let family_of = |id| self.core().state.member(id).and_then(|it| it.traits.family);
        let has_pending = self.innermost(|running| !running.pending.is_empty()) == Some(true);
        if has_pending && (family.is_some() || sequel == Sequel::SuppressAll) {
            self.suppress(|other| sequel == Sequel::SuppressAll || family_of(other) == family).ok();
        }
        if sequel == Sequel::NestEnvironment {
            for stage in &Stage::ENVIRONMENT {
                self.run_stage(host, stage);
                if *stage == Stage::SetGravity {
                    self.core_mut().return_to_home_up();
                }
            }
        }
    }

    fn run_stage_with<H: Host>(&self, host: &H, stage: &Stage, object: Option<&H::StageObject>) {
        let hook = Hook::Stage(stage.clone());
        let (pending, executed, post_processes) = Default::default();
        let running =
            Running { stage: stage.clone(), pending, executed, post_processes, enqueued: 0 };
        // The stage is open while priorities are asked for, so that nesting from there is counted.
        self.processing.borrow_mut().stages.push(running);
        let takers = self.takers(host, &hook);
        self.innermost(|running| running.pending = takers.into_iter().rev().collect());
        let give_turn = |moment| {
            if let Some(object) = object {
                self.within(None, || host.call_stage_object(object, stage, moment));
            }
        };

        give_turn(Moment::Before);
        while let Some(id) = self.innermost(|running| running.pending.pop()).flatten() {
            self.processing.borrow_mut().note(id, false);
            self.call(host, id, &hook, object);
            self.innermost(|running| running.executed.push(id));
        }
        give_turn(Moment::Execute);
        self.run_post_processes();
        give_turn(Moment::After);
        self.run_post_processes();

        let mut processing = self.processing.borrow_mut();
        processing.stages.pop();
        processing.has_overflowed &= !processing.stages.is_empty();
    }

    fn run_post_processes(&self) {
        while let Some((scope, work)) = self.innermost(|it| it.post_processes.pop_front()).flatten()
        {
            self.within(scope, work);
        }
    }

    fn innermost<R>(&self, work: impl FnOnce(&mut Running) -> R) -> Option<R> {
        self.processing.borrow_mut().stages.last_mut().map(work)
    }

    fn in_stage<R>(
        &self,
        call: &'static str,
        work: impl FnOnce(&mut Running) -> R,
    ) -> Result<R, Error> {
        self.innermost(work).ok_or(Error::NoStage(call))
    }
}
