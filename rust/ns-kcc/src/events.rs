//! The events that a move reports, and the counts of them that the state keeps.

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
    pub(crate) jumps: u8,
    pub(crate) take_offs: u8,
    pub(crate) landings: u8,
    pub(crate) crushes: u8,
    pub(crate) teleports: u8,
    /// The speed of the last landing.
    pub(crate) landing_speed: f32,
    /// How often the game, and not the controller, has turned the look. The server ignores the look
    /// in a client's input until that input shows the same count.
    pub forced_turns: u8,
}

impl EventCounts {
    /// How many kinds of event are counted.
    pub const KINDS: usize = 5;

    /// The count of each kind of event, in the order of [`Self::events`].
    pub fn counts(&self) -> [u8; Self::KINDS] {
        [self.jumps, self.take_offs, self.landings, self.crushes, self.teleports]
    }

    /// The latest event of each kind that is counted.
    pub fn events(&self) -> [CharacterEvent; Self::KINDS] {
        [
            CharacterEvent::Jumped,
            CharacterEvent::LeftGround,
            CharacterEvent::Landed(self.landing_speed),
            CharacterEvent::Crushed,
            CharacterEvent::Teleported,
        ]
    }

    /// Copies [`Self::counts`] from `other`, and keeps the other fields.
    pub fn copy_counts_from(&mut self, other: Self) {
        *self =
            Self { landing_speed: self.landing_speed, forced_turns: self.forced_turns, ..other };
    }

    /// Counts `event`, if it is of a kind that is counted.
    pub(crate) fn add(&mut self, event: CharacterEvent) {
        let count = match event {
            CharacterEvent::Jumped => &mut self.jumps,
            CharacterEvent::LeftGround => &mut self.take_offs,
            CharacterEvent::Landed(speed) => {
                self.landing_speed = speed;
                &mut self.landings
            }
            CharacterEvent::Crushed => &mut self.crushes,
            CharacterEvent::Teleported => &mut self.teleports,
            _ => return,
        };
        *count = count.wrapping_add(1);
    }

    /// Counts a turn of the look by the game.
    pub(crate) fn add_forced_turn(&mut self) {
        self.forced_turns = self.forced_turns.wrapping_add(1);
    }
}
