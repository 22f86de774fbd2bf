//! The geometry round one mover, and the questions that the mover can ask of it.
//!
//! Every question works in the same way. It takes the pieces whose bounds overlap those of the
//! capsule's motion, tests each of them, and keeps the earliest hit or lists all the contacts.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use crate::body_pieces::{BodyPieces, Piece, PieceScratch};
use crate::collider::ColliderSet;
use crate::primitive::{Convex, LineSegment, Primitive, PrimitiveHit};
use crate::scene::SelectedBody;
use crate::{Aabb, BodyId, BodyKind, Capsule, NearBody, ShapeId};

/// The nearest approach of a capsule to one convex piece of a shape.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The distance between the two surfaces. It is negative if they overlap.
    pub gap: f32,
    /// The nearest point on the shape.
    pub point: Vec3,
    /// The unit direction from the shape to the capsule.
    pub normal: Vec3,
    /// The shape.
    pub shape: ShapeId,
    /// The kind of body that the shape belongs to.
    pub kind: BodyKind,
}

/// Where a cast or a ray stopped.
#[derive(Clone, Copy, Debug)]
pub struct CastHit {
    /// The part of the motion that is free, from 0 to 1.
    pub fraction: f32,
    /// The point on the shape that was hit.
    pub point: Vec3,
    /// The unit direction from the shape to the mover.
    pub normal: Vec3,
    /// The shape.
    pub shape: ShapeId,
    /// The kind of body that the shape belongs to.
    pub kind: BodyKind,
}

/// One solid piece of a body that a search has found.
pub struct NearSolid<'a> {
    /// The body.
    pub owner: &'a NearBody,
    piece: &'a Piece,
}

/// Tells a piece from all others. Every search gives a piece the same key, unless its body has moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SolidKey {
    body: BodyId,
    shape_index: u32,
    /// The bits of a point that differs between the pieces of one shape.
    point: [u64; 3],
}

impl NearSolid<'_> {
    /// The piece as one of rapier's shapes, with its position measured from `origin`.
    pub fn to_convex(&self, origin: Vec3) -> Option<Convex> {
        self.piece.primitive.to_convex(origin)
    }

    /// The piece's key.
    pub fn key(&self) -> SolidKey {
        let point = match &self.piece.primitive {
            Primitive::Triangle(triangle) => triangle.corners.iter().sum(),
            Primitive::HalfSpace { normal, .. } => *normal,
            _ => DVec3::ZERO,
        };
        let ShapeId { body, index } = self.piece.shape;
        SolidKey { body, shape_index: index, point: point.to_array().map(f64::to_bits) }
    }
}

/// What [`Scene::gather`](crate::Scene::gather) found in a region. Its answers hold only there.
///
/// Keep one for each mover, and fill it again in each tick. It then reuses its memory, and the pieces
/// of the bodies that have not moved.
#[derive(Default)]
pub struct Nearby {
    /// The first `body_count` are the bodies in the region, in the order of their ids. The others
    /// are left from earlier searches, and are kept for their memory.
    bodies: Vec<BodyPieces>,
    body_count: usize,
    region: Option<Aabb>,
    revision: u64,
    /// Scratch space for the scene, so that a search neither allocates nor writes to the scene.
    pub(crate) selection: SmallVec<[SelectedBody; 4]>,
    scratch: PieceScratch,
}

impl Nearby {
    /// A number that stays the same for as long as each search finds exactly what the last one did.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The bodies whose bounds reach into the region.
    pub fn bodies(&self) -> impl Iterator<Item = &NearBody> {
        self.bodies[..self.body_count].iter().map(|pieces| &pieces.body)
    }

    /// One of [`Self::bodies`].
    pub fn body(&self, id: BodyId) -> Option<&NearBody> {
        self.bodies().find(|body| body.id == id)
    }

    /// A contact for every solid piece whose gap to `capsule` is at most `margin`.
    pub fn contacts(&self, capsule: Capsule, margin: f32) -> impl Iterator<Item = Contact> {
        self.solids_in(capsule.grown(margin).swept_bounds(Vec3::ZERO))
            .filter_map(move |piece| piece.contact(&capsule, margin))
    }

    /// Each solid piece that faces `origin`, with its body. The piece is given as one of rapier's
    /// shapes, and its position is measured from `origin`.
    pub fn convex_shapes(&self, origin: Vec3) -> impl Iterator<Item = (&NearBody, Convex)> {
        let solids = self.region.into_iter().flat_map(move |it| self.solids_facing(origin, it));
        solids.filter_map(move |solid| Some((solid.owner, solid.to_convex(origin)?)))
    }

