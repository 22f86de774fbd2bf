//! Limits and measures rates.

/// A rate limit. What is used fills the bucket, which drains at the allowed rate. Its capacity is the
/// burst that is allowed after a quiet time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LeakyBucket {
    pub level: f32,
}

impl LeakyBucket {
    /// Adds `amount` if that fits in `capacity`, and returns whether it did.
    pub fn add(&mut self, amount: usize, capacity: f32) -> bool {
        let fits = self.level + amount as f32 <= capacity;
        if fits {
            self.level += amount as f32;
        }
        fits
    }

    pub fn drain(&mut self, amount: f32) {
        self.level = (self.level - amount).max(0.0);
    }
}

/// Measures how much of something there is in each second.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateMeter {
    /// The rate in the last whole second.
    pub rate: f32,
    /// What has been counted in the present second. Add to it.
    pub(crate) amount: usize,
    time: f32,
}

impl RateMeter {
    /// Lets `delta` seconds pass.
    pub fn advance(&mut self, delta: f32) {
        self.time += delta;
        // The measurement ends on the tick that is nearest to a whole second.
        if self.time + delta / 2.0 >= 1.0 {
            *self = Self { rate: self.amount as f32 / self.time, ..Self::default() };
        }
    }
}
