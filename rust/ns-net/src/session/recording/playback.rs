//! Plays a recording in a copy of its level.
//!
//! The copy's nodes leave their own session for one that has no other end. On each tick,
//! [`Playback::advance`] moves the time on, and gives each node what a snapshot and the messages would:
//!
//! 1. Read the ticks that have passed. Nodes come and go with them, and get their messages.
//! 2. Give each node its states on either side of the time. The node interpolates as any observer does.
//!
//! A seek reads from the last key frame, and then gives each node only the outcome, as if it had just
//! joined. So it emits none of the signals in between.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId, SERVER};

use super::level_copy::LevelCopy;
use super::reader::RecordedTrack;
use super::{RecordingReader, SPECTATOR};
use crate::level::{Level, NodeNumber, ROOT, ThingKind};
use crate::session::node_frame::NodeFrame;
use crate::session::{
    Caller, Channel, ConnectionId, Multiplayer, Replica, Role, Session, SessionEvent,
};
use crate::{Frame, NetworkSettings, ReplicaId};

/// A playback that would go on by more than this in one tick seeks instead, in seconds.
const MAX_ADVANCE: f64 = 2.0;
/// How many ticks of its states a node keeps.
const KEPT_TICKS: u32 = 4;
/// A time this near to a whole tick is that tick, so that rounding does not add up.
const TICK_ROUNDING: f64 = 1e-4;

/// Which part of a recording is played.
pub enum PlaybackScope<'a> {
    /// All of it. The copy's root stands for that of the recording.
    Level,
    /// One character or vehicle, for which the copy's root stands. It has this path in the recording. With
    /// an empty path it is the one that has the root's name, or else the first of the root's kind.
    Ghost(&'a str),
}

/// Stands in for the multiplayer API of a playback's session.
pub(crate) struct PlaybackLink {
    root: ObjectId,
    /// The session that the nodes would otherwise be in.
    live_session: Weak<Session>,
    is_open: Cell<bool>,
    /// How the names in the recording begin if they are below the copy's root.
    pub root_path: Option<String>,
    /// How fast the recording's time runs. It is never negative.
    pub speed: Cell<f32>,
}

/// A recording that is being played.
pub struct Playback {
    level: Level,
    session: Rc<Session>,
    reader: RecordingReader,
    copy: LevelCopy,
    /// The copy's node for each track that has one.
    replicas: BTreeMap<ReplicaId, Rc<Replica>>,
    /// The recorded tick that is shown, with a fraction.
    time: f64,
    /// Whether the nodes have been stepped since the last seek.
    has_been_shown: bool,
}

impl Playback {
    /// Begins to play, at the recording's start. The error says why it cannot. Scripts may run.
    pub fn new(
        level: &Level,
        reader: RecordingReader,
        scope: PlaybackScope,
    ) -> Result<Self, String> {
        let network = &level.network;
        let overlaps_level = |root: ObjectId| {
            level.holds(root) || level.tree().ancestry(level.root).any(|above| above == root)
        };
        if network.sessions().iter().filter_map(|it| it.played_root()).any(overlaps_level) {
            return Err("another playback has those nodes".to_owned());
        }
        let live_session = network.session_of(level.root).ok_or("its root is not in the tree")?;
        let is_ghost = matches!(scope, PlaybackScope::Ghost(_));
        let top = match scope {
            PlaybackScope::Level => ROOT,
            PlaybackScope::Ghost(path) => find_ghost(level, &reader, path)?,
        };
        let link = PlaybackLink {
            root: level.root,
            live_session: Rc::downgrade(&live_session),
            is_open: Cell::new(true),
            root_path: (top == ROOT).then(|| reader.header.root_path.clone()),
            speed: Cell::new(0.0),
        };
        let session = network.add_playback(level.root, link, &live_session);
        let mut playback = Self {
            level: level.clone(),
            session,
            time: 0.0,
            reader,
            copy: LevelCopy::new(level, top, is_ghost),
            replicas: BTreeMap::new(),
            has_been_shown: false,
        };
        playback.seek(0.0);
        Ok(playback)
    }

    /// The time that is shown, in seconds from the start.
    pub fn position(&self) -> f64 {
        (self.time - f64::from(self.reader.first_tick())) / self.tick_rate()
    }

    /// The time of the last tick, in seconds from the start.
    pub fn length(&self) -> f64 {
        f64::from(self.reader.last_tick() - self.reader.first_tick()) / self.tick_rate()
    }

    /// Whether the copy's root has not been freed.
    pub fn has_root(&self) -> bool {
        self.level.tree().exists(self.level.root)
    }

    /// What has gone wrong since the last call, as sentences for the game's author.
    pub fn take_problems(&mut self) -> Vec<String> {
        if std::mem::take(&mut self.reader.is_damaged) {
            let problem =
                format!("the recording is damaged after {:.1} s, and ends there", self.length());
            self.copy.problems.push(problem);
        }
        std::mem::take(&mut self.copy.problems)
    }

