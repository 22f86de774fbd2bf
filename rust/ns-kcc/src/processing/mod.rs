//! Which processors act on the character, and how they are run.
//!
//! - [`sources`] starts and stops the providers and modifiers that bring processors.
//! - [`active`] keeps the list of processors in line with those sources and the character's own list.
//! - [`hook`] names the points at which a processor can run.
//! - [`calls`] orders the processors by priority, and calls one.
//! - [`stages`] runs a stage, with suppression, nesting and post-processes.

mod active;
mod calls;
mod hook;
mod sources;
mod stages;

use ns_core::{ObjectId, Variable};

pub(crate) use self::active::ProcessorInfo;
pub use self::calls::CallStatus;
use self::calls::ProcessorCall;
pub use self::hook::{Hook, Hooks};
use self::stages::RunningStage;
use crate::{Character, CharacterError};

/// The trace stops growing at this length, since a game may run stages for ever without a move.
const MAX_TRACE_LENGTH: usize = 4096;

/// One line of the stage trace, which shows a game's author what ran in a move.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    /// The stage that was running.
    pub stage: Hook,
    /// How many other stages that stage was nested in.
    pub depth: usize,
    /// The processor that ran, or was suppressed.
    pub processor: ObjectId,
    /// Whether the processor was suppressed at this point, and so did not run.
    pub is_suppressed: bool,
}

/// The call stack of stages and processors. Between moves it is empty, apart from the trace.
#[derive(Default)]
pub(crate) struct StageRunner {
    /// The stages that are running, innermost last.
    stages: Vec<RunningStage>,
    /// The calls of all running stages and callbacks in one list, those of the innermost last.
    calls: Vec<ProcessorCall>,
    /// The processors whose scripts are running, innermost last. `None` stands for any other script,
    /// such as a stage object's.
    scripts: Vec<Option<ObjectId>>,
    /// How many scripts have been called so far.
    script_call_count: u64,
    /// Whether stages have been nested too deeply. It is cleared when the outermost stage ends.
    has_overflowed: bool,
    trace: Vec<TraceEntry>,
    /// The trace of the move before.
    last_trace: Vec<TraceEntry>,
    /// The length of the trace when the last move ended. Later entries are from stages that the game
    /// ran between moves.
    trace_length_of_move: usize,
}

impl StageRunner {
    /// Whether no stage and no script is running.
    pub fn is_idle(&self) -> bool {
        self.stages.is_empty() && self.scripts.is_empty()
    }

    /// Starts an empty trace for a new move.
    pub fn begin_trace(&mut self) {
        std::mem::swap(&mut self.trace, &mut self.last_trace);
        self.trace.clear();
    }

    /// Brings back the last move's trace, for a resting character whose move would have been the same.
    pub fn repeat_last_trace(&mut self) {
        std::mem::swap(&mut self.trace, &mut self.last_trace);
        self.trace.truncate(self.trace_length_of_move);
    }

    /// Marks the end of the move's part of the trace.
    pub fn end_trace(&mut self) {
        self.trace_length_of_move = self.trace.len();
    }

    /// Marks a pending call of the innermost stage as running or suppressed, and adds it to the trace.
    fn set_status(&mut self, index: usize, status: CallStatus) {
        self.calls[index].status = status;
        if let Some(innermost) = self.stages.last()
            && self.trace.len() < MAX_TRACE_LENGTH
        {
            let stage = innermost.stage.clone();
            let depth = self.stages.len() - 1;
            let processor = self.calls[index].processor;
            let is_suppressed = status == CallStatus::Suppressed;
            self.trace.push(TraceEntry { stage, depth, processor, is_suppressed });
        }
    }
}

impl Character {
    /// Every call of a processor in a stage since the last move began.
    pub fn trace(&self) -> Vec<TraceEntry> {
        self.runner.borrow().trace.clone()
    }

    /// The processor whose script is running.
    pub fn current_processor(&self) -> Option<ObjectId> {
        *self.runner.borrow().scripts.last()?
    }

    /// Reads a state variable of `processor`. `None` stands for the running processor.
    pub fn variable(
        &self,
        name: &str,
        processor: Option<ObjectId>,
    ) -> Result<Variable, CharacterError> {
        let id = processor.or(self.current_processor());
        let core = self.core();
        let processor = id.and_then(|id| core.state.processor(id));
        let processor = processor.ok_or(CharacterError::NoProcessor("get_state"))?;
        Ok(processor.variables.get(name)?.clone())
    }

    /// Writes a state variable of `processor`. `None` stands for the running processor.
    pub fn set_variable(
        &self,
        name: &str,
        value: Variable,
        processor: Option<ObjectId>,
    ) -> Result<(), CharacterError> {
        let id = processor.or(self.current_processor());
        let mut core = self.core_mut();
        let processor = core.state.processors.iter_mut().find(|active| Some(active.id) == id);
        let processor = processor.ok_or(CharacterError::NoProcessor("set_state"))?;
        Ok(processor.variables.set(name, value)?)
    }

    /// A number that rises whenever the character calls a script.
    pub fn script_call_count(&self) -> u64 {
        self.runner.borrow().script_call_count
    }

    /// Runs `call`, which may run a script. Meanwhile `processor` is the [`Self::current_processor`].
    fn run_script<R>(&self, processor: Option<ObjectId>, call: impl FnOnce() -> R) -> R {
        self.runner.borrow_mut().script_call_count += 1;
        self.runner.borrow_mut().scripts.push(processor);
        let result = call();
        self.runner.borrow_mut().scripts.pop();
        result
    }
}
