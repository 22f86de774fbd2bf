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

    /// The state that was predicted for the end of `tick`.
    pub fn state_of(&self, tick: Tick) -> Option<&S> {
        self.find(tick).ok().map(|index| &self.0[index].state)
    }

    /// The input of `tick`. A tick with no record has the neutral input, as it does on the server.
    pub fn input_of(&self, tick: Tick) -> Frame {
        self.find(tick).map(|index| self.0[index].input.clone()).unwrap_or_default()
    }

    /// Replaces the state at the end of `tick`, and keeps that tick's input.
    pub fn correct(&mut self, tick: Tick, state: S) {
        match self.find(tick) {
            Ok(index) => self.0[index].state = state,
            Err(index) => {
                self.0.insert(index, PredictedTick { tick, input: Frame::default(), state })
            }
        }
    }

    fn find(&self, tick: Tick) -> Result<usize, usize> {
        self.0.binary_search_by_key(&tick, |predicted| predicted.tick)
    }
}

/// The tick that a rollback goes back to, for a server's state of `tick` and a present of `last`.
pub(crate) fn rollback_tick(tick: Tick, last: Tick) -> Tick {
    tick.clamp(last.saturating_sub(MAX_REPLAYED_TICKS), last)
}
