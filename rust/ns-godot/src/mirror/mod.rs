//! The mirror: a copy of the part of a physics space that characters and wheels are near.
//!
//! The copy is an `ns_collision::Scene`. The mirror writes to it between the movers' steps, and a step
//! only reads it:
//!
//! | Phase | When | Does |
//! |---|---|---|
//! | [`SpaceMirror::refresh`] | Once a tick, before the steps | Compares every mirrored body with the engine's ([`body`]). |
//! | [`SpaceMirror::prepare`] | Before a mover's step | Adds the bodies that the mover has newly come near ([`search`]). |
//! | [`SpaceMirror::gather`] | During the step | Searches the scene. |
//! | [`SpaceMirror::publish_character_pose`] | After a character's step | Lets the next mover see where it went. |
//!
//! The engine gives no sign of some changes, such as an edit of a shape through the physics server.
//! An *audit* catches those: it reads them again five times a second.
//!
//! On a large level, the refresh leaves most of its reading to the places where movers are ([`on_demand`]).
//!
//! No script runs while the mirror is borrowed.

mod body;
mod boundary;
mod box_query;
mod engine_queries;
mod exceptions;
mod gravity;
mod mass;
mod node;
mod on_demand;
mod poses;
mod search;
mod server;
mod shape_cache;
mod shape_data;
mod shape_list;
mod shape_owners;

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};
use godot::classes::physics_server_3d::AreaParameter;
use godot::classes::{Engine, PhysicsServer3D, ProjectSettings, Shape3D, World3D};
use godot::prelude::*;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Convex, MassProperties, Motion, Nearby, Query, Scene,
    Shape, Workers,
};
use rustc_hash::FxHashMap;

use self::body::MirroredBody;
use self::engine_queries::EngineQueries;
use self::gravity::GravityAreaFinder;
pub use self::mass::local_inverse_inertia;
pub use self::node::is_shape_owner_disabled;
use self::on_demand::OnDemandReader;
use self::poses::DrawnShifts;
pub use self::server::ServerHandle;
use self::shape_cache::ShapeCache;
pub use self::shape_data::{SharedBuffer, mesh_shape};
use crate::runtime;
use crate::support::tree::simulated_tick_duration;

/// The time between two audits, in seconds. The manual promises that any change is noticed within
/// half a second, and two periods fit in that.
const AUDIT_PERIOD: f64 = 0.2;
/// A body that no mover has come near for this many ticks is forgotten. No replay may be longer.
const MAX_UNUSED_TICKS: u64 = 600;

/// What the mirrors of all spaces share.
#[derive(Default)]
struct MirrorRegistry {
    /// The threads that build the trees of large meshes.
    workers: Arc<Workers>,
    /// The result of the test in [`boundary`].
    is_plane_distance_negated: OnceLock<bool>,
}

/// Waits for the mirrors' worker threads. Call it before the library is unloaded.
pub fn shut_down() {
    runtime::shared_registry::<MirrorRegistry>().workers.wait();
}

/// The id by which the engine-free crates know one of the engine's bodies or areas.
pub fn body_id(rid: Rid) -> BodyId {
    BodyId(rid.to_u64())
}

/// The id by which the physics server knows a body or an area.
pub fn body_rid(id: BodyId) -> Rid {
    Rid::new(id.0)
}

/// How much of each body a refresh reads again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefreshDepth {
    /// What is cheap to read: the pose, the layer, the exceptions and the list of shapes.
    Quick,
    /// Also the data of the shapes that have not been read lately.
    Audit,
    /// Everything.
    Thorough,
}

/// What a [`MirroredBody`] needs in order to update its copy.
struct UpdateContext {
    scene: Scene,
    shapes: ShapeCache,
    queries: EngineQueries,
    /// The simulated time since the mirror was made, in seconds.
    time: f64,
    /// The simulated length of this tick, in seconds.
    delta: f32,
    drawn_shifts: DrawnShifts,
    /// How many times a shape's copy has been compared with the engine's.
    compared_shape_count: u64,
}

impl UpdateContext {
    /// The motion that takes a body from its pose of the last tick to `pose`.
    fn motion_since_last_tick(&self, id: BodyId, pose: Affine3A) -> Option<Motion> {
        let last_motion = self.scene.motion(id, self.scene.tick().checked_sub(1))?;
        Some(last_motion.moved_to(pose, self.delta))
    }
}

