//! A mechanism's state, from which all of its motion follows until it is given another target.

use ns_net::Frame;
use serde::{Deserialize, Serialize};

use super::MechanismSettings;

/// No travel or speed is larger than this.
const MAX_NUMBER: f32 = 1e6;

/// Where a mechanism is, and where it is going. A checkpoint stores this in the `postcard` format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MechanismState {
    /// How far it is from being closed, in radians or in metres.
    pub travel: f32,
    pub(super) velocity: f32,
    /// The travel that it is heading for now, and the one that it was heading for before.
    pub(super) goal: f32,
    pub(super) last_goal: f32,
    /// The travel that it has been given. That becomes the goal after `wait_ticks`.
    pub target: f32,
    pub(super) wait_ticks: u16,
    /// Whether it refuses to open and to close.
    pub is_locked: bool,
    /// Whether something has held it up in the last tick.
    pub is_blocked: bool,
}

impl MechanismState {
    /// Whether it has arrived, and has nothing to wait for.
    pub fn is_at_rest(&self) -> bool {
        self.travel == self.target && self.goal == self.target && !self.is_blocked
    }

    /// Whether it has begun to head for a target, and has yet to arrive.
    pub fn is_moving(&self) -> bool {
        self.travel != self.goal
    }

    /// The state after one tick with nothing in the way. It speeds up, cruises and brakes so as to stop at the goal.
    pub(super) fn advanced(mut self, settings: &MechanismSettings, delta: f32) -> Self {
        if self.wait_ticks > 0 {
            self.wait_ticks -= 1;
        } else if self.goal != self.target {
            self.last_goal = std::mem::replace(&mut self.goal, self.target);
        }
        let remaining = self.goal - self.travel;
        let acceleration = settings.speed / settings.acceleration_time.max(f32::EPSILON);
        let braking_speed = (2.0 * acceleration * remaining.abs()).sqrt();
        let wanted = settings.speed.min(braking_speed).copysign(remaining);
        let max_change = acceleration * delta;
        self.velocity += (wanted - self.velocity).clamp(-max_change, max_change);

        let step = self.velocity * delta;
        if step * remaining >= remaining * remaining {
            self.travel = self.goal;
            self.velocity = 0.0;
        } else {
            self.travel = settings.limited(self.travel + step);
        }
        self.is_blocked = false;
        self
    }

    /// Whether every number is one that a mechanism can have.
    pub(super) fn is_valid(&self) -> bool {
        self.numbers().iter().all(|number| number.abs() <= MAX_NUMBER)
    }

    /// The state with no loss, so that a client's ticks from it have the same bits as the server's.
    pub(super) fn pack(&self) -> Frame {
        let numbers = self.numbers().map(|number| number.to_bits().cast_signed());
        let rest = [self.wait_ticks.into(), self.is_locked.into(), self.is_blocked.into()];
        Frame { words: numbers.into_iter().chain::<[i32; 3]>(rest).collect(), ..Frame::default() }
    }

    pub(super) fn unpack(frame: &Frame) -> Option<Self> {
        let [travel, velocity, goal, last_goal, target] =
            frame.words_at(0).map(|word| f32::from_bits(word.cast_unsigned()));
        let [wait_ticks, is_locked, is_blocked] = frame.words_at(5);
        let state = Self {
            travel,
            velocity,
            goal,
            last_goal,
            target,
            wait_ticks: wait_ticks.try_into().ok()?,
            is_locked: is_locked != 0,
            is_blocked: is_blocked != 0,
        };
        state.is_valid().then_some(state)
    }

    /// Reads a checkpoint's part.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        postcard::from_bytes(bytes)
            .ok()
            .filter(Self::is_valid)
            .ok_or("it is not the state of a mechanism")
    }

    fn numbers(&self) -> [f32; 5] {
        [self.travel, self.velocity, self.goal, self.last_goal, self.target]
    }
}
