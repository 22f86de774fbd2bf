//! The box round a collider, to which reach and aim are measured.

use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionObject3D, CollisionPolygon3D, CollisionShape3D,
    CsgShape3D, CylinderShape3D, GridMap, Shape3D, SphereShape3D,
};
use godot::prelude::*;
use ns_interaction::{Bounds, List};

use super::is_shape;
use super::parts::is_sensor;
use crate::interaction::registry::number;
use crate::support::convert::ToCore;

/// The boxes of the colliders among `nodes`, or if there are none, the origin of `fallback`.
pub fn bounds_among(nodes: Vec<Gd<Node>>, fallback: &Gd<Node>) -> List<Bounds> {
    let mut all: List<_> = nodes.iter().filter_map(bounds_of).collect();
    if all.is_empty()
        && let Ok(node) = fallback.clone().try_cast::<Node3D>()
        && node.is_inside_tree()
    {
        all.push(Bounds::point(node.get_global_position().to_core()));
    }
    all
}

/// The box of a collider that can be hit.
pub fn bounds_of(node: &Gd<Node>) -> Option<Bounds> {
    let bounds = placed_box(node)?;
    let body = if is_shape(node) { node.get_parent()? } else { node.clone() };
    let is_solid = match body.clone().try_cast::<CollisionObject3D>() {
        Ok(object) => object.get_collision_layer() != 0 && !is_sensor(&body),
        Err(_) => !is_shape(node),
    };
    is_solid.then_some(bounds)
}

/// The box of the shapes that the node itself has switched on, whatever their layers.
pub fn placed_box(node: &Gd<Node>) -> Option<Bounds> {
    let local = match_class! { node.clone(),
        shape @ CollisionShape3D => {
            shape.get_shape().filter(|_| !shape.is_disabled()).and_then(shape_box)
        },
        polygon @ CollisionPolygon3D => polygon_box(&polygon).filter(|_| !polygon.is_disabled()),
        body @ CollisionObject3D => own_shapes_box(body),
        csg @ CsgShape3D => csg.is_using_collision().then(|| csg.get_aabb()),
        grid @ GridMap => grid_box(&grid),
        _ => None,
    }?;
    let node = node.clone().try_cast::<Node3D>().ok().filter(|node| node.is_inside_tree())?;
    let pose = node.get_global_transform().to_core();
    Some(Bounds::new(pose, local.center().to_core(), local.size.to_core() / 2.0))
}

/// The box of the shapes that have no node of their own, such as the capsule of a `KCC`.
fn own_shapes_box(body: Gd<CollisionObject3D>) -> Option<Aabb> {
    let is_own = |owner: &u32| {
        body.shape_owner_get_owner(*owner).is_none_or(|node| number(&node) == number(&body))
            && !body.is_shape_owner_disabled(*owner)
    };
    let owners = body.get_shape_owners();
    let owners = owners.as_slice().iter().map(|owner| owner.cast_unsigned()).filter(is_own);
    let shapes = owners.flat_map(|owner| {
        (0..body.shape_owner_get_shape_count(owner)).map(move |index| (owner, index))
    });
    let boxes = shapes.filter_map(|(owner, index)| {
        let local = shape_box(body.shape_owner_get_shape(owner, index)?)?;
        Some(body.shape_owner_get_transform(owner) * local)
    });
    boxes.reduce(Aabb::merge)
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
