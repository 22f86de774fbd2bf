//! The getters and setters of `NsVehicle`'s properties: where each value is in the simulation, and
//! the range that it is kept in.

use ns_vehicle::VehicleSettings;

use super::*;
use crate::support::convert::ToEngine;
use crate::vehicle::accessors::{MAX_MAGNITUDE, accessors};

const PEDAL: (f32, f32) = (0.0, 1.0);
pub const AXIS: (f32, f32) = (-1.0, 1.0);
const RATIO: (f32, f32) = (0.0, 1000.0);

impl NsVehicle {
    /// Warns a client that the server's next state will undo its change of the property `name`.
    fn warn_if_on_client(&self, name: &str) {
        if !self.simulation.keeps_changes() {
            self.simulation.may_call(&format!("setting {name}"));
        }
    }
}

accessors! {
    NsVehicle, |vehicle|
    numbers {
        throttle: vehicle.state.input.controls.throttle, PEDAL, if takes_input;
        brake: vehicle.state.input.controls.brake, PEDAL, if takes_input;
        handbrake: vehicle.state.input.controls.handbrake, PEDAL, if takes_input;
        steer: vehicle.state.input.controls.steer, AXIS, if takes_input;
        air_pitch: vehicle.state.input.air.x, AXIS, if takes_input;
        air_yaw: vehicle.state.input.air.y, AXIS, if takes_input;
        air_roll: vehicle.state.input.air.z, AXIS, if takes_input;
        gear_ratio_override: vehicle.state.switches.gear_ratio_override, RATIO, then warn_if_on_client;
        differential_ratio_override: vehicle.state.switches.differential_ratio_override, RATIO, then warn_if_on_client;
        external_resistance: vehicle.state.switches.external_resistance, (0.0, MAX_MAGNITUDE), then warn_if_on_client;
        applied_throttle: vehicle.state.applied.throttle, PEDAL;
        applied_brake: vehicle.state.applied.brake, PEDAL;
        applied_handbrake: vehicle.state.applied.handbrake, PEDAL;
        applied_steer: vehicle.state.applied.steer, AXIS;
        engine_torque: vehicle.state.powertrain.engine_torque, (-MAX_MAGNITUDE, MAX_MAGNITUDE);
        clutch: vehicle.state.powertrain.clutch, PEDAL;
    }
    flags {
        engine_running: vehicle.state.switches.engine_running, then warn_if_on_client;
        brakes_enabled: vehicle.state.switches.brakes_enabled, then warn_if_on_client;
        input_enabled: vehicle.state.switches.input_enabled, then warn_if_on_client;
    }
    readings {
        speed: f32 = vehicle.state.readings.speed();
        rpm: f32 = vehicle.state.powertrain.rpm;
        local_velocity: Vector3 = vehicle.state.readings.local_velocity.to_engine();
        acceleration: Vector3 = vehicle.state.readings.acceleration.to_engine();
        yaw_rate: f32 = vehicle.state.readings.yaw_rate;
        yaw_acceleration: f32 = vehicle.state.readings.yaw_acceleration;
        side_slip_angle: f32 = vehicle.state.readings.side_slip_angle();
        drive_slip: f32 = vehicle.drive_slip();
        airborne: bool = vehicle.state.readings.is_airborne;
    }
}

/// Writes the getter and the setter of each module's property.
macro_rules! module_accessors {
    ($($field:ident: $variant:ident, $settings:ident;)*) => { pastey::paste! {
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl __godot_NsVehicle_Funcs {
            $(pub const [<get_ $field>]: &str = concat!("get_", stringify!($field));)*
            $(pub const [<set_ $field>]: &str = concat!("set_", stringify!($field));)*
        }

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl NsVehicle {
            $(
                #[func]
                pub fn [<get_ $field>](&self) -> Option<Gd<[<NsVehicle $variant>]>> {
                    self.simulation.node.modules.get(Module::$variant)?.try_cast().ok()
                }

                #[func]
                pub fn [<set_ $field>](&self, module: Option<Gd<[<NsVehicle $variant>]>>) {
                    let modules = &self.simulation.node.modules;
                    match module {
                        Some(module) => modules.set(Module::$variant, module),
                        None => modules.renew(Module::$variant, &VehicleSettings::default()),
                    }
                }
            )*
        }
    }};
}

ns_vehicle::with_modules!(module_accessors);
