//! `NsVehicle`: its properties, signals and life in the tree.

mod input;
mod preset;
mod properties;
mod recovery;
mod state;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{Engine, IRigidBody3D, RigidBody3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use ns_net::Controller;
use ns_vehicle::{DynamicBody, Module, Vehicle};
use ns_world::vehicle::VehicleNode;
use ns_world::{Entity, Simulated};

use super::accessors::checked;
use super::attachments::descendants;
use super::modules::*;
use super::scene::{GodotVehicle, SceneMethods, VehicleScene};
use super::set_up;
use super::suspension::NsVehicleSuspension;
use crate::stepper::Membership;
use crate::support::report;
use crate::support::setters::stand_in_setters;

/// A wheeled vehicle on a tyre model.
///
/// Give it a collision shape and [NsVehicleSuspension] children, and set [member throttle], [member brake], [member steer] and [member handbrake] from a script. The default modules size themselves from [member RigidBody3D.mass]. Forward is -Z.
///
/// The wheels roll on the layers of [member CollisionObject3D.collision_mask]. The project's default damping is replaced by the drag of [member aerodynamics]. In an [Area3D] that sets a damping, the vehicle slows as any rigid body does. It does not pass through thin walls, with or without [member RigidBody3D.continuous_cd].
#[derive(GodotClass)]
#[class(init, tool, base = RigidBody3D)]
pub struct NsVehicle {
    /// Whose input drives it: a peer's id, [constant CONTROLLER_AUTHORITY], [constant CONTROLLER_NONE] or [constant CONTROLLER_AI]. Input that is given on another machine is dropped. In multiplayer the server sets it, and it reaches every peer.
    #[export]
    #[var(get, set = controller_peer_setter)]
    controller_peer: PhantomVar<i64>,

    /// Pedal smoothing, and the brake as reverse. Like every module it is never null: assigning null restores the defaults.
    #[export_group(name = "Modules")]
    #[export]
    #[var(get, set)]
    controls: PhantomVar<Option<Gd<NsVehicleControls>>>,
    /// The engine.
    #[export]
    #[var(get, set)]
    engine: PhantomVar<Option<Gd<NsVehicleEngine>>>,
    /// The gearbox and the clutch.
    #[export]
    #[var(get, set)]
    transmission: PhantomVar<Option<Gd<NsVehicleTransmission>>>,
    /// The differential and traction control.
    #[export]
    #[var(get, set)]
    drivetrain: PhantomVar<Option<Gd<NsVehicleDrivetrain>>>,
    /// The brakes and the handbrake.
    #[export]
    #[var(get, set)]
    brakes: PhantomVar<Option<Gd<NsVehicleBrakes>>>,
    /// The steering.
    #[export]
    #[var(get, set)]
    steering: PhantomVar<Option<Gd<NsVehicleSteering>>>,
    /// Anti-roll bars, pitch, lean and balance.
    #[export]
    #[var(get, set)]
    body_dynamics: PhantomVar<Option<Gd<NsVehicleBodyDynamics>>>,
    /// Drag and downforce.
    #[export]
    #[var(get, set)]
    aerodynamics: PhantomVar<Option<Gd<NsVehicleAerodynamics>>>,
    /// Turning in the air.
    #[export]
    #[var(get, set)]
    air_control: PhantomVar<Option<Gd<NsVehicleAirControl>>>,
    /// Wall and ceiling driving.
    #[export]
    #[var(get, set)]
    anti_gravity: PhantomVar<Option<Gd<NsVehicleAntiGravity>>>,
    /// Standing still and sleeping.
    #[export]
    #[var(get, set)]
    idle_lock: PhantomVar<Option<Gd<NsVehicleIdleLock>>>,
    /// How the vehicle is to be shown on other machines.
    #[export]
    #[var(get, set)]
    replication: PhantomVar<Option<Gd<NsVehicleReplication>>>,
    /// The wheels in [member animation_mode].
    #[export]
    #[var(get, set)]
    wheel_animation: PhantomVar<Option<Gd<NsVehicleWheelAnimation>>>,

