//! Places a wheel's visual child, on the vehicle or rolling away from it.

use std::cell::{Cell, RefCell};

use glam::{Affine3A, Vec3};
use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::classes::{CollisionShape3D, CylinderShape3D, Engine, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::BodyState;
use ns_vehicle::parts::wheel_rotation;
use ns_vehicle::wheel::{Wheel, WheelMount, WheelState};

use crate::network;
use crate::support::convert::{ToCore, ToEngine};
use crate::vehicle::{alive, body, placement};

/// A loose wheel's mass, as a share of what it carried.
const LOOSE_MASS_SHARE: f32 = 0.06;
/// How far a client's loose wheel may be from the server's, in metres.
const LOOSE_SLACK: f32 = 0.05;
/// It may lag by this many seconds of its speed more.
const LOOSE_LAG: f32 = 0.25;

/// What drawing needs of a wheel.
pub struct Look {
    state: WheelState,
    mount: WheelMount,
    radius: f32,
    width: f32,
    mass: f32,
}

impl Look {
    pub fn of(wheel: &Wheel) -> Self {
        let (radius, width) = (wheel.radius(), wheel.setup.suspension.wheel_width);
        Self { state: wheel.state, mount: wheel.mount, radius, width, mass: wheel.role.sprung_mass }
    }

    /// The hub in the body's space, `lag` seconds before the end of the last step.
    fn hub(&self, lag: f32) -> Affine3A {
        let (WheelMount { position, rotation }, state) = (self.mount, &self.state);
        let turn = wheel_rotation(state.steer_angle, state.angle - state.spin * lag);
        let lift = rotation * Vec3::Y * state.compression;
        Affine3A::from_rotation_translation(rotation * turn, position + lift)
    }
}

#[derive(Default)]
pub struct Visual {
    child: RefCell<Option<Gd<Node3D>>>,
    /// The child's transform as it was authored.
    rest: Cell<Transform3D>,
    noted: Cell<Option<Transform3D>>,
    is_current: Cell<bool>,
    /// The child has been made invisible here, and is to be shown again.
    is_hidden: Cell<bool>,
    /// The body that a detached wheel rolls away on.
    loose: RefCell<Option<Gd<RigidBody3D>>>,
}

impl Visual {
    pub fn invalidate(&self) {
        self.is_current.set(false);
    }

    /// Whether there is known to be nothing to draw.
    pub fn is_absent(&self) -> bool {
        self.is_current.get() && self.child.borrow().is_none()
    }

    /// The body of the loose wheel, if it has one yet.
    pub fn loose_state(&self) -> Option<BodyState> {
        alive(&self.loose.borrow()).map(|mut loose| body::state(&mut loose))
    }

    /// Keeps the loose wheel near where the server has it, a moment ago.
    pub fn follow_loose(&self, state: Option<BodyState>) {
        if let Some((mut loose, state)) = alive(&self.loose.borrow()).zip(state) {
            let gap = body::state(&mut loose).position.distance(state.position);
            if gap > LOOSE_SLACK + LOOSE_LAG * state.linear.length() {
                body::place(&mut loose, &state);
            }
        }
    }

    /// Drops the loose wheel's body. If the wheel is off, the next frame makes one from its state.
    pub fn drop_loose(&self) {
        if let Some(mut loose) = alive(&self.loose.take()) {
            loose.queue_free();
        }
    }

    /// `pose` is that of `node` on `body`.
    pub fn draw(&self, node: Gd<Node3D>, body: &Gd<RigidBody3D>, pose: Transform3D, look: &Look) {
        let Some(mut child) = self.child(&node) else { return };
        let is_interpolated = body.is_physics_interpolated_and_enabled();
        let fraction = Engine::singleton().get_physics_interpolation_fraction();
        let lag = if is_interpolated {
            (1.0 - fraction) * node.get_physics_process_delta_time()
        } else {
            0.0
        };
        let mut hub = look.hub(lag as f32);
        if look.state.detached {
            let loose = alive(&self.loose.borrow());
            let loose = loose.unwrap_or_else(|| self.release(node, body, look));
            if !(loose.is_instance_valid() && body.is_instance_valid() && child.is_instance_valid())
            {
                return;
            }
            hub = drawn_pose(body).inverse() * drawn_pose(&loose);
        }
        let at_rest = Affine3A::from_rotation_translation(look.mount.rotation, look.mount.position);
        let pose = pose.to_core();
        let motion = pose.inverse() * hub * at_rest.inverse() * pose;
        if motion.is_finite() {
            let given = motion.to_engine() * self.rest.get();
            placement::note(&mut child, &self.noted, self.rest.get(), given);
            child.set_transform(given);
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

    fn child(&self, node: &Gd<Node3D>) -> Option<Gd<Node3D>> {
        if !self.is_current.replace(true) {
            let first =
                node.get_children().iter_shared().find_map(|it| it.try_cast::<Node3D>().ok());
            let old = alive(&self.child.replace(first.clone()));
            if let Some(mut child) = first.filter(|child| Some(child) != old.as_ref()) {
                self.rest.set(placement::recall(&child));
                self.noted.take();
                // It is placed in every drawn frame, which leaves nothing to interpolate.
                child.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            }
        }
        alive(&self.child.borrow())
    }

    /// Makes the loose wheel's body. It is on no layer, so it trips nothing up.
    fn release(
        &self,
        mut node: Gd<Node3D>,
        body: &Gd<RigidBody3D>,
        look: &Look,
    ) -> Gd<RigidBody3D> {
        let mut shape = CylinderShape3D::new_gd();
        shape.set_radius(look.radius);
        shape.set_height(look.width);
        let mut collider = CollisionShape3D::new_alloc();
        collider.set_shape(&shape);
        // A quarter turn about Z lays the cylinder's axis along the axle.
        collider.set_basis(Basis::from_cols(Vector3::UP, Vector3::LEFT, Vector3::BACK));

        let hub = body.get_global_transform() * look.hub(0.0).to_engine();
        let swing = body.get_angular_velocity().cross(hub.origin - body.get_global_position());
        let mut loose = RigidBody3D::new_alloc();
        loose.add_child(&collider);
        loose.set_as_top_level(true);
        loose.set_physics_interpolation_mode(PhysicsInterpolationMode::ON);
        loose.set_mass((look.mass * LOOSE_MASS_SHARE).max(f32::EPSILON));
        loose.set_collision_layer(0);
        loose.set_collision_mask(body.get_collision_mask());
        loose.add_collision_exception_with(body);
        let (linear, angular) =
            (body.get_linear_velocity() + swing, -hub.basis.col_a() * look.state.spin);
        body::place(
            &mut loose,
            &look.state.detached_body.unwrap_or(body::body_state(hub, linear, angular)),
        );
        self.loose.replace(Some(loose.clone()));
        node.add_child_ex(&loose).internal(InternalMode::BACK).done();
        loose
    }
}

/// Where the engine draws a node in this frame.
pub fn drawn_pose<T: Inherits<Node3D>>(node: &Gd<T>) -> Affine3A {
    node.clone().upcast().get_global_transform_interpolated().to_core()
}
