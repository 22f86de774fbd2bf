//! The order of one tick.

use std::cell::RefCell;

use glam::Vec3;
use ns_collision::{BodyId, Nearby, Query};

use crate::modules::{
    aerodynamics, air_control, anti_gravity, body_dynamics, brakes, controls, drivetrain, engine,
    idle_lock, steering, transmission, wheel_animation,
};
use crate::solver::Solver;
use crate::wheel::Demand;
use crate::{Chassis, Event, Impulse, Module, Vehicle};

/// The sub-steps run at least this often, in hertz, whatever the tick rate.
const INNER_RATE: f32 = 240.0;
/// Bounds the work of one very long tick.
const MAX_SUB_STEPS: f32 = 64.0;

/// What surrounds a vehicle: its body, the world, and the game's scripts.
///
/// The vehicle is not borrowed while a script runs, so scripts may read and change it. They must
/// not change the number of wheels.
pub trait Host {
    /// The body as it is now, unless it has gone.
    fn chassis(&mut self) -> Option<Chassis>;

    /// The geometry that `query` selects.
    fn gather(&mut self, query: &Query) -> &mut Nearby;

    /// What the last call of [`Self::gather`] returned.
    fn gathered(&mut self) -> &mut Nearby;

    /// The mass and the motion of a rigid body that has been gathered. Without them, it counts as
    /// too heavy to be moved.
    fn rigid_body(&mut self, _id: BodyId) -> Option<Chassis> {
        None
    }

    /// Runs the game's own code for this step.
    fn run_hook(&mut self, _delta: f32) {}

    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_script(&mut self, _module: Module, _delta: f32) -> bool {
        false
    }
}

/// What the body's owner should do after a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// Apply this, then integrate the body with gravity.
    Push(Impulse),
    /// Put the body to sleep, or leave it asleep.
    Sleep,
    /// Nothing: the body is animated or frozen, or has gone.
    Leave,
    /// Nothing: the numbers overflowed, and the vehicle has forgotten its motion.
    Overflow,
}

type ModuleStep = fn(&mut Vehicle, f32);

const DRIVER: [(Module, ModuleStep); 3] = [
    (Module::Controls, controls::step),
    (Module::Steering, steering::step),
    (Module::IdleLock, idle_lock::step),
];

/// These come before the sub-steps, so that the springs and tyres answer them in the same tick.
const BODY_FORCES: [(Module, ModuleStep); 4] = [
    (Module::Aerodynamics, aerodynamics::step),
    (Module::AirControl, air_control::step),
    (Module::AntiGravity, anti_gravity::step),
    (Module::BodyDynamics, body_dynamics::step),
];

const SUB_STEPPED: [(Module, ModuleStep); 4] = [
    (Module::Engine, engine::step),
    (Module::Transmission, transmission::step),
    (Module::Drivetrain, drivetrain::step),
    (Module::Brakes, brakes::step),
];

/// Advances a vehicle by `delta` seconds.
pub fn step(vehicle: &RefCell<Vehicle>, host: &mut impl Host, delta: f32) -> Outcome {
    if delta <= 0.0 {
        return Outcome::Leave;
    }
    host.run_hook(delta);
    let gear = vehicle.borrow().state.powertrain.gear;
    let Some(chassis) = host.chassis() else {
        return vehicle.borrow_mut().finish(Outcome::Leave, gear, delta);
    };
    vehicle.borrow_mut().begin(chassis);

    let outcome = if vehicle.borrow().state.switches.animation_mode {
        let is_scripted = host.run_script(Module::WheelAnimation, delta);
        vehicle.borrow_mut().animate(is_scripted, delta);
        Outcome::Leave
    } else {
        vehicle.borrow_mut().find_ground(host, delta);
        run(vehicle, host, &DRIVER, delta);
        if idle_lock::sleeps(&mut vehicle.borrow_mut(), delta) {
            Outcome::Sleep
        } else {
            run(vehicle, host, &BODY_FORCES, delta);
            // A script runs once a tick, and what it sets holds through the sub-steps.
            let built_in =
                SUB_STEPPED.map(|(module, step)| (!host.run_script(module, delta)).then_some(step));
            Outcome::Push(vehicle.borrow_mut().sub_step(&built_in, delta))
        }
    };

    host.run_script(Module::Replication, delta);
    vehicle.borrow_mut().finish(outcome, gear, delta)
}

fn run(
    vehicle: &RefCell<Vehicle>,
    host: &mut impl Host,
    modules: &[(Module, ModuleStep)],
    delta: f32,
) {
    for (module, built_in) in modules {
        if !host.run_script(*module, delta) {
            built_in(&mut vehicle.borrow_mut(), delta);
        }
    }
}

impl Vehicle {
    fn begin(&mut self, chassis: Chassis) {
        self.chassis = chassis;
        self.lay_out();
        self.roll_motor = None;
        for wheel in &mut self.wheels {
            wheel.demand = Demand::default();
            wheel.reaction = Vec3::ZERO;
        }
        transmission::take_request(self);
    }

    fn animate(&mut self, is_scripted: bool, delta: f32) {
        if is_scripted {
            self.wheels.iter_mut().for_each(|wheel| wheel.state.turn(wheel.state.spin * delta));
        } else {
            wheel_animation::step(self, delta);
        }
        self.state.previous = Some(self.chassis.body);
    }

    fn find_ground(&mut self, host: &mut impl Host, delta: f32) {
        let (body, is_new) = (self.chassis.body, self.state.previous.is_none());
        for wheel in &mut self.wheels {
            wheel.find_ground(&self.chassis, self.state.previous, host, delta);
        }
        self.measure_flight();
        self.measure_velocity(&body);
        self.measure_acceleration(body, delta);
        self.measure_road_load(delta);
        if is_new {
            for wheel in &mut self.wheels {
                wheel.state.spin = self.state.readings.speed() / wheel.radius();
            }
            transmission::match_speed(self);
        }
    }

    fn sub_step(&mut self, modules: &[Option<ModuleStep>], delta: f32) -> Impulse {
        // A tick that is a whole number of sub-steps must not gain one by rounding.
        const ROUNDING: f32 = 1e-3;
        let count = (delta * INNER_RATE - ROUNDING).ceil().clamp(1.0, MAX_SUB_STEPS);
        self.add_external_resistance(delta);
        let mut solver = Solver::new(self, delta, delta / count);
        for _ in 0..count as u32 {
            for step in modules.iter().flatten() {
                step(self, delta / count);
            }
            solver.advance(self);
        }
        solver.finish(self)
    }

    fn finish(&mut self, outcome: Outcome, gear_before: i32, delta: f32) -> Outcome {
        let state = &mut self.state;
        (state.force, state.torque, state.impulse) = Default::default();
        if state.powertrain.gear != gear_before {
            self.events.push(Event::GearChanged(state.powertrain.gear));
        }
        if let Outcome::Push(impulse) = outcome {
            self.measure_velocity(&self.chassis.advanced(impulse, delta));
            if !(impulse.is_finite() && self.is_finite()) {
                self.forget_motion();
                return Outcome::Overflow;
            }
        }
        outcome
    }
}
