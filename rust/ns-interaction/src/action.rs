//! Actors and their actions.
//!
//! An [`Actor`] is a thing that can be used, and an [`Action`] is one way to use it. The action
//! keeps what all its users share: the uses that are left, the cooldown, the slots and the progress
//! bar.

use std::rc::Rc;

use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

use crate::{ActionSettings, ActorSettings, Authority, PartId, Refusal, Text, UserId};

/// A timer with no more than this left has run out, in seconds. Timers are sums of ticks, and
/// rounding makes such a sum fall short of a round figure.
pub(crate) const TIME_TOLERANCE: f64 = 1e-5;

/// A thing that can be used.
#[derive(Debug)]
pub struct Actor {
    /// The actor's settings.
    pub settings: Rc<ActorSettings>,
    /// A disabled actor offers nothing.
    pub is_enabled: bool,
}

impl Default for Actor {
    fn default() -> Self {
        Self { settings: Rc::default(), is_enabled: true }
    }
}

/// The part of an action's state that a saved game keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionState {
    /// A disabled action is not offered.
    pub is_enabled: bool,
    /// How often the action has succeeded.
    pub used: u32,
    /// Seconds until the action can be used again.
    pub cooldown_left: f64,
    /// The progress that the action's users share, from 0 to 1.
    pub progress: f64,
    /// Seconds until progress that nobody works on is lost.
    pub keep_left: f64,
}

impl Default for ActionState {
    fn default() -> Self {
        Self { is_enabled: true, used: 0, cooldown_left: 0.0, progress: 0.0, keep_left: 0.0 }
    }
}

/// One user's place at an action. `U` is the user's id, or on the wire the name of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionSlot<U = UserId> {
    /// The user who holds the slot.
    pub user: U,
    /// False during the user's run. True once the run has succeeded and the user stays, as in a
    /// seat.
    pub is_kept: bool,
}

/// One thing that can be done with an actor.
#[derive(Debug, Default)]
pub struct Action {
    /// The name by which requests and signals know the action. Set it with [`Self::set_id`].
    pub id: Text,
    /// The id as a prompt shows it: "Pick lock" for "pick_lock".
    pub(crate) id_in_words: Text,
    /// If set, only this part of the actor offers the action.
    pub part: Option<PartId>,
    /// The node on which a character sits while it keeps a slot.
    pub seat: Option<ObjectId>,
    /// The action's settings.
    pub settings: Rc<ActionSettings>,
    /// The action's counters and timers.
    pub state: ActionState,
    /// The slots that are taken, in the order in which their users arrived.
    pub slots: Vec<ActionSlot>,
    /// True while the effect runs. The use is not spent yet, so nobody else may start meanwhile.
    pub(crate) is_executing: bool,
    /// On a client: the slots as the server named them. Some of their users may not be here yet.
    pub(crate) server_slots: Vec<ActionSlot<String>>,
}

impl Action {
    /// Gives the action its id.
    pub fn set_id(&mut self, id: &str) {
        let mut letters = id.chars().map(|letter| if letter == '_' { ' ' } else { letter });
        let capital = letters.next().into_iter().flat_map(char::to_uppercase);
        self.id_in_words = capital.chain(letters).collect();
        self.id = id.into();
    }

    /// How many more times the action can succeed. `None` if there is no limit.
    pub fn uses_left(&self) -> Option<u32> {
        (self.settings.uses > 0).then(|| self.settings.uses.saturating_sub(self.state.used))
    }

    /// Whether the action has no use left.
    pub fn is_spent(&self) -> bool {
        self.uses_left() == Some(0)
    }

    /// Whether the server decides the action, as opposed to the machine of each user.
    pub fn is_decided_by_server(&self) -> bool {
        self.settings.authority == Authority::Server
    }

    /// Whether a timer is running. If none is, the action needs no [`tick`](Self::tick).
    pub(crate) fn has_running_timer(&self) -> bool {
        self.state.cooldown_left > 0.0 || self.state.keep_left > 0.0
    }

    /// Advances the timers by `delta` seconds.
    pub fn tick(&mut self, delta: f32) {
        self.state.cooldown_left = count_down(self.state.cooldown_left, delta);
        if self.state.keep_left > 0.0 {
            self.keep_progress_for(count_down(self.state.keep_left, delta));
        }
    }

    pub(crate) fn has_user(&self, user: UserId) -> bool {
        self.slots.iter().any(|slot| slot.user == user)
    }

