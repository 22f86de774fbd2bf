//! Replicates an actor: its state, and the successes of its actions. Only the server sends.
//!
//! The server remembers the state that it sent last, and sends only what a client cannot work out
//! from that. A user that is not relevant to a client is left out of what that client gets.

use std::cell::RefCell;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId, SERVER};
use ns_net::level::Saveable;
use ns_net::{Replicated, Role};
use serde::{Deserialize, Serialize};

use super::{NamesByPeer, other_subscribers, send};
use crate::interactor::apply_server_slots;
use crate::scene::removals;
use crate::{
    Action, ActionKey, ActionReport, ActionSlot, InteractionScene, PublicRun, RcCell, SceneActor,
    SceneUser, SyncedProperty, Text, UserEvent, UserId,
};

/// An actor's state as clients know it, or the part of that which has changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ActorReport {
    is_enabled: bool,
    actions: Vec<ActionReport>,
    properties: Vec<SyncedProperty>,
}

impl ActorReport {
    /// The names of the users who hold a slot.
    fn users(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().flat_map(|action| &action.slots).map(|slot| &slot.user)
    }

    fn without_users(&self, hidden: &[String]) -> Self {
        let mut report = self.clone();
        for action in &mut report.actions {
            action.slots.retain(|slot| !hidden.contains(&slot.user));
        }
        report
    }

    /// Takes in a `later` report, which is `age` seconds old.
    fn update(&mut self, later: Self, age: f32) {
        self.is_enabled = later.is_enabled;
        self.actions.retain(|own| later.actions.iter().all(|it| it.id != own.id));
        self.actions.extend(later.actions.into_iter().map(|action| action.aged(age)));
        self.properties.retain(|own| later.properties.iter().all(|it| it.0 != own.0));
        self.properties.extend(later.properties);
    }

    /// What a client that has been sent `old` still needs. `None` if it needs nothing.
    fn changes_since(&self, old: &Self) -> Option<Self> {
        let is_expected =
            |new: &ActionReport| old.actions.iter().any(|old| old.extrapolates_to(new));
        let actions = self.actions.iter().filter(|action| !is_expected(action));
        let properties = self.properties.iter().filter(|it| !old.properties.contains(it));
        let changes = Self {
            is_enabled: self.is_enabled,
            actions: actions.cloned().collect(),
            properties: properties.cloned().collect(),
        };
        let has_changed = self.is_enabled != old.is_enabled
            || !changes.actions.is_empty()
            || !changes.properties.is_empty();
        has_changed.then_some(changes)
    }
}

/// A message from the server to an actor's copy. Actions go by their ids, and users by their names.
#[derive(Serialize, Deserialize)]
enum ActorMessage {
    /// The whole state, for a new copy or after a load. Setters see `is_restoring`.
    Restore(ActorReport),
    /// A change in the course of the game.
    Change(ActorReport),
    /// An action has succeeded. The user is left out if it is not relevant to the client.
    Performed { action: Text, user: Option<String> },
    /// An action's last use is gone.
    Spent { action: Text },
    /// A user has no room to get out of an action's seat.
    ReleaseRefused { action: Text, user: String },
}

/// What an actor keeps in order to be replicated.
#[derive(Default)]
pub(crate) struct ActorReplication {
    /// On the server: the state that the clients have. With none, they are sent everything again.
    pub sent: RefCell<Option<ActorReport>>,
    /// On the server: the users that each client has not been told of, since they are not relevant
    /// to it.
    hidden_users: NamesByPeer,
    /// On a client: the reports on actions that the actor does not have here yet.
    pending_reports: RefCell<Vec<ActionReport>>,
    /// On a client: the branches that a load removes unless the server turns out to have this
    /// actor.
    pub postponed_removals: RefCell<Vec<ObjectId>>,
}

/// These methods are for the server.
impl<G: InteractionScene> SceneActor<G> {
    /// Queues the actor's changes, to be sent at the end of this tick.
    pub fn mark_changed(&self) {
        if !self.network.subscribers().is_empty() {
            self.game.scene_state().publish_queue.changed_actors.borrow_mut().insert(self.id());
        }
    }

    /// Sends the actor's changes now. Returns whether it must be polled for further changes.
    pub(crate) fn publish(&self) -> bool {
        let peers = self.network.subscribers();
        !peers.is_empty() && self.publish_to(&peers)
    }

