//! Remembers where each authored thing was when it first entered the tree.
//!
//! A checkpoint that lacks a node cannot tell by itself whether the game had freed that node, or whether
//! the level's author has added it since. So it lists the nodes that the level had lost.

use std::collections::{BTreeMap, BTreeSet};

use ns_core::ObjectId;

use super::{Level, LevelEditor};
use crate::SceneTree;

/// Where a node is, or was.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The node's parent.
    pub parent: ObjectId,
    /// The node's name.
    pub name: String,
}

impl Place {
    /// Whether the name, which may come from a file or a peer, is no path.
    pub fn has_plain_name(&self) -> bool {
        super::is_plain_name(&self.name)
    }
}

/// For each outermost scene: its authored things, by their first paths from its top.
#[derive(Default)]
pub(crate) struct AuthoredNodes(BTreeMap<ObjectId, BTreeMap<String, ObjectId>>);

impl AuthoredNodes {
    /// Notes a thing that has entered the tree for the first time, if it is authored.
    pub fn add(&mut self, node: ObjectId, tree: &dyn SceneTree, editor: &dyn LevelEditor) {
        let owners = std::iter::successors(editor.owner(node), |owner| editor.owner(*owner));
        let Some(scene) = owners.last() else { return };
        // Freed scenes are swept out each time that their number has doubled.
        if !self.0.contains_key(&scene) && self.0.len().is_power_of_two() {
            self.0.retain(|scene, _| tree.exists(*scene));
        }
        self.0.entry(scene).or_default().insert(tree.path(scene, node), node);
    }
}

/// The authored branches of a level that are no longer in their places.
#[derive(Default)]
pub(super) struct Absences {
    /// The top of each branch that has another parent or another name now.
    pub moved: BTreeMap<Place, ObjectId>,
    /// The branches that have been freed, or have left the level.
    pub lost: BTreeSet<Place>,
}

impl Absences {
    pub fn of(level: &Level) -> Self {
        let mut absences = Self::default();
        let authored = level.network.authored.borrow();
        for (scene, things) in authored.0.iter().filter(|(it, _)| level.tree().is_in_tree(**it)) {
            for (path, node) in things {
                absences.add_if_absent(level, *scene, path, *node);
            }
        }
        absences.lost.retain(|place| !absences.moved.contains_key(place));
        absences
    }

    /// Follows `path` down from `scene`, up to the first name that is missing.
    fn add_if_absent(&mut self, level: &Level, scene: ObjectId, path: &str, node: ObjectId) {
        let mut parent = scene;
        let mut names = path.split('/');
        while let Some(name) = names.next() {
            if let Some(child) = level.child(parent, name) {
                parent = child;
                continue;
            }
            if level.holds(parent) {
                let place = Place { parent, name: name.to_owned() };
                let top = level.tree().ancestry(node).nth(names.count());
                // A branch that holds its own former parent has not been moved as a whole.
                let is_moved = |top: &ObjectId| {
                    level.holds(*top) && level.tree().ancestry(parent).all(|above| above != *top)
                };
                match top.filter(is_moved) {
                    Some(top) => drop(self.moved.insert(place, top)),
                    None => drop(self.lost.insert(place)),
                }
            }
            return;
        }
    }
}
