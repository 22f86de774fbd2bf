//! Asks the engine which shapes overlap a box of any size.

use godot::classes::{BoxShape3D, PhysicsServer3D, PhysicsShapeQueryParameters3D};
use godot::prelude::*;
use ns_collision::{Aabb, BodyId};

use super::body_id;
use super::engine_queries::EngineQueries;
use crate::support::convert::ToEngine;

/// The most overlaps in one answer.
pub const MAX_OVERLAPS: usize = 256;
/// A thinner box is made this thick, in metres. Jolt logs an error for a scale near zero.
const MIN_SIZE: f32 = 1e-3;

/// A query with a unit cube, which is scaled to each box. A backend would rebuild a resized one.
pub struct BoxQuery {
    parameters: Gd<PhysicsShapeQueryParameters3D>,
    /// The mask that `parameters` has been given, and whether it finds areas.
    filter: Option<(u32, bool)>,
}

impl Default for BoxQuery {
    fn default() -> Self {
        Self { parameters: PhysicsShapeQueryParameters3D::new_gd(), filter: None }
    }
}

impl BoxQuery {
    /// Sets the bodies and areas that are never found.
    pub fn exclude(&mut self, rids: Vec<Rid>) {
        self.parameters.set_exclude(&rids.into_iter().collect());
    }

    /// The shapes on the layers in `mask` that overlap `bounds`, each as its body and its index.
    pub fn run(
        &mut self,
        queries: &mut EngineQueries,
        bounds: &Aabb,
        mask: u32,
        includes_areas: bool,
    ) -> Vec<(BodyId, u32)> {
        if self.filter.is_none() {
            self.parameters.set_shape(&unit_cube());
        }
        if self.filter.replace((mask, includes_areas)) != Some((mask, includes_areas)) {
            self.parameters.set_collision_mask(mask);
            self.parameters.set_collide_with_areas(includes_areas);
        }
        let size = bounds.extents().max(glam::Vec3::splat(MIN_SIZE));
        let pose =
            Transform3D::new(Basis::from_scale(size.to_engine()), bounds.center().to_engine());
        let Some(state) = queries.space_state().filter(|_| pose.is_finite()) else {
            return Vec::new();
        };
        self.parameters.set_transform(pose);
        let answer = state.intersect_shape_ex(&self.parameters).max_results(MAX_OVERLAPS as i32);
        let to_overlap = |item: VarDictionary| {
            Some((body_id(item.get("rid")?.try_to().ok()?), item.get("shape")?.try_to().ok()?))
        };
        answer.done().iter_shared().filter_map(to_overlap).collect()
    }
}

fn unit_cube() -> Gd<BoxShape3D> {
    let mut cube = BoxShape3D::new_gd();
    cube.set_size(Vector3::ONE);
    cube.set_margin(0.0);
    // With physics on its own thread, the size waits in the server's queue, which any getter empties.
    PhysicsServer3D::singleton().shape_get_type(cube.get_rid());
    cube
}
