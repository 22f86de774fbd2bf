//! The character's capsule, and the questions that it puts to the world.

use glam::{BVec3, Vec3};
use ns_collision::{Aabb, BodyId, Capsule, CastHit, Contact, NearBody, Nearby, Query, ShapeId};
use smallvec::SmallVec;

use super::touched::{TouchCache, by_gap};
use super::{SKIN, SLOP, TOUCH};
use crate::{CharacterCore, CharacterWorld, HitKind};

/// How much more is gathered than a question needs, in metres, so that the next one is covered too.
const SPARE: f32 = 0.35;
/// How far ahead a cast looks to tell an obstacle from a surface that it runs along. One at less
/// than 3° to the motion can be entered by up to the skin, and is left on the next move.
const OVERSHOOT: f32 = 20.0 * SKIN;
/// A ramp built at exactly the slope limit must count as ground, as a cosine.
const ANGLE_ROUNDING: f32 = 1e-4;
/// A surface within 5° of upright is a wall, as a sine.
const UPRIGHT: f32 = 0.087;
/// Steeper ground than 89° would need an endless lift to walk along, as a cosine.
const STEEPEST_FLOOR: f32 = 0.0175;

/// The geometry that was last gathered, and where it is complete.
#[derive(Default)]
pub(crate) struct QueryCache {
    nearby: Nearby,
    region: Option<Aabb>,
    /// How often the world has been searched.
    pub searches: u64,
    touched: TouchCache,
    /// The bodies that are left out of every answer.
    ignored: Vec<BodyId>,
    /// The slope limit, and the least cosine that is ground under it.
    floor_limit: Option<(f32, f32)>,
}

impl QueryCache {
    /// Call when the world may have changed.
    pub fn forget(&mut self) {
        self.region = None;
        self.ignored.clear();
    }
}

/// Where a cast ended against a solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CastStop {
    /// Where the feet are.
    pub position: Vec3,
    pub hit: CastHit,
}

/// Every method takes the position of the feet, and gathers what it needs.
pub(crate) struct CapsuleProbe<'a> {
    query_cache: &'a mut QueryCache,
    world: &'a dyn CharacterWorld,
    body: BodyId,
    mask: u32,
    tick: Option<u64>,
    floor_cosine: f32,
    locked_axes: BVec3,
    pub radius: f32,
    pub height: f32,
    pub mass: f32,
    pub up: Vec3,
}

impl CharacterCore {
    pub(crate) fn probe<'a>(&'a mut self, world: &'a dyn CharacterWorld) -> CapsuleProbe<'a> {
        let angle = self.body.floor_max_angle;
        let known = self.query_cache.floor_limit.filter(|(known, _)| *known == angle);
        let floor_cosine = known
            .map_or_else(|| (libm::cosf(angle) - ANGLE_ROUNDING).max(STEEPEST_FLOOR), |it| it.1);
        self.query_cache.floor_limit = Some((angle, floor_cosine));
        CapsuleProbe {
            height: self.height(),
            query_cache: &mut self.query_cache,
            world,
            body: self.body.id,
            mask: self.body.mask,
            tick: self.replayed_tick,
            floor_cosine,
            locked_axes: self.body.locked_axes,
            radius: self.settings.radius,
            mass: self.settings.mass,
            up: self.state.orientation.up,
        }
    }
}

