//! A body: what it is made of, and how it moves.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use crate::Shape;

/// Names a body within its [`Scene`](crate::Scene).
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
    /// A character, which gives way to other characters.
    Character,
    /// An area: it is noticed, and stops nothing.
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
    /// A conveyor's velocity: it carries what touches it, while the pose stays.
    pub belt_linear: Vec3,
    /// A conveyor's angular velocity about the body's origin.
    pub belt_angular: Vec3,
}

impl Motion {
    /// At rest at `pose`.
    pub fn at(pose: Affine3A) -> Self {
        Self { pose, ..Self::default() }
    }

    /// At `pose`, with the velocities that brought it there from `self` in `delta` seconds.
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

    /// The part of [`Self::velocity_at`] that does not show in the pose.
    pub fn belt_velocity_at(&self, point: Vec3) -> Vec3 {
        self.belt_linear + self.belt_angular.cross(self.arm_to(point))
    }

    fn arm_to(&self, point: Vec3) -> Vec3 {
        point - Vec3::from(self.pose.translation)
    }
}

/// One shape of a body.
#[derive(Clone)]
pub struct Collider {
    /// Its number on the body. Disabled shapes leave gaps.
    pub index: u32,
    /// The geometry, which many colliders may share.
    pub shape: Arc<Shape>,
    /// From the shape's space to the body's.
    pub transform: Affine3A,
}

/// What a body is, apart from its shapes and its motion.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyProperties {
    /// What moves it.
    pub kind: BodyKind,
    /// The layers that it is on.
    pub layer: u32,
    /// The grip of its surface; a plain body has 1.
    pub friction: f32,
    /// Bodies that pass through it. An entry on either side is enough.
    pub exceptions: Vec<BodyId>,
}

impl BodyProperties {
    /// A plain body on the first layer.
    pub fn new(kind: BodyKind) -> Self {
        Self { kind, layer: 1, friction: 1.0, exceptions: Vec::new() }
    }
}
