//! An actor's mail, all of it from the server: its state, and the successes of its actions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_interaction::{
    ActionKey, ActionReport, Authority, Glimpse, Slot, Text, UserId, adopt_slots,
};
use serde::{Deserialize, Serialize};

use super::{TOUCHED, WATCHED, names, post};
use crate::interaction::classes::NsInteractionAction;
use crate::interaction::game::Game;
use crate::interaction::links::{ActionLink, ActorLink, UserLink};
use crate::interaction::registry::{self, object};
use crate::interaction::{events, removals, saving, seats};
use crate::network;
use crate::network::NodeHandle;
use crate::support::ids::object_id;
use crate::support::tree::lineage;
use ns_core::SERVER;
use ns_net::NetworkHandle;
use ns_net::Replicated;
use ns_net::Role;
use ns_net::SyncMode;

/// An actor's state, or the part of it that has changed.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    is_enabled: bool,
    actions: Vec<ActionReport<String>>,
    properties: Vec<(String, Vec<u8>)>,
}

impl State {
    fn users(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().flat_map(|action| &action.users).map(|(name, _)| name)
    }

    fn without_users(&self, hidden: &[String]) -> Self {
        let mut state = self.clone();
        for action in &mut state.actions {
            action.users.retain(|(name, _)| !hidden.contains(name));
        }
        state
    }

    /// What someone who knows `known` has yet to hear.
    fn news_since(&self, known: &Self) -> Option<Self> {
        let is_new = |it: &&ActionReport<_>| !known.actions.iter().any(|old| old.foretells(it));
        let properties = self.properties.iter().filter(|it| !known.properties.contains(it));
        let news = Self {
            is_enabled: self.is_enabled,
            actions: self.actions.iter().filter(is_new).cloned().collect(),
            properties: properties.cloned().collect(),
        };
        let is_empty = news.actions.is_empty() && news.properties.is_empty();
        (!is_empty || self.is_enabled != known.is_enabled).then_some(news)
    }
}

#[derive(Serialize, Deserialize)]
enum Mail {
    /// For a new copy, and after a load.
    Restore(State),
    Change(State),
    /// An action's id, and its user.
    Performed(Text, Option<String>),
    Spent(Text),
    /// An action's id, and the user who has no room to get out of its seat.
    ReleaseRefused(Text, String),
}

#[derive(Default)]
pub struct ActorNetwork {
    pub link: NetworkHandle,
    /// On the server: what the clients know. With none, they are told everything again.
    known: RefCell<Option<State>>,
    /// On the server: the users that each client has not been told of, as they are not relevant to it.
    hidden_users: RefCell<BTreeMap<i32, Vec<String>>>,
    /// On a client: reports of actions that it does not have yet.
    unclaimed: RefCell<Vec<ActionReport<String>>>,
    /// On a client: the branches that a load has removed, until it is known whether the server has
    /// this actor.
    postponed_removals: RefCell<Vec<u64>>,
}

impl ActorLink {
    pub fn go_online(self: &Rc<Self>, node: &Gd<Node>) {
        let replica: Weak<Self> = Rc::downgrade(self);
        self.network.link.enter_tree(node, replica, SyncMode::Messages);
    }

    /// Has it looked at for changes at the end of this tick.
    pub fn touch(&self) {
        if !self.network.link.subscribers().is_empty() {
            TOUCHED.with_borrow_mut(|touched| touched.insert(self.node.number()));
        }
    }

    /// The same after a load, of which clients are to know that it is one.
    pub fn touch_all(&self) {
        self.network.known.take();
        self.touch();
    }

    /// Mails what has changed. Returns whether it must take turns, to notice further changes.
    pub fn publish(&self) -> bool {
        let peers = self.network.link.subscribers();
        !peers.is_empty() && self.publish_to(peers)
    }

    /// Tells the clients that an action has succeeded.
    pub fn send_performed(&self, action: ActionKey, user: UserId) {
        let link = &self.network.link;
        registry::user(user.0).inspect(|user| link.note_user(user.sender()));
        let name = names::name(link, user.0);
        self.send_event(action, |id, peer| {
            Mail::Performed(id, name.clone().filter(|name| link.may_name(name, peer)))
        });
    }

    pub fn send_spent(&self, action: ActionKey) {
        self.send_event(action, |id, _| Mail::Spent(id));
    }

    /// Tells a user's client that there is no room to get out of a seat.
    pub fn send_release_refused(&self, action: ActionKey, user: &UserLink) {
        let link = &self.network.link;
        let client = link.subscribers().into_iter().find(|peer| *peer == user.sender());
        if let Some((action, name)) = registry::action(action.0).zip(names::name(link, user.id().0))
        {
            let id = action.state.borrow().id.clone();
            post(link, client, &Mail::ReleaseRefused(id, name));
        }
    }

