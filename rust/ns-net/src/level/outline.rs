//! An outline: the part of a level's tree that a file refers to.
//!
//! Each node in it has a number, and is described by its parent's number and its own name. A node that a
//! script has not named gets a name such as `@RigidBody3D@17` from the engine, which differs from run to
//! run. Such a *nameless* node is described by its rank among its like siblings too.

use std::collections::BTreeMap;

use glam::Affine3A;
use ns_core::ObjectId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::authored::Absences;
use super::{Level, Place, is_plain_name};

/// Names a node within one file. A node's number is greater than its parent's.
pub type NodeNumber = u32;

/// The number of the level's root.
pub const ROOT: NodeNumber = 0;
/// No level is deeper than this.
const MAX_DEPTH: usize = 256;

/// Describes one node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeRecord {
    /// The node's parent.
    pub parent: NodeNumber,
    /// The node's name.
    pub name: String,
    /// For a nameless node: its index among the nameless siblings of its class and its scene file, and
    /// how many those are.
    pub rank: Option<(u32, u32)>,
    /// It is set if the node is the top of a spawned scene.
    pub scene: Option<SpawnedScene>,
}

/// All that is needed to spawn a scene again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpawnedScene {
    /// The scene's file.
    pub file: String,
    /// The global transform of its top, if that is a 3D node.
    pub pose: Option<Affine3A>,
}

impl SpawnedScene {
    /// Whether the pose is one that a node can have.
    pub fn is_valid(&self) -> bool {
        self.pose.is_none_or(|pose| pose.is_finite() && pose.inverse().is_finite())
    }
}

/// The nodes that a file refers to, with all their ancestors up to the root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The nodes that the level has.
    pub nodes: BTreeMap<NodeNumber, NodeRecord>,
    /// The nodes that a fresh copy of the level has, and that this level has lost.
    pub lost: BTreeMap<NodeNumber, NodeRecord>,
}

impl Outline {
    /// Whether an [`Outliner`] could have written this.
    pub fn is_valid(&self) -> bool {
        self.nodes.iter().chain(&self.lost).all(|(number, record)| self.fits(*number, record))
    }

    /// Whether `record` can be the node with this number.
    pub fn fits(&self, number: NodeNumber, record: &NodeRecord) -> bool {
        record.parent < number
            && (record.parent == ROOT || self.nodes.contains_key(&record.parent))
            && self.depth_of(record.parent) < MAX_DEPTH
            && is_plain_name(&record.name)
            && record.scene.as_ref().is_none_or(SpawnedScene::is_valid)
    }

    /// The node with this number, and then its ancestors, without the root.
    pub fn ancestry(&self, number: NodeNumber) -> impl Iterator<Item = (NodeNumber, &NodeRecord)> {
        let entry = |number| Some((number, self.nodes.get(&number)?));
        std::iter::successors(entry(number), move |(_, record)| entry(record.parent))
            .take(MAX_DEPTH)
    }

    /// How many nodes lead from the root down to this one.
    pub fn depth_of(&self, number: NodeNumber) -> usize {
        self.ancestry(number).count()
    }

    /// A node's path from the root.
    pub fn path_of(&self, number: NodeNumber) -> String {
        let mut names: Vec<_> = self.ancestry(number).map(|(_, it)| it.name.as_str()).collect();
        names.reverse();
        if names.is_empty() { ".".to_owned() } else { names.join("/") }
    }

    /// Adds a node, which is then no longer lost.
    pub fn add(&mut self, number: NodeNumber, record: NodeRecord) {
        self.lost.remove(&number);
        self.nodes.insert(number, record);
    }

    /// Removes a node and all below it, and returns their numbers. If it `is_lost`, it is listed as that.
    pub fn remove_branch(&mut self, top: NodeNumber, is_lost: bool) -> Vec<NodeNumber> {
        let Some(top_record) = self.nodes.remove(&top) else { return Vec::new() };
        let mut removed = vec![top];
        for (number, record) in self.nodes.range(top..) {
            if removed.binary_search(&record.parent).is_ok() {
                removed.push(*number);
            }
        }
        for number in &removed {
            self.nodes.remove(number);
        }
        self.lost.retain(|_, record| removed.binary_search(&record.parent).is_err());
        if is_lost {
            self.lost.insert(top, top_record);
        }
        removed
    }
}

/// The nameless children of `parent`, in order, for each class and scene file.
pub(super) fn nameless_children(
    level: &Level,
    parent: ObjectId,
) -> BTreeMap<(String, Option<String>), Vec<ObjectId>> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for child in level.editor.children(parent) {
        if let Some(class) = class_in_name(&level.editor.name(child))
            && !level.editor.is_queued_for_deletion(child)
        {
            by_kind.entry((class.to_owned(), level.spawned_file(child))).or_default().push(child);
        }
    }
    by_kind
}

/// The class in the name of a nameless node. It is `None` for any other name.
pub(super) fn class_in_name(name: &str) -> Option<&str> {
    Some(name.strip_prefix('@')?.rsplit_once('@')?.0)
}

/// Writes the outline of a running level.
pub struct Outliner {
    level: Level,
    /// The nodes that have been asked about so far.
    pub outline: Outline,
    numbers: FxHashMap<ObjectId, NodeNumber>,
    nodes: FxHashMap<NodeNumber, ObjectId>,
    last_number: NodeNumber,
    /// The nodes that have been added since [`Self::take_added`].
    added: Vec<NodeNumber>,
    /// The first place of each authored branch that has been moved. It is described as being there.
    first_places: FxHashMap<ObjectId, Place>,
    /// The ranks of the nameless children of some parents. It is `None` once ranks are no longer given.
    ranks: Option<FxHashMap<ObjectId, (u32, u32)>>,
}

