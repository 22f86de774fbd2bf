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
use crate::{Character, CharacterError, CharacterHost, Hook};

/// Stages that nest deeper than this are taken to be an endless recursion. A script's own stack is
/// deep enough for this many.
const MAX_NESTING: usize = 16;
/// More post-processes than this in one stage are taken to be an endless chain.
const MAX_POST_PROCESSES: usize = 256;

/// A stage that has begun and not ended.
pub(super) struct RunningStage {
    pub stage: Hook,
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
        let stage = Hook::executable(name)?;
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
        self.run_stage(host, &stage, stage_object);
        Ok(())
    }

    /// Keeps the pending processors that `is_selected` accepts from running in the innermost stage.
    pub fn suppress(&self, is_selected: impl Fn(ObjectId) -> bool) -> Result<(), CharacterError> {
        for index in self.innermost_calls("suppressing a processor")? {
            let call = self.runner.borrow().calls[index];
            if call.status == CallStatus::Pending && is_selected(call.processor) {
                self.set_status(index, CallStatus::Suppressed);
            }
        }
        Ok(())
    }

    /// Queues `work` to run after the processors of the innermost stage.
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

    /// The processors of the innermost stage whose calls have this status, in order. `method` names the
    /// script's call, for the error that it gets outside a stage.
    pub fn processors_with_status(
        &self,
        status: CallStatus,
        method: &'static str,
    ) -> Result<Vec<ObjectId>, CharacterError> {
        let indices = self.innermost_calls(method)?;
        let calls = &self.runner.borrow().calls[indices];
        Ok(calls.iter().filter(|call| call.status == status).map(|call| call.processor).collect())
    }

    /// Runs the six stages that the environment processor nests in `prepare_data`.
    pub(super) fn run_environment_stages(&self, host: &impl CharacterHost) {
        for (stage, _) in Hook::ENVIRONMENT_STAGES {
            self.run_stage(host, stage, None);
            if *stage == Hook::SetGravity {
                self.core_mut().return_to_home_up();
            }
        }
    }

    /// Runs one stage, in the steps that are listed above.
    pub(crate) fn run_stage<H: CharacterHost>(
        &self,
        host: &H,
        stage: &Hook,
        stage_object: Option<&H::StageObject>,
    ) {
        let calls = self.queue_calls(host, stage);
        if calls.is_empty() && stage_object.is_none() {
            return;
        }

        // 1. The stage is pushed before the sort, because a script that is asked for its priority may
        // run another stage, which must count as nested.
        let depth = self.runner.borrow().stages.len();
        self.runner.borrow_mut().stages.push(RunningStage {
            stage: stage.clone(),
            calls: 0..0,
            post_processes: VecDeque::new(),
            post_process_count: 0,
        });
        self.sort_calls(host, calls.clone());
        self.runner.borrow_mut().stages[depth].calls = calls.clone();

        // 2. The stage object goes first.
        if let Some(object) = stage_object {
            self.run_script(None, || host.call_stage_object(object, "before_stage", None));
        }

        // 3. The processors run.
        for index in calls.clone() {
            let call = self.runner.borrow().calls[index];
            if call.status == CallStatus::Pending {
                self.set_status(index, CallStatus::Running);
                self.call_processor(host, call.processor, stage, stage_object);
                self.runner.borrow_mut().calls[index].status = CallStatus::Executed;
            }
        }

        // 4 and 5. The stage object and the post-processes have the last word.
        if let Some(object) = stage_object {
            self.run_script(None, || host.call_stage_object(object, stage.name(), stage_object));
            self.run_post_processes();
            self.run_script(None, || host.call_stage_object(object, "after_stage", None));
        }
        self.run_post_processes();

        let mut runner = self.runner.borrow_mut();
        runner.calls.truncate(calls.start);
        runner.stages.pop();
        if depth == 0 {
            runner.has_overflowed = false;
        }
    }

    /// Runs the innermost stage's post-processes, including any that they enqueue.
    #[inline]
    fn run_post_processes(&self) {
        let take_next = || self.runner.borrow_mut().stages.last_mut()?.post_processes.pop_front();
        while let Some(PostProcess { processor, work }) = take_next() {
            self.run_script(processor, work);
        }
    }

    /// The indices of the innermost stage's calls. Outside a stage, the error names `method`.
    fn innermost_calls(&self, method: &'static str) -> Result<Range<usize>, CharacterError> {
        let runner = self.runner.borrow();
        Ok(runner.stages.last().ok_or(CharacterError::NoStage(method))?.calls.clone())
    }
}
