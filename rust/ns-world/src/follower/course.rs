//! Extrapolates a body that a script on the server moves, such as a platform, and judges whether that
//! can be trusted.
//!
//! A parabola through three of the body's last velocities gives its coming ones. That is good to a few
//! millimetres while it moves smoothly, but overshoots where it stops dead or turns back, as a door or a
//! lift may. So a body is trusted only after a smooth run that is longer than any of its runs that have
//! ended with such a jolt.

use glam::Vec3;
use ns_net::KinematicState;

/// A body whose acceleration changes by more than this from one state to the next has had a jolt, in
/// m/s². Such a change puts it about 6 cm off its course, a quarter of a second later.
const MAX_ACCELERATION_CHANGE: f32 = 2.0;
/// A body that is this far from where its velocities have led was teleported, in metres.
const MAX_POSITION_ERROR: f32 = 0.1;
/// The shortest smooth run that is trusted, in seconds.
const MIN_SMOOTH_RUN: f32 = 0.75;
/// A smooth run must be this many times as long as the longest that has ended with a jolt.
const SAFETY_FACTOR: f32 = 1.5;
/// A body that has been at rest for longer than this starts a new run, in seconds.
const MAX_PAUSE: f32 = 0.25;
/// The least time between the three velocities, in seconds. With less, their rounding would show.
const FIT_SPACING: f32 = 0.09;

/// The newest state of a body, and what its earlier states say of its motion.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Course {
    /// The server's tick of `state`.
    pub tick: u64,
    pub state: KinematicState,
    linear: Trend,
    angular: Trend,
    /// The linear and the angular acceleration from the state before this one.
    last_accelerations: Option<[Vec3; 2]>,
    /// For how many seconds the body has moved smoothly.
    smooth_run: f32,
    /// The longest smooth run that has ended with a jolt, in seconds.
    longest_broken_run: f32,
}

/// How a velocity changes.
#[derive(Clone, Copy, Debug, Default)]
struct Trend {
    acceleration: Vec3,
    /// The change of the acceleration in a second.
    jerk: Vec3,
}

impl Trend {
    /// Fits a parabola to three velocities, by Newton's divided differences. The first is the newest, and
    /// the others are `ages` seconds older.
    fn through(velocities: [Vec3; 3], ages: [f32; 2]) -> Self {
        let newer_slope = (velocities[0] - velocities[1]) / ages[0];
        let older_slope = (velocities[1] - velocities[2]) / (ages[1] - ages[0]);
        let half_jerk = (newer_slope - older_slope) / ages[1];
        Self { acceleration: newer_slope + half_jerk * ages[0], jerk: 2.0 * half_jerk }
    }

    /// By how much the velocity has changed after `seconds`.
    fn change_after(self, seconds: f32) -> Vec3 {
        self.acceleration * seconds + self.jerk * seconds * seconds / 2.0
    }

    /// The mean of that change over the ticks of `delta` seconds that make up `seconds`.
    fn mean_change(self, seconds: f32, delta: f32) -> Vec3 {
        (self.acceleration / 2.0 + self.jerk * (2.0 * seconds + delta) / 12.0) * (seconds + delta)
    }
}

impl Course {
    pub fn new(tick: u64, state: KinematicState) -> Self {
        Self { tick, state, ..Self::default() }
    }

    /// The course after the server's `state` of `tick`. No part of the body is farther than `radius`
    /// from its centre. `state_before` gives the newest state that is older than a tick.
    pub fn with_state(
        self,
        (tick, state): (u64, KinematicState),
        state_before: impl Fn(u64) -> Option<(u64, KinematicState)>,
        radius: f32,
        delta: f32,
    ) -> Self {
        if tick <= self.tick {
            return self;
        }
        let seconds = (tick - self.tick) as f32 * delta;
        let mut next = self.starting_anew(tick, state);
        if self.is_at_rest() && seconds > MAX_PAUSE {
            return next;
        }

        let acceleration = (state.linear - self.state.linear) / seconds;
        let angular_acceleration = (state.angular - self.state.angular) / seconds;
        next.last_accelerations = Some([acceleration, angular_acceleration]);
        let before = self.last_accelerations.unwrap_or_default();
        let change =
            acceleration.distance(before[0]) + angular_acceleration.distance(before[1]) * radius;
        let position_error = self.state_at(tick as f64, delta).position.distance(state.position);
        if change > MAX_ACCELERATION_CHANGE || position_error > MAX_POSITION_ERROR {
            next.longest_broken_run = self.longest_broken_run.max(self.smooth_run);
            return next;
        }

        next.smooth_run = self.smooth_run + seconds;
        let spacing = (FIT_SPACING / delta) as u64;
        let age_of = |earlier: u64| (tick - earlier) as f32 * delta;
        if let Some((middle_tick, middle)) = state_before(tick.saturating_sub(spacing))
            && let Some((oldest_tick, oldest)) = state_before(middle_tick.saturating_sub(spacing))
            && age_of(oldest_tick) <= next.smooth_run
        {
            let ages = [age_of(middle_tick), age_of(oldest_tick)];
            next.linear = Trend::through([state, middle, oldest].map(|it| it.linear), ages);
            next.angular = Trend::through([state, middle, oldest].map(|it| it.angular), ages);
        }
        next
    }

    /// The course of a body that a later snapshot has left out, because it has not changed.
    pub fn unchanged(self) -> Self {
        if self.is_at_rest() { self.starting_anew(self.tick, self.state) } else { self }
    }

    /// The acceleration from the state before the newest, if the body was moving then.
    pub fn last_acceleration(&self) -> Option<Vec3> {
        self.last_accelerations.map(|[linear, _]| linear)
    }

    /// Whether the body is likely to go on as [`Self::state_at`] says.
    pub fn is_trusted(&self) -> bool {
        self.smooth_run >= MIN_SMOOTH_RUN.max(SAFETY_FACTOR * self.longest_broken_run)
    }

    /// The body at the server's tick `time`, which is after that of its newest state.
    pub fn state_at(&self, time: f64, delta: f32) -> KinematicState {
        let seconds = (time - self.tick as f64) as f32 * delta;
        let at_mean_velocity = KinematicState {
            linear: self.state.linear + self.linear.mean_change(seconds, delta),
            angular: self.state.angular + self.angular.mean_change(seconds, delta),
            ..self.state
        };
        KinematicState {
            linear: self.state.linear + self.linear.change_after(seconds),
            angular: self.state.angular + self.angular.change_after(seconds),
            ..at_mean_velocity.ahead(seconds)
        }
    }

    fn starting_anew(&self, tick: u64, state: KinematicState) -> Self {
        Self { longest_broken_run: self.longest_broken_run, ..Self::new(tick, state) }
    }

    fn is_at_rest(&self) -> bool {
        self.state.linear == Vec3::ZERO && self.state.angular == Vec3::ZERO
    }
}
