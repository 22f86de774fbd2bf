//! How each peer emits each of a script's events once, however often the event's tick is replayed.
//!
//! 1. The state holds an [`EventLog`]: a count for each name, and the events of the last second or two.
//!    So a rollback undoes an event, and a snapshot tells a client of one that it has not predicted.
//! 2. After each tick a peer compares those counts with the ones that it has told the game of. If a count
//!    has gone up by two, the last two events of that name are due.

use ns_net::EventCounter;
use serde::{Deserialize, Serialize};

use super::{PropertyValue, ScriptProblem};

/// An event stays in the log for at least this long, in seconds. A client that gets no snapshot
/// meanwhile misses it.
const MIN_LIFETIME: f32 = 1.0;
/// The most events in the log.
const MAX_LOGGED_EVENTS: usize = 128;
/// The most events that one script can emit in a tick.
pub const MAX_EVENTS_PER_TICK: usize = 32;
/// The most names that one script's events can have.
pub const MAX_EVENT_NAMES: usize = 64;

/// One call of `emit_once`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct LoggedEvent {
    /// The index of its name in the log's counts.
    kind: usize,
    arguments: Vec<PropertyValue>,
    /// The seconds for which it has been in this machine's log.
    #[serde(skip)]
    age: f32,
}

/// The part of a script's state that records its events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct EventLog {
    /// Each name that has been used, and a wrapping count of its events.
    counts: Vec<(String, u8)>,
    /// The recent events, oldest first.
    recent: Vec<LoggedEvent>,
    #[serde(skip)]
    count_in_this_tick: usize,
}

impl EventLog {
    pub fn add(
        &mut self,
        name: &str,
        arguments: Vec<PropertyValue>,
    ) -> Result<(), ScriptProblem<'static>> {
        let known_kind = self.counts.iter().position(|(known, _)| known == name);
        let kind = known_kind.unwrap_or(self.counts.len());
        if self.count_in_this_tick >= MAX_EVENTS_PER_TICK || kind >= MAX_EVENT_NAMES {
            return Err(ScriptProblem::TooManyEvents);
        }
        if known_kind.is_none() {
            self.counts.push((name.to_owned(), 0));
        }
        self.counts[kind].1 = self.counts[kind].1.wrapping_add(1);
        self.count_in_this_tick += 1;
        if self.recent.len() >= MAX_LOGGED_EVENTS {
            self.recent.remove(0);
        }
        self.recent.push(LoggedEvent { kind, arguments, age: 0.0 });
        Ok(())
    }

    /// Starts a tick of `delta` seconds, and drops old events.
    pub fn begin_tick(&mut self, delta: f32) {
        self.count_in_this_tick = 0;
        for event in &mut self.recent {
            event.age += delta;
        }
        // A snapshot is sent as its changes, and those are smallest if the list seldom shifts. So old
        // events are dropped many at a time.
        if self.recent.first().is_some_and(|oldest| oldest.age > 2.0 * MIN_LIFETIME) {
            self.recent.retain(|event| event.age <= MIN_LIFETIME);
        }
    }

    /// The name of an event of which the two logs have different counts.
    pub fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let names = self.counts.iter().chain(&other.counts).map(|(name, _)| name.as_str());
        names.into_iter().find(|name| self.count_of(name) != other.count_of(name))
    }

    fn count_of(&self, name: &str) -> u8 {
        self.counts.iter().find(|(known, _)| known == name).map_or(0, |(_, count)| *count)
    }
}

/// What this peer has told the game of one script's events.
#[derive(Default)]
pub(super) struct EmittedEvents {
    counters: Vec<(String, EventCounter)>,
    /// Whether the events in the next log happened before this copy began to watch.
    skips_next_log: bool,
}

impl EmittedEvents {
    /// Makes the next call of [`Self::take_due`] take the log as it is, with no events.
    pub fn skip_next_log(&mut self) {
        *self = Self { counters: Vec::new(), skips_next_log: true };
    }

    /// The names and arguments of the events in `log` that the game has not been told of, oldest first.
    /// `delta` is the seconds since the last call.
    pub fn take_due(&mut self, log: &EventLog, delta: f32) -> Vec<(String, Vec<PropertyValue>)> {
        let skips_log = std::mem::take(&mut self.skips_next_log);
        for (name, count) in &log.counts {
            if !self.counters.iter().any(|(known, _)| known == name) {
                // A counter takes the first count that it sees as told.
                let mut counter = EventCounter::default();
                counter.follow(if skips_log { *count } else { 0 }, 0.0);
                self.counters.push((name.clone(), counter));
            }
        }

        let mut due_indices = Vec::new();
        for (name, counter) in &mut self.counters {
            let due_count = counter.follow(log.count_of(name), delta);
            let has_name = |index: &usize| {
                log.counts.get(log.recent[*index].kind).is_some_and(|(own, _)| own == name)
            };
            due_indices.extend((0..log.recent.len()).rev().filter(has_name).take(due_count.into()));
        }
        due_indices.sort_unstable();
        let events = due_indices.into_iter().map(|index| &log.recent[index]);
        events.map(|event| (log.counts[event.kind].0.clone(), event.arguments.clone())).collect()
    }
}
