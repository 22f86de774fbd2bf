//! Rays against the movers as they were on a past tick.
//!
//! Nothing is moved. For each mover, the ray is moved instead, by as much as the mover has since.

use std::rc::Rc;

use glam::Affine3A;
use godot::classes::physics_server_3d::BodyState;
use godot::classes::{
    CollisionObject3D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsServer3D,
};
use godot::prelude::*;

use super::Traffic;
use super::entity::Entity;
use super::hub::{self, Hub};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::tree::lineage;

/// How long poses are kept, in seconds.
const KEPT: f32 = 2.0;
/// A mover that seems to have gone faster than this was teleported, in m/s.
const FASTEST: f32 = 300.0;
/// The most colliders that a ray passes over in search of one.
const MAX_PASSED: usize = 256;

/// The server's world on a past tick.
pub struct Past {
    pub(super) hub: Rc<Hub>,
    pub(super) tick: f64,
}

impl Past {
    /// As the engine's `intersect_ray`.
    pub fn intersect_ray(
        &self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        query: &Gd<PhysicsRayQueryParameters3D>,
    ) -> VarDictionary {
        intersect_ray(&self.hub, space, self.tick, query)
    }

    /// What takes a node from where it is to where it was. It goes with the nearest mover above it.
    pub fn shift_of(&self, node: Gd<Node>) -> Option<Affine3A> {
        let directory = self.hub.directory.borrow();
        let mut entities =
            lineage(Some(node)).filter_map(|it| directory.by_node.get(&it.instance_id()));
        let mover = entities.find(|entity| entity.traffic.get() == Traffic::Mover)?;
        let present = mover.spatial()?.get_global_transform().to_core();
        Some(past_pose(mover, self.tick)? * present.inverse()).filter(Affine3A::is_finite)
    }
}

pub(super) fn record_pose(entity: &Entity) {
    if let Some(pose) = entity.spatial().map(|node| node.get_global_transform().to_core()) {
        entity.poses.borrow_mut().insert(hub::now() - 1, pose, (KEPT / hub::delta()) as u32);
    }
}

/// As the engine's `intersect_ray`.
pub(super) fn intersect_ray(
    hub: &Hub,
    space: &mut Gd<PhysicsDirectSpaceState3D>,
    tick: f64,
    query: &Gd<PhysicsRayQueryParameters3D>,
) -> VarDictionary {
    let directory = hub.directory.borrow();
    let shift_of = |entity: &Entity| {
        Some((entity.node.get()?, present_pose(entity)? * past_pose(entity, tick)?.inverse()))
    };
    let shifts: Vec<_> = (directory.movers.values().filter_map(|entity| shift_of(entity)))
        .filter(|(_, shift)| shift.is_finite())
        .collect();
    // A collider goes with the nearest mover above it.
    let mover_of = |hit: &VarDictionary| {
        let collider = hit.get("collider")?.try_to::<Gd<Node>>().ok();
        let mut above = lineage(collider).map(|it| it.instance_id());
        above.find(|id| shifts.iter().any(|(mover, _)| mover == id))
    };
    let passes = shifts.iter().map(|(mover, shift)| (Some(*mover), *shift));
    let hits = passes.chain([(None, Affine3A::IDENTITY)]).filter_map(|(mover, shift)| {
        let mut hit = first_hit(space, query, shift.to_engine(), |hit| mover_of(hit) == mover)?;
        let back = shift.inverse().to_engine();
        let position = back * hit.get("position")?.try_to::<Vector3>().ok()?;
        let normal = back.basis * hit.get("normal")?.try_to::<Vector3>().ok()?;
        hit.set("position", position);
        hit.set("normal", normal.normalized_or_zero());
        Some((position.distance_to(query.get_from()), hit))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, hit)| hit).unwrap_or_default()
}

fn past_pose(entity: &Entity, tick: f64) -> Option<Affine3A> {
    let sample = entity.poses.borrow().at(tick)?;
    let (scale, from_turn, from) = sample.from.to_scale_rotation_translation();
    let (_, to_turn, to) = sample.to.to_scale_rotation_translation();
    let is_jump = from.distance(to) > FASTEST * sample.span * hub::delta();
    let fraction = if is_jump { 0.0 } else { sample.fraction };
    let turn = from_turn.normalize().slerp(to_turn.normalize(), fraction);
    Some(Affine3A::from_scale_rotation_translation(scale, turn, from.lerp(to, fraction)))
}

/// Where the engine has the mover, which for a kinematic one is not always where its node is.
fn present_pose(entity: &Entity) -> Option<Affine3A> {
    let node = entity.spatial()?;
    let body =
        node.clone().try_cast::<CollisionObject3D>().ok().filter(|it| it.is_class("PhysicsBody3D"));
    let on_server = body.and_then(|body| {
        PhysicsServer3D::singleton()
            .body_get_state(body.get_rid(), BodyState::TRANSFORM)
            .try_to()
            .ok()
    });
    Some(on_server.unwrap_or_else(|| node.get_global_transform()).to_core())
}

fn first_hit(
    space: &mut Gd<PhysicsDirectSpaceState3D>,
    query: &Gd<PhysicsRayQueryParameters3D>,
    shift: Transform3D,
    is_wanted: impl Fn(&VarDictionary) -> bool,
) -> Option<VarDictionary> {
    let mut ray = PhysicsRayQueryParameters3D::new_gd();
    ray.set_from(shift * query.get_from());
    ray.set_to(shift * query.get_to());
    ray.set_collision_mask(query.get_collision_mask());
    ray.set_collide_with_areas(query.is_collide_with_areas_enabled());
    ray.set_collide_with_bodies(query.is_collide_with_bodies_enabled());
    ray.set_hit_from_inside(query.is_hit_from_inside_enabled());
    ray.set_hit_back_faces(query.is_hit_back_faces_enabled());
    let mut excluded = query.get_exclude();
    for _ in 0..MAX_PASSED {
        ray.set_exclude(&excluded);
        let hit = space.intersect_ray(&ray);
        let rid: Rid = hit.get("rid")?.try_to().ok()?;
        if is_wanted(&hit) {
            return Some(hit);
        }
        excluded.push(rid);
    }
    None
}
