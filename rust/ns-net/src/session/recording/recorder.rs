//! Records a level. At the end of each tick, [`Recorder::record_tick`] notes the level as it is about to be drawn:
//!
//! 1. If the block is full, finish it. A new one may begin with a key frame.
//! 2. Note the messages that the tracks have sent.
//! 3. End the tracks of the nodes that have left the tree, and start those of the new nodes.
//! 4. Write each state that has changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::{Rc, Weak};

use ns_core::Tick;

use super::KEY_FRAME;
use super::format::{
    BLOCK, Block, BlockInfo, Event, HEADER, Header, KeyFrame, TrackStart, write_chunk,
};
use crate::bits::BitWriter;
use crate::frame::{Base, FrameCoder};
use crate::level::{Level, NodeNumber, Outliner};
use crate::session::node_frame::NodeFrame;
use crate::session::{Audience, Replica, Role, Session};
use crate::{Frame, ReplicaId};

/// The least and the greatest time between two key frames, in seconds.
const KEY_FRAME_PERIODS: [u32; 2] = [5, 60];
/// Between those two, a key frame is due once this many times its own size has been written since.
const KEY_FRAME_SPACING: usize = 4;

type Messages = RefCell<Vec<(ReplicaId, Vec<u8>)>>;

/// Where a session puts the messages that its nodes send to recorders.
#[derive(Default)]
pub(crate) struct RecorderTap {
    /// The list of each recorder.
    inboxes: RefCell<Vec<Weak<Messages>>>,
    /// What a node has sent for a key frame.
    pub whole_state: RefCell<Vec<Vec<u8>>>,
}

impl RecorderTap {
    pub fn add_message(&self, sender: ReplicaId, message: &[u8]) {
        for inbox in self.inboxes.borrow().iter().filter_map(Weak::upgrade) {
            inbox.borrow_mut().push((sender, message.to_vec()));
        }
    }
}

/// One node that is being recorded.
struct Track {
    replica: Rc<Replica>,
    start: TrackStart,
    /// Whether the messages in `start` may be out of date.
    has_changed: bool,
    /// Whether a fresh copy of the level has the node.
    is_in_fresh_copy: bool,
    last_state: Option<Rc<Frame>>,
}

impl Drop for Track {
    fn drop(&mut self) {
        self.replica.recorder_count.update(|count| count - 1);
    }
}

/// A block that has been finished, as it is stored.
struct FinishedBlock {
    info: BlockInfo,
    chunk: Vec<u8>,
}

/// Records one level, and keeps its last seconds.
pub struct Recorder {
    level: Level,
    session: Weak<Session>,
    header: Header,
    outliner: Outliner,
    tracks: BTreeMap<ReplicaId, Track>,
    /// The newest of the session's nodes that has been looked at.
    last_replica: ReplicaId,
    inbox: Rc<Messages>,

    block: Block,
    writer: BitWriter,
    coder: FrameCoder,
    /// The first tick and the size of the last block with a key frame, and the bytes of the blocks since.
    last_key_block: Option<(u32, usize, usize)>,

    /// For how long finished blocks are kept, in seconds.
    pub memory_seconds: f32,
    kept: VecDeque<FinishedBlock>,
    /// The bytes that [`Self::take_output`] has yet to return.
    output: Vec<u8>,
}

impl Recorder {
    /// A recorder of `level`. It is `None` unless this machine decides what happens there.
    pub fn new(level: &Level) -> Option<Self> {
        let session = level.network.session_for(level.root).filter(|it| !it.is_client())?;
        let inbox = Rc::default();
        let mut inboxes = session.recorder_tap.inboxes.borrow_mut();
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        inboxes.push(Rc::downgrade(&inbox));

        let header = Header {
            tick_rate: level.tree().tick_rate(),
            root_path: level.tree().path(session.root()?, level.root),
            first_tick: 0,
        };
        Some(Self {
            level: level.clone(),
            session: Rc::downgrade(&session),
            output: write_chunk(HEADER, &header),
            header,
            outliner: Outliner::new(level),
            tracks: BTreeMap::new(),
            last_replica: 0,
            inbox,
            block: Block::default(),
            writer: BitWriter::default(),
            coder: FrameCoder::default(),
            last_key_block: None,
            memory_seconds: 0.0,
            kept: VecDeque::new(),
        })
    }

