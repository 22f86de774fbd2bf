//! Which processors act on the character, and how they are run.

mod hook;
mod interactions;
mod stages;
mod traits;
mod turns;

pub(crate) use self::interactions::Hits;

use smallvec::SmallVec;

pub use self::hook::{Hook, Hooks, Stage};
pub(crate) use self::traits::ProcessorInfo;
use crate::{Character, CharacterError, CharacterHost, MoveContext};
use ns_core::{ObjectId, Variable};

/// A trace ends here, so that stages run between moves cannot grow it for ever.
const LONGEST_TRACE: usize = 4096;

type Ids = SmallVec<[ObjectId; 16]>;

/// One processor's turn in a stage.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    /// The stage.
    pub stage: Stage,
    /// How many stages it was nested in.
    pub depth: usize,
    /// The processor.
    pub processor: ObjectId,
    /// The processor was suppressed at this point, and did not run.
    pub is_suppressed: bool,
}

/// What is running. It is empty between moves, apart from the trace.
#[derive(Default)]
pub(crate) struct StageRunner {
    stages: Vec<stages::RunningStage>,
    turns: Vec<turns::ProcessorCall>,
    /// The processors whose code is running, innermost last. `None` is a stage object's.
    scopes: Vec<Option<ObjectId>>,
    /// Set by endless nesting, until the outermost stage has ended.
    has_overflowed: bool,
    trace: Vec<TraceEntry>,
    last_trace: Vec<TraceEntry>,
    /// How much of the trace the last move left. Stages that ran after it follow.
    turns_in_move: usize,
}

impl StageRunner {
    pub fn is_idle(&self) -> bool {
        self.stages.is_empty() && self.scopes.is_empty()
    }

    pub fn begin_trace(&mut self) {
        std::mem::swap(&mut self.trace, &mut self.last_trace);
        self.trace.clear();
    }

    /// For a move that is left out because it would be the same as the last.
    pub fn repeat_trace(&mut self) {
        std::mem::swap(&mut self.trace, &mut self.last_trace);
        self.trace.truncate(self.turns_in_move);
    }

    pub fn end_trace(&mut self) {
        self.turns_in_move = self.trace.len();
    }

    fn note(&mut self, processor: ObjectId, is_suppressed: bool) {
        if let Some(running) = self.stages.last().filter(|_| self.trace.len() < LONGEST_TRACE) {
            let (stage, depth) = (running.stage.clone(), self.stages.len() - 1);
            self.trace.push(TraceEntry { stage, depth, processor, is_suppressed });
        }
    }
}

impl Character {
    /// The turns that processors have had since the last move began.
    pub fn trace(&self) -> Vec<TraceEntry> {
        self.processing.borrow().trace.clone()
    }

    /// The processor whose code is running.
    pub fn current_processor(&self) -> Option<ObjectId> {
        *self.processing.borrow().scopes.last()?
    }

    /// A variable of `processor`, or of the running one.
    pub fn variable(
        &self,
        name: &str,
        processor: Option<ObjectId>,
    ) -> Result<Variable, CharacterError> {
        let (core, id) = (self.core(), processor.or(self.current_processor()));
        let member = id
            .and_then(|id| core.state.member(id))
            .ok_or(CharacterError::NoProcessor("get_state"))?;
        Ok(member.variables.get(name)?.clone())
    }

    /// Writes a variable of `processor`, or of the running one.
    pub fn set_variable(
        &self,
        name: &str,
        value: Variable,
        processor: Option<ObjectId>,
    ) -> Result<(), CharacterError> {
        let (mut core, id) = (self.core_mut(), processor.or(self.current_processor()));
        let member = core.state.processors.iter_mut().find(|member| Some(member.id) == id);
        Ok(member.ok_or(CharacterError::NoProcessor("set_state"))?.variables.set(name, value)?)
    }

    /// Runs a processor's native part, the stages that this nests, and then its script.
    fn call<H: CharacterHost>(
        &self,
        host: &H,
        id: ObjectId,
        hook: &Hook,
        object: Option<&H::StageObject>,
    ) {
        let Some((ProcessorInfo { native, scripted, family, .. }, source)) =
            self.core().state.member(id).map(|it| (it.traits, it.source))
        else {
            return;
        };
        self.within(Some(id), || {
            let wanted = Hooks::of(hook);
            if native.has_any(wanted) {
                let sequel = host.with_stock(id, |stock| {
                    stock.run(
                        hook,
                        &mut MoveContext { core: &mut self.core_mut(), world: host, source },
                    )
                });
                self.follow_up(host, family, sequel.unwrap_or_default());
            }
            if scripted.has_any(wanted) || matches!(hook, Hook::Stage(Stage::Named(_))) {
                host.call(id, hook, object);
            }
        });
    }

    fn within<R>(&self, scope: Option<ObjectId>, work: impl FnOnce() -> R) -> R {
        self.processing.borrow_mut().scopes.push(scope);
        let result = work();
        self.processing.borrow_mut().scopes.pop();
        result
    }

    /// Lends an empty list, for the host to append to.
    fn with_list<R>(&self, work: impl FnOnce(&mut Vec<ObjectId>) -> R) -> R {
        let mut list = self.spare_list.take();
        let result = work(&mut list);
        list.clear();
        self.spare_list.set(list);
        result
    }
}
