//! Keeps the focus up to date, and tells the game what changed.
//!
//! 1. A scan gathers the offers of every target, and focuses the actor that has the best.
//! 2. The result is compared with what the game was last told, and each difference becomes an
//!    event.
//! 3. In a tick, the automatic actions that have come within reach are started.

use std::collections::BTreeSet;

use super::Interactor;
use super::server::CLIENT_SELECTION;
use crate::action::TIME_TOLERANCE;
use crate::request::MAX_AUTOMATIC_TARGETS;
use crate::{
    ActorId, Authority, Focus, InteractionGame, Offer, RunOrigin, SensorId, SmallList,
    StartOptions, Target, Trigger, UserEvent, UserState,
};

/// Handlers that undo each other's changes are cut off after this many events, beyond the one that
/// each actor needs to enter or exit.
const MAX_EXTRA_EVENTS: usize = 64;

/// Lists that are kept from one scan to the next, so that a scan allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct ScanBuffers {
    targets: Vec<Target>,
    offers: Vec<Offer>,
    actors: Vec<ActorId>,
}

/// What the game has been told of a user so far.
///
/// Events come from the differences between this and the user's present state. So each "entered"
/// gets its "exited", whatever the handlers do in between.
#[derive(Debug, Default)]
pub(crate) struct Announced {
    pub state: UserState,
    entered: BTreeSet<ActorId>,
    /// The actor that was told that it has the focus.
    focused_actor: Option<ActorId>,
    /// The focus that the user was told of.
    focus: Option<ActorId>,
    offers: Vec<Offer>,
    selected: Option<Offer>,
}

