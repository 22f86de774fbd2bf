//! The vehicle classes.
//!
//! A [`rig::Rig`] joins one rigid body to the wheels that carry it. `NsVehicle` has a
//! [`simulation::Simulation`], which adds the modules, the scripts and the parts; wheels on a plain
//! body share a bare rig.

mod accessors;
mod attachments;
mod body;
mod class;
mod curve;
mod damping;
mod modules;
mod network;
mod parts;
mod placement;
mod rig;
mod set_up;
mod simulation;
mod suspension;
mod sweep;
mod tire;
mod towing;

use godot::prelude::*;

use crate::support::tree::lineage;

/// The nearest ancestor of `node` that is a `T`.
fn ancestor<T: Inherits<Node>>(node: &Node) -> Option<Gd<T>> {
    lineage(node.get_parent()).find_map(|node| node.try_cast().ok())
}

/// `object`, unless it has been freed.
fn alive<T: GodotClass>(object: &Option<Gd<T>>) -> Option<Gd<T>> {
    object.as_ref().filter(|object| object.is_instance_valid()).cloned()
}
