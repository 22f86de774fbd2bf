//! What follows from where the wheels are: the load on each, its partner and its duties.

use glam::{Mat2, Vec2, Vec3Swizzles};

use crate::wheel::{Role, Wheel};
use crate::{STANDARD_GRAVITY, Vehicle, or_sized, square};

/// Wheels nearer than this along the vehicle share an axle, and across it a line, in metres.
const SAME_PLACE: f32 = 0.05;
/// The least part of an even share of the weight that a wheel is sprung for.
const LEAST_SHARE: f32 = 0.1;
/// A wheel's inertia over its sprung mass times its radius squared, as on a typical car.
const WHEEL_INERTIA_RATIO: f32 = 0.04;

/// Measures of the whole set of wheels. A detached wheel still counts, so its corner sags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// From the steered wheels to the point that the vehicle turns about.
    pub wheelbase: f32,
    /// That point's Z in the body's space.
    pub pivot: f32,
    /// From the centre of mass down to level ground, at rest.
    pub height: f32,
    /// The mean radius of the driven wheels.
    pub drive_radius: f32,
    /// The greatest steering angle of any wheel.
    pub lock: f32,
    /// The wheels stand in one line, so the vehicle needs balancing.
    pub is_single_track: bool,
}

impl Vehicle {
    /// Works out [`Self::layout`] and each wheel's role from the mounts and [`Self::chassis`].
    pub(crate) fn lay_out(&mut self) {
        self.layout = Layout::default();
        if !self.wheels.is_empty() {
            self.assign_duties();
            self.share_weight();
            self.measure_layout();
        }
    }

    /// The lines over which the vehicle would tip, in its plan: for each, the direction out of the
    /// wheels' outline and the distance from the centre of mass.
    pub(crate) fn tipping_lines(&self) -> impl Iterator<Item = (Vec2, f32)> {
        let center = self.chassis.center_of_mass.xz();
        let places =
            move || self.wheels.iter().map(move |wheel| wheel.mount.position.xz() - center);
        let reach = |out: Vec2| places().map(|place| place.dot(out)).fold(f32::MIN, f32::max);
        let ends = [Vec2::Y, Vec2::NEG_Y].map(|out| (out, reach(out)));
        let corners = places().filter(|_| !self.layout.is_single_track);
        let pairs = corners.flat_map(move |from| places().map(move |to| (from, to)));
        let sides = pairs.filter_map(move |(from, to)| {
            let out = (to - from).perp().try_normalize()?;
            places().all(|place| (place - from).dot(out) < SAME_PLACE).then(|| (out, from.dot(out)))
        });
        ends.into_iter().chain(sides).filter(|(_, distance)| *distance > 0.0)
    }

    /// Where no wheel is marked for a duty, the usual ones take it.
    fn assign_duties(&mut self) {
        let (front, rear) = span(self.wheels.iter().map(|wheel| wheel.mount.position.z));
        let marks = || self.wheels.iter().map(|wheel| &wheel.setup.suspension);
        let any_steers = marks().any(|marks| marks.max_steer_angle != 0.0);
        let any_driven = marks().any(|marks| marks.driven);
        let any_handbrake = marks().any(|marks| marks.handbrake);
        for index in 0..self.wheels.len() {
            let partner = partner_of(&self.wheels, index);
            let wheel = &mut self.wheels[index];
            let marks = &wheel.setup.suspension;
            let is_front = wheel.mount.position.z < front.midpoint(rear) - SAME_PLACE;
            let takes_default_lock = is_front && !any_steers;
            let default_lock = self.settings.steering.default_steer_angle;
            wheel.role = Role {
                is_front,
                partner,
                lock: if takes_default_lock { default_lock } else { marks.max_steer_angle },
                is_driven: marks.driven || !any_driven,
                has_handbrake: marks.handbrake || (!any_handbrake && !is_front),
                ..Role::default()
            };
        }
    }

    /// The most even loads that balance the body: they vary linearly over the plan.
    fn share_weight(&mut self) {
        // Keeps the spread invertible where the wheels stand in a line, in m².
        const LEAST_SPREAD: f32 = 1e-5;
        let count = self.wheels.len() as f32;
        let places = || self.wheels.iter().map(|wheel| wheel.mount.position.xz());
        let middle = places().sum::<Vec2>() / count;
        let spread = places()
            .map(|place| place - middle)
            .map(|arm| Mat2::from_cols(arm * arm.x, arm * arm.y))
            .fold(Mat2::IDENTITY * LEAST_SPREAD, |sum, term| sum + term);
        let slope = spread.inverse() * (self.chassis.center_of_mass.xz() - middle);
        let share =
            |place: Vec2| (1.0 / count + slope.dot(place - middle)).max(LEAST_SHARE / count);
        let total: f32 = places().map(share).sum();
        for Wheel { role, setup, mount, .. } in &mut self.wheels {
            role.mass = self.chassis.mass * share(mount.position.xz()) / total;
            role.weight = role.mass * self.chassis.gravity.length().max(STANDARD_GRAVITY);
            let sized = WHEEL_INERTIA_RATIO * role.mass * square(setup.suspension.wheel_radius);
            role.inertia = or_sized(setup.suspension.wheel_inertia, sized);
        }
    }

    fn measure_layout(&mut self) {
        let wheels = || self.wheels.iter();
        let along = |wheel: &Wheel| wheel.mount.position.z;
        let (left, right) = span(wheels().map(|wheel| wheel.mount.position.x));
        let (front, rear) = span(wheels().map(along));
        let fixed = wheels().filter(|wheel| wheel.role.lock == 0.0);
        let pivot = mean(fixed.map(along)).unwrap_or(front.midpoint(rear));
        let steered = wheels().filter(|wheel| wheel.role.lock != 0.0);
        let driven = wheels().filter(|wheel| wheel.role.is_driven);
        let ground = mean(wheels().map(|wheel| wheel.mount.position.y - wheel.radius()));
        self.layout = Layout {
            wheelbase: mean(steered.map(|wheel| (pivot - along(wheel)).abs()))
                .unwrap_or(rear - front),
            pivot,
            height: self.chassis.center_of_mass.y - ground.unwrap_or_default(),
            drive_radius: mean(driven.map(Wheel::radius)).unwrap_or_default(),
            lock: wheels().map(|wheel| wheel.role.lock.abs()).fold(0.0, f32::max),
            is_single_track: right - left < SAME_PLACE && rear - front > SAME_PLACE,
        };
    }
}

/// The wheel on the same axle that is nearest to this one's mirror image.
fn partner_of(wheels: &[Wheel], index: usize) -> Option<usize> {
    let own = wheels[index].mount.position;
    let places = wheels.iter().map(|wheel| wheel.mount.position).enumerate();
    places
        .filter(|(_, other)| (other.z - own.z).abs() < SAME_PLACE && other.x * own.x < 0.0)
        .min_by(|(_, a), (_, b)| (a.x + own.x).abs().total_cmp(&(b.x + own.x).abs()))
        .map(|(index, _)| index)
}

/// The least and the greatest.
pub(crate) fn span(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(value), most.max(value)))
}

/// The mean, unless there are no values.
pub(crate) fn mean<T>(values: impl Iterator<Item = T>) -> Option<T>
where
    T: Default + std::ops::Add<Output = T> + std::ops::Div<f32, Output = T>,
{
    let (sum, count) = values.fold((T::default(), 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
