//! A scene that many threads share, with the bodies that one of them has moved since.

use glam::Affine3A;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;

use super::Scene;
use crate::shape::transformed_bounds;
use crate::{BodyId, Motion, Nearby, Query};

/// One thread's view of a shared [`Scene`]. Movers that take turns in it see where the earlier ones went.
pub struct SceneOverlay<'a> {
    scene: &'a Scene,
    moved: FxHashMap<BodyId, Motion>,
}

impl<'a> SceneOverlay<'a> {
    /// A view in which nothing has moved yet.
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, moved: FxHashMap::default() }
    }

    /// The shared scene, without the moves.
    pub fn scene(&self) -> &'a Scene {
        self.scene
    }

    /// Says that a body has gone from its pose of the last tick to `pose`, in `delta` seconds.
    pub fn move_body(&mut self, id: BodyId, pose: Affine3A, delta: f32) {
        if let Some(last_motion) = self.scene.motion(id, self.scene.tick.checked_sub(1)) {
            self.moved.insert(id, last_motion.moved_to(pose, delta));
        }
    }

    /// Takes back every move.
    pub fn clear(&mut self) {
        self.moved.clear();
    }

    /// As [`Scene::motion`].
    pub fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<&Motion> {
        let is_present = tick.is_none_or(|tick| tick >= self.scene.tick);
        self.moved.get(&id).filter(|_| is_present).or_else(|| self.scene.motion(id, tick))
    }

    /// As [`Scene::gather`] at present, but it looks only among `candidates`.
    pub fn gather_among(&self, candidates: &[BodyId], query: &Query, nearby: &mut Nearby) {
        let scene = self.scene;
        let slots = candidates.iter().filter_map(|id| {
            let slot = *scene.slots.get(id)?;
            let bounds = match self.moved.get(id) {
                Some(motion) => transformed_bounds(&scene.bodies[slot].local_bounds?, &motion.pose),
                None => scene.tree.leaf_node(slot as u32)?.aabb(),
            };
            bounds.intersects(&query.region).then_some(slot as u32)
        });
        let mut selection = std::mem::take(&mut nearby.selection);
        slots.for_each(scene.selector(query, &mut selection));
        scene.gather_selection(selection, query, nearby, |body| {
            self.moved.get(&body.id).copied().unwrap_or(body.motions.present)
        });
    }
}
