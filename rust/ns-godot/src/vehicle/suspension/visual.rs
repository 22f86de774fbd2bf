//! Places a wheel's visual, which is the first `Node3D` child of its node. The visual steers, spins and
//! rises with the wheel. Once the wheel is detached, it follows a rigid body of its own.

use std::cell::{Cell, RefCell};

use glam::Affine3A;
use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::classes::{CollisionShape3D, CylinderShape3D, Engine, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::BodyState;
use ns_vehicle::wheel::Wheel;

use super::WheelHandle;
use crate::network;
use crate::support::convert::{ToCore, ToEngine};
use crate::vehicle::body::{body_state, read_state, write_state};
use crate::vehicle::{alive, authored_pose};

/// A detached wheel's mass, as a fraction of the mass that it carried.
const DETACHED_MASS_FRACTION: f32 = 0.06;
/// How far a client's detached wheel may be from the server's, in metres.
const DETACHED_TOLERANCE: f32 = 0.05;
/// The server's state is old, so the wheel may also be this many seconds of its speed away from it.
const DETACHED_LAG: f32 = 0.25;

/// One wheel's visual child.
#[derive(Default)]
pub struct WheelVisual {
    child: RefCell<Option<Gd<Node3D>>>,
    /// Whether `child` has been looked for since the node's children last changed.
    pub is_current: Cell<bool>,
    /// The child's transform as it was authored.
    authored: Cell<Transform3D>,
    /// What [`authored_pose::store`] last wrote.
    last_stored: Cell<Option<Transform3D>>,
    /// The child has been made invisible here, and is to be shown again.
    is_hidden: Cell<bool>,
    /// The body that a detached wheel rolls away on.
    detached_body: RefCell<Option<Gd<RigidBody3D>>>,
}

impl WheelVisual {
    /// Whether there is known to be nothing to draw.
    pub fn is_known_absent(&self) -> bool {
        self.is_current.get() && self.child.borrow().is_none()
    }

    /// The state of the detached wheel's body, if it has one yet.
    pub fn detached_state(&self) -> Option<BodyState> {
        Some(read_state(&mut alive(&self.detached_body.borrow())?))
    }

    /// Puts the detached wheel at the server's `state`, if it has strayed too far from that.
    pub fn keep_detached_near(&self, state: &BodyState) {
        let Some(mut body) = alive(&self.detached_body.borrow()) else { return };
        let gap = read_state(&mut body).position.distance(state.position);
        if gap > DETACHED_TOLERANCE + DETACHED_LAG * state.linear.length() {
            write_state(&mut body, state);
        }
    }

    /// Frees the detached wheel's body. If the wheel is off, the next frame makes one from its state.
    pub fn free_detached_body(&self) {
        if let Some(mut body) = alive(&self.detached_body.take()) {
            body.queue_free();
        }
    }

    /// Places the child of the wheel's `node`. `node_pose` is the pose of that node on `body`.
    pub fn draw(
        &self,
        handle: &WheelHandle,
        node: Gd<Node3D>,
        body: &Gd<RigidBody3D>,
        node_pose: Transform3D,
    ) {
        let Some(mut child) = self.child(&node) else { return };
        let mount = handle.with(|wheel| wheel.mount);
        let wheel_pose = if handle.with(|wheel| wheel.state.detached) {
            let detached = alive(&self.detached_body.borrow());
            let detached = detached.unwrap_or_else(|| {
                self.spawn_detached_body(node, body, &handle.with(|wheel| wheel.clone()))
            });
            // Adding that body has run scripts, which may have freed any node.
            let is_gone = !detached.is_instance_valid() || !body.is_instance_valid();
            if is_gone || !child.is_instance_valid() {
                return;
            }
            drawn_pose(body).inverse() * drawn_pose(&detached)
        } else if body.is_physics_interpolated_and_enabled() {
            let fraction = Engine::singleton().get_physics_interpolation_fraction();
            let lag = (1.0 - fraction) * node.get_physics_process_delta_time();
            handle.with(|wheel| wheel.pose(lag as f32))
        } else {
            handle.with(|wheel| wheel.pose(0.0))
        };

        // The child moves as the wheel has from its rest pose, taken into the node's space.
        let rest_pose = Affine3A::from_rotation_translation(mount.rotation, mount.position);
        let node_pose = node_pose.to_core();
        let motion = node_pose.inverse() * wheel_pose * rest_pose.inverse() * node_pose;
        if motion.is_finite() {
            let moved = motion.to_engine() * self.authored.get();
            authored_pose::store(&mut child, &self.last_stored, self.authored.get(), moved);
            child.set_transform(moved);
        }
        self.hide_with(body, &mut child);
    }

    /// Hides the wheel of a trailer that is not relevant to this client. The wheel is under the
    /// vehicle in the scene, and that may still be in sight once the two are unhitched.
    fn hide_with(&self, body: &Gd<RigidBody3D>, child: &mut Gd<Node3D>) {
        if !body.is_instance_valid() || !child.is_instance_valid() {
            return;
        }
        let was_hidden = self.is_hidden.get();
        let is_hidden = network::is_hidden_body(body) && (was_hidden || child.is_visible());
        if is_hidden != was_hidden {
            self.is_hidden.set(is_hidden);
            child.set_visible(!is_hidden);
        }
    }

    /// The visual child of `node`, which is looked for again if the children have changed.
    fn child(&self, node: &Gd<Node3D>) -> Option<Gd<Node3D>> {
        if !self.is_current.replace(true) {
            let first =
                node.get_children().iter_shared().find_map(|child| child.try_cast::<Node3D>().ok());
            let old = alive(&self.child.replace(first.clone()));
            if first != old
                && let Some(mut child) = first
            {
                self.authored.set(authored_pose::load(&child));
                self.last_stored.take();
                // It is placed in every drawn frame, which leaves nothing to interpolate.
                child.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            }
        }
        alive(&self.child.borrow())
    }

    /// Makes the detached wheel's body. It is on no layer, so it trips nothing up.
    fn spawn_detached_body(
        &self,
        mut node: Gd<Node3D>,
        body: &Gd<RigidBody3D>,
        wheel: &Wheel,
    ) -> Gd<RigidBody3D> {
        let mut shape = CylinderShape3D::new_gd();
        shape.set_radius(wheel.radius());
        shape.set_height(wheel.setup.suspension.wheel_width);
        let mut collider = CollisionShape3D::new_alloc();
        collider.set_shape(&shape);
        // A quarter turn about Z lays the cylinder's axis along the axle.
        collider.set_basis(Basis::from_cols(Vector3::UP, Vector3::LEFT, Vector3::BACK));

        let mut detached = RigidBody3D::new_alloc();
        detached.add_child(&collider);
        detached.set_as_top_level(true);
        detached.set_physics_interpolation_mode(PhysicsInterpolationMode::ON);
        detached.set_mass((wheel.role.sprung_mass * DETACHED_MASS_FRACTION).max(f32::EPSILON));
        detached.set_collision_layer(0);
        detached.set_collision_mask(body.get_collision_mask());
        detached.add_collision_exception_with(body);

        // A wheel that has only just come off has no state yet, and moves on as it was moving.
        let pose = body.get_global_transform() * wheel.pose(0.0).to_engine();
        let arm = pose.origin - body.get_global_position();
        let linear = body.get_linear_velocity() + body.get_angular_velocity().cross(arm);
        let angular = -pose.basis.col_a() * wheel.state.spin;
        let state = wheel.state.detached_body.unwrap_or(body_state(pose, linear, angular));
        write_state(&mut detached, &state);

        self.detached_body.replace(Some(detached.clone()));
        node.add_child_ex(&detached).internal(InternalMode::BACK).done();
        detached
    }
}

/// Where the engine draws a node in this frame.
pub fn drawn_pose<T: Inherits<Node3D>>(node: &Gd<T>) -> Affine3A {
    node.clone().upcast().get_global_transform_interpolated().to_core()
}
