//! A driver that follows a line.
//!
//! It steers by the line's own curvature, and corrects that with a PID controller on the distance
//! from the line at a point ahead. It goes as fast as lets it brake for every bend in sight.

use glam::Vec3;
use ns_core::range;
use serde::{Deserialize, Serialize};

use crate::{Controls, Vehicle};

/// A short path is a loop only if its ends are nearer than this part of its length.
const WIDEST_LOOP_GAP: f32 = 0.25;
/// The distance over which a bend is measured, and between two looks at the line, in metres.
const STRIDE: f32 = 2.0;
/// How long the steering and the tyres take to answer, in seconds.
const REACTION_TIME: f32 = 0.15;
/// The error in speed that presses a pedal fully, in m/s.
const PEDAL_SPAN: f32 = 1.5;
/// The most that the integral holds, in m·s.
const MAX_INTEGRAL: f32 = 3.0;
/// The integral only grows this near the line, in metres, or the way there would wind it up.
const ON_LINE: f32 = 1.0;
/// Further than this from the part of the line that it was on, in metres, the driver looks again.
const LOST: f32 = 15.0;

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
pub struct Line {
    /// Each point, after its distance from the start.
    points: Vec<(f32, Vec3)>,
    length: f32,
    is_loop: bool,
}

impl Line {
    /// The line through `points`, unless they are not finite or all in one place.
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        // Points nearer than this are one, in metres.
        const SAME: f32 = 0.01;
        let mut spaced: Vec<(f32, Vec3)> = Vec::new();
        for point in points {
            match spaced.last() {
                Some((_, last)) if last.distance(point) < SAME => {}
                Some((along, last)) => spaced.push((along + last.distance(point), point)),
                None => spaced.push((0.0, point)),
            }
        }
        let (&(_, first), &(length, last)) = (spaced.first()?, spaced.last()?);
        let is_loop = first.distance(last) < STRIDE.min(length * WIDEST_LOOP_GAP);
        (length > 0.0 && length.is_finite()).then_some(Self { points: spaced, length, is_loop })
    }

    fn wrapped(&self, along: f32) -> f32 {
        if self.is_loop { along.rem_euclid(self.length) } else { along }
    }

    /// The point at a distance from the start. An open line runs straight on beyond its ends.
    fn at(&self, along: f32) -> Vec3 {
        let along = self.wrapped(along);
        let next = self.points.partition_point(|(start, _)| *start <= along);
        let next = next.clamp(1, self.points.len() - 1);
        let ((start, from), (end, to)) = (self.points[next - 1], self.points[next]);
        from.lerp(to, (along - start) / (end - start).max(f32::EPSILON))
    }

    fn direction(&self, along: f32) -> Vec3 {
        (self.at(along + STRIDE / 2.0) - self.at(along - STRIDE / 2.0)).normalize_or_zero()
    }

    /// In 1/m, positive where the line bends to the right as seen from `up`.
    fn curvature(&self, along: f32, up: Vec3) -> f32 {
        let [before, after] = [-0.5, 0.5].map(|side| self.direction(along + side * STRIDE));
        after.cross(before).dot(up) / STRIDE
    }

    /// The distance from the start to the place nearest `point`. Staying near `last` keeps a
    /// driver on its own road at a crossing.
    fn nearest(&self, point: Vec3, last: Option<f32>) -> f32 {
        let slide = |along: f32| along + self.direction(along).dot(point - self.at(along));
        let anywhere = || {
            let distance = |entry: &&(f32, Vec3)| entry.1.distance_squared(point);
            let nearest = self.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.map_or(0.0, |(along, _)| *along)
        };
        let start = last.filter(|last| self.at(*last).distance(point) < LOST);
        self.wrapped(slide(slide(start.unwrap_or_else(anywhere))))
    }
}

