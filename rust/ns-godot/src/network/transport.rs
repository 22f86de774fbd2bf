//! The hidden node whose RPCs carry every packet.
//!
//! It has one name under the API's root, and belongs to peer 1, because the engine refuses an RPC from
//! the server to a node that a client owns.

use std::rc::{Rc, Weak};

use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::TransferMode;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use ns_net::MTU;

use super::SERVER;
use super::hub::Hub;
use crate::support::optional::Optional;

/// What a packet holds, and how it travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    /// Inputs or a snapshot.
    Stream,
    /// The same, if it is too large for one datagram or ENet would drop it. It travels reliably.
    LargeStream,
    Messages,
}

impl Channel {
    /// The one for inputs or a snapshot of `size` bytes.
    pub fn for_stream(size: usize) -> Self {
        if size > MTU { Self::LargeStream } else { Self::Stream }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Stream => "_stream",
            Self::LargeStream => "_large_stream",
            Self::Messages => "_messages",
        }
    }
}

/// A packet that waits for the next tick.
pub(super) struct Arrival {
    pub sender: i32,
    pub channel: Channel,
    pub bytes: Vec<u8>,
}

/// Carries the addon's packets. The addon adds it by itself.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub(super) struct NsTransport {
    hub: Weak<Hub>,
    base: Base<Node>,
}

// Each takes any value or none, so that a peer cannot fill the log. Empty bytes arrive as none.
#[godot_api]
impl NsTransport {
    #[func(gd_self)]
    fn _stream(this: Gd<Self>, #[opt(default = Optional::null())] packet: Optional) {
        Self::deliver(&this, Channel::Stream, &packet.0);
    }

    #[func(gd_self)]
    fn _large_stream(this: Gd<Self>, #[opt(default = Optional::null())] packet: Optional) {
        Self::deliver(&this, Channel::LargeStream, &packet.0);
    }

    #[func(gd_self)]
    fn _messages(this: Gd<Self>, #[opt(default = Optional::null())] packet: Optional) {
        Self::deliver(&this, Channel::Messages, &packet.0);
    }
}

impl NsTransport {
    pub fn add(hub: &Rc<Hub>, root: &mut Gd<Node>) -> Gd<Node> {
        let hub = Rc::downgrade(hub);
        let mut node = Gd::from_init_fn(|base| Self { hub, base }).upcast::<Node>();
        node.set_name("NsNetwork");
        node.set_process_mode(ProcessMode::ALWAYS);
        node.set_multiplayer_authority(SERVER);
        for channel in [Channel::Stream, Channel::LargeStream, Channel::Messages] {
            let is_reliable = channel != Channel::Stream;
            let mode = if is_reliable { TransferMode::RELIABLE } else { TransferMode::UNRELIABLE };
            let mut config = VarDictionary::new();
            config.set("rpc_mode", RpcMode::ANY_PEER.ord());
            config.set("transfer_mode", mode.ord());
            node.rpc_config(channel.method(), &config.to_variant());
        }
        root.add_child_ex(&node).internal(InternalMode::BACK).done();
        node
    }

    pub fn send(node: &mut Gd<Node>, peer: i32, channel: Channel, packet: &PackedByteArray) {
        node.rpc_id(peer.into(), channel.method(), &[packet.to_variant()]);
    }

    fn deliver(this: &Gd<Self>, channel: Channel, packet: &Variant) {
        let hub = this.bind().hub.upgrade();
        if let (Some(hub), Some(api)) = (hub, this.get_multiplayer()) {
            let packet = packet.try_to::<PackedByteArray>().unwrap_or_default();
            hub.receive(api.get_remote_sender_id(), channel, packet.as_slice());
        }
    }
}
