//! The convex pieces of one body that are near one mover.
//!
//! A mover goes only a short way in a tick. So the pieces of a body that stands still are gathered
//! for a larger region than was asked for, and later searches reuse them until the mover leaves it.

use std::sync::{Arc, Weak};

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;

use crate::collider::ColliderSet;
use crate::primitive::Primitive;
use crate::shape::transformed_bounds;
use crate::{Aabb, BodyKind, NearBody, Shape, ShapeId};

/// How much larger the region is on every side, in metres. With a wider margin the pieces last
/// longer, but each question has more of them to pass over.
const MARGIN: f32 = 0.1;
/// The region also reaches ahead of the mover, by as far as it would go in this many searches.
const SEARCHES_AHEAD: f32 = 8.0;
/// The farthest that the region reaches ahead, in metres.
const MAX_DISTANCE_AHEAD: f32 = 1.0;

/// A convex shape, or one triangle of a mesh, in world space.
pub(crate) struct Piece {
    pub primitive: Primitive,
    /// The shape that this is part of.
    pub shape: ShapeId,
    /// The kind of that shape's body.
    pub kind: BodyKind,
}

/// Lists that [`BodyPieces::update`] reuses, so that it does not allocate.
#[derive(Default)]
pub(crate) struct PieceScratch {
    colliders: Vec<u32>,
    triangles: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct BodyPieces {
    pub body: NearBody,
    /// The colliders that the pieces were made from. Only the address is used, and the weak
    /// reference keeps any other set from being given that address.
    source: Weak<ColliderSet>,
    /// The region in which no piece is missing. `None` if the pieces must not be reused.
    complete_region: Option<Aabb>,
    pieces: Vec<Piece>,
    /// The bounds of each piece. They have a list of their own, since each question reads all the
    /// bounds and only a few of the pieces.
    bounds: Vec<Aabb>,
    /// The shapes in the region that are [`Shape::Unsupported`].
    pub unsupported_shapes: Vec<ShapeId>,
}

impl BodyPieces {
    /// Makes sure that every piece of `body` in `region` is here. `travel` is how far the mover has
    /// gone since its last search. Returns false if the old pieces could be reused.
    pub fn update(
        &mut self,
        body: NearBody,
        colliders: &Arc<ColliderSet>,
        region: &Aabb,
        travel: Vec3,
        scratch: &mut PieceScratch,
    ) -> bool {
        let has_same_shapes = std::ptr::eq(self.source.as_ptr(), Arc::as_ptr(colliders));
        let is_unchanged = has_same_shapes
            && self.body.id == body.id
            && self.body.kind == body.kind
            && self.body.motion.pose == body.motion.pose;
        self.body = body;
        let region = match self.complete_region {
            Some(complete) if is_unchanged && complete.contains(region) => return false,
            Some(_) if is_unchanged => {
                let ahead = (travel * SEARCHES_AHEAD).clamp_length_max(MAX_DISTANCE_AHEAD);
                region.merged(&region.translated(ahead)).loosened(MARGIN)
            }
            // The body is new or has moved. It may well move again, so a margin would be wasted.
            _ => *region,
        };
        if !has_same_shapes {
            self.source = Arc::downgrade(colliders);
        }
        self.refill(colliders, region, scratch);
        true
    }

    /// Replaces the pieces with those of `colliders` that reach into `region`.
    fn refill(&mut self, colliders: &ColliderSet, region: Aabb, scratch: &mut PieceScratch) {
        self.complete_region = Some(region);
        self.pieces.clear();
        self.bounds.clear();
        self.unsupported_shapes.clear();

        let body_pose = self.body.motion.pose;
        let to_body_space = body_pose.inverse();
        if !to_body_space.is_finite() {
            return;
        }
        let local_region = transformed_bounds(&region, &to_body_space);
        for collider in colliders.overlapping(&local_region, &mut scratch.colliders) {
            let shape = ShapeId { body: self.body.id, index: collider.index };
            if matches!(*collider.shape, Shape::Unsupported) {
                self.unsupported_shapes.push(shape);
            }
            let pose = body_pose.as_daffine3() * collider.transform.as_daffine3();
            let add = |primitive: Primitive| {
                let bounds = primitive.bounds();
                if bounds.intersects(&region) {
                    self.bounds.push(bounds);
                    self.pieces.push(Piece { primitive, shape, kind: self.body.kind });
                }
            };
            Primitive::decompose(&collider.shape, &pose, &region, &mut scratch.triangles, add);
        }
    }

    /// Adds a piece that lasts until the next search.
    pub fn add_temporary(&mut self, primitive: Primitive, shape: ShapeId) {
        self.complete_region = None;
        self.bounds.push(primitive.bounds());
        self.pieces.push(Piece { primitive, shape, kind: self.body.kind });
    }

    /// Removes, until the next search, the pieces in `region` of each shape whose index `keep` rejects.
    /// Returns whether any piece was removed.
    pub fn retain_shapes(&mut self, region: &Aabb, mut keep: impl FnMut(u32) -> bool) -> bool {
        // The pieces of one shape come one after another, so `keep` is asked once for each shape.
        let mut last_answer = None;
        let mut keep_once = |shape_index| match last_answer {
            Some((asked_index, answer)) if asked_index == shape_index => answer,
            _ => {
                let answer = keep(shape_index);
                last_answer = Some((shape_index, answer));
                answer
            }
        };
        let old_count = self.pieces.len();
        let mut position = 0;
        while position < self.pieces.len() {
            let is_in_region = self.bounds[position].intersects(region);
            if is_in_region && !keep_once(self.pieces[position].shape.index) {
                self.complete_region = None;
                self.bounds.remove(position);
                self.pieces.remove(position);
            } else {
                position += 1;
            }
        }
        self.pieces.len() < old_count
    }

    /// The pieces whose bounds overlap `region`.
    pub fn overlapping(&self, region: Aabb) -> impl Iterator<Item = &Piece> {
        let all = self.bounds.iter().zip(&self.pieces);
        all.filter(move |(bounds, _)| bounds.intersects(&region)).map(|(_, piece)| piece)
    }
}
