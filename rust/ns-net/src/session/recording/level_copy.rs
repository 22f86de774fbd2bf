//! Keeps the nodes of a level's copy in line with the recorded outline.
//!
//! A seek can go back to before a node was removed. So the copy's own nodes are never freed, but are only
//! *set aside*: they are kept outside the tree until they are needed again.

use std::collections::{BTreeMap, BTreeSet};

use ns_core::ObjectId;

use crate::level::{Level, Matcher, MissingNode, NodeNumber, NodeRecord, Outline};
use crate::session::PlaceInTree;

/// The nodes that stand for the recorded ones.
pub(super) struct LevelCopy {
    level: Level,
    /// The recorded node that the copy's root stands for.
    top: NodeNumber,
    /// A ghost need not have all the parts of the recorded node, such as its seats.
    is_ghost: bool,
    pub matcher: Matcher,
    /// The nodes of the outline that have been looked for, and still are in it.
    present: BTreeSet<NodeNumber>,
    /// The spawned scenes that have been instantiated here.
    made: BTreeMap<NodeNumber, ObjectId>,
    /// The copy's own nodes that may have to leave the tree, with whether each is a spawned scene.
    own: BTreeMap<NodeNumber, bool>,
    set_aside: BTreeMap<ObjectId, PlaceInTree>,
    /// What could not be found or made, as sentences for the game's author.
    pub problems: Vec<String>,
}

impl LevelCopy {
    pub fn new(level: &Level, top: NodeNumber, is_ghost: bool) -> Self {
        Self {
            level: level.clone(),
            top,
            is_ghost,
            matcher: Matcher::new(level, top, false),
            present: BTreeSet::new(),
            made: BTreeMap::new(),
            own: BTreeMap::new(),
            set_aside: BTreeMap::new(),
            problems: Vec::new(),
        }
    }

    /// Adds and removes nodes, so that the copy has those of `outline`. Scripts may run.
    pub fn update(&mut self, outline: &Outline) {
        // 1. Free the scenes that were made here, and that the outline no longer has.
        let gone: Vec<_> =
            self.present.extract_if(.., |it| !outline.nodes.contains_key(it)).collect();
        for number in gone {
            if let Some(node) = self.made.remove(&number) {
                self.level.editor.queue_free(node);
                self.level.tree().detach(node);
            }
            if !self.own.contains_key(&number) {
                self.matcher.forget(number);
            }
        }
        // The parts of those scenes go with them.
        let is_going = |node| {
            let tree = self.level.tree();
            !tree.exists(node)
                || tree.ancestry(node).any(|it| self.level.editor.is_queued_for_deletion(it))
        };
        let is_gone = |number: &NodeNumber, _: &mut bool| {
            !outline.nodes.contains_key(number) && self.matcher.node(*number).is_none_or(is_going)
        };
        for (number, _) in self.own.extract_if(.., is_gone).collect::<Vec<_>>() {
            self.matcher.forget(number);
        }

        // 2. Find or make the new nodes.
        for (number, record) in outline.nodes.range(self.top + 1..) {
            if self.present.insert(*number) && self.matcher.node(record.parent).is_some() {
                self.add(*number, record, outline);
            }
        }
        for (number, record) in &outline.lost {
            if self.matcher.find(*number, record).is_some() {
                self.own.entry(*number).or_insert(false);
            }
        }

        // 3. Set aside the copy's own nodes that the level does not have now, and put the others back.
        for (number, is_scene) in self.own.clone() {
            let Some(node) = self.matcher.node(number) else { continue };
            let is_absent = outline.lost.contains_key(&number)
                || is_scene && !outline.nodes.contains_key(&number);
            if is_absent {
                self.set_aside(node);
            } else if let Some(place) = self.set_aside.remove(&node) {
                self.level.tree().reattach(node, place);
            }
        }
    }

    /// Sets aside the spawned scene that `node` is part of, if the recording does not have it. Scripts may run.
    pub fn remove_if_not_recorded(&mut self, node: ObjectId) {
        if let Some(top) = self.matcher.unmatched_scene_of(node) {
            self.set_aside(top);
        }
    }

    /// Gives the copy its own nodes back, and frees the others. Scripts may run.
    pub fn restore(&mut self) {
        for node in std::mem::take(&mut self.made).into_values() {
            self.level.editor.queue_free(node);
            self.level.tree().detach(node);
        }
        for (node, place) in self.set_aside.clone() {
            self.level.tree().reattach(node, place);
        }
    }

    fn add(&mut self, number: NodeNumber, record: &NodeRecord, outline: &Outline) {
        let result = match self.matcher.find(number, record) {
            Some(node) => {
                self.own.insert(number, record.scene.is_some());
                if let Some(pose) = record.scene.as_ref().and_then(|scene| scene.pose) {
                    self.level.editor.set_pose(node, pose);
                }
                Ok(())
            }
            None => self.matcher.make(number, record).map(|node| match record.scene {
                Some(_) => drop(self.made.insert(number, node)),
                None => drop(self.own.insert(number, false)),
            }),
        };
        match result {
            Err(_) if self.is_ghost => {}
            // Each of many bullets would otherwise be reported by its own name.
            Err(missing @ (MissingNode::NotAllowed(_) | MissingNode::Unusable(_))) => {
                self.problems.push(format!("a recorded node {missing}"));
            }
            Err(missing) => {
                self.problems.push(format!("\"{}\" {missing}", outline.path_of(number)))
            }
            Ok(()) => {}
        }
    }

    fn set_aside(&mut self, node: ObjectId) {
        if let Some(place) = self.level.tree().detach(node) {
            self.set_aside.insert(node, place);
        }
    }
}

impl Drop for LevelCopy {
    /// Nothing else would free the nodes that are outside the tree.
    fn drop(&mut self) {
        for node in self.set_aside.keys().filter(|node| self.level.tree().parent(**node).is_none())
        {
            self.level.tree().free(*node);
        }
    }
}