impl<G: InteractionGame> Interactor<'_, G> {
    /// Replaces one sensor's targets. If they have changed, the next tick scans them.
    pub fn sense(&self, sensor: SensorId, targets: &[Target]) {
        let mut user = self.user.borrow_mut();
        if user.targets.set(sensor, targets) {
            user.refresh_timer = 0.0;
        }
    }

    /// Scans every target now, and tells the game what changed.
    pub fn refresh(&self) {
        self.user.borrow_mut().sensed_offers.clear();
        self.scan();
        self.announce_changes();
    }

    /// The refresh of a tick, which also starts automatic actions.
    pub(super) fn refresh_if_due(&self) {
        let is_due = self.user.borrow().refresh_timer <= TIME_TOLERANCE
            || self.user.borrow().run.is_some()
            || self.state() != self.user.borrow().announced.state;
        if is_due {
            let automatic_offers = self.scan();
            self.announce_changes();
            for offer in automatic_offers {
                self.start_automatic(&offer);
            }
        }
    }

    /// Works out the focus. Returns the offers of the automatic actions that are ready to start.
    fn scan(&self) -> SmallList<Offer> {
        let settings = self.settings();
        if self.user.borrow().reentry.is_scanning {
            // A script has asked for a scan from inside one. The next tick makes it.
            self.user.borrow_mut().refresh_timer = 0.0;
            return SmallList::new();
        }
        self.user.borrow_mut().refresh_timer = f64::from(settings.refresh_interval);
        let mut buffers = std::mem::take(&mut self.user.borrow_mut().scan_buffers);
        self.gather_offers(&mut buffers);
        // The scripts that edited the offers may have changed anything, so the targets and the
        // state are read again.
        self.update_sensed_actors(&mut buffers);

        let run_offer = self.run().and_then(|run| run.borrow().offer.clone());
        let offers = &mut buffers.offers;
        let mut automatic_offers = SmallList::new();
        match (self.state(), run_offer) {
            (UserState::Active, Some(offer)) => self.user.borrow_mut().focus.lock_to(offer),
            (UserState::Scanning, _) => {
                automatic_offers = self.update_automatic_actions(offers);
                offers.retain(|offer| offer.trigger != Trigger::Auto);
                let focus = &mut self.user.borrow_mut().focus;
                focus.choose(offers, settings.switch_margin, settings.max_actions as usize);
            }
            _ => self.user.borrow_mut().focus = Focus::default(),
        }
        self.user.borrow_mut().scan_buffers = buffers;
        automatic_offers
    }

    fn gather_offers(&self, buffers: &mut ScanBuffers) {
        buffers.offers.clear();
        if self.state() != UserState::Scanning {
            return;
        }
        self.user.borrow_mut().reentry.is_scanning = true;
        self.list_valid_targets(&mut buffers.targets);
        for target in &buffers.targets {
            let offers =
                self.take_sensed_offers(*target).unwrap_or_else(|| self.shown_offers(*target));
            buffers.offers.extend(self.scored_offers(offers));
        }
        self.user.borrow_mut().reentry.is_scanning = false;
    }

    /// The offers that a sensor has just worked out, if they are those of `target`.
    fn take_sensed_offers(&self, target: Target) -> Option<SmallList<Offer>> {
        let sensed = &mut self.user.borrow_mut().sensed_offers;
        (sensed.first()?.target == target).then(|| sensed.drain(..).collect())
    }

    /// Forgets the targets that are gone, and fills `valid` with those that the user senses now.
    fn list_valid_targets(&self, valid: &mut Vec<Target>) {
        let senses = self.state().senses();
        let mut user = self.user.borrow_mut();
        user.targets.retain(|target| self.game.actor(target.actor).is_some());
        valid.clear();
        if senses && user.is_in_world {
            let targets = user.targets.merged.iter();
            valid.extend(targets.filter(|target| !self.game.ignores(self.id, target.actor)));
        }
    }

    /// Lists the actors that the user senses, and drops the offers of all others.
    fn update_sensed_actors(&self, buffers: &mut ScanBuffers) {
        let ScanBuffers { targets, offers, actors } = buffers;
        self.list_valid_targets(targets);
        let run_target = self.run().and_then(|run| run.borrow().target);
        let user = &mut *self.user.borrow_mut();
        // A client can select any actor in the level. That counts as sensed only once it has
        // offered the user something here.
        let is_believed = |target: &&Target| {
            !user.targets.of(CLIENT_SELECTION).contains(target)
                || user.sensed_actors.contains(&target.actor)
                || offers.iter().any(|offer| offer.target.actor == target.actor)
                || run_target == Some(target.actor.0)
        };
        actors.clear();
        actors.extend(targets.iter().filter(is_believed).map(|target| target.actor));
        actors.sort_unstable();
        actors.dedup();
        user.sensed_actors.clone_from(actors);
        offers.retain(|offer| actors.binary_search(&offer.target.actor).is_ok());
    }

    /// Returns the offers of the automatic actions that have not started in this visit.
    fn update_automatic_actions(&self, offers: &[Offer]) -> SmallList<Offer> {
        let user = &mut *self.user.borrow_mut();
        let automatic = || offers.iter().filter(|offer| offer.trigger == Trigger::Auto);
        let enabled = || automatic().filter(|offer| offer.refusal.is_none());

        // A client needs the server's verdict on those that have conditions.
        let conditional = automatic().filter(|it| self.game.has_conditions(self.id, it.action));
        let conditional_targets = conditional.map(|offer| offer.target).take(MAX_AUTOMATIC_TARGETS);
        user.client.automatic_targets.clear();
        user.client.automatic_targets.extend(conditional_targets);

        // A visit ends when the action is no longer on offer.
        user.auto_started.retain(|(_, key)| enabled().any(|offer| offer.action == *key));
        let has_started = |it: &Offer| user.auto_started.contains(&(it.target.actor, it.action));
        let ready: SmallList<_> = enabled().filter(|offer| !has_started(offer)).cloned().collect();
        if !ready.is_empty() {
            // Only a tick starts them, and this scan may not be a tick's.
            user.refresh_timer = 0.0;
        }
        ready
    }

    fn start_automatic(&self, offer: &Offer) {
        let action = (offer.target.actor, offer.action);
        let role = self.game.role(self.id);
        let can_be_decided =
            role.is_server || role.has_server_copy || offer.authority == Authority::Local;
        if self.state() == UserState::Scanning
            && !self.user.borrow().auto_started.contains(&action)
            && role.is_controller
            && can_be_decided
        {
            self.user.borrow_mut().auto_started.push(action);
            let options = StartOptions::default();
            self.start_action(offer.target, &offer.action_id, RunOrigin::Input, options);
        }
    }

    /// Emits events until the game has been told of every change, including those that the events'
    /// own handlers make.
    pub(super) fn announce_changes(&self) {
        let mut user = self.user.borrow_mut();
        if user.reentry.is_announcing {
            return;
        }
        user.reentry.is_announcing = true;
        let actor_count = user.sensed_actors.len() + user.announced.entered.len();
        drop(user);

        let mut events_left = MAX_EXTRA_EVENTS + actor_count;
        while let Some(event) = self.next_change() {
            self.emit(event);
            events_left -= 1;
            if events_left == 0 {
                self.emit(UserEvent::TooDeep);
                break;
            }
        }
        self.user.borrow_mut().reentry.is_announcing = false;
    }

    /// Finds the next change that the game has not been told of, and marks it as told. The order of
    /// the branches is the order of the signals.
    fn next_change(&self) -> Option<UserEvent<G::Run>> {
        let state = self.state();
        let user = &mut *self.user.borrow_mut();
        let told = &mut user.announced;
        let focus = &user.focus;
        let sensed = &user.sensed_actors;
        let selected = focus.selected().map_or(&[][..], std::slice::from_ref);

        if told.state != state && user.is_in_world {
            told.state = state;
            return Some(UserEvent::StateChanged(state));
        }
        if let Some(actor) = told.focused_actor.take_if(|actor| Some(*actor) != focus.actor()) {
            return Some(UserEvent::Unfocused(actor));
        }
        if let Some(&actor) = told.entered.iter().find(|it| sensed.binary_search(it).is_err()) {
            told.entered.remove(&actor);
            return Some(UserEvent::Exited(actor));
        }
        if let Some(&actor) = sensed.iter().find(|actor| !told.entered.contains(actor)) {
            told.entered.insert(actor);
            return Some(UserEvent::Entered(actor));
        }
        if let (None, Some(actor)) = (told.focused_actor, focus.actor()) {
            told.focused_actor = Some(actor);
            return Some(UserEvent::Focused(actor));
        }
        if told.focus != focus.actor() {
            told.focus = focus.actor();
            return Some(UserEvent::FocusChanged(told.focus));
        }
        if !read_the_same(&told.offers, &focus.offers) {
            told.offers.clone_from(&focus.offers);
            return Some(UserEvent::OffersChanged(told.offers.clone()));
        }
        if !read_the_same(told.selected.as_slice(), selected) {
            told.selected = focus.selected().cloned();
            return Some(UserEvent::SelectionChanged(told.selected.clone()));
        }
        None
    }
}

/// Whether a prompt would read the same for two lists of offers.
fn read_the_same(offers: &[Offer], others: &[Offer]) -> bool {
    offers.len() == others.len()
        && offers.iter().zip(others).all(|(offer, other)| offer.reads_like(other))
}
