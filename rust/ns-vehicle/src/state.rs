//! All that changes while a vehicle runs, apart from its rigid body and its wheels.
//!
//! These structs are saved and sent without their fields' names, so the order of the fields is part
//! of the saved format. A new field needs a new version and a migration in `saving`, and a new
//! number must be added to `is_finite`.

use glam::Vec3;
use ns_collision::Impulse;
use ns_core::Variables;
use serde::{Deserialize, Serialize};

use crate::ai::AiDriver;
use crate::modules::anti_gravity::Adhesion;
use crate::modules::sleep::IdleState;
use crate::{BodyState, Module, Readings};

/// How many inputs are left for the game to define.
pub const CUSTOM_INPUTS: usize = 6;

/// The pedals, from 0 to 1, and the steering, from -1 (left) to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the control of its name")]
pub struct Controls {
    pub throttle: f32,
    pub brake: f32,
    pub handbrake: f32,
    pub steer: f32,
}

impl Controls {
    pub(crate) fn is_finite(&self) -> bool {
        [self.throttle, self.brake, self.handbrake, self.steer].into_iter().all(f32::is_finite)
    }
}

/// What the driver asks for. It holds until it is changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VehicleInput {
    /// Pedals and steering.
    pub controls: Controls,
    /// Nose up, nose right and roll right while airborne, each from -1 to 1.
    pub air: Vec3,
    /// Inputs that the game defines, each from -1 to 1.
    pub custom: [f32; CUSTOM_INPUTS],
    /// A gear to change to. The next step starts the change, and clears this request.
    pub gear: Option<i32>,
}

/// The switches and overrides that a game sets at run time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switches {
    /// Off, the engine stops and the vehicle coasts.
    pub engine_running: bool,
    /// Off, the pedal and the handbrake do nothing.
    pub brakes_enabled: bool,
    /// Off, the input is kept but counts as neutral.
    pub input_enabled: bool,
    /// Nobody controls the vehicle, so its input counts as neutral.
    pub parked: bool,
    /// The body is moved by the game, and the wheels only follow.
    pub animation_mode: bool,
    /// Replaces the ratio of the gear in use, unless 0.
    pub gear_ratio_override: f32,
    /// Replaces the differential's ratio, unless 0.
    pub differential_ratio_override: f32,
    /// A force against the motion over the ground, in newtons.
    pub external_resistance: f32,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            engine_running: true,
            brakes_enabled: true,
            input_enabled: true,
            parked: false,
            animation_mode: false,
            gear_ratio_override: 0.0,
            differential_ratio_override: 0.0,
            external_resistance: 0.0,
        }
    }
}

/// The state of the engine and the gearbox.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Powertrain {
    /// The engine's speed.
    pub rpm: f32,
    /// The engine's torque in N·m. It is negative when the engine brakes.
    pub engine_torque: f32,
    /// For how many more seconds the rev limiter cuts the fuel.
    pub cut_time: f32,
    /// -1 is reverse and 0 is neutral.
    pub gear: i32,
    /// The seconds that are left of the present gear change.
    pub shift_time: f32,
    /// The throttle's recent peak, by which an automatic gearbox picks its shift points.
    pub recent_throttle: f32,
    /// From 0 (open) to 1 (closed).
    pub clutch: f32,
    /// The torque that the clutch carried in the last sub-step, in N·m.
    pub clutch_torque: f32,
}

impl Default for Powertrain {
    fn default() -> Self {
        Self {
            rpm: 0.0,
            engine_torque: 0.0,
            cut_time: 0.0,
            gear: 1,
            shift_time: 0.0,
            recent_throttle: 0.0,
            clutch: 0.0,
            clutch_torque: 0.0,
        }
    }
}

