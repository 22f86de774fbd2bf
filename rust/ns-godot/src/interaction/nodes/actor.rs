//! The state behind an `NsInteractableActor`: its host, its actions and its highlight.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{
    ActionSettings, ActorSettings, InteractionScene, SceneActor, record_exit, vacate_action,
};
use ns_world::{Phase, Stepped};

use super::GodotAction;
use crate::interaction::classes::NsInteractionAction;
use crate::interaction::game::GodotGame;
use crate::interaction::registry::{self, NodeCache, NodeRef};
use crate::interaction::scene::highlight::Highlight;
use crate::interaction::scene::{children, is_shape, parts};
use crate::interaction::scripts::ScriptCaller;
use crate::stepper::Membership;
use crate::support::ids::{find_object, object_id};
use crate::support::report::{self, Once};
use crate::{network, runtime};

/// The id of the action that an actor has when it has no action nodes.
const DEFAULT_ACTION_ID: &str = "use";

#[derive(Default)]
pub struct GodotActor {
    /// The engine-free part, whose methods this type has too.
    pub scene_actor: Rc<SceneActor<GodotGame>>,
    pub highlight: RefCell<Highlight>,
    pub once: Once,
    /// The actor's parent, while the actor is in the tree and that parent is its host.
    hosting_parent: NodeRef,
    /// The parent of that.
    parent_of_host: Cell<ObjectId>,
    node_cache: NodeCache<Node>,
    host_cache: NodeCache<Node>,
    default_action: Rc<GodotAction>,
    /// The actions, or `None` if the children have changed since they were listed.
    actions: RefCell<Option<Rc<[Rc<GodotAction>]>>>,
    /// Set while the actor gets ticks.
    membership: RefCell<Option<Membership>>,
}

impl Deref for GodotActor {
    type Target = SceneActor<GodotGame>;

    fn deref(&self) -> &Self::Target {
        &self.scene_actor
    }
}

impl GodotActor {
    pub fn node(&self) -> Option<Gd<Node>> {
        self.node_cache.find(self.id().0)
    }

    pub fn configure(&self, settings: ActorSettings) {
        // With `free_when_spent`, the default action is spent by its first use.
        let uses = u32::from(settings.free_when_spent);
        let default_settings = ActionSettings { uses, ..Default::default() };
        self.default_action.state.borrow_mut().settings = Rc::new(default_settings);
        self.state.borrow_mut().settings = Rc::new(settings);
        self.mark_changed();
    }

    /// The object that the actor stands for: its parent, or itself if the colliders are below it.
    pub fn host(&self) -> Option<Gd<Node>> {
        if let Some(parent) = self.host_cache.find(self.hosting_parent.id()) {
            return Some(parent);
        }
        let node = self.node()?;
        let parent = if node.is_inside_tree() { None } else { parent_as_host(&node) };
        parent.or(Some(node))
    }

    /// Whether a node is the host, or belongs to this actor.
    pub fn has_part(&self, node: &Gd<Node>) -> bool {
        self.host().as_ref() == Some(node) || parts::actor_of(node) == Some(self.id())
    }

