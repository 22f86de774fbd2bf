//! How much a client may send, and what the server does with the rest.

use ns_core::{PeerId, Tick};

use crate::rates::LeakyBucket;
use crate::session::{Channel, Session, SessionEvent};

/// The most bytes in a packet of inputs.
const MAX_INPUTS_SIZE: usize = 8_000;
/// The most bytes in a packet of messages.
pub(super) const MAX_MESSAGES_SIZE: usize = 32_000;
/// The most bytes in one request to a node.
pub(super) const MAX_REQUEST_SIZE: usize = 8_000;
/// The packets of inputs that a client may send in a tick, and the requests that it may make. That is
/// twice what an honest client does.
const MAX_PER_TICK: f32 = 2.0;
/// A client may send this many seconds' worth at once, as it does after either side has stalled.
const BURST_SECONDS: f32 = 5.0;
/// The bytes of messages that a client may send in a second.
const MESSAGE_RATE: f32 = 1e5;
/// The bytes of messages that it may send at once. They must hold the subscriptions of a large level.
const MESSAGE_BURST: f32 = 2e6;
/// Even an empty packet of messages counts as this many bytes.
const PACKET_OVERHEAD: usize = 200;
/// The game is told of one peer's refusals at most once in this many seconds.
const REPORT_PERIOD: f32 = 1.0;

/// What one client has sent of late.
#[derive(Default)]
pub(super) struct PacketLimits {
    input_packets: LeakyBucket,
    message_bytes: LeakyBucket,
    /// When the game was last told that something from this client was refused.
    last_report: Option<Tick>,
}

impl PacketLimits {
    /// Lets one tick pass.
    pub fn drain(&mut self, tick_duration: f32) {
        self.input_packets.drain(MAX_PER_TICK);
        self.message_bytes.drain(MESSAGE_RATE * tick_duration);
    }
}

impl Session {
    /// Whether a packet is within the limits. A client's first packet makes its connection. Scripts
    /// may run.
    pub(crate) fn admit_packet(&self, peer: PeerId, channel: Channel, size: usize) -> bool {
        let mut clients = self.server.clients.borrow_mut();
        let limits = &mut clients.entry(peer).or_default().limits;
        let (max_size, is_within_rate) = if channel == Channel::Messages {
            (MAX_MESSAGES_SIZE, limits.message_bytes.add(size + PACKET_OVERHEAD, MESSAGE_BURST))
        } else {
            (MAX_INPUTS_SIZE, limits.input_packets.add(1, self.max_burst()))
        };
        drop(clients);

        if size > max_size {
            self.refuse(peer, "a packet is too large");
        } else if !is_within_rate {
            self.refuse(peer, "it sends too fast");
        }
        size <= max_size && is_within_rate
    }

    /// On the server, or offline: whether a request from `peer` is within its limit of rate. This is
    /// public for the requests that a game carries by itself. Scripts may run.
    pub fn admit_request(&self, peer: PeerId) -> bool {
        let limits = &self.server.request_limits;
        let is_within_rate = limits.borrow_mut().entry(peer).or_default().add(1, self.max_burst());
        if !is_within_rate {
            self.refuse(peer, "it sends requests too fast");
        }
        is_within_rate
    }

    /// Call once a tick, offline too.
    pub(crate) fn drain_request_limits(&self) {
        self.server.request_limits.borrow_mut().retain(|_, bucket| {
            bucket.drain(MAX_PER_TICK);
            bucket.level > 0.0
        });
    }

    /// Counts something from `peer` as refused. The game is told at most once a second for each
    /// peer. Scripts may run.
    pub fn refuse(&self, peer: PeerId, reason: &str) {
        self.statistics.borrow_mut().refusals += 1;
        if let Some(last_report) = self.with_client(peer, |client| client.limits.last_report)
            && self.is_due(last_report, REPORT_PERIOD)
        {
            self.with_client(peer, |client| client.limits.last_report = Some(self.now()));
            self.notify(SessionEvent::PacketRefused { peer, reason: reason.to_owned() });
        }
    }

    /// The packets of inputs, or the requests, that a client may send at once.
    fn max_burst(&self) -> f32 {
        MAX_PER_TICK * self.tree.tick_rate() as f32 * BURST_SECONDS
    }
}
