//! Keeps an action's kept slots in line with the seats of characters.
//!
//! A `KCC` owns the fact of where it sits, and the slot follows:
//!
//! - When the character's seat changes, in whatever way, [`follow_seat`] frees the slot of the old
//!   seat and takes that of the new one.
//! - When a slot is won, [`sit_down`] seats the character, and `release()` first asks
//!   [`try_get_up`]. A slot that ends in any other way takes the character out with it, in [`get_up`].
//!
//! An action names its seat in its `seat` property. A game may also call `attach_to` from the
//! action's `occupied` signal, and then the node that it names becomes that slot's seat.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use ns_core::{ObjectId, SeatChange};
use ns_interaction::{ActionKey, GettingUp, Origin, vacate};
use ns_net::Tick;

use super::events;
use super::game::Game;
use super::links::{ActionLink, UserLink};
use super::registry::{self, ACTIONS, PAWNS, number, object};
use super::scene::{is_in_play, is_within};
use crate::kcc::{CharacterSimulation, KCC, simulation_of};
use crate::network;

/// What a player is told when there is no way out of a seat.
const NO_ROOM: &str = "No room to get out";

/// A search that finds no exit is slow, so after one a client's next request waits this many ticks.
const RETRY_TICKS: Tick = 30;

/// A user's part in this.
#[derive(Default)]
pub struct UserSeating {
    /// The slot that goes with the pawn's seat, and that seat.
    held: Cell<Option<(ActionKey, ObjectId)>>,
    /// The action whose `occupied` signal is being emitted.
    entering: Cell<Option<ActionKey>>,
    /// A release that waits for a physics tick in which an exit can be looked for, and who asked.
    waiting_release: Cell<Option<(ActionKey, Origin)>>,
    /// When a client's request was last refused.
    refused_at: Cell<Option<Tick>>,
}

/// Has the user's slots follow the seat of its pawn, if that is a character.
pub fn subscribe(user: &UserLink) {
    if let Some(character) = character_of(user) {
        character.node.seat_listener.set(Some(follow_seat));
    }
}

/// Brings the slots of a character's components into line with its seat. Scripts may run.
fn follow_seat(pawn: &Gd<Node>, change: SeatChange) {
    let users: Vec<_> =
        PAWNS.with(|pawns| pawns.of(number(pawn))).into_iter().filter_map(registry::user).collect();
    for user in &users {
        leave_old_slot(user, change);
    }
    if users.iter().all(|user| user.seating.held.get().is_none())
        && !users.iter().any(|user| adopt_kept_slot(user, change))
    {
        users.first().inspect(|user| take_new_slot(user, change));
    }
}

/// Seats the pawn of a user who has won a slot, and has `signal` tell the game.
pub fn sit_down(user: &UserLink, key: ActionKey, signal: impl FnOnce()) {
    let outer = user.seating.entering.replace(Some(key));
    let seat = registry::action(key.0).and_then(|action| named_seat(&action));
    if let Some((character, seat)) = character_of(user).zip(seat) {
        if character.seat() != Some(seat) {
            character.sit(seat);
        }
        character.announce_seat(SeatChange::Played);
    }
    // The handlers of the seat that was left may have freed this slot already.
    if keeps(user, key) {
        signal();
    }
    user.seating.entering.set(outer);
}

/// Takes the pawn out of the seat of a slot that is to be released, if there is room.
pub fn try_get_up(user: &UserLink, key: ActionKey, origin: Origin) -> GettingUp {
    let Some((character, action)) = seated_by(user, key) else { return GettingUp::Done };
    let is_recent = |tick: Tick| network::now().wrapping_sub(tick) < RETRY_TICKS;
    let is_too_soon =
        origin == Origin::Remote && user.seating.refused_at.get().is_some_and(is_recent);
    if is_too_soon || !character.can_find_exit() {
        user.seating.waiting_release.set(Some((key, origin)));
        return GettingUp::Later;
    }
    if character.try_leave_seat(&exits_of(&action)) {
        return GettingUp::Done;
    }
    if origin == Origin::Remote {
        user.seating.refused_at.set(Some(network::now()));
    }
    action.actor().inspect(|actor| actor.send_release_refused(key, user));
    report_refused_release(user, key);
    GettingUp::Refused
}

