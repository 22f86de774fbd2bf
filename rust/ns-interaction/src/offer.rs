//! One line of a prompt.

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
    /// The name by which it is requested.
    pub action_id: Text,
    /// What an early release requests, or nothing.
    pub tap_action_id: Text,
    /// The actor's name for the player.
    pub title: Text,
    /// The action's name for the player.
    pub prompt_text: Text,
    /// Why it is shown but cannot be taken up.
    pub refusal: Option<Refusal>,
    /// What the user must do.
    pub trigger: Trigger,
    /// In seconds.
    pub duration: f32,
    /// Which machine decides.
    pub authority: Authority,
    /// Where the prompt belongs in the world.
    pub position: Vec3,
    /// Outranks any distance.
    pub priority: i32,
    /// From the user to the part, in metres.
    pub distance: f32,
}

impl Offer {
    /// The stock score: the higher, the better.
    pub fn score(&self) -> f64 {
        f64::from(self.priority) * PRIORITY_WEIGHT - f64::from(self.distance)
    }

    /// Whether a prompt would read the same for both. Where it is drawn does not count.
    pub fn shows_same(&self, other: &Self) -> bool {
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

    /// If it is a mash, of `count` presses, turns it into a hold.
    pub(crate) fn hold_instead_of_mashing(&mut self, count: u32) {
        if self.trigger == Trigger::Mash {
            self.trigger = Trigger::Hold;
            if self.duration <= 0.0 {
                self.duration = count as f32 / HELD_MASH_RATE;
            }
        }
    }

    /// The offer that an early release makes of this one, if the tap is no action of its own.
    pub(crate) fn into_tap(self) -> Self {
        Self {
            action_id: self.tap_action_id,
            tap_action_id: Text::default(),
            trigger: Trigger::Press,
            duration: 0.0,
            ..self
        }
    }
}
