//! The three directions in which the ground pushes a wheel: forwards, to the right, and out of the
//! ground. They are three rows of the Jacobian, and each has one lane of a SIMD vector.
//!
//! Only sums and products are taken in lanes, so the results have the same bits on every platform.

use glam::{Vec2, Vec3};
use ns_collision::Impulse;
use wide::f32x4;

use super::body::SolverBody;
use super::lanes::{from_lanes, multiply, to_lanes, transpose};

/// How one contact point is tied to the body. In its velocities and impulses, x is forwards along the
/// wheel, y is to its right, and z is along the ground's normal. The default touches nothing.
#[derive(Default)]
pub struct ContactFrame {
    /// From the centre of mass to the contact point.
    arm: Vec3,
    /// The three directions, in world space.
    directions: [f32x4; 3],
    /// The matrices that turn the body's linear and angular velocity into that of the contact.
    from_linear: [f32x4; 3],
    from_angular: [f32x4; 3],
    /// The matrices that turn an impulse at the contact into a change of the body's velocities.
    linear_response: [f32x4; 3],
    angular_response: [f32x4; 3],
    ground_velocity: f32x4,
    /// The speed in each direction that a unit impulse in the same direction adds.
    pub inverse_mass: Vec3,
    /// The velocity along the ground that a unit impulse along the normal adds.
    pub normal_coupling: Vec2,
}

impl ContactFrame {
    /// The contact at `point`, on ground that moves at `ground_velocity` in world space.
    #[inline]
    pub fn new(
        body: &SolverBody,
        point: Vec3,
        directions: [Vec3; 3],
        ground_velocity: Vec3,
    ) -> Self {
        let arm = point - body.center;
        let directions = directions.map(to_lanes);
        let from_linear @ [x, y, z] = transpose(directions);
        // The cross product of the arm with each direction.
        let from_angular = [z * arm.y - y * arm.z, x * arm.z - z * arm.x, y * arm.x - x * arm.y];
        let linear_response = directions.map(|direction| body.linear_response(direction));
        let angular_response = transpose(from_angular).map(|axis| body.angular_response(axis));

        // The contact's change of velocity for a unit impulse in one direction.
        let response = |index: usize| {
            let from_push = multiply(&from_linear, linear_response[index]);
            from_lanes(from_push + multiply(&from_angular, angular_response[index]))
        };
        let normal_response = response(2);
        Self {
            arm,
            directions,
            from_linear,
            from_angular,
            linear_response,
            angular_response,
            ground_velocity: multiply(&from_linear, to_lanes(ground_velocity)),
            inverse_mass: Vec3::new(response(0).x, response(1).y, normal_response.z),
            normal_coupling: normal_response.truncate(),
        }
    }

    /// The body's velocity over the ground, at the contact.
    #[inline]
    pub fn velocity(&self, body: &SolverBody) -> Vec3 {
        let linear = multiply(&self.from_linear, body.linear_velocity) - self.ground_velocity;
        from_lanes(linear + multiply(&self.from_angular, body.angular_velocity))
    }

    /// Changes the body's velocities by an impulse at the contact. The solver adds each contact to
    /// [`SolverBody::total_impulse`] only once, at the end of the sub-step.
    #[inline]
    pub fn apply(&self, body: &mut SolverBody, impulse: Vec3) {
        body.linear_velocity += multiply(&self.linear_response, to_lanes(impulse));
        body.angular_velocity += multiply(&self.angular_response, to_lanes(impulse));
    }

    /// Turns a vector along the contact's directions into one in world space.
    #[inline]
    pub fn to_world(&self, vector: Vec3) -> Vec3 {
        from_lanes(multiply(&self.directions, to_lanes(vector)))
    }

    /// Turns a vector in world space into one along the contact's directions.
    #[inline]
    pub fn to_local(&self, vector: Vec3) -> Vec3 {
        from_lanes(multiply(&self.from_linear, to_lanes(vector)))
    }

    /// What an impulse at the contact is to the body, in world space.
    #[inline]
    pub fn impulse_on_body(&self, impulse: Vec3) -> Impulse {
        let linear = self.to_world(impulse);
        Impulse { linear, angular: self.arm.cross(linear) }
    }
}
