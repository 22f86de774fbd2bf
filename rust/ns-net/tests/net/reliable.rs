//! Reliable messages over a transport that drops packets.

use ns_net::{MAX_BACKLOG, Malformed, Message, ReliableChannel, Stall};
use proptest::prelude::*;

use crate::{DELTA, seeded};

/// Passes one tick's packets across, but for those that `is_dropped`. Returns what was delivered.
fn carry(
    from: &mut ReliableChannel,
    to: &mut ReliableChannel,
    mut is_dropped: impl FnMut() -> bool,
) -> Vec<Message> {
    assert_eq!(from.advance(DELTA), Ok(()));
    let mut delivered = Vec::new();
    while let Some(packet) = from.next_packet() {
        if !is_dropped() {
            delivered.extend(to.receive(&packet, MAX_BACKLOG).expect("it is well formed"));
        }
    }
    delivered
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_message_arrives_once_and_in_order(
        sizes in prop::collection::vec(prop_oneof![4 => 0..50_usize, 1 => 0..70_000_usize], 1..12),
        drops in prop::collection::vec(prop::bool::weighted(0.3), 0..60),
    ) {
        let messages: Vec<_> =
            (0..).zip(sizes).map(|(net_id, size)| Message::ToNode(net_id, vec![7; size])).collect();
        let mut sender = ReliableChannel::default();
        let mut receiver = ReliableChannel::default();
        let mut drops = drops.into_iter();
        let mut delivered = Vec::new();
        for tick in 0..6000 {
            sender.push(messages.get(tick).into_iter().cloned().collect());
            delivered.extend(carry(&mut sender, &mut receiver, || drops.next() == Some(true)));
            carry(&mut receiver, &mut sender, || drops.next() == Some(true));
        }
        prop_assert!(delivered == messages);
        prop_assert!(!sender.has_packet() && !receiver.has_packet());
    }
}

#[test]
fn the_backlog_of_a_peer_that_takes_nothing_is_bounded() {
    let mut sender = ReliableChannel::default();
    let megabyte = || vec![Message::ToNode(1, vec![0; 1_000_000])];
    let queued = (1..100).find(|_| {
        sender.push(megabyte());
        sender.advance(DELTA) == Err(Stall::Backlog)
    });
    assert_eq!(queued, Some(MAX_BACKLOG / 1_000_000));
}

#[test]
fn a_packet_that_is_too_large_is_refused_and_the_next_is_delivered() {
    let mut sender = ReliableChannel::default();
    let mut receiver = ReliableChannel::default();
    sender.push(vec![Message::ToNode(1, vec![0; 5000])]);
    sender.push(vec![Message::Unsubscribe(1)]);
    let results: Vec<_> = std::iter::from_fn(|| sender.next_packet())
        .map(|packet| receiver.receive(&packet, 2000))
        .filter(|result| *result != Ok(Vec::new()))
        .collect();
    assert_eq!(results, [Err(Malformed), Ok(vec![Message::Unsubscribe(1)])]);
}
