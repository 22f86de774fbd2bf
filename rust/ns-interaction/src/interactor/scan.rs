//! Keeps the focus up to date, and tells the game what changed.
//!
//! 1. A scan gathers the offers of every target, and focuses the actor that has the best.
//! 2. The result is held against what the game was last told, and each difference becomes an event.
//! 3. Automatic actions that have not had their turn are started.

use super::Interactor;
use super::runner::Start;
use super::serving::MIRROR;
use crate::action::TIME_TOLERANCE;
use crate::request::MAX_NEAR;
use crate::{
    ActorId, Authority, Event, Focus, Host, List, Offer, Origin, SourceId, State, Target, Trigger,
};

/// Handlers that undo each other's changes are cut off after this many events in one go.
const MAX_ROUNDS: usize = 64;

/// Lists that keep their room from one scan to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    targets: Vec<Target>,
    scored: Vec<(Offer, f64)>,
    sensed: Vec<ActorId>,
}

impl<H: Host> Interactor<'_, H> {
    /// Replaces one source's targets, to be looked at in this tick. Returns whether they changed.
    pub fn sense(&self, source: SourceId, targets: &[Target]) -> bool {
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
            automatic.into_iter().for_each(|offer| self.start_automatic(&offer));
        }
    }

    /// Works out the focus. Returns the automatic actions that could run, and have not had their turn.
    fn scan(&self) -> List<Offer> {
        let settings = self.settings();
        if self.user.borrow().nesting.is_scanning {
            self.user.borrow_mut().refresh_in = 0.0;
            return List::new();
        }
        self.user.borrow_mut().refresh_in = f64::from(settings.refresh_interval);
        let mut scratch = std::mem::take(&mut self.user.borrow_mut().scratch);
        let Scratch { targets, scored, .. } = &mut scratch;
        scored.clear();
        if self.state() == State::Scanning {
            self.user.borrow_mut().nesting.is_scanning = true;
            self.find_live(targets);
            targets.iter().for_each(|target| scored.extend(self.offers(*target)));
            self.user.borrow_mut().nesting.is_scanning = false;
        }

        // The scripts that made the offers may have changed anything.
        self.note_sensed(&mut scratch);
        let (state, run, scored) = (self.state(), self.run(), &mut scratch.scored);
        let mut automatic = List::new();
        match (state, run.and_then(|run| run.borrow().offer.clone())) {
            (State::Active, Some(offer)) => self.user.borrow_mut().focus.lock(offer),
            (State::Scanning, _) => {
                automatic = self.note_automatic(scored);
                scored.retain(|(offer, _)| offer.trigger != Trigger::Auto);
                let focus = &mut self.user.borrow_mut().focus;
                focus.choose(scored, settings.switch_margin, settings.max_actions as usize);
            }
            _ => self.user.borrow_mut().focus = Focus::default(),
        }
        self.user.borrow_mut().scratch = scratch;
        automatic
    }

    /// Forgets the targets that are gone, and lists those that count now.
    fn find_live(&self, live: &mut Vec<Target>) {
        let senses = self.state().senses();
        let mut user = self.user.borrow_mut();
        user.targets.retain(|target| self.host.actor(target.actor).is_some());
        let counts = |target: &&Target| {
            senses && user.is_present && !self.host.ignores(self.id, target.actor)
        };
        live.clear();
        live.extend(user.targets.merged().iter().filter(counts));
    }

    /// Notes which actors count, and drops the offers of all others.
    fn note_sensed(&self, Scratch { targets, scored, sensed }: &mut Scratch) {
        self.find_live(targets);
        let used = self.run().and_then(|run| run.borrow().target);
        let user = &mut *self.user.borrow_mut();
        // A client's selection is only its word, until that has offered the user something here.
        let is_credible = |target: &&Target| {
            !user.targets.of(MIRROR).contains(target)
                || user.sensed.contains(&target.actor)
                || scored.iter().any(|(offer, _)| offer.target.actor == target.actor)
                || used == Some(target.actor.into())
        };
        sensed.clear();
        sensed.extend(targets.iter().filter(is_credible).map(|target| target.actor));
        sensed.sort_unstable();
        sensed.dedup();
        user.sensed.clone_from(sensed);
        scored.retain(|(offer, _)| sensed.binary_search(&offer.target.actor).is_ok());
    }

    /// Gives a new turn to the automatic actions that have been left. Returns those that have one.
    fn note_automatic(&self, scored: &[(Offer, f64)]) -> List<Offer> {
        let user = &mut *self.user.borrow_mut();
        let all = scored.iter().map(|(offer, _)| offer).filter(|it| it.trigger == Trigger::Auto);
        let judged = all.clone().filter(|offer| self.host.has_conditions(self.id, offer.action));
        user.following.near.clear();
        user.following.near.extend(judged.map(|offer| offer.target).take(MAX_NEAR));
        let open = all.filter(|offer| offer.refusal.is_none());
        user.fired.retain(|(_, key)| open.clone().any(|offer| offer.action == *key));
        let due = open.filter(|it| !user.fired.contains(&(it.target.actor, it.action)));
        let due: List<_> = due.cloned().collect();
        if !due.is_empty() {
            user.refresh_in = 0.0;
        }
        due
    }

    fn start_automatic(&self, offer: &Offer) {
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
        let is_left = |actor: &&ActorId| user.sensed.binary_search(actor).is_err();
        Some(if told.state != state && user.is_present {
            told.state = state;
            Event::StateChanged(state)
        } else if let Some(actor) = told.focused.take_if(|actor| Some(*actor) != focus.actor()) {
            Event::Unfocused(actor)
        } else if let Some(&actor) = told.entered.iter().find(is_left) {
            told.entered.remove(&actor);
            Event::Exited(actor)
        } else if let Some(&actor) = user.sensed.iter().find(|it| !told.entered.contains(it)) {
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
