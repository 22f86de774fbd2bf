//! The full state of an assembly, which the server sends to the client that predicts it.

use ns_collision::BodyId;
use ns_net::{Difference, Frame};
use serde::{Deserialize, Serialize};

use crate::wheel::{TireContact, WheelState};
use crate::{BodyState, Readings, Vehicle, VehicleInput, VehicleState};

// Two physics engines that start from one state part by their rounding, so states that are within
// these tolerances need no replay.
/// In metres or radians.
const POSE_TOLERANCE: f32 = 2e-3;
/// In m/s or rad/s.
const VELOCITY_TOLERANCE: f32 = 0.02;
const RPM_TOLERANCE: f32 = 50.0;
/// For a script's numbers.
const VARIABLE_TOLERANCE: f32 = 1e-3;

/// All that the later steps of one body of an assembly depend on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FullBodyState {
    /// The rigid body's pose and velocities.
    pub body: BodyState,
    /// Whether the rigid body sleeps.
    pub is_asleep: bool,
    vehicle: VehicleState,
    wheels: Vec<WheelState>,
}

/// A moving platform that an assembly stands on. Each peer shows the platform at another time, so
/// the client takes the assembly's state relative to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlatformState {
    /// The name by which all peers know the platform.
    pub name: String,
    /// The platform's pose, and the velocities of its origin.
    pub body: BodyState,
}

/// A vehicle and its trailers at the end of a tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AssemblyState {
    /// The vehicle's [`Vehicle::teleport_count`].
    pub teleport_count: u8,
    /// What the vehicle stands on, if that can move.
    pub platform: Option<PlatformState>,
    /// The vehicle, then its trailers.
    pub bodies: Vec<FullBodyState>,
}

impl Vehicle {
    /// The state to send to the driver. It leaves out the input, which the driver has, and all that
    /// the next step works out again.
    pub fn full_state(&self, body: BodyState, is_asleep: bool) -> FullBodyState {
        let is_airborne = self.state.readings.is_airborne;
        let vehicle = VehicleState {
            input: VehicleInput::default(),
            ai_drivers: Vec::new(),
            readings: Readings { is_airborne, ..Readings::default() },
            ..self.state.clone()
        };
        let warm_start_only = |TireContact { load, force, anchor, .. }| TireContact {
            body: BodyId::default(),
            load,
            force,
            anchor,
            ..TireContact::default()
        };
        let wheels = self.wheels.iter().map(|wheel| WheelState {
            angle: 0.0,
            contact: wheel.state.contact.map(warm_start_only),
            climb: if is_asleep { None } else { wheel.state.climb },
            ..wheel.state
        });
        FullBodyState { body, is_asleep, vehicle, wheels: wheels.collect() }
    }

    /// Takes all of `state` except its rigid body. What [`Self::full_state`] leaves out stays as it is.
    pub fn roll_back_to(&mut self, state: &FullBodyState) {
        let is_airborne = state.vehicle.readings.is_airborne;
        let vehicle = VehicleState {
            input: self.state.input,
            ai_drivers: self.state.ai_drivers.clone(),
            readings: Readings { is_airborne, ..self.state.readings },
            ..state.vehicle.clone()
        };
        self.restore(vehicle, state.wheels.clone());
    }
}

impl BodyState {
    /// Whether two states are so near that a prediction of the one needs no replay to be the other.
    pub fn is_near(&self, other: &Self) -> bool {
        self.difference(other).is_none()
    }

    /// The name of the first value in which two states differ by more than its tolerance, and by how much.
    fn difference(&self, other: &Self) -> Option<(&'static str, f32)> {
        let angle = 2.0 * (self.rotation * other.rotation.inverse()).xyz().length();
        let measures = [
            ("position", self.position.distance(other.position), POSE_TOLERANCE),
            ("rotation", angle, POSE_TOLERANCE),
            ("linear_velocity", self.linear.distance(other.linear), VELOCITY_TOLERANCE),
            ("angular_velocity", self.angular.distance(other.angular), VELOCITY_TOLERANCE),
        ];
        let (name, amount, _) = measures.into_iter().find(|(_, amount, limit)| amount > limit)?;
        Some((name, amount))
    }
}

