//! Starting and stopping interactions, and the processors that come and go with them.

use ns_core::ObjectId;
use smallvec::SmallVec;

use super::{Ids, ProcessorInfo};
use crate::{
    ActiveProcessor, Character, CharacterEvent, CharacterHost, CharacterState, HitKind, Hook,
    ProcessorSource, SourceChange,
};

/// Whether the hits have been noted since the interactions last followed them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hits {
    New,
    Known,
}

impl Character {
    /// Adds a provider or a processor as a modifier, from the next move on. Returns whether it is new.
    pub fn add_modifier(&self, subject: ObjectId) -> bool {
        let modifiers = &mut self.core_mut().state.modifiers;
        let is_new = !modifiers.contains(&subject);
        modifiers.extend(is_new.then_some(subject));
        is_new
    }

    /// Removes a modifier, from the next move on. Returns whether it was one.
    pub fn remove_modifier(&self, subject: ObjectId) -> bool {
        let modifiers = &mut self.core_mut().state.modifiers;
        modifiers.extract_if(.., |modifier| *modifier == subject).count() > 0
    }

    /// Lets the character's own processors enter, if no move has done so yet.
    pub fn prepare_processors(&self, host: &impl CharacterHost) {
        if self.core().state.moves == 0 && !self.is_busy() {
            self.update_processors(host);
        }
    }

    /// Ends the interactions that come from touches, for a character that leaves the world.
    pub fn leave_zones(&self, host: &impl CharacterHost) {
        let has_left = !self.is_busy() && {
            let core = &mut *self.core_mut();
            let CharacterState { sources, modifiers, .. } = &mut core.state;
            let left = sources.extract_if(.., |it| !modifiers.contains(&it.subject));
            let count = core.events.len();
            core.events.extend(left.map(|it| CharacterEvent::SourceStopped(it.subject)));
            core.events.len() > count
        };
        if has_left {
            self.update_processors(host);
        }
    }

    /// Brings the interactions in line with the modifiers, and with the hits if those are new.
    pub(crate) fn update_interactions(&self, host: &impl CharacterHost, hits: Hits) {
        let are_hits_new = hits == Hits::New;
        let touched = if are_hits_new { self.touched_providers(host) } else { Ids::new() };
        let is_plain =
            |state: &CharacterState| state.sources.is_empty() && state.modifiers.is_empty();
        if touched.is_empty() && is_plain(&self.core().state) && self.has_only_own_processors(host)
        {
            return self.follow_edits(host);
        }
        let started: SmallVec<[ProcessorSource; 8]> = {
            let state = &mut self.core_mut().state;
            state.modifiers.retain(|modifier| host.exists(*modifier));
            for interaction in state.sources.iter_mut().filter(|_| are_hits_new) {
                interaction.is_touching = touched.contains(&interaction.subject);
            }
            state.sources.iter().copied().collect()
        };
        let allows = |subject, change| self.within(None, || host.allows(subject, change));

        for ProcessorSource { subject, is_touching } in &started {
            let is_wanted = *is_touching || self.core().state.modifiers.contains(subject);
            // A character that has been switched off cannot be held.
            let is_active = self.core().state.is_active;
            if !host.exists(*subject)
                || !is_wanted && (!is_active || allows(*subject, SourceChange::Stop))
            {
                let mut core = self.core_mut();
                core.state.sources.retain(|interaction| interaction.subject != *subject);
                core.emit(CharacterEvent::SourceStopped(*subject));
            }
        }
        let mut wanted: Ids = self.core().state.modifiers.iter().copied().collect();
        let modifier_count = wanted.len();
        for provider in &touched {
            if !wanted[..modifier_count].contains(provider) {
                wanted.push(*provider);
            }
        }
        for subject in wanted {
            if started.iter().all(|it| it.subject != subject)
                && allows(subject, SourceChange::Start)
            {
                let mut core = self.core_mut();
                core.state
                    .sources
                    .push(ProcessorSource { subject, is_touching: touched.contains(&subject) });
                core.emit(CharacterEvent::SourceStarted(subject));
            }
        }
        self.update_processors(host);
    }

