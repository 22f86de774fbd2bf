//! The bodies that movers can meet, and the search for those in a region.

mod gravity;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rustc_hash::FxHashMap;

pub use self::gravity::{AreaGravity, GravityArea, GravityField, GravityOverride};
use crate::patch::Patch;
use crate::primitive::{Convex, Primitive};
use crate::shape::transformed_bounds;
use crate::{Aabb, BodyId, BodyKind, BodyProperties, Collider, Motion, NearBody, Nearby, Query};

/// How long past poses are kept at least, in seconds: longer than any round trip that can be played on.
const HISTORY_SECONDS: f32 = 2.0;
/// How far a body may move before its place in the tree is worked out again, in metres.
const TREE_MARGIN: f32 = 0.25;
/// Up to this many colliders, testing each is quicker than a tree.
const FEW_COLLIDERS: usize = 16;
/// The most characters that one search finds. No more than this fit round a mover, and a crowd
/// that is spawned on one point must not cost the square of its size.
const MAX_CHARACTERS: usize = 20;

/// The highest speed at which a body counts as moving, in m/s. A faster one has been teleported.
pub const MAX_BODY_SPEED: f32 = 150.0;

static EDITIONS: AtomicU64 = AtomicU64::new(1);

struct Entry {
    id: BodyId,
    body: BodyProperties,
    colliders: Vec<Collider>,
    /// Names this list of colliders among those of all scenes.
    edition: u64,
    /// Each collider's bounds in the body's space, and a tree over them where there are many.
    collider_bounds: Vec<Aabb>,
    collider_tree: Option<Bvh>,
    local_bounds: Option<Aabb>,
    motion: Motion,
    /// Earlier motions, oldest first, each with the tick on which it stopped holding.
    history: VecDeque<(u64, Motion)>,
    /// The newest of them is kept apart, with the end of the one before, since most questions are
    /// about the last tick and then need not reach into the list.
    last: Option<(u64, Motion)>,
    history_end: u64,
    last_near: u64,
}

impl Entry {
    fn motion_at(&self, tick: Option<u64>) -> &Motion {
        match (tick, &self.last) {
            (Some(tick), Some((until, last))) if tick < *until => {
                if tick >= self.history_end {
                    return last;
                }
                let index = self.history.partition_point(|(until, _)| *until <= tick);
                self.history.get(index).map_or(last, |(_, motion)| motion)
            }
            _ => &self.motion,
        }
    }

    /// The box that holds the body on `tick`, and `delta` seconds before and after. So a search also
    /// finds a fast body that has just passed through its region, or is about to.
    fn swept_bounds(&self, tick: Option<u64>, delta: f32) -> Option<Aabb> {
        let Motion { pose, linear, angular, .. } = *self.motion_at(tick);
        let bounds = transformed_bounds(&self.local_bounds?, &pose);
        let is_moving = linear != Vec3::ZERO || angular != Vec3::ZERO;
        if !is_moving || matches!(self.body.kind, BodyKind::Character | BodyKind::Trigger) {
            return Some(bounds);
        }
        let origin = Vec3::from(pose.translation);
        let radius = (bounds.maxs - origin).max(origin - bounds.mins).length();
        let speeds = (linear.abs() + angular.length() * radius).min(Vec3::splat(MAX_BODY_SPEED));
        Some(Aabb::new(bounds.mins - speeds * delta, bounds.maxs + speeds * delta))
    }

    fn fill(&self, patch: &mut Patch, region: &Aabb, scratch: &mut [Vec<u32>; 2]) {
        let ([found, triangles], pose) = (scratch, patch.body.motion.pose);
        let to_local = pose.inverse();
        if !to_local.is_finite() {
            return;
        }
        let region = transformed_bounds(region, &to_local);
        found.clear();
        if let Some(tree) = &self.collider_tree {
            found.extend(tree.intersect_aabb(&region));
            found.sort_unstable();
        } else {
            let all = (0..).zip(&self.collider_bounds);
            found.extend(all.filter(|(_, bounds)| bounds.intersects(&region)).map(|(at, _)| at));
        }
        for collider in found.iter().map(|at| &self.colliders[*at as usize]) {
            let pose = pose.as_daffine3() * collider.transform.as_daffine3();
            patch.add_shape(collider.index, &collider.shape, &pose, triangles);
        }
    }
}

