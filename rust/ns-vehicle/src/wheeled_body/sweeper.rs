//! Decides when a body needs the [sweep](crate::sweep), and gathers what the sweep needs.
//!
//! Reading shapes and sweeping them is slow and allocates, so a series of cheap tests comes first.

use ns_collision::{Aabb, BodyId, BodyKind, Capsule, Impulse, Nearby, Query};
use smallvec::SmallVec;

use super::{EngineBody, PhysicsSpace, StepContext};
use crate::{BodyState, ChassisShape, DynamicBody};

/// A body that moves less than this in a tick is not swept, whatever its size, in metres.
const MIN_MOTION: f32 = 0.1;
/// A body looks for rigid bodies this many ticks ahead. If it finds none, it does not look again
/// until then.
const LOOK_AHEAD_TICKS: u8 = 8;

/// What one body's sweeps keep from tick to tick.
#[derive(Default)]
pub(super) struct Sweeper {
    /// The body's shape, while it is fast. It is read again whenever there is something to hit.
    shape: Option<ChassisShape>,
    nearby: Nearby,
    /// Where the last look for rigid bodies found none, and for how many more ticks that holds.
    clear_region: Option<(Aabb, u8)>,
}

impl Sweeper {
    /// Adds to `impulse` what it takes to end the tick at the first wall in the body's way.
    pub fn stop_at_walls(
        &mut self,
        engine: &impl EngineBody,
        chassis: &DynamicBody,
        impulse: Impulse,
        StepContext { space, delta, past_tick }: StepContext,
    ) -> Impulse {
        let state = with_new_velocity(chassis, impulse, delta);
        if state.linear.length() * delta < MIN_MOTION {
            self.shape = None;
            return impulse;
        }
        let read_shape = || engine.shape(space.convex_shapes(chassis.id));
        let shape = self.shape.get_or_insert_with(read_shape);
        if !shape.needs_sweep(&state, delta) {
            return impulse;
        }
        let query = query_for(chassis, shape.swept_bounds(&state, delta));
        space.gather(&Query { tick: past_tick, ..query }, &mut self.nearby);
        if !shape.may_hit_wall(&state, &self.nearby, delta) {
            return impulse;
        }
        *shape = read_shape();
        shape.stop_at_walls(chassis, impulse, &self.nearby, delta)
    }

    /// Exchanges momentum with the rigid bodies that the body would get deep into in this tick. Call
    /// it after [`Self::stop_at_walls`], with the impulse which that returned.
    pub fn hit_bodies(
        &mut self,
        engine: &impl EngineBody,
        chassis: &DynamicBody,
        impulse: Impulse,
        StepContext { space, delta, .. }: StepContext,
    ) {
        let Some(shape) = &mut self.shape else {
            self.clear_region = None;
            return;
        };
        let state = with_new_velocity(chassis, impulse, delta);
        if let Some((region, ticks_left @ 1..)) = &mut self.clear_region
            && region.contains_local_point(state.position)
        {
            *ticks_left -= 1;
            return;
        }

        // Look several ticks ahead for rigid bodies that are closing fast.
        let far_region = shape.swept_bounds(&state, f32::from(LOOK_AHEAD_TICKS + 2) * delta);
        space.gather(&query_for(chassis, far_region), &mut self.nearby);
        let rigid_bodies = self.nearby.bodies().filter(|body| body.kind == BodyKind::Rigid);
        let others: SmallVec<[_; 4]> = rigid_bodies
            .filter_map(|body| as_obstacle(body.id, engine.layer(), space))
            .filter(|other| ChassisShape::may_hit(&state, &other.state, delta))
            .collect();
        self.clear_region = others.is_empty().then_some((far_region, LOOK_AHEAD_TICKS - 1));
        if others.is_empty() {
            return;
        }

        // See which of them are within reach in this tick. A body that comes the other way may be as
        // fast as this one, which doubles the reach. If it is faster, it does the sweep itself.
        space
            .gather(&query_for(chassis, shape.swept_bounds(&state, 2.0 * delta)), &mut self.nearby);
        if others.iter().all(|other| self.nearby.body(other.id).is_none()) {
            return;
        }

        // The impulses act at once, so that a vehicle which is stepped later in this tick does not
        // solve the same crash again.
        *shape = engine.shape(space.convex_shapes(chassis.id));
        let moving = DynamicBody { state, ..*chassis };
        for crash in shape.hit_bodies(&moving, &others, &self.nearby, delta) {
            space.apply_at_once(chassis.id, -crash.impulse);
            if others.iter().any(|other| other.id == crash.body && other.mass.is_finite()) {
                space.apply_at_once(crash.body, crash.impulse);
            }
        }
    }
}

/// The body at the start of the tick, with the linear velocity that `impulse` will give it.
fn with_new_velocity(chassis: &DynamicBody, impulse: Impulse, delta: f32) -> BodyState {
    BodyState { linear: chassis.integrated(impulse, delta).linear, ..chassis.state }
}

fn query_for(chassis: &DynamicBody, region: Aabb) -> Query {
    chassis.query_region(Capsule::sphere(chassis.center(), 0.0), region)
}

/// The rigid body `id`, as it reacts to a crash with a body on `layer`.
fn as_obstacle(id: BodyId, layer: u32, space: &dyn PhysicsSpace) -> Option<DynamicBody> {
    let other = space.rigid_body(id)?;
    // The engine does not move a body for one that is not in its mask.
    let mass = if other.mask & layer != 0 { other.mass } else { f32::INFINITY };
    Some(DynamicBody { mass, linear_locks: space.linear_locks(id), ..other })
}
