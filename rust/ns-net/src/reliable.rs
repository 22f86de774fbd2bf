//! Delivers messages once and in order, over a transport that may fail to send without saying so.
//!
//! Godot's RPCs do not return the result of a send, and a peer whose buffer is full drops even a
//! reliable packet. So each end uses go-back-N:
//!
//! 1. The messages of a tick are packed, and cut into numbered [`Segment`]s.
//! 2. Segments are sent while the transport has room and not too many are unacknowledged.
//! 3. The receiver takes only the next segment in line, and says how many it has.
//! 4. If that count stops rising, the sender starts again from the first segment that is missing.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{Malformed, Message};

/// The most bytes in a segment. It fits one datagram, and any transport's buffer.
const SEGMENT_SIZE: usize = 1000;
/// The most bytes that are sent and not acknowledged. A WebSocket's default buffer holds 65,535.
const WINDOW: usize = 48_000;
/// The wait for an acknowledgement before sending again, in seconds. It doubles with each try.
const FIRST_TIMEOUT: f32 = 1.0;
const MAX_TIMEOUT: f32 = 4.0;
/// The most bytes that are kept for one peer.
pub const MAX_BACKLOG: usize = 16_000_000;
/// A peer that acknowledges nothing for this long is given up, in seconds.
const MAX_SILENCE: f32 = 120.0;

/// A numbered part of a batch of messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    number: u64,
    ends_batch: bool,
    bytes: Vec<u8>,
}

/// Why a peer cannot be kept up to date any longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stall {
    /// Too much is waiting for it.
    #[error("over {} MB of messages wait for it", MAX_BACKLOG / 1_000_000)]
    Backlog,
    /// It has taken nothing for too long.
    #[error("it has taken no message for {} s", MAX_SILENCE)]
    Silence,
}

/// One end of the exchange with one peer.
#[derive(Default)]
pub struct ReliableChannel {
    /// The segments that the peer has not acknowledged, each as a packet, oldest first.
    backlog: VecDeque<Vec<u8>>,
    backlog_bytes: usize,
    /// How many segments the peer has acknowledged, which is the number of the backlog's first.
    acknowledged: u64,
    /// How many of the backlog have been sent in this try, and their size.
    sent: usize,
    sent_bytes: usize,
    /// The seconds since this try began.
    waited: f32,
    /// The seconds since the peer last acknowledged something.
    silence: f32,
    retries: i32,

    /// How many segments have been received in order.
    received: u64,
    owes_acknowledgement: bool,
    /// The start of a batch whose last segment has not come yet.
    partial: Vec<u8>,
}

impl ReliableChannel {
    /// Queues messages behind all earlier ones.
    pub fn push(&mut self, messages: Vec<Message>) {
        for batch in Message::pack(messages) {
            let count = batch.len().div_ceil(SEGMENT_SIZE);
            for (index, bytes) in batch.chunks(SEGMENT_SIZE).enumerate() {
                let segment = Message::Segment(Segment {
                    number: self.acknowledged + self.backlog.len() as u64,
                    ends_batch: index + 1 == count,
                    bytes: bytes.to_vec(),
                });
                let encoded = segment.to_packet();
                self.backlog_bytes += encoded.len();
                self.backlog.push_back(encoded);
            }
        }
    }

    /// Whether [`Self::next_packet`] has something to send.
    pub fn has_packet(&self) -> bool {
        self.owes_acknowledgement || self.sent < self.backlog.len() && self.sent_bytes < WINDOW
    }

    /// The next packet for the transport. Ask only when the transport has room for one.
    pub fn next_packet(&mut self) -> Option<Vec<u8>> {
        if std::mem::take(&mut self.owes_acknowledgement) {
            return Some(Message::Received(self.received).to_packet());
        }
        let packet = self.backlog.get(self.sent).filter(|_| self.sent_bytes < WINDOW)?;
        self.sent += 1;
        self.sent_bytes += packet.len();
        Some(packet.clone())
    }

    /// Lets `delta` seconds pass. After an error the connection should be closed.
    pub fn advance(&mut self, delta: f32) -> Result<(), Stall> {
        if self.backlog.is_empty() {
            return Ok(());
        }
        self.waited += delta;
        self.silence += delta;
        // Each retry doubles the timeout.
        let timeout = libm::ldexpf(FIRST_TIMEOUT, self.retries).min(MAX_TIMEOUT);
        if self.waited >= timeout {
            self.retries += 1;
            self.waited = 0.0;
            self.sent = 0;
            self.sent_bytes = 0;
        }
        if self.backlog_bytes > MAX_BACKLOG {
            return Err(Stall::Backlog);
        }
        if self.silence > MAX_SILENCE { Err(Stall::Silence) } else { Ok(()) }
    }

    /// Reads a packet from the peer, and returns the messages that it completes. A batch of
    /// messages with over `max_size` bytes is malformed, and is dropped.
    pub fn receive(&mut self, packet: &[u8], max_size: usize) -> Result<Vec<Message>, Malformed> {
        let mut messages = Vec::new();
        for message in Message::unpack(packet)? {
            match message {
                Message::Segment(segment) => messages.extend(self.reassemble(segment, max_size)?),
                Message::Received(count) => self.acknowledge(count),
                unnumbered => messages.push(unnumbered),
            }
        }
        Ok(messages)
    }

    fn reassemble(&mut self, segment: Segment, max_size: usize) -> Result<Vec<Message>, Malformed> {
        // A segment that comes twice shows that the last acknowledgement may have been lost.
        self.owes_acknowledgement = true;
        if segment.number != self.received {
            return Ok(Vec::new());
        }
        self.received += 1;
        if self.partial.len() <= max_size {
            self.partial.extend(segment.bytes);
        }
        if !segment.ends_batch {
            return Ok(Vec::new());
        }
        let batch = std::mem::take(&mut self.partial);
        if batch.len() > max_size { Err(Malformed) } else { Message::unpack(&batch) }
    }

    fn acknowledge(&mut self, count: u64) {
        while self.acknowledged < count
            && let Some(packet) = self.backlog.pop_front()
        {
            self.acknowledged += 1;
            self.backlog_bytes -= packet.len();
            self.sent = self.sent.saturating_sub(1);
            self.sent_bytes = self.sent_bytes.saturating_sub(packet.len());
            self.waited = 0.0;
            self.silence = 0.0;
            self.retries = 0;
        }
    }
}
