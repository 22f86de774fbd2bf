//! A session's lists of its replicated nodes, and of the nodes that have been removed for good.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;
use ns_core::ObjectId;
use rustc_hash::FxHashMap;

use super::SceneTree;
use super::replica::Replica;
use crate::{PathHash, ReplicaId};

/// The two paths by which a peer can ask for a node. They differ once it has been reparented.
#[derive(Clone, Copy, Default)]
pub(super) struct PathHashes {
    pub first: PathHash,
    pub present: PathHash,
}

impl PathHashes {
    pub fn both(self) -> [PathHash; 2] {
        [self.first, self.present]
    }
}

/// Marks the place of a node that has been removed for good, such as a pickup.
///
/// A client that loads the level later has its own copy of that node, and must be told to remove it.
#[derive(Clone, Copy)]
pub(super) struct Tombstone {
    /// The node that it was removed from. The tombstone holds for as long as this is in the tree.
    pub holder: ObjectId,
    /// How many of the node's ancestors were removed with it.
    pub ancestors: u8,
    pub position: Option<Vec3>,
}

#[derive(Default)]
pub(super) struct Directory {
    pub all: BTreeMap<ReplicaId, Rc<Replica>>,
    /// The nodes that are moving bodies.
    pub bodies: BTreeMap<ReplicaId, Rc<Replica>>,
    /// The nodes that a player can control or use.
    pub playable: BTreeMap<ReplicaId, Rc<Replica>>,
    pub by_path: FxHashMap<PathHash, Rc<Replica>>,
    pub by_node: FxHashMap<ObjectId, Rc<Replica>>,
    tombstones: FxHashMap<PathHash, Tombstone>,
    last_id: ReplicaId,
}

impl Directory {
    /// The tombstone at a path, if there is one that still holds.
    pub fn tombstone(&self, path: PathHash, tree: &dyn SceneTree) -> Option<Tombstone> {
        let tombstone = *self.tombstones.get(&path)?;
        tree.is_in_tree(tombstone.holder).then_some(tombstone)
    }

    /// Lists a new replica, and gives it its id.
    pub fn add(&mut self, replica: &Rc<Replica>, is_playable: bool) {
        self.last_id += 1;
        replica.id.set(self.last_id);
        self.all.insert(self.last_id, replica.clone());
        self.by_node.insert(replica.node.get(), replica.clone());
        if replica.is_body() {
            self.bodies.insert(self.last_id, replica.clone());
        }
        if is_playable {
            self.playable.insert(self.last_id, replica.clone());
        }
    }

    /// Files a replica under its present path. It keeps its first path, unless another node has that.
    pub fn set_path(&mut self, replica: &Rc<Replica>, present: PathHash) {
        self.remove_paths(replica);
        let first = replica.paths.get().map_or(present, |paths| paths.first);
        replica.paths.set(Some(PathHashes { first, present }));
        self.by_path.entry(first).or_insert_with(|| replica.clone());
        self.by_path.insert(present, replica.clone());
        self.tombstones.remove(&present);
    }

    pub fn remove(&mut self, replica: &Rc<Replica>, tree: &dyn SceneTree) {
        let id = replica.id.get();
        self.all.remove(&id);
        self.bodies.remove(&id);
        self.playable.remove(&id);
        self.by_node.remove(&replica.node.get());
        self.remove_paths(replica);
        self.add_tombstone(replica, tree);
    }

    /// Files the replica's tombstone under its paths, if it has one.
    pub fn add_tombstone(&mut self, replica: &Replica, tree: &dyn SceneTree) {
        let Some(paths) = replica.paths.get() else { return };
        let Some(tombstone) = replica.tombstone.get() else { return };
        // Before the table grows, the tombstones of levels that have been freed make room.
        if self.tombstones.len() == self.tombstones.capacity() {
            self.tombstones.retain(|_, tombstone| tree.exists(tombstone.holder));
        }
        for path in paths.both() {
            self.tombstones.insert(path, tombstone);
        }
    }

    fn remove_paths(&mut self, replica: &Rc<Replica>) {
        let Some(paths) = replica.paths.get() else { return };
        for path in paths.both() {
            if self.by_path.get(&path).is_some_and(|filed| Rc::ptr_eq(filed, replica)) {
                self.by_path.remove(&path);
            }
        }
    }
}
