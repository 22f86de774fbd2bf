//! How much a client may send, and what the server does with the rest.

use ns_core::{PeerId, Tick};

use super::{ClientConnection, Server};
use crate::TokenBucket;
use crate::session::{Channel, Session, SessionEvent};

/// The most bytes in a packet of inputs.
const MAX_INPUTS_SIZE: usize = 8_000;
/// The most bytes in a packet of messages.
pub(super) const MAX_MESSAGES_SIZE: usize = 32_000;
/// The most bytes in one request to a node.
pub(super) const MAX_REQUEST_SIZE: usize = 8_000;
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

/// How much more one client may send.
pub(super) struct PacketLimits {
    input_packets: TokenBucket,
    message_bytes: TokenBucket,
    /// When the game was last told that something from this client was refused.
    last_report: Option<Tick>,
}

impl PacketLimits {
    pub fn new(tick_duration: f32) -> Self {
        Self {
            input_packets: twice_a_tick(tick_duration),
            message_bytes: TokenBucket::new(MESSAGE_RATE, MESSAGE_BURST),
            last_report: None,
        }
    }

    pub fn refill(&mut self, seconds: f32) {
        self.input_packets.refill(seconds);
        self.message_bytes.refill(seconds);
    }

    /// Counts a packet. Returns the reason if it is past a limit.
    fn check(&mut self, channel: Channel, size: usize) -> Result<(), &'static str> {
        let (max_size, is_within_rate) = match channel {
            Channel::Messages => {
                (MAX_MESSAGES_SIZE, self.message_bytes.spend(size + PACKET_OVERHEAD))
            }
            Channel::Stream | Channel::LargeStream => {
                (MAX_INPUTS_SIZE, self.input_packets.spend(1))
            }
        };
        if size > max_size {
            Err("a packet is too large")
        } else if !is_within_rate {
            Err("it sends too fast")
        } else {
            Ok(())
        }
    }
}

/// A limit of twice the rate at which an honest client sends.
fn twice_a_tick(tick_duration: f32) -> TokenBucket {
    let rate = (2.0 / tick_duration).round();
    TokenBucket::new(rate, BURST_SECONDS * rate)
}

impl Server {
    /// Call once a tick, offline too.
    pub fn refill_request_limits(&self, seconds: f32) {
        self.request_limits.borrow_mut().retain(|_, bucket| {
            bucket.refill(seconds);
            !bucket.is_full()
        });
    }
}

impl Session {
    /// On the server, or offline: whether a request from `peer` is within its limit of rate. This is
    /// public for the requests that a game carries by itself. Scripts may run.
    pub fn admit_request(&self, peer: PeerId) -> bool {
        let is_within_rate = (self.server.request_limits.borrow_mut().entry(peer))
            .or_insert_with(|| twice_a_tick(self.tick_duration()))
            .spend(1);
        if !is_within_rate {
            self.refuse(peer, "it sends requests too fast");
        }
        is_within_rate
    }

    /// Counts something from `peer` as refused. The game is told at most once a second for each
    /// peer. Scripts may run.
    pub fn refuse(&self, peer: PeerId, reason: &str) {
        self.statistics.borrow_mut().refusals += 1;
        let now = self.now();
        let seconds_since = |tick: Tick| now.saturating_sub(tick) as f32 * self.tick_duration();
        let must_report = self.server.with_client(peer, |client| {
            let last_report = &mut client.limits.last_report;
            let is_due = last_report.is_none_or(|tick| seconds_since(tick) >= REPORT_PERIOD);
            if is_due {
                *last_report = Some(now);
            }
            is_due
        });
        if must_report == Some(true) {
            self.notify(SessionEvent::PacketRefused { peer, reason: reason.to_owned() });
        }
    }

    /// Whether a packet is within the limits. A client's first packet makes its connection. Scripts
    /// may run.
    pub(in crate::session) fn admit_packet(
        &self,
        peer: PeerId,
        channel: Channel,
        size: usize,
    ) -> bool {
        let verdict = (self.server.clients.borrow_mut().entry(peer))
            .or_insert_with(|| ClientConnection::new(self.tick_duration()))
            .limits
            .check(channel, size);
        if let Err(reason) = verdict {
            self.refuse(peer, reason);
        }
        verdict.is_ok()
    }
}
