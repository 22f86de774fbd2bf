//! Checks whether a user may use something. The prompt and the server both ask here, so they agree.
//!
//! Each check returns the [`Refusal`] that applies, if any. Reach and sight are checked while an
//! offer is built: see [`super::reach`].

use super::Interactor;
use super::reach::{PlacementChecks, cube_around};
use crate::{
    ActionKey, ActorId, CancelOn, ConditionKind, ConditionSettings, InteractionGame, Offer,
    Refusal, RefusalReason, Run, RunOrigin, Target, Trigger, UserState, nearest_shape,
};

impl<G: InteractionGame> Interactor<'_, G> {
    /// The first reason why a player could not use this action now. An empty id means any action.
    pub fn explain(&self, target: Target, action_id: &str) -> Result<(), Refusal> {
        self.check_user_state(RunOrigin::Input)?;
        self.check_idle()?;
        let offer = self.apply_conditions(self.resolve(target, action_id)?);
        offer.check_enabled()?;
        self.check_aim(&offer)?;
        let Some(action) = self.game.action(offer.action) else { return Ok(()) };
        action.borrow().check_enough_users(1)
    }

    /// Checks that a run which is under way may go on. This also brings the run's offer up to date.
    pub(super) fn check_running(&self, handle: &G::Run) -> Result<(), Refusal> {
        // Scripts run below, so the checks work on a copy.
        let run = handle.borrow().clone();
        self.check_without_scripts(&run)?;
        if let Some(old_offer) = &run.offer {
            handle.borrow_mut().offer = Some(self.renew_offer(&run, old_offer)?);
        }
        self.check_conditions(handle)?;
        self.check_without_scripts(&run)
    }

    /// Builds a run's offer anew, and checks each cause in its action's `cancel_on`.
    fn renew_offer(&self, run: &Run, old_offer: &Offer) -> Result<Offer, Refusal> {
        let Offer { target, action: key, .. } = *old_offer;
        let action = self.game.action(key).ok_or(Refusal::TargetGone)?;
        let settings = action.borrow().settings.clone();
        let checks = PlacementChecks {
            reach: settings.cancels_on(CancelOn::OutOfRange),
            sight: settings.cancels_on(CancelOn::SightLost),
        };
        let mut offer = match self.build_offer(target, key, checks, &mut None) {
            // A user who walks along a car loses sight of the shape that the run began on. Any
            // other part of the actor will do.
            Err(refusal) if refusal.is_about_placement() && target.part.is_some() => {
                self.build_offer(target.actor.into(), key, checks, &mut None)?
            }
            result => result?,
        };
        if run.is_predicted {
            // The server's scripts may know more than this client's, so only theirs count.
            offer.refusal.take_if(|refusal| !refusal.is_known_to_clients());
        }
        offer.check_enabled()?;
        if settings.cancels_on(CancelOn::LookAway) && run.origin != RunOrigin::Script {
            self.check_still_looking(&offer, run.origin)?;
        }
        if settings.cancels_on(CancelOn::TargetChanged) && self.has_target_changed(run) {
            return Err(Refusal::TargetChanged);
        }
        if settings.cancels_on(CancelOn::Interrupt) && run.is_interrupted {
            return Err(Refusal::Interrupted);
        }
        Ok(if old_offer.is_bare_tap { offer.into_tap() } else { offer })
    }

    /// The checks of a run that call no script. A script may change anything, so they are repeated
    /// after the checks that do.
    pub(super) fn check_without_scripts(&self, run: &Run) -> Result<(), Refusal> {
        self.check_user_state(run.origin)?;
        let Some(offer) = &run.offer else {
            let is_target_gone = run.target.is_some_and(|target| !self.game.exists(target));
            return if is_target_gone { Err(Refusal::TargetGone) } else { Ok(()) };
        };
        let actor = offer.target.actor;
        self.check_actor(actor)?;
        if !self.game.actions(actor).contains(&offer.action) {
            return Err(Refusal::TargetGone);
        }
        let action = self.game.action(offer.action).ok_or(Refusal::TargetGone)?;
        action.borrow().check_offered(self.id, &self.settings().tags)?;
        self.check_action_free(actor, offer.action)
    }

    /// Checks that the user's state allows a run that comes from `origin`.
    pub(super) fn check_user_state(&self, origin: RunOrigin) -> Result<(), Refusal> {
        let state = self.state();
        if !self.user.borrow().is_in_world {
            return Err(Refusal::UserGone);
        }
        let is_script_while_asleep = state == UserState::Asleep && origin == RunOrigin::Script;
        if state.takes_input() || is_script_while_asleep {
            Ok(())
        } else {
            Err(Refusal::Inactive(state))
        }
    }

    /// Checks that the user has no run.
    pub(super) fn check_idle(&self) -> Result<(), Refusal> {
        match self.run() {
            Some(run) => Err(Refusal::Busy(run.borrow().verb.clone())),
            None => Ok(()),
        }
    }

    /// Checks that an actor is there, is enabled and is not ignored.
    pub(super) fn check_actor(&self, id: ActorId) -> Result<(), Refusal> {
        let actor = self.game.actor(id).ok_or(Refusal::TargetGone)?;
        if self.game.ignores(self.id, id) {
            return Err(Refusal::Ignored);
        }
        if actor.borrow().is_enabled { Ok(()) } else { Err(Refusal::ActorDisabled) }
    }

    /// Checks that an action has room for the user now. An exclusive actor has none while someone
    /// else uses another of its actions.
    pub(super) fn check_action_free(&self, actor: ActorId, key: ActionKey) -> Result<(), Refusal> {
        let action = self.game.action(key).ok_or(Refusal::TargetGone)?;
        action.borrow().check_free(self.id)?;
        let is_exclusive = self.game.actor(actor).is_some_and(|it| it.borrow().settings.exclusive);
        if !is_exclusive {
            return Ok(());
        }
        let other_keys = self.game.actions(actor).into_iter().filter(|other| *other != key);
        for other in other_keys.filter_map(|other| self.game.action(other)) {
            if other.borrow().slots.iter().any(|slot| slot.user != self.id) {
                return Err(Refusal::InUse);
            }
        }
        Ok(())
    }

    /// With the `check_aim` setting: checks that the user looks at the offer's part, either now or
    /// in the past that the user's client shows.
    pub(super) fn check_aim(&self, offer: &Offer) -> Result<(), Refusal> {
        let settings = self.settings();
        if !settings.check_aim || offer.trigger == Trigger::Auto {
            return Ok(());
        }
        let target = Target { part: offer.part, ..offer.target };
        let is_aimed = |tick| self.game.is_aimed_at(self.id, target, settings.aim_tolerance, tick);
        let was_aimed = || self.client_view_ticks(target.actor).into_iter().map(Some).any(is_aimed);
        if is_aimed(None) || was_aimed() { Ok(()) } else { Err(Refusal::LookedAway) }
    }

    /// Checks that a sensor still has the offer's target. The server has no sensors for a client's
    /// user, so there only the aim is checked.
    fn check_still_looking(&self, offer: &Offer, origin: RunOrigin) -> Result<(), Refusal> {
        if origin == RunOrigin::Input {
            let targets = &self.user.borrow().targets;
            if !targets.merged.iter().any(|target| self.is_offered_by(offer, *target)) {
                return Err(Refusal::LookedAway);
            }
        }
        self.check_aim(offer)
    }

    /// Checks a run's conditions. Those of a predicted run are left to the server, whose scripts
    /// may know more.
    pub(super) fn check_conditions(&self, run: &G::Run) -> Result<(), Refusal> {
        if run.borrow().is_predicted {
            return Ok(());
        }
        for (condition, script) in &self.game.conditions(run) {
            if !self.with_depth_limit(|| self.holds(condition, script, run))? {
                return Err(refusal_by(condition));
            }
        }
        Ok(())
    }

    fn holds(&self, condition: &ConditionSettings, script: &G::Script, handle: &G::Run) -> bool {
        let run = handle.borrow().clone();
        match condition.kind {
            ConditionKind::Script | ConditionKind::Alive | ConditionKind::HasItem => {
                self.game.ask(condition, script, handle)
            }
            ConditionKind::TargetUnchanged => !self.has_target_changed(&run),
            ConditionKind::NotInterrupted => !run.is_interrupted,
            ConditionKind::InRange => self.is_target_within(&run, condition.distance),
        }
    }

    /// Whether the nearest shape of a run's target is within `limit` metres of the user's hand.
    fn is_target_within(&self, run: &Run, limit: f32) -> bool {
        if let Some(offer) = &run.offer {
            return offer.distance <= limit;
        }
        let Some(target) = run.target else { return false };
        let hand = self.game.hand(self.id);
        let shapes = self.game.shapes(self.id, ActorId(target).into(), &cube_around(hand, limit));
        nearest_shape(&shapes, hand).is_some_and(|(_, nearest)| nearest.distance <= limit)
    }

    fn has_target_changed(&self, run: &Run) -> bool {
        run.can_be_stopped()
            && run.target.is_some_and(|target| self.game.state_hash(target) != run.target_hash)
    }
}

/// The refusal that a failed condition gives.
fn refusal_by(condition: &ConditionSettings) -> Refusal {
    let reason = match condition.kind {
        ConditionKind::InRange => RefusalReason::OutOfRange,
        ConditionKind::TargetUnchanged => RefusalReason::TargetChanged,
        ConditionKind::NotInterrupted => RefusalReason::Interrupted,
        _ => RefusalReason::Condition,
    };
    let own_text = condition.failure_text.clone();
    let text = if own_text.is_empty() { reason.stock_message().into() } else { own_text };
    Refusal::Condition { reason, text }
}
