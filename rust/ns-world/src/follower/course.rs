//! Extrapolates a body that a script on the server moves, such as a platform, and judges whether that
//! can be trusted.
//!
//! The body carries on with its last velocities and accelerations. That is good to a centimetre while it
//! moves smoothly, but overshoots where it stops dead or turns back, as a door or a lift may. So a body
//! is trusted only after a smooth run that is longer than any of its runs that have ended like that.

use glam::Vec3;
use ns_net::KinematicState;

/// A body whose acceleration changes by more than this from one state to the next has not moved
/// smoothly, in m/s². Such an error puts it about 6 cm off, a quarter of a second later.
const MAX_ACCELERATION_ERROR: f32 = 2.0;
/// The shortest smooth run that is trusted, in seconds.
const MIN_SMOOTH_RUN: f32 = 0.75;
/// A smooth run must be this many times as long as the longest that has ended with a jolt.
const SAFETY_FACTOR: f32 = 1.5;
/// A body that has been at rest for longer than this starts a new run, in seconds.
const MAX_PAUSE: f32 = 0.25;

/// The newest state of a body, and what its earlier states say of its motion.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Course {
    /// The server's tick of `state`.
    pub tick: u64,
    state: KinematicState,
    acceleration: Vec3,
    angular_acceleration: Vec3,
    /// For how many seconds the body has moved smoothly.
    smooth_run: f32,
    /// The longest smooth run that has ended with a jolt, in seconds.
    longest_broken_run: f32,
}

impl Course {
    pub fn new(tick: u64, state: KinematicState) -> Self {
        Self { tick, state, ..Self::default() }
    }

    /// The course after the server's `state` of `tick`. No part of the body is farther than `radius`
    /// from its centre.
    pub fn with_state(self, tick: u64, state: KinematicState, radius: f32, delta: f32) -> Self {
        if tick <= self.tick {
            return self;
        }
        let seconds = (tick - self.tick) as f32 * delta;
        let jolted = Self { longest_broken_run: self.longest_broken_run, ..Self::new(tick, state) };
        if self.is_at_rest() && seconds > MAX_PAUSE {
            return jolted;
        }
        let acceleration = (state.linear - self.state.linear) / seconds;
        let angular_acceleration = (state.angular - self.state.angular) / seconds;
        let next = Self { acceleration, angular_acceleration, ..jolted };

        let error = acceleration.distance(self.acceleration)
            + angular_acceleration.distance(self.angular_acceleration) * radius;
        let position_error = self.state_at(tick as f64, delta).position.distance(state.position);
        let is_smooth = error < MAX_ACCELERATION_ERROR
            && position_error < MAX_ACCELERATION_ERROR * seconds.max(MAX_PAUSE) * MAX_PAUSE;
        if is_smooth {
            Self { smooth_run: self.smooth_run + seconds, ..next }
        } else {
            Self { longest_broken_run: self.longest_broken_run.max(self.smooth_run), ..next }
        }
    }

    /// The course of a body that a later snapshot has left out, because it has not changed.
    pub fn unchanged(self) -> Self {
        if !self.is_at_rest() {
            return self;
        }
        Self { longest_broken_run: self.longest_broken_run, ..Self::new(self.tick, self.state) }
    }

    /// Whether the body is likely to go on as [`Self::state_at`] says.
    pub fn is_trusted(&self) -> bool {
        self.smooth_run >= MIN_SMOOTH_RUN.max(SAFETY_FACTOR * self.longest_broken_run)
    }

    /// The body at the server's tick `time`, which is after that of its newest state.
    pub fn state_at(&self, time: f64, delta: f32) -> KinematicState {
        let seconds = (time - self.tick as f64) as f32 * delta;
        // The acceleration after a jolt says nothing of what comes next.
        let share = if self.smooth_run > 0.0 { 1.0 } else { 0.0 };
        let with_velocity_after = |seconds: f32| KinematicState {
            linear: self.state.linear + self.acceleration * seconds * share,
            angular: self.state.angular + self.angular_acceleration * seconds * share,
            ..self.state
        };
        // A state's velocity is that of the tick before it, so it is half a tick older than the pose.
        let moved = with_velocity_after((seconds + delta) / 2.0).ahead(seconds);
        KinematicState {
            position: moved.position,
            rotation: moved.rotation,
            ..with_velocity_after(seconds)
        }
    }

    fn is_at_rest(&self) -> bool {
        self.state.linear == Vec3::ZERO && self.state.angular == Vec3::ZERO
    }
}
