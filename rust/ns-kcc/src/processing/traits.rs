//! What is known of a processor without asking its host.

use ns_core::ObjectId;

use crate::stock::ProcessorFamily;
use crate::{Character, CharacterHost, Hooks};

/// It holds until the host's [`CharacterHost::edition`] changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ProcessorInfo {
    edition: Option<u64>,
    /// The built-in hooks of its native part and of its script.
    pub native: Hooks,
    pub scripted: Hooks,
    /// `None` if a script decides it.
    pub priority: Option<f32>,
    pub family: Option<ProcessorFamily>,
}

impl ProcessorInfo {
    pub fn of(host: &impl CharacterHost, id: ObjectId) -> Self {
        let edition = Some(host.edition());
        let (native, priority, family) =
            host.with_stock(id, |it| (it.hooks(), it.priority(), it.family())).unwrap_or_default();
        let (scripted, has_scripted_priority) = host.scripted_hooks(id);
        let priority = (!has_scripted_priority).then_some(priority);
        Self { edition, native, scripted, priority, family }
    }

    pub fn has_any(&self, hooks: Hooks) -> bool {
        self.native.has_any(hooks) || self.scripted.has_any(hooks)
    }

    /// Whether a move may run its script.
    pub fn is_scripted(&self) -> bool {
        self.scripted != Hooks::default() || self.priority.is_none()
    }
}

impl Character {
    /// Reads the traits again where they may be out of date.
    pub(super) fn follow_edits(&self, host: &impl CharacterHost) {
        let edition = Some(host.edition());
        if self.core().state.processors.iter().all(|member| member.traits.edition == edition) {
            return;
        }
        for member in &mut self.core_mut().state.processors {
            if member.traits.edition != edition {
                member.traits = ProcessorInfo::of(host, member.id);
            }
        }
    }
}
