//! Keeps an action's kept slots in line with the seats of characters.
//!
//! A character owns the fact of where it sits, and the slot follows:
//!
//! - When a character's seat changes, in whatever way, [`follow_seat`] frees the slot of the old
//!   seat and takes that of the new one.
//! - When a user wins a slot, [`SceneUser::sit_down`] seats its character.
//! - A release first asks [`SceneUser::try_leave_seat`], which may refuse. A slot that is freed in
//!   any other way takes the character out with it, in [`SceneUser::get_up`].
//!
//! There are two kinds of seat. A *named* seat is the node in an action's `seat` property. A
//! *scripted* seat is whatever node a game's script attaches the character to, in the action's
//! `occupied` signal.

use std::cell::Cell;
use std::rc::Rc;

use ns_core::{ObjectId, SeatChange, Tick};

use super::{InteractionScene, SceneUser};
use crate::interactor::vacate;
use crate::{Action, ActionKey, LeaveSeatResult, RcCell, RunOrigin, UserEvent};

/// A search that finds no exit is slow, so after one a client's next request waits this many ticks.
const RETRY_TICKS: Tick = 30;

/// A character controller that can sit in a seat. After changing its seat, call
/// [`announce_seat`](Self::announce_seat).
pub trait SeatedCharacter {
    /// The node that the character sits on.
    fn seat(&self) -> Option<ObjectId>;
    /// Notices a position that a script has written, which takes the character out of its seat.
    fn read_written_position(&self);
    /// Seats the character.
    fn sit(&self, seat: ObjectId);
    /// Whether an exit can be searched for now. That may have to wait for a physics tick.
    fn can_find_exit(&self) -> bool;
    /// Leaves the seat for a place with room, best one of `exits`. Returns false if there is none.
    fn try_leave_seat(&self, exits: &[ObjectId]) -> bool;
    /// On the controlling client: asks to leave with the character's next input, and predicts that. Returns
    /// false if the character is not predicted here.
    fn request_exit(&self, _exits: &[ObjectId]) -> bool {
        false
    }
    /// Leaves the seat whether or not there is room.
    fn force_leave_seat(&self, exits: &[ObjectId]);
    /// Calls [`follow_seat`], if the seat has changed. Scripts may run.
    fn announce_seat(&self);
    /// Runs `signal`, and ignores any script that detaches the character meanwhile.
    fn ignoring_detach(&self, signal: Box<dyn FnOnce() + '_>);
    /// Runs `signal`. If a script attaches the character to a seat meanwhile, the character stays
    /// where it is, and that seat is returned.
    fn intercepting_attach(&self, signal: Box<dyn FnOnce() + '_>) -> Option<ObjectId>;
}

/// A kept slot, and the seat that goes with it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct SeatedSlot {
    action: ActionKey,
    seat: ObjectId,
}

/// What is kept of one user's seat.
#[derive(Default)]
pub(super) struct UserSeating {
    /// The slot that goes with the seat of the user's character.
    slot: Cell<Option<SeatedSlot>>,
    /// The action whose `occupied` signal is being emitted.
    entering: Cell<Option<ActionKey>>,
    /// A release that waits until an exit can be searched for, and who asked for it.
    deferred_release: Cell<Option<(ActionKey, RunOrigin)>>,
    /// The tick on which a client's release was last refused.
    last_refusal: Cell<Option<Tick>>,
}

/// Brings the slots of a character's users into line with its seat. Scripts may run.
pub fn follow_seat<G: InteractionScene>(users: &[Rc<SceneUser<G>>], change: SeatChange) {
    for user in users {
        user.free_slot_of_old_seat(change);
    }
    let has_slot = users.iter().any(|user| user.seating.slot.get().is_some())
        || users.iter().any(|user| user.match_seat_to_kept_slot(change));
    if !has_slot && let Some(user) = users.first() {
        user.take_slot_of_new_seat(change);
    }
}

/// These methods make the seat follow the slot.
impl<G: InteractionScene> SceneUser<G> {
    /// Seats the character of a user who has won a slot, and has `signal` tell the game.
    pub(super) fn sit_down(&self, action: ActionKey, signal: impl FnOnce()) {
        let outer = self.seating.entering.replace(Some(action));
        if let Some((character, seat)) = self.character().zip(usable_named_seat(&self.game, action))
        {
            if character.seat() != Some(seat) {
                character.sit(seat);
            }
            character.announce_seat();
        }
        // The handlers of the seat that the character has left may have freed this slot already.
        if self.rules().keeps_slot(action) {
            signal();
        }
        self.seating.entering.set(outer);
    }

