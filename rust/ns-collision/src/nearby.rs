//! The geometry round one mover, and the questions that it can ask.

use glam::{DAffine3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use std::rc::Rc;

use crate::primitive::{Convex, Primitive, Segment, Separation};
use crate::{Aabb, BodyId, BodyKind, Capsule, Motion, Shape};

/// One shape of one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeId {
    /// The body.
    pub body: BodyId,
    /// The shape's number on it.
    pub index: u32,
}

/// A body in the region, as it was on the tick that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct NearBody {
    /// Which body.
    pub id: BodyId,
    /// What moves it.
    pub kind: BodyKind,
    /// The grip of its surface; a plain body has 1.
    pub friction: f32,
    /// Its pose and velocities.
    pub motion: Motion,
}

/// The nearest approach of a capsule to one convex piece of a shape.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The distance between the surfaces; negative where they overlap.
    pub gap: f32,
    /// The point on the shape.
    pub point: Vec3,
    /// The unit direction from the shape to the capsule.
    pub normal: Vec3,
    /// The shape.
    pub shape: ShapeId,
    /// The kind of its body.
    pub kind: BodyKind,
}

/// Where a cast or a ray stopped.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The part of the motion that is free, from 0 to 1.
    pub fraction: f32,
    /// The point on the shape.
    pub point: Vec3,
    /// The unit direction from the shape to the mover.
    pub normal: Vec3,
    /// The shape.
    pub shape: ShapeId,
    /// The kind of its body.
    pub kind: BodyKind,
}

struct Piece {
    bounds: Aabb,
    primitive: Primitive,
    shape: ShapeId,
    kind: BodyKind,
}

impl Piece {
    fn hit(&self, (fraction, Separation { point, normal, .. }): (f64, Separation)) -> Hit {
        let (point, normal) = (point.as_vec3(), normal.as_vec3());
        Hit { fraction: fraction as f32, point, normal, shape: self.shape, kind: self.kind }
    }

    fn contact(&self, capsule: &Capsule, margin: f32) -> Option<Contact> {
        let segment = Segment::of(capsule);
        let Separation { distance, point, normal } = self.primitive.separation(&segment);
        let gap = (distance - f64::from(capsule.radius)) as f32;
        let (point, normal) = (point.as_vec3(), normal.as_vec3());
        (gap <= margin && self.primitive.faces(segment.center())).then_some(Contact {
            gap,
            point,
            normal,
            shape: self.shape,
            kind: self.kind,
        })
    }

    fn cast(&self, capsule: &Capsule, motion: Vec3, within: f64) -> Option<(f64, Separation)> {
        self.primitive.cast(&Segment::of(capsule), capsule.radius.into(), motion.into(), within)
    }
}

/// What a [`World`](crate::World) found in a region. Answers hold only within that region.
///
/// Keep one for each mover and fill it again on each tick: it then stops allocating.
#[derive(Default)]
pub struct Nearby {
    bodies: Vec<NearBody>,
    pieces: Vec<Piece>,
    unread: Vec<ShapeId>,
    found_triangles: Vec<u32>,
}

impl Nearby {
    /// A body that has a shape in the region.
    pub fn body(&self, id: BodyId) -> Option<&NearBody> {
        self.bodies.iter().find(|body| body.id == id)
    }

    /// Every solid piece whose gap to `capsule` is at most `margin`.
    pub fn contacts(&self, capsule: Capsule, margin: f32) -> impl Iterator<Item = Contact> {
        self.solids_in(capsule.grown(margin).swept_bounds(Vec3::ZERO))
            .filter_map(move |piece| piece.contact(&capsule, margin))
    }

    /// The first solid that `capsule` meets along `motion`.
    ///
    /// A solid that it overlaps at the start stops it only if the motion leads further in.
    pub fn cast(&self, capsule: Capsule, motion: Vec3) -> Option<Hit> {
        let pieces = self.solids_in(capsule.swept_bounds(motion));
        first_hit(pieces, |piece, within| piece.cast(&capsule, motion, within))
    }

    /// As [`Self::cast`], among the bodies that `is_solid` accepts, and passing over whatever the
    /// capsule would enter by less than `skin` if it went `overshoot` farther. So a motion along a
    /// surface, or over the seam between two, meets nothing.
    pub fn cast_with_skin(
        &self,
        capsule: Capsule,
        motion: Vec3,
        (skin, overshoot): (f32, f32),
        is_solid: impl Fn(BodyId) -> bool,
    ) -> Option<Hit> {
        let (thinner, longer) =
            (capsule.grown(-skin), motion + motion.try_normalize()? * overshoot);
        let pieces = self.solids_in(thinner.swept_bounds(longer));
        let hits = pieces.filter(|piece| is_solid(piece.shape.body)).filter_map(|piece| {
            let (entered, _) = piece.cast(&thinner, longer, 1.0)?;
            Some((piece.hit(piece.cast(&capsule, motion, 1.0)?), entered))
        });
        // Of the pieces that it touches already, the one that it would enter first is in its way.
        hits.min_by(|a, b| a.0.fraction.total_cmp(&b.0.fraction).then(a.1.total_cmp(&b.1)))
            .map(|(hit, _)| hit)
    }

