//! How a client emits each of a character's events once.
//!
//! A client cannot use the events of its own moves. A predicted jump may be replayed many times, or be
//! undone by a correction, and a remote copy makes no moves at all. So after each tick the client
//! compares the state with what it has told the game so far, and makes the events from the difference.

use ns_core::ObjectId;
use ns_kcc::{CharacterCore, CharacterEvent, CharacterState, EventCounts};
use ns_net::EventCounter;

/// What a client has told the game of one character.
#[derive(Default)]
pub(super) struct ClientEvents {
    /// The providers and modifiers that the game knows to act on the character.
    sources: Vec<ObjectId>,
    hits: EventCounter,
    /// One counter for each of [`EventCounts::counts`].
    counters: [EventCounter; EventCounts::KINDS],
}

impl ClientEvents {
    /// Replaces the character's queued events with those that the game has not been told of.
    pub fn update(&mut self, core: &mut CharacterCore, delta: f32) {
        let CharacterCore { state, events, .. } = core;
        events.clear();

        for &source in &self.sources {
            if !state.source_ids().any(|id| id == source) {
                events.push(CharacterEvent::SourceStopped(source));
            }
        }
        for source in state.source_ids() {
            if !self.sources.contains(&source) {
                events.push(CharacterEvent::SourceStarted(source));
            }
        }
        self.accept_sources(state);

        let new_hits = self.hits.follow(state.impacts.count, delta);
        events.extend(state.impacts.latest(new_hits).iter().copied().map(CharacterEvent::HitBy));

        for (kind, event) in state.event_counts.events().into_iter().enumerate() {
            let new_count = self.counters[kind].follow(state.event_counts.counts[kind], delta);
            events.extend(std::iter::repeat_n(event, new_count.into()));
        }
    }

    /// Takes the sources in `state` as known to the game.
    pub fn accept_sources(&mut self, state: &CharacterState) {
        self.sources.clear();
        self.sources.extend(state.source_ids());
    }

    /// Makes the next update take the state's counts as they are, with no events.
    pub fn restart_counts(&mut self) {
        self.hits = EventCounter::default();
        self.counters = Default::default();
    }
}
