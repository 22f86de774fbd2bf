//! Asks the physics space for rays and overlaps, on behalf of one user.

use glam::Vec3;
use godot::classes::{
    Area3D, BoxShape3D, CapsuleShape3D, CollisionObject3D, Engine, PhysicsDirectSpaceState3D,
    PhysicsRayQueryParameters3D, PhysicsServer3D, PhysicsShapeQueryParameters3D, ProjectSettings,
    Shape3D, SphereShape3D, World3D,
};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape};
use ns_interaction::{
    ActorId, PartId, SmallList, Target, Text, TraceHit, TraceShape, Tracer, ViewLine, ViewSettings,
    Viewpoint,
};
use ns_net::Past;

use super::{children, is_a, is_shape, is_within, parts};
use crate::interaction::nodes::GodotUser;
use crate::interaction::registry;
use crate::network::intersect_ray_in_past;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::find_object;
use crate::support::tree::self_and_ancestors;

/// How many hits one overlap query asks for.
const HITS_PER_QUERY: usize = 32;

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
        let is_space_locked = !Engine::singleton().is_in_physics_frame() && is_physics_threaded();
        if is_space_locked || !node.is_inside_tree() {
            return None;
        }
        let past = tick.and_then(|tick| user.network.past(tick));
        Some(Self { user, world: node.get_world_3d()?, mask, past })
    }

    /// The colliders of every body and area that overlaps a shape.
    fn overlapping(&self, shape: &Gd<Shape3D>, pose: Transform3D) -> Vec<Gd<Node>> {
        if is_physics_threaded() {
            // A new shape's size waits in the server's queue, which any getter empties.
            PhysicsServer3D::singleton().shape_get_type(shape.get_rid());
        }
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        query.set_shape(shape);
        query.set_transform(pose);
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(true);
        let mut bodies = Vec::new();
        let mut found = Array::<Rid>::new();
        // One mesh can fill a whole answer with its triangles, so a full answer is asked for again
        // without the bodies found so far.
        while let Some(mut space) = self.space_for_query() {
            let hits = space.intersect_shape_ex(&query).max_results(HITS_PER_QUERY as i32).done();
            for hit in hits.iter_shared() {
                if let Some(rid) = field::<Rid>(&hit, "rid").filter(|rid| !found.contains(*rid)) {
                    found.push(rid);
                    bodies.extend(field::<Gd<Node>>(&hit, "collider"));
                }
            }
            if hits.len() < HITS_PER_QUERY {
                break;
            }
            query.set_exclude(&found);
        }
        bodies.retain(|body| !self.user.sees_through(body));
        bodies.iter().flat_map(|body| std::iter::once(body.clone()).chain(children(body))).collect()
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
        let mut query = PhysicsRayQueryParameters3D::create(from.to_engine(), to.to_engine())?;
        query.set_collision_mask(self.mask);
        query.set_collide_with_areas(hits_areas);
        let mut passed = Array::new();
        loop {
            let mut space = self.space_for_query()?;
            let result = match &self.past {
                Some(past) => intersect_ray_in_past(past, &mut space, &query),
                None => space.intersect_ray(&query),
            };
            passed.push(field::<Rid>(&result, "rid")?);
            let hit = read_hit(&result)?;
            let is_seen_through =
                || hit.collider.as_ref().is_some_and(|it| self.user.sees_through(it));
            if !is_body_freed(&result) && !is_seen_through() && stops(&hit) {
                return Some(hit);
            }
            query.set_exclude(&passed);
        }
    }

    fn colliders_in_sphere(&self, centre: Vec3, radius: f32) -> Vec<Gd<Node>> {
        let mut sphere = SphereShape3D::new_gd();
        sphere.set_radius(radius);
        self.overlapping(&sphere.upcast(), Transform3D::new(Basis::IDENTITY, centre.to_engine()))
    }

    fn colliders_in_sweep(&self, view: &ViewSettings, line: &ViewLine, up: Vec3) -> Vec<Gd<Node>> {
        let width = 2.0 * view.trace_radius;
        let height = line.far - line.near + width;
        let shape = match view.trace_shape {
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
        self.overlapping(&shape, Transform3D::new(facing * quarter_turn_about_x, middle))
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

fn is_physics_threaded() -> bool {
    let setting = "physics/3d/run_on_separate_thread";
    ProjectSettings::singleton().get_setting_with_override(setting).booleanize()
}

/// One entry of a query's result.
fn field<T: FromGodot>(result: &AnyDictionary, key: &str) -> Option<T> {
    result.get(key)?.try_to().ok()
}

fn read_hit(result: &AnyDictionary) -> Option<TraceHit<Gd<Node>>> {
    let body = field::<Gd<Node>>(result, "collider");
    let shape = body.as_ref().and_then(|body| shape_node(body, field(result, "shape")?));
    Some(TraceHit {
        position: field::<Vector3>(result, "position")?.to_core(),
        is_area: body.as_ref().is_some_and(is_a::<Area3D>),
        collider: shape.or(body),
    })
}

/// While physics has its own thread, a body outlasts its node by a tick.
fn is_body_freed(result: &AnyDictionary) -> bool {
    let id = field(result, "collider_id").and_then(InstanceId::try_from_i64);
    id.is_some_and(|id| !id.lookup_validity())
}

/// The node that gives a body its shape with this index.
fn shape_node(body: &Gd<Node>, index: i32) -> Option<Gd<Node>> {
    let body = body.clone().try_cast::<CollisionObject3D>().ok()?;
    // The engine has a look-up for this, but logs an error for an index that is a tick out of date.
    let has_index = |owner: &u32| {
        let mut shapes = 0..body.shape_owner_get_shape_count(*owner);
        shapes.any(|shape| body.shape_owner_get_shape_index(*owner, shape) == index)
    };
    let owners = body.get_shape_owners();
    let owner = owners.as_slice().iter().map(|owner| owner.cast_unsigned()).find(has_index)?;
    body.shape_owner_get_owner(owner)?.try_cast().ok()
}
