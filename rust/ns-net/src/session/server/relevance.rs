//! Decides which client is told of which node. Other engines call this interest management.
//!
//! A node is relevant to a client that controls it or depends on it. Otherwise all of these must hold:
//!
//! 1. The node is within the relevance distance of something that the client controls.
//! 2. No `MultiplayerSynchronizer` hides it, or a node above it, from that client.
//! 3. If it is part of a moving body, as a seat is of a car, that body is relevant.
//! 4. The game's visibility filter allows it.
//!
//! A vehicle and the bodies that it tows are judged as one of the [`assemblies`](super::assemblies).
//!
//! A node that travels in snapshots is judged for each snapshot. Any other node is judged before each
//! of its messages. A few of those nodes are also judged on each tick, in turn, so that a client gets
//! a node's whole state soon after it has become relevant again.
//!
//! The game's filter is a script, so scripts may run in each method of [`Session`] here.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use glam::Vec3;
use ns_core::{ObjectId, PeerId};
use rustc_hash::FxHashMap;

use super::Tombstone;
use super::assemblies::Assembly;
use crate::session::{Replica, Session};
use crate::{Message, ReplicaId};

/// A relevant node stays relevant until it is this many times the relevance distance away.
const HYSTERESIS: f32 = 1.1;
/// How many nodes are judged in turn on one tick.
const RECHECKS_PER_TICK: usize = 128;

/// What the relevance of nodes to one client is measured from.
#[derive(Default)]
struct Viewer {
    /// Where the nodes that the client controls are. If it has lost them all, the last places stay.
    positions: Vec<Vec3>,
    /// The seats and zones that those nodes are in.
    dependencies: Vec<ObjectId>,
    is_up_to_date: bool,
}

#[derive(Default)]
pub(super) struct Relevance {
    /// The assembly of each body that is in one. A vehicle that tows nothing is in none.
    pub assemblies: RefCell<FxHashMap<ObjectId, Assembly>>,
    viewers: RefCell<BTreeMap<PeerId, Viewer>>,
    /// The node whose turn to be judged is next.
    next_recheck: Cell<ReplicaId>,
    /// Whether a message has ever been held back. If so, the turns go on even when the limits end.
    has_hidden_something: Cell<bool>,
}

impl Relevance {
    /// Forgets the last tick's findings, and all clients but `peers`.
    pub fn begin_tick(&self, peers: &[PeerId]) {
        self.viewers.borrow_mut().retain(|peer, viewer| {
            viewer.is_up_to_date = false;
            peers.contains(peer)
        });
    }
}

impl Session {
    /// Whether anything may be kept from any client.
    pub(crate) fn limits_relevance(&self) -> bool {
        self.settings().relevance_distance > 0.0 || self.multiplayer.limits_visibility()
    }

    /// Whether `peer` may be told of a replicated node.
    pub(crate) fn is_relevant(&self, replica: &Replica, peer: PeerId) -> bool {
        if !self.limits_relevance() || replica.player() == Some(peer) {
            return true;
        }
        let was_relevant = !replica.is_hidden_from(peer);
        let (Some(node), Some(simulation)) = (replica.node_in_tree(), replica.simulation()) else {
            return was_relevant;
        };
        if self.depends_on(peer, node) {
            return true;
        }
        if replica.sharing.get().is_part_of_body_above
            && let Some(body) = self.body_above(node)
        {
            return self.is_relevant(&body, peer)
                && !self.multiplayer.is_hidden_by_engine(node, peer);
        }
        if replica.is_body()
            && let Some(is_relevant) = self.is_assembly_relevant(node, peer)
        {
            return is_relevant;
        }

        // Rules 1 and 2.
        if !self.is_near(peer, replica.position(), was_relevant)
            || self.multiplayer.is_hidden_by_engine(node, peer)
            || !replica.is_body() && self.is_on_hidden_assembly(node, peer)
            || !self.tree.exists(node)
        {
            return false;
        }

        // Rule 3.
        let filtered_node = simulation.filtered_node().unwrap_or(node);
        if !replica.is_body()
            && let Some(body) = self.replica_above(node, Replica::is_body)
        {
            if !self.is_relevant(&body, peer) {
                return false;
            }
            if body.node.get() == filtered_node {
                // The filter has just been asked about that node.
                return true;
            }
        }

        // Rule 4.
        self.multiplayer.passes_filter(filtered_node, peer)
    }

    /// Whether the state of another node may name `node` to `peer`.
    pub(crate) fn may_name(&self, node: ObjectId, peer: PeerId) -> bool {
        if !self.limits_relevance() || self.depends_on(peer, node) {
            return true;
        }
        match self.replica_above(node, |_| true) {
            Some(replica) if replica.node_in_tree() == Some(node) => {
                self.is_relevant(&replica, peer)
            }
            above => {
                !self.multiplayer.is_hidden_by_engine(node, peer)
                    && !self.is_on_hidden_assembly(node, peer)
                    && above.is_none_or(|replica| self.is_relevant(&replica, peer))
            }
        }
    }

