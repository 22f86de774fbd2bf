//! The recent motions of one body, so that a replay can see it where it was.

use ns_core::History;

use crate::Motion;

/// A body's present motion and its earlier ones. A body that stands still adds nothing.
pub(super) struct MotionHistory {
    pub present: Motion,
    /// The tick from which `present` holds.
    changed_tick: u64,
    /// The earlier motions, each under the first tick on which it no longer held.
    past: History<Motion>,
}

impl MotionHistory {
    pub fn new(present: Motion) -> Self {
        Self { present, changed_tick: 0, past: History::default() }
    }

    /// The motion on a past tick, or at present. A tick that is too long ago gives the oldest motion.
    pub fn at(&self, tick: Option<u64>) -> &Motion {
        let past = match tick {
            // Most questions are about the last tick, which needs no search.
            Some(tick) if tick.saturating_add(1) == self.changed_tick => {
                self.past.newest().map(|(_, last)| last)
            }
            Some(tick) if self.has_changed_since(tick) => self.past.first_after(tick),
            _ => None,
        };
        past.unwrap_or(&self.present)
    }

    /// The earlier motions that are remembered.
    pub fn past(&self) -> impl Iterator<Item = &Motion> {
        self.past.back_from(u64::MAX).map(|(_, motion)| motion)
    }

    /// Whether the motion has changed after `tick`.
    pub fn has_changed_since(&self, tick: u64) -> bool {
        self.changed_tick > tick
    }

    /// Sets the motion from `tick` on, and keeps at least `capacity` earlier ones. If it is set
    /// several times in one tick, only the last counts. The motions of later ticks are forgotten.
    pub fn set(&mut self, motion: Motion, tick: u64, capacity: usize) {
        if self.changed_tick != tick {
            let before = *self.at(Some(tick.saturating_sub(1)));
            self.past.forget_from(tick);
            self.past.push(tick, before, capacity + 2);
            self.changed_tick = tick;
        }
        self.present = motion;
    }
}
