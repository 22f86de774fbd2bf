//! `NsLinkSimulator`: a multiplayer peer that wraps another, and passes its packets through a
//! [`LossyLink`] in each direction.

use std::collections::VecDeque;

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{IMultiplayerPeerExtension, MultiplayerPeer};
use godot::global::Error;
use godot::prelude::*;
use ns_core::{SERVER, Tick};
use ns_net::{Delivery, LinkSettings, LossyLink, SceneTree as _};

use super::GodotTree;
use super::socket::Socket;
use crate::support::report;
use crate::support::settings::{Configured, settings_class};

/// A packet on its way through the simulator.
struct DelayedPacket {
    /// The peer that it is for, or is from.
    peer: i32,
    channel: i32,
    mode: TransferMode,
    bytes: PackedByteArray,
}

impl DelayedPacket {
    fn delivery(&self) -> Delivery {
        match self.mode {
            TransferMode::UNRELIABLE => Delivery::Unreliable,
            TransferMode::UNRELIABLE_ORDERED => Delivery::Ordered,
            _ => Delivery::Reliable,
        }
    }
}

/// The wrapped peer's signals that the simulator emits too.
const FORWARDED: [&str; 2] = ["peer_connected", "peer_disconnected"];
/// ENet's limit for a packet, in bytes. The wrapped peer does not tell an extension its own limit.
const MAX_PACKET_SIZE: i32 = 1 << 24;

settings_class! {
    ns_net::link_table => LinkSettings;
    /// A peer that wraps another and makes its link worse, for testing.
    ///
    /// Set [member peer], then give the simulator to [member MultiplayerAPI.multiplayer_peer]. It acts on both directions, so wrap one end only. It counts time in physics ticks, so a run with [code]--fixed-fps[/code] and one [member seed] can be repeated. Connecting and disconnecting are not delayed.
    /// ```gdscript
    /// extends Node
    ///
    /// func use_bad_link(peer: ENetMultiplayerPeer) -> void:
    ///     # Call this straight after the peer's create_client() or create_server().
    ///     var link := NsLinkSimulator.new()
    ///     link.peer = peer
    ///     link.delay = 0.15  # In seconds, added to the round trip.
    ///     link.loss = 0.05
    ///     multiplayer.multiplayer_peer = link
    /// ```
    #[class(init, tool, base = MultiplayerPeerExtension)]
    pub struct NsLinkSimulator {
        /// The peer that carries the packets. Set it before it connects.
        #[var(set)]
        pub(super) peer: Option<Gd<MultiplayerPeer>>,
        /// Where the random numbers start. Setting it starts them again.
        #[var(set)]
        seed: i64,

        forwarders: Option<[Callable; 2]>,
        outward: LossyLink<DelayedPacket>,
        inward: LossyLink<DelayedPacket>,
        arrived: VecDeque<DelayedPacket>,
        target: i32,
        channel: i32,
        #[init(val = TransferMode::RELIABLE)]
        mode: TransferMode,
        /// The simulator's own time.
        seconds: f64,
        /// The tick on which that time was last advanced.
        counted_on: Option<Tick>,
    }
}

impl Configured for NsLinkSimulator {}

#[godot_api]
impl NsLinkSimulator {
    #[func]
    fn set_peer(&mut self, peer: Option<Gd<MultiplayerPeer>>) {
        let this = self.to_gd();
        // Simulators can wrap each other, so the whole chain is searched for a circle.
        let inner = |peer: &Gd<MultiplayerPeer>| {
            peer.clone().try_cast::<Self>().ok().filter(|it| *it != this)?.bind().peer.clone()
        };
        if std::iter::successors(peer.clone(), inner)
            .any(|it| it.instance_id() == this.instance_id())
        {
            return report::error(&this, "peer cannot be the simulator itself");
        }
        let old = std::mem::replace(&mut self.peer, peer.clone());
        let forwarders =
            self.forwarders.get_or_insert_with(|| FORWARDED.map(|it| forwarder(&this, it)));
        for (signal, forwarder) in FORWARDED.into_iter().zip(forwarders) {
            if let Some(mut old) = old.clone() {
                old.disconnect(signal, forwarder);
            }
            if let Some(mut new) = peer.clone() {
                new.connect(signal, forwarder);
            }
        }
        self.retain(|_| false);
        self.set_seed(self.seed);
    }

    #[func]
    fn set_seed(&mut self, seed: i64) {
        self.seed = seed;
        self.outward.reseed(seed.cast_unsigned());
        self.inward.reseed(!seed.cast_unsigned());
    }
}

impl NsLinkSimulator {
    /// Drops the packets on their way out, and returns the peer that each was for.
    pub(super) fn take_targets(&mut self) -> Vec<i32> {
        let packets = std::iter::from_fn(|| self.outward.receive(f64::INFINITY));
        packets.map(|packet| packet.peer).collect()
    }

    /// Drops the packets on their way that `keep` refuses.
    fn retain(&mut self, keep: impl Fn(&DelayedPacket) -> bool) {
        self.outward.retain(&keep);
        self.inward.retain(&keep);
        self.arrived.retain(&keep);
    }

    /// The simulator's time, in seconds. It advances only with physics ticks.
    fn now(&mut self) -> f64 {
        let tick = super::now();
        let passed = tick - self.counted_on.replace(tick).unwrap_or(tick);
        self.seconds += f64::from(passed) * f64::from(GodotTree.tick_duration());
        self.seconds
    }

