//! Finds out what the server's `MultiplayerSynchronizer`s hide from which client.
//!
//! The rule is that of the engine's spawner. A node with synchronizers is visible if any of them says
//! so, and all that is below a hidden node is hidden too.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::multiplayer_synchronizer::VisibilityUpdateMode;
use godot::classes::{MultiplayerApi, MultiplayerSynchronizer};
use godot::prelude::*;
use ns_core::{ObjectId, PeerId, SERVER};
use rustc_hash::FxHashMap;

use super::visibility_probe::VisibilityProbe;
use crate::support::ids::{find_object, object_id};
use crate::support::tree::self_and_ancestors;

/// The synchronizers of one multiplayer API.
#[derive(Default)]
pub(super) struct Synchronizers {
    api: ObjectId,
    /// The API's transport node. The signal that reports new synchronizers is connected to it.
    transport: Cell<ObjectId>,
    /// The synchronizers that have entered the tree.
    known: RefCell<Vec<ObjectId>>,
    /// For this tick: each node that its synchronizers may hide, and those synchronizers.
    by_root: RefCell<FxHashMap<ObjectId, Vec<ObjectId>>>,
    is_up_to_date: Cell<bool>,
    /// For this tick: the clients that each synchronizer with filters is visible to.
    filter_results: RefCell<FxHashMap<ObjectId, Vec<PeerId>>>,
    probe: RefCell<Option<VisibilityProbe>>,
}

impl Synchronizers {
    pub fn new(api: ObjectId) -> Self {
        Self { api, ..Self::default() }
    }

    /// Finds the synchronizers under `root`, and listens for more for as long as `transport` lives.
    /// Only a server calls this, so no other game pays for it.
    pub fn watch(self: &Rc<Self>, root: &Gd<Node>, transport: &Gd<Node>) {
        if self.transport.replace(object_id(transport)) == object_id(transport) {
            return;
        }
        let present = root.find_children_ex("*").type_("MultiplayerSynchronizer").owned(false);
        for synchronizer in present.done().iter_shared() {
            self.add(object_id(&synchronizer));
        }

        let this = Rc::downgrade(self);
        let on_node_added =
            Callable::from_linked_fn("note_synchronizer", transport, move |nodes| {
                if let Some(node) = nodes.first()
                    && let Ok(synchronizer) = node.try_to::<Gd<MultiplayerSynchronizer>>()
                    && let Some(this) = this.upgrade()
                {
                    this.add(object_id(&synchronizer));
                }
            });
        root.get_tree().connect("node_added", &on_node_added);
    }

    /// Forgets the last tick's findings.
    pub fn begin_tick(&self) {
        self.is_up_to_date.set(false);
        self.filter_results.borrow_mut().clear();
    }

    /// Whether any node may be hidden from any client.
    pub fn can_hide(&self) -> bool {
        if !self.is_up_to_date.replace(true) {
            self.find_roots();
        }
        !self.by_root.borrow().is_empty()
    }

    /// Whether `node` is hidden from `peer`. Call [`Self::can_hide`] first. Scripts may run.
    pub fn hides(&self, node: Option<Gd<Node>>, peer: PeerId) -> bool {
        let synchronizers_of =
            |node: Gd<Node>| self.by_root.borrow().get(&object_id(&node)).cloned();
        let groups: Vec<_> = self_and_ancestors(node).filter_map(synchronizers_of).collect();
        groups.iter().any(|group| !group.iter().any(|id| self.is_visible(*id, peer)))
    }

    fn add(&self, synchronizer: ObjectId) {
        let mut known = self.known.borrow_mut();
        if !known.contains(&synchronizer) {
            known.push(synchronizer);
        }
        self.is_up_to_date.set(false);
    }

    /// Lists the nodes that have a synchronizer which may hide them, and none which is always public.
    fn find_roots(&self) {
        let mut known = self.known.borrow_mut();
        known.retain(|id| find_in_tree(*id).is_some());
        // A synchronizer that a client owns, for its input, says nothing of what the server shows.
        let server_owned = || {
            let all = known.iter().filter_map(|id| find_in_tree(*id));
            all.filter(|synchronizer| synchronizer.get_multiplayer_authority() == SERVER)
        };

        let mut by_root = self.by_root.borrow_mut();
        by_root.clear();
        for synchronizer in server_owned() {
            if !is_always_public(&synchronizer)
                && synchronizer.get_multiplayer().is_some_and(|api| object_id(&api) == self.api)
                && let Some(root) = root_of(&synchronizer)
            {
                by_root.entry(root).or_default().push(object_id(&synchronizer));
            }
        }
        if !by_root.is_empty() {
            for root in server_owned().filter(is_always_public).filter_map(|it| root_of(&it)) {
                by_root.remove(&root);
            }
        }
    }

    fn is_visible(&self, id: ObjectId, peer: PeerId) -> bool {
        let Some(synchronizer) = find_in_tree(id) else { return false };
        if !synchronizer.is_visibility_public() && !synchronizer.get_visibility_for(peer) {
            return false;
        }
        if !may_have_filters(&synchronizer) {
            return true;
        }
        if !self.filter_results.borrow().contains_key(&id) {
            // A filter that leads back here meanwhile finds the node hidden.
            self.filter_results.borrow_mut().insert(id, Vec::new());
            let peers = self.run_filters(&synchronizer).unwrap_or_default();
            self.filter_results.borrow_mut().insert(id, peers);
        }
        self.filter_results.borrow().get(&id).is_some_and(|peers| peers.contains(&peer))
    }

    /// The clients that pass a synchronizer's filters. Scripts may run.
    fn run_filters(&self, synchronizer: &Gd<MultiplayerSynchronizer>) -> Option<Vec<PeerId>> {
        let transport =
            find_object::<Node>(self.transport.get()).filter(|it| it.is_inside_tree())?;
        let clients = find_object::<MultiplayerApi>(self.api)?.get_peers();
        let mut probe = self.probe.take().unwrap_or_default();
        let peers = probe.peers_that_see(synchronizer, &transport, clients.as_slice());
        self.probe.replace(Some(probe));
        Some(peers)
    }
}

fn find_in_tree(id: ObjectId) -> Option<Gd<MultiplayerSynchronizer>> {
    find_object::<MultiplayerSynchronizer>(id).filter(|node| node.is_inside_tree())
}

/// The node that a synchronizer shows or hides.
fn root_of(synchronizer: &Gd<MultiplayerSynchronizer>) -> Option<ObjectId> {
    Some(object_id(&synchronizer.get_node_or_null(&synchronizer.get_root_path())?))
}

fn is_always_public(synchronizer: &Gd<MultiplayerSynchronizer>) -> bool {
    synchronizer.is_visibility_public() && !may_have_filters(synchronizer)
}

/// The engine has no getter for a synchronizer's filters. But a synchronizer processes only to run
/// them, unless its updates are turned off.
fn may_have_filters(synchronizer: &Gd<MultiplayerSynchronizer>) -> bool {
    synchronizer.is_processing_internal()
        || synchronizer.is_physics_processing_internal()
        || synchronizer.get_visibility_update_mode() == VisibilityUpdateMode::NONE
}
