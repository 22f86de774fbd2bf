//! An actor's state. It is stepped only while a timer runs or a seat is taken.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_interaction::{ActionSettings, Actor, ActorId, ActorSettings, Shared, UserId, vacate};

use super::ActionLink;
use crate::interaction::classes::NsInteractionAction;
use crate::interaction::game::Game;
use crate::interaction::network::ActorNetwork;
use crate::interaction::registry::{self, ACTOR_VISITS, ACTORS, Counter, HOSTS, NodeRef};
use crate::interaction::removals;
use crate::interaction::scene::highlight::Highlight;
use crate::interaction::scene::{is_in_play, parts};
use crate::stepper::Membership;
use crate::support::report;
use ns_world::{Phase, Stepped};

/// The id of the action that an actor has when it has no action nodes.
const DEFAULT_ACTION: &str = "use";

#[derive(Default)]
pub struct ActorLink {
    pub node: NodeRef,
    pub state: Shared<Actor>,
    pub highlight: RefCell<Highlight>,
    pub is_restoring: Cell<bool>,
    /// For a used pickup that is out of the tree: the node that held it, and how far above the actor
    /// it was cut off.
    pub taken_from: Cell<Option<(u64, usize)>>,
    pub once: report::Once,
    pub network: ActorNetwork,
    /// The parent that it is listed under as standing for it.
    hosting_parent: NodeRef,
    default_action: Rc<ActionLink>,
    /// `None` when the children have changed.
    actions: RefCell<Option<Rc<[Rc<ActionLink>]>>>,
    membership: RefCell<Option<Membership>>,
}

impl ActorLink {
    pub fn id(&self) -> ActorId {
        ActorId(self.node.number())
    }

    pub fn configure(&self, settings: ActorSettings) {
        let uses = u32::from(settings.free_when_spent);
        self.default_action.state.borrow_mut().settings =
            Rc::new(ActionSettings { uses, ..Default::default() });
        self.state.borrow_mut().settings = Rc::new(settings);
        self.touch();
    }

    /// The object that the actor stands for.
    pub fn host(&self) -> Option<Gd<Node>> {
        let node = self.node.get::<Node>()?;
        if node.is_inside_tree() {
            return self.hosting_parent.get().or(Some(node));
        }
        node.get_parent().filter(|_| !parts::has_colliders(&node)).or(Some(node))
    }

    pub fn is_in_play(&self) -> bool {
        self.node.get::<Node>().is_some_and(|node| is_in_play(&node))
    }

    /// Whether the node is the host, or belongs to this actor.
    pub fn has_part(&self, node: &Gd<Node>) -> bool {
        self.host().as_ref() == Some(node) || parts::actor_of(node) == Some(self.id())
    }

    /// The actions, in the order of their nodes.
    pub fn actions(&self) -> Rc<[Rc<ActionLink>]> {
        let known = self.actions.borrow().clone();
        let actions = known.unwrap_or_else(|| self.find_actions());
        self.actions.replace(Some(actions.clone()));
        actions
    }

    pub fn action(&self, id: &str) -> Option<Rc<ActionLink>> {
        self.actions().iter().find(|action| action.state.borrow().id == id).cloned()
    }

    fn find_actions(&self) -> Rc<[Rc<ActionLink>]> {
        let Some(node) = self.node.get::<Node>() else { return Rc::default() };
        let children = node.get_children();
        let nodes = children.iter_shared().filter_map(|n| n.try_cast::<NsInteractionAction>().ok());
        let mut actions: Vec<_> = nodes.map(|action| action.bind().updated_link()).collect();
        if actions.is_empty() {
            self.default_action.state.borrow_mut().id = DEFAULT_ACTION.into();
            actions.push(self.default_action.clone());
        }
        let ids: Vec<_> = actions.iter().map(|action| action.state.borrow().id.clone()).collect();
        if let Some((_, id)) = ids.iter().enumerate().find(|(at, id)| ids[..*at].contains(id)) {
            let message = format!("two actions have the id \"{id}\": each needs its own");
            self.once.warning(id, &node, message);
        }
        actions.into()
    }

    /// To be called when the actor's children have changed. It is stepped once, in case an action
    /// has arrived with a timer running.
    pub fn reread_children(self: &Rc<Self>) {
        self.actions.take();
        self.touch();
        self.set_stepping(true);
        let node = self.node.get::<Node>().filter(|node| node.is_inside_tree());
        let node = node.filter(|node| !parts::has_colliders(node));
        self.set_hosting_parent(node.and_then(|node| node.get_parent()));
    }