    /// Whether the processors that act are the character's own, in their order.
    fn has_only_own_processors(&self, host: &impl CharacterHost) -> bool {
        self.with_list(|own| {
            host.own_processors(own);
            let members = &self.core().state.processors;
            members.iter().map(|it| (it.id, it.source)).eq(own.iter().map(|id| (*id, None)))
        })
    }

    /// Whether there is more to the character than its own stock processors, or is about to be.
    pub(crate) fn may_interact(&self, host: &impl CharacterHost) -> bool {
        let state = &self.core().state;
        !state.sources.is_empty()
            || !state.modifiers.is_empty()
            || state.processors.iter().any(|member| member.traits.is_scripted())
            || !self.touched_providers(host).is_empty()
    }

    /// The providers on what the character touches. A trigger that it has passed right through
    /// counts for one move.
    fn touched_providers(&self, host: &impl CharacterHost) -> Ids {
        let mut touched = Ids::new();
        let state = &self.core().state;
        let hits = state
            .data
            .hits
            .iter()
            .map(|hit| (hit.body, hit.is_past && hit.kind == HitKind::Trigger));
        for (body, is_left) in hits.chain(state.data.ground.map(|ground| (ground.body, false))) {
            self.with_list(|providers| {
                host.providers_on(body, providers);
                for provider in providers {
                    let is_started = state.sources.iter().any(|it| it.subject == *provider);
                    if !(touched.contains(provider) || is_left && is_started) {
                        touched.push(*provider);
                    }
                }
            });
        }
        touched
    }

    /// Lets processors exit and enter until the list is the one that the interactions call for.
    pub(crate) fn update_processors(&self, host: &impl CharacterHost) {
        let wanted = self.wanted_processors(host);
        let is_as_wanted = |state: &CharacterState| {
            state.processors.iter().map(|it| (it.id, it.source)).eq(wanted.iter().copied())
        };
        if is_as_wanted(&self.core().state) {
            return self.follow_edits(host);
        }
        let place = |id| wanted.iter().position(|(wanted, _)| *wanted == id);
        let present: Ids = self.core().state.processors.iter().map(|member| member.id).collect();
        for id in present.iter().filter(|id| place(**id).is_none()) {
            self.call(host, *id, &Hook::Exit, None);
            self.core_mut().state.processors.retain(|member| member.id != *id);
        }
        let newcomers = wanted.iter().filter(|(id, _)| !present.contains(id));
        for &(id, source) in newcomers.clone() {
            let member = self.new_member(host, id, source);
            self.core_mut().state.processors.push(member);
        }
        {
            let members = &mut self.core_mut().state.processors;
            members.sort_unstable_by_key(|member| place(member.id));
            for (member, (_, source)) in members.iter_mut().zip(&wanted) {
                member.source = *source;
            }
        }
        if newcomers.count() > 0 {
            self.call_where(host, &Hook::Enter, |id| !present.contains(&id));
        }
    }

    /// A processor's entry, with the variables that it declares.
    pub(crate) fn new_member(
        &self,
        host: &impl CharacterHost,
        id: ObjectId,
        source: Option<ObjectId>,
    ) -> ActiveProcessor {
        let mut declared = self.within(None, || host.declarations(id));
        host.with_stock(id, |stock| stock.declare_inputs(&mut declared.inputs));
        ActiveProcessor {
            id,
            source,
            variables: declared.state,
            inputs: declared.inputs,
            input_ranges: declared.input_ranges,
            public: declared.public,
            traits: ProcessorInfo::of(host, id),
        }
    }

    /// Each processor once, with its source. The newest interaction comes first, so that a zone
    /// wins a tie with the character's own processors.
    fn wanted_processors(
        &self,
        host: &impl CharacterHost,
    ) -> SmallVec<[(ObjectId, Option<ObjectId>); 16]> {
        let subjects: Ids = self.core().state.sources.iter().rev().map(|it| it.subject).collect();
        let mut wanted = SmallVec::<[(ObjectId, Option<ObjectId>); 16]>::new();
        for source in subjects.into_iter().map(Some).chain([None]) {
            self.with_list(|listed| {
                match source {
                    Some(subject) => host.processors_of(subject, listed),
                    None => host.own_processors(listed),
                }
                for id in listed {
                    if wanted.iter().all(|(other, _)| other != id) {
                        wanted.push((*id, source));
                    }
                }
            });
        }
        wanted
    }
}
