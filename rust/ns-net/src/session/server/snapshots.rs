//! Decides what goes into each client's snapshot.
//!
//! A node's public state is encoded once for all clients. The client that controls the node gets its
//! whole state instead, and a client that it is not relevant to gets an empty frame.
//!
//! A state can name other nodes, such as the platform that a character stands on. If one of those is
//! not relevant to a client, the state is encoded again for that client, without the name.
//!
//! A game can give each client a budget of bytes. When more has changed than fits, [`priority`] says
//! what goes first.

use std::rc::Rc;

use glam::Vec3;
use ns_core::{ObjectId, PeerId};
use rustc_hash::FxHashMap;

use crate::session::node_frame::NodeFrame;
use crate::session::{Audience, Channel, Controller, Replica, Role, Session};
use crate::{Frame, Priority, ReplicaId, SnapshotHeader};

/// A client that has used less than its budget can get this many seconds' worth at once, as on joining.
const BURST_SECONDS: f32 = 0.25;
/// All nodes within this distance are equally near, in metres.
const NEAR: f32 = 5.0;
/// All nodes beyond this distance are equally far, in metres.
const FAR: f32 = 100.0;
/// A node at this speed has twice the weight of one that hardly moves, in m/s.
const DOUBLING_SPEED: f32 = 10.0;
/// All nodes above this speed are equally fast, in m/s.
const FAST: f32 = 30.0;

/// How much a node matters to a client whose own nodes are `distance` away. No weight is over 80 times
/// another, which bounds how long a node can wait.
fn priority(role: Role, must_not_wait: bool, distance: f32, speed: f32) -> Priority {
    match role {
        // An owner needs even an unchanged state, to learn that its prediction was right.
        Role::Owner => Priority::EverySnapshot,
        Role::Observer if !must_not_wait => {
            Priority::Weight((1.0 + speed.min(FAST) / DOUBLING_SPEED) / distance.clamp(NEAR, FAR))
        }
        // The client steers the node without predicting it, rides on it, or must hide it.
        _ => Priority::EveryChange,
    }
}

/// A node's encoded state.
struct EncodedState {
    audience: Audience,
    frame: Rc<Frame>,
    /// The other nodes that the state names.
    named: Vec<ObjectId>,
    controlling_peer: Option<PeerId>,
    /// For a body: its position and its speed.
    motion: Option<(Vec3, f32)>,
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

    /// How far a client has predicted beyond a snapshot by the time that it gets it, in seconds.
    pub(crate) fn lead_of(&self, peer: PeerId) -> Option<f32> {
        let waiting_inputs = self.with_client(peer, |client| {
            Some(client.inputs.last_received.saturating_sub(client.inputs.last_run?))
        })??;
        Some(self.round_trip(peer) + waiting_inputs as f32 * self.tick_duration())
    }

