//! Casts a ray against the moving bodies as they were on a past tick.
//!
//! No body is moved. For each body the ray is moved instead, by as much as that body has moved since.
//! One more ray finds all that does not move, and the nearest of the hits is the answer.

use glam::Affine3A;
use godot::classes::physics_server_3d::BodyState;
use godot::classes::{
    PhysicsBody3D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsServer3D,
};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::Past;

use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::tree::self_and_ancestors;

/// The most colliders that a ray passes through in search of one body's.
const MAX_SKIPPED_COLLIDERS: usize = 256;

/// As the engine's `intersect_ray`, with the moving bodies where they were in `past`.
pub fn intersect_ray_in_past(
    past: &Past,
    space: &mut Gd<PhysicsDirectSpaceState3D>,
    query: &Gd<PhysicsRayQueryParameters3D>,
) -> VarDictionary {
    // Each shift takes a body from where it was to where it is.
    let shifts: Vec<(ObjectId, Affine3A)> = (past.bodies().into_iter())
        .filter_map(|(body, past_pose)| Some((body, present_pose(body)? * past_pose.inverse())))
        .filter(|(_, shift)| shift.is_finite())
        .collect();
    // A collider goes with the nearest moving body above it.
    let body_of = |hit: &VarDictionary| {
        let collider = hit.get("collider")?.try_to::<Gd<Node>>().ok();
        let mut above = self_and_ancestors(collider).map(|node| object_id(&node));
        above.find(|node| shifts.iter().any(|(body, _)| body == node))
    };

    let moving = shifts.iter().map(|(body, shift)| (Some(*body), *shift));
    let rays = moving.chain([(None, Affine3A::IDENTITY)]);
    let hits = rays.filter_map(|(body, shift)| {
        let mut hit = first_hit(space, query, shift.to_engine(), |hit| body_of(hit) == body)?;
        let shift_back = shift.inverse().to_engine();
        let position = shift_back * hit.get("position")?.try_to::<Vector3>().ok()?;
        let normal = shift_back.basis * hit.get("normal")?.try_to::<Vector3>().ok()?;
        hit.set("position", position);
        hit.set("normal", normal.normalized_or_zero());
        Some((position.distance_to(query.get_from()), hit))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, hit)| hit).unwrap_or_default()
}

/// Where the physics server has a body. For a kinematic one that is not always where its node is.
fn present_pose(body: ObjectId) -> Option<Affine3A> {
    let node = find_object::<Node3D>(body).filter(|node| node.is_inside_tree())?;
    if let Ok(body) = node.clone().try_cast::<PhysicsBody3D>() {
        let state =
            PhysicsServer3D::singleton().body_get_state(body.get_rid(), BodyState::TRANSFORM);
        if let Ok(pose) = state.try_to::<Transform3D>() {
            return Some(pose.to_core());
        }
    }
    Some(node.get_global_transform().to_core())
}

/// The first hit that `is_wanted` accepts, of the ray of `query` moved by `shift`.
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
    for _ in 0..MAX_SKIPPED_COLLIDERS {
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
