//! Ties a wheel's node to its [`Wheel`] in the simulation.
//!
//! While the node is in the tree, the `Wheel` lives in the body that it carries. At other times the
//! handle keeps it, so that scripts can read and set its values at any time.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::RigidBody3D;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_vehicle::wheel::{SuspensionSettings, Wheel, WheelSetup};
use ns_world::vehicle::EngineBody;
use ns_world::{Phase, Stepped};

use super::NsVehicleSuspension;
use super::mounting::Mounting;
use super::visual::{WheelVisual, drawn_pose};
use crate::stepper::Membership;
use crate::support::convert::ToEngine;
use crate::support::report::Once;
use crate::support::settings::{EditTracker, SharedSettings, Subscription};
use crate::vehicle::body::{GodotBody, RigidBodyNode, plain_body};
use crate::vehicle::class::NsVehicle;
use crate::vehicle::resources::classes::NsVehicleTire;
use crate::vehicle::resources::{SettingsResource, SettingsSource, copy_changed};
use crate::vehicle::set_up::NO_BODY;
use crate::vehicle::{alive, ancestor};

/// What an `NsVehicleSuspension` shares with the body that it carries.
#[derive(Default)]
pub struct WheelHandle {
    node: RefCell<Option<Gd<NsVehicleSuspension>>>,
    /// The node's `physics_body` property.
    pub physics_body: RefCell<Option<Gd<RigidBody3D>>>,
    pub visual: WheelVisual,
    pub once: Once,
    mounting: Mounting,

    settings: RefCell<SharedSettings<SuspensionSettings>>,
    tire: RefCell<Option<SettingsSource<WheelSetup>>>,
    /// Counts the edits of the suspension's settings and of its tyre.
    edits: EditTracker,
    settings_subscription: Cell<Option<Subscription>>,

    /// The body that the wheel carries, while the node is in the tree.
    body: RefCell<Option<Rc<GodotBody>>>,
    /// The wheel while it is in no body's list.
    pub unmounted_wheel: RefCell<Wheel>,
    /// Held by a wheel on a plain body, since no `NsVehicle` steps that.
    membership: RefCell<Option<Membership>>,
    /// For a wheel on a plain body: the vehicle above it in the scene, whose brake it follows.
    tractor: RefCell<Weak<GodotBody>>,
    /// Whether the wheel was detached at the last call of [`Self::update_detached`].
    was_detached: Cell<bool>,
}

impl WheelHandle {
    /// Tells the handle which node it belongs to.
    pub fn set_node(&self, node: &NsVehicleSuspension) {
        self.node.replace(Some(node.to_gd()));
        self.settings_subscription.set(Some(node.settings.subscribe(&self.edits)));
        self.settings.replace(node.settings.clone());
    }

    pub fn node(&self) -> Option<Gd<NsVehicleSuspension>> {
        alive(&self.node.borrow())
    }

    /// The node of the body that the wheel carries, or would carry in the tree.
    pub fn body_node(&self) -> Option<Gd<RigidBody3D>> {
        match &*self.physics_body.borrow() {
            None => ancestor(self.node()?.upcast_ref()),
            chosen => alive(chosen),
        }
    }

    /// The body that the wheel carries, if that is not an `NsVehicle`.
    pub fn plain_body(&self) -> Option<Rc<GodotBody>> {
        if self.membership.borrow().is_some() { self.body.borrow().clone() } else { None }
    }

    /// For a wheel on a plain body: the vehicle that the wheel is under in the scene.
    pub fn tractor(&self) -> Option<Rc<GodotBody>> {
        self.plain_body()?;
        self.tractor.borrow().upgrade()
    }

    /// Acts on a wheel that has come off or gone back on since the last call. Scripts may run.
    pub fn update_detached(&self, emits_signal: bool) {
        let Some(node) = self.node() else { return };
        let is_detached = self.with(|wheel| wheel.state.detached);
        if self.was_detached.replace(is_detached) == is_detached {
            return;
        }
        self.visual.free_detached_body();
        if emits_signal && let Some(vehicle) = ancestor::<NsVehicle>(node.upcast_ref()) {
            if is_detached {
                vehicle.signals().wheel_detached().emit(&node);
            } else {
                vehicle.signals().wheel_reattached().emit(&node);
            }
        }
    }

    pub fn belongs_to(&self, body: &RigidBodyNode) -> bool {
        self.body.borrow().as_ref().is_some_and(|own| std::ptr::eq(&own.engine, body))
    }

    /// Whether this wheel comes after `other` in the order of the scene.
    pub fn comes_after(&self, other: &Self) -> bool {
        self.node().zip(other.node()).is_some_and(|(own, other)| own.is_greater_than(&other))
    }

    /// Visits the wheel, wherever it is kept.
    pub fn with<R>(&self, visit: impl FnOnce(&mut Wheel) -> R) -> R {
        if let Some(body) = &*self.body.borrow()
            && let Some(index) = body.engine.index_of(self)
        {
            return visit(&mut body.vehicle.borrow_mut().wheels[index]);
        }
        visit(&mut self.unmounted_wheel.borrow_mut())
    }

