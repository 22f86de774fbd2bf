//! All that changes from move to move. Restoring it and the inputs repeats a move bit for bit.

use glam::Vec3;
use ns_core::{ObjectId, Variables};
use serde::{Deserialize, Serialize};

use crate::effects::PendingEffects;
use crate::processing::ProcessorInfo;
use crate::{
    CharacterCarrier, CharacterEvent, CharacterInput, Hook, Hooks, ImpactLog, MoveData, Orientation,
};

/// A provider or a modifier that acts on the character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessorSource {
    /// The provider, or the processor that was added as a modifier.
    pub subject: ObjectId,
    /// Whether the character touches the provider's body.
    pub is_touching: bool,
}

/// A processor that acts on the character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActiveProcessor {
    /// The processor.
    pub id: ObjectId,
    /// The interaction that brought it; `None` for one of the character's own.
    pub source: Option<ObjectId>,
    /// What it keeps for this character.
    pub variables: Variables,
    /// The inputs that it declares, with their defaults.
    #[serde(skip)]
    pub inputs: Variables,
    /// The limits of some of those inputs, by name.
    #[serde(skip)]
    pub input_ranges: Vec<(String, crate::InputRange)>,
    /// The names of the variables that other players see.
    #[serde(skip)]
    pub public: Vec<String>,

    #[serde(skip)]
    pub(crate) traits: ProcessorInfo,
}

/// How often things have happened, so that a peer can tell each once. The counts wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventCounts {
    pub(crate) jumps: u8,
    pub(crate) leavings: u8,
    pub(crate) landings: u8,
    pub(crate) crushes: u8,
    pub(crate) teleports: u8,
    /// The speed of the last landing.
    pub(crate) impact: f32,
    /// How often the game, and not the controller, has turned the look.
    pub turns: u8,
}

impl EventCounts {
    /// How many kinds of event are counted.
    pub const KINDS: usize = 5;

    /// The count of each of [`Self::events`].
    pub fn counts(&self) -> [u8; Self::KINDS] {
        [self.jumps, self.leavings, self.landings, self.crushes, self.teleports]
    }

    /// Takes from `other` every count that stands for a signal.
    pub fn take_event_counts(&mut self, other: Self) {
        *self = Self { impact: self.impact, turns: self.turns, ..other };
    }

    /// The last event of each kind that is counted.
    pub fn events(&self) -> [CharacterEvent; Self::KINDS] {
        [
            CharacterEvent::Jumped,
            CharacterEvent::LeftGround,
            CharacterEvent::Landed(self.impact),
            CharacterEvent::Crushed,
            CharacterEvent::Teleported,
        ]
    }

    pub(crate) fn add(&mut self, event: CharacterEvent) {
        let count = match event {
            CharacterEvent::Jumped => &mut self.jumps,
            CharacterEvent::LeftGround => &mut self.leavings,
            CharacterEvent::Landed(speed) => {
                self.impact = speed;
                &mut self.landings
            }
            CharacterEvent::Crushed => &mut self.crushes,
            CharacterEvent::Teleported => &mut self.teleports,
            _ => return,
        };
        *count = count.wrapping_add(1);
    }
}

/// One character's state. Its fields and their order are the saved format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterState {
    /// How many moves it has made.
    pub moves: u64,
    /// The world's tick at the last of them.
    pub tick: u64,
    /// Whether it moves and collides.
    pub is_active: bool,
    /// Whether its input counts.
    pub is_input_enabled: bool,
    /// The controller's wishes.
    pub input: CharacterInput,
    /// Which way it stands, faces and looks.
    pub orientation: Orientation,
    /// The up direction that the game has set, to which it returns from a gravity zone or a seat.
    pub home_up: Vec3,
    /// Its height, while that differs from the setting.
    pub height: Option<f32>,
    /// What it is attached to.
    pub seat: Option<ObjectId>,
    /// The last move.
    pub data: MoveData,
    /// The modifiers, started or not, oldest first.
    pub modifiers: Vec<ObjectId>,
    /// The interactions that have started, oldest first.
    pub sources: Vec<ProcessorSource>,
    /// The processors, in the order that breaks a tie of priorities.
    pub processors: Vec<ActiveProcessor>,
    /// The moving body that it stands on, or has just jumped from.
    pub carrier: Option<CharacterCarrier>,
    /// What has happened to it.
    pub event_counts: EventCounts,
    pub(crate) pending: PendingEffects,

    // Version 1 of the format ends here.
    /// The hits that it has taken from rigid bodies.
    pub impacts: ImpactLog,
    /// Whether its dynamic velocity comes from a hit or a push, which the ground stops slowly.
    pub(crate) is_knocked_back: bool,
    /// A hit changes the velocity at once, but comes part of the way through the next move. This
    /// shift takes back the distance that the new velocity would add before that moment.
    pub(crate) shift_before_hit: Vec3,
    /// Whether an area's point gravity has turned it from its own up direction.
    pub(crate) is_turned_by_area: bool,
}

impl Default for CharacterState {
    fn default() -> Self {
        Self {
            moves: 0,
            tick: 0,
            is_active: true,
            is_input_enabled: true,
            input: CharacterInput::default(),
            orientation: Orientation::default(),
            home_up: Vec3::Y,
            height: None,
            seat: None,
            data: MoveData::default(),
            modifiers: Vec::new(),
            sources: Vec::new(),
            processors: Vec::new(),
            carrier: None,
            event_counts: EventCounts::default(),
            pending: PendingEffects { needs_settling: true, ..PendingEffects::default() },
            impacts: ImpactLog::default(),
            is_knocked_back: false,
            shift_before_hit: Vec3::ZERO,
            is_turned_by_area: false,
        }
    }
}

impl CharacterState {
    /// Whether the capsule is in the world: the character is active and has no seat.
    pub fn is_solid(&self) -> bool {
        self.is_active && self.seat.is_none()
    }

    /// Whether it has been put somewhere since its last move.
    pub fn is_newly_placed(&self) -> bool {
        self.pending.needs_settling
    }

    /// Whether any processor has a built-in hook.
    pub fn has_hook(&self, hook: &Hook) -> bool {
        self.processors.iter().any(|member| member.traits.has_any(Hooks::of(hook)))
    }

    /// The entry of a processor that acts on the character.
    pub fn member(&self, id: ObjectId) -> Option<&ActiveProcessor> {
        self.processors.iter().find(|member| member.id == id)
    }
}
