//! A wheeled vehicle: suspension, tyres, powertrain and chassis.
//!
//! A [`Vehicle`] holds settings, state and wheels. [`step`] advances it by one tick, and returns the
//! one [`Impulse`](ns_collision::Impulse) that its rigid body should receive. Something else then integrates that body: a
//! physics engine, or [`network::ReplayPhysics`] in a replay.
//!
//! To read the crate, start at `step.rs`, which gives the order of a tick. It calls on:
//!
//! - [`wheel`], which finds the ground under each wheel.
//! - [`modules`], which turn the driver's input into torques and forces.
//! - `solver`, which works out what the springs, the tyres and the driveline do to the body.
//!
//! `ns_world::vehicle` runs that step against a physics engine.
//!
//! Units are SI and radians. Forward is -Z, up is +Y, and a positive steering angle turns right.

pub mod ai;
mod body;
pub mod collision;
mod curve;
mod layout;
pub mod modules;
pub mod network;
pub mod parts;
pub mod preset;
mod readings;
mod saving;
mod solver;
mod state;
mod step;
mod sweep;
mod towing;
mod vehicle;
pub mod wheel;

pub use body::{BodyState, Damping, DynamicBody};
pub use curve::{CurveError, LinearCurve};
pub use layout::WheelLayout;
pub use modules::{Module, VehicleSettings};
pub use readings::Readings;
pub use saving::{LoadError, SavedBody, SavedVehicle};
pub use state::{CUSTOM_INPUTS, Controls, Powertrain, Switches, VehicleInput, VehicleState};
pub use step::{StepOutcome, complete_step, step};
pub use sweep::ChassisShape;
pub use towing::{Hitch, HitchEnd, teleport_assembly};
pub use vehicle::{Vehicle, VehicleEvent};

/// Standard gravity in m/s², for sizing parts. Weight comes from [`DynamicBody::gravity`].
const STANDARD_GRAVITY: f32 = 9.81;

/// Returns `setting`, or `automatic` if the setting is 0. Many settings use 0 to ask for a value
/// that suits the vehicle's size.
fn or_automatic(setting: f32, automatic: f32) -> f32 {
    if setting > 0.0 { setting } else { automatic }
}

/// `value` times itself. `powi` is not promised to give the same bits on every platform.
fn square(value: f32) -> f32 {
    value * value
}

/// Moves `value` towards `target` at a rate that covers a distance of 1 in `time` seconds.
fn ramp(value: f32, target: f32, time: f32, delta: f32) -> f32 {
    if (target - value).abs() * time <= delta {
        target
    } else {
        value + (delta / time).copysign(target - value)
    }
}