    /// The actor's node if its script has this method, or else the host if that has it.
    pub fn script_with(&self, method: &str) -> Option<ScriptCaller<'_>> {
        let mut nodes = [self.node(), self.host()].into_iter().flatten();
        let node = nodes.find(|node| node.has_method(method))?;
        Some(ScriptCaller { object: node.upcast(), once: &self.once })
    }

    /// The actions, in the order of their nodes.
    pub fn actions(&self) -> Rc<[Rc<GodotAction>]> {
        if let Some(actions) = &*self.actions.borrow() {
            return actions.clone();
        }
        let actions = self.list_actions();
        self.actions.replace(Some(actions.clone()));
        actions
    }

    fn list_actions(&self) -> Rc<[Rc<GodotAction>]> {
        let Some(node) = self.node() else { return Rc::default() };
        let nodes = children(&node).filter_map(|it| it.try_cast::<NsInteractionAction>().ok());
        let mut actions: Vec<_> = nodes.map(|action| action.bind().inner()).collect();
        if actions.is_empty() {
            self.default_action.state.borrow_mut().set_id(DEFAULT_ACTION_ID);
            actions.push(self.default_action.clone());
        }
        let ids: Vec<_> = actions.iter().map(|action| action.state.borrow().id.clone()).collect();
        if let Some((_, id)) = ids.iter().enumerate().find(|(index, id)| ids[..*index].contains(id))
        {
            let message = format!("two actions have the id \"{id}\": each needs its own");
            self.once.warning(id, &node, message);
        }
        actions.into()
    }

    pub fn children_changed(self: &Rc<Self>) {
        self.actions.take();
        self.mark_changed();
        // One tick finds out whether an action has arrived with a timer running.
        self.set_ticking(true);
        let node = self.node().filter(|node| node.is_inside_tree());
        self.set_hosting_parent(node.as_ref().and_then(parent_as_host));
        registry::get().host_revision.update(|revision| revision + 1);
    }

    fn set_hosting_parent(&self, parent: Option<Gd<Node>>) {
        let registry = registry::get();
        let old_host = self.hosting_parent.id();
        registry.actors_by_host.remove(old_host, self.id().0);
        if registry.actors_by_host.of(old_host).is_empty() {
            registry.hosting_shapes.remove(self.parent_of_host.get(), old_host);
        }
        self.hosting_parent.set(parent.as_ref());
        if let Some(host) = parent {
            self.parent_of_host.set(host.get_parent().as_ref().map(object_id).unwrap_or_default());
            registry.actors_by_host.insert(object_id(&host), self.id().0);
            if is_shape(&host) {
                registry.hosting_shapes.insert(self.parent_of_host.get(), object_id(&host));
            }
        }
    }

    pub fn enter_tree(self: &Rc<Self>) {
        let Some((mut node, world)) = self.node().zip(runtime::world()) else { return };
        registry::get().actors.insert(self.id().0, self);
        self.default_action.node.set(Some(&node));
        self.default_action.register();
        self.children_changed();
        if let Some(host) = self.host() {
            self.highlight.borrow().remove_from_copy(&mut node, &host);
        }
        self.scene_actor.enter_tree(world.network());
    }

    pub fn exit_tree(&self) {
        self.membership.take();
        self.scene_actor.exit_tree();
        record_next_exit(self.id().0);
        self.set_hosting_parent(None);
    }

    pub fn before_free(&self) {
        self.scene_actor.before_free();
        self.highlight.borrow_mut().viewers.clear();
        self.update_highlight();
        for action in self.actions().iter() {
            vacate_action(&GodotGame, action.key());
        }
        self.default_action.before_free();
        registry::get().actors.remove(self.id().0);
    }

    pub fn set_ticking(self: &Rc<Self>, is_ticking: bool) {
        let mut membership = self.membership.borrow_mut();
        if !is_ticking {
            *membership = None;
        } else if membership.is_none()
            && let Some(node) = find_object(self.id().0)
        {
            let member: Weak<Self> = Rc::downgrade(self);
            *membership = Membership::join(&node, Phase::Interactions, member);
        }
    }

    pub fn update_highlight(&self) {
        let Some((mut node, host)) = self.node().zip(self.host()) else { return };
        let nodes = || parts::nodes_of_actor(&host, self.id(), |node| children(node).collect());
        self.highlight.borrow_mut().update(&mut node, nodes);
    }

    /// Logs once why a synced property cannot be read.
    pub fn report_bad_property(&self, name: &str, message: &str) {
        if let Some(node) = self.node() {
            self.once.error(name, &node, message);
        }
    }

    /// Warns once that `call` cannot load the state of this actor, which follows the server.
    pub fn warn_of_refused_load(&self, call: &str) {
        if let Some(node) = self.node() {
            network::warn_of_server_call(&self.once, &node, call, "call it on the server");
        }
    }

    /// Warns of an action that can never be offered, because its part is not the actor's.
    fn check_part(&self, action: &GodotAction) {
        let part = action.state.borrow().part.and_then(|part| find_object::<Node>(part.0));
        if let Some((part, node)) = part.zip(action.node.get::<Node>())
            && part.is_inside_tree()
            && !self.has_part(&part)
        {
            let name = report::describe(&part);
            let message = format!("part cannot be {name}: it must belong to the action's actor");
            self.once.warning(&name, &node, message);
        }
    }
}

impl Stepped for GodotActor {
    fn step(self: Rc<Self>, delta: f32) {
        registry::get().actor_visit_count.update(|count| count + 1);
        for action in self.actions().iter() {
            self.check_part(action);
        }
        self.tick(delta);
    }
}

/// An actor's parent, unless the actor has colliders of its own and so is its own host.
fn parent_as_host(actor: &Gd<Node>) -> Option<Gd<Node>> {
    if parts::has_colliders(actor) { None } else { actor.get_parent() }
}

/// Arranges to log the removal that a node is part of, once it has left the tree. Call this while
/// it is leaving, and still has all its ancestors.
pub fn record_next_exit(id: ObjectId) {
    let Some(mut node) = find_object::<Node>(id) else { return };
    let old_ancestry: Vec<_> = GodotGame.tree().ancestry(id).collect();
    let on_exited = move |_: &[&Variant]| record_exit(&GodotGame, &old_ancestry);
    let on_exited = Callable::from_fn("record_exit", on_exited);
    node.connect_flags("tree_exited", &on_exited, ConnectFlags::ONE_SHOT);
}