    /// The time from the first tick that has been recorded to the last, in seconds.
    pub fn length(&self) -> f64 {
        f64::from(self.block.info.end_tick().saturating_sub(1)) / f64::from(self.header.tick_rate)
    }

    /// Runs the steps at the top of this file. Returns false if the level can no longer be recorded,
    /// because it has left the tree or this machine has become a client. Scripts may run.
    pub fn record_tick(&mut self) -> bool {
        let session = self.session.upgrade().filter(|session| !session.is_client());
        let Some(session) = session.filter(|_| self.level.tree().is_in_tree(self.level.root))
        else {
            return false;
        };

        // 1. After a pause the engine's ticks have gone on, so a new block must say where they are.
        let engine_tick = session.now();
        let info = self.block.info;
        let was_paused = info.engine_tick.wrapping_add(info.tick_count) != engine_tick;
        if was_paused || info.tick_count >= self.header.tick_rate {
            self.finish_block();
        }
        if self.block.info.tick_count == 0 {
            self.begin_block(&session, engine_tick);
        }

        // 2.
        for (id, message) in self.inbox.take() {
            if let Some(track) = self.tracks.get_mut(&id) {
                track.has_changed = true;
                self.add_event(Event::Message(id, message));
            }
        }

        // 3.
        self.end_old_tracks();
        self.start_new_tracks(&session);

        // 4.
        self.write_states();
        self.block.info.tick_count += 1;
        true
    }

    /// Ends the recording. All of it is then in the output, and its last seconds are still kept.
    pub fn stop(&mut self) {
        self.finish_block();
        self.tracks.clear();
        self.inbox = Rc::default();
    }

    fn finish_block(&mut self) {
        let info = self.block.info;
        if info.tick_count == 0 {
            return;
        }
        let next_info = BlockInfo { first_tick: info.end_tick(), ..BlockInfo::default() };
        let mut block =
            std::mem::replace(&mut self.block, Block { info: next_info, ..Block::default() });
        block.states = std::mem::take(&mut self.writer).bytes;
        let chunk = write_chunk(BLOCK, &block);
        self.output.extend(&chunk);
        if info.has_key_frame {
            let key_frame = postcard::to_stdvec(&block.key_frame).unwrap_or_default();
            self.last_key_block = Some((info.first_tick, key_frame.len(), 0));
        } else if let Some((_, _, bytes_since)) = &mut self.last_key_block {
            *bytes_since += chunk.len();
        }

        self.kept.push_back(FinishedBlock { info, chunk });
        let oldest_needed = self.index_of_key_block(self.tick_before_end(self.memory_seconds));
        self.kept.drain(..oldest_needed);
    }

    /// The bytes to append to the recording's file since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// A whole recording of the last `seconds`, or of as many of those as are kept.
    pub fn last_seconds(&mut self, seconds: f32) -> Vec<u8> {
        self.finish_block();
        let Some(oldest) = self.kept.front() else { return Vec::new() };
        let first_tick =
            self.tick_before_end(seconds.min(self.memory_seconds)).max(oldest.info.first_tick);
        let mut bytes = write_chunk(HEADER, &Header { first_tick, ..self.header.clone() });
        for block in self.kept.range(self.index_of_key_block(first_tick)..) {
            bytes.extend(&block.chunk);
        }
        bytes
    }

    fn tick_before_end(&self, seconds: f32) -> u32 {
        let ticks = (seconds * self.header.tick_rate as f32).round() as u32;
        self.block.info.end_tick().saturating_sub(1).saturating_sub(ticks)
    }

    /// The index among the kept blocks of the one from which `tick` is reached.
    fn index_of_key_block(&self, tick: u32) -> usize {
        let is_start =
            |block: &FinishedBlock| block.info.has_key_frame && block.info.first_tick <= tick;
        self.kept.iter().rposition(is_start).unwrap_or(0)
    }

    fn begin_block(&mut self, session: &Session, engine_tick: Tick) {
        self.coder.reset();
        self.block.info.engine_tick = engine_tick;
        let [min_ticks, max_ticks] =
            KEY_FRAME_PERIODS.map(|seconds| seconds * self.header.tick_rate);
        let is_key_frame_due = self.last_key_block.is_none_or(|(tick, size, bytes_since)| {
            let ticks_since = self.block.info.first_tick - tick;
            ticks_since >= max_ticks
                || ticks_since >= min_ticks && bytes_since >= KEY_FRAME_SPACING * size
        });
        if !is_key_frame_due {
            return;
        }

        for track in self.tracks.values_mut() {
            track.last_state = None;
            // A timer runs down with no message, so a track is asked until it says the same twice.
            if track.has_changed {
                let messages = whole_state_of(&track.replica, session);
                track.has_changed = messages != track.start.messages;
                track.start.messages = messages;
            }
        }
        let tracks = self.tracks.iter().map(|(id, track)| (*id, track.start.clone())).collect();
        self.block.key_frame = Some(KeyFrame { outline: self.outliner.outline.clone(), tracks });
        self.block.info.has_key_frame = true;
    }

