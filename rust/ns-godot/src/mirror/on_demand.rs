//! Reads most of a large level only where movers are, so that its size adds nothing to a tick.
//!
//! The engine gives no sign when a body or a shape is moved, swapped or disabled. Comparing each one in
//! every tick costs too much on a level of thousands. So the refresh leaves out two things, by each
//! body's [`ReadMode`]: the shapes of a body that has many, and a static body that no mover is near.
//!
//! [`SpaceMirror::read_on_demand`] makes up for that in each mover's reach, before its step:
//!
//! 1. It reads the bodies and the shapes that the scene has there. That finds whatever has left.
//! 2. It asks the engine what else is there. That finds whatever has arrived.
//!
//! With many movers on a small level, those questions cost more than reading everything once. So both
//! costs are counted, in engine calls, and when the questions cost more the mirror reads everything
//! for a while. A mover feels the same either way.

use glam::Vec3;
use ns_collision::{Aabb, BodyId, BodyKind, FreeSpace, Motion, Query};
use smallvec::SmallVec;

use super::body::MirroredBody;
use super::box_query::{BoxQuery, MAX_OVERLAPS};
use super::{RefreshDepth, SpaceMirror, UpdateContext, body_id};
use crate::support::convert::ToCore;
use crate::support::report;

/// A body with more shapes than this is read only near movers.
const MAX_SHAPES_READ_IN_FULL: usize = 32;
/// A static body falls dormant after this many ticks outside every mover's reach.
const TICKS_UNTIL_DORMANT: u64 = 4;

/// What each kind of work costs, in calls of one of the engine's getters.
const SHAPE_COST: usize = 3;
const BODY_COST: usize = 20;
const QUERY_COST: usize = 30;
const OVERLAP_COST: usize = 60;
/// A level on which less than this would be saved in a tick is read in full.
const MIN_SAVING: usize = 200;
/// For how many ticks everything is read, after reading on demand has cost more than it saved.
const TICKS_UNTIL_RETRY: u64 = 60;

/// The query for the mover's own place keeps this far inside the mover's bounds, and so off the floor.
const MOVER_INSET: f32 = 0.01;

/// How much of a body the refresh reads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ReadMode {
    /// All of it.
    #[default]
    Full,
    /// All but its list of shapes, of which only the length is read.
    WithoutShapes,
    /// Nothing.
    Dormant,
}

/// What this module keeps for each body.
#[derive(Default)]
pub struct ReadState {
    pub mode: ReadMode,
    /// Whether the query for arrivals leaves the body out.
    is_excluded: bool,
    /// The tick on which the body was first refreshed, or was last woken.
    awake_since: Option<u64>,
    /// Whether the body was static or an area when it was last read, and so may fall dormant.
    is_passive: bool,
    /// A body that has once been seen to move never falls dormant, since its velocity must be known.
    has_moved: bool,
    /// Whether something needs the body wherever it is, as a solver needs a chassis.
    is_pinned: bool,
    /// The layers of an area that changes gravity. It acts on movers whose masks leave those out too.
    gravity_layers: Option<u32>,
}

#[derive(Default)]
pub struct OnDemandReader {
    /// Whether the last refresh has been allowed to leave things out.
    is_on: bool,
    retry_tick: u64,
    /// What the last refresh has saved, or would have.
    saving: usize,
    /// What has been spent in the movers' reaches since then.
    spent: usize,
    /// The layers of all the gravity areas that are not read in full.
    gravity_layers: u32,
    /// It leaves out the bodies that are read in full.
    query: BoxQuery,
    are_exclusions_valid: bool,
    free_space: FreeSpace,
}

impl OnDemandReader {
    /// Decides whether the refresh that is beginning may leave things out.
    pub fn begin_refresh(&mut self, depth: RefreshDepth, tick: u64) {
        self.is_on =
            depth == RefreshDepth::Quick && self.saving >= MIN_SAVING && tick >= self.retry_tick;
        self.saving = 0;
        self.spent = 0;
        self.gravity_layers = 0;
    }

    /// Reads as much of a body as is needed. Returns false if it is no longer in the space.
    pub fn refresh_body(
        &mut self,
        body: &mut MirroredBody,
        depth: RefreshDepth,
        context: &mut UpdateContext,
    ) -> bool {
        let tick = context.scene.tick();
        body.read_state.awake_since.get_or_insert(tick);
        let cheapest = if body.is_character { ReadMode::Full } else { cheapest_mode(body, tick) };
        self.saving += saving_of(cheapest, body);
        let mode = if self.is_on { cheapest } else { ReadMode::Full };
        if body.read_state.is_excluded != (mode == ReadMode::Full) {
            self.are_exclusions_valid = false;
        }
        if body.is_character {
            return body.refresh(depth, context);
        }
        self.read(body, mode, depth, context)
    }

