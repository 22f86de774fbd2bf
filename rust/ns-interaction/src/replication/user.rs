//! Replicates a user: someone who uses things. The [crate's glossary](crate) explains the terms.
//!
//! | From | To | What |
//! |---|---|---|
//! | The controlling client | The server | [`Request`]s |
//! | The server | The controlling client | Reports on its runs, and verdicts on its offers |
//! | The server | The other clients | The [`PublicRun`] |
//! | The server | Every client | The [`ReplicatedSettings`] and the ignore list |

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::{ObjectId, PeerId, SERVER, Tick};
use ns_net::level::Saveable;
use ns_net::{Controller, Replicated, Role};
use serde::{Deserialize, Serialize};

use super::{NamesByPeer, TargetName, other_subscribers, send};
use crate::user::ReplicatedMode;
use crate::{
    ActorId, InteractionScene, PublicRun, Refusal, Request, SceneUser, Target, Text, UserReport,
};

/// Nothing tells when an ignored node arrives on a client or becomes relevant to it. So the ignore
/// list is looked at again this often, in ticks.
const IGNORE_LIST_PERIOD: Tick = 30;

/// The settings of a user that the server decides for every peer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct ReplicatedSettings {
    controller: PeerId,
    mode: ReplicatedMode,
    tags: Vec<Text>,
    sight_mask: u32,
}

/// A message from the server to a user's copy.
#[derive(Serialize, Deserialize)]
enum UserMessage {
    Settings(ReplicatedSettings),
    /// The names of the ignored nodes that are relevant to the client.
    IgnoreList(Vec<String>),
    Report(UserReport<TargetName>),
}

/// What a user keeps in order to be replicated. All but the last field are for the server.
#[derive(Default)]
pub(crate) struct UserReplication {
    /// The peer that gets the reports on the user's runs.
    client: Cell<PeerId>,
    /// The peer that got those reports before.
    former_client: Cell<PeerId>,
    sent_settings: RefCell<Option<ReplicatedSettings>>,
    sent_public_run: RefCell<PublicRun>,
    /// The whole ignore list, as it was when it was last sent.
    sent_ignore_list: RefCell<Vec<ObjectId>>,
    /// The part of the ignore list that each client was sent.
    sent_ignored_names: NamesByPeer,
    /// The targets whose verdicts were left out, since they are not relevant to the client.
    withheld_targets: RefCell<Vec<Target>>,
    /// On a client: the server's ignore list, while some of its nodes are not here.
    pending_ignore_list: RefCell<Option<Vec<String>>>,
}

/// These methods send the server's state and take in requests. A client has no subscribers, so there they
/// send nothing, and only keep its own copy in order.
impl<G: InteractionScene> SceneUser<G> {
    /// Queues the user, so that [`Self::publish`] is called on each tick until it returns false.
    pub(crate) fn queue_for_publishing(&self) {
        self.game.scene_state().publish_queue.users.borrow_mut().insert(self.id());
    }

    /// Sends the clients what has changed. Returns whether any client has a copy of the user.
    pub(super) fn publish(&self) -> bool {
        // A user that is outside the tree at the end of a tick was removed, not reparented. If
        // it is a client's, no answer from the server can reach it.
        if !self.state.borrow().is_in_world {
            self.rules().forget_server(&Refusal::UserGone);
        }
        let peers = self.network.subscribers();
        if !peers.is_empty() {
            self.publish_to(&peers);
        }
        !peers.is_empty()
    }

    fn publish_to(&self, peers: &[PeerId]) {
        let client = self.replication.client.get();
        self.publish_settings(peers);
        self.publish_ignore_list(peers);
        self.publish_public_run(peers.iter().copied().filter(|peer| *peer != client));
        if peers.contains(&client) {
            self.publish_reports(client);
        }
    }

    fn publish_settings(&self, peers: &[PeerId]) {
        let settings = self.replicated_settings();
        if self.replication.sent_settings.borrow().as_ref() != Some(&settings) {
            self.replication.sent_settings.replace(Some(settings.clone()));
            send(&self.network, peers.iter().copied(), &UserMessage::Settings(settings));
        }
    }

    fn replicated_settings(&self) -> ReplicatedSettings {
        let user = self.state.borrow();
        ReplicatedSettings {
            controller: self.controller.get().peer(),
            mode: user.replicated_mode(),
            tags: user.settings.tags.clone(),
            sight_mask: user.settings.sight_mask,
        }
    }

    fn publish_ignore_list(&self, peers: &[PeerId]) {
        let list = self.game.ignore_list(self.id());
        let is_recheck_due = !list.is_empty() && self.is_ignore_list_tick();
        if *self.replication.sent_ignore_list.borrow() == list && !is_recheck_due {
            return;
        }
        self.replication.sent_ignore_list.replace(list);
        for &peer in peers {
            let names = self.ignored_names_for(peer);
            if self.replication.sent_ignored_names.set(peer, &names) {
                send(&self.network, [peer], &UserMessage::IgnoreList(names));
            }
        }
    }

