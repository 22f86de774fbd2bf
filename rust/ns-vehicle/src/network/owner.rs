//! The whole state, for the client that predicts.

use glam::{Quat, Vec3};
use ns_collision::{BodyId, Motion};
use ns_net::{Difference, Frame};
use serde::{Deserialize, Serialize};

use crate::wheel::{Contact, WheelState};
use crate::{BodyState, Input, Readings, Vehicle, VehicleState};

/// States that are this near need no replay: in metres or radians, in m/s or rad/s, and in rpm. Two
/// physics engines that start from one state part by their rounding.
const SAME_PLACE: f32 = 2e-3;
const SAME_VELOCITY: f32 = 0.02;
const SAME_REVS: f32 = 50.0;
/// The same for a script's numbers.
const SAME_NUMBER: f32 = 1e-3;

/// One body of a train, with its wheels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitState {
    /// The body.
    pub body: BodyState,
    /// Whether it sleeps.
    pub is_asleep: bool,
    state: VehicleState,
    wheels: Vec<WheelState>,
}

/// A body that the server moves and a train stands on. Each peer has it at another time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Carrier {
    /// What peers call it.
    pub name: String,
    /// Its pose, and the velocities of its origin.
    pub body: BodyState,
}

impl Carrier {
    /// A carrier that moves by `motion`.
    pub fn new(name: String, motion: &Motion) -> Self {
        let (position, rotation) = (motion.pose.translation.into(), motion.rotation());
        let body = BodyState { position, rotation, linear: motion.linear, angular: motion.angular };
        Self { name, body }
    }
}

/// A vehicle and its trailers at the end of a tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainState {
    /// How often it has been put somewhere else. The count wraps.
    pub teleports: u8,
    /// What it stands on.
    pub carrier: Option<Carrier>,
    /// The vehicle, then its trailers.
    pub units: Vec<UnitState>,
}

impl Vehicle {
    /// The state without the input, which its driver has, and without what the next step works out.
    pub fn unit_state(&self, body: BodyState, is_asleep: bool) -> UnitState {
        let (is_airborne, mut state) = (self.state.readings.is_airborne, self.state.clone());
        (state.input, state.drivers) = (Input::default(), Vec::new());
        state.readings = Readings { is_airborne, ..Readings::default() };
        let essential = |Contact { load, force, anchor, .. }| Contact {
            body: BodyId::default(),
            load,
            force,
            anchor,
            ..Contact::default()
        };
        let wheels = self.wheels.iter().map(|wheel| WheelState {
            angle: 0.0,
            contact: wheel.state.contact.map(essential),
            climb: wheel.state.climb.filter(|_| !is_asleep),
            ..wheel.state
        });
        UnitState { body, is_asleep, state, wheels: wheels.collect() }
    }

    /// Takes all of `unit` but its body. The input and the readings stay.
    pub fn rewind_to(&mut self, unit: &UnitState) {
        let (own, is_airborne) = (&self.state, unit.state.readings.is_airborne);
        let state = VehicleState {
            input: own.input,
            drivers: own.drivers.clone(),
            readings: Readings { is_airborne, ..own.readings },
            ..unit.state.clone()
        };
        self.restore(state, unit.wheels.clone());
    }
}

impl UnitState {
    /// Where each wheel that has come off is.
    pub fn loose_wheels(&self) -> impl Iterator<Item = Option<BodyState>> {
        self.wheels.iter().map(|wheel| wheel.loose)
    }

    fn is_sound(&self) -> bool {
        self.body.is_sound()
            && self.state.is_finite()
            && self.wheels.iter().all(WheelState::is_finite)
    }

    fn difference(&self, other: &Self) -> Option<Difference> {
        let (own, their) = (&self.state, &other.state);
        let apart = |field, a: Vec3, b: Vec3, near| Difference::above(field, a.distance(b), near);
        let turn = 2.0 * (self.body.rotation * other.body.rotation.inverse()).xyz().length();
        let wheels = || self.wheels.iter().zip(&other.wheels);
        let torques = |it: &WheelState| (it.drive_torque, it.brake_torque);
        let travels = own.articulations.iter().zip(&their.articulations);
        let travel = travels.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        [
            Difference::unless("switches", own.switches == their.switches),
            Difference::unless("detached", wheels().all(|(a, b)| a.detached == b.detached)),
            apart("position", self.body.position, other.body.position, SAME_PLACE),
            Difference::above("rotation", turn, SAME_PLACE),
            apart("linear_velocity", self.body.linear, other.body.linear, SAME_VELOCITY),
            apart("angular_velocity", self.body.angular, other.body.angular, SAME_VELOCITY),
            Difference::unless("gear", own.powertrain.gear == their.powertrain.gear),
            Difference::above("rpm", (own.powertrain.rpm - their.powertrain.rpm).abs(), SAME_REVS),
            Difference::unless("wheel torque", wheels().all(|(a, b)| torques(a) == torques(b))),
            Difference::above("travel", travel, SAME_PLACE),
        ]
        .into_iter()
        .flatten()
        .next()
        .or_else(|| {
            let modules = own.module_variables.iter().zip(&their.module_variables);
            modules.chain([(&own.variables, &their.variables)]).find_map(|(a, b)| {
                let (name, amount) = a.first_difference(b, SAME_NUMBER)?;
                Some(Difference { field: name.to_owned(), amount })
            })
        })
    }
}

impl TrainState {
    /// Unquantised.
    pub fn pack(&self) -> Frame {
        // Writing plain data to a growing list cannot fail.
        Frame { words: Vec::new(), bytes: postcard::to_stdvec(self).unwrap_or_default() }
    }

    /// `None` if the frame holds no sound state.
    pub fn unpack(frame: &Frame) -> Option<Self> {
        postcard::from_bytes(&frame.bytes).ok().filter(|train: &Self| {
            !train.units.is_empty()
                && train.units.iter().all(UnitState::is_sound)
                && train.carrier.as_ref().is_none_or(|carrier| carrier.body.is_sound())
        })
    }

    /// Moves the train as if it were fixed to its carrier, which this machine has at `here`.
    pub fn move_to(&mut self, here: Carrier) {
        let (to, Some(Carrier { body: from, .. })) = (here.body, self.carrier.replace(here)) else {
            return;
        };
        let turn: Quat = to.rotation * from.rotation.inverse();
        let carry = |body: &mut BodyState| {
            let arm = body.position - from.position;
            let relative = body.linear - from.linear - from.angular.cross(arm);
            *body = BodyState {
                position: to.position + turn * arm,
                rotation: (turn * body.rotation).normalize(),
                linear: turn * relative + to.linear + to.angular.cross(turn * arm),
                angular: turn * (body.angular - from.angular) + to.angular,
            };
        };
        for unit in &mut self.units {
            carry(&mut unit.body);
            unit.state.previous.iter_mut().for_each(carry);
        }
    }

    /// The first thing that would make the next steps of two trains differ.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let mut units = self.units.iter().zip(&other.units).enumerate();
        let differing = units.find_map(|(index, (own, their))| {
            let mut difference = own.difference(their)?;
            difference.field.insert_str(0, if index == 0 { "" } else { "trailer's " });
            Some(difference)
        });
        differing.or_else(|| Difference::unless("teleport", self.teleports == other.teleports))
    }
}
