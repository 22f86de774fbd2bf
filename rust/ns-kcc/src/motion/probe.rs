//! Collision queries for the character's capsule.
//!
//! Searching the world is slow, and one move makes many small queries in one place. So the first
//! query copies the geometry round the capsule into a [`QueryCache`]. Later queries use that copy for
//! as long as they stay inside its region.

use glam::{BVec3, Vec3};
use ns_collision::{
    Aabb, BodyId, BoundingVolume, Capsule, CastHit, Contact, NearBody, Nearby, Query, ShapeId,
};
use smallvec::SmallVec;

use super::touch_cache::{TouchCache, by_gap};
use super::{LINEAR_SLOP, SKIN_WIDTH, TOUCH_DISTANCE};
use crate::{CharacterCore, CharacterWorld, HitKind};

/// How much more is gathered than a query needs, in metres, so that the next query is covered too.
const GATHER_MARGIN: f32 = 0.35;
/// How far a move's later searches may reach beyond its first, in metres. It has room for a step up
/// or a snap to the ground with the default settings.
const REACH_MARGIN: f32 = 0.5;
/// The reach follows a character's velocity for at most this far, in metres.
const MAX_REACH_AHEAD: f32 = 2.5;
/// How far a cast looks beyond its end, to tell an obstacle from a surface that it runs along. The
/// capsule can enter a surface at less than 3° to its motion by up to the skin width. It leaves that
/// surface again in the next move.
const CAST_OVERSHOOT: f32 = 20.0 * SKIN_WIDTH;
/// This is taken off the cosine of the slope limit, so that a ramp at exactly that limit is ground.
const COSINE_TOLERANCE: f32 = 1e-4;
/// A surface within 5° of vertical is a wall. This is the sine of that angle.
const MAX_WALL_SINE: f32 = 0.087;
/// No ground is steeper than 89°, or a walk along it would rise without bound. This is the cosine.
const MIN_FLOOR_COSINE: f32 = 0.0175;

/// What a character keeps from one collision query to the next.
#[derive(Default)]
pub(crate) struct QueryCache {
    /// The geometry that was last gathered from the world.
    nearby: Nearby,
    /// The box in which `nearby` is complete, or `None` if the world may have changed since.
    region: Option<Aabb>,
    /// How often the world has been searched.
    pub search_count: u64,
    touches: TouchCache,
    /// The bodies that every query leaves out.
    ignored_bodies: Vec<BodyId>,
    /// The slope limit that was last used, and its cosine.
    slope_limit: Option<(f32, f32)>,
}

impl QueryCache {
    /// Makes the next query search the world again. Call it when the world may have changed.
    pub fn invalidate(&mut self) {
        self.region = None;
        self.ignored_bodies.clear();
    }

    /// The box that the last search was made for, without its margin.
    pub fn searched_bounds(&self) -> Option<Aabb> {
        self.region
            .map(|region| Aabb::new(region.mins + GATHER_MARGIN, region.maxs - GATHER_MARGIN))
    }

    /// The least cosine between the up direction and the normal of a walkable surface.
    fn floor_cosine(&mut self, floor_max_angle: f32) -> f32 {
        if let Some((angle, cosine)) = self.slope_limit
            && angle == floor_max_angle
        {
            return cosine;
        }
        let cosine = (libm::cosf(floor_max_angle) - COSINE_TOLERANCE).max(MIN_FLOOR_COSINE);
        self.slope_limit = Some((floor_max_angle, cosine));
        cosine
    }
}

/// Where a cast of the capsule was stopped by a solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CastStop {
    /// Where the feet are at the hit.
    pub position: Vec3,
    pub hit: CastHit,
}

/// The character's capsule, ready to query the world. It has no position of its own: every method
/// takes the position of the feet.
pub(crate) struct CapsuleProbe<'a> {
    cache: &'a mut QueryCache,
    world: &'a dyn CharacterWorld,
    mask: u32,
    /// The past tick whose poses are used, in a replay.
    tick: Option<u64>,
    floor_cosine: f32,
    locked_axes: BVec3,
    pub own_body: BodyId,
    pub radius: f32,
    pub height: f32,
    pub mass: f32,
    pub up: Vec3,
}

impl CharacterCore {
    /// Tells `world` where the next move, of `delta` seconds, is going to search. A move is correct
    /// without this, and also if it goes farther, but its searches may then write to the scene.
    pub fn prepare_world(&self, world: &dyn CharacterWorld, delta: f32) {
        if let Some((query, margin)) = self.reach(delta) {
            world.prepare(query, margin);
        }
    }

