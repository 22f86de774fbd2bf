//! The vehicle's modules, one for each mechanical part. Each has a table of settings, and a `step`
//! that reads and changes the vehicle. A game's script can replace any module's step.
//!
//! To add a module, list it in `with_modules!` below, and give it a place in the crate's `step.rs`. In
//! `ns-godot`, give it a row in `module_classes!` and one in `NsVehicle`.

pub mod aerodynamics;
pub mod air_control;
pub mod anti_gravity;
pub mod body_dynamics;
pub mod brakes;
pub mod controls;
pub mod drivetrain;
pub mod engine;
mod gear_choice;
pub mod idle_lock;
pub mod replication;
pub mod sleep;
pub mod steering;
mod tracks;
pub mod transmission;
pub mod wheel_animation;

use crate::{LinearCurve, Vehicle};

/// The built-in code of a module, which is given the length of the step.
pub(crate) type ModuleStep = fn(&mut Vehicle, f32);

/// Calls the macro `$callback` with the list of all modules, each as `field: Variant, SettingsType;`.
/// The settings struct and the preset are both generated from this one list.
macro_rules! with_modules {
    ($callback:ident) => {
        $callback! {
            controls: Controls, ControlsSettings;
            engine: Engine, EngineSettings;
            transmission: Transmission, TransmissionSettings;
            drivetrain: Drivetrain, DrivetrainSettings;
            brakes: Brakes, BrakesSettings;
            steering: Steering, SteeringSettings;
            body_dynamics: BodyDynamics, BodyDynamicsSettings;
            aerodynamics: Aerodynamics, AerodynamicsSettings;
            air_control: AirControl, AirControlSettings;
            anti_gravity: AntiGravity, AntiGravitySettings;
            idle_lock: IdleLock, IdleLockSettings;
            replication: Replication, ReplicationSettings;
            wheel_animation: WheelAnimation, WheelAnimationSettings;
        }
    };
}

macro_rules! declare {
    ($($field:ident: $variant:ident, $settings:ident;)*) => {
        /// Names a module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each is the module of its name")]
        pub enum Module {
            $($variant,)*
        }

        impl Module {
            /// Every module, each at the index of its own number.
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            pub(crate) fn built_in_step(self) -> ModuleStep {
                [$($field::step as ModuleStep),*][self as usize]
            }
        }

        /// The settings of all the modules.
        #[derive(Clone, Debug, Default, PartialEq)]
        #[allow(missing_docs, reason = "each is the module of its name")]
        pub struct VehicleSettings {
            $(pub $field: $field::$settings,)*
            /// The engine's torque in N·m over its rpm.
            pub torque_curve: LinearCurve,
            /// The share of the steering lock that is left, over the speed in m/s.
            pub speed_limit_curve: LinearCurve,
        }
    };
}

pub(crate) use with_modules;

with_modules!(declare);

impl VehicleSettings {
    /// The settings for wheels on a plain rigid body, such as a trailer. The wheels spring, grip and
    /// brake, and every other module is off.
    pub fn unpowered() -> Self {
        let mut settings = Self::default();
        settings.controls.enabled = false;
        settings.engine.enabled = false;
        settings.drivetrain.enabled = false;
        settings.steering.enabled = false;
        settings.body_dynamics.enabled = false;
        settings.aerodynamics.enabled = false;
        settings.air_control.enabled = false;
        settings.idle_lock.enabled = false;
        settings.wheel_animation.steers = false;
        settings
    }
}
