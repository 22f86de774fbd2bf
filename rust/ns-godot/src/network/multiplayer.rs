//! One of Godot's multiplayer APIs, as its session sees it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::ClassDb;
use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{MultiplayerApi, MultiplayerPeer};
use godot::prelude::*;
use ns_core::{ObjectId, PeerId, SERVER};
use ns_net::{Channel, ConnectionId, Multiplayer, NetworkSettings, Session, SessionEvent};

use super::class::{NsNetwork, correction_report};
use super::monitors;
use super::socket::Socket;
use super::synchronizers::Synchronizers;
use super::transport::{NsTransport, method_of};
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::settings::SharedSettings;

pub(super) struct GodotMultiplayer {
    api: ObjectId,
    session: Weak<Session>,
    /// The hidden node whose RPCs carry the packets.
    transport: Cell<ObjectId>,
    /// The object that scripts get from `NsNetwork.of()`.
    pub script_object: Gd<NsNetwork>,
    settings: SharedSettings<NetworkSettings>,
    visibility_filter: Rc<RefCell<Option<Callable>>>,
    synchronizers: Rc<Synchronizers>,
}

impl GodotMultiplayer {
    pub fn new(api: ObjectId, session: Weak<Session>) -> Self {
        let mut script_object = NsNetwork::new_gd();
        script_object.bind_mut().session = session.clone();
        let settings = script_object.bind().settings.clone();
        let visibility_filter = script_object.bind().filter.clone();
        Self {
            api,
            session,
            transport: Cell::default(),
            script_object,
            settings,
            visibility_filter,
            synchronizers: Rc::new(Synchronizers::new(api)),
        }
    }

    /// Godot's side of `session`.
    pub fn of(session: &Session) -> Option<&Self> {
        let multiplayer: &dyn Any = &*session.multiplayer;
        multiplayer.downcast_ref()
    }

    fn api(&self) -> Option<Gd<MultiplayerApi>> {
        find_object(self.api)
    }

    fn multiplayer_peer(&self) -> Option<Gd<MultiplayerPeer>> {
        self.api()?.get_multiplayer_peer()
    }

    fn transport(&self) -> Option<Gd<Node>> {
        find_object::<Node>(self.transport.get()).filter(|node| node.is_inside_tree())
    }

    fn socket(&self, peer: PeerId) -> Option<Socket> {
        Some(Socket::to(self.multiplayer_peer()?, peer))
    }

    fn filter(&self) -> Option<Callable> {
        self.visibility_filter.borrow().clone().filter(Callable::is_valid)
    }

    fn emit(&self, signal: &str, arguments: &[Variant]) {
        self.script_object.clone().upcast::<Object>().emit_signal(signal, arguments);
    }
}

impl Multiplayer for GodotMultiplayer {
    fn exists(&self) -> bool {
        self.api().is_some()
    }

    fn settings(&self) -> NetworkSettings {
        self.settings.get()
    }

    fn begin_tick(&self, session: &Session) {
        self.synchronizers.begin_tick();
        let Some(mut root) = session.root().and_then(find_object::<Node>) else { return };
        let transport = self.transport().unwrap_or_else(|| {
            let transport = NsTransport::add(self.session.clone(), &mut root);
            self.transport.set(object_id(&transport));
            transport
        });
        if session.is_server() {
            self.synchronizers.watch(&root, &transport);
        }
    }

