//! The stored form of a checkpoint: an [`Envelope`] round a [`Checkpoint`] in the `postcard` format.
//!
//! That format depends on the order of the fields, so a change to them needs a new [`VERSION`] and a
//! migration. So does a change to the part of a body, a mechanism, a script or a provider. The other parts have
//! versions of their own.

use std::collections::BTreeMap;

use ns_core::{Envelope, EnvelopeError, ObjectId, PeerId, Variable};
use ns_interaction::{SavedActor, SavedUser};
use ns_net::level::{NodeNumber, Outline, ROOT, ThingKind};
use ns_vehicle::SavedVehicle;
use serde::{Deserialize, Serialize};

use crate::follower::SavedFollower;
use crate::mechanism::MechanismState;
use crate::script::SavedScript;

const ENVELOPE: Envelope = Envelope::Tagged(b"NSCP");
const VERSION: u8 = 1;
/// The most bytes in a checkpoint.
pub const MAX_SIZE: usize = 32_000_000;
/// The most nodes, and the most things, in a checkpoint.
const MAX_NODES: usize = 200_000;

/// Why a checkpoint is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CheckpointError {
    #[error("it is not a checkpoint")]
    NoCheckpoint,
    #[error("it is damaged or cut off")]
    Damaged,
    #[error("it has format version {0}, and this version of the addon reads only up to {VERSION}")]
    Newer(u8),
    #[error("it is too large: the limits are {} MB and {MAX_NODES} nodes", MAX_SIZE / 1_000_000)]
    TooLarge,
    #[error("the part of \"{path}\" cannot be read: {reason}")]
    UnreadablePart { path: String, reason: String },
}

/// A whole checkpoint, every part of which can be read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The id of the level's root, which tells that very level from a copy of it.
    pub(super) root: ObjectId,
    pub(super) outline: Outline,
    /// For each authored node that the game has moved in the tree: its parent and its name. The outline has it
    /// in its first place.
    pub(super) moved: BTreeMap<NodeNumber, (NodeNumber, String)>,
    pub(super) things: Vec<SavedThing>,
}

/// One thing's entry.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SavedThing {
    pub node: NodeNumber,
    pub kind: ThingKind,
    /// Its `controller_peer`, if it has one.
    pub controller: Option<PeerId>,
    /// The client that controlled it, if one did.
    pub client: Option<PeerId>,
    pub state: Vec<u8>,
}

impl Checkpoint {
    /// Reads and checks all of a checkpoint. It runs no script, and needs no level.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, CheckpointError> {
        if bytes.len() > MAX_SIZE {
            return Err(CheckpointError::TooLarge);
        }
        let payload = match ENVELOPE.open(bytes, 1..=VERSION) {
            Ok((_, payload)) => payload,
            Err(EnvelopeError::UnknownVersion { version, is_intact: true })
                if version > VERSION =>
            {
                return Err(CheckpointError::Newer(version));
            }
            Err(_) if ENVELOPE.may_begin(bytes) => return Err(CheckpointError::Damaged),
            Err(_) => return Err(CheckpointError::NoCheckpoint),
        };
        let Ok((checkpoint, [])) = postcard::take_from_bytes::<Self>(payload) else {
            return Err(CheckpointError::Damaged);
        };
        checkpoint.check_outline()?;
        for thing in &checkpoint.things {
            thing.check_state().map_err(|reason| {
                let path = checkpoint.outline.path_of(thing.node);
                CheckpointError::UnreadablePart { path, reason }
            })?;
        }
        Ok(checkpoint)
    }

    /// The bytes to store, unless [`Self::from_bytes`] would refuse them.
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, CheckpointError> {
        // Writing plain data to a growing list cannot fail.
        let bytes = ENVELOPE.wrap(VERSION, &postcard::to_stdvec(self).unwrap_or_default());
        Self::from_bytes(&bytes).map(|_| bytes)
    }

    fn check_outline(&self) -> Result<(), CheckpointError> {
        let Outline { nodes, lost } = &self.outline;
        if self.things.len().max(nodes.len() + lost.len()) > MAX_NODES {
            return Err(CheckpointError::TooLarge);
        }
        let has_node = |thing: &SavedThing| thing.node == ROOT || nodes.contains_key(&thing.node);
        let is_valid = self.outline.is_valid() && self.things.iter().all(has_node);
        if is_valid { Ok(()) } else { Err(CheckpointError::Damaged) }
    }
}

impl SavedThing {
    fn check_state(&self) -> Result<(), String> {
        fn checked<T>(result: Result<T, impl ToString>) -> Result<(), String> {
            result.map(drop).map_err(|error| error.to_string())
        }
        let state = &self.state[..];
        match self.kind {
            ThingKind::Character => checked(ns_kcc::Character::check_saved(state)),
            ThingKind::Vehicle => checked(SavedVehicle::from_bytes(state)),
            ThingKind::Body => checked(SavedFollower::from_bytes(state)),
            ThingKind::Script => checked(SavedScript::from_bytes(state)),
            ThingKind::Mechanism => checked(MechanismState::from_bytes(state)),
            ThingKind::Actor => checked(SavedActor::from_bytes(state)),
            ThingKind::User => checked(SavedUser::from_bytes(state)),
            ThingKind::Provider => checked(postcard::from_bytes::<Vec<(String, Variable)>>(state)),
        }
    }
}
