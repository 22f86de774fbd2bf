//! Tells clients of the nodes that the server has removed for good, such as pickups.
//!
//! A client is told only once the place is relevant to it. And its copy may belong to a level that
//! it has loaded before the server, which will have the node again in a moment. So a copy that is
//! newer than the server's node is only [set aside](super::set_aside), and is put back if the
//! server gets a node at that path.

use std::collections::BTreeMap;

use godot::prelude::*;
use ns_net::{Message, Slot};
use rustc_hash::FxHashMap;

use super::directory::Grave;
use super::hub::Hub;

/// What a client does with its copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Disposal {
    Free,
    SetAside,
}

/// A removal that one client is to be told of.
#[derive(Clone, Copy)]
pub(super) struct Removal {
    /// The keys of the node's first path and of its last.
    pub keys: [u64; 2],
    pub grave: Grave,
    pub disposal: Disposal,
}

/// What the server keeps for one client.
#[derive(Default)]
pub(super) struct Removals {
    /// Those that it has not been told of yet, by its slots.
    pub withheld: BTreeMap<Slot, Removal>,
    /// The slots of the copies that it has set aside, by their keys.
    set_aside: FxHashMap<u64, Slot>,
}

impl Hub {
    /// Tells a client of a removal, and closes the slot.
    pub fn send_removal(&self, peer: i32, slot: Slot, removal: Removal) {
        let Removal { keys, grave, disposal } = removal;
        self.server.with(peer, |connection| {
            connection.close(slot);
            if disposal == Disposal::SetAside {
                connection.removals.set_aside.extend(keys.map(|key| (key, slot)));
            }
        });
        let message = match disposal {
            Disposal::Free => Message::Buried(slot, grave.height),
            Disposal::SetAside => Message::SetAside(slot, grave.height),
        };
        self.post(peer, message);
    }

    /// Tells a client of a removal as soon as it may know. Until then the slot is bound to any node
    /// that comes to that path. Scripts may run.
    pub fn send_removal_when_relevant(&self, peer: i32, slot: Slot, removal: Removal) {
        self.server.with(peer, |connection| {
            connection.close(slot);
            connection.wait_for(slot, removal.keys[0]);
            connection.removals.withheld.insert(slot, removal);
        });
        self.try_withheld_removal(peer, slot, removal);
    }

    /// Sends the withheld removals that have become relevant. Scripts may run.
    pub fn retry_withheld_removals(&self) {
        let mut withheld = Vec::new();
        for (peer, connection) in self.server.connections.borrow().iter() {
            let own = connection.removals.withheld.iter();
            withheld.extend(own.map(|(slot, removal)| (*peer, *slot, *removal)));
        }
        for (peer, slot, removal) in withheld {
            self.try_withheld_removal(peer, slot, removal);
        }
    }

    /// Has the clients put back what they set aside, because a node has come to this path.
    pub fn recall_copies(&self, key: u64) {
        for (peer, connection) in self.server.connections.borrow_mut().iter_mut() {
            if let Some(slot) = connection.removals.set_aside.remove(&key) {
                self.post(*peer, Message::PutBack(slot));
            }
        }
    }

    fn try_withheld_removal(&self, peer: i32, slot: Slot, removal: Removal) {
        let take = || self.server.with(peer, |it| it.removals.withheld.remove(&slot)).flatten();
        let Some(holder): Option<Gd<Node>> = removal.grave.holder() else {
            // Its level has gone from the server.
            take();
            return;
        };
        if self.may_tell_of_removal(&holder, removal.grave.position, peer) && take().is_some() {
            self.send_removal(peer, slot, removal);
        }
    }
}
