//! Whether a thing is in the predicted group, and at what time it is shown.
//!
//! A thing that joins is being shown in the past, and must be shown in the present. Blending the two
//! positions would take it off its path. So its *lag* behind the present shrinks instead: its time runs
//! a little fast until it has caught up. When it leaves, its time runs a little slow, and it is
//! predicted until it is back in the past.

use std::cell::Cell;

use ns_collision::{Aabb, BodyId};
use ns_core::Tick;
use ns_net::NetworkHandle;

use super::Footprint;
use crate::vehicle::VehicleSpace;

/// A member's time runs fast or slow by this share while it slides.
pub(super) const SLIDE_RATE: f32 = 0.2;
/// The same for a member that would otherwise be touched before it has reached the present.
const MAX_HURRIED_RATE: f32 = 1.0;
/// A change of speed that no one notices, in m/s. A member that hardly moves slides faster.
const UNSEEN_SPEED: f32 = 0.05;
/// A body that had no shapes is looked at again after this many ticks.
const SHAPE_RETRY_TICKS: Tick = 30;

/// One thing's part in the predicted group.
#[derive(Default)]
pub struct GroupMembership {
    /// How many ticks behind the present it is shown. It is `None` outside the group.
    lag: Cell<Option<f32>>,
    /// Whether it is on its way to the present. If not, it is on its way out of the group.
    is_chosen: Cell<bool>,
    /// By how much the lag changes in a tick.
    slide_rate: Cell<f32>,
    /// Whether the engine moves it. Its newest state is then that of the end of the last tick.
    is_rigid: Cell<bool>,
    /// The server's tick less the client's own, in the present.
    tick_offset: Cell<i64>,
    /// The box round its shapes, and the tick on which the engine was last asked for that.
    bounds: Cell<(Option<Aabb>, Option<Tick>)>,
}

/// The ticks from the time at which a thing outside the group is shown in this tick to the present.
/// Call it at the start of a tick, before the view has moved on.
pub(super) fn whole_lag(network: &NetworkHandle) -> f32 {
    let (Some(present), Some(last_shown)) = (network.predicted_tick(), network.past_tick()) else {
        return 0.0;
    };
    ((present as f64 - last_shown - 1.0) as f32).max(0.0)
}

impl GroupMembership {
    /// Whether the client predicts the thing.
    pub fn is_member(&self) -> bool {
        self.lag.get().is_some()
    }

    /// Whether the thing is a member that is not on its way out.
    pub fn is_chosen(&self) -> bool {
        self.is_chosen.get()
    }

    /// How many ticks behind the present a member is shown.
    pub fn lag(&self) -> f32 {
        self.lag.get().unwrap_or_default()
    }

    /// The client's tick, with a fraction, whose end a member is shown at in the tick `now`.
    pub fn shown_tick(&self, now: Tick) -> f64 {
        f64::from(now) - f64::from(self.lag())
    }

    /// The same time as a tick of the server.
    pub fn shown_server_tick(&self, now: Tick) -> f64 {
        self.shown_tick(now) + self.tick_offset.get() as f64
    }

    /// How many ticks older than the end of the client's `tick` a state of the server's `server_tick` is.
    pub fn age_of(&self, server_tick: u64, tick: Tick) -> u32 {
        (i64::from(tick) + self.tick_offset.get() - server_tick.cast_signed()).max(0) as u32
    }

    /// Takes the thing out of the group at once.
    pub fn end(&self, network: &NetworkHandle) {
        self.lag.take();
        self.is_chosen.set(false);
        network.set_lead(0.0);
    }

    /// The box round the shapes of the body `id`, in its own space.
    ///
    /// The collision scene forgets a body that nothing is near, so the last known box is kept.
    pub fn bounds_of(&self, id: BodyId, space: &dyn VehicleSpace, now: Tick) -> Option<Aabb> {
        let (known, mut asked_on) = self.bounds.get();
        if known.is_none() && asked_on.is_none_or(|tick| now >= tick + SHAPE_RETRY_TICKS) {
            asked_on = Some(now);
            space.add_to_scene(id);
        }
        let bounds = space.local_bounds(id).or(known);
        self.bounds.set((bounds, asked_on));
        bounds
    }

    /// Starts or goes on sliding the thing to the present. `contact` holds a member that the thing is
    /// going to touch, and the seconds until then. Returns whether the thing has just joined.
    pub(super) fn choose(
        &self,
        network: &NetworkHandle,
        footprint: &Footprint,
        contact: Option<(&Self, f32)>,
    ) -> bool {
        let is_new = !self.is_member();
        if footprint.past_center.is_none() {
            self.lag.set(Some(0.0));
        } else if is_new {
            // The slide of this tick comes next, and a new member must be shown as any other in it.
            self.lag.set(Some(whole_lag(network)));
        }
        if is_new {
            self.tick_offset.set(tick_offset(network));
        }
        self.is_chosen.set(true);
        self.is_rigid.set(footprint.kind.is_rigid());

        let needed_rate = contact.map_or(0.0, |(other, seconds)| {
            (self.lag() - other.lag()) / (seconds / network.tick_duration()).max(1.0)
        });
        self.slide_rate.set(unseen_rate(footprint).max(needed_rate.min(MAX_HURRIED_RATE)));
        is_new
    }

    /// Starts or goes on sliding a member out of the group. With no `footprint`, it leaves at once.
    pub(super) fn dismiss(&self, footprint: Option<&Footprint>) {
        self.is_chosen.set(false);
        self.slide_rate.set(footprint.map_or(f32::INFINITY, unseen_rate));
    }

    /// Lets a tick pass. Returns false if the member is back in the past, and so must leave.
    pub(super) fn advance(&self, network: &NetworkHandle) -> bool {
        let whole_lag = whole_lag(network);
        let mut lag = self.lag();
        // When the present moves by a tick, a member that is still shown in the past must not.
        let offset = tick_offset(network);
        let shift = offset - self.tick_offset.replace(offset);
        if lag > 0.0 {
            lag += shift as f32;
        }
        let rate = self.slide_rate.get();
        lag = (if self.is_chosen() { lag - rate } else { lag + rate }).clamp(0.0, whole_lag);
        self.lag.set(Some(lag));
        network
            .set_lead((whole_lag - if self.is_rigid.get() { lag.max(1.0) } else { lag }).max(0.0));
        self.is_chosen() || lag < whole_lag
    }
}

/// The fastest that a thing can slide with no one noticing.
fn unseen_rate(footprint: &Footprint) -> f32 {
    SLIDE_RATE.max(UNSEEN_SPEED / footprint.top_speed)
}

fn tick_offset(network: &NetworkHandle) -> i64 {
    network.predicted_tick().map_or(0, |present| present - i64::from(network.now()))
}
