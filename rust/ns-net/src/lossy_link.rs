//! A link that delays, reorders and loses packets, the same way for the same seed.

use std::collections::VecDeque;

use ns_core::{range, unlimited};

/// A reliable packet gets through at this try, even where all is lost.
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
    /// Nothing.
    Unreliable,
    /// It may be lost, and keeps its order.
    Ordered,
    /// It arrives, in order.
    Reliable,
}

/// One direction of a link.
pub struct LossyLink<T> {
    /// By the time at which they arrive.
    queue: VecDeque<(f64, T)>,
    /// When the last packet of each kind of [`Delivery`] arrives.
    last: [f64; 3],
    random: u64,
}

impl<T> Default for LossyLink<T> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), last: [0.0; 3], random: 0 }
    }
}

impl<T> LossyLink<T> {
    /// Starts the random numbers again.
    pub fn reseed(&mut self, seed: u64) {
        self.random = seed;
    }

    /// Sends a packet at the time `now`, in seconds.
    pub fn send(&mut self, packet: T, delivery: Delivery, now: f64, settings: &LinkSettings) {
        let shake = settings.jitter * (2.0 * self.random() - 1.0);
        let mut due = now + f64::from((settings.delay / 2.0 + shake).max(0.0));
        let lost = (0..MAX_TRIES).take_while(|_| self.random() < settings.loss).count();
        if lost > 0 && delivery != Delivery::Reliable {
            return;
        }
        due += lost as f64 * f64::from(settings.delay);
        if delivery != Delivery::Unreliable || !settings.reordering {
            due = due.max(self.last[delivery as usize]);
            self.last[delivery as usize] = due;
        }
        let at = self.queue.partition_point(|(other, _)| *other <= due);
        self.queue.insert(at, (due, packet));
    }

    /// The next packet that has arrived by `now`.
    pub fn receive(&mut self, now: f64) -> Option<T> {
        self.queue.pop_front_if(|(due, _)| *due <= now).map(|(_, packet)| packet)
    }

    /// Drops the packets on their way that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.queue.retain(|(_, packet)| keep(packet));
    }

    /// From 0 up to 1, by SplitMix64.
    fn random(&mut self) -> f32 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 40) as f32 / (1 << 24) as f32
    }
}
