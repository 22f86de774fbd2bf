//! A client's inputs, as packets.
//!
//! A packet holds the newest input and those just before it, each as the changes from the one after.
//! So a lost packet costs nothing unless the next few are lost too.

use std::collections::VecDeque;

use crate::bits::{Malformed, Reader, Writer};
use crate::{Acks, Frame, NetId, Tick};

/// Each input is sent at least this often, and up to `MAX_REPEATS` times while the packet is small.
const MIN_REPEATS: usize = 3;
pub(crate) const MAX_REPEATS: usize = 8;
/// A packet of this many bytes on each of 60 ticks, with its envelope, makes under 3 kB a second.
const SMALL_PACKET: usize = 40;
/// The most nodes that one client can drive.
const MAX_NODES: usize = 32;

/// One tick's input for each node that a client drives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs(pub Vec<(NetId, Frame)>);

impl Inputs {
    /// The input for one node.
    pub fn of(&self, net_id: NetId) -> Option<&Frame> {
        self.0.iter().find(|(own, _)| *own == net_id).map(|(_, frame)| frame)
    }

    fn net_ids(&self) -> impl Iterator<Item = NetId> {
        self.0.iter().map(|(net_id, _)| *net_id)
    }

    /// Becomes equal to `other`, in the room that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.0.resize_with(other.0.len(), Default::default);
        for ((net_id, frame), (other_slot, other_frame)) in self.0.iter_mut().zip(&other.0) {
            *net_id = *other_slot;
            frame.copy_from(other_frame);
        }
    }

    pub(crate) fn has_same_buttons(&self, other: &Self) -> bool {
        let is_same = |(net_id, frame): &(NetId, Frame)| {
            other.of(*net_id).is_some_and(|other| other.bytes == frame.bytes)
        };
        self.0.len() == other.0.len() && self.0.iter().all(is_same)
    }

    fn write(&self, base: &Self, writer: &mut Writer) {
        let is_relisted = !self.net_ids().eq(base.net_ids());
        writer.bit(is_relisted);
        if is_relisted {
            writer.number(self.0.len() as u32);
            self.net_ids().for_each(|net_id| writer.number(net_id));
        }
        for (net_id, frame) in &self.0 {
            frame.write(base.of(*net_id).unwrap_or(&Frame::default()), writer);
        }
    }

    fn read(&mut self, base: &Self, reader: &mut Reader) -> Result<(), Malformed> {
        let is_relisted = reader.bit()?;
        let count = if is_relisted { reader.count(1)? } else { base.0.len() };
        if count > MAX_NODES {
            return Err(Malformed);
        }
        self.0.resize_with(count, Default::default);
        for (at, (net_id, _)) in self.0.iter_mut().enumerate() {
            *net_id = if is_relisted { reader.number()? } else { base.0[at].0 };
        }
        // A net_id that was listed twice could multiply a large frame at no cost.
        if !self.net_ids().is_sorted_by(|earlier, later| earlier < later) {
            return Err(Malformed);
        }
        for (net_id, frame) in &mut self.0 {
            frame.read(base.of(*net_id).unwrap_or(&Frame::default()), reader)?;
        }
        Ok(())
    }
}

/// The client's end.
#[derive(Default)]
pub struct InputSender {
    /// Those of consecutive ticks, newest first.
    recent: VecDeque<Inputs>,
    newest: Tick,
    writer: Writer,
}

impl InputSender {
    /// The packet for `tick`. Nodes beyond the 32 with the lowest net_ids are left out.
    pub fn write(&mut self, tick: Tick, mut inputs: Inputs, acks: Acks) -> &[u8] {
        if self.newest.checked_add(1) != Some(tick) {
            self.recent.clear();
        }
        inputs.0.sort_unstable_by_key(|(net_id, _)| *net_id);
        inputs.0.truncate(MAX_NODES);
        self.newest = tick;
        self.recent.push_front(inputs);
        self.recent.truncate(MAX_REPEATS);

        let (writer, nothing) = (&mut self.writer, Inputs::default());
        writer.rewind(0);
        writer.number(tick);
        acks.write(writer);
        let bases = std::iter::once(&nothing).chain(&self.recent);
        for (count, (inputs, base)) in self.recent.iter().zip(bases).enumerate() {
            let start = writer.position();
            writer.bit(true);
            inputs.write(base, writer);
            if count >= MIN_REPEATS && writer.size() > SMALL_PACKET {
                writer.rewind(start);
                break;
            }
        }
        writer.bit(false);
        writer.bytes()
    }
}

/// What [`InputSender::write`] wrote. One of these can read every packet, and keeps its room.
#[derive(Debug, Default)]
pub struct InputPacket {
    /// The client's tick.
    pub tick: Tick,
    /// The snapshots that it has.
    pub acks: Acks,
    /// The first `count` are this packet's.
    inputs: [Inputs; MAX_REPEATS],
    count: usize,
}

impl InputPacket {
    /// Decodes a packet. After an error it holds no inputs.
    pub fn read(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        self.count = 0;
        let reader = &mut Reader::new(bytes);
        (self.tick, self.acks) = (reader.number()?, Acks::read(reader)?);
        let (mut base, mut count) = (&Inputs::default(), 0);
        let mut unread = self.inputs.iter_mut();
        while reader.bit()? {
            let inputs = unread.next().ok_or(Malformed)?;
            inputs.read(base, reader)?;
            base = inputs;
            count += 1;
        }
        self.count = count;
        Ok(())
    }

    /// The inputs of its tick and of those just before, newest first.
    pub fn inputs(&self) -> &[Inputs] {
        &self.inputs[..self.count]
    }
}