    /// Whether `peer` may be told of a removal. The node that held the removed one stands in for it.
    pub(super) fn may_tell_of_removal(&self, tombstone: Tombstone, peer: PeerId) -> bool {
        let holder = tombstone.holder;
        // On something that moves, the tombstone's position is out of date.
        if self.replica_above(holder, Replica::is_body).is_some()
            || self.assembly_body_above(holder).is_some()
        {
            return self.may_name(holder, peer);
        }
        self.is_near(peer, tombstone.position, false) && self.is_allowed(holder, peer)
    }

    /// Whether a node's message may go to `peer` now. If not, the client's copy is hidden, and gets
    /// no more messages until the node is found to be relevant again.
    pub(crate) fn may_send_message(&self, replica: &Replica, peer: PeerId) -> bool {
        if replica.is_hidden_from(peer) {
            return false;
        }
        let is_relevant = self.is_relevant(replica, peer);
        if !is_relevant && let Some(net_id) = replica.net_id_on(peer) {
            self.server.relevance.has_hidden_something.set(true);
            replica.set_hidden_from(peer, true);
            self.queue_message(peer, Message::Hidden(net_id));
        }
        is_relevant
    }

    /// Sends a hidden node's whole state to `peer`, if the node has become relevant.
    pub(crate) fn reveal_if_relevant(&self, replica: &Replica, peer: PeerId) {
        if replica.is_hidden_from(peer) && self.is_relevant(replica, peer) {
            replica.set_hidden_from(peer, false);
            if let Some(simulation) = replica.simulation() {
                simulation.subscribed(peer);
            }
        }
    }

    /// Judges the next few nodes that do not travel in snapshots.
    pub(super) fn recheck_some_relevance(&self) {
        let relevance = &self.server.relevance;
        if !relevance.has_hidden_something.get() && !self.limits_relevance() {
            return;
        }
        let replicas = self.replicas();
        let rest = replicas.range(relevance.next_recheck.get()..);
        relevance.next_recheck.set(rest.clone().nth(RECHECKS_PER_TICK).map_or(0, |(id, _)| *id));
        for (_, replica) in rest.take(RECHECKS_PER_TICK).filter(|(_, it)| !it.is_in_snapshots()) {
            for peer in replica.subscribed_peers() {
                if replica.is_hidden_from(peer) {
                    self.reveal_if_relevant(replica, peer);
                } else {
                    // This hides the copy if the node is no longer relevant.
                    self.may_send_message(replica, peer);
                }
            }
        }
    }

    /// Whether rules 2 and 4 let `peer` see a node.
    pub(super) fn is_allowed(&self, node: ObjectId, peer: PeerId) -> bool {
        !self.multiplayer.is_hidden_by_engine(node, peer)
            && self.multiplayer.passes_filter(node, peer)
    }

    /// Whether a position is within the relevance distance. A node with none is near everyone.
    pub(super) fn is_near(&self, peer: PeerId, position: Option<Vec3>, was_relevant: bool) -> bool {
        let margin = if was_relevant { HYSTERESIS } else { 1.0 };
        let reach = self.settings().relevance_distance * margin;
        match position {
            Some(position) if reach > 0.0 => self.with_viewer(peer, |viewer| {
                viewer.positions.iter().any(|own| own.distance(position) <= reach)
            }),
            _ => true,
        }
    }

    pub(super) fn depends_on(&self, peer: PeerId, node: ObjectId) -> bool {
        self.with_viewer(peer, |viewer| viewer.dependencies.contains(&node))
    }

    fn with_viewer<R>(&self, peer: PeerId, read: impl FnOnce(&Viewer) -> R) -> R {
        let viewers = &self.server.relevance.viewers;
        let is_up_to_date = viewers.borrow().get(&peer).is_some_and(|viewer| viewer.is_up_to_date);
        if !is_up_to_date {
            self.update_viewer(peer);
        }
        read(viewers.borrow_mut().entry(peer).or_default())
    }

    /// Finds what a client controls. That goes by what the server has given the client, and not by
    /// what the client has subscribed to, which it could choose freely.
    fn update_viewer(&self, peer: PeerId) {
        let playable = self.directory.borrow().playable.clone();
        let mut controlled: Vec<_> = playable.values().collect();
        controlled
            .retain(|replica| !replica.sharing.get().is_passive && replica.player() == Some(peer));
        let positions: Vec<_> =
            controlled.iter().filter_map(|replica| replica.position()).collect();
        let simulations = controlled.iter().filter_map(|replica| replica.simulation());
        let dependencies = simulations.flat_map(|simulation| simulation.dependencies()).collect();

        let mut viewers = self.server.relevance.viewers.borrow_mut();
        let viewer = viewers.entry(peer).or_default();
        viewer.dependencies = dependencies;
        viewer.is_up_to_date = true;
        if !positions.is_empty() {
            viewer.positions = positions;
        }
    }
}
