//! The server's end of each connection: what a client may send, and what is done with it.
//!
//! A packet is held against the limits of size and rate as it arrives. Then each tick:
//!
//! 1. Notes where the movers are, for rewound rays.
//! 2. Reads the inputs, whose acknowledgements make the snapshots smaller, and sends those.
//! 3. Answers the messages, and tells each client of what has become relevant to it.
//! 4. Moves each client's inputs on by one.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use ns_net::{Budget, InputBuffer, InputPacket, Message, RoundTrip, Slot, SnapshotSender, Tick};
use rustc_hash::FxHashMap;

use super::directory::Grave;
use super::entity::Entity;
use super::hub::{self, Handshake, Hub};
use super::removals::{Disposal, Removal, Removals};
use super::transport::{Arrival, Channel};
use super::{RemoteInput, Traffic, directory, rewind, snapshots};

/// The largest packet of inputs, of messages, and the largest mail, in bytes.
const LARGEST_INPUT: usize = 8_000;
const LARGEST_MESSAGES: usize = 32_000;
const LARGEST_MAIL: usize = 8_000;
/// The most nodes that a client can ask for at one time.
const MAX_SLOTS: usize = 100_000;
/// How many times over it can ask for the whole level in one tick. Each answer may run scripts.
const MAX_RELOADS: usize = 4;
/// A client may send twice what an honest one does, and this many seconds of that at once, as it does
/// after either side has stood still.
const BURST: f32 = 5.0;
/// The bytes of messages that it may send in a second, and at once. A burst must hold the asks for the
/// largest level.
const MESSAGE_RATE: f32 = 1e5;
const MESSAGE_BURST: f32 = 2e6;
/// Removals that are withheld from a client are judged again this often, in ticks.
const REMOVAL_PERIOD: Tick = 10;
/// The game hears of one peer's refusals at most once in this many seconds.
const COMPLAINT_PERIOD: f32 = 1.0;

/// How much more one client may send.
struct Budgets {
    input_packets: Budget,
    message_bytes: Budget,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            input_packets: twice_a_tick(),
            message_bytes: Budget::new(MESSAGE_RATE, MESSAGE_BURST),
        }
    }
}

fn twice_a_tick() -> Budget {
    let rate = (2.0 / hub::delta()).round();
    Budget::new(rate, BURST * rate)
}

impl Budgets {
    fn refill(&mut self, delta: f32) {
        for budget in [&mut self.input_packets, &mut self.message_bytes] {
            budget.refill(delta);
        }
    }
}

/// One client.
#[derive(Default)]
pub(super) struct Connection {
    handshake: Handshake,
    pub inputs: InputBuffer,
    pub snapshots: SnapshotSender,
    /// The nodes of `slots` that travel in snapshots.
    pub streams: BTreeMap<Slot, Rc<Entity>>,
    slots: FxHashMap<Slot, Rc<Entity>>,
    /// What it has asked for that is not here, both ways round.
    wanted_keys: FxHashMap<u64, Slot>,
    wanted_slots: FxHashMap<Slot, u64>,
    pub removals: Removals,
    last_slot: Slot,
    /// The nodes that it has been given in this tick.
    binds: usize,
    round_trip: RoundTrip,
    budgets: Budgets,
    last_complaint: Option<Tick>,
}

impl Connection {
    /// Has `slot` bound as soon as there is a node with this key.
    pub fn wait_for(&mut self, slot: Slot, key: u64) {
        self.wanted_slots.insert(slot, key);
        self.wanted_keys.insert(key, slot);
    }

    pub fn close(&mut self, slot: Slot) -> Option<Rc<Entity>> {
        self.removals.withheld.remove(&slot);
        if let Some(key) = self.wanted_slots.remove(&slot)
            && self.wanted_keys.get(&key) == Some(&slot)
        {
            self.wanted_keys.remove(&key);
        }
        self.streams.remove(&slot);
        self.snapshots.forget(slot);
        self.slots.remove(&slot)
    }
}

#[derive(Default)]
pub(super) struct Server {
    pub connections: RefCell<BTreeMap<i32, Connection>>,
    /// The part of a snapshot that is due.
    pub snapshot_due: Cell<f32>,
    /// How many more requests each peer may make, by any route. A full budget is not kept.
    request_budgets: RefCell<BTreeMap<i32, Budget>>,
    /// What inputs are read into, kept for its room.
    packet: RefCell<InputPacket>,
}

