//! What one client has said of the times at which it shows things. None of it is checked here.

use ns_core::History;
use rustc_hash::FxHashMap;

use crate::NetId;
use crate::time_keys::{TimeKey, VIEW};

/// The recent keys of one client's view tick, and of each body that it has shown at another time.
#[derive(Default)]
pub(super) struct ClientView(FxHashMap<NetId, History<TimeKey>>);

impl ClientView {
    /// Adds a key, and forgets those that are not needed for the last `kept_ticks`.
    pub fn insert(&mut self, net_id: NetId, key: TimeKey, kept_ticks: u32) {
        self.0.entry(net_id).or_default().insert(key.tick.into(), key, kept_ticks);
    }

    pub fn forget(&mut self, net_id: NetId) {
        self.0.remove(&net_id);
    }

    /// By how many ticks a body was shown ahead of the view tick, on one of the client's ticks.
    pub fn offset(&self, net_id: NetId, client_tick: f64) -> Option<f64> {
        let (_, key) = self.0.get(&net_id)?.back_from(client_tick as u64).next()?;
        Some(key.offset_at(client_tick))
    }

    /// The server's tick that the client showed on one of its own ticks.
    pub fn view_tick(&self, client_tick: f64) -> Option<f64> {
        Some(client_tick + self.offset(VIEW, client_tick)?)
    }

    /// The reverse of [`Self::view_tick`]. `guess` is any recent tick of the client.
    pub fn client_tick(&self, view_tick: f64, guess: f64) -> Option<f64> {
        // The two clocks run at nearly the same rate, so one refinement is enough.
        let estimate = view_tick - self.offset(VIEW, guess)?;
        Some(self.offset(VIEW, estimate).map_or(estimate, |offset| view_tick - offset))
    }
}