    /// Goes to a time in seconds, which the nodes show from their next step on. Scripts may run.
    pub fn seek(&mut self, seconds: f64) {
        self.set_time(f64::from(self.reader.first_tick()) + seconds * self.tick_rate());
        self.jump_to_time();
        self.has_been_shown = false;
    }

    /// Begins a tick that lasts `delta` seconds, in which the recording runs at `speed`. Scripts may run.
    pub fn advance(&mut self, delta: f64, speed: f64) {
        let seconds =
            if std::mem::replace(&mut self.has_been_shown, true) { delta * speed } else { 0.0 };
        let time_before = self.time;
        self.set_time(self.time + seconds * self.tick_rate());
        if let Some(link) = self.session.playback_link() {
            link.speed.set(if self.time == time_before { 0.0 } else { speed.abs() as f32 });
        }
        if self.time < time_before || seconds > MAX_ADVANCE {
            return self.jump_to_time();
        }
        while f64::from(self.reader.tick()) < self.time {
            let Some(changes) = self.reader.advance() else { return self.jump_to_time() };
            // A track's last messages come before its end.
            self.as_on_every_peer(|playback| {
                for (id, message) in &changes.messages {
                    if let Some(simulation) =
                        playback.replicas.get(id).and_then(|it| it.simulation())
                    {
                        simulation.receive(SERVER, message);
                    }
                }
                if changes.have_nodes_changed {
                    playback.update_nodes();
                }
                playback.give_changed_states();
            });
        }
        self.show_time();
    }

    /// Gives the copy its own nodes back. It carries on as a level of its own. Scripts may run.
    pub fn close(mut self) {
        self.copy.restore();
    }

    fn tick_rate(&self) -> f64 {
        self.reader.header.tick_rate.into()
    }

    fn set_time(&mut self, time: f64) {
        let time = if (time - time.round()).abs() < TICK_ROUNDING { time.round() } else { time };
        self.time = time.clamp(self.reader.first_tick().into(), self.reader.last_tick().into());
    }

    fn as_on_every_peer(&mut self, work: impl FnOnce(&mut Self)) {
        self.level.network.clone().call_as(Caller::EveryPeer, || work(self));
    }

    fn jump_to_time(&mut self) {
        // Starting a tick early gives each node the state before the time too.
        self.reader.seek(self.time.floor() as u32);
        if f64::from(self.reader.tick()) < self.time && self.reader.advance().is_none() {
            self.reader.seek(self.time.floor() as u32);
        }
        self.set_time(self.time);
        self.as_on_every_peer(|playback| {
            let known = playback.replicas.clone();
            playback.update_nodes();
            for (id, replica) in &known {
                if playback.replicas.contains_key(id) {
                    playback.catch_up(*id, replica);
                }
            }
        });
        self.show_time();
    }

    /// Tells the nodes the time at which to sample their states, which go by the engine's ticks.
    fn show_time(&self) {
        let tick = self.reader.engine_tick_of(self.time as u32);
        let client = &mut *self.session.client.borrow_mut();
        client.set_view_tick(f64::from(tick) + self.time.fract());
    }

    /// Brings the copy's nodes in line with the tracks. A node that is new to its track catches up.
    fn update_nodes(&mut self) {
        self.copy.update(&self.reader.outline);
        self.level.network.file_changed_nodes();

        let mut replicas = BTreeMap::new();
        for (id, track) in &self.reader.tracks {
            let node = self.copy.matcher.node(track.node);
            let replica =
                node.and_then(|node| self.session.directory.borrow().by_node.get(&node).cloned());
            let has_same_kind =
                |it: &Rc<Replica>| it.saveable().is_some_and(|it| it.kind() == track.kind);
            replicas.extend(replica.filter(has_same_kind).map(|replica| (*id, replica)));
        }
        let before = std::mem::replace(&mut self.replicas, replicas.clone());
        self.session.client.borrow_mut().by_server_id = replicas.clone().into_iter().collect();
        let is_in = |list: &BTreeMap<_, Rc<Replica>>, id, replica: &Rc<Replica>| {
            list.get(id).is_some_and(|listed| Rc::ptr_eq(listed, replica))
        };
        for (id, replica) in &before {
            if !is_in(&replicas, id, replica) {
                replica.set_role(Role::Waiting);
            }
        }
        for (id, replica) in &replicas {
            if !is_in(&before, id, replica) || replica.role.get() != Role::Observer {
                self.catch_up(*id, replica);
            }
        }

        for replica in self.session.replicas().values() {
            if replica.role.get() == Role::Waiting && replica.is_present.get() {
                self.copy.remove_if_not_recorded(replica.node.get());
            }
        }
    }

    /// Gives a node all that a client would get which joins now.
    fn catch_up(&self, id: ReplicaId, replica: &Replica) {
        let Some(track) = self.reader.tracks.get(&id) else { return };
        if replica.is_in_snapshots() {
            // This makes the node forget its states, and the events that it has counted.
            replica.set_role(Role::Waiting);
        }
        replica.set_role(Role::Observer);
        self.give_states(replica, track);
        if let Some(simulation) = replica.simulation().filter(|_| !track.messages.is_empty()) {
            let age_of = |tick| f64::from(self.reader.tick() - tick) / self.tick_rate();
            let messages = track.messages.iter().map(|(tick, it)| (age_of(*tick) as f32, &it[..]));
            simulation.catch_up(&messages.collect::<Vec<_>>());
        }
    }

