//! The rigid body that the wheels carry.

use glam::{BVec3, Mat3, Quat, Vec3};
use ns_collision::BodyId;
use serde::{Deserialize, Serialize};

/// Where a rigid body is and how it moves, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BodyState {
    /// The position of its origin.
    pub position: Vec3,
    /// Its orientation.
    pub rotation: Quat,
    /// The velocity of its centre of mass.
    pub linear: Vec3,
    /// Its angular velocity.
    pub angular: Vec3,
}

impl BodyState {
    /// Whether every number is finite, and the rotation is one.
    pub fn is_sound(&self) -> bool {
        [self.position, self.linear, self.angular].iter().all(|vector| vector.is_finite())
            && self.rotation.is_normalized()
    }

    /// Where its velocities take it in `seconds`.
    #[must_use]
    pub fn ahead(&self, seconds: f32) -> Self {
        ns_net::Moving::from(*self).ahead(seconds).into()
    }

    /// The direction of the nose.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// The direction of the roof.
    pub fn up(&self) -> Vec3 {
        self.rotation * Vec3::Y
    }

    /// The direction of the right-hand side.
    pub fn right(&self) -> Vec3 {
        self.rotation * Vec3::X
    }
}

/// A push on a body, about its centre of mass, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Impulse {
    /// In N·s.
    pub linear: Vec3,
    /// In N·m·s.
    pub angular: Vec3,
}

impl Impulse {
    /// Whether every number is finite.
    pub fn is_finite(&self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }
}

/// What a step needs to know of the rigid body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chassis {
    /// Its pose and velocities at the start of the tick.
    pub body: BodyState,
    /// In kilograms, above zero.
    pub mass: f32,
    /// In the body's space.
    pub center_of_mass: Vec3,
    /// In the body's space.
    pub inverse_inertia: Mat3,
    /// The acceleration that its owner will add during the tick.
    pub gravity: Vec3,
    /// The share of its velocity that its owner takes away in each second.
    pub linear_damp: f32,
    /// The same for its angular velocity.
    pub angular_damp: f32,
    /// The world's axes along which it cannot move.
    pub linear_locks: BVec3,
    /// The world's axes about which it cannot turn.
    pub angular_locks: BVec3,
    /// Its own body in the world, which the wheels ignore.
    pub id: BodyId,
    /// The layers that the wheels roll on.
    pub mask: u32,
    /// Whether its owner lets it sleep.
    pub can_sleep: bool,
    /// Whether its owner has stopped integrating it.
    pub is_asleep: bool,
}

impl Default for Chassis {
    /// A car-sized box at the origin.
    fn default() -> Self {
        Self::solid_box(1200.0, Vec3::new(1.8, 1.0, 4.2))
    }
}

impl Chassis {
    /// An even box at rest at the origin, under standard gravity.
    pub fn solid_box(mass: f32, size: Vec3) -> Self {
        let squares = size * size;
        let inertia = (squares.element_sum() - squares) * mass / 12.0;
        Self {
            body: BodyState::default(),
            mass,
            center_of_mass: Vec3::ZERO,
            inverse_inertia: Mat3::from_diagonal(inertia.recip()),
            gravity: Vec3::NEG_Y * crate::STANDARD_GRAVITY,
            linear_damp: 0.0,
            angular_damp: 0.0,
            linear_locks: BVec3::FALSE,
            angular_locks: BVec3::FALSE,
            id: BodyId(0),
            mask: u32::MAX,
            can_sleep: false,
            is_asleep: false,
        }
    }

    /// The centre of mass in world space.
    pub fn center(&self) -> Vec3 {
        self.to_world(self.center_of_mass)
    }

    /// A point of the body in world space.
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.body.position + self.body.rotation * point
    }

    /// The body's velocity at a point in world space.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.body.linear + self.body.angular.cross(point - self.center())
    }

    /// The part of a linear velocity or impulse that the axis locks allow.
    pub fn free_linear(&self, vector: Vec3) -> Vec3 {
        Vec3::select(self.linear_locks, Vec3::ZERO, vector)
    }

    /// The part of an angular velocity or impulse that the axis locks allow.
    pub fn free_angular(&self, vector: Vec3) -> Vec3 {
        Vec3::select(self.angular_locks, Vec3::ZERO, vector)
    }

    /// The part of `impulse` that the axis locks allow. GodotPhysics would let a torque about a
    /// locked axis turn the body about the others.
    pub fn free_impulse(&self, impulse: Impulse) -> Impulse {
        Impulse {
            linear: self.free_linear(impulse.linear),
            angular: self.free_angular(impulse.angular),
        }
    }

    /// The inverse inertia in world space. It is zero about a locked axis.
    pub fn world_inverse_inertia(&self) -> Mat3 {
        let free = Mat3::from_diagonal(self.free_angular(Vec3::ONE));
        let rotation = free * Mat3::from_quat(self.body.rotation);
        rotation * self.inverse_inertia * rotation.transpose()
    }

    /// The torque in world space that gives an angular acceleration in the body's space, as far as
    /// the axis locks allow.
    pub fn torque_for(&self, acceleration: Vec3) -> Vec3 {
        // Any value for a locked axis makes the matrix invertible, and leaves the free axes alone.
        let locked = Mat3::from_diagonal(Vec3::from(self.angular_locks));
        let inertia = (self.world_inverse_inertia() + locked).inverse();
        let torque = inertia * self.free_angular(self.body.rotation * acceleration);
        // A body that cannot turn has no inverse.
        if torque.is_finite() { torque } else { Vec3::ZERO }
    }

    /// The body with the velocities that a tick's damping and the axis locks leave it.
    pub fn damped(&self, delta: f32) -> BodyState {
        let kept = |damp: f32| (1.0 - damp * delta).max(0.0);
        BodyState {
            linear: self.free_linear(self.body.linear) * kept(self.linear_damp),
            angular: self.free_angular(self.body.angular) * kept(self.angular_damp),
            ..self.body
        }
    }

    /// The body one tick later, if it touches nothing: damping and then semi-implicit Euler, as in
    /// Jolt and Godot.
    pub fn advanced(&self, impulse: Impulse, delta: f32) -> BodyState {
        let damped = self.damped(delta);
        let linear =
            self.free_linear(damped.linear + impulse.linear / self.mass + self.gravity * delta);
        let angular = damped.angular + self.world_inverse_inertia() * impulse.angular;
        let rotation = (Quat::from_scaled_axis(angular * delta) * self.body.rotation).normalize();
        let swing = self.body.rotation * self.center_of_mass - rotation * self.center_of_mass;
        let position = self.body.position + (linear * delta + swing);
        BodyState { position, rotation, linear, angular }
    }
}
