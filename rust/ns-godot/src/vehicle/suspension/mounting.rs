//! Works out where a wheel's node is on the body that it carries.
//!
//! A node that is under its body may be moved at any time, and its pose follows from the local
//! transforms. A node that carries a *foreign* body, such as a trailer elsewhere in the scene, keeps the
//! pose that it had on that body when it was first asked.

use std::cell::Cell;

use glam::{Quat, Vec3};
use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_vehicle::wheel::WheelMount;

use crate::support::convert::{ToCore, ToEngine};

/// A half turn about Y, with no rounding.
const HALF_TURN: Quat = Quat::from_xyzw(0.0, 1.0, 0.0, 0.0);

/// How one wheel's node is related to its body.
#[derive(Default)]
pub struct Mounting {
    /// The node's pose on a body that is not above it in the scene.
    pub foreign_pose: Cell<Option<Transform3D>>,
    /// Whether the node's parent is its body, so that its own transform is its pose.
    pub is_child_of_body: Cell<bool>,
    /// The pose from which the wheel's mount was last made.
    last_pose: Cell<Option<Transform3D>>,
}

impl Mounting {
    pub fn enter(&self, node: &Gd<Node3D>, body: Option<&Gd<RigidBody3D>>) {
        let parent = node.get_parent().map(|parent| parent.instance_id());
        self.is_child_of_body.set(body.is_some_and(|body| Some(body.instance_id()) == parent));
        self.last_pose.take();
        if body.is_some_and(|body| pose_within(node, body).is_some()) {
            self.foreign_pose.take();
        }
    }

    /// The pose of `node` in the space of `body`.
    pub fn pose(&self, node: &Node3D, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
        if self.is_child_of_body.get() {
            return Some(node.get_transform());
        }
        if let Some(pose) = self.foreign_pose.get().or_else(|| pose_within(node, body)) {
            return Some(pose);
        }
        if node.is_inside_tree() && body.is_inside_tree() {
            let to_body = body.get_global_transform().to_core().inverse();
            self.foreign_pose.set(Some(to_body.to_engine() * node.get_global_transform()));
        }
        self.foreign_pose.get()
    }

    /// The mount for `pose`, if that is finite and has changed since the last call.
    pub fn changed_mount(&self, pose: Transform3D) -> Option<WheelMount> {
        if self.last_pose.replace(Some(pose)) == Some(pose) {
            return None;
        }
        let (_, rotation, position) = pose.to_core().to_scale_rotation_translation();
        // Wheels on one side are often turned round, so that one mesh serves both.
        let is_turned = (rotation * Vec3::Z).z < 0.0;
        let rotation = if is_turned { rotation * HALF_TURN } else { rotation };
        (position.is_finite() && rotation.is_finite())
            .then(|| WheelMount { position, rotation: rotation.normalize() })
    }
}

/// The pose of `node` in the space of `body`, if the node moves with that body. It is made from the
/// local transforms, so that its rounding is the same wherever the body is.
pub fn pose_within(node: &Node3D, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
    let mut pose = node.get_transform();
    let mut parent = node.get_parent()?;
    while parent.instance_id() != body.instance_id() {
        let between =
            parent.try_cast::<Node3D>().ok().filter(|node| !node.is_class("RigidBody3D"))?;
        pose = between.get_transform() * pose;
        parent = between.get_parent()?;
    }
    Some(pose)
}
