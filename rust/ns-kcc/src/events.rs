//! The events that a move reports, and the counts of them that the state keeps.

use std::mem::discriminant;

use ns_collision::BodyId;
use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

use crate::CharacterImpact;

/// Something that happened to the character in a move. A replay reports no events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CharacterEvent {
    /// The character jumped.
    Jumped,
    /// The character landed, at this speed into the ground.
    Landed(f32),
    /// The character left the ground, in any way but a teleport.
    LeftGround,
    /// This provider or modifier began to act on the character.
    SourceStarted(ObjectId),
    /// This provider or modifier ceased to act on the character.
    SourceStopped(ObjectId),
    /// The character was caught in a space that is too small for it.
    Crushed,
    /// A rigid body ran into the character.
    HitBy(CharacterImpact),
    /// The character was teleported.
    Teleported,
    /// The character's platform moves in jerks, as a body does that is moved outside the physics tick.
    PlatformStutters(BodyId),
}

/// How often each kind of event has happened. The counts wrap.
///
/// The counts travel with the state. A client emits an event whenever a count rises, so it emits each
/// event once, however often the tick is replayed and whichever snapshots are lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventCounts {
    /// The count of each kind of event, in the order of [`Self::events`].
    pub counts: [u8; EventCounts::KINDS],
    /// The speed of the last landing.
    pub(crate) landing_speed: f32,
    /// How often the game, and not the controller, has turned the look. The server ignores the look
    /// in a client's input until that input shows the same count.
    pub forced_turns: u8,
}

impl EventCounts {
    /// How many kinds of event are counted.
    pub const KINDS: usize = 5;

    /// The latest event of each kind that is counted. Their order is part of the saved format.
    pub fn events(&self) -> [CharacterEvent; Self::KINDS] {
        [
            CharacterEvent::Jumped,
            CharacterEvent::LeftGround,
            CharacterEvent::Landed(self.landing_speed),
            CharacterEvent::Crushed,
            CharacterEvent::Teleported,
        ]
    }

    /// The count of teleports.
    pub(crate) fn teleports(&self) -> u8 {
        self.counts[Self::KINDS - 1]
    }

    /// Counts `event`, if it is of a kind that is counted.
    pub(crate) fn add(&mut self, event: CharacterEvent) {
        if let CharacterEvent::Landed(speed) = event {
            self.landing_speed = speed;
        }
        if let Some(kind) =
            self.events().iter().position(|counted| discriminant(counted) == discriminant(&event))
        {
            self.counts[kind] = self.counts[kind].wrapping_add(1);
        }
    }

    /// Counts a turn of the look by the game.
    pub(crate) fn add_forced_turn(&mut self) {
        self.forced_turns = self.forced_turns.wrapping_add(1);
    }
}
