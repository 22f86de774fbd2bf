//! Asks the physics space for rays and overlaps, on behalf of one user.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::{
    Area3D, BoxShape3D, CapsuleShape3D, CollisionObject3D, PhysicsDirectSpaceState3D,
    PhysicsRayQueryParameters3D, PhysicsServer3D, PhysicsShapeQueryParameters3D, Shape3D,
    SphereShape3D, World3D,
};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape};
use ns_interaction::{
    ActorId, PartId, SmallList, Target, Text, TraceHit, TraceShape, Tracer, ViewLine, ViewSettings,
    Viewpoint,
};
use ns_net::Past;

use super::scenery::Scenery;
use super::{is_a, is_shape, is_within, parts};
use crate::interaction::nodes::GodotUser;
use crate::interaction::registry;
use crate::network::intersect_ray_in_past;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::find_object;
use crate::support::tree::self_and_ancestors;

/// How many hits one overlap query asks for. Each is slow, and one mesh can fill a whole answer.
const HITS_PER_QUERY: usize = 8;

/// What a user keeps from one trace to the next, since the engine's objects are slow to make.
#[derive(Default)]
pub struct TraceCache {
    ray_query: Cell<Option<Gd<PhysicsRayQueryParameters3D>>>,
    /// It excludes `scenery`.
    overlap_query: Cell<Option<Gd<PhysicsShapeQueryParameters3D>>>,
    sphere: Cell<Option<Gd<SphereShape3D>>>,
    scenery: RefCell<Scenery>,
}

/// The colliders on some layers of one world. A collider is the node of a collision shape, or the
/// body where a shape has no node.
pub struct GodotTracer<'a> {
    user: &'a GodotUser,
    world: Gd<World3D>,
    mask: u32,
    /// If set, rays meet all that moves where it was on a past tick.
    past: Option<Past>,
}

impl<'a> GodotTracer<'a> {
    /// A tracer for the world that `node` is in. With a tick, its rays look into the past.
    ///
    /// There is none outside the tree, or while the physics thread has the space.
    pub fn new(
        user: &'a GodotUser,
        node: &Gd<Node3D>,
        mask: u32,
        tick: Option<f64>,
    ) -> Option<Self> {
        if !user.space()?.collision().can_query_engine() || !node.is_inside_tree() {
            return None;
        }
        let past = tick.and_then(|tick| user.network.past(tick));
        Some(Self { user, world: node.get_world_3d()?, mask, past })
    }

    /// The colliders near `region` that may belong to an actor, of every body and area that overlaps a shape.
    fn overlapping(&self, shape: Rid, pose: Transform3D, region: Aabb) -> Vec<Gd<Node>> {
        let Some(reader) = self.user.shape_reader(region) else { return Vec::new() };
        let mut colliders = Vec::new();
        for body in self.bodies_with_actors(shape, pose) {
            if self.user.sees_through(&body) {
                continue;
            }
            if parts::actor_of(&body).is_some() {
                colliders.push(body.clone());
                colliders.extend(reader.children_near(&body));
            } else {
                colliders.extend(reader.shapes_with_actors(&body));
            }
        }
        colliders
    }

