//! A node's handle on the network: all that its simulation can ask of the session.

use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId, SERVER, Sample, Tick};

use super::recording::{KEY_FRAME, RECORDER, SPECTATOR};
use super::replica::Replica;
use super::server::Tombstone;
use super::{
    Caller, Channel, Controller, Correction, Network, Past, RemoteInput, Replicated, Role, Session,
    SessionEvent, Sharing, SyncMode,
};
use crate::{Difference, Frame, Message, NetworkSettings};

/// Ties one node to its copies on the other peers. Offline, its methods do nothing.
#[derive(Default)]
pub struct NetworkHandle(Rc<Replica>);

impl Drop for NetworkHandle {
    /// A node whose signals are blocked can be freed without having called [`Self::exit`].
    fn drop(&mut self) {
        self.exit();
    }
}

/// These methods are for any role.
impl NetworkHandle {
    /// Call when `node` enters the tree. Peers find it by the path that it has at the next step, and
    /// it keeps that identity when it is reparented.
    pub fn enter(
        &self,
        network: &Rc<Network>,
        node: ObjectId,
        simulation: Weak<dyn Replicated>,
        sync_mode: SyncMode,
    ) {
        let replica = &self.0;
        // The handle of an `NsNetworkBody` that has been moved to another parent is for another node.
        if replica.node.get() != node
            && let Some(session) = replica.session()
        {
            session.remove_replica(replica);
        }
        replica.network.replace(Rc::downgrade(network));
        replica.node.set(node);
        replica.simulation.replace(Some(simulation));
        replica.sync_mode.set(sync_mode);
        replica.is_present.set(true);
        if replica.session().is_none() {
            replica.is_played.set(network.played_root_above(node).is_some());
            if replica.is_played.get() || network.tree.local_peer(node) != SERVER {
                replica.role.set(Role::Waiting);
            }
        }
        network.changed.borrow_mut().push(replica.clone());
        Self::file_if_removed(replica);
    }

    /// Call when the node leaves the tree.
    pub fn exit(&self) {
        let replica = &self.0;
        if replica.is_present.replace(false)
            && let Some(network) = replica.network()
        {
            replica.last_position.set(replica.position());
            network.changed.borrow_mut().push(replica.clone());
        }
        if let Some(tombstone) = replica.tombstone.get()
            && let Some(session) = replica.session()
        {
            let position = replica.last_position.get();
            replica.tombstone.set(Some(Tombstone { position, ..tombstone }));
            // A spawner is about to free the clients' copies, which must first read their last
            // messages. This is also the last moment at which the node's relevance can be judged.
            let mut clients = replica.subscribed_peers();
            clients.retain(|client| session.may_send_message(replica, *client));
            session.flush_messages();
            // An empty packet of messages has a client read them without waiting for its tick.
            for client in clients {
                session.send_packet(client, Channel::Messages, &[]);
            }
        }
    }

    pub(super) fn replica(&self) -> &Rc<Replica> {
        &self.0
    }

    /// Says whom the body is shared with. Every peer must say the same.
    pub fn set_sharing(&self, sharing: Sharing) {
        self.0.sharing.set(sharing);
    }

    /// The peer whose input drives the node.
    pub fn controlling_peer(&self) -> Option<PeerId> {
        self.0.controlling_peer()
    }

    /// The controller of the nearest moving body above the node, if that body can have one.
    pub fn controller_of_body_above(&self) -> Option<Controller> {
        let body = self.session()?.body_above(self.0.node.get())?;
        body.simulation()?.controller()?;
        let peer = body.controlling_peer();
        Some(peer.and_then(|peer| Controller::new(peer.into()).ok()).unwrap_or(Controller::NOBODY))
    }

    /// What has called the script that is running.
    pub fn caller(&self) -> Caller {
        self.0.network().map(|network| network.caller.get()).unwrap_or_default()
    }

    /// Runs `work`, and counts the scripts that it runs as called by `caller`.
    pub fn call_as<R>(&self, caller: Caller, work: impl FnOnce() -> R) -> R {
        match self.0.network() {
            Some(network) => network.call_as(caller, work),
            None => work(),
        }
    }

    /// Whether this client predicts both the node and the script that is running. What that script
    /// does to the node then counts, because each replay does it again.
    pub fn is_changed_by_prediction(&self) -> bool {
        self.role() == Role::Owner && self.caller() == Caller::PredictedScript
    }

