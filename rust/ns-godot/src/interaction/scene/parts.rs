//! Which actor a collider belongs to, and the box round it.

use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionObject3D, CollisionPolygon3D, CollisionShape3D,
    CsgShape3D, CylinderShape3D, GridMap, Shape3D, SphereShape3D,
};
use godot::prelude::*;
use ns_interaction::{ActorId, Bounds, PartId, Target};

use super::{branch, lineage};
use crate::interaction::classes::{NsInteractableActor, NsInteractionAreaSensor};
use crate::interaction::registry::{self, HOSTS, number, object};
use crate::support::convert::ToCore;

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

/// The boxes of the colliders among `nodes`, or if there are none, the origin of `fallback`.
pub fn bounds_among(nodes: Vec<Gd<Node>>, fallback: &Gd<Node>) -> Vec<Bounds> {
    let mut all: Vec<_> = nodes.iter().filter_map(bounds_of).collect();
    if all.is_empty()
        && let Ok(node) = fallback.clone().try_cast::<Node3D>()
        && node.is_inside_tree()
    {
        all.push(Bounds::point(node.get_global_position().to_core()));
    }
    all
}

/// The box of a node that is one collision shape, and can be hit.
pub fn bounds_of(node: &Gd<Node>) -> Option<Bounds> {
    let is_solid = || {
        let body = node.get_parent().filter(|body| !is_sensor(body));
        let body = body.and_then(|body| body.try_cast::<CollisionObject3D>().ok());
        body.is_some_and(|body| body.get_collision_layer() != 0)
    };
    let local = match_class! { node.clone(),
        shape @ CollisionShape3D => {
            shape.get_shape().filter(|_| !shape.is_disabled() && is_solid()).and_then(shape_box)
        },
        polygon @ CollisionPolygon3D => {
            polygon_box(&polygon).filter(|_| !polygon.is_disabled() && is_solid())
        },
        csg @ CsgShape3D => csg.is_using_collision().then(|| csg.get_aabb()),
        grid @ GridMap => grid_box(&grid),
        _ => None,
    }?;
    let node = node.clone().try_cast::<Node3D>().ok().filter(|node| node.is_inside_tree())?;
    let pose = node.get_global_transform().to_core();
    Some(Bounds::new(pose, local.center().to_core(), local.size.to_core() / 2.0))
}

fn shape_box(shape: Gd<Shape3D>) -> Option<Aabb> {
    let upright = |radius: f32, height| Vector3::new(2.0 * radius, height, 2.0 * radius);
    let size = match_class! { shape.clone(),
        cuboid @ BoxShape3D => cuboid.get_size(),
        sphere @ SphereShape3D => Vector3::splat(2.0 * sphere.get_radius()),
        capsule @ CapsuleShape3D => upright(capsule.get_radius(), capsule.get_height()),
        cylinder @ CylinderShape3D => upright(cylinder.get_radius(), cylinder.get_height()),
        // The engine keeps this mesh until the shape changes.
        _ => return Some(shape.get_debug_mesh()?.get_aabb()),
    };
    Some(Aabb::new(-size / 2.0, size))
}

fn polygon_box(polygon: &CollisionPolygon3D) -> Option<Aabb> {
    let depth = polygon.get_depth();
    let edge = |point: &Vector2| {
        Aabb::new(Vector3::new(point.x, point.y, -depth / 2.0), Vector3::BACK * depth)
    };
    polygon.get_polygon().as_slice().iter().map(edge).reduce(Aabb::merge)
}

fn grid_box(grid: &GridMap) -> Option<Aabb> {
    let size = grid.get_cell_size();
    let cell = |cell| Aabb::new(grid.map_to_local(cell) - size / 2.0, size);
    grid.get_used_cells().iter_shared().map(cell).reduce(Aabb::merge)
}

/// A user's area sensor is no part of the actor by which others revive or search that user.
fn is_sensor(node: &Gd<Node>) -> bool {
    let is_one = |node: Gd<Node>| node.try_cast::<NsInteractionAreaSensor>().is_ok();
    lineage(node).take(2).any(is_one)
}
