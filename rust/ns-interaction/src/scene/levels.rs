//! Saves and loads every actor of a level, and what has been removed from it.
//!
//! A saved level names nodes by their paths from its root. A [`LevelIndex`] works those paths out,
//! in a form that is the same in every game. A load then takes three steps:
//!
//! 1. Remove the nodes that the saved level had lost.
//! 2. Load each saved actor.
//! 3. List what could not be matched, for warnings.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ns_core::ObjectId;

use super::{InteractionScene, NodeKind, SceneActor, branch, removals};
use crate::{ActorId, SavedLevel, stable_names};

/// Joins the paths of a removed node that has had several parents. No node's name can hold it.
const PATH_SEPARATOR: &str = ":";

/// The state of every actor below `root`, and the nodes that have been removed. Scripts may run.
pub fn save_level(game: &impl InteractionScene, root: ObjectId) -> SavedLevel {
    let index = LevelIndex::new(game, root);
    let mut paths_by_node = BTreeMap::<ObjectId, Vec<String>>::new();
    for (path, node) in index.removed {
        paths_by_node.entry(node).or_default().push(path);
    }
    let mut removed: Vec<_> = paths_by_node.values().map(|it| it.join(PATH_SEPARATOR)).collect();
    removed.sort_unstable();
    let actors = index.actors.into_iter().map(|(path, actor)| (path, actor.save())).collect();
    SavedLevel { actors, freed_hosts: Vec::new(), removed }
}

/// Loads all that matches, and returns a warning for each kind of thing that does not. Scripts may
/// run.
///
/// A client leaves alone the actors that follow the server. The error is the first of those.
pub fn load_level(
    game: &impl InteractionScene,
    root: ObjectId,
    saved: &SavedLevel,
) -> Result<Vec<String>, ActorId> {
    let index = LevelIndex::new(game, root);
    let mut progress = LoadProgress::default();
    index.remove_lost_nodes(saved, &mut progress);
    index.load_actors(saved, &mut progress);
    if let Some(follower) = progress.followers.first() {
        return Err(*follower);
    }
    let warnings = [
        warning(
            &progress.missing_actors,
            "saved actor(s)",
            "are not in the level: load into a fresh copy of it, after spawning what the game had \
             spawned",
        ),
        warning(
            &progress.missing_removed_nodes,
            "removed node(s)",
            "are not in the level: if they are spawned later, they will be back",
        ),
        warning(
            &index.unsaved_actors(&progress),
            "actor(s) of the level",
            "are not in the saved state, and stay as they are",
        ),
        unmatched_parts_warning(&progress.unmatched_parts),
    ];
    Ok(warnings.into_iter().flatten().collect())
}

/// The warning about saved actions and synced properties that their actor does not have.
pub(super) fn unmatched_parts_warning(names: &[String]) -> Option<String> {
    warning(names, "saved action(s) or synced value(s)", "no longer exist, and were not loaded")
}

fn warning(names: &[String], kind: &str, fault: &str) -> Option<String> {
    Some(format!("{} {kind}, such as \"{}\", {fault}", names.len(), names.first()?))
}

/// What a load has done so far, and what it could not do.
#[derive(Default)]
struct LoadProgress {
    removed: BTreeSet<ObjectId>,
    loaded: BTreeSet<ActorId>,
    /// The actors that were left alone because they follow the server.
    followers: Vec<ActorId>,
    missing_removed_nodes: Vec<String>,
    missing_actors: Vec<String>,
    unmatched_parts: Vec<String>,
}

/// The nodes of a level that a saved state can name, by paths that are the same in every game.
struct LevelIndex<'a, G> {
    game: &'a G,
    root: ObjectId,
    /// The actors, the holders that have lost a child, and all nodes above those.
    nodes: BTreeMap<String, ObjectId>,
    /// The actors, in the order of the tree.
    actors: Vec<(String, Rc<SceneActor<G>>)>,
    /// The nodes that have been removed, by the paths that they had.
    removed: BTreeMap<String, ObjectId>,
}

impl<'a, G: InteractionScene> LevelIndex<'a, G> {
    fn new(game: &'a G, root: ObjectId) -> Self {
        let mut leaves = branch(game, root, None);
        leaves.retain(|node| game.node_kind(*node) == NodeKind::Actor);
        let holders: Vec<_> = game.scene_state().removals.borrow().keys().copied().collect();
        leaves.extend(holders.into_iter().filter(|holder| game.is_within(*holder, root)));
        let mut wanted = BTreeSet::new();
        for leaf in leaves {
            for node in game.tree().ancestry(leaf).take_while(|node| *node != root) {
                // A branch that is queued for deletion has not left the tree, and so is not logged yet.
                if wanted.insert(node)
                    && game.is_queued_for_deletion(node)
                    && let Some(holder) = game.tree().parent(node)
                {
                    removals::record(game, holder, node);
                }
            }
        }
        let mut index = Self {
            game,
            root,
            nodes: BTreeMap::new(),
            actors: Vec::new(),
            removed: BTreeMap::new(),
        };
        index.add(root, ".".to_owned(), &wanted);
        index
    }

