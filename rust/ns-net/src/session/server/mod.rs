//! The server's end of each connection.
//!
//! A packet is checked against the [`limits`] of size and rate as it arrives. Then, at the start of
//! each tick, [`Session::serve`] does the rest.

mod assemblies;
mod limits;
mod relevance;
mod removals;
mod snapshots;
mod subscriptions;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use ns_core::{PeerId, Tick};

use self::limits::{MAX_MESSAGES_SIZE, MAX_REQUEST_SIZE, PacketLimits};
use self::relevance::Relevance;
use self::removals::Removals;
use self::snapshots::NameFilter;
use self::subscriptions::Subscriptions;
use super::{Channel, Handshake, IncomingPacket, RemoteInput, Session};
use crate::{InputBuffer, InputPacket, Message, NetId, RoundTrip, SnapshotSender, TokenBucket};

/// Removals that are withheld from a client are judged again this often, in ticks.
const REMOVAL_RETRY_PERIOD: Tick = 10;

/// What the server keeps for one client.
struct ClientConnection {
    handshake: Handshake,
    inputs: InputBuffer,
    snapshots: SnapshotSender,
    subscriptions: Subscriptions,
    removals: Removals,
    round_trip: RoundTrip,
    limits: PacketLimits,
}

impl ClientConnection {
    fn new(tick_duration: f32) -> Self {
        Self {
            handshake: Handshake::default(),
            inputs: InputBuffer::default(),
            snapshots: SnapshotSender::default(),
            subscriptions: Subscriptions::default(),
            removals: Removals::default(),
            round_trip: RoundTrip::default(),
            limits: PacketLimits::new(tick_duration),
        }
    }
}

#[derive(Default)]
pub(super) struct Server {
    clients: RefCell<BTreeMap<PeerId, ClientConnection>>,
    pub relevance: Relevance,
    pub name_filter: NameFilter,
    /// How much of the time from one snapshot to the next has passed, from 0 to 1.
    snapshot_progress: Cell<f32>,
    /// How many more requests each peer may make, by any route. A full bucket is not kept.
    request_limits: RefCell<BTreeMap<PeerId, TokenBucket>>,
    /// The packet that inputs are decoded into. It is kept so that decoding allocates nothing.
    input_packet: RefCell<InputPacket>,
}

impl Server {
    /// This tick's input from `peer` for one of its nodes.
    pub fn input(&self, peer: PeerId, net_id: NetId) -> Option<RemoteInput> {
        let clients = self.clients.borrow();
        let inputs = &clients.get(&peer)?.inputs;
        let frame = inputs.current().of(net_id)?.clone();
        Some(RemoteInput { frame, is_repeat: inputs.is_repeat() })
    }

    pub fn round_trip(&self, peer: PeerId) -> RoundTrip {
        self.with_client(peer, |client| client.round_trip).unwrap_or_default()
    }

    /// Visits a client's connection, unless it has gone. `visit` must run no script.
    fn with_client<R>(
        &self,
        peer: PeerId,
        visit: impl FnOnce(&mut ClientConnection) -> R,
    ) -> Option<R> {
        self.clients.borrow_mut().get_mut(&peer).map(visit)
    }
}

impl Session {
    /// The server's part at the start of a tick. Scripts may run.
    pub(super) fn serve(&self, inbox: Vec<IncomingPacket>) {
        // 1. Forget the clients that have left.
        let peers = self.peers();
        self.server.relevance.begin_tick(&peers);
        self.drop_clients_except(&peers);

        // 2. Read the inputs. The acknowledgements in them make the next snapshots smaller.
        for packet in inbox.iter().filter(|packet| packet.channel != Channel::Messages) {
            self.read_inputs(packet.sender, &packet.bytes);
        }

        // 3. Send the states of the end of the last tick.
        self.send_snapshots_if_due();

        // 4. Answer the messages, and tell each client of what has become relevant to it.
        for packet in inbox.iter().filter(|packet| packet.channel == Channel::Messages) {
            self.read_messages(packet.sender, &packet.bytes);
        }
        self.recheck_some_relevance();
        if self.now().is_multiple_of(REMOVAL_RETRY_PERIOD) {
            self.retry_withheld_removals();
        }

        // 5. Take each client's input for this tick out of its buffer.
        let tick_duration = self.tick_duration();
        let buffer_depth = (self.settings().input_delay / tick_duration).round() as usize;
        for client in self.server.clients.borrow_mut().values_mut() {
            client.inputs.advance(buffer_depth, tick_duration);
            client.subscriptions.begin_tick();
            client.limits.refill(tick_duration);
        }
    }

    fn read_inputs(&self, peer: PeerId, bytes: &[u8]) {
        let is_malformed = self.server.input_packet.borrow_mut().read(bytes).is_err();
        if is_malformed {
            return self.refuse(peer, "an input is malformed");
        }
        let packet = self.server.input_packet.borrow();
        self.server.with_client(peer, |client| {
            if client.handshake != Handshake::Agreed {
                return;
            }
            client.inputs.receive(packet.tick, packet.inputs());
            if let Some(snapshot_tick) = client.snapshots.acknowledge(packet.acks) {
                // A snapshot is sent at the start of the tick after its own.
                client.round_trip.measure(snapshot_tick + 1, self.now());
            }
        });
    }

    fn read_messages(&self, peer: PeerId, bytes: &[u8]) {
        let Ok(messages) = self.decode_messages(peer, bytes, MAX_MESSAGES_SIZE) else {
            return self.refuse(peer, "a message is malformed");
        };
        for message in messages {
            self.read_message(peer, message);
        }
    }

    fn read_message(&self, peer: PeerId, message: Message) {
        let Some(handshake) = self.server.with_client(peer, |client| client.handshake) else {
            return;
        };
        match (message, handshake) {
            (Message::Hello(greeting), Handshake::Awaited) => {
                self.send_greeting(peer);
                let handshake = self.check_greeting(peer, greeting);
                self.server.with_client(peer, |client| client.handshake = handshake);
            }
            // A client repeats its greeting until it has an answer.
            (Message::Hello(_), _) => self.send_greeting(peer),
            (Message::Subscribe(net_id, path), Handshake::Agreed) => {
                self.answer_subscribe(peer, net_id, path);
            }
            (Message::Unsubscribe(net_id), Handshake::Agreed) => {
                self.answer_unsubscribe(peer, net_id)
            }
            (Message::ToNode(net_id, request), Handshake::Agreed) => {
                self.deliver_request(peer, net_id, &request);
            }
            _ => self.refuse(peer, "a message is out of place"),
        }
    }

    fn deliver_request(&self, peer: PeerId, net_id: NetId, request: &[u8]) {
        if !self.admit_request(peer) {
            return;
        }
        if request.len() > MAX_REQUEST_SIZE {
            return self.refuse(peer, "a request is too large");
        }
        let find = |client: &mut ClientConnection| client.subscriptions.get(net_id)?.simulation();
        if let Some(simulation) = self.server.with_client(peer, find).flatten()
            && !simulation.receive(peer, request)
        {
            self.refuse(peer, "a request is malformed, or not its to make");
        }
    }
}
