//! Copies of the engine's shapes, shared by the bodies that use them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use godot::classes::{ConcavePolygonShape3D, PhysicsServer3D, Shape3D};
use godot::prelude::*;
use ns_collision::Shape;
use rustc_hash::FxHashMap;

use super::{AUDIT_PERIOD, read};
use crate::support::connection::SignalConnection;
use crate::support::report;

/// How long the copy of a resource outlives the last body near a mover, in seconds.
const SPARE_SECONDS: f64 = 20.0;
/// A little under the period, so that rounding cannot make a shape miss every other audit.
const SHORTEST_AUDIT_GAP: f64 = 0.9 * AUDIT_PERIOD;
/// GodotPhysics takes 4 ms to hand over a mesh of this many corners. A larger one is taken from its
/// resource, and is not audited.
const MAX_COPIED_CORNERS: usize = 300_000;

/// How much reason there is to think that a shape has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    None,
    /// Reread it, unless that was done lately.
    Audit,
    /// It has a new place on its body. A terrain that recycles its shapes gives them new data then,
    /// and only a resource would tell of that.
    Moved,
    Changed,
}

/// A connection to a resource's `changed` signal, which any thread may emit.
struct Watch {
    connection: SignalConnection,
    has_changed: Arc<AtomicBool>,
}

impl Watch {
    fn new(resource: &Gd<Shape3D>, any_has_changed: Arc<AtomicBool>) -> Self {
        let has_changed = Arc::new(AtomicBool::new(false));
        let flags = [has_changed.clone(), any_has_changed];
        let raise = move || flags.iter().for_each(|flag| flag.store(true, Ordering::Release));
        Self {
            connection: SignalConnection::new(&resource.clone().upcast(), "changed", raise),
            has_changed,
        }
    }

    fn resource(&self) -> Option<Gd<Shape3D>> {
        Gd::try_from_instance_id(self.connection.object).ok()
    }
}

struct Entry {
    shape: Arc<Shape>,
    /// What `shape` was made from.
    data: Variant,
    watch: Option<Watch>,
    source: Source,
    read_at: f64,
    used_at: f64,
}

/// Where an entry's data came from, or is to come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// It must be read, from wherever is quickest.
    Stale,
    /// It must be read from the server.
    Distrusted,
    Server,
    /// It is too large to audit.
    Large,
}

impl Entry {
    fn new() -> Self {
        let (shape, data) = (Arc::new(Shape::Unsupported), Variant::nil());
        Self { shape, data, watch: None, source: Source::Stale, read_at: 0.0, used_at: 0.0 }
    }

    /// Returns whether the shape has changed.
    fn reread(&mut self, rid: Rid, copies_meshes: bool) -> bool {
        let resource = self.watch.as_ref().and_then(Watch::resource);
        // The tests have no other way to a shape that the stock engine cannot describe.
        if cfg!(debug_assertions) && resource.as_ref().is_some_and(|it| it.has_meta("_unreadable"))
        {
            self.source = Source::Server;
            return false;
        }
        let is_first_reading = self.source == Source::Stale && self.data.is_nil();
        let large = resource
            .filter(|_| copies_meshes)
            .and_then(|resource| resource.try_cast::<ConcavePolygonShape3D>().ok())
            .filter(|mesh| mesh.get_faces().len() > MAX_COPIED_CORNERS);
        let server = PhysicsServer3D::singleton();
        let data = match &large {
            Some(mesh) if self.source != Source::Distrusted => read::mesh_data(mesh),
            _ if self.watch.is_some() => server.shape_get_data(rid),
            // GodotPhysics logs an error for a shape that has no data yet, and cannot be asked
            // whether it has any.
            _ => report::muted(|| server.shape_get_data(rid)),
        };
        self.source = if large.is_some() { Source::Large } else { Source::Server };
        let has_changed = is_first_reading || !read::is_same(&self.data, &data);
        if has_changed {
            self.shape = Arc::new(read::shape(server.shape_get_type(rid), &data));
            self.data = data;
        }
        has_changed
    }
}

#[derive(Default)]
pub struct Shapes {
    entries: FxHashMap<Rid, Entry>,
    nothing: Option<Arc<Shape>>,
    any_has_changed: Arc<AtomicBool>,
    edition: u64,
    time: f64,
    swept_at: f64,
}

impl Shapes {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// A number that rises whenever a body may hold an outdated copy.
    pub fn edition(&self) -> u64 {
        self.edition
    }

    /// Notes which shapes have changed, and drops those that are no longer needed.
    pub fn begin_pass(&mut self, time: f64, is_thorough: bool) {
        self.time = time;
        if self.any_has_changed.swap(false, Ordering::Acquire) || is_thorough {
            self.edition += 1;
            for entry in self.entries.values_mut() {
                if entry
                    .watch
                    .as_ref()
                    .is_some_and(|it| it.has_changed.swap(false, Ordering::Acquire))
                {
                    entry.source = Source::Stale;
                } else if is_thorough {
                    entry.source = Source::Distrusted;
                }
            }
        }
        if time >= self.swept_at + AUDIT_PERIOD {
            self.swept_at = time;
            self.entries.retain(|_, entry| {
                if Arc::strong_count(&entry.shape) > 1 {
                    entry.used_at = time;
                }
                let is_alive =
                    entry.watch.as_ref().is_some_and(|it| it.connection.object.lookup_validity());
                time - entry.used_at <= if is_alive { SPARE_SECONDS } else { AUDIT_PERIOD }
            });
        }
    }

    /// A shape that nothing can touch, to stand for one that is not read.
    pub fn nothing(&mut self) -> Arc<Shape> {
        self.nothing.get_or_insert_with(|| Arc::new(read::nothing())).clone()
    }

    /// Listens to `resources`, so that an edit of one is felt on the next tick.
    pub fn watch(&mut self, resources: &[Gd<Shape3D>]) {
        for resource in resources {
            let entry = self.entries.entry(resource.get_rid()).or_insert_with(Entry::new);
            if entry.watch.is_none() {
                entry.watch = Some(Watch::new(resource, self.any_has_changed.clone()));
                entry.source = Source::Stale;
            }
        }
    }

    /// The copy of a shape that a body holds at this moment: the server cannot be asked about any
    /// other without the risk of an error.
    pub fn get(&mut self, rid: Rid, doubt: Doubt, copies_meshes: bool) -> Arc<Shape> {
        let entry = self.entries.entry(rid).or_insert_with(Entry::new);
        let is_due = match (entry.source, doubt) {
            (Source::Stale | Source::Distrusted, _) | (_, Doubt::Changed) => true,
            (Source::Server, Doubt::Moved) if entry.watch.is_none() => true,
            (Source::Server, Doubt::Audit | Doubt::Moved) => {
                self.time - entry.read_at >= SHORTEST_AUDIT_GAP
            }
            (Source::Server | Source::Large, _) => false,
        };
        if is_due {
            let is_shared = Arc::strong_count(&entry.shape) > 1;
            entry.read_at = self.time;
            if entry.reread(rid, copies_meshes) && is_shared {
                self.edition += 1;
            }
        }
        entry.used_at = self.time;
        entry.shape.clone()
    }
}