/// The bodies of one physics space that a mover has come near.
pub struct SpaceMirror {
    /// The engine's side of each body. It also has the bodies that could not be read into the scene.
    bodies: FxHashMap<BodyId, MirroredBody>,
    context: UpdateContext,
    on_demand: OnDemandReader,
    /// The bodies that were lately found in two places at once, each with the tick of that.
    held_back: FxHashMap<BodyId, u64>,
    /// The searches for which the scene has been prepared, during one mover's step.
    reach: Vec<Query>,
    /// The same for a rollback. These last until the next refresh, which comes before the live steps.
    replay_reach: Vec<Query>,
    /// How many searches have been outside the reach.
    pub unprepared_search_count: u64,
    /// This is `None` until a character asks for the gravity of areas.
    gravity_areas: Option<GravityAreaFinder>,
    gravity_scratch: Nearby,
    /// The strength of the space's own gravity.
    gravity: f32,
    /// Whether the steps of a tick are running. If so, the mirror need not check for a new tick.
    pub is_stepping: bool,
    is_physics_on_own_thread: bool,
    /// The deepest refresh that was asked for while the engine could not be queried.
    postponed_depth: RefreshDepth,
}

impl SpaceMirror {
    pub fn new(world: &Gd<World3D>) -> Self {
        let is_physics_on_own_thread = ProjectSettings::singleton()
            .get_setting_with_override("physics/3d/run_on_separate_thread")
            .booleanize();
        let context = UpdateContext {
            scene: Scene::with_short_history(),
            shapes: ShapeCache::default(),
            queries: EngineQueries::new(world.get_space()),
            time: 0.0,
            delta: 0.0,
            drawn_shifts: DrawnShifts::default(),
            compared_shape_count: 0,
        };
        Self {
            bodies: FxHashMap::default(),
            context,
            on_demand: OnDemandReader::default(),
            held_back: FxHashMap::default(),
            reach: Vec::new(),
            replay_reach: Vec::new(),
            unprepared_search_count: 0,
            gravity_areas: None,
            gravity_scratch: Nearby::default(),
            gravity: 0.0,
            is_stepping: false,
            is_physics_on_own_thread,
            postponed_depth: RefreshDepth::Quick,
        }
    }

    /// Whether the engine answers queries now. While it does not, a search finds only the bodies
    /// that are mirrored already.
    pub fn can_query_engine(&self) -> bool {
        !self.is_physics_on_own_thread || Engine::singleton().is_in_physics_frame()
    }

    /// Brings the copy of every mirrored body up to date.
    pub fn refresh(&mut self, depth: RefreshDepth) {
        self.postponed_depth = self.postponed_depth.max(depth);
        if !self.can_query_engine() {
            return;
        }
        let depth = std::mem::replace(&mut self.postponed_depth, RefreshDepth::Quick);
        self.reach.clear();
        self.replay_reach.clear();
        self.advance_clock();
        // A space's own id stands for its default area.
        let server = PhysicsServer3D::singleton();
        let gravity = server.area_get_param(self.context.queries.space, AreaParameter::GRAVITY);
        self.gravity = gravity.try_to().unwrap_or_default();
        self.context.shapes.begin_refresh(self.context.time, depth == RefreshDepth::Thorough);
        self.refresh_bodies(depth);
        self.add_gravity_areas();
    }

    /// Starts to mirror a body that no search has found yet, such as one that a saved state names.
    pub fn add(&mut self, handle: ServerHandle) {
        self.refresh_if_new_tick();
        let id = body_id(handle.rid);
        if self.bodies.contains_key(&id) {
            self.wake(id);
        } else if self.can_query_engine() {
            self.bodies.insert(id, MirroredBody::load(handle, &mut self.context));
            self.context.queries.are_exclusions_valid = false;
        }
    }

    /// Tells the mirror where a character has just gone. The engine learns of that only a tick later.
    pub fn publish_character_pose(&mut self, id: BodyId, pose: Affine3A) {
        self.reach.clear();
        let tick = self.tick();
        if let Some(character) = self.prepare_mover(id) {
            character.last_published_tick = Some(tick);
        }
        if let Some(motion) = self.context.motion_since_last_tick(id, pose) {
            self.context.scene.set_motion(id, motion);
        }
    }

    /// Tells the mirror that a character no longer publishes its pose, so it must be read from the engine.
    pub fn note_character_stopped(&mut self, id: BodyId) {
        if let Some(character) = self.bodies.get_mut(&id) {
            character.last_published_tick = None;
        }
    }

