//! Ends runs. Every run passes through [`finish`](Interactor::finish) exactly once.
//!
//! [`stop`](Interactor::stop) ends a run early. [`complete`](Interactor::complete) ends it with its
//! effect, together with the runs of all helpers who share its progress:
//!
//! 1. Every run is checked one last time.
//! 2. The users are freed, and the effect is applied once.
//! 3. The use is spent, and each slot is freed or becomes a seat.
//! 4. Only then is the game told, so that its handlers find the final state.

use super::Interactor;
use crate::{InteractionGame, Refusal, RunOrigin, RunStatus, Text, UserEvent};

impl<G: InteractionGame> Interactor<'_, G> {
    /// Ends a run early. Nothing happens to a run that is over, or whose effect has begun.
    pub fn stop(&self, run: &G::Run, refusal: Refusal) {
        if !run.borrow().can_be_stopped() {
            return;
        }
        if run.borrow().is_predicted {
            return self.ask_server_to_stop(run, refusal);
        }
        run.borrow_mut().is_ending = true;
        self.abandon_slot(run);
        self.free_user(run);
        let has_failed = matches!(refusal, Refusal::Failed(_));
        let status = if has_failed { RunStatus::Failed } else { RunStatus::Cancelled };
        self.finish(run, status, Some(refusal));
    }

    /// Ends a run with its effect, if its checks still pass.
    pub fn complete(&self, run: &G::Run) {
        if run.borrow().is_predicted || !self.passes_last_check(run) {
            return;
        }
        let mut participants = self.participants(run);
        participants.retain(|(_, run)| run.borrow().can_be_stopped());
        for (user, run) in &participants {
            run.borrow_mut().is_ending = true;
            user.free_user(run);
        }
        // The effect and the signals of success go with the user who arrived first.
        let Some((first_user, first_run)) = participants.first() else { return };
        let action = self.claimed_action(run);
        if let Some(action) = &action {
            let mut action = action.borrow_mut();
            action.is_executing = true;
            action.state.progress = 0.0;
        }
        let has_effect = self.game.execute(first_run);
        if let Some(action) = &action {
            action.borrow_mut().is_executing = false;
        }
        if !has_effect {
            // All slots are free before any handler runs.
            for (user, run) in &participants {
                user.abandon_slot(run);
            }
            for (user, run) in &participants {
                user.finish(run, RunStatus::Failed, Some(Refusal::Failed(Text::default())));
            }
            return;
        }

        if let Some(action) = &action {
            action.borrow_mut().spend_use();
        }
        let is_spent = action.is_some_and(|action| action.borrow().is_spent());
        for (user, run) in &participants {
            user.record_success(run);
        }
        first_user.emit_success(first_run, is_spent);
        for (user, run) in &participants {
            user.finish(run, RunStatus::Succeeded, None);
        }
    }

    /// Stops each participant that fails its checks. Returns whether `run` may take effect.
    fn passes_last_check(&self, run: &G::Run) -> bool {
        if !run.borrow().can_be_stopped() {
            return false;
        }
        for (user, run) in self.participants(run) {
            if let Err(refusal) = user.check_running(&run) {
                user.stop(&run, refusal);
            }
        }
        // The scripts of one participant may have undone what the checks of another found.
        let rechecked = self.check_without_scripts(&run.borrow());
        if let Err(refusal) = rechecked {
            self.stop(run, refusal);
            return false;
        }
        if let Some(refusal) = self.lack_of_users(run) {
            // A run that is ticked can wait for another helper. An instant one cannot.
            if !self.is_busy_with(run) {
                self.stop(run, refusal);
            }
            return false;
        }
        run.borrow().can_be_stopped()
    }

    /// Marks a run as succeeded, and frees its slot or makes that a seat. It runs no script.
    fn record_success(&self, handle: &G::Run) {
        self.allow_automatic_restart(handle);
        let action = self.claimed_action(handle);
        let mut run = handle.borrow_mut();
        run.status = RunStatus::Succeeded;
        run.progress = 1.0;
        run.refusal = None;

        let Some((action, key)) = action.zip(run.action()) else { return };
        let mut action = action.borrow_mut();
        let mut user = self.user.borrow_mut();
        if action.settings.keep_slot && user.is_in_world {
            for slot in action.slots.iter_mut().filter(|slot| slot.user == self.id) {
                slot.is_kept = true;
            }
            user.seats.push(key);
        } else {
            action.free_slot(self.id);
        }
    }

    /// An automatic action starts once a visit. One with a cooldown may start again after a
    /// success.
    pub(super) fn allow_automatic_restart(&self, handle: &G::Run) {
        let key = handle.borrow().action();
        if self.action_of(handle).is_some_and(|action| action.borrow().settings.cooldown > 0.0) {
            self.user.borrow_mut().auto_started.retain(|(_, started)| Some(*started) != key);
        }
    }

    fn emit_success(&self, handle: &G::Run, is_spent: bool) {
        let Some(offer) = handle.borrow().offer.clone() else { return };
        let actor = offer.target.actor;
        self.emit(UserEvent::TimerStarted(actor));
        // This comes first, since a handler of `Interacted` may release the seat again.
        if handle.borrow().action().is_some_and(|key| self.keeps_slot(key)) {
            self.emit(UserEvent::Occupied(offer.action));
        }
        self.emit(UserEvent::Interacted(handle.clone()));
        if is_spent {
            self.emit(UserEvent::Spent(actor, offer.action));
        }
    }

    fn abandon_slot(&self, run: &G::Run) {
        let actor = run.borrow().offer.as_ref().map(|offer| offer.target.actor);
        if let Some((action, actor)) = self.claimed_action(run).zip(actor) {
            action.borrow_mut().abandon_slot(self.id);
            self.emit(UserEvent::TimerStarted(actor));
        }
    }

    /// Lets the user start another run, if this is the one that keeps it busy.
    pub(super) fn free_user(&self, run: &G::Run) {
        if self.is_busy_with(run) {
            self.user.borrow_mut().run = None;
        }
    }

    /// Gives a run its final status, and tells the game.
    pub(super) fn finish(&self, handle: &G::Run, status: RunStatus, refusal: Option<Refusal>) {
        let mut run = handle.borrow_mut();
        run.status = status;
        run.refusal = refusal;
        run.needs_key_held = false;
        let origin = run.origin;
        drop(run);

        if origin == RunOrigin::Client {
            self.user.borrow_mut().server.has_last_run_succeeded = status == RunStatus::Succeeded;
        }
        self.emit(UserEvent::Finished(handle.clone()));
        if status != RunStatus::Refused || origin == RunOrigin::Input {
            self.refresh();
        }
    }
}
