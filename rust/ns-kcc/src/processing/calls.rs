//! Calling processors, in the order of their priorities.
//!
//! A stage or a callback queues one call for each processor that has its hook, sorts those calls, and
//! makes them. Stages nest, so all calls are kept in one list that is used as a stack: each stage
//! pushes its own calls, refers to them by their range of indices, and pops them when it ends.

use std::cmp::Ordering;
use std::ops::Range;

use ns_core::ObjectId;

use crate::{ActiveProcessor, Character, CharacterHost, Hook, MoveContext};

/// How far a queued call has got.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum CallStatus {
    Pending,
    Running,
    Executed,
    Suppressed,
}

/// One processor's place in a stage or a callback.
#[derive(Clone, Copy)]
pub(super) struct ProcessorCall {
    pub processor: ObjectId,
    pub status: CallStatus,
    /// A call with a higher priority is made earlier.
    priority: f32,
    /// Whether the processor's script must be asked for the priority.
    asks_script: bool,
}

impl Character {
    /// Runs a callback on every processor that has it, by priority. A callback cannot be suppressed.
    pub fn call_all(&self, host: &impl CharacterHost, hook: &Hook) {
        self.call_selected(host, hook, |_| true);
    }

    /// Like [`Self::call_all`], for the processors that `is_selected` accepts.
    pub(super) fn call_selected(
        &self,
        host: &impl CharacterHost,
        hook: &Hook,
        is_selected: impl Fn(ObjectId) -> bool,
    ) {
        let calls = self.queue_calls(host, hook);
        self.sort_calls(host, calls.clone());
        for index in calls.clone() {
            let processor = self.runner.borrow().calls[index].processor;
            if is_selected(processor) {
                self.call_processor(host, processor, hook, None);
            }
        }
        self.runner.borrow_mut().calls.truncate(calls.start);
    }

    /// Pushes a call for each processor that has `hook`, and returns the indices of those calls. The
    /// caller must pop them again.
    pub(super) fn queue_calls(&self, host: &impl CharacterHost, hook: &Hook) -> Range<usize> {
        self.refresh_processor_info(host);
        let calls = &mut self.runner.borrow_mut().calls;
        let first_index = calls.len();
        for &ActiveProcessor { id: processor, info, .. } in &self.core().state.processors {
            let has_hook = match hook {
                Hook::Named(name) => host.defines_stage(processor, name),
                _ => info.has(hook),
            };
            if has_hook {
                let status = CallStatus::Pending;
                let asks_script = info.script.decides_priority;
                calls.push(ProcessorCall {
                    processor,
                    status,
                    priority: info.priority,
                    asks_script,
                });
            }
        }
        first_index..calls.len()
    }

    /// Sorts some queued calls, with the highest priority first. Scripts may run.
    pub(super) fn sort_calls(&self, host: &impl CharacterHost, calls: Range<usize>) {
        if calls.len() < 2 {
            return;
        }
        for index in calls.clone() {
            let ProcessorCall { processor, asks_script, .. } = self.runner.borrow().calls[index];
            let ask = || host.scripted_priority(processor);
            if asks_script && let Some(priority) = self.run_script(Some(processor), ask) {
                self.runner.borrow_mut().calls[index].priority = priority;
            }
        }
        // The sort is stable, so equal priorities keep the order of the processor list.
        self.runner.borrow_mut().calls[calls]
            .sort_by(|a, b| b.priority.partial_cmp(&a.priority).unwrap_or(Ordering::Equal));
    }

    /// Runs one hook of one processor: its native part, any stages that this nests, and its script.
    pub(super) fn call_processor<H: CharacterHost>(
        &self,
        host: &H,
        id: ObjectId,
        hook: &Hook,
        stage_object: Option<&H::StageObject>,
    ) {
        let entry = self.core().state.processor(id).map(|it| (it.info, it.source));
        let Some((info, source)) = entry else { return };
        if info.native_hooks.contains(hook) {
            host.with_native(id, |native| {
                let core = &mut *self.core_mut();
                native.run(hook, &mut MoveContext { core, world: host, source });
            });
            let info_of = |id| self.core().state.processor(id).map(|other| other.info);
            // Outside a stage there is nothing to suppress, so the error is ignored.
            self.suppress(|other| info.suppresses(&info_of(other).unwrap_or_default())).ok();
            if info.nests_environment_stages_in(hook) {
                self.run_environment_stages(host);
            }
        }
        if info.script.hooks.contains(hook) || matches!(hook, Hook::Named(_)) {
            self.run_script(Some(id), || host.call_script_hook(id, hook, stage_object));
        }
    }
}
