//! Finds the "shape owners" of a node that has many, without visiting them all.
//!
//! The engine can only list every owner. The mirror has a tree over each body's shapes, and knows where
//! the node keeps each. It is for code that reads colliders from their nodes.

use godot::classes::CollisionObject3D;
use godot::prelude::*;
use ns_collision::{Aabb, BodyId, Capsule, Query, transformed_bounds};

use super::{ServerHandle, SpaceMirror, body_id};
use crate::support::convert::ToCore;
use crate::support::report;

/// The radius of the mover for which a region is read, in metres. It stands in the region's middle.
const STAND_IN_RADIUS: f32 = 0.02;

impl SpaceMirror {
    /// The owners of the enabled shapes that may reach into `region`, or else the owner of a nearest one.
    /// `None` if the mirror cannot tell now.
    pub fn shape_owners_near(
        &mut self,
        node: &Gd<CollisionObject3D>,
        region: Aabb,
    ) -> Option<Vec<u32>> {
        let handle = ServerHandle::of(node);
        let id = body_id(handle.rid);
        let to_body_space = node.get_global_transform().to_core().inverse();
        let local_region = transformed_bounds(&region, &to_body_space);
        let is_finite = local_region.mins.is_finite() && local_region.maxs.is_finite();
        if !is_finite || !self.can_query_engine() || handle.space() != self.context.queries.space {
            return None;
        }
        self.add(handle);
        self.mark_reached(id);
        let around =
            Query::along(Capsule::sphere(region.center(), STAND_IN_RADIUS), glam::Vec3::ZERO, 0.0);
        self.read_on_demand(&Query {
            region,
            mask: handle.layer(),
            triggers: handle.is_area,
            ..around
        });
        let indices = self.context.scene.shape_indices_near(id, &local_region);
        self.owners_of(id, &indices)
    }

    /// The owner of the shape `index`. `None` if the node is not mirrored, or the mirror cannot tell now.
    pub fn shape_owner(&mut self, node: &Gd<CollisionObject3D>, index: u32) -> Option<u32> {
        let id = body_id(node.get_rid());
        self.wake(id);
        self.mark_reached(id);
        self.owners_of(id, &[index])?.pop()
    }

    /// Keeps a body in the mirror, and awake.
    fn mark_reached(&mut self, id: BodyId) {
        if let Some(body) = self.bodies.get_mut(&id) {
            body.last_used_tick = self.context.scene.tick();
            body.last_reached_tick = self.context.scene.tick();
        }
    }

    /// `None` if a script has changed any of these shapes since the mirror read them.
    fn owners_of(&mut self, id: BodyId, indices: &[u32]) -> Option<Vec<u32>> {
        let can_query_engine = self.can_query_engine();
        let body = self.bodies.get_mut(&id).filter(|_| can_query_engine)?;
        if !report::muted(|| body.are_shapes_current(indices, &mut self.context)) {
            return None;
        }
        let mut owners: Vec<_> =
            indices.iter().filter_map(|index| body.shapes.owner_of(*index)).collect();
        owners.sort_unstable();
        owners.dedup();
        Some(owners)
    }
}
