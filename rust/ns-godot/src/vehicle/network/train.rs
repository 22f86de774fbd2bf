//! A vehicle and the plain rigid bodies that hang on it by joints.

use std::cell::RefCell;
use std::rc::Rc;

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{Joint3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::Motion;
use ns_vehicle::{Hitch, HitchEnd};

use super::unit::Unit;
use crate::support::convert::ToCore;
use crate::vehicle::rig::Rig;
use crate::vehicle::suspension::plain_rig;

#[derive(Default)]
pub struct Train {
    /// The vehicle, then the rest in the order of the scene, which all peers share.
    units: RefCell<Vec<Rc<Unit>>>,
    couplings: RefCell<Vec<Coupling>>,
}

/// A joint between two of the bodies.
#[derive(Clone, Copy)]
struct Coupling {
    joint: InstanceId,
    /// Each body, and the joint's place and turn on it.
    ends: [(InstanceId, Vec3, Quat); 2],
    is_hinge: bool,
}

impl Train {
    pub fn is_new(&self) -> bool {
        self.units.borrow().is_empty()
    }

    pub fn units(&self) -> Vec<Rc<Unit>> {
        self.units.borrow().clone()
    }

    pub fn clear(&self) {
        self.units.take();
    }

    /// Undoes all that a client has done. Returns whether a body was frozen here.
    pub fn let_go(&self) -> bool {
        self.units.borrow().iter().filter(|unit| unit.let_go()).count() > 0
    }

    /// The joints between `bodies`, by their numbers there.
    pub fn hitches(&self, bodies: &[InstanceId]) -> Vec<Hitch> {
        let end = |(body, position, rotation)| {
            Some(HitchEnd { body: bodies.iter().position(|it| *it == body)?, position, rotation })
        };
        let hitch = |it: &Coupling| {
            Some(Hitch { ends: [end(it.ends[0])?, end(it.ends[1])?], is_hinge: it.is_hinge })
        };
        self.couplings.borrow().iter().filter_map(hitch).collect()
    }

    /// Follows the joints from the vehicle.
    pub fn update(&self, vehicle: &Rc<Rig>) {
        let Some(first) = vehicle.body().filter(|body| body.is_inside_tree()) else { return };
        let (known, mut couplings) = (self.couplings.take(), Vec::<Coupling>::new());
        let (mut bodies, mut searched) = (vec![first], 0);
        while let Some(body) = bodies.get(searched).cloned() {
            searched += 1;
            for (joint, ends) in joints_of(&body) {
                let is_foreign =
                    |end: &Gd<RigidBody3D>| end.is_class("NsVehicle") && *end != bodies[0];
                let id = joint.instance_id();
                if ends.iter().any(is_foreign) || couplings.iter().any(|it| it.joint == id) {
                    continue;
                }
                let ids = ends.each_ref().map(Gd::instance_id);
                let old = known.iter().find(|it| it.joint == id && it.ends.map(|end| end.0) == ids);
                couplings.push(old.copied().unwrap_or_else(|| Coupling::new(&joint, &ends)));
                let new: Vec<_> = ends.into_iter().filter(|end| !bodies.contains(end)).collect();
                bodies.extend(new);
            }
        }
        self.couplings.replace(couplings);
        bodies[1..].sort_by(|a, b| a.is_greater_than(b).cmp(&b.is_greater_than(a)));

        let mut old = self.units.take();
        let unit = |(index, body): (usize, Gd<RigidBody3D>)| match old
            .iter()
            .position(|unit| unit.rig.body().as_ref() == Some(&body))
        {
            Some(at) => old.swap_remove(at),
            None if index == 0 => Unit::new(vehicle.clone()),
            None => Unit::new(plain_rig(body)),
        };
        self.units.replace(bodies.into_iter().enumerate().map(unit).collect());
        old.iter().for_each(|unit| _ = unit.let_go());
    }
}

impl Coupling {
    /// A joint's node does not move with its bodies, so this must run soon after it has been set up.
    fn new(joint: &Gd<Joint3D>, bodies: &[Gd<RigidBody3D>; 2]) -> Self {
        // A hinge turns about its Z axis.
        let frame = joint.get_global_transform().to_core()
            * Affine3A::from_rotation_y(std::f32::consts::FRAC_PI_2);
        let mut ends = bodies.each_ref().map(|body| {
            let local = body.get_global_transform().to_core().inverse() * frame;
            (body.instance_id(), Vec3::from(local.translation), Motion::at(local).rotation())
        });
        if joint.is_class("PinJoint3D") {
            let server = PhysicsServer3D::singleton();
            ends[0].1 = server.pin_joint_get_local_a(joint.get_rid()).to_core();
            ends[1].1 = server.pin_joint_get_local_b(joint.get_rid()).to_core();
        }
        Self { joint: joint.instance_id(), ends, is_hinge: joint.is_class("HingeJoint3D") }
    }
}

/// The joints that hold `body` to another rigid one, and their two bodies. The engine has no getter
/// for these, but a joint that is set up listens for its bodies to leave the tree.
fn joints_of(body: &Gd<RigidBody3D>) -> Vec<(Gd<Joint3D>, [Gd<RigidBody3D>; 2])> {
    let joint = |connection: VarDictionary| {
        let listener = connection.get("callable")?.try_to::<Callable>().ok()?.object()?;
        let joint = listener.try_cast::<Joint3D>().ok().filter(|it| it.is_inside_tree())?;
        let end = |path: NodePath| joint.get_node_or_null(&path)?.try_cast::<RigidBody3D>().ok();
        let ends = [end(joint.get_node_a())?, end(joint.get_node_b())?];
        (ends.contains(body) && ends.iter().all(|end| end.is_inside_tree()))
            .then_some((joint, ends))
    };
    body.get_signal_connection_list("tree_exiting").iter_shared().filter_map(joint).collect()
}
