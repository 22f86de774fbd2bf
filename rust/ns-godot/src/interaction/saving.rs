//! Saves and loads actors and levels, and remembers the pickups that are gone.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use ns_interaction::{SavedActor, SavedLevel};

use super::classes::{NsInteractableActor, NsInteractionComponent};
use super::links::ActorLink;
use super::registry::{number, object};
use super::scene::{branch, is_doomed, is_within};
use crate::support::report;

/// How deep the containers in a synced property may be nested. It also stops one that holds itself.
const MAX_DEPTH: u32 = 32;

thread_local! {
    /// For each node that held a spent pickup, the paths from it to the actors that are gone.
    static GONE: RefCell<BTreeMap<u64, BTreeSet<String>>> = RefCell::default();
}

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
pub fn load_actor(actor: &Rc<ActorLink>, saved: &SavedActor) {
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
    free_if_spent(actor);
}

/// Frees the host of an actor that is set to go when spent, and is.
pub fn free_if_spent(actor: &ActorLink) {
    let may_go = actor.state.borrow().settings.free_when_spent;
    if may_go && actor.actions().iter().all(|action| action.state.borrow().is_spent()) {
        free_host(actor);
    }
}

/// Counts a host as a spent pickup if a script is freeing it after a use. A pawn is no pickup, and
/// nor is what goes with its level.
pub fn notice_if_taken(actor: &ActorLink) {
    let Some(host) = actor.host().filter(|host| host.is_queued_for_deletion()) else { return };
    let is_component = |node: Gd<Node>| node.try_cast::<NsInteractionComponent>().is_ok();
    if actor.actions().iter().any(|action| action.state.borrow().state.used > 0)
        && host.get_parent().is_some_and(|holder| !is_doomed(&holder))
        && !host.get_children().iter_shared().any(is_component)
    {
        free_host(actor);
    }
}

pub fn free_host(actor: &ActorLink) {
    let Some((mut host, node)) = actor.host().zip(actor.node.get::<Node>()) else { return };
    if !host.is_queued_for_deletion() {
        host.queue_free();
    }
    let Some(holder) = host.get_parent() else { return };
    actor.bury(&holder);
    let path = holder.get_path_to(&node).to_string();
    // A name that the engine made up will not be there in the next game.
    if host.get_name().to_string().starts_with('@') {
        return;
    }
    GONE.with_borrow_mut(|gone| {
        gone.entry(number(&holder)).or_default().insert(path);
        // Holders that have been freed are swept out ever more seldom as the list grows.
        if gone.len().is_power_of_two() {
            gone.retain(|holder, _| object::<Node>(*holder).is_some());
        }
    });
}

pub fn save_level(root: &Gd<Node>) -> SavedLevel {
    let nodes = branch(root, |node| !node.is_queued_for_deletion()).into_iter();
    let actors = nodes.filter_map(|node| node.try_cast::<NsInteractableActor>().ok());
    let actors: Vec<_> =
        actors.map(|actor| (root.get_path_to(&actor).to_string(), actor.bind().link())).collect();
    let mut gone = BTreeSet::new();
    GONE.with_borrow(|all| {
        for (holder, paths) in all {
            if let Some(holder) = object::<Node>(*holder).filter(|holder| is_within(holder, root)) {
                let prefix = format!("{}/", root.get_path_to(&holder));
                let prefix = prefix.trim_start_matches("./");
                gone.extend(paths.iter().map(|path| format!("{prefix}{path}")));
            }
        }
    });
    // A pickup that was spawned again under its old name is not gone.
    for (path, _) in &actors {
        gone.remove(path);
    }
    let actors = actors.into_iter().map(|(path, actor)| (path, save_actor(&actor))).collect();
    SavedLevel { actors, gone: gone.into_iter().collect() }
}

pub fn load_level(root: &Gd<Node>, level: &SavedLevel) {
    let find = |path: &str| {
        let node = root.is_instance_valid().then(|| root.get_node_or_null(path))??;
        let actor = node.try_cast::<NsInteractableActor>().ok()?;
        Some(actor.bind().link())
    };
    level.gone.iter().filter_map(|path| find(path)).for_each(|actor| free_host(&actor));
    let mut missing = Vec::new();
    for (path, saved) in &level.actors {
        match find(path) {
            Some(actor) => load_actor(&actor, saved),
            None => missing.push(path),
        }
    }
    if let [first, ..] = missing[..] {
        let count = missing.len();
        let message = format!(
            "{count} saved actor(s), such as \"{first}\", are not in the level: load into a fresh \
             copy of it, after spawning what the game had spawned"
        );
        report::warning(root, message);
    }
}
