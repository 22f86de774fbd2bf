//! Keeps a client's copies of removed nodes out of the tree, in case the server reloads their level.
//!
//! Each copy is freed with the node that held it, or at the end of the connection.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use ns_core::ObjectId;

use crate::NetId;
use crate::session::replica::Replica;
use crate::session::{PlaceInTree, SceneTree, Session};

/// A branch of the tree that has been set aside.
struct Branch {
    top: ObjectId,
    /// The replicated nodes in the branch that the server has spoken of, with the ids that they had.
    replicas: Vec<(NetId, Weak<Replica>)>,
    /// Where the branch was. It is `None` while the branch is still in the tree.
    place: Option<PlaceInTree>,
}

impl Branch {
    /// Frees the branch if it is still out of the tree, since nothing else would. Scripts may run.
    fn discard(&self, tree: &dyn SceneTree) {
        if self.place.is_some() && tree.exists(self.top) && tree.parent(self.top).is_none() {
            tree.free(self.top);
        }
    }
}

#[derive(Default)]
pub(in crate::session) struct SetAside(RefCell<Vec<Branch>>);

impl SetAside {
    /// Notes that a node must go, with its nearest `ancestors` ancestors. It stays in the tree until
    /// the next step, since a `MultiplayerSpawner` may be about to free it.
    pub fn add(&self, session: &Session, net_id: NetId, replica: &Rc<Replica>, ancestors: u8) {
        let Some(node) = replica.node_in_tree() else { return };
        let Some(top) = session.tree.ancestry(node).nth(ancestors.into()) else { return };
        if session.tree.is_viewport(top) {
            return;
        }
        let member = (net_id, Rc::downgrade(replica));
        let mut branches = self.0.borrow_mut();
        match branches.iter_mut().find(|branch| branch.top == top) {
            Some(branch) => branch.replicas.push(member),
            None => branches.push(Branch { top, replicas: vec![member], place: None }),
        }
    }

    /// Takes the new branches out of the tree, and frees those whose level has gone. Scripts may run.
    pub fn update(&self, tree: &dyn SceneTree) {
        let mut branches = self.0.take();
        branches.retain_mut(|branch| match branch.place {
            None => {
                branch.place = tree.detach(branch.top);
                branch.place.is_some()
            }
            Some(place) if tree.exists(place.parent) => tree.exists(branch.top),
            Some(_) => {
                branch.discard(tree);
                false
            }
        });
        // A script may have added branches meanwhile.
        branches.extend(self.0.take());
        self.0.replace(branches);
    }

    /// Puts back the branch that held the node with this id. Scripts may run.
    pub fn restore(&self, session: &Session, net_id: NetId) {
        let has_node = |branch: &mut Branch| branch.replicas.iter().any(|(id, _)| *id == net_id);
        let Some(branch) = self.0.borrow_mut().extract_if(.., has_node).next() else { return };
        if let Some(place) = branch.place {
            session.tree.reattach(branch.top, place);
        }
        // A node that has been out of the tree for a whole step has left the session, and so
        // subscribes again by itself.
        for replica in branch.replicas.iter().filter_map(|(_, replica)| replica.upgrade()) {
            if replica.session().is_some() {
                session.give_first_role(&replica);
            }
        }
        branch.discard(&*session.tree);
    }

    /// Frees all that is set aside. Scripts may run.
    pub fn clear(&self, tree: &dyn SceneTree) {
        for branch in self.0.take() {
            branch.discard(tree);
        }
    }
}
