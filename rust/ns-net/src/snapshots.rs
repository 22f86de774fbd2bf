//! States from the server to one client, each as the changes from the last that it acknowledged.
//!
//! A packet is a header and a list of records, in the order of their net_ids. A record names the packet
//! that holds its base. A client acknowledges a packet only if it has kept every record in it.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use crate::bits::{Malformed, Reader, Writer};
use crate::{Frame, NetId, Tick};

/// The most bytes in a packet, unless one record alone is larger. It leaves room for any transport's
/// envelope in 1280 bytes, the least that a link may carry.
pub const MTU: usize = 1150;
/// How many packets before the newest an acknowledgement covers.
const WINDOW: u32 = 16;
/// After this many records with no acknowledgement, a state is sent whole. A client keeps more.
const MAX_IN_FLIGHT: usize = 48;
/// The most states that a client keeps for one node.
const MAX_KEPT: usize = 2 * MAX_IN_FLIGHT;
/// How many states from before the newest base a client keeps, for a packet that has been overtaken.
const OLDER_BASES: usize = 2;

/// A packet's number. The first is 1.
type Sequence = u32;

/// The packets that a client has kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Acks {
    newest: Sequence,
    /// A bit for each packet that is missing, from the one before the newest backwards.
    missing: u32,
}

impl Acks {
    fn add(&mut self, sequence: Sequence) {
        let bit = |age: u32| 1_u32.checked_shl(age).unwrap_or_default();
        if sequence > self.newest {
            let gap = (sequence - self.newest).min(WINDOW + 1);
            self.missing = (self.missing << gap | (bit(gap - 1) - 1)) & (bit(WINDOW) - 1);
            self.newest = sequence;
        } else if sequence < self.newest {
            self.missing &= !bit(self.newest - sequence - 1);
        }
    }

    fn has(self, sequence: Sequence) -> bool {
        match self.newest.checked_sub(sequence) {
            Some(0) => true,
            Some(age @ ..=WINDOW) => self.missing >> (age - 1) & 1 == 0,
            _ => false,
        }
    }

    pub(crate) fn write(self, writer: &mut Writer) {
        writer.number(self.newest);
        writer.number(self.missing);
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self { newest: reader.number()?, missing: reader.number()? })
    }
}

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SnapshotHeader {
    /// The server's tick, at whose end the states were taken.
    pub tick: Tick,
    /// The client's last input that had run by then.
    pub last_input_run: Tick,
    /// Its newest input that had arrived.
    pub last_input_received: Tick,
}

/// One node's state on one tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SnapshotRecord {
    /// The node.
    pub net_id: NetId,
    /// The state.
    pub frame: Rc<Frame>,
    /// The last tick of a last_unchanged, during which nothing was sent, and the state in it.
    pub last_unchanged: Option<(Tick, Rc<Frame>)>,
    /// The packet that holds its base.
    based_on: Option<Sequence>,
}

#[derive(Default)]
struct Outgoing {
    base: Option<(Sequence, Rc<Frame>)>,
    in_flight: VecDeque<(Sequence, Rc<Frame>)>,
    /// The last tick on which it was left out, and the last packet that had been begun by then.
    last_unchanged: Option<(Tick, Sequence)>,
}

impl Outgoing {
    /// Whether the client has this state, whichever packets have reached it.
    fn is_known(&self, frame: &Rc<Frame>) -> bool {
        self.base.is_some()
            && self.base.iter().chain(&self.in_flight).all(|(_, sent)| sent == frame)
    }

    fn acknowledge(&mut self, acks: Acks) {
        if let Some(at) = self.in_flight.iter().rposition(|(sequence, _)| acks.has(*sequence)) {
            self.base = self.in_flight.drain(..=at).next_back();
            let acknowledged = self.base.as_ref().map_or(0, |(sequence, _)| *sequence);
            self.last_unchanged = self.last_unchanged.filter(|(_, last)| acknowledged <= *last);
        }
    }
}

/// One packet of a snapshot.
#[derive(Default)]
struct Packet {
    writer: Writer,
    header: SnapshotHeader,
    sequence: Sequence,
    /// The net_id and the age of the base of the last record, from which the next are counted.
    last: Option<(NetId, u32)>,
}

