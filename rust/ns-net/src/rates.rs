//! Limits and measures rates.

/// A rate limit that allows a steady rate, and a burst after a quiet time.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    per_second: f32,
    burst: f32,
    tokens: f32,
}

impl TokenBucket {
    /// A full bucket, which gains `per_second` tokens in a second and holds at most `burst`.
    pub fn new(per_second: f32, burst: f32) -> Self {
        Self { per_second, burst, tokens: burst }
    }

    /// Lets `delta` seconds pass.
    pub fn refill(&mut self, delta: f32) {
        self.tokens = (self.tokens + self.per_second * delta).min(self.burst);
    }

    /// Whether the bucket holds a whole burst.
    pub fn is_full(&self) -> bool {
        self.tokens >= self.burst
    }

    /// Takes `amount` tokens if there are that many, and returns whether it did.
    pub fn spend(&mut self, amount: usize) -> bool {
        let is_allowed = amount as f32 <= self.tokens;
        if is_allowed {
            self.tokens -= amount as f32;
        }
        is_allowed
    }
}

/// Measures how much of something there is in each second.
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
        // The measurement ends on the tick that is nearest to a whole second.
        if self.time + delta / 2.0 >= 1.0 {
            *self = Self { rate: self.amount as f32 / self.time, ..Self::default() };
        }
    }

    /// The rate in the last whole second.
    pub fn rate(&self) -> f32 {
        self.rate
    }
}
