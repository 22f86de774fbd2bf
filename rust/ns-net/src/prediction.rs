//! What a client has predicted, and its correction by the server's word.

use std::collections::VecDeque;

use crate::{Frame, Tick};

/// The most ticks that are kept and replayed: two seconds at 60 Hz.
const LONGEST_REPLAY: u32 = 120;

/// The first thing in which two states differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Its name, for the game's author.
    pub field: String,
    /// By how much, in its own unit; 1 for what has no size.
    pub amount: f32,
}

impl Difference {
    /// A difference, if `amount` is more than `tolerance`.
    pub fn above(field: &str, amount: f32, tolerance: f32) -> Option<Self> {
        (amount.is_nan() || amount > tolerance).then(|| Self { field: field.to_owned(), amount })
    }

    /// A difference in what has no size, unless it `is_same`.
    pub fn unless(field: &str, is_same: bool) -> Option<Self> {
        Self::above(field, f32::from(!is_same), 0.0)
    }
}

/// Something that can be predicted. Its ticks are the client's own.
pub trait Model {
    /// All that changes from tick to tick.
    type State;

    /// `None` if the two are near enough to need no replay.
    fn difference(&self, predicted: &Self::State, actual: &Self::State) -> Option<Difference>;

    /// Goes back to the end of `tick`, with this state.
    fn restore(&mut self, tick: Tick, state: &Self::State);

    /// Runs `tick` again, and returns the state at its end.
    fn replay(&mut self, tick: Tick, input: &Frame) -> Self::State;
}

/// What came of a snapshot.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The prediction was right, and nothing was done.
    Confirmed,
    /// The state was restored and replayed with no fault found: nothing had been predicted for that
    /// tick, or a replay was asked for.
    Replayed,
    /// The same, because the prediction was wrong.
    Corrected(Difference),
}

struct Step<S> {
    tick: Tick,
    input: Frame,
    state: S,
}

/// The ticks that the server has not yet confirmed.
pub struct Prediction<S>(VecDeque<Step<S>>);

impl<S> Default for Prediction<S> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<S> Prediction<S> {
    /// Notes the input of a tick, and the state at its end.
    pub fn record(&mut self, tick: Tick, input: Frame, state: S) {
        self.0.retain(|step| step.tick < tick && tick - step.tick <= LONGEST_REPLAY);
        self.0.push_back(Step { tick, input, state });
    }

    /// What was predicted for the end of `tick`.
    pub fn state_at(&self, tick: Tick) -> Option<&S> {
        self.0.iter().find(|step| step.tick == tick).map(|step| &step.state)
    }

    /// Takes the server's state at the end of `ran`, and brings `model` to the end of `last` with it.
    ///
    /// A tick that has no record is run with the neutral input, as it is on the server.
    pub fn reconcile<M: Model<State = S>>(
        &mut self,
        model: &mut M,
        (ran, actual): (Tick, S),
        last: Tick,
        always_replays: bool,
    ) -> Outcome {
        self.0.retain(|step| step.tick >= ran);
        let outcome = match self.state_at(ran).map(|predicted| model.difference(predicted, &actual))
        {
            Some(None) if !always_replays => return Outcome::Confirmed,
            Some(Some(difference)) => Outcome::Corrected(difference),
            Some(None) | None => Outcome::Replayed,
        };
        let start = ran.clamp(last.saturating_sub(LONGEST_REPLAY), last);
        self.0.retain(|step| start < step.tick && step.tick <= last);
        model.restore(start, &actual);
        self.0.push_front(Step { tick: start, input: Frame::default(), state: actual });
        for (at, tick) in (1..).zip((start..last).map(|before| before + 1)) {
            if let Some(step) = self.0.get_mut(at).filter(|step| step.tick == tick) {
                step.state = model.replay(tick, &step.input);
            } else {
                let input = Frame::default();
                let state = model.replay(tick, &input);
                self.0.insert(at, Step { tick, input, state });
            }
        }
        outcome
    }

    /// Forgets every tick, for something that is no longer controlled here.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
