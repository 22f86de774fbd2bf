//! A triangle mesh that can be searched as soon as it is made.
//!
//! A bounding volume tree over a million triangles takes most of a second to build, and even a copy
//! of them would stall a frame. So the triangles stay in their owner's buffer, and are indexed in steps:
//!
//! 1. [`Mesh::new`] makes one quick pass, which notes the bounds of each block of 64 triangles.
//! 2. The first search starts to build the tree. A large mesh leaves that to a worker thread.
//! 3. Until the tree is ready, a search scans the blocks that overlap its region.
//!
//! The scan and the tree find the same triangles in the same order, so it makes no difference to a
//! search when the worker finishes.

use std::sync::{Arc, Once, OnceLock};

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use super::Workers;
use super::triangle_bounds::{block_bounds, triangle_bounds};
use crate::Aabb;

/// The number of triangles in a block.
const BLOCK_SIZE: usize = 64;
/// A tree over this many triangles takes about a millisecond to build, so it needs no worker.
const MAX_SMALL_MESH_SIZE: usize = 2048;

/// A set of triangles. It is a surface, and has no inside.
pub struct Mesh {
    triangles: Arc<dyn AsRef<[[Vec3; 3]]> + Send + Sync>,
    pub(crate) is_two_sided: bool,
    block_bounds: Vec<Aabb>,
    tree: Arc<OnceLock<Bvh>>,
    start_of_build: Once,
    /// The threads that build and free the tree. With `None`, the first search builds it.
    workers: Option<Arc<Workers>>,
}

impl Mesh {
    /// A mesh that is solid from the front of each triangle, or from both sides. Each triangle's
    /// corners are clockwise, as seen from its front.
    pub fn new(
        triangles: impl AsRef<[[Vec3; 3]]> + Send + Sync + 'static,
        is_two_sided: bool,
    ) -> Self {
        Self {
            block_bounds: triangles.as_ref().chunks(BLOCK_SIZE).map(block_bounds).collect(),
            triangles: Arc::new(triangles),
            is_two_sided,
            tree: Arc::default(),
            start_of_build: Once::new(),
            workers: None,
        }
    }

    /// Lets `workers` build and free the tree if the mesh is large, so that no search waits for that.
    #[must_use]
    pub fn with_workers(mut self, workers: Arc<Workers>) -> Self {
        if self.triangles().len() > MAX_SMALL_MESH_SIZE {
            self.workers = Some(workers);
        }
        self
    }

    /// Whether the tree is ready.
    pub fn is_indexed(&self) -> bool {
        self.tree.get().is_some()
    }

    pub(crate) fn bounds(&self) -> Aabb {
        self.block_bounds.iter().fold(Aabb::new_invalid(), |all, block| all.merged(block))
    }

    pub(crate) fn triangles(&self) -> &[[Vec3; 3]] {
        (*self.triangles).as_ref()
    }

    /// Fills `found` with the numbers of the triangles whose bounds overlap `region`, in rising order.
    pub(crate) fn find_triangles(&self, region: &Aabb, found: &mut Vec<u32>) {
        self.start_of_build.call_once(|| self.start_building_tree());
        found.clear();
        match self.tree.get() {
            Some(tree) => {
                found.extend(tree.intersect_aabb(region));
                found.sort_unstable();
            }
            None => self.scan_blocks(region, found),
        }
    }

    /// The number of the triangle with the lowest `cost`, or `None` if the tree is not ready.
    ///
    /// `lower_bound` must give, for any box, a cost that no triangle inside that box is below.
    pub(crate) fn cheapest_triangle(
        &self,
        lower_bound: impl Fn(&Aabb) -> f32,
        cost: impl Fn(usize) -> Option<f32>,
    ) -> Option<usize> {
        let node_cost = |node: &BvhNode, _| lower_bound(&node.aabb());
        let leaf_cost = |number: u32, _| cost(number as usize);
        let (number, _) = self.tree.get()?.find_best(f32::MAX, node_cost, leaf_cost)?;
        Some(number as usize)
    }

    fn scan_blocks(&self, region: &Aabb, found: &mut Vec<u32>) {
        for (block, bounds) in self.block_bounds.iter().enumerate() {
            if !bounds.intersects(region) {
                continue;
            }
            let numbered = self.triangles().iter().enumerate();
            for (number, triangle) in numbered.skip(block * BLOCK_SIZE).take(BLOCK_SIZE) {
                if triangle_bounds(*triangle).intersects(region) {
                    found.push(number as u32);
                }
            }
        }
    }

    fn start_building_tree(&self) {
        let triangles = self.triangles.clone();
        let tree = self.tree.clone();
        let build = move || {
            tree.get_or_init(|| build_tree((*triangles).as_ref()));
        };
        match &self.workers {
            Some(workers) => workers.spawn(build),
            None => build(),
        }
    }
}

impl Drop for Mesh {
    /// Freeing a large tree takes milliseconds too, so that is also left to a worker.
    fn drop(&mut self) {
        if let Some(workers) = &self.workers {
            let tree = std::mem::take(&mut self.tree);
            workers.spawn(move || drop(tree));
        }
    }
}

/// A tree over all the finite triangles.
fn build_tree(triangles: &[[Vec3; 3]]) -> Bvh {
    let mut leaves: Vec<_> = triangles.iter().copied().map(triangle_bounds).enumerate().collect();
    leaves.retain(|(_, bounds)| bounds.mins.x <= bounds.maxs.x);
    if leaves.len() > 2 {
        return Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
    }
    // Given only one or two leaves, `from_iter` ignores their numbers and calls them 0 and 1.
    let mut tree = Bvh::new();
    for (number, bounds) in leaves {
        tree.insert(bounds, number as u32);
    }
    tree
}