    /// Adds a node, the `wanted` nodes below it, and the children that those have lost.
    fn add(&mut self, node: ObjectId, path: String, wanted: &BTreeSet<ObjectId>) {
        let game = self.game;
        if let Some(actor) = game.node_as_actor(node) {
            self.actors.push((path.clone(), actor));
        }
        let mut children = game.children(node);
        children.retain(|child| wanted.contains(child) && !game.is_queued_for_deletion(*child));
        let child_names: Vec<_> = children.iter().map(|child| game.node_name(*child)).collect();
        let lost_children =
            game.scene_state().removals.borrow().get(&node).cloned().unwrap_or_default();

        // A lost child keeps its rank among the siblings that the engine has named.
        let all_names = child_names.iter().chain(lost_children.keys());
        let stable = stable_names(all_names.map(String::as_str));
        let path_of = |name: &str| match path.as_str() {
            "." => stable[name].clone(),
            path => format!("{path}/{}", stable[name]),
        };
        for (child, name) in children.iter().zip(&child_names) {
            self.add(*child, path_of(name), wanted);
        }
        let tree = game.tree();
        let stays = |node| !game.is_queued_for_deletion(node);
        for (name, lost) in &lost_children {
            let has_new_place = tree.is_in_tree(lost.top) || game.is_within(lost.top, self.root);
            let has_moved = has_new_place && stays(lost.top);
            let was_spawned_again = tree.find(node, name).is_some_and(stays);
            if !has_moved && !was_spawned_again && !lost.has_pawn {
                self.removed.insert(path_of(name), lost.top);
            }
        }
        self.nodes.insert(path, node);
    }

    fn remove_lost_nodes(&self, saved: &SavedLevel, progress: &mut LoadProgress) {
        for path in &saved.freed_hosts {
            let host = self.find_actor(path).and_then(|actor| self.game.host_of(actor.id()));
            self.remove_nodes(host.as_slice(), path, progress);
        }
        for paths in &saved.removed {
            let nodes = paths.split(PATH_SEPARATOR).filter_map(|path| self.find(path));
            let nodes: Vec<_> = nodes.filter(|node| *node != self.root).collect();
            self.remove_nodes(&nodes, paths, progress);
        }
    }

    /// Removes the `nodes` that were found for one entry of a saved level, which lists `paths`.
    fn remove_nodes(&self, nodes: &[ObjectId], paths: &str, progress: &mut LoadProgress) {
        for node in nodes {
            progress.removed.insert(*node);
            progress.followers.extend(removals::remove_for_load(self.game, *node));
        }
        let mut paths = paths.split(PATH_SEPARATOR);
        if nodes.is_empty() && !paths.clone().any(|path| self.is_gone_already(path)) {
            progress.missing_removed_nodes.extend(paths.next().map(str::to_owned));
        }
    }

    /// Whether there is a known reason why the level has no node at `path`.
    fn is_gone_already(&self, path: &str) -> bool {
        let ancestor_paths = path.match_indices('/').map(|(end, _)| &path[..end]);
        let was_removed = ancestor_paths.chain([path]).any(|it| self.removed.contains_key(it));
        // A level outside the tree may be a duplicate of the played one, which lacks the node too.
        // That does not explain a node that the engine named, which the game must spawn.
        let may_be_duplicate = !self.game.tree().is_in_tree(self.root) && !path.contains('@');
        was_removed || may_be_duplicate
    }

    fn load_actors(&self, saved: &SavedLevel, progress: &mut LoadProgress) {
        for (path, saved_actor) in &saved.actors {
            match self.find_actor(path) {
                None => progress.missing_actors.push(path.clone()),
                Some(actor) if actor.follows_server() => progress.followers.push(actor.id()),
                Some(actor) => {
                    progress.loaded.insert(actor.id());
                    for name in actor.load_matching(saved_actor) {
                        progress.unmatched_parts.push(format!("{path}:{name}"));
                    }
                }
            }
        }
    }

    /// The paths of the level's actors that have been neither loaded nor removed.
    fn unsaved_actors(&self, progress: &LoadProgress) -> Vec<String> {
        let game = self.game;
        let is_going = |node| game.is_queued_for_deletion(node) || progress.removed.contains(&node);
        let is_unsaved = |actor: ActorId| {
            !progress.loaded.contains(&actor)
                && game.tree().exists(actor.0)
                && !game.tree().ancestry(actor.0).any(is_going)
        };
        let unsaved = self.actors.iter().filter(|(_, actor)| is_unsaved(actor.id()));
        unsaved.map(|(path, _)| path.clone()).collect()
    }

    /// The node at a saved path.
    fn find(&self, path: &str) -> Option<ObjectId> {
        let tree = self.game.tree();
        if let Some(node) = self.nodes.get(path) {
            return tree.exists(*node).then_some(*node);
        }
        // The first format wrote the engine's own names. A path must not lead out of the level.
        let leads_down = path.split('/').all(|name| !name.is_empty() && name != "..");
        if leads_down { tree.find(self.root, path) } else { None }
    }

    fn find_actor(&self, path: &str) -> Option<Rc<SceneActor<G>>> {
        let node = self.find(path).filter(|node| !self.game.is_queued_for_deletion(*node))?;
        self.game.node_as_actor(node)
    }
}