    /// The part that this machine's copy plays.
    pub fn role(&self) -> Role {
        self.0.role.get()
    }

    /// Whether the node is part of a copy in which a recording is played.
    pub fn is_played(&self) -> bool {
        self.0.is_played.get()
    }

    /// The time that passes for the node in `delta` seconds. In a playback that depends on the speed.
    pub fn own_time(&self, delta: f32) -> f32 {
        /// A playback that stands still must show a seek, so its nodes get steps this short, in seconds.
        const MIN_STEP: f32 = 1e-5;
        let session = if self.is_played() { self.session() } else { None };
        let speed = session.and_then(|session| Some(session.playback_link()?.speed.get()));
        speed.map_or(delta, |speed| (delta * speed).max(MIN_STEP))
    }

    /// The node, while it is in the tree.
    pub fn node(&self) -> Option<ObjectId> {
        self.0.node_in_tree()
    }

    /// The session that lists the node. That is so from the first step after it has entered the tree.
    pub fn session(&self) -> Option<Rc<Session>> {
        self.0.session()
    }

    /// This machine's tick. It is zero until the node has entered the tree.
    pub fn now(&self) -> Tick {
        self.0.network().map_or(0, |network| network.tree.tick())
    }

    /// The real time from one tick to the next, in seconds. It is zero until the node has entered
    /// the tree.
    pub fn tick_duration(&self) -> f32 {
        self.0.network().map_or(0.0, |network| network.tree.tick_duration())
    }

    /// This machine's network settings.
    pub fn settings(&self) -> NetworkSettings {
        self.session().map(|session| session.settings()).unwrap_or_default()
    }

    /// This machine's id.
    ///
    /// In a physics tick the session has just checked the id, so this costs nothing. At other times
    /// it calls `ask_engine`, which returns `None` if the engine cannot be asked.
    pub fn local_peer(&self, ask_engine: impl FnOnce() -> Option<PeerId>) -> PeerId {
        if self.is_played() {
            return SPECTATOR;
        }
        let session = if self.0.is_present.get() { self.session() } else { None };
        let last_known = session.map(|session| session.local_peer());
        match last_known {
            Some(peer) if self.0.network().is_some_and(|network| network.is_in_tick.get()) => peer,
            _ => ask_engine().or(last_known).unwrap_or(SERVER),
        }
    }

    /// The time to `peer` and back, in seconds.
    pub fn round_trip(&self, peer: PeerId) -> f32 {
        self.session().map_or(0.0, |session| session.round_trip(peer))
    }

    /// On the server, the present tick. On a client, the server's tick that observers show in this
    /// step. It is `None` offline.
    pub fn view_tick(&self) -> Option<f64> {
        let session = self.session()?;
        let clock = &session.client.borrow().clock;
        if session.is_server() { Some(session.now().into()) } else { clock.view_tick }
    }

    /// Whether a node is a replicated moving body. Offline, `node` is not even called.
    pub fn is_replicated_body(&self, node: impl FnOnce() -> Option<ObjectId>) -> bool {
        let is_online = |session: &Rc<Session>| session.connection.get().is_some();
        let Some(session) = self.session().filter(is_online) else { return false };
        let Some(node) = node() else { return false };
        session.directory.borrow().by_node.get(&node).is_some_and(|replica| replica.is_body())
    }

    /// Sends a message to the node's copy on `peer`, reliably and in order with all others to it.
    ///
    /// A client can send only to the server, at a limited size and rate. The server sends nothing to
    /// a client that the node is not relevant to. Scripts may run.
    pub fn send(&self, peer: PeerId, message: Vec<u8>) {
        let Some(session) = self.session() else { return };
        match peer {
            RECORDER => return session.recorder_tap.add_message(self.0.id.get(), &message),
            KEY_FRAME => return session.recorder_tap.whole_state.borrow_mut().push(message),
            _ => {}
        }
        let net_id = if peer == SERVER {
            self.0.net_id.get().filter(|_| self.role().is_following())
        } else {
            self.0.net_id_on(peer).filter(|_| session.may_send_message(&self.0, peer))
        };
        if let Some(net_id) = net_id {
            session.queue_message(peer, Message::ToNode(net_id, message));
        }
    }
}

/// These methods are for the server.
impl NetworkHandle {
    /// The clients that have a copy of the node. While it is recorded, one more id stands for the recorders.
    pub fn subscribers(&self) -> Vec<PeerId> {
        let mut peers = self.0.subscribed_peers();
        peers.extend((self.0.recorder_count.get() > 0).then_some(RECORDER));
        peers
    }