    /// Takes the character out of the named seat of a slot that is to be released, if there is
    /// room.
    pub fn try_leave_seat(&self, action: ActionKey, origin: RunOrigin) -> LeaveSeatResult {
        let Some(character) = self.character_in_named_seat(action) else {
            return LeaveSeatResult::Left;
        };
        let now = self.game.tree().tick();
        let is_from_client = origin == RunOrigin::Client;
        let is_recent = |tick: Tick| now.wrapping_sub(tick) < RETRY_TICKS;
        let is_too_soon = is_from_client && self.seating.last_refusal.get().is_some_and(is_recent);
        if is_too_soon || !character.can_find_exit() {
            self.seating.deferred_release.set(Some((action, origin)));
            return LeaveSeatResult::Deferred;
        }
        if character.try_leave_seat(&self.game.exits_of(action)) {
            return LeaveSeatResult::Left;
        }

        if is_from_client {
            self.seating.last_refusal.set(Some(now));
        }
        if let Some(actor) = self.game.actor_of_action(action) {
            actor.send_release_refused(action, self);
        }
        self.game.signal(self.id(), &UserEvent::ReleaseRefused(action));
        LeaveSeatResult::Refused
    }

    /// On the user's client: asks to leave a named seat through the character's input. Returns false if the
    /// request must go as any other does.
    pub fn request_exit(&self, action: ActionKey) -> bool {
        let character = self.character_in_named_seat(action);
        character.is_some_and(|character| character.request_exit(&self.game.exits_of(action)))
    }

    /// On the server: answers such a request.
    pub fn answer_exit_request(&self) {
        if let Some(SeatedSlot { action, .. }) = self.seating.slot.get() {
            self.rules().release_slot(action, RunOrigin::Client);
        }
    }

    pub(super) fn retry_deferred_release(&self) {
        if let Some((action, origin)) = self.seating.deferred_release.take() {
            self.rules().release_slot(action, origin);
        }
    }

    /// Takes the character out of the seat of a slot that has been freed, and has `signal` tell the
    /// game.
    pub(super) fn get_up(&self, action: ActionKey, signal: impl FnOnce()) {
        let seating = &self.seating;
        seating.deferred_release.update(|release| release.filter(|(its, _)| *its != action));
        let freed_slot = seating.slot.get().filter(|slot| slot.action == action);
        if freed_slot.is_some() {
            seating.slot.take();
        }
        let character = match self.character() {
            Some(character) if self.role().is_server => character,
            // On a client, the server says where the character is.
            _ => return signal(),
        };

        if self.character_in_named_seat(action).is_some() {
            character.force_leave_seat(&self.game.exits_of(action));
        }
        match freed_slot {
            // This is a scripted seat. Its script chooses when and where to detach the character,
            // unless the action or the user is about to go.
            Some(slot) if character.seat() == Some(slot.seat) => {
                signal();
                let both_stay = self.is_in_play() && self.game.is_in_play(action.0);
                if character.seat() == Some(slot.seat) && !both_stay {
                    character.force_leave_seat(&[]);
                }
            }
            // The character has left already. A script's detach would undo the teleport or the
            // load.
            Some(_) => character.ignoring_detach(Box::new(signal)),
            None => signal(),
        }
        character.announce_seat();
    }

    fn character(&self) -> Option<Rc<dyn SeatedCharacter>> {
        self.game.character_of_pawn(self.pawn())
    }

    fn present_seat(&self) -> Option<ObjectId> {
        self.character()?.seat()
    }

    /// The user's character, if it sits in the seat that an action names.
    fn character_in_named_seat(&self, action: ActionKey) -> Option<Rc<dyn SeatedCharacter>> {
        let character = self.character()?;
        let action = self.game.action(action)?;
        character.read_written_position();
        let seat = action.borrow().seat?;
        (character.seat() == Some(seat)).then_some(character)
    }
}

/// These methods make the slot follow the seat.
impl<G: InteractionScene> SceneUser<G> {
    fn free_slot_of_old_seat(&self, change: SeatChange) {
        let game = &self.game;
        let Some(SeatedSlot { action, seat: old_seat }) = self.seating.slot.get() else { return };
        let new_seat = self.present_seat();
        if new_seat == Some(old_seat) {
            return;
        }
        // The script of a scripted seat may move the character from one of its nodes to another, as
        // it climbs in. The user then keeps the slot.
        let is_entering_another = self.seating.entering.get().is_some_and(|other| other != action);
        if change == SeatChange::Played
            && !is_entering_another
            && !has_named_seat(game, action)
            && let Some(seat) = new_seat
            && is_on_host(game, seat, action)
            && action_naming(game, seat).is_none()
        {
            self.seating.slot.set(Some(SeatedSlot { action, seat }));
        } else {
            vacate(game, action, self.id());
        }
    }

    /// Ties the character's seat to a slot that the user keeps already. Returns whether one fits.
    fn match_seat_to_kept_slot(&self, change: SeatChange) -> bool {
        let game = &self.game;
        let Some(seat) = self.present_seat() else { return false };
        let naming_action = action_naming(game, seat);
        let fits = |action: &ActionKey| {
            if naming_action.is_some() {
                return naming_action == Some(*action);
            }
            let is_being_entered =
                change == SeatChange::Played && self.seating.entering.get() == Some(*action);
            !has_named_seat(game, *action) && (is_being_entered || is_on_host(game, seat, *action))
        };
        let kept = self.state.borrow().seats.clone();
        let Some(action) = kept.into_iter().rev().find(fits) else { return false };
        self.seating.slot.set(Some(SeatedSlot { action, seat }));
        true
    }

