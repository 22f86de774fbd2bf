//! Running a stage.
//!
//! 1. The processors that take part are sorted by priority.
//! 2. If the game has passed a stage object, that object's `before_stage` runs.
//! 3. Each processor runs, unless an earlier one has suppressed it. It may run other stages.
//! 4. The stage object's own method for the stage runs, and then the post-processes.
//! 5. The stage object's `after_stage` runs, and then any post-processes that it has enqueued.

use std::collections::VecDeque;
use std::ops::Range;

use ns_core::ObjectId;

use super::calls::CallStatus;
use crate::stock::{FollowUp, ProcessorFamily};
use crate::{Character, CharacterError, CharacterHost, Hook, Stage, StageObjectCall};

/// Stages that nest deeper than this are taken to be an endless recursion. A script's own stack is
/// deep enough for this many.
const MAX_NESTING: usize = 16;
/// More post-processes than this in one stage are taken to be an endless chain.
const MAX_POST_PROCESSES: usize = 256;

/// A stage that has begun and not ended.
pub(super) struct RunningStage {
    pub stage: Stage,
    /// The indices of the stage's calls. The range is empty until they have been sorted.
    calls: Range<usize>,
    post_processes: VecDeque<PostProcess>,
    /// How many post-processes have been enqueued, including those that have run.
    post_process_count: usize,
}

/// Work that a script wants done after all processors of a stage have run.
struct PostProcess {
    /// The processor that enqueued it, whose variables it may use.
    processor: Option<ObjectId>,
    work: Box<dyn FnOnce()>,
}

impl Character {
    /// Runs the stage `name` for the game, during a move or between two moves.
    pub fn execute_stage<H: CharacterHost>(
        &self,
        host: &H,
        name: &str,
        stage_object: Option<&H::StageObject>,
    ) -> Result<(), CharacterError> {
        let stage = Stage::executable(name)?;
        // After an overflow, the recursion unwinds without running any more stages.
        if self.runner.borrow().has_overflowed {
            return Ok(());
        }
        let depth = self.runner.borrow().stages.len();
        if depth >= MAX_NESTING {
            self.runner.borrow_mut().has_overflowed = true;
            return Err(CharacterError::EndlessNesting { stage: name.to_owned(), depth });
        }
        self.prepare_processors(host);
        self.run_stage_with_object(host, &stage, stage_object);
        Ok(())
    }

    /// Keeps the pending processors that `is_selected` accepts from running in the innermost stage.
    pub fn suppress(&self, is_selected: impl Fn(ObjectId) -> bool) -> Result<(), CharacterError> {
        for index in self.innermost_calls("suppressing a processor")? {
            let call = self.runner.borrow().calls[index];
            if call.status == CallStatus::Pending && is_selected(call.processor) {
                let mut runner = self.runner.borrow_mut();
                runner.calls[index].status = CallStatus::Suppressed;
                runner.add_to_trace(call.processor, true);
            }
        }
        Ok(())
    }

    /// Has `work` run after the processors of the innermost stage.
    pub fn enqueue_post_process(
        &self,
        work: impl FnOnce() + 'static,
    ) -> Result<(), CharacterError> {
        let processor = self.current_processor();
        let mut runner = self.runner.borrow_mut();
        let stage =
            runner.stages.last_mut().ok_or(CharacterError::NoStage("enqueue_post_process"))?;
        stage.post_process_count += 1;
        if stage.post_process_count > MAX_POST_PROCESSES {
            return Err(CharacterError::EndlessPostProcess(MAX_POST_PROCESSES));
        }
        stage.post_processes.push_back(PostProcess { processor, work: Box::new(work) });
        Ok(())
    }

    /// The processors that have yet to run in the innermost stage, in order.
    pub fn pending_processors(&self) -> Result<Vec<ObjectId>, CharacterError> {
        self.processors_with_status(CallStatus::Pending, "get_pending_processors")
    }

    /// The processors that have finished running in the innermost stage, in order.
    pub fn executed_processors(&self) -> Result<Vec<ObjectId>, CharacterError> {
        self.processors_with_status(CallStatus::Executed, "get_executed_processors")
    }

    /// Runs one of the built-in stages of a move.
    pub(crate) fn run_stage(&self, host: &impl CharacterHost, stage: &Stage) {
        self.run_stage_with_object(host, stage, None);
    }

