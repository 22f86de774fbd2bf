//! Which processors act on the character, and how they are run.

mod hook;
mod interactions;
mod stages;
mod traits;

use std::cmp::Ordering;

use smallvec::SmallVec;

pub use self::hook::{Hook, Hooks, Stage};
pub(crate) use self::traits::Traits;
use crate::{Character, Error, Host, Id, Move};
use ns_settings::Variable;

/// A trace ends here, so that stages run between moves cannot grow it for ever.
const LONGEST_TRACE: usize = 4096;

type Ids = SmallVec<[Id; 16]>;

/// One processor's turn in a stage.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    /// The stage.
    pub stage: Stage,
    /// How many stages it was nested in.
    pub depth: usize,
    /// The processor.
    pub processor: Id,
    /// The processor was suppressed at this point, and did not run.
    pub is_suppressed: bool,
}

/// What is running. It is empty between moves, apart from the trace.
#[derive(Default)]
pub(crate) struct Processing {
    stages: Vec<stages::Running>,
    /// The processors whose code is running, innermost last. `None` is a stage object's.
    scopes: Vec<Option<Id>>,
    /// Set by endless nesting, until the outermost stage has ended.
    has_overflowed: bool,
    trace: Vec<TraceEntry>,
    last_trace: Vec<TraceEntry>,
    /// How much of the trace the last move left. Stages that ran after it follow.
    turns_in_move: usize,
    /// Lent to the host to fill, and kept so that a move allocates nothing.
    spare_list: Vec<Id>,
}

impl Processing {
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

    fn note(&mut self, processor: Id, is_suppressed: bool) {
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
    pub fn current_processor(&self) -> Option<Id> {
        *self.processing.borrow().scopes.last()?
    }

    /// A variable of `processor`, or of the running one.
    pub fn variable(&self, name: &str, processor: Option<Id>) -> Result<Variable, Error> {
        let (core, id) = (self.core(), processor.or(self.current_processor()));
        let member =
            id.and_then(|id| core.state.member(id)).ok_or(Error::NoProcessor("get_state"))?;
        Ok(member.variables.get(name)?.clone())
    }

    /// Writes a variable of `processor`, or of the running one.
    pub fn set_variable(
        &self,
        name: &str,
        value: Variable,
        processor: Option<Id>,
    ) -> Result<(), Error> {
        let (mut core, id) = (self.core_mut(), processor.or(self.current_processor()));
        let member = core.state.processors.iter_mut().find(|member| Some(member.id) == id);
        Ok(member.ok_or(Error::NoProcessor("set_state"))?.variables.set(name, value)?)
    }

    /// Gives every processor a callback, by priority. Nothing can suppress it.
    pub fn call_all(&self, host: &impl Host, hook: &Hook) {
        for id in self.takers(host, hook) {
            self.call(host, id, hook, None);
        }
    }

    /// The processors that have `hook`, highest priority first.
    fn takers(&self, host: &impl Host, hook: &Hook) -> Ids {
        self.follow_edits(host);
        let mut takers = SmallVec::<[(Option<f32>, Id); 16]>::new();
        for member in &self.core().state.processors {
            let is_taker = match hook {
                Hook::Stage(stage @ Stage::Named(_)) => host.defines(member.id, stage),
                _ => member.traits.has(hook),
            };
            if is_taker {
                takers.push((member.traits.priority, member.id));
            }
        }
        if takers.len() > 1 {
            for (priority, id) in takers.iter_mut().filter(|it| it.0.is_none()) {
                *priority = Some(self.within(Some(*id), || host.priority(*id)));
            }
            takers.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(Ordering::Equal));
        }
        takers.iter().map(|(_, id)| *id).collect()
    }

    /// Runs a processor's native part, the stages that this nests, and then its script.
    fn call<H: Host>(&self, host: &H, id: Id, hook: &Hook, object: Option<&H::StageObject>) {
        let Some((Traits { native, scripted, family, .. }, source)) =
            self.core().state.member(id).map(|it| (it.traits, it.source))
        else {
            return;
        };
        self.within(Some(id), || {
            if native.has(hook) {
                let sequel = host.with_stock(id, |stock| {
                    stock.run(hook, &mut Move { core: &mut self.core_mut(), world: host, source })
                });
                self.follow_up(host, family, sequel.unwrap_or_default());
            }
            if scripted.has(hook) || matches!(hook, Hook::Stage(Stage::Named(_))) {
                host.call(id, hook, object);
            }
        });
    }

    fn within<R>(&self, scope: Option<Id>, work: impl FnOnce() -> R) -> R {
        self.processing.borrow_mut().scopes.push(scope);
        let result = work();
        self.processing.borrow_mut().scopes.pop();
        result
    }

    /// What the host appends to a list.
    fn listed(&self, fill: impl FnOnce(&mut Vec<Id>)) -> Ids {
        let mut list = std::mem::take(&mut self.processing.borrow_mut().spare_list);
        fill(&mut list);
        let ids = list.drain(..).collect();
        self.processing.borrow_mut().spare_list = list;
        ids
    }
}
