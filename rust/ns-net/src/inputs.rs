//! A client's inputs, from its tick to the server's.

use std::collections::{BTreeMap, VecDeque};

use crate::bits::{Malformed, Reader, Writer};
use crate::{Acks, Frame, Slot, Tick};

/// Each input is sent at least this often, and up to the second figure while the packet is small.
const REPEATS: (usize, usize) = (3, 8);
/// A packet of this many bytes on each of 60 ticks, with its envelope, makes under 3 kB a second.
const SMALL_PACKET: usize = 40;
/// The most nodes that one client can drive.
const MOST_NODES: usize = 32;
/// Inputs that have stopped are repeated for this long, and are neutral from then on, in seconds.
const PATIENCE: f32 = 0.25;
/// A buffer that has been too full for this long is cut down, in seconds.
const REVIEW_PERIOD: f32 = 3.0;
/// One that is too full by this much is cut down at once, in seconds.
const OVERFLOW: f32 = 0.3;

/// One tick's input for each node that a client drives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs(pub Vec<(Slot, Frame)>);

impl Inputs {
    /// The input for one node.
    pub fn of(&self, slot: Slot) -> Option<&Frame> {
        self.0.iter().find(|(own, _)| *own == slot).map(|(_, frame)| frame)
    }

    fn slots(&self) -> impl Iterator<Item = Slot> {
        self.0.iter().map(|(slot, _)| *slot)
    }

    fn has_same_buttons(&self, other: &Self) -> bool {
        let is_same = |(slot, frame): &(Slot, Frame)| {
            other.of(*slot).is_some_and(|other| other.bytes == frame.bytes)
        };
        self.0.len() == other.0.len() && self.0.iter().all(is_same)
    }

    fn write(&self, base: &Self, writer: &mut Writer) {
        let is_relisted = !self.slots().eq(base.slots());
        writer.bit(is_relisted);
        if is_relisted {
            writer.number(self.0.len() as u32);
            self.slots().for_each(|slot| writer.number(slot));
        }
        for (slot, frame) in &self.0 {
            frame.write(base.of(*slot).unwrap_or(&Frame::default()), writer);
        }
    }

    fn read(base: &Self, reader: &mut Reader) -> Result<Self, Malformed> {
        let slots: Vec<Slot> = if reader.bit()? {
            let count = reader.count(1)?;
            (0..count).map(|_| reader.number()).collect::<Result<_, _>>()?
        } else {
            base.slots().collect()
        };
        // A slot that was listed twice could multiply a large frame at no cost.
        if slots.len() > MOST_NODES || !slots.is_sorted_by(|a, b| a < b) {
            return Err(Malformed);
        }
        let neutral = Frame::default();
        let read = |slot| Ok((slot, Frame::read(base.of(slot).unwrap_or(&neutral), reader)?));
        slots.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }
}

/// The client's end.
#[derive(Default)]
pub struct InputSender {
    /// Those of consecutive ticks, newest first.
    recent: VecDeque<Inputs>,
    newest: Tick,
}

impl InputSender {
    /// The packet for `tick`. Nodes beyond the 32 with the lowest slots are left out.
    pub fn write(&mut self, tick: Tick, mut inputs: Inputs, acks: Acks) -> Vec<u8> {
        if self.newest.checked_add(1) != Some(tick) {
            self.recent.clear();
        }
        inputs.0.sort_unstable_by_key(|(slot, _)| *slot);
        inputs.0.truncate(MOST_NODES);
        self.newest = tick;
        self.recent.push_front(inputs);
        self.recent.truncate(REPEATS.1);

        let (mut writer, nothing) = (Writer::default(), Inputs::default());
        writer.number(tick);
        acks.write(&mut writer);
        let bases = std::iter::once(&nothing).chain(&self.recent);
        for (count, (inputs, base)) in self.recent.iter().zip(bases).enumerate() {
            let start = writer.position();
            writer.bit(true);
            inputs.write(base, &mut writer);
            if count >= REPEATS.0 && writer.size() > SMALL_PACKET {
                writer.rewind(start);
                break;
            }
        }
        writer.bit(false);
        writer.finish()
    }
}

/// What [`InputSender::write`] wrote.
#[derive(Debug, PartialEq)]
pub struct InputPacket {
    /// The client's tick.
    pub tick: Tick,
    /// The snapshots that it has.
    pub acks: Acks,
    /// The inputs of that tick and of those just before, newest first.
    pub inputs: Vec<Inputs>,
}

