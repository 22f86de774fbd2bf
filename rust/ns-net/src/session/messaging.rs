//! Sends a session's packets, and keeps each reliable message until its peer has it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ns_core::PeerId;

use super::{Channel, Session, SessionEvent};
use crate::{MTU, Malformed, Message, ReliableChannel};

#[derive(Default)]
pub(super) struct Messaging {
    /// The messages of this tick, for each peer.
    outbox: RefCell<BTreeMap<PeerId, Vec<Message>>>,
    channels: RefCell<BTreeMap<PeerId, ReliableChannel>>,
    /// The peers that the engine has been told of.
    known_peers: RefCell<Vec<PeerId>>,
}

impl Messaging {
    pub fn reset(&self) {
        self.outbox.take();
        self.channels.take();
        self.known_peers.take();
    }
}

impl Session {
    /// Sends a message at the end of the tick, reliably and in order.
    pub(super) fn queue_message(&self, peer: PeerId, message: Message) {
        self.messaging.outbox.borrow_mut().entry(peer).or_default().push(message);
    }

    /// Sends this peer's greeting. It has no number, so that any version of the addon can read it.
    pub(super) fn send_greeting(&self, peer: PeerId) {
        self.send_packet(peer, Channel::Messages, &Message::Hello(self.greeting()).to_packet());
    }

    /// Sends a packet now, or drops it if there is no room. Scripts may run, because a game can
    /// write its own transport.
    pub(super) fn send_packet(&self, peer: PeerId, channel: Channel, packet: &[u8]) {
        if self.peers().contains(&peer) && self.multiplayer.send(peer, channel, packet) {
            self.statistics.borrow_mut().sent.add(packet.len());
        }
    }

    /// Returns the messages that a packet from `peer` completes.
    pub(super) fn decode_messages(
        &self,
        peer: PeerId,
        packet: &[u8],
        max_size: usize,
    ) -> Result<Vec<Message>, Malformed> {
        self.messaging.channels.borrow_mut().entry(peer).or_default().receive(packet, max_size)
    }

    /// Sends as many of the queued messages as each connection can take. Scripts may run.
    pub(super) fn flush_messages(&self) {
        let channels = &self.messaging.channels;
        for (peer, messages) in self.messaging.outbox.take() {
            channels.borrow_mut().entry(peer).or_default().push(messages);
        }
        let ready: Vec<PeerId> = (channels.borrow().iter())
            .filter_map(|(peer, channel)| channel.has_packet().then_some(*peer))
            .collect();
        for peer in ready {
            let next_packet = || channels.borrow_mut().get_mut(&peer)?.next_packet();
            while self.peers().contains(&peer)
                && self.multiplayer.has_room(peer, Channel::Messages, MTU)
                && let Some(packet) = next_packet()
            {
                self.send_packet(peer, Channel::Messages, &packet);
            }
        }
    }

    /// Sends the queued messages now, and has `clients` read them without waiting for a tick.
    pub(super) fn send_messages_urgently(&self, clients: &[PeerId]) {
        self.flush_messages();
        for client in clients {
            self.send_packet(*client, Channel::Messages, &[]);
        }
    }

    /// Forgets the channels of peers that have left, and disconnects stalled peers. Scripts may run.
    pub(super) fn update_reliable_channels(&self) {
        let peers = self.peers();
        let known_peers = self.messaging.known_peers.replace(peers.clone());
        for peer in peers.iter().filter(|peer| !known_peers.contains(peer)) {
            self.notify(SessionEvent::PeerJoined(*peer));
        }

        let tick_duration = self.tick_duration();
        let mut stalled = Vec::new();
        self.messaging.channels.borrow_mut().retain(|peer, channel| {
            if !peers.contains(peer) {
                return false;
            }
            let result = channel.advance(tick_duration);
            stalled.extend(result.err().map(|stall| (*peer, stall)));
            result.is_ok()
        });
        // A stalled peer would play on in a world that is no longer the server's.
        for (peer, stall) in stalled {
            self.notify(SessionEvent::Stalled { peer, reason: stall.to_string() });
            if self.peers().contains(&peer) {
                self.multiplayer.disconnect(peer);
            }
        }
    }
}