impl Server {
    pub fn input(&self, peer: i32, slot: Slot) -> Option<RemoteInput> {
        self.with(peer, |Connection { inputs, .. }| {
            Some(RemoteInput {
                frame: inputs.current().of(slot)?.clone(),
                is_repeat: inputs.is_repeat(),
            })
        })?
    }

    pub fn round_trip(&self, peer: i32) -> RoundTrip {
        self.with(peer, |connection| connection.round_trip).unwrap_or_default()
    }

    /// Whether a packet is within the limits of size and rate.
    pub fn admit(&self, hub: &Hub, peer: i32, channel: Channel, size: usize) -> bool {
        /// What even an empty packet of messages counts as, in bytes.
        const ENVELOPE: usize = 200;
        let refusal = {
            let mut connections = self.connections.borrow_mut();
            let budgets = &mut connections.entry(peer).or_default().budgets;
            let (largest, is_paid) = match channel {
                Channel::Messages => {
                    (LARGEST_MESSAGES, budgets.message_bytes.spend(size + ENVELOPE))
                }
                Channel::Stream | Channel::LargeStream => {
                    (LARGEST_INPUT, budgets.input_packets.spend(1))
                }
            };
            if size > largest {
                Some("a packet is too large")
            } else {
                (!is_paid).then_some("it sends too fast")
            }
        };
        refusal.inspect(|reason| self.refuse(hub, peer, reason)).is_none()
    }

    /// Whether a request is within its peer's limit of rate. Scripts may run.
    pub fn admit_request(&self, hub: &Hub, peer: i32) -> bool {
        let is_paid =
            self.request_budgets.borrow_mut().entry(peer).or_insert_with(twice_a_tick).spend(1);
        if !is_paid {
            self.refuse(hub, peer, "it sends requests too fast");
        }
        is_paid
    }

    /// Call once a tick, offline too.
    pub fn refill_request_budgets(&self) {
        self.request_budgets.borrow_mut().retain(|_, budget| {
            budget.refill(hub::delta());
            !budget.is_full()
        });
    }

    pub fn begin_tick(&self, hub: &Hub, inbox: Vec<Arrival>) {
        let peers = hub.peers();
        hub.relevance.begin_tick(peers.as_slice());
        self.keep_only(hub, peers.as_slice());
        let movers: Vec<_> = hub.directory.borrow().movers.values().cloned().collect();
        for mover in movers.iter().filter(|mover| mover.node().is_some()) {
            rewind::record_pose(mover);
            mover.replica().iter().for_each(|replica| replica.begin_tick());
        }
        let holds_messages = |arrival: &&Arrival| arrival.channel == Channel::Messages;
        for arrival in inbox.iter().filter(|arrival| !holds_messages(arrival)) {
            self.read_inputs(hub, arrival.sender, &arrival.bytes);
        }
        snapshots::send(hub);
        for arrival in inbox.iter().filter(holds_messages) {
            self.read_messages(hub, arrival.sender, &arrival.bytes);
        }
        hub.take_relevance_turns();
        if hub::now().is_multiple_of(REMOVAL_PERIOD) {
            hub.retry_withheld_removals();
        }
        let delta = hub::delta();
        let depth = (hub.settings.with(|settings| settings.input_delay) / delta).round() as usize;
        for connection in self.connections.borrow_mut().values_mut() {
            connection.inputs.advance(depth, delta);
            connection.binds = 0;
            connection.budgets.refill(delta);
        }
    }

    /// Forgets every client but these. Scripts may run.
    pub fn keep_only(&self, hub: &Hub, peers: &[i32]) {
        let gone: Vec<_> =
            self.connections.borrow_mut().extract_if(.., |peer, _| !peers.contains(peer)).collect();
        for (peer, connection) in gone {
            let mut entities: Vec<_> = connection.slots.into_values().collect();
            entities.sort_unstable_by_key(|entity| entity.serial.get());
            entities.iter().for_each(|entity| unsubscribe(entity, peer));
            // A client that leaves while it reloads its level has no copies.
            let all: Vec<_> = hub.directory.borrow().all.values().cloned().collect();
            for replica in all.iter().filter_map(|entity| entity.replica()) {
                replica.peer_disconnected(peer);
            }
        }
    }