    /// Does what a stock processor has asked for, now that it no longer borrows the state. It also
    /// suppresses the other processors of the same `family`.
    pub(super) fn run_follow_up(
        &self,
        host: &impl CharacterHost,
        family: Option<ProcessorFamily>,
        follow_up: FollowUp,
    ) {
        // Outside a stage there is nothing to suppress, so the errors are ignored.
        if follow_up == FollowUp::SuppressAll {
            self.suppress(|_| true).ok();
        } else if family.is_some() {
            let family_of = |id| self.core().state.processor(id)?.info.family;
            self.suppress(|other| family_of(other) == family).ok();
        }
        if follow_up == FollowUp::RunEnvironmentStages {
            for stage in &Stage::ENVIRONMENT {
                self.run_stage(host, stage);
                if *stage == Stage::SetGravity {
                    self.core_mut().return_to_home_up();
                }
            }
        }
    }

    fn run_stage_with_object<H: CharacterHost>(
        &self,
        host: &H,
        stage: &Stage,
        stage_object: Option<&H::StageObject>,
    ) {
        let hook = Hook::Stage(stage.clone());
        let calls = self.queue_calls(host, &hook);
        if calls.is_empty() && stage_object.is_none() {
            return;
        }
        let call_stage_object = |call| {
            if let Some(object) = stage_object {
                self.in_scope(None, || host.call_stage_object(object, stage, call));
            }
        };

        self.begin_stage(host, stage, calls.clone());
        call_stage_object(StageObjectCall::Before);
        for index in calls.clone() {
            self.run_call_if_pending(host, index, &hook, stage_object);
        }
        call_stage_object(StageObjectCall::Execute);
        self.run_post_processes();
        call_stage_object(StageObjectCall::After);
        self.run_post_processes();

        let mut runner = self.runner.borrow_mut();
        runner.calls.truncate(calls.start);
        runner.stages.pop();
        if runner.stages.is_empty() {
            runner.has_overflowed = false;
        }
    }

    /// Pushes a stage, and sorts its calls. It is pushed first because a script that is asked for its
    /// priority may run another stage, which must count as nested.
    fn begin_stage(&self, host: &impl CharacterHost, stage: &Stage, calls: Range<usize>) {
        self.runner.borrow_mut().stages.push(RunningStage {
            stage: stage.clone(),
            calls: 0..0,
            post_processes: VecDeque::new(),
            post_process_count: 0,
        });
        self.sort_calls(host, calls.clone());
        if let Some(running) = self.runner.borrow_mut().stages.last_mut() {
            running.calls = calls;
        }
    }

    fn run_call_if_pending<H: CharacterHost>(
        &self,
        host: &H,
        index: usize,
        hook: &Hook,
        stage_object: Option<&H::StageObject>,
    ) {
        let call = self.runner.borrow().calls[index];
        if call.status != CallStatus::Pending {
            return;
        }
        self.runner.borrow_mut().calls[index].status = CallStatus::Running;
        self.runner.borrow_mut().add_to_trace(call.processor, false);
        self.call_processor(host, call.processor, hook, stage_object);
        self.runner.borrow_mut().calls[index].status = CallStatus::Executed;
    }

    /// Runs the innermost stage's post-processes, including any that they enqueue.
    #[inline]
    fn run_post_processes(&self) {
        let take_next = || self.runner.borrow_mut().stages.last_mut()?.post_processes.pop_front();
        while let Some(PostProcess { processor, work }) = take_next() {
            self.in_scope(processor, work);
        }
    }

    /// `method` names the script's call, for the error that it gets outside a stage.
    fn processors_with_status(
        &self,
        status: CallStatus,
        method: &'static str,
    ) -> Result<Vec<ObjectId>, CharacterError> {
        let indices = self.innermost_calls(method)?;
        let calls = &self.runner.borrow().calls[indices];
        Ok(calls.iter().filter(|call| call.status == status).map(|call| call.processor).collect())
    }

    /// The indices of the innermost stage's calls. Outside a stage, the error names `method`.
    fn innermost_calls(&self, method: &'static str) -> Result<Range<usize>, CharacterError> {
        match self.runner.borrow().stages.last() {
            Some(stage) => Ok(stage.calls.clone()),
            None => Err(CharacterError::NoStage(method)),
        }
    }
}
