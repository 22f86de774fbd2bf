//! The vehicle's classes, and Godot's side of the traits that the vehicle's rules are written against.
//!
//! | Here | Implements | For |
//! |---|---|---|
//! | [`scene::VehicleScene`] | `VehicleNode` | An `NsVehicle`'s modules, scripts, parts and joints |
//! | [`body::RigidBodyNode`] | `EngineBody` | A `RigidBody3D` and its wheels' nodes |
//! | [`space`] | `PhysicsSpace`, `WorldSpace` | The physics space |
//!
//! The rules themselves are in `ns_vehicle` and `ns_world::vehicle`.

mod attachments;
mod authored_pose;
mod body;
mod class;
mod joints;
mod parts;
mod resources;
mod scene;
mod set_up;
mod space;
mod state_class;
mod suspension;

use godot::prelude::*;

pub use self::body::plain_body;
use crate::support::tree::self_and_ancestors;

/// The nearest ancestor of `node` that is a `T`.
fn ancestor<T: Inherits<Node>>(node: &Node) -> Option<Gd<T>> {
    self_and_ancestors(node.get_parent()).find_map(|node| node.try_cast().ok())
}

/// `object`, unless it has been freed.
fn alive<T: GodotClass>(object: &Option<Gd<T>>) -> Option<Gd<T>> {
    object.as_ref().filter(|object| object.is_instance_valid()).cloned()
}
