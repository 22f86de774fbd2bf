//! A component's mail: requests up; its standing, its runs and glimpses of them down.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_interaction::{Decree, Glimpse, Refusal, Report, Request, Target};
use serde::{Deserialize, Serialize};

use super::names::{self, TargetName};
use super::{USERS, post};
use crate::interaction::links::{RunHandle, UserLink};
use crate::interaction::registry::{self, GONE_TARGET, number};
use crate::network;
use crate::network::NodeHandle;
use crate::support::ids::object_id;
use ns_core::SERVER;
use ns_net::Controller;
use ns_net::NetworkHandle;
use ns_net::Replicated;
use ns_net::Role;
use ns_net::SyncMode;

/// An ignored node that a client does not have is looked for again this often, in ticks.
const LOOK_UP_PERIOD: u32 = 30;

/// What all peers know of a component, but for its ignore list.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Standing {
    controller: i32,
    decree: Decree,
    tags: Vec<String>,
    sight_mask: u32,
}

#[derive(Serialize, Deserialize)]
enum Mail {
    Standing(Standing),
    Ignored(Vec<String>),
    Report(Report<TargetName>),
}

#[derive(Default)]
pub struct UserNetwork {
    pub link: NetworkHandle,
    /// On the server: the peer that hears of its runs, and the one before it.
    client: Cell<i32>,
    former_client: Cell<i32>,
    /// On the server: what the clients know.
    standing: RefCell<Option<Standing>>,
    ignored: RefCell<Vec<u64>>,
    glimpse: RefCell<Glimpse>,
    /// On the server: the part of the ignore list that each client knows, unless that is empty.
    told_ignored: RefCell<BTreeMap<i32, Vec<String>>>,
    /// On the server: the targets whose verdicts were left out, as they are not relevant to the client.
    unjudged: RefCell<Vec<Target>>,
    /// On a client: the server's ignore list, while some of it is not here.
    wanted: RefCell<Option<Vec<String>>>,
}

impl UserLink {
    pub fn go_online(self: &Rc<Self>, node: &Gd<Node>) {
        let replica: Weak<Self> = Rc::downgrade(self);
        self.network.link.enter_tree(node, replica, SyncMode::Messages);
        self.hand_over();
    }

    pub fn go_offline(&self) {
        self.network.link.exit();
        USERS.with_borrow_mut(|users| users.insert(self.node.number()));
    }

    /// On a client: mails a request to the server.
    pub fn send_request(&self, request: Request) {
        let link = &self.network.link;
        if let Request::Start { target, .. } = &request {
            registry::actor(target.actor.0).inspect(|actor| actor.check_shared());
        }
        post(link, [SERVER], &request.renamed(|it| TargetName::of(link, it).unwrap_or_default()));
    }

    /// On the server: tells the user's client how a run has ended.
    pub fn send_ending(&self, run: &RunHandle) {
        if self.network.link.subscribers().contains(&self.network.client.get())
            && let Some(report) = self.rules().report(run)
        {
            self.send_report([self.network.client.get()], Report::Run(report));
        }
    }

    /// On the server: turns the reports to whoever controls the user now.
    pub fn hand_over(&self) {
        let (network, client) = (&self.network, self.sender());
        let former = network.client.replace(client);
        if former != client {
            network.former_client.set(former);
            network.link.reveal_if_relevant(client);
            self.rules().forget_news();
            self.send_report([former], Report::Dismissed);
            self.send_report([former], Report::Glimpse(self.rules().glimpse()));
            self.send_report([client], Report::Glimpse(Glimpse::Idle));
        }
    }

    /// Mails what has changed. Returns whether there is anyone to tell.
    pub(super) fn publish(&self) -> bool {
        let (network, rules) = (&self.network, self.rules());
        // It did not just change its parent, so no answer can reach it.
        if !self.state.borrow().is_present {
            rules.lose_server(&Refusal::UserGone);
        }
        let peers = network.link.subscribers();
        let has_peers = !peers.is_empty();
        if has_peers {
            self.publish_to(peers);
        }
        has_peers
    }

