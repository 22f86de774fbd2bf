//! What other players receive of an assembly: enough for its animation and its sound.
//!
//! Each body has a [`Frame`]. Its words are quantised numbers, which a client interpolates: the rigid
//! body, the driver's input, and then all that [`Vehicle::visit_interpolated`] lists. Its bytes are a
//! [`DiscreteState`]. Where the wheels touch is not sent: each client finds the ground for itself.
//!
//! To replicate a new value, add it to one of those two, and raise `ns_net::PROTOCOL`.

use std::rc::Rc;

use glam::Vec3;
use ns_core::{Sample, Variables};
use ns_net::quantize::Scale;
use ns_net::{Frame, KinematicState, Layout};
use serde::{Deserialize, Serialize};

use super::input::AXIS;
use crate::modules::sleep::SETTLING_TIME;
use crate::wheel::Surroundings;
use crate::{BodyState, DynamicBody, Switches, Vehicle, VehicleInput, VehicleState};

// The number of quantisation steps in one unit of each kind of value.
const FRACTION: Scale = Scale(128.0);
const ANGLE: Scale = Scale(1024.0);
const TRAVEL: Scale = Scale(4096.0);
const SPIN: Scale = Scale(16.0);
const RPM: Scale = Scale(0.25);
/// The number of steps in a force that would accelerate the body by 1 m/s².
const FORCE_STEPS: f32 = 16.0;

/// How much of a vehicle is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicDetail {
    /// What a client needs to simulate the vehicle itself.
    Driving,
    /// Each wheel's motion and forces as well, for a client that only shows the vehicle.
    Wheels,
}

/// The values that are not interpolated.
#[derive(Serialize, Deserialize)]
pub struct DiscreteState {
    /// The gear in use.
    pub gear: i32,
    pedals_swapped: bool,
    /// Whether no wheel is on the ground.
    pub is_airborne: bool,
    /// Whether the game moves the body on the server, so that no client can simulate it.
    pub is_frozen: bool,
    /// The server's [`Vehicle::teleport_count`].
    pub teleport_count: u8,
    /// What the game has switched.
    pub switches: Switches,
    articulation_count: u16,
    /// The index of each wheel that has come off, and where it has rolled to.
    detached_wheels: Vec<(u16, Option<BodyState>)>,
    variables: Variables,
    /// The index and the variables of each module that has any.
    module_variables: Vec<(u8, Variables)>,
}

/// One body of an assembly, at a time between two snapshots.
pub struct PublicBodyState {
    sample: Sample<Rc<Frame>>,
    /// The values of the earlier snapshot that are not interpolated.
    pub discrete: DiscreteState,
    /// The body's pose and velocities.
    pub body: BodyState,
    /// The same with its centre of mass, about which it is extrapolated.
    pub moving: KinematicState,
}

/// Joins the frames of an assembly's bodies into one frame.
pub fn join_frames(bodies: impl IntoIterator<Item = Frame>) -> Frame {
    let mut words = Vec::new();
    let mut parts = Vec::new();
    for body in bodies {
        parts.push((body.words.len(), body.bytes));
        words.extend(body.words);
    }
    // Writing plain data to a growing list cannot fail.
    Frame { words, bytes: postcard::to_stdvec(&parts).unwrap_or_default(), layout: Layout::Body }
}

/// Undoes [`join_frames`].
fn split_frame(assembly: &Frame) -> Vec<Rc<Frame>> {
    let parts: Vec<(usize, Vec<u8>)> = postcard::from_bytes(&assembly.bytes).unwrap_or_default();
    let mut words = assembly.words.iter().copied();
    let body =
        |(count, bytes)| Frame { words: words.by_ref().take(count).collect(), bytes, ..*assembly };
    parts.into_iter().map(body).map(Rc::new).collect()
}

/// Decodes each body of an assembly at the time of `sample`, with ticks of `delta` seconds. The list
/// ends before the first body whose frame is not valid.
pub fn sample_assembly(sample: &Sample<Rc<Frame>>, delta: f32) -> Vec<PublicBodyState> {
    let mut later_frames = split_frame(&sample.to).into_iter();
    let mut bodies = Vec::new();
    for from in split_frame(&sample.from) {
        let Some(discrete) = DiscreteState::unpack(&from.bytes) else { break };
        // Frames of different lengths list different values, so they cannot be interpolated.
        let to = later_frames.next().filter(|to| to.words.len() == from.words.len());
        let sample = Sample { to: to.unwrap_or(from.clone()), from, ..*sample };
        let moving = KinematicState::at(&sample, delta);
        bodies.push(PublicBodyState { body: moving.into(), moving, sample, discrete });
    }
    bodies
}

