//! What other players see of a vehicle: enough for its animation and its sound.
//!
//! The words of a unit are its body, its input, and then its measures. Its bytes are its [`Facts`].
//! Where the wheels touch is not sent: each copy finds the ground under them for itself.

use std::rc::Rc;

use glam::Vec3;
use ns_core::Variables;
use ns_net::quantize::Scale;
use ns_net::{Frame, Moving, Sample};
use serde::{Deserialize, Serialize};

use super::input::AXIS;
use crate::{BodyState, Chassis, Host, Input, Module, Switches, Vehicle, VehicleState};

const SHARE: Scale = Scale(128.0);
const ANGLE: Scale = Scale(1024.0);
const TRAVEL: Scale = Scale(4096.0);
const SPIN: Scale = Scale(16.0);
const REVS: Scale = Scale(0.25);
/// Steps in a force that would accelerate the body by 1 m/s².
const FORCE_STEPS: f32 = 16.0;

/// How much of a vehicle is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What a copy that simulates needs.
    Driving,
    /// Each wheel's motion and forces as well.
    Wheels,
}

/// What is not interpolated.
#[derive(Default, Serialize, Deserialize)]
struct Facts {
    gear: i32,
    pedals_swapped: bool,
    is_airborne: bool,
    is_frozen: bool,
    teleports: u8,
    switches: Switches,
    articulations: u16,
    /// The wheels that have come off, by their number, and where they are.
    lost: Vec<(u16, Option<BodyState>)>,
    variables: Variables,
    /// Those of the modules that have any.
    module_variables: Vec<(u8, Variables)>,
}

/// One body of a train, between two snapshots.
pub struct Moment {
    sample: Sample<Rc<Frame>>,
    facts: Facts,
    /// Its pose and its velocities.
    pub body: BodyState,
    /// The same with its centre of mass, about which it is extrapolated.
    pub moving: Moving,
}

/// One frame for a whole train.
pub fn join(units: impl IntoIterator<Item = Frame>) -> Frame {
    let (mut words, mut parts) = (Vec::new(), Vec::new());
    for unit in units {
        parts.push((unit.words.len(), unit.bytes));
        words.extend(unit.words);
    }
    // Writing plain data to a growing list cannot fail.
    Frame { words, bytes: postcard::to_stdvec(&parts).unwrap_or_default() }
}

fn split(train: &Frame) -> Vec<Rc<Frame>> {
    let parts: Vec<(usize, Vec<u8>)> = postcard::from_bytes(&train.bytes).unwrap_or_default();
    let mut words = train.words.iter().copied();
    let unit = |(count, bytes)| Frame { words: words.by_ref().take(count).collect(), bytes };
    parts.into_iter().map(unit).map(Rc::new).collect()
}

/// Each body of a train at the moment of a sample, with ticks of `delta` seconds.
pub fn moments(train: &Sample<Rc<Frame>>, delta: f32) -> Vec<Moment> {
    let mut later = split(&train.to).into_iter();
    let moment = |from: Rc<Frame>| {
        let to = later.next().filter(|to| to.words.len() == from.words.len());
        let facts: Facts = postcard::from_bytes(&from.bytes).ok().filter(Facts::is_sound)?;
        let sample = Sample { to: to.unwrap_or(from.clone()), from, ..*train };
        let moving = Moving::at(&sample, delta);
        Some(Moment { body: moving.into(), moving, sample, facts })
    };
    split(&train.from).into_iter().map_while(moment).collect()
}

impl Facts {
    fn is_sound(&self) -> bool {
        VehicleState { switches: self.switches, ..VehicleState::default() }.is_finite()
            && self.lost.iter().all(|(_, loose)| loose.is_none_or(|loose| loose.is_sound()))
    }
}

impl Moment {
    /// How often the vehicle has been put somewhere else. The count wraps.
    pub fn teleports(&self) -> u8 {
        self.facts.teleports
    }

    /// Whether the game moves the body on the server, so that no copy can simulate it.
    pub fn is_frozen(&self) -> bool {
        self.facts.is_frozen
    }

    /// The driver's input.
    pub fn input(&self) -> Input {
        let mut input = Input::default();
        for (at, (value, least)) in (Moving::WORDS..).zip(input.axes()) {
            *value = self.measure(at, AXIS).clamp(least, 1.0);
        }
        input
    }

    fn measure(&self, at: usize, scale: Scale) -> f32 {
        let [from, to] = [&self.sample.from, &self.sample.to].map(|it| scale.unpack(it.word(at)));
        from + (to - from) * self.sample.fraction
    }
}

