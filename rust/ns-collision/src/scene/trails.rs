//! Finds the bodies that were in a region on a past tick, without visiting every body.
//!
//! A body's *trail* is a box round all the places that its history remembers. The trails have a tree
//! of their own. Each has a wide margin, so a body moves for many ticks before its trail is made anew.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;

use super::Scene;
use crate::Aabb;
use crate::shape::is_valid_in_tree;

/// The least margin round a trail, in metres.
const MIN_MARGIN: f32 = 2.0;
/// A long trail belongs to a fast body. Its margin is this fraction of its length.
const MARGIN_PER_LENGTH: f32 = 0.25;
/// A trail is made anew after this many ticks in any case, so that it shrinks after a teleport.
const MAX_AGE: u64 = 120;

/// The trail of one body that has moved.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    bounds: Aabb,
    /// The tick on which `bounds` was worked out.
    tick: u64,
}

impl Scene {
    /// Calls `visit` with the slot of each body that may be in `region`, at present or on the past
    /// `tick`. A slot may be visited twice.
    pub(super) fn visit_slots(&self, region: &Aabb, tick: Option<u64>, mut visit: impl FnMut(u32)) {
        self.tree.intersect_aabb(region).for_each(&mut visit);
        let Some(past_tick) = tick else { return };
        for slot in self.trail_tree.intersect_aabb(region) {
            let body = &self.bodies[slot as usize];
            if body.motions.has_changed_since(past_tick)
                && let Some(past_bounds) = body.swept_bounds(body.motions.at(tick), self.delta)
                && past_bounds.intersects(region)
            {
                visit(slot);
            }
        }
    }

    /// Makes the trail of the body in `slot` hold `present`, its new bounds.
    pub(super) fn update_trail(&mut self, slot: usize, present: Option<Aabb>) {
        let body = &mut self.bodies[slot];
        if let Some((trail, present)) = body.trail.zip(present)
            && trail.bounds.contains(&present)
            && self.tick <= trail.tick + MAX_AGE
        {
            return;
        }
        let past = body.motions.past().filter_map(|motion| body.swept_bounds(motion, self.delta));
        let past = past.filter(is_valid_in_tree).reduce(|all, one| all.merged(&one));
        let bounds = past.map(|past| with_margin(present.map_or(past, |it| it.merged(&past))));
        body.trail =
            bounds.filter(is_valid_in_tree).map(|bounds| Trail { bounds, tick: self.tick });
        file_in_tree(&mut self.trail_tree, slot as u32, body.trail);
    }
}

fn with_margin(bounds: Aabb) -> Aabb {
    bounds.loosened(MIN_MARGIN.max(MARGIN_PER_LENGTH * bounds.extents().max_element()))
}

fn file_in_tree(tree: &mut Bvh, leaf: u32, trail: Option<Trail>) {
    tree.remove(leaf);
    if let Some(trail) = trail {
        tree.insert(trail.bounds, leaf);
    }
}
