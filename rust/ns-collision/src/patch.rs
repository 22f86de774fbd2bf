//! The convex pieces of one body round one mover.
//!
//! A mover goes a short way in a tick. So the pieces of a body that stands still are gathered with a
//! margin, and serve until the mover has crossed it.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;

use crate::primitive::Primitive;
use crate::{Aabb, NearBody, Shape, ShapeId};

/// In metres. A wider one lasts longer, and leaves more pieces to pass over in each question.
const MARGIN: f32 = 0.1;
/// The pieces reach farther where the mover is heading: by its travel in this many searches.
const LEAD: f32 = 8.0;
/// The most that this adds, in metres.
const LONGEST_LEAD: f32 = 1.0;

pub(crate) struct Piece {
    pub primitive: Primitive,
    /// The number of its shape on the body.
    pub index: u32,
}

pub(crate) struct Patch {
    pub body: NearBody,
    /// The edition of the body's shapes, and where the pieces are complete.
    source: Option<(u64, Aabb)>,
    /// Apart from the pieces, since every question reads all of these and few of those.
    bounds: Vec<Aabb>,
    pieces: Vec<Piece>,
    pub unread: Vec<u32>,
}

impl Patch {
    pub fn new(body: NearBody) -> Self {
        Self { body, source: None, bounds: Vec::new(), pieces: Vec::new(), unread: Vec::new() }
    }

    /// Takes the body as it is now. If the pieces do not serve for `region`, it drops them and returns
    /// the region to add others for.
    pub fn renew(
        &mut self,
        body: NearBody,
        edition: u64,
        region: &Aabb,
        travel: Vec3,
    ) -> Option<Aabb> {
        let before = std::mem::replace(&mut self.body, body);
        let is_still = (before.id, before.motion.pose) == (body.id, body.motion.pose);
        let kept = self.source.filter(|(own, _)| is_still && *own == edition);
        if kept.is_some_and(|(_, kept)| kept.contains(region)) {
            return None;
        }
        let lead = (travel * LEAD).clamp_length_max(LONGEST_LEAD);
        let region = match kept {
            Some(_) => region.merged(&region.translated(lead)).loosened(MARGIN),
            None => *region,
        };
        self.source = Some((edition, region));
        self.bounds.clear();
        self.pieces.clear();
        self.unread.clear();
        Some(region)
    }

    /// Adds the pieces of a shape that reach into the region that [`Self::renew`] returned.
    pub fn add_shape(
        &mut self,
        index: u32,
        shape: &Arc<Shape>,
        pose: &DAffine3,
        scratch: &mut Vec<u32>,
    ) {
        let Some((_, region)) = self.source else { return };
        if matches!(**shape, Shape::Unsupported) {
            self.unread.push(index);
        }
        Primitive::each_of(shape, pose, &region, scratch, |primitive| {
            let bounds = primitive.bounds();
            if bounds.intersects(&region) {
                self.bounds.push(bounds);
                self.pieces.push(Piece { primitive, index });
            }
        });
    }

    /// Adds a piece for this search only.
    pub fn add_for_now(&mut self, piece: Piece) {
        self.source = None;
        self.bounds.push(piece.primitive.bounds());
        self.pieces.push(piece);
    }

    /// Drops the shapes in `region` that `keep` rejects, for this search only. Returns whether any went.
    pub fn retain(&mut self, region: &Aabb, mut keep: impl FnMut(u32) -> bool) -> bool {
        let (count, mut last, mut at) = (self.pieces.len(), None, 0);
        while let Some(bounds) = self.bounds.get(at) {
            let is_kept = !bounds.intersects(region)
                || match (last, self.pieces[at].index) {
                    (Some((asked, is_kept)), index) if asked == index => is_kept,
                    (_, index) => last.insert((index, keep(index))).1,
                };
            if is_kept {
                at += 1;
            } else {
                self.source = None;
                self.bounds.remove(at);
                self.pieces.remove(at);
            }
        }
        self.pieces.len() < count
    }

    pub fn shape(&self, index: u32) -> ShapeId {
        ShapeId { body: self.body.id, index }
    }

    pub fn pieces_in(&self, region: Aabb) -> impl Iterator<Item = &Piece> {
        let all = self.bounds.iter().zip(&self.pieces);
        all.filter(move |(bounds, _)| bounds.intersects(&region)).map(|(_, piece)| piece)
    }
}
