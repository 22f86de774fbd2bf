//! The ids of users, actors, actions and parts. Each is the id of an object in the game, wrapped in
//! a type of its own so that one kind cannot be passed for another.

use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        pub struct $name(pub ObjectId);
    )*};
}

ids! {
    /// Identifies someone who uses things.
    UserId,
    /// Identifies a thing that can be used.
    ActorId,
    /// Identifies one action of one actor on this machine. An `action_id`, in contrast, is the
    /// action's name, which is the same on all peers.
    ActionKey,
    /// Identifies a collider, or a group of colliders.
    PartId,
    /// Identifies a sensor, or anything else that gives a user a set of targets.
    SensorId,
}

/// What a sensor has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    /// The actor.
    pub actor: ActorId,
    /// The part of the actor that was sensed. `None` stands for the whole actor.
    pub part: Option<PartId>,
}

impl Target {
    /// Stands for a target that cannot be found. No object has its id, so every use is refused.
    pub const GONE: Self = Self { actor: ActorId(ObjectId(0)), part: None };

    /// The part's id, or with no part the actor's.
    pub fn node(self) -> ObjectId {
        self.part.map_or(self.actor.0, |part| part.0)
    }
}

impl From<ActorId> for Target {
    fn from(actor: ActorId) -> Self {
        Self { actor, part: None }
    }
}
