//! Remembers what the game has removed from its levels, so that it stays removed in a saved level
//! and on the clients.
//!
//! A game may free an actor's host or any node above it, or take one out of the tree first. In each
//! case a *branch* of nodes leaves its parent, which is called the *holder*. Every such branch is
//! logged for saving. Only a branch that is a used *pickup* is also removed on the clients, since
//! each peer unloads a level by itself.

use std::collections::BTreeMap;

use ns_core::ObjectId;
use ns_net::Role;
use ns_net::level::Place;

use super::{InteractionScene, NodeKind, SceneActor, branch};
use crate::ActorId;

/// For each holder: the branches that it has lost, by their names.
pub(super) type RemovalLog = BTreeMap<ObjectId, BTreeMap<String, RemovedBranch>>;

#[derive(Clone, Copy)]
pub(super) struct RemovedBranch {
    /// The node at the top of the branch.
    pub top: ObjectId,
    /// A pawn comes and goes with its player, so a saved level says nothing of it.
    pub has_pawn: bool,
    actor_count: usize,
}

/// Where a used pickup was, before the game took it out of the tree.
#[derive(Clone, Copy)]
pub(super) struct TakenPickup {
    pub holder: ObjectId,
    /// How many of the actor's ancestors left the tree with it.
    pub height: usize,
}

/// Logs the removal that has taken a node out of the tree. `old_ancestry` is that node, its parent
/// and so on up, as they were while it was in the tree.
pub fn record_exit(game: &impl InteractionScene, old_ancestry: &[ObjectId]) {
    let tree = game.tree();
    let Some(&node) = old_ancestry.first() else { return };
    if !tree.exists(node) || tree.is_in_tree(node) {
        return;
    }
    // The engine does not say which node heads the branch. But that node has lost its parent by
    // now, so it is the topmost ancestor.
    let top = game.tree().ancestry(node).last().unwrap_or(node);
    let Some(height) = old_ancestry.iter().position(|ancestor| *ancestor == top) else { return };
    let Some(&holder) = old_ancestry.get(height + 1).filter(|it| tree.exists(**it)) else { return };
    let removed = record(game, holder, top);

    // The branch may only be changing its parent, so the clients are not told until it is freed.
    if let Some(actor) = game.scene_actor(ActorId(node))
        && is_used_pickup(&actor, removed)
    {
        actor.taken_pickup.set(Some(TakenPickup { holder, height }));
    }
}

/// The places of the branches with actors that the game has removed from any level, apart from pawns.
pub fn removed_nodes(game: &impl InteractionScene) -> Vec<Place> {
    let mut places = Vec::new();
    for (holder, lost) in game.scene_state().removals.borrow().iter() {
        let is_gone = |it: &RemovedBranch| !it.has_pawn && !game.tree().is_in_tree(it.top);
        let names = lost.iter().filter(|(_, branch)| is_gone(branch)).map(|(name, _)| name);
        places.extend(names.map(|name| Place { parent: *holder, name: name.clone() }));
    }
    places
}

/// Removes an actor on the clients too, if it is a used pickup that a script has queued for
/// deletion.
pub(super) fn remove_if_taken<G: InteractionScene>(actor: &SceneActor<G>) {
    let game = &actor.game;
    let queued =
        game.tree().ancestry(actor.id().0).filter(|node| game.is_queued_for_deletion(*node));
    if let Some(top) = queued.last()
        && let Some(holder) = game.tree().parent(top)
        && is_used_pickup(actor, record(game, holder, top))
    {
        remove(game, top);
    }
}

/// Frees the branch under `top` for good, here and on the clients.
pub(crate) fn remove(game: &impl InteractionScene, top: ObjectId) {
    if !game.is_queued_for_deletion(top) {
        game.queue_free(top);
    }
    let Some(holder) = game.tree().parent(top) else { return };
    record(game, holder, top);
    for node in branch(game, top, None) {
        if let Some(actor) = game.node_as_actor(node) {
            let height = game.tree().ancestry(node).take_while(|ancestor| *ancestor != top).count();
            actor.remove_from_clients(holder, height);
        }
    }
}

/// Frees a branch that a loaded state does not have.
///
/// A client must keep a branch with an actor that follows the server, and that actor is returned.
/// If the server has yet to say whether it has one of the actors, the removal waits for its answer.
pub(crate) fn remove_for_load(game: &impl InteractionScene, top: ObjectId) -> Option<ActorId> {
    let nodes = branch(game, top, None).into_iter();
    let actors: Vec<_> = nodes.filter_map(|node| game.scene_actor(ActorId(node))).collect();
    if let Some(follower) = actors.iter().find(|actor| actor.follows_server()) {
        return Some(follower.id());
    }
    match actors.iter().find(|actor| actor.network.role() == Role::Waiting) {
        Some(undecided) => undecided.replication.postponed_removals.borrow_mut().push(top),
        None => remove(game, top),
    }
    None
}

/// Logs that the branch under `top` leaves `holder`. Every actor in the branch calls this, but only
/// the first call reads the branch.
pub(super) fn record(
    game: &impl InteractionScene,
    holder: ObjectId,
    top: ObjectId,
) -> RemovedBranch {
    let state = game.scene_state();
    let mut log = state.removals.borrow_mut();
    let name = game.node_name(top);
    let logged = log.get(&holder).and_then(|lost| lost.get(&name));
    if let Some(logged) = logged.filter(|logged| logged.top == top) {
        return *logged;
    }

    let kinds: Vec<_> = branch(game, top, None).into_iter().map(|it| game.node_kind(it)).collect();
    let removed = RemovedBranch {
        top,
        has_pawn: kinds.contains(&NodeKind::User),
        actor_count: kinds.iter().filter(|kind| **kind == NodeKind::Actor).count(),
    };
    let is_new_holder = !log.contains_key(&holder);
    log.entry(holder).or_default().insert(name, removed);
    if is_new_holder {
        // Freed holders are swept out each time that the log has doubled.
        if log.len().is_power_of_two() {
            log.retain(|holder, _| game.tree().exists(*holder));
        }
        // The holder may be removed in its turn, with no actor left in it to tell of that.
        game.watch_exits(holder);
    }
    removed
}

/// Whether a removed branch is one object that has been used, as opposed to a part of a level. That
/// is so if it lies within the actor's host, or has no other actor and no scenery outside the host.
fn is_used_pickup<G: InteractionScene>(actor: &SceneActor<G>, removed: RemovedBranch) -> bool {
    let game = &actor.game;
    let was_used = actor.actions().iter().any(|(_, action)| action.borrow().state.used > 0);
    if !was_used || removed.has_pawn {
        return false;
    }
    let Some(host) = game.host_of(actor.id()) else { return false };
    if game.is_within(removed.top, host) {
        return true;
    }
    let is_scenery = |node| game.node_kind(node) == NodeKind::Scenery;
    removed.actor_count == 1 && !branch(game, removed.top, Some(host)).into_iter().any(is_scenery)
}
