//! Saved games: a format version, the data, and a checksum.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ActionState;

const VERSION: u8 = 1;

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
    /// The actors that were spent and freed.
    pub gone: Vec<String>,
}

/// Why bytes cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("the state has format version {0}: this version of the addon reads {VERSION}")]
    Version(u8),
    #[error("the state is damaged, or is not that of {0}")]
    Damaged(&'static str),
}

impl SavedActor {
    const KIND: &str = "an actor";

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self, Self::KIND)
    }

    /// Reads and checks the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        decode(bytes, Self::KIND, Self::is_sound)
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
        encode(self, Self::KIND)
    }

    /// Reads and checks the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        decode(bytes, Self::KIND, |level: &Self| level.actors.iter().all(|(_, a)| a.is_sound()))
    }
}

/// FNV-1a. The kind goes in too, so that one kind of state never passes for the other.
fn checksum(kind: &str, data: &[u8]) -> [u8; 4] {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    kind.as_bytes().iter().chain(data).fold(0x811c_9dc5, mix).to_le_bytes()
}

fn encode(value: &impl Serialize, kind: &str) -> Vec<u8> {
    let data = postcard::to_stdvec(value).expect("plain data always has an encoding");
    [&[VERSION][..], &data, &checksum(kind, &data)].concat()
}

fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &'static str,
    is_sound: impl Fn(&T) -> bool,
) -> Result<T, LoadError> {
    let damaged = LoadError::Damaged(kind);
    match bytes.split_last_chunk() {
        Some(([VERSION, data @ ..], sum)) if *sum == checksum(kind, data) => {
            postcard::from_bytes(data).ok().filter(is_sound).ok_or(damaged)
        }
        Some(([version, ..], _)) if *version != VERSION => Err(LoadError::Version(*version)),
        _ => Err(damaged),
    }
}
