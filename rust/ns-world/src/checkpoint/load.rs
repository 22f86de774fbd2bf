//! Loads a checkpoint into a level, which may be the one that was saved or a fresh copy of it.
//!
//! 1. Find the outline's nodes in the level.
//! 2. Make those that are missing, and give each authored node the parent that it had.
//! 3. Remove what the saved level did not have: the nodes that it had lost, and scenes spawned since.
//! 4. Load each thing's part.
//! 5. Give the computer control of what it had, and of nothing else.
//!
//! Whatever does not match is left as it is, and is reported.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ns_core::ObjectId;
use ns_net::level::{Level, Matcher, NodeNames, NodeNumber, Place, ROOT, ThingKind};
use ns_net::{Controller, Thing};
use rustc_hash::FxHashMap;

use super::format::SavedThing;
use super::{Checkpoint, NUMBER_SIGN};

/// Finds the nodes that states name.
struct LoadingNames {
    level: Level,
    matcher: Matcher,
}

impl NodeNames for LoadingNames {
    fn find(&self, name: &str) -> Option<ObjectId> {
        if let Some(number) = name.strip_prefix(NUMBER_SIGN) {
            return self.matcher.node(number.parse().ok()?);
        }
        let top = self.level.tree().ancestry(self.level.root).last()?;
        name.split('/').try_fold(top, |parent, name| self.level.child(parent, name))
    }
}

/// One load, from its start to its end.
struct Load<'a> {
    level: &'a Level,
    checkpoint: &'a Checkpoint,
    matcher: Matcher,
    /// The nodes that step 2 has made.
    made: BTreeSet<NodeNumber>,
    /// The nodes that step 2 could not make, and has reported, with all below them.
    missing: BTreeSet<NodeNumber>,
    report: Vec<String>,
}

/// Runs the steps at the top of this file. Returns a sentence for each thing that does not match. Scripts
/// may run.
pub fn load(level: &Level, checkpoint: &Checkpoint) -> Vec<String> {
    let mut load = Load {
        level,
        checkpoint,
        matcher: Matcher::new(level, ROOT, checkpoint.root == level.root),
        made: BTreeSet::new(),
        missing: BTreeSet::new(),
        report: Vec::new(),
    };
    for thing in level.things() {
        thing.state.prepare_load();
    }
    for (number, record) in &checkpoint.outline.nodes {
        load.matcher.find(*number, record);
    }
    load.make_missing_nodes();
    load.restore_parents();
    load.remove_extra_nodes();
    load.load_things()
}

/// The order in which things are loaded. A character's node may be under any other thing's, and a user
/// needs its character's seat.
fn stage_of(kind: ThingKind) -> u8 {
    match kind {
        ThingKind::Character => 1,
        ThingKind::User => 2,
        _ => 0,
    }
}