    /// Each solid piece that reaches into `bounds` and faces `point`.
    pub fn solids_facing(&self, point: Vec3, bounds: Aabb) -> impl Iterator<Item = NearSolid<'_>> {
        let facing = self.solids_in(bounds).filter(move |it| it.primitive.faces(point.into()));
        facing.filter_map(|piece| Some(NearSolid { owner: self.body(piece.shape.body)?, piece }))
    }

    /// The first solid that `capsule` meets along `motion`.
    ///
    /// A solid that the capsule overlaps at the start stops it only if the motion leads further in.
    pub fn cast(&self, capsule: Capsule, motion: Vec3) -> Option<CastHit> {
        let pieces = self.solids_in(capsule.swept_bounds(motion));
        first_hit(pieces, |piece, max_fraction| piece.cast(&capsule, motion, max_fraction))
    }

    /// Like [`Self::cast`], but a motion along a surface, or over the seam between two, meets nothing.
    ///
    /// A piece counts only if `is_solid` accepts its body, and if the capsule would enter it by more
    /// than `skin` on a motion that is longer by `overshoot`.
    pub fn cast_with_skin(
        &self,
        capsule: Capsule,
        motion: Vec3,
        skin: f32,
        overshoot: f32,
        is_solid: impl Fn(BodyId) -> bool,
    ) -> Option<CastHit> {
        let thin_capsule = capsule.grown(-skin);
        let long_motion = motion + motion.try_normalize()? * overshoot;
        // The best hit so far, and the fraction at which the thin capsule enters that piece.
        let mut best: Option<(CastHit, f64)> = None;
        for piece in self.solids_in(thin_capsule.swept_bounds(long_motion)) {
            if piece.is_clear_of(&thin_capsule, long_motion) || !is_solid(piece.shape.body) {
                continue;
            }
            // Two fractions may tie once they are rounded to `f32`, so look one step of rounding farther.
            let max_fraction =
                best.map_or(1.0, |(hit, _)| f64::from(hit.fraction.next_up()).min(1.0));
            let Some(touch) = piece.cast(&capsule, motion, max_fraction) else { continue };
            let Some(entry) = piece.cast(&thin_capsule, long_motion, 1.0) else { continue };
            let hit = piece.to_cast_hit(touch);
            // Of several pieces that the capsule touches at once, the one that it would enter first
            // is the one in its way.
            let is_better = best.is_none_or(|(best_hit, best_entry)| {
                (hit.fraction, entry.fraction) < (best_hit.fraction, best_entry)
            });
            if is_better {
                best = Some((hit, entry.fraction));
            }
        }
        best.map(|(hit, _)| hit)
    }

    /// The first solid surface on the line from `from` along `motion`, with that surface's own
    /// normal. A solid that contains `from` is not hit.
    pub fn ray(&self, from: Vec3, motion: Vec3) -> Option<CastHit> {
        /// Keeps a ray along a seam from missing the bounds of the pieces on both sides, in metres.
        const ROUNDING_MARGIN: f32 = 1e-4;
        let pieces = self.solids_in(Capsule::sphere(from, ROUNDING_MARGIN).swept_bounds(motion));
        first_hit(pieces, |piece, max_fraction| {
            piece.primitive.ray(from.into(), motion.into(), max_fraction)
        })
    }

    /// The trigger shapes that `capsule` overlaps anywhere along `motion`. A shape that has several
    /// pieces may be listed more than once.
    pub fn triggers(&self, capsule: Capsule, motion: Vec3) -> impl Iterator<Item = ShapeId> {
        self.pieces_in(capsule.swept_bounds(motion), |kind| kind == BodyKind::Trigger)
            .filter(move |piece| {
                piece.contact(&capsule, 0.0).is_some()
                    || piece.cast(&capsule, motion, 1.0).is_some()
            })
            .map(|piece| piece.shape)
    }

    /// The shapes in the region that are [`Shape::Unsupported`](crate::Shape::Unsupported).
    pub fn unsupported_shapes(&self) -> impl Iterator<Item = ShapeId> {
        self.bodies[..self.body_count].iter().flat_map(|pieces| &pieces.unsupported_shapes).copied()
    }

    /// Adds the solid half of space behind a plane, to stand for part of an unsupported shape. It
    /// lasts until the next search.
    pub fn add_plane(&mut self, shape: ShapeId, point: Vec3, normal: Vec3) {
        let primitive = Primitive::HalfSpace { point: point.into(), normal: normal.into() };
        if let Some(pieces) = self.pieces_of(shape.body) {
            pieces.add_temporary(primitive, shape);
            self.revision += 1;
        }
    }

    /// Calls `keep` once with the index of each shape of `body` in the region, and removes the shapes
    /// that it rejects until the next search.
    pub fn retain_shapes(&mut self, body: BodyId, keep: impl FnMut(u32) -> bool) {
        if let Some(region) = self.region
            && let Some(pieces) = self.pieces_of(body)
            && pieces.retain_shapes(&region, keep)
        {
            self.revision += 1;
        }
    }

    /// Removes every body.
    pub fn clear(&mut self) {
        self.region = None;
        self.set_body_count(0);
    }

    /// Takes the bodies that a search has `found`, and copies their pieces in `region`.
    pub(crate) fn fill<'a>(
        &mut self,
        region: Aabb,
        found: impl IntoIterator<Item = (NearBody, &'a Arc<ColliderSet>)>,
    ) {
        let last_region = self.region.replace(region);
        let travel = last_region.map_or(Vec3::ZERO, |last| region.center() - last.center());
        let mut position = 0;
        for (body, colliders) in found {
            let old_position = self.find_or_make_room(position, body.id);
            self.bodies.swap(position, old_position);
            let pieces = &mut self.bodies[position];
            let is_same_body = old_position == position && pieces.body == body;
            let has_new_pieces = pieces.update(body, colliders, &region, travel, &mut self.scratch);
            if has_new_pieces || !is_same_body {
                self.revision += 1;
            }
            position += 1;
        }
        self.set_body_count(position);
    }

    fn set_body_count(&mut self, body_count: usize) {
        if self.body_count != body_count {
            self.body_count = body_count;
            self.revision += 1;
        }
    }

    /// Where, from `first` on, an earlier search left the pieces of `body`. For a new body it gives
    /// the position of an entry that the last search did not use.
    fn find_or_make_room(&mut self, first: usize, body: BodyId) -> usize {
        let is_own = |position: &usize| self.bodies[*position].body.id == body;
        if let Some(position) = (first..self.bodies.len()).find(is_own) {
            return position;
        }
        if self.bodies.len() <= self.body_count.max(first) {
            self.bodies.push(BodyPieces::default());
        }
        self.bodies.len() - 1
    }

    fn pieces_of(&mut self, body: BodyId) -> Option<&mut BodyPieces> {
        self.bodies[..self.body_count].iter_mut().find(|pieces| pieces.body.id == body)
    }

    fn solids_in(&self, bounds: Aabb) -> impl Iterator<Item = &Piece> {
        self.pieces_in(bounds, |kind| kind != BodyKind::Trigger)
    }

    fn pieces_in(
        &self,
        bounds: Aabb,
        is_wanted: impl Fn(BodyKind) -> bool,
    ) -> impl Iterator<Item = &Piece> {
        let bodies = self.bodies[..self.body_count].iter();
        let wanted = bodies.filter(move |pieces| is_wanted(pieces.body.kind));
        wanted.flat_map(move |pieces| pieces.overlapping(bounds))
    }
}