    /// Has every copy go for good, unless all that was done with it concerned one screen. With it
    /// go its nearest `height` ancestors.
    pub fn bury(&self, holder: &Gd<Node>, height: usize) {
        if self.actions().iter().any(|action| action.is_shared()) {
            self.network
                .link
                .remove_for_good(object_id(holder), u8::try_from(height).unwrap_or(u8::MAX));
        }
    }

    /// On a client: warns if the server cannot know which actor a request means.
    pub(super) fn check_shared(&self) {
        let node = self.node.get::<Node>().filter(|_| self.network.link.role() == Role::Authority);
        if let Some(node) = node {
            let message = "the server has no actor at this path, so it refuses every request: name \
                           the nodes alike on all peers, or use AUTHORITY_LOCAL";
            self.once.warning("unshared", &node, message);
        }
    }

    /// Whether it is a client's copy of an actor that the server has.
    pub fn follows_server(&self) -> bool {
        self.network.link.role().is_following()
    }

    /// Warns once that `call` cannot load the state of this copy.
    pub fn warn_of_refused_load(&self, call: &str) {
        if let Some(node) = self.node.get::<Node>() {
            network::warn_of_server_call(&self.once, &node, call, "call it on the server");
        }
    }

    /// Puts off a load's removal of the branch `top`, if the server has yet to say whether it has
    /// this actor. Returns whether it did.
    pub fn postpone_removal(&self, top: &Gd<Node>) -> bool {
        let is_waiting = self.network.link.role() == Role::Waiting;
        if is_waiting {
            self.network.postponed_removals.borrow_mut().push(registry::number(top));
        }
        is_waiting
    }

    /// On a client: takes on what was said of actions and users before they were here.
    pub fn catch_up(&self) {
        self.network.unclaimed.take().into_iter().for_each(|report| self.adopt_action(report));
        for action in self.actions().iter() {
            let count = action.named_users.borrow().len();
            if count > action.state.borrow().slots.len() {
                self.adopt_users(action);
            }
        }
    }

    fn publish_to(&self, peers: Vec<i32>) -> bool {
        let (link, state) = (&self.network.link, self.public_state());
        let known = self.network.known.replace(Some(state.clone()));
        let news = known.map(|known| state.news_since(&known));
        for peer in peers {
            let (hidden, has_changed) = self.update_hidden_users(&state, peer);
            let mail = match &news {
                None => Mail::Restore(state.without_users(&hidden)),
                Some(_) if has_changed => Mail::Change(state.without_users(&hidden)),
                Some(Some(news)) => Mail::Change(news.without_users(&hidden)),
                Some(None) => continue,
            };
            post(link, [peer], &mail);
        }
        // Nothing tells when a user ceases to be relevant to a client.
        let takes_turns = !self.state.borrow().settings.synced_properties.is_empty()
            || state.users().next().is_some();
        if takes_turns {
            WATCHED.with_borrow_mut(|watched| watched.insert(self.node.number()));
        }
        takes_turns
    }

    /// The users in `state` that are not relevant to `peer`, and whether they are others than before.
    fn update_hidden_users(&self, state: &State, peer: i32) -> (Vec<String>, bool) {
        let is_hidden = |name: &&String| !self.network.link.may_name(name, peer);
        let hidden: Vec<_> = state.users().filter(is_hidden).cloned().collect();
        let mut all = self.network.hidden_users.borrow_mut();
        let before =
            if hidden.is_empty() { all.remove(&peer) } else { all.insert(peer, hidden.clone()) };
        let has_changed = before.unwrap_or_default() != hidden;
        (hidden, has_changed)
    }

    fn public_state(&self) -> State {
        let is_shown = |user: UserId| {
            registry::user(user.0)
                .is_some_and(|it| matches!(it.rules().glimpse(), Glimpse::Shown(..)))
        };
        let name = |user: UserId| names::name(&self.network.link, user.0);
        let report = |it: &Rc<ActionLink>| ActionReport::of(&it.state.borrow(), is_shown, name);
        let properties = saving::synced_values(self);
        let actions = self.actions().iter().map(report).collect();
        State { is_enabled: self.state.borrow().is_enabled, actions, properties }
    }

