//! Remembers what the game has removed from its levels, so that it stays removed in a saved level
//! and on the clients.
//!
//! A game may free an actor's host or any node above it, or take one out of the tree first. In each
//! case a *branch* leaves its parent, the *holder*. The engine does not say which node heads that
//! branch, but by the time that a node emits `tree_exited`, it is the node's topmost ancestor.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::classes::{NsInteractableActor, NsInteractionComponent};
use super::links::ActorLink;
use super::registry::{self, number, object};
use super::scene::{branch, is_within, lineage};

/// A branch that has left its holder.
#[derive(Clone, Copy)]
struct Removal {
    /// The node at its top.
    top: u64,
    /// A pawn comes and goes with its player, so a saved level says nothing of it.
    has_pawn: bool,
    /// How many actors it has.
    actor_count: usize,
}

/// A child that a holder has lost.
pub struct LostChild {
    pub name: String,
    /// The child's number, which is the same under each parent that it has had.
    pub number: u64,
    /// False if it has only moved to another parent, or is a pawn.
    pub stays_removed: bool,
}

thread_local! {
    /// For each holder, the branches that it has lost, by their names.
    static REMOVALS: RefCell<BTreeMap<u64, BTreeMap<String, Removal>>> = RefCell::default();
}

/// Notes the removal that a node is part of. To be called while it exits the tree.
pub fn watch_exit(node: &Gd<Node>) {
    let old_lineage: Vec<u64> = lineage(node).map(|node| number(&node)).collect();
    let on_exited = move |_: &[&Variant]| _ = note_exit(&old_lineage);
    let on_exited = Callable::from_fn("note_removal", on_exited);
    node.clone().connect_flags("tree_exited", &on_exited, ConnectFlags::ONE_SHOT);
}

/// `old_lineage` is a node that has just left the tree, and the ancestors that it had there.
fn note_exit(old_lineage: &[u64]) -> Option<()> {
    let node = object::<Node>(*old_lineage.first()?).filter(|node| !node.is_inside_tree())?;
    let top = lineage(&node).last()?;
    let height = old_lineage.iter().position(|ancestor| *ancestor == number(&top))?;
    let holder = object::<Node>(*old_lineage.get(height + 1)?)?;
    let removal = record(&holder, &top);
    let actor = registry::actor(number(&node))?;
    // It may only be changing its parent, so the clients are not told until it is freed.
    if is_taken_pickup(&actor, &top, removal) {
        actor.taken_from.set(Some((number(&holder), height)));
    }
    Some(())
}

/// Tells the clients of a pickup that was taken out of the tree, and is now being freed.
pub fn notice_freeing(actor: &ActorLink) {
    if let Some((holder, height)) = actor.taken_from.take() {
        object::<Node>(holder).inspect(|holder| actor.bury(holder, height));
    }
}

/// Tells the clients of a pickup that a script has queued for deletion.
pub fn notice_if_taken(actor: &ActorLink) {
    let Some(node) = actor.node.get::<Node>() else { return };
    let Some(top) = lineage(&node).filter(|node| node.is_queued_for_deletion()).last() else {
        return;
    };
    if top.get_parent().is_some_and(|holder| is_taken_pickup(actor, &top, record(&holder, &top))) {
        remove(&top);
    }
}

/// Frees a branch for good, here and on the clients.
pub fn remove(top: &Gd<Node>) {
    if !top.is_queued_for_deletion() {
        top.clone().queue_free();
    }
    let Some(holder) = top.get_parent() else { return };
    record(&holder, top);
    for node in branch(top, |_| true) {
        let height = lineage(&node).take_while(|ancestor| ancestor != top).count();
        if let Ok(actor) = node.try_cast::<NsInteractableActor>() {
            let link = registry::actor(number(&actor)).unwrap_or_else(|| actor.bind().link());
            link.bury(&holder, height);
        }
    }
}

