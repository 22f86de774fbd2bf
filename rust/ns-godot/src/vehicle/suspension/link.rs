//! Ties a wheel's node to its place in a rig.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Engine, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::wheel::{SuspensionSettings, Wheel, WheelSetup};

use super::NsVehicleSuspension;
use super::place::Place;
use super::trailer::plain_rig;
use super::visual::{Look, Visual, drawn_pose};
use crate::stepper::{Membership, Space};
use crate::support::convert::ToEngine;
use crate::support::report::Once;
use crate::support::settings::{EditTracker, SharedSettings, Subscription};
use crate::vehicle::class::NsVehicle;
use crate::vehicle::modules::copy_changed;
use crate::vehicle::rig::Rig;
use crate::vehicle::tire::{NsVehicleTire, TireSource};
use crate::vehicle::{alive, ancestor};
use ns_world::{Phase, Stepped};

#[derive(Default)]
pub struct Link {
    tire: RefCell<Option<TireSource>>,
    pub physics_body: RefCell<Option<Gd<RigidBody3D>>>,
    pub visual: Visual,
    pub once: Once,
    node: RefCell<Option<Gd<NsVehicleSuspension>>>,
    settings: RefCell<SharedSettings<SuspensionSettings>>,
    rig: RefCell<Option<Rc<Rig>>>,
    /// The wheel while it is in no rig.
    spare: RefCell<Wheel>,
    place: Place,
    /// Counts the edits of the suspension's settings and of its tyre.
    edits: EditTracker,
    settings_subscription: Cell<Option<Subscription>>,
    tire_subscriptions: Cell<Option<[Subscription; 3]>>,
    /// Held while no `NsVehicle` steps it.
    membership: RefCell<Option<Membership>>,
    /// The vehicle whose brake a trailer's wheel follows.
    leader: RefCell<Weak<Rig>>,
    /// The game has last heard that it is off.
    is_known_lost: Cell<bool>,
}

impl Link {
    pub fn adopt(
        &self,
        node: Gd<NsVehicleSuspension>,
        settings: SharedSettings<SuspensionSettings>,
    ) {
        self.node.replace(Some(node));
        self.settings_subscription.set(Some(settings.subscribe(&self.edits)));
        self.settings.replace(settings);
    }

    pub fn node(&self) -> Option<Gd<NsVehicleSuspension>> {
        alive(&self.node.borrow())
    }

    /// The body that the wheel carries.
    pub fn carrier(&self) -> Option<Gd<RigidBody3D>> {
        match &*self.physics_body.borrow() {
            None => ancestor(self.node()?.upcast_ref()),
            chosen => alive(chosen),
        }
    }

    /// Its rig, if that is a plain body's.
    pub fn trailer(&self) -> Option<Rc<Rig>> {
        self.membership.borrow().as_ref().and(self.rig.borrow().clone())
    }

    /// The vehicle's rig, for a trailer's wheel that is under one.
    pub fn leader(&self) -> Option<Rc<Rig>> {
        self.trailer().and(self.leader.borrow().upgrade())
    }

    /// Acts on a wheel that has come off or gone back on. Returns whether it has.
    pub fn follow_loss(&self) -> bool {
        let is_lost = self.with(|wheel| wheel.state.detached);
        let has_changed = self.node().is_some() && self.is_known_lost.replace(is_lost) != is_lost;
        if has_changed {
            self.visual.drop_loose();
        }
        has_changed
    }

    /// The same, and tells the game. Scripts may run.
    pub fn announce(&self) {
        let Some(node) = self.follow_loss().then(|| self.node()).flatten() else { return };
        match ancestor::<NsVehicle>(node.upcast_ref()) {
            Some(vehicle) if self.is_known_lost.get() => {
                vehicle.signals().wheel_detached().emit(&node)
            }
            Some(vehicle) => vehicle.signals().wheel_reattached().emit(&node),
            None => {}
        }
    }

    pub fn belongs_to(&self, rig: &Rig) -> bool {
        self.rig.borrow().as_deref().is_some_and(|own| std::ptr::eq(own, rig))
    }

    pub fn comes_after(&self, other: &Self) -> bool {
        self.node().zip(other.node()).is_some_and(|(own, other)| own.is_greater_than(&other))
    }

    pub fn spare(&self) -> Wheel {
        self.spare.borrow().clone()
    }

    /// Visits the wheel, wherever it is kept.
    pub fn with<R>(&self, visit: impl FnOnce(&mut Wheel) -> R) -> R {
        let rig = self.rig.borrow();
        match rig.as_ref().and_then(|rig| Some((rig, rig.index_of(self)?))) {
            Some((rig, index)) => visit(&mut rig.core.borrow_mut().wheels[index]),
            None => visit(&mut self.spare.borrow_mut()),
        }
    }