    /// The input of the client that controls the node, or `None` if no client does.
    pub fn remote_input(&self) -> Option<RemoteInput> {
        let session = self.session().filter(|session| session.is_server())?;
        let peer = self.0.controlling_peer().filter(|peer| *peer != SERVER)?;
        let net_id = self.0.net_id_on(peer);
        Some(net_id.and_then(|net_id| session.input_from(peer, net_id)).unwrap_or_default())
    }

    /// The moving bodies as the node's player saw them at the view tick `tick`. It is `None` anywhere
    /// but on a server.
    pub fn past(&self, tick: f64) -> Option<Past> {
        let session = self.session().filter(|session| session.is_server())?;
        Some(Past::seen_by(session, self.0.player().unwrap_or(SERVER), tick))
    }

    /// The moving bodies as the client that controls the node saw them when it gave the input that runs
    /// in this tick. That is as they stood at the end of its tick before.
    ///
    /// It is `None` anywhere but on a server, and if no client controls the node or has seen anything
    /// yet. A hit test should then use the present.
    pub fn past_seen_by_controller(&self) -> Option<Past> {
        let session = self.session().filter(|session| session.is_server())?;
        Past::seen_with_input(session, self.0.controlling_peer()?)
    }

    /// Whether the node's controller is a client that is not connected.
    pub fn has_lost_player(&self) -> bool {
        let client = self.0.controlling_peer().filter(|peer| *peer != SERVER);
        client
            .zip(self.session())
            .is_some_and(|(client, session)| !session.peers().contains(&client))
    }

    /// The seconds after which a change that is made now is part of the prediction of every client that controls
    /// a body within `distance` of this node. It allows for one lost snapshot.
    pub fn time_to_reach_players_within(&self, distance: f32) -> f32 {
        let (Some(session), Some(position)) = (self.session(), self.0.position()) else {
            return 0.0;
        };
        let bodies = session.bodies();
        let near = bodies
            .values()
            .filter(|it| it.position().is_some_and(|it| it.distance(position) <= distance));
        let clients = near.filter_map(|body| body.controlling_peer());
        let leads = clients.filter_map(|client| session.lead_of(client));
        let two_snapshots = 2.0 / session.settings().snapshot_rate;
        leads.map(|lead| lead + two_snapshots).fold(0.0, f32::max)
    }

    /// Whether anything may be kept from any client.
    pub fn limits_relevance(&self) -> bool {
        self.session().is_some_and(|session| session.is_server() && session.limits_relevance())
    }

    /// Sends `peer` the node's state at once, if it has just become relevant. Scripts may run.
    pub fn reveal_if_relevant(&self, peer: PeerId) {
        if let Some(session) = self.session() {
            session.reveal_if_relevant(&self.0, peer);
        }
    }

    /// Notes that `peer` has used the node, and so may be told if that use removes it.
    pub fn note_user(&self, peer: PeerId) {
        self.0.last_user.set(Some(peer));
    }

    /// Call before the node is freed for good, together with its nearest `ancestors` ancestors.
    ///
    /// Every copy is then told to go, even one that a client loads later, for as long as `holder` is
    /// in the tree.
    pub fn remove_for_good(&self, holder: ObjectId, ancestors: u8) {
        Self::remove(&self.0, holder, ancestors);
    }

    pub(super) fn remove(replica: &Rc<Replica>, holder: ObjectId, ancestors: u8) {
        let position = replica.position().or(replica.last_position.get());
        let tombstone = Tombstone { holder, ancestors, position };
        replica.tombstone.set(Some(tombstone));
        Self::file_if_removed(replica);

        let has_left_already = !replica.is_present.get() && replica.session().is_none();
        let former_session = replica.former_session.borrow().upgrade();
        if has_left_already && let Some(session) = former_session {
            session.announce_late_removal(replica, tombstone);
        }
    }

    /// Files a removed node without waiting for the step. A node that is removed while its level
    /// loads is freed before then, and its tombstone needs its path.
    fn file_if_removed(replica: &Rc<Replica>) {
        if replica.tombstone.get().is_some()
            && replica.session().is_none()
            && let Some(node) = replica.node_in_tree()
            && let Some(session) = replica.network().and_then(|network| network.session_for(node))
        {
            session.add_replica(replica);
        }
    }
}