    /// Binds a node that has come to the clients that are waiting for it. Scripts may run.
    pub fn add(&self, hub: &Hub, entity: &Rc<Entity>) {
        let waiting = self.waiting_for(entity.keys.get().unwrap_or_default());
        waiting.into_iter().for_each(|(peer, slot)| self.bind(hub, peer, slot, entity));
    }

    /// Tells the clients that are waiting for a node that it has been buried.
    pub fn answer_waiting_with_burial(
        &self,
        hub: &Hub,
        entity: &Entity,
        keys: [u64; 2],
        grave: Grave,
    ) {
        for (peer, slot) in self.waiting_for(keys) {
            let removal = Removal { keys, grave, disposal: disposal(entity, peer) };
            if entity.last_user.get() == Some(peer) {
                hub.send_removal(peer, slot, removal);
            } else {
                hub.send_removal_when_relevant(peer, slot, removal);
            }
        }
    }

    /// Each client that has asked for a node which is not here, and the slot that it asked with.
    fn waiting_for(&self, keys: [u64; 2]) -> Vec<(i32, Slot)> {
        let waiting = |(peer, connection): (&i32, &Connection)| {
            Some((*peer, *keys.iter().find_map(|key| connection.wanted_keys.get(key))?))
        };
        self.connections.borrow().iter().filter_map(waiting).collect()
    }

    /// Tells the clients of a node that has left the tree. Scripts may run.
    pub fn remove(&self, hub: &Hub, entity: &Entity) {
        let hidden_from = entity.hidden_from.take();
        for (peer, slot) in entity.subscribers.take() {
            let is_hidden = hidden_from.contains(&peer);
            let keys = entity.keys.get().unwrap_or_default();
            let Some(grave) = entity.grave.get() else {
                self.with(peer, |connection| connection.close(slot));
                if is_hidden {
                    // The copy stays hidden, and follows the next node that comes to its path.
                    self.with(peer, |connection| connection.wait_for(slot, keys[0]));
                } else {
                    hub.post(peer, Message::Gone(slot));
                }
                continue;
            };
            let removal = Removal { keys, grave, disposal: disposal(entity, peer) };
            if !is_hidden || entity.last_user.get() == Some(peer) {
                hub.send_removal(peer, slot, removal);
            } else {
                hub.send_removal_when_relevant(peer, slot, removal);
            }
        }
        entity.poses.borrow_mut().clear();
    }

    pub fn with<R>(&self, peer: i32, visit: impl FnOnce(&mut Connection) -> R) -> Option<R> {
        self.connections.borrow_mut().get_mut(&peer).map(visit)
    }

    /// Counts a refusal, and tells the game of at most one a second for each peer.
    pub fn refuse(&self, hub: &Hub, peer: i32, reason: &str) {
        hub.figures.borrow_mut().refusals += 1;
        let is_news = self.with(peer, |Connection { last_complaint, .. }| {
            let age =
                last_complaint.map(|last| hub::now().saturating_sub(last) as f32 * hub::delta());
            let is_news = age.is_none_or(|age| age >= COMPLAINT_PERIOD);
            if is_news {
                *last_complaint = Some(hub::now());
            }
            is_news
        });
        if is_news == Some(true) {
            hub.emit("packet_refused", &[peer.to_variant(), reason.to_variant()]);
        }
    }

    fn read_inputs(&self, hub: &Hub, peer: i32, bytes: &[u8]) {
        let is_malformed = self.packet.borrow_mut().read(bytes).is_err();
        if is_malformed {
            return self.refuse(hub, peer, "an input is malformed");
        }
        let packet = self.packet.borrow();
        self.with(peer, |connection| {
            if connection.handshake == Handshake::Agreed {
                connection.inputs.receive(packet.tick, packet.inputs());
                if let Some(tick) = connection.snapshots.acknowledge(packet.acks) {
                    // A snapshot leaves on the tick after its own.
                    connection.round_trip.measure(tick + 1, hub::now());
                }
            }
        });
    }

    fn read_messages(&self, hub: &Hub, peer: i32, bytes: &[u8]) {
        let Ok(messages) = hub.read_messages(peer, bytes, LARGEST_MESSAGES) else {
            return self.refuse(hub, peer, "a message is malformed");
        };
        messages.into_iter().for_each(|message| self.read_message(hub, peer, message));
    }

