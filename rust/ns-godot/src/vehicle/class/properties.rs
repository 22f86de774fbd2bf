//! What each property of `NsVehicle` is in the simulation.

use ns_vehicle::VehicleSettings;

use super::*;
use crate::support::convert::ToEngine;
use crate::vehicle::accessors::{HUGE, accessors};

const PEDAL: (f32, f32) = (0.0, 1.0);
pub const AXIS: (f32, f32) = (-1.0, 1.0);
const RATIO: (f32, f32) = (0.0, 1000.0);

impl NsVehicle {
    fn note_switch(&self, name: &str) {
        if !self.simulation.decides() {
            self.simulation.warn_if_overruled(&format!("setting {name}"));
        }
    }
}

accessors! {
    NsVehicle, |core|
    numbers {
        throttle: core.state.input.controls.throttle, PEDAL, if takes_input;
        brake: core.state.input.controls.brake, PEDAL, if takes_input;
        handbrake: core.state.input.controls.handbrake, PEDAL, if takes_input;
        steer: core.state.input.controls.steer, AXIS, if takes_input;
        air_pitch: core.state.input.air.x, AXIS, if takes_input;
        air_yaw: core.state.input.air.y, AXIS, if takes_input;
        air_roll: core.state.input.air.z, AXIS, if takes_input;
        gear_ratio_override: core.state.switches.gear_ratio_override, RATIO, then note_switch;
        differential_ratio_override: core.state.switches.differential_ratio_override, RATIO, then note_switch;
        external_resistance: core.state.switches.external_resistance, (0.0, HUGE), then note_switch;
        applied_throttle: core.state.applied.throttle, PEDAL;
        applied_brake: core.state.applied.brake, PEDAL;
        applied_handbrake: core.state.applied.handbrake, PEDAL;
        applied_steer: core.state.applied.steer, AXIS;
        engine_torque: core.state.powertrain.engine_torque, (-HUGE, HUGE);
        clutch: core.state.powertrain.clutch, PEDAL;
    }
    flags {
        engine_running: core.state.switches.engine_running, then note_switch;
        brakes_enabled: core.state.switches.brakes_enabled, then note_switch;
        input_enabled: core.state.switches.input_enabled, then note_switch;
    }
    readings {
        speed: f32 = core.state.readings.speed();
        rpm: f32 = core.state.powertrain.rpm;
        local_velocity: Vector3 = core.state.readings.local_velocity.to_engine();
        acceleration: Vector3 = core.state.readings.acceleration.to_engine();
        yaw_rate: f32 = core.state.readings.yaw_rate;
        yaw_acceleration: f32 = core.state.readings.yaw_acceleration;
        side_slip_angle: f32 = core.state.readings.side_slip_angle();
        drive_slip: f32 = core.drive_slip();
        airborne: bool = core.state.readings.is_airborne;
    }
}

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
                    self.simulation.modules.get(Module::$variant)?.try_cast().ok()
                }

                #[func]
                pub fn [<set_ $field>](&self, module: Option<Gd<[<NsVehicle $variant>]>>) {
                    let modules = &self.simulation.modules;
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
