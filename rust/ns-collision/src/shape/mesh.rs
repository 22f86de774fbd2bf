//! A triangle mesh, searchable from the moment that it is made.
//!
//! A tree over a million triangles takes most of a second to build, and even copying them would
//! stall a frame. So the triangles stay in their owner's buffer, and a large mesh is indexed in steps:
//!
//! 1. One pass notes the bounds of each block of triangles. Searches scan the blocks that overlap.
//! 2. Each tick in which the mesh is searched copies the bounds of some more triangles.
//! 3. A worker builds the tree from the copy, and searches then use that.
//!
//! Both ways find the same triangles in the same order.

use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver};

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use super::background;
use super::faces::{AnyFaces, Faces, block_bounds, triangle_bounds};
use crate::Aabb;

/// Triangles in a block.
const BLOCK: usize = 64;
/// Up to this many triangles, a tree is built on the spot, in about a millisecond.
const SMALL_MESH: usize = 2048;
/// Triangles copied for the worker in one tick.
const COPIED_PER_TICK: usize = 32_768;

enum Index {
    Copying { copied: Vec<Aabb>, last_tick: Option<u64> },
    Building(Receiver<Bvh>),
    Ready(Bvh),
}

/// Triangles with no inside.
pub struct Mesh {
    faces: Box<dyn AnyFaces>,
    pub(crate) is_two_sided: bool,
    blocks: Vec<Aabb>,
    index: RefCell<Index>,
}

impl Mesh {
    /// A mesh that is solid from the front of each triangle, or from both sides.
    pub fn new(faces: impl Faces + 'static, is_two_sided: bool) -> Self {
        let index = Index::Copying { copied: Vec::with_capacity(faces.count()), last_tick: None };
        let blocks = block_bounds(&faces, BLOCK);
        Self { faces: Box::new(faces), is_two_sided, blocks, index: index.into() }
    }

    /// Whether searches use the tree yet.
    pub fn is_indexed(&self) -> bool {
        matches!(*self.index.borrow(), Index::Ready(_))
    }

    pub(crate) fn bounds(&self) -> Aabb {
        self.blocks.iter().fold(Aabb::new_invalid(), |all, block| all.merged(block))
    }

    pub(crate) fn triangle(&self, number: usize) -> [Vec3; 3] {
        let mut one = [[Vec3::ZERO; 3]];
        self.faces.read(number, &mut one);
        one[0]
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        (0..self.faces.count()).map(|number| self.triangle(number))
    }

    /// Replaces `found` with the numbers of the triangles whose bounds overlap `region`, in order.
    pub(crate) fn find(&self, region: &Aabb, tick: u64, found: &mut Vec<u32>) {
        let mut index = self.index.borrow_mut();
        self.advance(&mut index, tick);
        found.clear();
        if let Index::Ready(tree) = &*index {
            found.extend(tree.intersect_aabb(region));
            found.sort_unstable();
            return;
        }
        for (block, _) in self.blocks.iter().enumerate().filter(|(_, it)| it.intersects(region)) {
            self.visit_block(block, |number, bounds| {
                if bounds.intersects(region) {
                    found.push(number as u32);
                }
            });
        }
    }

    /// The number of the triangle that has the lowest `cost`, once searches use the tree. No triangle
    /// in a box may cost less than `least_cost` says of that box.
    pub(crate) fn cheapest(
        &self,
        least_cost: impl Fn(&Aabb) -> f32,
        cost: impl Fn(usize) -> Option<f32>,
    ) -> Option<usize> {
        let Index::Ready(tree) = &*self.index.borrow() else { return None };
        let of_node = |node: &BvhNode, _| least_cost(&node.aabb());
        let (number, _) = tree.find_best(f32::MAX, of_node, |number, _| cost(number as usize))?;
        Some(number as usize)
    }

    fn advance(&self, index: &mut Index, tick: u64) {
        match index {
            Index::Copying { copied, last_tick } if *last_tick != Some(tick) => {
                *last_tick = Some(tick);
                for block in (copied.len() / BLOCK..self.blocks.len()).take(COPIED_PER_TICK / BLOCK)
                {
                    self.visit_block(block, |_, bounds| copied.push(bounds));
                }
                if copied.len() == self.faces.count() {
                    *index = start_building(std::mem::take(copied));
                }
            }
            Index::Building(worker) => {
                if let Ok(tree) = worker.try_recv() {
                    *index = Index::Ready(tree);
                }
            }
            Index::Copying { .. } | Index::Ready(_) => {}
        }
    }

    /// Hands over each triangle's number and bounds.
    fn visit_block(&self, block: usize, mut visit: impl FnMut(usize, Aabb)) {
        let first = block * BLOCK;
        let mut buffer = [[Vec3::ZERO; 3]; BLOCK];
        let triangles = &mut buffer[..BLOCK.min(self.faces.count() - first)];
        self.faces.read(first, triangles);
        for (number, &triangle) in (first..).zip(&*triangles) {
            visit(number, triangle_bounds(triangle));
        }
    }
}

fn start_building(bounds: Vec<Aabb>) -> Index {
    let is_small = bounds.len() <= SMALL_MESH;
    let build = move || {
        let leaves = bounds.iter().copied().enumerate().filter(|(_, it)| it.mins.x <= it.maxs.x);
        if leaves.clone().nth(2).is_some() {
            return Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
        }
        // Given only one or two leaves, `from_iter` takes them for numbers 0 and 1.
        let mut tree = Bvh::new();
        leaves.for_each(|(number, bounds)| tree.insert(bounds, number as u32));
        tree
    };
    if is_small {
        return Index::Ready(build());
    }
    let (sender, receiver) = mpsc::channel();
    // If the mesh has gone meanwhile, the tree is dropped there too.
    background::spawn(move || drop(sender.send(build())));
    Index::Building(receiver)
}

impl Drop for Mesh {
    fn drop(&mut self) {
        if self.faces.count() > SMALL_MESH {
            let index = self.index.replace(Index::Ready(Bvh::new()));
            background::spawn(move || drop(index));
        }
    }
}
