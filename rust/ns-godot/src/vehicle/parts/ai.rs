//! `NsVehicleAI`, the node that runs an [`AiDriver`] along a `Path3D` or to a target.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Vec3;
use godot::classes::{Path3D, PhysicsBody3D};
use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_vehicle::ai::{AiDriver, AiSettings, Orders, Route, Senses, Target, TargetMode};
use ns_vehicle::{Controls, VehicleState};
use ns_world::WorldSpace;
use ns_world::vehicle::EngineBody;

use super::AttachedPart;
use super::ai_route::{PathLine, TargetWay};
use crate::mirror::body_id;
use crate::stepper::Space;
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id};
use crate::support::report::{self, describe_value};
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::support::tree::{is_running, self_and_ancestors};
use crate::vehicle::alive;
use crate::vehicle::body::GodotBody;
use crate::vehicle::class::NsVehicle;
use crate::vehicle::set_up::{self, needs_vehicle};
use crate::vehicle::state_class::state_class;

state_class! {
    settings: ns_vehicle::ai_table => AiSettings;
    /// Drives the [NsVehicle] above it along a [Path3D], or to a node or a point.
    ///
    /// It laps a path that ends where it starts, and stops at the end of any other. It finds its way to a target on the navigation map, if there is one. While [member driving] is on, it keeps clear of what is ahead, reverses when it is stuck, and gets back on its wheels. With that off, read [member steer], [member throttle] and [member brake], and mix them with your own logic.
    /// ```gdscript
    /// extends Node3D
    ///
    /// @onready var police_car: NsVehicle = $PoliceCar
    /// @onready var driver: NsVehicleAI = $PoliceCar/NsVehicleAI
    ///
    /// func start_chase(getaway_car: NsVehicle) -> void:
    ///     police_car.controller_peer = NsVehicle.CONTROLLER_AI
    ///     driver.target_mode = NsVehicleAI.TARGET_RAM
    ///     driver.drive_to(getaway_car)
    /// ```
    #[class(init, tool, base = Node)]
    pub struct NsVehicleAI {
        /// The line to follow, from its first point to its last.
        #[export_group(name = "")]
        #[export]
        #[var(get = get_path_to_follow, set = path_setter)]
        path: PhantomVar<Option<Gd<Path3D>>>,
        /// The node to drive to, in place of following [member path]. For a point, call [method drive_to].
        #[export]
        #[var(get, set = target_setter)]
        target: PhantomVar<Option<Gd<Node3D>>>,
        /// The navigation layers on which it finds its way to a target. With none, it heads straight there.
        #[export(flags_3d_navigation)]
        #[var(get, set)]
        navigation_layers: PhantomVar<u32>,
        /// On, it sets the vehicle's pedals and steering in every step. Turned off, it leaves them neutral. If its target or its path is freed, it stops the vehicle.
        #[export]
        #[var(get, set)]
        driving: PhantomVar<bool>,
        shared: Rc<AiShared>,
    }

    state: driver;
    properties {}
    readings {
        /// The steering that it would give, from -1 to 1. Read only.
        steer: f32 = driver.controls.steer;
        /// The throttle that it would give. Read only.
        throttle: f32 = driver.controls.throttle;
        /// The brake that it would give. Read only.
        brake: f32 = driver.controls.brake;
        /// The speed that it aims for here, in m/s. Read only.
        target_speed: f32 = driver.target_speed;
        /// How far the vehicle is to the right of the path, in metres. Read only.
        lateral_error: f32 = driver.lateral_error;
        /// How far along the path the vehicle is, in metres. Read only.
        progress: f32 = driver.progress.unwrap_or_default();
    }
}

impl Configured for NsVehicleAI {}

