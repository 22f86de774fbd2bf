//! A steady tick allocates nothing but the frames that the game hands in.

use std::rc::Rc;

use ns_core::History;
use ns_net::{
    Frame, InputBuffer, InputReceiver, InputSender, Inputs, KinematicState, Layout, NetId,
    Priority, ServerClock, SnapshotHeader, SnapshotReceiver, SnapshotRecord, SnapshotSender, Tick,
};
use ns_world::{PredictionCheck, Predictions};

use crate::harness::{DELTA, TICK_RATE};

/// The client drives the first node, the last stands still, and all others move.
const OWN: NetId = 1;
const RESTING: NetId = 200;
const TICKS_PER_SNAPSHOT: Tick = 3;
const INPUT_DEPTH: usize = 3;

/// What the game makes for one tick.
struct Frames {
    sent: Inputs,
    recorded: Frame,
    states: Vec<(NetId, Rc<Frame>, Priority)>,
}

impl Frames {
    fn of(tick: Tick) -> Self {
        let frame = |seed: u32| Frame {
            words: vec![seed as i32 * 1000; KinematicState::WORDS],
            bytes: vec![seed as u8; 4],
            layout: Layout::Body,
        };
        let state = |net_id| {
            let seed = if net_id == RESTING { 0 } else { net_id + tick % 7 };
            let priority =
                if net_id == OWN { Priority::EverySnapshot } else { Priority::Weight(1.0) };
            (net_id, Rc::new(frame(seed)), priority)
        };
        Self {
            sent: Inputs(vec![(OWN, frame(tick % 7))]),
            recorded: frame(tick % 7),
            states: (OWN..=RESTING).map(state).collect(),
        }
    }
}

/// Both ends of a connection.
#[derive(Default)]
struct Connection {
    input_sender: InputSender,
    packet: InputReceiver,
    buffer: InputBuffer,
    sender: SnapshotSender,
    receiver: SnapshotReceiver,
    records: Vec<SnapshotRecord>,
    clock: ServerClock,
    public_states: History<i32>,
    predictions: Predictions<i32>,
    budget: usize,
    packet_count: u32,
    replay_count: u32,
}

impl Connection {
    /// With `is_lost`, the client's packet does not arrive.
    fn tick(&mut self, tick: Tick, frames: Frames, is_lost: bool) {
        let bytes = self.input_sender.write(tick, frames.sent, &self.receiver);
        self.predictions.record(tick, frames.recorded, 0);
        if !is_lost {
            self.packet.read(bytes, &self.sender).expect("it is whole");
            self.buffer.receive(self.packet.tick, self.packet.inputs());
            self.sender.acknowledge(self.packet.acks);
        }
        self.buffer.advance(INPUT_DEPTH, false, DELTA);
        if tick.is_multiple_of(TICKS_PER_SNAPSHOT)
            && let Some(last_input_run) = self.buffer.last_run
        {
            let last_input_received = self.buffer.last_received;
            self.snapshot(
                SnapshotHeader { tick, last_input_run, last_input_received, tick_rate: TICK_RATE },
                frames.states,
            );
        }
        self.clock.advance(tick, 0.1, DELTA);
        std::hint::black_box(self.clock.view_tick.and_then(|view| self.public_states.sample(view)));
    }

    fn snapshot(&mut self, header: SnapshotHeader, states: Vec<(NetId, Rc<Frame>, Priority)>) {
        self.sender.write(header, states, self.budget, |bytes| {
            let read = self.receiver.read(bytes, &mut self.records).expect("it is whole");
            self.clock.note_snapshot(read, header.tick, DELTA);
            self.public_states.insert(read.tick.into(), self.records[0].frame.word(0), 30);
            self.packet_count += 1;
        });
        let check = self.predictions.check(header.last_input_run, |_| None);
        for tick in header.last_input_run..=header.tick {
            self.predictions.correct(tick, 0);
        }
        self.replay_count += u32::from(check == PredictionCheck::Right);
    }
}

/// The allocations of two seconds of ticks, once the lists have found their size.
fn allocations(budget: usize, is_lost: impl Fn(Tick) -> bool) -> u64 {
    let mut connection = Connection { budget, ..Connection::default() };
    (OWN..=RESTING).for_each(|net_id| connection.receiver.open(net_id));
    (1..=120).for_each(|tick| connection.tick(tick, Frames::of(tick), is_lost(tick)));
    connection.packet_count = 0;
    connection.replay_count = 0;
    let ticks: Vec<_> = (121..=240).map(|tick| (tick, Frames::of(tick))).collect();
    let measured = allocation_counter::measure(|| {
        ticks.into_iter().for_each(|(tick, frames)| connection.tick(tick, frames, is_lost(tick)));
    });
    assert_eq!(connection.replay_count, 120 / TICKS_PER_SNAPSHOT);
    assert!(connection.packet_count > connection.replay_count, "a snapshot takes several packets");
    measured.count_total
}

#[test]
fn inputs_snapshots_and_replays_allocate_nothing() {
    assert_eq!(allocations(usize::MAX, |_| false), 0);
}

#[test]
fn a_short_budget_allocates_nothing() {
    assert_eq!(allocations(4000, |_| false), 0);
}

#[test]
fn lost_inputs_allocate_nothing() {
    assert_eq!(allocations(usize::MAX, |tick| tick % 5 < 2), 0);
}
