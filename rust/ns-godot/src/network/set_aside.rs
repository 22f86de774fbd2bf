//! A client's copies of removed nodes, kept out of the tree in case the server reloads their level.
//!
//! Each is freed with the node that held it, or at the end of the connection.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_net::Slot;

use super::entity::Entity;
use super::hub::Hub;
use crate::support::tree::lineage;

struct Branch {
    top: InstanceId,
    /// The linked nodes in it that the server has spoken of, and their old slots.
    entities: Vec<(Slot, Weak<Entity>)>,
    /// Once it is out of the tree: its parent, and its place among that node's children.
    place: Option<(InstanceId, i32)>,
}

impl Branch {
    fn top(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.top).ok()
    }
}

impl Drop for Branch {
    fn drop(&mut self) {
        let is_out = |top: &Gd<Node>| self.place.is_some() && top.get_parent().is_none();
        self.top().filter(is_out).into_iter().for_each(Gd::free);
    }
}

#[derive(Default)]
pub(super) struct SetAside(RefCell<Vec<Branch>>);

impl SetAside {
    /// Notes that a node must go, with its nearest `height` ancestors. It stays until the next
    /// step, since a `MultiplayerSpawner` may be about to free it.
    pub fn add(&self, slot: Slot, entity: &Rc<Entity>, height: u8) {
        let top = lineage(entity.node()).nth(height.into());
        let Some(top) = top.filter(|top| !top.is_class("Viewport")) else { return };
        let member = (slot, Rc::downgrade(entity));
        let mut branches = self.0.borrow_mut();
        match branches.iter_mut().find(|branch| branch.top == top.instance_id()) {
            Some(branch) => branch.entities.push(member),
            None => branches.push(Branch {
                top: top.instance_id(),
                entities: vec![member],
                place: None,
            }),
        }
    }

    /// Takes the new branches out of the tree, and frees those whose level has gone. Scripts may run.
    pub fn update(&self) {
        let mut branches = self.0.take();
        branches.retain_mut(|branch| match branch.place {
            Some((holder, _)) => holder.lookup_validity() && branch.top.lookup_validity(),
            None => {
                let Some(top) = branch.top() else { return false };
                let Some(mut holder) = top.get_parent() else { return false };
                branch.place = Some((holder.instance_id(), top.get_index()));
                holder.remove_child(&top);
                true
            }
        });
        branches.extend(self.0.take());
        self.0.replace(branches);
    }

    /// Puts back the branch that had `slot`, unless another node has taken its name. Scripts may run.
    pub fn put_back(&self, hub: &Hub, slot: Slot) {
        let has_slot = |branch: &mut Branch| branch.entities.iter().any(|(own, _)| *own == slot);
        let Some(branch) = self.0.borrow_mut().extract_if(.., has_slot).next() else { return };
        if let Some((holder, index)) = branch.place
            && let Ok(mut holder) = Gd::<Node>::try_from_instance_id(holder)
            && let Some(top) = branch.top().filter(|top| top.get_parent().is_none())
            && !holder.has_node(&top.get_name().to_string())
        {
            holder.add_child(&top);
            if top.is_instance_valid() && top.get_parent().as_ref() == Some(&holder) {
                let last = holder.get_child_count() - 1;
                holder.move_child(&top, index.min(last));
            }
        }
        // A node that has been out for a whole step asks for its state by itself.
        let entities = branch.entities.iter().filter_map(|(_, entity)| entity.upgrade());
        entities.filter(|entity| entity.hub().is_some()).for_each(|entity| hub.introduce(&entity));
    }

    /// Frees all that is set aside. Scripts may run.
    pub fn clear(&self) {
        self.0.take();
    }
}
