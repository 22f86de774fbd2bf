//! Which nodes a hub has, and which are gone for good.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::Traffic;
use super::entity::Entity;
use super::hub::Hub;
use crate::support::report;

thread_local! {
    /// The nodes that have entered or left the tree since the last step. A reparented one does both, and
    /// a new one may yet be renamed, or its branch given another multiplayer API.
    static MOVED: RefCell<Vec<Rc<Entity>>> = RefCell::default();
}

/// Where a node that stays gone has been.
#[derive(Clone, Copy)]
pub(super) struct Grave {
    /// The node that has lost it. The removal holds for as long as this is in the tree.
    pub holder: InstanceId,
    /// How many of its ancestors went with it.
    pub height: u8,
    pub position: Option<Vector3>,
}

impl Grave {
    /// The holder, while it is in the tree.
    pub fn holder(&self) -> Option<Gd<Node>> {
        Gd::<Node>::try_from_instance_id(self.holder).ok().filter(|it| it.is_inside_tree())
    }
}

#[derive(Default)]
pub(super) struct Directory {
    pub all: BTreeMap<u64, Rc<Entity>>,
    pub movers: BTreeMap<u64, Rc<Entity>>,
    /// The nodes that a player can have.
    pub playable: BTreeMap<u64, Rc<Entity>>,
    pub by_key: FxHashMap<u64, Rc<Entity>>,
    pub by_node: FxHashMap<InstanceId, Rc<Entity>>,
    graves: FxHashMap<u64, Grave>,
    last_serial: u64,
}

impl Directory {
    /// The grave of the node with this key, if it is buried.
    pub fn grave(&self, key: u64) -> Option<Grave> {
        self.graves.get(&key).copied().filter(|grave| grave.holder().is_some())
    }

    fn add(&mut self, entity: &Rc<Entity>, node: InstanceId, is_playable: bool) {
        self.last_serial += 1;
        entity.serial.set(self.last_serial);
        self.all.insert(self.last_serial, entity.clone());
        self.by_node.insert(node, entity.clone());
        if entity.traffic.get() == Traffic::Mover {
            self.movers.insert(self.last_serial, entity.clone());
        }
        if is_playable {
            self.playable.insert(self.last_serial, entity.clone());
        }
    }

    fn set_key(&mut self, entity: &Rc<Entity>, key: u64) {
        self.remove_keys(entity);
        let keys = [entity.keys.get().map_or(key, |[first, _]| first), key];
        entity.keys.set(Some(keys));
        self.by_key.entry(keys[0]).or_insert_with(|| entity.clone());
        self.by_key.insert(key, entity.clone());
        self.graves.remove(&key);
    }

    fn remove_keys(&mut self, entity: &Rc<Entity>) {
        for key in entity.keys.get().into_iter().flatten() {
            if self.by_key.get(&key).is_some_and(|owner| Rc::ptr_eq(owner, entity)) {
                self.by_key.remove(&key);
            }
        }
    }

    fn remove(&mut self, entity: &Rc<Entity>) {
        self.all.remove(&entity.serial.get());
        self.movers.remove(&entity.serial.get());
        self.playable.remove(&entity.serial.get());
        if let Some(node) = entity.node.get() {
            self.by_node.remove(&node);
        }
        self.remove_keys(entity);
        self.add_grave(entity);
    }

    fn add_grave(&mut self, entity: &Entity) {
        if let Some((keys, grave)) = entity.keys.get().zip(entity.grave.get()) {
            if self.graves.len() == self.graves.capacity() {
                self.graves.retain(|_, grave| grave.holder.lookup_validity());
            }
            self.graves.extend(keys.map(|key| (key, grave)));
        }
    }
}

pub(super) fn note_move(entity: &Rc<Entity>) {
    MOVED.with_borrow_mut(|moved| moved.push(entity.clone()));
}

pub(super) fn forget_moves() {
    MOVED.take();
}

/// Enters what has moved in the directories, and tells the peers. Scripts may run.
pub(super) fn settle_moves() {
    let moved = MOVED.take();
    let place = |entity: &Entity| {
        let node = entity.node().filter(|_| entity.is_present.get())?;
        Some((Hub::of(&node)?, node))
    };
    // Those that leave go first, since a level that is loaded again has the same paths.
    for entity in &moved {
        let stays = |old: &Rc<Hub>| place(entity).is_some_and(|(new, _)| Rc::ptr_eq(old, &new));
        if let Some(old) = entity.hub().filter(|old| !stays(old)) {
            old.directory.borrow_mut().remove(entity);
            old.server.remove(&old, entity);
            old.client.remove(&old, entity);
            entity.former_hub.replace(entity.hub.take());
        }
    }
    for entity in &moved {
        if let Some((hub, node)) = place(entity) {
            arrive(&hub, entity, &node);
        }
    }
}

/// A node that is buried as its level loads is freed before the next step, so it gets its key now.
pub(super) fn settle_if_buried(entity: &Rc<Entity>) {
    if entity.grave.get().is_some()
        && entity.hub().is_none()
        && let Some(node) = entity.node()
        && let Some(hub) = Hub::of(&node)
    {
        arrive(&hub, entity, &node);
    }
}

/// Tells the clients of a node that left the tree on an earlier step, and has only now been buried.
pub(super) fn bury_if_absent(entity: &Entity) -> Option<()> {
    let is_absent = !entity.is_present.get() && entity.hub().is_none();
    let hub = entity.former_hub.borrow().upgrade().filter(|_| is_absent)?;
    let keys = entity.keys.get()?;
    // Another node may have taken its name since.
    if keys.iter().all(|key| !hub.directory.borrow().by_key.contains_key(key)) {
        hub.directory.borrow_mut().add_grave(entity);
        let grave = hub.directory.borrow().grave(keys[0])?;
        hub.server.answer_waiting_with_burial(&hub, entity, keys, grave);
    }
    Some(())
}

fn arrive(hub: &Rc<Hub>, entity: &Rc<Entity>, node: &Gd<Node>) {
    let Some(root) = hub.root() else { return };
    let is_new = entity.hub().is_none();
    if is_new {
        if hub.directory.borrow().by_node.contains_key(&node.instance_id()) {
            return report::warning(
                node,
                "it is replicated already, so its NsNetworkBody does nothing",
            );
        }
        entity.hub.replace(Rc::downgrade(hub));
        let is_playable = entity.traffic.get() == Traffic::Mover || entity.player().is_some();
        hub.directory.borrow_mut().add(entity, node.instance_id(), is_playable);
    }
    let key = ns_core::key(&root.get_path_to(node).to_string());
    hub.directory.borrow_mut().set_key(entity, key);
    if entity.grave.get().is_none() {
        hub.recall_copies(key);
    }
    hub.server.add(hub, entity);
    if is_new {
        hub.introduce(entity);
    }
}
