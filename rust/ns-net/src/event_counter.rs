//! Makes an event's signal come once on a client, however often its tick is replayed.
//!
//! A state holds a wrapping count of each kind of event, such as jumps. A signal is due whenever that
//! count passes the count that has been signalled, whether by a move, a correction or a snapshot.

/// A correction may undo an event that has been signalled, and the replay may then repeat it. For this
/// many seconds, such a repeat gets no second signal.
const REPEAT_WINDOW: f32 = 0.5;

/// Follows the count of one kind of event.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventCounter {
    signalled_count: Option<u8>,
    /// For how many seconds the state's count has been below the signalled one.
    seconds_behind: f32,
}

impl EventCounter {
    /// Returns how many signals are due, now that the state has `count`. `delta` is the seconds since
    /// the last call. The first call returns zero.
    pub fn follow(&mut self, count: u8, delta: f32) -> u8 {
        let signalled = self.signalled_count.unwrap_or(count);
        let new_events = count.wrapping_sub(signalled).cast_signed();
        self.seconds_behind = if new_events < 0 { self.seconds_behind + delta } else { 0.0 };
        if new_events >= 0 || self.seconds_behind > REPEAT_WINDOW {
            self.signalled_count = Some(count);
        }
        new_events.max(0).cast_unsigned()
    }
}
