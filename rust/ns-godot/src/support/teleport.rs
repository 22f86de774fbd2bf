//! Moves a kinematic body with no motion in between.

use godot::classes::PhysicsServer3D;
use godot::classes::physics_server_3d::{BodyMode, BodyState};
use godot::prelude::*;

/// Puts a kinematic body at `pose` at once. It is static meanwhile, since a kinematic body would get there by a
/// velocity, and would fling whatever it touches.
pub fn teleport_if_kinematic(body: Rid, pose: Transform3D) {
    let mut server = PhysicsServer3D::singleton();
    if server.body_get_mode(body) == BodyMode::KINEMATIC {
        server.body_set_mode(body, BodyMode::STATIC);
        server.body_set_state(body, BodyState::TRANSFORM, &pose.to_variant());
        server.body_set_mode(body, BodyMode::KINEMATIC);
    }
}
