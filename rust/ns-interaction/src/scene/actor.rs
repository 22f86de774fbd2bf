//! An actor as a node: what it does in the tree and in a tick, and how it is saved.
//!
//! An actor gets ticks only while a timer runs or a seat is taken, so an idle one costs nothing.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use ns_core::ObjectId;
use ns_net::{Network, NetworkHandle, SyncMode};

use super::InteractionScene;
use super::levels::unmatched_parts_warning;
use super::removals::{self, TakenPickup};
use crate::interactor::vacate;
use crate::replication::ActorReplication;
use crate::{Action, ActionKey, Actor, ActorId, RcCell, SavedActor, SmallList, SyncedProperty};

/// An actor that is a node of a scene.
pub struct SceneActor<G> {
    /// The id of the actor's node. The game sets it as soon as it is known.
    pub id: Cell<ActorId>,
    /// The state that the rules work on.
    pub state: RcCell<Actor>,
    /// True while a saved state, or the first state from the server, is being applied.
    pub is_restoring: Cell<bool>,
    pub(crate) game: G,
    pub(crate) network: NetworkHandle,
    pub(crate) replication: ActorReplication,
    /// Set while the actor is a used pickup that has been taken out of the tree.
    pub(super) taken_pickup: Cell<Option<TakenPickup>>,
}

impl<G: InteractionScene + Default> Default for SceneActor<G> {
    fn default() -> Self {
        Self::new(G::default())
    }
}

impl<G: InteractionScene> SceneActor<G> {
    /// An actor that is not in the tree yet.
    pub fn new(game: G) -> Self {
        Self {
            id: Cell::default(),
            state: RcCell::default(),
            is_restoring: Cell::default(),
            game,
            network: NetworkHandle::default(),
            replication: ActorReplication::default(),
            taken_pickup: Cell::default(),
        }
    }

    /// The id of the actor's node.
    pub fn id(&self) -> ActorId {
        self.id.get()
    }

    /// Call this when the actor's node has entered the tree.
    pub fn enter_tree(self: &Rc<Self>, network: &Rc<Network>) {
        self.taken_pickup.take();
        let replicated: Weak<Self> = Rc::downgrade(self);
        self.network.enter(network, self.id().0, replicated, SyncMode::Messages);
    }

    /// Call this when the actor's node is leaving the tree. Once it has left, call
    /// [`record_exit`](crate::record_exit).
    pub fn exit_tree(&self) {
        // An actor that only changes its parent keeps its seats.
        if !self.game.is_in_play(self.id().0) {
            removals::remove_if_taken(self);
            for (key, _) in self.actions() {
                vacate_action(&self.game, key);
            }
        }
        self.network.exit();
    }

    /// Call this just before the actor's node is freed.
    pub fn before_free(&self) {
        if let Some(TakenPickup { holder, height }) = self.taken_pickup.take()
            && self.game.tree().exists(holder)
        {
            self.remove_from_clients(holder, height);
        }
    }

    /// Advances the timers of the actor's actions, and frees the seats of users that have gone.
    pub fn tick(&self, delta: f32) {
        let delta = self.network.own_time(delta);
        self.apply_pending_reports();
        for (key, action) in self.actions() {
            let had_timer = action.borrow().has_running_timer();
            action.borrow_mut().tick(delta);
            if had_timer && !action.borrow().has_running_timer() {
                self.mark_changed();
            }
            let slots = SmallList::from_slice(&action.borrow().slots);
            for slot in slots {
                if !self.game.scene_user(slot.user).is_some_and(|user| user.is_in_play()) {
                    vacate(&self.game, key, slot.user);
                }
            }
        }
        self.update_ticking();
    }

    /// Starts or stops the actor's ticks, by whether they have anything to do.
    pub(crate) fn update_ticking(&self) {
        let needs_ticks = self.actions().iter().any(|(_, action)| {
            let action = action.borrow();
            action.has_running_timer()
                || action.slots.iter().any(|slot| slot.is_kept)
                || !action.server_slots.is_empty()
        });
        self.game.set_ticking(self.id(), needs_ticks);
    }

    pub(crate) fn actions(&self) -> SmallList<(ActionKey, RcCell<Action>)> {
        self.game.actions_of(self.id())
    }

