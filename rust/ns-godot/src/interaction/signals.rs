//! Turns the rules' events into signals.
//!
//! Any handler may free any node, so each emission looks its node up afresh.

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{ActionKey, ActorId, RunStatus, UserEvent, UserId};

use super::classes::{NsInteractionAction, NsInteractionOption};
use super::nodes::RunHandle;
use super::{registry, requests};
use crate::support::ids::{find_object, object_id, variant_of};
use crate::support::variables;

/// What a player is told when there is no way out of a seat.
const NO_ROOM: &str = "No room to get out";

/// A user's pawn, which is how scripts know the user. It is null if either has been freed.
pub fn pawn_of(user: UserId) -> Variant {
    registry::user(user).map(|user| variant_of(user.pawn())).unwrap_or_default()
}

pub fn emit_event(user: UserId, event: &UserEvent<RunHandle>) {
    let component = user.0;
    match event {
        UserEvent::StateChanged(state) => emit(component, "state_changed", vslice![*state as i64]),
        UserEvent::ControllerChanged => {
            let focus = registry::user(user).and_then(|user| user.state.borrow().focus.actor());
            if let Some(actor) = focus {
                set_highlighted(actor, user, true);
            }
            emit(component, "controller_changed", &[]);
        }
        UserEvent::Entered(actor) => emit(actor.0, "interactor_entered", &[pawn_of(user)]),
        UserEvent::Exited(actor) => emit(actor.0, "interactor_exited", &[pawn_of(user)]),
        UserEvent::Focused(actor) => {
            set_highlighted(*actor, user, true);
            emit(actor.0, "focused", &[pawn_of(user)]);
        }
        UserEvent::Unfocused(actor) => {
            set_highlighted(*actor, user, false);
            emit(actor.0, "unfocused", &[pawn_of(user)]);
        }
        UserEvent::FocusChanged(actor) => {
            emit(component, "focus_changed", &[variant_of(actor.unwrap_or_default().0)]);
        }
        UserEvent::OffersChanged(offers) => {
            emit(component, "options_changed", &[NsInteractionOption::list(offers).to_variant()]);
        }
        UserEvent::SelectionChanged(offer) => {
            let option = offer.as_ref().map(NsInteractionOption::of);
            emit(component, "option_changed", &[option.to_variant()]);
        }
        UserEvent::Pressed => emit(component, "pressed", &[]),
        UserEvent::Released => emit(component, "released", &[]),
        UserEvent::Request(request) => {
            if let Some(node) = find_object::<Node>(component).filter(|node| node.is_inside_tree())
            {
                emit(component, "server_request", &[requests::encode(&node, request).to_variant()]);
            }
        }
        UserEvent::Started(run) => {
            emit(component, "started", &[run.object.to_variant()]);
            emit_on_action_of(run, "started", &[run.object.to_variant()]);
        }
        UserEvent::Data(run, data) => {
            let arguments = [run.object.to_variant(), variables::to_variant(data)];
            emit_on_action_of(run, "data_received", &arguments);
        }
        UserEvent::Interacted(run) => emit_interacted(run),
        UserEvent::Performed(run) => {
            emit_on_action_of(run, "performed", &[variant_of(run.inner.pawn.get())]);
        }
        UserEvent::PerformedOnServer(action) => {
            emit_on_action(*action, "performed", &[pawn_of(user)]);
        }
        UserEvent::Occupied(action) => emit_on_action(*action, "occupied", &[pawn_of(user)]),
        UserEvent::Vacated(action) => emit_on_action(*action, "vacated", &[pawn_of(user)]),
        UserEvent::ReleaseRefused(action) => {
            emit(component, "release_refused", &[variant_of(action.0), NO_ROOM.to_variant()]);
        }
        UserEvent::Spent(_, action) => emit_on_action(*action, "spent", &[]),
        UserEvent::Finished(run) => emit_finished(user, run),
        UserEvent::TimerStarted(_) => {}
        UserEvent::TooDeep => {
            if let Some((user, node)) = registry::user(user).zip(find_object::<Node>(component)) {
                let message = "scripts call back into it without end, and were cut off";
                user.once.error("depth", &node, message);
            }
        }
    }
}

fn emit_interacted(run: &RunHandle) {
    let Some(offer) = run.borrow().offer.clone() else { return };
    emit_on_action_of(run, "interacted", &[variant_of(run.inner.pawn.get())]);
    let action_id = StringName::from(offer.action_id.as_str());
    let arguments = [variant_of(run.inner.pawn.get()), action_id.to_variant()];
    emit(offer.target.actor.0, "interacted", &arguments);
}

fn emit_finished(user: UserId, run: &RunHandle) {
    // A free verb's functions may refer to the run, which would then never be freed.
    run.inner.conditions.take();
    run.inner.on_complete.take();
    let arguments = [run.object.to_variant()];
    if run.borrow().status != RunStatus::Refused {
        emit_on_action_of(run, "finished", &arguments);
    }
    emit(user.0, "finished", &arguments);
    emit(object_id(&run.object), "finished", &arguments);
}

/// An actor is highlighted only for a player at this machine.
fn set_highlighted(actor: ActorId, user: UserId, has_focus: bool) {
    let Some(actor) = registry::actor(actor) else { return };
    if has_focus && registry::user(user).is_some_and(|user| user.is_local_player()) {
        actor.highlight.borrow_mut().viewers.insert(user);
    } else {
        actor.highlight.borrow_mut().viewers.remove(&user);
    }
    actor.update_highlight();
}

fn emit_on_action_of(run: &RunHandle, signal: &str, arguments: &[Variant]) {
    let Some(action) = run.borrow().action() else { return };
    emit_on_action(action, signal, arguments);
}

/// Emits a signal of an action. An actor's default action has no node, and so has no signals.
fn emit_on_action(action: ActionKey, signal: &str, arguments: &[Variant]) {
    if find_object::<NsInteractionAction>(action.0).is_some() {
        crate::network::as_on_every_peer(|| emit(action.0, signal, arguments));
    }
}

/// Emits a signal of the object with this id, if it still exists.
fn emit(object: ObjectId, signal: &str, arguments: &[Variant]) {
    if let Some(mut emitter) = find_object::<Object>(object) {
        emitter.emit_signal(signal, arguments);
    }
}