    fn publish_to(&self, peers: &[PeerId]) -> bool {
        let report = self.report();
        let sent_before = self.replication.sent.replace(Some(report.clone()));
        let changes = sent_before.as_ref().and_then(|old| report.changes_since(old));
        for &peer in peers {
            let hidden = self.users_hidden_from(peer, &report);
            let has_relevance_changed = self.replication.hidden_users.set(peer, &hidden);
            let message = if sent_before.is_none() {
                ActorMessage::Restore(report.without_users(&hidden))
            } else if has_relevance_changed {
                ActorMessage::Change(report.without_users(&hidden))
            } else if let Some(changes) = &changes {
                ActorMessage::Change(changes.without_users(&hidden))
            } else {
                continue;
            };
            send(&self.network, [peer], &message);
        }

        // Nothing tells when a script's variable changes, or when a user's relevance does.
        let needs_polling = !self.state.borrow().settings.synced_properties.is_empty()
            || report.users().next().is_some();
        if needs_polling {
            self.game.scene_state().publish_queue.polled_actors.borrow_mut().insert(self.id());
        }
        needs_polling
    }

    fn report(&self) -> ActorReport {
        // Getters may change the actions, so the properties are read first.
        let properties = self.read_synced_properties();
        let has_visible_run = |user| {
            let user = self.game.scene_user(user);
            user.is_some_and(|user| matches!(user.rules().public_run(), PublicRun::Visible(..)))
        };
        let name_of = |user: UserId| self.network.name_of(user.0);
        let actions = self.actions().into_iter();
        let actions =
            actions.map(|(_, it)| ActionReport::of(&it.borrow(), has_visible_run, name_of));
        let is_enabled = self.state.borrow().is_enabled;
        ActorReport { is_enabled, actions: actions.collect(), properties }
    }

    fn users_hidden_from(&self, peer: PeerId, report: &ActorReport) -> Vec<String> {
        report.users().filter(|name| !self.network.may_name(name, peer)).cloned().collect()
    }

    /// Tells the clients that an action has succeeded.
    pub(crate) fn send_performed(&self, action: ActionKey, user: UserId) {
        if let Some(user) = self.game.scene_user(user) {
            self.network.note_user(user.requesting_peer());
        }
        let name = self.network.name_of(user.0);
        self.send_signal(action, |action, peer| {
            let user = name.clone().filter(|name| self.network.may_name(name, peer));
            ActorMessage::Performed { action, user }
        });
    }

    pub(crate) fn send_spent(&self, action: ActionKey) {
        self.send_signal(action, |action, _| ActorMessage::Spent { action });
    }

    /// Sends the actor's changes, and then a message that stands for a signal of one of its
    /// actions. `message_for` is given the action's id and a client.
    fn send_signal(&self, key: ActionKey, message_for: impl Fn(Text, PeerId) -> ActorMessage) {
        self.publish();
        let Some(action) = self.game.action(key) else { return };
        // A default action has no node of its own, and so has no signals.
        let is_default_action = key.0 == self.id().0;
        if is_default_action || !action.borrow().is_decided_by_server() {
            return;
        }
        let id = action.borrow().id.clone();
        for peer in self.network.subscribers() {
            send(&self.network, [peer], &message_for(id.clone(), peer));
        }
    }

    /// Tells a user's client that there is no room to get out of a seat.
    pub(crate) fn send_release_refused(&self, key: ActionKey, user: &SceneUser<G>) {
        let client = user.requesting_peer();
        if self.network.subscribers().contains(&client)
            && let Some(action) = self.game.action(key)
            && let Some(user) = self.network.name_of(user.id().0)
        {
            let action = action.borrow().id.clone();
            send(&self.network, [client], &ActorMessage::ReleaseRefused { action, user });
        }
    }

    /// Makes every client free its copy for good, with the nearest `height` ancestors. An actor whose
    /// actions are all local stays on the other machines.
    pub(crate) fn remove_from_clients(&self, holder: ObjectId, height: usize) {
        if self.actions().iter().any(|(_, action)| action.borrow().is_decided_by_server()) {
            self.network.remove_for_good(holder, u8::try_from(height).unwrap_or(u8::MAX));
        }
    }
}

/// These methods are for a client.
impl<G: InteractionScene> SceneActor<G> {
    /// Whether this is a client's copy of an actor that the server has.
    pub fn follows_server(&self) -> bool {
        self.network.role().is_following()
    }

    /// Applies what the server has said of actions and users that were not here at the time.
    pub(crate) fn apply_pending_reports(&self) {
        for report in self.replication.pending_reports.take() {
            self.apply_action_report(report);
        }
        for (key, action) in self.actions() {
            let lacks_users = action.borrow().server_slots.len() > action.borrow().slots.len();
            if lacks_users {
                self.apply_slots(key, &action);
            }
        }
    }

