//! A session's lists of its replicated nodes.

use std::collections::BTreeMap;
use std::rc::Rc;

use ns_core::ObjectId;
use rustc_hash::FxHashMap;

use super::replica::Replica;
use crate::{PathHash, ReplicaId};

/// A list of replicas by their ids, which is copied on write. A loop that runs scripts goes over a
/// clone of it. That clone allocates nothing, and the scripts cannot disturb it.
pub(super) type Replicas<Id = ReplicaId> = Rc<BTreeMap<Id, Rc<Replica>>>;

/// The two paths by which a peer can ask for a node. They differ once it has been reparented.
#[derive(Clone, Copy, Default)]
pub(crate) struct PathHashes {
    pub first: PathHash,
    pub present: PathHash,
}

impl PathHashes {
    pub fn both(self) -> [PathHash; 2] {
        [self.first, self.present]
    }
}

#[derive(Default)]
pub(super) struct Directory {
    pub all: Replicas,
    /// The nodes that are moving bodies.
    pub bodies: Replicas,
    /// The nodes that a player can control or use.
    pub playable: Replicas,
    /// The bodies that scripts have spawned.
    pub spawned: Replicas,
    pub by_path: FxHashMap<PathHash, Rc<Replica>>,
    pub by_node: FxHashMap<ObjectId, Rc<Replica>>,
    last_id: ReplicaId,
}

impl Directory {
    /// Lists a new replica, and gives it its id.
    pub fn add(&mut self, replica: &Rc<Replica>, path: PathHash, is_playable: bool) {
        let was_listed_before = replica.id.get() != 0;
        if !was_listed_before {
            replica.paths.set(PathHashes { first: path, present: path });
        }
        self.last_id += 1;
        replica.id.set(self.last_id);
        Rc::make_mut(&mut self.all).insert(self.last_id, replica.clone());
        self.by_node.insert(replica.node.get(), replica.clone());
        if replica.is_body() {
            Rc::make_mut(&mut self.bodies).insert(self.last_id, replica.clone());
        }
        if replica.spawn.borrow().is_some() {
            self.add_spawned(replica);
        }
        if is_playable {
            Rc::make_mut(&mut self.playable).insert(self.last_id, replica.clone());
        }
    }

    pub fn add_spawned(&mut self, replica: &Rc<Replica>) {
        Rc::make_mut(&mut self.spawned).insert(replica.id.get(), replica.clone());
    }

    /// Files a replica under its present path. It keeps its first path, unless another node has that.
    pub fn set_path(&mut self, replica: &Rc<Replica>, present: PathHash) {
        self.remove_paths(replica);
        replica.paths.update(|paths| PathHashes { present, ..paths });
        self.by_path.entry(replica.paths.get().first).or_insert_with(|| replica.clone());
        self.by_path.insert(present, replica.clone());
    }

    pub fn remove(&mut self, replica: &Rc<Replica>) {
        for list in [&mut self.all, &mut self.bodies, &mut self.playable, &mut self.spawned] {
            Rc::make_mut(list).remove(&replica.id.get());
        }
        self.by_node.remove(&replica.node.get());
        self.remove_paths(replica);
    }

    fn remove_paths(&mut self, replica: &Rc<Replica>) {
        for path in replica.paths.get().both() {
            if self.by_path.get(&path).is_some_and(|filed| Rc::ptr_eq(filed, replica)) {
                self.by_path.remove(&path);
            }
        }
    }
}
