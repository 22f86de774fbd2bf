//! A client's estimate of the server's time.
//!
//! 1. Each snapshot corrects a running mean of the offset between the two machines' ticks.
//! 2. The view tick is the server's tick at which the client shows what others control. It follows
//!    the estimate at the interpolation delay.
//! 3. The view tick ignores a small error, and moves on by exactly one tick. The server must be told of
//!    any other step, for lag compensation.
//! 4. To make up a larger error, it runs a little fast or slow. It jumps only when it is far off.

use crate::{SnapshotHeader, Tick};

/// The weight of each new measurement of the offset.
const OFFSET_SMOOTHING: f64 = 0.05;
/// The weight of each new measurement of a round trip.
const ROUND_TRIP_SMOOTHING: f64 = 0.1;
/// The ticks of a measured round trip that are not the link's. Each end reads a packet on the tick
/// after the frame that received it.
const READING_TICKS: Tick = 2;
/// The view tick runs fast or slow by this share, which no eye notices.
const SPEED_CHANGE: f64 = 0.04;
/// The view tick ignores an error of up to this many ticks. Jitter of 20 ms seldom causes as much.
const IGNORED_ERROR: f64 = 0.4;
/// An estimate that is off by more than this jumps, in seconds.
const MAX_SMOOTHED_ERROR: f64 = 0.3;

/// A running mean of the time to a peer and back.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoundTrip(Option<f64>);

impl RoundTrip {
    /// Notes that what was sent on the tick `sent` has been answered on the tick `now`.
    pub fn measure(&mut self, sent: Tick, now: Tick) {
        let ticks = f64::from(now.saturating_sub(sent).saturating_sub(READING_TICKS));
        self.0 = Some(self.0.map_or(ticks, |mean| mean + (ticks - mean) * ROUND_TRIP_SMOOTHING));
    }

    /// The mean, in ticks. It is zero until the first measurement.
    pub fn ticks(self) -> f64 {
        self.0.unwrap_or_default()
    }
}

/// Follows the server's ticks on a client. Each `now` is the client's own tick, and each `delta` is
/// the seconds in a tick.
#[derive(Default)]
pub struct ServerClock {
    newest_snapshot: Option<SnapshotHeader>,
    /// The mean of a snapshot's tick less the client's own tick at its arrival.
    offset: f64,
    /// The server's tick at which the things that others control are shown.
    pub view_tick: Option<f64>,
    /// Whether the view tick is running fast or slow, as it does until its error is gone.
    is_catching_up: bool,
    /// The time from sending an input to the first snapshot that has received it.
    pub round_trip: RoundTrip,
}

impl ServerClock {
    /// Notes a snapshot that has just arrived. One that a newer one has overtaken is ignored.
    pub fn note_snapshot(&mut self, header: SnapshotHeader, now: Tick, delta: f32) {
        let previous = self.newest_snapshot;
        if previous.is_some_and(|previous| header.tick <= previous.tick) {
            return;
        }
        self.newest_snapshot = Some(header);

        let error = f64::from(header.tick) - f64::from(now) - self.offset;
        let must_jump = previous.is_none() || is_too_large(error, delta);
        self.offset += if must_jump { error } else { error * OFFSET_SMOOTHING };

        let input = header.last_input_received;
        if previous.is_none_or(|previous| input > previous.last_input_received) {
            self.round_trip.measure(input, now);
        }
    }

    /// Moves the view tick on by about one tick, towards `delay` seconds behind the snapshots.
    pub fn advance(&mut self, now: Tick, delay: f32, delta: f32) {
        if self.newest_snapshot.is_none() {
            return;
        }
        let target = f64::from(now) + self.offset - f64::from(delay / delta);
        self.view_tick = Some(match self.view_tick.map(|tick| tick + 1.0) {
            Some(next) if !is_too_large(target - next, delta) => {
                let error = target - next;
                let allowed_error = if self.is_catching_up { SPEED_CHANGE } else { IGNORED_ERROR };
                self.is_catching_up = error.abs() > allowed_error;
                if self.is_catching_up { next + SPEED_CHANGE.copysign(error) } else { next }
            }
            _ => target,
        });
    }

    /// The header of the newest snapshot.
    pub fn newest_snapshot(&self) -> Option<SnapshotHeader> {
        self.newest_snapshot
    }

    /// The server's tick on which the input of the client's tick `now` will run.
    pub fn predicted_tick(&self, now: Tick) -> Option<i64> {
        let snapshot = self.newest_snapshot?;
        let inputs_not_run = i64::from(now) - i64::from(snapshot.last_input_run);
        Some(i64::from(snapshot.tick) + inputs_not_run)
    }
}

/// Whether an error, in ticks, is too large to be made up gradually.
fn is_too_large(error: f64, delta: f32) -> bool {
    error.abs() * f64::from(delta) > MAX_SMOOTHED_ERROR
}
