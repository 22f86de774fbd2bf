//! Which client has a copy of which node.
//!
//! A client subscribes to a node by the hash of its path. If the server has no node there, the
//! subscription waits, and is confirmed as soon as a node comes to that path.

use std::rc::Rc;

use ns_core::PeerId;
use rustc_hash::FxHashMap;

use super::ClientConnection;
use crate::session::directory::{PathHashes, Replicas};
use crate::session::{Replica, Session};
use crate::{Message, NetId, PathHash};

/// The most subscriptions that one client can have.
const MAX_SUBSCRIPTIONS: usize = 100_000;
/// How many times over a client can subscribe to the whole level in one tick. Each confirmation may
/// run scripts.
const MAX_RELOADS_PER_TICK: usize = 4;

/// One client's subscriptions.
#[derive(Default)]
pub(super) struct Subscriptions {
    pub confirmed: FxHashMap<NetId, Rc<Replica>>,
    /// The confirmed ones whose nodes travel in snapshots.
    pub in_snapshots: Replicas<NetId>,
    /// The ones that wait for a node, by their ids and by their paths.
    waiting: FxHashMap<NetId, PathHash>,
    waiting_by_path: FxHashMap<PathHash, NetId>,
    last_net_id: NetId,
    pub confirmed_in_this_tick: usize,
}

impl Subscriptions {
    /// Whether the client may make a new subscription with this id, in a level of `node_count` nodes.
    fn admit(&mut self, net_id: NetId, node_count: usize) -> bool {
        let is_new = net_id > self.last_net_id;
        self.last_net_id = self.last_net_id.max(net_id);
        is_new
            && self.confirmed.len() + self.waiting.len() < MAX_SUBSCRIPTIONS
            && self.confirmed_in_this_tick < MAX_RELOADS_PER_TICK * node_count.max(1)
    }
}

impl ClientConnection {
    /// Makes a subscription wait, so that it is confirmed as soon as there is a node at `path`.
    pub(super) fn wait_for(&mut self, net_id: NetId, path: PathHash) {
        self.close(net_id);
        self.subscriptions.waiting.insert(net_id, path);
        self.subscriptions.waiting_by_path.insert(path, net_id);
    }

    /// Forgets all that is kept under `net_id`. Returns the node, if the subscription was confirmed.
    pub(super) fn close(&mut self, net_id: NetId) -> Option<Rc<Replica>> {
        self.withheld_removals.remove(&net_id);
        self.snapshots.forget(net_id);
        self.view.forget(net_id);
        let subscriptions = &mut self.subscriptions;
        if let Some(path) = subscriptions.waiting.remove(&net_id)
            && subscriptions.waiting_by_path.get(&path) == Some(&net_id)
        {
            subscriptions.waiting_by_path.remove(&path);
        }
        Rc::make_mut(&mut subscriptions.in_snapshots).remove(&net_id);
        subscriptions.confirmed.remove(&net_id)
    }
}

impl Session {
    /// Answers a client that asks for the node at `path`. Scripts may run.
    pub(super) fn answer_subscribe(&self, peer: PeerId, net_id: NetId, path: PathHash) {
        let node_count = self.directory.borrow().all.len();
        let admit = |client: &mut ClientConnection| client.subscriptions.admit(net_id, node_count);
        if self.with_client(peer, admit) != Some(true) {
            return self.refuse(peer, "it asks for too many nodes");
        }

        // A node may have been spawned at the path of a tombstone since the last step.
        if self.tombstone_at(path).is_some()
            && let Some(network) = self.network.upgrade()
        {
            network.file_changed_nodes();
        }

        let found = self.directory.borrow().by_path.get(&path).cloned();
        match (found, self.tombstone_at(path)) {
            (Some(replica), _) if replica.net_id_on(peer).is_none() => {
                self.confirm_subscription(peer, net_id, &replica);
            }
            (None, Some(tombstone)) => self.answer_with_tombstone(peer, net_id, path, tombstone),
            _ => {
                self.with_client(peer, |client| client.wait_for(net_id, path));
                self.queue_message(peer, Message::NotFound(net_id));
            }
        }
    }

    /// Notes that a client has dropped its copy of a node. Scripts may run.
    pub(super) fn answer_unsubscribe(&self, peer: PeerId, net_id: NetId) {
        let closed = self.with_client(peer, |client| client.close(net_id));
        let Some(replica) = closed.flatten() else { return };
        replica.reloaded_by.borrow_mut().insert(peer);
        remove_subscriber(&replica, peer);
    }

    /// Confirms the subscriptions that wait for a node which has just come. Scripts may run.
    pub(crate) fn subscribe_waiting_clients(&self, replica: &Rc<Replica>) {
        for (peer, net_id) in self.subscriptions_waiting_for(replica.paths.get()) {
            self.confirm_subscription(peer, net_id, replica);
        }
    }

    /// Each client that waits for a node at one of `paths`, and its id for that node.
    pub(super) fn subscriptions_waiting_for(&self, paths: PathHashes) -> Vec<(PeerId, NetId)> {
        let mut found = Vec::new();
        for (peer, client) in self.server.clients.borrow().iter() {
            let waiting = &client.subscriptions.waiting_by_path;
            if let Some(net_id) = paths.both().iter().find_map(|path| waiting.get(path)) {
                found.push((*peer, *net_id));
            }
        }
        found
    }

    /// Forgets every client but `peers`, and what relevance was last measured from. Scripts may run.
    pub(crate) fn drop_clients_except(&self, peers: &[PeerId]) {
        self.server.relevance.begin_tick(peers);
        let has_left = |peer: &PeerId, _: &mut ClientConnection| !peers.contains(peer);
        let gone: Vec<_> = self.server.clients.borrow_mut().extract_if(.., has_left).collect();
        for (peer, client) in gone {
            let mut subscribed: Vec<_> = client.subscriptions.confirmed.into_values().collect();
            subscribed.sort_unstable_by_key(|replica| replica.id.get());
            for replica in subscribed {
                remove_subscriber(&replica, peer);
            }
            // Every node is told, because a client that leaves while it reloads has no copies.
            for simulation in self.replicas().values().filter_map(|replica| replica.simulation()) {
                simulation.peer_disconnected(peer);
            }
        }
    }

    fn confirm_subscription(&self, peer: PeerId, net_id: NetId, replica: &Rc<Replica>) {
        if replica.net_id_on(peer).is_some() {
            return;
        }
        self.with_client(peer, |client| {
            client.close(net_id);
            let subscriptions = &mut client.subscriptions;
            subscriptions.confirmed_in_this_tick += 1;
            subscriptions.confirmed.insert(net_id, replica.clone());
            if replica.is_in_snapshots() {
                Rc::make_mut(&mut subscriptions.in_snapshots).insert(net_id, replica.clone());
            }
        });
        replica.subscribers.borrow_mut().push((peer, net_id));
        self.queue_message(peer, Message::Subscribed(net_id, replica.id.get()));
        if let Some(simulation) = replica.simulation() {
            simulation.subscribed(peer);
        }
    }
}

fn remove_subscriber(replica: &Replica, peer: PeerId) {
    replica.subscribers.borrow_mut().retain(|(subscriber, _)| *subscriber != peer);
    replica.set_hidden_from(peer, false);
    if let Some(simulation) = replica.simulation() {
        simulation.unsubscribed(peer);
    }
}
