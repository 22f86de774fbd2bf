//! Passes the rules' events on to the game's scripts, with all that must happen before and after
//! each.
//!
//! A client must get its signals in the server's order, and must find the state that led to each.
//! So the server sends an actor's changes just before the event that they belong to, and does not
//! wait for the end of the tick. A handler may then change the actor again, so it is also marked as
//! changed.
//!
//! Any handler may free any node, so each step looks its user or actor up afresh.

use std::rc::Rc;

use super::{InteractionScene, SceneActor, removals};
use crate::{ActorId, RunStatus, UserEvent, UserId};

/// Handles an event that the rules have emitted. Scripts may run.
pub fn dispatch_event<G: InteractionScene>(game: &G, user: UserId, event: UserEvent<G::Run>) {
    let signal = || game.signal(user, &event);
    match &event {
        UserEvent::Request(request) => {
            if let Some(user) = game.scene_user(user)
                && !user.has_own_transport.get()
            {
                user.send_request(request.clone());
            }
            signal();
        }
        UserEvent::Started(run) | UserEvent::Data(run, _) => {
            if let Some(actor) = actor_of_run(game, run) {
                actor.mark_changed();
            }
            signal();
        }
        UserEvent::Interacted(run) => {
            signal();
            finish_success(game, user, run);
        }
        UserEvent::Occupied(action) => {
            publish_now(game.actor_of_action(*action));
            match game.scene_user(user) {
                Some(user) => user.sit_down(*action, signal),
                None => signal(),
            }
        }
        UserEvent::Vacated(action) => {
            publish_now(game.actor_of_action(*action));
            // When a seat and its user go together, as at the end of a level, nobody needs to know.
            let signal_unless_both_go = || {
                if game.is_in_play(user.0) || game.is_in_play(action.0) {
                    signal();
                }
            };
            match game.scene_user(user) {
                Some(user) => user.get_up(*action, signal_unless_both_go),
                None => signal_unless_both_go(),
            }
        }
        UserEvent::Spent(actor, action) => {
            if let Some(actor) = game.scene_actor(*actor) {
                actor.send_spent(*action);
            }
            signal();
            if let Some(host) = game.scene_actor(*actor).and_then(|actor| actor.spent_host()) {
                removals::remove(game, host);
            }
        }
        UserEvent::Finished(run) => {
            let has_started = run.borrow().status != RunStatus::Refused;
            publish_now(actor_of_run(game, run).filter(|_| has_started));
            if let Some(user) = game.scene_user(user) {
                user.send_ending(run);
            }
            signal();
        }
        UserEvent::TimerStarted(actor) => {
            if let Some(actor) = game.scene_actor(*actor) {
                actor.update_ticking();
            }
        }
        _ => signal(),
    }
}

/// Once the handlers of `Interacted` have changed the game: tells every peer of the success, and
/// then removes a pickup that those handlers have queued for deletion.
fn finish_success<G: InteractionScene>(game: &G, user: UserId, run: &G::Run) {
    let action = run.borrow().action();
    if let Some((actor, action)) = actor_of_run(game, run).zip(action) {
        actor.send_performed(action, user);
    }
    game.signal(user, &UserEvent::Performed(run.clone()));
    if let Some(actor) = actor_of_run(game, run) {
        removals::remove_if_taken(&actor);
    }
}

/// Sends an actor's changes at once, so that the clients hear even of a slot that is taken and freed
/// within one tick.
fn publish_now<G: InteractionScene>(actor: Option<Rc<SceneActor<G>>>) {
    if let Some(actor) = actor {
        actor.publish();
        actor.mark_changed();
    }
}

fn actor_of_run<G: InteractionScene>(game: &G, run: &G::Run) -> Option<Rc<SceneActor<G>>> {
    game.scene_actor(ActorId(run.borrow().target?))
}
