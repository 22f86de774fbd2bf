//! A computer driver. [`AiDriver::drive`] also keeps clear of obstacles and chases targets; see
//! [`driving`]. This file follows a line, and in each step it does this:
//!
//! 1. It finds the point of the line that is nearest to the vehicle.
//! 2. It steers by the line's own curvature, and corrects that with a PID controller on how far from
//!    the line the vehicle is heading.
//! 3. It picks the highest speed from which it can still brake for every bend ahead.

mod alley;
mod avoidance;
mod chase;
mod crossing;
mod driving;
mod line;
mod orders;
mod reversing;

use glam::{Affine3A, Vec3};
use ns_core::{range, unlimited};
use serde::{Deserialize, Serialize};

pub use self::avoidance::Senses;
pub use self::chase::{Target, TargetMode};
pub use self::driving::Maneuver;
pub use self::line::{DrivingLine, Route};
pub use self::orders::Orders;
use crate::{Controls, Vehicle, square};

/// How long the steering and the tyres take to react, in seconds.
const REACTION_TIME: f32 = 0.15;
/// The error in speed that presses a pedal fully, in m/s.
const FULL_PEDAL_ERROR: f32 = 1.5;
/// The limit of the PID controller's integral, in m·s.
const MAX_INTEGRAL: f32 = 3.0;
/// The integral grows only this near to the line, in metres. The drive there would wind it up.
const INTEGRAL_RANGE: f32 = 1.0;
/// However slippery the ground is, the driver plans for this much grip.
const MIN_PLANNED_GRIP: f32 = 0.05;

ns_core::table! {
    /// How a computer driver drives.
    pub struct AiSettings as ai_table {
        /// The speed on a straight.
        max_speed: f32 = 25.0, range(0.0, 500.0, "m/s").slider(80.0);
        /// How hard it corners, which sets its speed in a bend. Keep it under the tyres' grip.
        cornering_acceleration: f32 = 5.0, range(0.1, 100.0, "m/s²").slider(15.0);
        /// How hard it plans to brake for a bend, or for the end of an open path. Lower brakes earlier.
        braking_deceleration: f32 = 4.0, range(0.1, 100.0, "m/s²").slider(15.0);
        /// While it drives along a path, it slows for what is ahead or steers round it, and reverses when it is stuck. It always does so on its way to a target.
        avoids_obstacles: bool = true, unlimited();
        ["Target"]
        /// What it does about its target: see the TARGET constants.
        target_mode: TargetMode = TargetMode::Arrive, unlimited();
        /// It has arrived once it stands with its nose this near to the target.
        arrival_distance: f32 = 3.0, range(0.5, 1000.0, "m").slider(20.0);
        /// How far its nose stays behind a target that it follows.
        following_distance: f32 = 10.0, range(0.0, 1000.0, "m").slider(50.0);
        ["Steering"]
        /// How far ahead it looks at a standstill. Longer is calmer, and slower to return to the line.
        look_ahead_distance: f32 = 4.0, range(0.5, 200.0, "m").slider(20.0);
        /// How many seconds of travel it adds to that.
        look_ahead_time: f32 = 0.35, range(0.0, 10.0, "s").slider(2.0);
        /// How hard it steers for the line. At 1 it would meet the line at the point that it looks at; too much makes it weave.
        proportional_gain: f32 = 1.0, range(0.0, 20.0, "").slider(3.0);
        /// How fast it makes up for a steady pull to one side.
        integral_gain: f32 = 0.2, range(0.0, 20.0, "/s").slider(2.0);
        /// How much it steers against a growing error, which damps weaving.
        derivative_gain: f32 = 0.05, range(0.0, 5.0, "s").slider(1.0);
    }
}

impl AiSettings {
    /// These settings, with less cornering and braking if the ground under the wheels is slippery.
    fn for_ground_under(&self, vehicle: &Vehicle) -> Self {
        let frictions = vehicle.wheels.iter().filter_map(|it| Some(it.state.contact?.friction));
        let count = frictions.clone().count();
        let mean = if count == 0 { 1.0 } else { frictions.sum::<f32>() / count as f32 };
        let grip = mean.clamp(MIN_PLANNED_GRIP, 1.0);
        Self {
            cornering_acceleration: self.cornering_acceleration * grip,
            braking_deceleration: self.braking_deceleration * grip,
            ..*self
        }
    }

