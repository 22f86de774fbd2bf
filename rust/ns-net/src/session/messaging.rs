//! Sends a session's packets, and keeps each reliable message until its peer has it.

use ns_core::PeerId;

use super::{Channel, Handshake, Session, SessionEvent};
use crate::{Greeting, MTU, Malformed, Message, PROTOCOL};

impl Session {
    /// Sends a message at the end of the tick, reliably and in order.
    pub(super) fn queue_message(&self, peer: PeerId, message: Message) {
        self.outbox.borrow_mut().entry(peer).or_default().push(message);
    }

    /// Sends this peer's greeting. It has no number, so that any version of the addon can read it.
    pub(super) fn send_greeting(&self, peer: PeerId) {
        self.send_packet(peer, Channel::Messages, &Message::Hello(self.greeting()).to_packet());
    }

    /// Checks a peer's greeting, and tells the game of a mismatch. Scripts may run.
    pub(super) fn check_greeting(&self, peer: PeerId, greeting: Greeting) -> Handshake {
        let Some(reason) = self.greeting().mismatch(greeting) else { return Handshake::Agreed };
        self.notify(SessionEvent::Mismatch { peer, reason });
        Handshake::Mismatched
    }

    fn greeting(&self) -> Greeting {
        Greeting { protocol: PROTOCOL, tick_rate: self.tree.tick_rate() }
    }

    /// Sends a packet now, or drops it if there is no room. Scripts may run, because a game can
    /// write its own transport.
    pub(super) fn send_packet(&self, peer: PeerId, channel: Channel, packet: &[u8]) {
        let needs_several_datagrams = channel == Channel::Stream && packet.len() > MTU;
        let channel = if needs_several_datagrams { Channel::LargeStream } else { channel };
        if self.peers().contains(&peer) && self.multiplayer.has_room(peer, channel, packet.len()) {
            self.statistics.borrow_mut().sent.amount += packet.len();
            self.multiplayer.send(peer, channel, packet);
        }
    }

    /// Returns the messages that a packet from `peer` completes.
    pub(super) fn decode_messages(
        &self,
        peer: PeerId,
        packet: &[u8],
        max_size: usize,
    ) -> Result<Vec<Message>, Malformed> {
        self.channels.borrow_mut().entry(peer).or_default().receive(packet, max_size)
    }

    /// Sends as many of the queued messages as each connection can take. Scripts may run.
    pub(super) fn flush_messages(&self) {
        for (peer, messages) in self.outbox.take() {
            self.channels.borrow_mut().entry(peer).or_default().push(messages);
        }
        let ready: Vec<PeerId> = (self.channels.borrow().iter())
            .filter_map(|(peer, channel)| channel.has_packet().then_some(*peer))
            .collect();
        for peer in ready {
            let next_packet = || self.channels.borrow_mut().get_mut(&peer)?.next_packet();
            while self.peers().contains(&peer)
                && self.multiplayer.has_room(peer, Channel::Messages, MTU)
                && let Some(packet) = next_packet()
            {
                self.send_packet(peer, Channel::Messages, &packet);
            }
        }
    }

    /// Keeps one channel for each peer, and disconnects stalled peers. Scripts may run.
    pub(super) fn update_reliable_channels(&self) {
        let peers = self.peers();
        self.channels.borrow_mut().retain(|peer, _| peers.contains(peer));
        let tick_duration = self.tick_duration();
        for peer in peers {
            if !self.channels.borrow().contains_key(&peer) {
                self.notify(SessionEvent::PeerJoined(peer));
            }
            let result = self.channels.borrow_mut().entry(peer).or_default().advance(tick_duration);
            // A stalled peer would play on in a world that is no longer the server's.
            if let Err(stall) = result {
                self.channels.borrow_mut().remove(&peer);
                self.notify(SessionEvent::Stalled { peer, reason: stall.to_string() });
                if self.peers().contains(&peer) {
                    self.multiplayer.disconnect(peer);
                }
            }
        }
    }
}
