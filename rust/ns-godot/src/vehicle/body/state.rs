//! Reads and writes the pose and the velocities of a `RigidBody3D`.

use glam::Affine3A;
use godot::classes::physics_server_3d::BodyState as Field;
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::BodyState;

use crate::support::convert::{ToCore, ToEngine};

/// The body's pose and velocities. Between two ticks the node is a step behind its body, so the
/// physics server is asked.
pub fn read_state(body: &mut Gd<RigidBody3D>) -> BodyState {
    if !body.is_inside_tree() || body.is_freeze_enabled() {
        let pose =
            if body.is_inside_tree() { body.get_global_transform() } else { body.get_transform() };
        return body_state(pose, body.get_linear_velocity(), body.get_angular_velocity());
    }
    body.force_update_transform();
    let server = PhysicsServer3D::singleton();
    let rid = body.get_rid();
    let field = |field| server.body_get_state(rid, field);
    body_state(
        field(Field::TRANSFORM).try_to().unwrap_or_default(),
        field(Field::LINEAR_VELOCITY).try_to().unwrap_or_default(),
        field(Field::ANGULAR_VELOCITY).try_to().unwrap_or_default(),
    )
}

/// Makes a state from Godot's types. Any scale in `pose` is dropped.
pub fn body_state(pose: Transform3D, linear: Vector3, angular: Vector3) -> BodyState {
    let (_, rotation, position) = pose.to_core().to_scale_rotation_translation();
    BodyState {
        position,
        rotation: rotation.normalize(),
        linear: linear.to_core(),
        angular: angular.to_core(),
    }
}

pub fn pose_of(state: &BodyState) -> Transform3D {
    Affine3A::from_rotation_translation(state.rotation, state.position).to_engine()
}

/// Moves the node and its body at once, and wakes the body.
pub fn write_state(body: &mut Gd<RigidBody3D>, state: &BodyState) {
    let pose = pose_of(state);
    body.set_linear_velocity(state.linear.to_engine());
    body.set_angular_velocity(state.angular.to_engine());
    body.set_sleeping(false);
    if body.is_inside_tree() {
        body.set_global_transform(pose);
        body.force_update_transform();
    } else {
        body.set_transform(pose);
    }
}
