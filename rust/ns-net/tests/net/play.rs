//! A whole game of one number, to which each input is added.

use std::rc::Rc;

use ns_net::*;

use crate::{DELTA, frame};

#[derive(Default)]
pub struct Sum(pub i32);

impl Model for Sum {
    type State = i32;

    fn difference(&self, predicted: &i32, actual: &i32) -> Option<Difference> {
        Difference::above("sum", predicted.abs_diff(*actual) as f32, 0.0)
    }

    fn restore(&mut self, _: Tick, state: &i32) {
        self.0 = *state;
    }

    fn replay(&mut self, _: Tick, input: &Frame) -> i32 {
        self.0 += input.word(0);
        self.0
    }
}

/// Plays a minute, in which the client runs `client_ticks` for each of the server's, and the server adds
/// `bonus`. Returns the corrections after the first second. The two must agree in the end.
fn play(
    seed: u64,
    client_ticks: impl Fn(Tick) -> u32,
    bonus: impl Fn(Tick) -> i32,
) -> Vec<Difference> {
    let link = LinkSettings { delay: 0.15, jitter: 0.02, loss: 0.05, reordering: true };
    let (mut up, mut down) = (BadLink::<Vec<u8>>::default(), BadLink::<Vec<u8>>::default());
    up.reseed(seed);
    down.reseed(!seed);
    let (mut buffer, mut sender, mut truth) =
        (InputBuffer::default(), SnapshotSender::default(), 0);
    let (mut inputs, mut receiver) = (InputSender::default(), SnapshotReceiver::default());
    let (mut sum, mut prediction, mut corrections) =
        (Sum::default(), Prediction::default(), Vec::new());
    let (mut packet, mut records) = (InputPacket::default(), Vec::new());
    receiver.open(1);
    let mut own_tick = 50_000;
    for tick in 1..3700 {
        let now = f64::from(tick) * f64::from(DELTA);
        while let Some(bytes) = up.receive(now) {
            packet.read(&bytes).expect("it is whole");
            buffer.receive(packet.tick, packet.inputs());
            sender.acknowledge(packet.acks);
        }
        buffer.advance(3, DELTA);
        truth += buffer.current().of(1).map_or(0, |input| input.word(0)) + bonus(tick);
        if let Some(ran) = buffer.ran().filter(|_| tick % 3 == 0) {
            let header = Header { tick, ran, heard: buffer.newest() };
            for packet in sender.write(header, [(1, Rc::new(frame(&[truth])), true)]) {
                down.send(packet.to_vec(), Delivery::Ordered, now, &link);
            }
        }
        for _ in 0..client_ticks(tick) {
            while let Some(packet) = down.receive(now) {
                let header = receiver.read(&packet, &mut records).expect("it is whole");
                let actual = (header.ran, records[0].frame.word(0));
                if let Outcome::Corrected(it) =
                    prediction.reconcile(&mut sum, actual, own_tick, false)
                {
                    corrections.extend((tick > 60).then_some(it));
                }
            }
            own_tick += 1;
            let input = frame(&[if tick < 3600 { own_tick as i32 % 7 + 1 } else { 0 }]);
            let packet = inputs.write(own_tick, Inputs(vec![(1, input.clone())]), receiver.acks());
            up.send(packet.to_vec(), Delivery::Unreliable, now, &link);
            prediction.record(own_tick, input.clone(), sum.replay(own_tick, &input));
        }
    }
    assert!(sum.0 == truth && truth > 10_000, "{} and {truth}", sum.0);
    corrections
}

#[test]
fn on_a_bad_link_under_one_snapshot_in_a_hundred_corrects() {
    assert!((0..20).all(|seed| play(seed, |_| 1, |_| 0).len() < 12));
}

#[test]
fn what_only_the_server_does_costs_one_correction() {
    let corrections = play(1, |_| 1, |tick| if tick == 1000 { 500 } else { 0 });
    assert_eq!(corrections.iter().filter(|it| it.amount > 100.0).count(), 1);
}

#[test]
fn a_client_whose_clock_is_off_by_a_thousandth_is_seldom_corrected() {
    for change in [0, 2] {
        assert!(play(1, |tick| if tick % 1000 == 0 { change } else { 1 }, |_| 0).len() < 12);
    }
}

#[test]
fn a_client_at_twenty_frames_a_second_or_with_a_freeze_stays_in_step() {
    assert!(play(1, |tick| if tick % 3 == 0 { 3 } else { 0 }, |_| 0).len() < 12);
    assert!(play(1, |tick| u32::from(!(600..720).contains(&tick)), |_| 0).len() < 24);
}
