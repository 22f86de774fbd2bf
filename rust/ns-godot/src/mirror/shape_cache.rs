//! Copies of the engine's shapes. All the bodies that use one shape share its copy.
//!
//! A copy is kept up to date in two ways:
//!
//! - If the shape has a resource, the cache *watches* it: it listens to its `changed` signal.
//! - An edit through the physics server emits no signal. So the bodies' audits read each shape's data
//!   again, and compare it with the data that the copy was made from.
//!
//! Either way the cache's revision rises, which tells every body to take its copies anew.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use godot::classes::{ConcavePolygonShape3D, PhysicsServer3D, Shape3D};
use godot::prelude::*;
use ns_collision::Shape;
use rustc_hash::{FxHashMap, FxHashSet};

use super::engine_queries::EngineQueries;
use super::{AUDIT_PERIOD, shape_data};
use crate::support::connection::SignalConnection;
use crate::support::report;
use crate::support::threads::lock;

/// For how long the copy of a resource is kept after the last body has stopped using it, in seconds.
const UNUSED_RESOURCE_LIFETIME: f64 = 20.0;
/// A reading of this age is old, in seconds. It is a little under the audit's period, so that
/// rounding cannot make a shape miss every other audit.
const MAX_READING_AGE: f64 = 0.9 * AUDIT_PERIOD;
/// GodotPhysics copies a mesh each time that it is asked for one, which takes 4 ms for this many
/// corners. A larger mesh is read from its resource instead, and is not audited.
const MAX_COPIED_CORNERS: usize = 300_000;

/// In each refresh, the search for unused copies ends when it has met this many that are needed.
const KEPT_PER_REFRESH: usize = 8;

/// When [`ShapeCache::get`] reads a shape from the engine again. Each case includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reread {
    /// Only if the shape is known to have been edited.
    IfEdited,
    /// Also if the last reading is old. This is for an audit.
    IfOld,
    /// Also if the shape has no resource that would tell of an edit. This is for a shape that has
    /// moved on its body, since a terrain that recycles its shapes gives them new data then.
    IfOldOrUnwatched,
    Always,
}

#[derive(Default)]
pub struct ShapeCache {
    shapes: FxHashMap<Rid, CachedShape>,
    empty_shape: Option<Arc<Shape>>,
    /// The watched shapes whose resources have changed since the last refresh. Any thread may add one.
    edited: Arc<Mutex<FxHashSet<Rid>>>,
    /// A number that rises whenever a body may be holding an outdated copy.
    pub revision: u64,
    time: f64,
    /// The keys of `shapes`, in the order in which they are checked for being unused.
    eviction_queue: VecDeque<Rid>,
}

impl ShapeCache {
    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    /// Marks the shapes that must be read again, and drops those that are no longer needed.
    pub fn begin_refresh(&mut self, time: f64, is_thorough: bool) {
        self.time = time;
        let edited = std::mem::take(&mut *lock(&self.edited));
        if !edited.is_empty() || is_thorough {
            self.revision += 1;
        }
        if is_thorough {
            for cached in self.shapes.values_mut() {
                cached.state = CopyState::MustAskServer;
            }
        }
        for rid in edited {
            self.shapes.entry(rid).and_modify(|cached| cached.state = CopyState::Outdated);
        }
        self.evict_unused();
    }

    /// A shape that nothing can touch, to stand for one that is not read.
    pub fn empty_shape(&mut self) -> Arc<Shape> {
        self.empty_shape.get_or_insert_with(|| Arc::new(shape_data::empty_shape())).clone()
    }

    /// Listens to `resources`, so that an edit of one takes effect on the next tick.
    pub fn watch(&mut self, resources: &[Gd<Shape3D>]) {
        for resource in resources {
            let rid = resource.get_rid();
            let edited = self.edited.clone();
            let cached = self.entry(rid);
            if cached.watch.is_none() {
                cached.watch = Some(SignalConnection::new(resource, "changed", move |_| {
                    lock(&edited).insert(rid);
                }));
                cached.state = CopyState::Outdated;
            }
        }
    }

    /// The copy of a resource's shape.
    pub fn get_resource(&mut self, resource: &Gd<Shape3D>, queries: &EngineQueries) -> Arc<Shape> {
        self.watch(std::slice::from_ref(resource));
        self.get(resource.get_rid(), Reread::IfEdited, queries)
    }

    /// The copy of the shape `rid`. The caller must know that the shape still exists, since the server
    /// logs an error if it is asked about one that has been freed.
    pub fn get(&mut self, rid: Rid, reread: Reread, queries: &EngineQueries) -> Arc<Shape> {
        let time = self.time;
        let cached = self.entry(rid);
        let mut outdates_bodies = false;
        if cached.needs_reading(reread, time) {
            let was_in_use = cached.is_in_use();
            cached.read_time = time;
            outdates_bodies = cached.read(rid, queries.is_godot_physics()) && was_in_use;
        }
        cached.used_time = time;
        let shape = cached.shape.clone();
        self.revision += u64::from(outdates_bodies);
        shape
    }

