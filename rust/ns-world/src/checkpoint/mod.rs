//! Checkpoints: all that the addon has under one node, saved and loaded in one call.
//!
//! A checkpoint is an [outline](ns_net::level) of the level's tree, and one *part* for each thing in it. The
//! part of a character, a vehicle or an actor is what that thing's own `save_state()` returns.
//!
//! [`save`] is below. [`format`] says how the result is stored and checked, and [`load`] applies it.

mod format;
mod load;

use std::cell::RefCell;
use std::rc::Rc;

use ns_core::ObjectId;
use ns_net::level::{Level, NodeNames, Outliner, Place};

use self::format::SavedThing;
pub use self::format::{Checkpoint, CheckpointError, MAX_SIZE};
pub use self::load::load;

/// A state names a node of the level by this sign and the node's number in the outline. It names any other
/// node by its path from the top of the tree.
const NUMBER_SIGN: char = '#';

/// Adds each node that a state names to the outline.
struct SavingNames {
    level: Level,
    outliner: RefCell<Outliner>,
}

impl NodeNames for SavingNames {
    fn name_of(&self, node: ObjectId) -> Option<String> {
        let tree = self.level.tree();
        if let Some(number) = self.outliner.borrow_mut().number_of(node) {
            return Some(format!("{NUMBER_SIGN}{number}"));
        }
        let top = tree.ancestry(node).last().filter(|top| tree.is_in_tree(*top))?;
        Some(tree.path(top, node))
    }
}

/// Saves `level`. `removed` lists nodes that it is known to have lost, besides the authored ones. The error
/// says why it cannot be saved. Scripts may run.
pub fn save(level: &Level, removed: &[Place]) -> Result<Vec<u8>, String> {
    let things = level.things();
    let mut outliner = Outliner::new(level);
    for place in removed {
        outliner.add_lost(place);
    }
    // The things get their numbers first, so that a load makes them again in the order of their steps.
    let numbers: Vec<_> = things.iter().map(|thing| outliner.number_of(thing.node)).collect();
    let saving = Rc::new(SavingNames { level: level.clone(), outliner: RefCell::new(outliner) });
    let names: Rc<dyn NodeNames> = saving.clone();

    let mut saved_things = Vec::new();
    for (thing, number) in things.iter().zip(numbers) {
        // A getter of an earlier thing may have freed this one.
        let Some(node) = number.filter(|_| level.tree().exists(thing.node)) else { continue };
        let state = thing.state.save_part(&names).map_err(|reason| {
            format!("\"{}\": {reason}", saving.outliner.borrow().outline.path_of(node))
        })?;
        let controller = thing.controller().map(|controller| controller.peer());
        let client = thing.controlling_client();
        saved_things.push(SavedThing { node, kind: thing.state.kind(), controller, client, state });
    }
    let moved = saving.outliner.borrow_mut().present_places();
    let outline = std::mem::take(&mut saving.outliner.borrow_mut().outline);
    let checkpoint = Checkpoint { root: level.root, outline, moved, things: saved_things };
    checkpoint.to_bytes().map_err(|error| error.to_string())
}