    /// The accelerator, from 0 to 1. Like every input it holds until it is changed, and a value out of range counts as the nearest in it.
    #[var(get, set)]
    throttle: PhantomVar<f32>,
    /// The brake pedal, from 0 to 1. See [member NsVehicleControls.brake_reverses].
    #[var(get, set)]
    brake: PhantomVar<f32>,
    /// The handbrake, from 0 to 1.
    #[var(get, set)]
    handbrake: PhantomVar<f32>,
    /// The steering, from -1 (left) to 1 (right).
    #[var(get, set)]
    steer: PhantomVar<f32>,
    /// Turns the nose down (-1) or up (1) while [member airborne].
    #[var(get, set)]
    air_pitch: PhantomVar<f32>,
    /// Rolls to the left (-1) or the right (1) while [member airborne].
    #[var(get, set)]
    air_roll: PhantomVar<f32>,
    /// Turns the nose to the left (-1) or the right (1) while [member airborne].
    #[var(get, set)]
    air_yaw: PhantomVar<f32>,
    /// -1 is reverse, 0 is neutral and 1 is first. Setting it starts a gear change; an automatic gearbox then carries on from any forward gear.
    #[var(get, set)]
    gear: PhantomVar<i64>,

    /// Off, the engine stops and the vehicle coasts.
    #[var(get, set)]
    engine_running: PhantomVar<bool>,
    /// Off, the brake pedal and the handbrake do nothing. The idle lock still holds.
    #[var(get, set)]
    brakes_enabled: PhantomVar<bool>,
    /// Off, the inputs are kept but count as neutral.
    #[var(get, set)]
    input_enabled: PhantomVar<bool>,
    /// On, the body is frozen, and the wheels spin and steer from however the game moves the node: for cutscenes and replays. Turned off, the vehicle rolls on at that speed.
    #[var(get, set)]
    animation_mode: PhantomVar<bool>,
    /// Above 0, replaces the ratio of the gear in use, and an automatic gearbox stays in that gear.
    #[var(get, set)]
    gear_ratio_override: PhantomVar<f32>,
    /// Above 0, replaces [member NsVehicleDrivetrain.differential_ratio].
    #[var(get, set)]
    differential_ratio_override: PhantomVar<f32>,
    /// A force in newtons against the motion over the ground, such as that of mud or a plough.
    #[var(get, set)]
    external_resistance: PhantomVar<f32>,

    /// The throttle as the engine gets it: smoothed, and taken from [member brake] in reverse. A script that replaces [member controls] sets it.
    #[var(get, set)]
    applied_throttle: PhantomVar<f32>,
    /// The pedal as the brakes get it, for brake lights. A script that replaces [member controls] sets it.
    #[var(get, set)]
    applied_brake: PhantomVar<f32>,
    /// The handbrake as the brakes get it. A script that replaces [member controls] sets it.
    #[var(get, set)]
    applied_handbrake: PhantomVar<f32>,
    /// The steering after smoothing, from -1 to 1. A script that replaces [member steering] sets it.
    #[var(get, set)]
    applied_steer: PhantomVar<f32>,
    /// What the engine makes, in N·m; negative when it brakes. In arcade mode it is the torque at the wheels. A script that replaces [member engine] sets it.
    #[var(get, set)]
    engine_torque: PhantomVar<f32>,
    /// From 0 (open) to 1 (closed). A script that replaces [member transmission] sets it.
    #[var(get, set)]
    clutch: PhantomVar<f32>,

