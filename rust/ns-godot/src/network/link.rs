//! One node's tie to its counterparts.

use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_net::{Frame, Message, Outcome, Sample, Settings, Tick};

use super::directory::Grave;
use super::entity::Entity;
use super::hub::Hub;
use super::{Past, RemoteInput, Replica, Role, SERVER, Traffic, directory, hub, names};
use crate::support::controller::{self, Controller};

/// A node's handle on the network. It does nothing offline, and in the editor.
#[derive(Default)]
pub struct Link(Rc<Entity>);

impl Drop for Link {
    /// A node whose signals are blocked may go without a word.
    fn drop(&mut self) {
        self.exit();
    }
}

impl Link {
    /// Call when `node` enters the tree. Peers find it by the path that it has at the next step, and it
    /// keeps that identity when it is reparented.
    pub fn enter(&self, node: &Gd<Node>, replica: Weak<dyn Replica>, traffic: Traffic) {
        if crate::editor::is_open() {
            return;
        }
        let entity = &self.0;
        entity.node.set(Some(node.instance_id()));
        entity.replica.replace(Some(replica));
        entity.traffic.set(traffic);
        entity.is_present.set(true);
        if entity.hub().is_none() && controller::local_peer(node) != SERVER {
            entity.role.set(Role::Waiting);
        }
        directory::note_move(entity);
        directory::settle_if_buried(entity);
    }

    /// Call when it leaves.
    pub fn exit(&self) {
        if self.0.is_present.replace(false) {
            self.0.last_position.set(self.0.position());
            directory::note_move(&self.0);
        }
        // A spawner is about to free the copies, which must first have their last mail.
        if let Some(hub) = self.0.hub().filter(|_| self.0.grave.get().is_some()) {
            let position = self.0.last_position.get();
            self.0.grave.update(|grave| grave.map(|grave| Grave { position, ..grave }));
            // This is the last moment at which the node itself can be judged.
            let mut peers = self.subscribers();
            peers.retain(|peer| hub.lets_message_pass(&self.0, *peer));
            hub.hurry(&peers);
        }
    }

    pub fn role(&self) -> Role {
        self.0.role.get()
    }

    /// This machine's id. In a physics tick it is the one that the hub last saw, which costs nothing.
    /// The hub looks as the tick begins, and again before the systems step.
    pub fn local_peer(&self, node: &Node) -> i32 {
        let hub = self.0.hub().filter(|_| self.0.is_present.get());
        if !crate::support::threads::is_main_thread() {
            // The engine lets only the main thread ask for the multiplayer API.
            return hub.map_or(SERVER, |hub| hub.own_id());
        }
        let hub = hub.filter(|_| hub::is_in_tick());
        hub.map_or_else(|| controller::local_peer(node), |hub| hub.own_id())
    }

    /// Whether input that is given to `node` on this machine counts, by [`Self::local_peer`].
    pub fn is_here(&self, controller: Controller, node: &Node) -> bool {
        controller.resolve(node).is_some_and(|peer| peer == self.local_peer(node))
    }

    /// This machine's settings.
    pub fn settings(&self) -> Settings {
        self.0.hub().map(|hub| hub.settings.get()).unwrap_or_default()
    }

    /// A name by which other peers can find `node`, which need have no link of its own.
    pub fn name_of(&self, node: &Gd<Node>) -> Option<String> {
        names::name_of(&*self.0.hub()?, node)
    }

    /// The node that a peer has named. It is always one under the multiplayer API's root.
    pub fn find(&self, name: &str) -> Option<Gd<Node>> {
        names::find(&*self.0.hub()?, name)
    }

    /// Whether the state that is being captured must leave out the name of a node, because that is
    /// not relevant to the client. As a rule `node` is not even called.
    pub fn withholds_name_of(&self, node: impl FnOnce() -> Option<InstanceId>) -> bool {
        self.0.hub().is_some_and(|hub| hub.naming.withholds(node))
    }

    /// On the server: whether a message to `peer` may hold this name. Scripts may run.
    pub fn may_name(&self, name: &str, peer: i32) -> bool {
        let Some(hub) = self.0.hub().filter(|hub| hub.limits_relevance()) else { return true };
        names::find(&hub, name).is_none_or(|node| hub.may_name(&node, peer))
    }

    /// On the server: whether anything may be kept from any client.
    pub fn limits_relevance(&self) -> bool {
        self.0.hub().is_some_and(|hub| hub.is_server() && hub.limits_relevance())
    }

    /// On the server: sends `peer` the node's state at once, if that has just become relevant to it.
    /// Scripts may run.
    pub fn reveal_if_relevant(&self, peer: i32) {
        self.0.hub().inspect(|hub| hub.reveal_if_relevant(&self.0, peer));
    }

    /// On the server: `peer` has used the node, and so may know if that removes it.
    pub fn note_user(&self, peer: i32) {
        self.0.last_user.set(Some(peer));
    }

    /// On the server, or offline: whether a request that the game has carried from `peer` to `node`
    /// is within that peer's limit of rate. Scripts may run.
    pub fn admit_request(node: &Gd<Node>, peer: i32) -> bool {
        Hub::of(node).is_none_or(|hub| hub.server.admit_request(&hub, peer))
    }

