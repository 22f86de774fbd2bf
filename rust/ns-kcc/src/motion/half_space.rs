//! A solver for the point that is nearest to a target and inside several half-spaces.
//!
//! If the target is a motion, the answer is the slide along walls and creases. If the target is
//! zero, the answer is the shortest way out of an overlap.
//!
//! The half-spaces are added one at a time. If the answer so far is outside the next one, the new
//! answer lies on that one's boundary. This leaves the same problem in one dimension less:
//!
//! 1. In space, the answer starts at the target ([`nearest_point_inside`]).
//! 2. On one plane, it starts at the target's projection ([`nearest_on_plane`]).
//! 3. On the crease of two planes, it can only move along a line ([`nearest_on_crease`]).
//!
//! So the answer is exact in a corner of any angle, and needs no iteration.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

/// A point may be this far outside a half-space, as a fraction of the target's length. It covers the
/// rounding of normals that come as `f32`.
const RELATIVE_TOLERANCE: f64 = 1e-7;
/// A line never meets a plane if the sine of the angle between them is less than this.
const MIN_SINE: f64 = 1e-5;

/// All points `p` with `p.dot(normal) >= offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct HalfSpace {
    normal: DVec3,
    offset: f64,
}

impl HalfSpace {
    /// Returns `None` if `normal` is too short to have a direction.
    pub fn new(normal: Vec3, offset: f32) -> Option<Self> {
        let normal = DVec3::from(normal);
        let has_direction = normal.length() > MIN_SINE;
        has_direction.then(|| Self { normal: normal.normalize(), offset: offset.into() })
    }

    /// How far `point` is outside. It is negative inside.
    fn violation(&self, point: DVec3) -> f64 {
        self.offset - point.dot(self.normal)
    }

    /// Where a line meets the boundary plane, unless the two are parallel.
    fn intersect_line(&self, origin: DVec3, direction: DVec3) -> Option<DVec3> {
        let direction = direction.try_normalize()?;
        let sine = direction.dot(self.normal);
        (sine.abs() > MIN_SINE).then(|| origin + direction * (self.violation(origin) / sine))
    }
}

/// The part of `vector` that leads into none of the surfaces with these normals.
pub(super) fn clip(vector: Vec3, normals: impl Iterator<Item = Vec3>) -> Vec3 {
    let mut half_spaces = SmallVec::<[HalfSpace; 8]>::new();
    for half_space in normals.filter_map(|normal| HalfSpace::new(normal, 0.0)) {
        half_spaces.push(half_space);
    }
    if half_spaces.is_empty() {
        return vector;
    }
    nearest_point_inside(vector, &half_spaces).unwrap_or_default()
}

/// The point nearest to `target` that is inside all `half_spaces`, or `None` if they share no point.
pub(super) fn nearest_point_inside(target: Vec3, half_spaces: &[HalfSpace]) -> Option<Vec3> {
    let target = DVec3::from(target);
    let tolerance = RELATIVE_TOLERANCE * target.length().max(1.0);
    let mut point = target;
    for (index, half_space) in half_spaces.iter().enumerate() {
        if half_space.violation(point) > tolerance {
            point = nearest_on_plane(target, half_space, &half_spaces[..index], tolerance)?;
        }
    }
    Some(point.as_vec3())
}

/// The point on the boundary of `plane` that is nearest to `target` and inside all `others`.
fn nearest_on_plane(
    target: DVec3,
    plane: &HalfSpace,
    others: &[HalfSpace],
    tolerance: f64,
) -> Option<DVec3> {
    let projection = plane.intersect_line(target, plane.normal)?;
    let mut point = projection;
    for (index, other) in others.iter().enumerate() {
        if other.violation(point) > tolerance {
            let crease = plane.normal.cross(other.normal);
            let on_crease = other.intersect_line(projection, crease.cross(plane.normal))?;
            point = nearest_on_crease(on_crease, crease, &others[..index], tolerance)?;
        }
    }
    Some(point)
}

/// The point nearest to `start`, on the line through it along `crease`, that is inside all `others`.
fn nearest_on_crease(
    start: DVec3,
    crease: DVec3,
    others: &[HalfSpace],
    tolerance: f64,
) -> Option<DVec3> {
    let mut point = start;
    for (index, other) in others.iter().enumerate() {
        if other.violation(point) > tolerance {
            point = other.intersect_line(point, crease)?;
            // Three planes fix the point, so it cannot move again to suit an earlier half-space.
            if others[..index].iter().any(|earlier| earlier.violation(point) > tolerance) {
                return None;
            }
        }
    }
    Some(point)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The slow and obvious way: push the point into each half-space in turn, many times over. Each
    /// half-space first takes back its last push.
    fn by_iteration(target: Vec3, half_spaces: &[HalfSpace]) -> Vec3 {
        let mut point = DVec3::from(target);
        let mut pushes = vec![0.0; half_spaces.len()];
        for _ in 0..20_000 {
            for (half_space, push) in half_spaces.iter().zip(&mut pushes) {
                let new_push = (*push + half_space.violation(point)).max(0.0);
                point += half_space.normal * (new_push - *push);
                *push = new_push;
            }
        }
        point.as_vec3()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_answer_is_the_one_that_iteration_tends_to(
            target in [-3.0_f32..3.0, -3.0..3.0, -3.0..3.0],
            planes in prop::collection::vec(([-1.0_f32..1.0, -1.0..1.0, -1.0..1.0], -1.0_f32..-0.1), 1..8),
        ) {
            let half_spaces: Vec<_> =
                planes.iter().filter_map(|(normal, offset)| HalfSpace::new((*normal).into(), *offset)).collect();
            let found = nearest_point_inside(target.into(), &half_spaces).expect("the origin is inside");
            prop_assert!(found.distance(by_iteration(target.into(), &half_spaces)) < 1e-3);
        }
    }

    #[test]
    fn planes_that_face_each_other_and_overlap_leave_no_room() {
        let half_spaces =
            [Vec3::X, Vec3::NEG_X].map(|normal| HalfSpace::new(normal, 0.1).expect("a direction"));
        assert_eq!(nearest_point_inside(Vec3::ZERO, &half_spaces), None);
    }
}