/// The state of one vehicle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VehicleState {
    /// What the driver asks for.
    pub input: VehicleInput,
    /// What the game has switched.
    pub switches: Switches,
    /// The input after the controls module has smoothed it. All later modules read this.
    pub applied: Controls,
    /// The brake input drives backwards, and the throttle input brakes.
    pub pedals_swapped: bool,
    /// How long the pedal that would change the direction has been held at a stop.
    pub reverse_time: f32,
    /// The engine and the gearbox.
    pub powertrain: Powertrain,
    /// How hard the slope, the air, the tyres and a trailer have lately held the vehicle back, in m/s².
    pub road_load: f32,
    /// The idle lock and sleep.
    pub idle: IdleState,
    /// The surface that anti-gravity pulls towards.
    pub adhesion: Adhesion,
    /// The torque that kept a two-wheeler upright in the last sub-step, in N·m.
    pub balance_torque: f32,
    /// The force that acts during the next step, at the centre of mass.
    pub force: Vec3,
    /// The torque that acts during the next step.
    pub torque: Vec3,
    /// The impulse that acts at the start of the next step.
    pub impulse: Impulse,
    /// The body at the start of the last step; `None` when new or just teleported.
    pub previous_body: Option<BodyState>,
    /// What the last step measured.
    pub readings: Readings,
    /// Where each articulated part is, in the order of the scene.
    pub articulations: Vec<f32>,
    /// What each computer driver remembers, in the order of the scene.
    pub ai_drivers: Vec<AiDriver>,
    /// The variables that each module's script has declared.
    pub module_variables: [Variables; Module::ALL.len()],
    /// The variables that the vehicle's own script has declared.
    pub variables: Variables,
}

impl VehicleState {
    /// The input that the modules act on. It is neutral while input is disabled or nobody drives.
    pub fn effective_input(&self) -> VehicleInput {
        if self.switches.input_enabled && !self.switches.parked {
            self.input
        } else {
            VehicleInput::default()
        }
    }

    /// The gear that the driver has asked for, or else the present one.
    pub fn requested_gear(&self) -> i32 {
        self.effective_input().gear.unwrap_or(self.powertrain.gear)
    }

    /// The variables in which a script finds `name`. A module's script looks among its own first. Then
    /// come those of the vehicle's script, and then those of each module in turn.
    pub fn variables_for(&mut self, name: &str, running_module: Option<Module>) -> &mut Variables {
        let declares = |variables: &Variables| variables.find(name).is_some();
        let running = running_module.map(|module| module as usize);
        let module = match running {
            Some(index) if declares(&self.module_variables[index]) => running,
            _ if declares(&self.variables) => None,
            _ => self.module_variables.iter().position(declares).or(running),
        };
        match module {
            Some(index) => &mut self.module_variables[index],
            None => &mut self.variables,
        }
    }

    /// Clears the force, the torque and the impulse, each of which lasts for one step.
    pub fn clear_forces(&mut self) {
        self.force = Vec3::ZERO;
        self.torque = Vec3::ZERO;
        self.impulse = Impulse::default();
    }

    /// Whether every number is finite.
    pub(crate) fn is_finite(&self) -> bool {
        let Self { input, switches, powertrain, .. } = self;
        let numbers = [
            switches.gear_ratio_override,
            switches.differential_ratio_override,
            switches.external_resistance,
            self.reverse_time,
            self.road_load,
            powertrain.rpm,
            powertrain.engine_torque,
            powertrain.cut_time,
            powertrain.shift_time,
            powertrain.recent_throttle,
            powertrain.clutch,
            powertrain.clutch_torque,
            self.idle.rest_time,
            self.adhesion.time_left,
            self.balance_torque,
        ];
        let lists = input.custom.iter().chain(&self.articulations).copied();
        let vectors = [input.air, self.adhesion.normal, self.force, self.torque];
        numbers.into_iter().chain(lists).all(f32::is_finite)
            && vectors.into_iter().all(Vec3::is_finite)
            && [input.controls, self.applied].iter().all(Controls::is_finite)
            && self.impulse.is_finite()
            && self.previous_body.is_none_or(|body| body.is_valid())
            && self.readings.is_finite()
            && self.ai_drivers.iter().all(AiDriver::is_finite)
            && self.module_variables.iter().chain([&self.variables]).all(Variables::is_finite)
    }
}
