//! Events that are announced once, however often their ticks are replayed.
//!
//! A state counts its events, and the counts wrap. Whatever brings a count past the one that has been
//! announced, be it a move, a correction or a snapshot, makes an announcement.

/// An event that a correction has undone is expected to come again for this long, in seconds.
const GRACE: f32 = 0.5;

/// Follows the count of one kind of event.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventCounter {
    announced: Option<u8>,
    /// For how long the count has been below that.
    undone_for: f32,
}

impl EventCounter {
    /// How many events to announce, `delta` seconds after the last call. The first call gives none.
    pub fn follow(&mut self, count: u8, delta: f32) -> u8 {
        let lead =
            self.announced.map_or(0, |announced| count.wrapping_sub(announced).cast_signed());
        self.undone_for = if lead < 0 { self.undone_for + delta } else { 0.0 };
        if lead >= 0 || self.undone_for > GRACE {
            self.announced = Some(count);
        }
        lead.max(0).cast_unsigned()
    }
}
