//! Writes the snapshots for one client.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{Acks, MAX_IN_FLIGHT, MTU, Sequence, SnapshotHeader};
use crate::bits::BitWriter;
use crate::{Frame, NetId, Tick};

/// What has been sent of one node.
#[derive(Default)]
struct SentStates {
    /// The newest state that the client has acknowledged, and its packet.
    base: Option<(Sequence, Rc<Frame>)>,
    /// The states that have been sent since.
    in_flight: VecDeque<(Sequence, Rc<Frame>)>,
    /// The last tick on which the node was left out, and the newest packet at that time.
    last_unchanged: Option<(Tick, Sequence)>,
}

impl SentStates {
    /// Whether the client has this state, whichever of the packets in flight reach it.
    fn is_known(&self, frame: &Rc<Frame>) -> bool {
        let Some((_, base)) = &self.base else { return false };
        base == frame && self.in_flight.iter().all(|(_, sent)| sent == frame)
    }

    /// Makes the newest acknowledged state the base.
    fn acknowledge(&mut self, acks: Acks) {
        let newest = self.in_flight.iter().rposition(|(sequence, _)| acks.contains(*sequence));
        let Some(index) = newest else { return };
        let acknowledged = self.in_flight[index].0;
        self.base = self.in_flight.drain(..=index).next_back();
        // The client now has a state from after the pause, and so knows of the pause.
        self.last_unchanged.take_if(|(_, sequence)| acknowledged > *sequence);
    }
}

/// Writes the packets of snapshots, one after another.
#[derive(Default)]
struct PacketWriter {
    writer: BitWriter,
    tick: Tick,
    /// The number of the newest packet.
    sequence: Sequence,
    /// The last record's node, and the age of its base in packets. The next record's are sent as
    /// differences from these.
    previous: Option<(NetId, u32)>,
}

impl PacketWriter {
    fn begin(&mut self, header: SnapshotHeader) {
        self.tick = header.tick;
        self.sequence += 1;
        self.previous = None;
        self.writer.truncate(0);
        self.writer.number(self.sequence);
        self.writer.number(header.tick);
        self.writer.number(header.last_input_run);
        self.writer.number(header.last_input_received.wrapping_sub(header.last_input_run));
    }

    /// Adds a record. Returns false, and writes nothing, if the record belongs in a new packet.
    fn add(&mut self, net_id: NetId, frame: &Frame, sent: &SentStates) -> bool {
        let writer = &mut self.writer;
        let start = writer.position;
        let (previous_id, previous_age) = self.previous.unwrap_or_default();
        let base_age = sent.base.as_ref().map_or(0, |(sequence, _)| self.sequence - sequence);
        let ticks_since_unchanged =
            sent.last_unchanged.map_or(0, |(tick, _)| self.tick.wrapping_sub(tick));

        // A set bit comes before each record, and a clear bit ends the packet.
        writer.bit(true);
        writer.number(net_id.wrapping_sub(previous_id).wrapping_sub(1));
        writer.signed(base_age.wrapping_sub(previous_age).cast_signed());
        writer.number(ticks_since_unchanged);
        frame.write(sent.base.as_ref().map_or(&Frame::default(), |(_, base)| base), writer);

        let is_first = self.previous.is_none();
        let fits = writer.bytes.len() < MTU || is_first;
        if fits {
            self.previous = Some((net_id, base_age));
        } else {
            writer.truncate(start);
        }
        fits
    }

    fn finish(&mut self) -> &[u8] {
        self.writer.bit(false);
        &self.writer.bytes
    }
}

/// The server's end of the snapshots for one client.
#[derive(Default)]
pub struct SnapshotSender {
    nodes: BTreeMap<NetId, SentStates>,
    acks: Acks,
    /// The first packet and the tick of each snapshot that may yet be acknowledged.
    snapshot_ticks: VecDeque<(Sequence, Tick)>,
    packet: PacketWriter,
}

impl SnapshotSender {
    /// Passes each packet of one snapshot to `send`. There is at least one.
    ///
    /// `states` must come in the order of their ids. The flag of each says whether it must be sent
    /// even if it has not changed.
    pub fn write(
        &mut self,
        header: SnapshotHeader,
        states: impl IntoIterator<Item = (NetId, Rc<Frame>, bool)>,
        mut send: impl FnMut(&[u8]),
    ) {
        self.packet.begin(header);
        if self.snapshot_ticks.len() == MAX_IN_FLIGHT {
            self.snapshot_ticks.pop_front();
        }
        self.snapshot_ticks.push_back((self.packet.sequence, header.tick));

        for (net_id, frame, must_send) in states {
            let sent = self.nodes.entry(net_id).or_default();
            if !must_send && sent.is_known(&frame) {
                sent.last_unchanged = Some((header.tick, self.packet.sequence));
                continue;
            }
            if sent.in_flight.len() >= MAX_IN_FLIGHT {
                // The client may have dropped so old a base.
                sent.in_flight.pop_front();
                sent.base = None;
                sent.last_unchanged = None;
            }
            while !self.packet.add(net_id, &frame, sent) {
                send(self.packet.finish());
                self.packet.begin(header);
            }
            sent.in_flight.push_back((self.packet.sequence, frame));
        }
        send(self.packet.finish());
    }

    /// Notes what the client has received. Returns the tick of its newest snapshot, if that is news.
    pub fn acknowledge(&mut self, acks: Acks) -> Option<Tick> {
        let is_possible = (self.acks.newest..=self.packet.sequence).contains(&acks.newest);
        if !is_possible || acks == self.acks {
            return None;
        }
        self.acks = acks;
        for sent in self.nodes.values_mut() {
            sent.acknowledge(acks);
        }
        let count = self.snapshot_ticks.partition_point(|(sequence, _)| *sequence <= acks.newest);
        self.snapshot_ticks.drain(..count).next_back().map(|(_, tick)| tick)
    }

    /// Drops what is kept for a node.
    pub fn forget(&mut self, net_id: NetId) {
        self.nodes.remove(&net_id);
    }
}