/// Frees a branch that a loaded state does not have, unless it is a client's copy of the server's.
/// Returns an actor that it was kept for.
pub fn remove_for_load(top: &Gd<Node>) -> Option<Rc<ActorLink>> {
    let nodes = branch(top, |_| true);
    let actors: Vec<_> = nodes.iter().filter_map(|node| registry::actor(number(node))).collect();
    let follower = actors.iter().find(|actor| actor.follows_server()).cloned();
    if follower.is_none() && !actors.iter().any(|actor| actor.postpone_removal(top)) {
        remove(top);
    }
    follower
}

/// Notes a branch that is queued for deletion, and so has not left the tree yet.
pub fn note_queued(top: &Gd<Node>) {
    top.get_parent().inspect(|holder| _ = record(holder, top));
}

/// The nodes at or below `root` that have lost a child.
pub fn holders_within(root: &Gd<Node>) -> Vec<Gd<Node>> {
    let holders: Vec<u64> = REMOVALS.with_borrow(|all| all.keys().copied().collect());
    holders.into_iter().filter_map(object).filter(|holder| is_within(holder, root)).collect()
}

/// The children that `holder`, a part of the level `root`, has lost.
pub fn lost_children(holder: &Gd<Node>, root: &Gd<Node>) -> Vec<LostChild> {
    let removals = REMOVALS.with_borrow(|all| all.get(&number(holder)).cloned());
    let describe = |(name, removal): (String, Removal)| {
        let top = object::<Node>(removal.top).filter(|top| !top.is_queued_for_deletion());
        let has_moved = top.is_some_and(|top| top.is_inside_tree() || is_within(&top, root));
        LostChild { name, number: removal.top, stays_removed: !has_moved && !removal.has_pawn }
    };
    removals.into_iter().flatten().map(describe).collect()
}

/// Notes that the branch under `top` leaves `holder`. Every actor in it asks, so it is read only once.
fn record(holder: &Gd<Node>, top: &Gd<Node>) -> Removal {
    let name = top.get_name().to_string();
    let known = REMOVALS.with_borrow(|all| all.get(&number(holder))?.get(&name).copied());
    if let Some(known) = known.filter(|known| known.top == number(top)) {
        return known;
    }
    let nodes = branch(top, |_| true);
    let removal = Removal {
        top: number(top),
        has_pawn: nodes.iter().any(is_a::<NsInteractionComponent>),
        actor_count: nodes.iter().filter(|node| is_a::<NsInteractableActor>(node)).count(),
    };
    let is_new_holder = REMOVALS.with_borrow_mut(|all| {
        let is_new_holder = !all.contains_key(&number(holder));
        all.entry(number(holder)).or_default().insert(name, removal);
        // Holders that have been freed are swept out ever more seldom as the list grows.
        if is_new_holder && all.len().is_power_of_two() {
            all.retain(|holder, _| object::<Node>(*holder).is_some());
        }
        is_new_holder
    });
    if is_new_holder {
        watch_holder(holder);
    }
    removal
}

/// A holder may be removed in its turn, with no actor left in it to tell of that.
fn watch_holder(holder: &Gd<Node>) {
    let id = number(holder);
    let on_exiting = move |_: &[&Variant]| _ = object::<Node>(id).inspect(watch_exit);
    holder.clone().connect("tree_exiting", &Callable::from_fn("watch_exit", on_exiting));
}

/// Whether a branch is one used object, and not a level, which each peer unloads by itself.
fn is_taken_pickup(actor: &ActorLink, top: &Gd<Node>, removal: Removal) -> bool {
    let was_used = actor.actions().iter().any(|action| action.state.borrow().state.used > 0);
    let Some(host) = actor.host().filter(|_| was_used && !removal.has_pawn) else { return false };
    let is_scenery = |node: &Gd<Node>| {
        let classes = ["PhysicsBody3D", "GridMap", "CSGShape3D", "Viewport"];
        classes.iter().any(|class| node.is_class(*class))
    };
    is_within(top, &host)
        || removal.actor_count == 1 && !branch(top, |node| *node != host).iter().any(is_scenery)
}

fn is_a<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}
