//! Takes and frees the slots that users keep outside a run, as they do in a seat.
//!
//! A kept slot is recorded twice: in the action's `slots`, and in the user's `seats`.

use super::Interactor;
use crate::{ActionKey, ActionSlot, InteractionGame, Refusal, RunOrigin, UserEvent, UserId};

/// What came of trying to get a user out of its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaveSeatResult {
    /// The user is out, or was in no seat.
    Left,
    /// The game cannot tell yet, and will try again.
    Deferred,
    /// There is no room, so the user keeps the slot.
    Refused,
}

impl<G: InteractionGame> Interactor<'_, G> {
    pub(crate) fn keeps_slot(&self, key: ActionKey) -> bool {
        self.user.borrow().seats.contains(&key)
    }

    /// Gives the user a kept slot with no run and no checks, because the game has put it in that
    /// action's seat. If the action then has too many users, the newest runs are stopped.
    pub(crate) fn occupy(&self, key: ActionKey) {
        let Some(action) = self.game.action(key) else { return };
        if let Some(run) = self.run().filter(|run| run.borrow().action() == Some(key)) {
            self.stop(&run, Refusal::AlreadyUsing);
        }
        if action.borrow().has_user(self.id) {
            return;
        }
        action.borrow_mut().slots.push(ActionSlot { user: self.id, is_kept: true });
        self.user.borrow_mut().seats.push(key);
        self.user.borrow_mut().refresh_timer = 0.0;
        self.emit(UserEvent::Occupied(key));

        let running_users: Vec<_> = action.borrow().running_users().collect();
        for id in running_users.into_iter().rev() {
            let is_overfull = action.borrow().slots.len() > action.borrow().capacity() as usize;
            if is_overfull
                && let Some(other) = Self::find(self.game, id)
                && let Some(run) = other.run()
            {
                other.stop(&run, Refusal::InUse);
            }
        }
    }

    /// Gives up a kept slot, if the game can get the user out of its seat. Returns true if the slot
    /// has been freed, or if that will be tried again.
    pub(crate) fn release_slot(&self, key: ActionKey, origin: RunOrigin) -> bool {
        if !self.keeps_slot(key) {
            return false;
        }
        match self.game.try_leave_seat(self.id, key, origin) {
            LeaveSeatResult::Left => vacate(self.game, key, self.id),
            LeaveSeatResult::Deferred => true,
            LeaveSeatResult::Refused => false,
        }
    }

    /// Frees every slot that the user keeps, whether or not there is room to get out.
    pub fn vacate_all(&self) {
        let seats = std::mem::take(&mut self.user.borrow_mut().seats);
        for seat in seats {
            vacate(self.game, seat, self.id);
        }
    }
}

/// Frees the slot that a user keeps, even if the user or the action is gone. Returns whether the
/// user kept one.
pub(crate) fn vacate(game: &impl InteractionGame, key: ActionKey, user_id: UserId) -> bool {
    if let Some(user) = game.user(user_id) {
        let mut user = user.borrow_mut();
        user.seats.retain(|seat| *seat != key);
        user.refresh_timer = 0.0;
    }
    let Some(action) = game.action(key) else { return false };
    let was_kept = action.borrow().is_kept_by(user_id);
    if was_kept {
        action.borrow_mut().free_slot(user_id);
        game.emit(user_id, UserEvent::Vacated(key));
    }
    was_kept
}

/// On a client: gives an action the slots that it has on the server, and emits an event for each
/// seat that was freed or taken.
pub(crate) fn apply_server_slots(
    game: &impl InteractionGame,
    key: ActionKey,
    slots: &[ActionSlot],
) {
    let Some(action) = game.action(key) else { return };
    let old_slots = action.borrow().slots.clone();
    for freed in old_slots.iter().filter(|slot| slot.is_kept && !slots.contains(slot)) {
        vacate(game, key, freed.user);
    }
    let old_slots = std::mem::replace(&mut action.borrow_mut().slots, slots.to_vec());
    for taken in slots.iter().filter(|slot| slot.is_kept && !old_slots.contains(slot)) {
        // The handler of an earlier event may have freed this slot again.
        if action.borrow().slots.contains(taken)
            && let Some(user) = game.user(taken.user)
        {
            user.borrow_mut().seats.push(key);
            game.emit(taken.user, UserEvent::Occupied(key));
        }
    }
}
