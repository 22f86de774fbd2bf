//! `NsSurface` and `NsSurfaceProvider`, and the search for the surface at a point.
//!
//! The first of these that has a surface counts:
//!
//! 1. A *zone*, which is an `Area3D` round the point. Of several, that with the highest priority.
//! 2. The `CollisionShape3D` at the point.
//! 3. The body.

mod provider;
mod resource;

use glam::Vec3;
use godot::classes::{Area3D, CollisionObject3D};
use godot::prelude::*;
use ns_collision::{Aabb, BodyId, BodyKind, Capsule, Nearby, Query};
use ns_vehicle::wheel::Surface;

use self::provider::{NsSurfaceProvider, Providers};
pub use self::resource::NsSurface;
use crate::runtime;
use crate::stepper::Space;
use crate::support::ids::{from_instance_id, object_id};

/// A zone or a shape within this distance of a point is at that point, in metres.
const TOUCHING_DISTANCE: f32 = 0.02;

/// Whether any node provides a surface.
pub fn is_any_provided() -> bool {
    !runtime::registry::<Providers>().is_empty()
}

/// The surface at a `point` of `body`. Scripts may run.
pub fn find(space: &Space, body: BodyId, point: Vec3) -> Option<Gd<NsSurface>> {
    let providers = runtime::registry::<Providers>();
    if providers.is_empty() {
        return None;
    }
    let owner = from_instance_id(space.collision().object_id(body)?);
    let mut candidates = Vec::new();
    if providers.has_zones() || providers.has_shapes_of(owner) {
        let sphere = Capsule::sphere(point, TOUCHING_DISTANCE);
        let nearby = gather(space, Query::along(sphere, Vec3::ZERO, 0.0).region);

        // 1.
        let area_of = |id| space.collision().object(id)?.try_cast::<Area3D>().ok();
        let areas = nearby.triggers(sphere, Vec3::ZERO).filter_map(|shape| area_of(shape.body));
        let mut zones: Vec<_> =
            areas.filter(|area| providers.of(object_id(area)).is_some()).collect();
        // Peers share the order of the tree, which settles a tie.
        zones.sort_by(|a, b| {
            b.get_priority()
                .cmp(&a.get_priority())
                .then(b.is_greater_than(a).cmp(&a.is_greater_than(b)))
        });
        candidates.extend(zones.iter().map(object_id));

        // 2.
        let contacts = nearby.contacts(sphere, 0.0).filter(|contact| contact.shape.body == body);
        let nearest = contacts.min_by(|a, b| a.gap.total_cmp(&b.gap));
        let nearest = nearest.filter(|_| providers.has_shapes_of(owner));
        candidates.extend(nearest.and_then(|contact| {
            let node = space.collision().object(body)?.try_cast::<CollisionObject3D>().ok()?;
            let shape_owner = space.collision().shape_owner(&node, contact.shape.index)?;
            node.shape_owner_get_owner(shape_owner).as_ref().map(object_id)
        }));
    }

    // 3.
    let mut hosts = candidates.into_iter().chain([owner]);
    hosts.find_map(|host| NsSurfaceProvider::surface_at(providers.of(host)?, point))
}

/// Lists the surfaces of `bodies`, for a step on another thread. Returns false if the surface within
/// `region` depends on the point.
pub fn list_uniform(
    space: &Space,
    bodies: &[BodyId],
    region: Aabb,
    surfaces: &mut Vec<(BodyId, Surface)>,
) -> bool {
    let providers = runtime::registry::<Providers>();
    let owner_of = |body| space.collision().object_id(body).map(from_instance_id);
    for (body, owner) in bodies.iter().filter_map(|body| Some((*body, owner_of(*body)?))) {
        let provider = providers.of(owner);
        if providers.has_shapes_of(owner)
            || provider.as_ref().is_some_and(NsSurfaceProvider::is_scripted)
        {
            return false;
        }
        let surface = provider.and_then(|it| NsSurfaceProvider::surface_at(it, region.center()));
        surfaces.extend(surface.map(|surface| (body, surface.bind().values())));
    }
    let is_zone = |body: &ns_collision::NearBody| {
        body.kind == BodyKind::Trigger
            && owner_of(body.id).is_some_and(|it| providers.of(it).is_some())
    };
    !(providers.has_zones() && gather(space, region).bodies().any(is_zone))
}

fn gather(space: &Space, region: Aabb) -> Nearby {
    let mut nearby = Nearby::default();
    space.collision().gather(&Query { triggers: true, ..Query::within(region) }, &mut nearby);
    nearby
}
