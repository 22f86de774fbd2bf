//! A client's end of its connection.
//!
//! 1. The client greets the server until the server answers.
//! 2. It gives each replicated node a [`NetId`], and subscribes to the node by the hash of its path.
//! 3. The server confirms the subscription. From then on messages travel under that id, and each
//!    record in a snapshot gives the node its state and its role.
//! 4. On each tick the client sends the inputs of the nodes that it controls.

mod set_aside;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ns_core::{SERVER, Tick};
use rustc_hash::FxHashMap;

use self::set_aside::SetAside;
use super::node_frame::NodeFrame;
use super::replica::Replica;
use super::{Caller, Channel, Handshake, IncomingPacket, Role, SceneTree, Session};
use crate::{
    InputSender, Inputs, MAX_BACKLOG, Message, NetId, ReplicaId, RoundTrip, ServerClock,
    SnapshotHeader, SnapshotReceiver, SnapshotRecord,
};

/// A greeting that has no answer is repeated after this long, in seconds. The server may have had no
/// session yet.
const GREETING_PERIOD: f32 = 2.0;
/// Public states are kept for this long, in seconds. That is longer than any interpolation delay.
const PUBLIC_STATE_LIFETIME: f32 = 1.5;

/// What a client keeps for one connection.
#[derive(Default)]
struct ServerConnection {
    greeted_on: Option<Tick>,
    handshake: Handshake,
    inputs: InputSender,
    snapshots: SnapshotReceiver,
    clock: ServerClock,
    /// The nodes that the client has subscribed to.
    replicas: FxHashMap<NetId, Rc<Replica>>,
    /// Those of them that travel in snapshots.
    in_snapshots: BTreeMap<NetId, Rc<Replica>>,
    by_server_id: FxHashMap<ReplicaId, Rc<Replica>>,
    last_net_id: NetId,
    /// The server's tick that observers showed in the step before the last.
    previous_view_tick: Option<f64>,
    /// The server's tick that is on the screen.
    drawn_tick: Option<f64>,
}

#[derive(Default)]
pub(super) struct Client {
    connection: RefCell<ServerConnection>,
    /// The list that snapshots are decoded into. It is kept so that decoding allocates nothing.
    records: Cell<Vec<SnapshotRecord>>,
    pub set_aside: SetAside,
    /// Whether some observer has been drawn between its last two ticks in this frame.
    pub draws_between_ticks: Cell<bool>,
}

impl Client {
    /// The server's tick that observers must show in this step.
    pub fn view_tick(&self) -> Option<f64> {
        self.connection.borrow().clock.view_tick()
    }

    pub fn drawn_tick(&self) -> Option<f64> {
        self.connection.borrow().drawn_tick
    }

    pub fn predicted_tick(&self, now: Tick) -> Option<i64> {
        self.connection.borrow().clock.predicted_tick(now)
    }

    pub fn round_trip(&self) -> RoundTrip {
        self.connection.borrow().clock.round_trip()
    }

    pub fn with_server_id(&self, id: ReplicaId) -> Option<Rc<Replica>> {
        self.connection.borrow().by_server_id.get(&id).cloned()
    }

    /// Forgets the connection. Scripts may run.
    pub fn reset(&self, tree: &dyn SceneTree) {
        for replica in self.connection.take().replicas.values() {
            replica.on_client.reset();
        }
        self.set_aside.clear(tree);
    }

    /// Asks the server for a node's state, if the two have greeted each other.
    pub fn subscribe(&self, session: &Session, replica: &Rc<Replica>) {
        let connection = &mut *self.connection.borrow_mut();
        let Some(paths) = replica.paths.get() else { return };
        if connection.handshake != Handshake::Agreed || replica.on_client.net_id.get().is_some() {
            return;
        }
        connection.last_net_id += 1;
        let net_id = connection.last_net_id;
        replica.on_client.net_id.set(Some(net_id));
        connection.replicas.insert(net_id, replica.clone());
        if replica.is_in_snapshots() {
            connection.in_snapshots.insert(net_id, replica.clone());
            connection.snapshots.open(net_id);
        }
        session.queue_message(SERVER, Message::Subscribe(net_id, paths.first));
    }

    /// Tells the server that this client no longer has a node.
    pub fn unsubscribe(&self, session: &Session, replica: &Replica) {
        if let Some(net_id) = replica.on_client.net_id.get() {
            self.close(net_id);
            session.queue_message(SERVER, Message::Unsubscribe(net_id));
        }
    }

