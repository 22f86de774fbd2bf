//! The search for the geometry round a mover. It only reads the scene.
//!
//! 1. The tree gives the bodies whose bounds reach the query's region. For a replay, each body that
//!    has moved since the replayed tick is also tested where it was then.
//! 2. The query's mask and the collision exceptions select among those.
//! 3. Of a crowd, only the nearest characters are kept.
//! 4. The selected bodies' pieces are copied into the mover's [`Nearby`], in the order of their ids.

use rapier3d::parry::bounding_volume::BoundingVolume;

use super::{Scene, SceneBody};
use crate::query::{BodySlot, SearchNotes};
use crate::{Aabb, BodyId, BodyKind, BodyProperties, NearBody, Nearby, Query};

/// The most characters that one search finds. No more than this fit round a mover, and a crowd
/// that is spawned on one point must not cost the square of its size.
const MAX_CHARACTERS: usize = 20;

impl Scene {
    /// Replaces the contents of `nearby` with all that `query` selects.
    pub fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.select_bodies(query, &mut nearby.notes);
        if nearby.notes.selected.len() > MAX_CHARACTERS {
            self.keep_nearest_characters(query, &mut nearby.notes);
        }
        self.copy_selected_bodies(query.region, query.tick, nearby);
    }

    /// Fills `notes` with the bodies that `query` reaches, and with those that it selects.
    fn select_bodies(&self, query: &Query, notes: &mut SearchNotes) {
        let own_slot = self.slots.get(&query.body).copied();
        let own_body = own_slot.and_then(|slot| self.in_slot(slot));
        let own_exceptions = own_body.map_or(&[][..], |body| &body.properties.exceptions);
        let select = |slot: u32| {
            let body = self.in_slot(slot)?;
            body.is_selected_by(query, own_exceptions).then_some(BodySlot { id: body.id, slot })
        };

        notes.reached.clear();
        notes.selected.clear();
        for slot in self.tree.intersect_aabb(&query.region) {
            if Some(slot) == own_slot {
                continue;
            }
            notes.reached.push(slot);
            if let Some(selected) = select(slot) {
                notes.selected.push(selected);
            }
        }
        if let Some(tick) = query.tick {
            for slot in 0..self.bodies.len() as u32 {
                if self.has_moved_from(slot, &query.region, tick) {
                    notes.selected.extend(select(slot));
                }
            }
        }
        notes.selected.sort_unstable();
        notes.selected.dedup();
    }

    /// Whether the body in `slot` reached into `region` on a past tick, and has moved since.
    fn has_moved_from(&self, slot: u32, region: &Aabb, tick: u64) -> bool {
        let Some(body) = self.in_slot(slot) else { return false };
        body.motions.has_changed_since(tick)
            && body.swept_bounds(Some(tick), self.delta).is_some_and(|past| past.intersects(region))
    }

    /// Unselects every character but the [`MAX_CHARACTERS`] that are nearest to the mover.
    fn keep_nearest_characters(&self, query: &Query, notes: &mut SearchNotes) {
        let SearchNotes { selected, crowd, .. } = notes;
        let mover_center = query.mover.center();
        crowd.clear();
        // Move the characters from `selected` to `crowd`.
        selected.retain(|candidate| {
            let Some(body) = self.in_slot(candidate.slot) else { return false };
            let (BodyKind::Character, Some(bounds)) = (body.properties.kind, body.local_bounds)
            else {
                return true;
            };
            let center = body.motions.at(query.tick).pose.transform_point3(bounds.center());
            let distance = center.distance(mover_center) - bounds.half_extents().max_element();
            crowd.push((distance, *candidate));
            false
        });
        if crowd.len() > MAX_CHARACTERS {
            crowd.select_nth_unstable_by(MAX_CHARACTERS, |(a_distance, a), (b_distance, b)| {
                a_distance.total_cmp(b_distance).then(a.cmp(b))
            });
            crowd.truncate(MAX_CHARACTERS);
        }
        selected.extend(crowd.iter().map(|(_, character)| *character));
        selected.sort_unstable();
    }

    /// Fills `nearby` with the pieces in `region` of the bodies that its notes select.
    pub(super) fn copy_selected_bodies(
        &self,
        region: Aabb,
        tick: Option<u64>,
        nearby: &mut Nearby,
    ) {
        let count = nearby.notes.selected.len();
        nearby.begin_search(region);
        for position in 0..count {
            let Some(body) = self.in_slot(nearby.notes.selected[position].slot) else { continue };
            let BodyProperties { kind, friction, .. } = body.properties;
            let motion = *body.motions.at(tick);
            let near_body = NearBody { id: body.id, kind, friction, motion };
            nearby.set_body(position, near_body, &body.colliders);
        }
        nearby.end_search(count);
    }
}

impl SceneBody {
    /// Whether the mover of `query`, whose collision exceptions are `mover_exceptions`, can touch this body.
    fn is_selected_by(&self, query: &Query, mover_exceptions: &[BodyId]) -> bool {
        self.id != query.body
            && self.properties.layer & query.mask != 0
            && (query.triggers || self.properties.kind != BodyKind::Trigger)
            && !mover_exceptions.contains(&self.id)
            && !self.properties.exceptions.contains(&query.body)
    }
}