    /// Wakes the sleeping movers that are near any body of `object`.
    pub fn wake_movers_near(&mut self, object: InstanceId) {
        for (id, body) in &self.bodies {
            if body.object_id == Some(object) {
                self.context.scene.mark_changed(*id);
            }
        }
    }

    /// Reads every body anew, and takes each that has another pose to have been put there, at rest.
    pub fn note_jumps(&mut self) {
        self.refresh(RefreshDepth::Quick);
        let scene = &mut self.context.scene;
        for id in self.bodies.keys() {
            if scene.body(*id).is_some_and(|body| body.kind != BodyKind::Rigid)
                && let Some(motion) = scene.motion(*id, None).copied()
            {
                let at_rest = Motion { linear: Vec3::ZERO, angular: Vec3::ZERO, ..motion };
                scene.rewrite_motion(*id, scene.tick().saturating_sub(1), at_rest);
            }
        }
    }

    /// Keeps each body's past poses from now on, because something may be replayed.
    pub fn keep_history(&mut self) {
        self.context.scene.keep_history();
    }

    /// The engine's present physics tick.
    pub fn tick(&mut self) -> u64 {
        self.refresh_if_new_tick();
        self.context.scene.tick()
    }

    /// The strength of the space's own gravity in this tick.
    pub fn gravity(&mut self) -> f32 {
        self.refresh_if_new_tick();
        self.gravity
    }

    /// The gravity of the areas that `capsule` overlaps. See [`Scene::area_gravity`].
    pub fn area_gravity(&mut self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        if self.gravity_areas.is_none() && self.can_query_engine() {
            self.gravity_areas = GravityAreaFinder::new(self.context.queries.space);
            self.add_gravity_areas();
        }
        self.context.scene.area_gravity(capsule, layer, tick, &mut self.gravity_scratch)
    }

    /// A mirrored rigid body's mass properties, and its motion after the impulses of this tick so far.
    pub fn rigid_body(&mut self, id: BodyId) -> Option<(MassProperties, Motion)> {
        if self.kind(id)? != BodyKind::Rigid || !self.can_query_engine() {
            return None;
        }
        let motion = self.motion(id, None)?;
        self.bodies.get_mut(&id)?.read_rigid_body(motion)
    }