    /// Calls the wrapped peer, whose signals reach scripts that may call back.
    fn with_peer<R>(&mut self, call: impl FnOnce(&mut Gd<MultiplayerPeer>) -> R) -> Option<R> {
        let mut peer = self.peer.clone()?;
        let _guard = self.base_mut();
        Some(call(&mut peer))
    }

    /// Hands the wrapped peer what is due by `time`.
    fn send_due(&mut self, time: f64) {
        while let Some(packet) = self.outward.receive(time) {
            self.with_peer(|peer| {
                if peer.get_connection_status() == ConnectionStatus::CONNECTED
                    && !Socket::to(peer.clone(), packet.peer).is_closing()
                {
                    peer.set_target_peer(packet.peer);
                    peer.set_transfer_channel(packet.channel);
                    peer.set_transfer_mode(packet.mode);
                    peer.put_packet(&packet.bytes);
                }
            });
        }
    }
}

/// Makes a callable that emits `signal` on the simulator. A method would become part of the class's API.
fn forwarder(simulator: &Gd<NsLinkSimulator>, signal: &'static str) -> Callable {
    let id = simulator.instance_id();
    Callable::from_linked_fn(signal, simulator, move |arguments| {
        let (Ok(mut this), [peer]) = (Gd::<NsLinkSimulator>::try_from_instance_id(id), arguments)
        else {
            return;
        };
        if signal == "peer_disconnected" {
            this.bind_mut().retain(|packet| packet.peer.to_variant() != **peer);
        }
        this.emit_signal(signal, &[(*peer).clone()]);
    })
}

fn take_packet(peer: &mut Gd<MultiplayerPeer>) -> Option<DelayedPacket> {
    (peer.get_available_packet_count() > 0).then(|| DelayedPacket {
        peer: peer.get_packet_peer(),
        channel: peer.get_packet_channel(),
        mode: peer.get_packet_mode(),
        bytes: peer.get_packet(),
    })
}

#[godot_api]
impl IMultiplayerPeerExtension for NsLinkSimulator {
    fn poll(&mut self) {
        let now = self.now();
        let settings = self.settings.get();
        // A packet can only arrive on a tick, so each goes to the nearest.
        let nearest = now + f64::from(GodotTree.tick_duration()) / 2.0;
        self.send_due(nearest);
        self.with_peer(|peer| {
            if peer.get_connection_status() != ConnectionStatus::DISCONNECTED {
                peer.poll();
            }
        });
        while let Some(packet) = self.with_peer(take_packet).flatten() {
            let delivery = packet.delivery();
            self.inward.send(packet, delivery, now, &settings);
        }
        self.arrived.extend(std::iter::from_fn(|| self.inward.receive(nearest)));
    }

    fn put_packet_script(&mut self, bytes: PackedByteArray) -> Error {
        let packet =
            DelayedPacket { peer: self.target, channel: self.channel, mode: self.mode, bytes };
        let delivery = packet.delivery();
        let now = self.now();
        self.outward.send(packet, delivery, now, &self.settings.get());
        Error::OK
    }

    fn get_packet_script(&mut self) -> PackedByteArray {
        self.arrived.pop_front().map(|packet| packet.bytes).unwrap_or_default()
    }

    fn get_available_packet_count(&self) -> i32 {
        self.arrived.len() as i32
    }

    fn get_max_packet_size(&self) -> i32 {
        MAX_PACKET_SIZE
    }

    fn get_packet_peer(&self) -> i32 {
        self.arrived.front().map_or(0, |packet| packet.peer)
    }

    fn get_packet_channel(&self) -> i32 {
        self.arrived.front().map_or(0, |packet| packet.channel)
    }

    fn get_packet_mode(&self) -> TransferMode {
        self.arrived.front().map_or(TransferMode::RELIABLE, |packet| packet.mode)
    }

    fn set_target_peer(&mut self, peer: i32) {
        self.target = peer;
    }

    fn set_transfer_channel(&mut self, channel: i32) {
        self.channel = channel;
    }

    fn get_transfer_channel(&self) -> i32 {
        self.channel
    }

    fn set_transfer_mode(&mut self, mode: TransferMode) {
        self.mode = mode;
    }

    fn get_transfer_mode(&self) -> TransferMode {
        self.mode
    }

    fn close(&mut self) {
        self.send_due(f64::INFINITY);
        self.retain(|_| false);
        self.with_peer(|peer| peer.close());
    }

    fn disconnect_peer(&mut self, id: i32, force: bool) {
        self.retain(|packet| packet.peer != id);
        self.with_peer(|peer| peer.disconnect_peer_ex(id).force(force).done());
    }

    fn is_server(&self) -> bool {
        self.get_unique_id() == SERVER
    }

    fn get_unique_id(&self) -> i32 {
        self.peer.as_ref().map_or(0, |peer| peer.get_unique_id())
    }

    fn get_connection_status(&self) -> ConnectionStatus {
        self.peer
            .as_ref()
            .map_or(ConnectionStatus::DISCONNECTED, |peer| peer.get_connection_status())
    }

    fn set_refuse_new_connections(&mut self, refuses: bool) {
        self.with_peer(|peer| peer.set_refuse_new_connections(refuses));
    }

    fn is_refusing_new_connections(&self) -> bool {
        self.peer.as_ref().is_some_and(|peer| peer.is_refusing_new_connections())
    }

    fn is_server_relay_supported(&self) -> bool {
        self.peer.as_ref().is_some_and(|peer| peer.is_server_relay_supported())
    }
}
