//! Reads a recording tick by tick, and keeps the recorded level of the present tick as plain data.
//!
//! Opening reads only the first few bytes of each block, which make the index. One block at a time is in
//! memory.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Read, Seek, SeekFrom};
use std::rc::Rc;

use ns_core::Tick;

use super::format::{
    BLOCK, Block, BlockInfo, Event, HEADER, Header, KeyFrame, LENGTH_SIZE, MAX_CHUNK_SIZE,
    MAX_TICK_RATE, PAYLOAD_OFFSET, RecordingError, TrackStart, read_chunk,
};
use crate::bits::{BitReader, Malformed};
use crate::frame::{Base, FrameCoder};
use crate::level::{NodeNumber, Outline, ThingKind};
use crate::{Frame, ReplicaId};

/// A file, or bytes in memory.
pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// One node, as it is on the present tick.
pub(super) struct RecordedTrack {
    pub node: NodeNumber,
    pub kind: ThingKind,
    pub state: Option<Rc<Frame>>,
    /// The tick on which the state last changed, and the state before.
    pub last_change: Option<(u32, Option<Rc<Frame>>)>,
    /// The messages since the last key frame, each with its tick.
    pub messages: Vec<(u32, Vec<u8>)>,
}

impl RecordedTrack {
    fn new(TrackStart { node, kind, messages }: TrackStart, tick: u32) -> Self {
        let messages = messages.into_iter().map(|message| (tick, message)).collect();
        Self { node, kind, state: None, last_change: None, messages }
    }
}

/// What has happened on one tick, besides changes of states.
#[derive(Default)]
pub(super) struct TickChanges {
    /// Whether nodes or tracks have come or gone.
    pub have_nodes_changed: bool,
    pub messages: Vec<(ReplicaId, Vec<u8>)>,
}

/// The block that is being read.
#[derive(Default)]
struct OpenBlock {
    info: BlockInfo,
    events: VecDeque<(u32, Event)>,
    states: Vec<u8>,
    /// How many bits of the states have been read.
    bits_read: usize,
    coder: FrameCoder,
}

/// An open recording.
pub struct RecordingReader {
    source: Box<dyn Source>,
    pub(super) header: Header,
    /// Where each block begins in the source.
    index: Vec<(u64, BlockInfo)>,
    /// Whether the recording is shorter than its source, because a block there is damaged.
    pub is_damaged: bool,
    block: OpenBlock,
    /// The index of the next block to open, and the next tick to read.
    next_block: usize,
    next_tick: u32,
    /// The tick of the last key frame that has been passed.
    key_tick: u32,

    pub(super) outline: Outline,
    pub(super) tracks: BTreeMap<ReplicaId, RecordedTrack>,
}

impl RecordingReader {
    /// Opens a recording, at its first tick.
    pub fn open(source: impl Read + Seek + 'static) -> Result<Self, RecordingError> {
        let mut source: Box<dyn Source> = Box::new(source);
        let size = source.seek(SeekFrom::End(0)).map_err(|_| RecordingError::Damaged)?;
        let chunk = chunk_at(&mut *source, 0).ok_or(RecordingError::Damaged)?;
        let header: Header = read_chunk(HEADER, &chunk)?;
        if !(1..=MAX_TICK_RATE).contains(&header.tick_rate) {
            return Err(RecordingError::Damaged);
        }
        let mut reader = Self {
            source,
            header,
            index: Vec::new(),
            is_damaged: false,
            block: OpenBlock::default(),
            next_block: 0,
            next_tick: 0,
            key_tick: 0,
            outline: Outline::default(),
            tracks: BTreeMap::new(),
        };
        reader.read_index((LENGTH_SIZE + chunk.len()) as u64, size);
        // After a power cut, the last block may have its full length but not its contents.
        if reader.index.len() > 1 && reader.read_block(reader.index.len() - 1).is_none() {
            reader.index.pop();
        }
        if reader.seek(reader.header.first_tick) {
            Ok(reader)
        } else {
            Err(if reader.is_damaged { RecordingError::Damaged } else { RecordingError::Empty })
        }
    }

    /// The first tick that is played.
    pub fn first_tick(&self) -> u32 {
        self.header.first_tick
    }

