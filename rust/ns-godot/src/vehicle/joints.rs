//! Finds the plain rigid bodies that are jointed to a vehicle, and the joints between them.

use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Ordering;
use std::f32::consts::FRAC_PI_2;
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::{Engine, Joint3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::Motion;
use ns_core::ObjectId;
use ns_vehicle::{Hitch, HitchEnd};

use super::body::{GodotBody, plain_body};
use crate::runtime;
use crate::support::convert::ToCore;
use crate::support::ids::object_id;
use crate::support::settings::EditTracker;
use crate::support::tree::joints_on;

/// The joints of one assembly.
#[derive(Default)]
pub struct Joints {
    /// In order from the vehicle outwards.
    known: RefCell<Vec<KnownJoint>>,
    arrivals: OnceCell<Rc<JointArrivals>>,
    /// The count of arrivals at the last call of [`Self::take_has_new`].
    seen_arrivals: Cell<u64>,
}

/// Counts the joints that enter the scene tree. All vehicles share it.
struct JointArrivals(EditTracker);

impl Default for JointArrivals {
    fn default() -> Self {
        let arrivals = EditTracker::default();
        let count = arrivals.listener();
        let on_node_added = Callable::from_sync_fn("count_joint", move |nodes: &[&Variant]| {
            if nodes.iter().any(|node| node.try_to::<Gd<Joint3D>>().is_ok()) {
                count(nodes);
            }
        });
        if let Some(mut tree) = Engine::singleton().get_main_loop() {
            tree.connect("node_added", &on_node_added);
        }
        Self(arrivals)
    }
}

/// A joint between two of the assembly's bodies.
#[derive(Clone, Copy)]
struct KnownJoint {
    node: ObjectId,
    bodies: [ObjectId; 2],
    /// Its ends' indices are not yet filled in.
    hitch: Hitch,
}

impl Joints {
    /// Whether any joint has entered the scene tree since the last call.
    pub fn take_has_new(&self) -> bool {
        let arrivals = self.arrivals.get_or_init(runtime::registry).0.revision();
        self.seen_arrivals.replace(arrivals) != arrivals
    }

    /// Follows the joints from `vehicle`, breadth first. Returns the vehicle, and then the other bodies
    /// in the order of the scene, which all peers share.
    pub fn find_assembly(&self, vehicle: &Rc<GodotBody>) -> Option<Vec<Rc<GodotBody>>> {
        let vehicle_node = vehicle.engine.node().filter(|node| node.is_inside_tree())?;
        let is_other_vehicle =
            |body: &Gd<RigidBody3D>| body.is_class("NsVehicle") && *body != vehicle_node;
        let old_joints = self.known.take();
        let mut joints = Vec::<KnownJoint>::new();
        let mut nodes = vec![vehicle_node.clone()];
        let mut searched = 0;
        while let Some(body) = nodes.get(searched).cloned() {
            searched += 1;
            for (joint, ends) in joints_of(&body) {
                let node = object_id(&joint);
                if ends.iter().any(is_other_vehicle)
                    || joints.iter().any(|known| known.node == node)
                {
                    continue;
                }
                let bodies = ends.each_ref().map(object_id);
                let old = old_joints.iter().find(|old| old.node == node && old.bodies == bodies);
                let hitch = old.map_or_else(|| measure_hitch(&joint, &ends), |old| old.hitch);
                joints.push(KnownJoint { node, bodies, hitch });
                for end in ends {
                    if !nodes.contains(&end) {
                        nodes.push(end);
                    }
                }
            }
        }
        self.known.replace(joints);

        let mut bodies = vec![vehicle.clone()];
        bodies.extend(nodes.into_iter().skip(1).map(plain_body));
        sort_in_scene_order(&mut bodies[1..]);
        Some(bodies)
    }

    /// The joints between `bodies`. Their ends give indices into that list.
    pub fn hitches(&self, bodies: &[ObjectId]) -> Vec<Hitch> {
        let with_indices = |joint: &KnownJoint| {
            let mut hitch = joint.hitch;
            for (end, body) in hitch.ends.iter_mut().zip(joint.bodies) {
                end.body = bodies.iter().position(|listed| *listed == body)?;
            }
            Some(hitch)
        };
        self.known.borrow().iter().filter_map(with_indices).collect()
    }
}

/// Sorts `bodies` as the scene tree does. If any is out of the tree, their order stays.
pub fn sort_in_scene_order(bodies: &mut [Rc<GodotBody>]) {
    if bodies.iter().all(|body| body.engine.with_node(|node| node.is_inside_tree())) {
        bodies.sort_by(|a, b| match (a.engine.node(), b.engine.node()) {
            (Some(a), Some(b)) => a.is_greater_than(&b).cmp(&b.is_greater_than(&a)),
            _ => Ordering::Equal,
        });
    }
}

/// Works out where `joint` is on each of its bodies. A joint's node does not move with its bodies, so
/// this must run soon after the joint has been set up.
fn measure_hitch(joint: &Gd<Joint3D>, bodies: &[Gd<RigidBody3D>; 2]) -> Hitch {
    // Godot's hinge turns about its Z axis, and a hitch about its X axis.
    let pose = joint.get_global_transform().to_core() * Affine3A::from_rotation_y(FRAC_PI_2);
    let mut ends = bodies.each_ref().map(|body| {
        let local = body.get_global_transform().to_core().inverse() * pose;
        HitchEnd {
            body: 0,
            position: local.translation.into(),
            rotation: Motion::at(local).rotation(),
        }
    });
    if joint.is_class("PinJoint3D") {
        let server = PhysicsServer3D::singleton();
        ends[0].position = server.pin_joint_get_local_a(joint.get_rid()).to_core();
        ends[1].position = server.pin_joint_get_local_b(joint.get_rid()).to_core();
    }
    Hitch { ends, is_hinge: joint.is_class("HingeJoint3D") }
}

/// The joints that hold `body` to another rigid body, each with its two bodies.
fn joints_of(body: &Gd<RigidBody3D>) -> Vec<(Gd<Joint3D>, [Gd<RigidBody3D>; 2])> {
    let with_ends = |joint: Gd<Joint3D>| {
        let end = |path: NodePath| joint.get_node_or_null(&path)?.try_cast::<RigidBody3D>().ok();
        let ends = [end(joint.get_node_a())?, end(joint.get_node_b())?];
        (ends.contains(body) && ends.iter().all(|end| end.is_inside_tree()))
            .then_some((joint, ends))
    };
    joints_on(body).into_iter().filter_map(with_ends).collect()
}
