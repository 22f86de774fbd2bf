//! Reads and writes a `RigidBody3D` for the core.

use glam::{BVec3, Mat3, Vec3};
use godot::classes::physics_server_3d::{BodyAxis, BodyState as Field};
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::{BodyId, BodyKind};
use ns_vehicle::wheel::{GroundPlane, Wheel};
use ns_vehicle::{BodyState, DynamicBody, Impulse};

use crate::mirror::{body_id, body_rid};
use crate::stepper::Space;
use crate::support::convert::{ToCore, ToEngine};

pub const LINEAR_AXES: [BodyAxis; 3] = [BodyAxis::LINEAR_X, BodyAxis::LINEAR_Y, BodyAxis::LINEAR_Z];

/// The body as the engine is about to integrate it. Works in the physics process only.
pub fn chassis(body: &mut Gd<RigidBody3D>) -> Option<DynamicBody> {
    // A script may have moved the node in this tick.
    body.force_update_transform();
    let (mut server, rid, mass) = (PhysicsServer3D::singleton(), body.get_rid(), body.get_mass());
    // With physics on its own thread the move waits in the server's queue, which only a getter empties.
    server.body_get_mode(rid);
    let state = server.body_get_direct_state(rid)?;
    let pose =
        if body.is_freeze_enabled() { body.get_global_transform() } else { state.get_transform() };
    let motion = body_state(pose, state.get_linear_velocity(), state.get_angular_velocity());
    let rotation = Mat3::from_quat(motion.rotation);
    let inverse_inertia =
        rotation.transpose() * state.get_inverse_inertia_tensor().to_core() * rotation;
    // GodotPhysics keeps the old mass and inertia until it next steps.
    let inverse_inertia = inverse_inertia / (state.get_inverse_mass() * mass);
    let locks = |axes: [BodyAxis; 3]| BVec3::from(axes.map(|axis| body.get_axis_lock(axis)));
    motion.is_valid().then(|| DynamicBody {
        state: motion,
        mass,
        center_of_mass: state.get_center_of_mass_local().to_core(),
        inverse_inertia: if inverse_inertia.is_finite() { inverse_inertia } else { Mat3::ZERO },
        gravity: state.get_total_gravity().to_core(),
        linear_damp: state.get_total_linear_damp(),
        angular_damp: state.get_total_angular_damp(),
        linear_locks: locks(LINEAR_AXES),
        angular_locks: locks([BodyAxis::ANGULAR_X, BodyAxis::ANGULAR_Y, BodyAxis::ANGULAR_Z]),
        id: body_id(rid),
        mask: body.get_collision_mask(),
        can_sleep: body.is_able_to_sleep(),
        is_asleep: state.is_sleeping(),
    })
}

/// Tells the engine whether it may put the body to sleep, within what the node's `can_sleep` allows.
///
/// GodotPhysics puts a creeping vehicle to sleep together with all that it touches. Waking only the
/// vehicle would drive it into a crate that stays asleep.
pub fn allow_sleep(body: &RigidBody3D, is_allowed: bool) {
    let can_sleep = (is_allowed && body.is_able_to_sleep()).to_variant();
    PhysicsServer3D::singleton().body_set_state(body.get_rid(), Field::CAN_SLEEP, &can_sleep);
}

/// The settings that load a body's springs. A change of one must wake a vehicle.
#[derive(Clone, Copy, PartialEq)]
pub struct Loads {
    mass: f32,
    gravity_scale: f32,
    constant_force: Vector3,
    constant_torque: Vector3,
}

impl Loads {
    pub fn of(body: &RigidBody3D) -> Self {
        Self {
            mass: body.get_mass(),
            gravity_scale: body.get_gravity_scale(),
            constant_force: body.get_constant_force(),
            constant_torque: body.get_constant_torque(),
        }
    }
}

/// The body's pose and velocities at any time. Between two ticks the node is a step behind them.
pub fn state(body: &mut Gd<RigidBody3D>) -> BodyState {
    if !body.is_inside_tree() || body.is_freeze_enabled() {
        let pose =
            if body.is_inside_tree() { body.get_global_transform() } else { body.get_transform() };
        return body_state(pose, body.get_linear_velocity(), body.get_angular_velocity());
    }
    body.force_update_transform();
    let field = |field| PhysicsServer3D::singleton().body_get_state(body.get_rid(), field);
    body_state(
        field(Field::TRANSFORM).try_to().unwrap_or_default(),
        field(Field::LINEAR_VELOCITY).try_to().unwrap_or_default(),
        field(Field::ANGULAR_VELOCITY).try_to().unwrap_or_default(),
    )
}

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
    glam::Affine3A::from_rotation_translation(state.rotation, state.position).to_engine()
}

/// Moves the node and its body at once.
pub fn place(body: &mut Gd<RigidBody3D>, state: &BodyState) {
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

/// As a force, so that the velocity which others read in this tick stays that of its start.
pub fn push(rid: Rid, impulse: Impulse, delta: f32) {
    let mut server = PhysicsServer3D::singleton();
    server.body_apply_central_force(rid, (impulse.linear / delta).to_engine());
    server.body_apply_torque(rid, (impulse.angular / delta).to_engine());
}

/// `impulse`, and what the engine would add in a tick for the body's constant forces.
pub fn with_own_forces(body: &Gd<RigidBody3D>, impulse: Impulse, delta: f32) -> Impulse {
    let state = PhysicsServer3D::singleton().body_get_direct_state(body.get_rid());
    let Some(state) = state else { return impulse };
    Impulse {
        linear: impulse.linear + state.get_constant_force().to_core() * delta,
        angular: impulse.angular + state.get_constant_torque().to_core() * delta,
    }
}

/// The mass and the motion of a rigid body that a vehicle has come near.
pub fn other(id: BodyId, space: &Space) -> Option<DynamicBody> {
    let (properties, motion) = space.collision().rigid_body(id)?;
    let position = Vec3::from(motion.pose.translation);
    let rotation = motion.rotation();
    let linear = motion.velocity_at(position + rotation * properties.center);
    Some(DynamicBody {
        state: BodyState { position, rotation, linear, angular: motion.angular },
        mass: properties.mass,
        center_of_mass: properties.center,
        inverse_inertia: properties.inverse_inertia,
        id,
        mask: properties.mask,
        ..DynamicBody::default()
    })
}

/// Lets a rigid body under a wheel feel it.
pub fn push_ground(wheel: &Wheel, space: &Space, delta: f32) {
    let is_pushed =
        |ground: &GroundPlane| ground.kind == BodyKind::Rigid && wheel.ground_impulse != Vec3::ZERO;
    let Some(ground) = wheel.ground.filter(is_pushed).and_then(|it| other(it.body, space)) else {
        return;
    };
    push(body_rid(ground.id), wheel.impulse_on(&ground, delta), delta);
}
