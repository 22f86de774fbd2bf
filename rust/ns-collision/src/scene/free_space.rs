//! The part of a region that known boxes do not fill.
//!
//! A physics engine's overlap query is quick if it finds nothing, and slow for each shape that it
//! finds. So whoever looks for *unknown* shapes in a region asks only about its free space. Over a
//! level floor of many blocks, that is one box.

use glam::{Affine3A, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;

use super::Scene;
use crate::shape::transformed_bounds;
use crate::{Aabb, BodyId, BodyKind, Collider, Query, Shape};

/// The free space keeps this far from each known box, in metres. That closes the seams between
/// neighbours, and allows for an engine's rounding.
const SKIN: f32 = 0.002;
/// A box counts as lying along the world's axes if it is off by less than this, in metres.
const MAX_MISALIGNMENT: f32 = SKIN / 8.0;
/// Free space in more parts than this is not worth asking about part by part.
const MAX_PARTS: usize = 16;

/// Works out the free space of one region after another. It reuses its memory.
#[derive(Default)]
pub struct FreeSpace {
    /// The known boxes that are yet to be cut out, each grown by [`SKIN`].
    solids: Vec<Aabb>,
    parts: Vec<Aabb>,
    old_parts: Vec<Aabb>,
    scratch: Vec<u32>,
}

impl FreeSpace {
    /// Takes note of a body's shapes in the region of `query`.
    ///
    /// `is_solid` is called with the index of each. A shape that it accepts is cut out of the free space,
    /// if it is a box along the world's axes that the query's mover cannot enter.
    pub fn add_body(
        &mut self,
        scene: &Scene,
        id: BodyId,
        query: &Query,
        mut is_solid: impl FnMut(u32) -> bool,
    ) {
        let Some(body) = scene.find(id) else { return };
        let pose = body.motions.present.pose;
        let to_body_space = pose.inverse();
        if !to_body_space.is_finite() {
            return;
        }
        let mover_exceptions = scene.body(query.body).map_or(&[][..], |mover| &mover.exceptions);
        let stops_mover = body.properties.kind != BodyKind::Trigger
            && body.is_selected_by(query, mover_exceptions);
        let local_region = transformed_bounds(&query.region, &to_body_space);
        for collider in body.colliders.overlapping(&local_region, &mut self.scratch) {
            if is_solid(collider.index) && stops_mover {
                self.solids.extend(aligned_box(collider, &pose).map(|it| it.loosened(SKIN)));
            }
        }
    }

    /// Forgets the solids that have been noted.
    pub fn clear(&mut self) {
        self.solids.clear();
    }

    /// Boxes that cover all of `region` but the solids that have been noted, which are then forgotten.
    pub fn take_parts(&mut self, region: Aabb) -> &[Aabb] {
        // Layer by layer from the top, and row by row, the parts stay few.
        let order = |solid: &Aabb| [-solid.maxs.y, solid.mins.x, solid.mins.z];
        self.solids.sort_unstable_by(|a, b| {
            order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        self.parts.clear();
        self.parts.push(region);
        for solid in self.solids.drain(..) {
            std::mem::swap(&mut self.parts, &mut self.old_parts);
            self.parts.clear();
            for part in &self.old_parts {
                subtract(*part, &solid, &mut self.parts);
            }
            if self.parts.len() > MAX_PARTS {
                self.parts.clear();
                self.parts.push(region);
                break;
            }
        }
        &self.parts
    }
}

/// The collider in world space, if it is a box along the world's axes.
fn aligned_box(collider: &Collider, body_pose: &Affine3A) -> Option<Aabb> {
    let Shape::Cuboid { half_extents } = *collider.shape else { return None };
    let pose = *body_pose * collider.transform;
    let half_edges = [0, 1, 2].map(|axis| Vec3::from(pose.matrix3.col(axis)) * half_extents[axis]);
    let is_aligned =
        |edge: &Vec3| edge.abs().element_sum() - edge.abs().max_element() < MAX_MISALIGNMENT;
    let half_size = half_edges.map(Vec3::abs).into_iter().sum();
    let bounds = Aabb::from_half_extents(pose.translation.into(), half_size);
    half_edges.iter().all(is_aligned).then_some(bounds)
}

/// Adds to `parts` up to six boxes that make up what `solid` leaves of `part`.
fn subtract(mut part: Aabb, solid: &Aabb, parts: &mut Vec<Aabb>) {
    let overlaps = part.mins.cmplt(solid.maxs).all() && solid.mins.cmplt(part.maxs).all();
    if !overlaps {
        return parts.push(part);
    }
    // The first cuts are level, so the air above a floor stays in one piece.
    for axis in [1, 0, 2] {
        if part.maxs[axis] > solid.maxs[axis] {
            let mut beyond = part;
            beyond.mins[axis] = solid.maxs[axis];
            part.maxs[axis] = solid.maxs[axis];
            parts.push(beyond);
        }
        if part.mins[axis] < solid.mins[axis] {
            let mut before = part;
            before.maxs[axis] = solid.mins[axis];
            part.mins[axis] = solid.mins[axis];
            parts.push(before);
        }
    }
}