impl InputPacket {
    /// Decodes a packet.
    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let reader = &mut Reader::new(bytes);
        let (tick, acks, mut inputs) = (reader.number()?, Acks::read(reader)?, Vec::new());
        while reader.bit()? {
            if inputs.len() == REPEATS.1 {
                return Err(Malformed);
            }
            inputs.push(Inputs::read(inputs.last().unwrap_or(&Inputs::default()), reader)?);
        }
        Ok(Self { tick, acks, inputs })
    }
}

/// The server's end. It yields one input a tick however they arrive, so sending faster gains nothing.
///
/// When it runs dry it repeats the last input without using up a number, which leaves it one input
/// deeper. So it grows to the depth that the link needs, at the price of one correction each time.
#[derive(Default)]
pub struct InputBuffer {
    waiting: BTreeMap<Tick, Inputs>,
    current: Inputs,
    /// The number of the last input that was used up.
    ran: Option<Tick>,
    newest: Tick,
    is_flowing: bool,
    /// Ticks since an input was new.
    stale: u32,
    /// Ticks since the depth was last reviewed, and its least value in them.
    review: (u32, usize),
    /// How many inputs are yet to be skipped.
    surplus: usize,
}

impl InputBuffer {
    /// Takes in a packet's inputs.
    pub fn receive(&mut self, tick: Tick, inputs: Vec<Inputs>) {
        self.newest = self.newest.max(tick);
        for (tick, inputs) in (0..=tick).rev().zip(inputs) {
            if self.ran.is_none_or(|ran| tick > ran) {
                self.waiting.entry(tick).or_insert(inputs);
            }
        }
    }

    /// Moves on by one tick of `delta` seconds. It keeps `depth` inputs in hand against jitter.
    pub fn advance(&mut self, depth: usize, delta: f32) {
        let ticks = |seconds: f32| (seconds / delta).ceil() as u32;
        let backlog = self.ran.map_or(0, |ran| self.newest.saturating_sub(ran));
        let is_flooded = backlog as usize > depth + ticks(OVERFLOW) as usize;
        if (is_flooded || !self.is_flowing) && self.waiting.len() > depth {
            while self.waiting.len() > depth + 1 {
                self.waiting.pop_first();
            }
            self.ran = self.waiting.keys().next().map(|first| first.saturating_sub(1));
            (self.is_flowing, self.surplus, self.review) = (true, 0, (0, usize::MAX));
        }
        self.stale = self.stale.saturating_add(1);
        if self.is_flowing {
            self.skip_surplus(depth, ticks(REVIEW_PERIOD));
            self.take_next();
        }
        if self.stale >= ticks(PATIENCE) {
            (self.current, self.is_flowing) = (Inputs::default(), false);
        }
    }

    /// The inputs for this tick.
    pub fn current(&self) -> &Inputs {
        &self.current
    }

    /// Whether they are last tick's again, so that a press in them must not count twice.
    pub fn is_repeat(&self) -> bool {
        self.stale > 0
    }

    /// The number of the last input that has run.
    pub fn ran(&self) -> Option<Tick> {
        self.ran
    }

    /// The number of the newest input that has arrived.
    pub fn newest(&self) -> Tick {
        self.newest
    }

    fn take_next(&mut self) {
        let Some(next) = self.ran.and_then(|ran| ran.checked_add(1)) else { return };
        let Some(first) = self.waiting.first_entry() else { return };
        // With later ones here, a missing input is lost for good.
        self.ran = Some(next.min(*first.key()));
        if *first.key() <= next {
            (self.current, self.stale) = (first.remove(), 0);
        }
    }

    fn skip_surplus(&mut self, depth: usize, period: u32) {
        self.review = (self.review.0 + 1, self.review.1.min(self.waiting.len()));
        if self.review.0 >= period {
            self.surplus = self.review.1.saturating_sub(depth + 1);
            self.review = (0, usize::MAX);
        }
        while self.surplus > 0
            && let Some(first) = self.waiting.first_entry()
            && first.get().has_same_buttons(&self.current)
        {
            self.ran = Some(first.remove_entry().0);
            self.surplus -= 1;
        }
    }
}
