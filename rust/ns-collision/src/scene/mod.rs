//! The bodies that movers can meet.
//!
//! This file edits the scene, which needs `&mut Scene`. The searches, in [`search`] and [`gravity`],
//! need only `&Scene`.
//!
//! Each body lives in a numbered *slot*. A bounding volume tree over the slots finds the bodies in a
//! region. It holds only their present bounds, while [`history`] keeps their past poses and
//! [`trails`] finds them there.

mod free_space;
mod gravity;
mod history;
mod overlay;
mod search;
mod trails;

use std::sync::Arc;

use glam::Vec3;
use rapier3d::parry::partitioning::Bvh;
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

pub use self::free_space::FreeSpace;
pub use self::gravity::{AreaGravity, GravityArea, GravityField, GravityOverride};
use self::history::MotionHistory;
pub use self::overlay::SceneOverlay;
pub(crate) use self::search::SelectedBody;
use self::trails::Trail;
use crate::collider::ColliderSet;
use crate::primitive::Convex;
use crate::shape::{is_valid_in_tree, transformed_bounds};
use crate::{Aabb, BodyId, BodyKind, BodyProperties, Collider, Motion};

/// Past poses are kept for at least this long, in seconds. No playable round trip is longer.
const HISTORY_SECONDS: f32 = 2.0;
/// A scene in which nothing is replayed keeps this many past poses, for velocities and collisions.
const SHORT_HISTORY_LENGTH: usize = 2;
/// How far a body may move before its place in the tree is worked out again, in metres.
const TREE_MARGIN: f32 = 0.25;
/// The highest speed at which a body counts as moving, in m/s. A faster one has been teleported.
pub const MAX_BODY_SPEED: f32 = 150.0;

/// All that the scene knows of one body.
struct SceneBody {
    id: BodyId,
    properties: BodyProperties,
    colliders: Arc<ColliderSet>,
    /// The box round the colliders, in the body's space. `None` if it has none.
    local_bounds: Option<Aabb>,
    motions: MotionHistory,
    trail: Option<Trail>,
}

impl SceneBody {
    /// The box that holds the body in `motion`, and for `delta` seconds before and after. So a search
    /// also finds a fast body that has just passed through its region, or is about to.
    fn swept_bounds(&self, motion: &Motion, delta: f32) -> Option<Aabb> {
        let Motion { pose, linear, angular, .. } = *motion;
        let bounds = transformed_bounds(&self.local_bounds?, &pose);
        let is_moving = linear != Vec3::ZERO || angular != Vec3::ZERO;
        if !is_moving || matches!(self.properties.kind, BodyKind::Character | BodyKind::Trigger) {
            return Some(bounds);
        }
        let origin = Vec3::from(pose.translation);
        let radius = (bounds.maxs - origin).max(origin - bounds.mins).length();
        let speeds = (linear.abs() + angular.length() * radius).min(Vec3::splat(MAX_BODY_SPEED));
        Some(Aabb::new(bounds.mins - speeds * delta, bounds.maxs + speeds * delta))
    }
}

/// A set of bodies that can be searched by region, by any number of threads at once.
#[derive(Default)]
pub struct Scene {
    /// The body in each slot.
    bodies: Slab<SceneBody>,
    slots: FxHashMap<BodyId, usize>,
    tree: Bvh,
    /// A second tree over the slots, for searches of past ticks.
    trail_tree: Bvh,
    /// For each slot, the last tick on which [`Self::reach_bodies`] returned it. This is apart from the
    /// bodies, so that a crowd's many questions read little memory.
    reached_ticks: Vec<Option<u64>>,
    tick: u64,
    /// The length of a tick, in seconds.
    delta: f32,
    /// How many past poses a body keeps.
    history_length: usize,
    has_short_history: bool,
    /// The areas that change gravity.
    gravity_areas: FxHashMap<BodyId, GravityArea>,
}

impl Scene {
    /// A scene that keeps only the last few poses of each body, until [`Self::keep_history`] is called.
    /// That saves 16 kB for each moving body.
    pub fn with_short_history() -> Self {
        Self { has_short_history: true, ..Self::default() }
    }

    /// From the next tick on, keeps the poses of as many ticks as a replay can go back.
    pub fn keep_history(&mut self) {
        self.has_short_history = false;
    }

    /// The present tick.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Whether any area changes gravity.
    pub fn has_gravity_areas(&self) -> bool {
        !self.gravity_areas.is_empty()
    }

    /// Starts `tick`, which lasts `delta` seconds. Motions that are set from now on belong to it.
    pub fn begin_tick(&mut self, tick: u64, delta: f32) {
        self.tick = tick;
        self.delta = delta;
        self.history_length = if self.has_short_history {
            SHORT_HISTORY_LENGTH
        } else {
            (HISTORY_SECONDS / delta.max(f32::EPSILON)).ceil() as usize
        };
    }

    /// Adds a body that has no shapes yet. It replaces any body with the same id.
    pub fn insert(&mut self, id: BodyId, properties: BodyProperties, motion: Motion) {
        self.remove(id);
        let slot = self.bodies.insert(SceneBody {
            id,
            properties,
            colliders: Arc::default(),
            local_bounds: None,
            motions: MotionHistory::new(motion),
            trail: None,
        });
        self.slots.insert(id, slot);
        self.reached_ticks.resize(self.bodies.capacity(), None);
        self.reached_ticks[slot] = None;
    }