/// These methods are for a client.
impl NetworkHandle {
    /// For an owner: takes the newest state from the server, and the tick here at whose end it holds.
    pub fn take_server_state(&self) -> Option<(Tick, Frame)> {
        self.0.owner_state.take()
    }

    /// For an owner: tells the game that its prediction was wrong, and that the correction has moved
    /// the node by `distance`. Scripts may run.
    pub fn report_correction(&self, difference: Difference, distance: f32) {
        let Some(session) = self.session() else { return };
        let tick = self.0.newest_tick.get().unwrap_or_default();
        let correction = Correction { node: self.0.node_in_tree(), tick, difference, distance };
        session.statistics.borrow_mut().corrections += 1;
        session.statistics.borrow_mut().last_correction = Some(correction.clone());
        session.notify(SessionEvent::Corrected(correction));
    }

    /// The server's tick on which the present input will run.
    pub fn predicted_tick(&self) -> Option<i64> {
        self.session()?.predicted_tick()
    }

    /// For an observer: the server's tick at which it is shown in this step, unless it is predicted.
    pub fn past_tick(&self) -> Option<f64> {
        let view_tick = self.session()?.client.borrow().clock.view_tick?;
        Some(view_tick - self.0.extra_lag.borrow().ticks)
    }

    /// Says how many ticks ahead of [`Self::past_tick`] the body is shown. The server is told, so that
    /// its hit tests find the body where this client shows it.
    ///
    /// The lead is zero for a body that is shown in the past. It is the whole gap to the predicted tick
    /// for one that the client predicts or extrapolates.
    pub fn set_lead(&self, ticks: f32) {
        self.0.lead.set(ticks);
    }

    /// For an observer: the public states before and after [`Self::past_tick`].
    pub fn sample(&self) -> Option<Sample<Rc<Frame>>> {
        self.sample_at(self.past_tick()?)
    }

    /// The public states before and after the server's tick `time`. Past the last state, the sample
    /// goes on for at most the setting `max_extrapolation`.
    pub fn sample_at(&self, time: f64) -> Option<Sample<Rc<Frame>>> {
        let session = self.session()?;
        let mut sample = self.0.public_states.borrow().sample(time)?;
        let max_ticks = session.settings().max_extrapolation / session.tick_duration();
        sample.beyond = sample.beyond.min(max_ticks);
        Some(sample)
    }

    /// For an observer whose state holds no velocity: the public state before the newest, and the ticks
    /// between the two. It is `None` if a later snapshot has come, which has left the node as it was.
    pub fn state_before_newest(&self) -> Option<(Rc<Frame>, f32)> {
        let snapshot_tick = u64::from(self.session()?.newest_snapshot()?.tick);
        let states = self.0.public_states.borrow();
        let mut newest_first = states.back_from(u64::MAX);
        let (newest_tick, _) = newest_first.next().filter(|(tick, _)| *tick >= snapshot_tick)?;
        let (tick, frame) = newest_first.next()?;
        Some((frame.clone(), (newest_tick - tick) as f32))
    }

    /// For an observer: the newest public state, and the ticks from it to the time that owners predict.
    pub fn newest_state(&self) -> Option<(Rc<Frame>, f32)> {
        let predicted_tick = self.session()?.predicted_tick()?;
        let (tick, frame) = self.0.public_states.borrow().newest()?.clone();
        Some((frame, (predicted_tick - tick.cast_signed()).max(0) as f32))
    }

    /// For an observer: the newest public state, and the server's tick at whose end it held.
    pub fn newest_public_state(&self) -> Option<(u64, Rc<Frame>)> {
        self.0.public_states.borrow().newest().cloned()
    }

    /// For an observer: the public state before that of the server's `tick`, with its own tick.
    pub fn public_state_before(&self, tick: u64) -> Option<(u64, Rc<Frame>)> {
        self.0.public_states.borrow().back_from(tick.checked_sub(1)?).next().cloned()
    }

    /// For an observer: how much older its states can get because the server's budget holds them back,
    /// in seconds.
    pub fn extra_lag(&self) -> f32 {
        self.0.extra_lag.borrow().ticks as f32 * self.tick_duration()
    }

    /// For an observer: says that it is drawn between its last two ticks in this frame.
    pub fn note_drawn_between_ticks(&self) {
        if let Some(session) = self.session() {
            session.client.borrow_mut().draws_between_ticks = true;
        }
    }
}
