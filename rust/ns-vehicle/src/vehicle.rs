//! One vehicle: its settings, its state and its wheels.

use glam::Vec3;

use crate::ai::Driver;
use crate::modules::body_dynamics::RollMotor;
use crate::wheel::{Wheel, WheelState};
use crate::{Chassis, Layout, Powertrain, VehicleSettings, VehicleState};

/// Something that happened in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The gearbox has started to change to this gear.
    GearChanged(i32),
    /// The vehicle has become airborne.
    TookOff,
    /// It is no longer airborne.
    Landed,
}

/// A vehicle. Its state is [`Self::state`] and that of each wheel; the rest is settings, news for
/// its owner, or is worked out afresh in every step.
#[derive(Clone, Debug, Default)]
pub struct Vehicle {
    /// The modules' settings.
    pub settings: VehicleSettings,
    /// What changes as it runs.
    pub state: VehicleState,
    /// Any number of wheels.
    pub wheels: Vec<Wheel>,
    /// The body, as the present or last step found it.
    pub chassis: Chassis,
    /// Measures of the whole set of wheels.
    pub layout: Layout,
    /// What keeps a two-wheeler up in this tick.
    pub(crate) roll_motor: Option<RollMotor>,
    /// How often its owner has put it somewhere else. The count wraps.
    pub teleports: u8,
    /// What has happened since the owner last emptied this list.
    pub events: Vec<Event>,
}

impl Vehicle {
    /// Pushes at a point in world space during the next step, or the present one.
    pub fn add_force_at(&mut self, force: Vec3, point: Vec3) {
        self.state.force += force;
        self.state.torque += (point - self.chassis.center()).cross(force);
    }

    /// Forgets the motion so far, as after a teleport. The next step matches the wheels and the
    /// gear to the body's speed. Inputs, switches, script variables and lost wheels stay.
    pub fn forget_motion(&mut self) {
        let old = std::mem::take(&mut self.state);
        self.state = VehicleState {
            input: old.input,
            switches: old.switches,
            pedals_swapped: old.pedals_swapped,
            powertrain: Powertrain { gear: old.powertrain.gear, ..Powertrain::default() },
            articulations: old.articulations,
            drivers: old.drivers.iter().map(Driver::lost).collect(),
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

    /// The wheels that are on the vehicle.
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
