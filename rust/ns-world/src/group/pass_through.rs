//! Lets the group's rigid bodies pass through some of the frozen bodies that are shown in the past.
//!
//! A body is near a member and outside the group only if the group is full, or the body cannot be
//! predicted. To the engine it then has infinite mass. A moving vehicle is also metres from where the
//! server has it, and a light body would stop a car like a wall. So members pass through both.

use std::rc::Rc;

use ns_collision::BodyId;

use super::{Footprint, FootprintKind, GroupBody};
use crate::vehicle::AnyBody;

/// A body that is farther than this cannot be hit before the next few snapshots, in metres.
const RANGE: f32 = 30.0;
/// A vehicle that is shown this near to where it really is stands still, in metres.
const STANDING_DISTANCE: f32 = 0.1;
/// A body with less than this fraction of a member's mass is light.
const LIGHT_MASS_FRACTION: f32 = 0.25;

/// The collision exceptions that one client has made. Dropping it removes them.
#[derive(Default)]
pub(super) struct PassThrough(Vec<Exception>);

/// Lets one of a member's bodies pass through another body.
struct Exception {
    own: Rc<AnyBody>,
    other: BodyId,
}

impl PartialEq for Exception {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.own, &other.own) && self.other == other.other
    }
}

impl Drop for PassThrough {
    fn drop(&mut self) {
        self.replace(Vec::new());
    }
}

impl PassThrough {
    /// Finds the exceptions that the members among `bodies` need now. Returns whether any has changed.
    pub fn update(&mut self, bodies: &[&Rc<dyn GroupBody>], footprints: &[Footprint]) -> bool {
        let things = || bodies.iter().zip(footprints);
        let mut wanted = Vec::new();
        for (member, own) in things().filter(|(body, _)| body.membership().is_member()) {
            for (outsider, other) in things().filter(|(body, _)| !body.membership().is_member()) {
                if own.kind.is_rigid()
                    && other.kind != FootprintKind::Character
                    && own.gap_to(other) < RANGE
                    && own.collides_with(other)
                {
                    self.add_exceptions(&***member, &***outsider, other, &mut wanted);
                }
            }
        }
        self.replace(wanted)
    }

    fn add_exceptions(
        &self,
        member: &dyn GroupBody,
        outsider: &dyn GroupBody,
        footprint: &Footprint,
        wanted: &mut Vec<Exception>,
    ) {
        let own_bodies = member.rigid_bodies();
        let (Some(first), Some(space)) = (own_bodies.first(), member.space()) else { return };
        let Some(own_id) = first.engine.id() else { return };
        let is_moving_vehicle = footprint.kind == FootprintKind::Vehicle
            && footprint
                .past_center
                .is_none_or(|past| past.distance(footprint.center) > STANDING_DISTANCE);

        for frozen in outsider.rigid_bodies().iter().filter(|body| body.engine.is_frozen()) {
            let Some(other) = frozen.engine.id() else { continue };
            let is_light =
                frozen.engine.loads().mass < LIGHT_MASS_FRACTION * first.engine.loads().mass;
            let is_excepted_by_game = !self.0.contains(&Exception { own: first.clone(), other })
                && space.are_excepted([own_id, other]);
            let is_under_wheels = own_bodies.iter().any(|own| own.stands_on(other));
            if (is_moving_vehicle || is_light) && !is_excepted_by_game && !is_under_wheels {
                wanted.extend(own_bodies.iter().map(|own| Exception { own: own.clone(), other }));
            }
        }
    }

    /// Returns whether any exception has changed.
    fn replace(&mut self, wanted: Vec<Exception>) -> bool {
        if self.0 == wanted {
            return false;
        }
        for exception in self.0.iter().filter(|exception| !wanted.contains(exception)) {
            exception.own.engine.set_collision_exception(exception.other, false);
        }
        for exception in wanted.iter().filter(|exception| !self.0.contains(exception)) {
            exception.own.engine.set_collision_exception(exception.other, true);
        }
        self.0 = wanted;
        true
    }
}
