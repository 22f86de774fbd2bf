//! Which processors act on the character, and how they are run.
//!
//! - [`sources`] starts and stops the providers and modifiers that bring processors.
//! - [`active`] keeps the list of processors in line with those sources and the character's own list.
//! - [`hook`] names the points at which a processor can run.
//! - [`calls`] orders the processors by priority, and calls one.
//! - [`stages`] runs a stage, with suppression, nesting and post-processes.
//! - [`plan`] works the stages out in advance, for a character with no scripts.
//! - [`trace`] records what has run.

mod active;
mod calls;
mod hook;
mod plan;
mod sources;
mod stages;
mod trace;

use ns_core::{ObjectId, Variable};

pub(crate) use self::active::ProcessorInfo;
pub use self::calls::CallStatus;
use self::calls::ProcessorCall;
pub use self::hook::{Hook, Hooks};
pub(crate) use self::plan::StagePlan;
use self::stages::RunningStage;
pub(crate) use self::trace::Trace;
pub use self::trace::TraceEntry;
use crate::{Character, CharacterError};

/// The call stack of stages and processors. Between moves it is empty.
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
}

impl StageRunner {
    /// Whether no stage and no script is running.
    pub fn is_idle(&self) -> bool {
        self.stages.is_empty() && self.scripts.is_empty()
    }
}

impl Character {
    /// Marks a pending call of the innermost stage as running or suppressed, and adds it to the trace.
    fn set_status(&self, index: usize, status: CallStatus) {
        let runner = &mut *self.runner.borrow_mut();
        runner.calls[index].status = status;
        if let Some(innermost) = runner.stages.last() {
            self.core_mut_without_waking().trace.add_call(TraceEntry {
                stage: innermost.stage.clone(),
                depth: runner.stages.len() - 1,
                processor: runner.calls[index].processor,
                is_suppressed: status == CallStatus::Suppressed,
            });
        }
    }

    /// Every call of a processor in a stage since the last move began.
    pub fn trace(&self) -> Vec<TraceEntry> {
        self.core().trace.entries()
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
