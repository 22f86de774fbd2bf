//! Saves and loads one actor.

use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::SavedActor;

use super::links::ActorLink;
use super::removals;
use crate::support::synced_properties::{self, EncodedValue, SyncedValue};

/// The name and encoded value of each synced property.
pub fn synced_values(actor: &ActorLink) -> Vec<(String, EncodedValue)> {
    let settings = actor.state.borrow().settings.clone();
    let read = |name: &String| match EncodedValue::read(&actor.host()?, name) {
        Ok(value) => Some((name.clone(), value)),
        Err(message) => {
            actor.once.error(name, &actor.node.get::<Node>()?, message);
            None
        }
    };
    settings.synced_properties.iter().filter_map(read).collect()
}

/// Sets those of `values` that are synced properties here.
pub fn set_synced_values(actor: &ActorLink, values: &[(String, EncodedValue)]) {
    let settings = actor.state.borrow().settings.clone();
    for (name, value) in values {
        if let Some(host) = actor.host().filter(|_| settings.synced_properties.contains(name)) {
            synced_properties::write(&host, name, value);
        }
    }
}

pub fn save_actor(actor: &ActorLink) -> SavedActor {
    let actions = actor.actions();
    let actions = actions.iter().map(|action| action.state.borrow());
    let actions = actions.map(|action| (action.id.to_string(), action.state)).collect();
    let is_enabled = actor.state.borrow().is_enabled;
    SavedActor { is_enabled, actions, properties: synced_values(actor) }
}

/// What the state does not name stays as it is, so a game can gain actions between versions.
/// Returns the names of the saved actions and properties that the actor does not have.
pub fn load_actor(actor: &Rc<ActorLink>, saved: &SavedActor) -> Vec<String> {
    let was_restoring = actor.is_restoring.replace(true);
    set_synced_values(actor, &saved.properties);
    actor.is_restoring.set(was_restoring);
    actor.state.borrow_mut().is_enabled = saved.is_enabled;
    for action in actor.actions().iter() {
        let mut action = action.state.borrow_mut();
        if let Some((_, state)) = saved.actions.iter().find(|(id, _)| action.id == id.as_str()) {
            action.restore(*state);
        }
    }
    actor.update_stepping();
    actor.touch_all();
    if let Some(host) = spent_host(actor) {
        removals::remove_for_load(&host);
    }

    let settings = actor.state.borrow().settings.clone();
    let actions = saved.actions.iter().map(|(id, _)| id).filter(|id| actor.action(id).is_none());
    let properties = saved.properties.iter().map(|(name, _)| name);
    let properties = properties.filter(|name| !settings.synced_properties.contains(name));
    actions.chain(properties).cloned().collect()
}

/// Frees the host of an actor that is set to go when spent, and is.
pub fn free_if_spent(actor: &ActorLink) {
    spent_host(actor).inspect(removals::remove);
}

fn spent_host(actor: &ActorLink) -> Option<Gd<Node>> {
    let may_go = actor.state.borrow().settings.free_when_spent;
    let must_go = may_go && actor.actions().iter().all(|action| action.state.borrow().is_spent());
    must_go.then(|| actor.host())?
}
