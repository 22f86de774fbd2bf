//! Finds out what the server's `MultiplayerSynchronizer`s hide from which client.
//!
//! The rule is that of the engine's spawner: a node with synchronizers is visible if any of them says
//! so, and what is below a hidden node is hidden too.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::MultiplayerSynchronizer;
use godot::classes::multiplayer_synchronizer::VisibilityUpdateMode;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::hub::Hub;
use super::{SERVER, visibility_probe::VisibilityProbe};
use crate::support::tree::lineage;

#[derive(Default)]
pub(super) struct Synchronizers {
    /// Those that have entered the tree.
    known: RefCell<Vec<InstanceId>>,
    /// The transport whose connection to the tree reports new ones.
    listener: Cell<Option<InstanceId>>,
    /// For this tick: each node whose synchronizers may hide it, and those synchronizers.
    by_root: RefCell<FxHashMap<InstanceId, Vec<InstanceId>>>,
    is_up_to_date: Cell<bool>,
    /// For this tick: the clients that each synchronizer with filters is visible to.
    filtered: RefCell<FxHashMap<InstanceId, Vec<i32>>>,
    probe: RefCell<Option<VisibilityProbe>>,
}

impl Synchronizers {
    /// Finds the synchronizers that are in the tree, and listens for more. A game that is no server
    /// never pays for this.
    pub fn watch(&self, hub: &Rc<Hub>) {
        let (Some(transport), Some(root)) = (hub.transport(), hub.root()) else { return };
        if self.listener.replace(Some(transport.instance_id())) == Some(transport.instance_id()) {
            return;
        }
        let present =
            root.find_children_ex("*").type_("MultiplayerSynchronizer").owned(false).done();
        present.iter_shared().for_each(|node| self.add(node.instance_id()));
        let hub = Rc::downgrade(hub);
        let on_node_added =
            Callable::from_linked_fn("note_synchronizer", &transport, move |nodes| {
                let added =
                    nodes.first().and_then(|it| it.try_to::<Gd<MultiplayerSynchronizer>>().ok());
                if let (Some(added), Some(hub)) = (added, hub.upgrade()) {
                    hub.relevance.synchronizers.add(added.instance_id());
                }
            });
        root.get_tree().connect("node_added", &on_node_added);
    }

    pub fn begin_tick(&self) {
        self.is_up_to_date.set(false);
        self.filtered.borrow_mut().clear();
    }

    /// Whether any node may be hidden from any client.
    pub fn can_hide(&self, hub: &Hub) -> bool {
        if !self.is_up_to_date.replace(true) {
            self.find_roots(hub);
        }
        !self.by_root.borrow().is_empty()
    }

    /// Whether `node` is hidden from `peer`. Scripts may run.
    pub fn hide(&self, hub: &Hub, node: &Gd<Node>, peer: i32) -> bool {
        if !self.can_hide(hub) {
            return false;
        }
        let own = |above: Gd<Node>| self.by_root.borrow().get(&above.instance_id()).cloned();
        let groups: Vec<_> = lineage(Some(node.clone())).filter_map(own).collect();
        groups.iter().any(|group| !group.iter().any(|it| self.is_visible(hub, *it, peer)))
    }

    fn add(&self, synchronizer: InstanceId) {
        let mut known = self.known.borrow_mut();
        if !known.contains(&synchronizer) {
            known.push(synchronizer);
        }
        self.is_up_to_date.set(false);
    }

    fn find_roots(&self, hub: &Hub) {
        let mut known = self.known.borrow_mut();
        known.retain(|id| in_tree(*id).is_some());
        let mut by_root = self.by_root.borrow_mut();
        by_root.clear();
        // One that a client owns, for its input, says nothing of what the server shows.
        let servers = || {
            let all = known.iter().filter_map(|id| in_tree(*id));
            all.filter(|it| it.get_multiplayer_authority() == SERVER)
        };
        let is_public =
            |it: &Gd<MultiplayerSynchronizer>| it.is_visibility_public() && !has_filters(it);
        let root_of = |it: &Gd<MultiplayerSynchronizer>| {
            Some(it.get_node_or_null(&it.get_root_path())?.instance_id())
        };
        for synchronizer in servers().filter(|it| !is_public(it) && hub.serves(it.upcast_ref())) {
            if let Some(root) = root_of(&synchronizer) {
                by_root.entry(root).or_default().push(synchronizer.instance_id());
            }
        }
        if !by_root.is_empty() {
            for root in servers().filter(is_public).filter_map(|it| root_of(&it)) {
                by_root.remove(&root);
            }
        }
    }

    fn is_visible(&self, hub: &Hub, id: InstanceId, peer: i32) -> bool {
        let Some(synchronizer) = in_tree(id) else { return false };
        if !synchronizer.is_visibility_public() && !synchronizer.get_visibility_for(peer) {
            return false;
        }
        if !has_filters(&synchronizer) {
            return true;
        }
        if !self.filtered.borrow().contains_key(&id) {
            // A filter that comes back here meanwhile finds the node hidden.
            self.filtered.borrow_mut().insert(id, Vec::new());
            let mut probe = self.probe.take().unwrap_or_default();
            let peers = probe.peers_that_see(hub, &synchronizer);
            self.probe.replace(Some(probe));
            self.filtered.borrow_mut().insert(id, peers);
        }
        self.filtered.borrow().get(&id).is_some_and(|peers| peers.contains(&peer))
    }
}

fn in_tree(id: InstanceId) -> Option<Gd<MultiplayerSynchronizer>> {
    Gd::<MultiplayerSynchronizer>::try_from_instance_id(id).ok().filter(|it| it.is_inside_tree())
}

/// Whether it may have visibility filters. It processes only to run them, unless that is turned off.
fn has_filters(synchronizer: &Gd<MultiplayerSynchronizer>) -> bool {
    synchronizer.is_processing_internal()
        || synchronizer.is_physics_processing_internal()
        || synchronizer.get_visibility_update_mode() == VisibilityUpdateMode::NONE
}
