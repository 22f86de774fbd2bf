//! Keeps a wheel from rolling into a wall, or into an edge that is too high to climb.

use super::body::{ConstraintAxis, SolverBody};
use crate::DynamicBody;
use crate::wheel::Wheel;

/// A speculative contact between a wheel and its barrier. It only pushes, and has no friction.
pub struct BarrierConstraint {
    /// The wheel's index in the vehicle's list.
    wheel_index: usize,
    /// Away from the barrier.
    axis: ConstraintAxis,
    /// The speed along the axis at which the tread just reaches the barrier at the end of the tick.
    min_speed: f32,
    /// The impulse so far in this tick.
    impulse: f32,
}

impl BarrierConstraint {
    /// Returns `None` if nothing stands in the wheel's way.
    pub fn new(
        wheel_index: usize,
        wheel: &Wheel,
        chassis: &DynamicBody,
        body: &SolverBody,
        tick_delta: f32,
    ) -> Option<Self> {
        let barrier = wheel.barrier?;
        // The push acts at the height of the centre of mass. Lower down it would trip the vehicle
        // and throw its tail into the air, where a real wheel and its suspension would give way.
        let arm = (wheel.mount.position - chassis.center_of_mass).with_y(0.0);
        let axis = body.axis(barrier.normal, (chassis.state.rotation * arm).cross(barrier.normal));
        let min_speed = barrier.speed - barrier.gap / tick_delta;
        (axis.inverse_mass > 0.0).then_some(Self { wheel_index, axis, min_speed, impulse: 0.0 })
    }

    pub fn solve(&mut self, body: &mut SolverBody) {
        let correction = (self.min_speed - body.speed_along(&self.axis)) / self.axis.inverse_mass;
        let impulse = (self.impulse + correction).max(0.0);
        body.apply_along(&self.axis, impulse - self.impulse);
        self.impulse = impulse;
    }

    /// Writes the impulse of the whole tick into the wheel's barrier.
    pub fn store(&self, wheels: &mut [Wheel]) {
        if let Some(barrier) = &mut wheels[self.wheel_index].barrier {
            barrier.impulse = self.impulse;
        }
    }
}
