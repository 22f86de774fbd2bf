//! Adds the scenes that predicted scripts spawn to the tree, for a script or for the server's notice.

use glam::Affine3A;
use godot::prelude::*;

use super::has_network_body;
use crate::support::convert::{ToCore, ToEngine};

/// Whether `file` is a scene file of the project. A server can make a client load no other.
pub fn is_spawnable_file(file: &str) -> bool {
    let is_scene = [".tscn", ".scn"].iter().any(|extension| file.ends_with(extension));
    is_scene && file.starts_with("res://") && !file.contains("::") && !file.contains("..")
}

/// Adds an instance of `scene` to `parent`, at the global transform `pose`, under the name that `name_of`
/// gives its root. The error says why it cannot. Scripts may run.
pub fn spawn_scene(
    scene: &Gd<PackedScene>,
    mut parent: Gd<Node>,
    name_of: impl FnOnce(&Gd<Node3D>) -> String,
    pose: Affine3A,
) -> Result<Gd<Node3D>, &'static str> {
    let root = scene.can_instantiate().then(|| scene.instantiate()).flatten();
    let root = root.ok_or("it cannot be instantiated")?;
    let is_predicted = root.get_children().iter_shared().any(|child| child.is_class("NsPredicted"));
    let is_other_mover =
        root.is_class("KCC") || root.is_class("NsVehicle") || has_network_body(&root);
    if !root.is_class("Node3D") || !is_predicted || is_other_mover || !parent.is_instance_valid() {
        root.free();
        return Err(
            "its root must be a Node3D with an NsPredicted child. For a KCC, an NsVehicle or \
                    a body with an NsNetworkBody, use a MultiplayerSpawner",
        );
    }
    let mut root = root.cast::<Node3D>();

    // An earlier copy that a rollback has undone keeps the name until the end of the frame.
    let name = name_of(&root);
    if let Some(earlier) = parent.get_node_or_null(&name).filter(|it| it.is_queued_for_deletion()) {
        parent.remove_child(&earlier);
    }
    root.set_name(&name);
    set_pose_under(&mut root, &parent, pose);

    parent.add_child(&root);
    if !root.is_instance_valid() {
        return Err("it has freed itself");
    }
    if root.get_parent().is_none() {
        root.free();
        return Err("the parent is busy with its children, as it is during their _ready()");
    }
    Ok(root)
}

/// Gives `node` the transform with which it will have the global `pose` once it has been added to `parent`.
pub(super) fn set_pose_under(node: &mut Gd<Node3D>, parent: &Gd<Node>, pose: Affine3A) {
    let parent_pose = match parent.clone().try_cast::<Node3D>() {
        Ok(parent) if !node.is_set_as_top_level() => parent.get_global_transform().to_core(),
        _ => Affine3A::IDENTITY,
    };
    let local_pose = parent_pose.inverse() * pose;
    if local_pose.is_finite() {
        node.set_transform(local_pose.to_engine());
    }
}