    /// Puts a body in `mode` and reads it. Returns false if it is no longer in the space.
    fn read(
        &mut self,
        body: &mut MirroredBody,
        mode: ReadMode,
        depth: RefreshDepth,
        context: &mut UpdateContext,
    ) -> bool {
        let old_mode = std::mem::replace(&mut body.read_state.mode, mode);
        if mode != ReadMode::Dormant {
            if !body.refresh(depth, context) {
                return false;
            }
            note_reading(body, old_mode == ReadMode::Dormant, context);
        }
        if mode != ReadMode::Full {
            self.gravity_layers |= body.read_state.gravity_layers.unwrap_or(0);
        }
        true
    }
}

/// The mode that reads the least of a body.
fn cheapest_mode(body: &MirroredBody, tick: u64) -> ReadMode {
    let state = &body.read_state;
    let last_needed = body.last_reached_tick.max(state.awake_since.unwrap_or(tick));
    let is_left_alone = last_needed + TICKS_UNTIL_DORMANT < tick;
    if state.is_passive && !state.has_moved && is_left_alone && can_be_left_out(body) {
        ReadMode::Dormant
    } else {
        cheapest_waking_mode(body)
    }
}

fn cheapest_waking_mode(body: &MirroredBody) -> ReadMode {
    let has_many_shapes = body.shapes.len() > MAX_SHAPES_READ_IN_FULL && !body.is_grid_map();
    if has_many_shapes && can_be_left_out(body) { ReadMode::WithoutShapes } else { ReadMode::Full }
}

/// No query finds a gravity area that is on no layer, so such an area is always read.
fn can_be_left_out(body: &MirroredBody) -> bool {
    !body.read_state.is_pinned && body.read_state.gravity_layers != Some(0)
}

/// What `mode` saves in one refresh.
fn saving_of(mode: ReadMode, body: &MirroredBody) -> usize {
    match mode {
        ReadMode::Full => 0,
        ReadMode::WithoutShapes => SHAPE_COST * body.shapes.len(),
        // Of a grid map, a refresh reads only a few shapes.
        ReadMode::Dormant if body.is_grid_map() => BODY_COST,
        ReadMode::Dormant => BODY_COST + SHAPE_COST * body.shapes.len(),
    }
}

/// Updates the [`ReadState`] of a body that has just been read.
fn note_reading(body: &mut MirroredBody, was_dormant: bool, context: &mut UpdateContext) {
    let id = body_id(body.handle.rid);
    let scene = &mut context.scene;
    let Some((properties, &motion)) = scene.body(id).zip(scene.motion(id, None)) else { return };
    let state = &mut body.read_state;
    let is_rigid = properties.kind == BodyKind::Rigid;
    let has_moved = motion.linear != Vec3::ZERO || motion.angular != Vec3::ZERO;
    let changes_gravity = body.handle.is_area && scene.gravity_of(id).is_some();
    state.is_passive = matches!(properties.kind, BodyKind::Static | BodyKind::Trigger);
    state.has_moved |= has_moved;
    state.gravity_layers = changes_gravity.then_some(properties.layer);
    if was_dormant {
        state.awake_since = Some(scene.tick());
        if has_moved && !is_rigid {
            // Nobody knows how long the move has taken. Like a newcomer, the body starts at rest.
            let at_rest = Motion { linear: Vec3::ZERO, angular: Vec3::ZERO, ..motion };
            scene.rewrite_motion(id, scene.tick().saturating_sub(1), at_rest);
        }
    }
}

impl SpaceMirror {
    /// Brings up to date all that the refresh has left out in the region of `query`.
    pub(super) fn read_on_demand(&mut self, query: &Query) {
        if !self.on_demand.is_on {
            return;
        }
        let server_lag = self.read_known_bodies(query);
        let is_complete = self.read_arrivals(&query.grown(server_lag));
        if !is_complete || self.on_demand.spent > self.on_demand.saving {
            self.read_everything();
        }
    }

    /// Makes sure that the scene has all of a body, now and from now on.
    pub(super) fn pin(&mut self, id: BodyId) {
        let Some(body) = self.bodies.get_mut(&id) else { return };
        body.read_state.is_pinned = true;
        if body.read_state.mode != ReadMode::Full && self.can_query_engine() {
            self.read_now(id, ReadMode::Full);
        }
    }

    /// Reads a body, if it is dormant.
    pub(super) fn wake(&mut self, id: BodyId) {
        if let Some(body) = self.bodies.get(&id)
            && body.read_state.mode == ReadMode::Dormant
            && self.can_query_engine()
        {
            self.read_now(id, cheapest_waking_mode(body));
        }
    }

    /// Step 1. Returns how far the engine's queries see any of those bodies from where it is, in metres.
    fn read_known_bodies(&mut self, query: &Query) -> f32 {
        let ids: SmallVec<[BodyId; 32]> = self.context.scene.bodies_in(&query.region).collect();
        let mut server_lag: f32 = 0.0;
        for id in ids {
            self.wake(id);
            let Some(body) = self.bodies.get(&id) else { continue };
            if body.read_state.mode != ReadMode::WithoutShapes {
                continue;
            }
            server_lag = server_lag.max(server_lag_at(body, query.mover.center()));
            let mut near = SmallVec::<[u32; 32]>::new();
            self.on_demand.free_space.add_body(&self.context.scene, id, query, |index| {
                near.push(index);
                !body.shapes.is_known_to_be_disabled(index)
            });
            if !self.compare_shapes(id, &near) {
                self.on_demand.free_space.clear();
            }
        }
        server_lag
    }

