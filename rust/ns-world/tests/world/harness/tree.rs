//! A tree of named nodes, which stands in for Godot's scene tree on one machine.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use ns_core::{ObjectId, PeerId, SERVER, Tick};
use ns_net::{Multiplayer, PlaceInTree, SceneTree, Session};

use super::TICK_RATE;
use super::link::{Machine, MachineApi};

struct Node {
    name: String,
    parent: Option<ObjectId>,
    /// The global transform. A node does not move with its parent here.
    pose: Affine3A,
    is_visible: bool,
}

pub struct Tree {
    machine: Rc<Machine>,
    tick: Cell<Tick>,
    nodes: RefCell<BTreeMap<ObjectId, Node>>,
    last_id: Cell<u64>,
}

impl Tree {
    pub const ROOT: ObjectId = ObjectId(1);

    pub(super) fn new(machine: Rc<Machine>, tick: Tick) -> Self {
        let root =
            Node { name: String::new(), parent: None, pose: Affine3A::IDENTITY, is_visible: true };
        Self {
            // As in Godot, one node has another id on each machine.
            last_id: Cell::new(1_000_000 * machine.local_peer() as u64),
            machine,
            tick: Cell::new(tick),
            nodes: RefCell::new([(Self::ROOT, root)].into()),
        }
    }

    /// Adds a node at the origin.
    pub fn add(&self, parent: ObjectId, name: &str) -> ObjectId {
        self.last_id.update(|id| id + 1);
        let id = ObjectId(self.last_id.get());
        let pose = Affine3A::IDENTITY;
        let node = Node { name: name.to_owned(), parent: Some(parent), pose, is_visible: true };
        self.nodes.borrow_mut().insert(id, node);
        id
    }

    pub fn set_pose(&self, node: ObjectId, pose: Affine3A) {
        self.edit(node, |node| node.pose = pose);
    }

    /// A node's children, in the order in which they were made.
    pub fn children(&self, parent: ObjectId) -> Vec<ObjectId> {
        let nodes = self.nodes.borrow();
        nodes.iter().filter(|(_, node)| node.parent == Some(parent)).map(|(id, _)| *id).collect()
    }

    pub fn name(&self, node: ObjectId) -> String {
        self.nodes.borrow().get(&node).map(|node| node.name.clone()).unwrap_or_default()
    }

    pub(super) fn advance_tick(&self) {
        self.tick.update(|tick| tick + 1);
    }

    fn edit(&self, node: ObjectId, edit: impl FnOnce(&mut Node)) {
        if let Some(node) = self.nodes.borrow_mut().get_mut(&node) {
            edit(node);
        }
    }
}

impl SceneTree for Tree {
    fn tick(&self) -> Tick {
        self.tick.get()
    }

    fn tick_rate(&self) -> u32 {
        TICK_RATE
    }

    fn exists(&self, node: ObjectId) -> bool {
        self.nodes.borrow().contains_key(&node)
    }

    fn is_in_tree(&self, node: ObjectId) -> bool {
        <dyn SceneTree>::ancestry(self, node).last() == Some(Self::ROOT)
    }

    fn is_running(&self, node: ObjectId) -> bool {
        self.is_in_tree(node)
    }

    fn parent(&self, node: ObjectId) -> Option<ObjectId> {
        self.nodes.borrow().get(&node)?.parent
    }

    fn pose(&self, node: ObjectId) -> Option<Affine3A> {
        self.is_in_tree(node).then(|| self.nodes.borrow()[&node].pose)
    }

    /// Sessions ask only for paths that lead downwards.
    fn path(&self, from: ObjectId, to: ObjectId) -> String {
        let below = <dyn SceneTree>::ancestry(self, to).take_while(|node| *node != from);
        let mut names: Vec<_> = below.map(|node| self.nodes.borrow()[&node].name.clone()).collect();
        names.reverse();
        if names.is_empty() { ".".to_owned() } else { names.join("/") }
    }

    fn find(&self, from: ObjectId, path: &str) -> Option<ObjectId> {
        let nodes = self.nodes.borrow();
        path.split('/').filter(|name| *name != ".").try_fold(from, |parent, name| {
            let is_match = |node: &Node| node.parent == Some(parent) && node.name == name;
            nodes.iter().find(|(_, node)| is_match(node)).map(|(id, _)| *id)
        })
    }

    fn is_visible(&self, node: ObjectId) -> Option<bool> {
        Some(self.nodes.borrow().get(&node)?.is_visible)
    }

    fn set_visible(&self, node: ObjectId, is_visible: bool) {
        self.edit(node, |node| node.is_visible = is_visible);
    }

    fn detach(&self, node: ObjectId) -> Option<PlaceInTree> {
        let parent = self.nodes.borrow_mut().get_mut(&node)?.parent.take()?;
        Some(PlaceInTree { parent, index: 0 })
    }

    fn reattach(&self, node: ObjectId, place: PlaceInTree) {
        self.edit(node, |node| node.parent = Some(place.parent));
    }

    fn free(&self, node: ObjectId) {
        let all: Vec<ObjectId> = self.nodes.borrow().keys().copied().collect();
        let is_below =
            |other: &ObjectId| <dyn SceneTree>::ancestry(self, *other).any(|above| above == node);
        let freed: Vec<ObjectId> = all.into_iter().filter(is_below).collect();
        self.nodes.borrow_mut().retain(|id, _| !freed.contains(id));
    }

    fn is_viewport(&self, node: ObjectId) -> bool {
        node == Self::ROOT
    }

    fn authority(&self, _: ObjectId) -> PeerId {
        SERVER
    }

    fn local_peer(&self, _: ObjectId) -> PeerId {
        self.machine.local_peer()
    }

    fn multiplayer_of(&self, _: ObjectId) -> Option<ObjectId> {
        Some(Self::ROOT)
    }

    fn multiplayer_root(&self, _: ObjectId) -> ObjectId {
        Self::ROOT
    }

    fn open_multiplayer(&self, _: ObjectId, _: Weak<Session>) -> Box<dyn Multiplayer> {
        Box::new(MachineApi(self.machine.clone()))
    }
}
