//! Saves and loads every actor of a level, and what has been removed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{SavedLevel, stable_names};

use super::classes::NsInteractableActor;
use super::links::ActorLink;
use super::registry::number;
use super::scene::{branch, lineage};
use super::{removals, saving};
use crate::support::report;

/// Joins the paths of a removed node that has had several parents. No node's name can hold it.
const PATH_SEPARATOR: &str = ":";

/// The parts of a level that a saved state can name, by paths that are the same in every game.
#[derive(Default)]
struct Index {
    /// The actors, and the nodes that lead to an actor or have lost one.
    nodes: BTreeMap<String, Gd<Node>>,
    /// The actors, in the order of the tree.
    actors: Vec<(String, Rc<ActorLink>)>,
    /// The number of the node that has been removed from each of these paths.
    removed: BTreeMap<String, u64>,
}

impl Index {
    fn of(root: &Gd<Node>) -> Self {
        let mut ends = branch(root, |_| true);
        ends.retain(|node| node.clone().try_cast::<NsInteractableActor>().is_ok());
        ends.extend(removals::holders_within(root));
        let mut relevant = BTreeSet::new();
        for node in ends.iter().flat_map(|end| lineage(end).take_while(|node| node != root)) {
            if relevant.insert(number(&node)) && node.is_queued_for_deletion() {
                removals::note_queued(&node);
            }
        }
        let mut index = Self::default();
        index.add(root, ".".to_owned(), root, &relevant);
        index
    }

    /// Adds a node and the `relevant` ones below it.
    fn add(&mut self, node: &Gd<Node>, path: String, root: &Gd<Node>, relevant: &BTreeSet<u64>) {
        if let Ok(actor) = node.clone().try_cast::<NsInteractableActor>() {
            self.actors.push((path.clone(), actor.bind().link()));
        }
        let children: Vec<_> = (node.get_children().iter_shared())
            .filter(|child| relevant.contains(&number(child)) && !child.is_queued_for_deletion())
            .map(|child| (child.get_name().to_string(), child))
            .collect();
        let lost = removals::lost_children(node, root);
        let names = children.iter().map(|(name, _)| name).chain(lost.iter().map(|it| &it.name));
        let names = stable_names(names.map(String::as_str));
        let path_of = |name: &str| match path.as_str() {
            "." => names[name].clone(),
            path => format!("{path}/{}", names[name]),
        };
        for (name, child) in &children {
            self.add(child, path_of(name), root, relevant);
        }
        for child in lost.iter().filter(|child| child.stays_removed) {
            // What has been spawned again under its old name is not gone.
            let successor = node.get_node_or_null(&child.name);
            if successor.is_none_or(|successor| successor.is_queued_for_deletion()) {
                self.removed.insert(path_of(&child.name), child.number);
            }
        }
        self.nodes.insert(path, node.clone());
    }

    /// The node at a saved path. The first format wrote the engine's own names.
    fn find(&self, root: &Gd<Node>, path: &str) -> Option<Gd<Node>> {
        let is_below_root = !path.split('/').any(|name| ["", ".."].contains(&name));
        let by_name =
            || (is_below_root && root.is_instance_valid()).then(|| root.get_node_or_null(path))?;
        self.nodes.get(path).cloned().or_else(by_name).filter(Gd::is_instance_valid)
    }

    fn find_actor(&self, root: &Gd<Node>, path: &str) -> Option<Rc<ActorLink>> {
        let actor = self.find(root, path)?.try_cast::<NsInteractableActor>().ok()?;
        (!actor.is_queued_for_deletion()).then(|| actor.bind().link())
    }

    /// Whether the node at `path`, or one above it, has been removed here.
    fn has_removed(&self, path: &str) -> bool {
        let above = path.match_indices('/').map(|(end, _)| &path[..end]);
        above.chain([path]).any(|path| self.removed.contains_key(path))
    }
}

