//! The bodies that movers can meet.
//!
//! This file edits the scene, which needs `&mut Scene`. The searches, in [`search`] and [`gravity`],
//! need only `&Scene`.
//!
//! Each body lives in a numbered *slot*. A bounding volume tree over the slots finds the bodies in a
//! region. It holds only their present bounds, while [`history`] keeps their past poses.

mod gravity;
mod history;
mod search;

use std::sync::Arc;

use glam::Vec3;
use rapier3d::parry::partitioning::Bvh;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::gravity::{AreaGravity, GravityArea, GravityField, GravityOverride};
use self::history::MotionHistory;
use crate::collider::ColliderSet;
use crate::primitive::{Convex, Primitive};
use crate::shape::{is_valid_in_tree, transformed_bounds};
use crate::{Aabb, BodyId, BodyKind, BodyProperties, Collider, Motion, Nearby};

/// Past poses are kept for at least this long, in seconds. No playable round trip is longer.
const HISTORY_SECONDS: f32 = 2.0;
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
    /// The last tick on which the body was of use to a mover.
    last_used_tick: u64,
}

impl SceneBody {
    /// The box that holds the body on `tick`, and for `delta` seconds before and after. So a search
    /// also finds a fast body that has just passed through its region, or is about to.
    fn swept_bounds(&self, tick: Option<u64>, delta: f32) -> Option<Aabb> {
        let Motion { pose, linear, angular, .. } = *self.motions.at(tick);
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
    bodies: Vec<Option<SceneBody>>,
    /// For each slot, the last tick on which another body's search reached it.
    last_reached_ticks: Vec<u64>,
    free_slots: Vec<u32>,
    slots: FxHashMap<BodyId, u32>,
    tree: Bvh,
    tick: u64,
    /// The length of a tick, in seconds.
    delta: f32,
    /// How many ticks make up [`HISTORY_SECONDS`].
    history_length: usize,
    /// The areas that change gravity, from the highest priority to the lowest.
    gravity_areas: Vec<(BodyId, GravityArea)>,
}

impl Scene {
    /// The present tick.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Starts `tick`, which lasts `delta` seconds. Motions that are set from now on belong to it.
    pub fn begin_tick(&mut self, tick: u64, delta: f32) {
        self.tick = tick;
        self.delta = delta;
        self.history_length = (HISTORY_SECONDS / delta.max(f32::EPSILON)).ceil() as usize;
    }

    /// Adds a body that has no shapes yet. It replaces any body with the same id.
    pub fn insert(&mut self, id: BodyId, properties: BodyProperties, motion: Motion) {
        self.remove(id);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.bodies.push(None);
            self.last_reached_ticks.push(0);
            self.bodies.len() as u32 - 1
        });
        self.slots.insert(id, slot);
        self.bodies[slot as usize] = Some(SceneBody {
            id,
            properties,
            colliders: Arc::default(),
            local_bounds: None,
            motions: MotionHistory::new(motion),
            last_used_tick: self.tick,
        });
    }

    /// Removes a body, if it is there.
    pub fn remove(&mut self, id: BodyId) {
        if let Some(slot) = self.slots.remove(&id) {
            self.bodies[slot as usize] = None;
            self.free_slots.push(slot);
            self.tree.remove(slot);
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

    /// A body's convex shapes in its own space, as rapier's shapes. Meshes and heightmaps are left out.
    pub fn convex_shapes(&self, id: BodyId) -> Vec<Convex> {
        let mut shapes = Vec::new();
        let Some(body) = self.find(id) else { return shapes };
        for Collider { shape, transform, .. } in &body.colliders.colliders {
            let primitive = Primitive::from_convex(shape, &transform.as_daffine3());
            shapes.extend(primitive.and_then(|primitive| primitive.to_convex(Vec3::ZERO)));
        }
        shapes
    }

    /// Replaces a body's shapes. A shape that is empty, or whose place is not finite, is left out.
    pub fn set_colliders(&mut self, id: BodyId, colliders: impl IntoIterator<Item = Collider>) {
        let Some(body) = self.find_mut(id) else { return };
        body.colliders = Arc::new(ColliderSet::new(colliders));
        body.local_bounds = body.colliders.total_bounds();
        self.update_tree(id);
    }

    /// Raises the [revision](Nearby::revision) of every [`Nearby`] that holds the body, at its next search.
    pub fn mark_changed(&mut self, id: BodyId) {
        if let Some(body) = self.find_mut(id) {
            // A `Nearby` knows the colliders by a weak reference, and this call cuts all those off.
            Arc::make_mut(&mut body.colliders);
        }
    }

    /// Takes in the notes of the last search that filled `nearby`, for [`Self::last_used_tick`] and
    /// [`Self::is_alone`]. Returns the bodies that were alone until that search reached them.
    ///
    /// Searches may be recorded in any order, but before any body is added or removed. A scene whose
    /// owner asks neither of those two questions needs no records.
    pub fn record_search(&mut self, nearby: &Nearby) -> SmallVec<[BodyId; 8]> {
        for selected in &nearby.notes.selected {
            if let Some(Some(body)) = self.bodies.get_mut(selected.slot as usize) {
                body.last_used_tick = self.tick;
            }
        }
        let mut newly_reached = SmallVec::new();
        for &slot in &nearby.notes.reached {
            let Some(last_reached) = self.last_reached_ticks.get_mut(slot as usize) else {
                continue;
            };
            let was_alone = *last_reached + 1 < self.tick;
            *last_reached = self.tick;
            if was_alone && let Some(body) = &self.bodies[slot as usize] {
                newly_reached.push(body.id);
            }
        }
        newly_reached
    }

    /// Whether no other mover's recorded search has reached the body in this tick or the last.
    pub fn is_alone(&self, id: BodyId) -> bool {
        let slot = self.slots.get(&id);
        slot.is_some_and(|slot| self.last_reached_ticks[*slot as usize] + 1 < self.tick)
    }

    /// The last tick on which the body was added, marked as used, or selected by a recorded search.
    pub fn last_used_tick(&self, id: BodyId) -> Option<u64> {
        self.find(id).map(|body| body.last_used_tick)
    }

    /// Counts a body as used on this tick.
    pub fn mark_used(&mut self, id: BodyId) {
        let tick = self.tick;
        if let Some(body) = self.find_mut(id) {
            body.last_used_tick = tick;
        }
    }

    /// Counts every body in `region` as used on this tick.
    pub fn mark_region_used(&mut self, region: &Aabb) {
        for slot in self.tree.intersect_aabb(region) {
            if let Some(body) = &mut self.bodies[slot as usize] {
                body.last_used_tick = self.tick;
            }
        }
    }

    /// Files a body in the tree under its present bounds.
    fn update_tree(&mut self, id: BodyId) {
        let Some(&slot) = self.slots.get(&id) else { return };
        let bounds = self.in_slot(slot).and_then(|body| body.swept_bounds(None, self.delta));
        match bounds.filter(is_valid_in_tree) {
            Some(bounds) => {
                self.tree.reinsert_or_update_with_change_detection(bounds, slot, TREE_MARGIN);
            }
            None => self.tree.remove(slot),
        }
    }

    fn in_slot(&self, slot: u32) -> Option<&SceneBody> {
        self.bodies[slot as usize].as_ref()
    }

    fn find(&self, id: BodyId) -> Option<&SceneBody> {
        self.in_slot(*self.slots.get(&id)?)
    }

    fn find_mut(&mut self, id: BodyId) -> Option<&mut SceneBody> {
        self.bodies[*self.slots.get(&id)? as usize].as_mut()
    }
}
