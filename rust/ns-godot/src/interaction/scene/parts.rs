//! Which actor a collider belongs to.

use godot::classes::{CollisionObject3D, CsgShape3D, GridMap};
use godot::prelude::*;
use ns_interaction::{ActorId, PartId, Target};

use super::{branch, lineage};
use crate::interaction::classes::{NsInteractableActor, NsInteractionAreaSensor};
use crate::interaction::registry::{self, HOSTS, number, object};

/// The actor that the node belongs to: the first that a walk up the tree meets, or passes as the
/// child of a host.
pub fn actor_of(node: &Gd<Node>) -> Option<ActorId> {
    if !node.is_inside_tree() {
        return None;
    }
    lineage(node).find_map(|ancestor| claimant(&ancestor, node))
}

/// The actor that `holder` is or hosts. Of several, the one nearest to `node`.
fn claimant(holder: &Gd<Node>, node: &Gd<Node>) -> Option<ActorId> {
    if registry::actor(number(holder)).is_some() {
        return Some(ActorId(number(holder)));
    }
    let hosted = HOSTS.with(|hosts| hosts.of(number(holder)));
    let position = |number| object::<Node3D>(number).map(|node| node.get_global_position());
    let distance = |actor: &u64| {
        position(*actor).zip(position(number(node))).map_or(0.0, |(a, b)| a.distance_to(b))
    };
    hosted.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(ActorId)
}

/// The collider as a target, if it belongs to an actor.
pub fn target_of_collider(collider: &Gd<Node>) -> Option<Target> {
    let actor = actor_of(collider).filter(|_| !is_sensor(collider))?;
    Some(Target { actor, part: Some(PartId(number(collider))) })
}

/// What a script means by a node: an actor or a host stands for the whole actor, and anything else
/// for that part of the actor that it belongs to.
pub fn target_of(node: &Gd<Node>) -> Option<Target> {
    if node.clone().try_cast::<NsInteractableActor>().is_ok() {
        return Some(ActorId(number(node)).into());
    }
    let whole = node.is_inside_tree().then(|| claimant(node, node)).flatten();
    whole.map(Target::from).or_else(|| target_of_collider(node))
}

/// The nodes of `root`'s branch that belong to `actor`.
pub fn members(root: &Gd<Node>, actor: ActorId) -> Vec<Gd<Node>> {
    let enters = |node: &Gd<Node>| {
        let is_own =
            |other| other == actor || HOSTS.with(|hosts| hosts.of(number(node))).contains(&actor.0);
        claimant(node, node).is_none_or(is_own)
    };
    let mut nodes = branch(root, enters);
    if HOSTS.with(|hosts| hosts.of(number(root))).len() > 1 {
        nodes.retain(|node| actor_of(node) == Some(actor));
    }
    nodes
}

/// Whether there is anything to hit below the node.
pub fn has_colliders(node: &Gd<Node>) -> bool {
    branch(node, |node| !is_sensor(node)).into_iter().any(|node| {
        match_class! { node,
            _ @ CollisionObject3D => true,
            _ @ GridMap => true,
            csg @ CsgShape3D => csg.is_using_collision(),
            _ => false,
        }
    })
}

/// The children of a body that several actors share out, or that host an actor themselves.
pub fn shared_shapes(body: &Gd<Node>) -> Vec<Gd<Node>> {
    let hosted = |node: &Gd<Node>| HOSTS.with(|hosts| hosts.of(number(node))).len();
    let is_shared = hosted(body) > 1;
    body.get_children().iter_shared().filter(|child| is_shared || hosted(child) > 0).collect()
}

/// A user's area sensor is no part of the actor by which others revive or search that user.
pub(super) fn is_sensor(node: &Gd<Node>) -> bool {
    let is_one = |node: Gd<Node>| node.try_cast::<NsInteractionAreaSensor>().is_ok();
    lineage(node).take(2).any(is_one)
}
