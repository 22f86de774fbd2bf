//! Keeps a wheel from rolling into its barrier.

use super::body::{Axis, Body};
use crate::Chassis;
use crate::wheel::Wheel;

/// A contact that only pushes, and has no friction.
pub struct Stop {
    axis: Axis,
    /// The speed away from the barrier at which the tread just reaches it at the end of the tick.
    min_speed: f32,
    /// The impulse so far in this tick.
    impulse: f32,
}

impl Stop {
    /// `None` if nothing stands in the wheel's way. `tick` is the length of the whole tick.
    pub fn new(wheel: &Wheel, chassis: &Chassis, body: &Body, tick: f32) -> Option<Self> {
        let barrier = wheel.barrier?;
        // The push acts at the height of the centre of mass. Lower down it would trip the vehicle
        // and throw its tail into the air, where a real wheel and its suspension would give way.
        let arm = (wheel.mount.position - chassis.center_of_mass).with_y(0.0);
        let axis = body.axis(barrier.normal, (chassis.body.rotation * arm).cross(barrier.normal));
        let min_speed = barrier.speed - barrier.gap / tick;
        (axis.mobility > 0.0).then_some(Self { axis, min_speed, impulse: 0.0 })
    }

    pub fn solve(&mut self, body: &mut Body) {
        let lacking = (self.min_speed - body.speed_along(&self.axis)) / self.axis.mobility;
        let impulse = (self.impulse + lacking).max(0.0);
        body.push_along(&self.axis, impulse - self.impulse);
        self.impulse = impulse;
    }
}