    fn read_message(&self, hub: &Hub, peer: i32, message: Message) {
        let Some(handshake) = self.with(peer, |connection| connection.handshake) else { return };
        match (message, handshake) {
            (Message::Hello(greeting), Handshake::Awaited) => {
                hub.send_hello(peer);
                let handshake = hub.shake_hands(peer, greeting);
                self.with(peer, |connection| connection.handshake = handshake);
            }
            // The client asks again until it has an answer.
            (Message::Hello(_), _) => hub.send_hello(peer),
            (Message::Ask(slot, key), Handshake::Agreed) => self.answer(hub, peer, slot, key),
            (Message::Leave(slot), Handshake::Agreed) => {
                if let Some(entity) = self.with(peer, |connection| connection.close(slot)).flatten()
                {
                    if disposal(&entity, peer) == Disposal::Free {
                        entity.reloaded_by.borrow_mut().push(peer);
                    }
                    unsubscribe(&entity, peer);
                }
            }
            (Message::Mail(slot, mail), Handshake::Agreed) => self.deliver(hub, peer, slot, &mail),
            _ => self.refuse(hub, peer, "a message is out of place"),
        }
    }

    fn answer(&self, hub: &Hub, peer: i32, slot: Slot, key: u64) {
        let most_binds = MAX_RELOADS * hub.directory.borrow().all.len().max(1);
        let is_allowed = self.with(peer, |connection| {
            let has_room = connection.slots.len() + connection.wanted_slots.len() < MAX_SLOTS
                && connection.binds < most_binds;
            let is_new = slot > connection.last_slot;
            connection.last_slot = connection.last_slot.max(slot);
            has_room && is_new
        });
        if is_allowed != Some(true) {
            return self.refuse(hub, peer, "it asks for too many nodes");
        }
        if hub.directory.borrow().grave(key).is_some() {
            // A node may have been spawned under that name since the last step.
            directory::settle_moves();
        }
        let found = hub.directory.borrow().by_key.get(&key).cloned();
        let grave = hub.directory.borrow().grave(key);
        match (found, grave) {
            (Some(entity), _) if entity.slot_of(peer).is_none() => {
                self.bind(hub, peer, slot, &entity)
            }
            (None, Some(grave)) => {
                let removal = Removal { keys: [key; 2], grave, disposal: Disposal::SetAside };
                hub.send_removal_when_relevant(peer, slot, removal);
            }
            _ => {
                self.with(peer, |connection| connection.wait_for(slot, key));
                hub.post(peer, Message::Unknown(slot));
            }
        }
    }

    fn bind(&self, hub: &Hub, peer: i32, slot: Slot, entity: &Rc<Entity>) {
        if entity.slot_of(peer).is_some() {
            return;
        }
        self.with(peer, |connection| {
            connection.close(slot);
            connection.binds += 1;
            connection.slots.insert(slot, entity.clone());
            if entity.traffic.get() != Traffic::Mail {
                connection.streams.insert(slot, entity.clone());
            }
        });
        entity.subscribers.borrow_mut().push((peer, slot));
        hub.post(peer, Message::Bound(slot, entity.serial.get()));
        if let Some(replica) = entity.replica() {
            replica.subscribed(peer);
        }
    }

    fn deliver(&self, hub: &Hub, peer: i32, slot: Slot, mail: &[u8]) {
        if !self.admit_request(hub, peer) {
            return;
        }
        if mail.len() > LARGEST_MAIL {
            return self.refuse(hub, peer, "a request is too large");
        }
        let replica = self.with(peer, |connection| connection.slots.get(&slot)?.replica());
        if replica.flatten().is_some_and(|replica| !replica.receive(peer, mail)) {
            self.refuse(hub, peer, "a request is malformed, or not its to make");
        }
    }
}

/// What a client is to do with its copy of a node that has been removed.
fn disposal(entity: &Entity, peer: i32) -> Disposal {
    if entity.reloaded_by.borrow().contains(&peer) { Disposal::SetAside } else { Disposal::Free }
}

fn unsubscribe(entity: &Entity, peer: i32) {
    entity.subscribers.borrow_mut().retain(|(own, _)| *own != peer);
    entity.set_hidden_from(peer, false);
    if let Some(replica) = entity.replica() {
        replica.unsubscribed(peer);
    }
}
