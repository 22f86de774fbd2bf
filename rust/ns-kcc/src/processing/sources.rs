//! Starting and stopping the sources of a character's processors.
//!
//! A *source* is a provider whose body the character touches, or a modifier that the game has added.
//! The scripting API calls an active source an *interaction*. The sources are updated before each move
//! and again after its sweep:
//!
//! 1. Find the providers on the bodies that the character touches.
//! 2. Stop each source that is neither touched nor a modifier, if its script allows that.
//! 3. Start each modifier and touched provider that is new, if its script allows that.
//! 4. Let processors exit and enter to match ([`super::active`]).

use ns_core::ObjectId;
use smallvec::SmallVec;

use crate::{
    Character, CharacterEvent, CharacterHost, HitKind, IdList, ProcessorSource, SourceChange,
};

impl Character {
    /// Adds a provider or a processor as a modifier, from the next move on. Returns whether it is new.
    pub fn add_modifier(&self, modifier: ObjectId) -> bool {
        let modifiers = &mut self.core_mut().state.modifiers;
        let is_new = !modifiers.contains(&modifier);
        if is_new {
            modifiers.push(modifier);
        }
        is_new
    }

    /// Removes a modifier, from the next move on. Returns whether the character had it.
    pub fn remove_modifier(&self, modifier: ObjectId) -> bool {
        let modifiers = &mut self.core_mut().state.modifiers;
        let was_there = modifiers.contains(&modifier);
        modifiers.retain(|other| *other != modifier);
        was_there
    }

    /// Stops every source but the modifiers. This is for a character that leaves the world.
    pub fn leave_zones(&self, host: &impl CharacterHost) {
        if self.is_busy() {
            return;
        }
        let mut has_left_any = false;
        {
            let core = &mut *self.core_mut();
            let modifiers = &core.state.modifiers;
            let is_zone = |source: &mut ProcessorSource| !modifiers.contains(&source.id);
            for zone in core.state.sources.extract_if(.., is_zone) {
                core.events.push(CharacterEvent::SourceStopped(zone.id));
                has_left_any = true;
            }
        }
        if has_left_any {
            self.update_processors(host);
        }
    }

    /// Brings the sources in line with the modifiers and with the `touched` providers. That list is `None`
    /// if the character's hits are the same as at the last update.
    pub(crate) fn update_sources(&self, host: &impl CharacterHost, touched: Option<&[ObjectId]>) {
        // This is the usual case, in which there is nothing to start or stop.
        let touches_none = touched.is_none_or(<[_]>::is_empty);
        if touches_none && !self.has_sources() && self.has_only_own_processors(host) {
            return self.refresh_processor_info(host);
        }

        self.core_mut().state.modifiers.retain(|modifier| host.exists(*modifier));
        if let Some(touched) = touched {
            for source in &mut self.core_mut().state.sources {
                source.is_touching = touched.contains(&source.id);
            }
        }
        // Scripts run from here on, so the loops work on a copy.
        let old_sources = SmallVec::<[_; 8]>::from_slice(&self.core().state.sources);
        for source in &old_sources {
            self.stop_if_unwanted(host, source);
        }
        self.start_new_sources(host, &old_sources, touched.unwrap_or_default());
        self.update_processors(host);
    }

    /// Whether a move involves more than the character's own stock processors, or is about to.
    pub(crate) fn has_sources_or_scripts(&self, host: &impl CharacterHost) -> bool {
        self.has_sources() || self.core().plan.is_none() || !self.touched_providers(host).is_empty()
    }

    /// Whether the character has any source that has started, or a modifier that waits to.
    pub(crate) fn has_sources(&self) -> bool {
        let state = &self.core().state;
        !state.sources.is_empty() || !state.modifiers.is_empty()
    }

    /// Step 1: the providers on the bodies that the character touches.
    ///
    /// A zone that the character has passed right through in one move counts as touched, so that it
    /// starts. A zone that had started already, and that the character has left, does not count.
    pub(crate) fn touched_providers(&self, host: &impl CharacterHost) -> IdList {
        let state = &self.core().state;
        let mut touched = IdList::new();
        let mut add_providers_on = |body, has_left: bool| {
            for &provider in &host.providers_on(body) {
                let is_over = has_left && state.source_ids().any(|id| id == provider);
                if !is_over && !touched.contains(&provider) {
                    touched.push(provider);
                }
            }
        };
        for hit in &state.data.hits {
            add_providers_on(hit.body, hit.is_past && hit.kind == HitKind::Trigger);
        }
        if let Some(ground) = state.data.ground {
            add_providers_on(ground.body, false);
        }
        touched
    }

    /// Step 2, for one source.
    fn stop_if_unwanted(&self, host: &impl CharacterHost, source: &ProcessorSource) {
        let is_wanted = source.is_touching || self.core().state.modifiers.contains(&source.id);
        // A provider's script cannot hold on to a character that has been switched off.
        let is_active = self.core().state.is_active;
        let may_stop =
            || !is_active || self.run_script(None, || host.allows(source.id, SourceChange::Stop));
        if !host.exists(source.id) || !is_wanted && may_stop() {
            let mut core = self.core_mut();
            core.state.sources.retain(|other| other.id != source.id);
            core.emit(CharacterEvent::SourceStopped(source.id));
        }
    }

    /// Step 3. Modifiers start before touched providers.
    fn start_new_sources(
        &self,
        host: &impl CharacterHost,
        old_sources: &[ProcessorSource],
        touched: &[ObjectId],
    ) {
        let modifiers = IdList::from_slice(&self.core().state.modifiers);
        let zones = touched.iter().filter(|provider| !modifiers.contains(provider));
        for &id in modifiers.iter().chain(zones) {
            let is_new = old_sources.iter().all(|source| source.id != id);
            if is_new && self.run_script(None, || host.allows(id, SourceChange::Start)) {
                let is_touching = touched.contains(&id);
                let mut core = self.core_mut();
                core.state.sources.push(ProcessorSource { id, is_touching });
                core.emit(CharacterEvent::SourceStarted(id));
            }
        }
    }
}
