//! The order in which processors run.
//!
//! Stages nest, so the turns of all that are running lie in one list, the innermost last.

use std::cmp::Ordering;
use std::ops::Range;

use ns_core::ObjectId;

use crate::{ActiveProcessor, Character, CharacterHost, Hook, Hooks, Stage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Pending,
    Running,
    Executed,
    Suppressed,
}

/// One processor's place in a stage or a callback.
#[derive(Clone, Copy)]
pub(super) struct ProcessorCall {
    pub processor: ObjectId,
    pub progress: Progress,
    /// `None` until its script has been asked.
    priority: Option<f32>,
}

impl Character {
    /// Gives every processor a callback, by priority. Nothing can suppress it.
    pub fn call_all(&self, host: &impl CharacterHost, hook: &Hook) {
        self.call_where(host, hook, |_| true);
    }

    pub(super) fn call_where(
        &self,
        host: &impl CharacterHost,
        hook: &Hook,
        is_called: impl Fn(ObjectId) -> bool,
    ) {
        let turns = self.add_turns(host, hook);
        self.order_turns(host, turns.clone());
        for at in turns.clone() {
            let processor = self.processing.borrow().turns[at].processor;
            if is_called(processor) {
                self.call(host, processor, hook, None);
            }
        }
        self.processing.borrow_mut().turns.truncate(turns.start);
    }

    /// Adds a turn for each processor that has `hook`, and returns their places. The caller drops them.
    pub(super) fn add_turns(&self, host: &impl CharacterHost, hook: &Hook) -> Range<usize> {
        self.follow_edits(host);
        let turns = &mut self.processing.borrow_mut().turns;
        let (first, wanted) = (turns.len(), Hooks::of(hook));
        for ActiveProcessor { id, traits, .. } in &self.core().state.processors {
            let has_turn = match hook {
                Hook::Stage(stage @ Stage::Named(_)) => host.defines(*id, stage),
                _ => traits.has_any(wanted),
            };
            if has_turn {
                turns.push(ProcessorCall {
                    processor: *id,
                    progress: Progress::Pending,
                    priority: traits.priority,
                });
            }
        }
        first..turns.len()
    }

    /// Puts the highest priority first. Scripts may run.
    pub(super) fn order_turns(&self, host: &impl CharacterHost, turns: Range<usize>) {
        if turns.len() < 2 {
            return;
        }
        for at in turns.clone() {
            let ProcessorCall { processor, priority, .. } = self.processing.borrow().turns[at];
            if priority.is_none() {
                let priority = self.within(Some(processor), || host.priority(processor));
                self.processing.borrow_mut().turns[at].priority = Some(priority);
            }
        }
        let by_priority =
            |a: &ProcessorCall, b: &ProcessorCall| b.priority.partial_cmp(&a.priority);
        self.processing.borrow_mut().turns[turns]
            .sort_by(|a, b| by_priority(a, b).unwrap_or(Ordering::Equal));
    }
}
