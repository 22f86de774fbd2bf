//! Questions about a node's place in the scene tree.

use godot::prelude::*;

/// `node` and then its ancestors, from its parent up to the root.
pub fn self_and_ancestors(node: Option<Gd<Node>>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(node, |node| node.get_parent())
}

/// Whether `node` exists, is in the tree, and is neither paused nor disabled.
pub fn is_running<T: Inherits<Node>>(node: &Gd<T>) -> bool {
    node.is_instance_valid() && {
        let node = node.upcast_ref::<Node>();
        node.is_inside_tree() && node.can_process()
    }
}
