//! The table of the resource classes: the tyre, and then each module.

use ns_vehicle::wheel::WheelSetup;
use ns_vehicle::{Module, VehicleSettings};

use super::{ModuleSlots, SettingsResource, resource_class};

resource_class! {
    /// How the tyre of an [NsVehicleSuspension] grips. Wheels may share one.
    ///
    /// The force rises with the slip, peaks, and falls towards [member sliding_grip]. Driving, braking and cornering draw on the same grip.
    /// ```gdscript
    /// extends NsVehicle
    ///
    /// func fit_drift_tires() -> void:
    ///     var tire := NsVehicleTire.new()
    ///     tire.friction = 0.8
    ///     tire.sliding_grip = 0.95
    ///     for wheel in get_wheels():
    ///         if wheel.position.z > 0.0:  # A rear wheel.
    ///             wheel.tire = tire
    /// ```
    NsVehicleTire: WheelSetup.tire, tire_table => ns_vehicle::wheel::TireSettings;
    curves {
        /// The share of the driving and braking grip that is left, from the peak (0) to a locked wheel (1). Unset, it falls to [member sliding_grip].
        #[export_group(name = "Slip Curves")]
        longitudinal_curve;
        /// The share of the sideways grip that is left, from the peak (0) to a sideways slide (1). Unset, it falls to [member sliding_grip].
        lateral_curve;
    }
}