needs_vehicle!(NsVehicleAI: INode, NodeNotification);

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleAI {
    /// For [member target_mode]: it stops at the target, and emits [signal arrived].
    #[constant]
    const TARGET_ARRIVE: i32 = TargetMode::Arrive as i32;
    /// For [member target_mode]: it stays [member following_distance] behind the target, at the target's speed.
    #[constant]
    const TARGET_FOLLOW: i32 = TargetMode::Follow as i32;
    /// For [member target_mode]: it runs into the target, again and again.
    #[constant]
    const TARGET_RAM: i32 = TargetMode::Ram as i32;

    /// It has stopped at its target. The signal comes at the end of that frame.
    #[signal]
    fn arrived();

    /// Drives to a [Node3D] or to a [Vector3], and turns [member driving] on. With null it forgets its target, and follows [member path] again or else stops driving.
    #[func]
    fn drive_to(&self, destination: Variant) {
        let point = destination.try_to::<Vector3>().ok().filter(|point| point.is_finite());
        let node = destination.try_to::<Gd<Node3D>>().ok();
        if point.is_none() && node.is_none() && !destination.is_nil() {
            let value = describe_value(&destination);
            let message = format_args!(
                "the destination cannot be {value}: it must be a Node3D, a finite Vector3 or null"
            );
            return report::error(&self.to_gd(), message);
        }
        self.shared.set_target(node, point.map(|point| point.to_core()));
        self.set_driving(!destination.is_nil() || self.get_path_to_follow().is_some());
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Node3D>> {
        alive(&self.shared.target.borrow())
    }

    #[func]
    fn set_target(&self, target: Variant) {
        if let Some(target) = node_or_null::<Node3D>(&self.to_gd(), "target", &target) {
            self.shared.set_target(target, None);
        }
    }

    #[func]
    fn get_navigation_layers(&self) -> u32 {
        self.shared.navigation_layers()
    }

    #[func]
    fn set_navigation_layers(&self, layers: u32) {
        self.shared.navigation_layers.set(Some(layers));
    }

    #[func]
    fn get_path_to_follow(&self) -> Option<Gd<Path3D>> {
        alive(&self.shared.path.borrow())
    }

    #[func]
    fn set_path_to_follow(&self, path: Variant) {
        let Some(path) = node_or_null::<Path3D>(&self.to_gd(), "path", &path) else { return };
        self.shared.path.replace(path);
    }

    #[func]
    fn get_driving(&self) -> bool {
        self.shared.is_driving.get()
    }

    #[func]
    fn set_driving(&self, value: bool) {
        self.shared.is_driving.set(value);
    }
}

stand_in_setters!(NsVehicleAI {
    path_setter(Option<Gd<Path3D>>) => set_path_to_follow,
    target_setter(Option<Gd<Node3D>>) => set_target,
});

impl NsVehicleAI {
    pub fn part(&self) -> Rc<dyn AttachedPart> {
        Rc::new(AiPart {
            node: self.to_gd(),
            settings: self.settings.clone(),
            shared: self.shared.clone(),
            index: Cell::default(),
        })
    }

    fn with<R>(&self, read: impl FnOnce(AiDriver) -> R) -> R {
        read(self.shared.driver.get())
    }
}

/// What the node shares with its part.
#[derive(Default)]
struct AiShared {
    path: RefCell<Option<Gd<Path3D>>>,
    is_driving: Cell<bool>,
    driver: Cell<AiDriver>,
    line: RefCell<PathLine>,
    /// The target: a node, or else a point.
    target: RefCell<Option<Gd<Node3D>>>,
    point: Cell<Option<Vec3>>,
    /// `None` stands for the first layer.
    navigation_layers: Cell<Option<u32>>,
    way: RefCell<TargetWay>,
}

impl AiShared {
    fn navigation_layers(&self) -> u32 {
        self.navigation_layers.get().unwrap_or(1)
    }

    fn set_target(&self, node: Option<Gd<Node3D>>, point: Option<Vec3>) {
        // A game may give a new point on each tick, and the driver must not forget that it is stuck.
        if *self.target.borrow() != node || self.point.get().is_some() != point.is_some() {
            self.driver.update(|driver| driver.reset());
            self.way.borrow_mut().forget();
        }
        self.target.replace(node);
        self.point.set(point);
    }

    fn has_destination(&self) -> bool {
        self.path.borrow().is_some() || self.target.borrow().is_some() || self.point.get().is_some()
    }

    /// The target, and the body that it is or is on.
    fn find_target(&self, space: &Space) -> Option<(Target, Option<BodyId>)> {
        if let Some(position) = self.point.get() {
            return Some((Target { position, velocity: Vec3::ZERO }, None));
        }
        let node = alive(&self.target.borrow()).filter(|node| node.is_inside_tree())?;
        let position = Some(node.get_global_position().to_core()).filter(|it| it.is_finite())?;
        // A seated character stands for its vehicle.
        let mut place = node.upcast::<Node>();
        if place.is_class("KCC")
            && let Ok(seat) = place.call("get_seat", &[]).try_to()
        {
            place = seat;
        }
        let body =
            self_and_ancestors(Some(place)).find_map(|it| it.try_cast::<PhysicsBody3D>().ok());
        let body = body.map(|body| body_id(body.get_rid()));
        body.inspect(|body| space.add_to_scene(*body));
        let motion = body.and_then(|body| space.motion(body, None));
        let velocity = motion.map_or(Vec3::ZERO, |motion| motion.velocity_at(position));
        Some((Target { position, velocity }, body))
    }

    /// Decides the next input, unless there is nowhere to go.
    fn decide(&self, settings: &AiSettings, body: &GodotBody, delta: f32) -> Option<Controls> {
        let node = body.engine.node()?.try_cast::<NsVehicle>().ok()?;
        let space = Space::of(&node.clone().upcast())?;
        let target = self.find_target(&space);
        let assembly = NsVehicle::simulation_of(&node).assembly();
        let trailers = assembly.get(1..).unwrap_or_default();
        let mut ignored: Vec<_> = trailers.iter().filter_map(|it| it.engine.id()).collect();
        ignored
            .extend(target.and_then(|it| it.1).filter(|_| settings.target_mode == TargetMode::Ram));
        let vehicle = body.vehicle.borrow();
        // A vehicle that has not been stepped yet does not know where its body is.
        vehicle.state.previous_body?;
        let senses = Senses {
            space: &*space,
            bounds: space
                .local_bounds(vehicle.chassis.id)
                .unwrap_or(ns_collision::Aabb::new(Vec3::NEG_ONE, Vec3::ONE)),
            ignored: &ignored,
            trailer: trailers.last().and_then(|it| it.engine.state()).map(|state| state.position),
            movers_in: &|query| space.collision().scene().movers_in(query),
        };

        let mut driver = self.driver.get();
        if let Some((target, _)) = target {
            let map = (node.get_world_3d()?.get_navigation_map(), self.navigation_layers());
            let position = vehicle.chassis.to_world(Vec3::Z * vehicle.layout.pivot_z);
            let destination = target.destination(settings, &vehicle);
            let line = self.way.borrow_mut().line(map, position, destination, delta)?;
            driver.progress = Some(0.0);
            driver.drive(
                settings,
                &Route::through_corners(&line),
                Some(target),
                &senses,
                &vehicle,
                delta,
            );
        } else {
            let path = alive(&self.path.borrow()).filter(|path| path.is_inside_tree())?;
            let path_line = &mut *self.line.borrow_mut();
            // What the driver knows before its first line came from a saved state, and must stay.
            if path_line.update(&path.get_curve()?) {
                driver = driver.reset();
            }
            let to_world = path.get_global_transform().to_core();
            let line = path_line.line.as_ref().filter(|_| to_world.inverse().is_finite())?;
            if self.is_driving.get() {
                driver.drive(
                    settings,
                    &Route::along_curve(line, to_world),
                    None,
                    &senses,
                    &vehicle,
                    delta,
                );
            } else {
                driver.step(settings, line, to_world.inverse(), &vehicle, delta);
            }
        }
        self.driver.set(driver);
        Some(driver.controls)
    }
}

struct AiPart {
    node: Gd<NsVehicleAI>,
    settings: SharedSettings<AiSettings>,
    shared: Rc<AiShared>,
    /// The driver's index in the vehicle's state.
    index: Cell<usize>,
}

impl AttachedPart for AiPart {
    fn register(&self, state: &mut VehicleState) {
        self.index.set(state.ai_drivers.len());
        state.ai_drivers.push(self.shared.driver.get());
    }

    fn restore(&self, body: &GodotBody) {
        let saved = body.vehicle.borrow().state.ai_drivers.get(self.index.get()).copied();
        self.shared.driver.set(saved.unwrap_or_default());
    }

    fn orders(&self) -> Option<Orders<ObjectId>> {
        let shared = &self.shared;
        Some(Orders {
            is_driving: shared.is_driving.get(),
            path: alive(&shared.path.borrow()).map(|path| object_id(&path)),
            target: alive(&shared.target.borrow()).map(|target| object_id(&target)),
            point: shared.point.get(),
            target_mode: self.settings.get().target_mode,
        })
    }

    fn give_orders(&self, orders: Orders<ObjectId>) {
        let shared = &self.shared;
        shared.is_driving.set(orders.is_driving);
        shared.path.replace(orders.path.and_then(find_object));
        shared.target.replace(orders.target.and_then(find_object));
        shared.point.set(orders.point);
        shared.way.borrow_mut().forget();
        self.settings.edit(|settings| settings.target_mode = orders.target_mode);
    }

    fn step(&self, body: &GodotBody, delta: f32) {
        let Self { node, shared, .. } = self;
        let had_arrived = shared.driver.get().maneuver.has_arrived;
        let mut decision = None;
        if is_running(node) {
            decision = shared.decide(&self.settings.get(), body, delta);
            if shared.is_driving.get() && !shared.has_destination() {
                body.engine.once.warning(
                    "path",
                    node,
                    "it is driving, but has no path to follow and no target",
                );
            }
        }
        let mut driver = shared.driver.get();
        if decision.is_none() {
            driver = driver.reset();
        }

        // Both of these wait until the step is over, since they may move the vehicle.
        if driver.maneuver.has_arrived && !had_arrived {
            node.clone().call_deferred("emit_signal", &["arrived".to_variant()]);
        }
        if driver.maneuver.needs_recovery && shared.is_driving.get() {
            recover_in_next_tick(body);
        }

        // A driver that stops driving leaves the controls neutral, once.
        let state = &mut body.vehicle.borrow_mut().state;
        // One whose target or path has gone stops the vehicle.
        let is_lost = is_running(node) && shared.has_destination();
        let stopping = is_lost.then(|| AiDriver::stopping_controls(state.readings.speed()));
        let controls = decision.or(stopping).filter(|_| shared.is_driving.get());
        if driver.has_driven || controls.is_some() {
            state.input.controls = controls.unwrap_or_default();
        }
        driver.has_driven = controls.is_some();
        shared.driver.set(driver);
        if let Some(slot) = state.ai_drivers.get_mut(self.index.get()) {
            *slot = driver;
        }
    }
}

/// With physics on its own thread, a place can be searched for only in a physics tick.
fn recover_in_next_tick(body: &GodotBody) -> Option<()> {
    let node = body.engine.node()?.try_cast::<NsVehicle>().ok()?;
    let recover = Callable::from_object_method(&node, "try_recover");
    let mut tree = node.is_inside_tree().then(|| node.get_tree())?;
    if NsVehicle::simulation_of(&node).role() == ns_net::Role::Authority
        && !tree.is_connected("physics_frame", &recover)
    {
        tree.connect_flags(
            "physics_frame",
            &recover,
            godot::classes::object::ConnectFlags::ONE_SHOT,
        );
    }
    Some(())
}
