//! Running a stage: its order, suppression, nesting and post-processes.

use std::collections::VecDeque;
use std::ops::Range;

use ns_core::ObjectId;

use super::turns::Progress;
use crate::stock::{FollowUp, ProcessorFamily};
use crate::{Character, CharacterError, CharacterHost, Hook, Stage, StageObjectCall};

/// No game nests stages this deep on purpose, and a script's stack holds it.
const DEEPEST_NESTING: usize = 16;
/// Nor does it enqueue this many post-processes in one stage.
const MAX_POST_PROCESSES: usize = 256;

/// A post-process, and the processor that enqueued it.
type PostProcess = (Option<ObjectId>, Box<dyn FnOnce()>);

pub(super) struct RunningStage {
    pub stage: Stage,
    /// Its part of the list of turns. It is empty until they are in order.
    turns: Range<usize>,
    post_processes: VecDeque<PostProcess>,
    enqueued: usize,
}

impl Character {
    /// Runs the stage `name` for the game, in a move or between two.
    pub fn execute_stage<H: CharacterHost>(
        &self,
        host: &H,
        name: &str,
        object: Option<&H::StageObject>,
    ) -> Result<(), CharacterError> {
        let stage = Stage::executable(name)?;
        let depth = self.processing.borrow().stages.len();
        if self.processing.borrow().has_overflowed {
            return Ok(());
        }
        if depth >= DEEPEST_NESTING {
            self.processing.borrow_mut().has_overflowed = true;
            return Err(CharacterError::EndlessNesting { stage: name.to_owned(), depth });
        }
        if !self.is_busy() {
            self.prepare_processors(host);
        }
        self.run_stage_with(host, &stage, object);
        Ok(())
    }

    /// Keeps the pending processors that `is_suppressed` picks from running in the innermost stage.
    pub fn suppress(&self, is_suppressed: impl Fn(ObjectId) -> bool) -> Result<(), CharacterError> {
        for at in self.in_stage("suppressing a processor", |running| running.turns.clone())? {
            let turn = self.processing.borrow().turns[at];
            if turn.progress == Progress::Pending && is_suppressed(turn.processor) {
                let mut processing = self.processing.borrow_mut();
                processing.turns[at].progress = Progress::Suppressed;
                processing.note(turn.processor, true);
            }
        }
        Ok(())
    }

    /// Runs `work` when the innermost stage's processors have run.
    pub fn enqueue_post_process(
        &self,
        work: impl FnOnce() + 'static,
    ) -> Result<(), CharacterError> {
        let scope = self.current_processor();
        self.in_stage("enqueue_post_process", |running| {
            running.enqueued += 1;
            if running.enqueued > MAX_POST_PROCESSES {
                return Err(CharacterError::EndlessPostProcess(MAX_POST_PROCESSES));
            }
            running.post_processes.push_back((scope, Box::new(work)));
            Ok(())
        })?
    }

    /// The processors that have yet to run in the innermost stage, in order.
    pub fn pending_processors(&self) -> Result<Vec<ObjectId>, CharacterError> {
        self.processors_in_stage("get_pending_processors", Progress::Pending)
    }

    /// The processors that have finished their turns in the innermost stage, in order.
    pub fn executed_processors(&self) -> Result<Vec<ObjectId>, CharacterError> {
        self.processors_in_stage("get_executed_processors", Progress::Executed)
    }

    pub(crate) fn run_stage(&self, host: &impl CharacterHost, stage: &Stage) {
        self.run_stage_with(host, stage, None);
    }

    /// Does what a stock processor has asked for, now that it has let go of the state.
    pub(super) fn follow_up(
        &self,
        host: &impl CharacterHost,
        family: Option<ProcessorFamily>,
        sequel: FollowUp,
    ) {
        let family_of = |id| self.core().state.member(id).and_then(|it| it.traits.family);
        let has_others = || self.innermost(|running| running.turns.len() > 1) == Some(true);
        if (family.is_some() || sequel == FollowUp::SuppressAll) && has_others() {
            self.suppress(|other| sequel == FollowUp::SuppressAll || family_of(other) == family)
                .ok();
        }
        if sequel == FollowUp::NestEnvironment {
            for stage in &Stage::ENVIRONMENT {
                self.run_stage(host, stage);
                if *stage == Stage::SetGravity {
                    self.core_mut().return_to_home_up();
                }
            }
        }
    }

    fn run_stage_with<H: CharacterHost>(
        &self,
        host: &H,
        stage: &Stage,
        object: Option<&H::StageObject>,
    ) {
        let hook = Hook::Stage(stage.clone());
        let turns = self.add_turns(host, &hook);
        if turns.is_empty() && object.is_none() {
            return;
        }
        // The stage is open while priorities are asked for, so that nesting from there is counted.
        self.processing.borrow_mut().stages.push(RunningStage {
            stage: stage.clone(),
            turns: 0..0,
            post_processes: VecDeque::new(),
            enqueued: 0,
        });
        self.order_turns(host, turns.clone());
        self.innermost(|running| running.turns = turns.clone());
        let give_turn = |moment| {
            if let Some(object) = object {
                self.within(None, || host.call_stage_object(object, stage, moment));
            }
        };

        give_turn(StageObjectCall::Before);
        for at in turns.clone() {
            self.take_turn(host, at, &hook, object);
        }
        for moment in [StageObjectCall::Execute, StageObjectCall::After] {
            give_turn(moment);
            self.run_post_processes();
        }

        let mut processing = self.processing.borrow_mut();
        processing.turns.truncate(turns.start);
        processing.stages.pop();
        processing.has_overflowed &= !processing.stages.is_empty();
    }

    fn take_turn<H: CharacterHost>(
        &self,
        host: &H,
        at: usize,
        hook: &Hook,
        object: Option<&H::StageObject>,
    ) {
        let turn = self.processing.borrow().turns[at];
        if turn.progress == Progress::Pending {
            let set = |progress| self.processing.borrow_mut().turns[at].progress = progress;
            set(Progress::Running);
            self.processing.borrow_mut().note(turn.processor, false);
            self.call(host, turn.processor, hook, object);
            set(Progress::Executed);
        }
    }

    fn processors_in_stage(
        &self,
        call: &'static str,
        progress: Progress,
    ) -> Result<Vec<ObjectId>, CharacterError> {
        let places = self.in_stage(call, |running| running.turns.clone())?;
        let turns = &self.processing.borrow().turns[places];
        Ok(turns
            .iter()
            .filter(|turn| turn.progress == progress)
            .map(|turn| turn.processor)
            .collect())
    }

    #[inline]
    fn run_post_processes(&self) {
        while let Some((scope, work)) = self.innermost(|it| it.post_processes.pop_front()).flatten()
        {
            self.within(scope, work);
        }
    }

    fn innermost<R>(&self, work: impl FnOnce(&mut RunningStage) -> R) -> Option<R> {
        self.processing.borrow_mut().stages.last_mut().map(work)
    }

    fn in_stage<R>(
        &self,
        call: &'static str,
        work: impl FnOnce(&mut RunningStage) -> R,
    ) -> Result<R, CharacterError> {
        self.innermost(work).ok_or(CharacterError::NoStage(call))
    }
}
