//! Sessions: the server's and the client's side of a multiplayer game, for any kind of node.
//!
//! A node holds a [`NetworkHandle`], and its simulation implements [`Replicated`]. The session knows
//! nothing else of it. Peers match their copies of a node by its path:
//!
//! 1. A client greets the server, and the two check that they have the same protocol.
//! 2. The client gives each of its nodes a [`NetId`](crate::NetId), and subscribes to it by its path.
//! 3. From then on the server sends that node's state, and with it the [`Role`] of the client's copy.
//!
//! The engine is reached only through the traits [`SceneTree`] and [`Multiplayer`].

mod client;
mod controller;
mod directory;
mod handle;
mod host;
mod messaging;
mod names;
mod network;
mod node_frame;
mod replica;
mod replicated;
mod server;

use std::cell::{Cell, Ref, RefCell};
use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId, SERVER, Tick};

use self::client::Client;
pub use self::controller::{Controller, ControllerError};
use self::directory::Directory;
pub use self::handle::NetworkHandle;
pub use self::host::{Channel, ConnectionId, Multiplayer, PlaceInTree, SceneTree, SessionEvent};
use self::messaging::Messaging;
pub use self::network::{Caller, Network};
use self::replica::Replica;
pub use self::replicated::{Audience, RemoteInput, Replicated, Role, SyncMode};
use self::server::Server;
use crate::{Difference, Greeting, NetworkSettings, PROTOCOL, RateMeter, ReplicaId};

/// What has come of the other end's greeting.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Handshake {
    #[default]
    Awaited,
    Agreed,
    /// The two cannot play together, and exchange nothing.
    Mismatched,
}

/// A packet that waits for the next tick.
struct IncomingPacket {
    sender: PeerId,
    channel: Channel,
    bytes: Vec<u8>,
}

/// Describes one prediction that the server has disagreed with.
#[derive(Clone, Debug, PartialEq)]
pub struct Correction {
    /// The node, unless it had left the tree.
    pub node: Option<ObjectId>,
    /// The server's tick of the state that differed.
    pub tick: Tick,
    /// The first field that differed.
    pub difference: Difference,
    /// How far the correction moved the node, in metres.
    pub distance: f32,
}

/// Measurements of the present connection.
#[derive(Default)]
pub struct Statistics {
    /// The bytes that are sent.
    pub sent: RateMeter,
    /// The bytes that are received.
    pub received: RateMeter,
    /// On a client: how many predictions the server has disagreed with.
    pub corrections: i64,
    /// On a client: the last of those.
    pub last_correction: Option<Correction>,
    /// On the server: how many packets and requests it has dropped.
    pub refusals: i64,
}

/// All that is kept for one multiplayer API. It is a server, a client or offline, as the API is.
pub struct Session {
    network: Weak<Network>,
    tree: Rc<dyn SceneTree>,
    multiplayer: Box<dyn Multiplayer>,
    /// The id of the multiplayer API.
    api: ObjectId,
    /// The node at which the paths of replicated nodes start.
    root: Cell<ObjectId>,
    connection: Cell<Option<ConnectionId>>,
    inbox: RefCell<Vec<IncomingPacket>>,
    messaging: Messaging,
    directory: RefCell<Directory>,
    server: Server,
    client: Client,
    statistics: RefCell<Statistics>,
}

impl Session {
    fn new(
        network: &Rc<Network>,
        tree: Rc<dyn SceneTree>,
        api: ObjectId,
        root: ObjectId,
    ) -> Rc<Self> {
        Rc::new_cyclic(|session| Self {
            network: Rc::downgrade(network),
            multiplayer: tree.open_multiplayer(api, session.clone()),
            tree,
            api,
            root: Cell::new(root),
            connection: Cell::default(),
            inbox: RefCell::default(),
            messaging: Messaging::default(),
            directory: RefCell::default(),
            server: Server::default(),
            client: Client::default(),
            statistics: RefCell::default(),
        })
    }

    /// The engine's side of this session.
    pub fn multiplayer(&self) -> &dyn Multiplayer {
        &*self.multiplayer
    }

    /// The node at which paths start, while it is in the tree.
    pub fn root(&self) -> Option<ObjectId> {
        let root = self.root.get();
        self.tree.is_in_tree(root).then_some(root)
    }