    /// A copy of the suspension's and the tyre's settings.
    pub fn setup(&self) -> WheelSetup {
        let mut setup = WheelSetup::default();
        self.copy_setup_to(&mut setup);
        setup
    }

    /// Takes new settings and a new tyre.
    pub fn set_setup(&self, setup: &WheelSetup) {
        self.settings.borrow().edit(|settings| settings.clone_from(&setup.suspension));
        self.set_tire(NsVehicleTire::with_values(setup));
    }

    pub fn tire(&self) -> Option<Gd<NsVehicleTire>> {
        self.tire.borrow().as_ref()?.resource.clone().try_cast().ok()
    }

    pub fn set_tire(&self, tire: Gd<NsVehicleTire>) {
        self.tire.replace(Some(NsVehicleTire::source(tire, &self.edits)));
    }

    pub fn set_physics_body(self: &Rc<Self>, body: Option<Gd<RigidBody3D>>) {
        self.physics_body.replace(body);
        self.mounting.foreign_pose.take();
        if !crate::editor::is_open() && self.node().is_some_and(|node| node.is_inside_tree()) {
            self.exit();
            self.enter();
        }
    }

    /// Mounts the wheel on its body. Call it when the node enters the 3D world.
    pub fn enter(self: &Rc<Self>) {
        let Some(node) = self.node() else { return };
        let body_node = self.body_node();
        self.mounting.enter(&node.clone().upcast(), body_node.as_ref());
        self.edits.note_edit();

        let body_of = |vehicle: Gd<NsVehicle>| NsVehicle::simulation_of(&vehicle).body().clone();
        let body = if let Some(Ok(vehicle)) = body_node.clone().map(Gd::try_cast) {
            Some(body_of(vehicle))
        } else {
            let tractor = ancestor(node.upcast_ref()).map(body_of);
            self.tractor.replace(tractor.as_ref().map(Rc::downgrade).unwrap_or_default());
            let member: Weak<dyn Stepped> = Rc::<Self>::downgrade(self);
            self.membership.replace(Membership::join(&node.upcast(), Phase::Vehicles, member));
            body_node.map(plain_body)
        };
        self.body.replace(body.clone());
        if let Some(body) = body {
            body.engine.new_wheels.borrow_mut().push(self.clone());
            body.update_wheel_list();
            body.read_wheels();
        }
    }

    /// Takes the wheel off its body, and keeps its state.
    pub fn exit(&self) {
        let mut wheel = self.with(|wheel| wheel.clone());
        wheel.leave_ground();
        self.unmounted_wheel.replace(wheel);
        self.membership.take();
        self.mounting.is_child_of_body.set(false);
        if let Some(body) = self.body.take() {
            body.update_wheel_list();
            body.engine.set_asleep(false);
        }
    }

    /// Copies the node's settings, and its pose on `body`, into `wheel`.
    pub fn read_into(&self, wheel: &mut Wheel, body: &Gd<RigidBody3D>) {
        if self.edits.take_edited() {
            self.copy_setup_to(&mut wheel.setup);
        }
        if let Some(mount) = self.pose_on(body).and_then(|pose| self.mounting.changed_mount(pose)) {
            wheel.mount = mount;
        }
    }

    /// Places the wheel's visual for this frame. Scripts may run.
    pub fn draw_visual(&self) {
        if self.visual.is_known_absent() && self.mounting.is_child_of_body.get() {
            return;
        }
        let body = self.body.borrow().as_ref().and_then(|body| body.engine.node());
        let (Some(node), Some(body)) = (self.node(), body) else { return };
        let Some(pose) = self.pose_on(&body) else { return };
        if !body.is_inside_tree() {
            return;
        }
        let mut node = node.upcast::<Node3D>();
        // A node that is not under its body does not move with it, and so must be put there.
        if self.mounting.foreign_pose.get().is_some() {
            let parent = node.get_parent_node_3d().map(|parent| drawn_pose(&parent));
            let local =
                (parent.unwrap_or_default().inverse() * drawn_pose(&body)).to_engine() * pose;
            if local.is_finite() {
                node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
                node.set_transform(local);
            }
        }
        self.visual.draw(self, node, &body, pose);
    }

    fn copy_setup_to(&self, setup: &mut WheelSetup) {
        copy_changed(&self.settings.borrow(), &mut setup.suspension);
        if let Some(tire) = &*self.tire.borrow() {
            (tire.copy_to)(setup);
        }
    }

    fn pose_on(&self, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
        let node = self.node.borrow();
        self.mounting.pose(node.as_ref().filter(|node| node.is_instance_valid())?, body)
    }
}

/// Only a wheel on a plain body is a member of the tick. The first of a body's wheels steps them all.
impl Stepped for WheelHandle {
    fn step(self: Rc<Self>, delta: f32) {
        let space = self.membership.borrow().as_ref().map(|membership| membership.space().clone());
        if let (Some(body), Some(space)) = (self.plain_body(), space) {
            body.step_plain_body(crate::network::now().into(), &*space, delta);
        } else if let Some(node) = self.node() {
            self.once.warning(NO_BODY, &node, NO_BODY);
        }
    }

    fn draw(self: Rc<Self>, _delta: f32) {
        self.draw_visual();
    }
}
