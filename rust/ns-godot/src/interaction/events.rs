//! From the rules' events to signals. Any handler may free any node, so each emission looks its
//! node up afresh.

use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{ActionKey, ActorId, Event, Status, UserId};

use super::classes::{NsInteractionAction, NsInteractionOption};
use super::links::{ActorLink, RunHandle};
use super::registry::{self, number, object};
use super::scene::is_in_play;
use super::{removals, requests, saving, seats};
use crate::support::variables;

/// The user as scripts know it.
pub fn pawn(user: UserId) -> Variant {
    registry::user(user.0).and_then(|user| user.pawn.get::<Node>()).to_variant()
}

pub fn deliver(user: UserId, event: Event<RunHandle>) {
    match event {
        Event::StateChanged(state) => emit(user.0, "state_changed", vslice![state as i64]),
        Event::Entered(actor) => emit(actor.0, "interactor_entered", &[pawn(user)]),
        Event::Exited(actor) => emit(actor.0, "interactor_exited", &[pawn(user)]),
        Event::Focused(actor) => {
            watch(user, actor, registry::user(user.0).is_some_and(|user| user.is_local_player()));
            emit(actor.0, "focused", &[pawn(user)]);
        }
        Event::Unfocused(actor) => {
            watch(user, actor, false);
            emit(actor.0, "unfocused", &[pawn(user)]);
        }
        Event::FocusChanged(actor) => {
            let actor = actor.and_then(|actor| object::<Node>(actor.0));
            emit(user.0, "focus_changed", &[actor.to_variant()]);
        }
        Event::OffersChanged(offers) => {
            emit(user.0, "options_changed", &[NsInteractionOption::list(&offers).to_variant()]);
        }
        Event::SelectionChanged(offer) => {
            let option = offer.as_ref().map(NsInteractionOption::of);
            emit(user.0, "option_changed", &[option.to_variant()]);
        }
        Event::Pressed => emit(user.0, "pressed", &[]),
        Event::Released => emit(user.0, "released", &[]),
        Event::Request(request) => {
            let node = object::<Node>(user.0).filter(|node| node.is_inside_tree());
            let message = node.map(|node| requests::encode(&node, &request).to_variant());
            let user_link = registry::user(user.0).filter(|user| !user.has_own_transport.get());
            user_link.inspect(|user| user.send_request(request));
            if let Some(message) = message {
                emit(user.0, "server_request", &[message]);
            }
        }
        Event::Started(run) => {
            actor_of(&run).inspect(|actor| actor.touch());
            emit(user.0, "started", &[run.object.to_variant()]);
            emit_for_run(&run, "started", &[run.object.to_variant()]);
        }
        Event::Data(run, data) => {
            let arguments = [run.object.to_variant(), variables::to_variant(&data)];
            actor_of(&run).inspect(|actor| actor.touch());
            emit_for_run(&run, "data_received", &arguments);
        }
        Event::Interacted(run) => interacted(&run),
        Event::Occupied(action) => occupied(user, action),
        Event::Vacated(action) => vacated(user, action),
        Event::Spent(actor, action) => {
            registry::actor(actor.0).inspect(|actor| actor.send_spent(action));
            emit_on_action(action, "spent", &[]);
            registry::actor(actor.0).inspect(|actor| saving::free_if_spent(actor));
        }
        Event::Finished(run) => finished(user, &run),
        Event::TimerSet(actor) => {
            registry::actor(actor.0).inspect(|actor| actor.update_stepping());
        }
        Event::TooDeep => {
            if let Some((user, node)) = registry::user(user.0).zip(object::<Node>(user.0)) {
                let message = "scripts call back into it without end, and were cut off";
                user.once.error("depth", &node, message);
            }
        }
    }
}

fn interacted(run: &RunHandle) {
    let Some(offer) = run.borrow().offer.clone() else { return };
    let user = || run.link.pawn.get::<Node>().to_variant();
    emit_for_run(run, "interacted", &[user()]);
    let action_id = StringName::from(offer.action_id.as_str()).to_variant();
    emit(offer.target.actor.0, "interacted", &[user(), action_id]);
    let (action, user_id) = (run.borrow().action(), run.borrow().user);
    action.zip(actor_of(run)).inspect(|(action, actor)| actor.send_performed(*action, user_id));
    emit_for_run(run, "performed", &[user()]);
    registry::actor(offer.target.actor.0).inspect(|actor| removals::notice_if_taken(actor));
}

fn occupied(user: UserId, action: ActionKey) {
    publish_seats(action);
    let signal = || emit_on_action(action, "occupied", &[pawn(user)]);
    match registry::user(user.0) {
        Some(user) => seats::sit_down(&user, action, signal),
        None => signal(),
    }
}

/// When a seat and its user go together, as at the end of a level, nobody is left to get up.
fn vacated(user: UserId, action: ActionKey) {
    publish_seats(action);
    let signal = || {
        if [user.0, action.0].into_iter().filter_map(object::<Node>).any(|node| is_in_play(&node)) {
            emit_on_action(action, "vacated", &[pawn(user)]);
        }
    };
    match registry::user(user.0) {
        Some(user) => seats::get_up(&user, action, signal),
        None => signal(),
    }
}

fn finished(user: UserId, run: &RunHandle) {
    run.link.conditions.take();
    run.link.on_complete.take();
    let arguments = [run.object.to_variant()];
    let has_started = run.borrow().status != Status::Refused;
    if let Some(actor) = actor_of(run).filter(|_| has_started) {
        // Once for the client's `finished`, and once for what the handlers here will do.
        actor.publish();
        actor.touch();
    }
    registry::user(user.0).inspect(|user| user.send_ending(run));
    if has_started {
        emit_for_run(run, "finished", &arguments);
    }
    emit(user.0, "finished", &arguments);
    emit(number(&run.object), "finished", &arguments);
}

fn actor_of(run: &RunHandle) -> Option<Rc<ActorLink>> {
    registry::actor(run.borrow().target?.0)
}

/// At once, so that clients hear of a seat that is taken and freed within a tick.
fn publish_seats(action: ActionKey) {
    if let Some(actor) = registry::action(action.0).and_then(|action| action.actor()) {
        actor.publish();
        actor.touch();
    }
}

fn watch(user: UserId, actor: ActorId, is_watching: bool) {
    registry::actor(actor.0).inspect(|actor| actor.set_watcher(user, is_watching));
}

fn emit_for_run(run: &RunHandle, signal: &str, arguments: &[Variant]) {
    let action = run.borrow().action();
    action.inspect(|action| emit_on_action(*action, signal, arguments));
}

/// Emits a signal that the server emits too. An actor's default action has no node, and so no signals.
pub fn emit_on_action(action: ActionKey, signal: &str, arguments: &[Variant]) {
    if object::<NsInteractionAction>(action.0).is_some() {
        crate::network::as_on_every_peer(|| emit(action.0, signal, arguments));
    }
}

/// Emits a signal of the object with this number, if it still exists.
pub fn emit(number: u64, signal: &str, arguments: &[Variant]) {
    if let Some(mut emitter) = object::<Object>(number) {
        emitter.emit_signal(signal, arguments);
    }
}
