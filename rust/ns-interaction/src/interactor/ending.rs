//! The ways in which a run ends. Each ends in [`finish`](Interactor::finish), once.

use super::Interactor;
use crate::{Event, Host, Origin, Refusal, Status, Text, vacate};

impl<H: Host> Interactor<'_, H> {
    /// Ends a run early. Nothing happens to one that is over, or whose effect has begun.
    pub fn stop(&self, run: &H::Run, refusal: Refusal) {
        if !run.borrow().is_open() {
            return;
        }
        if run.borrow().is_predicted {
            return self.withdraw(run, refusal);
        }
        run.borrow_mut().is_concluding = true;
        self.give_up_slot(run);
        self.free_user(run);
        let has_failed = matches!(refusal, Refusal::Failed(_));
        self.finish(
            run,
            if has_failed { Status::Failed } else { Status::Cancelled },
            Some(refusal),
        );
    }

    /// Ends a run well, with all that share its bar: checks again, executes, spends the use, frees
    /// or keeps the slots, and only then tells the game.
    pub fn complete(&self, run: &H::Run) {
        if run.borrow().is_predicted || !self.survives_last_check(run) {
            return;
        }
        let mut crew = self.crew(run);
        crew.retain(|(_, run)| run.borrow().is_open());
        for (member, run) in &crew {
            run.borrow_mut().is_concluding = true;
            member.free_user(run);
        }
        let Some((leader, lead)) = crew.first() else { return };
        let action = self.claimed_action(run);
        if let Some(action) = &action {
            let mut action = action.borrow_mut();
            (action.is_executing, action.state.progress) = (true, 0.0);
        }
        let has_effect = self.host.execute(lead);
        if let Some(action) = &action {
            action.borrow_mut().is_executing = false;
        }

        if !has_effect {
            crew.iter().for_each(|(member, run)| member.give_up_slot(run));
            let refusal = Refusal::Failed(Text::default());
            for (member, run) in &crew {
                member.finish(run, Status::Failed, Some(refusal.clone()));
            }
            return;
        }
        let is_spent = action.is_some_and(|action| {
            action.borrow_mut().spend();
            action.borrow().is_spent()
        });
        crew.iter().for_each(|(member, run)| member.succeed(run));
        leader.publish(lead, is_spent);
        crew.iter().for_each(|(member, run)| member.finish(run, Status::Succeeded, None));
    }

    /// Stops each run of the crew that fails its checks. Returns whether `run` may take effect.
    fn survives_last_check(&self, run: &H::Run) -> bool {
        if !run.borrow().is_open() {
            return false;
        }
        for (member, run) in self.crew(run) {
            if let Err(refusal) = member.check_running(&run) {
                member.stop(&run, refusal);
            }
        }
        // One member's scripts may have undone what another's checks found.
        let standing = self.check_standing(&run.borrow());
        let crewed = self.claimed_action(run).map_or(Ok(()), |a| a.borrow().check_crewed());
        match (standing, crewed) {
            (Ok(()), Ok(())) => return run.borrow().is_open(),
            // A run that is being ticked can wait for another helper.
            (Ok(()), Err(_)) if self.is_busy_with(run) => {}
            (Err(refusal), _) | (_, Err(refusal)) => self.stop(run, refusal),
        }
        false
    }

    fn succeed(&self, handle: &H::Run) {
        self.rearm(handle);
        let action = self.claimed_action(handle);
        let mut run = handle.borrow_mut();
        (run.status, run.progress, run.refusal) = (Status::Succeeded, 1.0, None);
        let (Some(action), Some(key)) = (action, run.action()) else { return };
        let (mut action, mut user) = (action.borrow_mut(), self.user.borrow_mut());
        if action.settings.keep_slot && user.is_present {
            let own = action.slots.iter_mut().filter(|slot| slot.user == self.id);
            own.for_each(|slot| slot.is_kept = true);
            user.seats.push(key);
        } else {
            action.slots.retain(|slot| slot.user != self.id);
        }
    }

    /// After a success, an automatic action with a cooldown may have another turn.
    pub(super) fn rearm(&self, handle: &H::Run) {
        let key = handle.borrow().action();
        if self.own_action(handle).is_some_and(|action| action.borrow().settings.cooldown > 0.0) {
            self.user.borrow_mut().fired.retain(|(_, fired)| Some(*fired) != key);
        }
    }

    /// Emits the events of an action's success.
    fn publish(&self, handle: &H::Run, is_spent: bool) {
        let Some(offer) = handle.borrow().offer.clone() else { return };
        let actor = offer.target.actor;
        self.emit(Event::TimerSet(actor));
        // First, so that a handler which releases the seat is heard of after it was taken.
        if handle.borrow().action().is_some_and(|key| self.user.borrow().seats.contains(&key)) {
            self.emit(Event::Occupied(offer.action));
        }
        self.emit(Event::Interacted(handle.clone()));
        if is_spent {
            self.emit(Event::Spent(actor, offer.action));
        }
    }

    /// Frees every slot that the user keeps.
    pub fn leave_seats(&self) {
        let seats = std::mem::take(&mut self.user.borrow_mut().seats);
        for seat in seats {
            vacate(self.host, seat, self.id);
        }
    }

    fn give_up_slot(&self, run: &H::Run) {
        let actor = run.borrow().offer.as_ref().map(|offer| offer.target.actor);
        if let (Some(action), Some(actor)) = (self.claimed_action(run), actor) {
            action.borrow_mut().abandon(self.id);
            self.emit(Event::TimerSet(actor));
        }
    }

    pub(super) fn free_user(&self, run: &H::Run) {
        if self.is_busy_with(run) {
            self.user.borrow_mut().run = None;
        }
    }

    pub(super) fn finish(&self, handle: &H::Run, status: Status, refusal: Option<Refusal>) {
        let origin = {
            let mut run = handle.borrow_mut();
            (run.status, run.refusal, run.needs_key) = (status, refusal, false);
            run.origin
        };
        if origin == Origin::Remote {
            self.user.borrow_mut().serving.has_succeeded = status == Status::Succeeded;
        }
        self.emit(Event::Finished(handle.clone()));
        if status != Status::Refused || origin == Origin::Input {
            self.refresh();
        }
    }
}
