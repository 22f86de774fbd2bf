//! The list of processors that act on the character.
//!
//! The list should hold the processors of each source, those of the newest source first, and then the
//! character's own. So a zone wins a tie of priorities. Whenever the list differs from that:
//!
//! 1. Each processor that is no longer wanted gets `on_exit`, and is removed with its variables.
//! 2. Each new processor is added, with the variables that it declares.
//! 3. The list is put in the wanted order.
//! 4. The new processors get `on_enter`, by priority.

use ns_core::ObjectId;
use smallvec::SmallVec;

use crate::stock::ProcessorFamily;
use crate::{ActiveProcessor, Character, CharacterHost, Hook, Hooks, IdList, ProcessorScriptInfo};

/// A cache of a processor's hooks and priority, so that a stage need not ask the host for them. It is
/// valid until [`CharacterHost::settings_revision`] changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ProcessorInfo {
    /// The host's revision when this was read. It is `None` if it has not been read yet.
    revision: Option<u64>,
    /// The built-in hooks that the processor's native part has.
    pub native_hooks: Hooks,
    /// The priority in the processor's settings.
    pub priority: f32,
    pub family: Option<ProcessorFamily>,
    suppresses_others: bool,
    pub script: ProcessorScriptInfo,
}

impl ProcessorInfo {
    /// Asks the host about a processor. No script runs.
    fn read(host: &impl CharacterHost, id: ObjectId) -> Self {
        let native = host.with_native(id, |native| Self {
            native_hooks: native.hooks(),
            priority: native.priority(),
            family: native.family(),
            suppresses_others: native.suppresses_others(),
            ..Self::default()
        });
        let revision = Some(host.settings_revision());
        Self { revision, script: host.script_info(id), ..native.unwrap_or_default() }
    }

    /// Whether the processor's script takes part in moves.
    pub fn has_script(&self) -> bool {
        self.script != ProcessorScriptInfo::default()
    }

    /// Whether this processor's native part keeps `other` from running after it in a stage.
    pub fn suppresses(&self, other: &Self) -> bool {
        self.suppresses_others || self.family.is_some() && self.family == other.family
    }

    /// Whether the six stages of the environment run after this processor's native part of `hook`.
    pub fn nests_environment_stages_in(&self, hook: &Hook) -> bool {
        self.family == Some(ProcessorFamily::Environment) && *hook == Hook::PrepareData
    }

    /// Whether the processor's native part or its script has a built-in hook.
    #[inline]
    pub fn has(&self, hook: &Hook) -> bool {
        self.native_hooks.contains(hook) || self.script.hooks.contains(hook)
    }
}

/// A processor that should act on the character, and the source that brings it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct WantedProcessor {
    id: ObjectId,
    source: Option<ObjectId>,
}

impl Character {
    /// Lets the character's own processors enter, if it has made no move yet. A script needs this to
    /// use their variables or stages before the first move.
    pub fn prepare_processors(&self, host: &impl CharacterHost) {
        if self.core().state.move_count == 0 && !self.is_busy() {
            self.update_processors(host);
        }
    }

    /// Lets processors exit and enter until the list is the wanted one.
    pub(super) fn update_processors(&self, host: &impl CharacterHost) {
        let wanted = self.wanted_processors(host);
        if self.has_exactly(wanted.iter().copied()) {
            return self.refresh_processor_info(host);
        }
        let wanted_index = |id| wanted.iter().position(|processor| processor.id == id);
        let old_ids: IdList = self.core().state.processor_ids().collect();

        // 1. Exit.
        for &id in &old_ids {
            if wanted_index(id).is_none() {
                self.call_processor(host, id, &Hook::Exit, None);
                self.core_mut().state.processors.retain(|processor| processor.id != id);
            }
        }
        // 2. Add.
        for &WantedProcessor { id, source } in &wanted {
            if !old_ids.contains(&id) {
                let processor = self.new_active_processor(host, id, source);
                self.core_mut().state.processors.push(processor);
            }
        }
        // 3. Sort. A processor that stays may come from another source now.
        {
            let processors = &mut self.core_mut().state.processors;
            processors.sort_unstable_by_key(|processor| wanted_index(processor.id));
            for (processor, wanted) in processors.iter_mut().zip(&wanted) {
                processor.source = wanted.source;
            }
        }
        // 4. Enter.
        if wanted.iter().any(|processor| !old_ids.contains(&processor.id)) {
            self.call_selected(host, &Hook::Enter, |id| !old_ids.contains(&id));
        }
    }

    /// Whether the list holds just the character's own processors, in their order.
    pub(crate) fn has_only_own_processors(&self, host: &impl CharacterHost) -> bool {
        let own = host.own_processors();
        self.has_exactly(own.iter().map(|&id| WantedProcessor { id, source: None }))
    }

    /// A new entry for a processor, with the variables that it declares at their defaults.
    pub(crate) fn new_active_processor(
        &self,
        host: &impl CharacterHost,
        id: ObjectId,
        source: Option<ObjectId>,
    ) -> ActiveProcessor {
        let mut declared = self.run_script(None, || host.declarations(id));
        host.with_native(id, |native| native.declare_inputs(&mut declared.inputs));
        let variables = std::mem::take(&mut declared.state);
        ActiveProcessor { id, source, variables, declared, info: ProcessorInfo::read(host, id) }
    }

    /// Reads each processor's info again if it is out of date. Otherwise the character is not woken.
    pub(super) fn refresh_processor_info(&self, host: &impl CharacterHost) {
        let revision = Some(host.settings_revision());
        if self.core().state.processors.iter().any(|it| it.info.revision != revision) {
            for processor in &mut self.core_mut().state.processors {
                processor.info = ProcessorInfo::read(host, processor.id);
            }
        }
    }

    fn has_exactly(&self, wanted: impl Iterator<Item = WantedProcessor>) -> bool {
        let processors = &self.core().state.processors;
        processors.iter().map(|it| WantedProcessor { id: it.id, source: it.source }).eq(wanted)
    }

    /// The processors that should act, in order. One that several sources bring is listed once.
    fn wanted_processors(&self, host: &impl CharacterHost) -> SmallVec<[WantedProcessor; 16]> {
        let newest_first: IdList = self.core().state.source_ids().rev().collect();
        let mut wanted = SmallVec::<[WantedProcessor; 16]>::new();
        for source in newest_first.into_iter().map(Some).chain([None]) {
            let listed = match source {
                Some(source) => host.processors_of(source),
                None => host.own_processors(),
            };
            for &id in &listed {
                if wanted.iter().all(|other| other.id != id) {
                    wanted.push(WantedProcessor { id, source });
                }
            }
        }
        wanted
    }
}
