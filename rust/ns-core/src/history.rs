//! Values by tick, for looking into the recent past: poses for replays and lag compensation, and the
//! snapshots that a client interpolates.

use std::collections::VecDeque;

/// Values with their ticks, oldest first.
pub struct History<T>(VecDeque<(u64, T)>);

/// Where a time falls among the values of a [`History`].
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<T> {
    /// The last value at or before the time, or else the first value.
    pub from: T,
    /// The next value, or `from` again if there is none.
    pub to: T,
    /// From 0 at `from` to 1 at `to`.
    pub fraction: f32,
    /// The ticks from `from` to `to`.
    pub span: f32,
    /// The ticks by which the time is later than the last value.
    pub beyond: f32,
}

impl<T: Clone> Sample<T> {
    /// The sample at the very tick of `value`.
    pub fn of(value: T) -> Self {
        Self { from: value.clone(), to: value, fraction: 0.0, span: 0.0, beyond: 0.0 }
    }
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> History<T> {
    /// Adds the newest value, and keeps at most `max_count` values. A tick may have several. If time
    /// has been set back, the values of later ticks are forgotten.
    pub fn push(&mut self, tick: u64, value: T, max_count: usize) {
        while self.0.back().is_some_and(|(newest, _)| *newest > tick) {
            self.0.pop_back();
        }
        while self.0.len() >= max_count.max(1) {
            self.0.pop_front();
        }
        self.0.push_back((tick, value));
    }

    /// Sets the value of a tick that may arrive out of order, and forgets what is not needed to sample
    /// the last `kept_ticks`.
    pub fn insert(&mut self, tick: u64, value: T, kept_ticks: u32) {
        match self.0.binary_search_by_key(&tick, |(tick, _)| *tick) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.0.insert(index, (tick, value)),
        }
        let oldest =
            self.newest().map_or(0, |(newest, _)| newest.saturating_sub(kept_ticks.into()));
        while self.0.get(1).is_some_and(|(tick, _)| *tick <= oldest) {
            self.0.pop_front();
        }
    }

    /// The newest value, and its tick.
    pub fn newest(&self) -> Option<&(u64, T)> {
        self.0.back()
    }

    /// The oldest value, and its tick.
    pub fn oldest(&self) -> Option<&(u64, T)> {
        self.0.front()
    }

    /// The value of `tick` itself.
    pub fn get(&self, tick: u64) -> Option<&T> {
        self.back_from(tick).next().filter(|(own, _)| *own == tick).map(|(_, value)| value)
    }

    /// The values of `tick` and of earlier ticks, newest first, each with its tick.
    pub fn back_from(&self, tick: u64) -> impl Iterator<Item = &(u64, T)> {
        self.0.range(..self.count_up_to(tick)).rev()
    }

    /// The oldest value that is later than `tick`.
    pub fn first_after(&self, tick: u64) -> Option<&T> {
        self.0.get(self.count_up_to(tick)).map(|(_, value)| value)
    }

    /// The values before and after `time`, which is in ticks. `None` if there are no values.
    pub fn sample(&self, time: f64) -> Option<Sample<T>>
    where
        T: Clone,
    {
        let next = self.0.partition_point(|(tick, _)| *tick as f64 <= time);
        let (start, from) = self.0.get(next.saturating_sub(1))?;
        let elapsed = (time - *start as f64).max(0.0) as f32;
        let from = from.clone();
        Some(match self.0.get(next) {
            Some((end, to)) if next > 0 => {
                let span = (end - start) as f32;
                Sample { from, to: to.clone(), fraction: elapsed / span, span, beyond: 0.0 }
            }
            _ => Sample { to: from.clone(), from, fraction: 0.0, span: 0.0, beyond: elapsed },
        })
    }

    /// Forgets the values of `tick` and of later ticks.
    pub fn forget_from(&mut self, tick: u64) {
        while self.0.pop_back_if(|(newest, _)| *newest >= tick).is_some() {}
    }

    /// Adds `ticks` to the tick of every value.
    pub fn shift(&mut self, ticks: i64) {
        if ticks != 0 {
            self.0.iter_mut().for_each(|(tick, _)| *tick = tick.saturating_add_signed(ticks));
        }
    }

    /// Forgets every value.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn count_up_to(&self, tick: u64) -> usize {
        self.0.partition_point(|(own, _)| *own <= tick)
    }
}
