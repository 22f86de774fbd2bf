//! One machine's collision scene, and the nodes that its bodies belong to.

use std::cell::{RefCell, RefMut};

use ns_collision::{BodyId, BodyKind, Scene};
use ns_core::ObjectId;
use ns_net::SceneTree;
use ns_test_levels::{Block, add_block};

use super::{DELTA, Peer, Tree};

#[derive(Default)]
pub struct CollisionScene {
    scene: RefCell<Scene>,
    nodes: RefCell<Vec<(BodyId, ObjectId)>>,
}

impl CollisionScene {
    /// The scene. Let go of it before an entity is called.
    pub fn get(&self) -> RefMut<'_, Scene> {
        self.scene.borrow_mut()
    }

    /// Gives a body that is in the scene its node. The body follows that node from then on.
    pub fn set_node(&self, body: BodyId, node: ObjectId) {
        self.nodes.borrow_mut().push((body, node));
    }

    pub fn node_of(&self, body: BodyId) -> Option<ObjectId> {
        self.nodes.borrow().iter().find(|(own, _)| *own == body).map(|(_, node)| *node)
    }

    pub fn body_of(&self, node: ObjectId) -> Option<BodyId> {
        self.nodes.borrow().iter().find(|(_, own)| *own == node).map(|(body, _)| *body)
    }

    /// Moves each body to its node, and removes those whose nodes have left the tree. It may be called
    /// several times in a tick.
    pub(super) fn update(&self, tree: &Tree) {
        let mut scene = self.get();
        let tick = u64::from(tree.tick());
        if scene.tick() != tick {
            scene.begin_tick(tick, DELTA);
        }
        for &(body, node) in self.nodes.borrow().iter() {
            match (tree.pose(node), scene.motion(body, Some(tick - 1))) {
                (Some(pose), Some(last_motion)) => {
                    let motion = last_motion.moved_to(pose, DELTA);
                    scene.set_motion(body, motion);
                }
                _ => scene.remove(body),
            }
        }
    }
}

impl Peer {
    /// Adds a node with a body of one box.
    pub fn add_block(&self, name: &str, kind: BodyKind, block: &Block) -> ObjectId {
        let node = self.tree.add(Tree::ROOT, name);
        self.tree.set_pose(node, block.pose);
        let body = add_block(&mut self.collision.get(), kind, block);
        self.collision.set_node(body, node);
        node
    }
}

impl super::Game {
    /// Adds the same box on every peer, and returns its nodes, the server's first.
    pub fn add_block(&self, name: &str, kind: BodyKind, block: &Block) -> Vec<ObjectId> {
        self.peers().iter().map(|peer| peer.add_block(name, kind, block)).collect()
    }

    /// Adds the same static boxes on every peer.
    pub fn add_level(&self, name: &str, blocks: &[Block]) {
        for (index, block) in blocks.iter().enumerate() {
            self.add_block(&format!("{name}{index}"), BodyKind::Static, block);
        }
    }
}
