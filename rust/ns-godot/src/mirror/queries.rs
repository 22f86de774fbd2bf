//! The questions that are still put to the engine's own queries.

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, PhysicsDirectSpaceState3D, PhysicsServer3D,
    PhysicsShapeQueryParameters3D, World3D,
};
use godot::prelude::*;
use ns_collision::{Query, Shape};

use super::server::ServerHandle;
use crate::support::convert::{ToCore, ToEngine};

/// The half-size of the cube that looks for one shape, in metres. Each larger cube is √2 times the last.
const PROBE: f32 = 0.03;
/// The most hits in one answer.
const MAX_HITS: usize = 32;

type Parameters = Gd<PhysicsShapeQueryParameters3D>;

/// A hit of a query: a body or area, and the index of its shape.
type Hit = (Rid, u32);

pub struct Queries {
    world: Gd<World3D>,
    /// Leaves out every known body, while `are_exclusions_set`.
    search: Parameters,
    are_exclusions_set: bool,
    /// The mask, whether areas count, and the cube that `search` has been given.
    search_filter: Option<(u32, bool, usize)>,
    probe: Parameters,
    space: Rid,
    /// On Jolt and GodotPhysics it lasts as long as the space.
    state: Option<Gd<PhysicsDirectSpaceState3D>>,
    /// Cubes by size, since a backend rebuilds a shape that is resized.
    cubes: Vec<Gd<BoxShape3D>>,
    /// GodotPhysics files new shapes only on its next step, or when any body gets an impulse.
    idle_body: Option<Rid>,
}

impl Queries {
    pub fn new(world: &Gd<World3D>) -> Self {
        Self {
            world: world.clone(),
            search: Parameters::default(),
            are_exclusions_set: false,
            search_filter: None,
            probe: Parameters::default(),
            space: world.get_space(),
            state: None,
            cubes: Vec::new(),
            idle_body: None,
        }
    }

    pub fn space(&self) -> Rid {
        self.space
    }

    pub fn is_godot_physics(&self) -> bool {
        self.idle_body.is_some()
    }

    /// Call when the set of known bodies changes.
    pub fn forget_exclusions(&mut self) {
        self.are_exclusions_set = false;
    }

    /// Some of the bodies and areas in the query's region that are not among `known`; none only if
    /// there are none.
    pub fn newcomers(
        &mut self,
        query: &Query,
        known: impl Iterator<Item = Rid>,
    ) -> Vec<ServerHandle> {
        self.get_ready();
        if !std::mem::replace(&mut self.are_exclusions_set, true) {
            self.search.set_exclude(&known.collect());
        }
        let filter @ (mask, with_areas, class) =
            (query.mask, query.triggers, class_of(reach(query)));
        if self.search_filter.replace(filter) != Some(filter) {
            let cube = self.cube(class);
            self.search.set_shape_rid(cube);
            self.search.set_collision_mask(mask);
            self.search.set_collide_with_bodies(true);
            self.search.set_collide_with_areas(with_areas);
        }
        let (Some(state), search) = (&mut self.state, &mut self.search) else { return Vec::new() };
        search.set_transform(at(query.mover.center()));
        let mut found = Vec::new();
        if state.intersect_shape_ex(&*search).max_results(1).done().is_empty() {
            return found;
        }
        // A hit does not say whether it is a body or an area.
        self.search_filter = None;
        for is_area in [false, true].into_iter().filter(|is_area| query.triggers || !is_area) {
            choose(search, is_area);
            found.extend(
                hits(state, search).into_iter().map(|(rid, _)| ServerHandle { rid, is_area }),
            );
        }
        found
    }

    /// Whether the server finds a shape: at a point of the shape itself, or failing that, round the
    /// mover. In doubt it does, since a floor that vanishes is the worse fault.
    pub fn finds(
        &mut self,
        handle: ServerHandle,
        index: u32,
        shape: &Shape,
        pose: &Affine3A,
        query: &Query,
    ) -> bool {
        let Some((point, front)) = shape.sample() else { return true };
        let Some(mut state) = self.state() else { return true };
        let front = (pose.matrix3.inverse().transpose() * front).normalize_or_zero();
        let sample = pose.transform_point3(point) + front * PROBE / 2.0;
        let mut probe = self.probe.clone();
        probe.set_exclude(&Array::new());
        choose(&mut probe, handle.is_area);
        [(sample, PROBE), (query.mover.center(), reach(query))].into_iter().any(
            |(center, half_size)| {
                probe.set_shape_rid(self.cube(class_of(half_size)));
                probe.set_transform(at(center));
                loop {
                    let found = hits(&mut state, &probe);
                    let is_found = found.contains(&(handle.rid, index));
                    if is_found || found.len() < MAX_HITS {
                        return is_found;
                    }
                    let mut excluded = probe.get_exclude();
                    let count = excluded.len();
                    excluded
                        .extend(found.iter().map(|(rid, _)| *rid).filter(|rid| *rid != handle.rid));
                    if excluded.len() == count {
                        // The body's other shapes fill the answer. At the sample that leaves the doubt.
                        return half_size == PROBE;
                    }
                    probe.set_exclude(&excluded);
                }
            },
        )
    }