    fn set_hosting_parent(&self, parent: Option<Gd<Node>>) {
        HOSTS.with(|hosts| {
            hosts.remove(self.hosting_parent.number(), self.node.number());
            self.hosting_parent.set(parent.as_ref());
            if parent.is_some() {
                hosts.insert(self.hosting_parent.number(), self.node.number());
            }
        });
    }

    pub fn enter_tree(self: &Rc<Self>) {
        ACTORS.with(|actors| actors.insert(self.node.number(), self));
        self.taken_from.take();
        self.default_action.node.set(self.node.get::<Node>().as_ref());
        self.default_action.register();
        self.reread_children();
        if let Some((mut node, host)) = self.node.get().zip(self.host()) {
            self.highlight.borrow().clean_copy(&mut node, &host);
        }
        self.node.get().inspect(|node| self.go_online(node));
    }

    pub fn exit_tree(&self) {
        self.membership.take();
        // An actor that only changes its parent keeps its seats.
        if !self.is_in_play() {
            removals::notice_if_taken(self);
            self.actions().iter().for_each(|action| action.empty_seats());
        }
        self.node.get().inspect(removals::watch_exit);
        self.set_hosting_parent(None);
        self.network.link.exit();
    }

    pub fn unregister(&self) {
        removals::notice_freeing(self);
        self.highlight.borrow_mut().watchers.clear();
        self.update_highlight();
        self.actions().iter().for_each(|action| action.empty_seats());
        self.default_action.unregister();
        ACTORS.with(|actors| actors.remove(self.node.number()));
    }

    /// Warns of an action that can never be offered, because its part is not the actor's.
    fn check_part(&self, action: &ActionLink) {
        let part = action.state.borrow().part.and_then(|part| registry::object::<Node>(part.0));
        let stranger = part.filter(|part| part.is_inside_tree() && !self.has_part(part));
        if let Some((part, node)) = stranger.zip(action.node.get::<Node>()) {
            let name = report::describe(&part);
            let message = format!("part cannot be {name}: it must belong to the action's actor");
            self.once.warning(&name, &node, message);
        }
    }

    /// Joins or leaves the stepper, by whether there is anything to step.
    pub fn update_stepping(self: &Rc<Self>) {
        let has_work = self.actions().iter().any(|action| {
            let has_users = !action.named_users.borrow().is_empty();
            let action = action.state.borrow();
            has_users || action.is_timing() || action.slots.iter().any(|slot| slot.is_kept)
        });
        self.set_stepping(has_work);
    }

    fn set_stepping(self: &Rc<Self>, is_stepped: bool) {
        let mut membership = self.membership.borrow_mut();
        if !is_stepped {
            *membership = None;
        } else if let (None, Some(node)) = (&*membership, self.node.get()) {
            let simulation: Weak<Self> = Rc::downgrade(self);
            *membership = Membership::join(&node, Phase::Interactions, simulation);
        }
    }

    /// Says whether a user on this machine sees the actor as focused.
    pub fn set_watcher(&self, user: UserId, is_watching: bool) {
        if is_watching {
            self.highlight.borrow_mut().watchers.insert(user.0);
        } else {
            self.highlight.borrow_mut().watchers.remove(&user.0);
        }
        self.update_highlight();
    }

    pub fn update_highlight(&self) {
        let members = || self.host().map(|host| parts::members(&host, self.id()));
        if let Some(mut node) = self.node.get() {
            self.highlight.borrow_mut().update(&mut node, || members().unwrap_or_default());
        }
    }
}

impl Stepped for ActorLink {
    fn step(self: Rc<Self>, delta: f32) {
        ACTOR_VISITS.with(Counter::count);
        self.catch_up();
        for action in self.actions().iter() {
            self.check_part(action);
            let was_timing = action.state.borrow().is_timing();
            action.state.borrow_mut().tick(delta);
            if was_timing && !action.state.borrow().is_timing() {
                self.touch();
            }
            let slots = action.state.borrow().slots.clone();
            for slot in slots {
                if !registry::user(slot.user.0).is_some_and(|user| user.is_in_play()) {
                    vacate(&Game, action.key(), slot.user);
                }
            }
        }
        self.update_stepping();
    }
}
