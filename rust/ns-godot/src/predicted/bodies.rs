//! The solid bodies that a predicted script moves, and how the collision scene learns where they are.

use std::cell::{Cell, RefCell};

use godot::classes::AnimatableBody3D;
use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::Tick;

use super::properties::ListedProperty;
use super::set_up::{is_replicated_otherwise, predicted_child};
use crate::network;
use crate::stepper::Space;
use crate::support::convert::ToCore;
use crate::support::tree::self_and_ancestors;

/// The classes of the nodes that make solid bodies or areas.
const BODY_CLASSES: [&str; 3] = ["CollisionObject3D", "CSGShape3D", "GridMap"];
/// The bodies are looked for again this often, in ticks, since a game may add one at any time.
const LOOK_UP_PERIOD: Tick = 12;

/// The nodes of `class` that move with `top`: that node, and those under it that no other node replicates.
pub fn bodies_moved_with(top: &Gd<Node>, class: &str) -> Vec<Gd<Node3D>> {
    let below = top.find_children_ex("*").type_(class).owned(false).done();
    let moves_by_itself =
        |node: Gd<Node>| is_replicated_otherwise(&node) || predicted_child(&node).is_some();
    let below = below.iter_shared().filter(|node| {
        !self_and_ancestors(Some(node.clone())).take_while(|it| it != top).any(moves_by_itself)
    });
    let nodes = top.is_class(class).then(|| top.clone()).into_iter().chain(below);
    nodes.filter_map(|node| node.try_cast().ok()).collect()
}

/// The bodies that are at or under a node whose transform is in the state.
#[derive(Default)]
pub struct MovedBodies {
    /// Each body's node, and its global transform when it was last published.
    nodes: RefCell<Vec<(Gd<Node3D>, Transform3D)>>,
    looked_up_on: Cell<Option<Tick>>,
}

impl MovedBodies {
    pub fn invalidate(&self) {
        self.looked_up_on.take();
    }

    /// Looks for the bodies, unless that has been done lately.
    pub fn update(&self, host: &Gd<Node>, state: &[ListedProperty]) {
        let now = network::now();
        if self.looked_up_on.get().is_some_and(|tick| now < tick + LOOK_UP_PERIOD) {
            return;
        }
        self.looked_up_on.set(Some(now));
        let moved = state.iter().filter(|it| it.is_motion());
        let is_host_a_body = BODY_CLASSES.iter().any(|class| host.is_class(*class))
            && !is_replicated_otherwise(host);
        let tops = moved.map(|property| &property.node).chain(is_host_a_body.then_some(host));

        let mut nodes: Vec<(Gd<Node3D>, Transform3D)> = Vec::new();
        for top in tops.filter(|top| top.is_instance_valid()) {
            for node in BODY_CLASSES.iter().flat_map(|class| bodies_moved_with(top, class)) {
                if nodes.iter().all(|(known, _)| *known != node) {
                    // With this on, the engine undoes each move of the node until its next physics step.
                    if let Ok(mut body) = node.clone().try_cast::<AnimatableBody3D>() {
                        body.set_sync_to_physics(false);
                    }
                    let mut old_nodes = self.nodes.borrow_mut();
                    let known = old_nodes.extract_if(.., |(old, _)| *old == node).next();
                    nodes.push(known.unwrap_or((node, Transform3D::IDENTITY)));
                }
            }
        }
        self.nodes.replace(nodes);
    }

    pub fn contains(&self, object: InstanceId) -> bool {
        self.nodes.borrow().iter().any(|(node, _)| node.instance_id_unchecked() == object)
    }

    /// As [`ns_world::script::ScriptNode::publish_bodies`].
    pub fn publish(&self, space: &Space, replayed_tick: Option<Tick>) {
        for (node, published_pose) in &mut *self.nodes.borrow_mut() {
            if !node.is_instance_valid() || !node.is_inside_tree() {
                continue;
            }
            let pose = node.get_global_transform();
            let has_moved = std::mem::replace(published_pose, pose) != pose;
            match replayed_tick {
                Some(tick) => {
                    let mut mirror = space.collision();
                    let bodies: Vec<BodyId> = mirror.bodies_of(node.instance_id()).collect();
                    for body in bodies {
                        mirror.rewrite_pose(body, tick.into(), pose.to_core());
                    }
                }
                None if has_moved => space.note_moved(),
                None => {}
            }
        }
    }
}