    /// Planes, each a point and a normal, that stand for a body whose shape cannot be read.
    pub fn planes(
        &mut self,
        handle: ServerHandle,
        query: &Query,
        others: impl Iterator<Item = Rid>,
    ) -> Vec<(Vec3, Vec3)> {
        let Some(mut state) = self.state() else { return Vec::new() };
        let (mover, mut capsule) = (query.mover, CapsuleShape3D::new_gd());
        let own_bounds = mover.swept_bounds(Vec3::ZERO);
        let margin = (query.region.maxs - own_bounds.maxs).max(own_bounds.mins - query.region.mins);
        let radius = mover.radius + margin.length();
        capsule.set_radius(radius);
        capsule.set_height(mover.a.distance(mover.b) + 2.0 * radius);
        wait_for_size(capsule.get_rid());
        let upright = Quat::from_rotation_arc(Vec3::Y, (mover.b - mover.a).normalize_or(Vec3::Y));
        let mut parameters = Parameters::default();
        choose(&mut parameters, handle.is_area);
        parameters.set_shape(&capsule);
        parameters.set_transform(
            Affine3A::from_rotation_translation(upright, mover.center()).to_engine(),
        );
        parameters.set_collision_mask(query.mask);
        parameters.set_exclude(&others.collect());
        let points: Vec<Vec3> =
            state.collide_shape(&parameters).iter_shared().map(ToCore::to_core).collect();
        // Each pair is the capsule's deepest point, then the point on the surface above it.
        let plane = |pair: &[Vec3]| Some((pair[1], (pair[1] - pair[0]).try_normalize()?));
        points.chunks_exact(2).filter_map(plane).collect()
    }

    fn state(&mut self) -> Option<Gd<PhysicsDirectSpaceState3D>> {
        self.get_ready();
        self.state.clone()
    }

    fn get_ready(&mut self) {
        if self.state.is_none() {
            self.state = self.world.get_direct_space_state();
            if self.state.as_ref().is_some_and(|it| it.get_class().begins_with("Godot")) {
                self.idle_body = Some(PhysicsServer3D::singleton().body_create());
            }
        }
        if let Some(body) = self.idle_body {
            PhysicsServer3D::singleton().body_apply_central_impulse(body, Vector3::ZERO);
        }
    }

    fn cube(&mut self, class: usize) -> Rid {
        while self.cubes.len() <= class {
            let mut cube = BoxShape3D::new_gd();
            cube.set_size(Vector3::ONE * 2.0 * PROBE * libm::exp2f(self.cubes.len() as f32 / 2.0));
            cube.set_margin(0.0);
            wait_for_size(cube.get_rid());
            self.cubes.push(cube);
        }
        self.cubes[class].get_rid()
    }
}

/// The number of the smallest cube of at least this half-size.
fn class_of(half_size: f32) -> usize {
    const LARGEST: usize = 40;
    ((libm::log2f(half_size / PROBE) * 2.0).ceil() as usize).min(LARGEST)
}

fn at(center: Vec3) -> Transform3D {
    Transform3D::new(Basis::IDENTITY, center.to_engine())
}

impl Drop for Queries {
    fn drop(&mut self) {
        if let Some(body) = self.idle_body {
            PhysicsServer3D::singleton().free_rid(body);
        }
    }
}

/// The half-size of the cube round the mover that holds the region. A query must be centred on the
/// mover, because it misses a one-sided mesh that its centre is behind.
fn reach(query: &Query) -> f32 {
    let center = query.mover.center();
    (query.region.maxs - center).max(center - query.region.mins).max_element()
}

/// With physics on its own thread a new shape's size waits in the server's queue, which any getter empties.
fn wait_for_size(shape: Rid) {
    PhysicsServer3D::singleton().shape_get_type(shape);
}

fn choose(parameters: &mut Parameters, is_area: bool) {
    parameters.set_collide_with_bodies(!is_area);
    parameters.set_collide_with_areas(is_area);
}

fn hits(state: &mut Gd<PhysicsDirectSpaceState3D>, parameters: &Parameters) -> Vec<Hit> {
    let answer = state.intersect_shape_ex(parameters).max_results(MAX_HITS as i32).done();
    let read = |hit: VarDictionary| {
        Some((hit.get("rid")?.try_to().ok()?, hit.get("shape")?.try_to().ok()?))
    };
    answer.iter_shared().filter_map(read).collect()
}
