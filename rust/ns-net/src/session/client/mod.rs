//! A client's end of its connection.
//!
//! 1. The client greets the server until the server answers.
//! 2. It gives each replicated node a [`NetId`], and subscribes to the node by the hash of its path.
//! 3. The server confirms the subscription. From then on messages travel under that id, and each
//!    record in a snapshot gives the node its state and its role.
//! 4. On each tick the client sends the inputs of the nodes that it controls. With them it says at
//!    which times it shows things, whenever that changes.

mod lag;
mod set_aside;
mod shown_times;

use std::rc::Rc;

use glam::Affine3A;
use ns_core::{ObjectId, SERVER, Tick};
use rustc_hash::FxHashMap;

pub(super) use self::lag::ExtraLag;
pub(super) use self::set_aside::Branch;
use self::shown_times::ShownTimes;
use super::node_frame::NodeFrame;
use super::replica::Replica;
use super::{Caller, Channel, Handshake, IncomingPacket, Role, Session};
use crate::{
    InputSender, Inputs, MAX_BACKLOG, Message, NetId, ReplicaId, ServerClock, SnapshotHeader,
    SnapshotReceiver, SnapshotRecord,
};

/// A greeting that has no answer is repeated after this long, in seconds. The server may have had no
/// session yet.
const GREETING_PERIOD: f32 = 2.0;
/// Public states are kept for this long, in seconds. That is longer than any interpolation delay.
const PUBLIC_STATE_LIFETIME: f32 = 1.5;

/// What a client keeps for one connection.
#[derive(Default)]
pub(super) struct ServerConnection {
    greeted_on: Option<Tick>,
    handshake: Handshake,
    inputs: InputSender,
    shown_times: ShownTimes,
    snapshots: SnapshotReceiver,
    /// The list that snapshots are decoded into. It is kept so that decoding allocates nothing.
    records: Vec<SnapshotRecord>,
    pub clock: ServerClock,
    /// The nodes that the client has subscribed to.
    pub replicas: FxHashMap<NetId, Rc<Replica>>,
    pub by_server_id: FxHashMap<ReplicaId, Rc<Replica>>,
    last_net_id: NetId,
    /// The server's tick that observers showed in the step before the last.
    previous_view_tick: Option<f64>,
    /// The server's tick that is on the screen.
    drawn_tick: Option<f64>,
    /// Whether some observer has been drawn between its last two ticks in this frame.
    pub draws_between_ticks: bool,
}

impl ServerConnection {
    /// In a playback: sets the tick at which observers are shown in the coming step.
    pub fn set_view_tick(&mut self, tick: f64) {
        self.previous_view_tick = self.clock.view_tick.replace(tick);
        self.drawn_tick = Some(tick);
    }
}

impl Session {
    /// On a client: the server's tick on which the present input will run.
    pub fn predicted_tick(&self) -> Option<i64> {
        self.client.borrow().clock.predicted_tick(self.now())
    }

    /// On a client: the pose of a moving body in the newest state that the server has sent of it.
    pub fn server_pose_of(&self, node: ObjectId) -> Option<Affine3A> {
        let directory = self.directory.borrow();
        let simulation = directory.by_node.get(&node).filter(|it| it.is_body())?.simulation()?;
        drop(directory);
        simulation.server_pose()
    }

    /// On a client: the header of the newest snapshot.
    pub fn newest_snapshot(&self) -> Option<SnapshotHeader> {
        self.client.borrow().clock.newest_snapshot()
    }

    /// On a client: the server's tick, with a fraction, at which observers are on the screen.
    pub fn drawn_tick(&self) -> Option<f64> {
        self.client.borrow().drawn_tick
    }

    /// Notes that a frame is drawn `fraction` of the way from the last tick to the next.
    /// `is_interpolated` says whether the engine draws every node between its last two ticks.
    pub fn note_frame(&self, fraction: f64, is_interpolated: bool) {
        let client = &mut *self.client.borrow_mut();
        if let (Some(before), Some(view)) = (client.previous_view_tick, client.clock.view_tick)
            && (std::mem::take(&mut client.draws_between_ticks) || is_interpolated)
        {
            client.drawn_tick = Some(before + (view - before) * fraction.clamp(0.0, 1.0));
        }
    }

    /// Asks the server for a node's state, if the two have greeted each other.
    pub(super) fn subscribe(&self, replica: &Rc<Replica>) {
        let client = &mut *self.client.borrow_mut();
        if client.handshake != Handshake::Agreed || replica.net_id.get().is_some() {
            return;
        }
        client.last_net_id += 1;
        let net_id = client.last_net_id;
        replica.net_id.set(Some(net_id));
        client.replicas.insert(net_id, replica.clone());
        if replica.is_in_snapshots() {
            client.snapshots.open(net_id);
        }
        self.queue_message(SERVER, Message::Subscribe(net_id, replica.paths.get().first));
    }

