//! Shows a node that the server's budget holds back a little farther in the past.
//!
//! The interpolation delay is long enough for a node that is in every snapshot. One that comes less
//! often would run out of states, stop, and then jump. So each record says for how long it has waited on
//! the server, and the node's own time runs slow or fast until it trails the view by enough.
//!
//! The server must be told of each change of that speed, for lag compensation. So the lag changes seldom,
//! and at one fixed rate.

use ns_core::History;

use crate::SnapshotRecord;

/// A node trails by this many times its wait, so that it has states even if one record is lost.
const WAITS: f64 = 2.0;
/// A node that would trail by more than this many times the wanted lag, as after an outage, jumps.
const MAX_OVERSHOOT: f64 = 3.0;
/// The share of the needed lag that stays after a record that has waited less.
const MEMORY: f64 = 0.9;
/// The lag shrinks only when less than this share of it is needed.
const SHRINK_THRESHOLD: f64 = 0.6;
/// A needed lag of less than this many ticks counts as none.
const MIN_LAG: f64 = 0.5;
/// A node's time runs slow or fast by this share.
const SPEED_CHANGE: f64 = 0.2;

/// How far behind the view tick a node is shown. It is zero unless the node has been held back.
#[derive(Clone, Copy, Default)]
pub(crate) struct ExtraLag {
    /// The present lag, in ticks.
    pub ticks: f64,
    /// The lag that the recent waits call for.
    needed: f64,
    /// The lag that the present one moves towards.
    wanted: f64,
}

impl ExtraLag {
    /// Lets a tick pass.
    pub fn advance(&mut self) {
        self.ticks = self.wanted.clamp(self.ticks - SPEED_CHANGE, self.ticks + SPEED_CHANGE);
    }

    /// Notes a record that is about to be added to `states`. `max_extrapolation` is in ticks.
    pub fn note_record<T>(
        &mut self,
        record: &SnapshotRecord,
        states: &History<T>,
        view_tick: f64,
        max_extrapolation: f64,
    ) {
        let Some(&(newest, _)) = states.newest() else { return };
        self.needed = (WAITS * f64::from(record.ticks_waited)).max(self.needed * MEMORY);
        if self.needed < MIN_LAG {
            self.wanted = 0.0;
        } else if !(SHRINK_THRESHOLD * self.wanted..=self.wanted).contains(&self.needed) {
            self.wanted = self.needed;
        }

        // A node that is shown at rest can jump in time unseen.
        let lag_at_newest = view_tick - newest as f64;
        let rest_end = record.last_unchanged.as_ref().map(|(tick, _)| f64::from(*tick));
        let rest_end = rest_end.filter(|tick| *tick > newest as f64);
        if rest_end.is_some() && self.ticks <= lag_at_newest {
            self.ticks = self.wanted.min(lag_at_newest);
        }

        // A node that has stood still for want of states goes on from where it stands.
        let stop_tick = rest_end.unwrap_or(newest as f64 + max_extrapolation);
        self.ticks = self.ticks.max((view_tick - stop_tick).min(MAX_OVERSHOOT * self.wanted));
    }
}
