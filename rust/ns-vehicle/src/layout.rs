//! Works out, from where the wheels are, each wheel's load and duties and the vehicle's measures.
//!
//! The *plan* of a vehicle is its view from above: the X and Z of the body's space.

use glam::{Mat2, Vec2, Vec3Swizzles};

use crate::wheel::{Wheel, WheelRole};
use crate::{STANDARD_GRAVITY, Vehicle, or_automatic, square};

/// Wheels that are nearer than this along the vehicle share an axle, and wheels that are nearer than
/// this across it stand in one line, in metres.
const ALIGNMENT_TOLERANCE: f32 = 0.05;
/// A wheel's spring is sized for at least this fraction of an even share of the weight.
const MIN_LOAD_SHARE: f32 = 0.1;
/// A wheel's inertia, divided by its sprung mass and its radius squared, on a typical car.
const WHEEL_INERTIA_RATIO: f32 = 0.04;
/// Keeps the covariance of the wheels' positions invertible when they stand in a line, in m².
const MIN_COVARIANCE: f32 = 1e-5;

/// Measures of the whole set of wheels. A detached wheel still counts, so its corner sags.
#[derive(Clone, Copy, Debug, Default)]
pub struct WheelLayout {
    /// The distance from the steered wheels to the pivot.
    pub wheelbase: f32,
    /// The Z, in the body's space, of the point that the vehicle turns about. On a car, that is the
    /// rear axle.
    pub pivot_z: f32,
    /// The height of the centre of mass above level ground, at rest.
    pub center_height: f32,
    /// The mean radius of the driven wheels.
    pub drive_radius: f32,
    /// The greatest steering angle of any wheel.
    pub max_steer_angle: f32,
    /// Whether the wheels stand in one line, so that the vehicle needs balancing.
    pub is_single_track: bool,
}

/// A line in the plan over which the vehicle would tip.
pub(crate) struct TippingLine {
    /// The direction across the line, away from the wheels.
    pub outwards: Vec2,
    /// The distance from the centre of mass to the line.
    pub distance: f32,
}

impl Vehicle {
    /// Works out [`Self::layout`] and each wheel's role from the mounts and [`Self::chassis`].
    pub(crate) fn update_layout(&mut self) {
        self.layout = WheelLayout::default();
        if !self.wheels.is_empty() {
            self.assign_duties();
            self.distribute_weight();
            self.measure_layout();
        }
    }

    /// The edges of the support polygon, and the lines through the foremost and the rearmost wheel.
    pub(crate) fn tipping_lines(&self) -> impl Iterator<Item = TippingLine> {
        let center = self.chassis.center_of_mass.xz();
        let positions =
            move || self.wheels.iter().map(move |wheel| wheel.mount.position.xz() - center);
        let ends = [Vec2::Y, Vec2::NEG_Y].map(|outwards| {
            let (_, distance) = min_and_max(positions().map(|position| position.dot(outwards)));
            TippingLine { outwards, distance }
        });
        // The line through two wheels is an edge if no wheel is outside it.
        let edge = move |from: Vec2, to: Vec2| {
            let outwards = (to - from).perp().try_normalize()?;
            let is_inside = |position: Vec2| (position - from).dot(outwards) < ALIGNMENT_TOLERANCE;
            positions()
                .all(is_inside)
                .then(|| TippingLine { outwards, distance: from.dot(outwards) })
        };
        // A two-wheeler is meant to lean, so it has only the two ends.
        let corner_count = if self.layout.is_single_track { 0 } else { self.wheels.len() };
        let edges = positions()
            .take(corner_count)
            .flat_map(move |from| positions().filter_map(move |to| edge(from, to)));
        ends.into_iter().chain(edges).filter(|line| line.distance > 0.0)
    }

    /// Decides which wheels steer, drive and have the handbrake. If the game has marked no wheel for a
    /// duty, the front wheels steer, all wheels drive, and the rear wheels have the handbrake.
    fn assign_duties(&mut self) {
        let (front, rear) = min_and_max(self.wheels.iter().map(|wheel| wheel.mount.position.z));
        let all_settings = || self.wheels.iter().map(|wheel| &wheel.setup.suspension);
        let any_steers = all_settings().any(|settings| settings.max_steer_angle != 0.0);
        let any_driven = all_settings().any(|settings| settings.driven);
        let any_handbrake = all_settings().any(|settings| settings.handbrake);
        let has_tracks = self.has_tracks();
        for index in 0..self.wheels.len() {
            let opposite_wheel = opposite_wheel(&self.wheels, index);
            let wheel = &mut self.wheels[index];
            let settings = &wheel.setup.suspension;
            let is_front = wheel.mount.position.z < front.midpoint(rear) - ALIGNMENT_TOLERANCE;
            let max_steer_angle = if has_tracks {
                0.0
            } else if is_front && !any_steers {
                self.settings.steering.default_steer_angle
            } else {
                settings.max_steer_angle
            };
            wheel.role = WheelRole {
                is_front,
                opposite_wheel,
                max_steer_angle,
                is_driven: settings.driven || !any_driven,
                has_handbrake: settings.handbrake || (!any_handbrake && (has_tracks || !is_front)),
                ..WheelRole::default()
            };
        }
    }