    /// Tells the server that this client no longer has a node.
    pub(super) fn unsubscribe(&self, replica: &Replica) {
        if let Some(net_id) = replica.net_id.get() {
            self.end_subscription(net_id);
            self.queue_message(SERVER, Message::Unsubscribe(net_id));
        }
    }

    /// Reads packets from the server. Scripts may run.
    pub(super) fn read_server_packets(&self, packets: Vec<IncomingPacket>) {
        let Some(network) = self.network.upgrade() else { return };
        self.greet_if_due();
        network.call_as(Caller::EveryPeer, || {
            for packet in packets {
                if packet.channel == Channel::Messages {
                    let messages = self.decode_messages(SERVER, &packet.bytes, MAX_BACKLOG);
                    for message in messages.unwrap_or_default() {
                        self.read_server_message(message);
                    }
                } else {
                    self.read_snapshot(&packet.bytes);
                }
            }
        });
    }

    /// On a client that the server has greeted: moves the observers' time on by a tick, and sends
    /// this tick's inputs. Scripts may run.
    pub(super) fn send_inputs(&self) {
        if self.client.borrow().handshake != Handshake::Agreed {
            return;
        }
        self.advance_view();

        let mut inputs = Inputs::default();
        for body in self.bodies().values() {
            body.extra_lag.borrow_mut().advance();
            if matches!(body.role.get(), Role::Owner | Role::Observer)
                && !body.sharing.get().is_passive
                && body.controlling_peer() == Some(self.local_peer())
                && self.tree.is_running(body.node.get())
                && let (Some(net_id), Some(simulation)) = (body.net_id.get(), body.simulation())
            {
                inputs.0.push((net_id, simulation.encode_input()));
            }
        }
        let packet = {
            let client = &mut *self.client.borrow_mut();
            let last_received = client.snapshots.last_input_received;
            let inputs = client.inputs.write(self.now(), inputs, &client.snapshots);
            [inputs, client.shown_times.sender.write(self.now(), last_received)].concat()
        };
        self.send_packet(SERVER, Channel::Stream, &packet);
    }

    fn advance_view(&self) {
        let client = &mut *self.client.borrow_mut();
        client.previous_view_tick = client.clock.view_tick;
        client.clock.advance(self.now(), self.settings().interpolation_delay, self.tick_duration());
        client.drawn_tick = client.clock.view_tick;
    }

    fn greet_if_due(&self) {
        if self.client.borrow().handshake == Handshake::Awaited
            && self.is_due(self.client.borrow().greeted_on, GREETING_PERIOD)
            && self.peers().contains(&SERVER)
        {
            self.client.borrow_mut().greeted_on = Some(self.now());
            self.send_greeting(SERVER);
        }
    }

    fn subscribed_replica(&self, net_id: NetId) -> Option<Rc<Replica>> {
        self.client.borrow().replicas.get(&net_id).cloned()
    }

    /// Ends a subscription, and returns the node that it was for.
    fn end_subscription(&self, net_id: NetId) -> Option<Rc<Replica>> {
        let client = &mut *self.client.borrow_mut();
        let replica = client.replicas.remove(&net_id)?;
        client.snapshots.close(net_id);
        if let Some(server_id) = replica.server_id.get() {
            client.by_server_id.remove(&server_id);
        }
        replica.end_subscription();
        Some(replica)
    }