impl DiscreteState {
    fn unpack(bytes: &[u8]) -> Option<Self> {
        let state: Self = postcard::from_bytes(bytes).ok()?;
        let mut detached_bodies = state.detached_wheels.iter().filter_map(|(_, body)| *body);
        let is_valid = VehicleState { switches: state.switches, ..Default::default() }.is_finite()
            && detached_bodies.all(|body| body.is_valid());
        is_valid.then_some(state)
    }
}

impl PublicBodyState {
    /// For each wheel, up to the last one that has come off, where it has rolled to.
    pub fn detached_wheels(&self) -> impl Iterator<Item = Option<BodyState>> {
        let detached = &self.discrete.detached_wheels;
        let last = detached.iter().map(|(index, _)| *index).max().unwrap_or_default();
        (0..=last).map(|wheel| detached.iter().find(|(index, _)| *index == wheel)?.1)
    }

    /// The driver's input.
    pub fn input(&self) -> VehicleInput {
        let mut input = VehicleInput::default();
        for (index, (value, min)) in (KinematicState::WORDS..).zip(input.axes()) {
            *value = self.interpolated(index, AXIS).clamp(min, 1.0);
        }
        input
    }

    /// The value of the word at `index`.
    fn interpolated(&self, index: usize, scale: Scale) -> f32 {
        let from = scale.unpack(self.sample.from.word(index));
        let to = scale.unpack(self.sample.to.word(index));
        from + (to - from) * self.sample.fraction
    }
}

impl Vehicle {
    /// Encodes this body of an assembly, for [`join_frames`]. It changes nothing, though it needs
    /// `&mut self` to share one list of values with [`Self::apply_public_state`].
    pub fn pack_public(&mut self, body: BodyState, is_frozen: bool, detail: PublicDetail) -> Frame {
        // The game moves a frozen body by its origin.
        let center_of_mass = if is_frozen { Vec3::ZERO } else { self.chassis.center_of_mass };
        let mut words: Vec<i32> = KinematicState { center_of_mass, ..body.into() }.pack().collect();
        words.extend(self.state.effective_input().pack().words);
        self.visit_interpolated(detail, |value, scale| words.push(scale.pack(*value)));

        let state = &self.state;
        let detached_wheels = (0..)
            .zip(&self.wheels)
            .filter(|(_, wheel)| wheel.state.detached)
            .map(|(index, wheel)| (index, wheel.state.detached_body));
        let module_variables = (0..)
            .zip(&state.module_variables)
            .filter(|(_, variables)| variables.iter().next().is_some())
            .map(|(index, variables)| (index, variables.clone()));
        let discrete = DiscreteState {
            gear: state.powertrain.gear,
            pedals_swapped: state.pedals_swapped,
            is_airborne: state.readings.is_airborne,
            is_frozen,
            teleport_count: self.teleport_count,
            switches: state.switches,
            articulation_count: state.articulations.len() as u16,
            detached_wheels: detached_wheels.collect(),
            variables: state.variables.clone(),
            module_variables: module_variables.collect(),
        };
        Frame {
            words,
            bytes: postcard::to_stdvec(&discrete).unwrap_or_default(),
            layout: Layout::Body,
        }
    }

    /// Takes all of `public` except its rigid body and its input.
    pub fn apply_public_state(&mut self, public: &PublicBodyState, detail: PublicDetail) {
        let discrete = &public.discrete;
        let state = &mut self.state;
        self.teleport_count = discrete.teleport_count;
        state.powertrain.gear = discrete.gear;
        state.pedals_swapped = discrete.pedals_swapped;
        state.switches = discrete.switches;
        state.articulations.resize(discrete.articulation_count.into(), 0.0);
        state.variables.copy_values_from(&discrete.variables);
        for (index, variables) in &discrete.module_variables {
            if let Some(own) = state.module_variables.get_mut(usize::from(*index)) {
                own.copy_values_from(variables);
            }
        }
        for (index, wheel) in (0..).zip(&mut self.wheels) {
            let detached = discrete.detached_wheels.iter().find(|(wheel, _)| *wheel == index);
            wheel.state.detached = detached.is_some();
            wheel.state.detached_body = detached.and_then(|(_, body)| *body);
        }
        let mut index = KinematicState::WORDS + VehicleInput::WORDS;
        self.visit_interpolated(detail, |value, scale| {
            *value = public.interpolated(index, scale);
            index += 1;
        });
    }

