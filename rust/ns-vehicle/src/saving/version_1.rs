//! Reads states of format version 1.
//!
//! The format has no field names, so these structs keep that version's fields in their order. It had
//! no trailers, no road load, no tyre deflection and no maneuvers. Serde reads each struct straight into
//! the present one, which `remote` names, and gives a skipped field its default value.

use glam::Vec3;
use ns_collision::Impulse;
use ns_core::Variables;
use serde::Deserialize;

use super::SavedBody;
use crate::ai::{AiDriver, Maneuver};
use crate::modules::anti_gravity::Adhesion;
use crate::modules::sleep::IdleState;
use crate::wheel::{Climb, TireContact, WheelState};
use crate::{
    BodyState, Controls, Module, Powertrain, Readings, Switches, VehicleInput, VehicleState,
};

#[derive(Deserialize)]
#[serde(remote = "VehicleState")]
struct OldVehicleState {
    input: VehicleInput,
    switches: Switches,
    applied: Controls,
    pedals_swapped: bool,
    reverse_time: f32,
    powertrain: Powertrain,
    #[serde(skip)]
    road_load: f32,
    idle: IdleState,
    adhesion: Adhesion,
    balance_torque: f32,
    force: Vec3,
    torque: Vec3,
    impulse: Impulse,
    previous_body: Option<BodyState>,
    readings: Readings,
    articulations: Vec<f32>,
    #[serde(deserialize_with = "read_drivers")]
    ai_drivers: Vec<AiDriver>,
    module_variables: [Variables; Module::ALL.len()],
    variables: Variables,
}

#[derive(Deserialize)]
#[serde(remote = "WheelState")]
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
    #[serde(skip)]
    climb: Option<Climb>,
}

#[derive(Deserialize)]
#[serde(remote = "AiDriver")]
struct OldAiDriver {
    has_driven: bool,
    controls: Controls,
    target_speed: f32,
    lateral_error: f32,
    progress: Option<f32>,
    integral: f32,
    last_error: Option<f32>,
    #[serde(skip)]
    maneuver: Maneuver,
}

#[derive(Deserialize)]
struct OldDriver(#[serde(with = "OldAiDriver")] AiDriver);

fn read_drivers<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<AiDriver>, D::Error> {
    Ok(Vec::<OldDriver>::deserialize(input)?.into_iter().map(|driver| driver.0).collect())
}

#[derive(Deserialize)]
struct OldVehicle(#[serde(with = "OldVehicleState")] VehicleState);

#[derive(Deserialize)]
struct OldWheel(#[serde(with = "OldWheelState")] WheelState);

pub fn read(payload: &[u8]) -> postcard::Result<SavedBody> {
    let (body, OldVehicle(state), wheels): (_, _, Vec<OldWheel>) = postcard::from_bytes(payload)?;
    Ok(SavedBody { body, state, wheels: wheels.into_iter().map(|wheel| wheel.0).collect() })
}
