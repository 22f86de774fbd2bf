//! Gives the interaction rules the scene tree, characters and properties, for seats, saving and
//! replication.

use std::rc::Rc;

use godot::classes::{CsgShape3D, GridMap, PhysicsBody3D, Viewport};
use godot::prelude::*;
use ns_core::{ObjectId, PeerId, SERVER};
use ns_interaction::{
    Action, ActionKey, ActorId, InteractionScene, NodeKind, RcCell, SceneActor, SceneState,
    SceneUser, SeatedCharacter, SmallList, SyncedProperty, Text, UserEvent, UserId,
};
use ns_net::Controller;

use super::classes::{NsInteractableActor, NsInteractionAction, NsInteractionComponent};
use super::game::GodotGame;
use super::nodes::{GodotActor, RunHandle, record_next_exit};
use super::{registry, scene, signals};
use crate::kcc::{KCC, simulation_of};
use crate::network::GodotTree;
use crate::support::ids::{find_object, object_id};
use crate::support::synced_properties::{self, EncodedValue, SyncedValue};
use crate::support::threads;

impl InteractionScene for GodotGame {
    fn scene_state(&self) -> Rc<SceneState> {
        registry::get().scene_state.clone()
    }

    fn tree(&self) -> &(dyn ns_net::SceneTree + 'static) {
        &GodotTree
    }

    fn children(&self, node: ObjectId) -> Vec<ObjectId> {
        let Some(node) = find_node(node) else { return Vec::new() };
        scene::children(&node).map(|child| object_id(&child)).collect()
    }

    fn node_name(&self, node: ObjectId) -> String {
        find_node(node).map(|node| node.get_name().to_string()).unwrap_or_default()
    }

    fn node_kind(&self, node: ObjectId) -> NodeKind {
        let Some(node) = find_node(node) else { return NodeKind::Other };
        match_class! { node,
            _ @ NsInteractionComponent => NodeKind::User,
            _ @ NsInteractableActor => NodeKind::Actor,
            _ @ PhysicsBody3D => NodeKind::Scenery,
            _ @ GridMap => NodeKind::Scenery,
            _ @ CsgShape3D => NodeKind::Scenery,
            _ @ Viewport => NodeKind::Scenery,
            _ => NodeKind::Other,
        }
    }

    fn is_within(&self, node: ObjectId, root: ObjectId) -> bool {
        find_node(node).zip(find_node(root)).is_some_and(|(it, root)| scene::is_within(&it, &root))
    }

    fn is_in_play(&self, node: ObjectId) -> bool {
        scene::is_id_in_play(node)
    }

    fn is_queued_for_deletion(&self, node: ObjectId) -> bool {
        find_node(node).is_some_and(|node| node.is_queued_for_deletion())
    }

    fn queue_free(&self, node: ObjectId) {
        if let Some(mut node) = find_node(node) {
            node.queue_free();
        }
    }

    fn watch_exits(&self, id: ObjectId) {
        if let Some(mut node) = find_node(id) {
            let on_exiting = move |_: &[&Variant]| record_next_exit(id);
            node.connect("tree_exiting", &Callable::from_fn("watch_exit", on_exiting));
        }
    }

    fn local_peer(&self, node: ObjectId) -> Option<PeerId> {
        // The engine lets only the main thread ask for the multiplayer API.
        threads::is_main_thread().then(|| self.tree().local_peer(node))
    }

    fn scene_user(&self, user: UserId) -> Option<Rc<SceneUser<Self>>> {
        Some(registry::user(user)?.scene_user.clone())
    }

    fn controller_of_pawn(&self, pawn: ObjectId) -> PeerId {
        let Some(pawn) = find_node(pawn) else { return SERVER };
        match pawn.get("controller_peer").try_to::<PeerId>() {
            Ok(peer) if peer != Controller::AUTHORITY.peer() => peer,
            _ => pawn.get_multiplayer_authority(),
        }
    }

    fn character_of_pawn(&self, pawn: ObjectId) -> Option<Rc<dyn SeatedCharacter>> {
        Some(simulation_of(&find_object::<KCC>(pawn)?))
    }

    fn ignore_list(&self, user: UserId) -> Vec<ObjectId> {
        let Some(user) = registry::user(user) else { return Vec::new() };
        let nodes = live_nodes(&user.ignored.borrow()).into_iter();
        nodes.filter(|node| node.is_inside_tree()).map(|node| object_id(&node)).collect()
    }

    fn scene_actor(&self, actor: ActorId) -> Option<Rc<SceneActor<Self>>> {
        Some(registry::actor(actor)?.scene_actor.clone())
    }

    fn node_as_actor(&self, node: ObjectId) -> Option<Rc<SceneActor<Self>>> {
        Some(any_actor(ActorId(node))?.scene_actor.clone())
    }