/// Declares the resource of each module. A row names the class, the module's field in
/// [`VehicleSettings`] and its [`Module`]. Constants for its choices, and its curves, may follow.
macro_rules! module_classes {
    ($(
        $(#[doc = $help:tt])+
        $class:ident: $field:ident, $module:ident;
        $(constants { $($(#[doc = $constant_help:tt])+ $constant:ident = $kind:ident::$choice:ident;)+ })?
        $(curves { $($curves:tt)+ })?
    )+) => { pastey::paste! {
        $(resource_class! {
            $(#[doc = $help])+
            $class: VehicleSettings.$field, [<$field _table>] => ns_vehicle::modules::$field::[<$module Settings>];
            curves { $($($curves)+)? }

            $($(
                $(#[doc = $constant_help])+
                #[constant]
                const $constant: i32 = ns_vehicle::modules::$field::$kind::$choice as i32;
            )+)?

            /// Define this in a script to replace what the module does. It runs once in each physics tick. Vehicles may share a module, so keep what changes in [method NsVehicle.set_state].
            #[func(virtual, gd_self)]
            #[allow(dead_code, reason = "declared for scripts")]
            fn step(_this: Gd<Self>, vehicle: Gd<$crate::vehicle::class::NsVehicle>, delta: f64) {
                let _ = (vehicle, delta);
            }

            /// Return the names and first values of the variables that the script keeps for each vehicle. They are saved and restored with it.
            #[func(virtual, gd_self)]
            #[allow(dead_code, reason = "declared for scripts")]
            fn get_state_defaults(_this: Gd<Self>) -> VarDictionary {
                VarDictionary::new()
            }
        })+

        impl ModuleSlots {
            /// Gives a slot a new module with the values of `settings`.
            pub fn renew(&self, module: Module, settings: &VehicleSettings) {
                match module {
                    $(Module::$module => self.set(module, $class::with_values(settings)),)+
                }
            }
        }

        /// The module that a vehicle's property holds.
        pub fn module_named(property: &str) -> Option<Module> {
            match property {
                $(stringify!($field) => Some(Module::$module),)+
                _ => None,
            }
        }
    }};
}

module_classes! {
    /// Smooths the pedals of an [NsVehicle], and turns the brake into reverse at a stop.
    ///
    /// A script's [method _step] sets [member NsVehicle.applied_throttle], [member NsVehicle.applied_brake] and [member NsVehicle.applied_handbrake].
    /// ```gdscript
    /// extends NsVehicleControls  # Pedals with no smoothing, and a speed limiter.
    ///
    /// @export var speed_limit := 20.0  # In m/s.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var may_accelerate := vehicle.speed < speed_limit
    ///     vehicle.applied_throttle = vehicle.throttle if may_accelerate else 0.0
    ///     vehicle.applied_brake = vehicle.brake
    ///     vehicle.applied_handbrake = vehicle.handbrake
    /// ```
    NsVehicleControls: controls, Controls;

    /// The engine of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.engine_torque].
    /// ```gdscript
    /// extends NsVehicleEngine  # An electric motor, with a battery that lasts ten minutes.
    ///
    /// func _get_state_defaults() -> Dictionary:
    ///     return {charge = 1.0}
    ///
    /// func _step(vehicle: NsVehicle, delta: float) -> void:
    ///     var charge: float = vehicle.get_state(&"charge")
    ///     vehicle.engine_torque = 250.0 * vehicle.applied_throttle if charge > 0.0 else 0.0
    ///     vehicle.set_state(&"charge", charge - vehicle.applied_throttle * delta / 600.0)
    /// ```
    NsVehicleEngine: engine, Engine;
    constants {
        /// For [member mode]: it drives through a torque curve, a clutch and a gearbox.
        MODE_STANDARD = EngineMode::Standard;
        /// For [member mode]: it pulls evenly up to a top speed, with no gears or ratios.
        MODE_ARCADE = EngineMode::Arcade;
    }
    curves {
        /// The torque in N·m over the rpm. Set the curve's domain and range first, or its points are kept within 0 to 1. Unset, a broad curve of [member peak_torque] serves.
        #[export_group(name = "")]
        torque_curve;
    }

    /// The gearbox and the automatic clutch of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.gear] and [member NsVehicle.clutch].
    /// ```gdscript
    /// extends NsVehicleTransmission  # Two forward gears, and a centrifugal clutch.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     if vehicle.gear == 1 and vehicle.speed > 14.0:
    ///         vehicle.gear = 2
    ///     elif vehicle.gear == 2 and vehicle.speed < 10.0:
    ///         vehicle.gear = 1
    ///     vehicle.clutch = smoothstep(1500.0, 3000.0, vehicle.rpm)
    /// ```
    NsVehicleTransmission: transmission, Transmission;
    constants {
        /// For [member mode]: it changes gear by the revs.
        MODE_AUTOMATIC_BY_RPM = ShiftMode::AutomaticByRpm;
        /// For [member mode]: it changes gear at [member shift_speeds].
        MODE_AUTOMATIC_BY_SPEED = ShiftMode::AutomaticBySpeed;
        /// For [member mode]: only the driver changes gear.
        MODE_MANUAL = ShiftMode::Manual;
    }

    /// Shares the torque of an [NsVehicle] among its driven wheels.
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.drive_share].
    /// ```gdscript
    /// extends NsVehicleDrivetrain  # Gives more torque to the wheels that carry more weight.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var total_load := 0.0
    ///     for wheel in vehicle.get_wheels():
    ///         total_load += wheel.load
    ///     for wheel in vehicle.get_wheels():
    ///         wheel.drive_share = wheel.load / maxf(total_load, 1.0)
    /// ```
    NsVehicleDrivetrain: drivetrain, Drivetrain;
    constants {
        /// For [member differential]: one wheel can spin the power away.
        DIFFERENTIAL_OPEN = Differential::Open;
        /// For [member differential]: part of the torque moves to the slower wheels.
        DIFFERENTIAL_LIMITED_SLIP = Differential::LimitedSlip;
        /// For [member differential]: all driven wheels turn together, which resists turning.
        DIFFERENTIAL_LOCKED = Differential::Locked;
        /// For [member force_point]: the tyres drive as far as they grip.
        FORCE_POINT_TIRES = ForcePoint::Tires;
        /// For [member force_point]: the body is pushed while a driven wheel is on the ground. There is no wheelspin and no squat. Ground with a friction below 1 takes only that share of the engine's peak torque.
        FORCE_POINT_CENTER_OF_MASS = ForcePoint::CenterOfMass;
    }

    /// The brakes and the handbrake of an [NsVehicle].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.brake_torque].
    /// ```gdscript
    /// extends NsVehicleBrakes  # The pedal and the handbrake both act on every wheel.
    ///
    /// @export var torque_per_wheel := 1200.0
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var strength := maxf(vehicle.applied_brake, vehicle.applied_handbrake)
    ///     for wheel in vehicle.get_wheels():
    ///         wheel.brake_torque = strength * torque_per_wheel
    /// ```
    NsVehicleBrakes: brakes, Brakes;

    /// Turns the wheels of an [NsVehicle].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.steer_angle], and [member NsVehicle.applied_steer] for the parts that show it.
    /// ```gdscript
    /// extends NsVehicleSteering  # The rear wheels steer against the front ones.
    ///
    /// func _step(vehicle: NsVehicle, delta: float) -> void:
    ///     vehicle.applied_steer = move_toward(vehicle.applied_steer, vehicle.steer, 4.0 * delta)
    ///     for wheel in vehicle.get_wheels():
    ///         var full_angle := 0.5 if wheel.position.z < 0.0 else -0.2
    ///         wheel.steer_angle = vehicle.applied_steer * full_angle
    /// ```
    NsVehicleSteering: steering, Steering;
    constants {
        /// For [member mode]: some wheels turn.
        MODE_WHEELS = SteeringMode::Wheels;
        /// For [member mode]: the wheels on each side form a track, and the two run at different speeds. With no throttle the vehicle turns on the spot.
        MODE_TRACKS = SteeringMode::Tracks;
        /// For [member speed_limit_mode]: the whole lock at any speed.
        SPEED_LIMIT_NONE = SpeedLimitMode::None;
        /// For [member speed_limit_mode]: it drops to [member limited_lock] at [member limit_speed].
        SPEED_LIMIT_CONSTANT = SpeedLimitMode::Constant;
        /// For [member speed_limit_mode]: it shrinks evenly up to [member limit_speed].
        SPEED_LIMIT_LINEAR = SpeedLimitMode::Linear;
        /// For [member speed_limit_mode]: it follows [member speed_limit_curve]. With that unset, full lock is the tightest turn that the tyres can hold.
        SPEED_LIMIT_CURVE = SpeedLimitMode::Curve;
    }
    curves {
        /// The share of the lock that is left, over the speed in m/s, while [member speed_limit_mode] is Curve. Set the curve's domain first.
        #[export_group(name = "")]
        speed_limit_curve;
    }

    /// The roll, pitch and balance of an [NsVehicle].
    ///
    /// A script's [method _step] calls [method NsVehicle.add_torque].
    /// ```gdscript
    /// extends NsVehicleBodyDynamics  # Damps the body's roll.
    ///
    /// @export var roll_damping := 2.0
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var roll_velocity := vehicle.angular_velocity.project(vehicle.global_basis.z)
    ///     vehicle.add_torque(-roll_velocity * roll_damping * vehicle.mass)
    /// ```
    NsVehicleBodyDynamics: body_dynamics, BodyDynamics;

    /// The drag and the downforce of an [NsVehicle].
    ///
    /// A script's [method _step] calls [method NsVehicle.add_force].
    /// ```gdscript
    /// extends NsVehicleAerodynamics  # Drag that doubles under braking, as with an air brake.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var velocity := vehicle.linear_velocity
    ///     var drag := 0.4 * (1.0 + vehicle.applied_brake)
    ///     vehicle.add_force(-velocity * velocity.length() * drag)
    /// ```
    NsVehicleAerodynamics: aerodynamics, Aerodynamics;

    /// Turns an [NsVehicle] in the air.
    ///
    /// A script's [method _step] calls [method NsVehicle.add_torque] while it is [member NsVehicle.airborne].
    /// ```gdscript
    /// extends NsVehicleAirControl  # Turns the vehicle upright during a jump.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     if vehicle.airborne:
    ///         var tilt := vehicle.global_basis.y.cross(Vector3.UP)
    ///         vehicle.add_torque((tilt * 8.0 - vehicle.angular_velocity * 2.0) * vehicle.mass)
    /// ```
    NsVehicleAirControl: air_control, AirControl;

    /// Lets an [NsVehicle] drive on walls and ceilings.
    ///
    /// A script's [method _step] calls [method NsVehicle.add_force].
    /// ```gdscript
    /// extends NsVehicleAntiGravity  # Gravity pulls towards the road, wherever that is.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     if not vehicle.airborne:
    ///         var gravity := vehicle.get_gravity()
    ///         var towards_road := -vehicle.global_basis.y * gravity.length()
    ///         vehicle.add_force((towards_road - gravity) * vehicle.mass)
    /// ```
    NsVehicleAntiGravity: anti_gravity, AntiGravity;

    /// Holds an idle [NsVehicle] still, and lets it sleep.
    ///
    /// A script's [method _step] sets [member NsVehicle.applied_brake] or a wheel's [member NsVehicleSuspension.brake_torque].
    /// ```gdscript
    /// extends NsVehicleIdleLock  # Brakes a slow vehicle until the driver accelerates.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     var is_slow := absf(vehicle.speed) < speed_threshold
    ///     if is_slow and vehicle.applied_throttle == 0.0:
    ///         vehicle.applied_brake = 1.0
    /// ```
    NsVehicleIdleLock: idle_lock, IdleLock;

    /// How an [NsVehicle] is to be shown on other machines.
    ///
    /// A script's [method _step] runs last in each tick, on every copy.
    /// ```gdscript
    /// extends NsVehicle  # Distant traffic, which clients only need to see.
    ///
    /// func _ready() -> void:
    ///     # Settings are not sent, so every peer sets this.
    ///     replication.method = NsVehicleReplication.METHOD_FULL
    ///     if multiplayer.is_server():
    ///         controller_peer = CONTROLLER_AI
    /// ```
    NsVehicleReplication: replication, Replication;
    constants {
        /// For [member method]: the driver's machine simulates ahead and is corrected. The others follow the server.
        METHOD_PREDICTED = ReplicationMethod::Predicted;
        /// For [member method]: all follow the server, the driver too.
        METHOD_FULL = ReplicationMethod::Full;
        /// For [member method]: each machine simulates from the replicated inputs, gear and revs.
        METHOD_DATA_ONLY = ReplicationMethod::DataOnly;
        /// For [member method]: nothing is sent.
        METHOD_NONE = ReplicationMethod::None;
    }

    /// Spins and steers the wheels of an [NsVehicle] in [member NsVehicle.animation_mode].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.spin] and [member NsVehicleSuspension.steer_angle].
    /// ```gdscript
    /// extends NsVehicleWheelAnimation  # A car on a test stand, whose wheels spin on the spot.
    ///
    /// @export var tread_speed := 10.0  # In m/s.
    ///
    /// func _step(vehicle: NsVehicle, _delta: float) -> void:
    ///     for wheel in vehicle.get_wheels():
    ///         wheel.spin = tread_speed / wheel.wheel_radius
    /// ```
    NsVehicleWheelAnimation: wheel_animation, WheelAnimation;
}
