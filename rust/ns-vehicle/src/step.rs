//! The order of one vehicle's tick.
//!
//! 1. Each wheel's load and duties are worked out.
//! 2. Each wheel finds the ground, and its surface.
//! 3. The driver's input becomes pedals and steering angles.
//! 4. A vehicle that is at rest goes to sleep, which ends its tick.
//! 5. The modules add their forces on the body.
//! 6. The powertrain and the [solver](crate::solver) run in sub-steps, and yield one impulse.
//!
//! In animation mode the game moves the body, so steps 2 to 6 give way to turning the wheels.

use std::cell::RefCell;

use glam::Vec3;
use ns_collision::Impulse;

use crate::modules::{ModuleStep, sleep, transmission, wheel_animation};
use crate::solver::Solver;
use crate::wheel::{Surroundings, WheelDemand, find_surfaces};
use crate::{Controls, DynamicBody, Module, Vehicle, VehicleEvent};

/// The sub-steps run at least this often, in hertz, whatever the tick rate.
const SUB_STEP_RATE: f32 = 240.0;
/// Bounds the work of one very long tick.
const MAX_SUB_STEPS: f32 = 64.0;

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

const INPUT_MODULES: [Module; 3] = [Module::Controls, Module::Steering, Module::IdleLock];

/// These come before the sub-steps, so that the springs and tyres react to them in the same tick.
const FORCE_MODULES: [Module; 4] =
    [Module::Aerodynamics, Module::AirControl, Module::AntiGravity, Module::BodyDynamics];

const SUB_STEP_MODULES: [Module; 4] =
    [Module::Engine, Module::Transmission, Module::Drivetrain, Module::Brakes];

/// Advances a vehicle whose rigid body is `chassis` by `delta` seconds, which must be above zero.
///
/// `run_script` runs the script that replaces a module, and returns whether there is one. The vehicle
/// is not borrowed meanwhile, so the script may read and change it, but not its number of wheels.
pub fn step(
    vehicle: &RefCell<Vehicle>,
    chassis: DynamicBody,
    surroundings: &mut Surroundings,
    run_script: impl Fn(Module) -> bool,
    delta: f32,
) -> StepOutcome {
    vehicle.borrow_mut().begin_step(chassis, surroundings, delta);
    find_surfaces(vehicle, |body, point| surroundings.space.surface_at(body, point));
    complete_step(vehicle, run_script, delta)
}

/// The rest of a [`step`] after [`Vehicle::begin_step`] and [`find_surfaces`]. It needs nothing of the world.
pub fn complete_step(
    vehicle: &RefCell<Vehicle>,
    run_script: impl Fn(Module) -> bool,
    delta: f32,
) -> StepOutcome {
    let gear_before = vehicle.borrow().state.powertrain.gear;
    vehicle.borrow_mut().take_requested_gear();

    let is_animated = vehicle.borrow().state.switches.animation_mode;
    let outcome = if is_animated {
        let is_scripted = run_script(Module::WheelAnimation);
        vehicle.borrow_mut().animate_wheels(is_scripted, delta);
        StepOutcome::Skip
    } else {
        vehicle.borrow_mut().take_readings(delta);
        simulate(vehicle, &run_script, delta)
    };

    run_script(Module::Replication);
    vehicle.borrow_mut().finish_step(outcome, gear_before, delta)
}

/// Steps 3 to 6.
fn simulate(
    vehicle: &RefCell<Vehicle>,
    run_script: impl Fn(Module) -> bool,
    delta: f32,
) -> StepOutcome {
    let run_module = |module: Module| {
        if !run_script(module) {
            module.built_in_step()(&mut vehicle.borrow_mut(), delta);
        } else if module == Module::Controls {
            vehicle.borrow_mut().release_ignored_pedals();
        }
    };
    INPUT_MODULES.into_iter().for_each(run_module);
    if sleep::should_sleep(&mut vehicle.borrow_mut(), delta) {
        return StepOutcome::Sleep;
    }
    FORCE_MODULES.into_iter().for_each(run_module);
    // A module's script runs only once in a tick, and what it sets holds through the sub-steps.
    let built_in_modules =
        SUB_STEP_MODULES.map(|module| (!run_script(module)).then(|| module.built_in_step()));
    let has_scripted_gearbox = (SUB_STEP_MODULES.iter().zip(&built_in_modules))
        .any(|(module, built_in)| *module == Module::Transmission && built_in.is_none());
    if has_scripted_gearbox {
        // Such a gearbox changes gear at once. Nothing else would end the cut of the fuel.
        vehicle.borrow_mut().state.powertrain.shift_time = 0.0;
    }
    StepOutcome::Push(vehicle.borrow_mut().run_sub_steps(&built_in_modules, delta))
}

impl Vehicle {
    /// Steps 1 and 2 of a [`step`]. Of all that is saved, they change only the wheels' states.
    pub fn begin_step(
        &mut self,
        chassis: DynamicBody,
        surroundings: &mut Surroundings,
        delta: f32,
    ) {
        self.chassis = chassis;
        self.update_layout();
        self.roll_motor = None;
        for wheel in &mut self.wheels {
            wheel.demand = WheelDemand::default();
            wheel.ground_impulse = Vec3::ZERO;
        }
        if !self.state.switches.animation_mode {
            self.find_ground(surroundings, delta);
        }
    }

    /// Carries out the driver's gear change, and leaves a gear that no longer exists.
    fn take_requested_gear(&mut self) {
        let gear = self.state.requested_gear();
        self.state.input.gear = None;
        self.shift_to(gear);
    }

    /// A script that replaces the controls reads the driver's input even while that does not count.
    fn release_ignored_pedals(&mut self) {
        if self.state.effective_input() != self.state.input {
            self.state.applied =
                Controls { steer: self.state.applied.steer, ..Controls::default() };
        }
    }

    fn animate_wheels(&mut self, is_scripted: bool, delta: f32) {
        if is_scripted {
            wheel_animation::take_readings(self, delta);
            for wheel in &mut self.wheels {
                wheel.state.turn(wheel.state.spin * delta);
            }
        } else {
            wheel_animation::step(self, delta);
        }
        self.state.previous_body = Some(self.chassis.state);
    }

    /// Takes the readings that depend on the ground which the wheels have found.
    fn take_readings(&mut self, delta: f32) {
        let body = self.chassis.state;
        let is_first_step = self.state.previous_body.is_none();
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