    /// Reads packets from the server. Scripts may run.
    pub fn read_packets(&self, session: &Session, packets: Vec<IncomingPacket>) {
        let Some(network) = session.network.upgrade() else { return };
        self.greet_if_due(session);
        network.call_as(Caller::EveryPeer, || {
            for packet in packets {
                if packet.channel == Channel::Messages {
                    let messages = session.decode_messages(SERVER, &packet.bytes, MAX_BACKLOG);
                    for message in messages.unwrap_or_default() {
                        self.read_message(session, message);
                    }
                } else {
                    self.read_snapshot(session, &packet.bytes);
                }
            }
        });
    }

    /// Moves the observers' time on by a tick, and sends this tick's inputs. Scripts may run.
    pub fn send_inputs(&self, session: &Session) {
        if self.connection.borrow().handshake != Handshake::Agreed {
            return;
        }
        self.advance_view(session);

        let mut inputs = Inputs::default();
        let replicas = self.connection.borrow().in_snapshots.clone();
        for (net_id, replica) in replicas {
            let takes_input = matches!(replica.role.get(), Role::Owner | Role::Observer)
                && replica.controlling_peer() == Some(session.local_peer())
                && session.tree.is_running(replica.node.get());
            if takes_input && let Some(simulation) = replica.simulation() {
                inputs.0.push((net_id, simulation.encode_input()));
            }
        }
        let packet = {
            let connection = &mut *self.connection.borrow_mut();
            let acks = connection.snapshots.acks();
            connection.inputs.write(session.now(), inputs, acks).to_vec()
        };
        session.send_packet(SERVER, Channel::for_stream(packet.len()), &packet);
    }

    /// Works out which of the server's ticks is on the screen in this frame.
    pub fn note_frame(&self, fraction: f64, is_interpolated: bool) {
        let connection = &mut *self.connection.borrow_mut();
        if let Some(before) = connection.previous_view_tick
            && let Some(view) = connection.clock.view_tick()
            && (self.draws_between_ticks.take() || is_interpolated)
        {
            connection.drawn_tick = Some(before + (view - before) * fraction.clamp(0.0, 1.0));
        }
    }

    fn advance_view(&self, session: &Session) {
        let delay = session.settings().interpolation_delay;
        let connection = &mut *self.connection.borrow_mut();
        connection.previous_view_tick = connection.clock.view_tick();
        connection.clock.advance(session.now(), delay, session.tick_duration());
        connection.drawn_tick = connection.clock.view_tick();
    }

    fn greet_if_due(&self, session: &Session) {
        if self.connection.borrow().handshake != Handshake::Awaited {
            return;
        }
        let seconds_since = |tick: Tick| (session.now() - tick) as f32 * session.tick_duration();
        let greeted_on = self.connection.borrow().greeted_on;
        let is_due = greeted_on.is_none_or(|tick| seconds_since(tick) >= GREETING_PERIOD);
        if is_due && session.peers().contains(&SERVER) {
            self.connection.borrow_mut().greeted_on = Some(session.now());
            session.send_greeting(SERVER);
        }
    }

    fn replica(&self, net_id: NetId) -> Option<Rc<Replica>> {
        self.connection.borrow().replicas.get(&net_id).cloned()
    }

    /// Ends a subscription, and returns the node that it was for.
    fn close(&self, net_id: NetId) -> Option<Rc<Replica>> {
        let connection = &mut *self.connection.borrow_mut();
        let replica = connection.replicas.remove(&net_id)?;
        connection.in_snapshots.remove(&net_id);
        connection.snapshots.close(net_id);
        if let Some(server_id) = replica.on_client.server_id.get() {
            connection.by_server_id.remove(&server_id);
        }
        replica.on_client.reset();
        Some(replica)
    }