    fn notify(&self, event: SessionEvent) {
        match event {
            SessionEvent::Connected => monitors::add(),
            SessionEvent::PeerJoined(peer) => {
                if let Some(socket) = self.socket(peer) {
                    socket.keep_throttle_open();
                }
            }
            SessionEvent::Ended => {
                if let Some(mut transport) = self.transport() {
                    transport.queue_free();
                }
            }
            SessionEvent::Corrected(correction) => {
                self.emit("corrected", &[correction_report(&correction).to_variant()]);
            }
            SessionEvent::RelevanceChanged { node, is_relevant } => {
                let node = node.and_then(find_object::<Node>);
                self.emit("relevance_changed", &[node.to_variant(), is_relevant.to_variant()]);
            }
            SessionEvent::ControlChanged(node) => {
                // A predicted script's signal is on the `NsPredicted` under its node.
                let has_signal = |node: &Gd<Node>| {
                    ClassDb::singleton().class_has_signal(
                        &StringName::from(&node.get_class()),
                        "controller_changed",
                    )
                };
                let Some(node) = find_object::<Node>(node) else { return };
                let children = node.get_children();
                let predicted =
                    children.iter_shared().filter(|child| child.is_class("NsPredicted"));
                if let Some(mut source) = [node].into_iter().chain(predicted).find(has_signal) {
                    source.emit_signal("controller_changed", &[]);
                }
            }
            SessionEvent::Mismatch { peer, reason } => {
                let message = format!("peer {peer} gets no state and gives none: {reason}");
                report::error(&self.script_object, message);
                self.emit("mismatch_found", &[peer.to_variant(), reason.to_variant()]);
            }
            SessionEvent::PacketRefused { peer, reason } => {
                self.emit("packet_refused", &[peer.to_variant(), reason.to_variant()]);
            }
            SessionEvent::Stalled { peer, reason } => {
                let message = format!("peer {peer} is disconnected, because {reason}");
                report::warning(&self.script_object, message);
            }
            SessionEvent::ReplicatedTwice(node) => {
                if let Some(node) = find_object::<Node>(node) {
                    let message = "it is replicated already, so its NsNetworkBody does nothing";
                    report::warning(&node, message);
                }
            }
        }
    }

    fn connection(&self) -> Option<ConnectionId> {
        let peer = self.multiplayer_peer()?;
        let is_live = !peer.is_class("OfflineMultiplayerPeer")
            && peer.get_connection_status() != ConnectionStatus::DISCONNECTED;
        is_live
            .then(|| ConnectionId { transport: object_id(&peer), local_peer: peer.get_unique_id() })
    }

    fn peers(&self) -> Vec<PeerId> {
        self.api().map(|api| api.get_peers().to_vec()).unwrap_or_default()
    }

    fn has_room(&self, peer: PeerId, channel: Channel, size: usize) -> bool {
        let Some(socket) = self.socket(peer) else { return false };
        !socket.is_closing() && socket.has_room(channel, size) && self.transport().is_some()
    }

    fn send(&self, peer: PeerId, channel: Channel, packet: &[u8]) {
        let Some(mut transport) = self.transport() else { return };
        // ENet's throttle would drop a client's inputs. They are small, and the game is unplayable
        // without them, so they travel reliably meanwhile.
        let must_be_reliable = channel == Channel::Stream
            && peer == SERVER
            && self.socket(peer).is_some_and(|socket| socket.is_throttled());
        let channel = if must_be_reliable { Channel::LargeStream } else { channel };
        let bytes = PackedByteArray::from(packet).to_variant();
        transport.rpc_id(peer.into(), method_of(channel), &[bytes]);
    }

    fn disconnect(&self, peer: PeerId) {
        let Some(mut multiplayer_peer) = self.multiplayer_peer() else { return };
        if peer == SERVER {
            multiplayer_peer.close();
        } else if let Some(Socket::Web(mut socket)) = self.socket(peer) {
            // A polite close would wait behind all that the peer does not read.
            socket.close_ex().code(-1).done();
        } else {
            multiplayer_peer.disconnect_peer(peer);
        }
    }

    fn limits_visibility(&self) -> bool {
        self.filter().is_some() || self.synchronizers.can_hide()
    }

    fn is_hidden_by_engine(&self, node: ObjectId, peer: PeerId) -> bool {
        self.synchronizers.can_hide() && self.synchronizers.hides(find_object(node), peer)
    }

    fn passes_filter(&self, node: ObjectId, peer: PeerId) -> bool {
        let Some(filter) = self.filter() else { return true };
        let Some(node) = find_object::<Node>(node) else { return false };
        // A script that fails returns null, so only `true` passes.
        filter.call(&[peer.to_variant(), node.to_variant()]) == true.to_variant()
    }
}
