//! What a target offers a user.
//!
//! A refusal either hides an option (out of reach, disabled, wrong tags) or is shown with it
//! (cooling down, in use, a condition), since waiting or fetching something would help.

use super::Interactor;
use super::reach::{Demands, Measurement, Subject};
use crate::{
    ActionKey, Event, Host, List, Offer, Origin, PartId, Refusal, Run, Status, Target, Text,
    Trigger, Verdict,
};

/// How deep scripts may ask for options from inside their own answers.
const MAX_NESTED_QUERIES: u32 = 4;

impl<H: Host> Interactor<'_, H> {
    /// The best option of a target, whether or not it is enabled. Nothing changes.
    pub fn query(&self, target: Target) -> Option<Offer> {
        self.offers(target).into_iter().reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|b| b.0)
    }

    /// Whether a sensor should settle on this target.
    pub fn is_worth_sensing(&self, target: Target) -> bool {
        let is_running = self.run().is_some_and(|run| {
            run.borrow().offer.as_ref().is_some_and(|offer| self.is_offered_by(offer, target))
        });
        is_running || self.drafts(target).is_ok_and(|drafts| drafts.iter().any(Result::is_ok))
    }

    /// Every option of a target, with its score.
    pub(super) fn offers(&self, target: Target) -> List<(Offer, f64)> {
        let drafts = self.drafts(target).into_iter().flatten().flatten();
        let mut drafts: List<_> = drafts.collect();
        // With nothing left the focus would go, and with it the server's reason to say so.
        let is_withheld = |offer: &Offer| self.verdict(offer) == Some(Verdict::Withheld);
        if !drafts.iter().all(is_withheld) {
            drafts.retain(|offer| !is_withheld(offer));
        }
        drafts.into_iter().map(|offer| self.scored(self.previewed(offer))).collect()
    }

    /// The offer of this id, wherever the user stands.
    pub(super) fn offer_named(&self, target: Target, id: &str) -> Option<Offer> {
        let demands = Demands { reach: false, sight: false };
        let keys = self.host.actions(target.actor).into_iter();
        let mut offers = keys.filter_map(|key| self.draft(target, key, demands, &mut None).ok());
        offers.find(|offer| offer.action_id == id)
    }

    /// The offer that a request names, and whether it is a tap with no action of its own. Its
    /// conditions are left to the caller.
    pub(super) fn resolve(&self, target: Target, id: &str) -> Result<(Offer, bool), Refusal> {
        let keys = self.host.actions(target.actor);
        let drafts = self.drafts(target)?;
        let offers = || drafts.iter().flatten().cloned();
        let found = if id.is_empty() {
            let scored = offers().map(|offer| self.scored(self.previewed(offer)));
            let rank = |(offer, score): &(Offer, f64)| (offer.refusal.is_none(), *score);
            scored.reduce(|a, b| if rank(&b) > rank(&a) { b } else { a }).map(|best| best.0)
        } else {
            offers().find(|offer| offer.action_id == id)
        };
        if let Some(offer) = found {
            return Ok((offer, false));
        }
        let has_id = |key: &ActionKey| self.has_id(*key, id);
        let refusals = || {
            keys.iter().zip(&drafts).filter_map(|(key, draft)| Some((key, draft.clone().err()?)))
        };
        if let Some((_, refusal)) = refusals().find(|(key, _)| id.is_empty() || has_id(key)) {
            return Err(refusal);
        }
        if let Some(hold) = offers().find(|offer| !id.is_empty() && offer.tap_action_id == id) {
            return Ok((hold.into_tap(), true));
        }
        // An id that only a script gives out is unknown while the script's option is refused.
        let hidden = refusals().next().filter(|_| offers().next().is_none());
        Err(hidden.map_or_else(|| Refusal::NoSuchAction(id.into()), |(_, refusal)| refusal))
    }

    /// What each action of the target offers, before its conditions.
    fn drafts(&self, target: Target) -> Result<List<Result<Offer, Refusal>>, Refusal> {
        if !self.user.borrow().is_present {
            return Err(Refusal::UserGone);
        }
        self.check_actor(target.actor)?;
        let (demands, mut measured) = (Demands::ALL, None);
        let keys = self.host.actions(target.actor).into_iter();
        Ok(keys.map(|key| self.draft(target, key, demands, &mut measured)).collect())
    }

    /// What one action offers. `measured` spares the next action of the same part its rays.
    pub(super) fn draft(
        &self,
        target: Target,
        key: ActionKey,
        demands: Demands,
        measured: &mut Option<(Subject, Result<Measurement, Refusal>)>,
    ) -> Result<Offer, Refusal> {
        let actor = self.host.actor(target.actor).ok_or(Refusal::TargetGone)?;
        let actor = actor.borrow().settings.clone();
        let (action_id, part, settings) = {
            let action = self.host.action(key).ok_or(Refusal::TargetGone)?;
            let action = action.borrow();
            action.check_offered(self.id, &self.settings().tags)?;
            (action.id.clone(), action.part, action.settings.clone())
        };
        if !self.parts_agree(part, target.part) {
            return Err(Refusal::WrongPart(action_id));
        }
        let own_part = part;
        let part = own_part.or(target.part);
        let has_own_reach = actor.max_distance > 0.0;
        let reach = if has_own_reach { actor.max_distance } else { self.settings().max_distance };
        let subject = Subject { target: Target { part, ..target }, own_part, reach };
        measured.take_if(|(last, _)| *last != subject);
        let measure = || (subject, self.measure(subject, demands));
        let Measurement { distance, position } = measured.get_or_insert_with(measure).1.clone()?;

        let prompt_text = match settings.prompt_text.as_str() {
            "" if self.host.actions(target.actor).len() == 1 => actor.prompt_text.as_str().into(),
            "" => in_words(&action_id),
            text => text.into(),
        };
        let refusal = self.check_free(target.actor, key).err();
        let mut offer = Offer {
            target,
            action: key,
            part,
            action_id,
            tap_action_id: settings.tap_action.as_str().into(),
            title: actor.title.as_str().into(),
            prompt_text,
            refusal: refusal.clone(),
            trigger: settings.trigger,
            duration: settings.duration,
            authority: settings.authority,
            position,
            priority: settings.priority,
            distance,
        };
        if !self.nested(|| self.host.edit_offer(self.id, &mut offer))? {
            let is_gone = self.host.actor(target.actor).is_none();
            return Err(if is_gone { Refusal::TargetGone } else { Refusal::Withheld });
        }
        // A script can add a refusal or reword one, but not lift one.
        offer.refusal = offer.refusal.or(refusal);
        if offer.trigger != Trigger::Hold {
            offer.tap_action_id = Text::default();
        }
        if self.settings().mash_as_hold {
            offer.hold_instead_of_mashing(settings.mash_count);
        }
        Ok(offer)
    }

    /// On a client: why an offer cannot be taken up, going by the server's word and not its own
    /// scripts'.
    pub(super) fn known_refusal(&self, offer: &Offer) -> Option<Refusal> {
        let told = || match self.verdict(offer)? {
            Verdict::Open => None,
            Verdict::Refused(excuse) => Some(excuse.into()),
            Verdict::Withheld => Some(Refusal::Withheld),
        };
        offer.refusal.clone().filter(Refusal::is_plain_to_clients).or_else(told)
    }

    /// The offer, disabled if a run of it would fail a condition. A client's own scripts only
    /// guess at that until the server has said.
    pub(super) fn previewed(&self, mut offer: Offer) -> Offer {
        if self.verdict(&offer).is_some() {
            return Offer { refusal: self.known_refusal(&offer), ..offer };
        }
        if offer.refusal.is_none() && self.host.has_conditions(self.id, offer.action) {
            let trial = self.trial_run(Run::of_offer(self.id, offer.clone(), Origin::Input));
            offer.refusal = self.check_conditions(&trial).err();
            trial.borrow_mut().status = Status::Refused;
            self.user.borrow_mut().trial = Some(trial);
        }
        offer
    }

    fn trial_run(&self, run: Run) -> H::Run {
        let last = self.user.borrow_mut().trial.take();
        let Some(handle) = last.filter(|last| self.host.is_untouched(last)) else {
            return self.host.new_run(run);
        };
        handle.replace(run);
        handle
    }

    fn scored(&self, offer: Offer) -> (Offer, f64) {
        let score = self.nested(|| self.host.score(self.id, &offer));
        let score = score.unwrap_or_else(|_| offer.score());
        (offer, score)
    }

    /// Runs a script that answers a query, unless too many are already waiting for their own.
    pub(super) fn nested<T>(&self, script: impl FnOnce() -> T) -> Result<T, Refusal> {
        if self.user.borrow().nesting.queries >= MAX_NESTED_QUERIES {
            self.emit(Event::TooDeep);
            return Err(Refusal::TooDeep);
        }
        self.user.borrow_mut().nesting.queries += 1;
        let answer = script();
        self.user.borrow_mut().nesting.queries -= 1;
        Ok(answer)
    }

    pub(super) fn is_offered_by(&self, offer: &Offer, target: Target) -> bool {
        let part = self.host.action(offer.action).and_then(|action| action.borrow().part);
        offer.target.actor == target.actor && self.parts_agree(part, target.part)
    }

    pub(super) fn has_id(&self, key: ActionKey, id: &str) -> bool {
        self.host.action(key).is_some_and(|action| action.borrow().id == id)
    }

    fn parts_agree(&self, wanted: Option<PartId>, sensed: Option<PartId>) -> bool {
        wanted.zip(sensed).is_none_or(|(wanted, sensed)| self.host.overlaps(wanted, sensed))
    }
}

/// "pick_lock" as "Pick lock".
fn in_words(id: &str) -> Text {
    let mut letters = id.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
