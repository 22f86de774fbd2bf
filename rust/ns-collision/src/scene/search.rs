//! The search for the geometry round a mover. It only reads the scene.
//!
//! 1. The tree gives the bodies whose bounds reach the query's region. For a replay, so do the
//!    bodies that were there on the replayed tick.
//! 2. The query's mask and the collision exceptions select among those.
//! 3. Of a crowd, only the nearest characters are kept.
//! 4. The selected bodies' pieces are copied into the mover's [`Nearby`], in the order of their ids.

use std::sync::Arc;

use glam::Affine3A;
use smallvec::SmallVec;

use super::{Scene, SceneBody};
use crate::collider::ColliderSet;
use crate::{
    Aabb, BodyId, BodyKind, BodyProperties, Motion, NearBody, Nearby, Query, Shape,
    transformed_bounds,
};

/// The most characters that one search finds. No more than this fit round a mover, and a crowd
/// that is spawned on one point must not cost the square of its size.
const MAX_CHARACTERS: usize = 20;

/// A body that a search has selected.
pub(crate) struct SelectedBody {
    id: BodyId,
    slot: u32,
    /// How far a character is from the mover. It is worked out only in a crowd.
    distance: f32,
}

type Selection = SmallVec<[SelectedBody; 4]>;

impl Scene {
    /// Replaces the contents of `nearby` with all that `query` selects.
    pub fn gather(&self, query: &Query, nearby: &mut Nearby) {
        let mut selection = std::mem::take(&mut nearby.selection);
        self.visit_slots(&query.region, query.tick, self.selector(query, &mut selection));
        self.gather_selection(selection, query, nearby, |body| *body.motions.at(query.tick));
    }

