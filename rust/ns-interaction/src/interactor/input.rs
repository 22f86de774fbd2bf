//! From keys to requests, and from requests to runs.
//!
//! Input never acts by itself: it becomes a [`Request`], which [`serve`](Interactor::serve) checks.
//! A client does the same to [predict](super::predicting), and hands on what the server must hear.

use ns_core::Variable;

use super::runner::Start;
use super::serving::MIRROR;
use super::{Interactor, Serving};
use crate::request::MAX_NEAR;
use crate::user::Waking;
use crate::{
    ActionKey, ActorId, Authority, Event, Host, Mode, Origin, Refusal, Request, Text, Ticket,
    Trigger, check_data,
};

/// A release this near the end of a hold, in seconds, does not cancel it. The server's bar lags
/// the player's, who lets go when theirs looks full.
const RELEASE_GRACE: f64 = 0.1;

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
            let how = Start { mash_as_hold: settings.mash_as_hold, ..Start::by(Origin::Input) };
            self.start_action(offer.target, &offer.action_id, how);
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

    /// Another player has the user now, so what the last one began, asked for or selected ends.
    pub fn change_hands(&self) {
        self.sense(MIRROR, &[]);
        let role = self.host.role(self.id);
        let mut user = self.user.borrow_mut();
        user.serving = Serving::default();
        user.rest.take_if(|_| role.is_server || !role.is_controller);
        user.is_said_to_rest &= !role.is_controller;
        drop(user);
        if !role.is_controller {
            self.stop_awaiting(&Refusal::NotAllowed);
        }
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

    /// Gives up a kept slot, or on the user's client asks for that. Returns whether it did either.
    pub fn leave(&self, actor: ActorId, key: ActionKey) -> bool {
        let (role, Some(action)) = (self.host.role(self.id), self.host.action(key)) else {
            return false;
        };
        let action = action.borrow().clone();
        if role.is_server || action.settings.authority == Authority::Local {
            return self.get_up(key, Origin::Code);
        }
        let may_ask = role.is_controller && self.user.borrow().seats.contains(&key);
        if may_ask {
            self.forward(Request::Leave { target: actor.into(), action_id: action.id });
        }
        may_ask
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
            Request::Start { target, action_id, mash_as_hold, is_tap, ticket } => {
                let how = Start { origin, mash_as_hold, is_tap, ticket: ticket.map(Ticket::Asked) };
                return Some(self.judging_start(|| self.start_action(target, &action_id, how)));
            }
            Request::Aim { target, aim } => self.hear_aim(target.actor, aim),
            Request::Release => self.release_hold(&own_run?),
            Request::Mash => self.mash(&own_run.filter(|run| has_trigger(run, Trigger::Mash))?),
            Request::Cancel => self.stop(&own_run?, Refusal::Cancelled(Text::default())),
            Request::Select(selection) => {
                self.sense(MIRROR, selection.as_ref().map(|(target, _)| *target).as_slice());
                self.user.borrow_mut().serving.verdicts_in = 0.0;
                self.refresh();
                self.select_listed(&selection?.1);
            }
            Request::Near(mut targets) => {
                targets.truncate(MAX_NEAR);
                self.user.borrow_mut().serving.near = targets;
            }
            // Sleep is the one state that leaves the server's scripts free to run verbs.
            Request::Rest { serial, is_resting } => self.change_mode(|user| {
                if serial == user.mode_serial {
                    user.rest = is_resting.then_some(Mode::Asleep);
                }
            }),
            Request::Data(data) => {
                let run = self.run().filter(|run| has_trigger(run, Trigger::Manual))?;
                if check_data(&data).is_ok() && !run.borrow().is_predicted {
                    self.emit(Event::Data(run, data));
                }
            }
            Request::Leave { target, action_id } => {
                let mut keys = self.host.actions(target.actor).into_iter();
                let key = keys.find(|key| self.has_id(*key, &action_id))?;
                self.get_up(key, origin);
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
        // A client passes on only a release that cancels, so that lag cannot make a late one early.
        self.serve(Request::Release, Origin::Input);
        let (refusal, offer) = (run.borrow().refusal.clone(), run.borrow().offer.clone());
        if refusal == Some(Refusal::Released)
            && let Some(offer) = offer.filter(|offer| !offer.tap_action_id.is_empty())
        {
            let how = Start { mash_as_hold: true, is_tap: true, ..Start::by(Origin::Input) };
            let tap = self.start_action(offer.target, &offer.tap_action_id, how);
            tap.borrow_mut().needs_key = false;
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
