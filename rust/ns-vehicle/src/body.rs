//! A rigid body as the vehicle sees it: the vehicle's own chassis, or another body that it touches.

use glam::{Affine3A, BVec3, Mat3, Quat, Vec3};
use ns_collision::{Aabb, BodyId, Capsule, Impulse, MassProperties, Motion, Query};
use serde::{Deserialize, Serialize};

/// Where a rigid body is and how it moves, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BodyState {
    /// The position of the body's origin.
    pub position: Vec3,
    /// The body's orientation.
    pub rotation: Quat,
    /// The linear velocity of the centre of mass.
    pub linear: Vec3,
    /// The angular velocity.
    pub angular: Vec3,
}

impl BodyState {
    /// Whether every number is finite, and the rotation is a unit quaternion.
    pub fn is_valid(&self) -> bool {
        [self.position, self.linear, self.angular].iter().all(|vector| vector.is_finite())
            && self.rotation.is_normalized()
    }

    /// Whether the body has no velocity at all, as when it sleeps.
    pub fn is_at_rest(&self) -> bool {
        self.linear == Vec3::ZERO && self.angular == Vec3::ZERO
    }

    /// The same pose, with no velocity.
    #[must_use]
    pub fn stopped(&self) -> Self {
        Self { linear: Vec3::ZERO, angular: Vec3::ZERO, ..*self }
    }

    /// From the body's space to the world's.
    pub fn pose(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation, self.position)
    }

    /// Where the body's velocities take it in `seconds`.
    #[must_use]
    pub fn extrapolated(&self, seconds: f32) -> Self {
        ns_net::KinematicState::from(*self).ahead(seconds).into()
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

impl From<&Motion> for BodyState {
    /// The state of a body whose centre of mass is at its origin.
    fn from(motion: &Motion) -> Self {
        let Motion { pose, linear, angular, .. } = *motion;
        Self { position: pose.translation.into(), rotation: motion.rotation(), linear, angular }
    }
}

/// The fractions of a body's velocities that are taken away in each second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damping {
    /// For the linear velocity.
    pub linear: f32,
    /// For the angular velocity.
    pub angular: f32,
}

impl std::ops::Sub for Damping {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

/// A rigid body with its mass properties and all else that is needed to integrate it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DynamicBody {
    /// The pose and the velocities at the start of the tick.
    pub state: BodyState,
    /// In kilograms, above zero.
    pub mass: f32,
    /// In the body's space.
    pub center_of_mass: Vec3,
    /// In the body's space.
    pub inverse_inertia: Mat3,
    /// The acceleration that the physics engine will add during the tick.
    pub gravity: Vec3,
    /// The damping that the physics engine will apply during the tick.
    pub damping: Damping,
    /// The world's axes along which the body cannot move.
    pub linear_locks: BVec3,
    /// The world's axes about which the body cannot turn.
    pub angular_locks: BVec3,
    /// The body's id in the collision scene.
    pub id: BodyId,
    /// The layers that the body collides with, and that its wheels roll on.
    pub mask: u32,
    /// Whether the body may be put to sleep.
    pub can_sleep: bool,
    /// Whether the physics engine has stopped integrating the body.
    pub is_asleep: bool,
}

impl Default for DynamicBody {
    /// A car-sized box at the origin.
    fn default() -> Self {
        Self::solid_box(1200.0, Vec3::new(1.8, 1.0, 4.2))
    }
}

impl DynamicBody {
    /// Another body that a vehicle has come near, from what the collision scene knows of it.
    pub fn new(id: BodyId, properties: &MassProperties, motion: &Motion) -> Self {
        let origin = BodyState::from(motion);
        let linear = motion.velocity_at(origin.position + origin.rotation * properties.center);
        Self {
            state: BodyState { linear, ..origin },
            mass: properties.mass,
            center_of_mass: properties.center,
            inverse_inertia: properties.inverse_inertia,
            id,
            mask: properties.mask,
            ..Self::default()
        }
    }

    /// A box of uniform density, at rest at the origin, under standard gravity.
    pub fn solid_box(mass: f32, size: Vec3) -> Self {
        let squares = size * size;
        let inertia = (squares.element_sum() - squares) * mass / 12.0;
        Self {
            state: BodyState::default(),
            mass,
            center_of_mass: Vec3::ZERO,
            inverse_inertia: Mat3::from_diagonal(inertia.recip()),
            gravity: Vec3::NEG_Y * crate::STANDARD_GRAVITY,
            damping: Damping::default(),
            linear_locks: BVec3::FALSE,
            angular_locks: BVec3::FALSE,
            id: BodyId(0),
            mask: u32::MAX,
            can_sleep: false,
            is_asleep: false,
        }
    }

