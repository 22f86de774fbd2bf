//! The pose and the velocity of a rigid body, on the wire and between two snapshots.

use glam::{Quat, Vec3};
use ns_core::Sample;

use crate::quantize::Scale;
use crate::{Frame, Layout};

const POSITION: Scale = Layout::BODY_POSITION;
const ROTATION: Scale = Scale(32_768.0);
const VELOCITY: Scale = Layout::BODY_VELOCITY;
/// A body that has gone this much farther than its velocities allow was teleported, in metres.
const TELEPORT_DISTANCE: f32 = 2.0;

/// Where a body is, and how it moves. It turns about its centre of mass, which moves in a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KinematicState {
    /// The position of its origin.
    pub position: Vec3,
    /// Its orientation.
    pub rotation: Quat,
    /// The velocity of its centre of mass.
    pub linear: Vec3,
    /// Its angular velocity.
    pub angular: Vec3,
    /// Its centre of mass, in its own space.
    pub center_of_mass: Vec3,
}

impl KinematicState {
    /// How many words of a frame the state takes.
    pub const WORDS: usize = 16;

    /// The state as the first words of a frame with [`Layout::Body`].
    pub fn pack(&self) -> impl Iterator<Item = i32> + use<> {
        (VELOCITY.pack_vector(self.linear).into_iter())
            .chain(POSITION.pack_vector(self.position))
            .chain(ROTATION.pack_rotation(self.rotation))
            .chain(VELOCITY.pack_vector(self.angular))
            .chain(POSITION.pack_vector(self.center_of_mass))
    }

    /// Reads the state from the first words of a frame.
    pub fn unpack(frame: &Frame) -> Self {
        Self {
            linear: VELOCITY.unpack_vector(frame.words_at(0)),
            position: POSITION.unpack_vector(frame.words_at(3)),
            rotation: ROTATION.unpack_rotation(frame.words_at(6)),
            angular: VELOCITY.unpack_vector(frame.words_at(10)),
            center_of_mass: POSITION.unpack_vector(frame.words_at(13)),
        }
    }

    /// Extrapolates: returns the body as its velocities leave it after `seconds`.
    #[must_use]
    pub fn ahead(&self, seconds: f32) -> Self {
        let rotation = (Quat::from_scaled_axis(self.angular * seconds) * self.rotation).normalize();
        let swing = self.rotation * self.center_of_mass - rotation * self.center_of_mass;
        Self { position: self.position + self.linear * seconds + swing, rotation, ..*self }
    }

    /// Interpolates: returns the body `fraction` of the way to `other`. The centre of mass moves on a
    /// straight line, and the origin swings round it.
    #[must_use]
    pub fn toward(&self, other: &Self, fraction: f32) -> Self {
        let center_of_mass = self.center_of_mass;
        let rotation = self.rotation.slerp(other.rotation, fraction);
        let offset =
            (self.rotation * center_of_mass).lerp(other.rotation * center_of_mass, fraction);
        let swing = if self.rotation == other.rotation {
            Vec3::ZERO
        } else {
            offset - rotation * center_of_mass
        };
        Self {
            position: self.position.lerp(other.position, fraction) + swing,
            rotation,
            linear: self.linear.lerp(other.linear, fraction),
            angular: self.angular.lerp(other.angular, fraction),
            center_of_mass,
        }
    }

    /// The body at the moment of a sample, with ticks of `delta` seconds. A teleport is not smoothed.
    pub fn at<F: AsRef<Frame>>(sample: &Sample<F>, delta: f32) -> Self {
        let from = Self::unpack(sample.from.as_ref());
        let to = Self::unpack(sample.to.as_ref());
        let seconds = sample.span * delta;
        let reach =
            TELEPORT_DISTANCE + from.max_origin_speed().max(to.max_origin_speed()) * seconds;
        if from.position.distance(to.position) > reach {
            return from.ahead(sample.fraction * seconds);
        }
        let between = from.toward(&to, sample.fraction);
        if sample.beyond > 0.0 { between.ahead(sample.beyond * delta) } else { between }
    }

    /// An upper bound for the speed of the body's origin, which circles the centre of mass.
    fn max_origin_speed(&self) -> f32 {
        self.linear.length() + self.angular.length() * self.center_of_mass.length()
    }
}