    /// Acts on one message. It returns `None` early if the message is for a node that has gone.
    fn read_server_message(&self, message: Message) -> Option<()> {
        match message {
            Message::Hello(greeting) if self.client.borrow().handshake == Handshake::Awaited => {
                let handshake = self.check_greeting(SERVER, greeting);
                self.client.borrow_mut().handshake = handshake;
                for replica in self.replicas().values() {
                    self.subscribe(replica);
                }
            }
            Message::Subscribed(net_id, server_id) => {
                self.note_server_id(&self.subscribed_replica(net_id)?, server_id);
            }
            Message::NotFound(net_id) => {
                // A node that the server never had is this client's own. One that it has lost waits.
                let replica = self.subscribed_replica(net_id)?;
                // A predicted spawn waits too, since the server may not have run its tick yet.
                if !replica.was_on_server.get() && !replica.is_unconfirmed_spawn() {
                    replica.set_role(Role::Authority);
                }
            }
            Message::Despawned(net_id) => self.give_first_role(&self.end_subscription(net_id)?),
            Message::Removed(net_id, ancestors) => {
                let replica = self.end_subscription(net_id)?;
                replica.simulation()?.removed(ancestors);
                let top = self.tree.ancestry(replica.node.get()).nth(ancestors.into())?;
                if !self.tree.is_viewport(top) {
                    self.tree.editor()?.queue_free(top);
                }
            }
            Message::SetAside(net_id, ancestors) => {
                self.set_branch_aside(net_id, &self.end_subscription(net_id)?, ancestors);
            }
            Message::Restored(net_id) => self.restore_branch(net_id),
            Message::Spawned(notice) => self.read_spawn_notice(notice)?,
            Message::BranchRestored(notice) => self.read_restore_notice(notice)?,
            Message::Hidden(net_id) => self.subscribed_replica(net_id)?.set_role(Role::Hidden),
            Message::ToNode(net_id, bytes) => {
                let replica = self.subscribed_replica(net_id)?;
                // A node that is not in snapshots has no other way to learn that it is relevant again.
                if !replica.is_in_snapshots() {
                    replica.set_role(Role::Observer);
                }
                replica.simulation()?.receive(SERVER, &bytes);
            }
            // What is left is a repeated greeting, or is not the server's to send.
            _ => {}
        }
        Some(())
    }

    /// Notes that the server has the node, under `server_id`. Scripts may run.
    fn note_server_id(&self, replica: &Rc<Replica>, server_id: ReplicaId) {
        if let Some(former_id) = replica.server_id.replace(Some(server_id)) {
            self.client.borrow_mut().by_server_id.remove(&former_id);
        }
        replica.was_on_server.set(true);
        replica.confirm_spawn();
        self.client.borrow_mut().by_server_id.insert(server_id, replica.clone());
        if !replica.is_in_snapshots() {
            replica.set_role(Role::Observer);
        } else if replica.role.get() == Role::Authority {
            replica.set_role(Role::Waiting);
        }
    }

    fn read_snapshot(&self, packet: &[u8]) {
        let mut records = std::mem::take(&mut self.client.borrow_mut().records);
        let Ok(header) = self.client.borrow_mut().snapshots.read(packet, &mut records) else {
            return;
        };
        self.client.borrow_mut().clock.note_snapshot(header, self.now(), self.tick_duration());
        for record in &records {
            self.read_record(header, record);
        }
        self.client.borrow_mut().records = records;
    }

    /// Gives a node the state, the role and the controller in its record of a snapshot. Scripts may
    /// run.
    ///
    /// Snapshots can arrive out of order. An older one may still fill a gap in an observer's states.
    fn read_record(&self, header: SnapshotHeader, record: &SnapshotRecord) {
        let Some(replica) = self.subscribed_replica(record.net_id) else { return };
        let Some(NodeFrame { state, role, controller }) = NodeFrame::decode(&record.frame) else {
            return;
        };
        let is_newest = replica.newest_tick.get().is_none_or(|newest| header.tick > newest);

        if role == Role::Observer && (is_newest || replica.role.get() == Role::Observer) {
            let states = &replica.public_states;
            if replica.role.get() == Role::Owner {
                // These are from before the copy became the owner.
                states.borrow_mut().clear();
            }
            if is_newest
                && replica.is_body()
                && let Some(view_tick) = self.client.borrow().clock.view_tick
            {
                let max_extrapolation = self.settings().max_extrapolation / self.tick_duration();
                let mut lag = replica.extra_lag.borrow_mut();
                lag.note_record(record, &states.borrow(), view_tick, max_extrapolation.into());
            }
            let extra_lag = replica.extra_lag.borrow().ticks as f32;
            let kept_ticks = (PUBLIC_STATE_LIFETIME / self.tick_duration() + extra_lag) as u32;
            if let Some((tick, frame)) = &record.last_unchanged
                && let Some(unchanged) = NodeFrame::decode(frame)
                && unchanged.role == Role::Observer
            {
                states.borrow_mut().insert((*tick).into(), Rc::new(unchanged.state), kept_ticks);
            }
            let state = Rc::new(state);
            states.borrow_mut().insert(header.tick.into(), state.clone(), kept_ticks);
            if is_newest && let Some(simulation) = replica.simulation() {
                simulation.state_arrived(&state);
            }
        } else if role == Role::Owner && is_newest {
            replica.owner_state.replace(Some((header.last_input_run, state)));
        }
        if !is_newest {
            return;
        }

        replica.newest_tick.set(Some(header.tick));
        replica.set_role(role);
        // Of a hidden node's controller, a client is told only that it is not this client.
        let tells_controller =
            role != Role::Hidden || replica.controlling_peer() == Some(self.local_peer());
        if tells_controller && let Some(simulation) = replica.simulation() {
            simulation.set_controller(controller);
        }
    }
}
