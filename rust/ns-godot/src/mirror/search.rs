//! The searches of one mover's step, and what the mirror does before them.
//!
//! Before its step, a mover names its *reach*: the searches that it may make. For each of those,
//! [`SpaceMirror::prepare`] writes to the scene:
//!
//! 1. One small query asks the engine for bodies there that are not mirrored yet, and they are added.
//!    What the refresh has left out there is read [on demand](super::on_demand).
//! 2. The bodies there are marked as used. The refresh skips a character that is alone, so any such
//!    one is read now.
//!
//! During the step, [`SpaceMirror::gather`] only reads the scene:
//!
//! 3. It searches the scene.
//! 4. It corrects the result for what only the engine's queries can tell. This changes the mover's
//!    `Nearby`, and not the scene.
//!
//! A search outside the reach, or outside any step, runs steps 1 and 2 for itself first.

use glam::Affine3A;
use ns_collision::{Aabb, BodyId, BodyKind, BoundingVolume, MAX_BODY_SPEED, Nearby, Query};
use ns_world::character::BodyList;
use smallvec::SmallVec;

use super::{MAX_UNUSED_TICKS, SpaceMirror, body_id, body_rid};

/// How often the bodies in a character's look-ahead region are marked as used, in ticks.
const LOOK_AHEAD_MARK_PERIOD: u64 = MAX_UNUSED_TICKS / 10;

impl SpaceMirror {
    /// Readies the scene for a step whose searches stay within `margin` of these `queries`.
    pub fn prepare(&mut self, queries: impl IntoIterator<Item = Query>, margin: f32) {
        self.reach.clear();
        if !self.can_query_engine() {
            return;
        }
        for query in queries {
            if self.is_in_replay_reach(&query.grown(margin)) {
                continue;
            }
            self.discover_near(&query, margin);
            self.reach.push(query.grown(margin));
        }
        // One search of the scene's tree serves all the wheels of a vehicle.
        if let Some(reach) = merged(&self.reach) {
            self.update_reached_bodies(&reach.region, reach.body);
        }
    }

    /// As [`Self::prepare`], for a step on another thread, and lists the other bodies in its reach. Returns
    /// false if a search there needs the engine, as in step 4.
    pub fn prepare_for_job(
        &mut self,
        queries: &[Query],
        margin: f32,
        bodies: &mut BodyList,
    ) -> bool {
        if !self.can_query_engine() {
            return false;
        }
        for query in queries {
            self.discover_near(query, margin);
        }
        let Some(reach) = merged(queries).map(|query| query.grown(margin)) else { return true };
        let context = &mut self.context;
        bodies.extend(context.scene.bodies_in(&reach.region).filter(|id| *id != reach.body));
        let mut is_complete = true;
        for id in bodies.iter() {
            let Some(body) = self.bodies.get_mut(id) else { continue };
            body.note_reached(context);
            is_complete &= body.is_character || body.has_only_known_shapes_in(&reach, context);
        }
        bodies.retain(|id| context.scene.is_selected(*id, &reach));
        is_complete
    }

    /// Readies the scene for all that one body searches within `query`, in every tick of a rollback.
    pub fn prepare_replay(&mut self, query: Query) {
        self.prepare([query], 0.0);
        self.replay_reach.append(&mut self.reach);
    }

    fn is_in_replay_reach(&self, query: &Query) -> bool {
        self.replay_reach.iter().any(|prepared| prepared.covers(query))
    }

    /// Replaces the contents of `nearby` with all that `query` selects in the physics space.
    pub fn gather(&mut self, query: &Query, nearby: &mut Nearby) {
        if !self.can_query_engine() {
            return self.context.scene.gather(query, nearby);
        }
        if !self.reach.iter().any(|prepared| prepared.covers(query))
            && !self.is_in_replay_reach(query)
        {
            self.unprepared_search_count += 1;
            self.discover_near(query, 0.0);
            self.update_reached_bodies(&query.region, query.body);
        }
        self.context.scene.gather(query, nearby);
        self.remove_disabled_shapes(query, nearby);
        self.replace_unsupported_shapes(query, nearby);
    }

