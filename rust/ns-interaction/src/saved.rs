//! Saved games: a format version, the data, and a checksum.

use std::collections::{BTreeMap, BTreeSet};

use ns_core::{Envelope, EnvelopeError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ActionState;

const ACTOR_VERSION: u8 = 1;
/// Version 1 had no list of removed nodes.
const LEVEL_VERSION: u8 = 2;

/// The state of one actor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedActor {
    /// Whether it offers anything.
    pub is_enabled: bool,
    /// Each action's id and state.
    pub actions: Vec<(String, ActionState)>,
    /// Each synced property's name, and its value as the host encodes it.
    pub properties: Vec<(String, Vec<u8>)>,
}

/// The state of every actor in a level, each known by its path from the level's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedLevel {
    /// The actors that are there.
    pub actors: Vec<(String, SavedActor)>,
    /// The actors whose hosts were freed. Only the first format has any.
    pub gone: Vec<String>,
    /// The nodes that were removed, with all below them. One that had changed its parent is listed
    /// with each of its paths, joined by colons.
    pub removed: Vec<String>,
}

/// Why bytes cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("the state has format version {0}, which this version of the addon cannot read")]
    Version(u8),
    #[error("the state is damaged, or is not that of {0}")]
    Damaged(&'static str),
}

impl SavedActor {
    const KIND: &str = "an actor";

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND, ACTOR_VERSION)
    }

    /// Reads and checks the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        decode(bytes, Self::KIND, ACTOR_VERSION, Self::is_sound)
    }

    fn is_sound(&self) -> bool {
        self.actions.iter().all(|(_, state)| {
            let timers = [state.cooldown_left, state.keep_left];
            (0.0..=1.0).contains(&state.progress)
                && timers.iter().all(|left| (0.0..f64::MAX).contains(left))
        })
    }
}

impl SavedLevel {
    const KIND: &str = "a level";

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND, LEVEL_VERSION)
    }

    /// Reads and checks the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let are_sound =
            |actors: &[(String, SavedActor)]| actors.iter().all(|(_, it)| it.is_sound());
        if bytes.first() != Some(&1) {
            return decode(bytes, Self::KIND, LEVEL_VERSION, |level: &Self| {
                are_sound(&level.actors)
            });
        }
        let (actors, gone) =
            decode(bytes, Self::KIND, 1, |(actors, _): &(Vec<_>, _)| are_sound(actors))?;
        Ok(Self { actors, gone, removed: Vec::new() })
    }
}

/// For the name of each of some siblings, a name that is the same in every game.
///
/// The engine calls a nameless node `@Class@number`, with a number that grows through the whole
/// run. That number is replaced by the node's rank among the nameless siblings of its class, which
/// a game repeats if it spawns them in the same order.
pub fn stable_names<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let mut stable = BTreeMap::new();
    let mut made_up = BTreeMap::<&str, BTreeSet<(u64, &str)>>::new();
    for name in names {
        let parts = name.strip_prefix('@').and_then(|rest| rest.rsplit_once('@'));
        match parts.and_then(|(class, number)| Some((class, number.parse().ok()?))) {
            Some((class, number)) => _ = made_up.entry(class).or_default().insert((number, name)),
            None => _ = stable.insert(name, name.to_owned()),
        }
    }
    for (class, siblings) in made_up {
        let ranked = siblings.into_iter().zip(1_u64..);
        stable.extend(ranked.map(|((_, name), rank)| (name, format!("@{class}#{rank}"))));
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
    is_sound: impl Fn(&T) -> bool,
) -> Result<T, LoadError> {
    let damaged = LoadError::Damaged(kind);
    match Envelope::Salted(kind).open(bytes, expected..=expected) {
        Ok((_, payload)) => postcard::from_bytes(payload).ok().filter(is_sound).ok_or(damaged),
        Err(EnvelopeError::UnknownVersion { version, .. }) => Err(LoadError::Version(version)),
        Err(EnvelopeError::Damaged) => Err(damaged),
    }
}
