//! Rays and sphere casts that give the same answer on a client, in its replays and on the server.
//!
//! All of them see the world as it stood at the end of the tick before the one that is being run. That is
//! what the player saw on giving the input, and it does not depend on the order of this tick's steps.
//!
//! - A client searches the collision scene's history for that tick.
//! - A server does the same for all that the client predicts or that does not move. It takes each other
//!   body to where that client was showing it, and tests it there.

use glam::{Affine3A, Vec3};
use ns_collision::{BodyId, Capsule, CastHit, Nearby, Query};
use ns_net::Past;

use super::{PredictedScript, ScriptNode};

/// A long cast is made in sections of this length, so that it gathers little geometry, in metres.
const SECTION_LENGTH: f32 = 8.0;
/// A cast that would need more sections than this gets longer ones.
const MAX_SECTIONS: u32 = 256;
/// A search reaches this far round the cast, so that rounding loses no shape, in metres.
const SEARCH_MARGIN: f32 = 0.01;

/// A ray, or the way of a sphere.
#[derive(Clone, Copy, Debug)]
pub struct Cast {
    /// Where it starts.
    pub from: Vec3,
    /// The way from there to its end.
    pub motion: Vec3,
    /// The sphere's radius. A ray has none.
    pub radius: Option<f32>,
    /// The layers that it can hit.
    pub mask: u32,
}

/// The physics space, as a cast sees it.
pub trait CastWorld {
    /// As [`ns_collision::Scene::gather`].
    fn gather(&self, query: &Query, nearby: &mut Nearby);
    /// As [`ns_collision::Scene::gather_body_at`].
    fn gather_body_at(&self, body: BodyId, pose: Affine3A, query: &Query, nearby: &mut Nearby);
    /// Each body that has moved since `past`, and the pose that it had then.
    fn rewound_bodies(&self, past: &Past) -> Vec<(BodyId, Affine3A)>;
    /// Whether the cast passes through a body, as it does through the script's own.
    fn is_excluded(&self, body: BodyId) -> bool;
}

impl<N: ScriptNode> PredictedScript<N> {
    /// The first solid that `cast` meets, in the world of the tick that is being run.
    pub fn cast(&self, cast: Cast, world: &impl CastWorld, nearby: &mut Nearby) -> Option<CastHit> {
        let network = &self.entity.network;
        let last_tick = self.replayed_tick.get().unwrap_or(network.now()).saturating_sub(1);
        let past = network.past_seen_by_controller();
        let rewound = past.map(|past| world.rewound_bodies(&past)).unwrap_or_default();

        let is_rewound = |body: BodyId| rewound.iter().any(|(known, _)| *known == body);
        let is_skipped = |body: BodyId| is_rewound(body) || world.is_excluded(body);
        let mut first_hit = cast.first_hit_in_sections(|query| {
            world.gather(&Query { tick: Some(last_tick.into()), ..*query }, nearby);
            let skipped: Vec<_> = nearby.bodies().map(|body| body.id).collect();
            for body in skipped.into_iter().filter(|body| is_skipped(*body)) {
                nearby.retain_shapes(body, |_| false);
            }
            cast.first_hit(nearby)
        });

        for &(body, pose) in &rewound {
            world.gather_body_at(body, pose, &cast.query(), nearby);
            if let Some(hit) = cast.first_hit(nearby)
                && first_hit.is_none_or(|first| hit.fraction < first.fraction)
                && !world.is_excluded(body)
            {
                first_hit = Some(hit);
            }
        }
        first_hit
    }
}

impl Cast {
    /// Calls `test` with the query of each section in turn, until it finds a hit within that section.
    /// It tests the whole cast against the section's geometry, so that no hit is lost at a seam.
    fn first_hit_in_sections(
        &self,
        mut test: impl FnMut(&Query) -> Option<CastHit>,
    ) -> Option<CastHit> {
        let count = ((self.motion.length() / SECTION_LENGTH).ceil() as u32).clamp(1, MAX_SECTIONS);
        let motion = self.motion / count as f32;
        (0..count).find_map(|index| {
            let section = Self { from: self.from + motion * index as f32, motion, ..*self };
            let hit = test(&section.query())?;
            let is_in_section = hit.fraction * count as f32 <= (index + 1) as f32;
            is_in_section.then_some(hit)
        })
    }

    fn sphere(&self) -> Capsule {
        Capsule::sphere(self.from, self.radius.unwrap_or_default())
    }

    fn query(&self) -> Query {
        Query { mask: self.mask, ..Query::along(self.sphere(), self.motion, SEARCH_MARGIN) }
    }

    fn first_hit(&self, nearby: &Nearby) -> Option<CastHit> {
        match self.radius {
            Some(_) => nearby.cast(self.sphere(), self.motion),
            None => nearby.ray(self.from, self.motion),
        }
    }
}
