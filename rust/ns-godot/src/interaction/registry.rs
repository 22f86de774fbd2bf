//! All that the interaction nodes share, and that finds them by their ids.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{ActionKey, ActorId, SceneState, SmallList, UserId};

use super::nodes::{GodotAction, GodotActor, GodotSensor, GodotUser};
use super::scene::memo::SceneMemo;
use super::scene::shapes::CsgCache;
use crate::runtime;
use crate::support::ids::{find_object, object_id};
use crate::support::setters::node_or_null;
use crate::support::threads;

/// Only the main thread adds nodes to the tree, so the registry of any other thread is empty.
#[derive(Default)]
pub struct InteractionRegistry {
    pub users: NodeTable<GodotUser>,
    pub actors: NodeTable<GodotActor>,
    pub actions: NodeTable<GodotAction>,
    pub sensors: NodeTable<GodotSensor>,
    /// The components under each pawn.
    pub users_by_pawn: ChildIndex,
    /// The actors that stand for their parent, by that parent.
    pub actors_by_host: ChildIndex,
    /// The collision shapes that are hosts, by their bodies.
    pub hosting_shapes: ChildIndex,
    /// A number that rises whenever an actor enters the tree or gets another host.
    pub host_revision: Cell<u64>,
    pub memo: SceneMemo,
    /// False if a sensor or a component has come or gone since each sensor was given its component.
    pub are_sensors_assigned: Cell<bool>,
    pub csg_cache: CsgCache,
    pub scene_state: Rc<SceneState>,
    /// The running totals of `NsInteractionComponent.get_statistics()`.
    pub query_count: Cell<i64>,
    pub actor_visit_count: Cell<i64>,
}

pub fn get() -> Rc<InteractionRegistry> {
    runtime::registry()
}

pub fn user(user: UserId) -> Option<Rc<GodotUser>> {
    get().users.get(user.0)
}

/// Each call counts as one visit in the statistics.
pub fn actor(actor: ActorId) -> Option<Rc<GodotActor>> {
    let registry = get();
    let actor = registry.actors.get(actor.0)?;
    registry.actor_visit_count.update(|count| count + 1);
    Some(actor)
}

pub fn action(action: ActionKey) -> Option<Rc<GodotAction>> {
    get().actions.get(action.0)
}

/// The components that are children of a node.
pub fn users_of_pawn(pawn: ObjectId) -> Vec<Rc<GodotUser>> {
    let registry = get();
    registry.users_by_pawn.of(pawn).into_iter().filter_map(|id| registry.users.get(id)).collect()
}

/// The state of the nodes of one class that have entered the tree, sorted by their ids.
#[derive(Default)]
pub struct NodeTable<T>(RefCell<BTreeMap<ObjectId, Weak<T>>>);

impl<T> NodeTable<T> {
    pub fn insert(&self, node: ObjectId, state: &Rc<T>) {
        self.0.borrow_mut().insert(node, Rc::downgrade(state));
    }

    pub fn remove(&self, node: ObjectId) {
        self.0.borrow_mut().remove(&node);
    }

    pub fn get(&self, node: ObjectId) -> Option<Rc<T>> {
        threads::note_main_thread_table();
        self.0.borrow().get(&node)?.upgrade()
    }

    pub fn all(&self) -> Vec<Rc<T>> {
        threads::note_main_thread_table();
        self.0.borrow().values().filter_map(Weak::upgrade).collect()
    }
}

/// Lists the children of one class that each node has. A look-up costs nothing for its other
/// children.
#[derive(Default)]
pub struct ChildIndex(RefCell<BTreeSet<(ObjectId, ObjectId)>>);

impl ChildIndex {
    pub fn insert(&self, parent: ObjectId, child: ObjectId) {
        self.0.borrow_mut().insert((parent, child));
    }

    pub fn remove(&self, parent: ObjectId, child: ObjectId) {
        self.0.borrow_mut().remove(&(parent, child));
    }

    pub fn of(&self, parent: ObjectId) -> SmallList<ObjectId> {
        self.first_of(parent, usize::MAX)
    }

    /// At most `count` of the children of `parent`.
    pub fn first_of(&self, parent: ObjectId, count: usize) -> SmallList<ObjectId> {
        threads::note_main_thread_table();
        let all_children = (parent, ObjectId(0))..=(parent, ObjectId(u64::MAX));
        self.0.borrow().range(all_children).map(|(_, child)| *child).take(count).collect()
    }
}

/// Keeps the pointer to a node that is often looked up, since a look-up by id needs a slow cast.
pub struct NodeCache<T: GodotClass>(Cell<Option<Gd<T>>>);

impl<T: GodotClass> Default for NodeCache<T> {
    fn default() -> Self {
        Self(Cell::new(None))
    }
}

impl<T: GodotClass> NodeCache<T> {
    /// As [`find_object`].
    pub fn find(&self, id: ObjectId) -> Option<Gd<T>> {
        let kept = self.0.take().filter(|node| object_id(node) == id && node.is_instance_valid());
        let node = kept.or_else(|| find_object(id));
        self.0.set(node.clone());
        node
    }
}

/// A reference to a node that reads as null once the node has been freed.
#[derive(Debug, Default)]
pub struct NodeRef(Cell<ObjectId>);

impl NodeRef {
    pub fn get<T: GodotClass>(&self) -> Option<Gd<T>> {
        find_object(self.id())
    }

    pub fn set<T: GodotClass>(&self, node: Option<&Gd<T>>) {
        self.0.set(node.map(object_id).unwrap_or_default());
    }

    /// The setter of a property that holds a `T`. Any other value is reported on `owner`.
    pub fn assign<T: Inherits<Node>>(&self, owner: &Gd<Node>, property: &str, value: &Variant) {
        if let Some(node) = node_or_null::<T>(owner, property, value) {
            self.set(node.as_ref());
        }
    }

    pub fn id(&self) -> ObjectId {
        self.0.get()
    }
}