impl CapsuleProbe<'_> {
    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.dot(self.up) >= self.floor_cosine
    }

    pub fn kind_of(&self, normal: Vec3) -> HitKind {
        match normal.dot(self.up) {
            rise if rise >= self.floor_cosine => HitKind::Ground,
            rise if rise > UPRIGHT => HitKind::Slope,
            rise if rise > -self.floor_cosine => HitKind::Wall,
            _ => HitKind::Ceiling,
        }
    }

    /// Whether a body is a rigid one of less than `mass`.
    pub fn is_lighter(&self, id: BodyId, mass: f32) -> bool {
        self.world.mass(id).is_some_and(|own| own < mass)
    }

    /// The normals of two walls for each locked axis, which hold the capsule between them.
    pub fn lock_normals(&self) -> impl Iterator<Item = Vec3> + Clone + use<> {
        let locked = self.locked_axes;
        let axes = (0..3).filter(move |axis| locked.test(*axis)).map(|axis| Vec3::AXES[axis]);
        axes.flat_map(|axis| [axis, -axis])
    }

    /// `vector` without its parts along the locked axes.
    pub fn without_locked_axes(&self, vector: Vec3) -> Vec3 {
        Vec3::select(self.locked_axes, Vec3::ZERO, vector)
    }

    /// The character's own body.
    pub fn own_body(&self) -> BodyId {
        self.body
    }

    /// Leaves a body out of every answer, until what was gathered is forgotten.
    pub fn ignore(&mut self, body: BodyId) {
        self.query_cache.ignored.push(body);
        self.query_cache.nearby.retain_shapes(body, |_| false);
    }

    /// A body that the last question found.
    pub fn body(&self, id: BodyId) -> Option<&NearBody> {
        self.query_cache.nearby.body(id)
    }

    /// The first solid along `motion`.
    pub fn cast(&mut self, feet: Vec3, motion: Vec3) -> Option<CastStop> {
        self.cast_where(feet, motion, |_| true)
    }

    pub fn cast_where(
        &mut self,
        feet: Vec3,
        motion: Vec3,
        is_solid: impl Fn(&NearBody) -> bool,
    ) -> Option<CastStop> {
        let capsule = self.capsule(feet);
        let nearby = self.cover(capsule, capsule.grown(OVERSHOOT).swept_bounds(motion));
        let is_solid = |id| nearby.body(id).is_some_and(&is_solid);
        let hit = nearby.cast_with_skin(capsule, motion, (SKIN, OVERSHOOT), is_solid)?;
        Some(CastStop { position: feet + motion * hit.fraction, hit })
    }

    /// As far along `motion` as is free.
    pub fn advance(&mut self, feet: Vec3, motion: Vec3) -> Vec3 {
        let motion = self.without_locked_axes(motion);
        self.cast(feet, motion).map_or(feet + motion, |stop| stop.position)
    }

    /// The first solid within `distance` below.
    pub fn drop(&mut self, feet: Vec3, distance: f32) -> Option<CastStop> {
        self.cast(feet, self.without_locked_axes(self.up) * -(distance + SKIN))
    }

    /// The first surface on a line near the character.
    pub fn ray(&mut self, feet: Vec3, from: Vec3, motion: Vec3) -> Option<CastHit> {
        let line = Capsule::sphere(from, SKIN).swept_bounds(motion);
        self.cover(self.capsule(feet), line).ray(from, motion)
    }

    /// Each convex piece within `margin`, nearest first.
    pub fn contacts(&mut self, feet: Vec3, margin: f32) -> SmallVec<[Contact; 16]> {
        let capsule = self.capsule(feet);
        let nearby = self.cover(capsule, capsule.grown(margin).swept_bounds(Vec3::ZERO));
        let mut contacts: SmallVec<_> = nearby.contacts(capsule, margin).collect();
        contacts.sort_by(by_gap);
        contacts
    }

    /// Each convex piece that the capsule is at least `depth` into, deepest first.
    pub fn overlaps(&mut self, feet: Vec3, depth: f32) -> &[Contact] {
        let pieces = &self.touched(feet).pieces;
        &pieces[..pieces.partition_point(|it| it.gap <= -depth)]
    }

    /// The surfaces that the capsule touches, nearest first.
    pub fn touches(&mut self, feet: Vec3) -> &[Contact] {
        &self.touched(feet).surfaces
    }

    /// The same, with the bodies that they belong to.
    pub fn touches_and_bodies(&mut self, feet: Vec3) -> (&[Contact], &Nearby) {
        self.touched(feet);
        (&self.query_cache.touched.surfaces, &self.query_cache.nearby)
    }

    /// All that a move which goes nowhere can meet.
    pub fn surroundings(&mut self, feet: Vec3) -> &Nearby {
        let capsule = self.capsule(feet);
        self.cover(capsule, capsule.grown(TOUCH).swept_bounds(Vec3::ZERO))
    }

    /// All that the capsule can meet along either of two motions.
    pub fn surroundings_along(&mut self, feet: Vec3, motions: [Vec3; 2]) -> &Nearby {
        let capsule = self.capsule(feet);
        let [first, second] = motions.map(|motion| capsule.grown(TOUCH).swept_bounds(motion));
        self.cover(capsule, Aabb::new(first.mins.min(second.mins), first.maxs.max(second.maxs)))
    }

    /// The triggers that the capsule overlaps anywhere along `motion`.
    pub fn triggers(&mut self, feet: Vec3, motion: Vec3) -> SmallVec<[ShapeId; 8]> {
        let capsule = self.capsule(feet);
        self.cover(capsule, capsule.swept_bounds(motion)).triggers(capsule, motion).collect()
    }

    pub fn fits(&mut self, feet: Vec3) -> bool {
        self.overlaps(feet, SKIN + SLOP).is_empty()
    }

    /// Whether the top of the capsule can rise by `growth`.
    pub fn has_headroom(&mut self, feet: Vec3, growth: f32) -> bool {
        self.query_cache.forget();
        self.cast(feet, self.up * growth).is_none()
    }

    fn touched(&mut self, feet: Vec3) -> &TouchCache {
        self.surroundings(feet);
        let capsule = self.capsule(feet);
        let QueryCache { nearby, touched, .. } = self.query_cache;
        touched.update(nearby, capsule);
        touched
    }

    fn capsule(&self, feet: Vec3) -> Capsule {
        Capsule::standing(feet, self.up, self.radius, self.height)
    }

    fn cover(&mut self, mover: Capsule, needed: Aabb) -> &Nearby {
        let is_covered = |region: Aabb| {
            region.mins.cmple(needed.mins).all() && region.maxs.cmpge(needed.maxs).all()
        };
        if !self.query_cache.region.is_some_and(is_covered) {
            let own = mover.swept_bounds(Vec3::ZERO);
            let region =
                Aabb::new(needed.mins.min(own.mins) - SPARE, needed.maxs.max(own.maxs) + SPARE);
            let Self { body, mask, tick, .. } = *self;
            let query = Query { mover, region, body, mask, triggers: true, tick };
            self.world.gather(&query, &mut self.query_cache.nearby);
            for body in &self.query_cache.ignored {
                self.query_cache.nearby.retain_shapes(*body, |_| false);
            }
            self.query_cache.region = Some(region);
            self.query_cache.searches += 1;
        }
        &self.query_cache.nearby
    }
}
