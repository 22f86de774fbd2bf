//! Actors and their actions: uses, cooldown, slots and the shared bar.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{ActionSettings, ActorSettings, PartId, Refusal, Text, UserId};

/// Timers are sums of ticks, which fall short of a round figure by rounding. In seconds.
pub(crate) const TIME_TOLERANCE: f64 = 1e-5;

/// A thing that can be used.
#[derive(Clone, Debug)]
pub struct Actor {
    /// Its settings.
    pub settings: Rc<ActorSettings>,
    /// Whether it offers anything.
    pub is_enabled: bool,
}

impl Default for Actor {
    fn default() -> Self {
        Self { settings: Rc::default(), is_enabled: true }
    }
}

/// What an action remembers, and a saved game keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionState {
    /// Whether it is offered.
    pub is_enabled: bool,
    /// How often it has succeeded.
    pub used: u32,
    /// Seconds until it can be used again.
    pub cooldown_left: f64,
    /// The shared bar, from 0 to 1.
    pub progress: f64,
    /// Seconds until an abandoned bar empties.
    pub keep_left: f64,
}

impl Default for ActionState {
    fn default() -> Self {
        Self { is_enabled: true, used: 0, cooldown_left: 0.0, progress: 0.0, keep_left: 0.0 }
    }
}

/// One user's place at an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// Who has it.
    pub user: UserId,
    /// The run has succeeded, and the user stays.
    pub is_kept: bool,
}

/// One thing that can be done with an actor.
#[derive(Clone, Debug, Default)]
pub struct Action {
    /// The name by which requests and signals know it.
    pub id: Text,
    /// The only part that offers it.
    pub part: Option<PartId>,
    /// Its settings.
    pub settings: Rc<ActionSettings>,
    /// Its state.
    pub state: ActionState,
    /// In the order of arrival.
    pub slots: Vec<Slot>,
    /// Its effect is under way and its use not yet spent, so nobody may slip in.
    pub(crate) is_executing: bool,
}

impl Action {
    /// How many more times it can succeed, if that is limited.
    pub fn uses_left(&self) -> Option<u32> {
        (self.settings.uses > 0).then(|| self.settings.uses.saturating_sub(self.state.used))
    }

    /// Whether it has no use left.
    pub fn is_spent(&self) -> bool {
        self.uses_left() == Some(0)
    }

    /// Whether a timer runs. If none does, the action needs no [`tick`](Self::tick).
    pub fn is_timing(&self) -> bool {
        self.state.cooldown_left > 0.0 || self.state.keep_left > 0.0
    }

    /// Advances the timers.
    pub fn tick(&mut self, delta: f32) {
        let count_down =
            |left: f64| Some(left - f64::from(delta)).filter(|left| *left > TIME_TOLERANCE);
        self.state.cooldown_left = count_down(self.state.cooldown_left).unwrap_or(0.0);
        if self.state.keep_left > 0.0 {
            self.state.keep_left = count_down(self.state.keep_left).unwrap_or(0.0);
            self.drop_abandoned_progress();
        }
    }

    /// The user's slot.
    pub fn slot_of(&self, user: UserId) -> Option<Slot> {
        self.slots.iter().copied().find(|slot| slot.user == user)
    }

    /// Whether one more user could keep a slot.
    pub fn has_free_seat(&self) -> bool {
        self.slots.iter().filter(|slot| slot.is_kept).count() < self.capacity() as usize
    }

    /// How many slots it has.
    pub(crate) fn capacity(&self) -> u32 {
        self.settings.max_users.max(self.settings.min_users)
    }

    /// Why this user is not offered the action at all.
    pub(crate) fn check_offered(&self, user: UserId, tags: &[String]) -> Result<(), Refusal> {
        let settings = &self.settings;
        if !self.state.is_enabled {
            Err(Refusal::ActionDisabled(self.id.clone()))
        } else if self.is_spent() {
            Err(Refusal::Spent(settings.uses))
        } else if let Some(tag) = settings.required_tags.iter().find(|tag| !tags.contains(tag)) {
            Err(Refusal::MissingTag(tag.as_str().into()))
        } else if let Some(tag) = settings.excluded_tags.iter().find(|tag| tags.contains(tag)) {
            Err(Refusal::ExcludedTag(tag.as_str().into()))
        } else if self.slot_of(user).is_some_and(|slot| slot.is_kept) {
            Err(Refusal::AlreadyUsing)
        } else {
            Ok(())
        }
    }

    /// Why this user, who is offered the action, must wait for it.
    pub(crate) fn check_free(&self, user: UserId) -> Result<(), Refusal> {
        let capacity = self.capacity();
        if self.state.cooldown_left > 0.0 {
            Err(Refusal::Cooldown(self.state.cooldown_left as f32))
        } else if self.is_executing {
            Err(Refusal::InUse)
        } else if self.slot_of(user).is_none() && self.slots.len() >= capacity as usize {
            Err(Refusal::Full(capacity))
        } else {
            Ok(())
        }
    }

    /// Why the bar cannot move yet.
    pub(crate) fn check_crewed(&self) -> Result<(), Refusal> {
        let (present, needed) = (self.slots.len() as u32, self.settings.min_users);
        if present < needed { Err(Refusal::TooFewUsers { present, needed }) } else { Ok(()) }
    }

    /// The users whose runs are under way.
    pub(crate) fn workers(&self) -> impl Iterator<Item = UserId> + '_ {
        self.slots.iter().filter(|slot| !slot.is_kept).map(|slot| slot.user)
    }

    pub(crate) fn claim(&mut self, user: UserId) {
        self.slots.push(Slot { user, is_kept: false });
        self.state.keep_left = 0.0;
    }

    /// Frees the slot of a run that did not succeed.
    pub(crate) fn abandon(&mut self, user: UserId) {
        self.slots.retain(|slot| slot.user != user);
        self.keep_abandoned_progress();
    }

    /// Counts a success.
    pub(crate) fn spend(&mut self) {
        self.state.used = self.state.used.saturating_add(1);
        self.state.cooldown_left = f64::from(self.settings.cooldown);
    }

    /// Takes on a saved state.
    pub fn restore(&mut self, state: ActionState) {
        self.state = state;
        // A bar that was saved in mid-run has lost its users.
        if state.keep_left == 0.0 {
            self.keep_abandoned_progress();
        }
    }

    /// Starts the time for which a bar is kept, if nobody works on it.
    fn keep_abandoned_progress(&mut self) {
        if self.state.progress > 0.0 && self.workers().next().is_none() {
            self.state.keep_left = f64::from(self.settings.keep_progress);
            self.drop_abandoned_progress();
        }
    }

    fn drop_abandoned_progress(&mut self) {
        if self.state.keep_left == 0.0 {
            self.state.progress = 0.0;
        }
    }
}
