//! An actor's mail, all of it from the server: its state, and the successes of its actions.

use std::cell::RefCell;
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
use crate::network::{Link, Replica, Role, SERVER, Traffic};
use crate::support::tree::lineage;

/// An actor's state, or the part of it that has changed.
#[derive(Serialize, Deserialize)]
struct State {
    is_enabled: bool,
    actions: Vec<ActionReport<String>>,
    properties: Vec<(String, Vec<u8>)>,
}

impl State {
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

/// `S` is a state, or a reference to one.
#[derive(Serialize, Deserialize)]
enum Mail<S = State> {
    /// For a new copy, and after a load.
    Restore(S),
    Change(S),
    /// An action's id, and its user.
    Performed(Text, Option<String>),
    Spent(Text),
    /// An action's id, and the user who has no room to get out of its seat.
    ReleaseRefused(Text, String),
}

#[derive(Default)]
pub struct ActorNetwork {
    pub link: Link,
    /// On the server: what the clients know. With none, they are told everything again.
    known: RefCell<Option<State>>,
    /// On a client: reports of actions that it does not have yet.
    unclaimed: RefCell<Vec<ActionReport<String>>>,
}

impl ActorLink {
    pub fn go_online(self: &Rc<Self>, node: &Gd<Node>) {
        let replica: Weak<Self> = Rc::downgrade(self);
        self.network.link.enter(node, replica, Traffic::Mail);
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
        self.send_event(action, |id| Mail::Performed(id, names::name(&self.network.link, user.0)));
    }

    pub fn send_spent(&self, action: ActionKey) {
        self.send_event(action, Mail::Spent);
    }

    /// Tells a user's client that there is no room to get out of a seat.
    pub fn send_release_refused(&self, action: ActionKey, user: &UserLink) {
        let link = &self.network.link;
        let client = link.subscribers().into_iter().find(|peer| *peer == user.sender());
        if let Some((action, name)) = registry::action(action.0).zip(names::name(link, user.id().0))
        {
            let id = action.state.borrow().id.clone();
            post(link, client, &Mail::<State>::ReleaseRefused(id, name));
        }
    }

    /// Has every copy go for good, unless all that was done with it concerned one screen. With it
    /// go its nearest `height` ancestors.
    pub fn bury(&self, holder: &Gd<Node>, height: usize) {
        if self.actions().iter().any(|action| action.is_shared()) {
            self.network.link.bury(holder, u8::try_from(height).unwrap_or(u8::MAX));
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
        match self.network.known.take().map(|known| state.news_since(&known)) {
            None => post(link, peers, &Mail::Restore(&state)),
            Some(Some(news)) => post(link, peers, &Mail::Change(news)),
            Some(None) => {}
        }
        self.network.known.replace(Some(state));
        let takes_turns = !self.state.borrow().settings.synced_properties.is_empty();
        if takes_turns {
            WATCHED.with_borrow_mut(|watched| watched.insert(self.node.number()));
        }
        takes_turns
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
    fn send_event(&self, action: ActionKey, mail: impl FnOnce(Text) -> Mail) {
        self.publish();
        let peers = self.network.link.subscribers();
        let has_signals = || object::<NsInteractionAction>(action.0).is_some();
        let action = registry::action(action.0).filter(|it| !peers.is_empty() && it.is_shared());
        if let Some(action) = action.filter(|_| has_signals()) {
            let id = action.state.borrow().id.clone();
            post(&self.network.link, peers, &mail(id));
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

impl Replica for ActorLink {
    /// With the server go the runs and the seats that it had told of.
    fn role_changed(&self, before: Role) {
        if before == Role::Observer {
            self.network.unclaimed.take();
            for action in self.actions().iter().filter(|action| action.is_shared()) {
                action.named_users.take();
                self.adopt_users(action);
            }
        }
    }

    fn subscribed(&self, peer: i32) {
        let link = &self.network.link;
        self.publish_to(link.subscribers().into_iter().filter(|it| *it != peer).collect());
        if let Some(state) = &*self.network.known.borrow() {
            post(link, [peer], &Mail::Restore(state));
        }
    }

    fn receive(&self, sender: i32, mail: &[u8]) -> bool {
        sender == SERVER && self.read_mail(mail).is_some()
    }

    fn buried(&self, height: u8) {
        let top = lineage(self.node.get()).nth(height.into());
        top.filter(|top| !top.is_class("Viewport")).inspect(removals::remove);
    }
}