    /// Counts such a request as refused. Scripts may run.
    pub fn refuse_request(node: &Gd<Node>, peer: i32, reason: &str) {
        Hub::of(node).inspect(|hub| hub.server.refuse(hub, peer, reason));
    }

    /// Whether a node is a mover in a game that is online. Offline, `node` is not even called.
    pub fn is_mover(&self, node: impl FnOnce() -> Option<InstanceId>) -> bool {
        let hub = self.0.hub().filter(|hub| hub.is_server() || hub.is_client());
        let traffic =
            hub.and_then(|hub| Some(hub.directory.borrow().by_node.get(&node()?)?.traffic.get()));
        traffic == Some(Traffic::Mover)
    }

    /// On a client: every mover that is shown in the past.
    pub fn observed_movers(&self) -> Vec<Gd<Node3D>> {
        let Some(hub) = self.0.hub() else { return Vec::new() };
        let directory = hub.directory.borrow();
        let observed = directory.movers.values().filter(|it| it.role.get() == Role::Observer);
        observed.filter_map(|entity| entity.spatial()).collect()
    }

    /// On the server: the input of the client that controls the node, or `None` if no client does.
    pub fn remote_input(&self) -> Option<RemoteInput> {
        let hub = self.0.hub().filter(|hub| hub.is_server())?;
        let peer = self.0.controlling_peer().filter(|peer| *peer != SERVER)?;
        Some(self.0.slot_of(peer).and_then(|slot| hub.server.input(peer, slot)).unwrap_or_default())
    }

    /// For an owner: the newest state from the server, once, with the tick here that it is the end of.
    pub fn take_server_state(&self) -> Option<(Tick, Frame)> {
        self.0.own_state.take()
    }

    /// For an owner: reports what came of that state. `distance` is how far it moved the node.
    pub fn note_outcome(&self, outcome: &Outcome, distance: f32) {
        if let (Some(hub), Outcome::Corrected(difference)) = (self.0.hub(), outcome) {
            hub.note_correction(&self.0, difference, distance);
        }
    }

    /// For an observer: the public states round the view's time. `beyond` is at most the setting.
    pub fn sample(&self) -> Option<Sample<Rc<Frame>>> {
        let hub = self.0.hub()?;
        let mut sample = self.0.public_states.borrow().at(hub.client.view()?)?;
        let longest = hub.settings.with(|settings| settings.max_extrapolation);
        sample.beyond = sample.beyond.min(longest / hub::delta());
        Some(sample)
    }

    /// For an observer: the newest public state, and the ticks from it to the time that owners predict.
    pub fn newest(&self) -> Option<(Rc<Frame>, f32)> {
        let predicted = self.0.hub()?.client.predicted_tick()?;
        let (tick, frame) = self.0.public_states.borrow().newest()?.clone();
        Some((frame, (predicted - i64::from(tick)).max(0) as f32))
    }

    /// For an observer: says that it is drawn between its last two ticks, which the view tick must tell.
    pub fn note_drawn_between_ticks(&self) {
        if let Some(hub) = self.0.hub() {
            hub.client.draws_between_ticks.set(true);
        }
    }

    /// On the server: the clients that have a copy.
    pub fn subscribers(&self) -> Vec<i32> {
        self.0.subscribed_peers()
    }

    /// Sends a message to the counterpart on `peer`, reliably and in order with all others to that
    /// peer. A client can send only to the server, at a limited size and rate. The server sends
    /// nothing to a client that the node is not relevant to. Scripts may run.
    pub fn send(&self, peer: i32, mail: Vec<u8>) {
        let Some(hub) = self.0.hub() else { return };
        let slot = if peer == SERVER {
            self.0.slot.get().filter(|_| self.role().is_following())
        } else {
            self.0.slot_of(peer).filter(|_| hub.lets_message_pass(&self.0, peer))
        };
        if let Some(slot) = slot {
            hub.post(peer, Message::Mail(slot, mail));
        }
    }

    /// Call on the authority before the node is freed for good. Every copy is then told to go, even
    /// one that a client loads later, for as long as `level` is in the tree. Its nearest `height`
    /// ancestors go with it.
    pub fn bury(&self, level: &Gd<Node>, height: u8) {
        let position = self.0.position().or(self.0.last_position.get());
        self.0.grave.set(Some(Grave { holder: level.instance_id(), height, position }));
        directory::settle_if_buried(&self.0);
        directory::bury_if_absent(&self.0);
    }

    /// The present tick on the server, and on a client the server's tick that observers show in this
    /// step. `None` offline.
    pub fn view_tick(&self) -> Option<f64> {
        let hub = self.0.hub()?;
        if hub.is_server() { Some(hub::now().into()) } else { hub.client.view() }
    }

    /// On the server: the world as it was on `tick`.
    pub fn past(&self, tick: f64) -> Option<Past> {
        self.0.hub().filter(|hub| hub.is_server()).map(|hub| Past { hub, tick })
    }

    /// The round trip to `peer`, in seconds.
    pub fn round_trip(&self, peer: i32) -> f32 {
        self.0.hub().map_or(0.0, |hub| hub.round_trip(peer))
    }
}
