//! Taking and giving up a kept slot outside a run.

use super::Interactor;
use crate::{ActionKey, Event, GettingUp, Host, Origin, Refusal, Slot, vacate};

impl<H: Host> Interactor<'_, H> {
    /// Gives the user a kept slot with no run and no checks, because the game has put it in that
    /// seat. The runs that no longer have a slot to win are stopped.
    pub fn occupy(&self, key: ActionKey) {
        let Some(action) = self.host.action(key) else { return };
        if let Some(run) = self.run().filter(|run| run.borrow().action() == Some(key)) {
            self.stop(&run, Refusal::AlreadyUsing);
        }
        if action.borrow().slot_of(self.id).is_some() {
            return;
        }
        action.borrow_mut().slots.push(Slot { user: self.id, is_kept: true });
        self.user.borrow_mut().seats.push(key);
        self.user.borrow_mut().refresh_in = 0.0;
        self.emit(Event::Occupied(key));

        let workers: Vec<_> = action.borrow().workers().collect();
        for id in workers.into_iter().rev() {
            let is_overfull = action.borrow().slots.len() > action.borrow().capacity() as usize;
            let Some(user) = self.host.user(id).filter(|_| is_overfull) else { continue };
            let worker = Interactor::new(self.host, id, user);
            worker.run().inspect(|run| worker.stop(run, Refusal::InUse));
        }
    }

    /// Gives up a kept slot, if the host can get the user out of its seat. Returns whether the slot
    /// has been freed, or is to be tried again.
    pub fn get_up(&self, key: ActionKey, origin: Origin) -> bool {
        if !self.user.borrow().seats.contains(&key) {
            return false;
        }
        match self.host.try_get_up(self.id, key, origin) {
            GettingUp::Done => vacate(self.host, key, self.id),
            GettingUp::Later => true,
            GettingUp::Refused => false,
        }
    }
}