    fn entry(&mut self, rid: Rid) -> &mut CachedShape {
        self.shapes.entry(rid).or_insert_with(|| {
            self.eviction_queue.push_back(rid);
            CachedShape::default()
        })
    }

    /// Checks the next few copies, so that a large cache costs a tick no more than a small one.
    fn evict_unused(&mut self) {
        let mut kept_count = 0;
        while kept_count < KEPT_PER_REFRESH.min(self.eviction_queue.len())
            && let Some(rid) = self.eviction_queue.pop_front()
        {
            if self.shapes.get_mut(&rid).is_some_and(|cached| cached.is_needed(self.time)) {
                self.eviction_queue.push_back(rid);
                kept_count += 1;
            } else {
                self.shapes.remove(&rid);
            }
        }
    }
}

#[derive(Default)]
struct CachedShape {
    shape: Arc<Shape>,
    /// The server's data from which `shape` was made.
    data: Variant,
    /// The connection to the `changed` signal of the shape's resource.
    watch: Option<SignalConnection>,
    state: CopyState,
    read_time: f64,
    used_time: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum CopyState {
    /// The shape must be read, from wherever is quickest.
    #[default]
    Outdated,
    /// The shape must be read from the server, however large it is.
    MustAskServer,
    /// The shape has been read, and audits will read it again.
    Audited,
    /// The shape has been read, and is too large to audit.
    TooLargeToAudit,
}

impl CachedShape {
    /// Whether anything but the cache holds the copy.
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.shape) > 1
    }

    /// Whether the copy is in use, or has been lately.
    fn is_needed(&mut self, time: f64) -> bool {
        if self.is_in_use() {
            self.used_time = time;
            return true;
        }
        // A shape without a resource may be freed unnoticed, so its copy is not kept for long.
        let has_resource = self.watch.as_ref().is_some_and(|watch| watch.object.lookup_validity());
        let lifetime = if has_resource { UNUSED_RESOURCE_LIFETIME } else { AUDIT_PERIOD };
        time - self.used_time <= lifetime
    }

    fn needs_reading(&self, reread: Reread, time: f64) -> bool {
        let is_old = time - self.read_time >= MAX_READING_AGE;
        match (self.state, reread) {
            (CopyState::Outdated | CopyState::MustAskServer, _) | (_, Reread::Always) => true,
            (CopyState::TooLargeToAudit, _) | (CopyState::Audited, Reread::IfEdited) => false,
            (CopyState::Audited, Reread::IfOld) => is_old,
            (CopyState::Audited, Reread::IfOldOrUnwatched) => is_old || self.watch.is_none(),
        }
    }

    /// Reads the shape's data, and makes a new copy if that differs. Returns whether it did.
    fn read(&mut self, rid: Rid, is_godot_physics: bool) -> bool {
        let resource: Option<Gd<Shape3D>> = self.watch.as_ref().and_then(SignalConnection::emitter);
        // The stock engine can describe every shape, so the tests need a way to pretend otherwise.
        if cfg!(debug_assertions)
            && resource.as_ref().is_some_and(|shape| shape.has_meta("_unreadable"))
        {
            self.state = CopyState::Audited;
            return false;
        }
        let is_first_reading = self.state == CopyState::Outdated && self.data.is_nil();
        let large_mesh = if is_godot_physics { resource.and_then(as_large_mesh) } else { None };
        let server = PhysicsServer3D::singleton();
        let data = match &large_mesh {
            Some(mesh) if self.state != CopyState::MustAskServer => {
                shape_data::of_mesh_resource(mesh)
            }
            _ if self.watch.is_some() => server.shape_get_data(rid),
            // A shape without a resource may have no data yet. GodotPhysics logs an error for that,
            // and cannot be asked beforehand.
            _ => report::muted(|| server.shape_get_data(rid)),
        };
        self.state =
            if large_mesh.is_some() { CopyState::TooLargeToAudit } else { CopyState::Audited };
        let has_changed = is_first_reading || !shape_data::is_same(&self.data, &data);
        if has_changed {
            self.shape = Arc::new(shape_data::to_shape(server.shape_get_type(rid), &data));
            self.data = data;
        }
        has_changed
    }
}

/// `resource`, if it is a mesh that GodotPhysics would take too long to copy.
fn as_large_mesh(resource: Gd<Shape3D>) -> Option<Gd<ConcavePolygonShape3D>> {
    let mesh = resource.try_cast::<ConcavePolygonShape3D>().ok()?;
    (mesh.get_faces().len() > MAX_COPIED_CORNERS).then_some(mesh)
}
