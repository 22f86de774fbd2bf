//! The line that a computer driver follows.

use glam::{Affine3A, Vec3};

use super::AiSettings;
use crate::square;

/// A short line is a loop only if its ends are nearer than this fraction of its length.
const MAX_LOOP_GAP: f32 = 0.25;
/// The distance between two samples of the line, over which a bend is measured, in metres.
const SAMPLE_SPACING: f32 = 2.0;
/// Points of a line that are nearer than this count as one, in metres.
const MIN_POINT_SPACING: f32 = 0.01;
/// A driver that is farther than this from its last point on the line searches all of it, in metres.
const MAX_TRACKING_DISTANCE: f32 = 15.0;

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

    /// As [`Self::new`], but the line is never a loop.
    pub fn open(positions: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        Some(Self { is_loop: false, ..Self::new(positions)? })
    }

    pub(super) fn length(&self) -> f32 {
        self.length
    }

    /// On a loop, brings `progress` into the first lap.
    fn wrapped(&self, progress: f32) -> f32 {
        if self.is_loop { progress.rem_euclid(self.length) } else { progress }
    }

    /// The point at a distance from the start. An open line runs straight on beyond its ends.
    pub(super) fn position_at(&self, progress: f32) -> Vec3 {
        let progress = self.wrapped(progress);
        let next = self.points.partition_point(|point| point.progress <= progress);
        let next = next.clamp(1, self.points.len() - 1);
        let from = self.points[next - 1];
        let to = self.points[next];
        let fraction = (progress - from.progress) / (to.progress - from.progress).max(f32::EPSILON);
        from.position.lerp(to.position, fraction)
    }

    pub(super) fn direction_at(&self, progress: f32) -> Vec3 {
        let before = self.position_at(progress - SAMPLE_SPACING / 2.0);
        let after = self.position_at(progress + SAMPLE_SPACING / 2.0);
        (after - before).normalize_or_zero()
    }

    /// The curvature in 1/m, positive where the line bends to the right as seen from `up`.
    pub(super) fn curvature_at(&self, progress: f32, up: Vec3) -> f32 {
        let before = self.direction_at(progress - SAMPLE_SPACING / 2.0);
        let after = self.direction_at(progress + SAMPLE_SPACING / 2.0);
        after.cross(before).dot(up) / SAMPLE_SPACING
    }

    /// The progress of the point that is nearest to `position`. The search starts from `last_progress`,
    /// which keeps a driver on its own road at a crossing.
    pub(super) fn nearest_progress(&self, position: Vec3, last_progress: Option<f32>) -> f32 {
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
    pub(super) fn safe_speed(&self, settings: &AiSettings, progress: f32, up: Vec3) -> f32 {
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

/// A line, and where it is in the world.
pub struct Route<'a> {
    pub(super) line: &'a DrivingLine,
    pub(super) to_line: Affine3A,
    to_world: Affine3A,
    /// Whether it is a curve that can be driven exactly, and not a list of corners to cut.
    pub(super) is_smooth: bool,
}

impl<'a> Route<'a> {
    /// A smooth line, whose space `to_world` takes to the world's.
    pub fn along_curve(line: &'a DrivingLine, to_world: Affine3A) -> Self {
        Self { line, to_line: to_world.inverse(), to_world, is_smooth: true }
    }

    /// A line through corners in world space.
    pub fn through_corners(line: &'a DrivingLine) -> Self {
        Self { is_smooth: false, ..Self::along_curve(line, Affine3A::IDENTITY) }
    }

    /// The point in world space that is `offset` metres to the right of the line.
    pub(super) fn position_at(&self, progress: f32, offset: f32, up: Vec3) -> Vec3 {
        let progress = if self.is_smooth { progress } else { progress.min(self.line.length) };
        let direction = self.to_world.transform_vector3(self.line.direction_at(progress));
        let right = direction.cross(up).normalize_or_zero();
        self.to_world.transform_point3(self.line.position_at(progress)) + right * offset
    }

    pub(super) fn nearest_progress(&self, position: Vec3, last_progress: Option<f32>) -> f32 {
        self.line.nearest_progress(self.to_line.transform_point3(position), last_progress)
    }

    /// Whether the vehicle has stopped by the time that it has got this far.
    pub(super) fn is_past_end(&self, progress: f32) -> bool {
        !self.line.is_loop && progress >= self.line.length
    }
}