    pub fn setup(&self) -> WheelSetup {
        let mut setup = WheelSetup::default();
        self.copy_setup_to(&mut setup);
        setup
    }

    /// Takes new settings and a new tyre.
    pub fn set_setup(&self, setup: &WheelSetup) {
        self.settings.borrow().edit(|settings| settings.clone_from(&setup.suspension));
        self.set_tire(TireSource::new(setup));
    }

    pub fn tire(&self) -> Option<Gd<NsVehicleTire>> {
        self.tire.borrow().as_ref().map(|tire| tire.resource.clone())
    }

    pub fn set_tire(&self, tire: TireSource) {
        self.tire_subscriptions.set(Some(tire.subscribe(&self.edits)));
        self.tire.replace(Some(tire));
    }

    pub fn set_physics_body(self: &Rc<Self>, body: Option<Gd<RigidBody3D>>) {
        self.physics_body.replace(body);
        self.place.release();
        let is_running = !Engine::singleton().is_editor_hint();
        if is_running && self.node().is_some_and(|node| node.is_inside_tree()) {
            self.leave();
            self.enter();
        }
    }

    pub fn enter(self: &Rc<Self>) {
        let Some(node) = self.node() else { return };
        self.place.enter(&node.clone().upcast(), self.carrier().as_ref());
        self.edits.note_edit();
        let rig_of = |vehicle: Gd<NsVehicle>| NsVehicle::simulation_of(&vehicle).rig.clone();
        let rig = match self.carrier().map(Gd::try_cast) {
            Some(Ok(vehicle)) => Some(rig_of(vehicle)),
            plain => {
                let stepped: Weak<dyn Stepped> = Rc::<Self>::downgrade(self);
                let leader = ancestor(node.upcast_ref()).map(rig_of);
                self.leader.replace(leader.as_ref().map(Rc::downgrade).unwrap_or_default());
                self.membership.replace(Membership::join(&node.upcast(), Phase::Vehicles, stepped));
                plain.and_then(Result::err).map(plain_rig)
            }
        };
        self.rig.replace(rig.clone());
        if let Some(rig) = rig {
            rig.add(self.clone());
            rig.read_wheels();
        }
    }

    /// The physics space of a wheel on a plain body.
    pub fn space(&self) -> Option<Rc<Space>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }

    pub fn leave(&self) {
        let mut wheel = self.with(|wheel| wheel.clone());
        (wheel.ground, wheel.state.contact) = (None, None);
        self.spare.replace(wheel);
        self.membership.take();
        self.place.leave();
        if let Some(rig) = self.rig.take() {
            rig.update_roster();
            if let Some(mut body) = rig.body() {
                body.set_sleeping(false);
            }
        }
    }

    /// Copies the node's settings and place into its wheel on `body`.
    pub fn read_into(&self, wheel: &mut Wheel, body: &Gd<RigidBody3D>) {
        if self.edits.take_edited() {
            self.copy_setup_to(&mut wheel.setup);
        }
        if let Some(mount) = self.pose_on(body).and_then(|pose| self.place.new_mount(pose)) {
            wheel.mount = mount;
        }
    }

    pub fn draw(&self) {
        if self.visual.is_absent() && self.place.is_child() {
            return;
        }
        let rig = self.rig.borrow().clone();
        let Some((node, body)) = self.node().zip(rig.and_then(|rig| rig.body())) else { return };
        let Some(pose) = self.pose_on(&body).filter(|_| body.is_inside_tree()) else { return };
        let mut node = node.upcast::<Node3D>();
        if self.place.is_fixed() {
            let parent = node.get_parent_node_3d().map(|parent| drawn_pose(&parent));
            let local =
                (parent.unwrap_or_default().inverse() * drawn_pose(&body)).to_engine() * pose;
            if local.is_finite() {
                node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
                node.set_transform(local);
            }
        }
        let look = self.with(|wheel| Look::of(wheel));
        self.visual.draw(node, &body, pose, &look);
    }

    fn copy_setup_to(&self, setup: &mut WheelSetup) {
        copy_changed(&self.settings.borrow(), &mut setup.suspension);
        if let Some(tire) = &*self.tire.borrow() {
            (tire.copy_to)(setup);
        }
    }

    fn pose_on(&self, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
        let node = self.node.borrow();
        self.place.pose(node.as_ref().filter(|it| it.is_instance_valid())?, body)
    }
}
