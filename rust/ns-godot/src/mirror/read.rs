//! From the physics server's description of a shape to the core's shape.

use glam::Vec3;
use godot::classes::ConcavePolygonShape3D;
use godot::classes::physics_server_3d::ShapeType;
use godot::meta::PackedElement;
use godot::prelude::*;
use ns_collision::{ConvexHull, Faces, Heightmap, Mesh, Shape};

use super::boundary;
use crate::support::convert::ToCore;

/// The shape that `data` describes. Large buffers are shared with the engine, not copied.
pub fn shape(kind: ShapeType, data: &Variant) -> Shape {
    describe(kind, data).unwrap_or(Shape::Unsupported)
}

fn describe(kind: ShapeType, data: &Variant) -> Option<Shape> {
    let field = |name: &str| data.try_to::<VarDictionary>().ok()?.get(name);
    let number = |name: &str| field(name)?.try_to_relaxed::<f32>().ok();
    if data.is_nil() && kind != ShapeType::CUSTOM {
        // The shape has been made on the server, and has not been given its data yet.
        return Some(nothing());
    }
    Some(match kind {
        ShapeType::SPHERE => Shape::Sphere { radius: data.try_to_relaxed().ok()? },
        ShapeType::BOX => Shape::Cuboid { half_extents: data.try_to::<Vector3>().ok()?.to_core() },
        ShapeType::CAPSULE => {
            let radius = number("radius")?;
            Shape::Capsule { radius, half_length: (number("height")? / 2.0 - radius).max(0.0) }
        }
        ShapeType::CYLINDER => {
            Shape::Cylinder { radius: number("radius")?, half_height: number("height")? / 2.0 }
        }
        ShapeType::SEPARATION_RAY => Shape::Line { length: number("length")? },
        ShapeType::WORLD_BOUNDARY => {
            let Plane { normal, d } = data.try_to().ok()?;
            let length = normal.length();
            let Some(normal) = normal.to_core().try_normalize() else { return Some(nothing()) };
            Shape::HalfSpace { normal, distance: boundary::true_distance(d / length) }
        }
        ShapeType::CONVEX_POLYGON => {
            let points: PackedVector3Array = data.try_to().ok()?;
            ConvexHull::new(points.as_slice().iter().map(|it| it.to_core()))
                .map_or_else(nothing, Shape::Hull)
        }
        ShapeType::CONCAVE_POLYGON => {
            let is_two_sided = field("backface_collision")?.booleanize();
            mesh_shape(SharedBuffer::<Vector3>(field("faces")?.try_to().ok()?), is_two_sided)
        }
        ShapeType::HEIGHTMAP => {
            let heights = SharedBuffer::<f32>(field("heights")?.try_to().ok()?);
            Heightmap::new(heights, number("width")? as usize, number("depth")? as usize)
                .map_or_else(nothing, Shape::Heightmap)
        }
        _ => return None,
    })
}

/// A mesh that builds its tree on one of the runtime's worker threads, if it is large.
pub fn mesh_shape(faces: impl Faces, is_two_sided: bool) -> Shape {
    Shape::Mesh(Mesh::new(faces, is_two_sided).with_workers(crate::runtime::shared_registry()))
}

/// A shape that nothing can touch.
pub fn nothing() -> Shape {
    Shape::Mesh(Mesh::new(Vec::new(), false))
}

/// What the server would say of a mesh.
pub fn mesh_data(mesh: &Gd<ConcavePolygonShape3D>) -> Variant {
    let mut data = VarDictionary::new();
    data.set("faces", &mesh.get_faces().to_variant());
    data.set("backface_collision", mesh.is_backface_collision_enabled());
    data.to_variant()
}

/// Whether two descriptions are equal. A buffer that both share is not read: the engine copies it
/// before any edit, as long as the cache holds it.
pub fn is_same(old: &Variant, new: &Variant) -> bool {
    match (old.try_to::<VarDictionary>(), new.try_to::<VarDictionary>()) {
        (Ok(old), Ok(new)) => old.iter_shared().all(|(name, old)| {
            new.get(&name).is_some_and(|new| {
                buffer(&old).is_some() && buffer(&old) == buffer(&new) || old == new
            })
        }),
        _ => old == new,
    }
}

fn buffer(value: &Variant) -> Option<usize> {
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
pub struct SharedBuffer<T: PackedElement>(PackedArray<T>);

impl Faces for SharedBuffer<Vector3> {
    type Corner = Vector3;

    fn corners(&self) -> &[Vector3] {
        self.0.as_slice()
    }

    fn point(corner: Vector3) -> Vec3 {
        corner.to_core()
    }
}

impl AsRef<[f32]> for SharedBuffer<f32> {
    fn as_ref(&self) -> &[f32] {
        self.0.as_slice()
    }
}
