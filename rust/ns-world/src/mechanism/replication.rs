//! How each peer steps a mechanism.
//!
//! Its state travels as any public state does, so a mechanism at rest sends nothing. A client carries the newest
//! state on to its own present. If that shows a past prediction to have been wrong, the mechanism is rolled back
//! together with the client's predicted group.

use std::rc::Rc;

use ns_core::Tick;
use ns_net::level::{NodeNames, Saveable, ThingKind};
use ns_net::{Audience, Frame, Replicated, Role};

use super::{Mechanism, MechanismNode, MechanismSettings, MechanismState};
use crate::{GroupCandidate, Replayed, Stepped};

/// A client keeps its predictions for this many ticks, which is the longest rollback.
const KEPT_TICKS: u32 = 121;
/// A state from the server is carried on by at most this many ticks before a rollback begins.
const MAX_AGE: i64 = 600;

impl<N: MechanismNode> Mechanism<N> {
    fn is_predicted(&self) -> bool {
        self.network.role() == Role::Observer && !self.network.is_played()
    }

    /// The server's newest state, carried on to the end of this client's `tick`.
    fn server_state_at(&self, tick: Tick, delta: f32) -> Option<MechanismState> {
        let (server_tick, frame) = self.network.newest_public_state()?;
        let mut state = MechanismState::unpack(&frame)?;
        if !state.is_at_rest() && !state.is_blocked {
            let settings = self.node.settings();
            let offset = self.network.predicted_tick()? - i64::from(self.network.now());
            let age = i64::from(tick) + offset - server_tick.cast_signed();
            for _ in 0..age.min(MAX_AGE) {
                state = state.advanced(&settings, delta);
            }
        }
        Some(state)
    }

    fn prediction_for(&self, tick: Tick) -> Option<MechanismState> {
        self.predictions.borrow().back_from(tick.into()).next().map(|(_, state)| *state)
    }

    /// Notes the present state as that at the end of `tick`. Only changes are kept.
    fn record_prediction(&self, tick: Tick) {
        let state = self.state.get();
        if self.prediction_for(tick) != Some(state) {
            self.predictions.borrow_mut().insert(tick.into(), state, KEPT_TICKS);
        }
    }

    /// Tells the collision scene where a replay has the mechanism at the end of `tick`.
    fn rewrite_history(&self, settings: &MechanismSettings, tick: Tick) {
        let (Some(space), Some(closed)) = (self.node.space(), self.node.closed_pose()) else {
            return;
        };
        let pose = closed * settings.transform_at(self.state.get().travel);
        for body in self.node.bodies() {
            if let Some(before) = space.motion(body.id, Some(tick.saturating_sub(1).into())) {
                let motion = before.moved_to(pose * body.transform, self.network.tick_duration());
                space.rewrite_motion(body.id, tick, motion);
            }
        }
    }

    /// In a playback: takes the recorded state.
    fn follow_recording(&self) -> Option<()> {
        let sample = self.network.sample()?;
        let from = MechanismState::unpack(&sample.from)?;
        let to = MechanismState::unpack(&sample.to)?;
        let travel = from.travel + (to.travel - from.travel) * sample.fraction;
        self.state.set(MechanismState { travel, ..from });
        Some(())
    }
}

impl<N: MechanismNode> Stepped for Mechanism<N> {
    fn step(self: Rc<Self>, delta: f32) {
        let now = self.network.now();
        let is_authority = self.network.role() == Role::Authority;
        if is_authority {
            self.follow_hold();
        } else if self.network.is_played() {
            if self.follow_recording().is_none() {
                return;
            }
        } else if !self.is_predicted() || self.prediction_for(now).is_none() {
            return;
        }

        let state = self.state.get();
        if !state.is_at_rest() || state.travel != self.shown_travel.get() {
            let settings = self.node.settings();
            if !self.network.is_played() && delta > 0.0 {
                self.simulate(&settings, now, delta);
            }
            self.show(&settings, self.announced.get().is_none() && !is_authority);
        }
        if self.is_predicted() {
            self.record_prediction(now);
            // The server's checks of reach and sight must know that it is shown in the present.
            let times = self.network.predicted_tick().zip(self.network.past_tick());
            let lead =
                times.filter(|_| state.is_moving()).map(|(present, past)| present as f64 - past);
            self.network.set_lead(lead.unwrap_or(0.0) as f32);
        }
        self.announce();
    }

    fn is_group_candidate(&self, _is_choosing: bool) -> bool {
        self.is_predicted()
    }

    fn as_group_candidate(self: Rc<Self>) -> Option<GroupCandidate> {
        Some(GroupCandidate { session: self.network.session()?, owned: Some(self), body: None })
    }

    fn is_drawn(&self) -> bool {
        false
    }
}

impl<N: MechanismNode> Replayed for Mechanism<N> {
    fn needs_replay(&self, start: Tick, delta: f32) -> bool {
        self.server_state_at(start, delta).is_some_and(|it| Some(it) != self.prediction_for(start))
    }

    fn restore(&self, start: Tick, delta: f32) {
        let Some(state) = self.server_state_at(start, delta) else { return };
        let is_unchanged = self.prediction_for(start) == Some(state) && self.state.get() == state;
        if !(is_unchanged && state.is_at_rest()) {
            self.is_replaying.set(true);
            self.state.set(state);
            self.predictions.take();
            self.record_prediction(start);
            self.rewrite_history(&self.node.settings(), start);
        }
    }

    fn replay(&self, tick: Tick, delta: f32) {
        if self.is_replaying.get() {
            let settings = self.node.settings();
            self.simulate(&settings, tick, delta);
            self.rewrite_history(&settings, tick);
            self.record_prediction(tick);
        }
    }

    fn record(&self, _tick: Tick) {}

    fn end_rollback(&self, _delta: f32) {
        if self.is_replaying.take() {
            self.show(&self.node.settings(), self.announced.get().is_none());
        }
    }
}

impl<N: MechanismNode> Replicated for Mechanism<N> {
    fn role_changed(&self, _before: Role) {
        self.predictions.take();
        self.announced.take();
    }

    fn encode_state(&self, _audience: Audience) -> Option<Frame> {
        Some(self.state.get().pack())
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }
}

impl<N: MechanismNode> Saveable for Mechanism<N> {
    fn kind(&self) -> ThingKind {
        ThingKind::Mechanism
    }

    /// A hold that goes on after the load begins from its first target again.
    fn save_part(&self, _names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        let state = self.state.get();
        let target = self.target_before_hold.get().unwrap_or(state.target);
        postcard::to_stdvec(&MechanismState { target, ..state }).map_err(|error| error.to_string())
    }

    fn load_part(&self, bytes: &[u8], _names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let saved = MechanismState::from_bytes(bytes)?;
        let settings = self.node.settings();
        let [travel, goal, target] =
            [saved.travel, saved.goal, saved.target].map(|it| settings.limited(it));
        let state = MechanismState { travel, goal, target, ..saved };
        self.state.set(state);
        self.target_before_hold.take();
        // A load has no events, apart from the new target.
        self.announced
            .update(|told| told.map(|told| MechanismState { target: told.target, ..state }));
        self.show(&settings, true);
        Ok(())
    }
}
