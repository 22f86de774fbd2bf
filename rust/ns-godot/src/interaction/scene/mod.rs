//! Reads the scene tree and the physics space.

pub mod highlight;
pub mod parts;
pub mod shapes;
pub mod trace;

use godot::prelude::*;

use crate::support::tree;

/// The node, its parent, and so on up to the root.
pub fn lineage<T: Inherits<Node>>(node: &Gd<T>) -> impl Iterator<Item = Gd<Node>> + use<T> {
    tree::lineage(Some(node.clone().upcast::<Node>()))
}

/// Whether the node or an ancestor is queued for deletion. The engine marks only the one.
pub fn is_doomed(node: &Gd<Node>) -> bool {
    lineage(node).any(|node| node.is_queued_for_deletion())
}

/// Whether the node is in the tree and will stay there.
pub fn is_in_play(node: &Gd<Node>) -> bool {
    node.is_inside_tree() && !is_doomed(node)
}

/// Whether the node gives its parent a shape.
pub fn is_shape(node: &Gd<Node>) -> bool {
    node.is_class("CollisionShape3D") || node.is_class("CollisionPolygon3D")
}

/// Whether `node` is `root` or lies below it.
pub fn is_within(node: &Gd<Node>, root: &Gd<Node>) -> bool {
    node == root || root.is_ancestor_of(node)
}

/// `root` and all below it, in tree order, without the branches below it that `enters` declines.
pub fn branch(root: &Gd<Node>, enters: impl Fn(&Gd<Node>) -> bool) -> Vec<Gd<Node>> {
    let (mut found, mut waiting) = (Vec::new(), vec![root.clone()]);
    while let Some(node) = waiting.pop() {
        let children = (0..node.get_child_count()).rev().filter_map(|index| node.get_child(index));
        waiting.extend(children.filter(&enters));
        found.push(node);
    }
    found
}