    /// As [`ns_collision::Scene::gather_body_at`].
    pub fn gather_body_at(
        &mut self,
        id: BodyId,
        pose: Affine3A,
        query: &Query,
        nearby: &mut Nearby,
    ) {
        self.pin(id);
        if let Some(body) = self.bodies.get_mut(&id) {
            body.last_used_tick = self.context.scene.tick();
        }
        self.context.scene.gather_body_at(id, pose, query, nearby);
    }

    /// Step 1, for all that is within `margin` of `query`.
    fn discover_near(&mut self, query: &Query, margin: f32) {
        self.refresh_if_new_tick();
        let tick = self.context.scene.tick();
        let mut is_character = false;
        if let Some(mover) = self.prepare_mover(query.body) {
            mover.last_used_tick = tick;
            is_character = mover.is_character;
        }
        // A character looks ahead by as far as the fastest body goes in a tick. Such a body is then
        // mirrored before it arrives.
        let look_ahead = if is_character { MAX_BODY_SPEED * self.context.delta } else { 0.0 };
        let far_query = query.grown(look_ahead.max(margin));
        self.discover(&far_query);
        self.read_on_demand(&query.grown(margin));

        // No search reaches the bodies that are only in the look-ahead, so they would be forgotten and
        // discovered over and over. Adding the id spreads the characters over the period.
        if is_character && tick.wrapping_add(query.body.0).is_multiple_of(LOOK_AHEAD_MARK_PERIOD) {
            for id in self.context.scene.bodies_in(&far_query.region) {
                self.bodies.entry(id).and_modify(|body| body.last_used_tick = tick);
            }
        }
    }

    /// Mirrors every body that `query` could select.
    fn discover(&mut self, query: &Query) {
        // One mesh can fill the engine's answer and hide other bodies, so ask until nothing is new.
        loop {
            let old_count = self.bodies.len();
            let mirrored = self.bodies.keys().copied().map(body_rid);
            for handle in self.context.queries.find_new_bodies(query, mirrored) {
                self.add(handle);
                self.hold_back_if_in_two_places(body_id(handle.rid));
            }
            if self.bodies.len() == old_count {
                return;
            }
        }
    }

    /// Keeps a body that has just been found out of the scene for this tick, if its node is elsewhere.
    ///
    /// Either the node has just been teleported and the server has yet to follow, or the body has been
    /// moved on the server alone. Only the next tick tells which. The refresh then drops the body, and
    /// a search finds it again wherever it really is.
    fn hold_back_if_in_two_places(&mut self, id: BodyId) {
        let tick = self.context.scene.tick();
        let body = self.bodies.get(&id);
        if !body.is_some_and(|body| !body.is_character && body.poses.are_far_apart()) {
            return;
        }
        self.held_back.retain(|_, held_on| *held_on + 1 >= tick);
        if *self.held_back.entry(id).or_insert(tick) == tick {
            self.context.scene.remove(id);
        }
    }

    /// Step 2: marks the bodies in `region`, apart from `mover`, and reads the characters that were skipped.
    fn update_reached_bodies(&mut self, region: &Aabb, mover: BodyId) {
        let context = &mut self.context;
        for id in context.scene.reach_bodies(region, mover) {
            if let Some(body) = self.bodies.get_mut(&id) {
                body.note_reached(context);
            }
        }
    }

    /// Removes the shapes that a script has disabled through the physics server.
    fn remove_disabled_shapes(&mut self, query: &Query, nearby: &mut Nearby) {
        let others = nearby.bodies().filter(|body| body.kind != BodyKind::Character);
        let ids: SmallVec<[BodyId; 8]> = others.map(|body| body.id).collect();
        let context = &mut self.context;
        for id in ids {
            if let Some(body) = self.bodies.get_mut(&id)
                && !body.shapes.are_all_trusted(context.time)
            {
                nearby.retain_shapes(id, |index| {
                    body.shapes.is_enabled(body.handle, body.poses.on_server, index, query, context)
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
            for (point, normal) in self.context.queries.contact_planes(body.handle, query, others) {
                nearby.add_plane(shape, point, normal);
            }
        }
    }
}

/// The first of one mover's `queries`, with a region that holds them all.
fn merged(queries: &[Query]) -> Option<Query> {
    queries.iter().copied().reduce(|all, Query { region, .. }| {
        let region = all.region.merged(&region);
        Query { region, ..all }
    })
}
