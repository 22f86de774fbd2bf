//! The ticks that a client has predicted and the server has not yet confirmed.

use std::collections::VecDeque;

use ns_core::Tick;
use ns_net::{Difference, Frame};

/// The most ticks that are kept and replayed. That is two seconds at 60 Hz.
const MAX_REPLAYED_TICKS: u32 = 120;

/// How a state from the server compares with the prediction for its tick.
#[derive(Clone, Debug, PartialEq)]
pub enum PredictionCheck {
    /// The two are near enough to need no replay.
    Right,
    /// The two differ.
    Wrong(Difference),
    /// Nothing was predicted for that tick.
    Missing,
}

struct PredictedTick<S> {
    tick: Tick,
    input: Frame,
    /// The state at the end of the tick.
    state: S,
}

/// The input and the resulting state `S` of each predicted tick, oldest first. The ticks are the
/// client's own.
pub struct Predictions<S>(VecDeque<PredictedTick<S>>);

impl<S> Default for Predictions<S> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<S> Predictions<S> {
    /// Notes the input of a tick, and the state at its end.
    pub fn record(&mut self, tick: Tick, input: Frame, state: S) {
        self.0.retain(|older| older.tick < tick && tick - older.tick <= MAX_REPLAYED_TICKS);
        self.0.push_back(PredictedTick { tick, input, state });
    }

    /// Forgets the ticks before `tick`, which the server has passed, and checks the prediction for
    /// `tick`. `compare` returns how that prediction differs from the server's state.
    pub fn check(
        &mut self,
        tick: Tick,
        compare: impl FnOnce(&S) -> Option<Difference>,
    ) -> PredictionCheck {
        self.0.retain(|predicted| predicted.tick >= tick);
        match self.0.front() {
            Some(predicted) if predicted.tick == tick => {
                compare(&predicted.state).map_or(PredictionCheck::Right, PredictionCheck::Wrong)
            }
            _ => PredictionCheck::Missing,
        }
    }

    /// The tick that a rollback goes back to, for a server's state of `tick` and a present of `last`.
    pub fn rollback_tick(tick: Tick, last: Tick) -> Tick {
        tick.clamp(last.saturating_sub(MAX_REPLAYED_TICKS), last)
    }

    /// Takes `state` as that of the end of `start`, and runs each later tick again, up to `last`.
    ///
    /// `run` gets a tick and its input, and returns the state at that tick's end. A tick with no record
    /// gets the neutral input, as it does on the server.
    pub fn replay(
        &mut self,
        start: Tick,
        state: S,
        last: Tick,
        mut run: impl FnMut(Tick, &Frame) -> S,
    ) {
        self.0.retain(|predicted| start < predicted.tick && predicted.tick <= last);
        self.0.push_front(PredictedTick { tick: start, input: Frame::default(), state });
        for ticks_later in 1..=last - start {
            let tick = start + ticks_later;
            let index = ticks_later as usize;
            match self.0.get_mut(index) {
                Some(predicted) if predicted.tick == tick => {
                    predicted.state = run(tick, &predicted.input);
                }
                _ => {
                    let input = Frame::default();
                    let state = run(tick, &input);
                    self.0.insert(index, PredictedTick { tick, input, state });
                }
            }
        }
    }
}
