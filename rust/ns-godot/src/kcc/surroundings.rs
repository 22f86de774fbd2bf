//! The physics space, as the core sees it.

use glam::{Affine3A, Vec3};
use godot::classes::{Engine, PhysicsDirectBodyState3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{BodyId, BodyKind, Motion, Nearby, Query, World};
use ns_kcc::{Id, Mass, Surroundings};

use super::handle::object_of;
use super::host::Scripts;
use crate::collision::body_rid;
use crate::support::convert::{ToCore, ToEngine};

impl Scripts<'_> {
    fn rigid_state(&self, body: BodyId) -> Option<Gd<PhysicsDirectBodyState3D>> {
        (self.kind(body)? == BodyKind::Rigid)
            .then(|| PhysicsServer3D::singleton().body_get_direct_state(body_rid(body)))?
    }
}

impl Surroundings for Scripts<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        match &self.space {
            Some(space) => space.collision().gather(query, nearby),
            None => nearby.clear(),
        }
    }

    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.space.as_ref()?.collision().motion(body, tick)
    }

    fn kind(&self, body: BodyId) -> Option<BodyKind> {
        self.space.as_ref()?.collision().kind(body)
    }

    fn is_replicated(&self, body: BodyId) -> bool {
        self.simulation.network.link.is_mover(|| self.space.as_ref()?.collision().object_id(body))
    }

    fn tick(&self) -> u64 {
        self.space
            .as_ref()
            .map_or_else(|| Engine::singleton().get_physics_frames(), |it| it.collision().tick())
    }

    fn gravity(&self) -> f32 {
        let strength = self.space.as_ref().map(|space| space.collision().gravity());
        strength.and_then(|it| ns_kcc::check_number("gravity", it).ok()).unwrap_or_default()
    }

    fn pose(&self, id: Id) -> Option<Affine3A> {
        object_of::<Node3D>(id)
            .filter(|node| node.is_inside_tree())
            .map(|node| node.get_global_transform().to_core())
    }

    fn mass(&self, body: BodyId) -> Option<Mass> {
        let state = self.rigid_state(body)?;
        Some(Mass {
            mass: state.get_inverse_mass().recip(),
            center: (state.get_transform().origin + state.get_center_of_mass()).to_core(),
            inverse_inertia: state.get_inverse_inertia_tensor().to_core(),
        })
    }

    fn push(&self, body: BodyId, impulse: Vec3, point: Vec3) {
        if let Some(mut state) = self.rigid_state(body) {
            let arm = point.to_engine() - state.get_transform().origin;
            state.set_sleep_state(false);
            state.apply_impulse_ex(impulse.to_engine()).position(arm).done();
        }
    }
}
