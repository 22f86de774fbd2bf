//! A predicted script's whole state, and the part of it that other players get.

use std::rc::Rc;

use ns_net::Difference;
use serde::{Deserialize, Serialize};

use super::events::EventLog;
use super::{PropertyValue, ScriptDeclarations};

/// Two values that are this near need no replay, in their own unit. Peers agree to the bit as a rule, but
/// a node's transform is rounded when it is restored through its angles or through its parent.
const VALUE_TOLERANCE: f32 = 5e-4;

/// A sequence of random numbers, by the algorithm SplitMix64. It is one number, so it is cheap to send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RandomSequence(pub u64);

impl RandomSequence {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}

/// The state that the addon keeps for a script, apart from the script's own properties.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BuiltInState {
    pub random: RandomSequence,
    /// Makes the names of the nodes that the script spawns differ from those of any other script's. Other
    /// players see those names, so it is apart from `random`, which they must not learn.
    pub spawn_key: u64,
    /// How many nodes the script has spawned.
    pub spawn_count: u32,
    pub is_despawned: bool,
    pub events: EventLog,
}

/// All that a rollback restores.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScriptState {
    /// The value of each state property.
    pub(super) values: Vec<PropertyValue>,
    pub(super) built_in: BuiltInState,
    /// These give the values their names.
    #[serde(skip)]
    pub(super) declarations: Rc<ScriptDeclarations>,
}

/// What a client gets of a script that it does not predict.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PublicScriptState {
    /// The value of each public state property.
    pub values: Vec<PropertyValue>,
    pub is_despawned: bool,
    pub events: EventLog,
}

impl ScriptState {
    /// The first thing in which two states differ by enough to need a replay.
    pub(super) fn difference(&self, other: &Self) -> Option<Difference> {
        let names = self.declarations.state.iter().map(|property| &property.name);
        for (name, (own, other)) in names.zip(self.values.iter().zip(&other.values)) {
            if let Some(difference) = Difference::above(name, own.distance(other), VALUE_TOLERANCE)
            {
                return Some(difference);
            }
        }

        let own = &self.built_in;
        let other = &other.built_in;
        if let Some(name) = own.events.first_difference(&other.events) {
            return Difference::unless(&format!("event \"{name}\""), false);
        }
        Difference::unless("despawn", own.is_despawned == other.is_despawned)
            .or_else(|| Difference::unless("spawns", own.spawn_count == other.spawn_count))
            .or_else(|| Difference::unless("random numbers", own.random == other.random))
    }
}

/// Plain data as bytes.
pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    // Writing plain data to a growing list cannot fail.
    postcard::to_stdvec(value).unwrap_or_default()
}