    fn publish_to(&self, peers: Vec<i32>) {
        let (network, rules, client) = (&self.network, self.rules(), self.network.client.get());
        let (standing, ignored, glimpse) = (self.standing(), self.listed(), rules.glimpse());
        if network.standing.borrow().as_ref() != Some(&standing) {
            network.standing.replace(Some(standing.clone()));
            post(&network.link, peers.clone(), &Mail::Standing(standing));
        }
        // Nothing tells when an ignored node becomes relevant to a client.
        let is_due = !ignored.is_empty() && network::now().is_multiple_of(LOOK_UP_PERIOD);
        if *network.ignored.borrow() != ignored || is_due {
            network.ignored.replace(ignored);
            for peer in &peers {
                if let (names, true) = self.update_told_ignored(*peer) {
                    post(&network.link, [*peer], &Mail::Ignored(names));
                }
            }
        }
        if !network.glimpse.borrow().foretells(&glimpse) {
            network.glimpse.replace(glimpse.clone());
            let others = peers.iter().copied().filter(|peer| *peer != client);
            self.send_report(others, Report::Glimpse(glimpse));
            // The action's users are as public as their runs.
            let target = rules.run().and_then(|run| run.borrow().target);
            target.and_then(|target| registry::actor(target.0)).inspect(|actor| actor.touch());
        }
        if peers.contains(&client) {
            self.send_news(client);
        }
    }

    /// Tells the user's client of its run, and of the verdicts on the targets that are relevant to it.
    fn send_news(&self, client: i32) {
        let (network, rules) = (&self.network, self.rules());
        let is_relevant = |target: &Target| {
            !network.link.limits_relevance()
                || TargetName::of(&network.link, *target)
                    .is_none_or(|name| name.is_relevant_to(&network.link, client))
        };
        let unjudged = network.unjudged.borrow().clone();
        if unjudged.iter().any(is_relevant) {
            network.unjudged.take();
            rules.forget_news();
        }
        for mut report in rules.news() {
            if let Report::Verdicts(verdicts) = &mut report {
                let left_out = verdicts.extract_if(.., |(target, ..)| !is_relevant(target));
                let left_out = left_out.map(|(target, ..)| target).collect();
                network.unjudged.replace(left_out);
            }
            self.send_report([client], report);
        }
    }

    /// On a client: looks for the ignored nodes that were not here yet.
    pub fn look_up_ignored(&self) {
        if network::now().is_multiple_of(LOOK_UP_PERIOD)
            && let Some(names) = self.network.wanted.take()
        {
            self.adopt_ignored(names);
        }
    }

    fn standing(&self) -> Standing {
        let user = self.state.borrow();
        Standing {
            controller: self.controller.get().peer(),
            decree: user.decree(),
            tags: user.settings.tags.clone(),
            sight_mask: user.settings.sight_mask,
        }
    }

    /// The nodes of the ignore list that can be named.
    fn listed(&self) -> Vec<u64> {
        let ignored = self.ignored.borrow().clone().upcast_any_array();
        let nodes = ignored.iter_shared().filter_map(|node| node.try_to::<Gd<Node>>().ok());
        nodes.filter(|node| node.is_inside_tree()).map(|node| number(&node)).collect()
    }

    /// The ignored nodes that are relevant to `peer`, and whether they are others than before.
    fn update_told_ignored(&self, peer: i32) -> (Vec<String>, bool) {
        let link = &self.network.link;
        let listed = self.listed().into_iter().filter_map(|number| names::name(link, number));
        let names: Vec<_> = listed.filter(|name| link.may_name(name, peer)).collect();
        let mut told = self.network.told_ignored.borrow_mut();
        let before =
            if names.is_empty() { told.remove(&peer) } else { told.insert(peer, names.clone()) };
        let has_changed = before.unwrap_or_default() != names;
        (names, has_changed)
    }

    fn send_report(&self, peers: impl IntoIterator<Item = i32>, report: Report) {
        let link = &self.network.link;
        // A client has no subscribers, and must not mail this to the server.
        let peers = peers.into_iter().filter(|peer| *peer != SERVER);
        post(link, peers, &Mail::Report(report.renamed(|target| TargetName::of(link, target))));
    }

    fn read_request(&self, sender: i32, mail: &[u8]) -> bool {
        let request = postcard::from_bytes::<Request<TargetName>>(mail).ok();
        let Some(request) = request.filter(Request::is_sound) else { return false };
        self.notice_controller();
        if sender != self.sender() {
            // It may have been on its way when the user changed hands.
            return sender == self.network.former_client.get();
        }
        let find = |name: TargetName| name.find(&self.network.link).unwrap_or(GONE_TARGET);
        self.rules().enqueue(request.renamed(find))
    }