    /// Gives the user the slot of the seat that the game has put its character in.
    fn take_slot_of_new_seat(&self, change: SeatChange) {
        let Some(character) = self.character() else { return };
        let Some(seat) = character.seat() else { return };
        if let Some(action) = action_naming(&self.game, seat) {
            self.evict_others(SeatedSlot { action, seat });
            self.take_slot(SeatedSlot { action, seat });
        } else if change == SeatChange::Loaded {
            self.restore_scripted_seat(&*character, seat);
        }
    }

    /// Finds the slot of a scripted seat that a saved state has put the character in.
    ///
    /// Each action that may be meant emits `occupied` in turn. One whose handler asks for another
    /// seat is not the right one, and is vacated again. On a bench, though, any of its seats will
    /// do.
    fn restore_scripted_seat(&self, character: &dyn SeatedCharacter, seat: ObjectId) {
        let game = &self.game;
        for (action, state) in actions_that_may_use(game, seat) {
            self.evict_others(SeatedSlot { action, seat });
            if character.seat() != Some(seat) || !state.borrow().has_free_seat() {
                continue;
            }
            let requested_seat = character
                .intercepting_attach(Box::new(|| self.take_slot(SeatedSlot { action, seat })));
            let is_own_seat = is_on_host(game, seat, action);
            let is_bench = state.borrow().settings.max_users > 1;
            match requested_seat {
                Some(requested) if requested == seat => return,
                None if is_own_seat => return,
                Some(requested) if is_bench && is_own_seat && self.rules().keeps_slot(action) => {
                    self.seating.slot.set(Some(SeatedSlot { action, seat: requested }));
                    character.sit(requested);
                    return character.announce_seat();
                }
                _ => {
                    self.seating.slot.take();
                    character.ignoring_detach(Box::new(|| _ = vacate(game, action, self.id())));
                }
            }
        }
    }

    fn take_slot(&self, slot: SeatedSlot) {
        // Handlers that have run meanwhile may have moved the character, or given the user a slot.
        if self.present_seat() != Some(slot.seat) || self.seating.slot.get().is_some() {
            return;
        }
        self.seating.slot.set(Some(slot));
        self.rules().occupy(slot.action);
        if let Some(actor) = self.game.actor_of_action(slot.action) {
            actor.update_ticking();
        }
    }

    /// Frees the slots of the other users who have the seat that this user's character was put in.
    fn evict_others(&self, wanted: SeatedSlot) {
        let game = &self.game;
        let Some(action) = game.action(wanted.action) else { return };
        let slots = action.borrow().slots.clone();
        for other in slots.iter().filter_map(|slot| game.scene_user(slot.user)) {
            let has_same_seat = usable_named_seat(game, wanted.action).is_some()
                || other.seating.slot.get() == Some(wanted);
            if has_same_seat && other.id() != self.id() {
                vacate(game, wanted.action, other.id());
            }
        }
    }
}

/// The seat that an action names, if a character can sit there now.
fn usable_named_seat(game: &impl InteractionScene, action: ActionKey) -> Option<ObjectId> {
    let action = game.action(action)?;
    let seat = action.borrow().seat?;
    (action.borrow().settings.keep_slot && game.tree().is_in_tree(seat)).then_some(seat)
}

fn has_named_seat(game: &impl InteractionScene, action: ActionKey) -> bool {
    game.action(action).is_some_and(|action| action.borrow().seat.is_some())
}

/// The actions that have `keep_slot`, and are part of the running game.
fn seat_actions(game: &impl InteractionScene) -> impl Iterator<Item = (ActionKey, RcCell<Action>)> {
    let all = game.all_actions().into_iter().filter_map(|key| Some((key, game.action(key)?)));
    all.filter(|(key, action)| {
        action.borrow().settings.keep_slot
            && game.is_in_play(key.0)
            && game.actor_of_action(*key).is_some()
    })
}

fn action_naming(game: &impl InteractionScene, seat: ObjectId) -> Option<ActionKey> {
    seat_actions(game).find(|(_, action)| action.borrow().seat == Some(seat)).map(|(key, _)| key)
}

/// The actions whose script may attach characters to `seat`. First come those whose host holds the
/// seat, and then those whose `occupied` signal goes to a node that holds it.
fn actions_that_may_use(
    game: &impl InteractionScene,
    seat: ObjectId,
) -> Vec<(ActionKey, RcCell<Action>)> {
    let scripted = seat_actions(game).filter(|(_, action)| action.borrow().seat.is_none());
    let (mut likely, others): (Vec<_>, Vec<_>) =
        scripted.partition(|(key, _)| is_on_host(game, seat, *key));
    likely.extend(others.into_iter().filter(|(key, _)| {
        game.occupied_listeners(*key).into_iter().any(|listener| game.is_within(seat, listener))
    }));
    likely
}

/// Whether a seat is part of the object that an action belongs to.
fn is_on_host(game: &impl InteractionScene, seat: ObjectId, action: ActionKey) -> bool {
    let host = game.actor_of_action(action).and_then(|actor| game.host_of(actor.id()));
    host.is_some_and(|host| game.is_within(seat, host))
}