    /// Step 2. Returns false if the engine has found more than fits in an answer.
    fn read_arrivals(&mut self, query: &Query) -> bool {
        // The engine misses a one-sided mesh that a box's centre is behind. So a box is centred on the
        // mover: the whole region if nothing is cut out of it, and otherwise the mover's own bounds.
        let mut boxes =
            SmallVec::<[Aabb; 8]>::from(self.on_demand.free_space.take_parts(query.region));
        let center = query.mover.center();
        if boxes[..] == [query.region] {
            let half_size = (query.region.maxs - center).max(center - query.region.mins);
            boxes[0] = Aabb::from_half_extents(center, half_size);
        } else {
            boxes.push(query.mover.grown(-MOVER_INSET).swept_bounds(Vec3::ZERO));
        }

        for bounds in boxes {
            let mut overlaps = self.find_overlaps(&bounds, query);
            if overlaps.len() == MAX_OVERLAPS {
                // A mesh that has been mirrored or woken in this tick may have filled the answer.
                self.on_demand.are_exclusions_valid = false;
                overlaps = self.find_overlaps(&bounds, query);
            }
            if overlaps.len() == MAX_OVERLAPS {
                return false;
            }
            // A mesh is found once for each triangle.
            overlaps.sort_unstable();
            overlaps.dedup();
            for of_one_body in overlaps.chunk_by(|a, b| a.0 == b.0) {
                let id = of_one_body[0].0;
                let indices: SmallVec<[u32; 32]> = of_one_body.iter().map(|it| it.1).collect();
                self.wake(id);
                self.compare_shapes(id, &indices);
            }
        }
        true
    }

    /// The shapes in `bounds`, each as its body and its index, of the bodies that are not read in full.
    fn find_overlaps(&mut self, bounds: &Aabb, query: &Query) -> Vec<(BodyId, u32)> {
        let reader = &mut self.on_demand;
        if !std::mem::replace(&mut reader.are_exclusions_valid, true) {
            let mut excluded = Vec::new();
            for body in self.bodies.values_mut() {
                body.read_state.is_excluded = body.read_state.mode == ReadMode::Full;
                excluded.extend(body.read_state.is_excluded.then_some(body.handle.rid));
            }
            reader.spent += excluded.len();
            reader.query.exclude(excluded);
        }
        let mask = query.mask | reader.gravity_layers;
        let overlaps = reader.query.run(&mut self.context.queries, bounds, mask, query.triggers);
        reader.spent += QUERY_COST + OVERLAP_COST * overlaps.len();
        overlaps
    }

    /// Compares some shapes of a body with the engine's, unless the refresh has done so. If any differs,
    /// it reads the whole body again and returns false.
    fn compare_shapes(&mut self, id: BodyId, indices: &[u32]) -> bool {
        let Some(body) = self.bodies.get_mut(&id) else { return false };
        if body.read_state.mode != ReadMode::WithoutShapes || indices.is_empty() {
            return true;
        }
        self.on_demand.spent += BODY_COST + SHAPE_COST * indices.len();
        // A node logs an error if it is asked about a shape that it has just lost.
        if report::muted(|| body.are_shapes_current(indices, &mut self.context)) {
            return true;
        }
        self.read_now(id, ReadMode::Full);
        false
    }

    /// Reads all that the refresh has left out, and has the next refreshes leave out nothing.
    fn read_everything(&mut self) {
        self.on_demand.is_on = false;
        self.on_demand.retry_tick = self.context.scene.tick() + TICKS_UNTIL_RETRY;
        let left_out = self.bodies.iter().filter(|it| it.1.read_state.mode != ReadMode::Full);
        for id in left_out.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.read_now(id, ReadMode::Full);
        }
    }

    /// Reads a body between two refreshes, and forgets it if it has left the space.
    fn read_now(&mut self, id: BodyId, mode: ReadMode) {
        let Some(body) = self.bodies.get_mut(&id) else { return };
        let is_in_space = self.on_demand.read(body, mode, RefreshDepth::Audit, &mut self.context);
        if !is_in_space {
            self.bodies.remove(&id);
            self.context.scene.remove(id);
            self.context.queries.are_exclusions_valid = false;
        }
    }
}

/// How far the server has a body's `point` from where the scene has it. The server follows a moving
/// node a tick later.
fn server_lag_at(body: &MirroredBody, point: Vec3) -> f32 {
    let newest = body.poses.newest();
    if newest == body.poses.on_server {
        return 0.0;
    }
    let to_server = body.poses.on_server.to_core() * newest.to_core().inverse();
    let lag = to_server.transform_point3(point).distance(point);
    if lag.is_finite() { lag } else { 0.0 }
}
