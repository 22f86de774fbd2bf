//! Measures a link's jitter and loss, and works out how long its inputs must wait on the server.
//!
//! A packet's *delay* is the server's tick of its arrival less the client's tick of its sending. The two
//! clocks have different origins, so only the differences between delays mean anything.
//!
//! An input travels in its own packet and in the next few. It misses its tick only if each of those is
//! lost or late. The chance of that is the product of the packets' own chances, which come from the
//! delays and the losses of the last seconds. The safe delay is the least that makes it negligible.

use std::collections::VecDeque;

use crate::Tick;

/// This many packets are remembered. At 60 Hz that is over eight seconds.
const WINDOW: usize = 512;
/// The chance that an input may have of missing its tick. At 60 Hz that is about once in five hours.
const ACCEPTED_RISK: f32 = 1e-6;
/// An input is taken to travel in this many packets.
const USUAL_REPEATS: usize = 6;
/// The most ticks that jitter and loss can add to the wait.
const MAX_EXTRA_WAIT: usize = 15;
/// Delays that differ by up to this many ticks are no sign of jitter, as each end sends and reads only
/// once a tick.
const CLEAN_SPREAD: i64 = 1;
/// A link that shows any jitter or loss is taken to have lost this many more packets, of
/// [`ASSUMED_PACKETS`] more. So a new connection counts as lossy until it has shown otherwise.
const ASSUMED_LOSSES: f32 = 2.0;
const ASSUMED_PACKETS: f32 = 30.0;

/// The delays at which inputs arrive and should run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delays {
    /// A quarter of the packets are at least this quick.
    pub quick: i64,
    /// With this delay an input is next to never late. It is no less than `quick`.
    pub safe: i64,
}

/// The client's tick and the delay of each recent packet, in the order of their arrival.
pub(crate) struct Arrivals(VecDeque<(Tick, i64)>);

impl Default for Arrivals {
    fn default() -> Self {
        Self(VecDeque::with_capacity(WINDOW))
    }
}

impl Arrivals {
    /// Notes that the packet of the client's tick `sent` has arrived on the server's tick `now`.
    pub fn note(&mut self, sent: Tick, now: i64) {
        if self.0.len() == WINDOW {
            self.0.pop_front();
        }
        self.0.push_back((sent, now - i64::from(sent)));
    }

    /// Forgets all but the last packet, as is needed when either clock has jumped.
    pub fn restart(&mut self) {
        self.0.drain(..self.0.len().saturating_sub(1));
    }

    /// It is `None` until a packet has arrived.
    pub fn delays(&self) -> Option<Delays> {
        // 1. Sort the delays.
        let mut buffer = [0; WINDOW];
        let delays = &mut buffer[..self.0.len()];
        for (delay, (_, measured)) in delays.iter_mut().zip(&self.0) {
            *delay = *measured;
        }
        delays.sort_unstable();
        let quick = *delays.get(delays.len() / 4)?;

        // 2. Find the chance that a packet is lost, or is slower than some delay.
        let has_jitter = delays.last()? - delays.first()? > CLEAN_SPREAD;
        let loss = self.loss(has_jitter)?;
        let chance_to_miss = |delay: i64| {
            let slower = delays.len() - delays.partition_point(|other| *other <= delay);
            loss + (1.0 - loss) * slower as f32 / delays.len() as f32
        };

        // 3. Each later packet that holds an input has a tick less to arrive in. However long the
        // input waits, all of them may be lost.
        let risk = |delay: i64| -> f32 {
            (0..USUAL_REPEATS as i64).map(|later| chance_to_miss(delay - later)).product()
        };
        let longest = quick + MAX_EXTRA_WAIT as i64;
        let accepted_risk = ACCEPTED_RISK.max(risk(longest));
        let safe = (quick..longest).find(|delay| risk(*delay) <= accepted_risk).unwrap_or(longest);
        Some(Delays { quick, safe })
    }

    /// A cautious estimate of the share of packets that is lost.
    fn loss(&self, has_jitter: bool) -> Option<f32> {
        let ticks = self.0.iter().map(|(sent, _)| *sent);
        let sent = (ticks.clone().max()? - ticks.min()?) as f32 + 1.0;
        let lost = (sent - self.0.len() as f32).max(0.0);
        let is_clean = lost == 0.0 && !has_jitter;
        Some(if is_clean { 0.0 } else { (lost + ASSUMED_LOSSES) / (sent + ASSUMED_PACKETS) })
    }
}