    /// The first solid surface on the line from `from` along `motion`, with that surface's own
    /// normal. A solid that holds `from` is not seen.
    pub fn ray(&self, from: Vec3, motion: Vec3) -> Option<Hit> {
        // The margin keeps a ray along a seam from missing the bounds on both sides.
        const ROUNDING: f32 = 1e-4;
        let pieces = self.solids_in(Capsule::sphere(from, ROUNDING).swept_bounds(motion));
        first_hit(pieces, |piece, within| piece.primitive.ray(from.into(), motion.into(), within))
    }

    /// The trigger shapes that `capsule` overlaps anywhere along `motion`. A shape of several
    /// pieces may come more than once.
    pub fn triggers(&self, capsule: Capsule, motion: Vec3) -> impl Iterator<Item = ShapeId> {
        let bounds = capsule.swept_bounds(motion);
        self.pieces
            .iter()
            .filter(move |piece| {
                piece.kind == BodyKind::Trigger
                    && piece.bounds.intersects(&bounds)
                    && (piece.contact(&capsule, 0.0).is_some()
                        || piece.cast(&capsule, motion, 1.0).is_some())
            })
            .map(|piece| piece.shape)
    }

    /// Each solid piece that faces `origin`, as rapier's shape round that point, with its body.
    pub fn convexes(&self, origin: Vec3) -> impl Iterator<Item = (&NearBody, Convex)> {
        let solids = self.pieces.iter().filter(|piece| piece.kind != BodyKind::Trigger);
        solids.filter(move |piece| piece.primitive.faces(origin.into())).filter_map(move |piece| {
            Some((self.body(piece.shape.body)?, piece.primitive.to_convex(origin)?))
        })
    }

    /// The shapes in the region that are [`Shape::Unread`].
    pub fn unread_shapes(&self) -> &[ShapeId] {
        &self.unread
    }

    /// Stands in for part of an unread shape with the solid half of space behind a plane.
    pub fn add_plane(&mut self, shape: ShapeId, point: Vec3, normal: Vec3) {
        let Some(kind) = self.body(shape.body).map(|body| body.kind) else { return };
        let primitive = Primitive::HalfSpace { point: point.into(), normal: normal.into() };
        self.pieces.push(Piece { bounds: primitive.bounds(), primitive, shape, kind });
    }

    /// Asks `keep` once about each shape in the region, and drops those that it rejects.
    pub fn retain_shapes(&mut self, mut keep: impl FnMut(ShapeId) -> bool) {
        let mut last = None;
        self.pieces.retain(|piece| match last {
            Some((shape, is_kept)) if shape == piece.shape => is_kept,
            _ => last.insert((piece.shape, keep(piece.shape))).1,
        });
    }

    pub(crate) fn clear(&mut self) {
        self.bodies.clear();
        self.pieces.clear();
        self.unread.clear();
    }

    pub(crate) fn add_body(&mut self, body: NearBody) {
        self.bodies.push(body);
    }

    /// Adds the pieces in `region` of a shape of the body that was added last.
    pub(crate) fn add_shape(
        &mut self,
        id: ShapeId,
        shape: &Rc<Shape>,
        pose: &DAffine3,
        region: &Aabb,
        tick: u64,
    ) {
        let Some(kind) = self.bodies.last().map(|body| body.kind) else { return };
        if matches!(**shape, Shape::Unread) {
            self.unread.push(id);
        }
        Primitive::each_of(shape, pose, region, tick, &mut self.found_triangles, |primitive| {
            let bounds = primitive.bounds();
            if bounds.intersects(region) {
                self.pieces.push(Piece { bounds, primitive, shape: id, kind });
            }
        });
    }

    fn solids_in(&self, bounds: Aabb) -> impl Iterator<Item = &Piece> {
        let is_wanted = move |piece: &&Piece| {
            piece.kind != BodyKind::Trigger && piece.bounds.intersects(&bounds)
        };
        self.pieces.iter().filter(is_wanted)
    }
}

/// The earliest hit; the first piece wins a tie. `test` is given the fraction to beat.
fn first_hit<'a>(
    pieces: impl Iterator<Item = &'a Piece>,
    test: impl Fn(&Piece, f64) -> Option<(f64, Separation)>,
) -> Option<Hit> {
    let mut first: Option<(&Piece, (f64, Separation))> = None;
    for piece in pieces {
        let earliest = first.map(|(_, (fraction, _))| fraction);
        if let Some(found) = test(piece, earliest.unwrap_or(1.0))
            && earliest.is_none_or(|earliest| found.0 < earliest)
        {
            first = Some((piece, found));
        }
    }
    first.map(|(piece, found)| piece.hit(found))
}
