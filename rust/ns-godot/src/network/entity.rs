//! The hub's side of a [`Link`](super::Link).

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::prelude::*;
use ns_net::{Frame, Slot, Tick, Timeline};

use super::hub::Hub;
use super::{Replica, Role, Traffic};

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
    /// The level in which it must stay gone, and how many of its ancestors go with it.
    pub grave: Cell<Option<(InstanceId, u8)>>,
    /// The hub that it was in before it left the tree.
    pub former_hub: RefCell<Weak<Hub>>,

    /// On the server: each client that has a copy, and its slot there.
    pub subscribers: RefCell<Vec<(i32, Slot)>>,
    /// On the server: where it has been.
    pub poses: RefCell<Timeline<Affine3A>>,
    /// On the server: the clients that it is out of sight of.
    pub hidden_from: RefCell<Vec<i32>>,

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
        if let Some(mut node) = self.spatial() {
            let is_veiled = role == Role::Hidden && node.is_visible();
            if self.is_veiled.replace(is_veiled) != is_veiled {
                node.set_visible(!is_veiled);
            }
        }
        if let Some(replica) = self.replica() {
            replica.role_changed(before);
        }
        if let Some(hub) = self.hub().filter(|_| [before, role].contains(&Role::Hidden)) {
            let arguments = [self.node().to_variant(), (role != Role::Hidden).to_variant()];
            hub.emit("relevance_changed", &arguments);
        }
    }
}
