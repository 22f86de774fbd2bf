//! Packs a client's inputs into packets.
//!
//! A packet holds the newest input and those just before it, each as its changes from the next newer
//! one. So a lost packet costs nothing, unless the next few are lost too.
//!
//! The newest is sent as its changes from a base: the input that the server had last received when it
//! took the snapshot that the packet acknowledges. If that is too old, the newest input is sent whole.

use std::collections::VecDeque;

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::frame::{Base, FrameCoder};
use crate::snapshots::MAX_IN_FLIGHT;
use crate::{Acks, Frame, NetId, SnapshotReceiver, SnapshotSender, Tick};

/// Each input is sent in at least this many packets, unless the server has it by then.
const MIN_REPEATS: usize = 5;
/// While packets stay small, each input is sent in this many.
pub(crate) const MAX_REPEATS: usize = 8;
/// The size of a small packet, in bytes. At 60 Hz, with an RPC's envelope, that is under 1.5 kB/s.
const SMALL_PACKET: usize = 18;
/// A base is at most this many ticks old. The server keeps more inputs and snapshots than that.
const MAX_BASE_AGE: usize = 32;
/// The expected width of a base's age, in bits. An age of zero stands for no base.
const BASE_AGE_WIDTH: u32 = 5;
/// The most words and bytes in a base, so that a short packet cannot make the server copy much.
const MAX_BASE_SIZE: usize = 1024;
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

    fn can_be_base(&self) -> bool {
        let sizes = self.0.iter().map(|(_, frame)| frame.words.len() + frame.bytes.len());
        sizes.sum::<usize>() <= MAX_BASE_SIZE
    }

    /// Becomes a copy of `other`, in the memory that it has.
    fn copy_from(&mut self, other: &Self) {
        self.0.resize_with(other.0.len(), Default::default);
        for ((net_id, frame), (other_id, other)) in self.0.iter_mut().zip(&other.0) {
            *net_id = *other_id;
            frame.words.clone_from(&other.words);
            frame.bytes.clone_from(&other.bytes);
            frame.layout = other.layout;
        }
    }

    /// Writes the list of nodes if it is not the base's, and then each node's changes from the base.
    fn write(&self, base: InputBase, coder: &mut FrameCoder, writer: &mut BitWriter) {
        let has_other_nodes = !self.net_ids().eq(base.inputs.net_ids());
        writer.announce_item(has_other_nodes);
        if has_other_nodes {
            writer.number(self.0.len() as u32);
            for net_id in self.net_ids() {
                writer.number(net_id);
            }
        }
        for (net_id, frame) in &self.0 {
            coder.write(frame, base.of(*net_id, &Frame::default()), writer);
        }
    }

    fn read(
        &mut self,
        has_other_nodes: bool,
        base: InputBase,
        coder: &mut FrameCoder,
        reader: &mut BitReader,
    ) -> Result<(), Malformed> {
        let count = if has_other_nodes { reader.list_length()? } else { base.inputs.0.len() };
        if count > MAX_NODES {
            return Err(Malformed);
        }
        self.0.resize_with(count, Default::default);
        for (index, (net_id, _)) in self.0.iter_mut().enumerate() {
            *net_id = if has_other_nodes { reader.number()? } else { base.inputs.0[index].0 };
        }
        // By listing one node many times, a short packet could copy a large frame many times.
        if !self.net_ids().is_sorted_by(|earlier, later| earlier < later) {
            return Err(Malformed);
        }
        for (net_id, frame) in &mut self.0 {
            coder.read(frame, base.of(*net_id, &Frame::default()), reader)?;
        }
        Ok(())
    }
}

/// What one tick's inputs are predicted from.
#[derive(Clone, Copy)]
struct InputBase<'a> {
    inputs: &'a Inputs,
    /// The inputs that come before those in the packet, if both are in it.
    previous: Option<&'a Inputs>,
    is_in_packet: bool,
}

impl<'a> InputBase<'a> {
    /// The base of a packet's newest inputs.
    fn first(inputs: &'a Inputs) -> Self {
        Self { inputs, previous: None, is_in_packet: false }
    }

    /// The base of the inputs that follow `inputs` in the packet.
    fn next(self, inputs: &'a Inputs) -> Self {
        Self { inputs, previous: self.is_in_packet.then_some(self.inputs), is_in_packet: true }
    }

