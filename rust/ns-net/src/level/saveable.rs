//! What a checkpoint needs of each thing that it holds.

use std::rc::Rc;

use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

/// The kinds of thing that checkpoints and recordings hold. Files store each by its position here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThingKind {
    /// A character.
    Character,
    /// A vehicle, with the bodies that it tows.
    Vehicle,
    /// Any other body that follows the server.
    Body,
    /// A predicted script.
    Script,
    /// Something that can be used.
    Actor,
    /// Someone who uses things.
    User,
    /// A zone or a surface that gives characters processors.
    Provider,
    /// A door, a lift or the like.
    Mechanism,
}

/// How the states in one checkpoint name other nodes.
pub trait NodeNames {
    /// While saving: the name to store for a node.
    fn name_of(&self, _node: ObjectId) -> Option<String> {
        None
    }

    /// While loading: the node that a stored name stands for.
    fn find(&self, _name: &str) -> Option<ObjectId> {
        None
    }
}

/// A thing whose state goes into a checkpoint. Any method may run scripts.
///
/// Each error is for the game's author, and completes a sentence that begins with the node's path.
pub trait Saveable {
    /// What the thing is.
    fn kind(&self) -> ThingKind;

    /// The whole state.
    fn save_part(&self, names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String>;

    /// Ends what would get in the way of another thing's load. It is called before any thing is loaded.
    fn prepare_load(&self) {}

    /// Takes on as much of a saved state as still fits. The error says what has not.
    fn load_part(&self, bytes: &[u8], names: &Rc<dyn NodeNames>) -> Result<(), String>;
}