    /// A default action has no signals, so nothing is said of it but its state.
    fn send_event(&self, action: ActionKey, mail: impl Fn(Text, i32) -> Mail) {
        self.publish();
        let peers = self.network.link.subscribers();
        let has_signals = || object::<NsInteractionAction>(action.0).is_some();
        let action = registry::action(action.0).filter(|it| !peers.is_empty() && it.is_shared());
        if let Some(action) = action.filter(|_| has_signals()) {
            let id = action.state.borrow().id.clone();
            for peer in peers {
                post(&self.network.link, [peer], &mail(id.clone(), peer));
            }
        }
    }

    fn read_mail(&self, mail: &[u8]) -> Option<()> {
        match postcard::from_bytes::<Mail>(mail).ok()? {
            Mail::Restore(state) => self.adopt(state, true)?,
            Mail::Change(state) => self.adopt(state, false)?,
            Mail::Performed(id, user) => {
                let user = user.and_then(|name| names::find_user(&self.network.link, &name));
                let pawn = user.map(events::pawn).unwrap_or_default();
                events::emit_on_action(self.action(&id)?.key(), "performed", &[pawn]);
            }
            Mail::Spent(id) => events::emit_on_action(self.action(&id)?.key(), "spent", &[]),
            Mail::ReleaseRefused(id, user) => {
                let user = registry::user(names::find_user(&self.network.link, &user)?.0)?;
                seats::report_refused_release(&user, self.action(&id)?.key());
            }
        }
        Some(())
    }

    fn adopt(&self, mut state: State, is_restoring: bool) -> Option<()> {
        if !state.actions.iter().all(ActionReport::is_sound) {
            return None;
        }
        let was_restoring = self.is_restoring.replace(is_restoring);
        if !state.properties.is_empty() {
            let own = saving::synced_values(self);
            state.properties.retain(|property| !own.contains(property));
            saving::set_synced_values(self, &state.properties);
        }
        self.state.borrow_mut().is_enabled = state.is_enabled;
        state.actions.into_iter().for_each(|report| self.adopt_action(report));
        self.is_restoring.set(was_restoring);
        registry::actor(self.node.number())?.update_stepping();
        Some(())
    }

    fn adopt_action(&self, report: ActionReport<String>) {
        self.network.unclaimed.borrow_mut().retain(|older| older.id != report.id);
        let Some(action) = self.action(&report.id) else {
            return self.network.unclaimed.borrow_mut().push(report);
        };
        let settings = action.state.borrow().settings.clone();
        if (settings.uses, settings.cooldown) != (report.uses, report.cooldown)
            && let Some(mut node) = action.node.get::<NsInteractionAction>()
        {
            node.set("uses", &report.uses.to_variant());
            node.set("cooldown", &report.cooldown.to_variant());
        }
        report.apply(&mut action.state.borrow_mut());
        if action.state.borrow().settings.authority == Authority::Server {
            action.named_users.replace(report.users);
            self.adopt_users(&action);
        }
    }

    fn adopt_users(&self, action: &ActionLink) {
        let slot = |(name, is_kept): &(String, bool)| {
            Some(Slot { user: names::find_user(&self.network.link, name)?, is_kept: *is_kept })
        };
        let slots: Vec<_> = action.named_users.borrow().iter().filter_map(slot).collect();
        adopt_slots(&Game, action.key(), &slots);
    }
}

impl Replicated for ActorLink {
    /// With the server go the runs and the seats that it had told of.
    fn role_changed(&self, before: Role) {
        if before == Role::Observer {
            self.network.unclaimed.take();
            for action in self.actions().iter().filter(|action| action.is_shared()) {
                action.named_users.take();
                self.adopt_users(action);
            }
        }
        for top in self.network.postponed_removals.take().into_iter().filter_map(object) {
            removals::remove_for_load(&top);
        }
    }

    fn subscribed(&self, peer: i32) {
        let link = &self.network.link;
        self.publish_to(link.subscribers().into_iter().filter(|it| *it != peer).collect());
        let known = self.network.known.borrow().clone();
        if let Some(state) = known {
            let (hidden, _) = self.update_hidden_users(&state, peer);
            post(link, [peer], &Mail::Restore(state.without_users(&hidden)));
        }
    }

    fn unsubscribed(&self, peer: i32) {
        self.network.hidden_users.borrow_mut().remove(&peer);
    }

    fn filtered_node(&self) -> Option<ns_core::ObjectId> {
        Some(object_id(&self.host()?))
    }

    fn receive(&self, sender: i32, mail: &[u8]) -> bool {
        sender == SERVER && self.read_mail(mail).is_some()
    }

    fn removed(&self, height: u8) {
        let top = lineage(self.node.get()).nth(height.into());
        top.filter(|top| !top.is_class("Viewport")).inspect(removals::remove);
    }
}