impl Outliner {
    /// An outline that holds only what `level` has lost.
    pub fn new(level: &Level) -> Self {
        let Absences { moved, lost } = Absences::of(level);
        let mut outliner = Self {
            level: level.clone(),
            outline: Outline::default(),
            numbers: FxHashMap::from_iter([(level.root, ROOT)]),
            nodes: FxHashMap::default(),
            last_number: ROOT,
            added: Vec::new(),
            first_places: moved.into_iter().map(|(place, top)| (top, place)).collect(),
            ranks: Some(FxHashMap::default()),
        };
        for place in &lost {
            outliner.add_lost(place);
        }
        outliner
    }

    /// Lists a node as lost, unless the level has one in its place.
    pub fn add_lost(&mut self, place: &Place) {
        let is_named = class_in_name(&place.name).is_none() && is_plain_name(&place.name);
        if is_named
            && self.level.child(place.parent, &place.name).is_none()
            && self.first_places.values().all(|moved| moved != place)
            && let Some(parent) = self.number_of(place.parent)
            && self.lost_number(parent, &place.name).is_none()
        {
            self.last_number += 1;
            let record = NodeRecord { parent, name: place.name.clone(), rank: None, scene: None };
            self.outline.lost.insert(self.last_number, record);
        }
    }

    /// The number of a node, which is added to the outline if it is new. It is `None` outside the level.
    pub fn number_of(&mut self, node: ObjectId) -> Option<NodeNumber> {
        if let Some(number) = self.numbers.get(&node) {
            return Some(*number);
        }
        let first_place = self.first_places.remove(&node);
        let file = self.level.spawned_file(node).filter(|_| first_place.is_none());
        let place = match first_place.clone() {
            Some(place) => place,
            None => Place {
                parent: self.level.tree().parent(node)?,
                name: self.level.editor.name(node),
            },
        };
        let parent = self.number_of(place.parent);
        self.first_places.extend(first_place.map(|place| (node, place)));
        let parent = parent?;

        let scene = file.map(|file| SpawnedScene { file, pose: self.level.tree().pose(node) });
        // A scene that is scaled to nothing is spawned where its file puts it.
        let scene =
            scene.map(|it| if it.is_valid() { it } else { SpawnedScene { pose: None, ..it } });
        let rank = class_in_name(&place.name).and_then(|_| self.rank_of(node, place.parent));
        let known_number = self.lost_number(parent, &place.name).filter(|_| scene.is_none());
        let number = known_number.unwrap_or(self.last_number + 1);
        self.last_number = self.last_number.max(number);
        self.outline.add(number, NodeRecord { parent, name: place.name, rank, scene });
        self.numbers.insert(node, number);
        self.nodes.insert(number, node);
        self.added.push(number);
        Some(number)
    }

    /// For each authored node that has been moved: the parent and the name that it has now.
    pub fn present_places(&mut self) -> BTreeMap<NodeNumber, (NodeNumber, String)> {
        let mut moved: Vec<_> = self.first_places.keys().copied().collect();
        moved.sort();
        let place_of = |node| {
            let parent = self.number_of(self.level.tree().parent(node)?)?;
            Some((self.number_of(node)?, (parent, self.level.editor.name(node))))
        };
        moved.into_iter().filter_map(place_of).collect()
    }

    /// The nodes that have been added since the last call, parents first.
    pub fn take_added(&mut self) -> Vec<NodeNumber> {
        std::mem::take(&mut self.added)
    }

    /// Gives no rank to the nodes that are added from now on, since no fresh copy of the level has them.
    pub fn end_ranks(&mut self) {
        self.ranks = None;
    }

    /// The top of the branch with which the node `number` has left the tree, if it has.
    pub fn top_of_removed(&self, number: NodeNumber) -> Option<NodeNumber> {
        let is_gone = |number: &NodeNumber| {
            self.nodes.get(number).is_some_and(|node| !self.level.tree().is_in_tree(*node))
        };
        self.outline.ancestry(number).map(|(number, _)| number).take_while(is_gone).last()
    }

    /// As [`Outline::remove_branch`].
    pub fn remove_branch(&mut self, top: NodeNumber, is_lost: bool) {
        for number in self.outline.remove_branch(top, is_lost) {
            if let Some(node) = self.nodes.remove(&number) {
                self.numbers.remove(&node);
            }
        }
    }

    fn lost_number(&self, parent: NodeNumber, name: &str) -> Option<NodeNumber> {
        let mut lost = self.outline.lost.iter();
        lost.find(|(_, it)| it.parent == parent && it.name == name).map(|(number, _)| *number)
    }

    fn rank_of(&mut self, node: ObjectId, parent: ObjectId) -> Option<(u32, u32)> {
        let ranks = self.ranks.as_mut()?;
        if !ranks.contains_key(&node) {
            for siblings in nameless_children(&self.level, parent).values() {
                let count = siblings.len() as u32;
                ranks.extend((0..).zip(siblings).map(|(index, child)| (*child, (index, count))));
            }
        }
        ranks.get(&node).copied()
    }
}
