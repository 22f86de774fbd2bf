//! The collisions that a client has heard of, from its own prediction and from the server's log.
//!
//! A client may learn of one collision three times: it predicts it, a correction makes it happen
//! again, and the server reports it. Only the first of these is queued. The client then tells the
//! game when it shows the vehicle at the collision's tick.

use ns_core::{ObjectId, Tick};

use super::{Collision, TimedCollision};

/// For how long a collision is remembered after it has been shown, as a multiple of the window within
/// which two collisions are the same. The server's report comes up to a round trip after it.
const MEMORY_IN_WINDOWS: f64 = 4.0;

/// A client's recent collisions of one vehicle.
#[derive(Default)]
pub struct CollisionQueue {
    entries: Vec<QueuedCollision>,
    /// The tick of the newest collision in the server's logs. It is `None` until a log has been read.
    newest_logged_tick: Option<Tick>,
}

struct QueuedCollision {
    tick: Tick,
    collision: Collision<Option<ObjectId>>,
    /// Whether the server has reported it.
    is_confirmed: bool,
    is_shown: bool,
}

impl CollisionQueue {
    /// Adds a collision that this client has predicted, unless it knows of one with the same body
    /// within `window` ticks. If the two are separate after all, the server's log will say so.
    pub fn add_predicted(&mut self, predicted: TimedCollision<Option<ObjectId>>, window: Tick) {
        if !self.entries.iter().any(|entry| entry.may_be(&predicted, window)) {
            self.entries.push(QueuedCollision::new(predicted, false));
        }
    }

    /// Adds the collisions of a server's log that are new, and that this client has not predicted
    /// within `window` ticks. The first log holds only what happened before the client came.
    pub fn add_log(
        &mut self,
        log: &[TimedCollision<Option<String>>],
        window: Tick,
        find_node: impl Fn(&str) -> Option<ObjectId>,
    ) {
        let newest_tick = log.iter().map(|entry| entry.tick).max().unwrap_or_default();
        let known_tick = self.newest_logged_tick.unwrap_or(newest_tick);
        self.newest_logged_tick = Some(known_tick.max(newest_tick));

        for TimedCollision { tick, collision } in log.iter().filter(|it| it.tick > known_tick) {
            let node = collision.body.as_deref().and_then(&find_node);
            let logged = TimedCollision { tick: *tick, collision: collision.with_body(node) };
            let prediction = (self.entries.iter_mut())
                .filter(|entry| !entry.is_confirmed && entry.may_be(&logged, window))
                .min_by_key(|entry| (entry.collision.body != node, entry.tick.abs_diff(*tick)));
            match prediction {
                Some(prediction) => prediction.is_confirmed = true,
                None => self.entries.push(QueuedCollision::new(logged, true)),
            }
        }
    }

    /// Whether the queue holds nothing, so that [`Self::take_shown`] need not be called.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The collisions that the game must hear of, now that the vehicle is shown at `shown_tick`.
    pub fn take_shown(
        &mut self,
        shown_tick: f64,
        window: Tick,
    ) -> Vec<Collision<Option<ObjectId>>> {
        let mut shown = Vec::new();
        for entry in &mut self.entries {
            if !entry.is_shown && f64::from(entry.tick) <= shown_tick {
                entry.is_shown = true;
                shown.push(entry.collision);
            }
        }
        let oldest_tick = shown_tick - MEMORY_IN_WINDOWS * f64::from(window);
        self.entries.retain(|entry| f64::from(entry.tick) >= oldest_tick);
        shown
    }
}

impl QueuedCollision {
    fn new(timed: TimedCollision<Option<ObjectId>>, is_confirmed: bool) -> Self {
        Self { tick: timed.tick, collision: timed.collision, is_confirmed, is_shown: false }
    }

    /// Whether `other` may be this very collision. A body that has no name may be any body.
    fn may_be(&self, other: &TimedCollision<Option<ObjectId>>, window: Tick) -> bool {
        let bodies = self.collision.body.zip(other.collision.body);
        self.tick.abs_diff(other.tick) <= window && bodies.is_none_or(|(own, their)| own == their)
    }
}
