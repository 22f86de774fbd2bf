//! The server's buffer for a client's inputs.

use std::ops::Range;

use ns_net::{Delivery, Frame, InputBuffer, Inputs, LinkSettings, LossyLink, Tick};
use proptest::prelude::*;

use crate::{DELTA, frame, seeded};

const BAD_LINK: LinkSettings =
    LinkSettings { delay: 0.15, jitter: 0.02, loss: 0.05, reordering: true };
/// Each packet holds this many inputs.
const REPEATS: usize = 5;
const DEPTH: usize = 3;

fn numbered(tick: Tick) -> Vec<Inputs> {
    vec![Inputs(vec![(1, frame(&[tick as i32]))])]
}

/// Gives the buffer these inputs, and returns the one that it runs.
fn step(buffer: &mut InputBuffer, ticks: impl IntoIterator<Item = Tick>) -> Option<i32> {
    ticks.into_iter().for_each(|tick| buffer.receive(tick, &mut numbered(tick)));
    buffer.advance(DEPTH, false, DELTA);
    buffer.current.of(1).map(|frame| frame.word(0))
}

/// A client that sends to a buffer over a link.
#[derive(Default)]
struct Stream {
    buffer: InputBuffer,
    link: LossyLink<Tick>,
    tick: Tick,
}

impl Stream {
    /// Runs some ticks. `input` gives the input of each tick, and `watch` sees the buffer after each.
    fn run(
        &mut self,
        ticks: u32,
        link: &LinkSettings,
        input: fn(Tick) -> Inputs,
        mut watch: impl FnMut(Tick, &InputBuffer),
    ) {
        for _ in 0..ticks {
            self.tick += 1;
            let now = f64::from(self.tick) * f64::from(DELTA);
            self.link.send(self.tick, Delivery::Unreliable, now, link);
            while let Some(sent) = self.link.receive(now) {
                let mut inputs: Vec<_> = (1..=sent).rev().take(REPEATS).map(input).collect();
                self.buffer.receive(sent, &mut inputs);
            }
            self.buffer.advance(DEPTH, true, DELTA);
            watch(self.tick, &self.buffer);
        }
    }

    /// The ticks from the sending of an input to its running.
    fn latency(&self) -> Tick {
        self.tick - self.buffer.last_run.expect("it plays")
    }
}

fn moving(tick: Tick) -> Inputs {
    numbered(tick).remove(0)
}

fn resting(_: Tick) -> Inputs {
    moving(0)
}

/// An input that holds a press on every fifth tick.
fn pressing(tick: Tick) -> Inputs {
    let bytes = vec![1; usize::from(tick.is_multiple_of(5))];
    Inputs(vec![(1, Frame { bytes, ..Frame::default() })])
}

fn is_press(buffer: &InputBuffer) -> bool {
    !buffer.is_repeat() && buffer.current.of(1).is_some_and(|frame| !frame.bytes.is_empty())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_numbering_leaves_the_buffer_working(
        ticks in prop::collection::vec(prop_oneof![0..50_u32, Just(u32::MAX), any::<u32>()], 0..200),
    ) {
        let mut buffer = InputBuffer::default();
        for tick in &ticks {
            let ran = step(&mut buffer, [*tick]);
            prop_assert!(ran.is_none_or(|ran| ticks.contains(&(ran as u32))));
        }
    }
}

#[test]
fn inputs_run_one_a_tick_behind_the_depth() {
    let mut buffer = InputBuffer::default();
    let ran: Vec<_> = (1..=6).map(|tick| step(&mut buffer, [tick])).collect();
    assert_eq!(ran, [None, None, None, Some(1), Some(2), Some(3)]);
}

#[test]
fn a_lost_input_is_replaced_by_the_one_before() {
    let mut buffer = InputBuffer::default();
    let arrivals = (1..=105).map(|tick| (tick != 100).then_some(tick));
    let ran: Vec<_> = arrivals.map(|tick| (step(&mut buffer, tick), buffer.is_repeat())).collect();
    assert_eq!(ran[101..104], [(Some(99), false), (Some(99), true), (Some(101), false)]);
}

