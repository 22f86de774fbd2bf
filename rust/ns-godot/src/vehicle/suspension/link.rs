//! Ties a wheel's node to its place in a rig.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::{Quat, Vec3};
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Engine, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::wheel::{Mount, SuspensionSettings, Wheel, WheelSetup};
use ns_vehicle::{Controls, VehicleSettings};
use rustc_hash::FxHashMap;

use super::NsVehicleSuspension;
use super::visual::{Look, Visual, drawn_pose};
use crate::stepper::{Membership, Phase, Space, Stepped};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::report::Once;
use crate::support::settings::{self, Copied, Shared};
use crate::vehicle::class::NsVehicle;
use crate::vehicle::modules::copy_changed;
use crate::vehicle::rig::{Integrator, Rig};
use crate::vehicle::set_up::NO_BODY;
use crate::vehicle::tire::{NsVehicleTire, TireSource};
use crate::vehicle::{alive, ancestor};

thread_local! {
    /// The rigs of plain bodies. Their wheels own them.
    static PLAIN_RIGS: RefCell<FxHashMap<InstanceId, Weak<Rig>>> = RefCell::default();
}

#[derive(Default)]
pub struct Link {
    tire: RefCell<Option<TireSource>>,
    pub physics_body: RefCell<Option<Gd<RigidBody3D>>>,
    pub visual: Visual,
    pub once: Once,
    node: RefCell<Option<Gd<NsVehicleSuspension>>>,
    settings: RefCell<Shared<SuspensionSettings>>,
    rig: RefCell<Option<Rc<Rig>>>,
    /// The wheel while it is in no rig.
    spare: RefCell<Wheel>,
    /// Its place on a body that is not above it in the scene.
    fixed_pose: Cell<Option<Transform3D>>,
    /// Its parent is its body, so that its own transform is its place.
    is_child_of_body: Cell<bool>,
    /// The place and the settings that its wheel has been given.
    mounted_at: Cell<Option<Transform3D>>,
    copied: Copied,
    /// Held while no `NsVehicle` steps it.
    membership: RefCell<Option<Membership>>,
    /// The vehicle whose brake a trailer's wheel follows.
    leader: RefCell<Weak<Rig>>,
    /// The game has last heard that it is off.
    is_known_lost: Cell<bool>,
}

