//! Decides what goes into each client's snapshot.
//!
//! A node's public state is encoded once for all clients. The client that controls the node gets its
//! whole state instead, and a client that it is not relevant to gets an empty frame.
//!
//! A state can name other nodes, such as the platform that a character stands on. If one of those is
//! not relevant to a client, the state is encoded again for that client, without the name.

use std::cell::RefCell;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId};
use rustc_hash::FxHashMap;

use crate::session::node_frame::NodeFrame;
use crate::session::replica::Replica;
use crate::session::{Audience, Channel, Controller, Role, Session};
use crate::{Frame, NetId, ReplicaId, SnapshotHeader};

/// Keeps the names of nodes that are not relevant to a client out of other nodes' states.
#[derive(Default)]
pub(in crate::session) struct NameFilter {
    /// While a state is encoded for the first time: the nodes that it has named.
    named: RefCell<Option<Vec<ObjectId>>>,
    /// While a state is encoded again for one client: the nodes that it must not name.
    withheld: RefCell<Vec<ObjectId>>,
}

impl NameFilter {
    pub fn note_named(&self, node: ObjectId) {
        if let Some(named) = &mut *self.named.borrow_mut() {
            named.push(node);
        }
    }

    /// Whether a node must not be named now. `node` is called only if anything is withheld.
    pub fn withholds(&self, node: impl FnOnce() -> Option<ObjectId>) -> bool {
        let withheld = self.withheld.borrow();
        !withheld.is_empty() && node().is_some_and(|node| withheld.contains(&node))
    }
}

/// A node's encoded state, and the other nodes that the state names.
struct EncodedState {
    audience: Audience,
    frame: Rc<Frame>,
    named: Vec<ObjectId>,
}

/// What is worked out once for a node, and used for every client.
struct SharedState {
    controlling_peer: Option<PeerId>,
    public: EncodedState,
}

/// The shared states of one round of snapshots. A node that has nothing to send has `None`.
type SharedStates = FxHashMap<ReplicaId, Option<SharedState>>;

impl Session {
    /// Sends every client a snapshot, if one is due. Scripts may run.
    pub(super) fn send_snapshots_if_due(&self) {
        let bodies: Vec<_> = self.directory.borrow().bodies.values().cloned().collect();
        for body in bodies.iter().filter(|body| body.node_in_tree().is_some()) {
            if let Some(simulation) = body.simulation() {
                simulation.before_snapshot();
            }
        }

        let step = self.settings().snapshot_rate * self.tick_duration();
        let progress = self.server.snapshot_progress.get() + step;
        self.server.snapshot_progress.set(progress.fract());
        if progress < 1.0 {
            return;
        }
        self.update_assemblies();
        let mut shared = SharedStates::default();
        let peers: Vec<PeerId> = self.server.clients.borrow().keys().copied().collect();
        for peer in peers {
            self.send_snapshot(peer, &mut shared);
        }
    }

    /// Sends one client its snapshot. It returns `None` early if none of the client's inputs has run.
    fn send_snapshot(&self, peer: PeerId, shared: &mut SharedStates) -> Option<()> {
        let (header, replicas) = self.server.with_client(peer, |client| {
            let header = SnapshotHeader {
                tick: self.now() - 1,
                last_input_run: client.inputs.last_run()?,
                last_input_received: client.inputs.last_received(),
            };
            let subscribed = client.subscriptions.in_snapshots.iter();
            let replicas: Vec<_> = subscribed.map(|(id, replica)| (*id, replica.clone())).collect();
            Some((header, replicas))
        })??;

        for (_, replica) in &replicas {
            shared.entry(replica.id.get()).or_insert_with(|| self.encode_shared_state(replica));
        }
        let mut states: Vec<(NetId, Rc<Frame>, bool)> = Vec::with_capacity(replicas.len());
        for (net_id, replica) in &replicas {
            if let Some(Some(state)) = shared.get(&replica.id.get())
                && let Some((frame, role)) = self.frame_for_client(replica, state, peer)
            {
                // An owner needs even an unchanged state, to learn that its prediction was right.
                states.push((*net_id, frame, role == Role::Owner));
            }
        }

        let packets: Vec<Vec<u8>> = self.server.with_client(peer, |client| {
            client.snapshots.write(header, states).map(<[u8]>::to_vec).collect()
        })?;
        for packet in packets {
            self.send_packet(peer, Channel::for_stream(packet.len()), &packet);
        }
        Some(())
    }

    /// The frame that `peer` gets for a node, and the role that the frame gives its copy.
    fn frame_for_client(
        &self,
        replica: &Replica,
        shared: &SharedState,
        peer: PeerId,
    ) -> Option<(Rc<Frame>, Role)> {
        let is_controller = shared.controlling_peer == Some(peer);
        let is_relevant = is_controller || self.is_relevant(replica, peer);
        replica.on_server.set_hidden_from(peer, !is_relevant);
        if !is_relevant {
            let role = Role::Hidden;
            let empty = NodeFrame { state: Frame::default(), role, controller: Controller::NOBODY };
            return Some((empty.encode(), role));
        }
        if is_controller && let Some(whole) = self.encode_state(replica, Audience::Owner) {
            return Some((self.without_hidden_names(replica, &whole, peer)?, Role::Owner));
        }
        Some((self.without_hidden_names(replica, &shared.public, peer)?, Role::Observer))
    }

    fn encode_shared_state(&self, replica: &Replica) -> Option<SharedState> {
        let public = self.encode_state(replica, Audience::Public)?;
        Some(SharedState { controlling_peer: replica.controlling_peer(), public })
    }

    fn encode_state(&self, replica: &Replica, audience: Audience) -> Option<EncodedState> {
        let filter = &self.server.name_filter;
        filter.named.replace(self.limits_relevance().then(Vec::new));
        let frame = encode_frame(replica, audience);
        let named = filter.named.take().unwrap_or_default();
        Some(EncodedState { audience, frame: frame?, named })
    }

    /// The frame of `state`, encoded again if it names a node that is not relevant to `peer`.
    fn without_hidden_names(
        &self,
        replica: &Replica,
        state: &EncodedState,
        peer: PeerId,
    ) -> Option<Rc<Frame>> {
        let mut withheld = state.named.clone();
        withheld.retain(|node| self.tree.exists(*node) && !self.may_name(*node, peer));
        if withheld.is_empty() {
            return Some(state.frame.clone());
        }
        self.server.name_filter.withheld.replace(withheld);
        let frame = encode_frame(replica, state.audience);
        self.server.name_filter.withheld.take();
        frame
    }
}

fn encode_frame(replica: &Replica, audience: Audience) -> Option<Rc<Frame>> {
    replica.node_in_tree()?;
    let simulation = replica.simulation()?;
    let state = simulation.encode_state(audience)?;
    let role = match audience {
        Audience::Owner => Role::Owner,
        Audience::Public => Role::Observer,
    };
    Some(
        NodeFrame { state, role, controller: simulation.controller().unwrap_or_default() }.encode(),
    )
}