    /// The bodies and areas that overlap a shape, apart from scenery.
    fn bodies_with_actors(&self, shape: Rid, pose: Transform3D) -> Vec<Gd<Node>> {
        // With physics on its own thread, a new shape's size waits in the server's queue, which any
        // getter empties.
        PhysicsServer3D::singleton().shape_get_type(shape);
        let cache = &self.user.trace_cache;
        let mut scenery = cache.scenery.borrow_mut();
        let is_scenery_outdated = scenery.forget_if_outdated();
        let kept_query = cache.overlap_query.take().filter(|_| !is_scenery_outdated);
        let mut query = kept_query.unwrap_or_default();
        query.set_shape_rid(shape);
        query.set_transform(pose);
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(true);

        let mut bodies = Vec::new();
        let mut found = Vec::new();
        let mut must_reset_exclusions = false;
        // A full answer is asked for again without the bodies found so far.
        while let Some(mut space) = self.space_for_query() {
            let hits = space.intersect_shape_ex(&query).max_results(HITS_PER_QUERY as i32).done();
            for hit in hits.iter_shared() {
                let Some(rid) = field::<Rid>(&hit, "rid").filter(|rid| !found.contains(rid)) else {
                    continue;
                };
                found.push(rid);
                match field::<Gd<Node>>(&hit, "collider") {
                    Some(body) if parts::has_any_actor(&body) || !body.is_inside_tree() => {
                        bodies.push(body)
                    }
                    node => {
                        scenery.add(rid, node.as_ref());
                        must_reset_exclusions = true;
                    }
                }
            }
            if hits.len() < HITS_PER_QUERY {
                break;
            }
            query.set_exclude(&scenery.bodies().iter().chain(&found).copied().collect());
            must_reset_exclusions = true;
        }
        if must_reset_exclusions {
            query.set_exclude(&scenery.bodies().iter().copied().collect());
        }
        cache.overlap_query.set(Some(query));
        bodies
    }

    /// What a ray's `result` tells of. It has no collider if the body has no node.
    fn read_hit(&self, result: &AnyDictionary, may_be_area: bool) -> Option<TraceHit<Gd<Node>>> {
        let position = field::<Vector3>(result, "position")?.to_core();
        let Some(node) = field::<Gd<Node>>(result, "collider") else {
            return Some(TraceHit { position, is_area: false, collider: None });
        };
        let is_area = may_be_area && is_a::<Area3D>(&node);
        let shape = node.clone().try_cast::<CollisionObject3D>().ok().and_then(|body| {
            let reader = self.user.shape_reader(Aabb::new(position, position))?;
            reader.shape_node(&body, is_area, field(result, "shape")?)
        });
        Some(TraceHit { position, is_area, collider: shape.or(Some(node)) })
    }

    /// The physics space. Each call counts as one query in the statistics.
    fn space_for_query(&self) -> Option<Gd<PhysicsDirectSpaceState3D>> {
        registry::get().query_count.update(|count| count + 1);
        self.world.get_direct_space_state()
    }
}

