//! Writes the snapshots for one client.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{
    Acks, MAX_IN_FLIGHT, MTU, PacketState, Sequence, SnapshotHeader, TickOrigin, USUAL_TICK_RATE,
};
use crate::bits::{BitWriter, zigzag};
use crate::frame::{Base, FrameCoder};
use crate::{Frame, NetId, Tick};

/// How much a node's state matters to one client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    /// The state goes in every snapshot, whatever the budget, and even if it has not changed.
    EverySnapshot,
    /// Each change goes at once, whatever the budget.
    EveryChange,
    /// If the budget is short, a node with twice this positive weight is sent twice as often.
    Weight(f32),
}

/// A state that the client lacks.
struct DueState {
    net_id: NetId,
    frame: Rc<Frame>,
    urgency: f32,
    /// A guess at the size of its record, in bits.
    size: usize,
}

/// What has been sent of one node.
#[derive(Default)]
struct SentStates {
    /// The newest state that the client has acknowledged.
    base: Option<PacketState>,
    /// The states that have been sent since.
    in_flight: VecDeque<PacketState>,
    /// The last tick on which the node was left out, and the newest packet at that time.
    last_unchanged: Option<(Tick, Sequence)>,
    /// The tick since which the node has been due, and the sum of its weights since then.
    waiting: Option<(Tick, f32)>,
    /// The size of its last record, in bits.
    last_size: Option<usize>,
}

impl SentStates {
    /// Whether the client has this state, whichever of the packets in flight reach it.
    fn is_known(&self, frame: &Rc<Frame>) -> bool {
        let is_same = |sent: &PacketState| sent.frame == *frame;
        self.base.as_ref().is_some_and(is_same) && self.in_flight.iter().all(is_same)
    }

    /// Makes the newest acknowledged state the base.
    fn acknowledge(&mut self, acks: Acks) {
        let newest = self.in_flight.iter().rposition(|sent| acks.contains(sent.sequence));
        let Some(index) = newest else { return };
        let acknowledged = self.in_flight[index].sequence;
        self.base = self.in_flight.drain(..=index).next_back();
        // The client now has a state from after the pause, and so knows of the pause.
        self.last_unchanged.take_if(|(_, sequence)| acknowledged > *sequence);
    }
}

/// Writes the packets of snapshots, one after another.
#[derive(Default)]
struct PacketWriter {
    writer: BitWriter,
    coder: FrameCoder,
    header: SnapshotHeader,
    origin: Option<TickOrigin>,
    /// The number of the newest packet.
    sequence: Sequence,
    /// The last record's node, and the age of its base in packets. The next record's are sent as
    /// differences from these.
    previous: Option<(NetId, u32)>,
}

impl PacketWriter {
    fn begin(&mut self, header: SnapshotHeader, must_send_origin: bool) {
        self.header = header;
        self.coder.reset();
        self.sequence += 1;
        self.previous = None;
        self.writer.truncate(0);
        self.writer.number(self.sequence);

        let now = TickOrigin { server: header.tick, client: header.last_input_run };
        let origin = *self.origin.get_or_insert(now);
        self.writer.bit(must_send_origin);
        if must_send_origin {
            self.writer.number(origin.server);
            self.writer.number(origin.client);
        }
        // The server runs about one input in each tick, so the two counts drift apart only slowly.
        let ticks_passed = header.tick.wrapping_sub(origin.server);
        let drift = header.last_input_run.wrapping_sub(origin.client).wrapping_sub(ticks_passed);
        self.writer.number(ticks_passed);
        self.writer.number(zigzag(drift.cast_signed()));
        self.writer.number(header.last_input_received.wrapping_sub(header.last_input_run));
        self.writer.number(header.tick_rate ^ USUAL_TICK_RATE);
    }

    /// Adds a record. Returns false, and writes nothing, if the record belongs in a new packet.
    fn add(&mut self, net_id: NetId, frame: &Frame, sent: &mut SentStates) -> bool {
        let writer = &mut self.writer;
        let start = writer.position;
        let (previous_id, previous_age) = self.previous.unwrap_or_default();
        let tick = self.header.tick;
        let base = sent.base.as_ref();
        let base_age = base.map_or(0, |base| self.sequence - base.sequence);
        let ticks_since_unchanged = sent.last_unchanged.map_or(0, |(at, _)| tick.wrapping_sub(at));
        let ticks_waited = sent.waiting.map_or(0, |(since, _)| tick.wrapping_sub(since));

        let fields = [
            net_id.wrapping_sub(previous_id).wrapping_sub(1),
            zigzag(base_age.wrapping_sub(previous_age).cast_signed()),
            ticks_since_unchanged,
            ticks_waited,
        ];
        let is_unusual = fields != [0; 4];
        writer.announce_item(is_unusual);
        if is_unusual {
            fields.into_iter().for_each(|field| writer.number(field));
        }
        let base_tick = base.map_or(tick, |base| base.tick);
        let seconds = self.header.seconds_of_change(base_tick, ticks_since_unchanged);
        self.coder.write(
            frame,
            Base::new(base.map_or(&Frame::default(), |base| &base.frame), seconds),
            writer,
        );
        sent.last_size = Some(writer.position - start);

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
        self.writer.end_list();
        &self.writer.bytes
    }
}

