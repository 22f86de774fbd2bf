//! A cache of each processor's hooks and priority, so that a stage need not ask the host for them.

use ns_core::ObjectId;

use crate::stock::ProcessorFamily;
use crate::{Character, CharacterHost, Hooks};

/// What is known of a processor. It is valid until [`CharacterHost::settings_revision`] changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ProcessorInfo {
    /// The host's revision when this was read. It is `None` if it has not been read yet.
    revision: Option<u64>,
    /// The built-in hooks that the processor's native part has.
    pub native_hooks: Hooks,
    /// The built-in hooks that the processor's script defines.
    pub scripted_hooks: Hooks,
    /// The processor's priority. It is `None` if the script must be asked each time.
    pub priority: Option<f32>,
    pub family: Option<ProcessorFamily>,
}

impl ProcessorInfo {
    /// Asks the host about a processor. No script runs.
    pub fn read(host: &impl CharacterHost, id: ObjectId) -> Self {
        let revision = Some(host.settings_revision());
        let (native_hooks, priority, family) = host
            .with_native(id, |native| (native.hooks(), native.priority(), native.family()))
            .unwrap_or_default();
        let script = host.script_info(id);
        let priority = if script.decides_priority { None } else { Some(priority) };
        Self { revision, native_hooks, scripted_hooks: script.hooks, priority, family }
    }

    /// Whether the processor's native part or its script has any of `hooks`.
    pub fn has_any(&self, hooks: Hooks) -> bool {
        self.native_hooks.has_any(hooks) || self.scripted_hooks.has_any(hooks)
    }

    /// Whether a move may run the processor's script.
    pub fn is_scripted(&self) -> bool {
        self.scripted_hooks != Hooks::default() || self.priority.is_none()
    }
}

impl Character {
    /// Reads each processor's info again if it is out of date. Otherwise the character is not woken.
    pub(super) fn refresh_processor_info(&self, host: &impl CharacterHost) {
        let revision = Some(host.settings_revision());
        if self.core().state.processors.iter().all(|processor| processor.info.revision == revision)
        {
            return;
        }
        for processor in &mut self.core_mut().state.processors {
            if processor.info.revision != revision {
                processor.info = ProcessorInfo::read(host, processor.id);
            }
        }
    }
}
