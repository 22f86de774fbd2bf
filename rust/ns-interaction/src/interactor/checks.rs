//! Whether a user may use something. The prompt and the server both ask here, so they agree.

use super::Interactor;
use super::reach::{Demands, cube_around};
use crate::{
    ActionKey, ActorId, CancelOn, ConditionKind, ConditionSettings, Host, Offer, Origin, Question,
    Reason, Refusal, Run, State, Target, Trigger, nearest_shape,
};

impl<H: Host> Interactor<'_, H> {
    /// The first reason why a player could not use this action now; an empty id means any action.
    pub fn explain(&self, target: Target, action_id: &str) -> Result<(), Refusal> {
        self.check_state(Origin::Input)?;
        self.check_idle()?;
        let offer = self.previewed(self.resolve(target, action_id)?.0);
        offer.refusal.clone().map_or(Ok(()), Err)?;
        self.check_aim(&offer)?;
        let Some(action) = self.host.action(offer.action) else { return Ok(()) };
        let action = action.borrow();
        let (present, needed) = (action.slots.len() as u32 + 1, action.settings.min_users);
        if present < needed { Err(Refusal::TooFewUsers { present, needed }) } else { Ok(()) }
    }

    /// Whether a run that is under way may go on. It also brings the run's offer up to date.
    pub(super) fn check_running(&self, handle: &H::Run) -> Result<(), Refusal> {
        let run = handle.borrow().clone();
        self.check_standing(&run)?;
        if let Some(taken) = &run.offer {
            let action = self.host.action(taken.action).ok_or(Refusal::TargetGone)?;
            let settings = action.borrow().settings.clone();
            let demands = Demands {
                reach: settings.cancels_on(CancelOn::OutOfRange),
                sight: settings.cancels_on(CancelOn::SightLost),
            };
            let draft = |target| self.draft(target, taken.action, demands, &mut None);
            let mut offer = draft(taken.target).or_else(|refusal| {
                // A user who walks along a car loses sight of the shape that the run began on.
                let may_try_whole = refusal.is_about_placement() && taken.target.part.is_some();
                if may_try_whole { draft(taken.target.actor.into()) } else { Err(refusal) }
            })?;
            offer.refusal.take_if(|refusal| run.is_predicted && !refusal.is_plain_to_clients());
            offer.refusal.clone().map_or(Ok(()), Err)?;
            if settings.cancels_on(CancelOn::LookAway) && run.origin != Origin::Code {
                self.check_attention(&offer, run.origin)?;
            }
            if settings.cancels_on(CancelOn::TargetChanged) && self.has_target_changed(&run) {
                return Err(Refusal::TargetChanged);
            }
            if settings.cancels_on(CancelOn::Interrupt) && run.is_interrupted {
                return Err(Refusal::Interrupted);
            }
            handle.borrow_mut().offer =
                Some(if run.is_bare_tap { offer.into_tap() } else { offer });
        }
        self.check_conditions(handle)?;
        self.check_standing(&run)
    }

    /// The checks that run no script, and so are repeated after those that do.
    pub(super) fn check_standing(&self, run: &Run) -> Result<(), Refusal> {
        self.check_state(run.origin)?;
        match (&run.offer, run.target) {
            (Some(offer), _) => {
                let actor = offer.target.actor;
                self.check_actor(actor)?;
                if !self.host.actions(actor).contains(&offer.action) {
                    return Err(Refusal::TargetGone);
                }
                let action = self.host.action(offer.action).ok_or(Refusal::TargetGone)?;
                action.borrow().check_offered(self.id, &self.settings().tags)?;
                self.check_free(actor, offer.action)
            }
            (None, Some(target)) if !self.host.exists(target) => Err(Refusal::TargetGone),
            (None, _) => Ok(()),
        }
    }

    pub(super) fn check_state(&self, origin: Origin) -> Result<(), Refusal> {
        match self.state() {
            _ if !self.user.borrow().is_present => Err(Refusal::UserGone),
            State::Asleep if origin == Origin::Code => Ok(()),
            state if state.takes_input() => Ok(()),
            state => Err(Refusal::Inactive(state)),
        }
    }

    pub(super) fn check_idle(&self) -> Result<(), Refusal> {
        self.run().map_or(Ok(()), |run| Err(Refusal::Busy(run.borrow().verb.clone())))
    }

    pub(super) fn check_actor(&self, actor: ActorId) -> Result<(), Refusal> {
        let state = self.host.actor(actor).ok_or(Refusal::TargetGone)?;
        if self.host.ignores(self.id, actor) {
            return Err(Refusal::Ignored);
        }
        if state.borrow().is_enabled { Ok(()) } else { Err(Refusal::ActorDisabled) }
    }

    /// Whether the action has room for the user now.
    pub(super) fn check_free(&self, actor: ActorId, key: ActionKey) -> Result<(), Refusal> {
        self.host.action(key).ok_or(Refusal::TargetGone)?.borrow().check_free(self.id)?;
        let is_exclusive = self.host.actor(actor).is_some_and(|a| a.borrow().settings.exclusive);
        let is_held_by_another = |other: &ActionKey| {
            let action = self.host.action(*other).filter(|_| *other != key);
            action.is_some_and(|a| a.borrow().slots.iter().any(|slot| slot.user != self.id))
        };
        if is_exclusive && self.host.actions(actor).iter().any(is_held_by_another) {
            return Err(Refusal::InUse);
        }
        Ok(())
    }

    pub(super) fn check_aim(&self, offer: &Offer) -> Result<(), Refusal> {
        let settings = self.settings();
        let target = Target { part: offer.part, ..offer.target };
        let is_aimed = |tick| self.host.is_aimed_at(self.id, target, settings.aim_tolerance, tick);
        let is_met = !settings.check_aim
            || offer.trigger == Trigger::Auto
            || is_aimed(None)
            || self.claimed_ticks(target.actor).into_iter().any(|tick| is_aimed(Some(tick)));
        if is_met { Ok(()) } else { Err(Refusal::LookedAway) }
    }

    /// A client leaves those of a predicted run to the server, whose scripts may know more.
    pub(super) fn check_conditions(&self, run: &H::Run) -> Result<(), Refusal> {
        if run.borrow().is_predicted {
            return Ok(());
        }
        self.host.conditions(run).iter().try_for_each(|(condition, script)| {
            if self.nested(|| self.holds(condition, script, run))? {
                return Ok(());
            }
            let reason = match condition.kind {
                ConditionKind::InRange => Reason::OutOfRange,
                ConditionKind::TargetUnchanged => Reason::TargetChanged,
                ConditionKind::NotInterrupted => Reason::Interrupted,
                _ => Reason::Condition,
            };
            let text = match condition.failure_text.as_str() {
                "" => reason.stock_message(),
                text => text,
            };
            Err(Refusal::Condition { reason, text: text.into() })
        })
    }

    fn holds(&self, condition: &ConditionSettings, script: &H::Script, handle: &H::Run) -> bool {
        let run = handle.borrow().clone();
        match condition.kind {
            ConditionKind::Script => self.host.ask(Question::Holds(script), handle),
            ConditionKind::Alive => self.host.ask(Question::IsAlive, handle),
            ConditionKind::HasItem => self.host.ask(Question::HasItem(&condition.item), handle),
            ConditionKind::TargetUnchanged => !self.has_target_changed(&run),
            ConditionKind::NotInterrupted => !run.is_interrupted,
            ConditionKind::InRange => {
                let distance = run.offer.map(|offer| offer.distance).or_else(|| {
                    let hand = self.host.hand(self.id);
                    let region = cube_around(hand, condition.distance);
                    let shapes = self.host.shapes(self.id, run.target?, None, &region);
                    Some(nearest_shape(&shapes, hand)?.1.distance)
                });
                distance.is_some_and(|distance| distance <= condition.distance)
            }
        }
    }

    fn has_target_changed(&self, run: &Run) -> bool {
        run.is_open() && run.target.is_some_and(|id| self.host.fingerprint(id) != run.fingerprint)
    }

    /// Only the controlling machine has the sensors' targets; the server can check the aim.
    fn check_attention(&self, offer: &Offer, origin: Origin) -> Result<(), Refusal> {
        let is_sensed = |it: &Target| self.is_offered_by(offer, *it);
        if origin == Origin::Input && !self.user.borrow().targets.merged().iter().any(is_sensed) {
            return Err(Refusal::LookedAway);
        }
        self.check_aim(offer)
    }
}
