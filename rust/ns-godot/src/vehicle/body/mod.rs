//! A `RigidBody3D` and its wheels' nodes, as the vehicle's rules see them.

mod state;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use glam::{Mat3, Vec3};
use godot::classes::physics_server_3d::{AreaParameter, BodyState as Field};
use godot::classes::rigid_body_3d::{DampMode, FreezeMode};
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::{BodyId, Convex};
use ns_core::ObjectId;
use ns_vehicle::{BodyState, ChassisShape, Damping, DynamicBody, Vehicle, VehicleSettings};
use ns_world::vehicle::{BodyLoads, EngineBody, WheeledBody};
use rustc_hash::FxHashMap;

pub use self::state::{body_state, pose_of, read_state, write_state};
use super::alive;
use super::suspension::WheelHandle;
use crate::mirror::{body_id, body_rid, local_inverse_inertia};
use crate::network::{self, TakeOver};
use crate::runtime;
use crate::support::convert::{ANGULAR_AXES, LINEAR_AXES, ToCore, ToEngine};
use crate::support::freeze::Freezer;
use crate::support::ids::object_id;
use crate::support::report::Once;

/// Two dampings that differ by less than this differ only by rounding, in 1/s.
const DAMPING_ROUNDING: f32 = 1e-5;

/// A rigid body on wheels: an `NsVehicle`, or a plain `RigidBody3D` such as a trailer.
pub type GodotBody = WheeledBody<RigidBodyNode>;

/// The plain bodies, by their nodes. Their wheels and their assemblies own them.
#[derive(Default)]
struct PlainBodies(RefCell<FxHashMap<InstanceId, Weak<GodotBody>>>);

/// The [`GodotBody`] of a node that is not an `NsVehicle`. All its wheels share it, and it is
/// made on first use.
pub fn plain_body(node: Gd<RigidBody3D>) -> Rc<GodotBody> {
    let registry = runtime::registry::<PlainBodies>();
    let mut bodies = registry.0.borrow_mut();
    if let Some(known) = bodies.get(&node.instance_id()).and_then(Weak::upgrade) {
        return known;
    }
    let body = Rc::new(GodotBody::default());
    body.vehicle.borrow_mut().settings = VehicleSettings::unpowered();
    bodies.retain(|_, body| body.strong_count() > 0);
    bodies.insert(node.instance_id(), Rc::downgrade(&body));
    body.engine.node.replace(Some(node));
    body
}

/// Godot's side of a [`GodotBody`].
#[derive(Default)]
pub struct RigidBodyNode {
    pub node: RefCell<Option<Gd<RigidBody3D>>>,
    /// The body's id, which never changes, and which each step needs many times.
    id: OnceCell<BodyId>,
    pub once: Once,
    /// One for each of the vehicle's wheels, in the same order.
    wheels: RefCell<Vec<Rc<WheelHandle>>>,
    /// The wheels that have entered the tree since the list was last updated.
    pub new_wheels: RefCell<Vec<Rc<WheelHandle>>>,
    network_freezer: Freezer,
    animation_freezer: Freezer,
    /// Held while a towing vehicle moves the body in place of its own `NsNetworkBody`.
    take_over: Cell<Option<TakeOver>>,
    /// The node has been made invisible here, and is to be shown again.
    is_made_invisible: Cell<bool>,
}

impl RigidBodyNode {
    /// The body's node, unless it has been freed.
    pub fn node(&self) -> Option<Gd<RigidBody3D>> {
        alive(&self.node.borrow())
    }

    /// Looks at the node without cloning its pointer, which takes a lock. `read` must run no script.
    /// For a freed node the answer is the default one.
    pub fn with_node<R: Default>(&self, read: impl FnOnce(&Gd<RigidBody3D>) -> R) -> R {
        match &*self.node.borrow() {
            Some(node) if node.is_instance_valid() => read(node),
            _ => R::default(),
        }
    }

