//! A computer driver that follows a line.
//!
//! In each step it does this:
//!
//! 1. It finds the point of the line that is nearest to the vehicle.
//! 2. It steers by the line's own curvature, and corrects that with a PID controller on how far from
//!    the line the vehicle is heading.
//! 3. It picks the highest speed from which it can still brake for every bend ahead.

use glam::{Affine3A, Vec3};
use ns_core::range;
use serde::{Deserialize, Serialize};

use crate::{Controls, Vehicle, square};

/// A short line is a loop only if its ends are nearer than this fraction of its length.
const MAX_LOOP_GAP: f32 = 0.25;
/// The distance between two samples of the line, over which a bend is measured, in metres.
const SAMPLE_SPACING: f32 = 2.0;
/// Points of a line that are nearer than this count as one, in metres.
const MIN_POINT_SPACING: f32 = 0.01;
/// How long the steering and the tyres take to react, in seconds.
const REACTION_TIME: f32 = 0.15;
/// The error in speed that presses a pedal fully, in m/s.
const FULL_PEDAL_ERROR: f32 = 1.5;
/// The limit of the PID controller's integral, in m·s.
const MAX_INTEGRAL: f32 = 3.0;
/// The integral grows only this near to the line, in metres. The drive there would wind it up.
const INTEGRAL_RANGE: f32 = 1.0;
/// A driver that is farther than this from its last point on the line searches all of it, in metres.
const MAX_TRACKING_DISTANCE: f32 = 15.0;