    /// The base of one node's frame. It is `neutral` for a node that has had no input.
    fn of(self, net_id: NetId, neutral: &'a Frame) -> Base<'a> {
        let frame = self.inputs.of(net_id).unwrap_or(neutral);
        Base { frame, seconds: 0.0, previous: self.previous.and_then(|inputs| inputs.of(net_id)) }
    }
}

/// How many times smaller the errors of the next input in a packet tend to be than those of the input
/// at `index`.
fn error_shrink_factor(index: usize, base_age: u32) -> u32 {
    match index {
        // The newest input has had many ticks in which to change, and the next only one.
        0 => base_age,
        // From the third on, two inputs show how the look is turning.
        1 => 2,
        _ => 1,
    }
}

/// Writes a client's input packets.
#[derive(Default)]
pub struct InputSender {
    /// The inputs of the last few ticks in a row, newest first.
    recent: VecDeque<Inputs>,
    newest_tick: Tick,
    writer: BitWriter,
    coder: FrameCoder,
}

impl InputSender {
    /// Returns the packet for `tick`, which also acknowledges `snapshots`. It holds only the 32 nodes
    /// with the lowest ids.
    pub fn write(&mut self, tick: Tick, inputs: Inputs, snapshots: &SnapshotReceiver) -> &[u8] {
        self.remember(tick, inputs);
        let base_age = (snapshots.last_input_received)
            .and_then(|received| Some(tick.checked_sub(received)? as usize))
            .filter(|age| *age > 0 && self.recent.get(*age).is_some_and(Inputs::can_be_base));

        let writer = &mut self.writer;
        writer.truncate(0);
        self.coder.reset();
        snapshots.acks.write(writer);
        writer.golomb(base_age.unwrap_or_default() as u32, BASE_AGE_WIDTH);
        if base_age.is_none() {
            writer.number(tick);
        }

        let no_base = Inputs::default();
        let mut base = InputBase::first(base_age.map_or(&no_base, |age| &self.recent[age]));
        let count = base_age.unwrap_or(MAX_REPEATS).min(MAX_REPEATS);
        for (written_count, inputs) in self.recent.iter().take(count).enumerate() {
            let start = writer.position;
            inputs.write(base, &mut self.coder, writer);
            if written_count >= MIN_REPEATS && writer.bytes.len() > SMALL_PACKET {
                writer.truncate(start);
                break;
            }
            let factor = error_shrink_factor(written_count, base_age.unwrap_or_default() as u32);
            self.coder.expect_smaller_errors(factor);
            base = base.next(inputs);
        }
        writer.end_list();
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
        self.recent.truncate(MAX_BASE_AGE + 1);
    }
}

/// Reads one client's input packets on the server, and holds the last that it has read.
#[derive(Debug, Default)]
pub struct InputReceiver {
    /// The client's tick of the newest input.
    pub tick: Tick,
    /// The snapshots that the client has received.
    pub acks: Acks,
    /// How many of the packet's bytes hold all that, if it could be read. Time keys may follow.
    pub(crate) size: Option<usize>,
    /// Only the first `count` of these belong to the present packet.
    inputs: [Inputs; MAX_REPEATS],
    count: usize,
    /// The newest input of each recent packet, oldest first.
    bases: VecDeque<(Tick, Inputs)>,
}

impl InputReceiver {
    /// Decodes what [`InputSender::write`] wrote. After an error it holds no inputs. Nor does it if the
    /// packet is so late that its base has been dropped.
    pub fn read(&mut self, bytes: &[u8], snapshots: &SnapshotSender) -> Result<(), Malformed> {
        self.count = 0;
        self.size = None;
        let reader = &mut BitReader::new(bytes);
        self.acks = Acks::read(reader, snapshots.sequence())?;

        let no_base = Inputs::default();
        let mut base = InputBase::first(&no_base);
        let base_age = reader.golomb(BASE_AGE_WIDTH)?;
        if base_age == 0 {
            self.tick = reader.number()?;
        } else {
            let base_tick = snapshots.header_of(self.acks).map(|header| header.last_input_received);
            let kept = self.bases.iter().rfind(|(tick, _)| Some(*tick) == base_tick);
            let Some((tick, inputs)) = kept else { return Ok(()) };
            self.tick = tick.checked_add(base_age).ok_or(Malformed)?;
            base = InputBase::first(inputs);
        }

        let coder = &mut FrameCoder::default();
        let mut count = 0;
        let mut unused = self.inputs.iter_mut();
        while let Some(has_other_nodes) = reader.next_item()? {
            let inputs = unused.next().ok_or(Malformed)?;
            inputs.read(has_other_nodes, base, coder, reader)?;
            coder.expect_smaller_errors(error_shrink_factor(count, base_age));
            base = base.next(inputs);
            count += 1;
        }
        self.count = count;
        self.size = Some(reader.bytes_read());
        self.keep_newest_as_base();
        Ok(())
    }

    fn keep_newest_as_base(&mut self) {
        let is_newest = self.bases.back().is_none_or(|(newest, _)| self.tick > *newest);
        if self.count > 0 && is_newest && self.inputs[0].can_be_base() {
            let is_full = self.bases.len() == MAX_IN_FLIGHT;
            let (_, mut base) = self.bases.pop_front_if(|_| is_full).unwrap_or_default();
            base.copy_from(&self.inputs[0]);
            self.bases.push_back((self.tick, base));
        }
    }

    /// The inputs of the packet's tick and of the ticks just before it, newest first.
    pub fn inputs(&mut self) -> &mut [Inputs] {
        &mut self.inputs[..self.count]
    }
}
