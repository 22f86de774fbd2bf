//! Gathers what a [`ChassisShape`] needs to keep a fast body from passing through a wall or a rigid body.

use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::{Aabb, BodyId, BodyKind, Capsule, Nearby, Query};
use ns_vehicle::{BodyState, ChassisShape, CrashImpulse, DynamicBody, Impulse};
use smallvec::SmallVec;

use super::body;
use crate::mirror::{body_id, body_rid};
use crate::stepper::Space;
use crate::support::convert::ToEngine;

/// A body that moves less than this in a tick is not swept, whatever its size, in metres.
const MIN_MOTION: f32 = 0.1;
/// A body looks for rigid bodies this many ticks ahead. If it finds none, it does not look again
/// until then.
const LOOKOUT_TICKS: u8 = 8;

/// What one body's sweeps keep from tick to tick.
#[derive(Default)]
pub struct Sweep {
    /// The body's shapes. They are read when it gets fast, and again whenever a wall is near.
    hull: Option<ChassisShape>,
    nearby: Nearby,
    /// Where the last look for rigid bodies found none, and for how many more ticks that holds.
    clear_region: Option<(Aabb, u8)>,
}

impl Sweep {
    /// `impulse`, with what it takes to end the tick at the first wall in the body's way. The walls
    /// are where they were on `tick`, if there is one.
    pub fn stop_at_walls(
        &mut self,
        body: &Gd<RigidBody3D>,
        chassis: &DynamicBody,
        impulse: Impulse,
        space: &Space,
        tick: Option<u64>,
        delta: f32,
    ) -> Impulse {
        let moving =
            BodyState { linear: chassis.integrated(impulse, delta).linear, ..chassis.state };
        if moving.linear.length() * delta < MIN_MOTION {
            self.hull = None;
            return impulse;
        }
        let hull = self.hull.get_or_insert_with(|| hull_of(body, space));
        if !hull.needs_sweep(&moving, delta) {
            return impulse;
        }
        let query = Query { tick, ..query_for(chassis, hull.swept_bounds(&moving, delta)) };
        space.collision().gather(&query, &mut self.nearby);
        if !hull.may_hit_wall(&moving, &self.nearby, delta) {
            return impulse;
        }
        *hull = hull_of(body, space);
        hull.stop_at_walls(chassis, impulse, &self.nearby, delta)
    }

    /// Trades momentum with the rigid bodies that the body would get deep into in this tick. Call it
    /// after [`Self::stop_at_walls`], with the impulse that that returned.
    pub fn hit_bodies(
        &mut self,
        body: &Gd<RigidBody3D>,
        chassis: &DynamicBody,
        impulse: Impulse,
        space: &Space,
        delta: f32,
    ) {
        let Some(hull) = &mut self.hull else {
            self.clear_region = None;
            return;
        };
        let moving =
            BodyState { linear: chassis.integrated(impulse, delta).linear, ..chassis.state };
        // A body that comes the other way may be as fast. If it is faster, it does the sweep.
        let reach = hull.swept_bounds(&moving, 2.0 * delta);
        if let Some((region, ticks_left @ 1..)) = &mut self.clear_region
            && region.contains_local_point(moving.position)
        {
            *ticks_left -= 1;
            return;
        }

        let lookout = hull.swept_bounds(&moving, f32::from(LOOKOUT_TICKS + 2) * delta);
        space.collision().gather(&query_for(chassis, lookout), &mut self.nearby);
        let rigid = self.nearby.bodies().filter(|other| other.kind == BodyKind::Rigid);
        let others: SmallVec<[_; 4]> = rigid
            .filter_map(|other| obstacle(other.id, body, space))
            .filter(|other| ChassisShape::may_hit(&moving, &other.state, delta))
            .collect();
        self.clear_region = others.is_empty().then_some((lookout, LOOKOUT_TICKS - 1));
        if others.is_empty() {
            return;
        }

        space.collision().gather(&query_for(chassis, reach), &mut self.nearby);
        if others.iter().all(|other| self.nearby.body(other.id).is_none()) {
            return;
        }
        *hull = hull_of(body, space);
        let moving = DynamicBody { state: moving, ..*chassis };
        for CrashImpulse { body: other, impulse } in
            hull.hit_bodies(&moving, &others, &self.nearby, delta)
        {
            strike(chassis.id, -impulse);
            if others.iter().any(|it| it.id == other && it.mass.is_finite()) {
                strike(other, impulse);
            }
        }
    }
}

fn query_for(chassis: &DynamicBody, region: Aabb) -> Query {
    let mover = Capsule::sphere(chassis.center(), 0.0);
    Query { mover, region, body: chassis.id, mask: chassis.mask, triggers: false, tick: None }
}

/// The rigid body `id`, as it answers a blow from `own`.
fn obstacle(id: BodyId, own: &Gd<RigidBody3D>, space: &Space) -> Option<DynamicBody> {
    let other = body::other(id, space)?;
    // The engine does not move a body for one that is not in its mask.
    let gives_way = other.mask & own.get_collision_layer() != 0;
    let server = PhysicsServer3D::singleton();
    let locks = body::LINEAR_AXES.map(|axis| server.body_is_axis_locked(body_rid(id), axis));
    let mass = if gives_way { other.mass } else { f32::INFINITY };
    Some(DynamicBody { mass, linear_locks: locks.into(), ..other })
}

/// Changes a body's velocity at once, so that a vehicle which is stepped later in this tick does not
/// solve the same crash again.
fn strike(id: BodyId, impulse: glam::Vec3) {
    if let Some(mut state) = PhysicsServer3D::singleton().body_get_direct_state(body_rid(id)) {
        state.apply_central_impulse_ex().impulse(impulse.to_engine()).done();
    }
}

/// The shapes and the surface of `body`.
pub fn hull_of(body: &Gd<RigidBody3D>, space: &Space) -> ChassisShape {
    let material = body.get_physics_material_override();
    let (friction, bounce) = material.map_or((1.0, 0.0), |it| (it.get_friction(), it.get_bounce()));
    ChassisShape::new(space.collision().convex_shapes(body_id(body.get_rid())), friction, bounce)
}
