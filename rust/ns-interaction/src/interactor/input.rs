//! From keys to requests, and from requests to runs.
//!
//! Input never acts by itself: it becomes a [`Request`], which [`serve`](Interactor::serve) checks.
//! A client does the same to predict, and also hands the request on for the server.

use ns_settings::Variable;

use super::Interactor;
use crate::user::Waking;
use crate::{
    ActionKey, ActorId, Event, Host, Origin, Refusal, Request, SourceId, Trigger, check_data,
    vacate,
};

/// A release this near the end of a hold, in seconds, does not cancel it. The server's bar lags
/// the player's, who lets go when theirs looks full.
const RELEASE_GRACE: f64 = 0.1;

/// The set of targets in which the server mirrors a client's selection.
const MIRROR: SourceId = SourceId(u64::MAX);

impl<H: Host> Interactor<'_, H> {
    /// The key went down.
    pub fn press(&self) {
        if !self.takes_input() || self.user.borrow().waking != Waking::default() {
            return;
        }
        self.emit(Event::Pressed);
        let settings = self.settings();
        if let Some(run) = self.run() {
            let trigger = run.borrow().trigger;
            match trigger {
                Trigger::Mash => self.submit(Request::Mash),
                Trigger::Hold if settings.hold_as_toggle => self.let_go(),
                _ => {}
            }
            return;
        }
        self.refresh();
        let selected = self.user.borrow().focus.selected().cloned();
        if let Some(offer) = selected.filter(|_| self.run().is_none()) {
            let (target, action_id) = (offer.target, offer.action_id);
            self.submit(Request::Start { target, action_id, mash_as_hold: settings.mash_as_hold });
        }
    }

    /// The key came up.
    pub fn release(&self) {
        if self.takes_input() {
            self.emit(Event::Released);
            if !self.settings().hold_as_toggle {
                self.let_go();
            }
        }
    }

    /// The key's release may never be heard of, as in a pause. A hold ends, with no tap.
    pub fn lose_key(&self) {
        let is_held = |run: &H::Run| run.borrow().needs_key && run.borrow().origin == Origin::Input;
        if let Some(run) = self.run().filter(|run| is_held(run) && !self.settings().hold_as_toggle)
        {
            self.stop(&run, Refusal::Released);
        }
    }

    /// Another player has the user now, so what the last one began or selected ends.
    pub fn change_hands(&self) {
        self.sense(MIRROR, Vec::new());
        if let Some(run) = self.run().filter(|run| run.borrow().origin != Origin::Code) {
            self.stop(&run, Refusal::NotAllowed);
        }
    }

    /// Moves the selection by `steps`, unless a run has locked it.
    pub fn cycle(&self, steps: i64) {
        if self.takes_input() && self.run().is_none() {
            self.user.borrow_mut().focus.cycle(steps);
            self.announce();
        }
    }

    /// Selects an option by its id. Returns whether that could be done.
    pub fn select(&self, action_id: &str) -> bool {
        self.takes_input() && self.select_listed(action_id)
    }

    /// Makes a move in the minigame of a manual run.
    pub fn send_data(&self, data: Variable) {
        if self.takes_input() {
            self.submit(Request::Data(data));
        }
    }

    /// Gives up a kept slot, or on a client asks for that. Returns whether it is given up.
    pub fn leave(&self, actor: ActorId, action: ActionKey) -> bool {
        let has_left = vacate(self.host, action, self.id);
        let role = self.host.role(self.id);
        if !has_left
            && role.is_controller
            && !role.is_server
            && let Some(action_id) = self.host.action(action).map(|a| a.borrow().id.clone())
        {
            self.forward(Request::Leave { actor, action_id });
        }
        has_left
    }

    /// Checks and carries out a request that a transport has brought from the user's machine.
    /// Returns the run that a start made.
    pub fn receive(&self, request: Request) -> Option<H::Run> {
        self.serve(request, Origin::Remote)
    }

    fn takes_input(&self) -> bool {
        self.check_state(Origin::Input).is_ok() && self.host.role(self.id).is_controller
    }

    fn submit(&self, request: Request) {
        if self.run().is_some_and(|run| run.borrow().is_predicted) {
            self.forward(request.clone());
        }
        self.serve(request, Origin::Input);
    }

    fn serve(&self, request: Request, origin: Origin) -> Option<H::Run> {
        // A player has no say in a run that a script started, except to play its minigame.
        let own_run = self.run().filter(|run| run.borrow().origin == origin);
        let has_trigger = |run: &H::Run, trigger| run.borrow().trigger == trigger;
        match request {
            Request::Start { target, action_id, mash_as_hold } => {
                return Some(self.start_action(target, &action_id, origin, mash_as_hold));
            }
            Request::Release => self.release_hold(&own_run?),
            Request::Mash => self.mash(&own_run.filter(|run| has_trigger(run, Trigger::Mash))?),
            Request::Cancel => self.stop(&own_run?, Refusal::Cancelled(String::new())),
            Request::Select(selection) => {
                self.sense(MIRROR, selection.iter().map(|(target, _)| *target).collect());
                self.refresh();
                self.select_listed(&selection?.1);
            }
            Request::Data(data) => {
                let run = self.run().filter(|run| has_trigger(run, Trigger::Manual))?;
                if check_data(&data).is_ok() && !run.borrow().is_predicted {
                    self.emit(Event::Data(run, data));
                }
            }
            Request::Leave { actor, action_id } => {
                let has_id = |key: &ActionKey| {
                    self.host.action(*key).is_some_and(|action| action.borrow().id == action_id)
                };
                vacate(self.host, self.host.actions(actor).into_iter().find(has_id)?, self.id);
            }
        }
        None
    }

    fn select_listed(&self, action_id: &str) -> bool {
        let is_found = self.run().is_none() && self.user.borrow_mut().focus.select(action_id);
        self.announce();
        is_found
    }

    /// Lets go of a hold. If that cancels it, the tap action is requested in its place.
    fn let_go(&self) {
        let Some(run) = self.run().filter(|run| run.borrow().needs_key) else { return };
        self.submit(Request::Release);
        let (refusal, offer) = (run.borrow().refusal.clone(), run.borrow().offer.clone());
        if refusal == Some(Refusal::Released)
            && let Some(offer) = offer.filter(|offer| !offer.tap_action_id.is_empty())
        {
            let (target, action_id) = (offer.target, offer.tap_action_id);
            let start = Request::Start { target, action_id, mash_as_hold: true };
            if let Some(tap) = self.serve(start, Origin::Input) {
                tap.borrow_mut().needs_key = false;
            }
        }
    }

    fn release_hold(&self, handle: &H::Run) {
        if !std::mem::take(&mut handle.borrow_mut().needs_key) {
            return;
        }
        if self.time_left(handle) > RELEASE_GRACE {
            let refusal = self.check_running(handle).err();
            self.stop(handle, refusal.unwrap_or(Refusal::Released));
        }
    }
}
