//! Saves and loads one actor.

use std::rc::Rc;

use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use ns_interaction::SavedActor;

use super::links::ActorLink;
use super::removals;

/// How deep the containers in a synced property may be nested. It also stops one that holds itself.
const MAX_DEPTH: u32 = 32;

/// The name and encoded value of each synced property.
pub fn synced_values(actor: &ActorLink) -> Vec<(String, Vec<u8>)> {
    let settings = actor.state.borrow().settings.clone();
    let read = |name: &String| {
        let host = actor.host()?;
        let value = host.get(name);
        let fault = match value.get_type() {
            VariantType::NIL if !has_property(&host, name) => "the host has no such property",
            _ if !is_plain(&value, MAX_DEPTH) => "it must hold plain data",
            _ => return Some((name.clone(), var_to_bytes(&value).to_vec())),
        };
        let message = format!("synced_properties cannot name \"{name}\": {fault}");
        actor.once.error(name, &actor.node.get::<Node>()?, message);
        None
    };
    settings.synced_properties.iter().filter_map(read).collect()
}

/// Sets those of `values` that are synced properties here. None is decoded as an object.
pub fn set_synced_values(actor: &ActorLink, values: &[(String, Vec<u8>)]) {
    let settings = actor.state.borrow().settings.clone();
    for (name, bytes) in values {
        if let Some(mut host) = actor.host().filter(|_| settings.synced_properties.contains(name)) {
            host.set(name, &bytes_to_var(&PackedByteArray::from(bytes.as_slice())));
        }
    }
}

/// Whether the value means the same in another game: it is no object, and holds none.
fn is_plain(value: &Variant, depth: u32) -> bool {
    let is_plain = |inner: &Variant| depth > 0 && is_plain(inner, depth - 1);
    match value.get_type() {
        VariantType::OBJECT | VariantType::CALLABLE | VariantType::SIGNAL | VariantType::RID => {
            false
        }
        VariantType::ARRAY => value.to::<AnyArray>().iter_shared().all(|item| is_plain(&item)),
        VariantType::DICTIONARY => {
            let pairs = value.to::<AnyDictionary>();
            pairs.iter_shared().all(|(key, item)| is_plain(&key) && is_plain(&item))
        }
        _ => true,
    }
}

fn has_property(host: &Gd<Node>, name: &str) -> bool {
    let is_it =
        |property: VarDictionary| property.get("name").is_some_and(|own| own.to_string() == name);
    host.is_instance_valid() && host.get_property_list().iter_shared().any(is_it)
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
