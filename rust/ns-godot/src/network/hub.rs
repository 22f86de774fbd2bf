//! All that is kept for one multiplayer API, and its part in the tick.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{Engine, MultiplayerApi, MultiplayerPeer, SceneMultiplayer};
use godot::prelude::*;
use ns_net::{Difference, Greeting, Meter, PROTOCOL, Settings, Tick};

use super::class::NsNetwork;
use super::client::Client;
use super::directory::{self, Directory};
use super::entity::Entity;
use super::messaging::Messaging;
use super::names::Naming;
use super::relevance::Relevance;
use super::server::Server;
use super::server_only::{Caller, set_caller};
use super::transport::{Arrival, Channel, NsTransport};
use super::{Role, SERVER, monitors};
use crate::support::report;
use crate::support::settings::SharedSettings;
use crate::support::tree::lineage;

thread_local! {
    static HUBS: RefCell<Vec<Rc<Hub>>> = RefCell::default();
    static IS_IN_TICK: Cell<bool> = const { Cell::new(false) };
}

/// One connection, from its start to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Session {
    peer: InstanceId,
    own_id: i32,
}

/// What has come of the other end's hello.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Handshake {
    #[default]
    Awaited,
    Agreed,
    /// The two cannot play together, and exchange nothing.
    Mismatched,
}

#[derive(Default)]
pub(super) struct Figures {
    pub sent: Meter,
    pub received: Meter,
    pub corrections: i64,
    pub refusals: i64,
    pub last_correction: VarDictionary,
}

pub(super) struct Hub {
    api: InstanceId,
    root: Cell<InstanceId>,
    transport: Cell<Option<InstanceId>>,
    session: Cell<Option<Session>>,
    inbox: RefCell<Vec<Arrival>>,
    pub messaging: Messaging,
    pub face: Gd<NsNetwork>,
    pub settings: SharedSettings<Settings>,
    pub filter: Rc<RefCell<Option<Callable>>>,
    pub relevance: Relevance,
    pub naming: Naming,
    pub directory: RefCell<Directory>,
    pub server: Server,
    pub client: Client,
    pub figures: RefCell<Figures>,
}

impl Hub {
    /// The hub of a node in the tree.
    pub fn of(node: &Gd<Node>) -> Option<Rc<Self>> {
        let api = node.get_multiplayer()?;
        if let Some(hub) = all().into_iter().find(|hub| hub.api == api.instance_id()) {
            if hub.root().is_none() {
                hub.root.set(root_of(node, &api));
            }
            return Some(hub);
        }
        let hub = Rc::new_cyclic(|weak| {
            let face = NsNetwork::on(weak.clone());
            let settings = face.bind().settings.clone();
            let filter = face.bind().shared_filter();
            Self {
                api: api.instance_id(),
                root: Cell::new(root_of(node, &api)),
                transport: Cell::default(),
                session: Cell::default(),
                inbox: RefCell::default(),
                messaging: Messaging::default(),
                face,
                settings,
                filter,
                relevance: Relevance::default(),
                naming: Naming::default(),
                directory: RefCell::default(),
                server: Server::default(),
                client: Client::default(),
                figures: RefCell::default(),
            }
        });
        HUBS.with_borrow_mut(|hubs| hubs.push(hub.clone()));
        hub.follow_session();
        Some(hub)
    }

    pub fn root(&self) -> Option<Gd<Node>> {
        Gd::<Node>::try_from_instance_id(self.root.get()).ok().filter(|root| root.is_inside_tree())
    }

    /// Whether `node`, which is in the tree, belongs to this hub's API.
    pub fn serves(&self, node: &Node) -> bool {
        node.get_multiplayer().is_some_and(|api| api.instance_id() == self.api)
    }

    pub fn is_server(&self) -> bool {
        self.session.get().is_some_and(|session| session.own_id == SERVER)
    }

    pub fn is_client(&self) -> bool {
        self.session.get().is_some_and(|session| session.own_id != SERVER)
    }

    pub fn own_id(&self) -> i32 {
        self.session.get().map_or(SERVER, |session| session.own_id)
    }