    fn node_in_tree(&self) -> Option<Gd<RigidBody3D>> {
        self.node().filter(|node| node.is_inside_tree())
    }

    /// A copy of the list of wheels, which stays valid while scripts run.
    pub fn wheels(&self) -> Vec<Rc<WheelHandle>> {
        self.wheels.borrow().clone()
    }

    /// A wheel's index in the vehicle's list.
    pub fn index_of(&self, wheel: &WheelHandle) -> Option<usize> {
        self.wheels.borrow().iter().position(|own| std::ptr::eq(&**own, wheel))
    }

    /// Places the wheels' visuals. Scripts may run, and change the list meanwhile.
    pub fn draw_wheels(&self) {
        for index in 0.. {
            let Some(wheel) = self.wheels.borrow().get(index).cloned() else { break };
            wheel.draw_visual();
        }
    }
}

impl EngineBody for RigidBodyNode {
    fn id(&self) -> Option<BodyId> {
        self.with_node(|node| Some(*self.id.get_or_init(|| body_id(node.get_rid()))))
    }

    /// This works only in the physics process.
    fn read(&self) -> Option<DynamicBody> {
        let mut node = self.node_in_tree()?;
        // A script may have moved the node in this tick.
        node.force_update_transform();
        let id = self.id()?;
        let mut server = PhysicsServer3D::singleton();
        // With physics on its own thread the move waits in the server's queue, which only a getter empties.
        server.body_get_mode(body_rid(id));
        let direct = server.body_get_direct_state(body_rid(id))?;
        let pose = if node.is_freeze_enabled() {
            node.get_global_transform()
        } else {
            direct.get_transform()
        };
        let state = body_state(pose, direct.get_linear_velocity(), direct.get_angular_velocity());
        let mass = node.get_mass();
        // GodotPhysics keeps the old mass and inertia until it next steps.
        let inverse_inertia =
            local_inverse_inertia(&direct, state.rotation) / (direct.get_inverse_mass() * mass);
        state.is_valid().then(|| DynamicBody {
            state,
            mass,
            center_of_mass: direct.get_center_of_mass_local().to_core(),
            inverse_inertia: if inverse_inertia.is_finite() { inverse_inertia } else { Mat3::ZERO },
            gravity: direct.get_total_gravity().to_core(),
            damping: total_damping(&direct),
            linear_locks: LINEAR_AXES.map(|axis| node.get_axis_lock(axis)).into(),
            angular_locks: ANGULAR_AXES.map(|axis| node.get_axis_lock(axis)).into(),
            id,
            mask: node.get_collision_mask(),
            can_sleep: node.is_able_to_sleep(),
            is_asleep: direct.is_sleeping(),
        })
    }

    fn state(&self) -> Option<BodyState> {
        Some(read_state(&mut self.node()?))
    }

    fn set_state(&self, state: &BodyState) {
        if let Some(mut node) = self.node() {
            write_state(&mut node, state);
        }
    }

    fn is_frozen(&self) -> bool {
        self.with_node(|node| node.is_freeze_enabled())
    }

    fn is_asleep(&self) -> bool {
        self.with_node(|node| node.is_sleeping())
    }

    fn set_asleep(&self, is_asleep: bool) {
        if let Some(mut node) = self.node() {
            node.set_sleeping(is_asleep);
        }
    }

    /// Only the physics server's setting changes, so the game's own `can_sleep` stays on the node.
    fn allow_engine_sleep(&self, is_allowed: bool) {
        let Some(node) = self.node() else { return };
        let can_sleep = (is_allowed && node.is_able_to_sleep()).to_variant();
        PhysicsServer3D::singleton().body_set_state(node.get_rid(), Field::CAN_SLEEP, &can_sleep);
    }

    fn loads(&self) -> BodyLoads {
        self.with_node(|node| BodyLoads {
            mass: node.get_mass(),
            gravity_scale: node.get_gravity_scale(),
            constant_force: node.get_constant_force().to_core(),
            constant_torque: node.get_constant_torque().to_core(),
        })
    }

