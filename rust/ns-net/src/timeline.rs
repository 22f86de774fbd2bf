//! States by tick, to be read between two of them.

use std::collections::VecDeque;

use crate::Tick;

/// Where a moment falls among the states.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<T> {
    /// The last state at or before the moment, or else the first.
    pub from: T,
    /// The next state, or `from` again if there is none.
    pub to: T,
    /// From 0 at `from` to 1 at `to`.
    pub fraction: f32,
    /// The ticks from `from` to `to`.
    pub span: f32,
    /// The ticks by which the moment is later than the last state.
    pub beyond: f32,
}

/// Recent states, oldest first.
pub struct Timeline<T>(VecDeque<(Tick, T)>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Clone> Timeline<T> {
    /// Adds a state in its place, and forgets what is not needed to read the last `kept` ticks.
    pub fn insert(&mut self, tick: Tick, state: T, kept: u32) {
        match self.0.binary_search_by_key(&tick, |(tick, _)| *tick) {
            Ok(at) => self.0[at].1 = state,
            Err(at) => self.0.insert(at, (tick, state)),
        }
        let oldest = self.0.back().map_or(0, |(newest, _)| newest.saturating_sub(kept));
        while self.0.get(1).is_some_and(|(tick, _)| *tick <= oldest) {
            self.0.pop_front();
        }
    }

    /// The states round `moment`, if there are any.
    pub fn at(&self, moment: f64) -> Option<Sample<T>> {
        let later = self.0.partition_point(|(tick, _)| f64::from(*tick) <= moment);
        let (start, from) = self.0.get(later.saturating_sub(1))?;
        let passed = (moment - f64::from(*start)).max(0.0) as f32;
        let from = from.clone();
        Some(match self.0.get(later).filter(|_| later > 0) {
            Some((end, to)) => {
                let span = (end - start) as f32;
                Sample { from, to: to.clone(), fraction: passed / span, span, beyond: 0.0 }
            }
            None => Sample { to: from.clone(), from, fraction: 0.0, span: 0.0, beyond: passed },
        })
    }

    /// The newest state, and its tick.
    pub fn newest(&self) -> Option<&(Tick, T)> {
        self.0.back()
    }

    /// Forgets every state.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
