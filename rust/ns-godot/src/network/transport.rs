//! The hidden node whose RPCs carry every packet.
//!
//! The node has one name under the API's root, and belongs to peer 1, because the engine refuses an RPC from
//! the server to a node that a client owns.

use std::rc::Weak;

use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::TransferMode;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use ns_core::SERVER;
use ns_net::{Channel, Session};

use crate::support::optional::Optional;

/// The name of the RPC that carries a channel's packets.
pub(super) fn method_of(channel: Channel) -> &'static str {
    match channel {
        Channel::Stream => "_stream",
        Channel::LargeStream => "_large_stream",
        Channel::Messages => "_messages",
    }
}

/// Carries the addon's packets. The addon adds it by itself.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub(super) struct NsTransport {
    session: Weak<Session>,
    base: Base<Node>,
}

// Each RPC takes any value or none, so that a peer cannot fill the log. Empty bytes arrive as none.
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
    pub fn add(session: Weak<Session>, root: &mut Gd<Node>) -> Gd<Node> {
        let mut node = Gd::from_init_fn(|base| Self { session, base }).upcast::<Node>();
        node.set_name("NsNetwork");
        node.set_process_mode(ProcessMode::ALWAYS);
        node.set_multiplayer_authority(SERVER);
        for channel in [Channel::Stream, Channel::LargeStream, Channel::Messages] {
            let is_reliable = channel != Channel::Stream;
            let mode = if is_reliable { TransferMode::RELIABLE } else { TransferMode::UNRELIABLE };
            let mut config = VarDictionary::new();
            config.set("rpc_mode", RpcMode::ANY_PEER.ord());
            config.set("transfer_mode", mode.ord());
            node.rpc_config(method_of(channel), &config.to_variant());
        }
        root.add_child_ex(&node).internal(InternalMode::BACK).done();
        node
    }

    fn deliver(this: &Gd<Self>, channel: Channel, packet: &Variant) {
        let session = this.bind().session.upgrade();
        if let (Some(session), Some(api)) = (session, this.get_multiplayer()) {
            let packet = packet.try_to::<PackedByteArray>().unwrap_or_default();
            session.receive(api.get_remote_sender_id(), channel, packet.as_slice());
        }
    }
}