impl Tracer for GodotTracer<'_> {
    type Collider = Gd<Node>;

    fn ray(
        &self,
        from: Vec3,
        to: Vec3,
        hits_areas: bool,
        mut stops: impl FnMut(&TraceHit<Gd<Node>>) -> bool,
    ) -> Option<TraceHit<Gd<Node>>> {
        if !from.is_finite() || !to.is_finite() || self.mask == 0 {
            return None;
        }
        // `stops` may trace another ray, which then makes a query of its own.
        let mut query = self.user.trace_cache.ray_query.take().unwrap_or_default();
        query.set_from(from.to_engine());
        query.set_to(to.to_engine());
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(hits_areas);
        let mut passed = Vec::new();
        let mut trace = || loop {
            let mut space = self.space_for_query()?;
            let result = match &self.past {
                Some(past) => intersect_ray_in_past(past, &mut space, &query),
                None => space.intersect_ray(&query),
            };
            if result.is_empty() {
                return None;
            }
            let hit = self.read_hit(&result, hits_areas)?;
            let is_seen_through = match &hit.collider {
                Some(collider) => self.user.sees_through(collider),
                None => is_body_freed(&result),
            };
            if !is_seen_through && stops(&hit) {
                return Some(hit);
            }
            passed.push(field::<Rid>(&result, "rid")?);
            query.set_exclude(&passed.iter().copied().collect());
        };
        let hit = trace();
        if !passed.is_empty() {
            query.set_exclude(&Array::new());
        }
        self.user.trace_cache.ray_query.set(Some(query));
        hit
    }

    fn colliders_in_sphere(&self, centre: Vec3, radius: f32, region: Aabb) -> Vec<Gd<Node>> {
        let mut sphere = self.user.trace_cache.sphere.take().unwrap_or_default();
        if sphere.get_radius() != radius {
            sphere.set_radius(radius);
        }
        let shape = sphere.get_rid();
        self.user.trace_cache.sphere.set(Some(sphere));
        self.overlapping(shape, Transform3D::new(Basis::IDENTITY, centre.to_engine()), region)
    }

    fn colliders_in_sweep(
        &self,
        view: &ViewSettings,
        line: &ViewLine,
        up: Vec3,
        region: Aabb,
    ) -> Vec<Gd<Node>> {
        let width = 2.0 * view.trace_radius;
        let height = line.far - line.near + width;
        let shape: Gd<Shape3D> = match view.trace_shape {
            TraceShape::Ray => return Vec::new(),
            TraceShape::Sphere => {
                let mut capsule = CapsuleShape3D::new_gd();
                capsule.set_height(height);
                capsule.set_radius(view.trace_radius);
                capsule.upcast()
            }
            TraceShape::Box => {
                let mut cuboid = BoxShape3D::new_gd();
                cuboid.set_size(Vector3::new(width, height, width));
                cuboid.upcast()
            }
        };
        // The shape goes in the middle of the line, with its height along that line.
        let facing = Basis::looking_at_ex(line.direction.to_engine()).up(up.to_engine()).done();
        let quarter_turn_about_x = Basis::from_cols(Vector3::RIGHT, Vector3::BACK, Vector3::DOWN);
        let middle = line.point_at(line.near.midpoint(line.far)).to_engine();
        self.overlapping(
            shape.get_rid(),
            Transform3D::new(facing * quarter_turn_about_x, middle),
            region,
        )
    }

    fn actor_of(&self, collider: &Gd<Node>) -> Option<ActorId> {
        parts::actor_of(collider)
    }

    fn target_of(&self, collider: &Gd<Node>) -> Option<Target> {
        parts::target_of_collider(collider)
    }

    fn is_separate_from(&self, collider: &Gd<Node>, part: PartId) -> bool {
        find_object(part.0)
            .is_some_and(|part| !is_within(collider, &part) && !is_within(&part, collider))
    }

    fn is_point(&self, target: Target) -> bool {
        let part = target.part.and_then(|part| find_object(part.0));
        let root = part.or_else(|| registry::actor(target.actor)?.host());
        root.is_some_and(|root| !parts::has_colliders(&root) && !is_shape(&root))
    }

    fn name_of(&self, hit: &TraceHit<Gd<Node>>) -> Text {
        match self_and_ancestors(hit.collider.clone()).find(|node| !is_shape(node)) {
            Some(body) => body.get_name().to_string().into(),
            None => "a body with no node".into(),
        }
    }

    fn shapes_of(&self, collider: &Gd<Node>, region: Aabb) -> SmallList<PlacedShape> {
        self.user.shape_reader(region).map(|it| it.shapes_of(collider)).unwrap_or_default()
    }

    fn hittable_shapes_of(&self, collider: &Gd<Node>, region: Aabb) -> SmallList<PlacedShape> {
        self.user.shape_reader(region).map(|it| it.hittable_shapes_of(collider)).unwrap_or_default()
    }

    fn viewpoint(&self) -> Viewpoint {
        self.user.viewpoint()
    }
}

/// One entry of a query's result.
fn field<T: FromGodot>(result: &AnyDictionary, key: &str) -> Option<T> {
    result.get(key)?.try_to().ok()
}

/// While physics has its own thread, a body outlasts its node by a tick.
fn is_body_freed(result: &AnyDictionary) -> bool {
    let id = field(result, "collider_id").and_then(InstanceId::try_from_i64);
    id.is_some_and(|id| !id.lookup_validity())
}
