//! Everything about a character that changes from move to move.
//!
//! Restoring a state and giving the same inputs repeats the moves after it bit for bit.

use glam::Vec3;
use ns_core::{ObjectId, Variables};
use serde::{Deserialize, Serialize};

use crate::effects::PendingEffects;
use crate::processing::ProcessorInfo;
use crate::{
    CarriedLoad, CharacterCarrier, CharacterInput, Declarations, EventCounts, Hook, ImpactLog,
    MoveData, MovementMode, Orientation, Traversal,
};

/// A provider or a modifier that acts on the character, and so is a source of processors.
///
/// A *provider* is a node that gives processors to each character that touches its body or area. A
/// *modifier* is a processor or a provider that a script has added to one character.
///
/// The scripting API calls this an *interaction*. It has nothing to do with the interaction system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessorSource {
    /// The provider, or the processor that was added as a modifier.
    pub id: ObjectId,
    /// Whether the character touches the provider's body.
    pub is_touching: bool,
}

/// A processor that acts on the character, with what it keeps for that character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActiveProcessor {
    /// The processor.
    pub id: ObjectId,
    /// The provider or modifier that brought it. It is `None` for one of the character's own.
    pub source: Option<ObjectId>,
    /// The state variables that its script declares, with their present values.
    pub variables: Variables,
    /// The inputs that it declares, and which of its variables are public. The declared variables
    /// themselves have been moved to `variables`.
    #[serde(skip)]
    pub declared: Declarations,
    #[serde(skip)]
    pub(crate) info: ProcessorInfo,
}

/// One character's state. All of it is saved, and is sent to the client that predicts the character.
///
/// To add a field:
///
/// 1. Put it last, because the fields and their order are the saved format.
/// 2. In `save.rs`, raise `VERSION`, and make `load` migrate each older version to the new one. If the field
///    holds numbers, check them in `has_only_bounded_numbers`.
/// 3. Compare it in `network/difference.rs`, so that a wrong prediction is noticed.
/// 4. Say in `is_still`, in `rest.rs`, whether the character can rest while the field changes.
/// 5. Raise `ns_net::PROTOCOL`. For other players to see the field, go on in `network/public.rs`.
/// 6. For scripts to see it, add a getter in `ns-godot/src/kcc/class/readings.rs`, and run `cargo xtask api`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterState {
    /// How many moves the character has made.
    pub move_count: u64,
    /// The world's tick at the last move.
    pub tick: u64,
    /// Whether the character moves and collides.
    pub is_active: bool,
    /// Whether the controller's input counts.
    pub is_input_enabled: bool,
    /// What the controller asks for.
    pub input: CharacterInput,
    /// Which way the character stands, faces and looks.
    pub orientation: Orientation,
    /// The up direction that the game has set. The character returns to it after a gravity zone or
    /// a seat.
    pub home_up: Vec3,
    /// The capsule's height, while that differs from the setting.
    pub height: Option<f32>,
    /// The seat that the character is attached to.
    pub seat: Option<ObjectId>,
    /// The move that is being made, or the last one.
    pub data: MoveData,
    /// The modifiers that the game has added, oldest first. Some may not have started yet.
    pub modifiers: Vec<ObjectId>,
    /// The providers and modifiers that have started, oldest first.
    pub sources: Vec<ProcessorSource>,
    /// The processors that act on the character. Of two with equal priority, the earlier runs first.
    pub processors: Vec<ActiveProcessor>,
    /// The movable body that the character stands on, or has just jumped from.
    pub carrier: Option<CharacterCarrier>,
    /// How often each kind of event has happened.
    pub event_counts: EventCounts,
    pub(crate) pending: PendingEffects,

    // Version 1 of the saved format ends here.
    /// The hits that the character has taken from rigid bodies.
    pub impacts: ImpactLog,
    /// Whether the dynamic velocity comes from a hit or a push. The ground stops that more slowly.
    /// Dynamic velocity is what forces give, as opposed to the kinematic velocity of walking.
    pub(crate) is_knocked_back: bool,
    /// A hit changes the velocity at once, but comes part of the way through the next move. This
    /// shift takes back the distance that the new velocity would add before that moment.
    pub(crate) shift_before_hit: Vec3,
    /// Whether an area's point gravity has turned the character away from `home_up`.
    pub(crate) is_turned_by_area: bool,
    /// Whether the character walks, climbs, swims or is down, and what that mode remembers.
    pub traversal: Traversal,
    /// What the character carries.
    pub load: Option<CarriedLoad>,
    /// How many bodies the character has thrown. The count wraps. It tells other peers a throw from a drop.
    pub throw_count: u8,
}

impl Default for CharacterState {
    fn default() -> Self {
        Self {
            move_count: 0,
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
            traversal: Traversal::default(),
            load: None,
            throw_count: 0,
        }
    }
}

impl CharacterState {
    /// Whether the capsule collides with the world, which it does while it is active and has no seat.
    pub fn is_solid(&self) -> bool {
        self.is_active && self.seat.is_none()
    }

    /// Whether the character is active, has no seat, and has not been knocked down.
    pub fn is_on_its_feet(&self) -> bool {
        self.is_solid() && self.traversal.mode != MovementMode::KnockedDown
    }

    /// Whether the character has been spawned, teleported or seated since its last move began.
    pub fn is_newly_placed(&self) -> bool {
        self.pending.needs_settling
    }

    /// Whether any of the character's processors has this built-in hook.
    pub fn has_hook(&self, hook: &Hook) -> bool {
        self.processors.iter().any(|processor| processor.info.has(hook))
    }

    /// The entry of a processor, if it acts on the character.
    pub fn processor(&self, id: ObjectId) -> Option<&ActiveProcessor> {
        self.processors.iter().find(|processor| processor.id == id)
    }

    /// The ids of the processors that act on the character.
    pub fn processor_ids(&self) -> impl Iterator<Item = ObjectId> {
        self.processors.iter().map(|processor| processor.id)
    }

    /// The ids of the providers and modifiers that have started, oldest first.
    pub fn source_ids(&self) -> impl DoubleEndedIterator<Item = ObjectId> {
        self.sources.iter().map(|source| source.id)
    }
}
