//! Gives all the wheels on a plain `RigidBody3D` the same [`GodotBody`]. Only an `NsVehicle` has a
//! field to keep one in.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_vehicle::VehicleSettings;
use rustc_hash::FxHashMap;

use crate::runtime;
use crate::vehicle::body::GodotBody;

/// The plain bodies, by their nodes. Their wheels and their assemblies own them.
#[derive(Default)]
struct PlainBodies(RefCell<FxHashMap<InstanceId, Weak<GodotBody>>>);

/// The [`GodotBody`] of a node that is not an `NsVehicle`. It is made on first use.
pub fn plain_body(node: Gd<RigidBody3D>) -> Rc<GodotBody> {
    let registry = runtime::registry::<PlainBodies>();
    let mut bodies = registry.0.borrow_mut();
    if let Some(known) = bodies.get(&node.instance_id()).and_then(Weak::upgrade) {
        return known;
    }
    let body = Rc::new(GodotBody::default());
    body.vehicle.borrow_mut().settings = VehicleSettings::unpowered();
    bodies.retain(|_, body| body.strong_count() > 0);
    bodies.insert(node.instance_id(), Rc::downgrade(&body));
    body.engine.node.replace(Some(node));
    body
}
