//! The order of one vehicle's tick.
//!
//! 1. The game's `_vehicle_step` hooks run.
//! 2. The rigid body is read, and each wheel's load and duties are worked out.
//! 3. Each wheel finds the ground.
//! 4. The driver's input becomes pedals and steering angles.
//! 5. A vehicle that is at rest goes to sleep, which ends its tick.
//! 6. The modules add their forces on the body.
//! 7. The powertrain and the [solver](crate::solver) run in sub-steps, and yield one impulse.
//!
//! In animation mode the game moves the body, so steps 3 to 7 give way to turning the wheels.

use std::cell::RefCell;

use glam::Vec3;
use ns_collision::{BodyId, Impulse, Nearby, Query};

use crate::modules::{
    aerodynamics, air_control, anti_gravity, body_dynamics, brakes, controls, drivetrain, engine,
    idle_lock, sleep, steering, transmission, wheel_animation,
};
use crate::solver::Solver;
use crate::wheel::WheelDemand;
use crate::{DynamicBody, Module, Vehicle, VehicleEvent};

/// The sub-steps run at least this often, in hertz, whatever the tick rate.
const SUB_STEP_RATE: f32 = 240.0;
/// Bounds the work of one very long tick.
const MAX_SUB_STEPS: f32 = 64.0;

/// All that a step needs from outside the vehicle: its rigid body, the world, and the game's scripts.
///
/// The vehicle is not borrowed while a script runs, so scripts may read and change it. They must
/// not change the number of wheels.
pub trait VehicleHost {
    /// The vehicle's rigid body as it is now. `None` if it is frozen or has been freed.
    fn chassis(&mut self) -> Option<DynamicBody>;

    /// Gathers the geometry that `query` selects.
    fn gather(&mut self, query: &Query) -> &mut Nearby;

    /// The geometry that the last call of [`Self::gather`] returned.
    fn last_gathered(&mut self) -> &mut Nearby;

    /// The mass and the motion of a rigid body that has been gathered. With `None`, the body counts
    /// as too heavy to be moved.
    fn rigid_body(&mut self, _id: BodyId) -> Option<DynamicBody> {
        None
    }

    /// Runs the game's own code for this step.
    fn run_hooks(&mut self, _delta: f32) {}

    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_module_script(&mut self, _module: Module, _delta: f32) -> bool {
        false
    }
}

/// What should be done with the rigid body after a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepOutcome {
    /// Apply this impulse, then integrate the body with gravity.
    Push(Impulse),
    /// Put the body to sleep, or leave it asleep.
    Sleep,
    /// Do nothing: the body is animated or frozen, or has been freed.
    Skip,
    /// Do nothing: the numbers overflowed, and the vehicle's motion has been reset.
    Overflow,
}

/// The built-in code of a module, which is given the length of the step.
type ModuleStep = fn(&mut Vehicle, f32);

const INPUT_MODULES: [(Module, ModuleStep); 3] = [
    (Module::Controls, controls::step),
    (Module::Steering, steering::step),
    (Module::IdleLock, idle_lock::step),
];

/// These come before the sub-steps, so that the springs and tyres react to them in the same tick.
const FORCE_MODULES: [(Module, ModuleStep); 4] = [
    (Module::Aerodynamics, aerodynamics::step),
    (Module::AirControl, air_control::step),
    (Module::AntiGravity, anti_gravity::step),
    (Module::BodyDynamics, body_dynamics::step),
];

const SUB_STEP_MODULES: [(Module, ModuleStep); 4] = [
    (Module::Engine, engine::step),
    (Module::Transmission, transmission::step),
    (Module::Drivetrain, drivetrain::step),
    (Module::Brakes, brakes::step),
];

/// Advances a vehicle by `delta` seconds, by the steps at the top of this file.
pub fn step(vehicle: &RefCell<Vehicle>, host: &mut impl VehicleHost, delta: f32) -> StepOutcome {
    if delta <= 0.0 {
        return StepOutcome::Skip;
    }
    host.run_hooks(delta);
    let gear_before = vehicle.borrow().state.powertrain.gear;
    let Some(chassis) = host.chassis() else {
        return vehicle.borrow_mut().finish_step(StepOutcome::Skip, gear_before, delta);
    };
    vehicle.borrow_mut().begin_step(chassis);

    let is_animated = vehicle.borrow().state.switches.animation_mode;
    let outcome = if is_animated {
        let is_scripted = host.run_module_script(Module::WheelAnimation, delta);
        vehicle.borrow_mut().animate_wheels(is_scripted, delta);
        StepOutcome::Skip
    } else {
        simulate(vehicle, host, delta)
    };

    host.run_module_script(Module::Replication, delta);
    vehicle.borrow_mut().finish_step(outcome, gear_before, delta)
}

