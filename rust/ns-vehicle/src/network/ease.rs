//! Draws a body that has been corrected near where it was, and lets the gap close.

use glam::{Quat, Vec3};

use crate::{BodyState, smoothing_factor};

/// The most that a hand-over changes the drawn speed by, as a part of it.
const HAND_OVER_PACE: f32 = 1.0 / 3.0;
/// A gap that is smaller than this is closed, in metres and radians.
const CLOSED: f32 = 1e-4;
/// No gap closes more slowly, or a car that has stopped would creep on, in m/s.
const SLOWEST: f32 = 0.2;
/// A gap that is wider than this and a second's drive is a jump, in metres.
const WIDEST: f32 = 5.0;
/// The longest that a hand-over takes to close most of its gap, in seconds.
const LONGEST_HAND_OVER: f32 = 1.0;

/// The gap from a body to where it is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Ease {
    position: Vec3,
    rotation: Quat,
    time: f32,
}

impl Ease {
    /// Starts at `drawn`, and closes most of the gap to `actual` in `time` seconds. `None` jumps.
    pub fn between(drawn: &BodyState, actual: &BodyState, time: f32) -> Option<Self> {
        let position = drawn.position - actual.position;
        let rotation = (drawn.rotation * actual.rotation.inverse()).normalize();
        let widest = WIDEST + drawn.linear.length().max(actual.linear.length());
        (time > 0.0 && position.length() <= widest).then_some(Self { position, rotation, time })
    }

    /// The same from the past to the predicted present, or back. That gap grows with the speed, so
    /// it closes slowly enough to keep the drawn speed believable.
    pub fn for_hand_over(drawn: &BodyState, actual: &BodyState, time: f32) -> Option<Self> {
        let ease = Self::between(drawn, actual, time)?;
        let gentle =
            ease.position.length() / HAND_OVER_PACE / drawn.linear.length().max(f32::EPSILON);
        Some(Self { time: gentle.min(LONGEST_HAND_OVER).max(time), ..ease })
    }

    /// This one, taking as long as `earlier` for the share of its gap that is left from that.
    #[must_use]
    pub fn after(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier.filter(|earlier| earlier.time > self.time) else { return self };
        let share = earlier.position.length() / self.position.length().max(CLOSED);
        Self { time: self.time + (earlier.time - self.time) * share.min(1.0), ..self }
    }

    /// `delta` seconds later, unless the gap has closed.
    pub fn advanced(self, delta: f32) -> Option<Self> {
        let kept = 1.0 - smoothing_factor(self.time, delta);
        let position = self.position.move_towards(Vec3::ZERO, SLOWEST * delta);
        let position = position.clamp_length_max(self.position.length() * kept);
        let rotation = Quat::IDENTITY.lerp(self.rotation, kept);
        (position.length().max(2.0 * rotation.xyz().length()) > CLOSED).then_some(Self {
            position,
            rotation,
            ..self
        })
    }

    /// Where to draw a body.
    pub fn apply(&self, actual: &BodyState) -> BodyState {
        let rotation = (self.rotation * actual.rotation).normalize();
        BodyState { position: actual.position + self.position, rotation, ..*actual }
    }
}