    /// Returns `None` if the message is malformed, or names what this client does not have.
    fn apply_message(&self, bytes: &[u8]) -> Option<()> {
        let game = &self.game;
        let key_of = |id: Text| Some(self.action_with_id(&id)?.0);
        let user_named = |name: String| self.find_user(&name);
        match postcard::from_bytes(bytes).ok()? {
            ActorMessage::Restore(report) => self.apply_report(report, true)?,
            ActorMessage::Change(report) => self.apply_report(report, false)?,
            ActorMessage::Performed { action, user } => {
                let user = user.and_then(user_named).unwrap_or_default();
                game.signal(user, &UserEvent::PerformedOnServer(key_of(action)?));
            }
            ActorMessage::Spent { action } => {
                game.signal(UserId::default(), &UserEvent::Spent(self.id(), key_of(action)?));
            }
            ActorMessage::ReleaseRefused { action, user } => {
                game.signal(user_named(user)?, &UserEvent::ReleaseRefused(key_of(action)?));
            }
        }
        Some(())
    }

    fn apply_report(&self, report: ActorReport, is_restoring: bool) -> Option<()> {
        if !report.actions.iter().all(ActionReport::is_valid) {
            return None;
        }
        let was_restoring = self.is_restoring.replace(is_restoring);
        self.write_synced_properties(&report.properties, true);
        self.state.borrow_mut().is_enabled = report.is_enabled;
        for action in report.actions {
            self.apply_action_report(action);
        }
        self.is_restoring.set(was_restoring);
        self.update_ticking();
        Some(())
    }

    fn apply_action_report(&self, report: ActionReport) {
        let pending = &self.replication.pending_reports;
        pending.borrow_mut().retain(|older| older.id != report.id);
        let Some((key, action)) = self.action_with_id(&report.id) else {
            return pending.borrow_mut().push(report);
        };
        let settings = action.borrow().settings.clone();
        if settings.uses != report.uses || settings.cooldown != report.cooldown {
            self.game.set_limits(key, report.uses, report.cooldown);
        }
        report.apply_state(&mut action.borrow_mut());
        if action.borrow().is_decided_by_server() {
            action.borrow_mut().server_slots = report.slots;
            self.apply_slots(key, &action);
        }
    }

    /// Gives an action those of the server's slots whose users this client has.
    fn apply_slots(&self, key: ActionKey, action: &RcCell<Action>) {
        let find_slot = |slot: &ActionSlot<String>| {
            Some(ActionSlot { user: self.find_user(&slot.user)?, is_kept: slot.is_kept })
        };
        let slots: Vec<_> = action.borrow().server_slots.iter().filter_map(find_slot).collect();
        apply_server_slots(&self.game, key, &slots);
    }

    /// The user that the server has named, if it is part of the running game here.
    fn find_user(&self, name: &str) -> Option<UserId> {
        let user = self.game.scene_user(UserId(self.network.find(name)?))?;
        user.is_in_play().then(|| user.id())
    }
}

impl<G: InteractionScene> Replicated for SceneActor<G> {
    fn filtered_node(&self) -> Option<ObjectId> {
        self.game.host_of(self.id())
    }

    fn role_changed(&self, before: Role) {
        if before == Role::Observer {
            // The server is gone, so the slots that it had told of are freed.
            self.replication.pending_reports.take();
            for (key, action) in self.actions() {
                if action.borrow().is_decided_by_server() {
                    action.borrow_mut().server_slots.clear();
                    self.apply_slots(key, &action);
                }
            }
        }
        for top in self.replication.postponed_removals.take() {
            if self.game.tree().exists(top) {
                removals::remove_for_load(&self.game, top);
            }
        }
    }

    fn subscribed(&self, peer: PeerId) {
        // The others are brought up to date first, so that one remembered state holds for all.
        self.publish_to(&other_subscribers(&self.network, peer));
        let Some(report) = self.replication.sent.borrow().clone() else { return };
        let hidden = self.users_hidden_from(peer, &report);
        self.replication.hidden_users.set(peer, &hidden);
        send(&self.network, [peer], &ActorMessage::Restore(report.without_users(&hidden)));
    }

    fn unsubscribed(&self, peer: PeerId) {
        self.replication.hidden_users.set(peer, &[]);
    }

    fn receive(&self, sender: PeerId, message: &[u8]) -> bool {
        sender == SERVER && self.apply_message(message).is_some()
    }

    fn catch_up(&self, messages: &[(f32, &[u8])]) {
        let mut outcome = ActorReport::default();
        for (age, message) in messages {
            if let Ok(ActorMessage::Restore(report) | ActorMessage::Change(report)) =
                postcard::from_bytes(message)
            {
                outcome.update(report, *age);
            }
        }
        self.apply_report(outcome, true);
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn removed(&self, ancestors: u8) {
        let tree = self.game.tree();
        let top = tree.ancestry(self.id().0).nth(ancestors.into());
        if let Some(top) = top.filter(|top| tree.exists(*top) && !tree.is_viewport(*top)) {
            removals::remove(&self.game, top);
        }
    }
}