    /// The names of the ignored nodes that are relevant to a client.
    fn ignored_names_for(&self, peer: PeerId) -> Vec<String> {
        let nodes = self.game.ignore_list(self.id()).into_iter();
        let names = nodes.filter_map(|node| self.network.name_of(node));
        names.filter(|name| self.network.may_name(name, peer)).collect()
    }

    fn is_ignore_list_tick(&self) -> bool {
        self.game.tree().tick().is_multiple_of(IGNORE_LIST_PERIOD)
    }

    fn publish_public_run(&self, peers: impl Iterator<Item = PeerId>) {
        let public_run = self.rules().public_run();
        if self.replication.sent_public_run.borrow().extrapolates_to(&public_run) {
            return;
        }
        self.replication.sent_public_run.replace(public_run.clone());
        self.send_report(peers, UserReport::PublicRun(public_run));
        // The user's slot at the action is as public as its run, so the actor's report may differ
        // too.
        let target = self.rules().run().and_then(|run| run.borrow().target);
        if let Some(actor) = target.and_then(|target| self.game.scene_actor(ActorId(target))) {
            actor.mark_changed();
        }
    }

    /// Tells the user's client of its run, and of the verdicts on the targets that are relevant to
    /// it.
    fn publish_reports(&self, client: PeerId) {
        let withheld_targets = &self.replication.withheld_targets;
        let is_relevant = |target: Target| {
            !self.network.limits_relevance()
                || TargetName::of(&self.network, target)
                    .is_none_or(|name| self.network.may_name(&name.actor, client))
        };
        let withheld_before = withheld_targets.borrow().clone();
        if withheld_before.into_iter().any(is_relevant) {
            withheld_targets.take();
            self.rules().forget_sent_reports();
        }
        for mut report in self.rules().new_reports() {
            if let UserReport::Verdicts(verdicts) = &mut report {
                let withheld = verdicts.extract_if(.., |verdict| !is_relevant(verdict.target));
                withheld_targets.replace(withheld.map(|verdict| verdict.target).collect());
            }
            self.send_report([client], report);
        }
    }

    /// Tells the user's client how a run has ended.
    pub(crate) fn send_ending(&self, run: &G::Run) {
        let client = self.replication.client.get();
        if self.network.subscribers().contains(&client)
            && let Some(report) = self.rules().report_on(run)
        {
            self.send_report([client], report);
        }
    }

    /// Redirects the reports on the user's runs to whoever controls it now.
    pub(crate) fn update_reported_client(&self) {
        let client = self.requesting_peer();
        let former = self.replication.client.replace(client);
        if former == client {
            return;
        }
        self.replication.former_client.set(former);
        self.network.reveal_if_relevant(client);
        self.rules().forget_sent_reports();
        self.send_report([former], UserReport::ControlLost);
        self.send_report([former], UserReport::PublicRun(self.rules().public_run()));
        self.send_report([client], UserReport::PublicRun(PublicRun::Idle));
    }

    fn send_report(&self, peers: impl IntoIterator<Item = PeerId>, report: UserReport) {
        // A change of controller is handled on clients too, which must send the server no report.
        let clients = peers.into_iter().filter(|peer| *peer != SERVER);
        let named = report.map_targets(|target| TargetName::of(&self.network, target));
        send(&self.network, clients, &UserMessage::Report(named));
    }

    /// Queues a client's request. Returns false if it is malformed, or is not that client's to
    /// make.
    fn receive_request(&self, sender: PeerId, bytes: &[u8]) -> bool {
        let Ok(request) = postcard::from_bytes::<Request<TargetName>>(bytes) else { return false };
        if !request.is_valid() {
            return false;
        }
        self.update_controller();
        if sender != self.requesting_peer() {
            // The request may have been on its way when the controller changed. It is then dropped,
            // but its sender has done nothing wrong.
            return sender == self.replication.former_client.get();
        }
        let find = |name: TargetName| name.find(&self.game, &self.network).unwrap_or(Target::GONE);
        self.rules().enqueue(request.map_targets(find))
    }
}

/// These methods are for a client.
impl<G: InteractionScene> SceneUser<G> {
    pub(crate) fn send_request(&self, request: Request) {
        if let Request::Start { target, .. } = &request
            && let Some(actor) = self.game.scene_actor(target.actor)
            && actor.network.role() == Role::Authority
        {
            self.game.warn_of_unreplicated(target.actor);
        }
        let name_of = |target| TargetName::of(&self.network, target).unwrap_or_default();
        send(&self.network, [SERVER], &request.map_targets(name_of));
    }

    /// Looks again for the nodes of the server's ignore list that were not here before.
    pub(crate) fn retry_ignore_list(&self) {
        let pending = &self.replication.pending_ignore_list;
        if pending.borrow().is_some() && self.is_ignore_list_tick() {
            self.apply_ignore_list(pending.take().unwrap_or_default());
        }
    }