    fn layer(&self) -> u32 {
        self.with_node(|node| node.get_collision_layer())
    }

    fn shape(&self, pieces: Vec<Convex>) -> ChassisShape {
        let material = self.with_node(|node| node.get_physics_material_override());
        let Some(material) = material else { return ChassisShape::new(pieces, 1.0, 0.0) };
        ChassisShape::new(pieces, material.get_friction(), material.get_bounce())
    }

    fn own_damping(&self) -> Damping {
        self.with_node(|node| Damping {
            linear: node.get_linear_damp(),
            angular: node.get_angular_damp(),
        })
    }

    fn default_damping(&self, total: Damping) -> Damping {
        let Some(node) = self.node() else { return Damping::default() };
        let server = PhysicsServer3D::singleton();
        let space = server.body_get_space(node.get_rid());
        let if_default = |damping: f32, mode: DampMode, parameter: AreaParameter| {
            let default: f32 = server.area_get_param(space, parameter).try_to().unwrap_or_default();
            let is_default = (damping - default).abs() < DAMPING_ROUNDING;
            if is_default && mode == DampMode::COMBINE { damping } else { 0.0 }
        };
        let Damping { linear, angular } = total - self.own_damping();
        Damping {
            linear: if_default(linear, node.get_linear_damp_mode(), AreaParameter::LINEAR_DAMP),
            angular: if_default(angular, node.get_angular_damp_mode(), AreaParameter::ANGULAR_DAMP),
        }
    }

    /// Jolt works out a tick's damping before its step, and GodotPhysics only after it.
    fn late_damping(&self) -> Option<Damping> {
        let direct = self.with_node(direct_state)?;
        direct.is_class("GodotPhysicsDirectBodyState3D").then(|| total_damping(&direct))
    }

    /// The wheels are kept in the order of the scene.
    fn update_wheel_list(&self, vehicle: &mut Vehicle) {
        let mut wheels = self.wheels.borrow_mut();
        for index in (0..wheels.len()).rev() {
            if !wheels[index].belongs_to(self) {
                wheels.remove(index);
                vehicle.wheels.remove(index);
            }
        }
        for wheel in self.new_wheels.take() {
            if wheel.belongs_to(self) && !wheels.iter().any(|own| Rc::ptr_eq(own, &wheel)) {
                let index = wheels.partition_point(|own| wheel.comes_after(own));
                vehicle.wheels.insert(index, wheel.unmounted_wheel.borrow().clone());
                wheels.insert(index, wheel);
            }
        }
    }

    fn read_wheels(&self, vehicle: &mut Vehicle) {
        self.with_node(|node| {
            for (handle, wheel) in self.wheels.borrow().iter().zip(&mut vehicle.wheels) {
                // A wheel that has left during a step is still in the list.
                if handle.belongs_to(self) {
                    handle.read_into(wheel, node);
                }
            }
        });
    }

    fn tractor_brake(&self) -> Option<f32> {
        let tractor = self.wheels.borrow().iter().find_map(|wheel| wheel.tractor())?;
        Some(tractor.vehicle.borrow().trailer_brake())
    }

    fn report_overflow(&self) {
        let message = "the forces overflowed, so a step was left out: a setting, a force or the \
                       speed is far too great for the mass";
        if let Some(node) = self.node() {
            self.once.error("overflow", &node, message);
        }
    }

    fn object(&self) -> Option<ObjectId> {
        self.with_node(|node| Some(object_id(node)))
    }

    fn mask(&self) -> u32 {
        self.with_node(|node| node.get_collision_mask())
    }

    fn node_position(&self) -> Vec3 {
        self.with_node(|node| node.get_global_position().to_core())
    }

    fn gravity(&self) -> Vec3 {
        self.with_node(|node| node.get_gravity().to_core())
    }