    /// Sends one client its snapshot. It returns `None` early if none of the client's inputs has run.
    fn send_snapshot(&self, peer: PeerId, public_states: &mut PublicStates) -> Option<()> {
        let header = SnapshotHeader {
            tick: self.now().saturating_sub(1),
            last_input_run: self.with_client(peer, |client| client.inputs.last_run)??,
            last_input_received: self.with_client(peer, |client| client.inputs.last_received)?,
            tick_rate: self.tree.tick_rate(),
        };
        self.send_restore_notices(peer);
        self.send_spawn_notices(peer);
        let replicas =
            self.with_client(peer, |client| client.subscriptions.in_snapshots.clone())?;

        let mut frames = Vec::with_capacity(replicas.len());
        let mut own_positions = Vec::new();
        let mut own_bodies = Vec::new();
        for (net_id, replica) in replicas.iter() {
            let encode = || self.encode_state(replica, Audience::Public);
            if let Some(public) = public_states.entry(replica.id.get()).or_insert_with(encode)
                && let Some((frame, role)) = self.frame_for_client(replica, public, peer)
            {
                if public.controlling_peer == Some(peer) {
                    own_positions.extend(public.motion.map(|(position, _)| position));
                    own_bodies.push(replica.clone());
                }
                frames.push((*net_id, replica, frame, role, public.motion));
            }
        }
        self.with_client(peer, |client| {
            let owned = frames.iter().filter(|(_, _, _, role, _)| *role == Role::Owner);
            let states = owned.map(|(_, _, frame, _, _)| frame);
            client.are_owner_states_steady = states.clone().eq(&client.owner_states);
            client.owner_states.clear();
            client.owner_states.extend(states.cloned());
        });
        if self.has_snapshot_budget() {
            self.add_carriers(&mut own_bodies);
        }
        let states = frames.into_iter().map(|(net_id, replica, frame, role, motion)| {
            let must_not_wait = own_bodies.iter().any(|own| Rc::ptr_eq(own, replica));
            // A node that is no body counts as near.
            let (distance, speed) = motion.map_or((0.0, 0.0), |(position, speed)| {
                (own_positions.iter().map(|own| own.distance(position)).fold(FAR, f32::min), speed)
            });
            (net_id, frame, priority(role, must_not_wait, distance, speed))
        });

        let settings = self.settings();
        let bytes_per_second =
            if self.has_snapshot_budget() { settings.snapshot_budget * 1e3 } else { f32::MAX };
        let period = settings.snapshot_rate.recip().max(self.tick_duration());
        let burst = bytes_per_second * period.max(BURST_SECONDS);
        let mut packets = Vec::new();
        self.with_client(peer, |client| {
            let unpaid = &mut client.snapshot_bytes;
            unpaid.drain(bytes_per_second * period);
            let budget = (burst - unpaid.level) as usize;
            client.snapshots.write(header, states, budget, |packet| {
                // What had to go in spite of the budget is made up for, but not for ever.
                unpaid.level = (unpaid.level + packet.len() as f32).min(2.0 * burst);
                packets.push(packet.to_vec());
            });
        });
        for packet in packets {
            self.send_packet(peer, Channel::Stream, &packet);
        }
        Some(())
    }

    pub(super) fn has_snapshot_budget(&self) -> bool {
        self.settings().snapshot_budget > 0.0
    }

    /// Adds the bodies that `bodies` stand on or sit in, and whatever carries or tows those in turn.
    /// Distance cannot find them, because the origin of a ship may be far from a player on its deck.
    fn add_carriers(&self, bodies: &mut Vec<Rc<Replica>>) {
        let mut unvisited = bodies.clone();
        while let Some(rider) = unvisited.pop() {
            let Some(simulation) = rider.simulation() else { continue };
            for node in simulation.carriers() {
                let body = self.replica_above(node, Replica::is_body);
                for carrier in body.into_iter().chain(self.tractors_above(node)) {
                    if !bodies.iter().any(|known| Rc::ptr_eq(known, &carrier)) {
                        bodies.push(carrier.clone());
                        unvisited.push(carrier);
                    }
                }
            }
        }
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
        let is_predicted = is_controller || replica.sharing.get().is_predicted_by_all;
        if is_predicted && let Some(whole) = self.encode_state(replica, Audience::Owner) {
            return Some((self.without_hidden_names(replica, &whole, peer)?, Role::Owner));
        }
        Some((self.without_hidden_names(replica, public, peer)?, Role::Observer))
    }

    fn encode_state(&self, replica: &Replica, audience: Audience) -> Option<EncodedState> {
        self.server.named_nodes.replace(self.limits_relevance().then(Vec::new));
        let frame = encode_frame(replica, audience);
        let named = self.server.named_nodes.take().unwrap_or_default();
        let controlling_peer = replica.controlling_peer();
        let motion = self.position_and_speed(replica);
        Some(EncodedState { audience, frame: frame?, named, controlling_peer, motion })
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