    fn read_mail(&self, mail: &[u8]) -> Option<()> {
        match postcard::from_bytes(mail).ok()? {
            Mail::Standing(standing) => self.adopt_standing(standing)?,
            Mail::Ignored(names) => self.adopt_ignored(names),
            Mail::Report(report) => {
                let report = Some(report).filter(Report::is_sound)?;
                self.rules().hear(report.renamed(|name| name.find(&self.network.link)));
            }
        }
        Some(())
    }

    fn adopt_standing(&self, standing: Standing) -> Option<()> {
        self.controller.set(Controller::new(standing.controller.into()).ok()?);
        self.notice_controller();
        let own = self.standing();
        if own.tags != standing.tags {
            let tags: PackedStringArray = standing.tags.iter().map(GString::from).collect();
            self.node.get::<Node>()?.set("tags", &tags.to_variant());
        }
        if own.sight_mask != standing.sight_mask {
            self.node.get::<Node>()?.set("sight_mask", &standing.sight_mask.to_variant());
        }
        self.rules().adopt_decree(standing.decree);
        Some(())
    }

    fn adopt_ignored(&self, names: Vec<String>) {
        let found: Vec<_> =
            names.iter().filter_map(|name| self.network.link.find_node(name)).collect();
        self.network.wanted.replace((found.len() < names.len()).then_some(names));
        if !found.iter().map(number).eq(self.listed())
            && let Some(mut node) = self.node.get::<Node>()
        {
            let found: Array<Option<Gd<Node>>> = found.into_iter().map(Some).collect();
            node.set("ignored_actors", &found.to_variant());
        }
    }
}

impl Replicated for UserLink {
    fn role_changed(&self, before: Role) {
        if before == Role::Observer {
            self.network.wanted.take();
            self.rules().lose_server(&Refusal::NoAnswer);
        }
        // What is hidden from a client is not that client's, whatever it was last told.
        let is_hidden = self.network.link.role() == Role::Hidden;
        if is_hidden && self.controller.get() != Controller::default() && self.role().is_controller
        {
            self.controller.set(Controller::NOBODY);
            self.notice_controller();
        }
    }

    fn subscribed(&self, peer: i32) {
        let network = &self.network;
        USERS.with_borrow_mut(|users| users.insert(self.node.number()));
        self.notice_controller();
        // What is noted as known must be what the newcomer is told, or a change back would be missed.
        self.publish_to(network.link.subscribers().into_iter().filter(|it| *it != peer).collect());
        post(&network.link, [peer], &Mail::Standing(self.standing()));
        post(&network.link, [peer], &Mail::Ignored(self.update_told_ignored(peer).0));
        if peer == network.client.get() {
            self.rules().forget_news();
        } else {
            self.send_report([peer], Report::Glimpse(self.rules().glimpse()));
        }
    }

    fn requesting_peer(&self) -> Option<i32> {
        Some(self.sender())
    }

    fn filtered_node(&self) -> Option<ns_core::ObjectId> {
        Some(object_id(&self.pawn.get::<Node>()?))
    }

    /// The actors whose seats it keeps.
    fn dependencies(&self) -> Vec<ns_core::ObjectId> {
        let seats = self.state.borrow().seats.clone();
        let actors = seats.iter().filter_map(|seat| registry::action(seat.0)?.actor());
        actors.filter_map(|actor| Some(object_id(&actor.node.get::<Node>()?))).collect()
    }

    /// The player's run ends with its copy. Its seats are kept, since it may only be reloading.
    fn unsubscribed(&self, peer: i32) {
        self.network.told_ignored.borrow_mut().remove(&peer);
        if peer == self.sender() {
            self.rules().change_hands();
        }
    }

    fn peer_disconnected(&self, peer: i32) {
        if peer == self.sender() {
            self.rules().leave_seats();
        }
    }

    fn receive(&self, sender: i32, mail: &[u8]) -> bool {
        if sender == SERVER {
            self.read_mail(mail).is_some()
        } else {
            self.read_request(sender, mail)
        }
    }
}
