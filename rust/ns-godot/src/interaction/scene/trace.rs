//! Rays and overlaps that can pass through what does not matter.

use glam::Vec3;
use godot::classes::{
    Area3D, CollisionObject3D, Engine, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D,
    PhysicsServer3D, PhysicsShapeQueryParameters3D, ProjectSettings, Shape3D, World3D,
};
use godot::prelude::*;

use super::{is_shape, lineage};
use crate::interaction::registry::{Counter, QUERIES};
use crate::support::convert::{ToCore, ToEngine};
use ns_world::Past;

/// How many hits one overlap query asks for.
const BATCH: usize = 32;
/// On GodotPhysics a ray hits the surface that it starts on, so sight starts this many metres out.
const HEAD_START: f32 = 1e-3;

/// What a ray met.
pub struct Hit {
    /// The collision shape's node, or the body where it has none. A server-only body has no node.
    pub part: Option<Gd<Node>>,
    pub is_area: bool,
    pub position: Vec3,
}

impl Hit {
    /// The body's name, for a message.
    pub fn name(&self) -> String {
        let body = self.part.iter().flat_map(lineage).find(|node| !is_shape(node));
        body.map_or_else(|| "a body with no node".to_owned(), |body| body.get_name().to_string())
    }
}

/// Asks one world about some of its layers.
pub struct Tracer {
    world: Gd<World3D>,
    mask: u32,
    /// If set, rays meet all that moves where it was on a past tick.
    past: Option<Past>,
}

impl Tracer {
    /// `None` outside the tree, and while physics runs on its own thread.
    pub fn of(node: &Gd<Node3D>, mask: u32) -> Option<Self> {
        let is_locked = !Engine::singleton().is_in_physics_frame() && is_threaded();
        if is_locked || !node.is_inside_tree() {
            return None;
        }
        Some(Self { world: node.get_world_3d()?, mask, past: None })
    }

    /// The same, with rays that look into the past.
    pub fn rewound(self, past: Option<Past>) -> Self {
        Self { past, ..self }
    }

    /// The first body that `stops` accepts, on the way to `margin` short of `to`.
    pub fn obstacle(
        &self,
        (from, to): (Vec3, Vec3),
        margin: f32,
        stops: impl FnMut(&Hit) -> bool,
    ) -> Option<Hit> {
        let length = Some(from.distance(to) - margin).filter(|length| *length > HEAD_START)?;
        self.ray((from.move_towards(to, HEAD_START), from.move_towards(to, length)), false, stops)
    }

    /// The first thing on the line that `stops` accepts. `stops` may run scripts.
    pub fn ray(
        &self,
        (from, to): (Vec3, Vec3),
        sees_areas: bool,
        mut stops: impl FnMut(&Hit) -> bool,
    ) -> Option<Hit> {
        if !from.is_finite() || !to.is_finite() || self.mask == 0 {
            return None;
        }
        let mut query = PhysicsRayQueryParameters3D::create(from.to_engine(), to.to_engine())?;
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(sees_areas);
        let mut passed = Array::new();
        loop {
            let mut space = self.space()?;
            let found = match &self.past {
                Some(past) => crate::network::intersect_ray_in_past(past, &mut space, &query),
                None => space.intersect_ray(&query),
            };
            passed.push(found.get("rid")?.try_to::<Rid>().ok()?);
            let body = collider(&found);
            let index = found.get("shape").and_then(|index| index.try_to().ok());
            let hit = Hit {
                position: found.get("position")?.try_to::<Vector3>().ok()?.to_core(),
                is_area: body.clone().is_some_and(|body| body.try_cast::<Area3D>().is_ok()),
                part: body.map(|body| index.and_then(|at| shape_node(&body, at)).unwrap_or(body)),
            };
            if !is_freed(&found) && stops(&hit) {
                return Some(hit);
            }
            query.set_exclude(&passed);
        }
    }

    /// Every body and area that overlaps a shape.
    pub fn overlaps(&self, shape: &Gd<Shape3D>, pose: Transform3D) -> Vec<Gd<Node>> {
        if is_threaded() {
            // A new shape's size waits in the server's queue, which any getter empties.
            PhysicsServer3D::singleton().shape_get_type(shape.get_rid());
        }
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        query.set_shape(shape);
        query.set_transform(pose);
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(true);
        let (mut nodes, mut known) = (Vec::new(), Array::<Rid>::new());
        // One mesh can fill a whole answer with its triangles, so ask again without it.
        while let Some(mut space) = self.space() {
            let hits = space.intersect_shape_ex(&query).max_results(BATCH as i32).done();
            for hit in hits.iter_shared() {
                let rid = hit.get("rid").and_then(|rid| rid.try_to::<Rid>().ok());
                if let Some(rid) = rid.filter(|rid| !known.contains(*rid)) {
                    known.push(rid);
                    nodes.extend(collider(&hit));
                }
            }
            if hits.len() < BATCH {
                break;
            }
            query.set_exclude(&known);
        }
        nodes
    }

    fn space(&self) -> Option<Gd<PhysicsDirectSpaceState3D>> {
        QUERIES.with(Counter::count);
        self.world.get_direct_space_state()
    }
}

fn is_threaded() -> bool {
    let setting = "physics/3d/run_on_separate_thread";
    ProjectSettings::singleton().get_setting_with_override(setting).booleanize()
}

/// While physics has its own thread, a body outlasts its node by a tick.
fn is_freed(hit: &AnyDictionary) -> bool {
    let id = hit.get("collider_id").and_then(|id| InstanceId::try_from_i64(id.try_to().ok()?));
    id.is_some_and(|id| !id.lookup_validity())
}

fn collider(hit: &AnyDictionary) -> Option<Gd<Node>> {
    hit.get("collider")?.try_to().ok()
}

fn shape_node(body: &Gd<Node>, index: i32) -> Option<Gd<Node>> {
    let body = body.clone().try_cast::<CollisionObject3D>().ok()?;
    let owners = body.get_shape_owners();
    // The server's index can be a tick out of date, and the engine logs an error for a bad one.
    let has_index = |owner: &u32| {
        let mut shapes = 0..body.shape_owner_get_shape_count(*owner);
        shapes.any(|shape| body.shape_owner_get_shape_index(*owner, shape) == index)
    };
    let owner = owners.as_slice().iter().map(|owner| owner.cast_unsigned()).find(has_index)?;
    body.shape_owner_get_owner(owner)?.try_cast().ok()
}
