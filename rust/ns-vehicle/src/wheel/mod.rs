//! One wheel: its settings, its state, and its search for the ground.

mod barrier;
mod climb;
mod ground;
mod light_bodies;
mod look_ahead;
mod surface;
mod surroundings;
mod suspension;
mod tire;

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

pub(crate) use self::barrier::Barrier;
pub use self::climb::Climb;
pub use self::ground::GroundPlane;
pub(crate) use self::ground::{ContactGeometry, WheelOrientation, surface_motion};
pub use self::light_bodies::GroundBase;
pub use self::surface::{Surface, find_surfaces};
pub use self::surroundings::{PhysicsSpace, Surroundings};
pub use self::suspension::SuspensionSettings;
pub use self::tire::TireSettings;
pub(crate) use self::tire::{Grip, PEAK_SLIP};
use crate::parts::wheel_rotation;
use crate::{BodyState, LinearCurve};

/// All the settings of one wheel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WheelSetup {
    /// The spring, the damper and the wheel's size.
    pub suspension: SuspensionSettings,
    /// The tyre's grip.
    pub tire: TireSettings,
    /// The fraction of the longitudinal grip that is left, from its peak (0) to a full slide (1).
    pub longitudinal_curve: LinearCurve,
    /// The fraction of the sideways grip that is left, over the same range.
    pub lateral_curve: LinearCurve,
}

/// Where a wheel is attached, in the body's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WheelMount {
    /// The wheel's rest position: where its centre is when the vehicle stands on level ground.
    pub position: Vec3,
    /// The suspension travels along the Y axis of this rotation.
    pub rotation: Quat,
}

/// A wheel's load and duties, which each step works out from where all the wheels are.
#[derive(Clone, Copy, Debug, Default)]
pub struct WheelRole {
    /// The part of the vehicle's mass that the wheel carries at rest, in kilograms.
    pub sprung_mass: f32,
    /// The load that its brakes are sized for, in newtons: its load at rest, in standard gravity or
    /// more.
    pub design_load: f32,
    /// The wheel's inertia about its axle.
    pub inertia: f32,
    /// Whether it is in the front half of the vehicle.
    pub is_front: bool,
    /// The index of the wheel at the other end of its axle.
    pub opposite_wheel: Option<usize>,
    /// Its steering angle when the driver steers fully to the right.
    pub max_steer_angle: f32,
    /// Whether the engine drives it.
    pub is_driven: bool,
    /// Whether the handbrake holds it.
    pub has_handbrake: bool,
}

/// What the modules ask of a wheel in this tick. The solver carries it out. Torques are in N·m.
#[derive(Clone, Copy, Debug, Default)]
pub struct WheelDemand {
    /// The wheel's fraction of the gearbox's torque.
    pub drive_share: f32,
    /// The most torque that the differential may use to keep the wheel in step with the others.
    pub max_coupling_torque: f32,
    /// How much faster than the others the differential is to turn the wheel, in rad/s. It steers tracks.
    pub spin_offset: f32,
    /// The fraction of the tyre's peak slip at which traction control holds the wheel.
    pub traction_control_slip: Option<f32>,
    /// The torque of the pedal's brake.
    pub brake_torque: f32,
    /// The fraction of the tyre's peak slip at which anti-lock releases the pedal's brake.
    pub anti_lock_slip: Option<f32>,
    /// The handbrake's torque.
    pub handbrake_torque: f32,
    /// The fraction of the tyre's sideways grip that the handbrake takes away.
    pub grip_loss: f32,
    /// The idle lock's brake torque.
    pub idle_lock_torque: f32,
    /// The stiffness of the wheel's anti-roll bar, as a fraction of its spring's.
    pub anti_roll: f32,
}

/// Where and how a tyre touches the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TireContact {
    /// The body under the tyre.
    pub body: BodyId,
    /// The contact point in world space, at the start of the tick.
    pub point: Vec3,
    /// The direction out of the ground.
    pub normal: Vec3,
    /// The surface's friction.
    pub friction: f32,
    /// How hard the tyre presses on the ground, in newtons.
    pub load: f32,
    /// The tyre's force on the vehicle, forwards and to the right.
    pub force: Vec2,
    /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot).
    pub slip_ratio: f32,
    /// The angle from the wheel's plane to its path, positive when it slides to its right.
    pub slip_angle: f32,
    /// From 0 (gripping) to 1 (well past the peak of the tyre's grip).
    pub skid: f32,
    /// The ground's torque on the steering, in N·m, positive to the right.
    pub steering_torque: f32,
    /// The spot that a nearly still tyre holds on to, in the space of the body under it.
    pub anchor: Option<Vec3>,
}

