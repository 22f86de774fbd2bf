//! Names for the things in a game. The host chooses the numbers.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u64);
    )*};
}

ids! {
    /// Someone who uses things.
    UserId,
    /// A thing that can be used.
    ActorId,
    /// One action of one actor.
    ActionKey,
    /// A collider, or a group of them.
    PartId,
    /// Whatever a run is aimed at. An actor's number is also its number as an object.
    ObjectId,
    /// A sensor, or anything else that keeps a set of targets.
    SourceId,
}

impl From<ActorId> for ObjectId {
    fn from(actor: ActorId) -> Self {
        Self(actor.0)
    }
}

/// What a sensor found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    /// The actor.
    pub actor: ActorId,
    /// The part of it that was sensed; `None` stands for all of them.
    pub part: Option<PartId>,
}

impl From<ActorId> for Target {
    fn from(actor: ActorId) -> Self {
        Self { actor, part: None }
    }
}