/// A set of bodies that can be searched by region.
#[derive(Default)]
pub struct Scene {
    entries: Vec<Option<Entry>>,
    free_slots: Vec<u32>,
    slots: FxHashMap<BodyId, u32>,
    /// By slot, the last tick on which another body's search reached it, selected or not.
    met_on: Vec<u64>,
    /// The bodies that were alone until the last search.
    newly_met: Vec<BodyId>,
    tree: Bvh,
    tick: u64,
    delta: f32,
    history_ticks: u64,
    /// The areas that change gravity, from the highest priority to the lowest.
    gravity_areas: Vec<(BodyId, GravityArea)>,
    // Kept between searches, so that a search allocates nothing.
    found_bodies: Vec<(BodyId, u32)>,
    crowd: Vec<(f32, BodyId, u32)>,
    scratch: [Vec<u32>; 2],
}

impl Scene {
    /// The present tick.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Starts `tick`, of `delta` seconds. Motions set from now on belong to it.
    pub fn begin_tick(&mut self, tick: u64, delta: f32) {
        self.tick = tick;
        self.delta = delta;
        self.history_ticks = (HISTORY_SECONDS / delta.max(f32::EPSILON)).ceil() as u64;
    }

    /// Adds a body with no shapes yet, in place of any with that id.
    pub fn insert(&mut self, id: BodyId, body: BodyProperties, motion: Motion) {
        self.remove(id);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.met_on.push(0);
            self.entries.len() as u32 - 1
        });
        self.slots.insert(id, slot);
        self.entries[slot as usize] = Some(Entry {
            id,
            body,
            colliders: Vec::new(),
            edition: 0,
            collider_bounds: Vec::new(),
            collider_tree: None,
            local_bounds: None,
            motion,
            history: VecDeque::new(),
            last: None,
            history_end: 0,
            last_near: self.tick,
        });
    }

    /// Removes a body, if it is there.
    pub fn remove(&mut self, id: BodyId) {
        if let Some(slot) = self.slots.remove(&id) {
            self.entries[slot as usize] = None;
            self.free_slots.push(slot);
            self.tree.remove(slot);
            self.set_gravity(id, None);
        }
    }

    /// A body's kind, layer, friction and exceptions.
    pub fn body(&self, id: BodyId) -> Option<&BodyProperties> {
        self.entry(id).map(|entry| &entry.body)
    }

    /// The same, to edit.
    pub fn body_mut(&mut self, id: BodyId) -> Option<&mut BodyProperties> {
        self.entry_mut(id).map(|entry| &mut entry.body)
    }

    /// A body's motion on a past tick, or at present.
    pub fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<&Motion> {
        self.entry(id).map(|entry| entry.motion_at(tick))
    }

    /// A body's convex shapes, as rapier's, in its own space.
    pub fn convexes(&self, id: BodyId) -> Vec<Convex> {
        let colliders = self.entry(id).into_iter().flat_map(|entry| &entry.colliders);
        let (mut all, region) = (Vec::new(), Aabb::new(Vec3::ZERO, Vec3::ZERO));
        for Collider { shape, transform, .. } in colliders {
            if !matches!(**shape, crate::Shape::Mesh(_) | crate::Shape::Heightmap(_)) {
                let add = |piece: Primitive| all.extend(piece.to_convex(Vec3::ZERO));
                Primitive::each_of(shape, &transform.as_daffine3(), &region, &mut Vec::new(), add);
            }
        }
        all
    }

    /// The last tick on which a search came near the body.
    pub fn last_near(&self, id: BodyId) -> Option<u64> {
        self.entry(id).map(|entry| entry.last_near)
    }

    /// Whether no other mover has searched near the body in this tick or the last.
    pub fn is_alone(&self, id: BodyId) -> bool {
        self.slots.get(&id).is_some_and(|slot| self.met_on[*slot as usize] + 1 < self.tick)
    }

    /// The bodies that were alone until the last search reached them.
    pub fn newly_met(&self) -> &[BodyId] {
        &self.newly_met
    }

    /// Counts a body as near a search on this tick.
    pub fn keep(&mut self, id: BodyId) {
        let tick = self.tick;
        if let Some(entry) = self.entry_mut(id) {
            entry.last_near = tick;
        }
    }

    /// Counts every body in `region` as near a search on this tick.
    pub fn keep_within(&mut self, region: &Aabb) {
        for slot in self.tree.intersect_aabb(region) {
            if let Some(entry) = &mut self.entries[slot as usize] {
                entry.last_near = self.tick;
            }
        }
    }

    /// Moves a body, and remembers where it was.
    pub fn set_motion(&mut self, id: BodyId, motion: Motion) {
        let (tick, kept) = (self.tick, self.history_ticks);
        let Some(entry) = self.entry_mut(id).filter(|entry| entry.motion != motion) else { return };
        if entry.last.is_none_or(|(until, _)| until < tick)
            && let Some(older) = entry.last.replace((tick, entry.motion))
        {
            while entry.history.len() > kept as usize {
                entry.history.pop_front();
            }
            entry.history.push_back(older);
            entry.history_end = older.0;
        }
        entry.motion = motion;
        self.place_in_tree(id);
    }

    /// Replaces a body's shapes. Those that have no extent or no finite place are left out.
    pub fn set_colliders(&mut self, id: BodyId, colliders: impl IntoIterator<Item = Collider>) {
        let Some(entry) = self.entry_mut(id) else { return };
        (entry.collider_bounds, entry.colliders) = colliders
            .into_iter()
            .map(|it| (transformed_bounds(&it.shape.bounds(), &it.transform), it))
            .filter(|(bounds, _)| is_usable(bounds))
            .unzip();
        entry.edition = EDITIONS.fetch_add(1, Ordering::Relaxed);
        let bounds = &entry.collider_bounds;
        entry.local_bounds = bounds.iter().copied().reduce(|all, one| all.merged(&one));
        entry.collider_tree = (bounds.len() > FEW_COLLIDERS)
            .then(|| Bvh::from_leaves(BvhBuildStrategy::Binned, bounds));
        self.place_in_tree(id);
    }

    /// Raises the revision of every [`Nearby`] that holds the body, at its next search.
    pub fn mark_changed(&mut self, id: BodyId) {
        if let Some(entry) = self.entry_mut(id) {
            entry.edition = EDITIONS.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn place_in_tree(&mut self, id: BodyId) {
        let (Some(&slot), Some(entry)) = (self.slots.get(&id), self.entry(id)) else { return };
        match entry.swept_bounds(None, self.delta).filter(is_usable) {
            Some(bounds) => {
                self.tree.reinsert_or_update_with_change_detection(bounds, slot, TREE_MARGIN);
            }
            None => self.tree.remove(slot),
        }
    }

    fn entry(&self, id: BodyId) -> Option<&Entry> {
        self.entries[*self.slots.get(&id)? as usize].as_ref()
    }

    fn entry_mut(&mut self, id: BodyId) -> Option<&mut Entry> {
        self.entries[*self.slots.get(&id)? as usize].as_mut()
    }

    /// The bodies that `query` may select, in the order of their ids.
    fn find_bodies(&mut self, query: &Query, found: &mut Vec<(BodyId, u32)>) {
        let own_slot = self.slots.get(&query.body).copied();
        let own = own_slot.and_then(|slot| self.entries[slot as usize].as_ref());
        let own_exceptions = own.map_or(&[][..], |own| &own.body.exceptions);
        let select = |slot: u32| {
            let Entry { id, body, .. } = self.entries[slot as usize].as_ref()?;
            let is_selected = *id != query.body
                && body.layer & query.mask != 0
                && (query.triggers || body.kind != BodyKind::Trigger)
                && !own_exceptions.contains(id)
                && !body.exceptions.contains(&query.body);
            is_selected.then_some((*id, slot))
        };
        found.clear();
        self.newly_met.clear();
        for slot in self.tree.intersect_aabb(&query.region).filter(|it| Some(*it) != own_slot) {
            if std::mem::replace(&mut self.met_on[slot as usize], self.tick) + 1 < self.tick {
                self.newly_met.extend(self.entries[slot as usize].as_ref().map(|entry| entry.id));
            }
            found.extend(select(slot));
        }
        if let Some(tick) = query.tick {
            // The tree knows only the present, so whatever has moved since is tested where it was.
            let was_near = |slot: &u32| {
                let Some(entry) = &self.entries[*slot as usize] else { return false };
                let has_moved = entry.last.is_some_and(|(until, _)| until > tick);
                let bounds = || entry.swept_bounds(Some(tick), self.delta);
                has_moved && bounds().is_some_and(|bounds| bounds.intersects(&query.region))
            };
            found.extend((0..self.entries.len() as u32).filter(was_near).filter_map(select));
        }
        found.sort_unstable();
        found.dedup();
        if found.len() > MAX_CHARACTERS {
            self.keep_nearest_characters(query, found);
        }
    }

    /// Drops from `found` all but the [`MAX_CHARACTERS`] characters that are nearest to the mover.
    fn keep_nearest_characters(&mut self, query: &Query, found: &mut Vec<(BodyId, u32)>) {
        let center = query.mover.center();
        self.crowd.clear();
        found.retain(|&(id, slot)| {
            let Some(entry) = &self.entries[slot as usize] else { return false };
            let (BodyKind::Character, Some(bounds)) = (entry.body.kind, entry.local_bounds) else {
                return true;
            };
            let middle = entry.motion_at(query.tick).pose.transform_point3(bounds.center());
            let distance = middle.distance(center) - bounds.half_extents().max_element();
            self.crowd.push((distance, id, slot));
            false
        });
        if self.crowd.len() > MAX_CHARACTERS {
            self.crowd.select_nth_unstable_by(MAX_CHARACTERS, |a, b| {
                a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
            });
            self.crowd.truncate(MAX_CHARACTERS);
        }
        found.extend(self.crowd.iter().map(|&(_, id, slot)| (id, slot)));
        found.sort_unstable();
    }

    /// Fills `nearby` with the pieces of `bodies` that reach into `region`.
    fn copy_bodies(
        &mut self,
        bodies: &[(BodyId, u32)],
        region: Aabb,
        tick: Option<u64>,
        nearby: &mut Nearby,
    ) {
        nearby.begin_search(region);
        for (at, (id, slot)) in bodies.iter().enumerate() {
            let Some(entry) = &mut self.entries[*slot as usize] else { continue };
            entry.last_near = self.tick;
            let BodyProperties { kind, friction, .. } = entry.body;
            let body = NearBody { id: *id, kind, friction, motion: *entry.motion_at(tick) };
            if let Some((patch, region)) = nearby.take_body(at, body, entry.edition) {
                entry.fill(patch, &region, &mut self.scratch);
            }
        }
        nearby.end_search(bodies.len());
    }

    /// Replaces the contents of `nearby` with all that `query` selects.
    pub fn gather(&mut self, query: &Query, nearby: &mut Nearby) {
        let mut found = std::mem::take(&mut self.found_bodies);
        self.find_bodies(query, &mut found);
        self.copy_bodies(&found, query.region, query.tick, nearby);
        self.found_bodies = found;
    }
}

/// Whether bounds can go in a tree, whose costs are volumes and must stay finite.
fn is_usable(bounds: &Aabb) -> bool {
    let size = bounds.extents().max_element();
    bounds.mins.cmple(bounds.maxs).all() && (size * size * size).is_finite()
}
