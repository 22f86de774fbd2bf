//! Detecting a platform that the game moves on each drawn frame, and not on each physics tick.
//!
//! The number of frames differs from tick to tick, so such a platform's speed zigzags, and its rider
//! shakes. The detector keeps a score of recent zigzags, so that the game's author can be warned.

use ns_collision::BodyId;

/// A change of speed by more than this fraction is sudden. At 144 frames a second, a tick has two or
/// three frames, which changes the speed by a third.
const MIN_RELATIVE_CHANGE: f32 = 0.2;
/// A smaller change of speed than this is the rounding of a pose, in m/s.
const MIN_CHANGE: f32 = 0.05;
/// The score is multiplied by this on each tick, so a zigzag counts for about a second.
const SCORE_DECAY: f32 = 0.98;
/// A platform with a higher score than this stutters.
const MAX_SCORE: f32 = 5.0;

/// Watches the speed of the body that the character stands on.
#[derive(Clone, Copy, Default)]
pub(crate) struct StutterDetector {
    body: BodyId,
    last_speed: f32,
    /// The change of speed on the last tick if that was sudden, and otherwise zero.
    last_change: f32,
    score: f32,
}

impl StutterDetector {
    /// Takes the platform's speed on this tick. Returns whether it has stuttered for a while.
    pub fn update(&mut self, body: BodyId, speed: f32) -> bool {
        if body != self.body {
            *self = Self { body, last_speed: speed, ..Self::default() };
        }
        let change = speed - self.last_speed;
        let threshold = (MIN_RELATIVE_CHANGE * speed.max(self.last_speed)).max(MIN_CHANGE);
        let sudden_change = if change.abs() > threshold { change } else { 0.0 };
        let is_zigzag = sudden_change * self.last_change < 0.0;

        self.score = self.score * SCORE_DECAY + f32::from(is_zigzag);
        self.last_speed = speed;
        self.last_change = sudden_change;
        self.score > MAX_SCORE
    }
}
