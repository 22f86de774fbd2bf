//! The physics space as a character's move sees it. Outside the tree, the world is empty.

use glam::Affine3A;
use godot::classes::{Engine, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query,
};
use ns_core::ObjectId;
use ns_kcc::{CharacterWorld, Closeness, ImpulseTiming};

use super::host::KccHost;
use crate::mirror::body_rid;
use crate::network;
use crate::stepper::{self, ContactPair};
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, from_instance_id};

impl CharacterWorld for KccHost<'_> {
    fn prepare(&self, query: Query, margin: f32) {
        if let Some(space) = &self.space {
            space.collision().prepare([query], margin);
        }
    }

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
        let node = || Some(from_instance_id(self.space.as_ref()?.collision().object_id(body)?));
        self.simulation.entity.network.is_replicated_body(node)
    }

    fn tick(&self) -> u64 {
        match &self.space {
            Some(space) => space.collision().tick(),
            None => Engine::singleton().get_physics_frames(),
        }
    }

    fn gravity(&self) -> f32 {
        let Some(space) = &self.space else { return 0.0 };
        // A project's gravity that is not finite counts as none.
        ns_kcc::check_number("gravity", space.collision().gravity()).unwrap_or_default()
    }

    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        let Some(space) = &self.space else { return AreaGravity::default() };
        space.collision().area_gravity(capsule, layer, tick)
    }

    fn pose(&self, id: ObjectId) -> Option<Affine3A> {
        let node = find_object::<Node3D>(id)?;
        node.is_inside_tree().then(|| node.get_global_transform().to_core())
    }

    fn mass(&self, body: BodyId) -> Option<f32> {
        match self.kind(body)? {
            BodyKind::Rigid => {
                let mut server = PhysicsServer3D::singleton();
                Some(server.body_get_direct_state(body_rid(body))?.get_inverse_mass().recip())
            }
            // A client's copy of a rigid body is frozen, which makes it kinematic to the engine.
            BodyKind::Kinematic if self.simulation.entity.network.role().is_following() => {
                let copy = self.object_of(body)?.try_cast::<RigidBody3D>().ok()?;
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

    fn apply_replayed_impulse(&self, body: BodyId, impulse: Impulse, timing: ImpulseTiming) {
        if let Some(space) = &self.space {
            space.replay.push(body, impulse, timing, &**space);
        }
    }

    fn take_over_contact(&self, body: BodyId, closeness: Closeness) {
        let (Some(space), Some(node)) = (&self.space, self.kcc.body()) else {
            return;
        };
        let body_node = space.collision().object_id(body);
        let pair = ContactPair { character: node.instance_id(), body: body_rid(body), body_node };
        space.contacts().take_over(pair, closeness);
    }
}