    /// How far ahead the driver looks at `speed`, in metres.
    fn look_ahead(&self, speed: f32) -> f32 {
        self.look_ahead_distance + self.look_ahead_time * speed.abs()
    }
}

/// The controls that bring a vehicle from `speed` to `target_speed`.
fn controls_for(target_speed: f32, speed: f32, steer: f32) -> Controls {
    let pedal = ((target_speed - speed) / FULL_PEDAL_ERROR).clamp(-1.0, 1.0);
    // The handbrake also keeps the brake from reversing at a stop.
    let is_stopping = target_speed == 0.0 && speed < FULL_PEDAL_ERROR;
    Controls {
        throttle: if is_stopping { 0.0 } else { pedal.max(0.0) },
        brake: (-pedal).max(0.0),
        handbrake: f32::from(is_stopping),
        steer,
    }
}

/// What a computer driver remembers, and what it last decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AiDriver {
    /// Whether it set the vehicle's input in the last step.
    pub has_driven: bool,
    /// The input that it would give.
    pub controls: Controls,
    /// The speed that it aims for.
    pub target_speed: f32,
    /// How far the vehicle is to the right of the line.
    pub lateral_error: f32,
    /// How far along the line the vehicle is, once that is known.
    pub progress: Option<f32>,
    /// The PID controller's integral.
    pub(crate) integral: f32,
    /// The PID controller's error in the last step.
    pub(crate) last_error: Option<f32>,
    /// What it remembers of its obstacles.
    pub maneuver: Maneuver,
}

impl AiDriver {
    pub(crate) fn is_finite(&self) -> bool {
        let numbers = [self.target_speed, self.lateral_error, self.integral].into_iter();
        self.controls.is_finite()
            && self.maneuver.is_finite()
            && numbers.chain(self.progress).chain(self.last_error).all(f32::is_finite)
    }

    /// This driver with all that it knows of the line forgotten.
    #[must_use]
    pub fn reset(&self) -> Self {
        Self { has_driven: self.has_driven, ..Self::default() }
    }

    /// The controls that bring a vehicle at `speed` to a stop, and hold it there.
    pub fn stopping_controls(speed: f32) -> Controls {
        controls_for(0.0, speed, 0.0)
    }

    /// Decides the next input. `to_line` takes a point from the world to the line's space. The numbers
    /// are those of the steps at the top of this file.
    pub fn step(
        &mut self,
        settings: &AiSettings,
        line: &DrivingLine,
        to_line: Affine3A,
        vehicle: &Vehicle,
        delta: f32,
    ) {
        let speed = vehicle.state.readings.speed();
        // The point that the vehicle turns about travels along its nose, even in a tight bend.
        let pivot = vehicle.chassis.to_world(Vec3::Z * vehicle.layout.pivot_z);
        let position = to_line.transform_point3(pivot);
        let forward = to_line.transform_vector3(vehicle.chassis.state.forward());
        let up = to_line.transform_vector3(vehicle.chassis.state.up());

        // 1.
        let progress = line.nearest_progress(position, self.progress);
        let direction = line.direction_at(progress);
        let right = direction.cross(up).normalize_or_zero();
        self.progress = Some(progress);
        self.lateral_error = right.dot(position - line.position_at(progress));

        // 2.
        let look_ahead = settings.look_ahead(speed);
        let heading_error = libm::atan2f(right.dot(forward), direction.dot(forward));
        // However far off it is, the vehicle heads for the line at no more than about 60°.
        let error = self.lateral_error.clamp(-look_ahead, look_ahead) + look_ahead * heading_error;
        let correction = self.update_pid(settings, error, delta);
        let curvature = line.curvature_at(progress + speed * REACTION_TIME, up)
            - 2.0 * correction / square(look_ahead);

        // 3.
        self.target_speed = line.safe_speed(settings, progress, up);
        self.controls = controls_for(self.target_speed, speed, vehicle.steer_for(curvature));
    }

    /// Feeds `error` to the PID controller, and returns its output. Both are in metres.
    fn update_pid(&mut self, settings: &AiSettings, error: f32, delta: f32) -> f32 {
        let derivative = (error - self.last_error.unwrap_or(error)) / delta;
        self.last_error = Some(error);
        if self.lateral_error.abs() < INTEGRAL_RANGE {
            self.integral =
                (self.integral + self.lateral_error * delta).clamp(-MAX_INTEGRAL, MAX_INTEGRAL);
        }
        settings.proportional_gain * error
            + settings.integral_gain * self.integral
            + settings.derivative_gain * derivative
    }
}