    fn give_changed_states(&self) {
        for (id, replica) in self.replicas.iter().filter(|(_, replica)| replica.is_in_snapshots()) {
            if let Some(track) = self.reader.tracks.get(id)
                && track.last_change.as_ref().is_some_and(|(tick, _)| *tick == self.reader.tick())
            {
                self.give_states(replica, track);
            }
        }
    }

    /// Gives a node its states of the last tick that has been read, and of the one before.
    fn give_states(&self, replica: &Replica, track: &RecordedTrack) {
        let tick = self.reader.tick();
        let insert = |tick: u32, frame: &Frame| {
            let NodeFrame { state, controller, .. } = NodeFrame::decode(frame)?;
            let state = Rc::new(state);
            let engine_tick = self.reader.engine_tick_of(tick).into();
            replica.public_states.borrow_mut().insert(engine_tick, state.clone(), KEPT_TICKS);
            Some((state, controller))
        };
        if let Some((changed_on, Some(before))) = &track.last_change
            && *changed_on == tick
        {
            insert(tick.saturating_sub(1), before);
        }
        if let Some((state, controller)) =
            track.state.as_ref().and_then(|state| insert(tick, state))
            && let Some(simulation) = replica.simulation()
        {
            simulation.state_arrived(&state);
            simulation.set_controller(controller);
        }
    }
}

impl Drop for Playback {
    fn drop(&mut self) {
        if let Some(link) = self.session.playback_link() {
            link.is_open.set(false);
        }
    }
}

/// The recorded node that a ghost stands for. See [`PlaybackScope::Ghost`].
fn find_ghost(level: &Level, reader: &RecordingReader, path: &str) -> Result<NodeNumber, String> {
    // The ghost may still be in the session of a playback that has just been closed.
    let in_session = |it: &Rc<Session>| it.directory.borrow().by_node.get(&level.root)?.saveable();
    let ghost = level.network.sessions().iter().find_map(in_session);
    let kind = ghost.map(|ghost| ghost.kind());
    if !matches!(kind, Some(ThingKind::Character | ThingKind::Vehicle)) {
        return Err("only must be a KCC or an NsVehicle".to_owned());
    }
    let tracks = reader.tracks.values().filter(|track| Some(track.kind) == kind);
    let mut nodes = tracks.map(|track| track.node);
    let found = if path.is_empty() {
        let name = level.editor.name(level.root);
        let has_name =
            |node: &NodeNumber| reader.outline.nodes.get(node).is_some_and(|it| it.name == name);
        nodes.clone().find(has_name).or(nodes.next())
    } else {
        nodes.find(|node| reader.outline.path_of(*node) == path)
    };
    let place = if path.is_empty() { String::new() } else { format!(" at \"{path}\"") };
    found.ok_or(format!("it begins with no node of the ghost's class{place}"))
}

impl Session {
    /// The stand-in for the multiplayer API, if this is the session of a playback.
    pub(in crate::session) fn playback_link(&self) -> Option<&PlaybackLink> {
        let multiplayer: &dyn Any = &*self.multiplayer;
        multiplayer.downcast_ref()
    }

    /// The root of the copy, while this is the session of an open playback.
    pub(in crate::session) fn played_root(&self) -> Option<ObjectId> {
        self.playback_link().filter(|link| link.is_open.get()).map(|link| link.root)
    }
}

impl Multiplayer for PlaybackLink {
    fn exists(&self) -> bool {
        self.is_open.get()
    }

    /// Every state is there in time, so nothing is extrapolated, waited for or predicted.
    fn settings(&self) -> NetworkSettings {
        NetworkSettings {
            interpolation_delay: 0.0,
            max_extrapolation: 0.0,
            correction_time: 0.0,
            max_predicted_bodies: 0,
            ..NetworkSettings::default()
        }
    }

    fn notify(&self, event: SessionEvent) {
        if let (SessionEvent::ControlChanged(_), Some(live)) = (&event, self.live_session.upgrade())
        {
            live.notify(event);
        }
    }

    fn connection(&self) -> Option<ConnectionId> {
        self.is_open.get().then_some(ConnectionId { transport: self.root, local_peer: SPECTATOR })
    }

    fn peers(&self) -> Vec<PeerId> {
        Vec::new()
    }

    fn has_room(&self, _peer: PeerId, _channel: Channel, _size: usize) -> bool {
        false
    }

    fn send(&self, _peer: PeerId, _channel: Channel, _packet: &[u8]) {}

    fn disconnect(&self, _peer: PeerId) {}

    fn limits_visibility(&self) -> bool {
        false
    }

    fn is_hidden_by_engine(&self, _node: ObjectId, _peer: PeerId) -> bool {
        false
    }

    fn passes_filter(&self, _node: ObjectId, _peer: PeerId) -> bool {
        true
    }
}