/// These methods convert between the `f32` of the interface and the `f64` of the primitive.
impl Piece {
    fn contact(&self, capsule: &Capsule, margin: f32) -> Option<Contact> {
        let segment = LineSegment::of(capsule);
        let radius = f64::from(capsule.radius);
        if self.primitive.is_clear_of(&segment, radius + f64::from(margin), DVec3::ZERO) {
            return None;
        }
        let separation = self.primitive.separation(&segment);
        let gap = (separation.distance - radius) as f32;
        let is_contact = gap <= margin && self.primitive.faces(segment.center());
        is_contact.then_some(Contact {
            gap,
            point: separation.point.as_vec3(),
            normal: separation.normal.as_vec3(),
            shape: self.shape,
            kind: self.kind,
        })
    }

    fn is_clear_of(&self, capsule: &Capsule, motion: Vec3) -> bool {
        self.primitive.is_clear_of(&LineSegment::of(capsule), capsule.radius.into(), motion.into())
    }

    fn cast(&self, capsule: &Capsule, motion: Vec3, max_fraction: f64) -> Option<PrimitiveHit> {
        let segment = LineSegment::of(capsule);
        let radius = f64::from(capsule.radius);
        let motion = motion.as_dvec3();
        if self.primitive.is_clear_of(&segment, radius, motion * max_fraction) {
            return None;
        }
        self.primitive.cast(&segment, radius, motion, max_fraction)
    }

    fn to_cast_hit(&self, hit: PrimitiveHit) -> CastHit {
        CastHit {
            fraction: hit.fraction as f32,
            point: hit.separation.point.as_vec3(),
            normal: hit.separation.normal.as_vec3(),
            shape: self.shape,
            kind: self.kind,
        }
    }
}

/// The earliest hit among `pieces`. The first piece wins a tie. `test` is given the fraction to beat.
fn first_hit<'a>(
    pieces: impl Iterator<Item = &'a Piece>,
    test: impl Fn(&Piece, f64) -> Option<PrimitiveHit>,
) -> Option<CastHit> {
    let mut best: Option<(&Piece, PrimitiveHit)> = None;
    for piece in pieces {
        let best_fraction = best.map(|(_, hit)| hit.fraction);
        if let Some(hit) = test(piece, best_fraction.unwrap_or(1.0))
            && best_fraction.is_none_or(|best_fraction| hit.fraction < best_fraction)
        {
            best = Some((piece, hit));
        }
    }
    best.map(|(piece, hit)| piece.to_cast_hit(hit))
}