    /// Shares the mass among the wheels. More than three wheels can balance the body in many ways.
    /// This takes the least-squares solution, in which the load varies linearly over the plan.
    fn distribute_weight(&mut self) {
        let count = self.wheels.len() as f32;
        let positions = || self.wheels.iter().map(|wheel| wheel.mount.position.xz());
        let centroid = positions().sum::<Vec2>() / count;
        let mut covariance = Mat2::IDENTITY * MIN_COVARIANCE;
        for position in positions() {
            let offset = position - centroid;
            covariance += Mat2::from_cols(offset * offset.x, offset * offset.y);
        }
        let gradient = covariance.inverse() * (self.chassis.center_of_mass.xz() - centroid);
        let share_at = |position: Vec2| {
            (1.0 / count + gradient.dot(position - centroid)).max(MIN_LOAD_SHARE / count)
        };

        let total_share: f32 = positions().map(share_at).sum();
        let design_gravity = self.chassis.gravity.length().max(STANDARD_GRAVITY);
        for Wheel { role, setup, mount, .. } in &mut self.wheels {
            role.sprung_mass = self.chassis.mass * share_at(mount.position.xz()) / total_share;
            role.design_load = role.sprung_mass * design_gravity;
            let typical_inertia =
                WHEEL_INERTIA_RATIO * role.sprung_mass * square(setup.suspension.wheel_radius);
            role.inertia = or_automatic(setup.suspension.wheel_inertia, typical_inertia);
        }
    }

    fn measure_layout(&mut self) {
        let wheels = || self.wheels.iter();
        let z_of = |wheel: &Wheel| wheel.mount.position.z;
        let (left, right) = min_and_max(wheels().map(|wheel| wheel.mount.position.x));
        let (front, rear) = min_and_max(wheels().map(z_of));
        let unsteered = wheels().filter(|wheel| wheel.role.max_steer_angle == 0.0);
        let steered = wheels().filter(|wheel| wheel.role.max_steer_angle != 0.0);
        let driven = wheels().filter(|wheel| wheel.role.is_driven);

        let pivot_z = mean(unsteered.map(z_of)).unwrap_or(front.midpoint(rear));
        let wheelbase = mean(steered.map(|wheel| (pivot_z - z_of(wheel)).abs()));
        let ground_y = mean(wheels().map(|wheel| wheel.mount.position.y - wheel.radius()));
        let steer_angles = wheels().map(|wheel| wheel.role.max_steer_angle.abs());
        self.layout = WheelLayout {
            wheelbase: wheelbase.unwrap_or(rear - front),
            pivot_z,
            center_height: self.chassis.center_of_mass.y - ground_y.unwrap_or_default(),
            drive_radius: mean(driven.map(Wheel::radius)).unwrap_or_default(),
            max_steer_angle: steer_angles.fold(0.0, f32::max),
            is_single_track: right - left < ALIGNMENT_TOLERANCE
                && rear - front > ALIGNMENT_TOLERANCE,
        };
    }
}

/// The wheel on the same axle that is nearest to the mirror image of the wheel at `index`.
fn opposite_wheel(wheels: &[Wheel], index: usize) -> Option<usize> {
    let own = wheels[index].mount.position;
    let positions = wheels.iter().map(|wheel| wheel.mount.position).enumerate();
    positions
        .filter(|(_, other)| (other.z - own.z).abs() < ALIGNMENT_TOLERANCE && other.x * own.x < 0.0)
        .min_by(|(_, a), (_, b)| (a.x + own.x).abs().total_cmp(&(b.x + own.x).abs()))
        .map(|(index, _)| index)
}

/// The least and the greatest of `values`.
pub(crate) fn min_and_max(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((f32::MAX, f32::MIN), |(min, max), value| (min.min(value), max.max(value)))
}

/// The mean of `values`, unless there are none.
pub(crate) fn mean<T>(values: impl Iterator<Item = T>) -> Option<T>
where
    T: Default + std::ops::Add<Output = T> + std::ops::Div<f32, Output = T>,
{
    let (sum, count) =
        values.fold((T::default(), 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
