//! Keeps the focus up to date, and tells the game what changed.

use super::Interactor;
use super::runner::Start;
use super::serving::MIRROR;
use crate::action::TIME_TOLERANCE;
use crate::request::MOST_NEAR;
use crate::{Authority, Event, Focus, Host, Offer, Origin, SourceId, State, Target, Trigger};

/// Handlers that undo each other's changes are cut off after this many events in one go.
const MAX_ROUNDS: usize = 64;

impl<H: Host> Interactor<'_, H> {
    /// Replaces one source's targets, to be looked at in this tick. Returns whether they changed.
    pub fn sense(&self, source: SourceId, targets: Vec<Target>) -> bool {
        let mut user = self.user.borrow_mut();
        let has_changed = user.targets.set(source, targets);
        if has_changed {
            user.refresh_in = 0.0;
        }
        has_changed
    }

    /// Looks at every target now, and tells the game what changed.
    pub fn refresh(&self) {
        self.scan();
        self.announce();
    }

    pub(super) fn refresh_if_due(&self) {
        let is_due = {
            let user = self.user.borrow();
            user.refresh_in <= TIME_TOLERANCE || user.run.is_some()
        };
        if is_due || self.state() != self.user.borrow().told.state {
            let automatic = self.scan();
            self.announce();
            self.start_automatic(automatic);
        }
    }

    /// Works out the focus. Returns the automatic actions that could run.
    fn scan(&self) -> Vec<Offer> {
        let settings = self.settings();
        if self.user.borrow().nesting.is_scanning {
            self.user.borrow_mut().refresh_in = 0.0;
            return Vec::new();
        }
        self.user.borrow_mut().refresh_in = f64::from(settings.refresh_interval);
        let mut scored = Vec::new();
        if self.state() == State::Scanning {
            self.user.borrow_mut().nesting.is_scanning = true;
            scored.extend(self.live_targets().into_iter().flat_map(|target| self.offers(target)));
            self.user.borrow_mut().nesting.is_scanning = false;
        }

        // The scripts that made the offers may have changed anything.
        let (state, run, targets) = (self.state(), self.run(), self.live_targets());
        let mut user = self.user.borrow_mut();
        // A client's selection is only its word, until that has offered the user something here.
        let is_credible = |target: &&Target| {
            !user.targets.of(MIRROR).contains(target)
                || user.sensed.contains(&target.actor)
                || scored.iter().any(|(offer, _)| offer.target.actor == target.actor)
                || run.as_ref().is_some_and(|run| run.borrow().target == Some(target.actor.into()))
        };
        user.sensed = targets.iter().filter(is_credible).map(|target| target.actor).collect();
        scored.retain(|(offer, _)| user.sensed.contains(&offer.target.actor));
        let (automatic, prompted) =
            scored.into_iter().partition::<Vec<_>, _>(|(offer, _)| offer.trigger == Trigger::Auto);
        let automatic = automatic.into_iter().map(|(offer, _)| offer);
        if state == State::Scanning {
            let is_judged = |offer: &Offer| self.host.has_conditions(self.id, offer.action);
            let near = automatic.clone().filter(is_judged).map(|offer| offer.target);
            user.following.near = near.take(MOST_NEAR).collect();
        }
        let automatic: Vec<_> = automatic.filter(|offer| offer.refusal.is_none()).collect();
        match (state, run.and_then(|run| run.borrow().offer.clone())) {
            (State::Active, Some(offer)) => user.focus.lock(offer),
            (State::Scanning, _) => {
                user.focus.choose(prompted, settings.switch_margin, settings.max_actions as usize);
                user.fired.retain(|(_, key)| automatic.iter().any(|offer| offer.action == *key));
                if automatic.len() > user.fired.len() {
                    user.refresh_in = 0.0;
                }
            }
            _ => user.focus = Focus::default(),
        }
        automatic
    }

    /// Forgets the targets that are gone, and returns those that count now.
    fn live_targets(&self) -> Vec<Target> {
        let senses = self.state().senses();
        let mut user = self.user.borrow_mut();
        user.targets.retain(|target| self.host.actor(target.actor).is_some());
        let mut targets = user.targets.merged();
        targets.retain(|t| senses && user.is_present && !self.host.ignores(self.id, t.actor));
        targets
    }

    fn start_automatic(&self, offers: Vec<Offer>) {
        for offer in offers {
            let (turn, role) = ((offer.target.actor, offer.action), self.host.role(self.id));
            if self.state() == State::Scanning
                && !self.user.borrow().fired.contains(&turn)
                && role.is_controller
                && (role.is_server || role.has_transport || offer.authority == Authority::Local)
            {
                self.user.borrow_mut().fired.push(turn);
                self.start_action(offer.target, &offer.action_id, Start::by(Origin::Input));
            }
        }
    }

    /// Emits events until the game knows the truth. A handler's own changes join the queue.
    pub(super) fn announce(&self) {
        let budget = {
            let mut user = self.user.borrow_mut();
            if std::mem::replace(&mut user.nesting.is_announcing, true) {
                return;
            }
            MAX_ROUNDS + user.sensed.len() + user.told.entered.len()
        };
        let news = std::iter::from_fn(|| self.next_news()).take(budget);
        if news.map(|event| self.emit(event)).count() == budget {
            self.emit(Event::TooDeep);
        }
        self.user.borrow_mut().nesting.is_announcing = false;
    }

    /// The next difference between the truth and what was told, which then counts as told.
    fn next_news(&self) -> Option<Event<H::Run>> {
        let state = self.state();
        let user = &mut *self.user.borrow_mut();
        let (told, focus) = (&mut user.told, &user.focus);
        let same = |a: &[Offer], b: &[Offer]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.shows_same(b))
        };
        let selected = focus.selected().map_or(&[][..], std::slice::from_ref);
        Some(if told.state != state && user.is_present {
            told.state = state;
            Event::StateChanged(state)
        } else if let Some(actor) = told.focused.take_if(|actor| Some(*actor) != focus.actor()) {
            Event::Unfocused(actor)
        } else if let Some(&actor) = { told.entered.difference(&user.sensed).next() } {
            told.entered.remove(&actor);
            Event::Exited(actor)
        } else if let Some(&actor) = { user.sensed.difference(&told.entered).next() } {
            told.entered.insert(actor);
            Event::Entered(actor)
        } else if let (None, Some(actor)) = (told.focused, focus.actor()) {
            told.focused = Some(actor);
            Event::Focused(actor)
        } else if told.focus != focus.actor() {
            told.focus = focus.actor();
            Event::FocusChanged(told.focus)
        } else if !same(&told.offers, focus.offers()) {
            told.offers = focus.offers().to_vec();
            Event::OffersChanged(told.offers.clone())
        } else if !same(told.selected.as_slice(), selected) {
            told.selected = focus.selected().cloned();
            Event::SelectionChanged(told.selected.clone())
        } else {
            return None;
        })
    }
}
