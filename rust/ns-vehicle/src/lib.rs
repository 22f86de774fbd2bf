//! A wheeled vehicle: suspension, tyres, powertrain and chassis.
//!
//! A [`Vehicle`] holds settings, state and wheels. [`step`] advances it by one tick and returns the
//! one [`Impulse`] that its rigid body should receive. Whoever owns that body integrates it: a
//! physics engine, or [`network::collide`] in a replay.
//!
//! Units are SI and radians. Forward is -Z, up is +Y, and a positive steering angle turns right.

pub mod ai;
mod chassis;
mod curve;
mod hull;
mod layout;
pub mod modules;
pub mod network;
pub mod parts;
pub mod preset;
mod readings;
mod snapshot;
mod solver;
mod state;
mod step;
mod towing;
mod vehicle;
pub mod wheel;

pub use chassis::{BodyState, Chassis, Impulse};
pub use curve::{Curve, CurveError};
pub use hull::{Blow, Hull};
pub use layout::Layout;
pub use modules::{Module, VehicleSettings};
pub use readings::Readings;
pub use snapshot::{SavedBody, Snapshot, SnapshotError};
pub use state::{CUSTOM_INPUTS, Controls, Input, Powertrain, Switches, VehicleState};
pub use step::{Host, Outcome, step};
pub use towing::carry_along;
pub use vehicle::{Event, Vehicle};

/// Standard gravity in m/s², for sizing parts. Weight comes from [`Chassis::gravity`].
const STANDARD_GRAVITY: f32 = 9.81;

/// `setting`, or `sized` where the setting is 0, which asks for a value that suits the vehicle.
fn or_sized(setting: f32, sized: f32) -> f32 {
    if setting > 0.0 { setting } else { sized }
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

/// The share of a gap that closes in `delta` seconds under the time constant `time`.
fn easing(time: f32, delta: f32) -> f32 {
    if time > 0.0 { 1.0 - libm::expf(-delta / time) } else { 1.0 }
}
