//! What the decoders make of bytes that no honest peer would send.

use std::rc::Rc;

use ns_net::{
    InputReceiver, InputSender, Inputs, Message, Priority, SnapshotHeader, SnapshotReceiver,
    SnapshotSender,
};
use proptest::prelude::*;

use crate::{any_frame, seeded};

/// One bit can stand for eight unchanged bytes, or for a whole unchanged input of which a packet has
/// eight. Lists grow by doubling.
const BYTES_PER_BYTE: u64 = 8 * 8 * 8 * 2;
/// What an empty packet may cost.
const OVERHEAD: u64 = 1024;

fn decode_with_each(bytes: &[u8]) {
    let mut receiver = SnapshotReceiver::default();
    (1..=8).for_each(|net_id| receiver.open(net_id));
    let decoders: [&mut dyn FnMut(); 3] = [
        &mut || _ = InputReceiver::default().read(bytes, &SnapshotSender::default()),
        &mut || _ = Message::unpack(bytes),
        &mut || _ = receiver.read(bytes, &mut Vec::new()),
    ];
    for decode in decoders {
        let allocated = allocation_counter::measure(decode).bytes_total;
        assert!(
            allocated <= OVERHEAD + BYTES_PER_BYTE * bytes.len() as u64,
            "{allocated} for {bytes:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn random_bytes_never_panic_or_allocate_much(
        bytes in prop::collection::vec(prop_oneof![Just(0), Just(255), 0..8_u8, any::<u8>()], 0..80),
    ) {
        decode_with_each(&bytes);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_flipped_packet_with_a_base_never_panics(frames in [any_frame(), any_frame()], flip: prop::sample::Index) {
        let mut inputs = (InputSender::default(), InputReceiver::default());
        let mut sender = SnapshotSender::default();
        let mut receiver = SnapshotReceiver::default();
        receiver.open(1);
        for (tick, frame) in (1..).zip(frames) {
            let flipped = |packet: &[u8]| {
                let mut packet = packet.to_vec();
                let bit = flip.index(packet.len() * 8);
                packet[bit / 8] ^= u8::from(tick == 2) << (bit % 8);
                packet
            };
            let input = flipped(inputs.0.write(tick, Inputs(vec![(1, frame.clone())]), &receiver));
            prop_assert!(inputs.1.read(&input, &sender).is_ok() || tick == 2);
            let header = SnapshotHeader { tick, last_input_received: tick, ..SnapshotHeader::default() };
            let states = [(1, Rc::new(frame), Priority::EverySnapshot)];
            sender.write(header, states, 0, |packet| _ = receiver.read(&flipped(packet), &mut Vec::new()));
            sender.acknowledge(receiver.acks);
        }
    }

    #[test]
    fn real_packets_survive_being_cut_off_or_flipped(frame in any_frame(), flip: prop::sample::Index) {
        let inputs = Inputs(vec![(1, frame.clone())]);
        let input = InputSender::default().write(7, inputs, &SnapshotReceiver::default()).to_vec();
        let mut packets = Message::pack([Message::ToNode(1, frame.bytes.clone())]);
        let states = [(1, Rc::new(frame), Priority::EveryChange)];
        SnapshotSender::default().write(SnapshotHeader::default(), states, usize::MAX, |packet| packets.push(packet.to_vec()));
        for length in 0..input.len() {
            prop_assert!(InputReceiver::default().read(&input[..length], &SnapshotSender::default()).is_err());
        }
        for mut packet in packets.into_iter().chain([input]) {
            (0..packet.len()).for_each(|length| decode_with_each(&packet[..length]));
            let bit = flip.index(packet.len() * 8);
            packet[bit / 8] ^= 1 << (bit % 8);
            decode_with_each(&packet);
        }
    }
}

#[test]
fn many_messages_are_split_into_packets_and_keep_their_order() {
    let messages: Vec<_> = (1..20_000).map(|net_id| Message::Subscribe(net_id, u64::MAX)).collect();
    let packets = Message::pack(messages.clone());
    assert!(packets.len() > 1 && packets.iter().all(|packet| packet.len() < 17_000));
    let unpacked = packets.iter().flat_map(|packet| Message::unpack(packet).expect("it is whole"));
    assert!(unpacked.eq(messages));
}
