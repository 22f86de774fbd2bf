//! The world round a vehicle, in which its wheels look for the ground.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Nearby, Query};
use smallvec::SmallVec;

use super::Surface;
use crate::DynamicBody;

/// The physics space that a vehicle is in. Only [`Self::surface_at`] may run a script.
pub trait PhysicsSpace {
    /// Readies the space for a step that makes these searches, so that they need only read it.
    fn prepare(&self, _queries: &mut dyn Iterator<Item = Query>) {}
    /// Fills `nearby` with the geometry that `query` selects.
    fn gather(&self, query: &Query, nearby: &mut Nearby);
    /// The mass and the motion of a rigid body that has been gathered, without its axis locks. With
    /// `None`, the body counts as too heavy to be moved.
    fn rigid_body(&self, body: BodyId) -> Option<DynamicBody>;
    /// The surface at a `point` of `body`, if the game has given it one.
    fn surface_at(&self, _body: BodyId, _point: Vec3) -> Option<Surface> {
        None
    }
}

/// The searches that the wheels make in one step.
pub struct Surroundings<'a> {
    pub(crate) space: &'a dyn PhysicsSpace,
    past_tick: Option<u64>,
    searches: &'a mut Vec<Nearby>,
    /// How many of the searches this step has made.
    search_count: usize,
}

impl<'a> Surroundings<'a> {
    /// In a replay, bodies are found where they were on `past_tick`. `searches` gets the geometry of
    /// each search. Keep that list for the next step, whose searches can then reuse it.
    pub fn new(
        space: &'a dyn PhysicsSpace,
        past_tick: Option<u64>,
        searches: &'a mut Vec<Nearby>,
    ) -> Self {
        Self { space, past_tick, searches, search_count: 0 }
    }

    /// Gathers the geometry that `query` selects.
    pub(super) fn gather(&mut self, query: &Query) -> &mut Nearby {
        if self.search_count == self.searches.len() {
            self.searches.push(Nearby::default());
        }
        let nearby = &mut self.searches[self.search_count];
        self.search_count += 1;
        self.space.gather(&Query { tick: self.past_tick, ..*query }, nearby);

        // Wheels do not roll over a character: the chassis hits it, and throws it aside.
        for id in bodies_in(nearby, BodyKind::Character) {
            nearby.retain_shapes(id, |_| false);
        }
        nearby
    }

    /// The number of the search that [`Self::gather`] has made last.
    pub(super) fn last_search(&self) -> usize {
        self.search_count - 1
    }

    /// The geometry that an earlier `search` of this step has gathered.
    pub(super) fn gathered(&mut self, search: usize) -> &mut Nearby {
        &mut self.searches[search]
    }
}

/// The bodies of one `kind` that a search has found.
pub(super) fn bodies_in(nearby: &Nearby, kind: BodyKind) -> SmallVec<[BodyId; 8]> {
    nearby.bodies().filter(|body| body.kind == kind).map(|body| body.id).collect()
}