    fn add_event(&mut self, event: Event) {
        self.block.events.push((self.block.info.tick_count, event));
    }

    fn end_old_tracks(&mut self) {
        let has_ended = |id: &ReplicaId, track: &mut Track| {
            let replica = &track.replica;
            !replica.is_present.get() || replica.id.get() != *id || replica.is_played.get()
        };
        let ended: Vec<_> = self.tracks.extract_if(.., has_ended).collect();
        for (id, track) in ended {
            self.add_event(Event::TrackEnded(id));
            if let Some(top) = self.outliner.top_of_removed(track.start.node) {
                let is_scene =
                    self.outliner.outline.nodes.get(&top).is_some_and(|it| it.scene.is_some());
                let is_lost = track.is_in_fresh_copy && !is_scene;
                self.outliner.remove_branch(top, is_lost);
                self.add_event(Event::BranchRemoved { top, is_lost });
            }
        }
    }

    fn start_new_tracks(&mut self, session: &Session) {
        let is_first_tick = self.block.info.end_tick() == 0;
        let mut started = Vec::new();
        for (id, replica) in session.replicas().range(self.last_replica + 1..) {
            self.last_replica = *id;
            let node = replica.node.get();
            if self.level.holds(node)
                && let Some(kind) = replica.saveable().map(|state| state.kind())
                && let Some(number) = self.outliner.number_of(node)
            {
                let messages = whole_state_of(replica, session);
                let start = TrackStart { node: number, kind, messages };
                replica.recorder_count.update(|count| count + 1);
                started.push(Event::TrackStarted(*id, start.clone()));
                let track = Track {
                    replica: replica.clone(),
                    start,
                    has_changed: true,
                    is_in_fresh_copy: is_first_tick || self.level.editor.owner(node).is_some(),
                    last_state: None,
                };
                self.tracks.insert(*id, track);
            }
        }
        self.outliner.end_ranks();

        let added: BTreeSet<NodeNumber> = self.outliner.take_added().into_iter().collect();
        for number in added {
            if let Some(record) = self.outliner.outline.nodes.get(&number).cloned() {
                self.add_event(Event::NodeAdded(number, record));
            }
        }
        for event in started {
            self.add_event(event);
        }
    }

    fn write_states(&mut self) {
        let tick_duration = (self.header.tick_rate as f32).recip();
        let no_state = Frame::default();
        let mut last_id = 0;
        for (id, track) in self.tracks.iter_mut().filter(|(_, it)| it.replica.is_in_snapshots()) {
            let state = recorded_state_of(&track.replica);
            let Some(state) = state.filter(|state| track.last_state.as_ref() != Some(state)) else {
                continue;
            };
            let skipped_ids = (id - last_id - 1) as u32;
            self.writer.announce_item(skipped_ids > 0);
            if skipped_ids > 0 {
                self.writer.number(skipped_ids);
            }
            let base = Base::new(track.last_state.as_deref().unwrap_or(&no_state), tick_duration);
            self.coder.write(&state, base, &mut self.writer);
            track.last_state = Some(state);
            last_id = *id;
        }
        self.writer.end_list();
    }
}

fn recorded_state_of(replica: &Replica) -> Option<Rc<Frame>> {
    let simulation = replica.simulation()?;
    let state = simulation.encode_state(Audience::Recording)?;
    Some(NodeFrame::encode(state, Role::Observer, simulation.controller().unwrap_or_default()))
}

/// The messages that a node would send a client which has just joined. Scripts may run.
fn whole_state_of(replica: &Replica, session: &Session) -> Vec<Vec<u8>> {
    if let Some(simulation) = replica.simulation().filter(|_| replica.is_present.get()) {
        simulation.subscribed(KEY_FRAME);
        simulation.unsubscribed(KEY_FRAME);
    }
    session.recorder_tap.whole_state.take()
}
