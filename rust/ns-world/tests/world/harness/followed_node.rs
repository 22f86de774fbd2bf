//! A node that follows the server, such as a lift or a platform.

use std::cell::Cell;
use std::rc::Rc;

use glam::Affine3A;
use ns_core::ObjectId;
use ns_net::{BodyTiming, KinematicState, SceneTree};
use ns_world::FollowerNode;

use super::Tree;

/// The node of a `BodyFollower`. It notes whether it is frozen, and how often it has been teleported.
pub struct FollowedNode {
    pub id: ObjectId,
    pub tree: Rc<Tree>,
    pub timing: BodyTiming,
    pub is_frozen: Cell<bool>,
    pub teleport_count: Cell<u32>,
}

impl FollowedNode {
    pub fn new(id: ObjectId, tree: Rc<Tree>, timing: BodyTiming) -> Self {
        Self { id, tree, timing, is_frozen: Cell::default(), teleport_count: Cell::default() }
    }
}

impl FollowerNode for FollowedNode {
    fn pose(&self) -> Option<Affine3A> {
        self.tree.pose(self.id)
    }

    fn simulated_motion(&self) -> Option<KinematicState> {
        None
    }

    fn timing(&self) -> BodyTiming {
        self.timing
    }

    fn set_frozen(&self, is_frozen: bool) {
        self.is_frozen.set(is_frozen);
    }

    fn move_to(&self, state: &KinematicState, is_teleport: bool) {
        self.tree
            .set_pose(self.id, Affine3A::from_rotation_translation(state.rotation, state.position));
        self.teleport_count.update(|count| count + u32::from(is_teleport));
    }
}
