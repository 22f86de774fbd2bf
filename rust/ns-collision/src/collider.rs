//! The shapes of one body, and the search for those that reach into a region.

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use crate::primitive::{Convex, Primitive};
use crate::shape::{is_valid_in_tree, transformed_bounds};
use crate::{Aabb, BodyId, Shape};

/// For up to this many colliders, testing each one is quicker than searching a tree.
const MAX_COLLIDERS_WITHOUT_TREE: usize = 16;

/// Identifies one shape of one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeId {
    /// The body.
    pub body: BodyId,
    /// The shape's index on the body.
    pub index: u32,
}

/// A shape, and its place on a body.
#[derive(Clone)]
pub struct Collider {
    /// The shape's index on the body. A disabled shape has no collider, so indices may be skipped.
    pub index: u32,
    /// The geometry, which many colliders may share.
    pub shape: Arc<Shape>,
    /// From the shape's space to the body's.
    pub transform: Affine3A,
}

/// All the colliders of one body. A set is never edited: a body with new shapes gets a new set.
#[derive(Clone, Default)]
pub(crate) struct ColliderSet {
    pub colliders: Vec<Collider>,
    /// The bounds of each collider, in the body's space.
    bounds: Vec<Aabb>,
    tree: Option<Bvh>,
    convex_shapes: OnceLock<Vec<Convex>>,
}

impl ColliderSet {
    /// A collider is left out if its shape is empty or its place is not finite.
    pub fn new(colliders: impl IntoIterator<Item = Collider>) -> Self {
        let mut set = Self::default();
        for collider in colliders {
            let bounds = transformed_bounds(&collider.shape.bounds(), &collider.transform);
            if is_valid_in_tree(&bounds) {
                set.bounds.push(bounds);
                set.colliders.push(collider);
            }
        }
        if set.bounds.len() > MAX_COLLIDERS_WITHOUT_TREE {
            set.tree = Some(Bvh::from_leaves(BvhBuildStrategy::Binned, &set.bounds));
        }
        set
    }

    /// The box round all the colliders, in the body's space. `None` if there are none.
    pub fn total_bounds(&self) -> Option<Aabb> {
        self.bounds.iter().copied().reduce(|all, one| all.merged(&one))
    }

    /// The convex colliders as rapier's shapes, in the body's space. They are made on first use, since
    /// building a hull is slow.
    pub fn convex_shapes(&self) -> &[Convex] {
        let to_convex = |Collider { shape, transform, .. }: &Collider| {
            Primitive::from_convex(shape, &transform.as_daffine3())?.to_convex(Vec3::ZERO)
        };
        self.convex_shapes.get_or_init(|| self.colliders.iter().filter_map(to_convex).collect())
    }

    /// The indices of the shapes whose bounds overlap `region`, which is in the body's space. If there are
    /// none, it is that of the shape whose bounds are nearest to the region's centre.
    pub fn indices_near(&self, region: &Aabb) -> Vec<u32> {
        let near: Vec<_> = self.overlapping(region, &mut Vec::new()).map(|it| it.index).collect();
        if !near.is_empty() {
            return near;
        }
        let center = region.center();
        let distance = |bounds: &Aabb| center.clamp(bounds.mins, bounds.maxs).distance(center);
        let distance_at = |position: usize| distance(&self.bounds[position]);
        let nearest = match &self.tree {
            Some(tree) => {
                let node_cost = |node: &BvhNode, _| distance(&node.aabb());
                let leaf_cost = |position: u32, _| Some(distance_at(position as usize));
                tree.find_best(f32::MAX, node_cost, leaf_cost)
                    .map(|(position, _)| position as usize)
            }
            None => {
                (0..self.bounds.len()).min_by(|a, b| distance_at(*a).total_cmp(&distance_at(*b)))
            }
        };
        nearest.map(|position| self.colliders[position].index).into_iter().collect()
    }

    /// The colliders whose bounds overlap `region`, which is in the body's space, in their own order.
    pub fn overlapping<'a>(
        &'a self,
        region: &Aabb,
        scratch: &'a mut Vec<u32>,
    ) -> impl Iterator<Item = &'a Collider> + use<'a> {
        scratch.clear();
        if let Some(tree) = &self.tree {
            scratch.extend(tree.intersect_aabb(region));
            scratch.sort_unstable();
        } else {
            for (position, bounds) in (0..).zip(&self.bounds) {
                if bounds.intersects(region) {
                    scratch.push(position);
                }
            }
        }
        scratch.iter().map(|position| &self.colliders[*position as usize])
    }
}
