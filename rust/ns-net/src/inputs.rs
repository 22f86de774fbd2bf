//! Packs a client's inputs into packets.
//!
//! A packet holds the newest input and those just before it, each as its changes from the next newer
//! one. So a lost packet costs nothing, unless the next few are lost too.

use std::collections::VecDeque;

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::{Acks, Frame, NetId, Tick};

/// Each input is sent in at least this many packets.
const MIN_REPEATS: usize = 3;
/// While packets stay small, each input is sent in this many.
pub(crate) const MAX_REPEATS: usize = 8;
/// The size of a small packet, in bytes. At 60 Hz, with the transport's headers, that is under 3 kB/s.
const SMALL_PACKET: usize = 40;
/// The most nodes that one client can drive.
const MAX_NODES: usize = 32;

/// One tick's input for each node that a client drives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs(pub Vec<(NetId, Frame)>);

impl Inputs {
    /// The input for one node.
    pub fn of(&self, net_id: NetId) -> Option<&Frame> {
        self.0.iter().find(|(id, _)| *id == net_id).map(|(_, frame)| frame)
    }

    fn net_ids(&self) -> impl Iterator<Item = NetId> {
        self.0.iter().map(|(net_id, _)| *net_id)
    }

    /// Whether both are for the same nodes, and differ at most in their analogue values.
    pub(crate) fn has_same_buttons(&self, other: &Self) -> bool {
        let is_same = |(net_id, frame): &(NetId, Frame)| {
            other.of(*net_id).is_some_and(|other| other.bytes == frame.bytes)
        };
        self.0.len() == other.0.len() && self.0.iter().all(is_same)
    }

    /// Writes the list of nodes if it is not the base's, and then each node's changes from the base.
    fn write(&self, base: &Self, writer: &mut BitWriter) {
        let has_other_nodes = !self.net_ids().eq(base.net_ids());
        writer.bit(has_other_nodes);
        if has_other_nodes {
            writer.number(self.0.len() as u32);
            for net_id in self.net_ids() {
                writer.number(net_id);
            }
        }
        for (net_id, frame) in &self.0 {
            frame.write(base.of(*net_id).unwrap_or(&Frame::default()), writer);
        }
    }

    fn read(&mut self, base: &Self, reader: &mut BitReader) -> Result<(), Malformed> {
        let has_other_nodes = reader.bit()?;
        let count = if has_other_nodes { reader.list_length(1)? } else { base.0.len() };
        if count > MAX_NODES {
            return Err(Malformed);
        }
        self.0.resize_with(count, Default::default);
        for (index, (net_id, _)) in self.0.iter_mut().enumerate() {
            *net_id = if has_other_nodes { reader.number()? } else { base.0[index].0 };
        }
        // By listing one node many times, a short packet could copy a large frame many times.
        if !self.net_ids().is_sorted_by(|earlier, later| earlier < later) {
            return Err(Malformed);
        }
        for (net_id, frame) in &mut self.0 {
            frame.read(base.of(*net_id).unwrap_or(&Frame::default()), reader)?;
        }
        Ok(())
    }
}

/// Writes a client's input packets.
#[derive(Default)]
pub struct InputSender {
    /// The inputs of the last few ticks in a row, newest first.
    recent: VecDeque<Inputs>,
    newest_tick: Tick,
    writer: BitWriter,
}

impl InputSender {
    /// Returns the packet for `tick`. It holds only the 32 nodes with the lowest ids.
    pub fn write(&mut self, tick: Tick, inputs: Inputs, acks: Acks) -> &[u8] {
        self.remember(tick, inputs);

        let writer = &mut self.writer;
        writer.truncate(0);
        writer.number(tick);
        acks.write(writer);
        // A set bit comes before each input, and a clear bit ends the list.
        let mut base = &Inputs::default();
        for (written_count, inputs) in self.recent.iter().enumerate() {
            let start = writer.position;
            writer.bit(true);
            inputs.write(base, writer);
            if written_count >= MIN_REPEATS && writer.bytes.len() > SMALL_PACKET {
                writer.truncate(start);
                break;
            }
            base = inputs;
        }
        writer.bit(false);
        &writer.bytes
    }

    fn remember(&mut self, tick: Tick, mut inputs: Inputs) {
        let follows_last = self.newest_tick.checked_add(1) == Some(tick);
        if !follows_last {
            self.recent.clear();
        }
        inputs.0.sort_unstable_by_key(|(net_id, _)| *net_id);
        inputs.0.truncate(MAX_NODES);
        self.newest_tick = tick;
        self.recent.push_front(inputs);
        self.recent.truncate(MAX_REPEATS);
    }
}

/// A decoded input packet. Use one for every packet, and decoding allocates nothing.
#[derive(Debug, Default)]
pub struct InputPacket {
    /// The client's tick of the newest input.
    pub tick: Tick,
    /// The snapshots that the client has received.
    pub acks: Acks,
    /// Only the first `count` of these belong to the present packet.
    inputs: [Inputs; MAX_REPEATS],
    count: usize,
}

impl InputPacket {
    /// Decodes what [`InputSender::write`] wrote. After an error it holds no inputs.
    pub fn read(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        self.count = 0;
        let reader = &mut BitReader::new(bytes);
        self.tick = reader.number()?;
        self.acks = Acks::read(reader)?;

        let mut base = &Inputs::default();
        let mut count = 0;
        let mut unused = self.inputs.iter_mut();
        while reader.bit()? {
            let inputs = unused.next().ok_or(Malformed)?;
            inputs.read(base, reader)?;
            base = inputs;
            count += 1;
        }
        self.count = count;
        Ok(())
    }

    /// The inputs of the packet's tick and of the ticks just before it, newest first.
    pub fn inputs(&mut self) -> &mut [Inputs] {
        &mut self.inputs[..self.count]
    }
}
