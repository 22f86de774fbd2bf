//! Exponential smoothing, and the easing that hides a correction from the player.
//!
//! When the server corrects a prediction, the simulated body jumps at once. It is still drawn where
//! it was, and that gap then fades. Characters, vehicles and extrapolated bodies all do this.

use glam::{Quat, Vec3};

/// A gap that has shrunk to this has closed, in metres and radians.
const MIN_GAP: f32 = 1e-4;
/// The most that a hand-over changes the drawn speed by, as a fraction of that speed.
const HAND_OVER_SPEED_CHANGE: f32 = 1.0 / 3.0;
/// The longest time constant of a hand-over, in seconds.
const MAX_HAND_OVER_TIME: f32 = 1.0;

/// The fraction of a gap that is left after `delta` seconds, under the time constant `time`.
pub fn remaining_fraction(time: f32, delta: f32) -> f32 {
    libm::expf(-delta / time)
}

/// The fraction of a gap that closes in `delta` seconds. With a `time` of zero, all of it does.
pub fn smoothing_factor(time: f32, delta: f32) -> f32 {
    if time > 0.0 { 1.0 - remaining_fraction(time, delta) } else { 1.0 }
}

/// The gap from where something is to where it is drawn. The default is no gap.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ease {
    /// What is added to the real position.
    pub position: Vec3,
    /// The turn that is applied to the real rotation, in world space.
    pub rotation: Quat,
    /// The time in which the gap fades to about a third, in seconds.
    pub time: f32,
}

impl Ease {
    /// The gap `delta` seconds later, unless it has closed. It closes no more slowly than
    /// `min_speed`, in m/s, so that a body which has stopped does not seem to creep on.
    pub fn faded(self, delta: f32, min_speed: f32) -> Option<Self> {
        let remaining = 1.0 - smoothing_factor(self.time, delta);
        let position = self.position.move_towards(Vec3::ZERO, min_speed * delta);
        let position = position.clamp_length_max(self.position.length() * remaining);
        let rotation = Quat::IDENTITY.lerp(self.rotation, remaining);
        let angle = 2.0 * rotation.xyz().length();
        (position.length().max(angle) > MIN_GAP).then_some(Self { position, rotation, ..self })
    }

    /// Slows the gap of a hand-over, in which a body that moves at `speed` goes from being drawn in the
    /// past to being predicted, or back. That gap is wide, and closing it fast would look like a lurch.
    #[must_use]
    pub fn for_hand_over(self, speed: f32) -> Self {
        let gentle_time = self.position.length() / HAND_OVER_SPEED_CHANGE / speed.max(f32::EPSILON);
        Self { time: gentle_time.min(MAX_HAND_OVER_TIME).max(self.time), ..self }
    }

    /// Slows a gap that includes what is left of a slower, `earlier` one, by that one's share of it.
    #[must_use]
    pub fn after(self, earlier: Self) -> Self {
        if earlier.time <= self.time {
            return self;
        }
        let share = earlier.position.length() / self.position.length().max(MIN_GAP);
        Self { time: self.time + (earlier.time - self.time) * share.min(1.0), ..self }
    }
}
