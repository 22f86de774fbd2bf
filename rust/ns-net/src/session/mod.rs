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
mod recording;
mod replica;
mod replicated;
mod server;
mod spawning;
mod things;

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use ns_core::{ObjectId, PeerId, SERVER, Tick};

use self::client::{Branch, ServerConnection};
pub use self::controller::{Controller, ControllerError};
use self::directory::{Directory, Replicas};
pub use self::handle::NetworkHandle;
pub use self::host::{Channel, ConnectionId, Multiplayer, PlaceInTree, SceneTree, SessionEvent};
pub use self::network::{Caller, Network};
use self::recording::RecorderTap;
pub use self::recording::{Playback, PlaybackScope, Recorder, RecordingError, RecordingReader};
use self::replica::Replica;
pub use self::replicated::{Audience, RemoteInput, Replicated, Role, Sharing, SyncMode};
pub use self::server::Past;
use self::server::Server;
pub use self::spawning::SpawnNotice;
use self::things::RestoredBranch;
pub use self::things::{RestoreNotice, Thing};
use crate::{Difference, Message, NetworkSettings, RateMeter, ReliableChannel};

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
    /// On a client: how many ticks its last rollback has replayed, and how long that took.
    pub last_replay: (Tick, Duration),
    /// On the server: how many packets and requests it has dropped.
    pub refusals: i64,
}

/// All that is kept for one multiplayer API. It is a server, a client or offline, as the API is.
pub struct Session {
    network: Weak<Network>,
    tree: Rc<dyn SceneTree>,
    /// The engine's side of this session.
    pub multiplayer: Box<dyn Multiplayer>,
    /// The id of the multiplayer API.
    api: ObjectId,
    /// The node at which the paths of replicated nodes start.
    root: Cell<ObjectId>,
    connection: Cell<Option<ConnectionId>>,
    inbox: RefCell<Vec<IncomingPacket>>,
    /// The reliable messages of this tick, for each peer.
    outbox: RefCell<BTreeMap<PeerId, Vec<Message>>>,
    channels: RefCell<BTreeMap<PeerId, ReliableChannel>>,
    directory: RefCell<Directory>,
    server: Server,
    client: RefCell<ServerConnection>,
    /// On a client: its copies of nodes that the server has removed, and may yet bring back.
    set_aside: RefCell<Vec<Branch>>,
    /// On the server: the branches that checkpoints have made again.
    restored: RefCell<Vec<RestoredBranch>>,
    recorder_tap: RecorderTap,
    statistics: RefCell<Statistics>,
}

impl Session {
    fn new(
        network: &Rc<Network>,
        api: ObjectId,
        root: ObjectId,
        open_multiplayer: impl FnOnce(Weak<Self>) -> Box<dyn Multiplayer>,
    ) -> Rc<Self> {
        Rc::new_cyclic(|session| Self {
            network: Rc::downgrade(network),
            tree: network.tree.clone(),
            multiplayer: open_multiplayer(session.clone()),
            api,
            root: Cell::new(root),
            connection: Cell::default(),
            inbox: RefCell::default(),
            outbox: RefCell::default(),
            channels: RefCell::default(),
            directory: RefCell::default(),
            server: Server::default(),
            client: RefCell::default(),
            set_aside: RefCell::default(),
            restored: RefCell::default(),
            recorder_tap: RecorderTap::default(),
            statistics: RefCell::default(),
        })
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
    fn peers(&self) -> Vec<PeerId> {
        let connection = self.connection.get();
        let is_live = connection.is_some() && self.multiplayer.connection() == connection;
        if is_live { self.multiplayer.peers() } else { Vec::new() }
    }

    /// The time to `peer` and back, in seconds. A client knows only that to the server.
    pub fn round_trip(&self, peer: PeerId) -> f32 {
        let round_trip = if self.is_client() {
            self.client.borrow().clock.round_trip
        } else {
            self.with_client(peer, |client| client.round_trip).unwrap_or_default()
        };
        round_trip.ticks() as f32 * self.tick_duration()
    }

    /// The measurements of the present connection.
    pub fn statistics(&self) -> Ref<'_, Statistics> {
        self.statistics.borrow()
    }

    /// On a client: notes that a rollback has replayed `ticks` in `time`.
    pub fn note_replay(&self, ticks: Tick, time: Duration) {
        self.statistics.borrow_mut().last_replay = (ticks, time);
    }

    /// The replicated moving bodies that are in the tree.
    pub fn bodies_in_tree(&self) -> Vec<ObjectId> {
        self.bodies().values().filter_map(|body| body.node_in_tree()).collect()
    }

