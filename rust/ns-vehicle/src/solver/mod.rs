//! The constraint solver for the suspension, the tyres, the brakes and the driveline.
//!
//! Tyres, brakes and a closed clutch are too stiff for explicit integration. So the solver splits a
//! tick into sub-steps, which it runs on a private copy of the body, against the plane under each
//! wheel. Each sub-step uses sequential impulses, as Box2D and Jolt do:
//!
//! 1. Each wheel finds its contact with its plane, and sets up its spring and its tyre.
//! 2. Gravity and the modules' forces accelerate the body.
//! 3. Each constraint is warm started with the impulse that it had in the last sub-step.
//! 4. A few iterations correct the constraints' impulses, one constraint after another.
//! 5. The results are stored in the vehicle's state, and the copy of the body moves.
//!
//! The sum of all the impulses on the copy, without gravity, is the result of the tick.

mod balance;
mod barrier;
mod body;
mod contact;
mod driveline;
mod lanes;
mod tire;
mod wheel;

use glam::Mat3;
use ns_collision::Impulse;
use smallvec::SmallVec;

use self::balance::BalanceConstraint;
use self::barrier::BarrierConstraint;
use self::body::SolverBody;
pub use self::driveline::CLUTCH_RESERVE;
use self::driveline::Driveline;
use self::wheel::WheelConstraint;
use crate::Vehicle;

/// Iterations in each sub-step. So few are enough because of the warm start.
const ITERATIONS: usize = 4;

/// The solver's working state during one tick.
pub struct Solver {
    body: SolverBody,
    /// One for each wheel of the vehicle, in the same order.
    wheels: SmallVec<[WheelConstraint; 8]>,
    barriers: SmallVec<[BarrierConstraint; 8]>,
    /// The length of a sub-step, in seconds.
    delta: f32,
}

impl Solver {
    /// Prepares a tick of `tick_delta` seconds, in sub-steps of `delta` seconds.
    pub fn new(vehicle: &Vehicle, tick_delta: f32, delta: f32) -> Self {
        let chassis = &vehicle.chassis;
        let mut body = SolverBody::new(chassis, tick_delta);
        body.apply_impulse(vehicle.state.impulse);
        let mut wheels = SmallVec::new();
        let mut barriers = SmallVec::new();
        for (index, wheel) in vehicle.wheels.iter().enumerate() {
            wheels.push(WheelConstraint::new(wheel, chassis, delta));
            barriers.extend(BarrierConstraint::new(index, wheel, chassis, &body, tick_delta));
        }
        Self { body, wheels, barriers, delta }
    }

    /// Runs one sub-step. The numbers are those of the steps at the top of this file.
    pub fn sub_step(&mut self, vehicle: &mut Vehicle) {
        let delta = self.delta;
        let body = &mut self.body;
        let wheels = self.wheels.as_mut_slice();
        let barriers = self.barriers.as_mut_slice();

        // 1. An anti-roll bar needs the compression of both its wheels, so all contacts come first.
        let rotation = Mat3::from_quat(body.rotation);
        for (constraint, wheel) in wheels.iter_mut().zip(&vehicle.wheels) {
            constraint.find_contact(wheel, body, &rotation);
        }
        for (index, wheel) in vehicle.wheels.iter().enumerate() {
            let opposite_compression =
                wheel.role.opposite_wheel.map(|opposite| wheels[opposite].compression());
            wheels[index].prepare(
                wheel,
                vehicle.state.powertrain.gear,
                opposite_compression,
                body,
                delta,
            );
        }

        // 2.
        body.apply_external_forces(vehicle, delta);

        // 3.
        let mut driveline = Driveline::warm_start(vehicle, wheels, body, delta);
        let mut balance = BalanceConstraint::warm_start(vehicle, body, delta);
        for wheel in wheels.iter_mut() {
            wheel.warm_start(body);
        }

        // 4.
        for iteration in 0..ITERATIONS {
            driveline.solve(wheels, body);
            balance.solve(body);
            // Alternating the order of the wheels favours neither side of the vehicle.
            if iteration % 2 == 0 {
                wheels.iter_mut().for_each(|wheel| wheel.solve(body));
            } else {
                wheels.iter_mut().rev().for_each(|wheel| wheel.solve(body));
            }
            for barrier in barriers.iter_mut() {
                barrier.solve(body);
            }
        }

        // 5.
        driveline.store(vehicle, delta);
        balance.store(vehicle, delta);
        for (constraint, wheel) in wheels.iter_mut().zip(&mut vehicle.wheels) {
            constraint.store(wheel, body, delta);
        }
        body.integrate(delta);
    }

    /// Writes the wheels' contacts, and returns the impulse of the whole tick.
    pub fn finish(self, vehicle: &mut Vehicle) -> Impulse {
        for (constraint, wheel) in self.wheels.iter().zip(&mut vehicle.wheels) {
            constraint.store_contact(wheel, &self.body, self.delta);
        }
        for barrier in &self.barriers {
            barrier.store(&mut vehicle.wheels);
        }
        self.body.total_impulse
    }
}

/// `value`, kept between `-limit` and `limit`. Unlike `f32::clamp`, this never panics.
#[inline]
fn clamp_magnitude(value: f32, limit: f32) -> f32 {
    at_least(at_most(value, limit), -limit)
}

/// As `f32::max`, for a `min` that is a number. It takes one instruction, where that takes several.
#[inline]
fn at_least(value: f32, min: f32) -> f32 {
    if value > min { value } else { min }
}

/// As `f32::min`, for a `max` that is a number.
#[inline]
fn at_most(value: f32, max: f32) -> f32 {
    if value < max { value } else { max }
}
