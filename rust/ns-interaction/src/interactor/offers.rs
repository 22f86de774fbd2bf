//! Works out what a target offers a user.
//!
//! An offer is made in three steps:
//!
//! 1. [`build_offer`](Interactor::build_offer) checks the action, reach and sight, fills in the
//!    texts, and lets the actor's script edit the result.
//! 2. [`apply_conditions`](Interactor::apply_conditions) disables the offer if a condition fails.
//! 3. The offer gets a score, by which the best one is found.
//!
//! A refusal that the player can do nothing about (out of reach, disabled, wrong tags) hides the
//! offer, and is returned as an error. One that waiting or fetching something would lift (cooling
//! down, in use, a condition) is shown with the offer, in [`Offer::refusal`].

use super::Interactor;
use super::reach::{MeasuredPart, PartLocation, PlacementChecks};
use crate::focus::first_best;
use crate::{
    ActionKey, InteractionGame, Offer, PartId, Refusal, Run, RunOrigin, RunStatus, SmallList,
    Target, Text, Trigger, UserEvent,
};

/// How deep scripts may ask for offers from inside their own answers.
const MAX_NESTED_QUERIES: u32 = 4;

/// The last part that was measured, with the result. It spares the next action of that part its
/// rays.
pub(super) type LastMeasurement = Option<(MeasuredPart, Result<PartLocation, Refusal>)>;

/// For each action of an actor: its offer, or the refusal that hides it.
type OffersByAction = SmallList<(ActionKey, Result<Offer, Refusal>)>;