    /// The last tick. It becomes earlier if a block turns out to be damaged.
    pub fn last_tick(&self) -> u32 {
        let end = self.index.last().map_or(0, |(_, info)| info.end_tick());
        end.saturating_sub(1).max(self.first_tick())
    }

    /// The tick that has been read last.
    pub fn tick(&self) -> u32 {
        self.next_tick.saturating_sub(1)
    }

    /// The engine's own number for a recorded tick.
    pub(super) fn engine_tick_of(&self, tick: u32) -> Tick {
        let Some((_, info)) = self.index.get(self.block_of(tick)) else { return 0 };
        info.engine_tick.saturating_add(tick.saturating_sub(info.first_tick))
    }

    /// Reads the level as it is on `tick`, or on the last tick if that is earlier. Returns false if not even
    /// the first tick can be read.
    pub fn seek(&mut self, tick: u32) -> bool {
        // Each round that meets a damaged block makes the recording shorter.
        while self.index.last().is_some_and(|(_, info)| info.end_tick() > self.first_tick()) {
            let tick = tick.clamp(self.first_tick(), self.last_tick());
            let blocks = &self.index[..=self.block_of(tick)];
            self.next_block = blocks.iter().rposition(|(_, it)| it.has_key_frame).unwrap_or(0);
            self.next_tick = self.index[self.next_block].1.first_tick;
            self.block = OpenBlock::default();
            let mut is_first = true;
            while self.next_tick <= tick && self.read_tick(std::mem::take(&mut is_first)).is_some()
            {
            }
            if self.next_tick > tick {
                return true;
            }
        }
        false
    }

    /// Reads the next tick. It returns `None` at the end, and at a damaged block, which becomes the end.
    /// [`Self::seek`] must be called then.
    pub(super) fn advance(&mut self) -> Option<TickChanges> {
        self.read_tick(false)
    }

    fn read_tick(&mut self, takes_key_frame: bool) -> Option<TickChanges> {
        let needs_block = self.next_tick >= self.block.info.end_tick();
        if needs_block && self.next_block >= self.index.len() {
            return None;
        }
        let has_block = !needs_block || self.open_next_block(takes_key_frame).is_some();
        let changes = has_block.then(|| self.apply_events()).flatten();
        let changes = changes.filter(|_| self.read_states().is_ok());
        if changes.is_some() {
            self.next_tick += 1;
        } else {
            self.index.truncate(self.next_block - 1);
            self.is_damaged = true;
        }
        changes
    }

    fn block_of(&self, tick: u32) -> usize {
        self.index.partition_point(|(_, info)| info.first_tick <= tick).saturating_sub(1)
    }

    /// Lists the whole blocks from `offset` on, for as long as each goes on where the last has ended.
    fn read_index(&mut self, mut offset: u64, size: u64) {
        let mut start = Vec::new();
        while offset + PAYLOAD_OFFSET as u64 <= size {
            start.resize((PAYLOAD_OFFSET + BlockInfo::MAX_SIZE).min((size - offset) as usize), 0);
            let Some(length) =
                read_at(&mut *self.source, offset, &mut start).and(length_in(&start))
            else {
                self.is_damaged = true;
                return;
            };
            let end = offset + (LENGTH_SIZE + length) as u64;
            if end > size {
                return;
            }
            let info = postcard::from_bytes::<BlockInfo>(&start[PAYLOAD_OFFSET..]).ok();
            let Some(info) = info.filter(|info| self.can_be_next(info)) else {
                self.is_damaged = true;
                return;
            };
            self.index.push((offset, info));
            offset = end;
        }
    }

    fn can_be_next(&self, info: &BlockInfo) -> bool {
        let is_in_order = match self.index.last() {
            Some((_, last)) => info.first_tick == last.end_tick(),
            None => info.has_key_frame && info.first_tick <= self.first_tick(),
        };
        is_in_order
            && (1..=self.header.tick_rate).contains(&info.tick_count)
            && info.end_tick() < u32::MAX
    }

    fn read_block(&mut self, index: usize) -> Option<Block> {
        let (offset, info) = self.index[index];
        let block: Block = read_chunk(BLOCK, &chunk_at(&mut *self.source, offset)?).ok()?;
        (block.info == info && block.key_frame.is_some() == info.has_key_frame).then_some(block)
    }

