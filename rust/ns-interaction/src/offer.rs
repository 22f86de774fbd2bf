//! An offer: what one action offers one user at one moment. It is one line of a prompt.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{ActionKey, Authority, PartId, Refusal, Target, Text, Trigger};

/// One step of priority outweighs this many metres.
const PRIORITY_WEIGHT: f64 = 1000.0;

/// How fast a mash goes when it is done by holding, in presses a second.
const HELD_MASH_RATE: f32 = 5.0;

/// What one action offers one user at one moment. Scripts know it as an option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// What was sensed.
    pub target: Target,
    /// The action that made the offer.
    pub action: ActionKey,
    /// The part that the offer is about.
    pub part: Option<PartId>,
    /// The name by which the offer is requested.
    pub action_id: Text,
    /// For a hold: the id that an early release requests. It is empty if there is none.
    pub tap_action_id: Text,
    /// The actor's name for the player.
    pub title: Text,
    /// The action's name for the player.
    pub prompt_text: Text,
    /// Why the offer is shown but cannot be taken up. `None` if it is enabled.
    pub refusal: Option<Refusal>,
    /// What the user must do.
    pub trigger: Trigger,
    /// How long the action takes, in seconds.
    pub duration: f32,
    /// Which machine decides a run of the action.
    pub authority: Authority,
    /// Where the prompt belongs in the world.
    pub position: Vec3,
    /// An offer with a higher priority wins, however far away it is.
    pub priority: i32,
    /// The distance from the user's hand to the part, in metres.
    pub distance: f32,
    /// How good the offer is, once it has been ranked. The highest score wins.
    pub score: f64,
    /// The offer is the tap of a hold, and no action has the tap's id. It borrows the hold's action,
    /// but takes none of that action's slots or uses.
    pub(crate) is_bare_tap: bool,
}

impl Offer {
    /// The score that the offer has unless a script gives it another.
    pub(crate) fn stock_score(&self) -> f64 {
        f64::from(self.priority) * PRIORITY_WEIGHT - f64::from(self.distance)
    }

    /// Checks that the offer can be taken up.
    pub(crate) fn check_enabled(&self) -> Result<(), Refusal> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// Whether this is a hold, and an early release of it requests `other`.
    pub(crate) fn has_as_tap(&self, other: &Self) -> bool {
        !self.tap_action_id.is_empty()
            && self.tap_action_id == other.action_id
            && other.tap_action_id.is_empty()
    }

    /// Whether a prompt would read the same for both offers. Where it is drawn does not count.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        self.action == other.action
            && self.action_id == other.action_id
            && self.tap_action_id == other.tap_action_id
            && self.title == other.title
            && self.prompt_text == other.prompt_text
            && self.trigger == other.trigger
            && self.duration == other.duration
            && self.refusal.as_ref().map(Refusal::message)
                == other.refusal.as_ref().map(Refusal::message)
    }

    /// If the offer is a mash, which takes `count` presses, turns it into a hold.
    pub(crate) fn turn_mash_into_hold(&mut self, count: u32) {
        if self.trigger == Trigger::Mash {
            self.trigger = Trigger::Hold;
            if self.duration <= 0.0 {
                self.duration = count as f32 / HELD_MASH_RATE;
            }
        }
    }

    /// The offer of this hold's tap, for when no action has the tap's id.
    pub(crate) fn into_tap(self) -> Self {
        Self {
            action_id: self.tap_action_id,
            tap_action_id: Text::default(),
            trigger: Trigger::Press,
            duration: 0.0,
            is_bare_tap: true,
            ..self
        }
    }
}