impl FullBodyState {
    /// For each wheel, where it has rolled to if it has come off.
    pub fn detached_wheels(&self) -> impl Iterator<Item = Option<BodyState>> {
        self.wheels.iter().map(|wheel| wheel.detached_body)
    }

    fn is_valid(&self) -> bool {
        self.body.is_valid()
            && self.vehicle.is_finite()
            && self.wheels.iter().all(WheelState::is_finite)
    }

    /// The first value in which two states differ by more than its tolerance.
    fn difference(&self, other: &Self) -> Option<Difference> {
        let own = &self.vehicle;
        let their = &other.vehicle;
        let in_body = self.body.difference(&other.body);
        let rpm = (own.powertrain.rpm - their.powertrain.rpm).abs();
        let wheels = || self.wheels.iter().zip(&other.wheels);
        let torques = |wheel: &WheelState| (wheel.drive_torque, wheel.brake_torque);
        let articulations = own.articulations.iter().zip(&their.articulations);
        let travel = articulations.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        let built_in = [
            Difference::unless("switches", own.switches == their.switches),
            Difference::unless("detached", wheels().all(|(a, b)| a.detached == b.detached)),
            in_body.map(|(field, amount)| Difference { field: field.to_owned(), amount }),
            Difference::unless("gear", own.powertrain.gear == their.powertrain.gear),
            Difference::above("rpm", rpm, RPM_TOLERANCE),
            Difference::unless("wheel torque", wheels().all(|(a, b)| torques(a) == torques(b))),
            Difference::above("travel", travel, POSE_TOLERANCE),
        ];
        built_in.into_iter().flatten().next().or_else(|| {
            let modules = own.module_variables.iter().zip(&their.module_variables);
            modules.chain([(&own.variables, &their.variables)]).find_map(|(a, b)| {
                let (name, amount) = a.first_difference(b, VARIABLE_TOLERANCE)?;
                Some(Difference { field: name.to_owned(), amount })
            })
        })
    }
}

impl AssemblyState {
    /// Encodes the state without rounding it, so that a replay starts from the server's very numbers.
    pub fn pack(&self) -> Frame {
        // Writing plain data to a growing list cannot fail.
        Frame { bytes: postcard::to_stdvec(self).unwrap_or_default(), ..Frame::default() }
    }

    /// Returns `None` if the frame holds no valid state.
    pub fn unpack(frame: &Frame) -> Option<Self> {
        let state: Self = postcard::from_bytes(&frame.bytes).ok()?;
        let is_valid = !state.bodies.is_empty()
            && state.bodies.iter().all(FullBodyState::is_valid)
            && state.platform.as_ref().is_none_or(|platform| platform.body.is_valid());
        is_valid.then_some(state)
    }

    /// Moves the assembly as if it were fixed to its platform, which this machine has at `to`.
    pub fn move_with_platform(&mut self, to: BodyState) {
        let Some(platform) = &mut self.platform else { return };
        let from = std::mem::replace(&mut platform.body, to);
        let turn = to.rotation * from.rotation.inverse();
        let moved = |body: BodyState| {
            let arm = body.position - from.position;
            let relative_velocity = body.linear - from.linear - from.angular.cross(arm);
            BodyState {
                position: to.position + turn * arm,
                rotation: (turn * body.rotation).normalize(),
                linear: turn * relative_velocity + to.linear + to.angular.cross(turn * arm),
                angular: turn * (body.angular - from.angular) + to.angular,
            }
        };
        for state in &mut self.bodies {
            state.body = moved(state.body);
            state.vehicle.previous_body = state.vehicle.previous_body.map(moved);
        }
    }

    /// The first value that would make the next steps of two assemblies differ.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        for (index, (own, their)) in self.bodies.iter().zip(&other.bodies).enumerate() {
            if let Some(mut difference) = own.difference(their) {
                if index > 0 {
                    difference.field.insert_str(0, "trailer's ");
                }
                return Some(difference);
            }
        }
        Difference::unless("teleport", self.teleport_count == other.teleport_count)
    }
}
