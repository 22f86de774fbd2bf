//! Where a wheel's node is on the body that it carries.

use std::cell::Cell;

use glam::{Quat, Vec3};
use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_vehicle::wheel::WheelMount;

use crate::support::convert::{ToCore, ToEngine};

/// About Y, and exact.
const HALF_TURN: Quat = Quat::from_xyzw(0.0, 1.0, 0.0, 0.0);

#[derive(Default)]
pub struct Place {
    /// Its pose on a body that is not above it in the scene.
    fixed: Cell<Option<Transform3D>>,
    /// Its parent is its body, so that its own transform is its pose.
    is_child: Cell<bool>,
    /// The pose that the core's wheel has been given.
    mounted_at: Cell<Option<Transform3D>>,
}

impl Place {
    pub fn enter(&self, node: &Gd<Node3D>, body: Option<&Gd<RigidBody3D>>) {
        let parent = node.get_parent().map(|parent| parent.instance_id());
        self.is_child.set(body.is_some_and(|body| Some(body.instance_id()) == parent));
        self.mounted_at.take();
        if body.is_some_and(|body| pose_within(node, body).is_some()) {
            self.release();
        }
    }

    pub fn leave(&self) {
        self.is_child.set(false);
    }

    /// Forgets its pose on a body that is not above it.
    pub fn release(&self) {
        self.fixed.take();
    }

    pub fn is_child(&self) -> bool {
        self.is_child.get()
    }

    /// Whether the node must be moved by hand to stay with its body.
    pub fn is_fixed(&self) -> bool {
        self.fixed.get().is_some()
    }

    /// The pose of `node` in the space of `body`.
    pub fn pose(&self, node: &Node3D, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
        if self.is_child() {
            return Some(node.get_transform());
        }
        self.fixed.get().or_else(|| pose_within(node, body)).or_else(|| {
            let are_placed = node.is_inside_tree() && body.is_inside_tree();
            self.fixed.set(are_placed.then(|| {
                let to_body = body.get_global_transform().to_core().inverse();
                to_body.to_engine() * node.get_global_transform()
            }));
            self.fixed.get()
        })
    }

    /// The mount for `pose`, if that is sound and has changed since the last call.
    pub fn new_mount(&self, pose: Transform3D) -> Option<WheelMount> {
        if self.mounted_at.replace(Some(pose)) == Some(pose) {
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

/// The pose of `node` in the space of `body`, if it moves with that body. Made from the local
/// transforms, so that it is the same wherever the body is.
pub fn pose_within(node: &Node3D, body: &Gd<RigidBody3D>) -> Option<Transform3D> {
    let (mut pose, mut parent) = (node.get_transform(), node.get_parent()?);
    while parent.instance_id() != body.instance_id() {
        let between = parent.try_cast::<Node3D>().ok().filter(|it| !it.is_class("RigidBody3D"))?;
        (pose, parent) = (between.get_transform() * pose, between.get_parent()?);
    }
    Some(pose)
}
