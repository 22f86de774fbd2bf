//! The geometry of a shape resource, for code that reads colliders from their nodes.

use std::sync::Arc;

use godot::classes::{BoxShape3D, CapsuleShape3D, CylinderShape3D, Shape3D, SphereShape3D};
use godot::prelude::*;
use ns_collision::Shape;

use super::SpaceMirror;
use super::shapes::Doubt;
use crate::support::convert::ToCore;

impl SpaceMirror {
    /// A resource's geometry. Simple shapes are read afresh. The others are shared with the movers
    /// that are near them, so an edit of one shows on the next tick.
    pub fn shape_of(&mut self, resource: &Gd<Shape3D>) -> Arc<Shape> {
        let simple = match_class! { resource.clone(),
            cuboid @ BoxShape3D => Shape::Cuboid { half_extents: cuboid.get_size().to_core() / 2.0 },
            sphere @ SphereShape3D => Shape::Sphere { radius: sphere.get_radius() },
            capsule @ CapsuleShape3D => {
                let radius = capsule.get_radius();
                Shape::Capsule { radius, half_length: (capsule.get_height() / 2.0 - radius).max(0.0) }
            },
            cylinder @ CylinderShape3D => {
                Shape::Cylinder { radius: cylinder.get_radius(), half_height: cylinder.get_height() / 2.0 }
            },
            _ => return self.shared_shape_of(resource),
        };
        Arc::new(simple)
    }

    fn shared_shape_of(&mut self, resource: &Gd<Shape3D>) -> Arc<Shape> {
        self.shapes.watch(std::slice::from_ref(resource));
        self.shapes.get(resource.get_rid(), Doubt::None, self.queries.is_godot_physics())
    }
}
