//! Snapshots, from the sender to the receiver.

use std::rc::Rc;

use ns_net::{
    Delivery, Frame, LinkSettings, LossyLink, MTU, Priority, SnapshotHeader, SnapshotReceiver,
    SnapshotRecord, SnapshotSender,
};
use proptest::prelude::*;

use crate::{any_frame, frame, seeded};

fn header(tick: u32) -> SnapshotHeader {
    SnapshotHeader {
        tick,
        last_input_run: tick + 100,
        last_input_received: tick + 103,
        tick_rate: 60,
    }
}

/// A sender and a receiver on a perfect link.
#[derive(Default)]
struct Pair {
    sender: SnapshotSender,
    receiver: SnapshotReceiver,
}

impl Pair {
    /// Returns the size of each packet, and the records.
    fn send(&mut self, tick: u32, frames: &[Frame]) -> (Vec<usize>, Vec<SnapshotRecord>) {
        let states = (1..)
            .zip(frames)
            .map(|(net_id, frame)| (net_id, Rc::new(frame.clone()), Priority::Weight(1.0)));
        (1..=frames.len() as u32).for_each(|net_id| self.receiver.open(net_id));
        let mut sizes = Vec::new();
        let mut all = Vec::new();
        self.sender.write(header(tick), states, usize::MAX, |packet| {
            let mut records = Vec::new();
            self.receiver.read(packet, &mut records).expect("it is whole");
            sizes.push(packet.len());
            all.append(&mut records);
        });
        self.sender.acknowledge(self.receiver.acks);
        (sizes, all)
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn on_any_link_each_record_is_true_and_the_last_state_arrives(
        frames in prop::collection::vec(any_frame(), 4),
        picks in prop::collection::vec([0..4_usize, 0..4], 1..150),
        (delay, loss, seed) in (0.0..4_f32, 0.0..0.7_f32, any::<u64>()),
        budget in prop_oneof![Just(usize::MAX), 0..40_usize],
    ) {
        let settings = LinkSettings { delay, jitter: delay / 4.0, loss, reordering: true };
        let Pair { mut sender, mut receiver } = Pair::default();
        let mut down = LossyLink::default();
        let mut up = LossyLink::default();
        down.reseed(seed);
        up.reseed(!seed);
        let state = |tick: u32, net_id: u32| &frames[picks[(tick as usize / 3).min(picks.len() - 1)][net_id as usize - 1]];
        (1..=2).for_each(|net_id| receiver.open(net_id));
        let mut newest = [(0, Rc::default()), (0, Rc::default())];
        for tick in 1..700 {
            let now = f64::from(tick) / 20.0;
            let states = (1..=2).map(|net_id| (net_id, Rc::new(state(tick, net_id).clone()), Priority::Weight(net_id as f32)));
            sender.write(header(tick), states, budget, |packet| {
                down.send(packet.to_vec(), Delivery::Unreliable, now, &settings);
            });
            while let Some(packet) = down.receive(now) {
                let mut records = Vec::new();
                let read = receiver.read(&packet, &mut records)?;
                prop_assert_eq!(read, header(read.tick));
                for SnapshotRecord { net_id, frame, last_unchanged, .. } in records {
                    prop_assert_eq!(&*frame, state(read.tick, net_id));
                    prop_assert!(last_unchanged.is_none_or(|(tick, frame)| *frame == *state(tick, net_id)));
                    if read.tick > newest[net_id as usize - 1].0 {
                        newest[net_id as usize - 1] = (read.tick, frame);
                    }
                }
            }
            up.send(receiver.acks, Delivery::Unreliable, now, &settings);
            while let Some(acks) = up.receive(now) {
                sender.acknowledge(acks);
            }
        }
        prop_assert!((1..).zip(&newest).all(|(net_id, (_, frame))| **frame == *state(700, net_id)));
    }
}

#[test]
fn a_state_at_rest_is_left_out_and_its_rest_is_told_when_it_moves() {
    let mut pair = Pair::default();
    assert_eq!(pair.send(1, &[frame(&[5])]).1.len(), 1);
    assert!((2..10).all(|tick| pair.send(tick, &[frame(&[5])]).1.is_empty()));
    assert_eq!(pair.send(10, &[frame(&[6])]).1[0].last_unchanged, Some((9, Rc::new(frame(&[5])))));
    assert_eq!(pair.send(11, &[frame(&[7])]).1[0].last_unchanged, None);
}

#[test]
fn a_snapshot_is_no_larger_on_machines_that_have_run_for_long() {
    let size_of_second = |first_tick: u32| {
        let mut pair = Pair::default();
        pair.send(first_tick, &[frame(&[5])]);
        pair.send(first_tick + 3, &[frame(&[6])]).0
    };
    assert_eq!(size_of_second(1), size_of_second(1_000_000_000));
}

#[test]
fn a_large_snapshot_is_split_under_the_mtu() {
    let frames: Vec<_> = (0..500).map(|at| frame(&[at * 1000; 6])).collect();
    let (sizes, records) = Pair::default().send(1, &frames);
    assert!(sizes.len() > 5 && sizes.iter().all(|size| *size <= MTU));
    assert!(records.iter().map(|record| &*record.frame).eq(&frames));
}

#[test]
fn with_no_budget_at_all_own_nodes_always_go_and_the_others_take_turns_by_weight() {
    let Pair { mut sender, mut receiver } = Pair::default();
    let priorities = [
        Priority::Weight(1.0),
        Priority::EverySnapshot,
        Priority::Weight(80.0),
        Priority::EveryChange,
    ];
    (1..=4).for_each(|net_id| receiver.open(net_id));
    let mut counts = [0; 4];
    for tick in 1..=810 {
        let states =
            (1..).zip(priorities).map(|(id, priority)| (id, Rc::new(frame(&[tick])), priority));
        let mut records = Vec::new();
        sender
            .write(header(tick as u32), states, 0, |bytes| _ = receiver.read(bytes, &mut records));
        sender.acknowledge(receiver.acks);
        records.iter().for_each(|record| counts[record.net_id as usize - 1] += 1);
    }
    assert_eq!(counts, [10, 810, 800, 810]);
}

#[test]
fn bytes_put_in_the_middle_cost_little_more_than_themselves() {
    let mut pair = Pair::default();
    let mut bytes: Vec<u8> = (0..=255).collect();
    pair.send(1, &[Frame { bytes: bytes.clone(), ..Frame::default() }]);
    bytes.splice(100..100, [9; 10]);
    assert!(pair.send(2, &[Frame { bytes, ..Frame::default() }]).0[0] < 30);
}
