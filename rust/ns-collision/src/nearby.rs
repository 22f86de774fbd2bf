//! The geometry round one mover, and the questions that it can ask.

use glam::{DVec3, Vec3};

use crate::patch::{Patch, Piece};
use crate::primitive::{Convex, Primitive, Segment, Separation};
use crate::{Aabb, BodyId, BodyKind, Capsule, Motion};

/// One shape of one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeId {
    /// The body.
    pub body: BodyId,
    /// The shape's number on it.
    pub index: u32,
}

/// A body in the region, as it was on the tick that was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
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
pub struct CastHit {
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

/// A piece, with the body that it is part of.
#[derive(Clone, Copy)]
struct Found<'a> {
    primitive: &'a Primitive,
    shape: ShapeId,
    kind: BodyKind,
}

impl Found<'_> {
    fn hit(&self, (fraction, Separation { point, normal, .. }): (f64, Separation)) -> CastHit {
        let (point, normal) = (point.as_vec3(), normal.as_vec3());
        CastHit { fraction: fraction as f32, point, normal, shape: self.shape, kind: self.kind }
    }

    fn contact(&self, capsule: &Capsule, margin: f32) -> Option<Contact> {
        let segment = Segment::of(capsule);
        if self.primitive.is_clear_of(
            &segment,
            f64::from(capsule.radius) + f64::from(margin),
            DVec3::ZERO,
        ) {
            return None;
        }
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

    fn is_clear_of(&self, capsule: &Capsule, motion: Vec3) -> bool {
        self.primitive.is_clear_of(&Segment::of(capsule), capsule.radius.into(), motion.into())
    }

    fn cast(&self, capsule: &Capsule, motion: Vec3, within: f64) -> Option<(f64, Separation)> {
        let (segment, radius, motion) =
            (Segment::of(capsule), capsule.radius.into(), motion.as_dvec3());
        if self.primitive.is_clear_of(&segment, radius, motion * within) {
            return None;
        }
        self.primitive.cast(&segment, radius, motion, within)
    }
}

/// What a [`Scene`](crate::Scene) found in a region. Answers hold only within that region.
///
/// Keep one for each mover and fill it again on each tick: it then stops allocating.
#[derive(Default)]
pub struct Nearby {
    /// The first `count` are in the region, in the order of their ids. The rest lend their memory.
    patches: Vec<Patch>,
    count: usize,
    region: Option<Aabb>,
    /// How far the region has moved since the search before.
    travel: Vec3,
    edition: u64,
}

impl Nearby {
    /// A number that stays the same for as long as searches find the very same.
    pub fn edition(&self) -> u64 {
        self.edition
    }

    /// The bodies whose bounds reach into the region.
    pub fn bodies(&self) -> impl Iterator<Item = &NearBody> {
        self.patches[..self.count].iter().map(|patch| &patch.body)
    }

    /// One of [`Self::bodies`].
    pub fn body(&self, id: BodyId) -> Option<&NearBody> {
        self.bodies().find(|body| body.id == id)
    }

    /// Every solid piece whose gap to `capsule` is at most `margin`.
    pub fn contacts(&self, capsule: Capsule, margin: f32) -> impl Iterator<Item = Contact> {
        self.solids_in(capsule.grown(margin).swept_bounds(Vec3::ZERO))
            .filter_map(move |piece| piece.contact(&capsule, margin))
    }

    /// Each solid piece that faces `origin`, as rapier's shape round that point, with its body.
    pub fn convexes(&self, origin: Vec3) -> impl Iterator<Item = (&NearBody, Convex)> {
        let solids = self.region.into_iter().flat_map(|region| self.solids_in(region));
        solids.filter(move |piece| piece.primitive.faces(origin.into())).filter_map(move |piece| {
            Some((self.body(piece.shape.body)?, piece.primitive.to_convex(origin)?))
        })
    }

    /// The first solid that `capsule` meets along `motion`.
    ///
    /// A solid that it overlaps at the start stops it only if the motion leads further in.
    pub fn cast(&self, capsule: Capsule, motion: Vec3) -> Option<CastHit> {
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
    ) -> Option<CastHit> {
        let (thinner, longer) =
            (capsule.grown(-skin), motion + motion.try_normalize()? * overshoot);
        let pieces = self.solids_in(thinner.swept_bounds(longer));
        let mut first: Option<(CastHit, f64)> = None;
        for piece in
            pieces.filter(|it| !it.is_clear_of(&thinner, longer) && is_solid(it.shape.body))
        {
            // The margin is for the rounding of a fraction, by which two may tie.
            let within = first.map_or(1.0, |(hit, _)| f64::from(hit.fraction.next_up()).min(1.0));
            let Some(found) = piece.cast(&capsule, motion, within) else { continue };
            let Some((entered, _)) = piece.cast(&thinner, longer, 1.0) else { continue };
            let hit = piece.hit(found);
            // Of the pieces that it touches already, the one that it would enter first is in its way.
            if first
                .is_none_or(|(best, soonest)| (hit.fraction, entered) < (best.fraction, soonest))
            {
                first = Some((hit, entered));
            }
        }
        first.map(|(hit, _)| hit)
    }

