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

use glam::Vec3;
use ns_core::{ObjectId, PeerId};

use crate::session::directory::PathHashes;
use crate::session::{Replica, Session};
use crate::{Message, NetId, PathHash};

/// Marks the place of a node that has been removed for good, such as a pickup.
///
/// A client that loads the level later has its own copy of that node, and must be told to remove it.
#[derive(Clone, Copy)]
pub(crate) struct Tombstone {
    /// The node that it was removed from. The tombstone holds for as long as this is in the tree.
    pub holder: ObjectId,
    /// How many of the node's ancestors were removed with it.
    pub ancestors: u8,
    pub position: Option<Vec3>,
}

/// A removal that one client must be told of.
#[derive(Clone, Copy)]
pub(super) struct Removal {
    peer: PeerId,
    net_id: NetId,
    paths: PathHashes,
    tombstone: Tombstone,
    /// Whether the client must set its copy aside, and not free it.
    may_come_back: bool,
}

impl Removal {
    fn of(replica: &Replica, tombstone: Tombstone, peer: PeerId, net_id: NetId) -> Self {
        let may_come_back = replica.reloaded_by.borrow().contains(&peer);
        Self { peer, net_id, paths: replica.paths.get(), tombstone, may_come_back }
    }
}

impl Session {
    /// The tombstone at a path, if there is one that still holds.
    pub(super) fn tombstone_at(&self, path: PathHash) -> Option<Tombstone> {
        let tombstone = *self.server.tombstones.borrow().get(&path)?;
        self.tree.is_in_tree(tombstone.holder).then_some(tombstone)
    }

    /// Tells the clients of a node that has left the tree. Scripts may run.
    pub(crate) fn announce_despawn(&self, replica: &Replica) {
        let tombstone = replica.tombstone.get();
        if let Some(tombstone) = tombstone {
            self.add_tombstone(replica.paths.get(), tombstone);
        }
        let hidden_from = replica.hidden_from.take();
        for (peer, net_id) in replica.subscribers.take() {
            let is_hidden = hidden_from.contains(&peer);
            if let Some(tombstone) = tombstone {
                let removal = Removal::of(replica, tombstone, peer, net_id);
                if !is_hidden || replica.last_user.get() == Some(peer) {
                    self.send_removal(removal);
                } else {
                    self.withhold_removal(removal);
                }
            } else if is_hidden {
                // The copy stays hidden, and follows the next node that comes to its path.
                self.with_client(peer, |client| client.wait_for(net_id, replica.paths.get().first));
            } else {
                self.with_client(peer, |client| client.close(net_id));
                self.queue_message(peer, Message::Despawned(net_id));
            }
        }
    }

    /// Tells the clients of a node that was despawned on an earlier step, and has only now been
    /// removed for good. Scripts may run.
    pub(crate) fn announce_late_removal(&self, replica: &Replica, tombstone: Tombstone) {
        let paths = replica.paths.get();
        if paths.both().iter().any(|path| self.directory.borrow().by_path.contains_key(path)) {
            return;
        }
        self.add_tombstone(paths, tombstone);
        if !self.tree.is_in_tree(tombstone.holder) {
            return;
        }
        for (peer, net_id) in self.subscriptions_waiting_for(paths) {
            let removal = Removal::of(replica, tombstone, peer, net_id);
            if replica.last_user.get() == Some(peer) {
                self.send_removal(removal);
            } else {
                self.withhold_removal(removal);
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
        self.withhold_removal(Removal { peer, net_id, paths, tombstone, may_come_back: true });
    }

    /// Drops the tombstone at `path`, because `replica` has come there. Unless that has been removed
    /// too, the clients restore the copies that they set aside.
    pub(crate) fn undo_removal_at(&self, path: PathHash, replica: &Replica) {
        self.server.tombstones.borrow_mut().remove(&path);
        for (peer, client) in self.server.clients.borrow_mut().iter_mut() {
            if replica.tombstone.get().is_none()
                && let Some(net_id) = client.set_aside.remove(&path)
            {
                self.queue_message(*peer, Message::Restored(net_id));
            }
        }
    }

    /// Sends the withheld removals that have become relevant. Scripts may run.
    pub(super) fn retry_withheld_removals(&self) {
        let mut withheld = Vec::new();
        for client in self.server.clients.borrow().values() {
            withheld.extend(client.withheld_removals.values());
        }
        for removal in withheld {
            self.send_withheld_removal_if_relevant(removal);
        }
    }

    fn add_tombstone(&self, paths: PathHashes, tombstone: Tombstone) {
        let mut tombstones = self.server.tombstones.borrow_mut();
        // Before the table grows, the tombstones of levels that have been freed make room.
        if tombstones.len() == tombstones.capacity() {
            tombstones.retain(|_, tombstone| self.tree.exists(tombstone.holder));
        }
        tombstones.extend(paths.both().map(|path| (path, tombstone)));
    }

    /// Tells a client of a removal, and ends its subscription.
    fn send_removal(&self, removal: Removal) {
        let Removal { peer, net_id, paths, tombstone, may_come_back } = removal;
        self.with_client(peer, |client| client.close(net_id));
        if may_come_back {
            let copies = paths.both().map(|path| (path, net_id));
            self.with_client(peer, |client| client.set_aside.extend(copies));
            self.queue_message(peer, Message::SetAside(net_id, tombstone.ancestors));
        } else {
            self.queue_message(peer, Message::Removed(net_id, tombstone.ancestors));
        }
    }

    /// Tells a client of a removal as soon as it may know, which may be now. Until then its
    /// subscription waits for any new node at that path. Scripts may run.
    fn withhold_removal(&self, removal: Removal) {
        self.with_client(removal.peer, |client| {
            client.wait_for(removal.net_id, removal.paths.first);
            client.withheld_removals.insert(removal.net_id, removal);
        });
        self.send_withheld_removal_if_relevant(removal);
    }

    fn send_withheld_removal_if_relevant(&self, removal: Removal) {
        let Removal { peer, net_id, tombstone, .. } = removal;
        let take = || self.with_client(peer, |client| client.withheld_removals.remove(&net_id));
        if !self.tree.is_in_tree(tombstone.holder) {
            // The level has gone from the server, and its removals with it.
            take();
        } else if self.may_tell_of_removal(tombstone, peer)
            // The game's visibility filter may have ended the subscription just now.
            && let Some(removal) = take().flatten()
        {
            self.send_removal(removal);
        }
    }
}