    /// Rolls back a copy that predicts another player's vehicle. What `public` does not hold is made to
    /// fit `body`, or is left as the copy's own steps have had it.
    pub fn roll_back_to_public(&mut self, public: &PublicBodyState, body: BodyState, delta: f32) {
        self.apply_public_state(public, PublicDetail::Wheels);
        self.state.readings.is_airborne = public.discrete.is_airborne;
        self.chassis.center_of_mass = public.moving.center_of_mass;
        self.roll_back_wheels(body, delta);
    }

    /// Makes what the wheels remember of the last tick fit a `body` that a rollback has put there.
    pub fn roll_back_wheels(&mut self, body: BodyState, delta: f32) {
        self.state.previous_body =
            Some(DynamicBody { state: body, ..self.chassis }.before_last_tick(delta));
        self.state.idle.has_requested_sleep = false;
        self.state.idle.rest_time = if body.is_at_rest() { SETTLING_TIME } else { 0.0 };
        self.state.clear_forces();
        for wheel in &mut self.wheels {
            wheel.state.climb = None;
            if let Some(contact) = &mut wheel.state.contact {
                contact.anchor = None;
            }
        }
    }

    /// Replaces a step of `delta` seconds, on a client whose `chassis` follows the server. The wheels
    /// find the ground, and all else comes from `public`.
    pub fn show_public_state(
        &mut self,
        public: &PublicBodyState,
        chassis: DynamicBody,
        surroundings: &mut Surroundings,
        delta: f32,
    ) {
        if self.teleport_count != public.discrete.teleport_count {
            self.state.previous_body = None;
        }
        self.chassis = chassis;
        self.update_layout();
        self.find_ground(surroundings, delta);
        self.apply_public_state(public, PublicDetail::Wheels);
        for wheel in &mut self.wheels {
            if wheel.state.detached {
                wheel.state.contact = None;
            }
            wheel.state.turn(wheel.state.spin * delta);
        }
        self.measure_velocity(&chassis.state);
        self.measure_acceleration(chassis.state, delta);
        self.state.readings.is_airborne = public.discrete.is_airborne;
        self.state.clear_forces();
    }

    /// Calls `visit` with each interpolated value and its quantisation, in the order of the words.
    fn visit_interpolated(&mut self, detail: PublicDetail, mut visit: impl FnMut(&mut f32, Scale)) {
        let VehicleState { powertrain, applied, articulations, .. } = &mut self.state;
        visit(&mut powertrain.rpm, RPM);
        visit(&mut powertrain.shift_time, AXIS);
        for travel in articulations {
            visit(travel, TRAVEL);
        }
        if detail == PublicDetail::Driving {
            return;
        }
        let force = Scale(FORCE_STEPS / self.chassis.mass);
        let torque = Scale(force.0 * FORCE_STEPS);
        visit(&mut powertrain.engine_torque, torque);
        visit(&mut powertrain.clutch, FRACTION);
        visit(&mut applied.steer, AXIS);
        visit(&mut applied.throttle, FRACTION);
        visit(&mut applied.brake, FRACTION);
        visit(&mut applied.handbrake, FRACTION);
        for wheel in &mut self.wheels {
            // A wheel in the air has its words too, so that every frame has the same layout.
            let mut no_contact = Default::default();
            let contact = wheel.state.contact.as_mut().unwrap_or(&mut no_contact);
            visit(&mut wheel.state.spin, SPIN);
            visit(&mut wheel.state.steer_angle, ANGLE);
            visit(&mut contact.load, force);
            visit(&mut contact.force.x, force);
            visit(&mut contact.force.y, force);
            visit(&mut contact.slip_ratio, FRACTION);
            visit(&mut contact.slip_angle, ANGLE);
            visit(&mut contact.skid, FRACTION);
            visit(&mut contact.steering_torque, torque);
        }
    }
}

impl From<KinematicState> for BodyState {
    fn from(KinematicState { position, rotation, linear, angular, .. }: KinematicState) -> Self {
        Self { position, rotation, linear, angular }
    }
}

impl From<BodyState> for KinematicState {
    fn from(BodyState { position, rotation, linear, angular }: BodyState) -> Self {
        Self { position, rotation, linear, angular, center_of_mass: Vec3::ZERO }
    }
}
