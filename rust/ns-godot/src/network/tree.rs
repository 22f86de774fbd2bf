//! Godot's scene tree, as the sessions see it.

use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{Engine, SceneMultiplayer, Viewport};
use godot::prelude::*;
use ns_core::{ObjectId, PeerId, SERVER, Tick};
use ns_net::level::LevelEditor;
use ns_net::{Multiplayer, PlaceInTree, Session};

use super::level_editor::GodotLevelEditor;
use super::multiplayer::GodotMultiplayer;
use super::spawning::{is_spawnable_file, spawn_scene};
use crate::runtime;
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id, to_instance_id};
use crate::support::report::Once;
use crate::support::tree::{is_running, self_and_ancestors};

pub struct GodotTree;

impl ns_net::SceneTree for GodotTree {
    fn tick(&self) -> Tick {
        Engine::singleton().get_physics_frames() as Tick
    }

    fn tick_rate(&self) -> u32 {
        Engine::singleton().get_physics_ticks_per_second().cast_unsigned()
    }

    fn exists(&self, node: ObjectId) -> bool {
        to_instance_id(node).is_some_and(InstanceId::lookup_validity)
    }

    fn is_in_tree(&self, node: ObjectId) -> bool {
        find_node(node).is_some_and(|node| node.is_inside_tree())
    }

    fn is_running(&self, node: ObjectId) -> bool {
        find_node(node).is_some_and(|node| is_running(&node))
    }

    fn parent(&self, node: ObjectId) -> Option<ObjectId> {
        Some(object_id(&find_node(node)?.get_parent()?))
    }

    fn pose(&self, node: ObjectId) -> Option<Affine3A> {
        let node = find_object::<Node3D>(node)?;
        node.is_inside_tree().then(|| node.get_global_transform().to_core())
    }

    fn path(&self, from: ObjectId, to: ObjectId) -> String {
        match (find_node(from), find_node(to)) {
            (Some(from), Some(to)) => from.get_path_to(&to).to_string(),
            _ => String::new(),
        }
    }

    fn find(&self, from: ObjectId, path: &str) -> Option<ObjectId> {
        Some(object_id(&find_node(from)?.get_node_or_null(path)?))
    }

    fn is_visible(&self, node: ObjectId) -> Option<bool> {
        Some(find_object::<Node3D>(node)?.is_visible())
    }

    fn set_visible(&self, node: ObjectId, is_visible: bool) {
        if let Some(mut node) = find_object::<Node3D>(node) {
            node.set_visible(is_visible);
        }
    }

    fn detach(&self, node: ObjectId) -> Option<PlaceInTree> {
        let node = find_node(node)?;
        let mut parent = node.get_parent()?;
        let place = PlaceInTree { parent: object_id(&parent), index: node.get_index() };
        parent.remove_child(&node);
        Some(place)
    }

    fn reattach(&self, node: ObjectId, place: PlaceInTree) {
        let (Some(node), Some(mut parent)) = (find_node(node), find_node(place.parent)) else {
            return;
        };
        if node.get_parent().is_some() || parent.has_node(&node.get_name().to_string()) {
            return;
        }
        parent.add_child(&node);
        // A script may have freed or moved the node as it entered the tree.
        if node.is_instance_valid() && node.get_parent().as_ref() == Some(&parent) {
            let last_index = parent.get_child_count() - 1;
            parent.move_child(&node, place.index.min(last_index));
        }
    }

    fn instantiate(
        &self,
        scene: &str,
        parent: ObjectId,
        name: &str,
        pose: Affine3A,
    ) -> Option<ObjectId> {
        let parent = find_node(parent)?;
        let packed =
            is_spawnable_file(scene).then(|| try_load::<PackedScene>(scene).ok()).flatten();
        let result = (packed.ok_or("this client has no such scene"))
            .and_then(|packed| spawn_scene(&packed, parent.clone(), |_| name.to_owned(), pose));
        let report = |fault| {
            let message = format!("the server has spawned \"{scene}\" here, but {fault}");
            runtime::registry::<Once>().error(&message, &parent, &message);
        };
        result.map_err(report).ok().map(|root| object_id(&root))
    }

    fn editor(&self) -> Option<Rc<dyn LevelEditor>> {
        Some(Rc::new(GodotLevelEditor))
    }

    fn free(&self, node: ObjectId) {
        if let Some(node) = find_node(node) {
            node.free();
        }
    }

    fn is_viewport(&self, node: ObjectId) -> bool {
        find_object::<Viewport>(node).is_some()
    }

    fn authority(&self, node: ObjectId) -> PeerId {
        find_node(node).map_or(SERVER, |node| node.get_multiplayer_authority())
    }

    fn local_peer(&self, node: ObjectId) -> PeerId {
        find_node(node).map_or(SERVER, |node| local_peer(&node))
    }

    fn multiplayer_of(&self, node: ObjectId) -> Option<ObjectId> {
        Some(object_id(&find_node(node)?.get_multiplayer()?))
    }

    /// A `SceneMultiplayer` names its root. For any other API it is the topmost node that has it.
    fn multiplayer_root(&self, id: ObjectId) -> ObjectId {
        let Some(node) = find_node(id) else { return id };
        let api = node.get_multiplayer();
        if let Some(Ok(scene_api)) = api.clone().map(Gd::try_cast::<SceneMultiplayer>)
            && let Some(root) = node.get_node_or_null(&scene_api.get_root_path())
        {
            return object_id(&root);
        }
        let topmost = self_and_ancestors(Some(node))
            .take_while(|above| above.get_multiplayer() == api)
            .last();
        topmost.map_or(id, |root| object_id(&root))
    }

    fn open_multiplayer(&self, api: ObjectId, session: Weak<Session>) -> Box<dyn Multiplayer> {
        Box::new(GodotMultiplayer::new(api, session))
    }
}

/// This machine's id in the multiplayer API of `node`. With no live connection it is its own server.
pub(super) fn local_peer(node: &Node) -> PeerId {
    node.get_multiplayer()
        .and_then(|multiplayer| multiplayer.get_multiplayer_peer())
        .filter(|peer| peer.get_connection_status() != ConnectionStatus::DISCONNECTED)
        .map_or(SERVER, |peer| peer.get_unique_id())
}

fn find_node(id: ObjectId) -> Option<Gd<Node>> {
    find_object(id)
}
