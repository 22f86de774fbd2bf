//! Where something can be put: a character that leaves a seat, or a vehicle that is set upright.
//!
//! Both searches follow one rule:
//!
//! 1. The thing must have room at the place.
//! 2. There must be a free path to the place, so that nothing is put through a wall or a ceiling.
//! 3. Of the places that are left, the one with the best [`Footing`] wins, and the first among equals.
//!
//! If no place is left, the search returns `None`, and the caller refuses the move.

mod exit;
mod recovery;
mod rigid_shape;

use glam::Vec3;

pub use self::exit::ExitSearch;
pub use self::recovery::{RecoverySearch, RecoveryWheel, VehiclePart};
pub use self::rigid_shape::RigidShape;
use crate::{BodyId, Capsule, CastHit, Nearby, Query};

/// A path is free if a ball of this radius can follow it, in metres. Such a ball does not fit
/// between railings.
const PATH_RADIUS: f32 = 0.15;
/// An overlap of up to this depth is rounding, in metres.
const SKIN: f32 = 1e-3;
/// Where rising ground blocks the level path to a place, the path may climb this much, in metres.
const PATH_CLIMB: f32 = 0.7;

/// Fills a [`Nearby`], as [`Scene::gather`](crate::Scene::gather) does.
pub type Gather<'a> = &'a mut dyn FnMut(&Query, &mut Nearby);

/// How safe a place is. The safest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Footing {
    /// On ground that goes on in every direction.
    Firm,
    /// On ground, next to a drop.
    Edge,
    /// On top of a vehicle, a wall or the like.
    Raised,
    /// In the way of a moving vehicle.
    InTraffic,
    /// In the air, or on a slope that is too steep to stay on.
    Falling,
}

/// The first of the safest `places`. The search ends at the first firm one, since none is safer.
fn safest<T>(places: impl Iterator<Item = (T, Footing)>) -> Option<(T, Footing)> {
    let mut best: Option<(T, Footing)> = None;
    for (place, footing) in places {
        if footing == Footing::Firm {
            return Some((place, footing));
        }
        if best.as_ref().is_none_or(|(_, best_footing)| footing < *best_footing) {
            best = Some((place, footing));
        }
    }
    best
}

/// The solids round the start of a search.
struct SearchSpace {
    nearby: Nearby,
    up: Vec3,
    /// The bodies that a path may lead through, such as the vehicle that is being left.
    passable: Vec<BodyId>,
}

impl SearchSpace {
    /// Gathers what `body` collides with, up to `reach` from `center`.
    fn gather(gather: Gather, body: BodyId, mask: u32, center: Vec3, reach: f32, up: Vec3) -> Self {
        let mover = Capsule::sphere(center, PATH_RADIUS);
        let query = Query { body, mask, ..Query::along(mover, Vec3::ZERO, reach) };
        let mut nearby = Nearby::default();
        gather(&query, &mut nearby);
        Self { nearby, up, passable: Vec::new() }
    }

    /// Treats a body as if it were not there.
    fn remove(&mut self, body: BodyId) {
        self.nearby.retain_shapes(body, |_| false);
    }

    /// The first obstacle on the straight path between two points.
    fn obstacle(&self, from: Vec3, to: Vec3) -> Option<CastHit> {
        let ball = Capsule::sphere(from, PATH_RADIUS);
        let is_solid = |body| !self.passable.contains(&body);
        self.nearby.cast_with_skin(ball, to - from, SKIN, 0.0, is_solid)
    }

    /// Of `to` and the point [`PATH_CLIMB`] above it, those that have a free path from `from`.
    fn reachable(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = Vec3> {
        let ends = [to, to + self.up * PATH_CLIMB];
        ends.into_iter().filter(move |end| self.obstacle(from, *end).is_none())
    }

    /// The horizontal part of `vector`, which is at right angles to the up direction.
    fn level(&self, vector: Vec3) -> Vec3 {
        vector.reject_from_normalized(self.up)
    }

    /// `count` level offsets of length `radius`, evenly spread. They begin in the direction `first`,
    /// and turn farther and farther from it, to both sides in turn.
    fn ring(&self, first: Vec3, count: u8, radius: f32) -> impl Iterator<Item = Vec3> + use<> {
        let up = self.up;
        let first = self.level(first).normalize_or(up.any_orthonormal_vector());
        (0..count).map(move |index| {
            let side = if index % 2 == 0 { -1.0 } else { 1.0 };
            let turns = side * f32::from(index.div_ceil(2)) / f32::from(count);
            glam::Quat::from_axis_angle(up, turns * std::f32::consts::TAU) * first * radius
        })
    }
}
