//! The server's jitter buffer for one client's inputs, from their arrival to their tick.
//!
//! The buffer yields one input on each tick however they arrive, so a client gains nothing by sending
//! faster. The client's prediction is right for as long as its ticks and the server's pass in step. So
//! the buffer keeps time wherever it can:
//!
//! - It works out its depth from the link's jitter and loss ([`Arrivals`]). To get deeper it repeats an
//!   input, and to get shallower it skips one that changes no button. It waits to do either until the
//!   client's nodes are at rest, unless the depth is far off.
//! - When an input is late, the last one is repeated in its place. If the late one holds a press, it
//!   still runs when it comes, and a later one is dropped instead.
//! - When inputs are late again and again, the buffer waits for them. It is then deeper, at the price
//!   of a correction on the client.
//! - When it is far too deep, as after a stall, it skips to the newest inputs at once.

use std::collections::VecDeque;

use crate::arrivals::Arrivals;
use crate::inputs::MAX_REPEATS;
use crate::rates::LeakyBucket;
use crate::{Inputs, Tick};

/// When inputs stop, the last one is repeated for this long, and then they are neutral, in seconds.
const REPEAT_TIME: f32 = 0.25;
/// A buffer that has been too deep for this long is made shallower, in seconds.
const DEPTH_WATCH_TIME: f32 = 3.0;
/// A buffer that is too deep by this much is made shallower at once, in seconds.
const MAX_EXCESS_DEPTH: f32 = 0.3;
/// A depth that is off by this many ticks is changed even while the client's nodes move.
const LARGE_DEPTH_ERROR: i64 = 3;
/// A client's nodes count as at rest only once its inputs have been the same for this long, in seconds.
const REST_TIME: f32 = 0.25;
/// The wanted depth is worked out once in this many ticks.
const MEASURING_PERIOD: i64 = 8;
/// The buffer keeps time for up to this many late inputs in a row.
const MAX_LATE_INPUTS: f32 = 2.0;
/// It keeps time for this many late inputs in a second, in the long run.
const LATE_INPUT_RATE: f32 = 0.5;

/// Measures the least excess of depth that the buffer has had over some ticks.
#[derive(Default)]
struct DepthWatch {
    ticks: u32,
    min_excess: Option<i64>,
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
    /// The number of the last input whose tick has come, whether or not that input was there.
    pub last_run: Option<Tick>,
    /// The number of the last input that has left the buffer. It trails `last_run` while one is late.
    last_taken: Option<Tick>,
    /// The number of the newest input that has arrived.
    pub last_received: Tick,
    /// Whether the buffer has filled to its depth, and inputs have not stopped since.
    is_playing: bool,
    /// How often the buffer has advanced.
    now: i64,
    ticks_since_new_input: u32,
    ticks_since_change: u32,
    late_inputs: LeakyBucket,
    arrivals: Arrivals,
    /// The depth that the link's jitter and loss call for.
    safe_depth: usize,
    /// The delay of a quick packet, as [`Arrivals`] counts it.
    quick_delay: Option<i64>,
    depth_watch: DepthWatch,
    /// The ticks by which the depth is to change. It is negative for a buffer that is too deep.
    depth_change: i64,
    /// Whether that change cannot wait until the client's nodes are at rest.
    is_change_urgent: bool,
}

impl InputBuffer {
    /// Takes in a packet's inputs. The first is that of `newest_tick`, and each next is a tick older.
    /// In place of each that it takes it leaves a used one, whose memory the next packet can use.
    pub fn receive(&mut self, newest_tick: Tick, inputs: &mut [Inputs]) {
        if !inputs.is_empty() {
            self.arrivals.note(newest_tick, self.now);
        }
        for (tick, inputs) in (0..=newest_tick).rev().zip(inputs) {
            self.last_received = self.last_received.max(tick);
            if self.last_taken.is_none_or(|last_taken| tick > last_taken)
                && let Err(index) = self.waiting.binary_search_by_key(&tick, |(tick, _)| *tick)
            {
                let used = self.spare.pop().unwrap_or_default();
                self.waiting.insert(index, (tick, std::mem::replace(inputs, used)));
            }
        }
    }

    /// Moves on by one tick of `delta` seconds, and tries to keep at least `min_depth` inputs waiting.
    /// `are_states_steady` says whether the states of the nodes that the client predicts have stopped
    /// changing.
    pub fn advance(&mut self, min_depth: usize, are_states_steady: bool, delta: f32) {
        let to_ticks = |seconds: f32| (seconds / delta).ceil() as u32;

        // 1. Start once the buffer has filled, and start again if it has overflowed.
        let depth = min_depth.max(self.safe_depth);
        let backlog = self.last_taken.map_or(0, |tick| self.last_received.saturating_sub(tick));
        let is_far_too_deep = backlog as usize > depth + to_ticks(MAX_EXCESS_DEPTH) as usize;
        if (is_far_too_deep || !self.is_playing) && self.waiting.len() > depth {
            self.start_playing(depth);
        }

        // 2. Adapt the depth, and take this tick's input.
        self.ticks_since_new_input = self.ticks_since_new_input.saturating_add(1);
        self.ticks_since_change = self.ticks_since_change.saturating_add(1);
        self.late_inputs.drain(LATE_INPUT_RATE * delta);
        if self.is_playing {
            if self.now % MEASURING_PERIOD == 0 {
                self.measure_link();
            }
            self.plan_depth_change(min_depth, to_ticks(DEPTH_WATCH_TIME));
            let may_change = self.depth_change != 0
                && (self.is_change_urgent
                    || self.is_at_rest(are_states_steady, to_ticks(REST_TIME)));
            if may_change && self.depth_change > 0 {
                // The current input runs again, and so the buffer gets one deeper.
                self.depth_change -= 1;
            } else {
                if may_change {
                    self.skip_excess();
                }
                self.take_next();
            }
        }

        // 3. Go neutral if the inputs have stopped.
        if self.ticks_since_new_input >= to_ticks(REPEAT_TIME) {
            self.current = Inputs::default();
            self.is_playing = false;
        }
        self.now += 1;
    }

