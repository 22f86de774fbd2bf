//! Converts the physics server's data for a shape, or a shape resource, into a [`Shape`].

use glam::Vec3;
use godot::classes::physics_server_3d::ShapeType;
use godot::classes::{
    BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, CylinderShape3D, Shape3D, SphereShape3D,
};
use godot::meta::PackedElement;
use godot::prelude::*;
use ns_collision::{Heightmap, Mesh, Shape};

use super::{MirrorRegistry, boundary};
use crate::runtime;
use crate::support::convert::ToCore;

/// The shape that `data` describes. Large buffers are shared with the engine, not copied.
pub fn to_shape(kind: ShapeType, data: &Variant) -> Shape {
    parse(kind, data).unwrap_or(Shape::Unsupported)
}

/// Returns `None` if the type of shape is unknown, or if `data` is not what that type should have.
fn parse(kind: ShapeType, data: &Variant) -> Option<Shape> {
    let field = |name: &str| data.try_to::<VarDictionary>().ok()?.get(name);
    let number = |name: &str| field(name)?.try_to_relaxed::<f32>().ok();
    if data.is_nil() && kind != ShapeType::CUSTOM {
        // The shape has been made on the server, and has not been given its data yet.
        return Some(empty_shape());
    }
    Some(match kind {
        ShapeType::SPHERE => Shape::Sphere { radius: data.try_to_relaxed().ok()? },
        ShapeType::BOX => Shape::Cuboid { half_extents: data.try_to::<Vector3>().ok()?.to_core() },
        ShapeType::CAPSULE => capsule(number("radius")?, number("height")?),
        ShapeType::CYLINDER => {
            Shape::Cylinder { radius: number("radius")?, half_height: number("height")? / 2.0 }
        }
        ShapeType::SEPARATION_RAY => Shape::Line { length: number("length")? },
        ShapeType::WORLD_BOUNDARY => {
            let Plane { normal, d } = data.try_to().ok()?;
            let length = normal.length();
            let Some(normal) = normal.to_core().try_normalize() else { return Some(empty_shape()) };
            Shape::HalfSpace { normal, distance: boundary::true_distance(d / length) }
        }
        ShapeType::CONVEX_POLYGON => {
            let points: PackedVector3Array = data.try_to().ok()?;
            Shape::hull(points.as_slice().iter().map(|point| point.to_core()))
                .unwrap_or_else(empty_shape)
        }
        ShapeType::CONCAVE_POLYGON => {
            let is_two_sided = field("backface_collision")?.booleanize();
            mesh_shape(SharedBuffer::<Vector3>(field("faces")?.try_to().ok()?), is_two_sided)
        }
        ShapeType::HEIGHTMAP => {
            let heights = SharedBuffer::<f32>(field("heights")?.try_to().ok()?);
            Heightmap::new(heights, number("width")? as usize, number("depth")? as usize)
                .map_or_else(empty_shape, Shape::Heightmap)
        }
        _ => return None,
    })
}

/// The geometry of a box, a sphere, a capsule or a cylinder. `None` for any other resource.
pub fn from_simple_resource(resource: &Gd<Shape3D>) -> Option<Shape> {
    match_class! { resource.clone(),
        shape @ BoxShape3D => Some(Shape::Cuboid { half_extents: shape.get_size().to_core() / 2.0 }),
        shape @ SphereShape3D => Some(Shape::Sphere { radius: shape.get_radius() }),
        shape @ CapsuleShape3D => Some(capsule(shape.get_radius(), shape.get_height())),
        shape @ CylinderShape3D => {
            Some(Shape::Cylinder { radius: shape.get_radius(), half_height: shape.get_height() / 2.0 })
        },
        _ => None,
    }
}

/// A capsule whose `height` includes both its caps, as in Godot.
fn capsule(radius: f32, height: f32) -> Shape {
    Shape::Capsule { radius, half_length: (height / 2.0 - radius).max(0.0) }
}

/// A mesh that builds its tree on one of the runtime's worker threads, if it is large.
pub fn mesh_shape(
    triangles: impl AsRef<[[Vec3; 3]]> + Send + Sync + 'static,
    is_two_sided: bool,
) -> Shape {
    let workers = runtime::shared_registry::<MirrorRegistry>().workers.clone();
    Shape::Mesh(Mesh::new(triangles, is_two_sided).with_workers(workers))
}

/// A shape that nothing can touch.
pub fn empty_shape() -> Shape {
    Shape::Mesh(Mesh::new(Vec::new(), false))
}

/// The data that the server would give for a mesh, taken from its resource.
pub fn of_mesh_resource(mesh: &Gd<ConcavePolygonShape3D>) -> Variant {
    let mut data = VarDictionary::new();
    data.set("faces", &mesh.get_faces().to_variant());
    data.set("backface_collision", mesh.is_backface_collision_enabled());
    data.to_variant()
}

/// Whether two readings of a shape's data are equal.
pub fn is_same(old: &Variant, new: &Variant) -> bool {
    match (old.try_to::<VarDictionary>(), new.try_to::<VarDictionary>()) {
        (Ok(old), Ok(new)) => old.iter_shared().all(|(name, old_field)| {
            new.get(&name).is_some_and(|new_field| is_same_field(&old_field, &new_field))
        }),
        _ => old == new,
    }
}

/// Two arrays that share one buffer are equal, and need not be compared. The cache holds the old
/// array, so the engine would have copied the buffer before any edit.
fn is_same_field(old: &Variant, new: &Variant) -> bool {
    let old_address = buffer_address(old);
    (old_address.is_some() && old_address == buffer_address(new)) || old == new
}

/// The address of the elements, if `value` is an array of a mesh's corners or a heightmap's heights.
fn buffer_address(value: &Variant) -> Option<usize> {
    match value.get_type() {
        VariantType::PACKED_VECTOR3_ARRAY => {
            Some(value.to::<PackedVector3Array>().as_slice().as_ptr().addr())
        }
        VariantType::PACKED_FLOAT32_ARRAY => {
            Some(value.to::<PackedFloat32Array>().as_slice().as_ptr().addr())
        }
        _ => None,
    }
}

/// One of the engine's packed arrays, which any thread may read and nothing can edit.
pub struct SharedBuffer<T: PackedElement>(pub PackedArray<T>);

impl AsRef<[f32]> for SharedBuffer<f32> {
    fn as_ref(&self) -> &[f32] {
        self.0.as_slice()
    }
}
