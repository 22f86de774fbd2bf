//! The distance from a segment to any convex shape, by the Gilbert-Johnson-Keerthi method.
//!
//! The offsets from points of the shape to points of the segment form a convex set. Keep up to three
//! of them, add the one that lies farthest towards zero, and keep only those whose mix is shortest.
//! Rapier does the same in `f32`, and stops some millimetres short: too rough to stand on.

use glam::{DMat3, DVec3};
use smallvec::{SmallVec, smallvec};

use super::{Segment, Separation, TOUCHING};

/// The search ends when the distance is known to this part of itself.
const KNOWN_TO: f64 = 1e-10;
/// Flat faces take a few steps and curves about twenty.
const MAX_STEPS: usize = 64;

#[derive(Clone, Copy)]
struct Pair {
    point: DVec3,
    /// From `point`, on the shape, to a point of the segment.
    offset: DVec3,
}

type Simplex = SmallVec<[Pair; 4]>;

/// `support` gives the shape's farthest point in a direction. `None` if the segment reaches into it.
pub(super) fn separation(
    support: impl Fn(DVec3) -> DVec3,
    segment: &Segment,
) -> Option<Separation> {
    let pair_along = |normal| {
        let point = support(normal);
        Pair { point, offset: segment.lowest_along(normal) - point }
    };
    let mut nearest = pair_along(DVec3::Y);
    let mut simplex: Simplex = smallvec![nearest];
    for _ in 0..MAX_STEPS {
        let found = Separation::between(nearest.point, nearest.point + nearest.offset)?;
        let newest = pair_along(found.normal);
        if found.distance - newest.offset.dot(found.normal) <= KNOWN_TO * found.distance {
            break;
        }
        let (mix, kept) = shortest_mix(&simplex, newest);
        if kept.len() == 4 || mix.offset.length() <= TOUCHING {
            return None;
        }
        if mix.offset.length_squared() >= nearest.offset.length_squared() {
            break;
        }
        (nearest, simplex) = (mix, kept);
    }
    Separation::between(nearest.point, nearest.point + nearest.offset)
}

/// The mix of `newest` and some of `others` whose offset is shortest, and the pairs that it uses.
fn shortest_mix(others: &[Pair], newest: Pair) -> (Pair, Simplex) {
    let mut best = (newest, smallvec![newest]);
    for choice in 1..1_u8 << others.len() {
        let chosen = || others.iter().enumerate().filter(move |(at, _)| choice >> at & 1 == 1);
        let (mut to_offsets, mut to_points, mut unused) = (DMat3::ZERO, DMat3::ZERO, DVec3::ONE);
        for (at, other) in chosen() {
            *to_offsets.col_mut(at) = other.offset - newest.offset;
            *to_points.col_mut(at) = other.point - newest.point;
            unused[at] = 0.0;
        }
        // Least squares. The ones on the diagonal give the pairs that are left out a weight of zero.
        let products = to_offsets.transpose() * to_offsets + DMat3::from_diagonal(unused);
        let weights = products.inverse() * (to_offsets.transpose() * -newest.offset);
        let offset = newest.offset + to_offsets * weights;
        if weights.cmpge(DVec3::ZERO).all()
            && weights.element_sum() <= 1.0
            && offset.length_squared() < best.0.offset.length_squared()
        {
            let kept = chosen().map(|(_, other)| *other).chain([newest]).collect();
            best = (Pair { point: newest.point + to_points * weights, offset }, kept);
        }
    }
    best
}