/// Steps 3 to 7.
fn simulate(vehicle: &RefCell<Vehicle>, host: &mut impl VehicleHost, delta: f32) -> StepOutcome {
    vehicle.borrow_mut().find_ground(host, delta);
    run_modules(vehicle, host, &INPUT_MODULES, delta);
    if sleep::should_sleep(&mut vehicle.borrow_mut(), delta) {
        return StepOutcome::Sleep;
    }
    run_modules(vehicle, host, &FORCE_MODULES, delta);
    // A module's script runs only once in a tick, and what it sets holds through the sub-steps.
    let built_in_modules = SUB_STEP_MODULES.map(|(module, built_in)| {
        let is_scripted = host.run_module_script(module, delta);
        if is_scripted { None } else { Some(built_in) }
    });
    StepOutcome::Push(vehicle.borrow_mut().run_sub_steps(&built_in_modules, delta))
}

/// Runs each module's script, or its built-in code if it has no script.
fn run_modules(
    vehicle: &RefCell<Vehicle>,
    host: &mut impl VehicleHost,
    modules: &[(Module, ModuleStep)],
    delta: f32,
) {
    for (module, built_in) in modules {
        if !host.run_module_script(*module, delta) {
            built_in(&mut vehicle.borrow_mut(), delta);
        }
    }
}

impl Vehicle {
    fn begin_step(&mut self, chassis: DynamicBody) {
        self.chassis = chassis;
        self.update_layout();
        self.roll_motor = None;
        for wheel in &mut self.wheels {
            wheel.demand = WheelDemand::default();
            wheel.ground_impulse = Vec3::ZERO;
        }
        transmission::apply_gear_request(self);
    }

    fn animate_wheels(&mut self, is_scripted: bool, delta: f32) {
        if is_scripted {
            for wheel in &mut self.wheels {
                wheel.state.turn(wheel.state.spin * delta);
            }
        } else {
            wheel_animation::step(self, delta);
        }
        self.state.previous_body = Some(self.chassis.state);
    }

    /// Finds the ground under each wheel, and takes the readings that depend on it.
    fn find_ground(&mut self, host: &mut impl VehicleHost, delta: f32) {
        let body = self.chassis.state;
        let is_first_step = self.state.previous_body.is_none();
        for wheel in &mut self.wheels {
            wheel.find_ground(&self.chassis, self.state.previous_body, host, delta);
        }
        self.measure_flight();
        self.measure_velocity(&body);
        self.measure_acceleration(body, delta);
        self.measure_road_load(delta);
        // A vehicle may be spawned or teleported on the move.
        if is_first_step {
            for wheel in &mut self.wheels {
                wheel.state.spin = self.state.readings.speed() / wheel.radius();
            }
            transmission::match_speed(self);
        }
    }

    fn run_sub_steps(&mut self, modules: &[Option<ModuleStep>], delta: f32) -> Impulse {
        // A tick that is a whole number of sub-steps must not gain one by rounding.
        const ROUNDING: f32 = 1e-3;
        let count = (delta * SUB_STEP_RATE - ROUNDING).ceil().clamp(1.0, MAX_SUB_STEPS);
        let sub_delta = delta / count;
        self.add_external_resistance(delta);
        let mut solver = Solver::new(self, delta, sub_delta);
        for _ in 0..count as u32 {
            for built_in in modules.iter().flatten() {
                built_in(self, sub_delta);
            }
            solver.sub_step(self);
        }
        solver.finish(self)
    }

    fn finish_step(&mut self, outcome: StepOutcome, gear_before: i32, delta: f32) -> StepOutcome {
        self.state.clear_forces();
        let gear = self.state.powertrain.gear;
        if gear != gear_before {
            self.events.push(VehicleEvent::GearChanged(gear));
        }
        if let StepOutcome::Push(impulse) = outcome {
            self.measure_velocity(&self.chassis.integrated(impulse, delta));
            if !(impulse.is_finite() && self.is_finite()) {
                self.reset_motion();
                return StepOutcome::Overflow;
            }
        }
        outcome
    }
}
