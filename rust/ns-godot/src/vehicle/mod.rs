//! The vehicle's classes, and Godot's side of the traits that the vehicle's rules are written against.
//!
//! | Here | Implements | For |
//! |---|---|---|
//! | [`scene::VehicleScene`] | `VehicleNode` | An `NsVehicle`'s modules, scripts, parts and joints |
//! | [`body::RigidBodyNode`] | `EngineBody`, `AssemblyBody` | A `RigidBody3D` and its wheels' nodes |
//! | [`space`] | `PhysicsSpace`, `VehicleSpace` | The physics space |
//!
//! The rules themselves are in `ns_vehicle::wheeled_body` and `ns_world::vehicle`.

mod accessors;
mod attachments;
mod authored_pose;
mod body;
mod class;
mod curve;
mod joints;
mod modules;
mod parts;
mod scene;
mod set_up;
mod space;
mod suspension;
mod tire;

use godot::prelude::*;

use crate::support::tree::self_and_ancestors;

/// The nearest ancestor of `node` that is a `T`.
fn ancestor<T: Inherits<Node>>(node: &Node) -> Option<Gd<T>> {
    self_and_ancestors(node.get_parent()).find_map(|node| node.try_cast().ok())
}

/// `object`, unless it has been freed.
fn alive<T: GodotClass>(object: &Option<Gd<T>>) -> Option<Gd<T>> {
    object.as_ref().filter(|object| object.is_instance_valid()).cloned()
}