/// The state of one wheel. The order of the fields is part of the saved format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WheelState {
    /// Whether the wheel has come off.
    pub detached: bool,
    /// Where a detached wheel has rolled to. The engine moves it, so this is filled in only before
    /// the state is saved or sent.
    pub detached_body: Option<BodyState>,
    /// A torque that the game adds, positive forwards.
    pub drive_torque: f32,
    /// A brake torque that the game adds.
    pub brake_torque: f32,
    /// Positive to the right.
    pub steer_angle: f32,
    /// In rad/s, positive forwards.
    pub spin: f32,
    /// How far the wheel has rolled about its axle, within one turn.
    pub angle: f32,
    /// How far above its rest position the wheel was at the start of the tick.
    pub compression: f32,
    /// The torque of the brakes and the rolling resistance in the last sub-step, in N·m.
    pub friction_torque: f32,
    /// The differential's torque in the last sub-step, in N·m.
    pub coupling_torque: f32,
    /// `None` while the wheel is in the air.
    pub contact: Option<TireContact>,
    /// The height at which the last tick left the wheel. `None` if it is new or was just teleported.
    pub climb: Option<Climb>,
}

impl WheelState {
    /// Rolls the wheel forwards by `angle`.
    pub(crate) fn turn(&mut self, angle: f32) {
        self.angle += angle;
        // The remainder is slow, and is needed only once in each turn.
        if self.angle.abs() >= TAU {
            self.angle %= TAU;
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        let contact = self.contact.unwrap_or_default();
        let climb = self.climb.unwrap_or_default();
        let numbers = [
            climb.height,
            climb.deflection,
            self.drive_torque,
            self.brake_torque,
            self.steer_angle,
            self.spin,
            self.angle,
            self.compression,
            self.friction_torque,
            self.coupling_torque,
            contact.friction,
            contact.load,
            contact.slip_ratio,
            contact.slip_angle,
            contact.skid,
            contact.steering_torque,
        ];
        let anchor = contact.anchor.unwrap_or_default();
        let vectors = [contact.point, contact.normal, contact.force.extend(0.0), anchor];
        numbers.into_iter().all(f32::is_finite)
            && vectors.into_iter().all(Vec3::is_finite)
            && self.detached_body.is_none_or(|body| body.is_valid())
    }
}

/// One wheel of a vehicle.
#[derive(Clone, Debug, Default)]
pub struct Wheel {
    /// The wheel's settings.
    pub setup: WheelSetup,
    /// Where it is attached.
    pub mount: WheelMount,
    /// What is saved and rolled back. Each step works out the fields below afresh.
    pub state: WheelState,
    /// Its load and duties.
    pub role: WheelRole,
    /// What the modules ask of it.
    pub demand: WheelDemand,
    /// The ground within its reach in this tick.
    pub ground: Option<GroundPlane>,
    /// What stands in its way in this tick.
    pub(crate) barrier: Option<Barrier>,
    /// How far its compression has changed since the last tick.
    pub(crate) compression_change: f32,
    /// The impulse that it gave the ground in the last step.
    pub ground_impulse: Vec3,
}

impl Wheel {
    /// A default wheel that rests at `position`.
    pub fn at(position: Vec3) -> Self {
        Self { mount: WheelMount { position, rotation: Quat::IDENTITY }, ..Self::default() }
    }

    /// The wheel's radius, in metres.
    pub fn radius(&self) -> f32 {
        self.setup.suspension.wheel_radius
    }

    /// The wheel's pose in the body's space, `lag` seconds before the end of the last step.
    pub fn pose(&self, lag: f32) -> Affine3A {
        let WheelMount { position, rotation } = self.mount;
        let turn = wheel_rotation(self.state.steer_angle, self.state.angle - self.state.spin * lag);
        let lift = rotation * Vec3::Y * self.state.compression;
        Affine3A::from_rotation_translation(rotation * turn, position + lift)
    }

    /// Forgets the ground, for a wheel that has come off or is no longer simulated.
    pub fn leave_ground(&mut self) {
        self.ground = None;
        self.state.contact = None;
    }
}
