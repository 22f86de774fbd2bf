//! Input packets.

use ns_net::{
    Delivery, InputReceiver, InputSender, Inputs, LinkSettings, LossyLink, SnapshotHeader,
    SnapshotReceiver, SnapshotSender, Tick,
};
use proptest::prelude::*;

use crate::{DELTA, any_frame, seeded};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_packet_repeats_at_least_the_last_five_inputs(frames in prop::collection::vec(any_frame(), 5..12)) {
        let inputs: Vec<_> = frames.into_iter().map(|frame| Inputs(vec![(4, frame)])).collect();
        let mut sender = InputSender::default();
        let mut packet = InputReceiver::default();
        for (tick, sent) in (1..).zip(&inputs) {
            packet.read(sender.write(tick, sent.clone(), &SnapshotReceiver::default()), &SnapshotSender::default())?;
        }
        prop_assert!(packet.inputs().len() >= 5 && packet.tick as usize == inputs.len());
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
                prop_assert!(count >= 5 || sent_on - count <= header.last_input_received);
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