    /// Whether the current inputs are the last tick's again, so that a press in them must not count twice.
    pub fn is_repeat(&self) -> bool {
        self.ticks_since_new_input > 0
    }

    /// Skips all but the newest inputs: one for this tick, and `depth` more.
    fn start_playing(&mut self, depth: usize) {
        while self.waiting.len() > depth + 1 {
            self.drop_oldest();
        }
        self.last_taken = self.waiting.front().map(|(oldest, _)| oldest.saturating_sub(1));
        // The clocks may have moved against each other, so the old delays mean nothing now.
        if std::mem::replace(&mut self.last_run, self.last_taken).is_some() {
            self.arrivals.restart();
        }
        self.is_playing = true;
        self.quick_delay = None;
        self.depth_change = 0;
        self.depth_watch = DepthWatch::default();
    }

    fn measure_link(&mut self) {
        if let Some(delays) = self.arrivals.delays() {
            self.quick_delay = Some(delays.quick);
            self.safe_depth = (delays.safe - delays.quick) as usize;
        }
    }

    /// Plans to get deeper as soon as that is needed, and to get shallower by the excess that the
    /// buffer has had for all of the last `watch_ticks`.
    fn plan_depth_change(&mut self, min_depth: usize, watch_ticks: u32) {
        let (Some(quick_delay), Some(last_run)) = (self.quick_delay, self.last_run) else { return };
        let depth = self.now - (i64::from(last_run) + 1) - quick_delay;
        let excess = depth - min_depth.max(self.safe_depth) as i64;

        let watch = &mut self.depth_watch;
        watch.ticks += 1;
        let min_excess = watch.min_excess.map_or(excess, |before| before.min(excess));
        watch.min_excess = Some(min_excess);
        let has_watched = watch.ticks >= watch_ticks;
        if has_watched {
            *watch = DepthWatch::default();
        }

        let has_been_far_too_deep = has_watched && min_excess >= LARGE_DEPTH_ERROR;
        let change = if excess <= 0 || has_been_far_too_deep {
            -excess
        } else if has_watched {
            -min_excess.max(0)
        } else {
            self.depth_change.clamp(-excess, 0)
        };
        // An urgent change is made whole, so that it costs only one correction.
        let goes_on = self.is_change_urgent && change.signum() == self.depth_change.signum();
        self.is_change_urgent = change != 0 && (goes_on || change.abs() >= LARGE_DEPTH_ERROR);
        self.depth_change = change;
    }

    /// Whether an input can be repeated or skipped now with no effect that the client could notice.
    fn is_at_rest(&self, are_states_steady: bool, rest_ticks: u32) -> bool {
        let drives_nothing = self.current.0.is_empty();
        let has_rested = are_states_steady && self.ticks_since_change >= rest_ticks;
        let stays_so = self.waiting.front().is_some_and(|(_, next)| *next == self.current);
        (drives_nothing || has_rested) && stays_so
    }

    /// Skips the inputs by which the buffer is too deep, as far as they change no button.
    fn skip_excess(&mut self) {
        while self.depth_change < 0
            && self.waiting.front().is_some_and(|(_, next)| next.has_same_buttons(&self.current))
        {
            self.drop_oldest();
            self.last_run = self.last_run.map(|tick| tick.saturating_add(1));
            self.depth_change += 1;
        }
    }

    /// Makes the next input the current one, if it is here. Otherwise the current one is repeated.
    fn take_next(&mut self) {
        let Some(due) = self.last_run.and_then(|tick| tick.checked_add(1)) else { return };
        let is_late = self.last_received < due;
        if !is_late || self.late_inputs.add(1, MAX_LATE_INPUTS) {
            self.last_run = Some(due);
        }

        // Inputs that have missed their ticks are dropped, unless a change of a button would be lost.
        while let (Some((_, overdue)), Some((next_tick, next))) =
            (self.waiting.front(), self.waiting.get(1))
            && *next_tick <= due
            && (overdue.has_same_buttons(&self.current) || overdue.has_same_buttons(next))
        {
            self.drop_oldest();
        }

        if let Some((tick, inputs)) = self.waiting.pop_front_if(|(tick, _)| *tick <= due) {
            if inputs != self.current {
                self.ticks_since_change = 0;
            }
            let used = std::mem::replace(&mut self.current, inputs);
            self.recycle(used);
            self.last_taken = Some(tick);
            self.ticks_since_new_input = 0;
        }
    }

    fn drop_oldest(&mut self) {
        if let Some((tick, inputs)) = self.waiting.pop_front() {
            self.last_taken = Some(tick);
            self.recycle(inputs);
        }
    }

    fn recycle(&mut self, inputs: Inputs) {
        if self.spare.len() < MAX_REPEATS {
            self.spare.push(inputs);
        }
    }
}