/// The server's end of the snapshots for one client.
#[derive(Default)]
pub struct SnapshotSender {
    nodes: BTreeMap<NetId, SentStates>,
    acks: Acks,
    /// The first packet and the header of each recent snapshot.
    headers: VecDeque<(Sequence, SnapshotHeader)>,
    /// It is kept so that a snapshot allocates nothing.
    due: Vec<DueState>,
    packet: PacketWriter,
}

impl SnapshotSender {
    /// Passes each packet of one snapshot to `send`. There is at least one.
    ///
    /// `states` must come in the order of their ids. The records take about `budget` bytes at most.
    pub fn write(
        &mut self,
        header: SnapshotHeader,
        states: impl IntoIterator<Item = (NetId, Rc<Frame>, Priority)>,
        budget: usize,
        mut send: impl FnMut(&[u8]),
    ) {
        let must_send_origin = self.header_of(self.acks).is_none();
        self.packet.begin(header, must_send_origin);
        if self.headers.len() == MAX_IN_FLIGHT {
            self.headers.pop_front();
        }
        self.headers.push_back((self.packet.sequence, header));

        for (net_id, frame, priority) in states {
            self.add_if_due(net_id, frame, priority);
        }
        self.keep_most_urgent(budget.saturating_mul(8));

        for DueState { net_id, frame, .. } in self.due.drain(..) {
            let sent = self.nodes.entry(net_id).or_default();
            if sent.in_flight.len() >= MAX_IN_FLIGHT {
                // The client may have dropped so old a base.
                sent.in_flight.pop_front();
                sent.base = None;
                sent.last_unchanged = None;
            }
            while !self.packet.add(net_id, &frame, sent) {
                send(self.packet.finish());
                self.packet.begin(header, must_send_origin);
            }
            let sequence = self.packet.sequence;
            sent.in_flight.push_back(PacketState { sequence, tick: header.tick, frame });
            sent.waiting = None;
        }
        send(self.packet.finish());
    }

    fn add_if_due(&mut self, net_id: NetId, frame: Rc<Frame>, priority: Priority) {
        let tick = self.packet.header.tick;
        let sent = self.nodes.entry(net_id).or_default();
        if priority != Priority::EverySnapshot && sent.is_known(&frame) {
            sent.last_unchanged = Some((tick, self.packet.sequence));
            sent.waiting = None;
            return;
        }
        let (_, urgency) = sent.waiting.get_or_insert((tick, 0.0));
        *urgency += if let Priority::Weight(weight) = priority { weight } else { f32::INFINITY };
        let size = sent.last_size.unwrap_or(8 * (frame.words.len() + frame.bytes.len()));
        self.due.push(DueState { net_id, frame, urgency: *urgency, size });
    }

    /// Cuts the due states down to `budget` bits. Beside those that must go, one always stays, so that
    /// none starves under any budget.
    fn keep_most_urgent(&mut self, budget: usize) {
        if self.due.iter().map(|state| state.size).sum::<usize>() <= budget {
            return;
        }
        self.due.sort_unstable_by(|one, other| other.urgency.total_cmp(&one.urgency));
        let mut size = 0;
        let last = self.due.iter().position(|state| {
            size += state.size;
            size >= budget && state.urgency.is_finite()
        });
        self.due.truncate(last.map_or(usize::MAX, |index| index + 1));
        self.due.sort_unstable_by_key(|state| state.net_id);
    }

    /// The number of the newest packet.
    pub(crate) fn sequence(&self) -> Sequence {
        self.packet.sequence
    }

    /// The header of the newest snapshot in `acks`, if it is recent.
    pub(crate) fn header_of(&self, acks: Acks) -> Option<SnapshotHeader> {
        self.headers.iter().rfind(|(first, _)| *first <= acks.newest).map(|(_, header)| *header)
    }

    /// Notes what the client has received. Returns the tick of its newest snapshot, if that is news.
    pub fn acknowledge(&mut self, acks: Acks) -> Option<Tick> {
        let is_possible = (self.acks.newest..=self.packet.sequence).contains(&acks.newest);
        if !is_possible || acks == self.acks {
            return None;
        }
        let before = std::mem::replace(&mut self.acks, acks);
        for sent in self.nodes.values_mut() {
            sent.acknowledge(acks);
        }
        let newest = self.header_of(acks).filter(|header| Some(*header) != self.header_of(before));
        newest.map(|header| header.tick)
    }

    /// Drops what is kept for a node.
    pub fn forget(&mut self, net_id: NetId) {
        self.nodes.remove(&net_id);
    }
}
