//! Whether a thing is in the predicted group, and at what time it is shown.
//!
//! A thing that joins is being shown in the past, and must be shown in the present. Blending the two
//! positions would take it off its path. So its *lag* behind the present shrinks instead: its time runs
//! a little fast until it has caught up. When it leaves, its time runs a little slow, and it is
//! predicted until it is back in the past.

use std::cell::Cell;

use ns_collision::{Aabb, BodyId};
use ns_core::{History, Tick};
use ns_net::{NetworkHandle, Role};

use super::Footprint;
use crate::WorldSpace;

/// A member's time runs fast or slow by this share while it slides.
pub(super) const SLIDE_RATE: f32 = 0.2;
/// The same for a member that would otherwise be touched before it has reached the present.
const MAX_HURRIED_RATE: f32 = 1.0;
/// A change of speed that no one notices, in m/s. A member that hardly moves slides faster.
const UNSEEN_SPEED: f32 = 0.05;
/// A moving thing that the snapshots have left out for this long is not predicted, in seconds. The game
/// has been paused, or the client's budget is short.
const MAX_STATE_AGE: f32 = 0.25;
/// A thing that is slower than this hardly moves, so the age of its state does not matter, in m/s.
const MIN_MOVING_SPEED: f32 = 0.1;
/// A rider and its carrier stay out of the group for this long after they last moved together, in
/// seconds. So they do not join it for the moment in which a lift turns round.
const RIDE_MEMORY: f32 = 1.0;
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
    /// Its lag in the present. That is one for a rigid body, which the engine has yet to move in this tick.
    least_lag: Cell<f32>,
    /// The server's tick less the client's own, in the present.
    tick_offset: Cell<i64>,
    /// What a change of that offset has added to the lag in this tick.
    lag_jump: Cell<i64>,
    /// Its speed in the newest state, when the members were last chosen.
    speed: Cell<f32>,
    /// Before this tick it must stay out of the group, because it rides on a thing that does, or carries one.
    riding_until: Cell<Tick>,
    /// The box round its shapes, and the tick on which the engine was last asked for that.
    bounds: Cell<(Option<Aabb>, Option<Tick>)>,
}

/// The ticks from the time at which a thing outside the group is shown in this tick to the present.
/// Call it at the start of a tick, before the view has moved on.
pub(crate) fn whole_lag(network: &NetworkHandle) -> f32 {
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

    /// Whether a member is shown in the present.
    pub fn is_in_present(&self) -> bool {
        self.ticks_to_slide() == 0.0
    }

    /// By how many ticks a member's shown time is short of the present.
    pub fn ticks_to_slide(&self) -> f32 {
        self.lag() - self.least_lag.get()
    }

    /// How long a member would take to slide back to the past, in seconds. Outside the group it is zero.
    pub(super) fn time_to_leave(&self, network: &NetworkHandle) -> f32 {
        let lead = self.lag.get().map_or(0.0, |lag| (whole_lag(network) - lag).max(0.0));
        lead / SLIDE_RATE * network.tick_duration()
    }

    fn lag(&self) -> f32 {
        self.lag.get().unwrap_or_default()
    }

    /// The client's tick, with a fraction, whose end a member is shown at in the tick `now`.
    pub fn shown_tick(&self, now: Tick) -> f64 {
        f64::from(now) - f64::from(self.lag())
    }

    /// Renumbers a member's predicted `path` if the client's ticks have just shifted against the server's,
    /// so that its shown time goes on smoothly.
    pub fn follow_shift<T>(&self, path: &mut History<T>) {
        path.shift(-self.lag_jump.get());
    }

    /// The shown time as a tick of the server.
    pub fn shown_server_tick(&self, now: Tick) -> f64 {
        self.shown_tick(now) + self.tick_offset.get() as f64
    }

    /// How many ticks older than the end of the client's `tick` a state of the server's `server_tick` is.
    pub fn age_of(&self, server_tick: u64, tick: Tick) -> u32 {
        (i64::from(tick) + self.tick_offset.get() - server_tick.cast_signed()).max(0) as u32
    }

    /// Takes note of the thing's footprint, as the members are chosen. It `is_riding` if it must stay in
    /// the past with another thing now.
    pub(super) fn observe(&self, network: &NetworkHandle, footprint: &Footprint, is_riding: bool) {
        self.speed.set(footprint.velocity.length());
        if is_riding {
            self.riding_until.set(network.now() + (RIDE_MEMORY / network.tick_duration()) as Tick);
        }
    }

    /// Whether a prediction of the thing would be worse than showing it in the past. A member then leaves
    /// at once, and is eased back.
    pub(super) fn is_barred(&self, network: &NetworkHandle) -> bool {
        let is_stale = || {
            let newest_snapshot = network.session()?.newest_snapshot()?;
            let (tick, _) = network.newest_public_state()?;
            let age = u64::from(newest_snapshot.tick).saturating_sub(tick) as f32;
            Some(age * network.tick_duration() > MAX_STATE_AGE)
        };
        network.role() != Role::Owner
            && (network.now() < self.riding_until.get()
                || self.speed.get() > MIN_MOVING_SPEED && is_stale().unwrap_or_default())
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
    pub fn bounds_of(&self, id: BodyId, space: &dyn WorldSpace, now: Tick) -> Option<Aabb> {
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
        self.least_lag.set(if footprint.kind.is_rigid() { 1.0 } else { 0.0 });
        if footprint.past_center.is_none() {
            self.lag.set(Some(self.least_lag.get()));
        } else if is_new {
            self.lag.set(Some(whole_lag(network)));
        }
        if is_new {
            self.tick_offset.set(tick_offset(network));
        }
        self.is_chosen.set(true);

        let needed_rate = contact.map_or(0.0, |(other, seconds)| {
            // The two must be at the same time when they touch, though the other may be sliding too.
            let ticks = (seconds / network.tick_duration()).max(1.0);
            let left_then = (other.ticks_to_slide() - other.slide_rate.get() * ticks).max(0.0);
            (self.ticks_to_slide() - left_then) / ticks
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
        // When the present jumps by a tick, the shown time must not. It makes that up by sliding.
        let offset = tick_offset(network);
        self.lag_jump.set(offset - self.tick_offset.replace(offset));
        let lag = self.lag() + self.lag_jump.get() as f32;

        let whole_lag = whole_lag(network);
        let target = if self.is_chosen() { self.least_lag.get() } else { whole_lag };
        let rate = self.slide_rate.get();
        let lag =
            if (target - lag).abs() <= rate { target } else { lag + rate.copysign(target - lag) };
        self.lag.set(Some(lag.min(whole_lag.max(self.least_lag.get()))));
        network.set_lead((whole_lag - lag).max(0.0));
        self.is_chosen() || lag < whole_lag
    }

    /// Whether the client's ticks have just shifted against the server's.
    pub(super) fn has_shifted(&self) -> bool {
        self.lag_jump.get() != 0
    }
}

/// The fastest that a thing can slide with no one noticing.
fn unseen_rate(footprint: &Footprint) -> f32 {
    SLIDE_RATE.max(UNSEEN_SPEED / footprint.top_speed)
}

fn tick_offset(network: &NetworkHandle) -> i64 {
    network.predicted_tick().map_or(0, |present| present - i64::from(network.now()))
}
