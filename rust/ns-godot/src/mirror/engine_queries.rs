//! The three questions that the mirror puts to the engine's own shape queries.
//!
//! - [`EngineQueries::find_new_bodies`]: which bodies near a mover are not mirrored yet?
//! - [`EngineQueries::can_find_shape`]: is a shape enabled?
//! - [`EngineQueries::contact_planes`]: where is the surface of a shape whose type is unknown?
//!
//! The first two look for overlaps with a cube. A backend rebuilds a shape that is resized, so there
//! is one cube for each *size class*, and each is √2 times as large as the one before.

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, PhysicsDirectSpaceState3D, PhysicsServer3D,
    PhysicsShapeQueryParameters3D,
};
use godot::prelude::*;
use ns_collision::{Query, Shape};

use super::server::ServerHandle;
use crate::support::convert::{ToCore, ToEngine};

/// Half the size of the smallest cube, in metres. That is the one which looks for a single shape.
const PROBE_HALF_SIZE: f32 = 0.03;
/// The largest size class. Its cube is over 60 km wide.
const MAX_SIZE_CLASS: usize = 40;
/// The most overlaps in one answer of the engine.
const MAX_OVERLAPS: usize = 32;

type QueryParameters = Gd<PhysicsShapeQueryParameters3D>;
type SpaceState = Gd<PhysicsDirectSpaceState3D>;

/// A shape that a query has found.
#[derive(PartialEq)]
struct Overlap {
    /// The body or the area.
    rid: Rid,
    shape_index: u32,
}

/// The settings of the query for new bodies that change from one mover to the next.
#[derive(Clone, Copy, PartialEq)]
struct DiscoveryFilter {
    mask: u32,
    includes_areas: bool,
    size_class: usize,
}

pub struct EngineQueries {
    pub space: Rid,
    /// This is fetched on first use. On Jolt and on GodotPhysics it lasts as long as the space.
    state: Option<SpaceState>,
    /// The query for new bodies. Each call into the engine is slow, so only what has changed is set.
    discovery: QueryParameters,
    /// The filter that `discovery` has been given.
    discovery_filter: Option<DiscoveryFilter>,
    /// Whether `discovery` excludes exactly the mirrored bodies. Clear it whenever those change.
    pub are_exclusions_valid: bool,
    /// The query for a single shape.
    probe: QueryParameters,
    /// The cube of each size class, up to the largest that has been needed.
    cubes: Vec<Gd<BoxShape3D>>,
    /// A body in no space, which exists only on GodotPhysics. That backend's queries miss a new shape
    /// until its next step, or until any body is given an impulse.
    dummy_body: Option<Rid>,
}

impl EngineQueries {
    pub fn new(space: Rid) -> Self {
        Self {
            space,
            state: None,
            discovery: QueryParameters::default(),
            discovery_filter: None,
            are_exclusions_valid: false,
            probe: QueryParameters::default(),
            cubes: Vec::new(),
            dummy_body: None,
        }
    }

    /// Whether the backend is GodotPhysics. This is false until the first query.
    pub fn is_godot_physics(&self) -> bool {
        self.dummy_body.is_some()
    }

    /// The space's state, ready for a query.
    pub fn space_state(&mut self) -> Option<&mut SpaceState> {
        self.prepare_space();
        self.state.as_mut()
    }

    /// Bodies and areas in the region of `query` that are not among `mirrored`. The result may not
    /// have them all, but it is empty only if there are none.
    pub fn find_new_bodies(
        &mut self,
        query: &Query,
        mirrored: impl Iterator<Item = Rid>,
    ) -> Vec<ServerHandle> {
        self.prepare_space();
        if !self.are_exclusions_valid {
            self.discovery.set_exclude(&mirrored.collect());
            self.are_exclusions_valid = true;
        }
        self.set_discovery_filter(DiscoveryFilter {
            mask: query.mask,
            includes_areas: query.triggers,
            size_class: size_class(half_size_round_mover(query)),
        });
        let mut found = Vec::new();
        let Some(state) = &mut self.state else { return found };
        self.discovery.set_transform(translation(query.mover.center()));
        // Nearly always there is nothing new, and this is the only query.
        if state.intersect_shape_ex(&self.discovery).max_results(1).done().is_empty() {
            return found;
        }
        // An overlap does not say whether it is with a body or an area, so ask for each kind in turn.
        self.discovery_filter = None;
        for is_area in [false, true] {
            if is_area && !query.triggers {
                continue;
            }
            collide_with_one_kind(&mut self.discovery, is_area);
            for Overlap { rid, .. } in find_overlaps(state, &self.discovery) {
                found.push(ServerHandle { rid, is_area });
            }
        }
        found
    }

