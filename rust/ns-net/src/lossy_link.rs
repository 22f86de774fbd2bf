//! Simulates a link that delays, reorders and loses packets. One seed always gives the same result.

use std::collections::VecDeque;

use ns_core::{range, unlimited};

/// A reliable packet is lost at most this many times, even on a link that loses everything.
const MAX_TRIES: usize = 8;

ns_core::table! {
    /// How bad a link is.
    pub struct LinkSettings as link_table {
        /// What is added to the round trip: half on the way out, and half on the way in.
        delay: f32 = 0.0, range(0.0, 60.0, "s").slider(0.5);
        /// Each way takes up to this much more or less.
        jitter: f32 = 0.0, range(0.0, 60.0, "s").slider(0.1);
        /// The share of packets that is lost, each way. A reliable one then comes a round trip late, and holds up those behind it.
        loss: f32 = 0.0, range(0.0, 1.0, "");
        /// Whether jitter lets an unreliable packet overtake another.
        reordering: bool = true, unlimited();
    }
}

/// What a transport promises for a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The packet may be lost, and may overtake others.
    Unreliable,
    /// The packet may be lost, but keeps its order.
    Ordered,
    /// The packet arrives, and in order.
    Reliable,
}

/// One direction of a link.
pub struct LossyLink<T> {
    /// The packets on their way, each with its time of arrival, earliest first.
    queue: VecDeque<(f64, T)>,
    /// When the last packet of each kind of [`Delivery`] arrives.
    last_arrival: [f64; 3],
    random_state: u64,
}

impl<T> Default for LossyLink<T> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), last_arrival: [0.0; 3], random_state: 0 }
    }
}

impl<T> LossyLink<T> {
    /// Starts the random numbers again.
    pub fn reseed(&mut self, seed: u64) {
        self.random_state = seed;
    }

    /// Sends a packet at the time `now`, in seconds.
    pub fn send(&mut self, packet: T, delivery: Delivery, now: f64, settings: &LinkSettings) {
        let jitter = settings.jitter * (2.0 * self.random() - 1.0);
        let mut due = now + f64::from((settings.delay / 2.0 + jitter).max(0.0));
        let losses = (0..MAX_TRIES).take_while(|_| self.random() < settings.loss).count();
        if losses > 0 && delivery != Delivery::Reliable {
            return;
        }
        // Each loss of a reliable packet costs a round trip.
        due += losses as f64 * f64::from(settings.delay);
        if delivery != Delivery::Unreliable || !settings.reordering {
            due = due.max(self.last_arrival[delivery as usize]);
            self.last_arrival[delivery as usize] = due;
        }
        let index = self.queue.partition_point(|(other, _)| *other <= due);
        self.queue.insert(index, (due, packet));
    }

    /// The next packet that has arrived by `now`.
    pub fn receive(&mut self, now: f64) -> Option<T> {
        self.queue.pop_front_if(|(due, _)| *due <= now).map(|(_, packet)| packet)
    }

    /// Drops the packets on their way that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.queue.retain(|(_, packet)| keep(packet));
    }

    /// A random number from 0 up to 1, by the SplitMix64 algorithm.
    fn random(&mut self) -> f32 {
        self.random_state = self.random_state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed =
            (self.random_state ^ self.random_state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 40) as f32 / (1 << 24) as f32
    }
}
