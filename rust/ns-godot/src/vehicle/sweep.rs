//! Gathers what [`Hull::stop_at_walls`] needs to keep a fast body from passing through a wall.

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_collision::{Capsule, Nearby, Query, World};
use ns_vehicle::{BodyState, Chassis, Hull, Impulse};

use crate::collision::body_id;
use crate::stepper::Space;

/// A body that moves less than this in a tick is not swept, whatever its size, in metres.
const MIN_MOTION: f32 = 0.1;

/// What one body's sweeps keep from tick to tick.
#[derive(Default)]
pub struct Sweep {
    /// The body's shapes. They are read when it gets fast, and again whenever a wall is near.
    hull: Option<Hull>,
    nearby: Nearby,
}

impl Sweep {
    /// `impulse`, with what it takes to end the tick at the first wall in the body's way. The walls
    /// are where they were on `tick`, if there is one.
    pub fn stop_at_walls(
        &mut self,
        body: &Gd<RigidBody3D>,
        chassis: &Chassis,
        impulse: Impulse,
        space: &Space,
        tick: Option<u64>,
        delta: f32,
    ) -> Impulse {
        let moving = BodyState { linear: chassis.advanced(impulse, delta).linear, ..chassis.body };
        if moving.linear.length() * delta < MIN_MOTION {
            self.hull = None;
            return impulse;
        }
        let hull = self.hull.get_or_insert_with(|| hull_of(body, space));
        if !hull.needs_sweep(&moving, delta) {
            return impulse;
        }
        let query = Query {
            mover: Capsule::sphere(chassis.center(), 0.0),
            region: hull.reach(&moving, delta),
            body: chassis.id,
            mask: chassis.mask,
            triggers: false,
            tick,
        };
        space.collision().gather(&query, &mut self.nearby);
        if !hull.may_meet_wall(&moving, &self.nearby, delta) {
            return impulse;
        }
        *hull = hull_of(body, space);
        hull.stop_at_walls(chassis, impulse, &self.nearby, delta)
    }
}

/// The shapes and the surface of `body`.
pub fn hull_of(body: &Gd<RigidBody3D>, space: &Space) -> Hull {
    let material = body.get_physics_material_override();
    let (friction, bounce) = material.map_or((1.0, 0.0), |it| (it.get_friction(), it.get_bounce()));
    Hull::new(space.collision().convexes(body_id(body.get_rid())), friction, bounce)
}
