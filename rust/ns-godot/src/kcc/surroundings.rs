//! The physics space, as the core sees it.

use glam::Affine3A;
use godot::classes::{Engine, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query,
};
use ns_core::ObjectId;
use ns_kcc::{CharacterWorld, Closeness, ImpulseTiming};

use super::handle::object_of;
use super::host::KccHost;
use crate::mirror::body_rid;
use crate::network;
use crate::stepper::{self, Pair};
use crate::support::convert::ToCore;

impl CharacterWorld for KccHost<'_> {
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
        self.simulation.entity.network.is_replicated_body(|| {
            self.space
                .as_ref()?
                .collision()
                .object_id(body)
                .map(crate::support::ids::from_instance_id)
        })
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

    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        let Some(space) = &self.space else { return AreaGravity::default() };
        space.collision().area_gravity(capsule, layer, tick)
    }

    fn pose(&self, id: ObjectId) -> Option<Affine3A> {
        object_of::<Node3D>(id)
            .filter(|node| node.is_inside_tree())
            .map(|node| node.get_global_transform().to_core())
    }

    fn mass(&self, body: BodyId) -> Option<f32> {
        match self.kind(body)? {
            BodyKind::Rigid => {
                let mut server = PhysicsServer3D::singleton();
                Some(server.body_get_direct_state(body_rid(body))?.get_inverse_mass().recip())
            }
            BodyKind::Kinematic if self.simulation.entity.network.role().is_following() => {
                let copy = self.object(body)?.try_cast::<RigidBody3D>().ok()?;
                network::is_frozen_to_follow(&copy).then(|| copy.get_mass())
            }
            _ => None,
        }
    }

    fn rigid_body(&self, body: BodyId) -> Option<(MassProperties, Motion)> {
        self.space.as_ref()?.collision().rigid_body(body)
    }

    fn apply_impulse(&self, body: BodyId, impulse: Impulse, timing: ImpulseTiming) {
        match (timing, &self.space) {
            (ImpulseTiming::AfterStep, Some(space)) => {
                space.contacts().apply_after_step(body_rid(body), impulse);
            }
            _ => stepper::apply_impulse(body_rid(body), impulse),
        }
    }

    fn take_over_contact(&self, body: BodyId, closeness: Closeness) {
        let (Some(space), Some(node)) = (&self.space, self.simulation.body.seen()) else { return };
        let body_node = space.collision().object_id(body);
        let pair = Pair { character: node.instance_id(), body: body_rid(body), body_node };
        space.contacts().take_over(pair, closeness);
    }
}