    /// The speed over the ground along the nose, in m/s; negative in reverse. Read only.
    #[var(get, no_set)]
    speed: PhantomVar<f32>,
    /// The engine's speed. Read only.
    #[var(get, no_set)]
    rpm: PhantomVar<f32>,
    /// The velocity over the ground, in the vehicle's own space. Read only.
    #[var(get, no_set)]
    local_velocity: PhantomVar<Vector3>,
    /// In m/s², in the vehicle's own space. Collisions show in it. Read only.
    #[var(get, no_set)]
    acceleration: PhantomVar<Vector3>,
    /// How fast it turns about its up, in rad/s, positive to the left. Read only.
    #[var(get, no_set)]
    yaw_rate: PhantomVar<f32>,
    /// How fast [member yaw_rate] changes, in rad/s². Read only.
    #[var(get, no_set)]
    yaw_acceleration: PhantomVar<f32>,
    /// The angle from its length to its path, in radians, positive when it slides to its right. Read only.
    #[var(get, no_set)]
    side_slip_angle: PhantomVar<f32>,
    /// The mean [member NsVehicleSuspension.slip_ratio] of the driven wheels. Read only.
    #[var(get, no_set)]
    drive_slip: PhantomVar<f32>,
    /// Whether it is in the air. See [member NsVehicleAirControl.airborne_wheel_count]. Read only.
    #[var(get, no_set)]
    airborne: PhantomVar<bool>,

    #[init(val = new_simulation(base.to_init_gd()))]
    simulation: Rc<GodotVehicle>,
    base: Base<RigidBody3D>,
}

stand_in_setters!(NsVehicle {
    controller_peer_setter(i64) => set_controller_peer,
});

#[godot_api]
impl IRigidBody3D for NsVehicle {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_WORLD => self.enter_world(),
            Node3DNotification::EXIT_WORLD => {
                self.simulation.node.membership.take();
                self.simulation.exit();
            }
            Node3DNotification::CHILD_ORDER_CHANGED if Engine::singleton().is_editor_hint() => {
                self.base_mut().update_configuration_warnings();
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut settings = Default::default();
        self.simulation.node.modules.copy_to(&mut settings);
        let is_wheel = |node: &Gd<Node>| node.is_class("NsVehicleSuspension");
        let no_wheels =
            (!descendants(&self.base()).iter().any(is_wheel)).then_some(set_up::NO_WHEELS);
        let own =
            set_up::for_editor(set_up::fault_of_vehicle(&self.base(), &settings).or(no_wheels));
        crate::editor::warnings(self.to_gd(), own)
    }

