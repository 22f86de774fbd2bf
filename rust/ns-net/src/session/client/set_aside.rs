//! Keeps a client's copies of removed nodes out of the tree, in case the server reloads their level.
//!
//! Each copy is freed with the node that held it, or at the end of the connection.

use std::rc::{Rc, Weak};

use ns_core::ObjectId;

use crate::NetId;
use crate::session::{PlaceInTree, Replica, Session};

/// A branch of the tree that has been set aside.
pub(crate) struct Branch {
    top: ObjectId,
    /// The replicated nodes in the branch that the server has spoken of, with the ids that they had.
    replicas: Vec<(NetId, Weak<Replica>)>,
    /// Where the branch was. It is `None` while the branch is still in the tree.
    place: Option<PlaceInTree>,
}

impl Session {
    /// Notes that a node must go, with its nearest `ancestors` ancestors. It stays in the tree until
    /// the next step, since a `MultiplayerSpawner` may be about to free it.
    pub(super) fn set_branch_aside(&self, net_id: NetId, replica: &Rc<Replica>, ancestors: u8) {
        let Some(node) = replica.node_in_tree() else { return };
        let Some(top) = self.tree.ancestry(node).nth(ancestors.into()) else { return };
        if self.tree.is_viewport(top) {
            return;
        }
        let member = (net_id, Rc::downgrade(replica));
        let mut branches = self.set_aside.borrow_mut();
        match branches.iter_mut().find(|branch| branch.top == top) {
            Some(branch) => branch.replicas.push(member),
            None => branches.push(Branch { top, replicas: vec![member], place: None }),
        }
    }

    /// Takes the new branches out of the tree, and frees those whose level has gone. Scripts may run.
    pub(crate) fn update_set_aside_branches(&self) {
        let mut branches = self.set_aside.take();
        branches.retain_mut(|branch| match branch.place {
            None => {
                branch.place = self.tree.detach(branch.top);
                branch.place.is_some()
            }
            Some(place) if self.tree.exists(place.parent) => self.tree.exists(branch.top),
            Some(_) => {
                self.free_branch(branch);
                false
            }
        });
        // A script may have added branches meanwhile.
        branches.extend(self.set_aside.take());
        self.set_aside.replace(branches);
    }

    /// Puts back the branch that held the node with this id. Scripts may run.
    pub(super) fn restore_branch(&self, net_id: NetId) {
        let has_node = |branch: &mut Branch| branch.replicas.iter().any(|(id, _)| *id == net_id);
        let Some(branch) = self.set_aside.borrow_mut().extract_if(.., has_node).next() else {
            return;
        };
        if let Some(place) = branch.place {
            self.tree.reattach(branch.top, place);
        }
        // A node that has been out of the tree for a whole step has left the session, and so
        // subscribes again by itself.
        for replica in branch.replicas.iter().filter_map(|(_, replica)| replica.upgrade()) {
            if replica.session().is_some() {
                self.give_first_role(&replica);
            }
        }
        self.free_branch(&branch);
    }

    /// Frees all that is set aside. Scripts may run.
    pub(crate) fn free_set_aside_branches(&self) {
        for branch in self.set_aside.take() {
            self.free_branch(&branch);
        }
    }

    /// Frees a branch if it is still out of the tree, since nothing else would. Scripts may run.
    fn free_branch(&self, branch: &Branch) {
        if branch.place.is_some() && self.tree.parent(branch.top).is_none() {
            self.tree.free(branch.top);
        }
    }
}