impl Link {
    pub fn adopt(&self, node: Gd<NsVehicleSuspension>, settings: Shared<SuspensionSettings>) {
        self.node.replace(Some(node));
        self.settings.replace(settings);
        settings::note_edit();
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

    /// Acts on a wheel that has come off or gone back on. Scripts may run, if it `is_news`.
    pub fn announce(&self, is_news: bool) {
        let is_lost = self.with(|wheel| wheel.state.detached);
        let Some(node) = self.node().filter(|_| self.is_known_lost.replace(is_lost) != is_lost)
        else {
            return;
        };
        self.visual.drop_loose();
        match ancestor::<NsVehicle>(node.upcast_ref()).filter(|_| is_news) {
            Some(vehicle) if is_lost => vehicle.signals().wheel_detached().emit(&node),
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
        settings::note_edit();
        self.tire.replace(Some(tire));
    }

    pub fn set_physics_body(self: &Rc<Self>, body: Option<Gd<RigidBody3D>>) {
        self.physics_body.replace(body);
        self.fixed_pose.set(None);
        let is_running = !Engine::singleton().is_editor_hint();
        if is_running && self.node().is_some_and(|node| node.is_inside_tree()) {
            self.leave();
            self.enter();
        }
    }

    pub fn enter(self: &Rc<Self>) {
        let Some(node) = self.node() else { return };
        let parent = node.get_parent().map(|parent| parent.instance_id());
        self.is_child_of_body
            .set(self.carrier().is_some_and(|it| Some(it.instance_id()) == parent));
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

    pub fn leave(&self) {
        let mut wheel = self.with(|wheel| wheel.clone());
        (wheel.ground, wheel.state.contact) = (None, None);
        self.spare.replace(wheel);
        self.membership.take();
        self.is_child_of_body.set(false);
        if let Some(rig) = self.rig.take() {
            rig.update_roster();
            if let Some(mut body) = rig.body() {
                body.set_sleeping(false);
            }
        }
    }

    /// Copies the node's settings and place into its wheel on `body`.
    pub fn read_into(&self, wheel: &mut Wheel, body: &Gd<RigidBody3D>) {
        if self.copied.is_outdated() {
            self.copy_setup_to(&mut wheel.setup);
        }
        let pose = self.pose_on(body);
        let Some(pose) = pose.filter(|_| self.mounted_at.replace(pose) != pose) else { return };
        let (_, rotation, position) = pose.to_core().to_scale_rotation_translation();
        // Wheels on one side are often turned round, so that one mesh serves both.
        let is_turned = (rotation * Vec3::Z).z < 0.0;
        let rotation =
            if is_turned { rotation * Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) } else { rotation };
        if position.is_finite() && rotation.is_finite() {
            wheel.mount = Mount { position, rotation: rotation.normalize() };
        }
    }

    pub fn draw(&self) {
        if self.visual.is_absent() && self.is_child_of_body.get() {
            return;
        }
        let rig = self.rig.borrow().clone();
        let Some((node, body)) = self.node().zip(rig.and_then(|rig| rig.body())) else { return };
        let Some(pose) = self.pose_on(&body).filter(|_| body.is_inside_tree()) else { return };
        let mut node = node.upcast::<Node3D>();
        if self.fixed_pose.get().is_some() {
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
        if self.is_child_of_body.get() {
            let node = self.node.borrow();
            return node.as_ref().filter(|it| it.is_instance_valid()).map(|it| it.get_transform());
        }
        let node = self.node()?.upcast();
        self.fixed_pose.get().or_else(|| pose_within(&node, body)).or_else(|| {
            let are_placed = node.is_inside_tree() && body.is_inside_tree();
            self.fixed_pose.set(are_placed.then(|| {
                let to_body = body.get_global_transform().to_core().inverse();
                to_body.to_engine() * node.get_global_transform()
            }));
            self.fixed_pose.get()
        })
    }
}

/// On a plain body, the first wheel to be stepped in a tick steps them all.
impl Stepped for Link {
    fn step(self: Rc<Self>, space: &Rc<Space>, delta: f32) {
        let Some(rig) = self.trailer() else {
            if let Some(node) = self.node() {
                self.once.warning(NO_BODY, &node, NO_BODY);
            }
            return;
        };
        let tick = Some(Engine::singleton().get_physics_frames());
        if rig.last_tick.replace(tick) != tick {
            {
                let state = &mut rig.core.borrow_mut().state;
                state.input.controls = Controls::default();
                // On a frozen body, such as a client's copy, the wheels roll as it is moved.
                state.switches.animation_mode = rig.body().is_some_and(|it| it.is_freeze_enabled());
            }
            rig.follow_leader();
            rig.step(None, space, delta, Integrator::Engine);
            rig.core.borrow_mut().events.clear();
        }
    }

    fn draw(self: Rc<Self>, _delta: f32) {
        Link::draw(&self);
    }
}

/// The rig of a body that is no `NsVehicle`.
pub fn plain_rig(body: Gd<RigidBody3D>) -> Rc<Rig> {
    PLAIN_RIGS.with_borrow_mut(|rigs| {
        rigs.get(&body.instance_id()).and_then(Weak::upgrade).unwrap_or_else(|| {
            let rig = Rc::new(Rig::default());
            rig.core.borrow_mut().settings = VehicleSettings::unpowered();
            rigs.retain(|_, rig| rig.strong_count() > 0);
            rigs.insert(body.instance_id(), Rc::downgrade(&rig));
            rig.body.replace(Some(body));
            rig
        })
    })
}

/// The pose of `node` in the space of `body`, if it moves with that body. Made from the local
/// transforms, so that it is the same wherever the body is.
pub fn pose_within(node: &Gd<Node3D>, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
    let (mut pose, mut parent) = (node.get_transform(), node.get_parent()?);
    while parent.instance_id() != body.instance_id() {
        let between = parent.try_cast::<Node3D>().ok().filter(|it| !it.is_class("RigidBody3D"))?;
        (pose, parent) = (between.get_transform() * pose, between.get_parent()?);
    }
    Some(pose)
}
