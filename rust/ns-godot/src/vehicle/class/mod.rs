//! `NsVehicle`: its properties, signals and life in the tree.

mod input;
mod preset;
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

use super::attachments::descendants;
use super::resources::{SettingsResource, classes};
use super::scene::{GodotVehicle, VehicleScene, may_call};
use super::set_up;
use super::state_class::{MAX_MAGNITUDE, checked, state_class};
use super::suspension::NsVehicleSuspension;
use crate::stepper::Membership;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::report;
use crate::support::setters::stand_in_setters;

const PEDAL: (f32, f32) = (0.0, 1.0);
const AXIS: (f32, f32) = (-1.0, 1.0);
const RATIO: (f32, f32) = (0.0, 1000.0);

state_class! {
    /// A wheeled vehicle on a tyre model.
    ///
    /// Give it a collision shape and [NsVehicleSuspension] children, and set [member throttle], [member brake], [member steer] and [member handbrake] from a script. The default modules size themselves from [member RigidBody3D.mass]. Forward is -Z.
    ///
    /// The wheels roll on the layers of [member CollisionObject3D.collision_mask]. The project's default damping is replaced by the drag of [member aerodynamics]. In an [Area3D] that sets a damping, the vehicle slows as any rigid body does. It does not pass through thin walls, with or without [member RigidBody3D.continuous_cd].
    /// ```gdscript
    /// extends NsVehicle
    ///
    /// func _physics_process(_delta: float) -> void:
    ///     throttle = Input.get_action_strength(&"forward")
    ///     brake = Input.get_action_strength(&"back")  # Held at a stop, it reverses.
    ///     steer = Input.get_axis(&"left", &"right")
    ///     handbrake = Input.get_action_strength(&"handbrake")
    /// ```
    #[derive(GodotClass)]
    #[class(init, tool, base = RigidBody3D)]
    pub struct NsVehicle {
        /// Whose input drives it: a peer's id, [constant CONTROLLER_AUTHORITY], [constant CONTROLLER_NONE] or [constant CONTROLLER_AI]. Input that is given on another machine is dropped. In multiplayer the server sets it, and it reaches every peer.
        #[export]
        #[var(get, set = controller_peer_setter)]
        controller_peer: PhantomVar<i64>,

        /// -1 is reverse, 0 is neutral and 1 is first. Setting it starts a gear change; an automatic gearbox then carries on from any forward gear.
        #[var(get, set)]
        gear: PhantomVar<i64>,

        /// On, the body is frozen, and the wheels spin and steer from however the game moves the node: for cutscenes and replays. Turned off, the vehicle rolls on at that speed.
        #[var(get, set)]
        animation_mode: PhantomVar<bool>,

        #[init(val = new_simulation(base.to_init_gd()))]
        simulation: Rc<GodotVehicle>,
        base: Base<RigidBody3D>,
    }

    modules {
        /// Pedal smoothing, and the brake as reverse. Like every module it is never null: assigning null restores the defaults.
        #[export_group(name = "Modules")]
        controls: NsVehicleControls;
        /// The engine.
        engine: NsVehicleEngine;
        /// The gearbox and the clutch.
        transmission: NsVehicleTransmission;
        /// The differential and traction control.
        drivetrain: NsVehicleDrivetrain;
        /// The brakes and the handbrake.
        brakes: NsVehicleBrakes;
        /// The steering.
        steering: NsVehicleSteering;
        /// Anti-roll bars, pitch, lean and balance.
        body_dynamics: NsVehicleBodyDynamics;
        /// Drag and downforce.
        aerodynamics: NsVehicleAerodynamics;
        /// Turning in the air.
        air_control: NsVehicleAirControl;
        /// Wall and ceiling driving.
        anti_gravity: NsVehicleAntiGravity;
        /// Standing still and sleeping.
        idle_lock: NsVehicleIdleLock;
        /// How the vehicle is to be shown on other machines.
        replication: NsVehicleReplication;
        /// The wheels in [member animation_mode].
        wheel_animation: NsVehicleWheelAnimation;
    }

    state: vehicle;
    properties {
        /// The accelerator, from 0 to 1. Like every input it holds until it is changed, and a value out of range counts as the nearest in it.
        throttle: f32 = vehicle.state.input.controls.throttle, in PEDAL, if takes_input;
        /// The brake pedal, from 0 to 1. See [member NsVehicleControls.brake_reverses].
        brake: f32 = vehicle.state.input.controls.brake, in PEDAL, if takes_input;
        /// The handbrake, from 0 to 1.
        handbrake: f32 = vehicle.state.input.controls.handbrake, in PEDAL, if takes_input;
        /// The steering, from -1 (left) to 1 (right).
        steer: f32 = vehicle.state.input.controls.steer, in AXIS, if takes_input;
        /// Turns the nose down (-1) or up (1) while [member airborne].
        air_pitch: f32 = vehicle.state.input.air.x, in AXIS, if takes_input;
        /// Rolls to the left (-1) or the right (1) while [member airborne].
        air_roll: f32 = vehicle.state.input.air.z, in AXIS, if takes_input;
        /// Turns the nose to the left (-1) or the right (1) while [member airborne].
        air_yaw: f32 = vehicle.state.input.air.y, in AXIS, if takes_input;
        /// Off, the engine stops and the vehicle coasts.
        engine_running: bool = vehicle.state.switches.engine_running, then warn_if_on_client;
        /// Off, the brake pedal and the handbrake do nothing. The idle lock still holds.
        brakes_enabled: bool = vehicle.state.switches.brakes_enabled, then warn_if_on_client;
        /// Off, the inputs are kept but count as neutral.
        input_enabled: bool = vehicle.state.switches.input_enabled, then warn_if_on_client;
        /// Above 0, replaces the ratio of the gear in use, and an automatic gearbox stays in that gear.
        gear_ratio_override: f32 = vehicle.state.switches.gear_ratio_override, in RATIO, then warn_if_on_client;
        /// Above 0, replaces [member NsVehicleDrivetrain.differential_ratio].
        differential_ratio_override: f32 = vehicle.state.switches.differential_ratio_override, in RATIO, then warn_if_on_client;
        /// A force in newtons against the motion over the ground, such as that of mud or a plough.
        external_resistance: f32 = vehicle.state.switches.external_resistance, in (0.0, MAX_MAGNITUDE), then warn_if_on_client;
        /// The throttle as the engine gets it: smoothed, and taken from [member brake] in reverse. A script that replaces [member controls] sets it.
        applied_throttle: f32 = vehicle.state.applied.throttle, in PEDAL;
        /// The pedal as the brakes get it, for brake lights. A script that replaces [member controls] sets it.
        applied_brake: f32 = vehicle.state.applied.brake, in PEDAL;
        /// The handbrake as the brakes get it. A script that replaces [member controls] sets it.
        applied_handbrake: f32 = vehicle.state.applied.handbrake, in PEDAL;
        /// The steering after smoothing, from -1 to 1. A script that replaces [member steering] sets it.
        applied_steer: f32 = vehicle.state.applied.steer, in AXIS;
        /// What the engine makes, in N·m; negative when it brakes. In arcade mode it is the torque at the wheels. A script that replaces [member engine] sets it.
        engine_torque: f32 = vehicle.state.powertrain.engine_torque, in (-MAX_MAGNITUDE, MAX_MAGNITUDE);
        /// From 0 (open) to 1 (closed). A script that replaces [member transmission] sets it.
        clutch: f32 = vehicle.state.powertrain.clutch, in PEDAL;
    }
    readings {
        /// The speed over the ground along the nose, in m/s; negative in reverse. Read only.
        speed: f32 = vehicle.state.readings.speed();
        /// The engine's speed. Read only.
        rpm: f32 = vehicle.state.powertrain.rpm;
        /// The velocity over the ground, in the vehicle's own space. Read only.
        local_velocity: Vector3 = vehicle.state.readings.local_velocity.to_engine();
        /// In m/s², in the vehicle's own space. Collisions show in it. Read only.
        acceleration: Vector3 = vehicle.state.readings.acceleration.to_engine();
        /// How fast it turns about its up, in rad/s, positive to the left. Read only.
        yaw_rate: f32 = vehicle.state.readings.yaw_rate;
        /// How fast [member yaw_rate] changes, in rad/s². Read only.
        yaw_acceleration: f32 = vehicle.state.readings.yaw_acceleration;
        /// The angle from its length to its path, in radians, positive when it slides to its right. Read only.
        side_slip_angle: f32 = vehicle.state.readings.side_slip_angle();
        /// The mean [member NsVehicleSuspension.slip_ratio] of the driven wheels. Read only.
        drive_slip: f32 = vehicle.drive_slip();
        /// Whether it is in the air. See [member NsVehicleAirControl.airborne_wheel_count]. Read only.
        airborne: bool = vehicle.state.readings.is_airborne;
    }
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
            Node3DNotification::CHILD_ORDER_CHANGED if crate::editor::is_open() => {
                self.base_mut().update_configuration_warnings();
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut settings = Default::default();
        self.simulation.node.modules.copy_to(&mut settings);
        let is_wheel = |node: &Gd<Node>| node.is_class("NsVehicleSuspension");
        let has_wheels = descendants(&self.base()).iter().any(is_wheel);
        let fault = set_up::fault_of_vehicle(&self.base(), &settings);
        set_up::for_editor(self.to_gd(), fault.or((!has_wheels).then_some(set_up::NO_WHEELS)))
    }

    /// Godot takes a class's defaults from a new instance, and warns if one is an object. So a
    /// module is neither shown nor stored until it has been made.
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let module = classes::module_named(&property.property_name.to_string());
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

    /// The vehicle has hit `body`, or has been hit by it, at 1 m/s or more. It comes once for each collision, and not for resting or scraping. In multiplayer it comes on every peer, when that peer shows the contact. It needs no [member RigidBody3D.contact_monitor].
    ///
    /// `point` is where the two met, and `impulse` is the whole impulse on the vehicle, in newton seconds. Both are in world space. `body` is null if it has no node on this machine, or is hidden from this client.
    /// ```gdscript
    /// func _on_collided(_body: Node3D, point: Vector3, impulse: Vector3) -> void:
    ///     $Sparks.global_position = point
    ///     $Sparks.restart()
    ///     if multiplayer.is_server():
    ///         health -= impulse.length() / mass * 4.0
    /// ```
    #[signal]
    pub fn collided(body: Option<Gd<Node3D>>, point: Vector3, impulse: Vector3);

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
        self.simulation.is_replaying.get()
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
        let simulation = Self::simulation_of(&this);
        let controller = match Controller::new(peer) {
            Ok(controller) => controller,
            Err(error) => return report::error(&this, error),
        };
        if !simulation.role().is_following() {
            Entity::set_controller(&*simulation, controller);
        } else if controller != simulation.entity().controller() {
            simulation.node.warn_of_server_call("setting controller_peer", "set it on the server");
        }
    }

    #[func]
    fn get_gear(&self) -> i64 {
        self.with(|vehicle| vehicle.state.requested_gear().into())
    }

    #[func]
    fn set_gear(&self, gear: i64) {
        let top = self.top_gear();
        if !(-1..=top).contains(&gear) {
            self.refuse("gear", format_args!("gear cannot be {gear}: it must be from -1 to {top}"));
        } else if self.takes_input() {
            self.with(|vehicle| vehicle.state.input.gear = Some(gear as i32));
        }
    }

    #[func]
    fn get_animation_mode(&self) -> bool {
        self.with(|vehicle| vehicle.state.switches.animation_mode)
    }

    #[func]
    fn set_animation_mode(&self, value: bool) {
        let simulation = &self.simulation;
        if !simulation.role().is_following() {
            simulation.set_animation_mode(value);
        } else if value != self.get_animation_mode() {
            simulation.node.warn_of_server_call("setting animation_mode", "set it on the server");
        }
    }
}

impl NsVehicle {
    fn with<R>(&self, visit: impl FnOnce(&mut Vehicle) -> R) -> R {
        visit(&mut self.simulation.body().vehicle.borrow_mut())
    }

    /// Whether an input that is set now is kept.
    fn takes_input(&self) -> bool {
        !self.simulation.has_remote_input() || self.simulation.body().is_stepping.get()
    }

    fn top_gear(&self) -> i64 {
        self.simulation.node.copy_settings();
        self.with(|vehicle| vehicle.top_gear().into())
    }

    /// Warns a client that the server's next state will undo its change of the property `name`.
    fn warn_if_on_client(&self, name: &str) {
        if !self.simulation.keeps_changes() {
            may_call(&self.simulation, &format!("setting {name}"));
        }
    }

    /// Logs an error, unless one of this `kind` was logged before.
    fn refuse(&self, kind: &str, message: impl std::fmt::Display) {
        self.simulation.node.once().error(kind, &self.to_gd(), message);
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
        if crate::editor::is_open() {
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
