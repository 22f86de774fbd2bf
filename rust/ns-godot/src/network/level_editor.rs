//! Godot's scene tree, as checkpoints and recordings read and change it.

use glam::Affine3A;
use godot::classes::ResourceLoader;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::level::{LevelEditor, Place, SpawnedScene};

use super::allowed_files::is_allowed_file;
use super::authored_branches;
use super::paused_replication::PausedReplication;
use super::spawning::set_pose_under;
use crate::runtime;
use crate::stepper::Space;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::report::Once;

/// A node that is this near to a pose is left where it is.
const POSE_ROUNDING: f32 = 1e-4;

pub struct GodotLevelEditor;

impl LevelEditor for GodotLevelEditor {
    fn children(&self, node: ObjectId) -> Vec<ObjectId> {
        let children =
            find_object::<Node>(node).map(|node| node.get_children()).unwrap_or_default();
        children.iter_shared().map(|child| object_id(&child)).collect()
    }

    fn name(&self, node: ObjectId) -> String {
        find_object::<Node>(node).map(|node| node.get_name().to_string()).unwrap_or_default()
    }

    fn owner(&self, node: ObjectId) -> Option<ObjectId> {
        Some(object_id(&find_object::<Node>(node)?.get_owner()?))
    }

    fn scene_file(&self, node: ObjectId) -> Option<String> {
        let file = find_object::<Node>(node)?.get_scene_file_path();
        (!file.is_empty()).then(|| file.to_string())
    }

    fn is_queued_for_deletion(&self, node: ObjectId) -> bool {
        find_object::<Node>(node).is_some_and(|node| node.is_queued_for_deletion())
    }

    fn has_spawner(&self, node: ObjectId) -> bool {
        find_object(node).is_some_and(|node| has_spawner(&node))
    }

    fn move_to(&self, node: ObjectId, place: &Place) {
        if let (Some(mut node), Some(parent)) =
            (find_object::<Node>(node), find_object::<Node>(place.parent))
            && node != parent
            && !node.is_ancestor_of(&parent)
        {
            node.reparent(&parent);
            if node.is_instance_valid() {
                node.set_name(&place.name);
            }
        }
    }

    fn is_allowed(&self, file: &str) -> bool {
        is_allowed_file(file)
    }

    fn queue_free(&self, node: ObjectId) {
        if let Some(mut node) = find_object::<Node>(node).filter(|it| !it.is_queued_for_deletion())
        {
            node.queue_free();
        }
    }

    fn set_pose(&self, node: ObjectId, pose: Affine3A) {
        if let Some(mut node) = find_object::<Node3D>(node).filter(|node| node.is_inside_tree())
            && !node.get_global_transform().to_core().abs_diff_eq(pose, POSE_ROUNDING)
        {
            node.set_global_transform(pose.to_engine());
            node.reset_physics_interpolation();
        }
    }

    fn add_scene(
        &self,
        scene: &SpawnedScene,
        parent: ObjectId,
        name: Option<&str>,
    ) -> Option<ObjectId> {
        let parent = find_object::<Node>(parent)?;
        if !is_allowed_file(&scene.file) {
            let message = format!(
                "the server has loaded a checkpoint with an instance of \"{}\" here. Pass that file to \
                 NsWorld.allow() on every peer",
                scene.file
            );
            runtime::registry::<Once>().error(&message, &parent, &message);
            return None;
        }
        let mut top = instantiate(&scene.file)?;
        if let Some(name) = name {
            top.set_name(name);
        }
        if let (Some(pose), Ok(mut top)) = (scene.pose, top.clone().try_cast()) {
            set_pose_under(&mut top, &parent, pose);
        }
        let network = runtime::world().map(|world| world.network().clone());
        if network.is_some_and(|it| it.played_root_above(object_id(&parent)).is_some()) {
            PausedReplication::new(&top).keep();
        }
        add_branch(top, parent, name.is_some())
    }

    fn bring_back(&self, place: &Place) -> Option<ObjectId> {
        let parent = find_object::<Node>(place.parent)?;
        let (top, index) = authored_branches::take_from_new_instance(&parent, &place.name)?;
        let id = add_branch(top.clone(), parent.clone(), true)?;
        if parent.is_instance_valid() && top.get_parent().as_ref() == Some(&parent) {
            let index = index.min(parent.get_child_count() - 1);
            parent.clone().move_child(&top, index);
        }
        Some(id)
    }

    fn note_jumps(&self) {
        for space in Space::all() {
            space.collision().note_jumps();
        }
    }
}

/// A new instance of the scene in `file`, if there is one.
pub(super) fn instantiate(file: &str) -> Option<Gd<Node>> {
    let exists = ResourceLoader::singleton().exists_ex(file).type_hint("PackedScene").done();
    let scene = exists.then(|| try_load::<PackedScene>(file).ok())??;
    scene.can_instantiate().then(|| scene.instantiate())?
}

/// Adds `top` to `parent`, or else frees it. If it `needs_name`, a sibling with that name gives way.
fn add_branch(top: Gd<Node>, mut parent: Gd<Node>, needs_name: bool) -> Option<ObjectId> {
    let name = top.get_name().to_string();
    if parent.is_instance_valid() {
        if let Some(mut sibling) = parent.get_node_or_null(&name).filter(|_| needs_name) {
            let other_name = format!("{name}_replaced_{}", sibling.instance_id());
            // A spawner tells its clients of a node as that enters or leaves the tree, so the order counts.
            if sibling.is_queued_for_deletion() && has_spawner(&sibling) {
                parent.remove_child(&sibling);
            } else {
                sibling.set_name(&other_name);
            }
        }
        // Only a readable name can be the same on every peer.
        parent.add_child_ex(&top).force_readable_name(true).done();
    }
    if !top.is_instance_valid() {
        return None;
    }
    if top.get_parent().is_none() {
        top.free();
        return None;
    }
    Some(object_id(&top))
}

/// A `MultiplayerSpawner` listens for the exit of each node that it has spawned.
fn has_spawner(node: &Gd<Node>) -> bool {
    let listener_of =
        |connection: VarDictionary| connection.get("callable")?.try_to::<Callable>().ok()?.object();
    let connections = node.get_signal_connection_list("tree_exiting");
    connections.iter_shared().filter_map(listener_of).any(|it| it.is_class("MultiplayerSpawner"))
}
