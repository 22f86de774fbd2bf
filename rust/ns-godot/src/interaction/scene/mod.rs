//! Reads the scene tree and the physics space.

pub mod highlight;
pub mod large_bodies;
pub mod memo;
pub mod parts;
pub mod scenery;
pub mod shapes;
pub mod trace;

use godot::prelude::*;
use ns_core::ObjectId;

use crate::support::ids::{find_object, object_id};

pub fn children(node: &Gd<Node>) -> impl DoubleEndedIterator<Item = Gd<Node>> {
    (0..node.get_child_count()).filter_map(|index| node.get_child(index))
}

/// `root` and all nodes below it, in tree order. A node for which `enters` returns false is left
/// out, with all below it.
pub fn branch(root: &Gd<Node>, enters: impl Fn(&Gd<Node>) -> bool) -> Vec<Gd<Node>> {
    walk(root, |node| children(node).filter(&enters).collect())
}

/// `root`, the nodes that `children_of` gives for it, and so on, in tree order.
pub fn walk(root: &Gd<Node>, children_of: impl Fn(&Gd<Node>) -> Vec<Gd<Node>>) -> Vec<Gd<Node>> {
    let mut found = Vec::new();
    let mut stack = vec![root.clone()];
    while let Some(node) = stack.pop() {
        stack.extend(children_of(&node).into_iter().rev());
        found.push(node);
    }
    found
}

/// Whether a node or one of its ancestors is queued for deletion. The engine marks only that one
/// node.
pub fn is_being_deleted(node: &Gd<Node>) -> bool {
    !is_kept(node)
}

/// Whether a node is in the tree and will stay there.
pub fn is_in_play(node: &Gd<Node>) -> bool {
    memo::remembered(|memo| &memo.is_in_play, object_id(node), || stays_in_tree(node))
}

/// As [`is_in_play`], for a node that may have been freed.
pub fn is_id_in_play(id: ObjectId) -> bool {
    let ask = || find_object(id).is_some_and(|node| stays_in_tree(&node));
    memo::remembered(|memo| &memo.is_in_play, id, ask)
}

fn stays_in_tree(node: &Gd<Node>) -> bool {
    node.is_inside_tree() && is_kept(node)
}

/// It asks the parent in turn, since the nodes that a user meets share most of their ancestors.
fn is_kept(node: &Gd<Node>) -> bool {
    let ask = || !node.is_queued_for_deletion() && node.get_parent().is_none_or(|it| is_kept(&it));
    memo::remembered(|memo| &memo.is_kept, object_id(node), ask)
}

/// Whether a node gives its parent a collision shape.
pub fn is_shape(node: &Gd<Node>) -> bool {
    node.is_class("CollisionShape3D") || node.is_class("CollisionPolygon3D")
}

/// Whether `node` is `root` or lies below it.
pub fn is_within(node: &Gd<Node>, root: &Gd<Node>) -> bool {
    node == root || root.is_ancestor_of(node)
}

pub fn is_a<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}
