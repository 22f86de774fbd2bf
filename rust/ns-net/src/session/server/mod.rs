//! The server's end of each connection.
//!
//! A packet is checked against the [`limits`] of size and rate as it arrives. Then, at the start of
//! each tick, [`Session::serve`] does the rest.

mod assemblies;
mod client_view;
mod lag_compensation;
mod limits;
mod relevance;
mod removals;
mod snapshots;
mod subscriptions;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId, Tick};
use rustc_hash::FxHashMap;

use self::client_view::ClientView;
pub use self::lag_compensation::Past;
use self::limits::{MAX_MESSAGES_SIZE, MAX_REQUEST_SIZE, PacketLimits};
use self::relevance::Relevance;
use self::removals::Removal;
pub(super) use self::removals::Tombstone;
use self::subscriptions::Subscriptions;
use super::{Channel, Handshake, IncomingPacket, RemoteInput, Session};
use crate::rates::LeakyBucket;
use crate::time_keys::{VIEW, read_time_keys};
use crate::{
    Frame, InputBuffer, InputReceiver, Malformed, Message, NetId, PathHash, RoundTrip,
    SnapshotSender,
};

/// Removals that are withheld from a client are judged again this often, in ticks.
const REMOVAL_RETRY_PERIOD: Tick = 10;

/// What the server keeps for one client.
#[derive(Default)]
pub(super) struct ClientConnection {
    handshake: Handshake,
    input_packet: InputReceiver,
    inputs: InputBuffer,
    view: ClientView,
    snapshots: SnapshotSender,
    /// The whole states that the last snapshot held, of the nodes that the client predicts.
    owner_states: Vec<Rc<Frame>>,
    /// Whether those were the same in the snapshot before.
    are_owner_states_steady: bool,
    /// The bytes of snapshots that the budget has not paid for yet.
    snapshot_bytes: LeakyBucket,
    subscriptions: Subscriptions,
    /// The removals that the client has not been told of yet.
    withheld_removals: BTreeMap<NetId, Removal>,
    /// The copies that the client has set aside, by their paths.
    set_aside: FxHashMap<PathHash, NetId>,
    pub round_trip: RoundTrip,
    limits: PacketLimits,
}

#[derive(Default)]
pub(super) struct Server {
    clients: RefCell<BTreeMap<PeerId, ClientConnection>>,
    relevance: Relevance,
    tombstones: RefCell<FxHashMap<PathHash, Tombstone>>,
    /// While a state is encoded for the first time: the nodes that it has named.
    pub named_nodes: RefCell<Option<Vec<ObjectId>>>,
    /// While a state is encoded again for one client: the nodes that it must not name.
    pub withheld_nodes: RefCell<Vec<ObjectId>>,
    /// How much of the time from one snapshot to the next has passed, from 0 to 1.
    snapshot_progress: Cell<f32>,
    /// The recent requests of each peer, by any route. An empty bucket is not kept.
    request_limits: RefCell<BTreeMap<PeerId, LeakyBucket>>,
}

impl Session {
    /// The server's part at the start of a tick. Scripts may run.
    pub(super) fn serve(&self, inbox: Vec<IncomingPacket>) {
        // 1. Note where the bodies have gone, and forget the clients that have left.
        self.record_poses();
        self.drop_clients_except(&self.peers());

        // 2. Read the inputs. The acknowledgements in them make the next snapshots smaller.
        for packet in inbox.iter().filter(|packet| packet.channel != Channel::Messages) {
            self.read_inputs(packet.sender, &packet.bytes);
        }

        // 3. Send the states of the end of the last tick.
        self.send_snapshots_if_due();

        // 4. Answer the messages, and tell each client of what has become relevant to it.
        for packet in inbox.iter().filter(|packet| packet.channel == Channel::Messages) {
            self.read_client_messages(packet.sender, &packet.bytes);
        }
        self.recheck_some_relevance();
        if self.now().is_multiple_of(REMOVAL_RETRY_PERIOD) {
            self.retry_withheld_removals();
        }

        // 5. Take each client's input for this tick out of its buffer.
        let tick_duration = self.tick_duration();
        let buffer_depth = (self.settings().input_delay / tick_duration).round() as usize;
        for client in self.server.clients.borrow_mut().values_mut() {
            client.inputs.advance(buffer_depth, client.are_owner_states_steady, tick_duration);
            client.subscriptions.confirmed_in_this_tick = 0;
            client.limits.drain(tick_duration);
        }
    }

