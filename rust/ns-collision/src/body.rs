//! A body: what it is made of, and how it moves.

use glam::{Affine3A, Mat3, Vec3};
use serde::{Deserialize, Serialize};

/// Identifies a body within its [`Scene`](crate::Scene).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct BodyId(pub u64);

/// What moves a body, and whether it is solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BodyKind {
    /// Level geometry. A game may still move it.
    #[default]
    Static,
    /// Moved by the game, such as a lift or a door.
    Kinematic,
    /// Moved by the physics engine.
    Rigid,
    /// Moved by a character controller, which gives way to other characters.
    Character,
    /// An area. A mover notices it, and passes through it.
    Trigger,
}

/// Where a body is on one tick, and how its surface moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// From the body's space to the world's. It may scale and shear.
    pub pose: Affine3A,
    /// The velocity of the body's origin.
    pub linear: Vec3,
    /// The angular velocity, in world space.
    pub angular: Vec3,
    /// The velocity of a conveyor belt. A belt carries what touches it, while its pose stays the same.
    pub belt_linear: Vec3,
    /// A conveyor belt's angular velocity about the body's origin.
    pub belt_angular: Vec3,
}

impl Motion {
    /// The motion of a body that rests at `pose`.
    pub fn at(pose: Affine3A) -> Self {
        Self { pose, ..Self::default() }
    }

    /// The motion of a body that has gone from `self` to `pose` in `delta` seconds.
    #[must_use]
    pub fn moved_to(&self, pose: Affine3A, delta: f32) -> Self {
        if pose == self.pose || delta <= 0.0 {
            return Self { pose, linear: Vec3::ZERO, angular: Vec3::ZERO, ..*self };
        }
        let linear = Vec3::from(pose.translation - self.pose.translation) / delta;
        if pose.matrix3 == self.pose.matrix3 {
            return Self { pose, linear, angular: Vec3::ZERO, ..*self };
        }
        let turn = Self::at(pose).rotation() * self.rotation().inverse();
        let shortest_turn = if turn.w < 0.0 { -turn } else { turn };
        Self { pose, linear, angular: shortest_turn.to_scaled_axis() / delta, ..*self }
    }

    /// Whether the body or its surface moves.
    pub fn is_moving(&self) -> bool {
        [self.linear, self.angular, self.belt_linear, self.belt_angular] != [Vec3::ZERO; 4]
    }

    /// The pose's rotation, without its scale.
    pub fn rotation(&self) -> glam::Quat {
        let rotation = self.pose.to_scale_rotation_translation().1.normalize();
        // A body scaled to nothing has no rotation.
        if rotation.is_finite() { rotation } else { glam::Quat::IDENTITY }
    }

    /// The velocity of the surface at a point in world space, a conveyor's included.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear + self.angular.cross(self.arm_to(point)) + self.belt_velocity_at(point)
    }

    /// The part of [`Self::velocity_at`] that comes from a conveyor belt.
    pub fn belt_velocity_at(&self, point: Vec3) -> Vec3 {
        self.belt_linear + self.belt_angular.cross(self.arm_to(point))
    }

    fn arm_to(&self, point: Vec3) -> Vec3 {
        point - Vec3::from(self.pose.translation)
    }
}

/// What a body is, apart from its shapes and its motion.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyProperties {
    /// What moves it.
    pub kind: BodyKind,
    /// The layers that it is on.
    pub layer: u32,
    /// The friction of its surface. The default is 1.
    pub friction: f32,
    /// The bodies that pass through it. Of two bodies, it is enough that one lists the other.
    pub exceptions: Vec<BodyId>,
}

impl BodyProperties {
    /// A body on the first layer, with the default friction and no exceptions.
    pub fn new(kind: BodyKind) -> Self {
        Self { kind, layer: 1, friction: 1.0, exceptions: Vec::new() }
    }
}

/// A body that a search found, as it was on the tick that was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NearBody {
    /// Which body it is.
    pub id: BodyId,
    /// What moves it.
    pub kind: BodyKind,
    /// The friction of its surface. The default is 1.
    pub friction: f32,
    /// Its pose and velocities.
    pub motion: Motion,
}

/// What a contact needs to know of a rigid body, apart from its motion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    /// The mass, in kilograms.
    pub mass: f32,
    /// The centre of mass, measured from the body's origin along its own axes.
    pub center: Vec3,
    /// The inverse of the inertia tensor, about the body's own axes.
    pub inverse_inertia: Mat3,
    /// The coefficient of restitution, from 0 to 1.
    pub bounce: f32,
    /// The layers that the body collides with.
    pub mask: u32,
}

/// A change of a rigid body's momentum, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Impulse {
    /// In N·s.
    pub linear: Vec3,
    /// About the centre of mass, in N·m·s.
    pub angular: Vec3,
}

impl std::ops::AddAssign for Impulse {
    fn add_assign(&mut self, other: Self) {
        self.linear += other.linear;
        self.angular += other.angular;
    }
}

impl Impulse {
    /// Both parts, multiplied by `factor`.
    #[must_use]
    pub fn scaled(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }

    /// Whether every number is finite.
    pub fn is_finite(&self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }
}