    fn set_velocity(&self, linear: Vec3, angular: Option<Vec3>) {
        let Some(mut node) = self.node() else { return };
        node.set_linear_velocity(linear.to_engine());
        if let Some(angular) = angular {
            node.set_angular_velocity(angular.to_engine());
        }
    }

    fn set_collision_exception(&self, other: BodyId, is_excepted: bool) {
        let Some(own) = self.id() else { return };
        let mut server = PhysicsServer3D::singleton();
        if is_excepted {
            server.body_add_collision_exception(body_rid(own), body_rid(other));
        } else {
            server.body_remove_collision_exception(body_rid(own), body_rid(other));
        }
    }

    fn freeze_to_follow(&self, is_following: bool) {
        let mode = Some(FreezeMode::KINEMATIC);
        match self.node() {
            Some(mut node) if is_following => self.network_freezer.freeze(&mut node, mode),
            node => self.network_freezer.thaw(node),
        }
    }

    fn freeze_to_animate(&self, is_animated: bool) {
        match self.node() {
            Some(mut node) if is_animated => self.animation_freezer.freeze(&mut node, None),
            node => self.animation_freezer.thaw(node),
        }
    }

    fn move_frozen(&self, state: &BodyState) {
        if let Some(mut node) = self.node_in_tree() {
            node.set_global_transform(pose_of(state));
            node.force_update_transform();
        }
    }

    fn set_hidden(&self, is_hidden: bool) {
        let Some(mut node) = self.node() else { return };
        // Only the physics server's layer changes, so the game's own stays on the node.
        let layer = if is_hidden { 0 } else { node.get_collision_layer() };
        PhysicsServer3D::singleton().body_set_collision_layer(node.get_rid(), layer);

        // The session hides a vehicle, and a body with an `NsNetworkBody`, but knows of no other.
        let is_in_session = node.is_class("NsVehicle") || network::has_network_body(&node);
        let makes_invisible = is_hidden && !is_in_session && node.is_visible();
        if self.is_made_invisible.replace(makes_invisible) != makes_invisible {
            node.set_visible(!makes_invisible);
        }
    }

    fn set_taken_over(&self, is_taken_over: bool) {
        self.take_over.set(match self.node() {
            Some(node) if is_taken_over && !node.is_class("NsVehicle") => TakeOver::of(&node),
            _ => None,
        });
    }

    fn draw_at(&self, state: &BodyState) {
        if let Some(mut node) = self.node_in_tree() {
            node.set_ignore_transform_notification(true);
            node.set_global_transform(pose_of(state));
            node.set_ignore_transform_notification(false);
        }
    }

    fn reset_interpolation(&self) {
        if let Some(mut node) = self.node() {
            node.reset_physics_interpolation();
        }
    }

    fn record_detached_wheels(&self) {
        for wheel in self.wheels() {
            if let Some(state) = wheel.visual.detached_state().filter(BodyState::is_valid) {
                wheel.with(|wheel| wheel.state.detached_body = Some(state));
            }
        }
    }

    fn follow_detached_wheels(&self, states: &mut dyn Iterator<Item = Option<BodyState>>) {
        for (wheel, state) in self.wheels().iter().zip(states) {
            if let Some(state) = state {
                wheel.visual.keep_detached_near(&state);
            }
        }
    }

    fn update_detached_wheels(&self, emits_signals: bool) {
        for wheel in self.wheels() {
            wheel.update_detached(emits_signals);
        }
    }

    fn reload_detached_wheels(&self) {
        for wheel in self.wheels() {
            wheel.update_detached(false);
            wheel.visual.free_detached_body();
        }
    }
}

fn direct_state(node: &Gd<RigidBody3D>) -> Option<Gd<PhysicsDirectBodyState3D>> {
    PhysicsServer3D::singleton().body_get_direct_state(node.get_rid())
}

fn total_damping(direct: &PhysicsDirectBodyState3D) -> Damping {
    Damping { linear: direct.get_total_linear_damp(), angular: direct.get_total_angular_damp() }
}
