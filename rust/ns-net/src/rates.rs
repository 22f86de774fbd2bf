//! Limiting and measuring a rate.

/// Allows a steady rate, and a burst after a quiet time.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    per_second: f32,
    burst: f32,
    left: f32,
}

impl TokenBucket {
    /// A full budget.
    pub fn new(per_second: f32, burst: f32) -> Self {
        Self { per_second, burst, left: burst }
    }

    /// Lets `delta` seconds pass.
    pub fn refill(&mut self, delta: f32) {
        self.left = (self.left + self.per_second * delta).min(self.burst);
    }

    /// Whether it has its whole burst left.
    pub fn is_full(&self) -> bool {
        self.left >= self.burst
    }

    /// Takes `amount`, if that much is left.
    pub fn spend(&mut self, amount: usize) -> bool {
        let is_allowed = amount as f32 <= self.left;
        if is_allowed {
            self.left -= amount as f32;
        }
        is_allowed
    }
}

/// An amount in each second.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateMeter {
    amount: usize,
    time: f32,
    rate: f32,
}

impl RateMeter {
    /// Counts an amount.
    pub fn add(&mut self, amount: usize) {
        self.amount += amount;
    }

    /// Lets `delta` seconds pass.
    pub fn advance(&mut self, delta: f32) {
        self.time += delta;
        if self.time + delta / 2.0 >= 1.0 {
            *self = Self { rate: self.amount as f32 / self.time, ..Self::default() };
        }
    }

    /// The rate in the last whole second.
    pub fn rate(&self) -> f32 {
        self.rate
    }
}
