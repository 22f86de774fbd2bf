//! The predicted path of one rigid body in the predicted group, and where on it the body is drawn.
//!
//! The engine's body is always in the present, and a correction moves it at once. Its node is drawn
//! apart from it for two reasons: it may still be sliding between the past and the present, and it is
//! eased over each correction.

use std::cell::{Cell, RefCell};

use ns_core::{History, Tick};
use ns_net::{KinematicState, NetworkHandle};
use ns_vehicle::BodyState;

use super::{EngineBody, WheeledBody};
use crate::easing::{faded, gap_between, has_jumped};
use crate::{GroupMembership, WorldSpace};

/// How many ticks of its path a body keeps. No replay and no slide goes farther back.
const KEPT_TICKS: u32 = 240;

/// What a member's body keeps for its prediction and its drawing.
#[derive(Default)]
pub(super) struct Track {
    /// The predicted state at the end of each of the client's ticks.
    states: RefCell<History<BodyState>>,
    /// Where the path had the body at the shown time, before this tick's rollback.
    before_rollback: Cell<Option<BodyState>>,
    /// Whether the node was last put anywhere else than at the body.
    is_drawn_apart: Cell<bool>,
}

impl Track {
    /// The state at `time`, unless the path starts after that.
    fn state_at(&self, time: f64, delta: f32) -> Option<BodyState> {
        let states = self.states.borrow();
        states.oldest().filter(|(oldest, _)| *oldest as f64 <= time)?;
        let sample = states.sample(time)?;
        if sample.beyond > 0.0 {
            return Some(sample.from.extrapolated(sample.beyond * delta));
        }
        if sample.fraction == 0.0 {
            return Some(sample.from);
        }
        Some(KinematicState::from(sample.from).toward(&sample.to.into(), sample.fraction).into())
    }
}

impl<B: EngineBody + ?Sized> WheeledBody<B> {
    /// Notes the body's predicted state at the end of `tick`.
    fn record_state(&self, tick: Tick, state: BodyState) {
        self.track.states.borrow_mut().insert(tick.into(), state, KEPT_TICKS);
    }

    /// Forgets the path from `start` on, where the body is now known to have been at `state`.
    pub(super) fn restart_track(&self, start: Tick, state: BodyState) {
        self.track.states.borrow_mut().forget_from(start.into());
        self.record_state(start, state);
    }

    /// Notes where a rollback has the body at the end of `tick`.
    pub(crate) fn record_replayed_state(&self, tick: Tick, space: &dyn WorldSpace) {
        if let Some(body) = self.engine.id().and_then(|id| space.replay().body(id)) {
            self.record_state(tick, body.state);
        }
    }

    /// The state that was predicted for the end of `tick`.
    pub(crate) fn predicted_state(&self, tick: Tick) -> Option<BodyState> {
        self.track.states.borrow().get(tick.into()).copied()
    }

    /// The best guess for the end of `start`, from the server's `newest` state, which is `age` ticks older.
    pub(crate) fn state_to_restore(
        &self,
        start: Tick,
        (newest, age): (KinematicState, u32),
        delta: f32,
    ) -> BodyState {
        // A body that does not change is left out of snapshots, so a state of rest still holds.
        if age == 0 || BodyState::from(newest).is_at_rest() {
            return newest.into();
        }
        self.predicted_state(start).unwrap_or_else(|| newest.ahead(age as f32 * delta).into())
    }

    /// Whether the prediction for the end of `tick` is missing, or is not `actual`.
    pub(crate) fn is_mispredicted(&self, tick: Tick, actual: &BodyState) -> bool {
        self.predicted_state(tick).is_none_or(|predicted| !predicted.is_near(actual))
    }