impl Vehicle {
    /// One unit of a train, for [`join`]. It changes nothing.
    pub fn pack_public(&mut self, body: BodyState, is_frozen: bool, detail: Detail) -> Frame {
        // The game moves a frozen body by its origin.
        let center_of_mass = if is_frozen { Vec3::ZERO } else { self.chassis.center_of_mass };
        let mut words: Vec<i32> = Moving { center_of_mass, ..body.into() }.pack().collect();
        words.extend(self.state.live_input().pack().words);
        self.each_measure(detail, |value, scale| words.push(scale.pack(*value)));
        let state = &self.state;
        let lost = (0..).zip(&self.wheels).filter(|(_, wheel)| wheel.state.detached);
        let modules = (0..).zip(&state.module_variables);
        let facts = Facts {
            gear: state.powertrain.gear,
            pedals_swapped: state.pedals_swapped,
            is_airborne: state.readings.is_airborne,
            is_frozen,
            teleports: self.teleports,
            switches: state.switches,
            articulations: state.articulations.len() as u16,
            lost: lost.map(|(index, wheel)| (index, wheel.state.loose)).collect(),
            variables: state.variables.clone(),
            module_variables: (modules.filter(|(_, it)| it.iter().next().is_some()))
                .map(|(index, variables)| (index, variables.clone()))
                .collect(),
        };
        Frame { words, bytes: postcard::to_stdvec(&facts).unwrap_or_default() }
    }

    /// Takes all that `moment` tells of but the body and the input.
    pub fn adopt(&mut self, moment: &Moment, detail: Detail) {
        let (facts, state) = (&moment.facts, &mut self.state);
        self.teleports = facts.teleports;
        state.powertrain.gear = facts.gear;
        state.pedals_swapped = facts.pedals_swapped;
        state.switches = facts.switches;
        state.articulations.resize(facts.articulations.into(), 0.0);
        state.variables.copy_values_from(&facts.variables);
        for (index, variables) in &facts.module_variables {
            if let Some(module) = Module::ALL.get(usize::from(*index)) {
                state.module_variables[*module as usize].copy_values_from(variables);
            }
        }
        for (index, wheel) in (0..).zip(&mut self.wheels) {
            let lost = facts.lost.iter().find(|(lost, _)| *lost == index);
            wheel.state.detached = lost.is_some();
            wheel.state.loose = lost.and_then(|(_, loose)| *loose);
        }
        let mut at = Moving::WORDS + Input::WORDS;
        self.each_measure(detail, |value, scale| {
            *value = moment.measure(at, scale);
            at += 1;
        });
    }

    /// Stands in for a step of `delta` seconds, on a copy whose `chassis` follows the server.
    pub fn show(&mut self, moment: &Moment, chassis: Chassis, host: &mut impl Host, delta: f32) {
        if self.teleports != moment.teleports() {
            self.state.previous = None;
        }
        self.chassis = chassis;
        self.lay_out();
        for wheel in &mut self.wheels {
            wheel.find_ground(&chassis, self.state.previous, host, delta);
        }
        self.adopt(moment, Detail::Wheels);
        for wheel in &mut self.wheels {
            wheel.state.contact = wheel.state.contact.filter(|_| !wheel.state.detached);
            wheel.state.turn(wheel.state.spin * delta);
        }
        self.measure_velocity(&chassis.body);
        self.measure_acceleration(chassis.body, delta);
        let state = &mut self.state;
        state.readings.is_airborne = moment.facts.is_airborne;
        (state.force, state.torque, state.impulse) = Default::default();
    }

    /// Visits what is interpolated, in the order of the words.
    fn each_measure(&mut self, detail: Detail, mut visit: impl FnMut(&mut f32, Scale)) {
        let VehicleState { powertrain: power, applied, articulations, .. } = &mut self.state;
        visit(&mut power.rpm, REVS);
        visit(&mut power.shift_time, AXIS);
        articulations.iter_mut().for_each(|travel| visit(travel, TRAVEL));
        if detail == Detail::Driving {
            return;
        }
        let force = Scale(FORCE_STEPS / self.chassis.mass);
        visit(&mut power.engine_torque, Scale(force.0 * FORCE_STEPS));
        visit(&mut power.clutch, SHARE);
        visit(&mut applied.steer, AXIS);
        for pedal in [&mut applied.throttle, &mut applied.brake, &mut applied.handbrake] {
            visit(pedal, SHARE);
        }
        for wheel in &mut self.wheels {
            let mut contact = wheel.state.contact.unwrap_or_default();
            visit(&mut wheel.state.spin, SPIN);
            visit(&mut wheel.state.steer_angle, ANGLE);
            visit(&mut contact.load, force);
            visit(&mut contact.force.x, force);
            visit(&mut contact.force.y, force);
            visit(&mut contact.slip_ratio, SHARE);
            visit(&mut contact.slip_angle, ANGLE);
            visit(&mut contact.skid, SHARE);
            visit(&mut contact.steering_torque, Scale(force.0 * FORCE_STEPS));
            wheel.state.contact = wheel.state.contact.map(|_| contact);
        }
    }
}

impl From<Moving> for BodyState {
    fn from(Moving { position, rotation, linear, angular, .. }: Moving) -> Self {
        Self { position, rotation, linear, angular }
    }
}

impl From<BodyState> for Moving {
    fn from(BodyState { position, rotation, linear, angular }: BodyState) -> Self {
        Self { position, rotation, linear, angular, center_of_mass: Vec3::ZERO }
    }
}
