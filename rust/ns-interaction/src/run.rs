//! One attempt at an action or a free verb.

use serde::{Deserialize, Serialize};

use crate::{
    ActionKey, Authority, ObjectId, Offer, Pace, Refusal, Text, Ticket, Trigger, UserId, Visibility,
};

/// How far a run has come. The numbers are public: new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// Being checked.
    Pending,
    /// Under way.
    Running,
    /// Done, with its effect.
    Succeeded,
    /// Never started.
    Refused,
    /// Stopped before its end.
    Cancelled,
    /// Reached its end, and a script said no.
    Failed,
}

/// Who asked for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// A player on this machine, or the player's sensors.
    Input,
    /// A player's request, delivered by a transport.
    Remote,
    /// A script.
    Code,
}

/// The state of one attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Whose it is.
    pub user: UserId,
    /// The action's id, or the free verb.
    pub verb: Text,
    /// What it is aimed at.
    pub target: Option<ObjectId>,
    /// The offer that it took up, as last checked. A free verb has none.
    pub offer: Option<Offer>,
    /// Who asked for it.
    pub origin: Origin,
    /// How far it has come.
    pub status: Status,
    /// Why it ended badly, or why it is waiting.
    pub refusal: Option<Refusal>,
    /// From 0 to 1.
    pub progress: f64,
    /// Seconds since the start.
    pub elapsed: f64,
    /// Seconds from an empty bar to a full one, for one user.
    pub duration: f32,
    /// How much of it others may learn.
    pub visibility: Visibility,
    /// What drives it, after the user's accessibility settings.
    pub trigger: Trigger,
    /// This machine only shows the run; the server has the real one.
    pub is_predicted: bool,
    /// Its name between the server and its user's client.
    pub(crate) ticket: Option<Ticket>,
    /// For a predicted run: the server has spoken of it.
    pub(crate) is_answered: bool,
    /// For a predicted run: the bar as the server last gave it, or as expected.
    pub(crate) pace: Pace,
    /// The presses of a mash so far.
    pub(crate) presses: u32,
    /// It takes the place of a hold that was released early.
    pub(crate) is_tap: bool,
    /// A release of the key would end it.
    pub(crate) needs_key: bool,
    /// It is a tap with no action of its own, so it spends nothing of the hold's.
    pub(crate) is_bare_tap: bool,
    /// Its effect is under way, or a client has given it up: it can no longer be stopped.
    pub(crate) is_concluding: bool,
    pub(crate) is_interrupted: bool,
    /// When the last press of a mash came, on the clock of `elapsed`.
    pub(crate) last_press: f64,
    /// The target's state at the start.
    pub(crate) fingerprint: u64,
}

impl Run {
    /// An attempt that no action stands behind.
    pub fn of_verb(user: UserId, verb: Text, target: Option<ObjectId>, duration: f32) -> Self {
        Self {
            user,
            verb,
            target,
            offer: None,
            origin: Origin::Code,
            status: Status::Pending,
            refusal: None,
            progress: 0.0,
            elapsed: 0.0,
            duration: duration.max(0.0),
            visibility: Visibility::Owner,
            trigger: Trigger::Press,
            is_predicted: false,
            ticket: None,
            is_answered: false,
            pace: Pace::default(),
            presses: 0,
            is_tap: false,
            needs_key: false,
            is_bare_tap: false,
            is_concluding: false,
            is_interrupted: false,
            last_press: 0.0,
            fingerprint: 0,
        }
    }

    pub(crate) fn of_offer(user: UserId, offer: Offer, origin: Origin) -> Self {
        let (verb, target) = (offer.action_id.clone(), Some(offer.target.actor.into()));
        let run = Self::of_verb(user, verb, target, offer.duration);
        Self { origin, trigger: offer.trigger, offer: Some(offer), ..run }
    }

    /// Whether it has had its ending.
    pub fn is_over(&self) -> bool {
        !matches!(self.status, Status::Pending | Status::Running)
    }

    /// Whether it is under way and can still be stopped.
    pub fn is_open(&self) -> bool {
        self.status == Status::Running && !self.is_concluding
    }

    /// The action whose slot, bar and uses it works on.
    pub fn action(&self) -> Option<ActionKey> {
        self.offer.as_ref().filter(|_| !self.is_bare_tap).map(|offer| offer.action)
    }

    /// The action in which it holds a slot on this machine.
    pub(crate) fn claimed_action(&self) -> Option<ActionKey> {
        self.action().filter(|_| !self.is_predicted)
    }

    /// Whether its user's own machine decides it.
    pub(crate) fn is_local(&self) -> bool {
        self.offer.as_ref().is_some_and(|offer| offer.authority == Authority::Local)
    }

    /// Whether time alone fills its bar.
    pub(crate) fn is_timed(&self) -> bool {
        !matches!(self.trigger, Trigger::Mash | Trigger::Manual)
    }
}
