//! One search of the mirror. The search itself only reads the scene; the phases round it write.
//!
//! 1. **Discover.** One small query asks the engine for bodies near the mover that are not mirrored
//!    yet, and they are added to the scene.
//! 2. **Search** the scene.
//! 3. **Record** which bodies the search reached. The refresh skips a character that is alone, so if
//!    the search has reached such a one, it is read now and the search is repeated.
//! 4. **Correct** the result for what only the engine's queries can tell. This changes the mover's
//!    `Nearby`, and not the scene.

use ns_collision::{Aabb, BodyId, BodyKind, MAX_BODY_SPEED, Nearby, Query};
use smallvec::SmallVec;

use super::{MAX_UNUSED_TICKS, RefreshDepth, SpaceMirror, body_rid};

/// How often the bodies in a character's look-ahead region are marked as used, in ticks.
const LOOK_AHEAD_MARK_PERIOD: u64 = MAX_UNUSED_TICKS / 10;

impl SpaceMirror {
    /// Replaces the contents of `nearby` with all that `query` selects in the physics space.
    pub fn gather(&mut self, query: &Query, nearby: &mut Nearby) {
        if !self.can_query_engine() {
            self.scene.gather(query, nearby);
            self.scene.record_search(nearby);
            return;
        }
        self.discover(query);
        self.scene.gather(query, nearby);
        let newly_reached = self.scene.record_search(nearby);
        if self.update_skipped_characters(&newly_reached) {
            self.scene.gather(query, nearby);
            self.scene.record_search(nearby);
        }
        self.remove_disabled_shapes(query, nearby);
        self.replace_unsupported_shapes(query, nearby);
    }

    /// Adds the mover's own body to the scene, and every body that `query` could select.
    fn discover(&mut self, query: &Query) {
        self.refresh_if_new_tick();
        let is_character = self.prepare_mover(query.body).is_some_and(|mover| mover.is_character);
        self.scene.mark_used(query.body);
        let query = if is_character { self.look_ahead(query) } else { *query };
        // One mesh can fill the engine's answer and hide other bodies, so ask until nothing is new.
        loop {
            let old_count = self.bodies.len();
            let mirrored = self.bodies.keys().copied().map(body_rid);
            for handle in self.queries.find_new_bodies(&query, mirrored) {
                self.add(handle);
            }
            if self.bodies.len() == old_count {
                return;
            }
        }
    }

    /// Widens a character's query by as far as the fastest body goes in a tick. Such a body is then
    /// mirrored before it arrives.
    fn look_ahead(&mut self, query: &Query) -> Query {
        let distance = MAX_BODY_SPEED * self.delta;
        let region = Aabb::new(query.region.mins - distance, query.region.maxs + distance);
        // No search selects the bodies that are only in this region, so they would be forgotten and
        // discovered over and over. Adding the id spreads the characters over the period.
        if self.scene.tick().wrapping_add(query.body.0).is_multiple_of(LOOK_AHEAD_MARK_PERIOD) {
            self.scene.mark_region_used(&region);
        }
        Query { region, ..*query }
    }

    /// Reads those of `ids` that are characters which the refresh skipped. Returns whether there were any.
    fn update_skipped_characters(&mut self, ids: &[BodyId]) -> bool {
        let (bodies, mut context) = self.split(RefreshDepth::Quick);
        let mut has_read_any = false;
        for id in ids {
            if let Some(body) = bodies.get_mut(id) {
                has_read_any |= body.update_if_skipped(&mut context);
            }
        }
        has_read_any
    }

    /// Removes the shapes that a script has disabled through the physics server.
    fn remove_disabled_shapes(&mut self, query: &Query, nearby: &mut Nearby) {
        let others = nearby.bodies().filter(|body| body.kind != BodyKind::Character);
        let ids: SmallVec<[BodyId; 8]> = others.map(|body| body.id).collect();
        for id in ids {
            if let Some(body) = self.bodies.get_mut(&id)
                && !body.shapes.are_all_trusted(self.time)
            {
                nearby.retain_shapes(id, |index| {
                    body.is_shape_enabled(index, query, &mut self.queries, self.time)
                });
            }
        }
    }

    /// Stands in for each shape of an unknown type with planes from the engine's contact query.
    fn replace_unsupported_shapes(&mut self, query: &Query, nearby: &mut Nearby) {
        let shapes: Vec<_> = nearby.unsupported_shapes().collect();
        for shape in shapes {
            let Some(body) = self.bodies.get(&shape.body) else { continue };
            let others = self.bodies.keys().filter(|id| **id != shape.body).copied().map(body_rid);
            for (point, normal) in self.queries.contact_planes(body.handle, query, others) {
                nearby.add_plane(shape, point, normal);
            }
        }
    }
}
