//! One set of getters for bodies and areas, for which the physics server has two.

use godot::classes::physics_server_3d::BodyState;
use godot::classes::{CollisionObject3D, PhysicsDirectBodyState3D, PhysicsServer3D};
use godot::prelude::*;

/// A body or an area on the physics server. Once that has been freed, the getters log errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerHandle {
    pub rid: Rid,
    pub is_area: bool,
}

/// Each row has a getter, the server's method for an area, and its method for a body.
macro_rules! getters {
    ($($name:ident($($index:ident)?) -> $value:ty = $of_area:ident | $of_body:ident;)*) => {
        impl ServerHandle {$(
            pub fn $name(self $(, $index: i32)?) -> $value {
                let server = PhysicsServer3D::singleton();
                if self.is_area {
                    server.$of_area(self.rid $(, $index)?)
                } else {
                    server.$of_body(self.rid $(, $index)?)
                }
            }
        )*}
    };
}

getters! {
    space() -> Rid = area_get_space | body_get_space;
    layer() -> u32 = area_get_collision_layer | body_get_collision_layer;
    object_id() -> u64 = area_get_object_instance_id | body_get_object_instance_id;
    shape_count() -> i32 = area_get_shape_count | body_get_shape_count;
    shape(index) -> Rid = area_get_shape | body_get_shape;
    shape_transform(index) -> Transform3D = area_get_shape_transform | body_get_shape_transform;
}

impl ServerHandle {
    pub fn of(node: &Gd<CollisionObject3D>) -> Self {
        Self { rid: node.get_rid(), is_area: node.is_class("Area3D") }
    }

    /// A body's state. This is the one getter that logs nothing for a freed body, but returns `None`.
    pub fn direct_state(self) -> Option<Gd<PhysicsDirectBodyState3D>> {
        if self.is_area {
            None
        } else {
            PhysicsServer3D::singleton().body_get_direct_state(self.rid)
        }
    }

    pub fn pose(self) -> Transform3D {
        let server = PhysicsServer3D::singleton();
        if self.is_area {
            server.area_get_transform(self.rid)
        } else {
            server.body_get_state(self.rid, BodyState::TRANSFORM).try_to().unwrap_or_default()
        }
    }
}
