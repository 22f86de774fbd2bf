//! The recent motions of one body, so that a replay can see it where it was.

use ns_core::History;

use crate::Motion;

/// A motion that a body had on every tick up to, but not including, `end_tick`.
#[derive(Clone, Copy)]
struct PastMotion {
    end_tick: u64,
    motion: Motion,
}

/// A body's present motion and its earlier ones. A body that stands still adds nothing.
pub(super) struct MotionHistory {
    pub present: Motion,
    /// The motion before the present one. Most questions are about the last tick, and keeping this
    /// apart from `older` saves them a cache miss.
    previous: Option<PastMotion>,
    /// The first tick on which `previous` held.
    previous_start_tick: u64,
    /// The motions before `previous`, each under its end tick.
    older: History<Motion>,
}

impl MotionHistory {
    pub fn new(present: Motion) -> Self {
        Self { present, previous: None, previous_start_tick: 0, older: History::default() }
    }

    /// The motion on a past tick, or at present. A tick that is too long ago gives the oldest motion.
    pub fn at(&self, tick: Option<u64>) -> &Motion {
        let (Some(tick), Some(previous)) = (tick, &self.previous) else { return &self.present };
        if tick >= previous.end_tick {
            return &self.present;
        }
        if tick >= self.previous_start_tick {
            return &previous.motion;
        }
        self.older.first_after(tick).unwrap_or(&previous.motion)
    }

    /// Whether the motion has changed after `tick`.
    pub fn has_changed_since(&self, tick: u64) -> bool {
        self.previous.as_ref().is_some_and(|previous| previous.end_tick > tick)
    }

    /// Sets the motion from `tick` on, and keeps at least `capacity` earlier ones. If it is set
    /// several times in one tick, only the last counts.
    pub fn set(&mut self, motion: Motion, tick: u64, capacity: usize) {
        let is_first_in_tick = self.previous.is_none_or(|previous| previous.end_tick < tick);
        if is_first_in_tick {
            let ended = PastMotion { end_tick: tick, motion: self.present };
            if let Some(older) = self.previous.replace(ended) {
                self.older.push(older.end_tick, older.motion, capacity + 1);
                self.previous_start_tick = older.end_tick;
            }
        }
        self.present = motion;
    }
}
