//! One wheel: how it is sprung, its tyre, and the ground under it.

mod barrier;
mod climb;
mod ground;
mod loose;
mod outlook;
mod suspension;
mod tire;

use glam::{Quat, Vec2, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

pub(crate) use self::barrier::Barrier;
pub use self::climb::Climb;
pub use self::ground::Ground;
pub(crate) use self::ground::{Stance, surface_motion};
pub use self::suspension::SuspensionSettings;
pub use self::tire::TireSettings;
pub(crate) use self::tire::{Grip, PEAK_SLIP};
use crate::{BodyState, Curve};

/// All the settings of one wheel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WheelSetup {
    /// The spring and the wheel.
    pub suspension: SuspensionSettings,
    /// The tyre.
    pub tire: TireSettings,
    /// The share of the grip along the wheel that is left, from its peak (0) to a full slide (1).
    pub longitudinal_curve: Curve,
    /// The same across the wheel.
    pub lateral_curve: Curve,
}

/// Where a wheel's centre rests, in the body's space. It travels along the mount's Y.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "a pose")]
pub struct Mount {
    pub position: Vec3,
    pub rotation: Quat,
}

/// What a wheel's place among the others makes of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Role {
    /// The part of the vehicle's mass that it carries at rest.
    pub mass: f32,
    /// The load that its brakes are sized for, in newtons: its resting load, in at least standard
    /// gravity.
    pub weight: f32,
    /// Its inertia about its axle.
    pub inertia: f32,
    /// It is in the front half.
    pub is_front: bool,
    /// The wheel at the other end of its axle.
    pub partner: Option<usize>,
    /// Its angle at full right lock.
    pub lock: f32,
    /// The engine drives it.
    pub is_driven: bool,
    /// The handbrake holds it.
    pub has_handbrake: bool,
}

/// What the modules ask of a wheel in this tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// Its share of the gearbox's torque.
    pub drive_share: f32,
    /// The most torque that the differential may use to keep it in step with the others.
    pub coupling: f32,
    /// The share of its grip's peak slip at which traction control holds it.
    pub traction_limit: Option<f32>,
    /// The pedal's brake torque.
    pub brake: f32,
    /// The share of its grip's peak slip at which the pedal's brake eases.
    pub brake_limit: Option<f32>,
    /// The handbrake's torque.
    pub handbrake: f32,
    /// The share of its sideways grip that the handbrake takes away.
    pub grip_loss: f32,
    /// The idle lock's brake torque.
    pub hold: f32,
    /// Its anti-roll bar's stiffness, as a share of its spring's.
    pub anti_roll: f32,
}

/// Where and how a tyre touches the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    /// The body under it.
    pub body: BodyId,
    /// In world space, at the start of the tick.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
    /// The surface's grip.
    pub friction: f32,
    /// How hard the tyre presses on it, in newtons.
    pub load: f32,
    /// The tyre's force on the vehicle, forwards and to the right.
    pub force: Vec2,
    /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot).
    pub slip_ratio: f32,
    /// From the wheel's plane to its path, positive when it slides to its right.
    pub slip_angle: f32,
    /// From 0 (gripping) to 1 (well past the peak of its grip).
    pub skid: f32,
    /// What the ground does to the steering, in N·m, positive to the right.
    pub steering_torque: f32,
    /// The spot that a nearly still tyre holds on to, in the ground body's space.
    pub anchor: Option<Vec3>,
}

/// The state of one wheel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WheelState {
    /// It has come off.
    pub detached: bool,
    /// Where it then is, once the vehicle's owner has noted that.
    pub loose: Option<BodyState>,
    /// A torque that the game adds, positive forwards.
    pub drive_torque: f32,
    /// A brake torque that the game adds.
    pub brake_torque: f32,
    /// Positive to the right.
    pub steer_angle: f32,
    /// In rad/s, positive forwards.
    pub spin: f32,
    /// How far it has turned, within one turn.
    pub angle: f32,
    /// How far above its rest it was at the start of the tick.
    pub compression: f32,
    /// What the brakes and the rolling resistance did in the last sub-step, in N·m.
    pub friction_torque: f32,
    /// What the differential did in the last sub-step, in N·m.
    pub coupling_torque: f32,
    /// `None` in the air.
    pub contact: Option<Contact>,
    /// Where the last tick left it. `None` if it is new or has just been teleported.
    pub climb: Option<Climb>,
}

impl WheelState {
    /// Turns the wheel forwards.
    pub(crate) fn turn(&mut self, angle: f32) {
        self.angle = (self.angle + angle) % std::f32::consts::TAU;
    }

    pub(crate) fn is_finite(&self) -> bool {
        let contact = self.contact.unwrap_or_default();
        let climb = self.climb.unwrap_or_default();
        let numbers = [
            climb.height,
            climb.squash,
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
            && self.loose.is_none_or(|loose| loose.is_sound())
    }
}

/// One wheel of a vehicle.
#[derive(Clone, Debug, Default)]
pub struct Wheel {
    /// Its settings.
    pub setup: WheelSetup,
    /// Its place.
    pub mount: Mount,
    /// Its state.
    pub state: WheelState,
    /// Its duties.
    pub role: Role,
    /// What the modules ask of it.
    pub demand: Demand,
    /// The ground within its reach in this tick.
    pub ground: Option<Ground>,
    /// What stands in its way in this tick.
    pub(crate) barrier: Option<Barrier>,
    /// How far its compression has changed since the last tick.
    pub(crate) sag: f32,
    /// The impulse that it gave that ground in the last step.
    pub reaction: Vec3,
}

impl Wheel {
    /// A default wheel that rests at `position`.
    pub fn at(position: Vec3) -> Self {
        Self { mount: Mount { position, rotation: Quat::IDENTITY }, ..Self::default() }
    }

    /// In metres.
    pub fn radius(&self) -> f32 {
        self.setup.suspension.wheel_radius
    }
}
