//! The engine's side of a mechanism: the parent that it moves.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, PhysicsBody3D};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::{Sharing, SyncMode};
use ns_world::mechanism::{
    Mechanism, MechanismBody, MechanismControl, MechanismEvent, MechanismNode, MechanismSettings,
};
use ns_world::{Phase, WorldSpace};

use super::action::ActionLink;
use crate::mirror::body_id;
use crate::predicted::{bodies_moved_with, is_replicated_otherwise, predicted_child};
use crate::runtime;
use crate::stepper::Membership;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::report::Once;
use crate::support::settings::SharedSettings;
use crate::support::teleport::teleport_if_kinematic;

pub type MechanismSimulation = Mechanism<GodotMechanism>;

#[derive(Default)]
pub struct GodotMechanism {
    /// The `NsMechanism`.
    pub id: Cell<ObjectId>,
    pub settings: RefCell<SharedSettings<MechanismSettings>>,
    pub action: ActionLink,
    pub once: Once,
    parent: Cell<ObjectId>,
    /// How far the parent has been moved from where it is closed.
    applied: Cell<Affine3A>,
    /// The parent's local transform when it is closed, and the one that it was last given here.
    transforms: Cell<Option<(Transform3D, Transform3D)>>,
    membership: RefCell<Option<Membership>>,
}

/// Why a node cannot be moved by the mechanism `own`, as a sentence for the game's author.
pub fn fault_of_parent(own: &Gd<Node>) -> Option<&'static str> {
    let Some(parent) = own.get_parent().filter(|parent| parent.is_class("Node3D")) else {
        return Some("it moves its parent, which must be a Node3D, such as an AnimatableBody3D");
    };
    let first = parent.get_children().iter_shared().find(|child| child.is_class("NsMechanism"));
    let has_other_mover = parent.is_class("RigidBody3D")
        || is_replicated_otherwise(&parent)
        || predicted_child(&parent).is_some()
        || first.as_ref() != Some(own);
    has_other_mover.then_some(
        "something else moves or replicates its parent. Give it a parent of its own, such as an AnimatableBody3D",
    )
}

/// Call when the `NsMechanism` has entered the tree under a parent with no fault. Scripts may run.
pub fn enter_world(mechanism: &Rc<MechanismSimulation>, parent: &Gd<Node3D>) {
    let Some(world) = runtime::world() else { return };
    let node = &mechanism.node;
    if node.parent.replace(object_id(parent)) != object_id(parent) {
        node.applied.take();
        node.transforms.take();
    }
    let weak = Rc::downgrade(mechanism);
    node.membership.replace(Membership::join(parent, Phase::Scripts, weak.clone()));
    mechanism.network.enter(world.network(), object_id(parent), weak, SyncMode::Body);
    mechanism.network.set_sharing(Sharing { is_part_of_body_above: true, ..Sharing::default() });
    mechanism.show_again();
}

pub fn exit_world(mechanism: &MechanismSimulation) {
    mechanism.node.membership.take();
    mechanism.network.exit();
}

impl GodotMechanism {
    pub fn control(&self) -> MechanismControl {
        self.settings.borrow().with(|settings| settings.control)
    }

    fn parent(&self) -> Option<Gd<Node3D>> {
        find_object::<Node3D>(self.parent.get())
            .filter(|it| it.is_inside_tree() && self.membership.borrow().is_some())
    }

    /// The parent's local transform when it is closed. If the game has moved the parent, that follows.
    fn closed_transform(&self, parent: &Gd<Node3D>) -> Transform3D {
        let present = parent.get_transform();
        match self.transforms.get() {
            Some((closed, written)) if written == present => closed,
            _ => present * self.applied.get().inverse().to_engine(),
        }
    }

    fn body_nodes(parent: &Gd<Node3D>) -> impl Iterator<Item = Gd<PhysicsBody3D>> + use<> {
        let nodes = bodies_moved_with(&parent.clone().upcast(), "PhysicsBody3D").into_iter();
        nodes.filter(|node| node.is_inside_tree()).filter_map(|node| node.try_cast().ok())
    }
}

impl MechanismNode for GodotMechanism {
    fn settings(&self) -> MechanismSettings {
        self.settings.borrow().get()
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }

    fn bodies(&self) -> Vec<MechanismBody> {
        let Some(parent) = self.parent() else { return Vec::new() };
        let to_parent = parent.get_global_transform().to_core().inverse();
        let describe = |body: Gd<PhysicsBody3D>| MechanismBody {
            id: body_id(body.get_rid()),
            transform: to_parent * body.get_global_transform().to_core(),
            mask: body.get_collision_mask(),
        };
        Self::body_nodes(&parent).map(describe).filter(|body| body.transform.is_finite()).collect()
    }

    fn closed_pose(&self) -> Option<Affine3A> {
        let parent = self.parent()?;
        let above = parent.get_parent_node_3d().map(|node| node.get_global_transform());
        let pose =
            (above.unwrap_or(Transform3D::IDENTITY) * self.closed_transform(&parent)).to_core();
        pose.inverse().is_finite().then_some(pose)
    }

    fn move_parent(&self, transform: Affine3A, is_jump: bool) {
        let Some(mut parent) = self.parent() else { return };
        let bodies: Vec<_> = Self::body_nodes(&parent).collect();
        for body in &bodies {
            // With this on, the engine undoes each move of the node until its next physics step.
            if let Ok(mut body) = body.clone().try_cast::<AnimatableBody3D>()
                && body.is_sync_to_physics_enabled()
            {
                body.set_sync_to_physics(false);
            }
        }
        let closed = self.closed_transform(&parent);
        let written = closed * transform.to_engine();
        self.applied.set(transform);
        self.transforms.set(Some((closed, written)));
        if let Some(membership) = &*self.membership.borrow() {
            membership.space().note_moved();
        }
        parent.set_transform(written);
        if is_jump && parent.is_instance_valid() {
            parent.reset_physics_interpolation();
            for body in bodies.iter().filter(|body| body.is_instance_valid()) {
                teleport_if_kinematic(body.get_rid(), body.get_global_transform());
            }
        }
    }

    fn is_held(&self) -> bool {
        self.control() == MechanismControl::Hold && self.action.has_enough_users()
    }

    fn emit(&self, event: MechanismEvent) {
        let signal = match event {
            MechanismEvent::TargetChanged => "target_changed",
            MechanismEvent::Started => "started",
            MechanismEvent::Arrived => "arrived",
            MechanismEvent::Blocked => "blocked",
        };
        if let Some(mut node) = find_object::<Node>(self.id.get()) {
            node.emit_signal(signal, &[]);
        }
    }
}