impl<G: InteractionGame> Interactor<'_, G> {
    /// The best offer of a target, whether or not it is enabled. Nothing changes.
    pub fn query(&self, target: Target) -> Option<Offer> {
        first_best(self.scored_offers(self.shown_offers(target)), |offer| offer.score)
    }

    /// Whether a sensor should settle on this target: it offers something, or the user is using it.
    ///
    /// Ask it just before the user's [tick](Self::tick), whose scan then reuses the offers.
    pub fn is_worth_sensing(&self, target: Target) -> bool {
        let is_being_used = self.run().is_some_and(|run| {
            run.borrow().offer.as_ref().is_some_and(|offer| self.is_offered_by(offer, target))
        });
        if is_being_used {
            return true;
        }
        let offers = self.shown_offers(target);
        let sensed = &mut self.user.borrow_mut().sensed_offers;
        sensed.clear();
        sensed.extend(offers);
        !sensed.is_empty()
    }

    /// The offers of a target that nothing hides, before their conditions.
    pub(super) fn shown_offers(&self, target: Target) -> SmallList<Offer> {
        let mut offers = SmallList::new();
        if self.check_can_offer(target).is_ok() {
            let mut measured = None;
            for key in self.game.actions(target.actor) {
                offers.extend(self.build_offer(target, key, PlacementChecks::ALL, &mut measured));
            }
        }
        offers
    }

    /// Applies the conditions of one target's offers, and gives them their scores.
    pub(super) fn scored_offers(
        &self,
        mut offers: SmallList<Offer>,
    ) -> impl Iterator<Item = Offer> {
        // A client hides what the server withholds, unless that is everything. With no offer left
        // the focus would go, the server would stop judging the target, and the offers would come
        // back.
        let is_withheld = |offer: &Offer| {
            self.verdict_on(offer).and_then(|it| it.refusal) == Some(Refusal::Withheld)
        };
        if !offers.iter().all(is_withheld) {
            offers.retain(|offer| !is_withheld(offer));
        }
        offers.into_iter().map(|offer| self.scored(offer))
    }

    /// The offer with this id, wherever the user stands.
    pub(super) fn offer_with_id(&self, target: Target, id: &str) -> Option<Offer> {
        let build = |key| self.build_offer(target, key, PlacementChecks::NONE, &mut None).ok();
        let mut offers = self.game.actions(target.actor).into_iter().filter_map(build);
        offers.find(|offer| offer.action_id == id)
    }

    /// Finds the offer that a request names. An empty id means the best one. The conditions of a
    /// named offer are left to the caller.
    pub(super) fn resolve(&self, target: Target, id: &str) -> Result<Offer, Refusal> {
        let all = self.build_offers(target)?;
        let offers = || all.iter().filter_map(|(_, it)| it.as_ref().ok().cloned());
        let hidden = || all.iter().filter_map(|(key, it)| Some((*key, it.as_ref().err()?)));

        let found = if id.is_empty() {
            // An enabled offer beats any disabled one.
            let scored = offers().map(|offer| self.scored(offer));
            first_best(scored, |offer| (offer.refusal.is_none(), offer.score))
        } else {
            offers().find(|offer| offer.action_id == id)
        };
        if let Some(offer) = found {
            return Ok(offer);
        }
        let is_named = |key| id.is_empty() || self.action_has_id(key, id);
        if let Some((_, refusal)) = hidden().find(|(key, _)| is_named(*key)) {
            return Err(refusal.clone());
        }
        if let Some(hold) = offers().find(|offer| !id.is_empty() && offer.tap_action_id == id) {
            return Ok(hold.into_tap());
        }
        // A script can give an offer another id, which is unknown while that offer is hidden. So if
        // all are hidden, the reason for that is the better answer.
        match hidden().next() {
            Some((_, refusal)) if offers().next().is_none() => Err(refusal.clone()),
            _ => Err(Refusal::NoSuchAction(id.into())),
        }
    }

    pub(super) fn build_offers(&self, target: Target) -> Result<OffersByAction, Refusal> {
        self.check_can_offer(target)?;
        let mut measured = None;
        let build = |key| (key, self.build_offer(target, key, PlacementChecks::ALL, &mut measured));
        Ok(self.game.actions(target.actor).into_iter().map(build).collect())
    }

    fn check_can_offer(&self, target: Target) -> Result<(), Refusal> {
        if !self.user.borrow().is_in_world {
            return Err(Refusal::UserGone);
        }
        self.check_actor(target.actor)
    }

    /// What one action offers, before its conditions.
    pub(super) fn build_offer(
        &self,
        target: Target,
        key: ActionKey,
        checks: PlacementChecks,
        last_measurement: &mut LastMeasurement,
    ) -> Result<Offer, Refusal> {
        let actor = self.game.actor(target.actor).ok_or(Refusal::TargetGone)?;
        let action = self.game.action(key).ok_or(Refusal::TargetGone)?;
        action.borrow().check_offered(self.id, &self.settings().tags)?;
        let actor_settings = actor.borrow().settings.clone();
        let settings = action.borrow().settings.clone();
        let action_id = action.borrow().id.clone();
        let action_part = action.borrow().part;
        if !self.parts_agree(action_part, target.part) {
            return Err(Refusal::WrongPart(action_id));
        }

        let part = action_part.or(target.part);
        let actor_reach = actor_settings.max_distance;
        let reach = if actor_reach > 0.0 { actor_reach } else { self.settings().max_distance };
        let part_target = Target { part, ..target };
        let measured = MeasuredPart { target: part_target, action_part, reach, checks, tick: None };
        last_measurement.take_if(|(last, _)| *last != measured);
        let (_, location) =
            last_measurement.get_or_insert_with(|| (measured, self.measure(measured)));
        let location = location.clone()?;

        let prompt_text = if !settings.prompt_text.is_empty() {
            settings.prompt_text.clone()
        } else if self.game.actions(target.actor).len() == 1 {
            actor_settings.prompt_text.clone()
        } else {
            action.borrow().id_in_words.clone()
        };
        let mut offer = Offer {
            target,
            action: key,
            part,
            action_id,
            tap_action_id: settings.tap_action.clone(),
            title: actor_settings.title.clone(),
            prompt_text,
            refusal: self.check_action_free(target.actor, key).err(),
            trigger: settings.trigger,
            duration: settings.duration,
            authority: settings.authority,
            position: location.prompt_position,
            priority: settings.priority,
            distance: location.distance,
            score: 0.0,
            is_bare_tap: false,
        };
        self.let_script_edit(&mut offer)?;
        if self.settings().mash_as_hold {
            offer.turn_mash_into_hold(settings.mash_count);
        }
        Ok(offer)
    }

    /// Calls the actor's `_get_interaction_option`, which may withhold the offer.
    fn let_script_edit(&self, offer: &mut Offer) -> Result<(), Refusal> {
        let refusal_before = offer.refusal.clone();
        if !self.with_depth_limit(|| self.game.edit_offer(self.id, offer))? {
            let is_gone = self.game.actor(offer.target.actor).is_none();
            return Err(if is_gone { Refusal::TargetGone } else { Refusal::Withheld });
        }
        // A script can add a refusal or reword one, but not lift one.
        if offer.refusal.is_none() {
            offer.refusal = refusal_before;
        }
        if offer.trigger != Trigger::Hold {
            offer.tap_action_id = Text::default();
        }
        Ok(())
    }

    /// Disables an offer if a run of it would fail a condition. On a client, the server's verdict
    /// counts once there is one. Until then the client's own scripts make a guess.
    pub(super) fn apply_conditions(&self, mut offer: Offer) -> Offer {
        if self.verdict_on(&offer).is_some() {
            offer.refusal = self.refusal_on_client(&offer);
        } else if offer.refusal.is_none() && self.game.has_conditions(self.id, offer.action) {
            let trial = self.trial_run(Run::of_offer(self.id, offer.clone(), RunOrigin::Input));
            offer.refusal = self.check_conditions(&trial).err();
            trial.borrow_mut().status = RunStatus::Refused;
            self.user.borrow_mut().trial_run = Some(trial);
        }
        offer
    }

    /// A handle to a run that never starts, for conditions to be asked about. The last such handle
    /// is used again if it can be, since a new one allocates.
    fn trial_run(&self, run: Run) -> G::Run {
        let last = self.user.borrow_mut().trial_run.take();
        let Some(handle) = last.filter(|last| self.game.can_reuse(last)) else {
            return self.game.new_run(run);
        };
        handle.replace(run);
        handle
    }

    /// Applies an offer's conditions, and gives it its score.
    fn scored(&self, offer: Offer) -> Offer {
        let offer = self.apply_conditions(offer);
        let by_script = self.with_depth_limit(|| self.game.score(self.id, &offer)).unwrap_or(None);
        Offer { score: by_script.unwrap_or_else(|| offer.stock_score()), ..offer }
    }

    /// Runs a script that answers a query, unless scripts already ask from too deep inside each
    /// other.
    pub(super) fn with_depth_limit<T>(&self, script: impl FnOnce() -> T) -> Result<T, Refusal> {
        if self.user.borrow().reentry.query_depth >= MAX_NESTED_QUERIES {
            self.emit(UserEvent::TooDeep);
            return Err(Refusal::TooDeep);
        }
        self.user.borrow_mut().reentry.query_depth += 1;
        let answer = script();
        self.user.borrow_mut().reentry.query_depth -= 1;
        Ok(answer)
    }

    /// Whether sensing `target` would find the action of this offer.
    pub(super) fn is_offered_by(&self, offer: &Offer, target: Target) -> bool {
        let action_part = self.game.action(offer.action).and_then(|action| action.borrow().part);
        offer.target.actor == target.actor && self.parts_agree(action_part, target.part)
    }

    pub(super) fn action_has_id(&self, key: ActionKey, id: &str) -> bool {
        self.game.action(key).is_some_and(|action| action.borrow().id == id)
    }

    /// Whether the part that was sensed is the one that an action names. `None` agrees with any
    /// part.
    fn parts_agree(&self, action_part: Option<PartId>, sensed_part: Option<PartId>) -> bool {
        match (action_part, sensed_part) {
            (Some(named), Some(sensed)) => self.game.parts_overlap(named, sensed),
            _ => true,
        }
    }
}
