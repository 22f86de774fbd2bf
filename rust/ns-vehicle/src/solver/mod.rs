//! Sub-steps a private copy of the body against the planes under its wheels.
//!
//! Tyres, brakes and a closed clutch are far too stiff to step explicitly, so each sub-step finds
//! the impulses that agree with the velocities at its end, by sequential impulses:
//!
//! 1. Gravity and the modules' forces act on the copy.
//! 2. Each spring, tyre, brake and clutch starts from what it carried in the last sub-step.
//! 3. A few passes correct them in turn.
//! 4. The copy moves.
//!
//! All that was applied to the copy, less gravity, is the tick's one impulse.

mod balance;
mod body;
mod corner;
mod driveline;
mod stop;
mod tread;

use smallvec::SmallVec;

use self::balance::Balance;
use self::body::Body;
use self::corner::Corner;
pub use self::driveline::CLUTCH_RESERVE;
use self::driveline::Driveline;
use self::stop::Stop;
use crate::{Impulse, Vehicle};

/// Passes in each sub-step. The warm start carries the rest of the convergence.
const PASSES: usize = 4;

/// The work of one tick.
pub struct Solver {
    body: Body,
    corners: SmallVec<[Corner; 8]>,
    stops: SmallVec<[Stop; 8]>,
    /// The length of a sub-step.
    delta: f32,
}

impl Solver {
    /// Prepares a tick of `tick` seconds, in sub-steps of `delta` seconds.
    pub fn new(vehicle: &Vehicle, tick: f32, delta: f32) -> Self {
        let chassis = &vehicle.chassis;
        let mut body = Body::new(chassis, tick);
        body.push(vehicle.state.impulse);
        let corners = vehicle.wheels.iter().map(|wheel| Corner::new(wheel, chassis)).collect();
        let stop = |wheel| Stop::new(wheel, chassis, &body, tick);
        let stops = vehicle.wheels.iter().filter_map(stop).collect();
        Self { body, corners, stops, delta }
    }

    /// Runs one sub-step.
    pub fn advance(&mut self, vehicle: &mut Vehicle) {
        let Self { body, corners, stops, delta } = self;
        let delta = *delta;
        for (corner, wheel) in corners.iter_mut().zip(&vehicle.wheels) {
            corner.locate(wheel, body);
        }
        for (index, wheel) in vehicle.wheels.iter().enumerate() {
            let partner = wheel.role.partner.map(|partner| corners[partner].compression());
            corners[index].prepare(wheel, vehicle, partner, body, delta);
        }

        body.accelerate(vehicle, delta);
        let mut driveline = Driveline::start(vehicle, corners, body, delta);
        let mut balance = Balance::start(vehicle, body, delta);
        for corner in corners.iter_mut() {
            corner.warm_start(body);
        }

        for pass in 0..PASSES {
            driveline.solve(corners, body);
            balance.solve(body);
            // Going back and forth favours neither side of the vehicle.
            if pass % 2 == 0 {
                corners.iter_mut().for_each(|corner| corner.solve(body));
            } else {
                corners.iter_mut().rev().for_each(|corner| corner.solve(body));
            }
            stops.iter_mut().for_each(|stop| stop.solve(body));
        }

        driveline.store(vehicle, delta);
        balance.store(vehicle, delta);
        for (corner, wheel) in corners.iter_mut().zip(&mut vehicle.wheels) {
            corner.store(wheel, body, delta);
        }
        body.integrate(delta);
    }

    /// Writes the wheels' contacts, and returns the impulse of the whole tick.
    pub fn finish(self, vehicle: &mut Vehicle) -> Impulse {
        for (corner, wheel) in self.corners.iter().zip(&mut vehicle.wheels) {
            corner.finish(wheel, &self.body, self.delta);
        }
        self.body.received
    }
}
