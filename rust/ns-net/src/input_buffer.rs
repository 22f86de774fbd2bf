//! The server's jitter buffer for one client's inputs, from their arrival to their tick.
//!
//! The buffer yields one input on each tick however they arrive, so a client gains nothing by sending
//! faster. Its depth adapts to the link:
//!
//! - When it runs dry, it repeats the last input and does not count that as the next. It is then one
//!   input deeper, at the price of one correction on the client.
//! - When it has been deeper than needed for some seconds, it skips inputs, but only those that change
//!   no button.
//! - When it is far too deep, as after a stall, it skips to the newest inputs at once.

use std::collections::VecDeque;

use crate::inputs::MAX_REPEATS;
use crate::{Inputs, Tick};

/// When inputs stop, the last one is repeated for this long, and then they are neutral, in seconds.
const REPEAT_TIME: f32 = 0.25;
/// A buffer that has been too deep for this long is made shallower, in seconds.
const DEPTH_WATCH_TIME: f32 = 3.0;
/// A buffer that is too deep by this much is made shallower at once, in seconds.
const MAX_EXCESS_DEPTH: f32 = 0.3;

/// Measures the least depth that the buffer has had over some ticks.
#[derive(Default)]
struct DepthWatch {
    ticks: u32,
    min_depth: Option<usize>,
}

/// One client's inputs on the server. An input's number is the client's tick on which it was given.
#[derive(Default)]
pub struct InputBuffer {
    /// The inputs that have arrived and not yet run, oldest first.
    waiting: VecDeque<(Tick, Inputs)>,
    /// The inputs for this tick.
    pub current: Inputs,
    /// Inputs that have run. They are kept so that new ones can use their memory.
    spare: Vec<Inputs>,
    /// The number of the last input that has run or been skipped.
    pub last_run: Option<Tick>,
    /// The number of the newest input that has arrived.
    pub last_received: Tick,
    /// Whether the buffer has filled to its depth, and inputs have not stopped since.
    is_playing: bool,
    ticks_since_new_input: u32,
    depth_watch: DepthWatch,
    inputs_to_skip: usize,
}

impl InputBuffer {
    /// Takes in a packet's inputs. The first is that of `newest_tick`, and each next is a tick older.
    /// In place of each that it takes it leaves a used one, whose memory the next packet can use.
    pub fn receive(&mut self, newest_tick: Tick, inputs: &mut [Inputs]) {
        for (tick, inputs) in (0..=newest_tick).rev().zip(inputs) {
            self.last_received = self.last_received.max(tick);
            if self.last_run.is_none_or(|last_run| tick > last_run)
                && let Err(index) = self.waiting.binary_search_by_key(&tick, |(tick, _)| *tick)
            {
                let used = self.spare.pop().unwrap_or_default();
                self.waiting.insert(index, (tick, std::mem::replace(inputs, used)));
            }
        }
    }

    /// Moves on by one tick of `delta` seconds, and tries to keep `depth` inputs waiting.
    pub fn advance(&mut self, depth: usize, delta: f32) {
        let to_ticks = |seconds: f32| (seconds / delta).ceil() as u32;

        let backlog = self.last_run.map_or(0, |tick| self.last_received.saturating_sub(tick));
        let is_far_too_deep = backlog as usize > depth + to_ticks(MAX_EXCESS_DEPTH) as usize;
        if (is_far_too_deep || !self.is_playing) && self.waiting.len() > depth {
            self.start_playing(depth);
        }

        self.ticks_since_new_input = self.ticks_since_new_input.saturating_add(1);
        if self.is_playing {
            self.reduce_depth(depth, to_ticks(DEPTH_WATCH_TIME));
            self.take_next();
        }
        if self.ticks_since_new_input >= to_ticks(REPEAT_TIME) {
            self.current = Inputs::default();
            self.is_playing = false;
        }
    }

    /// Whether the current inputs are the last tick's again, so that a press in them must not count twice.
    pub fn is_repeat(&self) -> bool {
        self.ticks_since_new_input > 0
    }

    /// Skips all but the newest inputs: one for this tick, and `depth` more.
    fn start_playing(&mut self, depth: usize) {
        while self.waiting.len() > depth + 1 {
            self.skip_oldest();
        }
        self.last_run = self.waiting.front().map(|(oldest, _)| oldest.saturating_sub(1));
        self.is_playing = true;
        self.inputs_to_skip = 0;
        self.depth_watch = DepthWatch::default();
    }

    /// Makes the next input the current one, if it is here. Otherwise the current one is repeated.
    fn take_next(&mut self) {
        let Some(next) = self.last_run.and_then(|tick| tick.checked_add(1)) else { return };
        let Some(&(oldest, _)) = self.waiting.front() else { return };
        // If later inputs are here and the next is not, it is lost for good, and counts as run.
        self.last_run = Some(next.min(oldest));
        if let Some((_, inputs)) = self.waiting.pop_front_if(|_| oldest <= next) {
            let used = std::mem::replace(&mut self.current, inputs);
            self.recycle(used);
            self.ticks_since_new_input = 0;
        }
    }

    /// Skips the inputs by which the buffer has been too deep for all of the last `watch_ticks`.
    fn reduce_depth(&mut self, depth: usize, watch_ticks: u32) {
        let watch = &mut self.depth_watch;
        watch.ticks += 1;
        let min_depth = watch.min_depth.unwrap_or(usize::MAX).min(self.waiting.len());
        watch.min_depth = Some(min_depth);
        if watch.ticks >= watch_ticks {
            self.inputs_to_skip = min_depth.saturating_sub(depth + 1);
            *watch = DepthWatch::default();
        }
        while self.inputs_to_skip > 0
            && self.waiting.front().is_some_and(|(_, next)| next.has_same_buttons(&self.current))
        {
            self.skip_oldest();
            self.inputs_to_skip -= 1;
        }
    }

    /// Counts the oldest input as run, without running it.
    fn skip_oldest(&mut self) {
        if let Some((tick, inputs)) = self.waiting.pop_front() {
            self.last_run = Some(tick);
            self.recycle(inputs);
        }
    }

    fn recycle(&mut self, inputs: Inputs) {
        if self.spare.len() < MAX_REPEATS {
            self.spare.push(inputs);
        }
    }
}