    fn host_of(&self, actor: ActorId) -> Option<ObjectId> {
        Some(object_id(&any_actor(actor)?.host()?))
    }

    fn is_part_of(&self, node: ObjectId, actor: ActorId) -> bool {
        registry::actor(actor).zip(find_node(node)).is_some_and(|(it, node)| it.has_part(&node))
    }

    fn actions_of(&self, actor: ActorId) -> SmallList<(ActionKey, RcCell<Action>)> {
        let Some(actor) = any_actor(actor) else { return SmallList::new() };
        actor.actions().iter().map(|action| (action.key(), action.state.clone())).collect()
    }

    fn set_ticking(&self, actor: ActorId, is_ticking: bool) {
        if let Some(actor) = registry::get().actors.get(actor.0) {
            actor.set_ticking(is_ticking);
        }
    }

    fn warn_of_unreplicated(&self, actor: ActorId) {
        if let Some((actor, node)) = registry::actor(actor).zip(find_node(actor.0)) {
            let message = "the server has no actor at this path, so it refuses every request: name \
                           the nodes alike on all peers, or use AUTHORITY_LOCAL";
            actor.once.warning("unshared", &node, message);
        }
    }

    fn all_actions(&self) -> Vec<ActionKey> {
        registry::get().actions.all().iter().map(|action| action.key()).collect()
    }

    fn exits_of(&self, action: ActionKey) -> Vec<ObjectId> {
        let Some(action) = registry::action(action) else { return Vec::new() };
        live_nodes(&action.exits.borrow()).iter().map(object_id).collect()
    }

    fn occupied_listeners(&self, action: ActionKey) -> Vec<ObjectId> {
        let Some(node) = find_node(action.0) else { return Vec::new() };
        let listener_of = |connection: VarDictionary| {
            let callable = connection.get("callable")?.try_to::<Callable>().ok()?;
            Some(object_id(&callable.object()?))
        };
        node.get_signal_connection_list("occupied").iter_shared().filter_map(listener_of).collect()
    }

    fn read_property(&self, actor: ActorId, name: &str) -> Option<EncodedValue> {
        let actor = any_actor(actor)?;
        let value = EncodedValue::read(&actor.host()?, name);
        value.map_err(|message| actor.report_bad_property(name, &message)).ok()
    }

    fn write_property(
        &self,
        actor: ActorId,
        (name, value): &SyncedProperty,
        only_if_changed: bool,
    ) {
        let Some(actor) = any_actor(actor) else { return };
        let Some(host) = actor.host() else { return };
        if !only_if_changed {
            synced_properties::write(&host, name, value);
        } else if let Some(message) = synced_properties::write_if_changed(&host, name, value) {
            actor.report_bad_property(name, &message);
        }
    }

    fn set_tags(&self, user: UserId, tags: &[Text]) {
        let tags: PackedStringArray = tags.iter().map(|tag| tag.as_str().into()).collect();
        set_property::<Node>(user.0, "tags", tags);
    }

    fn set_sight_mask(&self, user: UserId, mask: u32) {
        set_property::<Node>(user.0, "sight_mask", mask);
    }

    fn set_ignore_list(&self, user: UserId, nodes: &[ObjectId]) {
        let nodes: Array<Option<Gd<Node>>> = nodes.iter().copied().map(find_node).collect();
        set_property::<Node>(user.0, "ignored_actors", nodes);
    }

    fn set_limits(&self, action: ActionKey, uses: u32, cooldown: f32) {
        set_property::<NsInteractionAction>(action.0, "uses", uses);
        set_property::<NsInteractionAction>(action.0, "cooldown", cooldown);
    }

    fn signal(&self, user: UserId, event: &UserEvent<RunHandle>) {
        signals::emit_event(user, event);
    }
}

fn find_node(id: ObjectId) -> Option<Gd<Node>> {
    find_object(id)
}

/// An actor that may never have been in the tree, as in a level that is loaded before it is added.
fn any_actor(actor: ActorId) -> Option<Rc<GodotActor>> {
    let outside_tree = || Some(find_object::<NsInteractableActor>(actor.0)?.bind().inner());
    registry::get().actors.get(actor.0).or_else(outside_tree)
}

/// The nodes of a script's array, without those that are null or have been freed.
fn live_nodes<T: GodotClass>(array: &Array<Option<Gd<T>>>) -> Vec<Gd<Node>> {
    // A typed read of a freed node would panic.
    let untyped = array.clone().upcast_any_array();
    untyped.iter_shared().filter_map(|node| node.try_to().ok()).collect()
}

/// Sets a property of the object with this id, if that is still there and is a `T`.
fn set_property<T: Inherits<Object>>(id: ObjectId, name: &str, value: impl ToGodot) {
    if let Some(object) = find_object::<T>(id) {
        object.upcast::<Object>().set(name, &value.to_variant());
    }
}