    /// The peers that can be sent to.
    pub fn peers(&self) -> PackedInt32Array {
        let is_live = self.session.get().is_some() && self.present_session() == self.session.get();
        self.api().filter(|_| is_live).map(|api| api.get_peers()).unwrap_or_default()
    }

    pub fn round_trip(&self, peer: i32) -> f32 {
        let trip =
            if self.is_client() { self.client.round_trip() } else { self.server.round_trip(peer) };
        trip.ticks() as f32 * delta()
    }

    /// Gives a node that is new here the role that it starts with. Scripts may run.
    pub fn introduce(&self, entity: &Rc<Entity>) {
        entity.set_role(if self.is_client() { Role::Waiting } else { Role::Authority });
        self.client.ask(self, entity);
    }

    /// Keeps a packet for the next tick, unless it is the word to [hurry](Self::hurry).
    pub fn receive(self: &Rc<Self>, sender: i32, channel: Channel, packet: &[u8]) {
        self.follow_session();
        self.figures.borrow_mut().received.add(packet.len());
        let is_admitted = if self.is_server() {
            self.server.admit(self, sender, channel, packet.len())
        } else {
            // The server relays what one client addresses to another.
            sender == SERVER
        };
        if !is_admitted {
            return;
        }
        let is_mail = |channel| channel == Channel::Messages;
        let is_hurried = self.is_client() && is_mail(channel) && packet.is_empty();
        if is_hurried {
            let mail = self.inbox.borrow_mut().extract_if(.., |it| is_mail(it.channel)).collect();
            self.client.begin_tick(self, mail);
        } else {
            self.inbox.borrow_mut().push(Arrival { sender, channel, bytes: packet.to_vec() });
        }
    }

    /// Sends all mail now, and an empty packet, on which `peers` read theirs without waiting for a tick.
    pub fn hurry(&self, peers: &[i32]) {
        self.flush();
        peers.iter().for_each(|peer| self.send(*peer, Channel::Messages, &PackedByteArray::new()));
    }

    /// Judges a peer's greeting, and tells the game of a mismatch.
    pub fn shake_hands(&self, peer: i32, greeting: Greeting) -> Handshake {
        let Some(reason) = own_greeting().mismatch(greeting) else { return Handshake::Agreed };
        report::error(
            &self.face,
            format_args!("peer {peer} gets no state and gives none: {reason}"),
        );
        self.emit("mismatch_found", &[peer.to_variant(), reason.to_variant()]);
        Handshake::Mismatched
    }

    pub fn note_correction(&self, entity: &Entity, difference: &Difference, distance: f32) {
        let mut report = VarDictionary::new();
        report.set("node", &entity.node().to_variant());
        report.set("tick", entity.newest.get().unwrap_or_default());
        report.set("field", difference.field.as_str());
        report.set("amount", difference.amount);
        report.set("distance", distance);
        {
            let mut figures = self.figures.borrow_mut();
            figures.corrections += 1;
            figures.last_correction = report.duplicate_shallow();
        }
        self.emit("corrected", &[report.to_variant()]);
    }

    pub fn emit(&self, signal: &str, arguments: &[Variant]) {
        self.face.clone().upcast::<Object>().emit_signal(signal, arguments);
    }

    fn api(&self) -> Option<Gd<MultiplayerApi>> {
        Gd::try_from_instance_id(self.api).ok()
    }

    pub fn multiplayer_peer(&self) -> Option<Gd<MultiplayerPeer>> {
        self.api()?.get_multiplayer_peer()
    }

    pub fn transport(&self) -> Option<Gd<Node>> {
        Gd::<Node>::try_from_instance_id(self.transport.get()?)
            .ok()
            .filter(|it| it.is_inside_tree())
    }

    fn present_session(&self) -> Option<Session> {
        let peer = self.multiplayer_peer()?;
        let is_live = !peer.is_class("OfflineMultiplayerPeer")
            && peer.get_connection_status() != ConnectionStatus::DISCONNECTED;
        is_live.then(|| Session { peer: peer.instance_id(), own_id: peer.get_unique_id() })
    }