/// What a driver remembers, and what it last decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Driver {
    /// It set the vehicle's input in the last step.
    pub has_driven: bool,
    /// The input that it would give.
    pub controls: Controls,
    /// The speed that it aims for.
    pub target_speed: f32,
    /// How far the vehicle is to the right of the line.
    pub lateral_error: f32,
    /// How far along the line the vehicle is, once that is known.
    pub progress: Option<f32>,
    integral: f32,
    last_error: Option<f32>,
}

impl Driver {
    pub(crate) fn is_finite(&self) -> bool {
        let Controls { throttle, brake, handbrake, steer } = self.controls;
        [throttle, brake, handbrake, steer, self.target_speed, self.lateral_error, self.integral]
            .into_iter()
            .chain(self.progress)
            .chain(self.last_error)
            .all(f32::is_finite)
    }

    /// A driver who knows nothing of the line, and still has the controls if this one has.
    #[must_use]
    pub fn lost(&self) -> Self {
        Self { has_driven: self.has_driven, ..Self::default() }
    }

    /// Decides the next input. `to_line` takes a point from the world to the line's space.
    pub fn step(
        &mut self,
        settings: &AiSettings,
        line: &Line,
        to_line: glam::Affine3A,
        vehicle: &Vehicle,
        delta: f32,
    ) {
        let (body, speed) = (&vehicle.chassis.body, vehicle.state.readings.speed());
        // The point that the vehicle turns about travels along its nose, even in a tight bend.
        let pivot = vehicle.chassis.to_world(Vec3::Z * vehicle.layout.pivot);
        let position = to_line.transform_point3(pivot);
        let [forward, up] = [body.forward(), body.up()].map(|it| to_line.transform_vector3(it));
        let along = line.nearest(position, self.progress);
        let direction = line.direction(along);
        let right = direction.cross(up).normalize_or_zero();
        self.progress = Some(along);
        self.lateral_error = right.dot(position - line.at(along));

        let reach = settings.look_ahead_distance + settings.look_ahead_time * speed.abs();
        let heading = libm::atan2f(right.dot(forward), direction.dot(forward));
        // However far off it is, the vehicle heads for the line at no more than about 60°.
        let error = self.lateral_error.clamp(-reach, reach) + reach * heading;
        let rate = (error - self.last_error.replace(error).unwrap_or(error)) / delta;
        if self.lateral_error.abs() < ON_LINE {
            self.integral =
                (self.integral + self.lateral_error * delta).clamp(-MAX_INTEGRAL, MAX_INTEGRAL);
        }
        let correction = settings.proportional_gain * error
            + settings.integral_gain * self.integral
            + settings.derivative_gain * rate;
        let curvature =
            line.curvature(along + speed * REACTION_TIME, up) - 2.0 * correction / (reach * reach);
        let angle = libm::atanf(curvature * vehicle.layout.wheelbase);
        let steer = (angle / vehicle.available_lock().max(f32::EPSILON)).clamp(-1.0, 1.0);

        self.target_speed = target_speed(settings, line, along, up);
        let pedal = ((self.target_speed - speed) / PEDAL_SPAN).clamp(-1.0, 1.0);
        // The handbrake also keeps the brake from reversing at the end of the line.
        let has_arrived = self.target_speed == 0.0 && speed < PEDAL_SPAN;
        self.controls = Controls {
            throttle: if has_arrived { 0.0 } else { pedal.max(0.0) },
            brake: (-pedal).max(0.0),
            handbrake: f32::from(has_arrived),
            steer,
        };
    }
}

fn target_speed(settings: &AiSettings, line: &Line, along: f32, up: Vec3) -> f32 {
    let braking = 2.0 * settings.braking_deceleration;
    let mut squared = settings.max_speed * settings.max_speed;
    if !line.is_loop {
        squared = squared.min(braking * (line.length - STRIDE - along).max(0.0));
    }
    let mut ahead = 0.0;
    while braking * ahead < squared && ahead < line.length {
        let in_bend = settings.cornering_acceleration / line.curvature(along + ahead, up).abs();
        squared = squared.min(in_bend + braking * ahead);
        ahead += STRIDE;
    }
    squared.sqrt()
}