    fn open_next_block(&mut self, takes_key_frame: bool) -> Option<()> {
        self.next_block += 1;
        let Block { info, key_frame, events, states } = self.read_block(self.next_block - 1)?;
        self.block = OpenBlock { info, events: events.into(), states, ..OpenBlock::default() };
        let Some(KeyFrame { outline, tracks }) = key_frame else { return Some(()) };
        self.key_tick = info.first_tick;
        if takes_key_frame {
            self.outline = outline.is_valid().then_some(outline)?;
            self.tracks.clear();
        }
        // In a playback that passes a key frame, this only keeps the lists of messages short.
        for (id, start) in tracks {
            let track = RecordedTrack::new(start, info.first_tick);
            match self.tracks.get_mut(&id) {
                Some(known) => known.messages = track.messages,
                None => drop(self.tracks.insert(id, track)),
            }
        }
        Some(())
    }

    fn apply_events(&mut self) -> Option<TickChanges> {
        let tick = self.next_tick;
        let tick_in_block = tick - self.block.info.first_tick;
        let mut changes = TickChanges::default();
        while let Some((_, event)) = self.block.events.pop_front_if(|(at, _)| *at <= tick_in_block)
        {
            changes.have_nodes_changed |= !matches!(event, Event::Message(..));
            match event {
                Event::NodeAdded(number, record) => {
                    self.outline.fits(number, &record).then(|| self.outline.add(number, record))?;
                }
                Event::BranchRemoved { top, is_lost } => {
                    self.outline.remove_branch(top, is_lost);
                }
                Event::TrackStarted(id, start) => {
                    self.tracks.insert(id, RecordedTrack::new(start, tick));
                }
                Event::TrackEnded(id) => {
                    self.tracks.remove(&id);
                }
                Event::Message(id, message) => {
                    self.tracks.get_mut(&id)?.messages.push((tick, message.clone()));
                    changes.messages.push((id, message));
                }
            }
        }
        Some(changes)
    }

    fn read_states(&mut self) -> Result<(), Malformed> {
        let tick = self.next_tick;
        let tick_duration = (self.header.tick_rate as f32).recip();
        let OpenBlock { states, bits_read, coder, .. } = &mut self.block;
        let no_state = Frame::default();
        let reader = &mut BitReader::from_bit(states, *bits_read);
        let mut id: ReplicaId = 0;
        while let Some(has_skipped_ids) = reader.next_item()? {
            let skipped_ids = if has_skipped_ids { reader.number()? } else { 0 };
            id += u64::from(skipped_ids) + 1;
            let track = self.tracks.get_mut(&id).ok_or(Malformed)?;
            // A track's first state after a key frame is whole, on whichever tick it comes.
            let has_base = track.last_change.as_ref().is_some_and(|(at, _)| *at >= self.key_tick);
            let base = track.state.as_deref().filter(|_| has_base).unwrap_or(&no_state);
            let mut state = Frame::default();
            coder.read(&mut state, Base::new(base, tick_duration), reader)?;
            track.last_change = Some((tick, track.state.replace(Rc::new(state))));
        }
        *bits_read = reader.bits_read();
        Ok(())
    }
}

fn read_at(source: &mut dyn Source, offset: u64, bytes: &mut [u8]) -> Option<()> {
    source.seek(SeekFrom::Start(offset)).and_then(|_| source.read_exact(bytes)).ok()
}

/// The length that a chunk begins with, if it is within the limit.
fn length_in(chunk: &[u8]) -> Option<usize> {
    let length = u32::from_le_bytes(*chunk.first_chunk()?);
    (length <= MAX_CHUNK_SIZE).then_some(length as usize)
}

/// The chunk at `offset`, without its length.
fn chunk_at(source: &mut dyn Source, offset: u64) -> Option<Vec<u8>> {
    let mut length = [0; LENGTH_SIZE];
    read_at(source, offset, &mut length)?;
    let mut chunk = vec![0; length_in(&length)?];
    source.read_exact(&mut chunk).ok().map(|()| chunk)
}
