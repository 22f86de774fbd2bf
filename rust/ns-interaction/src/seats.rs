//! Seats: the slots that users keep after a success.

use crate::{ActionKey, Event, Host, Slot, UserId};

/// What came of getting a user out of its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GettingUp {
    /// The user is out, or was in no seat.
    Done,
    /// The host cannot tell yet, and will ask again.
    Later,
    /// There is no room, so the user keeps the slot.
    Refused,
}

/// Frees the slot that a user keeps, even if one of the two is gone. Returns whether it kept one.
pub fn vacate(host: &impl Host, action: ActionKey, user: UserId) -> bool {
    if let Some(state) = host.user(user) {
        let mut state = state.borrow_mut();
        state.seats.retain(|seat| *seat != action);
        state.refresh_in = 0.0;
    }
    let Some(state) = host.action(action) else { return false };
    let was_kept = state.borrow().slot_of(user).is_some_and(|slot| slot.is_kept);
    if was_kept {
        state.borrow_mut().slots.retain(|slot| slot.user != user);
        host.emit(user, Event::Vacated(action));
    }
    was_kept
}

/// Gives a client's action the slots that the server has, and tells of the seats that changed.
pub fn adopt_slots(host: &impl Host, action: ActionKey, slots: &[Slot]) {
    let Some(state) = host.action(action) else { return };
    let old = state.borrow().slots.clone();
    for slot in old.iter().filter(|slot| slot.is_kept && !slots.contains(slot)) {
        vacate(host, action, slot.user);
    }
    let old = std::mem::replace(&mut state.borrow_mut().slots, slots.to_vec());
    for slot in slots.iter().filter(|slot| slot.is_kept && !old.contains(slot)) {
        let is_seated = state.borrow().slots.contains(slot);
        if let Some(user) = host.user(slot.user).filter(|_| is_seated) {
            user.borrow_mut().seats.push(action);
            host.emit(slot.user, Event::Occupied(action));
        }
    }
}