    /// Starts afresh if the connection is not the one that it was. Scripts may run.
    fn follow_session(self: &Rc<Self>) {
        let (session, former_id) = (self.present_session(), self.own_id());
        if self.session.replace(session) == session {
            return;
        }
        self.inbox.take();
        self.messaging.reset();
        self.figures.take();
        self.client.reset();
        self.server.keep_only(self, &[]);
        self.relevance.begin_tick(&[]);
        let entities: Vec<_> = self.directory.borrow().all.values().cloned().collect();
        entities.iter().for_each(|entity| self.introduce(entity));
        if session.is_some() {
            monitors::add();
        }
        if former_id != self.own_id() {
            let ids = [former_id, self.own_id()];
            entities.iter().for_each(|entity| entity.announce_control_if_among(ids));
        }
    }

    fn begin_tick(self: &Rc<Self>) {
        if let (None, Some(mut root)) = (self.transport(), self.root()) {
            self.transport.set(Some(NsTransport::add(self, &mut root).instance_id()));
        }
        self.follow_session();
        self.server.refill_request_budgets();
        if self.session.get().is_none() {
            return;
        }
        {
            let figures = &mut *self.figures.borrow_mut();
            figures.sent.advance(delta());
            figures.received.advance(delta());
        }
        self.tend_connections();
        let inbox = self.inbox.take();
        if self.is_server() {
            self.relevance.synchronizers.watch(self);
            self.server.begin_tick(self, inbox);
        } else {
            self.client.begin_tick(self, inbox);
        }
    }
}

/// The node that the API's paths start from.
fn root_of(node: &Gd<Node>, api: &Gd<MultiplayerApi>) -> InstanceId {
    let path = api.clone().try_cast::<SceneMultiplayer>().ok().map(|api| api.get_root_path());
    let topmost = || {
        let above = lineage(Some(node.clone()));
        above.take_while(|node| node.get_multiplayer().as_ref() == Some(api)).last()
    };
    let root = path.and_then(|path| node.get_node_or_null(&path)).or_else(topmost);
    root.as_ref().unwrap_or(node).instance_id()
}

pub(super) fn own_greeting() -> Greeting {
    let tick_rate = Engine::singleton().get_physics_ticks_per_second().cast_unsigned();
    Greeting { protocol: PROTOCOL, tick_rate }
}

pub(super) fn all() -> Vec<Rc<Hub>> {
    HUBS.with_borrow(Vec::clone)
}

/// This machine's tick.
pub fn now() -> Tick {
    Engine::singleton().get_physics_frames() as Tick
}

/// The real time from tick to tick, in seconds.
pub fn delta() -> f32 {
    (Engine::singleton().get_physics_ticks_per_second() as f32).recip()
}

/// Gives the tree's own API a hub, so that a server has one before it has any level.
pub fn start(root: &Gd<Node>) {
    Hub::of(root);
    begin_tick();
}

pub fn begin_tick() {
    let dead: Vec<_> =
        HUBS.with_borrow_mut(|hubs| hubs.extract_if(.., |hub| hub.api().is_none()).collect());
    for hub in dead {
        hub.follow_session();
        hub.transport().into_iter().for_each(|mut transport| transport.queue_free());
        hub.directory.borrow().all.values().for_each(directory::note_move);
    }
    all().iter().for_each(Hub::begin_tick);
    IS_IN_TICK.set(true);
}

/// Whether it is between [`begin_tick`] and [`after_step`].
pub(super) fn is_in_tick() -> bool {
    IS_IN_TICK.get()
}

pub fn before_step() {
    // A script may have connected in this tick, and a new client must not step as its own server.
    all().iter().for_each(Hub::follow_session);
    set_caller(Caller::Step);
    all().iter().for_each(|hub| hub.client.set_aside.update());
    directory::settle_moves();
    all().iter().filter(|hub| hub.is_client()).for_each(|hub| hub.client.before_step(hub));
}

pub fn after_step() {
    IS_IN_TICK.set(false);
    set_caller(Caller::Game);
    all().iter().for_each(|hub| hub.flush());
}

pub fn draw() {
    all().iter().filter(|hub| hub.is_client()).for_each(|hub| hub.client.draw(hub));
}

/// Lets go of every engine object while the engine still runs.
pub fn shut_down() {
    monitors::remove();
    directory::forget_moves();
    HUBS.take();
}
