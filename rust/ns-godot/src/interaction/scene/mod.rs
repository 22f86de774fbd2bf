//! Reads the scene tree and the physics space.

pub mod highlight;
pub mod parts;
pub mod shapes;
pub mod trace;

use godot::prelude::*;

use crate::support::tree::self_and_ancestors;

pub fn children(node: &Gd<Node>) -> impl DoubleEndedIterator<Item = Gd<Node>> {
    (0..node.get_child_count()).filter_map(|index| node.get_child(index))
}

/// `root` and all nodes below it, in tree order. A node for which `enters` returns false is left
/// out, with all below it.
pub fn branch(root: &Gd<Node>, enters: impl Fn(&Gd<Node>) -> bool) -> Vec<Gd<Node>> {
    let mut found = Vec::new();
    let mut stack = vec![root.clone()];
    while let Some(node) = stack.pop() {
        stack.extend(children(&node).rev().filter(&enters));
        found.push(node);
    }
    found
}

/// Whether a node or one of its ancestors is queued for deletion. The engine marks only that one
/// node.
pub fn is_being_deleted(node: &Gd<Node>) -> bool {
    self_and_ancestors(Some(node.clone())).any(|node| node.is_queued_for_deletion())
}

/// Whether a node is in the tree and will stay there.
pub fn is_in_play(node: &Gd<Node>) -> bool {
    node.is_inside_tree() && !is_being_deleted(node)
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
