//! Where the engine really puts the plane of a `WorldBoundaryShape3D`.
//!
//! Jolt in Godot 4.6 negates the plane's distance from the origin. Characters and wheels must stand
//! where rigid bodies do, so the running engine is tested once, whatever its version and backend.

use godot::classes::physics_server_3d::BodyMode;
use godot::classes::{PhysicsRayQueryParameters3D, PhysicsServer3D};
use godot::prelude::*;

use super::MirrorRegistry;
use crate::runtime;

/// The distance from the origin at which the engine puts a plane that was given `distance`.
pub fn true_distance(distance: f32) -> f32 {
    if distance == 0.0 {
        return distance;
    }
    let is_negated = &runtime::shared_registry::<MirrorRegistry>().is_plane_distance_negated;
    if is_negated.get().is_none()
        && let Some(height) = height_of_test_plane()
    {
        is_negated.get_or_init(|| height < 0.0);
    }
    if is_negated.get() == Some(&true) { -distance } else { distance }
}

/// Puts a level plane 1 m above the origin of an empty space, and returns the height at which a ray
/// hits it. `None` if the engine cannot be queried now.
fn height_of_test_plane() -> Option<f32> {
    let mut server = PhysicsServer3D::singleton();
    let space = server.space_create();
    let shape = server.world_boundary_shape_create();
    let body = server.body_create();
    server.shape_set_data(shape, &Plane::new(Vector3::UP, 1.0).to_variant());
    server.body_set_mode(body, BodyMode::STATIC);
    server.body_add_shape(body, shape);
    server.body_set_space(body, space);
    // With physics on its own thread these calls wait in a queue, which any getter empties.
    server.body_get_space(body);

    let ray = PhysicsRayQueryParameters3D::create(Vector3::UP * 2.0, Vector3::DOWN * 2.0);
    let hit = server.space_get_direct_state(space).zip(ray).and_then(|(mut state, ray)| {
        state.intersect_ray(&ray).get("position")?.try_to::<Vector3>().ok()
    });
    for rid in [body, shape, space] {
        server.free_rid(rid);
    }
    hit.map(|point| point.y)
}