    pub(crate) fn is_kept_by(&self, user: UserId) -> bool {
        self.slots.contains(&ActionSlot { user, is_kept: true })
    }

    /// Whether one more user could keep a slot.
    pub(crate) fn has_free_seat(&self) -> bool {
        self.slots.iter().filter(|slot| slot.is_kept).count() < self.capacity() as usize
    }

    /// How many slots the action has.
    pub(crate) fn capacity(&self) -> u32 {
        self.settings.max_users.max(self.settings.min_users)
    }

    /// Checks that the action is offered at all to a user with these tags.
    pub(crate) fn check_offered(&self, user: UserId, tags: &[Text]) -> Result<(), Refusal> {
        let settings = &self.settings;
        if !self.state.is_enabled {
            Err(Refusal::ActionDisabled(self.id.clone()))
        } else if self.is_spent() {
            Err(Refusal::Spent(settings.uses))
        } else if let Some(tag) = settings.required_tags.iter().find(|tag| !tags.contains(tag)) {
            Err(Refusal::MissingTag(tag.clone()))
        } else if let Some(tag) = settings.excluded_tags.iter().find(|tag| tags.contains(tag)) {
            Err(Refusal::ExcludedTag(tag.clone()))
        } else if self.is_kept_by(user) {
            Err(Refusal::AlreadyUsing)
        } else {
            Ok(())
        }
    }

    /// Checks that a user need not wait for the cooldown or for a slot.
    pub(crate) fn check_free(&self, user: UserId) -> Result<(), Refusal> {
        let capacity = self.capacity();
        if self.state.cooldown_left > 0.0 {
            Err(Refusal::Cooldown(self.state.cooldown_left as f32))
        } else if self.is_executing {
            Err(Refusal::InUse)
        } else if !self.has_user(user) && self.slots.len() >= capacity as usize {
            Err(Refusal::Full(capacity))
        } else {
            Ok(())
        }
    }

    /// Checks that the action has its `min_users`, once `joining` more have taken a slot.
    pub(crate) fn check_enough_users(&self, joining: u32) -> Result<(), Refusal> {
        let present = self.slots.len() as u32 + joining;
        let needed = self.settings.min_users;
        if present < needed { Err(Refusal::TooFewUsers { present, needed }) } else { Ok(()) }
    }

    /// The users whose runs of this action are under way.
    pub(crate) fn running_users(&self) -> impl Iterator<Item = UserId> + '_ {
        self.slots.iter().filter(|slot| !slot.is_kept).map(|slot| slot.user)
    }

    /// Gives a slot to a user whose run starts.
    pub(crate) fn claim_slot(&mut self, user: UserId) {
        self.slots.push(ActionSlot { user, is_kept: false });
        self.state.keep_left = 0.0;
    }

    pub(crate) fn free_slot(&mut self, user: UserId) {
        self.slots.retain(|slot| slot.user != user);
    }

    /// Frees the slot of a run that did not succeed. The progress is kept for `keep_progress`.
    pub(crate) fn abandon_slot(&mut self, user: UserId) {
        self.free_slot(user);
        self.keep_abandoned_progress();
    }

    /// Counts a success, and starts the cooldown.
    pub(crate) fn spend_use(&mut self) {
        self.state.used = self.state.used.saturating_add(1);
        self.state.cooldown_left = f64::from(self.settings.cooldown);
    }

    /// Applies a saved state.
    pub(crate) fn restore(&mut self, state: ActionState) {
        self.state = state;
        // Progress that was saved during a run has no users, unless a checkpoint then resumes that run.
        if state.keep_left == 0.0 {
            self.keep_abandoned_progress();
        }
    }

    /// Starts the `keep_progress` timer, if there is progress and nobody works on it.
    fn keep_abandoned_progress(&mut self) {
        if self.state.progress > 0.0 && self.running_users().next().is_none() {
            self.keep_progress_for(f64::from(self.settings.keep_progress));
        }
    }

    /// Sets the timer of the kept progress. At zero, that progress is lost.
    fn keep_progress_for(&mut self, seconds: f64) {
        self.state.keep_left = seconds;
        if seconds == 0.0 {
            self.state.progress = 0.0;
        }
    }
}

/// A timer's value after `delta` seconds. It ends at exactly zero.
fn count_down(seconds_left: f64, delta: f32) -> f64 {
    let seconds_left = seconds_left - f64::from(delta);
    if seconds_left > TIME_TOLERANCE { seconds_left } else { 0.0 }
}
