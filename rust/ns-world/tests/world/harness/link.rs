//! The links between the server and its clients, and each machine's end of them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId, SERVER};
use ns_net::{
    Channel, ConnectionId, Delivery, LinkSettings, LossyLink, Multiplayer, NetworkSettings,
    SessionEvent,
};

use super::DELTA;

pub struct Packet {
    pub sender: PeerId,
    pub channel: Channel,
    pub bytes: Vec<u8>,
}

/// One lossy link in each direction for each client.
pub struct Wires {
    settings: LinkSettings,
    seed: u64,
    seconds: Cell<f64>,
    /// The links, by sender and receiver.
    links: RefCell<BTreeMap<(PeerId, PeerId), LossyLink<Packet>>>,
}

impl Wires {
    pub fn new(settings: LinkSettings, seed: u64) -> Self {
        Self { settings, seed, seconds: Cell::default(), links: RefCell::default() }
    }

    pub fn connect(&self, client: PeerId) {
        for (sender, receiver) in [(SERVER, client), (client, SERVER)] {
            let mut link = LossyLink::default();
            link.reseed(self.seed << 32 | (sender as u64) << 16 | receiver as u64);
            self.links.borrow_mut().insert((sender, receiver), link);
        }
    }

    pub fn disconnect(&self, client: PeerId) {
        self.links.borrow_mut().retain(|(from, to), _| *from != client && *to != client);
    }

    /// Lets a tick pass. Returns the packets that have arrived, each with its receiver.
    pub fn advance(&self) -> Vec<(PeerId, Packet)> {
        self.seconds.update(|seconds| seconds + f64::from(DELTA));
        let mut arrived = Vec::new();
        for ((_, receiver), link) in self.links.borrow_mut().iter_mut() {
            while let Some(packet) = link.receive(self.seconds.get()) {
                arrived.push((*receiver, packet));
            }
        }
        arrived
    }
}

type VisibilityFilter = Box<dyn Fn(ObjectId, PeerId) -> bool>;

/// One machine's end of the links, and what a game would set and hear through `NsNetwork`.
pub struct Machine {
    id: PeerId,
    wires: Rc<Wires>,
    pub settings: RefCell<NetworkSettings>,
    pub visibility_filter: RefCell<Option<VisibilityFilter>>,
    /// While this is on, all that the machine sends is lost.
    pub is_muted: Cell<bool>,
    /// All that the session has told the game.
    pub events: RefCell<Vec<SessionEvent>>,
}

impl Machine {
    pub(super) fn new(id: PeerId, wires: Rc<Wires>) -> Self {
        Self {
            id,
            wires,
            settings: RefCell::default(),
            visibility_filter: RefCell::default(),
            is_muted: Cell::default(),
            events: RefCell::default(),
        }
    }

    /// This machine's id. A client whose link has gone is its own server.
    pub fn local_peer(&self) -> PeerId {
        if self.is_connected() { self.id } else { SERVER }
    }

    /// Sends any bytes, as a session does, or as a cheating client would.
    pub fn send(&self, peer: PeerId, channel: Channel, bytes: &[u8]) {
        if self.is_muted.get() {
            return;
        }
        let packet = Packet { sender: self.id, channel, bytes: bytes.to_vec() };
        let delivery =
            if channel == Channel::Stream { Delivery::Unreliable } else { Delivery::Reliable };
        if let Some(link) = self.wires.links.borrow_mut().get_mut(&(self.id, peer)) {
            link.send(packet, delivery, self.wires.seconds.get(), &self.wires.settings);
        }
    }

    fn is_connected(&self) -> bool {
        self.id == SERVER || self.wires.links.borrow().contains_key(&(self.id, SERVER))
    }
}

/// A machine, as its session sees it.
pub(super) struct MachineApi(pub Rc<Machine>);

impl Multiplayer for MachineApi {
    fn exists(&self) -> bool {
        true
    }

    fn settings(&self) -> NetworkSettings {
        self.0.settings.borrow().clone()
    }

    fn notify(&self, event: SessionEvent) {
        self.0.events.borrow_mut().push(event);
    }

    fn connection(&self) -> Option<ConnectionId> {
        let connection = ConnectionId { transport: ObjectId::default(), local_peer: self.0.id };
        self.0.is_connected().then_some(connection)
    }

    fn peers(&self) -> Vec<PeerId> {
        let links = self.0.wires.links.borrow();
        links.keys().filter(|(from, _)| *from == self.0.id).map(|(_, to)| *to).collect()
    }

    fn has_room(&self, _: PeerId, _: Channel, _: usize) -> bool {
        true
    }

    fn send(&self, peer: PeerId, channel: Channel, packet: &[u8]) {
        self.0.send(peer, channel, packet);
    }

    fn disconnect(&self, peer: PeerId) {
        self.0.wires.disconnect(if peer == SERVER { self.0.id } else { peer });
    }

    fn limits_visibility(&self) -> bool {
        self.0.visibility_filter.borrow().is_some()
    }

    fn is_hidden_by_engine(&self, _: ObjectId, _: PeerId) -> bool {
        false
    }

    fn passes_filter(&self, node: ObjectId, peer: PeerId) -> bool {
        self.0.visibility_filter.borrow().as_ref().is_none_or(|filter| filter(node, peer))
    }
}