/// Takes the pawn out of the seat of a slot that has been freed, and has `signal` tell the game.
pub fn get_up(user: &UserLink, key: ActionKey, signal: impl FnOnce()) {
    if user.seating.waiting_release.get().is_some_and(|(waiting, _)| waiting == key) {
        user.seating.waiting_release.take();
    }
    let held = user.seating.held.get().filter(|(held, _)| *held == key);
    if held.is_some() {
        user.seating.held.take();
    }
    // On a client, the server says where the pawn is.
    let Some(character) = character_of(user).filter(|_| user.role().is_server) else {
        return signal();
    };
    if let Some((_, action)) = seated_by(user, key) {
        character.force_leave_seat(&exits_of(&action));
    }
    match held {
        // A game's own seat chooses when and where to detach, unless it or the user is going.
        Some((_, seat)) if character.seat() == Some(seat) => {
            signal();
            let both_stay =
                user.is_in_play() && object::<Node>(key.0).is_some_and(|it| is_in_play(&it));
            if character.seat() == Some(seat) && !both_stay {
                character.force_leave_seat(&[]);
            }
        }
        Some(_) => character.ignoring_detach(signal),
        None => signal(),
    }
    character.announce_seat(SeatChange::Played);
}

/// Carries out a release that had to wait.
pub fn finish_waiting_release(user: &UserLink) {
    if let Some((key, origin)) = user.seating.waiting_release.take() {
        user.rules().get_up(key, origin);
    }
}

/// Tells the game that a user could not get out of a seat.
pub fn report_refused_release(user: &UserLink, key: ActionKey) {
    let arguments = [object::<Node>(key.0).to_variant(), NO_ROOM.to_variant()];
    events::emit(user.id().0, "release_refused", &arguments);
}

/// Frees the slot of a seat that the pawn has left.
fn leave_old_slot(user: &UserLink, change: SeatChange) {
    let Some((key, old_seat)) = user.seating.held.get() else { return };
    let seat = character_of(user).and_then(|character| character.seat());
    if seat == Some(old_seat) {
        return;
    }
    // A game's own seat may move its occupant from one of its nodes to another, as it climbs in.
    let is_entering_another = user.seating.entering.get().is_some_and(|other| other != key);
    let may_stay = change == SeatChange::Played && !is_entering_another && !has_named_seat(key);
    match seat {
        Some(seat) if may_stay && is_on_host(key, seat) && action_naming(seat).is_none() => {
            user.seating.held.set(Some((key, seat)));
        }
        _ => _ = vacate(&Game, key, user.id()),
    }
}

/// Ties the pawn's seat to a slot that the user keeps already. Returns whether there is one.
fn adopt_kept_slot(user: &UserLink, change: SeatChange) -> bool {
    let Some(seat) = character_of(user).and_then(|character| character.seat()) else {
        return false;
    };
    let named_by = action_naming(seat).map(|action| action.key());
    let is_its_slot = |key: &ActionKey| match named_by {
        Some(named_by) => named_by == *key,
        None if has_named_seat(*key) => false,
        None if change == SeatChange::Loaded => is_on_host(*key, seat),
        None => user.seating.entering.get() == Some(*key) || is_on_host(*key, seat),
    };
    let kept = user.state.borrow().seats.clone();
    let Some(key) = kept.into_iter().rev().find(is_its_slot) else { return false };
    user.seating.held.set(Some((key, seat)));
    true
}

/// Gives the user the slot of the seat that its pawn has been put in.
fn take_new_slot(user: &UserLink, change: SeatChange) {
    let Some(character) = character_of(user) else { return };
    let Some(seat) = character.seat() else { return };
    if let Some(action) = action_naming(seat) {
        evict_others(&action, seat, user);
        occupy(user, &action, seat);
    } else if change == SeatChange::Loaded {
        restore_own_seat(user, &character, seat);
    }
}

/// Finds the slot of a loaded seat that no action names, since a game's script attaches to it.
///
/// Each action that may be meant emits `occupied` in turn. One whose handler asks for another seat
/// is not the one, and is vacated again. On a bench, though, any of its seats will do.
fn restore_own_seat(user: &UserLink, character: &CharacterSimulation, seat: ObjectId) {
    for action in actions_that_may_use(seat) {
        evict_others(&action, seat, user);
        if character.seat() != Some(seat) || !action.state.borrow().has_free_seat() {
            continue;
        }
        let key = action.key();
        let requested = character.intercepting_attach(|| occupy(user, &action, seat));
        let is_bench = action.state.borrow().settings.max_users > 1;
        match requested {
            Some(requested) if requested == seat => return,
            None if is_on_host(key, seat) => return,
            Some(requested) if is_bench && is_on_host(key, seat) && keeps(user, key) => {
                user.seating.held.set(Some((key, requested)));
                character.sit(requested);
                return character.announce_seat(SeatChange::Played);
            }
            _ => {
                user.seating.held.take();
                character.ignoring_detach(|| _ = vacate(&Game, key, user.id()));
            }
        }
    }
}