    /// Returns `None` if the message is malformed.
    fn apply_message(&self, bytes: &[u8]) -> Option<()> {
        match postcard::from_bytes(bytes).ok()? {
            UserMessage::Settings(settings) => self.apply_settings(&settings)?,
            UserMessage::IgnoreList(names) => self.apply_ignore_list(names),
            UserMessage::Report(report) if report.is_valid() => {
                let report = report.map_targets(|name| name.find(&self.game, &self.network));
                self.rules().receive_report(report);
            }
            UserMessage::Report(_) => return None,
        }
        Some(())
    }

    fn apply_settings(&self, settings: &ReplicatedSettings) -> Option<()> {
        self.controller.set(Controller::new(settings.controller.into()).ok()?);
        self.update_controller();
        let own = self.replicated_settings();
        if own.tags != settings.tags {
            self.game.set_tags(self.id(), &settings.tags);
        }
        if own.sight_mask != settings.sight_mask {
            self.game.set_sight_mask(self.id(), settings.sight_mask);
        }
        self.rules().apply_server_mode(settings.mode);
        Some(())
    }

    fn apply_ignore_list(&self, names: Vec<String>) {
        let nodes: Vec<_> = names.iter().filter_map(|name| self.network.find(name)).collect();
        let lacks_some = nodes.len() < names.len();
        self.replication.pending_ignore_list.replace(lacks_some.then_some(names));
        if nodes != self.game.ignore_list(self.id()) {
            self.game.set_ignore_list(self.id(), &nodes);
        }
    }
}

impl<G: InteractionScene> Replicated for SceneUser<G> {
    fn requesting_peer(&self) -> Option<PeerId> {
        Some(Self::requesting_peer(self))
    }

    fn filtered_node(&self) -> Option<ObjectId> {
        self.game.tree().exists(self.pawn()).then(|| self.pawn())
    }

    /// A player must know of the actors in whose seats it sits.
    fn dependencies(&self) -> Vec<ObjectId> {
        let seats = self.state.borrow().seats.clone();
        seats.into_iter().filter_map(|seat| Some(self.game.actor_of_action(seat)?.id().0)).collect()
    }

    fn role_changed(&self, before: Role) {
        if before == Role::Observer {
            self.replication.pending_ignore_list.take();
            self.rules().forget_server(&Refusal::NoAnswer);
        }
        // A user that is hidden from this client is not this client's, whatever it was last told.
        let is_controller_explicit = self.controller.get() != Controller::AUTHORITY;
        if self.network.role() == Role::Hidden
            && is_controller_explicit
            && self.role().is_controller
        {
            self.controller.set(Controller::NOBODY);
            self.update_controller();
        }
    }

    fn subscribed(&self, peer: PeerId) {
        self.queue_for_publishing();
        self.update_controller();
        // The others are brought up to date first. Otherwise the new client would have another
        // state than the remembered one, and would miss a change back to that.
        self.publish_to(&other_subscribers(&self.network, peer));
        send(&self.network, [peer], &UserMessage::Settings(self.replicated_settings()));
        let ignored_names = self.ignored_names_for(peer);
        self.replication.sent_ignored_names.set(peer, &ignored_names);
        send(&self.network, [peer], &UserMessage::IgnoreList(ignored_names));
        if peer == self.replication.client.get() {
            self.rules().forget_sent_reports();
        } else {
            self.send_report([peer], UserReport::PublicRun(self.rules().public_run()));
        }
    }

    /// A player's run ends with its copy. Its seats are kept, since it may only be reloading its
    /// level.
    fn unsubscribed(&self, peer: PeerId) {
        self.replication.sent_ignored_names.set(peer, &[]);
        if peer == Self::requesting_peer(self) {
            self.rules().reset_controller();
        }
    }

    fn peer_disconnected(&self, peer: PeerId) {
        if peer == Self::requesting_peer(self) {
            self.rules().vacate_all();
        }
    }

    fn catch_up(&self, messages: &[(f32, &[u8])]) {
        let mut settings = None;
        let mut ignored_names = Vec::new();
        let mut public_run = PublicRun::Idle;
        for (age, message) in messages {
            match postcard::from_bytes(message) {
                Ok(UserMessage::Settings(newer)) => settings = Some(newer),
                Ok(UserMessage::IgnoreList(newer)) => ignored_names = newer,
                Ok(UserMessage::Report(report)) if report.is_valid() => {
                    if let UserReport::PublicRun(newer) = report {
                        public_run = newer.aged(*age);
                    }
                }
                _ => {}
            }
        }
        if let Some(settings) = settings {
            self.apply_settings(&settings);
        }
        self.apply_ignore_list(ignored_names);
        self.rules().receive_report(UserReport::PublicRun(public_run));
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn receive(&self, sender: PeerId, message: &[u8]) -> bool {
        if sender == SERVER {
            self.apply_message(message).is_some()
        } else {
            self.receive_request(sender, message)
        }
    }
}