    /// Takes a packet from the transport, and keeps it for the next tick. Scripts may run.
    pub fn receive(&self, sender: PeerId, channel: Channel, packet: &[u8]) {
        self.update_connection();
        self.statistics.borrow_mut().received.amount += packet.len();
        let is_admitted = if self.is_server() {
            self.admit_packet(sender, channel, packet.len())
        } else {
            // The server relays what one client addresses to another, and that must not count.
            sender == SERVER
        };
        if !is_admitted {
            return;
        }
        // With an empty packet of messages, the server asks for those before it to be read at once.
        if self.is_client() && channel == Channel::Messages && packet.is_empty() {
            let holds_messages = |packet: &mut IncomingPacket| packet.channel == Channel::Messages;
            let messages = self.inbox.borrow_mut().extract_if(.., holds_messages).collect();
            self.read_server_packets(messages);
        } else {
            let bytes = packet.to_vec();
            self.inbox.borrow_mut().push(IncomingPacket { sender, channel, bytes });
        }
    }

    /// This session's part at the start of a tick. Scripts may run.
    fn exchange_packets(&self) {
        self.multiplayer.begin_tick(self);
        self.drain_request_limits();
        if self.connection.get().is_none() {
            return;
        }
        let tick_duration = self.tick_duration();
        self.statistics.borrow_mut().sent.advance(tick_duration);
        self.statistics.borrow_mut().received.advance(tick_duration);
        self.update_reliable_channels();
        let inbox = self.inbox.take();
        if self.is_server() {
            self.serve(inbox);
        } else {
            self.read_server_packets(inbox);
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
        self.outbox.take();
        self.channels.take();
        self.statistics.take();
        for replica in self.client.take().replicas.values() {
            replica.end_subscription();
        }
        self.free_set_aside_branches();
        self.drop_clients_except(&[]);

        let replicas = self.replicas();
        for replica in replicas.values() {
            replica.poses.take();
            self.give_first_role(replica);
        }
        if connection.is_some() {
            self.notify(SessionEvent::Connected);
        }
        let local_peer = self.local_peer();
        if former_peer != local_peer {
            for replica in replicas.values() {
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
        let path = ns_core::key(&self.tree.path(root, node));
        let is_new = replica.session().is_none();
        if is_new {
            if self.directory.borrow().by_node.contains_key(&node) {
                return self.notify(SessionEvent::ReplicatedTwice(node));
            }
            replica.session.replace(Rc::downgrade(self));
            let is_first_time = replica.id.get() == 0;
            if let (true, Some(network), Some(editor)) =
                (is_first_time, self.network.upgrade(), self.tree.editor())
            {
                network.authored.borrow_mut().add(node, &*self.tree, &*editor);
            }
            let is_playable = replica.is_body() || replica.player().is_some();
            self.directory.borrow_mut().add(replica, path, is_playable);
        }
        self.directory.borrow_mut().set_path(replica, path);
        self.undo_removal_at(path, replica);
        self.subscribe_waiting_clients(replica);
        if is_new {
            let is_played = self.playback_link().is_some();
            let was_played = replica.is_played.replace(is_played);
            self.give_first_role(replica);
            if was_played != is_played {
                self.notify(SessionEvent::ControlChanged(node));
            }
        }
    }

    /// Drops a node that has left the tree, and tells the peers. Scripts may run.
    fn remove_replica(&self, replica: &Rc<Replica>) {
        self.directory.borrow_mut().remove(replica);
        self.announce_despawn(replica);
        self.unsubscribe(replica);
        replica.poses.take();
        replica.former_session.replace(replica.session.take());
    }

    /// Gives a node the role that it starts with. A client also asks for its state. Scripts may run.
    fn give_first_role(&self, replica: &Rc<Replica>) {
        replica.set_role(if !self.is_client() {
            Role::Authority
        } else if replica.is_unconfirmed_spawn() {
            Role::Owner
        } else {
            Role::Waiting
        });
        self.subscribe(replica);
    }

    fn replicas(&self) -> Replicas {
        self.directory.borrow().all.clone()
    }

    fn bodies(&self) -> Replicas {
        self.directory.borrow().bodies.clone()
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

    /// The nearest moving body above `node`, not counting that node itself.
    fn body_above(&self, node: ObjectId) -> Option<Rc<Replica>> {
        self.replica_above(self.tree.parent(node)?, Replica::is_body)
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

    /// Whether `seconds` have passed since something was last done, or it never was.
    fn is_due(&self, last_done: Option<Tick>, seconds: f32) -> bool {
        let seconds_since = |tick| self.now().saturating_sub(tick) as f32 * self.tick_duration();
        last_done.is_none_or(|tick| seconds_since(tick) >= seconds)
    }

    fn tick_duration(&self) -> f32 {
        self.tree.tick_duration()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.free_set_aside_branches();
    }
}