    /// Step 2. It empties `selection`, and returns a function that adds a slot if `query` selects its body.
    pub(super) fn selector<'a>(
        &'a self,
        query: &'a Query,
        selection: &'a mut Selection,
    ) -> impl FnMut(u32) {
        let own_exceptions = self.body(query.body).map_or(&[][..], |body| &body.exceptions);
        selection.clear();
        move |slot| {
            let body = &self.bodies[slot as usize];
            if body.is_selected_by(query, own_exceptions) {
                selection.push(SelectedBody { id: body.id, slot, distance: f32::NEG_INFINITY });
            }
        }
    }

    /// Steps 3 and 4. `motion_of` says where each body is.
    pub(super) fn gather_selection(
        &self,
        mut selection: Selection,
        query: &Query,
        nearby: &mut Nearby,
        motion_of: impl Fn(&SceneBody) -> Motion,
    ) {
        selection.sort_unstable_by_key(|selected| selected.id);
        selection.dedup_by_key(|selected| selected.id);
        if selection.len() > MAX_CHARACTERS {
            self.keep_nearest_characters(query, &mut selection, &motion_of);
        }
        let bodies = selection.iter().map(|selected| &self.bodies[selected.slot as usize]);
        nearby.fill(query.region, bodies.map(|body| body.as_found_with(motion_of(body))));
        nearby.selection = selection;
    }

    /// As [`Self::gather`], but for one body alone, as if that were at `pose`.
    pub fn gather_body_at(&self, id: BodyId, pose: Affine3A, query: &Query, nearby: &mut Nearby) {
        let body = self.find(id).filter(|body| body.is_selected_by(query, &[]));
        let found = body.map(|body| body.as_found_with(Motion::at(pose)));
        nearby.fill(query.region, found);
    }

    /// Every body that a search of `region` could select at present, whatever its layer.
    pub fn bodies_in<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = BodyId> {
        self.tree.intersect_aabb(region).map(|slot| self.bodies[slot as usize].id)
    }

    /// Whether the mover of `query` can touch the body `id`, wherever that is.
    pub fn is_selected(&self, id: BodyId, query: &Query) -> bool {
        let own_exceptions = self.body(query.body).map_or(&[][..], |body| &body.exceptions);
        self.find(id).is_some_and(|body| body.is_selected_by(query, own_exceptions))
    }

    /// The indices of a body's shapes in `region`. `None` if one of them is [`Shape::Unsupported`].
    pub fn supported_shapes_in(&self, id: BodyId, region: &Aabb) -> Option<SmallVec<[u32; 32]>> {
        let Some(body) = self.find(id) else { return Some(SmallVec::new()) };
        let local_region = transformed_bounds(region, &body.motions.present.pose.inverse());
        let mut scratch = Vec::new();
        let colliders = body.colliders.overlapping(&local_region, &mut scratch);
        colliders.map(|it| (!matches!(*it.shape, Shape::Unsupported)).then_some(it.index)).collect()
    }

    /// Every rigid body that a search of `region` could select at present, with its motion.
    pub fn rigid_bodies_in<'a>(
        &'a self,
        region: &'a Aabb,
    ) -> impl Iterator<Item = (BodyId, &'a Motion)> {
        let bodies = self.tree.intersect_aabb(region).map(|slot| &self.bodies[slot as usize]);
        let rigid_bodies = bodies.filter(|body| body.properties.kind == BodyKind::Rigid);
        rigid_bodies.map(|body| (body.id, &body.motions.present))
    }

    /// Every character and rigid body that `query` selects at present, with the box round it in its own space.
    pub fn movers_in(&self, query: &Query) -> Vec<(NearBody, Aabb)> {
        let describe = |id: BodyId| {
            let BodyProperties { kind, friction, .. } = *self.body(id)?;
            let is_mover = matches!(kind, BodyKind::Character | BodyKind::Rigid);
            let motion =
                *self.motion(id, None).filter(|_| is_mover && self.is_selected(id, query))?;
            Some((NearBody { id, kind, friction, motion }, self.local_bounds(id)?))
        };
        self.bodies_in(&query.region).filter_map(describe).collect()
    }

    /// Unselects every character but the [`MAX_CHARACTERS`] that are nearest to the mover.
    fn keep_nearest_characters(
        &self,
        query: &Query,
        selection: &mut Selection,
        motion_of: impl Fn(&SceneBody) -> Motion,
    ) {
        // Any other body keeps its distance of minus infinity, which puts it before the characters.
        let mut kept_count = MAX_CHARACTERS;
        for selected in selection.iter_mut() {
            let body = &self.bodies[selected.slot as usize];
            if let (BodyKind::Character, Some(bounds)) = (body.properties.kind, body.local_bounds) {
                let center = motion_of(body).pose.transform_point3(bounds.center());
                let radius = bounds.half_extents().max_element();
                selected.distance = center.distance(query.mover.center()) - radius;
            } else {
                kept_count += 1;
            }
        }
        if selection.len() > kept_count {
            selection.select_nth_unstable_by(kept_count, |a, b| {
                a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id))
            });
            selection.truncate(kept_count);
            selection.sort_unstable_by_key(|selected| selected.id);
        }
    }
}

impl SceneBody {
    /// The body as a search finds it on a past tick or at present, and its colliders.
    pub(super) fn as_found(&self, tick: Option<u64>) -> (NearBody, &Arc<ColliderSet>) {
        self.as_found_with(*self.motions.at(tick))
    }

    fn as_found_with(&self, motion: Motion) -> (NearBody, &Arc<ColliderSet>) {
        let BodyProperties { kind, friction, .. } = self.properties;
        (NearBody { id: self.id, kind, friction, motion }, &self.colliders)
    }

    /// Whether the mover of `query`, whose collision exceptions are `mover_exceptions`, can touch this body.
    pub(super) fn is_selected_by(&self, query: &Query, mover_exceptions: &[BodyId]) -> bool {
        self.id != query.body
            && self.properties.layer & query.mask != 0
            && (query.triggers || self.properties.kind != BodyKind::Trigger)
            && !mover_exceptions.contains(&self.id)
            && !self.properties.exceptions.contains(&query.body)
    }
}
