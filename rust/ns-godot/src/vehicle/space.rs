//! A physics space, as the vehicle's rules see it.

use glam::{Affine3A, BVec3, Vec3};
use godot::classes::{PhysicsBody3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{Aabb, BodyId, BoundingVolume, Convex, Impulse, Motion, Nearby, Query, Scene};
use ns_core::{ObjectId, Tick};
use ns_vehicle::DynamicBody;
use ns_vehicle::wheel::{PhysicsSpace, Surface};
use ns_world::character::BodyList;
use ns_world::{RigidReplay, WorldSpace};

use crate::mirror::{RefreshDepth, ServerHandle, body_id, body_rid};
use crate::stepper::Space;
use crate::support::convert::{LINEAR_AXES, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::{kcc, surface};

impl PhysicsSpace for Space {
    fn prepare(&self, queries: &mut dyn Iterator<Item = Query>) {
        self.collision().prepare(queries, 0.0);
    }

    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.collision().gather(query, nearby);
    }

    fn rigid_body(&self, body: BodyId) -> Option<DynamicBody> {
        if let Some(replayed) = self.replay.body(body) {
            return Some(replayed);
        }
        let (properties, motion) = self.collision().rigid_body(body)?;
        Some(DynamicBody::new(body, &properties, &motion))
    }

    fn surface_at(&self, body: BodyId, point: Vec3) -> Option<Surface> {
        Some(surface::find(self, body, point)?.bind().values())
    }
}

impl WorldSpace for Space {
    fn convex_shapes(&self, body: BodyId) -> Vec<Convex> {
        self.collision().convex_shapes(body)
    }

    fn gather_body_at(&self, body: BodyId, pose: Affine3A, query: &Query, nearby: &mut Nearby) {
        self.collision().gather_body_at(body, pose, query, nearby);
    }

    fn linear_locks(&self, body: BodyId) -> BVec3 {
        let server = PhysicsServer3D::singleton();
        LINEAR_AXES.map(|axis| server.body_is_axis_locked(body_rid(body), axis)).into()
    }

    fn is_touched_by_character(&self, body: BodyId) -> bool {
        self.contacts().is_touched(body_rid(body))
    }

    fn apply_during_step(&self, body: BodyId, impulse: Impulse, delta: f32) {
        let mut server = PhysicsServer3D::singleton();
        server.body_apply_central_force(body_rid(body), (impulse.linear / delta).to_engine());
        server.body_apply_torque(body_rid(body), (impulse.angular / delta).to_engine());
    }

    fn apply_at_once(&self, body: BodyId, impulse: Vec3) {
        if let Some(mut state) = PhysicsServer3D::singleton().body_get_direct_state(body_rid(body))
        {
            state.apply_central_impulse_ex().impulse(impulse.to_engine()).done();
        }
    }

    fn tick(&self) -> u64 {
        self.collision().tick()
    }

    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.collision().motion(body, tick)
    }

    fn character_mass(&self, body: BodyId) -> Option<f32> {
        let character = self.collision().object(body)?;
        Some(kcc::simulation_of(&character.try_cast().ok()?).character.core().settings.mass)
    }

    fn object_of(&self, body: BodyId) -> Option<ObjectId> {
        Some(object_id(&self.collision().object(body)?.try_cast::<Node>().ok()?))
    }

    fn past_motion(&self, object: ObjectId, tick: Tick) -> Option<Motion> {
        let body = body_id(find_object::<PhysicsBody3D>(object)?.get_rid());
        self.collision().motion(body, Some(tick.into()))
    }

    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool {
        self.collision().are_excepted(bodies)
    }

    fn update_scene(&self) {
        self.collision().tick();
    }

    fn has_rigid_body_in(
        &self,
        region: &Aabb,
        is_wanted: &dyn Fn(&Motion) -> bool,
        own: BodyId,
    ) -> bool {
        self.collision()
            .scene()
            .rigid_bodies_in(region)
            .any(|(id, motion)| id != own && is_wanted(motion))
    }

    fn refresh_scene(&self) {
        self.collision().refresh(RefreshDepth::Quick);
    }

    fn add_to_scene(&self, body: BodyId) {
        self.collision().add(ServerHandle { rid: body_rid(body), is_area: false });
    }

    fn prepare_replay(&self, query: Query) {
        self.collision().prepare_replay(query);
    }

    fn local_bounds(&self, body: BodyId) -> Option<Aabb> {
        self.collision().scene().local_bounds(body)
    }

    fn prepare_wheels_for_job(&self, queries: &[Query], bodies: &mut BodyList) -> bool {
        self.collision().prepare_for_job(queries, 0.0, bodies)
    }

    fn list_surfaces(
        &self,
        queries: &[Query],
        bodies: &[BodyId],
        surfaces: &mut Vec<(BodyId, Surface)>,
    ) -> bool {
        if !surface::is_any_provided() {
            return true;
        }
        let region = queries.iter().map(|query| query.region).reduce(|all, one| all.merged(&one));
        region.is_none_or(|region| surface::list_uniform(self, bodies, region, surfaces))
    }

    fn take_scene(&self) -> Scene {
        self.collision().replace_scene(Scene::default())
    }

    fn restore_scene(&self, scene: Scene) {
        self.collision().replace_scene(scene);
    }

    fn replay(&self) -> &RigidReplay {
        &self.replay
    }

    fn rewrite_motion(&self, body: BodyId, tick: Tick, motion: Motion) {
        self.collision().rewrite_motion(body, tick.into(), motion);
    }

    fn set_drawn_shift(&self, body: BodyId, shift: Option<Affine3A>) {
        self.collision().set_drawn_shift(body, shift);
    }

    fn drawn_shift(&self, body: BodyId) -> Option<Affine3A> {
        self.collision().drawn_shift(body)
    }

    fn note_moved(&self) {
        Space::note_moved(self);
    }
}