ns_core::table! {
    /// How a computer driver drives.
    pub struct AiSettings as ai_table {
        /// The speed on a straight.
        max_speed: f32 = 25.0, range(0.0, 500.0, "m/s").slider(80.0);
        /// How hard it corners, which sets its speed in a bend. Keep it under the tyres' grip.
        cornering_acceleration: f32 = 5.0, range(0.1, 100.0, "m/s²").slider(15.0);
        /// How hard it plans to brake for a bend, or for the end of an open path. Lower brakes earlier.
        braking_deceleration: f32 = 4.0, range(0.1, 100.0, "m/s²").slider(15.0);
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

/// A line to follow, in its own space. It is a loop if it ends where it starts.
#[derive(Clone, Debug)]
pub struct DrivingLine {
    points: Vec<LinePoint>,
    length: f32,
    is_loop: bool,
}

#[derive(Clone, Copy, Debug)]
struct LinePoint {
    /// The distance along the line from its start.
    progress: f32,
    position: Vec3,
}

impl DrivingLine {
    /// The line through `positions`, unless they are not finite or are all in one place.
    pub fn new(positions: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let mut positions = positions.into_iter();
        let first = LinePoint { progress: 0.0, position: positions.next()? };
        let mut points = vec![first];
        let mut last = first;
        for position in positions {
            let distance = last.position.distance(position);
            if distance < MIN_POINT_SPACING {
                continue;
            }
            last = LinePoint { progress: last.progress + distance, position };
            points.push(last);
        }
        let length = last.progress;
        let gap = first.position.distance(last.position);
        let is_loop = gap < SAMPLE_SPACING.min(length * MAX_LOOP_GAP);
        (length > 0.0 && length.is_finite()).then_some(Self { points, length, is_loop })
    }

    /// On a loop, brings `progress` into the first lap.
    fn wrapped(&self, progress: f32) -> f32 {
        if self.is_loop { progress.rem_euclid(self.length) } else { progress }
    }

    /// The point at a distance from the start. An open line runs straight on beyond its ends.
    fn position_at(&self, progress: f32) -> Vec3 {
        let progress = self.wrapped(progress);
        let next = self.points.partition_point(|point| point.progress <= progress);
        let next = next.clamp(1, self.points.len() - 1);
        let from = self.points[next - 1];
        let to = self.points[next];
        let fraction = (progress - from.progress) / (to.progress - from.progress).max(f32::EPSILON);
        from.position.lerp(to.position, fraction)
    }

    fn direction_at(&self, progress: f32) -> Vec3 {
        let before = self.position_at(progress - SAMPLE_SPACING / 2.0);
        let after = self.position_at(progress + SAMPLE_SPACING / 2.0);
        (after - before).normalize_or_zero()
    }

    /// The curvature in 1/m, positive where the line bends to the right as seen from `up`.
    fn curvature_at(&self, progress: f32, up: Vec3) -> f32 {
        let before = self.direction_at(progress - SAMPLE_SPACING / 2.0);
        let after = self.direction_at(progress + SAMPLE_SPACING / 2.0);
        after.cross(before).dot(up) / SAMPLE_SPACING
    }

    /// The progress of the point that is nearest to `position`. The search starts from `last_progress`,
    /// which keeps a driver on its own road at a crossing.
    fn nearest_progress(&self, position: Vec3, last_progress: Option<f32>) -> f32 {
        let mut progress = match last_progress {
            Some(last) if self.position_at(last).distance(position) < MAX_TRACKING_DISTANCE => last,
            _ => {
                let distance = |point: &LinePoint| point.position.distance_squared(position);
                let nearest = self.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
                nearest.map_or(0.0, |point| point.progress)
            }
        };
        // Two projections onto the line's tangent come close enough.
        for _ in 0..2 {
            progress += self.direction_at(progress).dot(position - self.position_at(progress));
        }
        self.wrapped(progress)
    }

    /// The highest speed at `progress` that leaves room to brake for each bend ahead, and for the end.
    fn safe_speed(&self, settings: &AiSettings, progress: f32, up: Vec3) -> f32 {
        // Braking takes this much off the squared speed in each metre.
        let braking = 2.0 * settings.braking_deceleration;
        let mut speed_squared = square(settings.max_speed);
        if !self.is_loop {
            let distance_left = (self.length - SAMPLE_SPACING - progress).max(0.0);
            speed_squared = speed_squared.min(braking * distance_left);
        }
        let mut distance = 0.0;
        while braking * distance < speed_squared && distance < self.length {
            let curvature = self.curvature_at(progress + distance, up).abs();
            let bend_speed_squared = settings.cornering_acceleration / curvature;
            speed_squared = speed_squared.min(bend_speed_squared + braking * distance);
            distance += SAMPLE_SPACING;
        }
        speed_squared.sqrt()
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
    integral: f32,
    /// The PID controller's error in the last step.
    last_error: Option<f32>,
}

impl AiDriver {
    pub(crate) fn is_finite(&self) -> bool {
        let numbers = [self.target_speed, self.lateral_error, self.integral].into_iter();
        self.controls.is_finite()
            && numbers.chain(self.progress).chain(self.last_error).all(f32::is_finite)
    }

    /// This driver with all that it knows of the line forgotten.
    #[must_use]
    pub fn reset(&self) -> Self {
        Self { has_driven: self.has_driven, ..Self::default() }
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
        let look_ahead = settings.look_ahead_distance + settings.look_ahead_time * speed.abs();
        let heading_error = libm::atan2f(right.dot(forward), direction.dot(forward));
        // However far off it is, the vehicle heads for the line at no more than about 60°.
        let error = self.lateral_error.clamp(-look_ahead, look_ahead) + look_ahead * heading_error;
        let correction = self.update_pid(settings, error, delta);
        let curvature = line.curvature_at(progress + speed * REACTION_TIME, up)
            - 2.0 * correction / square(look_ahead);
        let angle = libm::atanf(curvature * vehicle.layout.wheelbase);
        let steer = (angle / vehicle.available_steer_angle().max(f32::EPSILON)).clamp(-1.0, 1.0);

        // 3.
        self.target_speed = line.safe_speed(settings, progress, up);
        let pedal = ((self.target_speed - speed) / FULL_PEDAL_ERROR).clamp(-1.0, 1.0);
        // The handbrake also keeps the brake from reversing at the end of the line.
        let has_arrived = self.target_speed == 0.0 && speed < FULL_PEDAL_ERROR;
        self.controls = Controls {
            throttle: if has_arrived { 0.0 } else { pedal.max(0.0) },
            brake: (-pedal).max(0.0),
            handbrake: f32::from(has_arrived),
            steer,
        };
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
