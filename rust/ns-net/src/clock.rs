//! A client's idea of the server's time.
//!
//! Each snapshot corrects a running mean of the offset between the two machines' ticks. The *view*
//! follows that mean at a delay, by running a little fast or slow, and jumps only when it is far off.

use crate::{SnapshotHeader, Tick};

/// The weight of each new measurement of the server's time.
const SMOOTHING: f64 = 0.05;
/// The weight of each new measurement of a round trip.
const ROUND_TRIP_SMOOTHING: f64 = 0.1;
/// The ticks of a round trip that are not the link's: each end reads a packet on the tick after the
/// frame that polled it.
const READING_TICKS: Tick = 2;
/// The view runs at most this much fast or slow to catch up, which no eye sees.
const MAX_STRETCH: f64 = 0.04;
/// The part of its error that the view makes up in a tick.
const CATCH_UP: f64 = 0.02;
/// A view that is off by more than this jumps, in seconds.
const LONGEST_ERROR: f64 = 0.3;

/// A smoothed round trip.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoundTrip(Option<f64>);

impl RoundTrip {
    /// Notes that what was `sent` on one tick has been answered `now`.
    pub fn measure(&mut self, sent: Tick, now: Tick) {
        let ticks = f64::from(now.saturating_sub(sent).saturating_sub(READING_TICKS));
        self.0 = Some(self.0.map_or(ticks, |mean| mean + (ticks - mean) * ROUND_TRIP_SMOOTHING));
    }

    /// In ticks; zero until it has been measured.
    pub fn ticks(self) -> f64 {
        self.0.unwrap_or_default()
    }
}

/// Follows the server's ticks.
#[derive(Default)]
pub struct ServerClock {
    newest: Option<SnapshotHeader>,
    /// The tick of a snapshot that arrives now, less the client's own, on average.
    offset: f64,
    view: Option<f64>,
    round_trip: RoundTrip,
}

impl ServerClock {
    /// Notes a snapshot that has arrived on the client's tick `now`.
    pub fn note_snapshot(&mut self, header: SnapshotHeader, now: Tick, delta: f32) {
        if self.newest.is_some_and(|newest| header.tick <= newest.tick) {
            return;
        }
        let error = f64::from(header.tick) - f64::from(now) - self.offset;
        let is_lost = self.newest.is_none() || error.abs() * f64::from(delta) > LONGEST_ERROR;
        self.offset += if is_lost { error } else { error * SMOOTHING };
        if self.newest.is_none_or(|newest| header.last_input_received > newest.last_input_received)
        {
            self.round_trip.measure(header.last_input_received, now);
        }
        self.newest = Some(header);
    }

    /// Moves the view on by about one tick, towards `delay` seconds behind the snapshots.
    pub fn advance(&mut self, now: Tick, delay: f32, delta: f32) {
        if self.newest.is_none() {
            return;
        }
        let target = f64::from(now) + self.offset - f64::from(delay / delta);
        let next = self.view.map(|view| view + 1.0);
        let near = next.filter(|next| (target - next).abs() * f64::from(delta) <= LONGEST_ERROR);
        let stretch = |next: f64| ((target - next) * CATCH_UP).clamp(-MAX_STRETCH, MAX_STRETCH);
        self.view = Some(near.map_or(target, |next| next + stretch(next)));
    }

    /// The server's tick at which the things that others control are shown.
    pub fn view_tick(&self) -> Option<f64> {
        self.view
    }

    /// The server's tick on which the input of the client's tick `now` will run.
    pub fn predicted_tick(&self, now: Tick) -> Option<i64> {
        self.newest.map(|it| i64::from(it.tick) + i64::from(now) - i64::from(it.last_input_run))
    }

    /// The time from an input to the snapshot that has last_input_received of it.
    pub fn round_trip(&self) -> RoundTrip {
        self.round_trip
    }
}
