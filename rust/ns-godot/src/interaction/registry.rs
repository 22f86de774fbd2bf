//! Finds links and nodes by their numbers, which are Godot's instance ids.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use godot::prelude::*;

use crate::support::threads;
use ns_interaction::{ActorId, Target};

use super::links::{ActionLink, ActorLink, SensorLink, UserLink};

/// No object has this number, so it stands for one that is gone.
pub const NOTHING: u64 = 0;
/// What the rules are given for a target that cannot be found.
pub const GONE_TARGET: Target = Target { actor: ActorId(NOTHING), part: None };

/// The number by which the rules know an object.
pub fn number<T: GodotClass>(object: &Gd<T>) -> u64 {
    object.instance_id_unchecked().to_i64().cast_unsigned()
}

/// The object with this number, unless it has been freed.
pub fn object<T: GodotClass>(number: u64) -> Option<Gd<T>> {
    Gd::try_from_instance_id(InstanceId::try_from_i64(number.cast_signed())?).ok()
}

/// A reference to a node that reads as null once the node is freed.
#[derive(Clone, Debug, Default)]
pub struct NodeRef(Cell<u64>);

impl NodeRef {
    pub fn get<T: GodotClass>(&self) -> Option<Gd<T>> {
        object(self.0.get())
    }

    pub fn set<T: GodotClass>(&self, node: Option<&Gd<T>>) {
        self.0.set(node.map_or(NOTHING, number));
    }

    /// Whether it has been given a node, even one that has been freed since.
    pub fn is_set(&self) -> bool {
        self.0.get() != NOTHING
    }

    pub fn number(&self) -> u64 {
        self.0.get()
    }
}

/// The links of one kind whose nodes have entered the tree, in the order of their numbers.
pub struct Links<T>(RefCell<BTreeMap<u64, Weak<T>>>);

impl<T> Links<T> {
    const fn new() -> Self {
        Self(RefCell::new(BTreeMap::new()))
    }

    pub fn insert(&self, number: u64, link: &Rc<T>) {
        self.0.borrow_mut().insert(number, Rc::downgrade(link));
    }

    pub fn remove(&self, number: u64) {
        self.0.borrow_mut().remove(&number);
    }

    pub fn get(&self, number: u64) -> Option<Rc<T>> {
        threads::note_main_thread_table();
        self.0.borrow().get(&number)?.upgrade()
    }

    pub fn all(&self) -> Vec<Rc<T>> {
        threads::note_main_thread_table();
        self.0.borrow().values().filter_map(Weak::upgrade).collect()
    }
}

/// Which children of one kind each node has. Asking costs nothing for its other children.
pub struct Children(RefCell<BTreeSet<(u64, u64)>>);

impl Children {
    const fn new() -> Self {
        Self(RefCell::new(BTreeSet::new()))
    }

    pub fn insert(&self, parent: u64, child: u64) {
        self.0.borrow_mut().insert((parent, child));
    }

    pub fn remove(&self, parent: u64, child: u64) {
        self.0.borrow_mut().remove(&(parent, child));
    }

    pub fn of(&self, parent: u64) -> Vec<u64> {
        threads::note_main_thread_table();
        self.0.borrow().range((parent, 0)..=(parent, u64::MAX)).map(|pair| pair.1).collect()
    }
}

/// A running total of some kind of work.
pub struct Counter(Cell<i64>);

impl Counter {
    pub fn count(&self) {
        self.0.set(self.0.get() + 1);
    }

    pub fn total(&self) -> i64 {
        self.0.get()
    }
}

// Only the main thread adds nodes to the tree, so only its registry is ever filled.
thread_local! {
    pub static USERS: Links<UserLink> = const { Links::new() };
    pub static ACTORS: Links<ActorLink> = const { Links::new() };
    pub static ACTIONS: Links<ActionLink> = const { Links::new() };
    pub static SENSORS: Links<SensorLink> = const { Links::new() };
    /// The components under each pawn.
    pub static PAWNS: Children = const { Children::new() };
    /// The actors that stand for their parent.
    pub static HOSTS: Children = const { Children::new() };
    pub static QUERIES: Counter = const { Counter(Cell::new(0)) };
    pub static ACTOR_VISITS: Counter = const { Counter(Cell::new(0)) };
}

pub fn user(number: u64) -> Option<Rc<UserLink>> {
    USERS.with(|users| users.get(number))
}

pub fn actor(number: u64) -> Option<Rc<ActorLink>> {
    ACTORS.with(|actors| actors.get(number)).inspect(|_| ACTOR_VISITS.with(Counter::count))
}

pub fn action(number: u64) -> Option<Rc<ActionLink>> {
    ACTIONS.with(|actions| actions.get(number))
}
