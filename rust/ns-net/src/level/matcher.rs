//! Finds the nodes of an [`Outline`](super::Outline) in a level, and makes those that are missing.

use std::collections::BTreeMap;

use ns_core::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::authored::Absences;
use super::outline::{class_in_name, nameless_children};
use super::{Level, NodeNumber, NodeRecord, Place, ROOT};

/// Why a node could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum MissingNode {
    #[error("is not in the level")]
    NotInLevel,
    #[error("is an instance of \"{0}\", which the game has not passed to NsWorld.allow()")]
    NotAllowed(String),
    #[error("is an instance of \"{0}\", which cannot be instantiated")]
    Unusable(String),
}

type NamelessChildren = BTreeMap<(String, Option<String>), Vec<ObjectId>>;

/// Knows which node of a level stands for each number.
pub struct Matcher {
    level: Level,
    absences: Absences,
    /// Whether the outline was made of this very level, so that nameless nodes still have the same names.
    is_same_level: bool,
    nodes: FxHashMap<NodeNumber, ObjectId>,
    matched: FxHashSet<ObjectId>,
    /// The nameless children that some parents had before any was added or removed.
    nameless: FxHashMap<ObjectId, NamelessChildren>,
}

impl Matcher {
    /// A matcher in which the node `top` of the outline is the root of `level`.
    pub fn new(level: &Level, top: NodeNumber, is_same_level: bool) -> Self {
        Self {
            level: level.clone(),
            absences: Absences::of(level),
            is_same_level: is_same_level && top == ROOT,
            nodes: FxHashMap::from_iter([(top, level.root)]),
            matched: FxHashSet::from_iter([level.root]),
            nameless: FxHashMap::default(),
        }
    }

    /// The node that has been found or made for this number.
    pub fn node(&self, number: NodeNumber) -> Option<ObjectId> {
        self.nodes.get(&number).copied()
    }

    /// Whether an authored node has had another parent or another name since the level began.
    pub fn has_been_moved(&self, node: ObjectId) -> bool {
        self.absences.moved.values().any(|moved| *moved == node)
    }

    /// Whether a number stands for this node.
    pub fn is_matched(&self, node: ObjectId) -> bool {
        self.matched.contains(&node)
    }

    /// Lets a number stand for no node any longer.
    pub fn forget(&mut self, number: NodeNumber) {
        if let Some(node) = self.nodes.remove(&number) {
            self.matched.remove(&node);
            self.nameless.remove(&node);
        }
    }

    /// Looks for a node among those that the level has. Its parent must have been found already.
    pub fn find(&mut self, number: NodeNumber, record: &NodeRecord) -> Option<ObjectId> {
        if let Some(known) = self.node(number) {
            return Some(known);
        }
        let parent = self.node(record.parent)?;
        let node = match class_in_name(&record.name) {
            Some(class) => self.find_nameless(parent, class, record),
            None => self.find_named(parent, record),
        }?;
        self.add(number, node);
        Some(node)
    }

    /// Makes a node that [`Self::find`] has not found. Scripts may run.
    pub fn make(
        &mut self,
        number: NodeNumber,
        record: &NodeRecord,
    ) -> Result<ObjectId, MissingNode> {
        let parent = self.node(record.parent).ok_or(MissingNode::NotInLevel)?;
        let editor = &self.level.editor;
        let node = match &record.scene {
            Some(scene) if !editor.is_allowed(&scene.file) => {
                Err(MissingNode::NotAllowed(scene.file.clone()))
            }
            Some(scene) => {
                let name = class_in_name(&record.name).is_none().then_some(record.name.as_str());
                let node = editor.add_scene(scene, parent, name);
                node.ok_or_else(|| MissingNode::Unusable(scene.file.clone()))
            }
            None => {
                let place = Place { parent, name: record.name.clone() };
                let node = self.absences.lost.contains(&place).then(|| editor.bring_back(&place));
                node.flatten().ok_or(MissingNode::NotInLevel)
            }
        }?;
        self.add(number, node);
        Ok(node)
    }

    /// The top of the spawned scene that `node` is part of, unless the outline has that scene too.
    pub fn unmatched_scene_of(&self, node: ObjectId) -> Option<ObjectId> {
        let is_extra = |top: &ObjectId| !self.is_matched(*top) && !self.has_been_moved(*top);
        self.level.spawned_scene_of(node).filter(is_extra)
    }

    fn add(&mut self, number: NodeNumber, node: ObjectId) {
        self.nodes.insert(number, node);
        self.matched.insert(node);
    }

    fn find_named(&self, parent: ObjectId, record: &NodeRecord) -> Option<ObjectId> {
        let Some(child) = self.level.child(parent, &record.name) else {
            return self.absences.moved.get(&Place { parent, name: record.name.clone() }).copied();
        };
        // Another scene may have been spawned under the same name.
        let files = self.level.spawned_file(child).zip(record.scene.as_ref());
        files.is_none_or(|(file, scene)| file == scene.file).then_some(child)
    }

    fn find_nameless(
        &mut self,
        parent: ObjectId,
        class: &str,
        record: &NodeRecord,
    ) -> Option<ObjectId> {
        let level = &self.level;
        let file = record.scene.as_ref().map(|scene| scene.file.clone());
        if self.is_same_level {
            let child = level.child(parent, &record.name);
            let child = child.filter(|child| level.spawned_file(*child) == file);
            // A new instance is more like the lost node than one of its siblings is.
            if child.is_some() || file.as_ref().is_some_and(|file| level.editor.is_allowed(file)) {
                return child.filter(|child| !self.matched.contains(child));
            }
        }
        let children =
            self.nameless.entry(parent).or_insert_with(|| nameless_children(level, parent));
        let siblings = children.get(&(class.to_owned(), file))?;
        let (index, count) = record.rank?;
        // Instances of one scene can stand in for each other. Of other nodes, the rank tells nothing
        // once one has come or gone.
        let is_comparable = record.scene.is_some() || siblings.len() == count as usize;
        let sibling = siblings.get(index as usize).filter(|_| is_comparable)?;
        (!self.matched.contains(sibling)).then_some(*sibling)
    }
}