    /// Godot takes a class's defaults from a new instance, and warns if one is an object. So a
    /// module is neither shown nor stored until it has been made.
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let module = module_named(&property.property_name.to_string());
        if module.is_some_and(|module| !self.simulation.node.modules.is_filled(module)) {
            property.usage = PropertyUsageFlags::NONE;
        }
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicle {
    /// For [member controller_peer]: the node's multiplayer authority drives. Offline, that is this machine.
    #[constant]
    const CONTROLLER_AUTHORITY: i32 = Controller::AUTHORITY.peer();
    /// For [member controller_peer]: nobody drives, and the vehicle parks.
    #[constant]
    const CONTROLLER_NONE: i32 = Controller::NOBODY.peer();
    /// For [member controller_peer]: scripts on the server drive.
    #[constant]
    const CONTROLLER_AI: i32 = Controller::AI.peer();

    /// The change to `gear` has started.
    #[signal]
    pub fn gear_changed(gear: i32);

    /// The vehicle has become [member airborne].
    #[signal]
    pub fn took_off();

    /// The vehicle is no longer [member airborne].
    #[signal]
    pub fn landed();

    /// A wheel has come off.
    #[signal]
    pub fn wheel_detached(wheel: Gd<NsVehicleSuspension>);

    /// A wheel is back on.
    #[signal]
    pub fn wheel_reattached(wheel: Gd<NsVehicleSuspension>);

    /// [member controller_peer] has changed, or the start or the end of a connection has changed [method is_controlled_here].
    #[signal]
    pub fn controller_changed();

    /// Runs at the start of each of the vehicle's steps, in a replay too. Set inputs and call [method add_force] here. Any node under the vehicle may define it as well.
    #[func(virtual, gd_self)]
    #[allow(dead_code, reason = "declared for scripts")]
    fn vehicle_step(_this: Gd<Self>, delta: f64) {
        let _ = delta;
    }

    /// Return the names and first values of the variables that [method get_state] and [method set_state] keep. They are saved and restored with the vehicle.
    #[func(virtual, gd_self)]
    #[allow(dead_code, reason = "declared for scripts")]
    fn get_state_defaults(_this: Gd<Self>) -> VarDictionary {
        VarDictionary::new()
    }

    /// Whether input that is given on this machine counts.
    #[func]
    fn is_controlled_here(&self) -> bool {
        self.simulation.is_controlled_here()
    }

    /// Whether the step that is running repeats a past tick, on the driver's machine. A script must not play a sound or spawn anything in one.
    #[func]
    fn is_resimulating(&self) -> bool {
        self.simulation.is_replaying()
    }

    /// The wheels that carry the vehicle while it is in the tree, in the order of the scene.
    #[func]
    fn get_wheels(&self) -> Array<Gd<NsVehicleSuspension>> {
        self.simulation.body().engine.wheels().iter().filter_map(|wheel| wheel.node()).collect()
    }

    #[func]
    fn get_controller_peer(&self) -> i64 {
        self.simulation.entity().controller().peer().into()
    }

    #[func(gd_self)]
    fn set_controller_peer(this: Gd<Self>, peer: i64) {
        let simulation = this.bind().simulation.clone();
        match Controller::new(peer) {
            Ok(new) if !simulation.role().is_following() => {
                Entity::set_controller(&*simulation, new)
            }
            Ok(new) if new == simulation.entity().controller() => {}
            Ok(_) => simulation
                .node
                .warn_of_server_call("setting controller_peer", "set it on the server"),
            Err(error) => report::error(&this, error),
        }
    }

    #[func]
    fn get_gear(&self) -> i64 {
        self.with(|vehicle| {
            vehicle.state.effective_input().gear.unwrap_or(vehicle.state.powertrain.gear).into()
        })
    }

    #[func]
    fn set_gear(&self, gear: i64) {
        self.request_gear(gear);
    }

    #[func]
    fn get_animation_mode(&self) -> bool {
        self.with(|vehicle| vehicle.state.switches.animation_mode)
    }

    #[func]
    fn set_animation_mode(&self, value: bool) {
        if !self.simulation.role().is_following() {
            self.simulation.set_animation_mode(value);
        } else if value != self.get_animation_mode() {
            self.simulation
                .node
                .warn_of_server_call("setting animation_mode", "set it on the server");
        }
    }
}

impl NsVehicle {
    fn with<R>(&self, visit: impl FnOnce(&mut Vehicle) -> R) -> R {
        visit(&mut self.simulation.body().vehicle.borrow_mut())
    }

    /// Whether an input that is set now is kept.
    fn takes_input(&self) -> bool {
        !self.simulation.has_remote_input() || self.simulation.body().is_stepping()
    }

    fn checked(&self, name: &str, value: f32, bounds: (f32, f32)) -> Option<f32> {
        checked(self.simulation.node.once(), || self.to_gd(), name, value, bounds)
    }

    /// The simulation, for a method that must not stay bound while it runs.
    pub(super) fn simulation_of(this: &Gd<Self>) -> Rc<GodotVehicle> {
        this.bind().simulation.clone()
    }

    fn enter_world(&mut self) {
        let simulation = &self.simulation;
        // The inspector shows only the modules that have been made.
        if Engine::singleton().is_editor_hint() {
            for module in Module::ALL {
                simulation.node.modules.get(module);
            }
        }
        let membership = Membership::join_as_entity(&self.to_gd().upcast(), simulation);
        simulation.node.membership.replace(membership);
    }
}

/// Gives a new node a car's mass, and makes its simulation.
fn new_simulation(mut node: Gd<RigidBody3D>) -> Rc<GodotVehicle> {
    node.set_mass(DynamicBody::default().mass);
    let scene = VehicleScene::default();
    scene.body().engine.node.replace(Some(node));
    GodotVehicle::new(scene)
}