pub fn save_level(root: &Gd<Node>) -> SavedLevel {
    let Index { actors, removed, .. } = Index::of(root);
    let actors = actors.into_iter().map(|(path, actor)| (path, saving::save_actor(&actor)));
    let mut paths_by_node = BTreeMap::<u64, Vec<String>>::new();
    for (path, node) in removed {
        paths_by_node.entry(node).or_default().push(path);
    }
    let mut removed: Vec<_> =
        paths_by_node.into_values().map(|paths| paths.join(PATH_SEPARATOR)).collect();
    removed.sort_unstable();
    SavedLevel { actors: actors.collect(), gone: Vec::new(), removed }
}

/// Loads what matches, and warns of each kind of thing that does not. Returns false if it has left
/// out an actor that follows the server.
pub fn load_level(root: &Gd<Node>, level: &SavedLevel) -> bool {
    let index = Index::of(root);
    let find_host = |path: &str| index.find_actor(root, path)?.host();
    let find_branch = |path: &str| index.find(root, path).filter(|node| node != root);
    let hosts = level.gone.iter().map(|path| (path, Vec::from_iter(find_host(path))));
    let branches = (level.removed.iter())
        .map(|paths| (paths, paths.split(PATH_SEPARATOR).filter_map(find_branch).collect()));
    let is_outside_tree = !root.is_inside_tree();
    // A level outside the tree may be a duplicate of the played one, which lacks the node too.
    let is_already_gone =
        |path: &str| index.has_removed(path) || is_outside_tree && !path.contains('@');
    let mut followers = Vec::new();
    let mut going = BTreeSet::new();
    let mut not_removed = Vec::new();
    for (paths, nodes) in hosts.chain(branches) {
        going.extend(nodes.iter().map(number));
        followers.extend(nodes.iter().filter_map(removals::remove_for_load));
        if nodes.is_empty() && !paths.split(PATH_SEPARATOR).any(is_already_gone) {
            not_removed.extend(paths.split(PATH_SEPARATOR).next().map(str::to_owned));
        }
    }

    let mut loaded = BTreeSet::new();
    let mut missing = Vec::new();
    let mut unmatched_parts = Vec::new();
    for (path, saved) in &level.actors {
        let Some(actor) = index.find_actor(root, path) else {
            missing.push(path.clone());
            continue;
        };
        if actor.follows_server() {
            followers.push(actor);
            continue;
        }
        loaded.insert(actor.id());
        let unmatched = saving::load_actor(&actor, saved);
        unmatched_parts.extend(unmatched.iter().map(|name| format!("{path}:{name}")));
    }
    if let Some(follower) = followers.first() {
        follower.warn_of_refused_load("load_level()");
        return false;
    }
    let is_unsaved = |actor: &ActorLink| {
        let goes = |node: Gd<Node>| node.is_queued_for_deletion() || going.contains(&number(&node));
        let stays = |node| !lineage::<Node>(&node).any(goes);
        !loaded.contains(&actor.id()) && actor.node.get().is_some_and(stays)
    };
    let unsaved = index.actors.iter().filter(|(_, actor)| is_unsaved(actor));
    let unsaved: Vec<_> = unsaved.map(|(path, _)| path.clone()).collect();

    let advice = "load into a fresh copy of it, after spawning what the game had spawned";
    warn(root, &missing, "saved actor(s)", &format!("are not in the level: {advice}"));
    warn(
        root,
        &not_removed,
        "removed node(s)",
        "are not in the level: if they are spawned later, they will be back",
    );
    warn(
        root,
        &unsaved,
        "actor(s) of the level",
        "are not in the saved state, and stay as they are",
    );
    warn_of_unmatched_parts(root, &unmatched_parts);
    true
}

/// Warns of the saved actions and synced properties that an actor does not have.
pub fn warn_of_unmatched_parts(node: &Gd<Node>, names: &[String]) {
    warn(node, names, "saved action(s) or synced value(s)", "no longer exist, and were not loaded");
}

fn warn(node: &Gd<Node>, names: &[String], kind: &str, fault: &str) {
    if let [first, ..] = names {
        report::warning(node, format!("{} {kind}, such as \"{first}\", {fault}", names.len()));
    }
}