    /// A mirrored body's motion on a past tick, or at present.
    pub fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.context.scene.motion(id, tick).copied()
    }

    /// Says where a replay has a body on a past tick. See [`Scene::rewrite_motion`].
    pub fn rewrite_motion(&mut self, id: BodyId, tick: u64, motion: Motion) {
        self.context.scene.rewrite_motion(id, tick, motion);
    }

    /// As [`Self::rewrite_motion`], for a body whose velocities follow from its change of pose.
    pub fn rewrite_pose(&mut self, id: BodyId, tick: u64, pose: Affine3A) {
        if let Some(before) = self.motion(id, tick.checked_sub(1)) {
            self.rewrite_motion(id, tick, before.moved_to(pose, self.context.delta));
        }
    }

    /// The mirrored bodies that belong to `object`.
    pub fn bodies_of(&self, object: InstanceId) -> impl Iterator<Item = BodyId> {
        let own = self.bodies.iter().filter(move |(_, body)| body.object_id == Some(object));
        own.map(|(id, _)| *id)
    }

    /// Says that a body's node is drawn apart from it in this tick, moved by `shift`.
    pub fn set_drawn_shift(&mut self, id: BodyId, shift: Option<Affine3A>) {
        self.context.drawn_shifts.set(id, shift, Engine::singleton().get_physics_frames());
    }

    /// The transform from a body to where its node is drawn, if those differ.
    pub fn drawn_shift(&self, id: BodyId) -> Option<Affine3A> {
        self.context.drawn_shifts.get(id)
    }

    /// The collision scene, as it was last refreshed.
    pub fn scene(&self) -> &Scene {
        &self.context.scene
    }

    /// Swaps the collision scene for another, while other threads search it.
    pub fn replace_scene(&mut self, scene: Scene) -> Scene {
        std::mem::replace(&mut self.context.scene, scene)
    }

    /// A body's convex shapes, for a rigid-body solver.
    pub fn convex_shapes(&mut self, id: BodyId) -> Vec<Convex> {
        self.add_mover(id);
        self.pin(id);
        self.context.scene.convex_shapes(id)
    }

    /// The geometry of a shape resource, for code that reads colliders from their nodes.
    ///
    /// A simple shape is read anew. Any other comes from the cache, so an edit shows on the next tick.
    pub fn shape_of(&mut self, resource: &Gd<Shape3D>) -> Arc<Shape> {
        match shape_data::from_simple_resource(resource) {
            Some(shape) => Arc::new(shape),
            None => self.context.shapes.get_resource(resource, &self.context.queries),
        }
    }

    /// Whether either of two mirrored bodies has a collision exception for the other.
    pub fn are_excepted(&self, bodies: [BodyId; 2]) -> bool {
        self.context.scene.are_excepted(bodies)
    }

    /// Whether a mirrored body has a collision exception for `other`. It asks the engine, not the copy.
    pub fn has_exception_now(&mut self, id: BodyId, other: BodyId) -> bool {
        self.bodies.get_mut(&id).is_some_and(|body| body.has_exception_now(other))
    }

    /// What moves a mirrored body.
    pub fn kind(&self, id: BodyId) -> Option<BodyKind> {
        self.context.scene.body(id).map(|body| body.kind)
    }

    /// The object that a mirrored body belongs to, which is most often its node.
    pub fn object(&self, id: BodyId) -> Option<Gd<Object>> {
        Gd::try_from_instance_id(self.object_id(id)?).ok()
    }

    /// The id of that object, even if it has just been freed.
    pub fn object_id(&self, id: BodyId) -> Option<InstanceId> {
        self.bodies.get(&id)?.object_id
    }

    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    #[cfg(debug_assertions)]
    pub fn compared_shape_count(&self) -> u64 {
        self.context.compared_shape_count
    }

    pub fn shape_count(&self) -> usize {
        self.context.shapes.len()
    }

    /// Refreshes the mirror if that has not yet been done in this tick. A script may ask a question
    /// before the stepper has run.
    fn refresh_if_new_tick(&mut self) {
        if !self.is_stepping
            && Engine::singleton().get_physics_frames() != self.context.scene.tick()
        {
            self.refresh(RefreshDepth::Quick);
        }
    }

    /// Starts a new tick in the scene, if the engine has started one.
    fn advance_clock(&mut self) {
        let engine = Engine::singleton();
        let tick = engine.get_physics_frames();
        if tick != self.context.scene.tick() {
            let tick_rate = f64::from(engine.get_physics_ticks_per_second());
            self.context.delta = simulated_tick_duration();
            self.context.time += f64::from(self.context.delta);
            self.context.drawn_shifts.begin_tick(tick);
            self.context.scene.begin_tick(tick, (1.0 / tick_rate) as f32);
        }
    }

    /// Updates each body, and forgets those that have left the space or are no longer needed.
    fn refresh_bodies(&mut self, depth: RefreshDepth) {
        let context = &mut self.context;
        self.on_demand.begin_refresh(depth, context.scene.tick());
        self.bodies.retain(|id, body| {
            let is_needed = body.is_character
                || body.last_used_tick + MAX_UNUSED_TICKS >= context.scene.tick()
                || context.scene.gravity_of(*id).is_some();
            let is_kept = is_needed && self.on_demand.refresh_body(body, depth, context);
            if !is_kept {
                context.scene.remove(*id);
                context.queries.are_exclusions_valid = false;
            }
            is_kept
        });
    }

    fn add_gravity_areas(&mut self) {
        let Some(finder) = &mut self.gravity_areas else { return };
        for rid in finder.find(|rid| self.context.scene.gravity_of(body_id(rid)).is_some()) {
            self.add(ServerHandle { rid, is_area: true });
        }
    }

    /// Mirrors a mover's own body, whose exceptions its searches need. The default id is no body.
    fn add_mover(&mut self, id: BodyId) {
        if id != BodyId::default() {
            self.add(ServerHandle { rid: body_rid(id), is_area: false });
        }
    }

    /// The body of a mover that is about to search, or has just moved. Its layer and its exceptions
    /// are brought up to date.
    fn prepare_mover(&mut self, id: BodyId) -> Option<&mut MirroredBody> {
        if !self.bodies.contains_key(&id) {
            self.add_mover(id);
        }
        let can_query_engine = self.can_query_engine();
        let mover = self.bodies.get_mut(&id)?;
        // The mover will publish its own pose, so that need not be read.
        if can_query_engine && mover.was_skipped(&self.context) {
            mover.update_filters(RefreshDepth::Quick, &mut self.context);
        }
        Some(mover)
    }
}
