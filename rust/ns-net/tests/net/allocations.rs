//! A steady tick allocates nothing but the frames that the game hands in.

use std::rc::Rc;

use ns_net::*;

use crate::DELTA;
use crate::play::Sum;

/// The client drives the first node, the last stands still, and all others move.
const OWN: Slot = 1;
const RESTING: Slot = 200;
const TICKS_PER_SNAPSHOT: Tick = 3;
const INPUT_DEPTH: usize = 3;

/// What the game makes for one tick.
struct Frames {
    sent: Inputs,
    recorded: Frame,
    states: Vec<(Slot, Rc<Frame>, bool)>,
}

impl Frames {
    fn of(tick: Tick) -> Self {
        let frame = |seed: u32| Frame {
            words: vec![seed as i32 * 1000; Moving::WORDS],
            bytes: vec![seed as u8; 4],
        };
        let state = |slot| {
            let seed = if slot == RESTING { 0 } else { slot + tick % 7 };
            (slot, Rc::new(frame(seed)), slot == OWN)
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
struct Game {
    input_sender: InputSender,
    packet: InputPacket,
    buffer: InputBuffer,
    sender: SnapshotSender,
    receiver: SnapshotReceiver,
    records: Vec<Record>,
    clock: Clock,
    timeline: Timeline<i32>,
    prediction: Prediction<i32>,
    sum: Sum,
    packet_count: u32,
    replay_count: u32,
}

impl Game {
    /// With `is_lost`, the client's packet does not arrive.
    fn tick(&mut self, tick: Tick, frames: Frames, is_lost: bool) {
        let bytes = self.input_sender.write(tick, frames.sent, self.receiver.acks());
        let state = self.sum.replay(tick, &frames.recorded);
        self.prediction.record(tick, frames.recorded, state);
        if !is_lost {
            self.packet.read(bytes).expect("it is whole");
            self.buffer.receive(self.packet.tick, self.packet.inputs());
            self.sender.acknowledge(self.packet.acks);
        }
        self.buffer.advance(INPUT_DEPTH, DELTA);
        if let Some(ran) = self.buffer.ran().filter(|_| tick.is_multiple_of(TICKS_PER_SNAPSHOT)) {
            self.snapshot(Header { tick, ran, heard: self.buffer.newest() }, frames.states);
        }
        self.clock.advance(tick, 0.1, DELTA);
        std::hint::black_box(self.clock.view().and_then(|view| self.timeline.at(view)));
    }

    fn snapshot(&mut self, header: Header, states: Vec<(Slot, Rc<Frame>, bool)>) {
        for bytes in self.sender.write(header, states) {
            let heard = self.receiver.read(bytes, &mut self.records).expect("it is whole");
            self.clock.hear(heard, header.tick, DELTA);
            self.timeline.insert(heard.tick, self.records[0].frame.word(0), 30);
            self.packet_count += 1;
        }
        let actual = (header.ran, self.prediction.state_at(header.ran).copied().unwrap_or(0));
        let outcome = self.prediction.reconcile(&mut self.sum, actual, header.tick, true);
        self.replay_count += u32::from(outcome == Outcome::Replayed);
    }
}

/// The allocations of two seconds of ticks, once the lists have found their size.
fn allocations(is_lost: impl Fn(Tick) -> bool) -> u64 {
    let mut game = Game::default();
    (OWN..=RESTING).for_each(|slot| game.receiver.open(slot));
    (1..=120).for_each(|tick| game.tick(tick, Frames::of(tick), is_lost(tick)));
    (game.packet_count, game.replay_count) = (0, 0);
    let ticks: Vec<_> = (121..=240).map(|tick| (tick, Frames::of(tick))).collect();
    let measured = allocation_counter::measure(|| {
        ticks.into_iter().for_each(|(tick, frames)| game.tick(tick, frames, is_lost(tick)));
    });
    assert_eq!(game.replay_count, 120 / TICKS_PER_SNAPSHOT);
    assert!(game.packet_count > game.replay_count, "a snapshot takes several packets");
    measured.count_total
}

#[test]
fn inputs_snapshots_and_replays_allocate_nothing() {
    assert_eq!(allocations(|_| false), 0);
}

#[test]
fn lost_inputs_allocate_nothing() {
    assert_eq!(allocations(|tick| tick % 5 < 2), 0);
}