    /// Removes a body, if it is there.
    pub fn remove(&mut self, id: BodyId) {
        if let Some(slot) = self.slots.remove(&id) {
            self.bodies.remove(slot);
            self.tree.remove(slot as u32);
            self.trail_tree.remove(slot as u32);
            self.set_gravity(id, None);
        }
    }

    /// A body's kind, layer, friction and exceptions.
    pub fn body(&self, id: BodyId) -> Option<&BodyProperties> {
        self.find(id).map(|body| &body.properties)
    }

    /// A body's kind, layer, friction and exceptions, to edit.
    pub fn body_mut(&mut self, id: BodyId) -> Option<&mut BodyProperties> {
        self.find_mut(id).map(|body| &mut body.properties)
    }

    /// Whether either of two bodies has a collision exception for the other.
    pub fn are_excepted(&self, [a, b]: [BodyId; 2]) -> bool {
        let has_exception =
            |id, other| self.body(id).is_some_and(|body| body.exceptions.contains(other));
        has_exception(a, &b) || has_exception(b, &a)
    }

    /// A body's motion on a past tick, or at present.
    pub fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<&Motion> {
        self.find(id).map(|body| body.motions.at(tick))
    }

    /// Moves a body, and remembers where it was.
    pub fn set_motion(&mut self, id: BodyId, motion: Motion) {
        let Self { tick, history_length, .. } = *self;
        if let Some(body) = self.find_mut(id)
            && body.motions.present != motion
        {
            body.motions.set(motion, tick, history_length);
            self.update_tree(id);
        }
    }

    /// Says where a replay has a body on the past `tick`, and forgets where it was after that. The body
    /// stays there until its motion is set again.
    pub fn rewrite_motion(&mut self, id: BodyId, tick: u64, motion: Motion) {
        let history_length = self.history_length;
        if let Some(body) = self.find_mut(id) {
            body.motions.set(motion, tick, history_length);
            self.update_tree(id);
        }
    }

    /// The box round a body's shapes, in its own space.
    pub fn local_bounds(&self, id: BodyId) -> Option<Aabb> {
        self.find(id)?.local_bounds
    }

    /// The indices of a body's shapes that may reach into `local_region`, or else that of a nearest one.
    pub fn shape_indices_near(&self, id: BodyId, local_region: &Aabb) -> Vec<u32> {
        self.find(id).map(|body| body.colliders.indices_near(local_region)).unwrap_or_default()
    }

    /// A body's convex shapes in its own space, as rapier's shapes. Meshes and heightmaps are left out.
    pub fn convex_shapes(&self, id: BodyId) -> Vec<Convex> {
        self.find(id).map(|body| body.colliders.convex_shapes().to_vec()).unwrap_or_default()
    }

    /// Replaces a body's shapes. A shape that is empty, or whose place is not finite, is left out.
    pub fn set_colliders(&mut self, id: BodyId, colliders: impl IntoIterator<Item = Collider>) {
        let Some(body) = self.find_mut(id) else { return };
        body.colliders = Arc::new(ColliderSet::new(colliders));
        body.local_bounds = body.colliders.total_bounds();
        body.trail = None;
        self.update_tree(id);
    }

    /// Raises the [revision](crate::Nearby::revision) of every `Nearby` that holds the body, at its
    /// next search.
    pub fn mark_changed(&mut self, id: BodyId) {
        if let Some(body) = self.find_mut(id) {
            // A `Nearby` knows the colliders by a weak reference, and this call cuts all those off.
            Arc::make_mut(&mut body.colliders);
        }
    }

    /// The bodies in `region`, apart from `mover`, that no earlier call in this tick has returned.
    pub fn reach_bodies(&mut self, region: &Aabb, mover: BodyId) -> SmallVec<[BodyId; 8]> {
        let own_slot = self.slots.get(&mover).copied();
        let mut reached = SmallVec::new();
        for leaf in self.tree.intersect_aabb(region) {
            let slot = leaf as usize;
            if Some(slot) != own_slot && self.reached_ticks[slot] != Some(self.tick) {
                self.reached_ticks[slot] = Some(self.tick);
                reached.push(self.bodies[slot].id);
            }
        }
        reached
    }

    /// Files a body in the tree under its present bounds.
    fn update_tree(&mut self, id: BodyId) {
        let Some(&slot) = self.slots.get(&id) else { return };
        let leaf = slot as u32;
        let body = &self.bodies[slot];
        let bounds = body.swept_bounds(&body.motions.present, self.delta).filter(is_valid_in_tree);
        self.update_trail(slot, bounds);
        match bounds {
            Some(bounds) => {
                self.tree.reinsert_or_update_with_change_detection(bounds, leaf, TREE_MARGIN);
            }
            None => self.tree.remove(leaf),
        }
    }

    fn find(&self, id: BodyId) -> Option<&SceneBody> {
        self.bodies.get(*self.slots.get(&id)?)
    }

    fn find_mut(&mut self, id: BodyId) -> Option<&mut SceneBody> {
        self.bodies.get_mut(*self.slots.get(&id)?)
    }
}