impl Packet {
    /// Starts it afresh, in the room that it has.
    fn begin(&mut self, sequence: Sequence, header: SnapshotHeader) {
        (self.header, self.sequence, self.last) = (header, sequence, None);
        self.writer.rewind(0);
        for number in [
            sequence,
            header.tick,
            header.last_input_run,
            header.last_input_received.wrapping_sub(header.last_input_run),
        ] {
            self.writer.number(number);
        }
    }

    /// Returns false, and writes nothing, if the record belongs in a new packet.
    fn add(&mut self, net_id: NetId, frame: &Frame, stream: &Outgoing) -> bool {
        let (start, writer) = (self.writer.position(), &mut self.writer);
        let age = stream.base.as_ref().map_or(0, |(sequence, _)| self.sequence - sequence);
        let (last_slot, last_age) = self.last.unwrap_or_default();
        writer.bit(true);
        writer.number(net_id.wrapping_sub(last_slot).wrapping_sub(1));
        writer.signed(age.wrapping_sub(last_age).cast_signed());
        writer.number(
            stream.last_unchanged.map_or(0, |(tick, _)| self.header.tick.wrapping_sub(tick)),
        );
        frame.write(stream.base.as_ref().map_or(&Frame::default(), |(_, base)| base), writer);
        let fits = writer.size() < MTU || self.last.is_none();
        if fits {
            self.last = Some((net_id, age));
        } else {
            writer.rewind(start);
        }
        fits
    }

    fn finish(&mut self) {
        self.writer.bit(false);
    }
}

/// The server's end, for one client.
#[derive(Default)]
pub struct SnapshotSender {
    streams: BTreeMap<NetId, Outgoing>,
    sequence: Sequence,
    acks: Acks,
    /// The ticks of the packets that may yet be acknowledged.
    sent_on: VecDeque<(Sequence, Tick)>,
    /// Those of the last snapshot, kept for their room.
    packets: Vec<Packet>,
}

impl SnapshotSender {
    /// The packets of one snapshot: at least one. `states` come in the order of their net_ids, each with
    /// whether it must be sent even if it has not changed.
    pub fn write(
        &mut self,
        header: SnapshotHeader,
        states: impl IntoIterator<Item = (NetId, Rc<Frame>, bool)>,
    ) -> impl Iterator<Item = &[u8]> {
        let begin = |packets: &mut Vec<Packet>, at: usize, sequence| {
            packets.resize_with(packets.len().max(at + 1), Packet::default);
            packets[at].begin(sequence, header);
        };
        self.sequence += 1;
        self.sent_on.push_back((self.sequence, header.tick));
        self.sent_on.drain(..self.sent_on.len().saturating_sub(MAX_IN_FLIGHT));
        let mut open = 0;
        begin(&mut self.packets, open, self.sequence);
        for (net_id, frame, is_due) in states {
            let stream = self.streams.entry(net_id).or_default();
            if !is_due && stream.is_known(&frame) {
                stream.last_unchanged = Some((header.tick, self.sequence));
                continue;
            }
            if stream.in_flight.len() >= MAX_IN_FLIGHT {
                stream.in_flight.pop_front();
                (stream.base, stream.last_unchanged) = (None, None);
            }
            while !self.packets[open].add(net_id, &frame, stream) {
                self.packets[open].finish();
                self.sequence += 1;
                open += 1;
                begin(&mut self.packets, open, self.sequence);
            }
            stream.in_flight.push_back((self.sequence, frame));
        }
        self.packets[open].finish();
        self.packets[..=open].iter().map(|packet| packet.writer.bytes())
    }

    /// Notes what the client has. Returns the tick of the newest snapshot, if that is news.
    pub fn acknowledge(&mut self, acks: Acks) -> Option<Tick> {
        if acks.newest < self.acks.newest || acks.newest > self.sequence || acks == self.acks {
            return None;
        }
        self.acks = acks;
        self.streams.values_mut().for_each(|stream| stream.acknowledge(acks));
        let count = self.sent_on.partition_point(|(sequence, _)| *sequence <= acks.newest);
        self.sent_on.drain(..count).next_back().map(|(_, tick)| tick)
    }