    /// Whether the engine's queries find the shape `index` of a body, which is `shape` at `pose`.
    ///
    /// It looks first at a point of the shape itself, and then round the mover of `query`. If it cannot
    /// tell, it says yes, since a floor that vanishes is worse than a wall that lingers.
    pub fn can_find_shape(
        &mut self,
        handle: ServerHandle,
        index: u32,
        shape: &Shape,
        pose: &Affine3A,
        query: &Query,
    ) -> bool {
        let Some((local_point, local_front)) = shape.sample_point() else { return true };
        self.prepare_space();
        let front = (pose.matrix3.inverse().transpose() * local_front).normalize_or_zero();
        let point = pose.transform_point3(local_point) + front * PROBE_HALF_SIZE / 2.0;
        self.probe.set_exclude(&Array::new());
        collide_with_one_kind(&mut self.probe, handle.is_area);

        let wanted = Overlap { rid: handle.rid, shape_index: index };
        if self.is_in_cube(&wanted, point, PROBE_HALF_SIZE) != Some(false) {
            return true;
        }
        let half_size = half_size_round_mover(query);
        self.is_in_cube(&wanted, query.mover.center(), half_size) == Some(true)
    }

    /// The planes along which the body `handle` touches the region of `query`, each as a point and a
    /// normal. The query leaves out the bodies in `others`.
    pub fn contact_planes(
        &mut self,
        handle: ServerHandle,
        query: &Query,
        others: impl Iterator<Item = Rid>,
    ) -> Vec<(Vec3, Vec3)> {
        self.prepare_space();
        let Some(state) = &mut self.state else { return Vec::new() };
        // Grow the mover's capsule until it holds all that the mover can reach.
        let mover = query.mover;
        let mover_bounds = mover.swept_bounds(Vec3::ZERO);
        let margin =
            (query.region.maxs - mover_bounds.maxs).max(mover_bounds.mins - query.region.mins);
        let radius = mover.radius + margin.length();
        let mut capsule = CapsuleShape3D::new_gd();
        capsule.set_radius(radius);
        capsule.set_height(mover.a.distance(mover.b) + 2.0 * radius);
        wait_for_size(capsule.get_rid());

        let rotation = Quat::from_rotation_arc(Vec3::Y, (mover.b - mover.a).normalize_or(Vec3::Y));
        let pose = Affine3A::from_rotation_translation(rotation, mover.center());
        let mut parameters = QueryParameters::default();
        collide_with_one_kind(&mut parameters, handle.is_area);
        parameters.set_shape(&capsule);
        parameters.set_transform(pose.to_engine());
        parameters.set_collision_mask(query.mask);
        parameters.set_exclude(&others.collect());

        // The points come in pairs: the capsule's deepest point, and the point on the surface above it.
        let points: Vec<Vec3> =
            state.collide_shape(&parameters).iter_shared().map(ToCore::to_core).collect();
        let to_plane = |&[deepest, on_surface]: &[Vec3; 2]| {
            Some((on_surface, (on_surface - deepest).try_normalize()?))
        };
        points.as_chunks().0.iter().filter_map(to_plane).collect()
    }