    /// This tick's input from `peer` for one of its nodes.
    pub(super) fn input_from(&self, peer: PeerId, net_id: NetId) -> Option<RemoteInput> {
        let clients = self.server.clients.borrow();
        let inputs = &clients.get(&peer)?.inputs;
        let frame = inputs.current.of(net_id)?.clone();
        Some(RemoteInput { frame, is_repeat: inputs.is_repeat() })
    }

    /// Visits a client's connection, unless it has gone. `visit` must run no script.
    pub(super) fn with_client<R>(
        &self,
        peer: PeerId,
        visit: impl FnOnce(&mut ClientConnection) -> R,
    ) -> Option<R> {
        self.server.clients.borrow_mut().get_mut(&peer).map(visit)
    }

    fn read_inputs(&self, peer: PeerId, bytes: &[u8]) {
        let result = self.with_client(peer, |client| {
            let packet = &mut client.input_packet;
            packet.read(bytes, &client.snapshots)?;
            if client.handshake != Handshake::Agreed {
                return Ok(());
            }
            client.inputs.receive(packet.tick, packet.inputs());
            if let Some(snapshot_tick) = client.snapshots.acknowledge(packet.acks) {
                // A snapshot is sent at the start of the tick after its own.
                client.round_trip.measure(snapshot_tick + 1, self.now());
            }
            let time_keys = packet.size.map_or(&[][..], |size| &bytes[size..]);
            read_time_keys(time_keys, packet.tick, |net_id, key| {
                if net_id == VIEW || client.subscriptions.confirmed.contains_key(&net_id) {
                    client.view.insert(net_id, key, self.remembered_ticks());
                }
            })
        });
        if result == Some(Err(Malformed)) {
            self.refuse(peer, "an input is malformed");
        }
    }

    fn read_client_messages(&self, peer: PeerId, bytes: &[u8]) {
        let Ok(messages) = self.decode_messages(peer, bytes, MAX_MESSAGES_SIZE) else {
            return self.refuse(peer, "a message is malformed");
        };
        for message in messages {
            self.read_client_message(peer, message);
        }
    }

    fn read_client_message(&self, peer: PeerId, message: Message) {
        let Some(handshake) = self.with_client(peer, |client| client.handshake) else { return };
        let is_agreed = handshake == Handshake::Agreed;
        match message {
            // A client repeats its greeting until it has an answer.
            Message::Hello(greeting) => {
                self.send_greeting(peer);
                if handshake == Handshake::Awaited {
                    let handshake = self.check_greeting(peer, greeting);
                    self.with_client(peer, |client| client.handshake = handshake);
                }
            }
            Message::Subscribe(net_id, path) if is_agreed => {
                self.answer_subscribe(peer, net_id, path)
            }
            Message::Unsubscribe(net_id) if is_agreed => self.answer_unsubscribe(peer, net_id),
            Message::ToNode(net_id, request) if is_agreed => {
                self.deliver_request(peer, net_id, &request)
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
        let replica =
            self.with_client(peer, |client| client.subscriptions.confirmed.get(&net_id).cloned());
        if let Some(simulation) = replica.flatten().and_then(|replica| replica.simulation())
            && !simulation.receive(peer, request)
        {
            self.refuse(peer, "a request is malformed, or not its to make");
        }
    }
}