#[test]
fn inputs_that_stop_go_neutral_within_half_a_second() {
    let mut buffer = InputBuffer::default();
    (1..=4).for_each(|tick| _ = step(&mut buffer, [tick]));
    let ran: Vec<_> = (0..30).map(|_| step(&mut buffer, [])).collect();
    assert_eq!((ran[10], ran[29]), (Some(4), None));
    let ran: Vec<_> = (5..=8).map(|tick| step(&mut buffer, [tick])).collect();
    assert_eq!(ran, [None, None, None, Some(5)]);
}

#[test]
fn an_input_that_is_late_loses_neither_time_nor_its_press() {
    // Each of these outages makes two inputs late, and among them is each place in the row of presses.
    for outage in (600..605).map(|start| -> Range<Tick> { start..start + DEPTH as Tick + 2 }) {
        let mut buffer = InputBuffer::default();
        let mut presses = 0;
        for tick in 1..=700 {
            if !outage.contains(&tick) {
                buffer
                    .receive(tick, &mut (1..=tick).rev().take(8).map(pressing).collect::<Vec<_>>());
            }
            buffer.advance(DEPTH, false, DELTA);
            presses += usize::from(is_press(&buffer));
            assert!(tick < 10 || buffer.last_run == Some(tick - DEPTH as Tick), "on tick {tick}");
        }
        assert_eq!((presses, &buffer.current), (139, &pressing(697)));
    }
}

#[test]
fn a_buffer_that_is_too_deep_is_cut_down_but_keeps_each_press() {
    let mut buffer = InputBuffer::default();
    let mut presses = 0;
    for tick in 1..=1600 {
        buffer.receive(tick, &mut [pressing(tick)]);
        // The server misses ten ticks.
        if !(620..630).contains(&tick) {
            buffer.advance(DEPTH, false, DELTA);
            presses += usize::from(is_press(&buffer));
        }
    }
    assert_eq!((buffer.last_run, presses), (Some(1600 - DEPTH as u32), 319));
}

#[test]
fn on_a_bad_link_every_input_runs_on_its_tick() {
    for seed in 0..40 {
        let mut stream = Stream::default();
        stream.link.reseed(seed);
        // A client drives nothing until its first snapshot has come.
        stream.run(25, &BAD_LINK, |_| Inputs::default(), |_, _| {});
        stream.run(15, &BAD_LINK, moving, |_, _| {});
        let latency = stream.latency();
        stream.run(1200, &BAD_LINK, moving, |tick, buffer| {
            assert_eq!(buffer.current, moving(tick - latency), "with the seed {seed}");
        });
        // The slowest packet takes 6 ticks, and each tick more gives an input one more chance.
        assert!((9..=12).contains(&latency), "{latency} with the seed {seed}");
    }
}

#[test]
fn the_depth_follows_the_link_but_only_while_the_client_is_at_rest() {
    let clean = LinkSettings { jitter: 0.0, loss: 0.0, ..BAD_LINK };
    let least = 5 + DEPTH as Tick;
    let mut stream = Stream::default();
    stream.run(600, &clean, resting, |_, _| {});
    assert_eq!(stream.latency(), least);

    stream.run(900, &BAD_LINK, resting, |_, _| {});
    let on_bad_link = stream.latency();
    assert!(on_bad_link > least);
    stream.run(1200, &clean, moving, |_, _| {});
    assert_eq!(stream.latency(), on_bad_link);
    stream.run(300, &clean, resting, |_, _| {});
    assert_eq!(stream.latency(), least);
}

#[test]
fn the_buffer_follows_a_link_that_gets_much_slower_or_faster_while_the_client_moves() {
    let mut stream = Stream::default();
    // These links take 2, 11 and 2 ticks.
    for (delay, ticks) in [(0.05, 2), (0.35, 11), (0.05, 2)] {
        let link = LinkSettings { delay, jitter: 0.0, loss: 0.0, reordering: true };
        stream.run(1000, &link, moving, |_, _| {});
        let latency = stream.latency();
        stream.run(100, &link, moving, |tick, buffer| {
            assert_eq!(buffer.current, moving(tick - latency));
        });
        assert!(latency.abs_diff(ticks + DEPTH as Tick) <= 2, "{latency} for {ticks}");
    }
}
