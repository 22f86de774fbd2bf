//! The one solver: the point nearest to a target that lies in front of some planes.
//!
//! For a velocity that is the slide along walls and creases; for a shift, the way out of an overlap.
//! The planes are taken in turn. If the answer so far is behind the next one, the new answer lies on
//! that plane, which leaves the same problem in one dimension less. So it is exact, in a corner of
//! any angle, and needs no iteration.

use glam::{DVec3, Vec3};

/// A point this far behind a plane is on it. It covers the rounding of normals that come as `f32`.
const ROUNDING: f64 = 1e-7;
/// A direction this nearly parallel to a plane, as a sine, never reaches it.
const PARALLEL: f64 = 1e-5;

/// All points `p` with `p.dot(normal) >= offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct HalfSpace {
    normal: DVec3,
    offset: f64,
}

impl HalfSpace {
    /// `None` if `normal` has no direction.
    pub fn new(normal: Vec3, offset: f32) -> Option<Self> {
        let normal = DVec3::from(normal);
        (normal.length() > PARALLEL)
            .then(|| Self { normal: normal.normalize(), offset: offset.into() })
    }

    fn depth_of(&self, point: DVec3) -> f64 {
        self.offset - point.dot(self.normal)
    }

    fn reach(&self, from: DVec3, direction: DVec3) -> Option<DVec3> {
        let direction = direction.try_normalize()?;
        let rate = direction.dot(self.normal);
        (rate.abs() > PARALLEL).then(|| from + direction * (self.depth_of(from) / rate))
    }
}

/// `None` if the planes leave no room.
pub(super) fn nearest_allowed(target: Vec3, planes: &[HalfSpace]) -> Option<Vec3> {
    let target = DVec3::from(target);
    let tolerance = ROUNDING * target.length().max(1.0);
    let forbids = |plane: &HalfSpace, point| plane.depth_of(point) > tolerance;
    let mut point = target;
    for (i, first) in planes.iter().enumerate() {
        if !forbids(first, point) {
            continue;
        }
        let on_first = first.reach(target, first.normal)?;
        point = on_first;
        for (j, second) in planes[..i].iter().enumerate() {
            if !forbids(second, point) {
                continue;
            }
            let crease = first.normal.cross(second.normal);
            point = second.reach(on_first, crease.cross(first.normal))?;
            for (k, third) in planes[..j].iter().enumerate() {
                if forbids(third, point) {
                    point = third.reach(point, crease)?;
                    if planes[..k].iter().any(|earlier| forbids(earlier, point)) {
                        return None;
                    }
                }
            }
        }
    }
    Some(point.as_vec3())
}

/// The part of `vector` that leads into none of the surfaces with these normals.
pub(super) fn clip(vector: Vec3, normals: impl Iterator<Item = Vec3>) -> Vec3 {
    let mut planes = smallvec::SmallVec::<[HalfSpace; 8]>::new();
    normals.filter_map(|it| HalfSpace::new(it, 0.0)).for_each(|plane| planes.push(plane));
    if planes.is_empty() {
        return vector;
    }
    nearest_allowed(vector, &planes).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The slow and obvious way: push out of each plane in turn, taking back the last push first.
    fn by_iteration(target: Vec3, planes: &[HalfSpace]) -> Vec3 {
        let (mut point, mut pushes) = (DVec3::from(target), vec![0.0; planes.len()]);
        for _ in 0..20_000 {
            for (plane, push) in planes.iter().zip(&mut pushes) {
                let new_push = (*push + plane.depth_of(point)).max(0.0);
                point += plane.normal * (new_push - std::mem::replace(push, new_push));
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
            let planes: Vec<_> = planes.iter().filter_map(|(normal, offset)| HalfSpace::new((*normal).into(), *offset)).collect();
            let found = nearest_allowed(target.into(), &planes).expect("the origin is allowed");
            prop_assert!(found.distance(by_iteration(target.into(), &planes)) < 1e-3);
        }
    }

    #[test]
    fn planes_that_face_each_other_and_overlap_leave_no_room() {
        let planes =
            [Vec3::X, Vec3::NEG_X].map(|normal| HalfSpace::new(normal, 0.1).expect("a direction"));
        assert_eq!(nearest_allowed(Vec3::ZERO, &planes), None);
    }
}
