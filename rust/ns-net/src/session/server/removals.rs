//! Tells clients of the nodes that have left the server's tree.
//!
//! A node that is only *despawned* may come back, so a client keeps its copy. A node that is *removed*
//! for good, such as a pickup, has a tombstone, and the client's copy must go too. Two things
//! complicate that:
//!
//! - A client is told of a removal only once the place is relevant to it.
//! - The client's copy may belong to a level that it has reloaded before the server has. The server
//!   will then have the node again in a moment. So such a copy is only set aside, and is restored if
//!   a node comes to that path on the server.

use std::collections::BTreeMap;

use ns_core::PeerId;
use rustc_hash::FxHashMap;

use crate::session::Session;
use crate::session::directory::{PathHashes, Tombstone};
use crate::session::replica::Replica;
use crate::{Message, NetId, PathHash};

/// What a client must do with its copy of a removed node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Disposal {
    Free,
    SetAside,
}

/// A removal that one client must be told of.
#[derive(Clone, Copy)]
struct Removal {
    paths: PathHashes,
    tombstone: Tombstone,
    disposal: Disposal,
}

impl Removal {
    fn of(replica: &Replica, tombstone: Tombstone, peer: PeerId) -> Self {
        let has_reloaded = replica.on_server.reloaded_by.borrow().contains(&peer);
        let disposal = if has_reloaded { Disposal::SetAside } else { Disposal::Free };
        Self { paths: replica.paths.get().unwrap_or_default(), tombstone, disposal }
    }
}

/// What the server keeps of removals for one client.
#[derive(Default)]
pub(super) struct Removals {
    /// The removals that the client has not been told of yet.
    withheld: BTreeMap<NetId, Removal>,
    /// The copies that the client has set aside, by their paths.
    set_aside: FxHashMap<PathHash, NetId>,
}

impl Removals {
    /// Drops a withheld removal. Returns whether there was one.
    pub fn cancel(&mut self, net_id: NetId) -> bool {
        self.withheld.remove(&net_id).is_some()
    }
}

impl Session {
    /// Tells the clients of a node that has left the tree. Scripts may run.
    pub(in crate::session) fn announce_despawn(&self, replica: &Replica) {
        let hidden_from = replica.on_server.hidden_from.take();
        for (peer, net_id) in replica.on_server.subscribers.take() {
            let is_hidden = hidden_from.contains(&peer);
            if let Some(tombstone) = replica.tombstone.get() {
                let removal = Removal::of(replica, tombstone, peer);
                if !is_hidden || replica.on_server.last_user.get() == Some(peer) {
                    self.send_removal(peer, net_id, removal);
                } else {
                    self.send_removal_when_relevant(peer, net_id, removal);
                }
                continue;
            }
            self.server.with_client(peer, |client| client.close(net_id));
            if is_hidden {
                // The copy stays hidden, and follows the next node that comes to its path.
                let path = replica.paths.get().unwrap_or_default().first;
                self.server.with_client(peer, |client| client.subscriptions.wait_for(net_id, path));
            } else {
                self.queue_message(peer, Message::Despawned(net_id));
            }
        }
    }

    /// Tells the clients of a node that was despawned on an earlier step, and has only now been
    /// removed for good. Scripts may run.
    pub(in crate::session) fn announce_late_removal(&self, replica: &Replica) {
        let Some(paths) = replica.paths.get() else { return };
        let is_taken = |path: &PathHash| self.directory.borrow().by_path.contains_key(path);
        if paths.both().iter().any(is_taken) {
            return;
        }
        self.directory.borrow_mut().add_tombstone(replica, &*self.tree);
        let tombstone = self.directory.borrow().tombstone(paths.first, &*self.tree);
        let Some(tombstone) = tombstone else { return };
        for (peer, net_id) in self.subscriptions_waiting_for(paths) {
            let removal = Removal::of(replica, tombstone, peer);
            if replica.on_server.last_user.get() == Some(peer) {
                self.send_removal(peer, net_id, removal);
            } else {
                self.send_removal_when_relevant(peer, net_id, removal);
            }
        }
    }

    /// Answers a client that subscribes to a node which has been removed. Scripts may run.
    pub(super) fn answer_with_tombstone(
        &self,
        peer: PeerId,
        net_id: NetId,
        path: PathHash,
        tombstone: Tombstone,
    ) {
        let paths = PathHashes { first: path, present: path };
        let removal = Removal { paths, tombstone, disposal: Disposal::SetAside };
        self.send_removal_when_relevant(peer, net_id, removal);
    }

    /// Has the clients restore the copies that they set aside, because a node has come to `path`.
    pub(in crate::session) fn restore_copies_at(&self, path: PathHash) {
        for (peer, client) in self.server.clients.borrow_mut().iter_mut() {
            if let Some(net_id) = client.removals.set_aside.remove(&path) {
                self.queue_message(*peer, Message::Restored(net_id));
            }
        }
    }

    /// Sends the withheld removals that have become relevant. Scripts may run.
    pub(super) fn retry_withheld_removals(&self) {
        let mut withheld = Vec::new();
        for (peer, client) in self.server.clients.borrow().iter() {
            for (net_id, removal) in &client.removals.withheld {
                withheld.push((*peer, *net_id, *removal));
            }
        }
        for (peer, net_id, removal) in withheld {
            self.send_withheld_removal_if_relevant(peer, net_id, removal);
        }
    }

    /// Tells a client of a removal, and ends its subscription.
    fn send_removal(&self, peer: PeerId, net_id: NetId, removal: Removal) {
        self.server.with_client(peer, |client| {
            client.close(net_id);
            if removal.disposal == Disposal::SetAside {
                client.removals.set_aside.extend(removal.paths.both().map(|path| (path, net_id)));
            }
        });
        let message = match removal.disposal {
            Disposal::Free => Message::Removed(net_id, removal.tombstone.ancestors),
            Disposal::SetAside => Message::SetAside(net_id, removal.tombstone.ancestors),
        };
        self.queue_message(peer, message);
    }

    /// Tells a client of a removal as soon as it may know. Until then its subscription waits for any
    /// new node at that path. Scripts may run.
    fn send_removal_when_relevant(&self, peer: PeerId, net_id: NetId, removal: Removal) {
        self.server.with_client(peer, |client| {
            client.close(net_id);
            client.subscriptions.wait_for(net_id, removal.paths.first);
            client.removals.withheld.insert(net_id, removal);
        });
        self.send_withheld_removal_if_relevant(peer, net_id, removal);
    }

    fn send_withheld_removal_if_relevant(&self, peer: PeerId, net_id: NetId, removal: Removal) {
        let cancel = || self.server.with_client(peer, |client| client.removals.cancel(net_id));
        if !self.tree.is_in_tree(removal.tombstone.holder) {
            // The level has gone from the server, and its removals with it.
            cancel();
        } else if self.may_tell_of_removal(removal.tombstone, peer) {
            // The game's visibility filter may have ended the subscription just now.
            let was_still_withheld = cancel() == Some(true);
            if was_still_withheld {
                self.send_removal(peer, net_id, removal);
            }
        }
    }
}
