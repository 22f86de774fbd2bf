//! A run: one attempt at an action, or at a *free verb*, which is a timed task that needs no actor.

use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

use crate::{
    ActionKey, Authority, Offer, ProgressSample, Refusal, RunId, Text, Trigger, UserId, Visibility,
};

/// How far a run has come. Scripts see these as numbers, so new ones go at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunStatus {
    /// The run is being checked.
    #[default]
    Pending,
    /// The run is under way.
    Running,
    /// The run has had its effect.
    Succeeded,
    /// The run never started.
    Refused,
    /// The run was stopped before its end.
    Cancelled,
    /// A script made the run fail.
    Failed,
}

/// Who asked for a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunOrigin {
    /// A player on this machine, or that player's sensors.
    Input,
    /// A player on a client, through a request.
    Client,
    /// A script.
    #[default]
    Script,
}

/// The state of one attempt at an action or a free verb.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// The user who makes the attempt.
    pub user: UserId,
    /// The action's id, or the name of the free verb.
    pub verb: Text,
    /// The action's actor, or the object that the free verb is aimed at.
    pub target: Option<ObjectId>,
    /// The offer that the run took up, as it was at the last check. A free verb has none.
    pub offer: Option<Offer>,
    /// Who asked for the run.
    pub origin: RunOrigin,
    /// How far the run has come.
    pub status: RunStatus,
    /// Why the run ended badly, or why it is waiting.
    pub refusal: Option<Refusal>,
    /// From 0 to 1.
    pub progress: f64,
    /// Seconds since the start.
    pub elapsed: f64,
    /// The seconds that one user needs to go from no progress to full.
    pub duration: f32,
    /// How much of the run other players may learn.
    pub visibility: Visibility,
    /// What the user must do, after the user's accessibility settings.
    pub trigger: Trigger,
    /// This machine only shows the run. The server has the real one.
    pub is_predicted: bool,
    pub(crate) id: Option<RunId>,
    /// For a predicted run: the server has sent a report on it.
    pub(crate) is_answered: bool,
    /// For a predicted run: the progress as the server last reported it, or as the client expects
    /// it.
    pub(crate) sample: ProgressSample,
    /// The presses of a mash so far.
    pub(crate) presses: u32,
    /// The value of `elapsed` at the last press of a mash.
    pub(crate) last_press_time: f64,
    /// The run takes the place of a hold that was released early.
    pub(crate) is_tap: bool,

    /// Releasing the key would end the run.
    pub(crate) needs_key_held: bool,
    /// The run's ending has begun, or a client has given the run up.
    pub(crate) is_ending: bool,
    pub(crate) is_interrupted: bool,
    /// The hash of the target's state at the start.
    pub(crate) target_hash: u64,
}

impl Run {
    /// A new run of a free verb.
    pub fn of_verb(user: UserId, verb: Text, target: Option<ObjectId>, duration: f32) -> Self {
        Self { user, verb, target, duration: duration.max(0.0), ..Self::default() }
    }

    /// A new run that takes up an offer.
    pub(crate) fn of_offer(user: UserId, offer: Offer, origin: RunOrigin) -> Self {
        let verb = offer.action_id.clone();
        let run = Self::of_verb(user, verb, Some(offer.target.actor.0), offer.duration);
        Self { origin, trigger: offer.trigger, offer: Some(offer), ..run }
    }

    /// Whether the run has its final status.
    pub fn is_over(&self) -> bool {
        !matches!(self.status, RunStatus::Pending | RunStatus::Running)
    }

    /// Whether the run is under way, and its ending has not begun.
    pub fn can_be_stopped(&self) -> bool {
        self.status == RunStatus::Running && !self.is_ending
    }

    /// The action whose slots, progress and uses the run works on.
    pub fn action(&self) -> Option<ActionKey> {
        self.offer.as_ref().filter(|offer| !offer.is_bare_tap).map(|offer| offer.action)
    }

    /// The action in which the run holds a slot on this machine. A predicted run holds none.
    pub(crate) fn claimed_action(&self) -> Option<ActionKey> {
        if self.is_predicted { None } else { self.action() }
    }

    /// Whether the user's own machine decides the run.
    pub(crate) fn is_local(&self) -> bool {
        self.offer.as_ref().is_some_and(|offer| offer.authority == Authority::Local)
    }

    /// Whether time alone adds to the run's progress.
    pub(crate) fn is_timed(&self) -> bool {
        !matches!(self.trigger, Trigger::Mash | Trigger::Manual)
    }

    /// Whether the run can complete in the call that starts it.
    pub(crate) fn takes_no_time(&self) -> bool {
        self.is_timed() && self.duration <= 0.0
    }
}