    /// Begins a member's tick `now`: notes where the engine has moved the body, and lets its gap close.
    pub(crate) fn begin_predicted_tick(&self, membership: &GroupMembership, now: Tick, delta: f32) {
        let has_path = self.track.states.borrow().newest().is_some();
        if has_path && let Some(state) = self.engine.state() {
            self.record_state(now - 1, state);
        }
        membership.follow_shift(&mut self.track.states.borrow_mut());
        // A body at rest joins the present at once, where this very tick's rollback may have it hit.
        let copy = &self.client_copy;
        let resting =
            copy.drawn.get().filter(|it| !has_path && it.is_at_rest() && copy.ease.get().is_none());
        self.track
            .before_rollback
            .set(self.track.state_at(membership.shown_tick(now), delta).or(resting));
        self.client_copy.ease.update(|ease| faded(ease, delta));
    }

    /// Makes the body jump to its path in this tick, with no easing.
    pub(crate) fn cancel_easing(&self) {
        self.track.before_rollback.take();
        self.client_copy.ease.take();
        self.engine.reset_interpolation();
    }

    /// Draws a member at its shown time. Before its predicted path starts, `on_servers_path` gives the
    /// state at a tick of the server.
    pub(crate) fn draw_predicted(
        &self,
        membership: &GroupMembership,
        network: &NetworkHandle,
        space: &dyn WorldSpace,
        on_servers_path: impl FnOnce(f64) -> Option<BodyState>,
    ) {
        let now = network.now();
        let (Some(id), Some(actual)) = (self.engine.id(), self.engine.state()) else { return };
        let shown = if membership.is_in_present() {
            actual
        } else {
            let predicted =
                self.track.state_at(membership.shown_tick(now), network.tick_duration());
            predicted
                .or_else(|| on_servers_path(membership.shown_server_tick(now)))
                .unwrap_or(actual)
        };

        let copy = &self.client_copy;
        if let Some(before) = self.track.before_rollback.take().filter(|before| *before != shown) {
            let time = network.settings().correction_time;
            let ease = gap_between(&copy.eased(&before), &shown, time);
            copy.ease.set(ease.map(|ease| ease.after(copy.ease.get().unwrap_or_default())));
        }
        let drawn = copy.eased(&shown);
        let last_drawn = copy.drawn.replace(Some(drawn));

        let is_apart = drawn != actual;
        if self.track.is_drawn_apart.replace(is_apart) || is_apart {
            self.engine.draw_at(&drawn);
            space.set_drawn_shift(id, is_apart.then(|| drawn.pose() * actual.pose().inverse()));
        }
        if last_drawn.is_none_or(|last| has_jumped(&last, &drawn, network.tick_duration())) {
            self.engine.reset_interpolation();
        }
    }

    /// Puts the node at its body, where scripts must find it during a step, if it is drawn apart.
    pub(super) fn draw_at_body(&self) {
        if self.track.is_drawn_apart.get()
            && let Some(state) = self.engine.state()
        {
            self.engine.draw_at(&state);
        }
    }

    /// Undoes [`Self::draw_at_body`].
    pub(super) fn draw_apart_again(&self) {
        if self.track.is_drawn_apart.get()
            && let Some(drawn) = self.client_copy.drawn.get()
        {
            self.engine.draw_at(&drawn);
        }
    }

    /// Forgets the predicted path of a body that has left the group.
    pub(crate) fn end_prediction(&self, space: Option<&dyn WorldSpace>) {
        self.track.states.borrow_mut().clear();
        if self.track.is_drawn_apart.take()
            && let (Some(id), Some(space)) = (self.engine.id(), space)
        {
            space.set_drawn_shift(id, None);
        }
    }

    /// Takes the body back to where it is drawn, before it is frozen there. A frozen body would race
    /// there over one tick, and fling whatever it touches.
    pub(crate) fn move_to_drawn_state(&self) {
        if self.track.is_drawn_apart.get()
            && let Some(drawn) = self.client_copy.drawn.get()
        {
            self.engine.set_state(&drawn);
        }
    }
}
