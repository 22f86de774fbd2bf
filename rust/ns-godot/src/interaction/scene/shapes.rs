//! Reads the shapes of colliders from their nodes. Reach, sight and aim are measured to these.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{IVec3, Vec3};
use godot::classes::{
    CollisionObject3D, CollisionPolygon3D, CollisionShape3D, CsgShape3D, GridMap, Shape3D,
};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape, Shape};
use ns_core::ObjectId;
use ns_interaction::{ActorId, SmallList};

use super::large_bodies::{OtherChildrenCache, all_owners};
use super::parts::{is_sensor, nodes_of_actor};
use super::{is_shape, walk};
use crate::interaction::registry;
use crate::stepper::Space;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};

/// A region with more cells than this is not searched cell by cell: the grid's own list is used.
const MAX_SEARCHED_CELLS: f32 = 4096.0;

/// The triangles of each CSG node, with the mesh that it drew when they were copied. The drawn mesh
/// is replaced whenever the collision is, so it tells when a copy is out of date.
pub type CsgCache = RefCell<BTreeMap<ObjectId, (Rid, Arc<Shape>)>>;

/// Reads the shapes of nodes in one physics space.
pub struct ShapeReader {
    pub space: Rc<Space>,
    /// Of a `GridMap` or a large body, only the shapes near this region are read, or else the nearest one.
    pub region: Aabb,
    pub other_children: Rc<OtherChildrenCache>,
}

impl ShapeReader {
    /// The shapes at or below `root` that belong to `actor`, or if there are none, the origin of `fallback`.
    pub fn shapes_of_actor(
        &self,
        root: &Gd<Node>,
        actor: ActorId,
        fallback: &Gd<Node>,
    ) -> SmallList<PlacedShape> {
        self.shapes_among(&nodes_of_actor(root, actor, |node| self.children_near(node)), fallback)
    }

    /// The shapes at or below `root`, or if there are none, its origin.
    pub fn shapes_of_branch(&self, root: &Gd<Node>) -> SmallList<PlacedShape> {
        self.shapes_among(&walk(root, |node| self.children_near(node)), root)
    }

    /// The shapes of the colliders among `nodes`, or if there are none, the origin of `fallback`.
    fn shapes_among(&self, nodes: &[Gd<Node>], fallback: &Gd<Node>) -> SmallList<PlacedShape> {
        let mut all: SmallList<_> =
            nodes.iter().flat_map(|node| self.hittable_shapes_of(node)).collect();
        if all.is_empty()
            && let Ok(node) = fallback.clone().try_cast::<Node3D>()
            && node.is_inside_tree()
        {
            all.push(PlacedShape::point(node.get_global_position().to_core()));
        }
        all
    }

    /// The shapes of a collider, if it is on any layer.
    pub fn hittable_shapes_of(&self, node: &Gd<Node>) -> SmallList<PlacedShape> {
        let shapes = self.shapes_of(node);
        if shapes.is_empty() || is_hittable(node) { shapes } else { SmallList::new() }
    }

    /// The shapes of a body or an area and of its children, whatever its layers.
    pub fn shapes_of_body(&self, body: &Gd<Node>) -> SmallList<PlacedShape> {
        match body.clone().try_cast::<CollisionObject3D>() {
            Ok(body) => self.shapes_by_owner(&body, all_owners(&body), |_| true),
            Err(_) => SmallList::new(),
        }
    }

    /// The shapes that the node itself has switched on, whatever their layers.
    pub fn shapes_of(&self, node: &Gd<Node>) -> SmallList<PlacedShape> {
        if !node.is_inside_tree() {
            return SmallList::new();
        }
        let is_this_node = |owner| owner == object_id(node);
        match_class! { node.clone(),
            collider @ CollisionShape3D => match collider.get_shape() {
                Some(shape) if !collider.is_disabled() => {
                    SmallList::from_iter([self.place(&shape, collider.get_global_transform())])
                }
                _ => SmallList::new(),
            },
            // A polygon's convex shapes can only be read through its body.
            polygon @ CollisionPolygon3D => match polygon.get_parent().map(Gd::try_cast) {
                Some(Ok(body)) => self.shapes_by_owner(&body, self.owners_near(&body), is_this_node),
                _ => SmallList::new(),
            },
            // These are the shapes that have no node of their own, such as the capsule of a `KCC`.
            body @ CollisionObject3D => self.shapes_by_owner(&body, self.owners_near(&body), is_this_node),
            csg @ CsgShape3D => csg_shape(csg).into_iter().collect(),
            grid @ GridMap => self.shapes_of_grid(&grid),
            _ => SmallList::new(),
        }
    }

    /// The shapes of `owners` that are switched on, and whose owner `is_wanted` accepts by its id. A
    /// shape with no owner counts as the body's own.
    fn shapes_by_owner(
        &self,
        body: &Gd<CollisionObject3D>,
        owners: Vec<u32>,
        is_wanted: impl Fn(ObjectId) -> bool,
    ) -> SmallList<PlacedShape> {
        let mut shapes = SmallList::new();
        for owner in owners {
            let node =
                body.shape_owner_get_owner(owner).map_or(object_id(body), |node| object_id(&node));
            if !is_wanted(node) || crate::mirror::is_shape_owner_disabled(body, owner) {
                continue;
            }
            let pose = body.get_global_transform() * body.shape_owner_get_transform(owner);
            let indices = 0..body.shape_owner_get_shape_count(owner);
            let resources = indices.filter_map(|index| body.shape_owner_get_shape(owner, index));
            shapes.extend(resources.map(|resource| self.place(&resource, pose)));
        }
        shapes
    }