    /// Whether the shape `wanted` overlaps a cube. `None` if other shapes of the same body fill the
    /// engine's answer, so that it cannot be told.
    fn is_in_cube(&mut self, wanted: &Overlap, center: Vec3, half_size: f32) -> Option<bool> {
        let cube = self.cube(size_class(half_size));
        self.probe.set_shape_rid(cube);
        self.probe.set_transform(translation(center));
        loop {
            let overlaps = find_overlaps(self.state.as_mut()?, &self.probe);
            if overlaps.contains(wanted) {
                return Some(true);
            }
            if overlaps.len() < MAX_OVERLAPS {
                return Some(false);
            }
            // The answer is full. Exclude the other bodies in it, and ask again.
            let mut excluded = self.probe.get_exclude();
            let old_count = excluded.len();
            excluded.extend(
                overlaps.iter().map(|overlap| overlap.rid).filter(|rid| *rid != wanted.rid),
            );
            if excluded.len() == old_count {
                return None;
            }
            self.probe.set_exclude(&excluded);
        }
    }

    fn set_discovery_filter(&mut self, filter: DiscoveryFilter) {
        if self.discovery_filter == Some(filter) {
            return;
        }
        self.discovery_filter = Some(filter);
        let cube = self.cube(filter.size_class);
        self.discovery.set_shape_rid(cube);
        self.discovery.set_collision_mask(filter.mask);
        self.discovery.set_collide_with_bodies(true);
        self.discovery.set_collide_with_areas(filter.includes_areas);
    }

    /// Fetches the space's state, and makes sure that its queries see the newest shapes.
    fn prepare_space(&mut self) {
        if self.state.is_none() {
            self.state = PhysicsServer3D::singleton().space_get_direct_state(self.space);
            if self.state.as_ref().is_some_and(|state| state.get_class().begins_with("Godot")) {
                self.dummy_body = Some(PhysicsServer3D::singleton().body_create());
            }
        }
        if let Some(body) = self.dummy_body {
            PhysicsServer3D::singleton().body_apply_central_impulse(body, Vector3::ZERO);
        }
    }

    fn cube(&mut self, size_class: usize) -> Rid {
        while self.cubes.len() <= size_class {
            let scale = libm::exp2f(self.cubes.len() as f32 / 2.0);
            let mut cube = BoxShape3D::new_gd();
            cube.set_size(Vector3::ONE * 2.0 * PROBE_HALF_SIZE * scale);
            cube.set_margin(0.0);
            wait_for_size(cube.get_rid());
            self.cubes.push(cube);
        }
        self.cubes[size_class].get_rid()
    }
}

impl Drop for EngineQueries {
    fn drop(&mut self) {
        if let Some(body) = self.dummy_body {
            PhysicsServer3D::singleton().free_rid(body);
        }
    }
}

/// The size class of the smallest cube that has at least this half-size.
fn size_class(half_size: f32) -> usize {
    ((libm::log2f(half_size / PROBE_HALF_SIZE) * 2.0).ceil() as usize).min(MAX_SIZE_CLASS)
}

/// The half-size of a cube that is centred on the mover and holds the query's region. The cube must
/// be centred there, because the engine misses a one-sided mesh that the cube's centre is behind.
fn half_size_round_mover(query: &Query) -> f32 {
    let center = query.mover.center();
    (query.region.maxs - center).max(center - query.region.mins).max_element()
}

fn translation(position: Vec3) -> Transform3D {
    Transform3D::new(Basis::IDENTITY, position.to_engine())
}

/// With physics on its own thread, a new shape's size waits in the server's queue. Any getter
/// empties that queue.
fn wait_for_size(shape: Rid) {
    PhysicsServer3D::singleton().shape_get_type(shape);
}

/// Makes a query find only areas, or only bodies.
fn collide_with_one_kind(parameters: &mut QueryParameters, is_area: bool) {
    parameters.set_collide_with_bodies(!is_area);
    parameters.set_collide_with_areas(is_area);
}

fn find_overlaps(state: &mut SpaceState, parameters: &QueryParameters) -> Vec<Overlap> {
    let answer = state.intersect_shape_ex(parameters).max_results(MAX_OVERLAPS as i32).done();
    let to_overlap = |item: VarDictionary| {
        let rid = item.get("rid")?.try_to().ok()?;
        let shape_index = item.get("shape")?.try_to().ok()?;
        Some(Overlap { rid, shape_index })
    };
    answer.iter_shared().filter_map(to_overlap).collect()
}
