//! Works out which actor a node belongs to.
//!
//! A node belongs to the first actor that a walk up the tree comes to. That is an ancestor which is
//! an actor, or an ancestor which is the host of one. If one host has several actors, as a panel
//! with several buttons does, each of its shapes belongs to the actor that is nearest in space.

use godot::classes::{CollisionObject3D, CsgShape3D, GridMap};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{ActorId, PartId, SmallList, Target};

use super::{children, is_a, memo, walk};
use crate::interaction::classes::{NsInteractableActor, NsInteractionAreaSensor};
use crate::interaction::registry;
use crate::support::ids::{find_object, object_id};
use crate::support::tree::self_and_ancestors;

/// The actor that a node belongs to.
pub fn actor_of(node: &Gd<Node>) -> Option<ActorId> {
    let ask = || {
        let start = node.is_inside_tree().then(|| node.clone());
        self_and_ancestors(start).find_map(|ancestor| actor_at(&ancestor, node))
    };
    memo::remembered(|memo| &memo.actor_of, object_id(node), ask)
}

/// The actor that `ancestor` is, or is the host of. Of several, it is the one nearest to `node`.
fn actor_at(ancestor: &Gd<Node>, node: &Gd<Node>) -> Option<ActorId> {
    let id = ActorId(object_id(ancestor));
    if registry::actor(id).is_some() {
        return Some(id);
    }
    let position_of = |id| Some(find_object::<Node3D>(id)?.get_global_position());
    let distance_to = |actor: &ObjectId| match (position_of(*actor), position_of(object_id(node))) {
        (Some(actor), Some(node)) => actor.distance_to(node),
        _ => 0.0,
    };
    let hosted = actors_hosted_by(ancestor).into_iter();
    hosted.min_by(|a, b| distance_to(a).total_cmp(&distance_to(b))).map(ActorId)
}

fn actors_hosted_by(node: &Gd<Node>) -> SmallList<ObjectId> {
    registry::get().actors_by_host.of(object_id(node))
}

/// A collider as a target, if it belongs to an actor.
pub fn target_of_collider(collider: &Gd<Node>) -> Option<Target> {
    let actor = actor_of(collider)?;
    (!is_sensor(collider)).then(|| Target { actor, part: Some(PartId(object_id(collider))) })
}

/// The target that a script means by a node. An actor or a host stands for the whole actor. Any
/// other node stands for that part of the actor that it belongs to.
pub fn target_of(node: &Gd<Node>) -> Option<Target> {
    if is_a::<NsInteractableActor>(node) {
        return Some(ActorId(object_id(node)).into());
    }
    if node.is_inside_tree()
        && let Some(actor) = actor_at(node, node)
    {
        return Some(actor.into());
    }
    target_of_collider(node)
}

/// The nodes at or below `root` that belong to `actor`. Only the children that `children_of` gives count.
pub fn nodes_of_actor(
    root: &Gd<Node>,
    actor: ActorId,
    children_of: impl Fn(&Gd<Node>) -> Vec<Gd<Node>>,
) -> Vec<Gd<Node>> {
    let is_not_anothers = |node: &Gd<Node>| {
        actor_at(node, node)
            .is_none_or(|other| other == actor || actors_hosted_by(node).contains(&actor.0))
    };
    let mut nodes =
        walk(root, |node| children_of(node).into_iter().filter(is_not_anothers).collect());
    if is_shared(root) {
        nodes.retain(|node| actor_of(node) == Some(actor));
    }
    nodes
}

/// Whether a ray could hit anything at or below a node.
pub fn has_colliders(node: &Gd<Node>) -> bool {
    let is_collider = match_class! { node.clone(),
        _ @ CollisionObject3D => true,
        _ @ GridMap => true,
        csg @ CsgShape3D => csg.is_using_collision(),
        _ => false,
    };
    let counts = |child: &Gd<Node>| !is_a::<NsInteractionAreaSensor>(child);
    is_collider || children(node).filter(counts).any(|child| has_colliders(&child))
}

/// Whether any of a body's shapes is the host of an actor.
pub fn has_hosting_shapes(body: &Gd<Node>) -> bool {
    !registry::get().hosting_shapes.first_of(object_id(body), 1).is_empty()
}

/// Whether a body belongs to an actor, or has a shape that is the host of one.
pub fn has_any_actor(body: &Gd<Node>) -> bool {
    actor_of(body).is_some() || has_hosting_shapes(body)
}

pub fn is_host(node: &Gd<Node>) -> bool {
    !actors_hosted_by(node).is_empty()
}

/// Whether a body has several actors, so that each of its shapes may belong to another.
pub fn is_shared(body: &Gd<Node>) -> bool {
    actors_hosted_by(body).len() > 1
}

/// Whether a node in the tree is an area sensor, or a shape of one. A pawn may have an actor, by which others
/// revive or search it, and its sensor is no part of that.
pub(super) fn is_sensor(node: &Gd<Node>) -> bool {
    is_area_sensor(node) || node.get_parent().is_some_and(|parent| is_area_sensor(&parent))
}

fn is_area_sensor(node: &Gd<Node>) -> bool {
    registry::get().sensors.get(object_id(node)).is_some_and(|sensor| !sensor.is_view)
}
