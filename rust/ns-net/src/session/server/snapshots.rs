//! Decides what goes into each client's snapshot.
//!
//! A node's public state is encoded once for all clients. The client that controls the node gets its
//! whole state instead, and a client that it is not relevant to gets an empty frame.
//!
//! A state can name other nodes, such as the platform that a character stands on. If one of those is
//! not relevant to a client, the state is encoded again for that client, without the name.

use std::rc::Rc;

use ns_core::{ObjectId, PeerId};
use rustc_hash::FxHashMap;

use crate::session::node_frame::NodeFrame;
use crate::session::{Audience, Channel, Controller, Replica, Role, Session};
use crate::{Frame, ReplicaId, SnapshotHeader};

/// A node's encoded state.
struct EncodedState {
    audience: Audience,
    frame: Rc<Frame>,
    /// The other nodes that the state names.
    named: Vec<ObjectId>,
    controlling_peer: Option<PeerId>,
}

/// The public states of one round of snapshots. A node that has nothing to send has `None`.
type PublicStates = FxHashMap<ReplicaId, Option<EncodedState>>;

impl Session {
    /// Sends every client a snapshot, if one is due. Scripts may run.
    pub(super) fn send_snapshots_if_due(&self) {
        for body in self.bodies().values().filter(|body| body.node_in_tree().is_some()) {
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
        let mut public_states = PublicStates::default();
        let peers: Vec<PeerId> = self.server.clients.borrow().keys().copied().collect();
        for peer in peers {
            self.send_snapshot(peer, &mut public_states);
        }
    }

    /// Sends one client its snapshot. It returns `None` early if none of the client's inputs has run.
    fn send_snapshot(&self, peer: PeerId, public_states: &mut PublicStates) -> Option<()> {
        let header = SnapshotHeader {
            tick: self.now().saturating_sub(1),
            last_input_run: self.with_client(peer, |client| client.inputs.last_run)??,
            last_input_received: self.with_client(peer, |client| client.inputs.last_received)?,
        };
        let replicas =
            self.with_client(peer, |client| client.subscriptions.in_snapshots.clone())?;

        let mut states = Vec::with_capacity(replicas.len());
        for (net_id, replica) in replicas.iter() {
            let encode = || self.encode_state(replica, Audience::Public);
            if let Some(public) = public_states.entry(replica.id.get()).or_insert_with(encode)
                && let Some((frame, role)) = self.frame_for_client(replica, public, peer)
            {
                // An owner needs even an unchanged state, to learn that its prediction was right.
                states.push((*net_id, frame, role == Role::Owner));
            }
        }

        let mut packets = Vec::new();
        let keep = |packet: &[u8]| packets.push(packet.to_vec());
        self.with_client(peer, |client| client.snapshots.write(header, states, keep));
        for packet in packets {
            self.send_packet(peer, Channel::Stream, &packet);
        }
        Some(())
    }

    /// The frame that `peer` gets for a node, and the role that the frame gives its copy.
    fn frame_for_client(
        &self,
        replica: &Replica,
        public: &EncodedState,
        peer: PeerId,
    ) -> Option<(Rc<Frame>, Role)> {
        let is_controller = public.controlling_peer == Some(peer);
        let is_relevant = is_controller || self.is_relevant(replica, peer);
        replica.set_hidden_from(peer, !is_relevant);
        if !is_relevant {
            let empty = NodeFrame::encode(Frame::default(), Role::Hidden, Controller::NOBODY);
            return Some((empty, Role::Hidden));
        }
        if is_controller && let Some(whole) = self.encode_state(replica, Audience::Owner) {
            return Some((self.without_hidden_names(replica, &whole, peer)?, Role::Owner));
        }
        Some((self.without_hidden_names(replica, public, peer)?, Role::Observer))
    }

    fn encode_state(&self, replica: &Replica, audience: Audience) -> Option<EncodedState> {
        self.server.named_nodes.replace(self.limits_relevance().then(Vec::new));
        let frame = encode_frame(replica, audience);
        let named = self.server.named_nodes.take().unwrap_or_default();
        let controlling_peer = replica.controlling_peer();
        Some(EncodedState { audience, frame: frame?, named, controlling_peer })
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
        self.server.withheld_nodes.replace(withheld);
        let frame = encode_frame(replica, state.audience);
        self.server.withheld_nodes.take();
        frame
    }
}

fn encode_frame(replica: &Replica, audience: Audience) -> Option<Rc<Frame>> {
    replica.node_in_tree()?;
    let simulation = replica.simulation()?;
    let state = simulation.encode_state(audience)?;
    let role = if audience == Audience::Owner { Role::Owner } else { Role::Observer };
    Some(NodeFrame::encode(state, role, simulation.controller().unwrap_or_default()))
}