    /// The first solid surface on the line from `from` along `motion`, with that surface's own
    /// normal. A solid that holds `from` is not seen.
    pub fn ray(&self, from: Vec3, motion: Vec3) -> Option<CastHit> {
        // The margin keeps a ray along a seam from missing the bounds on both sides.
        const ROUNDING: f32 = 1e-4;
        let pieces = self.solids_in(Capsule::sphere(from, ROUNDING).swept_bounds(motion));
        first_hit(pieces, |piece, within| piece.primitive.ray(from.into(), motion.into(), within))
    }

    /// The trigger shapes that `capsule` overlaps anywhere along `motion`. A shape of several
    /// pieces may come more than once.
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
        let patches = self.patches[..self.count].iter();
        patches.flat_map(|patch| patch.unread.iter().map(|index| patch.shape(*index)))
    }

    /// Stands in for part of an unread shape with the solid half of space behind a plane.
    pub fn add_plane(&mut self, shape: ShapeId, point: Vec3, normal: Vec3) {
        let primitive = Primitive::HalfSpace { point: point.into(), normal: normal.into() };
        if let Some(patch) =
            self.patches[..self.count].iter_mut().find(|it| it.body.id == shape.body)
        {
            patch.add_for_now(Piece { primitive, index: shape.index });
            self.edition += 1;
        }
    }

    /// Asks `keep` once about each shape of a body in the region, and drops those that it rejects.
    pub fn retain_shapes(&mut self, body: BodyId, keep: impl FnMut(u32) -> bool) {
        let patch = self.patches[..self.count].iter_mut().find(|it| it.body.id == body);
        if let Some((patch, region)) = patch.zip(self.region) {
            self.edition += u64::from(patch.retain(&region, keep));
        }
    }

    /// Leaves nothing in it.
    pub fn clear(&mut self) {
        self.region = None;
        self.end_search(0);
    }

    pub(crate) fn begin_search(&mut self, region: Aabb) {
        let before = self.region.replace(region);
        self.travel = before.map_or(Vec3::ZERO, |before| region.center() - before.center());
    }

    /// Makes `body` number `at` of the search. If its pieces are not the ones that the last search
    /// had, returns their patch, and the region to fill it for.
    pub(crate) fn take_body(
        &mut self,
        at: usize,
        body: NearBody,
        edition: u64,
    ) -> Option<(&mut Patch, Aabb)> {
        let own = (at..self.patches.len()).find(|it| self.patches[*it].body.id == body.id);
        let place = own.unwrap_or_else(|| {
            if self.patches.len() <= self.count.max(at) {
                self.patches.push(Patch::new(body));
            }
            self.patches.len() - 1
        });
        self.patches.swap(at, place);
        let patch = &mut self.patches[at];
        let is_same = place == at && patch.body == body;
        let region = patch.renew(body, edition, &self.region?, self.travel);
        self.edition += u64::from(!is_same || region.is_some());
        Some((patch, region?))
    }

    pub(crate) fn end_search(&mut self, count: usize) {
        self.edition += u64::from(std::mem::replace(&mut self.count, count) != count);
    }

    fn solids_in(&self, bounds: Aabb) -> impl Iterator<Item = Found<'_>> {
        self.pieces_in(bounds, |kind| kind != BodyKind::Trigger)
    }

    fn pieces_in(
        &self,
        bounds: Aabb,
        is_wanted: impl Fn(BodyKind) -> bool,
    ) -> impl Iterator<Item = Found<'_>> {
        self.patches[..self.count].iter().filter(move |it| is_wanted(it.body.kind)).flat_map(
            move |patch| {
                patch.pieces_in(bounds).map(|Piece { primitive, index }| Found {
                    primitive,
                    shape: patch.shape(*index),
                    kind: patch.body.kind,
                })
            },
        )
    }
}

/// The earliest hit; the first piece wins a tie. `test` is given the fraction to beat.
fn first_hit<'a>(
    pieces: impl Iterator<Item = Found<'a>>,
    test: impl Fn(Found, f64) -> Option<(f64, Separation)>,
) -> Option<CastHit> {
    let mut first: Option<(Found, (f64, Separation))> = None;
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
