//! The hub's side of a [`Link`](super::Link).

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::prelude::*;
use ns_net::{Frame, Slot, Tick, Timeline};

use super::directory::Grave;
use super::hub::Hub;
use super::{Replica, Role, Traffic};
use crate::support::tree::lineage;

/// What the hub knows of a node.
#[derive(Default)]
pub(super) struct Entity {
    pub node: Cell<Option<InstanceId>>,
    pub replica: RefCell<Option<Weak<dyn Replica>>>,
    pub traffic: Cell<Traffic>,
    pub role: Cell<Role>,
    pub is_present: Cell<bool>,
    pub hub: RefCell<Weak<Hub>>,
    /// The keys of its first path and of its present one.
    pub keys: Cell<Option<[u64; 2]>>,
    /// Its number in this machine's directory.
    pub serial: Cell<u64>,
    /// Set once it is to stay gone.
    pub grave: Cell<Option<Grave>>,
    /// Where it was when it last left the tree.
    pub last_position: Cell<Option<Vector3>>,
    /// The hub that it was in before it left the tree.
    pub former_hub: RefCell<Weak<Hub>>,

    /// On the server: each client that has a copy, and its slot there.
    pub subscribers: RefCell<Vec<(i32, Slot)>>,
    /// On the server: where it has been.
    pub poses: RefCell<Timeline<Affine3A>>,
    /// On the server: the clients that it is not relevant to.
    pub hidden_from: RefCell<Vec<i32>>,
    /// On the server: the clients that have dropped a copy of it, so that their next is from a reload.
    pub reloaded_by: RefCell<Vec<i32>>,
    /// On the server: the client that used it last, which is told of its removal in any case.
    pub last_user: Cell<Option<i32>>,

    /// On a client: the server has had this node, even if it has it no longer.
    pub has_been_bound: Cell<bool>,
    /// On a client: its slot, and its number in the server's directory.
    pub slot: Cell<Option<Slot>>,
    pub server_serial: Cell<Option<u64>>,
    /// On a client: the server's tick of the newest record.
    pub newest: Cell<Option<Tick>>,
    pub public_states: RefCell<Timeline<Rc<Frame>>>,
    pub own_state: RefCell<Option<(Tick, Frame)>>,
    /// The hub has hidden the node, and will show it again.
    pub is_veiled: Cell<bool>,
}

impl Entity {
    /// The node, while it is in the tree.
    pub fn node(&self) -> Option<Gd<Node>> {
        let node = Gd::<Node>::try_from_instance_id(self.node.get()?).ok()?;
        node.is_inside_tree().then_some(node)
    }

    pub fn spatial(&self) -> Option<Gd<Node3D>> {
        self.node()?.try_cast().ok()
    }

    pub fn replica(&self) -> Option<Rc<dyn Replica>> {
        self.replica.borrow().as_ref()?.upgrade()
    }

    pub fn hub(&self) -> Option<Rc<Hub>> {
        self.hub.borrow().upgrade()
    }

    /// The peer whose input drives it.
    pub fn controlling_peer(&self) -> Option<i32> {
        self.replica()?.controller()?.resolve(&*self.node()?)
    }

    /// The peer that drives it, or whose requests it carries out.
    pub fn player(&self) -> Option<i32> {
        self.controlling_peer().or_else(|| self.replica()?.requesting_peer())
    }

    /// Where it is, or the nearest node above it that has a place.
    pub fn position(&self) -> Option<Vector3> {
        let spatial = lineage(self.node()).find_map(|node| node.try_cast::<Node3D>().ok())?;
        Some(spatial.get_global_position())
    }

    pub fn is_hidden_from(&self, peer: i32) -> bool {
        self.hidden_from.borrow().contains(&peer)
    }

    pub fn set_hidden_from(&self, peer: i32, is_hidden: bool) {
        let mut hidden_from = self.hidden_from.borrow_mut();
        hidden_from.retain(|other| *other != peer);
        hidden_from.extend(is_hidden.then_some(peer));
    }

    pub fn subscribed_peers(&self) -> Vec<i32> {
        self.subscribers.borrow().iter().map(|(peer, _)| *peer).collect()
    }

    /// Emits `controller_changed` if one of `peers` drives it. Scripts may run.
    pub fn announce_control_if_among(&self, peers: [i32; 2]) {
        if self.controlling_peer().is_some_and(|peer| peers.contains(&peer))
            && let Some(mut node) = self.node()
        {
            node.emit_signal("controller_changed", &[]);
        }
    }

    pub fn slot_of(&self, peer: i32) -> Option<Slot> {
        self.subscribers.borrow().iter().find(|(own, _)| *own == peer).map(|(_, slot)| *slot)
    }

    /// Scripts may run.
    pub fn set_role(&self, role: Role) {
        let before = self.role.replace(role);
        if before == role {
            return;
        }
        if before == Role::Observer {
            self.public_states.borrow_mut().clear();
        }
        if role != Role::Owner {
            self.own_state.take();
        }
        let is_mover = self.traffic.get() == Traffic::Mover;
        if let Some(mut node) = self.spatial().filter(|_| is_mover) {
            let is_veiled = role == Role::Hidden && node.is_visible();
            if self.is_veiled.replace(is_veiled) != is_veiled {
                node.set_visible(!is_veiled);
            }
        }
        if let Some(replica) = self.replica() {
            replica.role_changed(before);
        }
        if let Some(hub) = self.hub().filter(|_| is_mover && [before, role].contains(&Role::Hidden))
        {
            let arguments = [self.node().to_variant(), (role != Role::Hidden).to_variant()];
            hub.emit("relevance_changed", &arguments);
        }
    }
}