    /// The shapes of a grid's cells near the region, or if there are none, those of its nearest
    /// cell.
    fn shapes_of_grid(&self, grid: &Gd<GridMap>) -> SmallList<PlacedShape> {
        let Some((low, high)) = self.cell_range(grid) else { return SmallList::new() };
        let shapes_of =
            |cell: IVec3| self.shapes_of_cell(grid, Vector3i::new(cell.x, cell.y, cell.z));
        let mut shapes = SmallList::new();
        let cell_count = (high.as_vec3() - low.as_vec3() + 1.0).element_product();
        if cell_count <= MAX_SEARCHED_CELLS {
            for x in low.x..=high.x {
                for y in low.y..=high.y {
                    shapes.extend((low.z..=high.z).flat_map(|z| shapes_of(IVec3::new(x, y, z))));
                }
            }
        }
        if !shapes.is_empty() {
            return shapes;
        }

        // The region is empty or too large, so the grid's list of its used cells is searched.
        let used = grid.get_used_cells();
        let used: Vec<_> =
            used.iter_shared().map(|cell| IVec3::new(cell.x, cell.y, cell.z)).collect();
        let is_in_range = |cell: &IVec3| cell.cmpge(low).all() && cell.cmple(high).all();
        shapes.extend(used.iter().copied().filter(is_in_range).flat_map(shapes_of));
        if !shapes.is_empty() {
            return shapes;
        }

        // No cell is near. The nearest one still tells how far away the grid is.
        let middle = low.as_vec3().midpoint(high.as_vec3());
        let distance = |cell: &IVec3| cell.as_vec3().distance_squared(middle);
        let nearest = used.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.map(shapes_of).unwrap_or_default()
    }

    /// The first and the last of the cells that touch the region, with one more on each side, since
    /// a cell's shapes may stick out of it. `None` for a grid that is scaled to nothing.
    fn cell_range(&self, grid: &GridMap) -> Option<(IVec3, IVec3)> {
        let Aabb { mins, maxs } = self.region;
        let region = godot::builtin::Aabb::new(mins.to_engine(), (maxs - mins).to_engine());
        let to_local = grid.get_global_transform().to_core().inverse();
        if !to_local.is_finite() {
            return None;
        }
        let local = to_local.to_engine() * region;
        let cell_size = grid.get_cell_size().to_core();
        let low = (local.position.to_core() / cell_size).floor() - 1.0;
        let high = (local.end().to_core() / cell_size).floor() + 1.0;
        Some((low.as_ivec3(), high.as_ivec3()))
    }

    fn shapes_of_cell(&self, grid: &Gd<GridMap>, cell: Vector3i) -> SmallList<PlacedShape> {
        let item = grid.get_cell_item(cell);
        if item == GridMap::INVALID_CELL_ITEM {
            return SmallList::new();
        }
        // The engine logs an error for an item that the library does not have.
        let library =
            grid.get_mesh_library().filter(|library| library.get_item_list().contains(item));
        let Some(library) = library else { return SmallList::new() };
        let basis = grid.get_cell_item_basis(cell).scaled(Vector3::splat(grid.get_cell_scale()));
        let pose = grid.get_global_transform() * Transform3D::new(basis, grid.map_to_local(cell));
        // The list has a shape and then its transform, for each of the item's shapes.
        let listed: Vec<_> = library.get_item_shapes(item).iter_shared().collect();
        let place = |[shape, offset]: &[Variant; 2]| {
            Some(self.place(&shape.try_to().ok()?, pose * offset.try_to::<Transform3D>().ok()?))
        };
        listed.as_chunks().0.iter().filter_map(place).collect()
    }

    /// The collision scene's copy of a shape resource, at a pose.
    fn place(&self, resource: &Gd<Shape3D>, pose: Transform3D) -> PlacedShape {
        let shape = self.space.collision().shape_of(resource);
        PlacedShape { shape, pose: pose.to_core() }
    }
}

/// Whether a collider is on any layer, and is not part of an area sensor.
fn is_hittable(node: &Gd<Node>) -> bool {
    let is_shape = is_shape(node);
    let body = if is_shape { node.get_parent() } else { Some(node.clone()) };
    body.is_some_and(|body| match body.clone().try_cast::<CollisionObject3D>() {
        Ok(object) => object.get_collision_layer() != 0 && !is_sensor(&body),
        Err(_) => !is_shape,
    })
}

/// The shape of a CSG node. Only the root of a CSG tree has collision, and that is of the whole
/// tree.
fn csg_shape(mut csg: Gd<CsgShape3D>) -> Option<PlacedShape> {
    if !csg.is_using_collision() || !csg.is_root_shape() {
        return None;
    }
    let pose = csg.get_global_transform().to_core();
    let drawn_mesh = csg.get_base();
    let registry = registry::get();
    let mut cache = registry.csg_cache.borrow_mut();
    if let Some((copied_mesh, shape)) = cache.get(&object_id(&csg))
        && *copied_mesh == drawn_mesh
    {
        return Some(PlacedShape { shape: shape.clone(), pose });
    }
    let corners = csg.bake_collision_shape()?.get_faces();
    let triangles = corners.as_slice().as_chunks().0.iter();
    let triangles: Vec<[Vec3; 3]> = triangles.map(|corners| corners.map(ToCore::to_core)).collect();
    let shape = Arc::new(crate::mirror::mesh_shape(triangles, false));
    cache.retain(|node, _| find_object::<Node>(*node).is_some());
    cache.insert(object_id(&csg), (drawn_mesh, shape.clone()));
    Some(PlacedShape { shape, pose })
}