    /// Drops what is kept for a node.
    pub fn forget(&mut self, net_id: NetId) {
        self.streams.remove(&net_id);
    }
}

/// The client's end.
#[derive(Default)]
pub struct SnapshotReceiver {
    /// For each open net_id, the states that the server may yet name as a base, oldest first.
    streams: BTreeMap<NetId, VecDeque<(Sequence, Rc<Frame>)>>,
    acks: Acks,
    /// States that nothing else holds, kept for their room.
    spare: Vec<Rc<Frame>>,
}

impl SnapshotReceiver {
    /// Starts to take records for a node. Those for any other are passed over.
    pub fn open(&mut self, net_id: NetId) {
        self.streams.entry(net_id).or_default();
    }

    /// Stops that.
    pub fn close(&mut self, net_id: NetId) {
        self.streams.remove(&net_id);
    }

    /// What to tell the server.
    pub fn acks(&self) -> Acks {
        self.acks
    }

    /// Decodes a packet into `records`, which mean nothing after an error. Packets may come in any
    /// order.
    pub fn read(
        &mut self,
        bytes: &[u8],
        records: &mut Vec<SnapshotRecord>,
    ) -> Result<SnapshotHeader, Malformed> {
        records.clear();
        let reader = &mut Reader::new(bytes);
        let (sequence, tick, last_input_run) =
            (reader.number()?, reader.number()?, reader.number()?);
        let header = SnapshotHeader {
            tick,
            last_input_run,
            last_input_received: last_input_run.wrapping_add(reader.number()?),
        };
        let (mut net_id, mut age): (NetId, u32) = (0, 0);
        let (mut is_whole, nothing) = (true, Frame::default());
        while reader.bit()? {
            let gap = reader.number()?.checked_add(1).ok_or(Malformed)?;
            net_id = net_id.checked_add(gap).ok_or(Malformed)?;
            age = age.wrapping_add_signed(reader.signed()?);
            let rested = reader.number()?;
            let based_on = (age > 0).then(|| sequence.wrapping_sub(age));
            let base = based_on.and_then(|based_on| self.state(net_id, based_on));
            let mut frame = self.spare.pop().unwrap_or_default();
            Rc::make_mut(&mut frame).read(base.as_deref().unwrap_or(&nothing), reader)?;

            let is_open = self.streams.contains_key(&net_id);
            let lacks_base = based_on.is_some() && base.is_none();
            if is_open && !lacks_base {
                let last_unchanged = tick.checked_sub(rested).filter(|_| rested > 0).zip(base);
                records.push(SnapshotRecord { net_id, frame, last_unchanged, based_on });
            } else {
                is_whole &= !is_open;
                self.spare.push(frame);
            }
        }
        records.iter().for_each(|record| self.keep(record, sequence));
        if is_whole {
            self.acks.add(sequence);
        }
        Ok(header)
    }

    fn state(&self, net_id: NetId, sequence: Sequence) -> Option<Rc<Frame>> {
        let (_, frame) = self.streams.get(&net_id)?.iter().find(|(own, _)| *own == sequence)?;
        Some(frame.clone())
    }

    fn keep(&mut self, record: &SnapshotRecord, sequence: Sequence) {
        let Some(stream) = self.streams.get_mut(&record.net_id) else { return };
        match stream.binary_search_by_key(&sequence, |(own, _)| *own) {
            Ok(at) => stream[at].1 = record.frame.clone(),
            Err(at) => stream.insert(at, (sequence, record.frame.clone())),
        }
        let older = stream.partition_point(|(own, _)| Some(*own) < record.based_on);
        let surplus = older.saturating_sub(OLDER_BASES).max(stream.len().saturating_sub(MAX_KEPT));
        let dropped = stream.drain(..surplus).map(|(_, frame)| frame);
        self.spare.extend(dropped.filter(|frame| Rc::strong_count(frame) == 1));
    }
}
