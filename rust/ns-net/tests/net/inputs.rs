//! Input packets, and the server's buffer for them.

use ns_net::{
    Delivery, Frame, InputBuffer, InputReceiver, InputSender, Inputs, LinkSettings, LossyLink,
    SnapshotHeader, SnapshotReceiver, SnapshotSender, Tick,
};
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
    fn a_packet_repeats_at_least_the_last_four_inputs(frames in prop::collection::vec(any_frame(), 4..12)) {
        let inputs: Vec<_> = frames.into_iter().map(|frame| Inputs(vec![(4, frame)])).collect();
        let mut sender = InputSender::default();
        let mut packet = InputReceiver::default();
        for (tick, sent) in (1..).zip(&inputs) {
            packet.read(sender.write(tick, sent.clone(), &SnapshotReceiver::default()), &SnapshotSender::default())?;
        }
        prop_assert!(packet.inputs().len() >= 4 && packet.tick as usize == inputs.len());
        prop_assert!(packet.inputs().iter().zip(inputs.iter().rev()).all(|(read, sent)| read == sent));
    }

    #[test]
    fn on_any_link_each_packet_that_arrives_has_the_true_inputs(
        frames in prop::collection::vec(any_frame(), 7),
        (delay, loss, seed) in (0.0..1.2_f32, 0.0..0.7_f32, any::<u64>()),
        ticks_per_snapshot in 1..6_u32,
    ) {
        let settings = LinkSettings { delay, jitter: delay / 8.0, loss, reordering: true };
        let input = |tick: Tick| Inputs(vec![(1 + tick / 90, frames[tick as usize / 3 % 7].clone())]);
        let mut client = (InputSender::default(), SnapshotReceiver::default());
        let mut packet = InputReceiver::default();
        let mut snapshots = SnapshotSender::default();
        let mut header = SnapshotHeader::default();
        let mut up = LossyLink::default();
        let mut down = LossyLink::default();
        up.reseed(seed);
        down.reseed(!seed);
        for tick in 1..200 {
            let now = f64::from(tick as f32 * DELTA);
            let bytes = client.0.write(tick, input(tick), &client.1).to_vec();
            up.send((tick, bytes), Delivery::Unreliable, now, &settings);
            while let Some((sent_on, bytes)) = up.receive(now) {
                packet.read(&bytes, &snapshots)?;
                let count = packet.inputs().len() as Tick;
                prop_assert!(packet.tick == sent_on && count > 0);
                prop_assert!(count >= 4 || sent_on - count <= header.last_input_received);
                for (tick, inputs) in (0..=sent_on).rev().zip(packet.inputs()) {
                    prop_assert_eq!(&*inputs, &input(tick));
                }
                header.last_input_received = header.last_input_received.max(sent_on);
            }
            if tick % ticks_per_snapshot == 0 {
                snapshots.write(header, [], 0, |bytes| down.send(bytes.to_vec(), Delivery::Unreliable, now, &settings));
            }
            while let Some(bytes) = down.receive(now) {
                client.1.read(&bytes, &mut Vec::new())?;
            }
        }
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
fn an_acknowledgement_names_its_packet_after_hours_of_snapshots() {
    let mut sender = SnapshotSender::default();
    let mut receiver = SnapshotReceiver::default();
    for _ in 0..200_000 {
        sender.write(SnapshotHeader::default(), [], 0, |bytes| {
            _ = receiver.read(bytes, &mut Vec::new())
        });
    }
    sender.write(SnapshotHeader::default(), [], 0, |_| {});
    let mut packet = InputReceiver::default();
    let bytes = InputSender::default().write(1, Inputs::default(), &receiver).to_vec();
    assert_eq!((packet.read(&bytes, &sender), packet.acks), (Ok(()), receiver.acks));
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
        bytes: vec![1; usize::from(tick.is_multiple_of(5))],
        ..Frame::default()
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
