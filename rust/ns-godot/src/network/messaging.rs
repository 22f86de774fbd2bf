//! Sends packets, and keeps each reliable message until its peer has it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use godot::prelude::*;
use ns_net::{MTU, Malformed, Message, ReliableChannel, Stall};

use super::SERVER;
use super::hub::{self, Hub};
use super::peers::Socket;
use super::transport::{Channel, NsTransport};
use crate::support::report;

#[derive(Default)]
pub(super) struct Messaging {
    /// The messages of this tick, for each peer.
    outbox: RefCell<BTreeMap<i32, Vec<Message>>>,
    channels: RefCell<BTreeMap<i32, ReliableChannel>>,
    /// The peers whose connections have been set up.
    greeted: RefCell<Vec<i32>>,
}

impl Messaging {
    pub fn reset(&self) {
        self.outbox.take();
        self.channels.take();
        self.greeted.take();
    }
}

impl Hub {
    /// Sends a message at the end of the tick, reliably and in order.
    pub fn post(&self, peer: i32, message: Message) {
        self.messaging.outbox.borrow_mut().entry(peer).or_default().push(message);
    }

    /// Sends this peer's greeting. It has no number, so that any version of the addon can read it.
    pub fn send_hello(&self, peer: i32) {
        let packet = Message::Hello(hub::own_greeting()).to_packet();
        self.send(peer, Channel::Messages, &packet.into());
    }

    /// Sends a packet now, or drops it if there is no room. Scripts may run: a game can write its
    /// own peer.
    pub fn send(&self, peer: i32, channel: Channel, packet: &PackedByteArray) {
        let Some(socket) = self.socket_with_room(peer, channel, packet.len()) else { return };
        // A client's inputs are small, and the game is unplayable without them.
        let must_be_reliable =
            channel == Channel::Stream && self.is_client() && socket.is_throttled();
        let channel = if must_be_reliable { Channel::LargeStream } else { channel };
        if let Some(mut transport) = self.transport() {
            self.figures.borrow_mut().sent.add(packet.len());
            NsTransport::send(&mut transport, peer, channel, packet);
        }
    }

    /// The messages that a packet from `peer` completes.
    pub fn read_messages(
        &self,
        peer: i32,
        packet: &[u8],
        max_size: usize,
    ) -> Result<Vec<Message>, Malformed> {
        self.messaging.channels.borrow_mut().entry(peer).or_default().receive(packet, max_size)
    }

    /// Sends as many of the waiting messages as each connection can take. Scripts may run.
    pub fn flush(&self) {
        let channels = &self.messaging.channels;
        for (peer, messages) in self.messaging.outbox.take() {
            channels.borrow_mut().entry(peer).or_default().push(messages);
        }
        let ready: Vec<i32> = (channels.borrow().iter())
            .filter_map(|(peer, channel)| channel.has_packet().then_some(*peer))
            .collect();
        for peer in ready {
            let next_packet = || channels.borrow_mut().get_mut(&peer)?.next_packet();
            while self.socket_with_room(peer, Channel::Messages, MTU).is_some()
                && let Some(packet) = next_packet()
            {
                self.send(peer, Channel::Messages, &packet.into());
            }
        }
    }

    /// Sets up new connections, forgets closed ones, and closes those that are stalled. Scripts may run.
    pub fn tend_connections(&self) {
        let peers = self.peers();
        let peers = peers.as_slice();
        let Messaging { channels, greeted, .. } = &self.messaging;
        greeted.borrow_mut().retain(|peer| peers.contains(peer));
        for peer in peers {
            if !greeted.borrow().contains(peer) {
                greeted.borrow_mut().push(*peer);
                self.socket(*peer).into_iter().for_each(Socket::keep_throttle_open);
            }
        }
        channels.borrow_mut().retain(|peer, _| peers.contains(peer));
        let stalled: Vec<_> = (channels.borrow_mut().iter_mut())
            .filter_map(|(peer, channel)| Some((*peer, channel.advance(hub::delta()).err()?)))
            .collect();
        for (peer, stall) in stalled {
            self.give_up(peer, stall);
        }
    }

    /// Disconnects a peer that would otherwise play on in a world which is no longer the server's.
    fn give_up(&self, peer: i32, stall: Stall) {
        self.messaging.channels.borrow_mut().remove(&peer);
        report::warning(&self.face, format_args!("peer {peer} is disconnected, because {stall}"));
        let socket = self.socket(peer);
        let Some(mut own) = self.multiplayer_peer() else { return };
        match socket {
            _ if peer == SERVER => own.close(),
            // A polite close would wait behind all that the peer does not read.
            Some(Socket::Web(mut socket)) => socket.close_ex().code(-1).done(),
            _ => own.disconnect_peer(peer),
        }
    }

    fn socket(&self, peer: i32) -> Option<Socket> {
        let own = self.multiplayer_peer().filter(|_| self.peers().contains(peer))?;
        Some(Socket::to(own, peer))
    }

    fn socket_with_room(&self, peer: i32, channel: Channel, size: usize) -> Option<Socket> {
        self.socket(peer).filter(|socket| !socket.is_closing() && socket.has_room(channel, size))
    }
}