    /// The action that has this id.
    pub fn action_with_id(&self, id: &str) -> Option<(ActionKey, RcCell<Action>)> {
        self.actions().into_iter().find(|(_, action)| action.borrow().id == id)
    }

    /// The actor's host, if the actor has `free_when_spent` and all its actions are spent.
    pub(super) fn spent_host(&self) -> Option<ObjectId> {
        let must_go = self.state.borrow().settings.free_when_spent
            && self.actions().iter().all(|(_, action)| action.borrow().is_spent());
        if must_go { self.game.host_of(self.id()) } else { None }
    }

    /// The present values of the host's synced properties. Scripts may run.
    pub fn read_synced_properties(&self) -> Vec<SyncedProperty> {
        let settings = self.state.borrow().settings.clone();
        let read = |name: &String| Some((name.clone(), self.game.read_property(self.id(), name)?));
        settings.synced_properties.iter().filter_map(read).collect()
    }

    /// Sets those of `properties` that this actor lists as synced. Scripts may run.
    pub(crate) fn write_synced_properties(
        &self,
        properties: &[SyncedProperty],
        only_if_changed: bool,
    ) {
        let settings = self.state.borrow().settings.clone();
        for property in properties {
            if settings.synced_properties.contains(&property.0) {
                self.game.write_property(self.id(), property, only_if_changed);
            }
        }
    }

    /// The actor's state for a saved game. Scripts may run.
    pub fn save(&self) -> SavedActor {
        let save = |action: &Action| (action.id.to_string(), action.state);
        let actions = self.actions().iter().map(|(_, action)| save(&action.borrow())).collect();
        let is_enabled = self.state.borrow().is_enabled;
        SavedActor { is_enabled, actions, properties: self.read_synced_properties() }
    }

    /// Applies a saved state. Returns a warning if the actor lacks some of what was saved. Scripts
    /// may run.
    pub fn load(&self, saved: &SavedActor) -> Option<String> {
        unmatched_parts_warning(&self.load_matching(saved))
    }

    /// Applies a saved state, and returns the names of the saved actions and properties that the
    /// actor does not have. What the state does not name stays as it is, so a game can gain actions
    /// between its versions.
    pub(super) fn load_matching(&self, saved: &SavedActor) -> Vec<String> {
        let was_restoring = self.is_restoring.replace(true);
        self.write_synced_properties(&saved.properties, false);
        self.is_restoring.set(was_restoring);
        if !self.game.tree().exists(self.id().0) {
            // A setter has freed the actor.
            return Vec::new();
        }
        self.state.borrow_mut().is_enabled = saved.is_enabled;
        for (_, action) in self.actions() {
            let saved_action = saved.actions.iter().find(|(id, _)| action.borrow().id == id);
            if let Some((_, state)) = saved_action {
                action.borrow_mut().restore(*state);
            }
        }
        self.update_ticking();
        // With nothing on record as sent, the clients get the whole state as one that was loaded.
        self.replication.sent.take();
        self.mark_changed();
        if let Some(host) = self.spent_host() {
            removals::remove_for_load(&self.game, host);
        }

        let settings = self.state.borrow().settings.clone();
        let ids = saved.actions.iter().map(|(id, _)| id);
        let names = saved.properties.iter().map(|(name, _)| name);
        let unmatched_ids = ids.filter(|id| self.action_with_id(id).is_none());
        let unmatched_names = names.filter(|name| !settings.synced_properties.contains(name));
        unmatched_ids.chain(unmatched_names).cloned().collect()
    }
}

/// Frees every kept slot of an action. Scripts may run.
pub fn vacate_action(game: &impl InteractionScene, key: ActionKey) {
    let Some(action) = game.action(key) else { return };
    let slots = action.borrow().slots.clone();
    for slot in slots {
        vacate(game, key, slot.user);
    }
}

/// The progress that an action's users share, from 0 to 1.
///
/// While they work on it, the server sends it only with their runs. So a client reads it from the
/// run of the first user.
pub fn action_progress(game: &impl InteractionScene, action: &Action) -> f64 {
    if action.is_decided_by_server()
        && action.settings.shares_progress()
        && let Some(first_slot) = action.slots.first()
        && let Some(user) = game.scene_user(first_slot.user)
        && !user.role().is_server
    {
        return user.rules().progress();
    }
    action.state.progress
}