    /// `query`, limited to what this body collides with.
    pub fn filtered(&self, query: Query) -> Query {
        Query { body: self.id, mask: self.mask, ..query }
    }

    /// The query for the solids in `region` that this body collides with, as seen from `center`.
    pub fn query_region(&self, center: Vec3, region: Aabb) -> Query {
        let mover = Capsule::sphere(center, 0.0);
        Query { mover, region, body: self.id, mask: self.mask, triggers: false, tick: None }
    }

    /// The centre of mass in world space.
    pub fn center(&self) -> Vec3 {
        self.to_world(self.center_of_mass)
    }

    /// Turns a point in the body's space into one in world space.
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.state.position + self.state.rotation * point
    }

    /// The body's velocity at a point in world space.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.state.linear + self.state.angular.cross(point - self.center())
    }

    /// The body's pose and velocities, as the collision scene keeps them.
    pub fn motion(&self) -> Motion {
        let linear = self.velocity_at(self.state.position);
        Motion { linear, angular: self.state.angular, ..Motion::at(self.state.pose()) }
    }

    /// Where the body was one tick of `delta` seconds ago, going by its velocities.
    pub fn before_last_tick(&self, delta: f32) -> BodyState {
        let moving =
            ns_net::KinematicState { center_of_mass: self.center_of_mass, ..self.state.into() };
        moving.ahead(-delta).into()
    }

    /// Changes the body's velocities at once.
    pub fn apply_impulse(&mut self, impulse: Impulse) {
        self.state.linear += self.free_linear(impulse.linear) / self.mass;
        self.state.angular += self.world_inverse_inertia() * impulse.angular;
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
        let free_axes = Mat3::from_diagonal(self.free_angular(Vec3::ONE));
        let rotation = free_axes * Mat3::from_quat(self.state.rotation);
        rotation * self.inverse_inertia * rotation.transpose()
    }

    /// The torque in world space that gives an angular acceleration in the body's space, as far as
    /// the axis locks allow.
    pub fn torque_for(&self, acceleration: Vec3) -> Vec3 {
        // Any value for a locked axis makes the matrix invertible, and leaves the free axes alone.
        let locked_axes = Mat3::from_diagonal(Vec3::from(self.angular_locks));
        let inertia = (self.world_inverse_inertia() + locked_axes).inverse();
        let torque = inertia * self.free_angular(self.state.rotation * acceleration);
        // The matrix of a body that cannot turn at all has no inverse.
        if torque.is_finite() { torque } else { Vec3::ZERO }
    }

    /// The body's state with the velocities that a tick's damping and the axis locks leave it.
    pub fn damped(&self, delta: f32) -> BodyState {
        let remaining = |damp: f32| (1.0 - damp * delta).max(0.0);
        BodyState {
            linear: self.free_linear(self.state.linear) * remaining(self.damping.linear),
            angular: self.free_angular(self.state.angular) * remaining(self.damping.angular),
            ..self.state
        }
    }

    /// The body's pose at the start of a tick, with the velocities that it has after `impulse`, damping
    /// and gravity.
    #[inline]
    pub fn accelerated(&self, impulse: Impulse, delta: f32) -> BodyState {
        let start = self.damped(delta);
        let linear =
            self.free_linear(start.linear + impulse.linear / self.mass + self.gravity * delta);
        let angular = start.angular + self.world_inverse_inertia() * impulse.angular;
        BodyState { linear, angular, ..start }
    }

    /// The body's state one tick after `impulse`, if it touches nothing. This is damping followed by
    /// semi-implicit Euler, as in Jolt and GodotPhysics.
    pub fn integrated(&self, impulse: Impulse, delta: f32) -> BodyState {
        let start @ BodyState { linear, angular, .. } = self.accelerated(impulse, delta);
        let rotation = (Quat::from_scaled_axis(angular * delta) * start.rotation).normalize();
        // The body turns about its centre of mass, which swings its origin round.
        let swing = start.rotation * self.center_of_mass - rotation * self.center_of_mass;
        let position = start.position + (linear * delta + swing);
        BodyState { position, rotation, linear, angular }
    }
}