    /// Acts on one message. It returns `None` early if the message is for a node that has gone.
    fn read_message(&self, session: &Session, message: Message) -> Option<()> {
        match message {
            Message::Hello(_) if self.connection.borrow().handshake != Handshake::Awaited => {}
            Message::Hello(greeting) => {
                let handshake = session.check_greeting(SERVER, greeting);
                self.connection.borrow_mut().handshake = handshake;
                for replica in session.replicas() {
                    self.subscribe(session, &replica);
                }
            }
            Message::Subscribed(net_id, server_id) => {
                self.confirm(self.replica(net_id)?, server_id)
            }
            Message::NotFound(net_id) => {
                // A node that the server never had is this client's own. One that it has lost waits.
                let replica = self.replica(net_id)?;
                if !replica.on_client.was_on_server.get() {
                    replica.set_role(Role::Authority);
                }
            }
            Message::Despawned(net_id) => session.give_first_role(&self.close(net_id)?),
            Message::Removed(net_id, ancestors) => {
                self.close(net_id)?.simulation()?.removed(ancestors);
            }
            Message::SetAside(net_id, ancestors) => {
                self.set_aside.add(session, net_id, &self.close(net_id)?, ancestors);
            }
            Message::Restored(net_id) => self.set_aside.restore(session, net_id),
            Message::Hidden(net_id) => self.replica(net_id)?.set_role(Role::Hidden),
            Message::ToNode(net_id, bytes) => {
                let replica = self.replica(net_id)?;
                // A node that is not in snapshots has no other way to learn that it is relevant again.
                if !replica.is_in_snapshots() {
                    replica.set_role(Role::Observer);
                }
                replica.simulation()?.receive(SERVER, &bytes);
            }
            Message::Subscribe(..)
            | Message::Unsubscribe(_)
            | Message::Segment(_)
            | Message::Received(_) => {}
        }
        Some(())
    }

    /// Notes that the server has the node, under `server_id`. Scripts may run.
    fn confirm(&self, replica: Rc<Replica>, server_id: ReplicaId) {
        if let Some(former_id) = replica.on_client.server_id.replace(Some(server_id)) {
            self.connection.borrow_mut().by_server_id.remove(&former_id);
        }
        replica.on_client.was_on_server.set(true);
        self.connection.borrow_mut().by_server_id.insert(server_id, replica.clone());
        if !replica.is_in_snapshots() {
            replica.set_role(Role::Observer);
        } else if replica.role.get() == Role::Authority {
            replica.set_role(Role::Waiting);
        }
    }

    fn read_snapshot(&self, session: &Session, packet: &[u8]) {
        let mut records = self.records.take();
        let header = self.connection.borrow_mut().snapshots.read(packet, &mut records);
        if let Ok(header) = header {
            let now = session.now();
            self.connection.borrow_mut().clock.note_snapshot(header, now, session.tick_duration());
            for record in &records {
                if let Some(replica) = self.replica(record.net_id) {
                    read_record(session, &replica, header, record);
                }
            }
        }
        self.records.set(records);
    }
}

/// Gives a node the state, the role and the controller in its record of a snapshot. Scripts may run.
///
/// Snapshots can arrive out of order. An older one may still fill a gap in an observer's timeline.
fn read_record(
    session: &Session,
    replica: &Replica,
    header: SnapshotHeader,
    record: &SnapshotRecord,
) {
    let Some(NodeFrame { state, role, controller }) = NodeFrame::decode(&record.frame) else {
        return;
    };
    let copy = &replica.on_client;
    let is_newest = copy.newest_tick.get().is_none_or(|newest| header.tick > newest);

    if role == Role::Observer && (is_newest || replica.role.get() == Role::Observer) {
        let kept_ticks = (PUBLIC_STATE_LIFETIME / session.tick_duration()) as u32;
        if let Some((tick, frame)) = &record.last_unchanged
            && let Some(unchanged) = NodeFrame::decode(frame)
            && unchanged.role == Role::Observer
        {
            copy.public_states.borrow_mut().insert(
                (*tick).into(),
                Rc::new(unchanged.state),
                kept_ticks,
            );
        }
        let state = Rc::new(state);
        copy.public_states.borrow_mut().insert(header.tick.into(), state.clone(), kept_ticks);
        if is_newest && let Some(simulation) = replica.simulation() {
            simulation.state_arrived(&state);
        }
    } else if role == Role::Owner && is_newest {
        copy.owner_state.replace(Some((header.last_input_run, state)));
    }
    if !is_newest {
        return;
    }

    copy.newest_tick.set(Some(header.tick));
    replica.set_role(role);
    // Of a hidden node's controller, a client is told only that it is not this client.
    let tells_controller =
        role != Role::Hidden || replica.controlling_peer() == Some(session.local_peer());
    if tells_controller
        && let Some(simulation) = replica.simulation()
        && simulation.controller().is_some_and(|known| known != controller)
    {
        simulation.set_controller(controller);
    }
}
