//! Decides when a body needs the sweep of its [`ChassisShape`], and gathers what the sweep needs.
//!
//! Reading shapes and sweeping them is slow and allocates, so a series of cheap tests comes first.

use glam::Vec3;
use ns_collision::{Aabb, BodyId, BodyKind, Impulse, Motion, Nearby, Query};
use ns_vehicle::{BodyState, ChassisShape, DynamicBody};
use smallvec::SmallVec;

use super::{EngineBody, StepContext, WheeledBody};
use crate::WorldSpace;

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
    /// Forgets where there were no rigid bodies, because a rollback has moved them.
    pub fn look_again(&mut self) {
        self.clear_region = None;
    }
}

impl<B: EngineBody + ?Sized> WheeledBody<B> {
    /// Adds to the last step's `impulse` what it takes to end the tick at the first wall in the way.
    pub(super) fn stop_at_walls(&self, impulse: Impulse, context: StepContext) -> Impulse {
        let StepContext { space, delta, past_tick, .. } = context;
        let Sweeper { shape, nearby, .. } = &mut *self.sweeper.borrow_mut();
        let chassis = &self.vehicle.borrow().chassis;
        let state = with_new_velocity(chassis, impulse, delta);
        if state.linear.length() * delta < MIN_MOTION {
            *shape = None;
            return impulse;
        }
        let shape = shape.get_or_insert_with(|| self.shape(space));
        if !shape.needs_sweep(&state, delta) {
            return impulse;
        }
        let query = chassis.query_region(chassis.center(), shape.swept_bounds(&state, delta));
        space.gather(&Query { tick: past_tick, ..query }, nearby);
        if !shape.may_hit_wall(&state, nearby, delta) {
            return impulse;
        }
        *shape = self.shape(space);
        shape.stop_at_walls(chassis, impulse, nearby, delta)
    }

    /// Exchanges momentum with the rigid bodies that the body would get deep into in this tick. Call
    /// it after [`Self::stop_at_walls`], with the impulse which that returned.
    pub(super) fn hit_bodies(&self, impulse: Impulse, context: StepContext) {
        let StepContext { space, delta, .. } = context;
        let Sweeper { shape, nearby, clear_region } = &mut *self.sweeper.borrow_mut();
        let Some(shape) = shape else {
            *clear_region = None;
            return;
        };
        let chassis = &self.vehicle.borrow().chassis;
        let state = with_new_velocity(chassis, impulse, delta);
        if let Some((region, ticks_left @ 1..)) = clear_region
            && region.contains_local_point(state.position)
        {
            *ticks_left -= 1;
            return;
        }

        // Look several ticks ahead for rigid bodies that are closing fast.
        // One that comes from the side is outside the region that is ahead, so the scene is asked too.
        let seconds_ahead = f32::from(LOOK_AHEAD_TICKS + 2) * delta;
        let far_region = shape.swept_bounds(&state, seconds_ahead);
        let is_closing = |motion: &Motion| {
            motion.linear != Vec3::ZERO && ChassisShape::may_hit(&state, &motion.into(), delta)
        };
        let around =
            far_region.add_half_extents(Vec3::splat(state.linear.length() * seconds_ahead));
        let is_approached = space.has_rigid_body_in(&around, &is_closing, chassis.id);
        let far_query = chassis.query_region(chassis.center(), far_region);
        // A search copies the level's triangles too, so it is made only if it can find a rigid body.
        space.prepare(&mut std::iter::once(far_query));
        if space.has_rigid_body_in(&far_region, &|_| true, chassis.id) {
            space.gather(&far_query, nearby);
        } else {
            nearby.clear();
        }
        let rigid_bodies = nearby.bodies().filter(|body| body.kind == BodyKind::Rigid);
        let others: SmallVec<[_; 4]> = rigid_bodies
            .filter_map(|body| as_obstacle(body.id, self.engine.layer(), space))
            .filter(|other| ChassisShape::may_hit(&state, &other.state, delta))
            .collect();
        *clear_region =
            (others.is_empty() && !is_approached).then_some((far_region, LOOK_AHEAD_TICKS - 1));
        if others.is_empty() {
            return;
        }

        // See which of them are within reach in this tick. A body that comes the other way may be as
        // fast as this one, which doubles the reach. If it is faster, it does the sweep itself.
        let near_region = shape.swept_bounds(&state, 2.0 * delta);
        space.gather(&chassis.query_region(chassis.center(), near_region), nearby);
        if others.iter().all(|other| nearby.body(other.id).is_none()) {
            return;
        }

        // The impulses act at once, so that a vehicle which is stepped later in this tick does not
        // solve the same crash again.
        *shape = self.shape(space);
        let mut moving = DynamicBody { state, ..*chassis };
        // Vehicles that are stepped on threads are all read before any of them is swept.
        if let Some(present) = space.rigid_body(chassis.id) {
            moving.state.linear += present.state.linear - chassis.state.linear;
        }
        shape.hit_bodies(&moving, &others, nearby, delta, |other, impulse| {
            context.apply_at_once(chassis.id, -impulse);
            if other.mass.is_finite() {
                context.apply_at_once(other.id, impulse);
            }
        });
    }
}

/// The body at the start of the tick, with the linear velocity that `impulse` will give it.
fn with_new_velocity(chassis: &DynamicBody, impulse: Impulse, delta: f32) -> BodyState {
    BodyState { linear: chassis.accelerated(impulse, delta).linear, ..chassis.state }
}

/// The rigid body `id`, as it reacts to a crash with a body on `layer`.
fn as_obstacle(id: BodyId, layer: u32, space: &dyn WorldSpace) -> Option<DynamicBody> {
    let other = space.rigid_body(id)?;
    // The engine does not move a body for one that is not in its mask.
    let mass = if other.mask & layer != 0 { other.mass } else { f32::INFINITY };
    Some(DynamicBody { mass, linear_locks: space.linear_locks(id), ..other })
}
