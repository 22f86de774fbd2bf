//! One vehicle: its settings, its state and its wheels.

use glam::Vec3;
use ns_core::ObjectId;

use crate::ai::AiDriver;
use crate::collision::Collision;
use crate::modules::body_dynamics::RollMotor;
use crate::wheel::{Wheel, WheelState};
use crate::{DynamicBody, Powertrain, VehicleSettings, VehicleState, WheelLayout};

/// Something that happened to a vehicle, which the game hears of as a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VehicleEvent {
    /// The gearbox has started to change to this gear.
    GearChanged(i32),
    /// The vehicle has become airborne.
    TookOff,
    /// The vehicle is no longer airborne.
    Landed,
    /// The vehicle has collided with this node, or with a body that has none on this machine.
    Collided(Collision<Option<ObjectId>>),
    /// Another peer controls the vehicle now, or nobody does.
    ControllerChanged,
}

/// A vehicle, or any other rigid body on wheels, such as a trailer.
///
/// Saving and rollback need only [`Self::state`], each wheel's state and the rigid body's. The other
/// fields are settings, or are worked out again in every step.
#[derive(Clone, Debug, Default)]
pub struct Vehicle {
    /// The modules' settings.
    pub settings: VehicleSettings,
    /// What changes as the vehicle runs.
    pub state: VehicleState,
    /// Any number of wheels.
    pub wheels: Vec<Wheel>,
    /// The rigid body, as it was at the start of the present or the last step.
    pub chassis: DynamicBody,
    /// Measures of the whole set of wheels.
    pub layout: WheelLayout,
    /// What keeps a two-wheeler upright in this tick.
    pub(crate) roll_motor: Option<RollMotor>,
    /// How often the vehicle has been teleported. The count wraps. A client does not smooth the
    /// motion between two states whose counts differ.
    pub teleport_count: u8,
    /// What has happened since this list was last emptied.
    pub events: Vec<VehicleEvent>,
}

impl Vehicle {
    /// Adds a force at a point in world space, for the present step or else the next one.
    pub fn add_force_at(&mut self, force: Vec3, point: Vec3) {
        self.state.force += force;
        self.state.torque += (point - self.chassis.center()).cross(force);
    }

    /// Forgets the motion so far, as after a teleport. The next step matches the wheels and the
    /// gear to the body's speed. Inputs, switches, script variables and detached wheels stay.
    pub fn reset_motion(&mut self) {
        let old = std::mem::take(&mut self.state);
        self.state = VehicleState {
            input: old.input,
            switches: old.switches,
            pedals_swapped: old.pedals_swapped,
            powertrain: Powertrain { gear: old.powertrain.gear, ..Powertrain::default() },
            articulations: old.articulations,
            ai_drivers: old.ai_drivers.iter().map(AiDriver::reset).collect(),
            module_variables: old.module_variables,
            variables: old.variables,
            ..VehicleState::default()
        };
        for wheel in &mut self.wheels {
            let WheelState { detached, drive_torque, brake_torque, steer_angle, .. } = wheel.state;
            wheel.state = WheelState {
                detached,
                drive_torque,
                brake_torque,
                steer_angle,
                ..WheelState::default()
            };
        }
    }

    /// The wheels that have not come off.
    pub fn attached_wheels(&self) -> impl Iterator<Item = &Wheel> + Clone {
        self.wheels.iter().filter(|wheel| !wheel.state.detached)
    }

    /// The wheels that touch the ground.
    pub fn grounded_wheels(&self) -> impl Iterator<Item = &Wheel> + Clone {
        self.wheels.iter().filter(|wheel| wheel.state.contact.is_some())
    }

    /// Whether every number of the state is finite.
    pub(crate) fn is_finite(&self) -> bool {
        self.state.is_finite() && self.wheels.iter().all(|wheel| wheel.state.is_finite())
    }
}