    /// The first search of the next move, and how much farther its later ones may go. A seated or inactive
    /// character makes none.
    pub fn reach(&self, delta: f32) -> Option<(Query, f32)> {
        let motion = (self.state.data.real_velocity * delta).clamp_length_max(MAX_REACH_AHEAD);
        let path = Query::along(self.capsule(), motion, TOUCH_DISTANCE + GATHER_MARGIN);
        let query = Query { body: self.body.id, mask: self.body.mask, triggers: true, ..path };
        self.state.is_solid().then_some((query, REACH_MARGIN))
    }

    /// A probe with the character's present size, up direction and collision filters.
    pub(crate) fn probe<'a>(&'a mut self, world: &'a dyn CharacterWorld) -> CapsuleProbe<'a> {
        CapsuleProbe {
            height: self.height(),
            floor_cosine: self.query_cache.floor_cosine(self.body.floor_max_angle),
            cache: &mut self.query_cache,
            world,
            own_body: self.body.id,
            mask: self.body.mask,
            tick: self.replayed_tick,
            locked_axes: self.body.locked_axes,
            radius: self.settings.radius,
            mass: self.settings.mass,
            up: self.state.orientation.up,
        }
    }
}

impl CapsuleProbe<'_> {
    /// Whether a surface with this normal is flat enough to stand on.
    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.dot(self.up) >= self.floor_cosine
    }

    /// Whether a surface with this normal is ground, a steep slope, a wall or a ceiling.
    pub fn classify(&self, normal: Vec3) -> HitKind {
        match normal.dot(self.up) {
            cosine if cosine >= self.floor_cosine => HitKind::Ground,
            cosine if cosine > MAX_WALL_SINE => HitKind::Slope,
            cosine if cosine > -self.floor_cosine => HitKind::Wall,
            _ => HitKind::Ceiling,
        }
    }

    /// Whether `body` is a rigid body that weighs less than `mass`.
    pub fn is_lighter(&self, body: BodyId, mass: f32) -> bool {
        self.world.mass(body).is_some_and(|body_mass| body_mass < mass)
    }

    /// A locked axis acts as two walls that hold the capsule between them. These are their normals.
    pub fn lock_normals(&self) -> impl Iterator<Item = Vec3> + Clone + use<> {
        let locked = self.locked_axes;
        let axes = (0..3).filter(move |axis| locked.test(*axis)).map(|axis| Vec3::AXES[axis]);
        axes.flat_map(|axis| [axis, -axis])
    }

    /// `vector` without its parts along the locked axes.
    pub fn without_locked_axes(&self, vector: Vec3) -> Vec3 {
        Vec3::select(self.locked_axes, Vec3::ZERO, vector)
    }

    /// Leaves `body` out of every query, until the cache is invalidated.
    pub fn ignore(&mut self, body: BodyId) {
        self.cache.ignored_bodies.push(body);
        self.cache.nearby.retain_shapes(body, |_| false);
    }

    /// One of the bodies that were near the last query.
    pub fn body(&self, id: BodyId) -> Option<&NearBody> {
        self.cache.nearby.body(id)
    }

    /// Casts the capsule along `motion`, and returns the first solid that it hits.
    pub fn cast(&mut self, feet: Vec3, motion: Vec3) -> Option<CastStop> {
        self.cast_against(feet, motion, |_| true)
    }

    /// Like [`Self::cast`], but only the bodies that `is_solid` accepts can be hit.
    pub fn cast_against(
        &mut self,
        feet: Vec3,
        motion: Vec3,
        is_solid: impl Fn(&NearBody) -> bool,
    ) -> Option<CastStop> {
        let capsule = self.capsule(feet);
        let nearby = self.gather(capsule, capsule.grown(CAST_OVERSHOOT).swept_bounds(motion));
        let is_solid = |id| nearby.body(id).is_some_and(&is_solid);
        let hit = nearby.cast_with_skin(capsule, motion, SKIN_WIDTH, CAST_OVERSHOOT, is_solid)?;
        Some(CastStop { position: feet + motion * hit.fraction, hit })
    }

    /// Casts the capsule down by `distance`, and returns the first solid that it hits.
    pub fn cast_down(&mut self, feet: Vec3, distance: f32) -> Option<CastStop> {
        self.cast(feet, self.without_locked_axes(self.up) * -(distance + SKIN_WIDTH))
    }

    /// Where the feet end if the capsule goes along `motion` until it hits something, with no sliding.
    pub fn move_until_blocked(&mut self, feet: Vec3, motion: Vec3) -> Vec3 {
        let motion = self.without_locked_axes(motion);
        self.cast(feet, motion).map_or(feet + motion, |stop| stop.position)
    }

    /// Casts a ray from `origin`, which should be near the capsule, along `motion`.
    pub fn ray(&mut self, feet: Vec3, origin: Vec3, motion: Vec3) -> Option<CastHit> {
        let bounds = Capsule::sphere(origin, SKIN_WIDTH).swept_bounds(motion);
        self.gather(self.capsule(feet), bounds).ray(origin, motion)
    }

    /// A contact for each convex piece within `margin` of the capsule, nearest first.
    pub fn contacts(&mut self, feet: Vec3, margin: f32) -> SmallVec<[Contact; 16]> {
        let capsule = self.capsule(feet);
        let nearby = self.gather(capsule, capsule.grown(margin).swept_bounds(Vec3::ZERO));
        let mut contacts: SmallVec<_> = nearby.contacts(capsule, margin).collect();
        contacts.sort_by(by_gap);
        contacts
    }

    /// A contact for each convex piece that the capsule overlaps by at least `min_depth`, deepest first.
    pub fn overlaps(&mut self, feet: Vec3, min_depth: f32) -> &[Contact] {
        let pieces = &self.update_touches(feet).pieces;
        let count = pieces.partition_point(|contact| contact.gap <= -min_depth);
        &pieces[..count]
    }

    /// A contact for each surface that the capsule touches, nearest first.
    pub fn touches(&mut self, feet: Vec3) -> &[Contact] {
        &self.update_touches(feet).surfaces
    }

    /// The same contacts as [`Self::touches`], and the geometry in which to look up their bodies.
    pub fn touches_and_bodies(&mut self, feet: Vec3) -> (&[Contact], &Nearby) {
        self.update_touches(feet);
        (&self.cache.touches.surfaces, &self.cache.nearby)
    }

    /// The geometry that the capsule may touch where it stands.
    pub fn nearby(&mut self, feet: Vec3) -> &Nearby {
        let capsule = self.capsule(feet);
        self.gather(capsule, capsule.grown(TOUCH_DISTANCE).swept_bounds(Vec3::ZERO))
    }

    /// The geometry that the capsule may touch, and all that is in `bounds`, which is measured from `feet`.
    pub fn nearby_with(&mut self, feet: Vec3, bounds: Option<Aabb>) -> &Nearby {
        match bounds {
            Some(bounds) => self.gather(self.capsule(feet), bounds.translated(feet)),
            None => self.nearby(feet),
        }
    }

    /// The geometry that the capsule may touch along either of two motions.
    pub fn nearby_along(&mut self, feet: Vec3, motions: [Vec3; 2]) -> &Nearby {
        let capsule = self.capsule(feet);
        let [first, second] =
            motions.map(|motion| capsule.grown(TOUCH_DISTANCE).swept_bounds(motion));
        self.gather(capsule, first.merged(&second))
    }

    /// The trigger shapes that the capsule overlaps anywhere along `motion`.
    pub fn triggers(&mut self, feet: Vec3, motion: Vec3) -> SmallVec<[ShapeId; 8]> {
        let capsule = self.capsule(feet);
        self.gather(capsule, capsule.swept_bounds(motion)).triggers(capsule, motion).collect()
    }

    /// Whether the capsule is clear of every solid.
    pub fn fits(&mut self, feet: Vec3) -> bool {
        self.overlaps(feet, SKIN_WIDTH + LINEAR_SLOP).is_empty()
    }

    fn update_touches(&mut self, feet: Vec3) -> &TouchCache {
        self.nearby(feet);
        let capsule = self.capsule(feet);
        self.cache.touches.update(&self.cache.nearby, capsule);
        &self.cache.touches
    }

    fn capsule(&self, feet: Vec3) -> Capsule {
        Capsule::standing(feet, self.up, self.radius, self.height)
    }

    /// The geometry in `bounds`. The world is searched only if the cache does not cover that box.
    fn gather(&mut self, capsule: Capsule, bounds: Aabb) -> &Nearby {
        let is_cached = self.cache.region.is_some_and(|region| {
            region.mins.cmple(bounds.mins).all() && region.maxs.cmpge(bounds.maxs).all()
        });
        if !is_cached {
            let own_bounds = capsule.swept_bounds(Vec3::ZERO);
            let region = Aabb::new(
                bounds.mins.min(own_bounds.mins) - GATHER_MARGIN,
                bounds.maxs.max(own_bounds.maxs) + GATHER_MARGIN,
            );
            let Self { own_body: body, mask, tick, .. } = *self;
            let query = Query { mover: capsule, region, body, mask, triggers: true, tick };
            self.world.gather(&query, &mut self.cache.nearby);
            for body in &self.cache.ignored_bodies {
                self.cache.nearby.retain_shapes(*body, |_| false);
            }
            self.cache.region = Some(region);
            self.cache.search_count += 1;
        }
        &self.cache.nearby
    }
}
