//! The stored forms of an actor's state, of a user's and of a level's.
//!
//! Each is its struct in the `postcard` format, inside an [`Envelope`] that adds a version and a
//! checksum. That format depends on the order of the fields, so a change to them needs a new
//! version.

use std::collections::{BTreeMap, BTreeSet};

use ns_core::{Envelope, EnvelopeError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ActionState, Trigger, UserMode};

const ACTOR_VERSION: u8 = 1;
const USER_VERSION: u8 = 1;
/// Version 1 had no list of removed nodes.
const LEVEL_VERSION: u8 = 2;

/// A synced property's name, and its value as the game encodes it.
pub type SyncedProperty = (String, Vec<u8>);

/// The state of one actor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedActor {
    /// Whether the actor offers anything.
    pub is_enabled: bool,
    /// Each action's id and state.
    pub actions: Vec<(String, ActionState)>,
    /// The synced properties of the actor's host.
    pub properties: Vec<SyncedProperty>,
}

/// The state of one user, in a checkpoint. It names nodes as that checkpoint does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedUser {
    /// The mode that the game has set, if it has set one.
    pub(crate) mode: Option<UserMode>,
    /// The actor and the action's id of each slot that the user keeps.
    pub(crate) slots: Vec<(String, String)>,
    pub(crate) run: Option<SavedRun>,
}

/// A run that is under way. The fields are those of a [`Run`](crate::Run).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedRun {
    pub verb: String,
    /// A free verb has no actor.
    pub actor: Option<String>,
    pub part: Option<String>,
    pub trigger: Trigger,
    pub progress: f64,
    pub elapsed: f64,
    pub presses: u32,
}

/// The state of every actor in a level, each known by its path from the level's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedLevel {
    /// The actors that the level has, with their paths.
    pub actors: Vec<(String, SavedActor)>,
    /// The paths of the actors whose hosts were freed. Only version 1 of the format has any.
    pub freed_hosts: Vec<String>,
    /// The nodes that were removed, with all below them. One that had changed its parent is listed
    /// with each of its paths, joined by colons.
    pub removed: Vec<String>,
}

/// Why bytes cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SavedStateError {
    #[error("the state has format version {0}, which this version of the addon cannot read")]
    Version(u8),
    #[error("the state is damaged, or is not that of {0}")]
    Damaged(&'static str),
}

impl SavedActor {
    const KIND: &str = "an actor";

    /// Encodes the state for storing.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND, ACTOR_VERSION)
    }

    /// Decodes and checks a stored state.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SavedStateError> {
        decode(bytes, Self::KIND, ACTOR_VERSION, Self::is_valid)
    }

    fn is_valid(&self) -> bool {
        self.actions.iter().all(|(_, state)| {
            let timers = [state.cooldown_left, state.keep_left];
            (0.0..=1.0).contains(&state.progress)
                && timers.iter().all(|left| (0.0..f64::MAX).contains(left))
        })
    }
}

impl SavedUser {
    const KIND: &str = "a user";

    /// Encodes the state for storing.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND, USER_VERSION)
    }

    /// Decodes and checks a stored state.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SavedStateError> {
        let is_valid = |run: &SavedRun| {
            (0.0..=1.0).contains(&run.progress) && (0.0..f64::from(f32::MAX)).contains(&run.elapsed)
        };
        decode(bytes, Self::KIND, USER_VERSION, |it: &Self| it.run.as_ref().is_none_or(is_valid))
    }
}

impl SavedLevel {
    const KIND: &str = "a level";

    /// Encodes the state for storing.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND, LEVEL_VERSION)
    }

    /// Decodes and checks a stored state.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SavedStateError> {
        let are_valid =
            |actors: &[(String, SavedActor)]| actors.iter().all(|(_, it)| it.is_valid());
        let is_version_1 = bytes.first() == Some(&1);
        if !is_version_1 {
            return decode(bytes, Self::KIND, LEVEL_VERSION, |it: &Self| are_valid(&it.actors));
        }
        let (actors, freed_hosts) =
            decode(bytes, Self::KIND, 1, |(actors, _): &(Vec<_>, _)| are_valid(actors))?;
        Ok(Self { actors, freed_hosts, removed: Vec::new() })
    }
}

/// Maps the name of each of some siblings to a name that is the same in every game.
///
/// The engine calls a nameless node `@Class@number`, with a number that grows through the whole
/// run. That number is replaced by the node's rank among the nameless siblings of its class, which
/// a game repeats if it spawns them in the same order.
pub fn stable_names<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let mut stable = BTreeMap::new();
    let mut nameless_by_class = BTreeMap::<&str, BTreeSet<(u64, &str)>>::new();
    for name in names {
        if let Some((class, number)) = name.strip_prefix('@').and_then(|it| it.rsplit_once('@'))
            && let Ok(number) = number.parse()
        {
            nameless_by_class.entry(class).or_default().insert((number, name));
        } else {
            stable.insert(name, name.to_owned());
        }
    }
    for (class, siblings) in nameless_by_class {
        for (index, (_, name)) in siblings.into_iter().enumerate() {
            stable.insert(name, format!("@{class}#{}", index + 1));
        }
    }
    stable
}

fn encode(value: &impl Serialize, kind: &'static str, version: u8) -> Vec<u8> {
    let data = postcard::to_stdvec(value).expect("plain data always has an encoding");
    Envelope::Salted(kind).wrap(version, &data)
}

fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &'static str,
    expected: u8,
    is_valid: impl Fn(&T) -> bool,
) -> Result<T, SavedStateError> {
    let damaged = SavedStateError::Damaged(kind);
    match Envelope::Salted(kind).open(bytes, expected..=expected) {
        Ok((_, payload)) => postcard::from_bytes(payload).ok().filter(is_valid).ok_or(damaged),
        Err(EnvelopeError::UnknownVersion { version, .. }) => {
            Err(SavedStateError::Version(version))
        }
        Err(EnvelopeError::Damaged) => Err(damaged),
    }
}