fn occupy(user: &UserLink, action: &ActionLink, seat: ObjectId) {
    // Handlers that have run since may have moved the pawn, or given it a slot.
    let is_still_there = character_of(user).is_some_and(|it| it.seat() == Some(seat));
    if is_still_there && user.seating.held.get().is_none() {
        user.seating.held.set(Some((action.key(), seat)));
        user.rules().occupy(action.key());
        action.actor().inspect(|actor| actor.update_stepping());
    }
}

/// Makes room for a user whose pawn has been put in a seat that another has.
fn evict_others(action: &ActionLink, seat: ObjectId, newcomer: &UserLink) {
    let slots = action.state.borrow().slots.clone();
    for other in slots.iter().filter_map(|slot| registry::user(slot.user.0)) {
        let is_in_the_way =
            named_seat(action).is_some() || other.seating.held.get() == Some((action.key(), seat));
        if is_in_the_way && other.id() != newcomer.id() {
            vacate(&Game, action.key(), other.id());
        }
    }
}

/// The pawn's character and the action, if the pawn sits in the seat that the action names.
fn seated_by(user: &UserLink, key: ActionKey) -> Option<(Rc<CharacterSimulation>, Rc<ActionLink>)> {
    let character = character_of(user)?;
    let action = registry::action(key.0)?;
    // The game may have written the pawn's position, which takes it out of its seat.
    character.read_node();
    let is_seated =
        action.seat.is_set() && character.seat() == Some(ObjectId(action.seat.number()));
    is_seated.then_some((character, action))
}

fn character_of(user: &UserLink) -> Option<Rc<CharacterSimulation>> {
    user.pawn.get::<KCC>().map(|pawn| simulation_of(&pawn))
}

fn keeps(user: &UserLink, key: ActionKey) -> bool {
    user.state.borrow().seats.contains(&key)
}

/// The node in an action's `seat` property, if a character can sit there now.
fn named_seat(action: &ActionLink) -> Option<ObjectId> {
    let seat = action.seat.get::<Node>().filter(|seat| seat.is_inside_tree())?;
    action.state.borrow().settings.keep_slot.then(|| ObjectId(number(&seat)))
}

fn has_named_seat(key: ActionKey) -> bool {
    registry::action(key.0).is_some_and(|action| action.seat.is_set())
}

fn exits_of(action: &ActionLink) -> Vec<ObjectId> {
    let exits = action.exits.borrow().clone().upcast_any_array();
    let exits = exits.iter_shared().filter_map(|exit| exit.try_to::<Gd<Node3D>>().ok());
    exits.map(|exit| ObjectId(number(&exit))).collect()
}

/// The actions that keep their slots and are part of the running game.
fn seat_actions() -> impl Iterator<Item = Rc<ActionLink>> {
    ACTIONS.with(registry::Links::all).into_iter().filter(|action| {
        action.state.borrow().settings.keep_slot
            && action.node.get::<Node>().is_some_and(|node| is_in_play(&node))
            && action.actor().is_some()
    })
}

fn action_naming(seat: ObjectId) -> Option<Rc<ActionLink>> {
    seat_actions().find(|action| action.seat.is_set() && action.seat.number() == seat.0)
}

/// The actions whose script may attach characters to `seat`: those whose host holds it, and then
/// those whose `occupied` signal goes to a node that holds it.
fn actions_that_may_use(seat: ObjectId) -> Vec<Rc<ActionLink>> {
    let Some(seat_node) = object::<Node>(seat.0) else { return Vec::new() };
    let is_heard_above_seat = |action: &Rc<ActionLink>| {
        let Some(node) = action.node.get::<Node>() else { return false };
        let connections = node.get_signal_connection_list("occupied");
        let mut listeners = connections.iter_shared().filter_map(|connection| {
            connection.get("callable")?.try_to::<Callable>().ok()?.object()?.try_cast::<Node>().ok()
        });
        listeners.any(|listener| is_within(&seat_node, &listener))
    };
    let unnamed = seat_actions().filter(|action| !action.seat.is_set());
    let (mut likely, others): (Vec<_>, Vec<_>) = unnamed.partition(|it| is_on_host(it.key(), seat));
    likely.extend(others.into_iter().filter(is_heard_above_seat));
    likely
}

/// Whether a seat is part of the object that an action belongs to.
fn is_on_host(key: ActionKey, seat: ObjectId) -> bool {
    let host = registry::action(key.0).and_then(|action| action.actor()?.host());
    host.zip(object::<Node>(seat.0)).is_some_and(|(host, seat)| is_within(&seat, &host))
}