impl Load<'_> {
    /// Step 3. A client's character comes and goes with its player, so it stays.
    fn remove_extra_nodes(&mut self) {
        let may_go = |it: &Thing| {
            it.state.kind() != ThingKind::Character || it.controlling_client().is_none()
        };
        let lost = self.checkpoint.outline.lost.iter();
        let mut tops: BTreeSet<_> =
            lost.filter_map(|(number, record)| self.matcher.find(*number, record)).collect();
        let things = self.level.things();
        tops.extend(things.iter().filter_map(|thing| self.matcher.unmatched_scene_of(thing.node)));

        let mut branches = BTreeMap::<ObjectId, Vec<Thing>>::new();
        for thing in things {
            let above = self.level.tree().ancestry(thing.node);
            if let Some(top) = above.filter(|node| tops.contains(node)).last() {
                branches.entry(top).or_default().push(thing);
            }
        }
        for (top, things) in branches.iter().filter(|(_, things)| things.iter().all(may_go)) {
            self.level.remove_branch(*top, things);
        }
    }

    /// Step 2.
    fn make_missing_nodes(&mut self) {
        let outline = &self.checkpoint.outline;
        let absent_players = self.scenes_of_absent_clients();
        for (number, record) in &outline.nodes {
            if self.missing.contains(&record.parent) {
                self.missing.insert(*number);
            } else if let Some(node) = self.matcher.find(*number, record) {
                // Another instance of the same scene may stand in for the saved one.
                if let Some(pose) = record.scene.as_ref().and_then(|scene| scene.pose) {
                    self.level.editor.set_pose(node, pose);
                }
            } else if absent_players.contains(number) {
                self.note_missing(*number, "belonged to a client who is not connected");
            } else {
                match self.matcher.make(*number, record) {
                    Ok(_) => drop(self.made.insert(*number)),
                    Err(missing) => self.note_missing(*number, missing),
                }
            }
        }
    }

    /// The second part of step 2.
    fn restore_parents(&self) {
        for (number, record) in &self.checkpoint.outline.nodes {
            let Some(node) = self.matcher.node(*number) else { continue };
            let saved_place = self.checkpoint.moved.get(number).cloned();
            let first_place = || (record.parent, record.name.clone());
            let place = saved_place.or_else(|| self.matcher.has_been_moved(node).then(first_place));
            if let Some((parent, name)) = place
                && let Some(parent) = self.matcher.node(parent)
                && self.level.child(parent, &name).is_none()
            {
                let place = Place { parent, name };
                if place.has_plain_name() {
                    self.level.editor.move_to(node, &place);
                }
            }
        }
    }

    /// The spawned scenes that are the characters of clients who have left.
    fn scenes_of_absent_clients(&self) -> BTreeSet<NodeNumber> {
        let clients = self.level.clients();
        let outline = &self.checkpoint.outline;
        let is_pawn = |thing: &&SavedThing| {
            thing.kind == ThingKind::Character
                && thing.client.is_some_and(|client| !clients.contains(&client))
        };
        let scene_of = |thing: &SavedThing| {
            outline
                .ancestry(thing.node)
                .find(|(_, it)| it.scene.is_some())
                .map(|(number, _)| number)
        };
        self.checkpoint.things.iter().filter(is_pawn).filter_map(scene_of).collect()
    }

    fn note_missing(&mut self, number: NodeNumber, reason: impl std::fmt::Display) {
        self.missing.insert(number);
        self.report.push(format!("\"{}\" {reason}", self.checkpoint.outline.path_of(number)));
    }

    /// Steps 4 and 5.
    fn load_things(self) -> Vec<String> {
        let Self { level, checkpoint, matcher, made, missing, mut report } = self;
        let outline = &checkpoint.outline;
        let all_things = level.things();
        let mut things: FxHashMap<_, _> = all_things.iter().map(|it| (it.node, it)).collect();
        let loading = Rc::new(LoadingNames { level: level.clone(), matcher });
        let names: Rc<dyn NodeNames> = loading.clone();

        // A node is loaded after the nodes above it, which would otherwise move it again.
        let mut saved_things: Vec<_> = checkpoint.things.iter().collect();
        saved_things.retain(|saved| !missing.contains(&saved.node));
        saved_things
            .sort_by_cached_key(|saved| (stage_of(saved.kind), outline.depth_of(saved.node)));
        let mut shared = BTreeSet::new();
        let mut loaded = Vec::new();
        for stage in saved_things.chunk_by(|a, b| stage_of(a.kind) == stage_of(b.kind)) {
            for saved in stage {
                let node = loading.matcher.node(saved.node);
                let thing = node.and_then(|node| things.remove(&node));
                let Some(thing) = thing.filter(|thing| thing.state.kind() == saved.kind) else {
                    let path = outline.path_of(saved.node);
                    report.push(format!("\"{path}\" is no longer the kind of node that was saved"));
                    continue;
                };
                // A script of an earlier thing may have freed this one.
                if !level.tree().is_in_tree(thing.node) {
                    continue;
                }
                let made_above: Vec<_> = outline
                    .ancestry(saved.node)
                    .filter(|(number, _)| made.contains(number))
                    .collect();
                if !made_above.is_empty() {
                    restore_controller(thing, saved, level);
                }
                if let Err(reason) = thing.state.load_part(&saved.state, &names) {
                    report.push(format!("\"{}\" {reason}", outline.path_of(saved.node)));
                }
                for (number, record) in made_above.into_iter().rev() {
                    if shared.insert(number)
                        && !thing.is_predicted_spawn()
                        && let Some(top) = loading.matcher.node(number)
                    {
                        level.share_restored_branch(top, record.scene.clone(), thing);
                    }
                }
                loaded.push((thing, saved));
            }
            level.editor.note_jumps();
        }

        for thing in &all_things {
            let is_unsaved = things.contains_key(&thing.node) && level.holds(thing.node);
            let is_below_unsaved = |above: ObjectId| things.contains_key(&above);
            if is_unsaved && !level.tree().ancestry(thing.node).skip(1).any(is_below_unsaved) {
                let path = level.tree().path(level.root, thing.node);
                report.push(format!("\"{path}\" is not in the checkpoint, and stays as it is"));
            }
        }
        for (thing, saved) in loaded {
            restore_computer_control(thing, saved, level);
        }
        report
    }
}

/// Step 5. It comes last, because a driver who is taken out of a seat leaves the vehicle to nobody.
fn restore_computer_control(thing: &Thing, saved: &SavedThing, level: &Level) {
    let had_computer = saved.controller == Some(Controller::AI.peer());
    let has_computer = thing.controller() == Some(Controller::AI);
    if (had_computer || has_computer) && saved.client.is_none() {
        restore_controller(thing, saved, level);
    }
}

/// Gives a thing the controller that the game had given it.
fn restore_controller(thing: &Thing, saved: &SavedThing, level: &Level) {
    let is_there = saved.client.is_none_or(|client| level.clients().contains(&client));
    let controller = saved.controller.and_then(|peer| Controller::new(peer.into()).ok());
    let controller = if is_there { controller } else { Some(Controller::NOBODY) };
    if let Some(controller) = controller {
        thing.set_controller(controller);
    }
}