    /// Whether this machine is the server of a connection. Offline, it is not.
    pub fn is_server(&self) -> bool {
        self.connection.get().is_some() && self.local_peer() == SERVER
    }

    /// Whether this machine is a client.
    pub fn is_client(&self) -> bool {
        self.local_peer() != SERVER
    }

    /// This machine's id. Offline, it is the server's.
    pub fn local_peer(&self) -> PeerId {
        self.connection.get().map_or(SERVER, |connection| connection.local_peer)
    }

    /// The peers that can be sent to. There are none in a connection that has not been noticed yet.
    pub fn peers(&self) -> Vec<PeerId> {
        let connection = self.connection.get();
        let is_live = connection.is_some() && self.multiplayer.connection() == connection;
        if is_live { self.multiplayer.peers() } else { Vec::new() }
    }

    /// The time to `peer` and back, in seconds. A client knows only that to the server.
    pub fn round_trip(&self, peer: PeerId) -> f32 {
        let round_trip =
            if self.is_client() { self.client.round_trip() } else { self.server.round_trip(peer) };
        round_trip.ticks() as f32 * self.tick_duration()
    }

    /// The measurements of the present connection.
    pub fn statistics(&self) -> Ref<'_, Statistics> {
        self.statistics.borrow()
    }

    /// On a client: the server's tick on which the present input will run.
    pub fn predicted_tick(&self) -> Option<i64> {
        self.client.predicted_tick(self.now())
    }

    /// On a client: the server's tick, with a fraction, at which observers are on the screen.
    pub fn drawn_tick(&self) -> Option<f64> {
        self.client.drawn_tick()
    }

    /// Notes that a frame is drawn `fraction` of the way from the last tick to the next.
    /// `is_interpolated` says whether the engine draws every node between its last two ticks.
    pub fn note_frame(&self, fraction: f64, is_interpolated: bool) {
        self.client.note_frame(fraction, is_interpolated);
    }

    /// The replicated moving bodies, each with an id that no other body has had in this session.
    pub fn bodies(&self) -> Vec<(ReplicaId, ObjectId)> {
        let directory = self.directory.borrow();
        directory.bodies.iter().map(|(id, body)| (*id, body.node.get())).collect()
    }

    /// The nearest replicated moving body at or above `node`, as [`Self::bodies`] lists it.
    pub fn body_above(&self, node: ObjectId) -> Option<(ReplicaId, ObjectId)> {
        let body = self.replica_above(node, Replica::is_body)?;
        Some((body.id.get(), body.node.get()))
    }

    /// Takes a packet from the transport, and keeps it for the next tick. Scripts may run.
    pub fn receive(&self, sender: PeerId, channel: Channel, packet: &[u8]) {
        self.update_connection();
        self.statistics.borrow_mut().received.add(packet.len());
        let is_admitted = if self.is_server() {
            self.admit_packet(sender, channel, packet.len())
        } else {
            // The server relays what one client addresses to another, and that must not count.
            sender == SERVER
        };
        if !is_admitted {
            return;
        }
        // An empty packet of messages comes from `send_messages_urgently`.
        if self.is_client() && channel == Channel::Messages && packet.is_empty() {
            let holds_messages = |packet: &mut IncomingPacket| packet.channel == Channel::Messages;
            let messages = self.inbox.borrow_mut().extract_if(.., holds_messages).collect();
            self.client.read_packets(self, messages);
        } else {
            self.inbox.borrow_mut().push(IncomingPacket {
                sender,
                channel,
                bytes: packet.to_vec(),
            });
        }
    }

    /// This session's part at the start of a tick. Scripts may run.
    fn exchange_packets(&self) {
        self.multiplayer.begin_tick(self);
        self.update_connection();
        let tick_duration = self.tick_duration();
        self.server.refill_request_limits(tick_duration);
        if self.connection.get().is_none() {
            return;
        }
        self.statistics.borrow_mut().sent.advance(tick_duration);
        self.statistics.borrow_mut().received.advance(tick_duration);
        self.update_reliable_channels();
        let inbox = self.inbox.take();
        if self.is_server() {
            self.serve(inbox);
        } else {
            self.client.read_packets(self, inbox);
        }
    }

    /// Starts afresh if the connection is not the one that it was. Scripts may run.
    fn update_connection(&self) {
        let former_peer = self.local_peer();
        let connection = self.multiplayer.connection();
        if self.connection.replace(connection) == connection {
            return;
        }
        self.inbox.take();
        self.messaging.reset();
        self.statistics.take();
        self.client.reset(&*self.tree);
        self.drop_clients_except(&[]);
        self.server.relevance.begin_tick(&[]);

        let replicas = self.replicas();
        for replica in &replicas {
            self.give_first_role(replica);
        }
        if connection.is_some() {
            self.notify(SessionEvent::Connected);
        }
        let local_peer = self.local_peer();
        if former_peer != local_peer {
            for replica in &replicas {
                let controller = replica.controlling_peer();
                if controller == Some(former_peer) || controller == Some(local_peer) {
                    self.notify(SessionEvent::ControlChanged(replica.node.get()));
                }
            }
        }
    }

    /// Files a node that has entered the tree or has another path now. Scripts may run.
    fn add_replica(self: &Rc<Self>, replica: &Rc<Replica>) {
        let Some(root) = self.root() else { return };
        let node = replica.node.get();
        let is_new = replica.session().is_none();
        if is_new {
            if self.directory.borrow().by_node.contains_key(&node) {
                return self.notify(SessionEvent::ReplicatedTwice(node));
            }
            replica.session.replace(Rc::downgrade(self));
            let is_playable = replica.is_body() || replica.player().is_some();
            self.directory.borrow_mut().add(replica, is_playable);
        }
        let path = ns_core::key(&self.tree.path(root, node));
        self.directory.borrow_mut().set_path(replica, path);
        if replica.tombstone.get().is_none() {
            self.restore_copies_at(path);
        }
        self.subscribe_waiting_clients(replica);
        if is_new {
            self.give_first_role(replica);
        }
    }

    /// Drops a node that has left the tree, and tells the peers. Scripts may run.
    fn remove_replica(&self, replica: &Rc<Replica>) {
        self.directory.borrow_mut().remove(replica, &*self.tree);
        self.announce_despawn(replica);
        self.client.unsubscribe(self, replica);
        replica.former_session.replace(replica.session.take());
    }

    /// Gives a node the role that it starts with. A client also asks for its state. Scripts may run.
    fn give_first_role(&self, replica: &Rc<Replica>) {
        replica.set_role(if self.is_client() { Role::Waiting } else { Role::Authority });
        self.client.subscribe(self, replica);
    }

    /// Checks a peer's greeting, and tells the game of a mismatch. Scripts may run.
    fn check_greeting(&self, peer: PeerId, greeting: Greeting) -> Handshake {
        let Some(reason) = self.greeting().mismatch(greeting) else { return Handshake::Agreed };
        self.notify(SessionEvent::Mismatch { peer, reason });
        Handshake::Mismatched
    }

    fn greeting(&self) -> Greeting {
        Greeting { protocol: PROTOCOL, tick_rate: self.tree.tick_rate() }
    }

    /// A copy of the list of all replicas, which scripts cannot disturb.
    fn replicas(&self) -> Vec<Rc<Replica>> {
        self.directory.borrow().all.values().cloned().collect()
    }

    /// The nearest replicated node at or above `node` that `is_wanted` accepts.
    fn replica_above(
        &self,
        node: ObjectId,
        is_wanted: fn(&Replica) -> bool,
    ) -> Option<Rc<Replica>> {
        let directory = self.directory.borrow();
        let mut replicas = self.tree.ancestry(node).filter_map(|node| directory.by_node.get(&node));
        replicas.find(|replica| is_wanted(replica)).cloned()
    }

    fn notify(&self, event: SessionEvent) {
        self.multiplayer.notify(event);
    }

    fn settings(&self) -> NetworkSettings {
        self.multiplayer.settings()
    }

    fn now(&self) -> Tick {
        self.tree.tick()
    }

    fn tick_duration(&self) -> f32 {
        self.tree.tick_duration()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.client.set_aside.clear(&*self.tree);
    }
}
