//! Reads states of format version 1.
//!
//! The format has no field names, so these structs keep that version's fields in their order. It had
//! no trailers, no road load and no tyre deflection.

use glam::Vec3;
use ns_collision::Impulse;
use ns_core::Variables;
use serde::Deserialize;

use super::SavedBody;
use crate::ai::AiDriver;
use crate::modules::anti_gravity::Adhesion;
use crate::modules::sleep::IdleState;
use crate::wheel::{TireContact, WheelState};
use crate::{
    BodyState, Controls, Module, Powertrain, Readings, Switches, VehicleInput, VehicleState,
};

#[derive(Deserialize)]
struct OldVehicleState {
    input: VehicleInput,
    switches: Switches,
    applied: Controls,
    pedals_swapped: bool,
    reverse_time: f32,
    powertrain: Powertrain,
    idle: IdleState,
    adhesion: Adhesion,
    balance_torque: f32,
    force: Vec3,
    torque: Vec3,
    impulse: Impulse,
    previous_body: Option<BodyState>,
    readings: Readings,
    articulations: Vec<f32>,
    ai_drivers: Vec<AiDriver>,
    module_variables: [Variables; Module::ALL.len()],
    variables: Variables,
}

#[derive(Deserialize)]
struct OldWheelState {
    detached: bool,
    detached_body: Option<BodyState>,
    drive_torque: f32,
    brake_torque: f32,
    steer_angle: f32,
    spin: f32,
    angle: f32,
    compression: f32,
    friction_torque: f32,
    coupling_torque: f32,
    contact: Option<TireContact>,
}

pub fn read(payload: &[u8]) -> postcard::Result<SavedBody> {
    let (body, state, wheels): (BodyState, OldVehicleState, Vec<OldWheelState>) =
        postcard::from_bytes(payload)?;
    Ok(SavedBody {
        body,
        state: state.into(),
        wheels: wheels.into_iter().map(Into::into).collect(),
    })
}

impl From<OldVehicleState> for VehicleState {
    fn from(old: OldVehicleState) -> Self {
        Self {
            input: old.input,
            switches: old.switches,
            applied: old.applied,
            pedals_swapped: old.pedals_swapped,
            reverse_time: old.reverse_time,
            powertrain: old.powertrain,
            idle: old.idle,
            adhesion: old.adhesion,
            balance_torque: old.balance_torque,
            force: old.force,
            torque: old.torque,
            impulse: old.impulse,
            previous_body: old.previous_body,
            readings: old.readings,
            articulations: old.articulations,
            ai_drivers: old.ai_drivers,
            module_variables: old.module_variables,
            variables: old.variables,
            road_load: 0.0,
        }
    }
}

impl From<OldWheelState> for WheelState {
    fn from(old: OldWheelState) -> Self {
        Self {
            detached: old.detached,
            detached_body: old.detached_body,
            drive_torque: old.drive_torque,
            brake_torque: old.brake_torque,
            steer_angle: old.steer_angle,
            spin: old.spin,
            angle: old.angle,
            compression: old.compression,
            friction_torque: old.friction_torque,
            coupling_torque: old.coupling_torque,
            contact: old.contact,
            climb: None,
        }
    }
}
