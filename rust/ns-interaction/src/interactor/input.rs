//! Turns a player's input into requests, and carries requests out.
//!
//! The same code handles a local player's input and a client's [`Request`], so both get the same
//! checks. On a client it starts a [predicted](super::client) run, and sends the request on.

use ns_core::Variable;

use super::server::CLIENT_SELECTION;
use super::{Interactor, UserOnServer};
use crate::user::WakeDelay;
use crate::{
    ActionKey, ActorId, InteractionGame, Refusal, Request, RunOrigin, StartOptions, Target, Text,
    Trigger, UserEvent, UserMode,
};

/// A release this near the end of a hold does not cancel it, in seconds. The server's progress lags
/// behind the player's, and a player lets go as soon as the bar looks full.
const RELEASE_GRACE: f64 = 0.1;

impl<G: InteractionGame> Interactor<'_, G> {
    /// Handles a press of the interact key.
    pub fn press(&self) {
        let WakeDelay { awaits_tick, awaits_frame } = self.user.borrow().wake_delay;
        if !self.takes_input() || awaits_tick || awaits_frame {
            return;
        }
        self.emit(UserEvent::Pressed);
        let settings = self.settings();
        if let Some(run) = self.run() {
            let trigger = run.borrow().trigger;
            match trigger {
                Trigger::Mash => self.handle_own_request(Request::Mash),
                Trigger::Hold if settings.hold_as_toggle => self.let_go_of_hold(),
                _ => {}
            }
            return;
        }
        self.refresh();
        let selected = self.user.borrow().focus.selected().cloned();
        // A handler of the refresh may have started a run.
        if let Some(offer) = selected
            && self.run().is_none()
        {
            let options =
                StartOptions { mash_as_hold: settings.mash_as_hold, ..Default::default() };
            self.start_action(offer.target, &offer.action_id, RunOrigin::Input, options);
        }
    }

    /// Handles a release of the interact key.
    pub fn release(&self) {
        if self.takes_input() {
            self.emit(UserEvent::Released);
            if !self.settings().hold_as_toggle {
                self.let_go_of_hold();
            }
        }
    }

    /// Cancels a hold, with no tap, because the key's release may be missed. That happens in a
    /// pause.
    pub fn cancel_hold(&self) {
        let Some(run) = self.run() else { return };
        let is_held = run.borrow().needs_key_held && run.borrow().origin == RunOrigin::Input;
        if is_held && !self.settings().hold_as_toggle {
            self.stop(&run, Refusal::Released);
        }
    }

    /// Ends all that the user's last controller had begun, asked for or selected.
    pub(crate) fn reset_controller(&self) {
        self.sense(CLIENT_SELECTION, &[]);
        let role = self.game.role(self.id);
        let mut user = self.user.borrow_mut();
        user.server = UserOnServer::default();
        if role.is_server || !role.is_controller {
            user.client_mode = None;
        }
        if role.is_controller {
            user.is_resting_elsewhere = false;
        }
        drop(user);

        if !role.is_controller {
            self.cancel_awaited_runs(&Refusal::NotAllowed);
        }
        if let Some(run) = self.run().filter(|run| run.borrow().origin != RunOrigin::Script) {
            self.stop(&run, Refusal::NotAllowed);
        }
    }

    /// Moves the prompt's selection by `steps`, unless a run has locked it.
    pub fn cycle(&self, steps: i64) {
        if self.takes_input() && self.run().is_none() {
            self.user.borrow_mut().focus.cycle(steps);
            self.announce_changes();
        }
    }

    /// Selects an offer of the prompt by its id. Returns whether that could be done.
    pub fn select(&self, action_id: &str) -> bool {
        self.takes_input() && self.select_listed(action_id)
    }

    /// Makes a move in the minigame of a manual run.
    pub fn send_data(&self, data: Variable) {
        if self.takes_input() {
            self.handle_own_request(Request::Data(data));
        }
    }

    /// Gives up a kept slot. The user's client asks the server for that instead. Returns whether it
    /// did either.
    pub fn leave(&self, actor: ActorId, key: ActionKey) -> bool {
        let role = self.game.role(self.id);
        let Some(action) = self.game.action(key) else { return false };
        if role.is_server || !action.borrow().is_decided_by_server() {
            return self.release_slot(key, RunOrigin::Script);
        }
        let may_ask = role.is_controller && self.keeps_slot(key);
        if may_ask && !self.game.request_exit(self.id, key) {
            let action_id = action.borrow().id.clone();
            self.send_to_server(Request::Leave { target: actor.into(), action_id });
        }
        may_ask
    }

    fn takes_input(&self) -> bool {
        self.check_user_state(RunOrigin::Input).is_ok() && self.game.role(self.id).is_controller
    }

    /// Carries out a local player's request about the present run. If the run is only predicted,
    /// the server gets the request too.
    fn handle_own_request(&self, request: Request) {
        if self.run().is_some_and(|run| run.borrow().is_predicted) {
            self.send_to_server(request.clone());
        }
        self.handle_request(request, RunOrigin::Input);
    }

    /// Checks and carries out a request. Returns the run that it started, if it is a start.
    pub(super) fn handle_request(&self, request: Request, origin: RunOrigin) -> Option<G::Run> {
        if !request.is_valid() {
            return None;
        }
        // A player has no say in a run that a script started, except to play its minigame.
        let own_run = self.run().filter(|run| run.borrow().origin == origin);
        match request {
            Request::Start { target, action_id, options } => {
                let start = || self.start_action(target, &action_id, origin, options);
                return Some(self.with_recent_viewpoints(start));
            }
            Request::Aim { target, aim } => self.receive_aim(target.actor, aim),
            Request::Release => self.release_hold(&own_run?),
            Request::Mash => self.count_mash_press(&own_run?),
            Request::Cancel => self.stop(&own_run?, Refusal::Cancelled(Text::default())),
            Request::Select(selection) => self.receive_selection(selection),
            Request::AutomaticTargets(targets) => {
                self.user.borrow_mut().server.automatic_targets = targets;
            }
            Request::Rest { serial, is_resting } => self.receive_rest(serial, is_resting),
            Request::Data(data) => self.receive_data(data),
            Request::Leave { target, action_id } => {
                let mut keys = self.game.actions(target.actor).into_iter();
                let key = keys.find(|key| self.action_has_id(*key, &action_id))?;
                self.release_slot(key, origin);
            }
        }
        None
    }

    /// Makes the server's copy of the prompt show what the client's shows.
    fn receive_selection(&self, selection: Option<(Target, Text)>) {
        let target = selection.as_ref().map(|(target, _)| *target);
        self.sense(CLIENT_SELECTION, target.as_slice());
        self.user.borrow_mut().server.verdict_timer = 0.0;
        self.refresh();
        if let Some((_, action_id)) = selection {
            self.select_listed(&action_id);
        }
    }

    /// Whatever mode a client has set, the server's copy only sleeps. That is the one mode which
    /// leaves the server's scripts free to start runs.
    fn receive_rest(&self, serial: u32, is_resting: bool) {
        self.change_mode(|user| {
            // A request from before the server last set the mode is out of date.
            if serial == user.mode_serial {
                user.client_mode = is_resting.then_some(UserMode::Asleep);
            }
        });
    }

    fn receive_data(&self, data: Variable) {
        let Some(run) = self.run() else { return };
        if run.borrow().trigger == Trigger::Manual && !run.borrow().is_predicted {
            self.emit(UserEvent::Data(run, data));
        }
    }

    fn select_listed(&self, action_id: &str) -> bool {
        let is_selected = self.run().is_none() && self.user.borrow_mut().focus.select(action_id);
        self.announce_changes();
        is_selected
    }

    /// Lets go of a hold. If that cancels the hold, its tap action starts in its place.
    fn let_go_of_hold(&self) {
        let Some(hold) = self.run().filter(|run| run.borrow().needs_key_held) else { return };
        // The server hears only of a release that cancels the hold here. Otherwise lag could turn a
        // release that was late enough into an early one.
        self.handle_request(Request::Release, RunOrigin::Input);
        if hold.borrow().refusal != Some(Refusal::Released) {
            return;
        }
        let Some(offer) = hold.borrow().offer.clone() else { return };
        if !offer.tap_action_id.is_empty() {
            let options = StartOptions { mash_as_hold: true, is_tap: true, run_number: None };
            let tap =
                self.start_action(offer.target, &offer.tap_action_id, RunOrigin::Input, options);
            tap.borrow_mut().needs_key_held = false;
        }
    }

    /// Cancels a hold whose key has come up, unless it is nearly complete.
    fn release_hold(&self, hold: &G::Run) {
        let was_held = std::mem::take(&mut hold.borrow_mut().needs_key_held);
        if was_held && self.time_left(hold) > RELEASE_GRACE {
            // A hold that would have ended anyway ends for that reason, and so gives no tap.
            let refusal = self.check_running(hold).err();
            self.stop(hold, refusal.unwrap_or(Refusal::Released));
        }
    }
}
