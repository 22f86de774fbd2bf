//! Input packets, and the server's buffer for them.

use ns_net::{Acks, Frame, InputBuffer, InputPacket, InputSender, Inputs, Tick};
use proptest::prelude::*;

use crate::{DELTA, any_frame, frame, seeded};

const DEPTH: usize = 3;

fn numbered(tick: Tick) -> Vec<Inputs> {
    vec![Inputs(vec![(1, frame(&[tick as i32]))])]
}

/// Gives the buffer these inputs, and returns the one that it runs.
fn step(buffer: &mut InputBuffer, ticks: impl IntoIterator<Item = Tick>) -> Option<i32> {
    ticks.into_iter().for_each(|tick| buffer.receive(tick, &mut numbered(tick)));
    buffer.advance(DEPTH, DELTA);
    buffer.current.of(1).map(|frame| frame.word(0))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_packet_repeats_at_least_the_last_three_inputs(frames in prop::collection::vec(any_frame(), 3..12)) {
        let inputs: Vec<_> = frames.into_iter().map(|frame| Inputs(vec![(4, frame)])).collect();
        let mut sender = InputSender::default();
        let mut packet = InputPacket::default();
        for (tick, sent) in (1..).zip(&inputs) {
            packet.read(sender.write(tick, sent.clone(), Acks::default()))?;
        }
        prop_assert!(packet.inputs().len() >= 3 && packet.tick as usize == inputs.len());
        prop_assert!(packet.inputs().iter().zip(inputs.iter().rev()).all(|(read, sent)| read == sent));
    }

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
    assert_eq!(step(&mut buffer, [1, 3, 4, 5]), Some(1));
    assert_eq!(
        (step(&mut buffer, []), buffer.is_repeat(), buffer.last_run),
        (Some(1), true, Some(2))
    );
    assert_eq!((step(&mut buffer, []), buffer.is_repeat()), (Some(3), false));
}

#[test]
fn inputs_that_stop_go_neutral_within_half_a_second() {
    let mut buffer = InputBuffer::default();
    step(&mut buffer, 1..=4);
    let ran: Vec<_> = (0..30).map(|_| step(&mut buffer, [])).collect();
    assert_eq!((ran[10], ran[29], buffer.last_run), (Some(4), None, Some(4)));
    assert_eq!(step(&mut buffer, 5..=8), Some(5));
}

#[test]
fn a_buffer_that_is_too_deep_is_cut_down_but_keeps_each_press() {
    let press = |tick: Tick| Frame {
        words: Vec::new(),
        bytes: vec![1; usize::from(tick.is_multiple_of(5))],
    };
    let mut buffer = InputBuffer::default();
    let mut presses = 0;
    for tick in 1..=1000 {
        buffer.receive(tick, &mut [Inputs(vec![(1, press(tick))])]);
        // The server misses ten ticks.
        if !(20..30).contains(&tick) {
            buffer.advance(DEPTH, DELTA);
            presses += buffer.current.of(1).map_or(0, |frame| frame.bytes.len());
        }
    }
    assert_eq!((buffer.last_run, presses), (Some(1000 - DEPTH as u32), 199));
}
