//! A client's inputs on the server, from their arrival to their tick.

use std::collections::VecDeque;

use crate::inputs::MAX_REPEATS;
use crate::{Inputs, Tick};

/// Inputs that have stopped are repeated for this long, and are neutral from then on, in seconds.
const PATIENCE: f32 = 0.25;
/// A buffer that has been too full for this long is cut down, in seconds.
const REVIEW_PERIOD: f32 = 3.0;
/// One that is too full by this much is cut down at once, in seconds.
const OVERFLOW: f32 = 0.3;

/// A watch on the buffer's depth.
#[derive(Clone, Copy)]
struct Review {
    /// How long it has lasted.
    ticks: u32,
    /// The fewest inputs that have waited in that time.
    least_depth: usize,
}

impl Default for Review {
    fn default() -> Self {
        Self { ticks: 0, least_depth: usize::MAX }
    }
}

/// The server's end. It yields one input a tick however they arrive, so sending faster gains nothing.
///
/// When it runs dry it repeats the last input without using up a number, which leaves it one input
/// deeper. So it grows to the depth that the link needs, at the price of one correction each time.
#[derive(Default)]
pub struct InputBuffer {
    /// In the order of their ticks.
    waiting: VecDeque<(Tick, Inputs)>,
    current: Inputs,
    /// Inputs that are done with, kept for their room.
    spare: Vec<Inputs>,
    /// The number of the last input that was used up.
    last_run: Option<Tick>,
    last_received: Tick,
    is_flowing: bool,
    /// Ticks since an input was new.
    stale: u32,
    review: Review,
    /// How many inputs are yet to be skipped.
    surplus: usize,
}

impl InputBuffer {
    /// Takes in a packet's inputs: that of `tick` first, and then the earlier ones.
    pub fn receive(&mut self, tick: Tick, inputs: &[Inputs]) {
        self.last_received = self.last_received.max(tick);
        for (tick, inputs) in (0..=tick).rev().zip(inputs) {
            if self.last_run.is_none_or(|last_run| tick > last_run)
                && let Err(at) = self.waiting.binary_search_by_key(&tick, |(tick, _)| *tick)
            {
                let mut copy = self.spare.pop().unwrap_or_default();
                copy.copy_from(inputs);
                self.waiting.insert(at, (tick, copy));
            }
        }
    }

    /// Moves on by one tick of `delta` seconds. It keeps `depth` inputs in hand against jitter.
    pub fn advance(&mut self, depth: usize, delta: f32) {
        let ticks = |seconds: f32| (seconds / delta).ceil() as u32;
        let backlog =
            self.last_run.map_or(0, |last_run| self.last_received.saturating_sub(last_run));
        let is_flooded = backlog as usize > depth + ticks(OVERFLOW) as usize;
        if (is_flooded || !self.is_flowing) && self.waiting.len() > depth {
            while self.waiting.len() > depth + 1 {
                self.skip_first();
            }
            self.last_run = self.waiting.front().map(|(first, _)| first.saturating_sub(1));
            (self.is_flowing, self.surplus, self.review) = (true, 0, Review::default());
        }
        self.stale = self.stale.saturating_add(1);
        if self.is_flowing {
            self.skip_surplus(depth, ticks(REVIEW_PERIOD));
            self.take_next();
        }
        if self.stale >= ticks(PATIENCE) {
            (self.current, self.is_flowing) = (Inputs::default(), false);
        }
    }

    /// The inputs for this tick.
    pub fn current(&self) -> &Inputs {
        &self.current
    }

    /// Whether they are last tick's again, so that a press in them must not count twice.
    pub fn is_repeat(&self) -> bool {
        self.stale > 0
    }

    /// The number of the last input that has run.
    pub fn last_run(&self) -> Option<Tick> {
        self.last_run
    }

    /// The number of the last_received input that has arrived.
    pub fn last_received(&self) -> Tick {
        self.last_received
    }

    fn take_next(&mut self) {
        let Some(next) = self.last_run.and_then(|last_run| last_run.checked_add(1)) else { return };
        let Some(&(first, _)) = self.waiting.front() else { return };
        // With later ones here, a missing input is lost for good.
        self.last_run = Some(next.min(first));
        if let Some((_, inputs)) = self.waiting.pop_front_if(|_| first <= next) {
            let used = std::mem::replace(&mut self.current, inputs);
            self.keep_room(used);
            self.stale = 0;
        }
    }

    fn skip_surplus(&mut self, depth: usize, period: u32) {
        self.review.ticks += 1;
        self.review.least_depth = self.review.least_depth.min(self.waiting.len());
        if self.review.ticks >= period {
            self.surplus = std::mem::take(&mut self.review).least_depth.saturating_sub(depth + 1);
        }
        while self.surplus > 0
            && self.waiting.front().is_some_and(|(_, first)| first.has_same_buttons(&self.current))
        {
            self.skip_first();
            self.surplus -= 1;
        }
    }

    /// Counts the oldest input as used up, without running it.
    fn skip_first(&mut self) {
        if let Some((tick, inputs)) = self.waiting.pop_front() {
            self.last_run = Some(tick);
            self.keep_room(inputs);
        }
    }

    fn keep_room(&mut self, inputs: Inputs) {
        if self.spare.len() < MAX_REPEATS {
            self.spare.push(inputs);
        }
    }
}
